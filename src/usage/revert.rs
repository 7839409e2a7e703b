//! Taking one edit back out of a file that has changed since.

use similar::{Algorithm, DiffTag};

use super::hide::Setting;
use crate::skill::Document;
use crate::syntax::{json, yaml};
use crate::text::lines_with_ends;

pub(super) enum Outcome {
    Reverted(String),
    /// No trace of the edit is there.
    Absent,
    Altered,
}

pub(super) fn only_ours(before: &str, after: &str, current: &str, settings: &[Setting]) -> Outcome {
    if settings.is_empty() {
        lines(before, after, current)
    } else {
        values(before, current, settings).unwrap_or(Outcome::Altered)
    }
}

fn values(before: &str, current: &str, settings: &[Setting]) -> Option<Outcome> {
    let (old, now) = (
        json::parse_with_comments(before).unwrap_or_default(),
        json::parse_with_comments(current).ok()?,
    );
    let touched: Vec<_> = settings
        .iter()
        .filter(|setting| json::at(&now, &setting.keys) != json::at(&old, &setting.keys))
        .collect();
    if touched
        .iter()
        .any(|setting| json::at(&now, &setting.keys) != Some(&setting.value))
    {
        return None;
    }
    let Some(first) = touched.first() else {
        return Some(Outcome::Absent);
    };
    let mut text = touched
        .iter()
        .try_fold(current.to_owned(), |text, setting| {
            json::set(&text, &setting.keys, json::at(&old, &setting.keys))
        })?;
    // An object that was made only to hold these values goes with them.
    for keys in (1..first.keys.len())
        .rev()
        .map(|length| &first.keys[..length])
        .filter(|keys| json::at(&old, keys).is_none())
    {
        if json::at(&json::parse_with_comments(&text).ok()?, keys)
            .is_some_and(|object| json::members(object).next().is_none())
        {
            text = json::set(&text, keys, None)?;
        }
    }
    Some(Outcome::Reverted(text))
}

/// Each run of lines that the edit wrote must still stand, exactly once, where a guard counts.
fn lines(before: &str, after: &str, current: &str) -> Outcome {
    let (old, new): (Vec<_>, Vec<_>) = (
        lines_with_ends(before).collect(),
        lines_with_ends(after).collect(),
    );
    let guarded_part = |text: &str| {
        Some(
            Document::from_text(text.to_owned())
                .frontmatter()
                .body_start,
        )
        .filter(|end| *end > crate::text::BOM.len())
        .unwrap_or(text.len())
    };
    let mut now: Vec<_> = lines_with_ends(&current[..guarded_part(current)]).collect();
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    for (_, removed, written) in operations
        .iter()
        .map(similar::DiffOp::as_tag_tuple)
        .filter(|(tag, _, written)| *tag != DiffTag::Equal && !written.is_empty())
    {
        let written = &new[written];
        let is_ours = |window: &[&str]| {
            window
                .iter()
                .map(|line| line.trim_end())
                .eq(written.iter().map(|line| line.trim_end()))
        };
        let places: Vec<_> = now
            .windows(written.len())
            .enumerate()
            .filter(|(_, window)| is_ours(window))
            .map(|(at, _)| at)
            .collect();
        match places[..] {
            [at] => drop(now.splice(at..at + written.len(), old[removed].iter().copied())),
            [] => return Outcome::Absent,
            _ => return Outcome::Altered,
        }
    }
    let reverted = now.concat() + &current[guarded_part(current)..];
    // In a YAML file, someone may have added keys under the `policy:` line that would now go.
    let top_keys = |text: &str| {
        yaml::parse(text, 0)
            .ok()
            .map(|yaml| yaml.root.entries().len())
    };
    let strands_keys = top_keys(current).is_some_and(|had| {
        top_keys(&reverted).is_none_or(|left| left > had) || reverted.starts_with(' ')
    });
    if strands_keys {
        Outcome::Altered
    } else {
        Outcome::Reverted(reverted)
    }
}
