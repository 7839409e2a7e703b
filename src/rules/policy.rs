//! Which rules run, how loud, and with what options: the config and the flags, checked and resolved.

use anyhow::{Result, bail};
use elsa::sync::FrozenMap;
use rustc_hash::FxHashSet;

use super::custom::CustomRule;
use super::side_effects::Lexicon;
use super::{RULES, Rule};
use crate::config::{Config, Globs, Level, Options, RuleTable, Trigger, error_at};
use crate::files::Node;
use crate::syntax::SyntaxError;
use crate::text;

pub struct Policy {
    /// Later layers win. The first is for every path.
    layers: Vec<RuleTable>,
    /// The patterns of all overrides, and for each the position of its layer.
    override_paths: (Globs, Vec<usize>),
    pub(super) triggers: Vec<Trigger>,
    pub(super) custom: Vec<CustomRule>,
    lexicon: Lexicon,
    /// For paths to which overrides add commands or phrases, by the positions of those layers.
    extended_lexicons: FrozenMap<Vec<usize>, Box<Lexicon>>,
    /// Where the config is, or would be.
    pub(super) config_path: String,
    selected: Vec<String>,
    ignored: Vec<String>,
    pub run: Run,
    /// Suppressions and opt-outs to act as if they were not there: each a path, and what `silencers` calls it.
    pub unheeded: FxHashSet<(String, String)>,
}

/// How this run differs from a plain one, whose findings a suppression may be there for.
#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    Plain,
    OtherConfig,
    /// Flags choose other hosts or models, or add the personal layers.
    OtherListings,
}

impl Policy {
    pub fn new(config: Config, config_path: String) -> Result<Self, SyntaxError> {
        let custom = config
            .custom
            .into_iter()
            .map(CustomRule::new)
            .collect::<Result<Vec<_>, _>>()?;
        let (mut layers, mut patterns, mut owners) = (vec![config.rules], Vec::new(), Vec::new());
        for layer in config.overrides {
            owners.extend(layer.paths.iter().map(|_| layers.len()));
            patterns.extend(layer.paths);
            layers.push(layer.rules);
        }
        let lexicon = Lexicon::extended_by(additions_to_lexicon(&layers[0]).into_iter());
        let policy = Self {
            layers,
            override_paths: (Globs::new(&patterns)?, owners),
            triggers: config.triggers,
            custom,
            lexicon,
            extended_lexicons: FrozenMap::new(),
            config_path,
            selected: Vec::new(),
            ignored: Vec::new(),
            run: Run::Plain,
            unheeded: FxHashSet::default(),
        };
        for (id, setting) in policy.layers.iter().flatten() {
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
        if let Some(problem) = selected
            .iter()
            .chain(ignored)
            .find_map(|id| self.unknown_rule(id))
        {
            bail!(problem);
        }
        (self.selected, self.ignored) = (selected.to_vec(), ignored.to_vec());
        Ok(())
    }

    pub(super) fn unknown_rule(&self, id: &str) -> Option<String> {
        let known = || {
            RULES
                .iter()
                .map(|rule| rule.id)
                .chain(self.custom.iter().map(|custom| custom.id.as_str()))
        };
        let hint = || {
            text::nearest(id, known()).map_or("`skillfit explain` lists them".to_owned(), |near| {
                format!("did you mean `{near}`?")
            })
        };
        (!known().any(|known| known == id)).then(|| format!("unknown rule `{id}`; {}", hint()))
    }

    pub(super) fn lexicon(&self, path: &str) -> &Lexicon {
        let mut overrides = self.overrides_for(path);
        overrides.retain(|at| additions_to_lexicon(&self.layers[*at]).is_some());
        if overrides.is_empty() {
            return &self.lexicon;
        }
        self.extended_lexicons.get(&overrides).unwrap_or_else(|| {
            let additions = [0]
                .iter()
                .chain(&overrides)
                .filter_map(|at| additions_to_lexicon(&self.layers[*at]));
            self.extended_lexicons
                .insert(overrides.clone(), Box::new(Lexicon::extended_by(additions)))
        })
    }

    pub(super) fn heeds(&self, file: &Node, silencer: &str) -> bool {
        self.unheeded.is_empty()
            || !self
                .unheeded
                .contains(&(file.path.to_string(), silencer.to_owned()))
    }

    /// Whether the rule is on for any path.
    pub(super) fn runs(&self, id: &str, default: Level) -> bool {
        let levels = || {
            self.layers.iter().map(|rules| {
                rules
                    .get(id)
                    .map(|setting| setting.level().unwrap_or(Level::Warning))
            })
        };
        let is_on = levels().next().flatten().unwrap_or(default) != Level::Off
            || levels().flatten().any(|level| level != Level::Off);
        let is_chosen = if self.selected.is_empty() {
            is_on
        } else {
            self.selected.iter().any(|selected| selected == id)
        };
        is_chosen && !self.ignored.iter().any(|ignored| ignored == id)
    }

    /// The level that the config gives a rule at `path`, if it differs from leaving that to the rule.
    pub(super) fn level(&self, id: &str, default: Level, path: &str) -> Option<Level> {
        let is_selected = self.selected.iter().any(|selected| selected == id);
        let mut settings = self
            .layers_for(path)
            .filter_map(|(at, rules)| Some((at, rules.get(id)?)))
            .peekable();
        let when_unset = (default == Level::Off).then(|| {
            if is_selected || settings.peek().is_some() {
                Level::Warning
            } else {
                Level::Off
            }
        });
        // Selecting a rule switches it on, but not for paths that were exempted from it.
        settings
            .find_map(|(at, setting)| {
                setting
                    .level()
                    .filter(|level| *level != Level::Off || !is_selected || at > 0)
            })
            .or(when_unset)
    }

    pub(super) fn option<T>(
        &self,
        id: &str,
        path: &str,
        pick: impl Fn(&Options) -> Option<T>,
    ) -> Option<T> {
        self.layers_for(path)
            .find_map(|(_, rules)| pick(rules.get(id)?.options()?))
    }

    /// The strongest first, each with its position.
    fn layers_for(&self, path: &str) -> impl Iterator<Item = (usize, &RuleTable)> {
        self.overrides_for(path)
            .into_iter()
            .rev()
            .chain([0])
            .map(|at| (at, &self.layers[at]))
    }

    fn overrides_for(&self, path: &str) -> Vec<usize> {
        let (globs, owners) = &self.override_paths;
        let mut positions: Vec<_> = globs
            .matching(path)
            .into_iter()
            .map(|pattern| owners[pattern])
            .collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

fn additions_to_lexicon(rules: &RuleTable) -> Option<&Options> {
    rules.get(super::unguarded_side_effect::RULE.id)?.options()
}
