use rustc_hash::FxHashSet;

use super::references::bundled_path;
use super::{Check, Context, Finding, Fix, Safety, rule};
use crate::edit::Change;
use crate::paths;
use crate::project::Skill;
use crate::skill::prose;
use crate::text::span_in;
use crate::workspace::Kind;

rule!("script-not-executable", Warning, Check::Skill(check));

const SCRIPTS: &[&str] = &["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl"];

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let (text, outline) = (&skill.document.text, skill.document.outline());
    let Some(folder) = skill.folder().and_then(|folder| cx.tree.get(folder)).filter(|folder| cx.tree.has_more_than_markdown(folder)) else { return };
    // A path alone in a code span is a mention, unless the sentence says to run it.
    let is_run = |code: &&str| {
        let before = prose::line_before(text, span_in(text, code).start);
        let is_command = code.starts_with(['.', '$']) || code.ends_with(".sh");
        before.ends_with("!`") || code.trim().contains(' ') || (is_command && prose::words(before).next_back().is_some_and(|verb| prose::is_among(verb, "run execute")))
    };
    let continues = |line: &str| text[..span_in(text, line).start].trim_end().ends_with('\\');
    let in_blocks = outline.shell_lines(text).filter(|line| !continues(line) && outline.fence_at(span_in(text, line).start).is_some_and(|fence| !fence.language.is_empty() || line.starts_with(['.', '$'])));
    let mut reported = FxHashSet::default();
    for command in in_blocks.chain(outline.code_spans(text).filter(|code| code.contains('/')).filter(is_run)).flat_map(|line| line.split("&&")) {
        let Some(program) = command.split_ascii_whitespace().find(|word| *word != "$") else { continue };
        let Some(path) = bundled_path(program).map(|bundled| bundled.path) else { continue };
        let is_script = paths::name(path).rsplit_once('.').is_none_or(|(_, extension)| SCRIPTS.contains(&extension));
        let Some(script) = cx.tree.join(folder, path).filter(|script| is_script && script.kind == Kind::File) else { continue };
        if !cx.tree.source.is_executable(&script.path) && reported.insert(path) {
            let fix = Fix::new(Safety::Safe, "make it executable", vec![Change::MakeExecutable { path: script.path.to_string() }]);
            let finding = Finding::new(skill.file, span_in(text, program), format!("The body runs `{path}` directly, but it is not executable")).key(path);
            out.push(finding.help(format!("run `chmod +x {}`, or name its interpreter in the command", cx.relative(script))).fix(Some(fix)));
        }
    }
}
