//! `skillfit explain` and `skillfit schema`.

use anyhow::{Context, Result};
use clap::Args;
use serde_json::{Value, json};

use super::{Outcome, print};
use crate::config::Config;
use crate::hosts;
use crate::report::{table, to_json};
use crate::rules::{RULES, Rule};
use crate::text;

#[derive(Args)]
pub(super) struct Arguments {
    /// A rule's id [default: list the rules]
    rule: Option<String>,
}

pub(super) fn run(Arguments { rule }: &Arguments) -> Result<Outcome> {
    let page = match rule {
        Some(id) => {
            let hint = text::nearest(id, RULES.iter().map(|rule| rule.id))
                .map_or("`skillfit explain` lists them".to_owned(), |near| {
                    format!("did you mean `{near}`?")
                });
            Rule::by_id(id)
                .with_context(|| format!("unknown rule `{id}`; {hint}"))?
                .page
                .to_owned()
        }
        None => table(
            &["rule", "default", "finds"],
            RULES.iter().map(|rule| {
                vec![
                    rule.id.to_owned(),
                    format!("{:?}", rule.level).to_lowercase(),
                    rule.summary(),
                ]
            }),
        ),
    };
    print(&page).map(|()| Outcome::Clean)
}

/// The schema of the config's types, with the names of today's hosts and rules filled in.
pub(super) fn schema() -> String {
    let mut schema = schemars::generate::SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<Config>()
        .to_value();
    let described = |rule: &&Rule| {
        (
            rule.id.to_owned(),
            json!({"description": rule.summary(), "allOf": [{"$ref": "#/definitions/RuleSetting"}]}),
        )
    };
    let properties = &mut schema["properties"];
    properties["hosts"]["items"]["enum"] = hosts::ids().into();
    properties["models"]["propertyNames"] = json!({"enum": hosts::ids()});
    properties["rules"]["properties"] = Value::Object(RULES.iter().map(described).collect());
    to_json(&schema)
}
