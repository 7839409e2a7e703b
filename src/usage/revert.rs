//! Taking one edit back out of a file that has changed since.

use serde_json::{Value, json};
use similar::{Algorithm, DiffTag};

use super::hide::Setting;
use crate::skill::Document;
use crate::syntax::{json, yaml};
use crate::text::lines_with_ends;

#[derive(Debug, PartialEq)]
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
    let (mut text, mut first) = (current.to_owned(), None);
    for setting @ Setting {
        keys,
        value,
        is_item,
    } in settings
    {
        let (was, is) = (json::at(&old, keys), json::at(&now, keys));
        text = match is {
            Some(Value::Array(items)) if *is_item && items.contains(value) => {
                json::remove_item(&text, keys, value)?
            }
            _ if *is_item || is == was => continue,
            _ if is == Some(value) => json::set(&text, keys, was)?,
            _ => return None,
        };
        first.get_or_insert(setting);
    }
    let Some(Setting { keys, .. }) = first else {
        return Some(Outcome::Absent);
    };
    // An object or a list that was made only to hold these values goes with them.
    let holders = (1..=keys.len()).rev().map(|length| &keys[..length]);
    for keys in holders.filter(|keys| json::at(&old, keys).is_none()) {
        let left = json::parse_with_comments(&text).ok()?;
        if json::at(&left, keys).is_some_and(|holder| *holder == json!({}) || *holder == json!([]))
        {
            text = json::remove(&text, keys)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    const SKILL: &str = "---\nname: a\n---\nBody.\n";
    const GUARDED: &str = "---\nname: a\nguard: true\n---\nBody.\n";
    const OVERRIDDEN: &str = r#"{"overrides": {"a": "off"}}"#;

    fn undo_guard(current: &str) -> Outcome {
        only_ours(SKILL, GUARDED, current, &[])
    }

    fn undo_override(before: &str, current: &str) -> Outcome {
        let setting = Setting {
            keys: vec!["overrides".into(), "a".into()],
            value: "off".into(),
            is_item: false,
        };
        only_ours(before, OVERRIDDEN, current, &[setting])
    }

    fn value_of(outcome: Outcome) -> serde_json::Value {
        let Outcome::Reverted(text) = outcome else {
            panic!("{outcome:?}")
        };
        serde_json::from_str(&text).unwrap()
    }

    #[test]
    fn our_line_goes_and_later_edits_stay() {
        let edit = |text: &str| text.replace("name: a", "name: b\nmine: 1") + "guard: true\n";
        assert_eq!(undo_guard(&edit(GUARDED)), Outcome::Reverted(edit(SKILL)));
    }

    #[test]
    fn new_line_ends_are_no_obstacle() {
        let crlf = |text: &str| text.replace('\n', "\r\n");
        assert_eq!(undo_guard(&crlf(GUARDED)), Outcome::Reverted(crlf(SKILL)));
    }

    #[test]
    fn a_line_that_is_gone_or_doubled_is_left_alone() {
        assert_eq!(
            undo_guard(&format!("{SKILL}guard: true\n")),
            Outcome::Absent
        );
        assert_eq!(
            undo_guard(&GUARDED.replace("name: a", "guard: true")),
            Outcome::Altered
        );
    }

    #[test]
    fn a_parent_key_stays_while_it_has_other_children() {
        let ours = "policy:\n  implicit: false\n";
        assert_eq!(
            only_ours("", ours, &format!("{ours}  mine: 1\n"), &[]),
            Outcome::Altered
        );
    }

    #[test]
    fn our_value_goes_with_the_object_made_for_it() {
        let alone = undo_override("{}", r#"{"mine": 1, "overrides": {"a": "off"}}"#);
        assert_eq!(value_of(alone), serde_json::json!({"mine": 1}));
        let shared = undo_override("{}", r#"{"overrides": {"a": "off", "b": "on"}}"#);
        assert_eq!(
            value_of(shared),
            serde_json::json!({"overrides": {"b": "on"}})
        );
    }

    #[test]
    fn our_item_goes_and_later_items_stay() {
        let ours = [Setting {
            keys: vec!["skills".into(), "off".into()],
            value: "a".into(),
            is_item: true,
        }];
        let undo = |current: &str| only_ours("{}", "", current, &ours);
        assert_eq!(
            value_of(undo(r#"{"skills": {"off": ["a", "b"]}}"#)),
            json!({"skills": {"off": ["b"]}})
        );
        assert_eq!(
            value_of(undo(r#"{"skills": {"off": ["a"]}, "mine": 1}"#)),
            json!({"mine": 1})
        );
        assert_eq!(undo(r#"{"skills": {"off": ["b"]}}"#), Outcome::Absent);
    }

    #[test]
    fn an_earlier_value_comes_back() {
        let outcome = undo_override(r#"{"overrides": {"a": "on"}}"#, OVERRIDDEN);
        assert_eq!(
            value_of(outcome),
            serde_json::json!({"overrides": {"a": "on"}})
        );
    }

    #[test]
    fn a_value_that_someone_has_changed_is_left_alone() {
        assert_eq!(
            undo_override("{}", r#"{"overrides": {"a": "on"}}"#),
            Outcome::Altered
        );
        assert_eq!(undo_override("{}", r#"{"mine": 1}"#), Outcome::Absent);
        assert_eq!(undo_override("{}", "{"), Outcome::Altered);
    }
}
