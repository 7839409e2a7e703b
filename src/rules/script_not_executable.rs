use rustc_hash::FxHashSet;

use super::references::bundled_path;
use super::{Check, Context, Finding, Fix, Safety, rule};
use crate::edit::Change;
use crate::files::Kind;
use crate::paths;
use crate::project::Skill;
use crate::skill::{Snippet, prose};
use crate::text::span_in;

rule!("script-not-executable", Warning, Check::Skill(check));

const SCRIPTS: &[&str] = &[
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl",
];

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let (text, outline) = (&skill.document.text, skill.document.outline());
    let starts_with_path = |snippet: &&Snippet| {
        text[snippet.span.clone()]
            .split_ascii_whitespace()
            .any(|word| {
                word.bytes().any(|byte| byte == b'/')
                    && (word.starts_with(['.', '$', '"', '{'])
                        || span_in(text, word).start == snippet.span.start)
            })
    };
    let has_slash =
        |snippet: &&Snippet| memchr::memchr(b'/', text[snippet.span.clone()].as_bytes()).is_some();
    let mut snippets = outline
        .snippets
        .iter()
        .filter(has_slash)
        .filter(starts_with_path)
        .peekable();
    let Some(folder) = snippets.peek().and_then(|_| cx.tree.get(skill.folder()?)) else {
        return;
    };
    // A path alone in a code span is a mention, unless the sentence says to run it.
    let is_run = |code: &&str| {
        let before = prose::line_before(text, span_in(text, code).start);
        let is_command = code.starts_with(['.', '$']) || code.ends_with(".sh");
        before.ends_with("!`")
            || code.trim().contains(' ')
            || (is_command
                && prose::words(before)
                    .last()
                    .is_some_and(|verb| prose::is_among(verb, "run execute")))
    };
    let continues = |line: &str| text[..span_in(text, line).start].trim_end().ends_with('\\');
    let is_a_command = |line: &str| {
        !continues(line)
            && outline
                .fence_at(span_in(text, line).start)
                .is_some_and(|fence| !fence.language.is_empty() || line.starts_with(['.', '$']))
    };
    let commands = snippets
        .map(|snippet| (&text[snippet.span.clone()], snippet.in_block))
        .filter(|(code, in_block)| {
            if *in_block {
                is_a_command(code)
            } else {
                is_run(code)
            }
        });
    let mut reported = FxHashSet::default();
    for command in commands.flat_map(|(line, _)| line.split("&&")) {
        let Some(program) = command.split_ascii_whitespace().find(|word| *word != "$") else {
            continue;
        };
        let Some(path) = bundled_path(program).map(|bundled| bundled.path) else {
            continue;
        };
        let is_script = paths::name(path)
            .rsplit_once('.')
            .is_none_or(|(_, extension)| SCRIPTS.contains(&extension));
        let Some(script) = cx
            .tree
            .join(folder, path)
            .filter(|script| is_script && script.kind == Kind::File)
        else {
            continue;
        };
        if !cx.tree.source.is_executable(&script.path) && reported.insert(path) {
            // Without a `#!` line only a shell script starts, whatever its mode.
            let can_start = path.ends_with("sh") || cx.tree.document(script).text.starts_with("#!");
            let fix = Fix::new(
                Safety::when(can_start),
                "make it executable",
                vec![Change::MakeExecutable {
                    path: script.path.to_string(),
                }],
            );
            let finding = Finding::new(
                skill.file,
                span_in(text, program),
                format!("The body runs `{path}` directly, but it is not executable"),
            )
            .key(path);
            out.push(
                finding
                    .help(format!(
                        "run `chmod +x {}`, or name its interpreter in the command",
                        cx.relative(script)
                    ))
                    .fix(Some(fix)),
            );
        }
    }
}
