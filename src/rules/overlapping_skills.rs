use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Check, Context, Finding, rule};
use crate::hosts::State;
use crate::project::{Appearance, Skill};
use crate::skill::prose;

rule!("overlapping-skills", Note, Check::Project(check));

/// The share of their words that two descriptions must have in common.
const SIMILARITY: f64 = 0.7;
const MIN_WORDS: usize = 5;
/// Similar sets of words very likely agree on one of these pairs of least hashes, so no two others are compared.
const BANDS: usize = 8;
const COMMON: &str = "the and for use used when user users this that with from into asks wants skill should are its their your you needs about";

fn check<'t>(cx: &Context<'_, 't>, out: &mut Vec<Finding<'t>>) {
    let is_described = |appearance: &Appearance| {
        appearance.entry.state <= State::Cut && !appearance.target.is_collection()
    };
    let listed = cx.skills.par_iter().filter(|skill| {
        cx.appearances(skill)
            .any(|appearance| is_described(&appearance))
    });
    let sets: Vec<_> = listed
        .filter_map(|skill| Some((skill, word_set(&skill.document.intended("description")?)?)))
        .map(|(skill, words)| (skill, bands(&words), words))
        .collect();
    let mut last_in_band =
        FxHashMap::<_, usize>::with_capacity_and_hasher(sets.len() * BANDS, FxBuildHasher);
    for (at, (skill, bands, words)) in sets.iter().enumerate() {
        let candidates = bands.map(|band| last_in_band.insert(band, at));
        let competing = |other: &Skill| {
            cx.hosts_where(skill, |appearance| {
                is_described(&appearance)
                    && cx.appearances(other).any(|theirs| {
                        std::ptr::eq(theirs.listing, appearance.listing) && is_described(&theirs)
                    })
            })
        };
        let similar = candidates
            .into_iter()
            .flatten()
            .map(|other| &sets[other])
            .filter(|(other, _, theirs)| {
                other.name != skill.name && similarity(words, theirs) >= SIMILARITY
            });
        if let Some((other, hosts)) = similar
            .map(|(other, ..)| (other, competing(other)))
            .find(|(_, hosts)| !hosts.is_empty())
        {
            let finding = Finding::at_field(
                skill,
                "description",
                format!(
                    "`{}` and `{}` have nearly the same description",
                    skill.name, other.name
                ),
            )
            .hosts(hosts);
            out.push(finding.help("say in each what sets it apart, or merge the skills"));
        }
    }
}

/// The sorted hashes of the words that carry meaning; of character pairs, in scripts without spaces.
fn word_set(text: &str) -> Option<Vec<u64>> {
    let (lower, mut hashes) = (text.to_lowercase(), Vec::new());
    for word in prose::words(&lower) {
        if word.contains(|character| matches!(character, '\u{3040}'..='\u{9fff}')) {
            hashes.extend(
                word.chars()
                    .zip(word.chars().skip(1))
                    .map(|pair| FxBuildHasher.hash_one(pair)),
            );
        } else if word.len() > 2 {
            hashes.push(FxBuildHasher.hash_one(word));
        }
    }
    hashes.sort_unstable();
    hashes.dedup();
    static COMMON_HASHES: std::sync::LazyLock<Vec<u64>> = std::sync::LazyLock::new(|| {
        COMMON
            .split(' ')
            .map(|word| FxBuildHasher.hash_one(word))
            .collect()
    });
    hashes.retain(|hash| !COMMON_HASHES.contains(hash));
    (hashes.len() >= MIN_WORDS).then_some(hashes)
}

fn bands(words: &[u64]) -> [u64; BANDS] {
    let least = |seed: usize| {
        words
            .iter()
            .map(|word| {
                FxBuildHasher
                    .hash_one((seed, word))
                    .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            })
            .min()
    };
    std::array::from_fn(|band| FxBuildHasher.hash_one((least(2 * band), least(2 * band + 1))))
}

fn similarity(a: &[u64], b: &[u64]) -> f64 {
    let shared = a
        .iter()
        .filter(|word| b.binary_search(word).is_ok())
        .count();
    shared as f64 / (a.len() + b.len() - shared) as f64
}
