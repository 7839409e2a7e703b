//! A bundled script that the body runs by its path, though it lacks the executable bit.

use rustc_hash::FxHashSet;

use super::shared::{Context, Finding, Fix, Safety};
use super::{Check, Level, OptionsType, Rule};
use crate::change::Change;
use crate::facts::{Lead, Resolver};
use crate::files::{Kind, Node};
use crate::hosts::conventions::Anchor;
use crate::project::{Skill, Text};
use crate::skill::illustration::has_interpreter;
use crate::skill::references::{Form, Reference};

pub static RULE: Rule = Rule {
    id: "script-not-executable",
    page: include_str!("../../rules/script-not-executable.md"),
    level: Level::Warning,
    options: OptionsType::NONE,
    check: Check::Skill(check),
};

fn check(cx: &Context, skill: &Skill, out: &mut Vec<Finding>) {
    let mut seen = FxHashSet::default();
    for text in cx
        .texts(skill)
        .filter(|text| !(text.is_page() && text.teaches()))
    {
        let resolver = Resolver::new(cx, text);
        let references = resolver.references().iter();
        for program in references.filter(|reference| reference.form == Form::Program) {
            let Some(script) = bundled_file(&resolver, program) else {
                continue;
            };
            if seen.insert(&script.path)
                && !cx.tree.source.is_executable(&script.path)
                && !is_short_for_a_full_command(cx, &resolver, program)
            {
                out.push(finding(cx, text, program, script));
            }
        }
    }
}

/// Whether prose names the script in short, while a real command gives its interpreter.
fn is_short_for_a_full_command(cx: &Context, resolver: &Resolver, program: &Reference) -> bool {
    let Some(document) = cx.tree.open(resolver.text.file) else {
        return false;
    };
    if document.outline().fence_at(program.span.start).is_some() {
        return false;
    }
    let mut uses = resolver
        .references()
        .iter()
        .filter(|other| other.path == program.path);
    uses.any(|other| has_interpreter(&document, other))
}

/// One of the skill's own, or of its plugin's.
fn bundled_file<'p>(resolver: &Resolver<'p>, program: &Reference) -> Option<&'p Node> {
    let Lead::Found { start, node } = resolver.resolve(program) else {
        return None;
    };
    let anchor = program.variable.as_deref().and_then(Anchor::of);
    let is_bundled = matches!(anchor, Some(Anchor::Skill | Anchor::Plugin))
        || resolver.own_folder() == Some(start);
    (is_bundled && node.kind == Kind::File).then_some(node)
}

fn finding(cx: &Context, text: Text, program: &Reference, script: &Node) -> Finding {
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
        "{} runs `{}` directly, but it is not executable",
        text.subject(),
        program.path
    );
    Finding::new(&text.file.path, program.span.clone(), title)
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
