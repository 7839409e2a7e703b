//! Two skills in one listing whose descriptions the model can hardly tell apart.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::facts::wraps;
use crate::hosts::{HostRef, State};
use crate::project::{Appearance, Skill};
use crate::skill::prose;

pub static RULE: Rule = Rule {
    id: "overlapping-skills",
    page: include_str!("../../rules/overlapping-skills.md"),
    level: Level::Note,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

/// The share of their words that two descriptions must have in common.
const SIMILARITY: f64 = 0.7;
const MIN_WORDS: usize = 5;
/// Comparing all pairs would be quadratic, so this is MinHash. Each description gets this many
/// keys, of two least hashes each. Similar ones very likely share a key, and only those that do are
/// compared.
const KEYS: usize = 8;
/// Spreads a hash's entropy into its high bits, which decide what is least.
const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
const COMMON: &str = "\
    the and for use used when user users this that with from into asks wants skill should are \
    its their your you needs about";

struct Described<'p> {
    skill: &'p Skill<'p>,
    /// The sorted hashes of the words that carry meaning.
    words: Box<[u64]>,
    keys: [u64; KEYS],
}

fn check(cx: &Context, out: &mut Vec<Finding>) {
    let described: Vec<_> = cx
        .skills
        .par_iter()
        .filter_map(|skill| Described::of(cx, skill))
        .collect();
    let mut last_with_key = FxHashMap::default();
    for one in &described {
        let candidates = one.keys.map(|key| last_with_key.insert(key, one));
        out.extend(
            candidates
                .into_iter()
                .flatten()
                .find_map(|earlier| overlap(cx, one, earlier)),
        );
    }
}

fn overlap(cx: &Context, one: &Described, earlier: &Described) -> Option<Finding> {
    let (skill, other) = (one.skill, earlier.skill);
    if skill.name == other.name || similarity(&one.words, &earlier.words) < SIMILARITY {
        return None;
    }
    let hosts = hosts_describing_both(cx, skill, other);
    if hosts.is_empty() || wraps(cx, skill, other) || wraps(cx, other, skill) {
        return None;
    }
    let title = format!(
        "`{}` and `{}` have nearly the same description",
        skill.name, other.name
    );
    Some(
        Finding::at_field(skill, "description", title)
            .hosts(hosts)
            .help("say in each what sets it apart, or merge the skills"),
    )
}

fn has_description(appearance: Appearance) -> bool {
    appearance.entry.state <= State::Cut && appearance.is_installed()
}

fn hosts_describing_both(cx: &Context, skill: &Skill, other: &Skill) -> Vec<HostRef> {
    cx.hosts_where(skill, |ours| {
        has_description(ours)
            && cx
                .appearances(other)
                .any(|theirs| theirs.shares_listing_with(ours) && has_description(theirs))
    })
}

impl<'p> Described<'p> {
    fn of(cx: &Context, skill: &'p Skill<'p>) -> Option<Self> {
        if !cx.appearances(skill).any(has_description) {
            return None;
        }
        let words = hashed_words(&skill.frontmatter.intended("description")?);
        if words.len() < MIN_WORDS {
            return None;
        }
        let least = |seed: usize| {
            words
                .iter()
                .map(|word| FxBuildHasher.hash_one((seed, word)).wrapping_mul(MIXER))
                .min()
        };
        let keys =
            std::array::from_fn(|key| FxBuildHasher.hash_one((least(2 * key), least(2 * key + 1))));
        Some(Self {
            skill,
            words: words.into(),
            keys,
        })
    }
}

/// In scripts without spaces, each pair of characters counts as a word.
fn hashed_words(text: &str) -> Vec<u64> {
    static COMMON_HASHES: LazyLock<Vec<u64>> = LazyLock::new(|| {
        COMMON
            .split(' ')
            .map(|word| FxBuildHasher.hash_one(word))
            .collect()
    });
    let mut hashes = Vec::new();
    for word in prose::words(&text.to_lowercase()) {
        let is_unspaced = word.contains(|character| matches!(character, '\u{3040}'..='\u{9fff}'));
        if is_unspaced {
            let pairs = word.chars().zip(word.chars().skip(1));
            hashes.extend(pairs.map(|pair| FxBuildHasher.hash_one(pair)));
        } else if word.len() > 2 {
            hashes.push(FxBuildHasher.hash_one(word));
        }
    }
    hashes.sort_unstable();
    hashes.dedup();
    hashes.retain(|hash| !COMMON_HASHES.contains(hash));
    hashes
}

/// The words that both have, as a share of those that either has.
fn similarity(a: &[u64], b: &[u64]) -> f64 {
    let shared = a
        .iter()
        .filter(|word| b.binary_search(word).is_ok())
        .count();
    shared as f64 / (a.len() + b.len() - shared) as f64
}
