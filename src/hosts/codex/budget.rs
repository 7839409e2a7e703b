//! Fitting Codex's lines into its budget. It tries absolute paths and aliased ones, and keeps the
//! better outcome.

use std::cmp::Reverse;

use arcstr::Substr;
use rustc_hash::FxHashMap;

use super::config::{Config, LIMIT_KEYS};
use super::facts;
use super::find::Skill;
use super::limit::Limit;
use crate::hosts::{Budget, Entry, Raise, Reason, SettingEffect, State, Unit};
use crate::paths;
use crate::text::char_prefix;

const FRAME: usize = "- : (file: )\n".len();

/// The listing with its paths written in one way.
struct Layout {
    lines: Vec<Line>,
    /// What a table of aliases costs.
    overhead: usize,
}

struct Line {
    location: String,
    /// Its size without a description.
    bare: usize,
    description: Substr,
    /// The bytes of the description that fit; `None` if not even the bare line does.
    kept: Option<usize>,
}

pub(super) fn fit(skills: &mut [Skill], limit: &Limit, config: &Config) -> Budget {
    let shows_descriptions = config.shows_descriptions();
    let mut listed: Vec<_> = skills
        .iter_mut()
        .filter(|skill| skill.entry.is_listed())
        .collect();
    let descriptions: Vec<_> = listed
        .iter_mut()
        .map(|skill| take_description(skill, shows_descriptions))
        .collect();
    let aliases = alias_table(&listed);
    let mut absolute = Layout::new(&listed, &descriptions, &[], 0, limit);
    let mut aliased = Layout::new(
        &listed,
        &descriptions,
        &aliases,
        table_cost(&aliases, limit, shows_descriptions),
        limit,
    );
    let needed = absolute.needed(limit).min(aliased.needed(limit));
    absolute.fill(limit);
    aliased.fill(limit);
    let is_aliased_better =
        aliased.overhead < limit.amount && aliased.merit(limit) > absolute.merit(limit);
    let best = if is_aliased_better { aliased } else { absolute };
    let used = best.used(limit);
    for (skill, line) in listed.into_iter().zip(best.lines) {
        line.apply_to(&mut skill.entry, limit, shows_descriptions);
    }
    let can_raise =
        limit.unit == Unit::Tokens && needed > limit.amount && needed <= facts::MAX_TOKENS;
    let raise = can_raise.then(|| Raise {
        file: config.limit_file.clone(),
        personal_file: None,
        keys: LIMIT_KEYS,
        value: needed.into(),
    });
    Budget {
        unit: limit.unit,
        limit: limit.amount,
        needed,
        used,
        window: limit.window.map(|window| window as f64),
        raise,
        small_model: None,
    }
}

/// Its description within the cap. A built-in's is known only by its length.
fn take_description(skill: &mut Skill, shows_descriptions: bool) -> Substr {
    let description = skill.entry.description.take();
    if !shows_descriptions {
        return Substr::new();
    }
    let Some(description) = description else {
        return "x".repeat(skill.builtin_length).into();
    };
    if char_prefix(&description, facts::CAP).len() == description.len() {
        return description;
    }
    skill.entry.demote(State::Cut, Reason::Cap);
    format!("{}...", char_prefix(&description, facts::CAP - "...".len())).into()
}

impl Layout {
    fn new(
        skills: &[&mut Skill],
        descriptions: &[Substr],
        aliases: &[&str],
        overhead: usize,
        limit: &Limit,
    ) -> Self {
        let mut lines = Vec::with_capacity(skills.len());
        for (skill, description) in skills.iter().zip(descriptions) {
            let location = shortened(&skill.entry.location, aliases);
            let bare = FRAME + limit.size(&skill.entry.label) + limit.size(&location);
            lines.push(Line {
                location,
                bare,
                description: description.clone(),
                kept: None,
            });
        }
        Self { lines, overhead }
    }

    fn needed(&self, limit: &Limit) -> usize {
        self.overhead
            + self
                .lines
                .iter()
                .map(|line| line.full_cost(limit))
                .sum::<usize>()
    }

    fn used(&self, limit: &Limit) -> usize {
        self.overhead
            + self
                .lines
                .iter()
                .map(|line| line.cost(limit))
                .sum::<usize>()
    }

    /// More lines are better, then more characters of description, then less room taken.
    fn merit(&self, limit: &Limit) -> (usize, usize, Reverse<usize>) {
        let shown = self.lines.iter().filter_map(Line::shown);
        (
            shown.clone().count(),
            shown.map(|text| text.chars().count()).sum(),
            Reverse(self.used(limit)),
        )
    }

    /// Every bare line that fits, and then, if all did, one more character for each description in
    /// turn.
    fn fill(&mut self, limit: &Limit) {
        let mut room = limit.amount.saturating_sub(self.overhead);
        for line in &mut self.lines {
            if let Some(left) = room.checked_sub(limit.cost(line.bare)) {
                room = left;
                line.kept = Some(0);
            }
        }
        if self.lines.iter().any(|line| line.kept.is_none()) {
            return;
        }
        // Each line, with the size of the description that it has so far.
        let mut growing: Vec<_> = self.lines.iter_mut().map(|line| (line, 0)).collect();
        while !growing.is_empty() {
            growing.retain_mut(|(line, size)| line.grow(size, &mut room, limit));
        }
    }
}

impl Line {
    fn shown(&self) -> Option<&str> {
        Some(&self.description[..self.kept?])
    }

    /// With a description of this size, which brings a space with it.
    fn cost_with(&self, size: usize, limit: &Limit) -> usize {
        limit.cost(self.bare + size + usize::from(size > 0))
    }

    fn full_cost(&self, limit: &Limit) -> usize {
        self.cost_with(limit.size(&self.description), limit)
    }

    fn cost(&self, limit: &Limit) -> usize {
        self.shown()
            .map_or(0, |text| self.cost_with(limit.size(text), limit))
    }

    /// Adds one character, and pays for it. False if there is none, or no room for it.
    fn grow(&mut self, size: &mut usize, room: &mut usize, limit: &Limit) -> bool {
        let kept = self.kept.unwrap_or(0);
        let next = char_prefix(&self.description[kept..], 1);
        let longer = *size + limit.size(next);
        let price = self.cost_with(longer, limit) - self.cost_with(*size, limit);
        if next.is_empty() || price > *room {
            return false;
        }
        self.kept = Some(kept + next.len());
        *size = longer;
        *room -= price;
        true
    }

    fn apply_to(self, entry: &mut Entry, limit: &Limit, shows_descriptions: bool) {
        entry.price(self.full_cost(limit));
        entry.cost = self.cost(limit);
        match self.shown() {
            None => entry.demote(State::Omitted, Reason::Budget),
            Some("") if shows_descriptions => entry.demote(State::NameOnly, Reason::Budget),
            Some("") => entry.apply_setting(SettingEffect::NameOnly, "descriptions are off"),
            Some(shown) => {
                if shown.len() < self.description.len() {
                    entry.state = State::Cut;
                    entry.reason = Some(Reason::Budget);
                }
                if entry.file().is_some() {
                    entry.description = Some(shown.into());
                }
            }
        }
        entry.location = self.location;
    }
}

/// The folders that `r0`, `r1` and so on stand for. Plugins of one skill each share their
/// marketplace's folder.
fn alias_table<'s>(skills: &'s [&mut Skill]) -> Vec<&'s str> {
    let mut roots: Vec<_> = skills
        .iter()
        .map(|skill| (skill.root_order, &*skill.root))
        .collect();
    let mut skills_in_plugin = FxHashMap::<_, usize>::default();
    for (_, plugin) in roots.iter().filter_map(|(_, root)| cached_plugin(root)) {
        *skills_in_plugin.entry(plugin).or_default() += 1;
    }
    roots.sort_unstable();
    roots.dedup();
    let mut table = Vec::new();
    for (_, root) in roots {
        let folder = match cached_plugin(root) {
            Some((marketplace, plugin)) if skills_in_plugin[plugin] == 1 => marketplace,
            _ => root,
        };
        if !table.contains(&folder) {
            table.push(folder);
        }
    }
    table
}

/// With a table the introduction is shorter, which pays for a part of it.
fn table_cost(aliases: &[&str], limit: &Limit, shows_descriptions: bool) -> usize {
    let rows = aliases
        .iter()
        .enumerate()
        .map(|(number, folder)| limit.size(&format!("- `r{number}` = `{folder}`\n")));
    let (plain, with_table) = facts::introduction(shows_descriptions);
    limit
        .cost(with_table + rows.sum::<usize>())
        .saturating_sub(limit.cost(plain))
}

/// The location behind the alias that leaves least of it.
fn shortened(location: &str, aliases: &[&str]) -> String {
    let below = aliases
        .iter()
        .enumerate()
        .filter_map(|(number, folder)| Some((number, paths::within(location, folder)?)));
    match below.min_by_key(|(_, rest)| rest.len()) {
        Some((number, rest)) => format!("r{number}/{rest}"),
        None => location.to_owned(),
    }
}

/// For a root in the plugin cache, the folders of its marketplace and of the plugin's version.
fn cached_plugin(root: &str) -> Option<(&str, &str)> {
    const CACHE: &str = "/plugins/cache/";
    let start = root.rfind(CACHE)? + CACHE.len();
    let mut ends = root[start..]
        .match_indices('/')
        .map(|(at, _)| start + at)
        .chain([root.len()]);
    Some((&root[..ends.next()?], &root[..ends.nth(1)?]))
}
