//! Fitting Codex's lines into its budget. It tries absolute paths and aliased ones, and keeps the better outcome.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::facts;
use super::find::Skill;
use crate::hosts::{Budget, Raise, Reason, State};
use crate::paths;
use crate::text::char_prefix;

/// `- `, `: `, `(file: `, `)` and the line end.
const FRAME: usize = 13;

pub(super) struct Limit {
    pub amount: usize,
    /// Otherwise it counts characters.
    pub in_tokens: bool,
    pub window: Option<usize>,
}

impl Limit {
    fn size(&self, text: &str) -> usize {
        if self.in_tokens {
            text.len()
        } else {
            text.chars().count()
        }
    }

    fn cost(&self, size: usize) -> usize {
        if self.in_tokens {
            size.div_ceil(facts::BYTES_PER_TOKEN)
        } else {
            size
        }
    }

    /// A description brings a space with it.
    fn line_cost(&self, bare: usize, description: usize) -> usize {
        self.cost(bare + description + usize::from(description > 0))
    }
}

/// One way of writing the paths.
struct Layout {
    locations: Vec<String>,
    overhead: usize,
    /// The size of each line without a description.
    bare: Vec<usize>,
}

struct Outcome {
    /// The bytes of description that each line keeps; `None` for a line that is left out.
    kept: Vec<Option<usize>>,
    characters: usize,
    used: usize,
}

pub(super) fn fit(
    skills: &mut [Skill],
    limit: &Limit,
    shows_descriptions: bool,
    config_file: Option<String>,
) -> Budget {
    let mut listed: Vec<_> = skills
        .iter_mut()
        .filter(|skill| skill.entry.is_listed())
        .collect();
    let texts: Vec<_> = listed
        .iter_mut()
        .map(|skill| capped_text(skill, shows_descriptions))
        .collect();
    let absolute = listed
        .iter()
        .map(|skill| skill.entry.location.clone())
        .collect();
    let layouts = [(absolute, 0), aliased(&listed, limit, shows_descriptions)].map(
        |(locations, overhead): (Vec<String>, _)| {
            let bare = listed
                .iter()
                .zip(&locations)
                .map(|(skill, location)| {
                    FRAME + limit.size(&skill.entry.label) + limit.size(location)
                })
                .collect();
            Layout {
                locations,
                overhead,
                bare,
            }
        },
    );
    let whole = |layout: &Layout| {
        layout.overhead
            + layout
                .bare
                .iter()
                .zip(&texts)
                .map(|(bare, text)| limit.line_cost(*bare, limit.size(text)))
                .sum::<usize>()
    };
    let needed = layouts.iter().map(whole).min().unwrap_or(0);

    let tried = layouts
        .into_iter()
        .filter(|layout| layout.overhead < limit.amount)
        .map(|layout| (fill(&layout, &texts, limit), layout));
    let merit = |outcome: &Outcome| {
        (
            outcome.kept.iter().flatten().count(),
            outcome.characters,
            std::cmp::Reverse(outcome.used),
        )
    };
    let (outcome, layout) = tried
        .rev()
        .max_by_key(|(outcome, _)| merit(outcome))
        .expect("absolute paths have no overhead");
    for (((skill, text), kept), (location, bare)) in listed
        .into_iter()
        .zip(texts)
        .zip(outcome.kept)
        .zip(layout.locations.into_iter().zip(layout.bare))
    {
        let entry = &mut skill.entry;
        entry.location = location;
        entry.price(limit.line_cost(bare, limit.size(&text)));
        entry.cost = limit.line_cost(bare, limit.size(&text[..kept.unwrap_or(0)]));
        match kept {
            None => entry.demote(State::Omitted, Reason::Budget),
            Some(0) if shows_descriptions => entry.demote(State::NameOnly, Reason::Budget),
            Some(0) => entry.demote(
                State::NameOnly,
                Reason::Setting("descriptions are off".into()),
            ),
            Some(kept) => {
                if kept < text.len() {
                    (entry.state, entry.reason) = (State::Cut, Some(Reason::Budget));
                }
                entry.description = entry.file.map(|_| text[..kept].to_owned().into());
            }
        }
    }
    let can_raise = limit.in_tokens && needed > limit.amount && needed <= facts::MAX_TOKENS;
    Budget {
        unit: if limit.in_tokens {
            "tokens"
        } else {
            "characters"
        },
        limit: limit.amount,
        needed,
        used: outcome.used,
        window: limit.window.map(|window| window as f64),
        raise: can_raise.then(|| Raise {
            file: config_file,
            keys: &["skills", "max_context_tokens"],
            value: needed.into(),
        }),
    }
}

fn capped_text<'t>(skill: &mut Skill<'t>, shows_descriptions: bool) -> Cow<'t, str> {
    match skill.entry.description.take() {
        _ if !shows_descriptions => "".into(),
        Some(text) if char_prefix(&text, facts::CAP).len() < text.len() => {
            skill.entry.demote(State::Cut, Reason::Cap);
            format!("{}...", char_prefix(&text, facts::CAP - 3)).into()
        }
        Some(text) => text,
        None => "x".repeat(skill.builtin_length).into(),
    }
}

/// Every bare line that fits, and then, if all did, one more character for each description in turn.
fn fill(layout: &Layout, texts: &[Cow<str>], limit: &Limit) -> Outcome {
    let mut left = limit.amount - layout.overhead;
    let mut pay = |price: usize| left.checked_sub(price).map(|rest| left = rest).is_some();
    let mut kept: Vec<_> = layout
        .bare
        .iter()
        .map(|bare| pay(limit.cost(*bare)).then_some(0))
        .collect();
    let mut growing: Vec<_> = if kept.contains(&None) {
        Vec::new()
    } else {
        texts
            .iter()
            .enumerate()
            .map(|(line, text)| (line, text.char_indices(), 0))
            .collect()
    };
    let mut characters = 0;
    while !growing.is_empty() {
        growing.retain_mut(|(line, rest, size)| {
            let Some((at, next)) = rest.next() else {
                return false;
            };
            let (end, bare) = (at + next.len_utf8(), layout.bare[*line]);
            let longer = *size + limit.size(&texts[*line][at..end]);
            let fits = pay(limit.line_cost(bare, longer) - limit.line_cost(bare, *size));
            if fits {
                (kept[*line], *size, characters) = (Some(end), longer, characters + 1);
            }
            fits
        });
    }
    Outcome {
        kept,
        characters,
        used: limit.amount - left,
    }
}

/// Each skill's path behind the alias of its root, and what the table of aliases costs.
fn aliased(skills: &[&mut Skill], limit: &Limit, shows_descriptions: bool) -> (Vec<String>, usize) {
    let mut roots: Vec<_> = skills
        .iter()
        .map(|skill| (skill.root_order, &*skill.root))
        .collect();
    roots.sort_unstable();
    let mut skills_in_plugin = FxHashMap::<_, usize>::default();
    roots
        .iter()
        .filter_map(|(_, root)| cached_plugin(root))
        .for_each(|(_, plugin)| *skills_in_plugin.entry(plugin).or_default() += 1);
    roots.dedup();
    let mut table = Vec::new();
    for (_, root) in roots {
        let folder = cached_plugin(root)
            .filter(|(_, plugin)| skills_in_plugin[plugin] == 1)
            .map_or(root, |(market, _)| market);
        if !table.contains(&folder) {
            table.push(folder);
        }
    }
    let shorten = |location: &str| {
        let below = table
            .iter()
            .enumerate()
            .filter_map(|(number, folder)| Some((number, paths::within(location, folder)?)));
        below.min_by_key(|(_, rest)| rest.len()).map_or_else(
            || location.to_owned(),
            |(number, rest)| format!("r{number}/{rest}"),
        )
    };
    let rows: usize = table
        .iter()
        .enumerate()
        .map(|(number, folder)| limit.size(&format!("- `r{number}` = `{folder}`\n")))
        .sum();
    let (plain, with_table) = facts::introduction(shows_descriptions);
    (
        skills
            .iter()
            .map(|skill| shorten(&skill.entry.location))
            .collect(),
        limit
            .cost(with_table + rows)
            .saturating_sub(limit.cost(plain)),
    )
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
