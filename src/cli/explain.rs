//! `skillfit explain` and `skillfit schema`.

use anyhow::Result;
use clap::Args;
use schemars::generate::SchemaSettings;
use serde_json::json;

use super::{Outcome, print};
use crate::config::Config;
use crate::hosts;
use crate::report::layout::Column::{Text, Words};
use crate::report::{Look, to_json};
use crate::rules::{self, RULES, Rule};

#[derive(Args)]
pub(super) struct Arguments {
    /// A rule's id [default: list the rules]
    rule: Option<String>,
}

pub(super) fn run(Arguments { rule }: &Arguments) -> Result<Outcome> {
    match rule {
        Some(id) => print(Rule::by_id(id).map_err(anyhow::Error::msg)?.page)?,
        None => print(&Look::default().table(
            &[Text("rule"), Text("default"), Words("finds")],
            RULES.iter().map(|rule| row(rule)),
        ))?,
    }
    Ok(Outcome::Clean)
}

fn row(rule: &Rule) -> Vec<String> {
    vec![
        rule.id.to_owned(),
        rule.level.as_str().to_owned(),
        rule.summary(),
    ]
}

/// The schema of the config's types, with today's hosts and rules filled in.
pub(super) fn schema() -> String {
    let mut generator = SchemaSettings::draft07().into_generator();
    let rules = rules::schema_of_rules(&mut generator);
    let mut schema = generator.into_root_schema_for::<Config>().to_value();
    schema["definitions"]["Rules"] = rules;
    let to_rules = json!([{"$ref": "#/definitions/Rules"}]);
    schema["definitions"]["Override"]["properties"]["rules"] = json!({"allOf": to_rules});
    let properties = &mut schema["properties"];
    properties["rules"]["allOf"] = to_rules;
    properties["hosts"]["items"]["enum"] = hosts::ids().into();
    properties["models"]["propertyNames"] = json!({"enum": hosts::ids()});
    to_json(&schema)
}
