//! Which rules run, how loud, and with what options: the config and the flags, checked and
//! resolved.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use elsa::sync::FrozenMap;
use rustc_hash::FxHashSet;

use super::custom::{self, CustomRule};
use super::options::{AnyOptions, OptionsType};
use crate::config::{
    Accepted, Config, Globs, Level, Mirror, RuleSetting, RuleTable, Trigger, error_at,
};
use crate::facts::Preferences;
use crate::rules::{Check, RULES, Rule, unknown_rule};
use crate::skill::side_effects::Vocabulary;
use crate::syntax::SyntaxError;

/// Its options are the words by which every rule knows a side effect.
const RULE_WITH_VOCABULARY: &str = "unguarded-side-effect";

pub struct Policy {
    /// The built-in ones, then the config's own.
    rules: Vec<ConfiguredRule>,
    /// `[rules]`, which holds for every path.
    everywhere: RuleTable,
    /// Later ones win.
    overrides: Vec<RuleTable>,
    /// The patterns of all overrides in one set, and for each pattern the position of its
    /// override.
    override_paths: Globs,
    override_of_pattern: Vec<usize>,
    /// From `--select` and `--ignore`.
    selected: Vec<String>,
    ignored: Vec<String>,
    pub triggers: Vec<Trigger>,
    pub mirrors: Vec<Mirror>,
    pub(super) accepted: Vec<Accepted>,
    /// Where the config is, or would be.
    pub config_path: String,
    pub run: Run,
    /// Suppressions and opt-outs to act as if they were not there: each a path, and what
    /// `silencers` calls it.
    pub unheeded: FxHashSet<(String, String)>,
}

/// A rule, built in or custom, as one policy has it.
pub struct ConfiguredRule {
    pub id: Arc<str>,
    pub default_level: Level,
    pub(super) check: Check,
    pub(super) custom: Option<CustomRule>,
    options: OptionsType,
    /// Its options, by the positions of the overrides that apply.
    resolved: FrozenMap<Vec<usize>, AnyOptions>,
}

/// How this run differs from a plain one, whose findings a suppression may be there for.
#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    Plain,
    OtherConfig,
    /// Flags choose other hosts or models, or add the personal layers.
    OtherListings,
}

impl ConfiguredRule {
    fn built_in(rule: &Rule) -> Self {
        Self {
            id: rule.id.into(),
            default_level: rule.level,
            check: rule.check,
            custom: None,
            options: rule.options,
            resolved: FrozenMap::new(),
        }
    }

    fn custom(rule: CustomRule) -> Self {
        Self {
            id: rule.id.as_str().into(),
            default_level: rule.level,
            check: Check::Skill(custom::check),
            custom: Some(rule),
            options: OptionsType::NONE,
            resolved: FrozenMap::new(),
        }
    }
}

impl Policy {
    pub fn new(config: Config, config_path: String) -> Result<Self, SyntaxError> {
        let mut rules: Vec<_> = RULES
            .iter()
            .map(|rule| ConfiguredRule::built_in(rule))
            .collect();
        for written in config.custom {
            rules.push(ConfiguredRule::custom(CustomRule::new(written)?));
        }
        config.mirrors.iter().try_for_each(Mirror::validate)?;
        let mut overrides = Vec::new();
        let mut patterns = Vec::new();
        let mut override_of_pattern = Vec::new();
        for (position, written) in config.overrides.into_iter().enumerate() {
            override_of_pattern.extend(written.paths.iter().map(|_| position));
            patterns.extend(written.paths);
            overrides.push(written.rules);
        }
        let policy = Self {
            rules,
            everywhere: config.rules,
            overrides,
            override_paths: Globs::new(&patterns)?,
            override_of_pattern,
            selected: Vec::new(),
            ignored: Vec::new(),
            triggers: config.triggers,
            mirrors: config.mirrors,
            accepted: config.accepted,
            config_path,
            run: Run::Plain,
            unheeded: FxHashSet::default(),
        };
        for (id, setting) in policy
            .everywhere
            .iter()
            .chain(policy.overrides.iter().flatten())
        {
            let rule = policy
                .rule(id.get_ref())
                .map_err(|problem| error_at(id, problem))?;
            rule.options.validate(id, setting)?;
        }
        Ok(policy)
    }

    /// Applies `--select` and `--ignore`.
    pub fn narrow(&mut self, selected: &[String], ignored: &[String]) -> Result<()> {
        for id in selected.iter().chain(ignored) {
            self.rule(id).map_err(|problem| anyhow!(problem))?;
        }
        self.selected = selected.to_vec();
        self.ignored = ignored.to_vec();
        Ok(())
    }

    /// The error says which rule may have been meant.
    pub(in crate::rules) fn rule(&self, id: &str) -> Result<&ConfiguredRule, String> {
        let found = self.rules.iter().find(|rule| *rule.id == *id);
        found.ok_or_else(|| unknown_rule(id, self.rules.iter().map(|rule| &*rule.id)))
    }

    /// Those that are on for any path.
    pub(super) fn active_rules(&self) -> impl Iterator<Item = &ConfiguredRule> {
        self.rules.iter().filter(|rule| self.is_active(rule))
    }

    pub(in crate::rules) fn is_on_at(&self, rule: &ConfiguredRule, path: &str) -> bool {
        self.is_active(rule) && self.level(rule, path) != Some(Level::Off)
    }

    fn is_active(&self, rule: &ConfiguredRule) -> bool {
        if self.ignored.iter().any(|id| **id == *rule.id) {
            return false;
        }
        if !self.selected.is_empty() {
            return self.is_selected(rule);
        }
        // A table of options with no severity switches a rule on too.
        let switches_on = |setting: &RuleSetting| setting.level != Some(Level::Off);
        let is_on_everywhere = self
            .everywhere
            .get(&*rule.id)
            .map_or(rule.default_level != Level::Off, switches_on);
        is_on_everywhere
            || self
                .overrides
                .iter()
                .filter_map(|table| table.get(&*rule.id))
                .any(switches_on)
    }

    fn is_selected(&self, rule: &ConfiguredRule) -> bool {
        self.selected.iter().any(|id| **id == *rule.id)
    }

    /// The level that the config and the flags give a rule at `path`. `None` leaves it to the rule.
    pub(super) fn level(&self, rule: &ConfiguredRule, path: &str) -> Option<Level> {
        let overrides = self.overrides_at(path);
        let mut strongest_first = overrides
            .iter()
            .rev()
            .filter_map(|at| self.overrides[*at].get(&*rule.id));
        if let Some(level) = strongest_first.find_map(|setting| setting.level) {
            return Some(level);
        }
        // Selecting a rule switches it on, but not for paths that an override exempts.
        let is_selected = self.is_selected(rule);
        match self
            .everywhere
            .get(&*rule.id)
            .and_then(|setting| setting.level)
        {
            Some(Level::Off) if is_selected => {}
            Some(level) => return Some(level),
            None => {}
        }
        if rule.default_level != Level::Off {
            return None;
        }
        let is_asked_for = is_selected || self.settings(rule, &overrides).next().is_some();
        Some(match rule.custom {
            _ if !is_asked_for => Level::Off,
            Some(_) => Level::Error,
            None => Level::Warning,
        })
    }

    /// `T` must be the rule's options type.
    pub(in crate::rules) fn options<'p, T: 'static>(
        &self,
        rule: &'p ConfiguredRule,
        path: &str,
    ) -> &'p T {
        let overrides = self.overrides_at(path);
        let options = rule.resolved.get(&overrides).unwrap_or_else(|| {
            let resolved = rule.options.resolve(self.settings(rule, &overrides));
            rule.resolved.insert(overrides.clone(), resolved)
        });
        options
            .downcast_ref()
            .expect("a rule asks for its own options type")
    }

    /// An option of any rule as `[rules]` has it, for a fix that edits the config.
    pub(in crate::rules) fn written_option(&self, rule: &str, key: &str) -> Option<&toml::Value> {
        Some(self.everywhere.get(rule)?.options.get(key)?.get_ref())
    }

    /// The weakest first.
    fn settings(
        &self,
        rule: &ConfiguredRule,
        overrides: &[usize],
    ) -> impl Iterator<Item = &RuleSetting> {
        let tables = [&self.everywhere]
            .into_iter()
            .chain(overrides.iter().map(|at| &self.overrides[*at]));
        tables.filter_map(|table| table.get(&*rule.id))
    }

    /// Their positions, in order.
    fn overrides_at(&self, path: &str) -> Vec<usize> {
        let patterns = self.override_paths.matching(path);
        let mut positions: Vec<_> = patterns
            .into_iter()
            .map(|pattern| self.override_of_pattern[pattern])
            .collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

impl Preferences for Policy {
    fn vocabulary(&self, path: &str) -> &Vocabulary {
        let rule = self.rule(RULE_WITH_VOCABULARY).expect("it is built in");
        self.options(rule, path)
    }

    fn heeds(&self, file: &str, silencer: &str) -> bool {
        self.unheeded.is_empty()
            || !self
                .unheeded
                .contains(&(file.to_owned(), silencer.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(config: &str) -> Policy {
        Policy::new(Config::parse(config).unwrap(), String::new()).unwrap()
    }

    fn level(policy: &Policy, rule: &str, path: &str) -> Option<Level> {
        policy.level(policy.rule(rule).unwrap(), path)
    }

    fn is_on(policy: &Policy, rule: &str, path: &str) -> bool {
        policy.is_on_at(policy.rule(rule).unwrap(), path)
    }

    #[test]
    fn the_last_override_that_gives_a_level_wins() {
        let policy = policy(
            "rules.body-too-long = 'note'
            [[overrides]]
            paths = ['a']
            rules.body-too-long = 'off'
            [[overrides]]
            paths = ['a/b']
            rules.body-too-long = 'error'
            [[overrides]]
            paths = ['a']
            rules.body-too-long.max-lines = 9",
        );
        let levels = ["c/x", "a/x", "a/b/x"].map(|path| level(&policy, "body-too-long", path));
        assert_eq!(levels, [Level::Note, Level::Off, Level::Error].map(Some));
        assert_eq!(level(&policy, "broken-reference", "a/x"), None);
    }

    #[test]
    fn a_rule_that_is_off_by_default_is_on_only_where_it_is_named() {
        let policy = policy(
            "[[custom]]
            id = 'owner'
            field = 'owner'
            message = 'No owner'
            severity = 'off'
            [[overrides]]
            paths = ['a']
            rules = { spec-violation = {}, owner = 'error' }",
        );
        for rule in ["spec-violation", "owner"] {
            assert!(
                is_on(&policy, rule, "a/x") && !is_on(&policy, rule, "b/x"),
                "{rule}"
            );
        }
    }

    #[test]
    fn selecting_a_rule_beats_the_config_but_not_an_override() {
        let mut policy = policy(
            "rules.body-too-long = 'off'\n[[overrides]]\npaths = ['a']\nrules.body-too-long = \
             'off'",
        );
        assert!(!is_on(&policy, "body-too-long", "b/x"));
        policy.narrow(&["body-too-long".into()], &[]).unwrap();
        assert!(is_on(&policy, "body-too-long", "b/x") && !is_on(&policy, "body-too-long", "a/x"));
        assert!(!is_on(&policy, "broken-reference", "b/x"));
    }

    #[test]
    fn the_commands_of_an_override_add_to_the_others_and_reach_only_its_paths() {
        let policy = policy(
            "rules.unguarded-side-effect.commands.deploy = ['shipit go']
            [[overrides]]
            paths = ['a']
            rules.unguarded-side-effect.commands.deploy = ['launchit']",
        );
        let acts = |path| {
            ["shipit go", "launchit"]
                .map(|line| policy.vocabulary(path).lexicon().is_acting_command(line))
        };
        assert_eq!([acts("a/x"), acts("b/x")], [[true, true], [true, false]]);
    }

    #[test]
    fn a_bad_option_is_pointed_at() {
        for (config, marked) in [
            ("rules.body-too-long.max-lines = 0", "0"),
            ("rules.body-too-long.reserve = 1", "reserve"),
        ] {
            let error = Policy::new(Config::parse(config).unwrap(), String::new())
                .err()
                .unwrap();
            assert_eq!(&config[error.span], marked);
        }
    }
}
