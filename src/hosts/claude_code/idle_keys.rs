//! Frontmatter keys that authors write for Claude Code, and that it reads past.

use crate::hosts::IdleKey;
use crate::skill::{Frontmatter, GUARD_KEY};

const SUPPOSED_GUARD: &str = "hide-from-slash-command-tool";

pub(super) fn find(frontmatter: &Frontmatter) -> Vec<IdleKey> {
    let has = |key| frontmatter.value(key).is_some_and(|value| !value.is_null());
    let mut found = Vec::new();
    if has("agent") && !has("context") {
        found.push(IdleKey {
            key: "agent",
            effect: "the skill runs in the main conversation",
            help: "add `context: fork` to run it in that subagent, or delete the key",
            is_often_harmless: true,
        });
    }
    if frontmatter.flag(SUPPOSED_GUARD) == Some(true) && !has(GUARD_KEY) {
        found.push(IdleKey {
            key: SUPPOSED_GUARD,
            effect: "the model may still start this",
            help: "write `disable-model-invocation: true`",
            is_often_harmless: false,
        });
    }
    if has("triggers") && !has("when_to_use") && frontmatter.flag(GUARD_KEY) != Some(true) {
        found.push(IdleKey {
            key: "triggers",
            effect: "the model never sees these words",
            help: "put them into `description` or `when_to_use`",
            is_often_harmless: true,
        });
    }
    found
}
