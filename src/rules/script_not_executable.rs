//! A bundled script that the body runs by its path, though it lacks the executable bit.

use rustc_hash::FxHashSet;

use super::shared::{Context, Finding, Fix, Safety};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::files::{Kind, Node};
use crate::hosts::conventions::OWN_FOLDER_VARIABLES;
use crate::project::Skill;
use crate::skill::prose;
use crate::skill::references::{Form, Reference};

pub static RULE: Rule = Rule {
    id: "script-not-executable",
    page: include_str!("../../rules/script-not-executable.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

const INTERPRETERS: &str = "python python3 bash sh zsh node bun deno tsx ruby perl";

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let mut seen = FxHashSet::default();
    for program in skill
        .summary
        .references
        .iter()
        .filter(|reference| reference.form == Form::Program)
    {
        let Some(script) = bundled_file(cx, skill, program) else {
            continue;
        };
        if seen.insert(&program.path)
            && !cx.tree.source.is_executable(&script.path)
            && !is_short_for_a_full_command(cx, skill, program)
        {
            out.push(finding(cx, skill, program, script));
        }
    }
}

/// Whether prose names the script in short, while a real command gives its interpreter.
fn is_short_for_a_full_command(cx: &Context, skill: &Skill, program: &Reference) -> bool {
    let Some(document) = cx.open(skill) else {
        return false;
    };
    if document.outline().fence_at(program.span.start).is_some() {
        return false;
    }
    let mut uses = skill
        .summary
        .references
        .iter()
        .filter(|other| other.path == program.path);
    uses.any(|other| {
        let before = prose::line_before(&document.text, other.span.start);
        prose::words(before)
            .last()
            .is_some_and(|last| prose::is_among(last, INTERPRETERS))
    })
}

fn bundled_file<'p>(cx: &Context<'p>, skill: &Skill, program: &Reference) -> Option<&'p Node> {
    let starts_elsewhere = program
        .variable
        .as_deref()
        .is_some_and(|variable| !OWN_FOLDER_VARIABLES.contains(&variable));
    if starts_elsewhere {
        return None;
    }
    let tree = cx.project.tree;
    tree.join(tree.get(skill.folder()?)?, &program.path)
        .filter(|script| script.kind == Kind::File)
}

fn finding(cx: &Context, skill: &Skill, program: &Reference, script: &Node) -> Finding {
    // Without a `#!` line only a shell script starts, whatever its mode.
    let can_start = program.path.ends_with("sh")
        || cx
            .tree
            .open(script)
            .is_some_and(|script| script.text.starts_with("#!"));
    let change = Change::MakeExecutable {
        path: script.path.to_string(),
    };
    let title = format!(
        "The body runs `{}` directly, but it is not executable",
        program.path
    );
    Finding::in_skill(skill, program.span.clone(), title)
        .key(&*program.path)
        .help(format!(
            "run `chmod +x {}`, or name its interpreter in the command",
            cx.relative(&script.path)
        ))
        .fix(Some(Fix::new(
            Safety::when(can_start),
            "make it executable",
            vec![change],
        )))
}
