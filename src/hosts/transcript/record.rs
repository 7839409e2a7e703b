//! Picking values out of the JSON records that transcripts are made of.

use jiff::Timestamp;
use serde_json::Value;

use crate::paths;
use crate::skill::SKILL_FILE;

pub(in crate::hosts) fn time_of(record: &Value) -> Option<Timestamp> {
    record["timestamp"].as_str()?.parse().ok()
}

pub(in crate::hosts) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A message's blocks; plain text counts as one.
pub(in crate::hosts) fn blocks(content: &Value) -> &[Value] {
    content
        .as_array()
        .map_or(std::slice::from_ref(content), Vec::as_slice)
}

pub(in crate::hosts) fn text_of(block: &Value) -> &str {
    block.as_str().unwrap_or_else(|| text(&block["text"]))
}

pub(in crate::hosts) fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

/// The `SKILL.md` of the folder that a loaded skill names.
pub(in crate::hosts) fn base_directory(text: &str) -> Option<String> {
    Some(paths::join(
        text.split_once("Base directory for this skill: ")?
            .1
            .lines()
            .next()?
            .trim(),
        SKILL_FILE,
    ))
}
