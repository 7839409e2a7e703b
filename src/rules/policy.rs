//! Which rules run, how loud, and with what options: the config and the flags, checked and resolved.

use anyhow::{Result, bail};

use super::custom::CustomRule;
use super::side_effects::Lexicon;
use super::{RULES, Rule};
use crate::syntax::SyntaxError;
use crate::text;
use crate::workspace::config::{Config, Globs, Level, Options, RuleTable, Trigger, error_at};

pub struct Policy {
    /// Later layers win. The first is for every path.
    layers: Vec<(Option<Globs>, RuleTable)>,
    pub(super) exclude: Globs,
    pub(super) triggers: Vec<Trigger>,
    pub(super) custom: Vec<CustomRule>,
    pub(super) lexicon: Lexicon,
    /// Where the config is, or would be.
    pub(super) config_path: String,
    selected: Vec<String>,
    ignored: Vec<String>,
    /// Some hosts are left out of this run, so a suppression may be there for one of them.
    pub is_partial: bool,
}

impl Policy {
    pub fn new(config: Config, config_path: String) -> Result<Self, SyntaxError> {
        let custom = config.custom.into_iter().map(CustomRule::new).collect::<Result<Vec<_>, _>>()?;
        let mut layers = vec![(None, config.rules)];
        for layer in config.overrides {
            layers.push((Some(Globs::new(&layer.paths)?), layer.rules));
        }
        let lexicon = Lexicon::extended_by(
            layers.iter().filter_map(|(_, rules)| rules.get(super::unguarded_side_effect::RULE.id)?.options()),
        );
        let exclude = Globs::new(&config.exclude)?;
        let policy = Self {
            layers,
            exclude,
            triggers: config.triggers,
            custom,
            lexicon,
            config_path,
            selected: Vec::new(),
            ignored: Vec::new(),
            is_partial: false,
        };
        for (id, setting) in policy.layers.iter().flat_map(|(_, rules)| rules) {
            if let Some(problem) = policy.unknown_rule(id.get_ref()) {
                return Err(error_at(id, problem));
            }
            let allowed = Rule::by_id(id.get_ref()).map_or(&[][..], |rule| rule.options);
            let given = serde_json::to_value(setting.options()).unwrap_or_default();
            if let Some((option, _)) = crate::syntax::json::members(&given)
                .find(|(option, value)| !value.is_null() && !allowed.contains(&option.as_str()))
            {
                return Err(error_at(
                    id,
                    format!(
                        "`{id}` has no option `{option}`; it takes {}",
                        [&["severity"], allowed].concat().join(", ")
                    ),
                ));
            }
        }
        Ok(policy)
    }

    /// Applies `--select` and `--ignore`.
    pub fn narrow(&mut self, selected: &[String], ignored: &[String]) -> Result<()> {
        if let Some(problem) = selected.iter().chain(ignored).find_map(|id| self.unknown_rule(id)) {
            bail!(problem);
        }
        (self.selected, self.ignored) = (selected.to_vec(), ignored.to_vec());
        Ok(())
    }

    pub(super) fn unknown_rule(&self, id: &str) -> Option<String> {
        let known = || RULES.iter().map(|rule| rule.id).chain(self.custom.iter().map(|custom| custom.id.as_str()));
        let hint = || {
            text::nearest(id, known())
                .map_or("`skillfit explain` lists them".to_owned(), |near| format!("did you mean `{near}`?"))
        };
        (!known().any(|known| known == id)).then(|| format!("unknown rule `{id}`; {}", hint()))
    }

    /// Whether the rule is on for any path.
    pub(super) fn runs(&self, id: &str, default: Level) -> bool {
        let levels = || {
            self.layers.iter().map(|(_, rules)| rules.get(id).map(|setting| setting.level().unwrap_or(Level::Warning)))
        };
        let is_on = levels().next().flatten().unwrap_or(default) != Level::Off
            || levels().flatten().any(|level| level != Level::Off);
        let is_chosen =
            if self.selected.is_empty() { is_on } else { self.selected.iter().any(|selected| selected == id) };
        is_chosen && !self.ignored.iter().any(|ignored| ignored == id)
    }

    /// The level that the config gives a rule at `path`, if it differs from leaving that to the rule.
    pub(super) fn level(&self, id: &str, default: Level, path: &str) -> Option<Level> {
        let is_selected = self.selected.iter().any(|selected| selected == id);
        let mut settings = self.layers_for(path).filter_map(|(globs, rules)| Some((globs, rules.get(id)?))).peekable();
        let when_unset = (default == Level::Off)
            .then(|| if is_selected || settings.peek().is_some() { Level::Warning } else { Level::Off });
        // Selecting a rule switches it on, but not for paths that were exempted from it.
        settings
            .find_map(|(globs, setting)| {
                setting.level().filter(|level| *level != Level::Off || !is_selected || globs.is_some())
            })
            .or(when_unset)
    }

    pub(super) fn option<T>(&self, id: &str, path: &str, pick: impl Fn(&Options) -> Option<T>) -> Option<T> {
        self.layers_for(path).find_map(|(_, rules)| pick(rules.get(id)?.options()?))
    }

    fn layers_for(&self, path: &str) -> impl Iterator<Item = &(Option<Globs>, RuleTable)> {
        self.layers.iter().rev().filter(move |(globs, _)| globs.as_ref().is_none_or(|globs| globs.matches(path)))
    }
}
