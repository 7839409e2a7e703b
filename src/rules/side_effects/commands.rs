//! Recognising a shell command that acts outward.

use super::Lexicon;
use super::lexicon::{Pattern, choices};

/// Words that stand before the real program.
const LAUNCHERS: &[&str] = &[
    "$", "!", "sudo", "env", "time", "exec", "command", "npx", "bunx", "uvx", "bash", "sh",
    "python", "python3", "node", "then", "do", "if", "xargs",
];
/// Programs for which a word like "deploy" is only something to look for or at.
const READERS: &[&str] = &[
    "cat", "cd", "echo", "printf", "grep", "rg", "ls", "find", "git", "gh", "mkdir", "head",
    "tail", "kubectl", "man", "which", "test", "cp", "mv", "rm", "open", "export",
];
/// Programs whose verb comes after a group or two, as in `gcloud run deploy`.
const GROUPED: &[&str] = &["aws", "az", "gcloud"];
const REHEARSALS: &[&str] = &[
    "--dry-run",
    "--dryrun",
    "--help",
    "-h",
    "--preview",
    "--check",
    "--local",
];

/// Each acting command in a line of shell.
pub(super) fn find<'a>(
    lexicon: &Lexicon,
    line: &'a str,
) -> impl Iterator<Item = (&'a str, Pattern)> {
    let is_remark = line.starts_with('#') || line.starts_with("//");
    let mut start = if is_remark { line.len() + 1 } else { 0 };
    let ends = line
        .bytes()
        .enumerate()
        .filter(|(_, byte)| matches!(byte, b'&' | b';' | b'|' | b'('))
        .map(|(at, _)| at)
        .chain([line.len()]);
    ends.filter_map(move |end| {
        let command = line.get(start..end)?.trim_ascii();
        start = end + 1;
        Some((command, recognise(lexicon, command)?))
    })
}

fn recognise(lexicon: &Lexicon, command: &str) -> Option<Pattern> {
    let is_preamble = |word: &&str| {
        LAUNCHERS.contains(word) || word.starts_with('-') || word.bytes().any(|byte| byte == b'=')
    };
    let mut words = command.split_ascii_whitespace().skip_while(is_preamble);
    let path = words.next()?.trim_matches(['"', '\'']);
    let name = &path[path
        .bytes()
        .rposition(|byte| byte == b'/')
        .map_or(0, |slash| slash + 1)..];
    let program = &name[..name
        .bytes()
        .position(|byte| byte == b'@')
        .unwrap_or(name.len())];
    let arguments = words.take_while(|word| *word != "#").take(64);
    let slack = || if GROUPED.contains(&program) { 3 } else { 0 };
    let named = lexicon
        .commands
        .get(program)
        .into_iter()
        .flatten()
        .filter(|pattern| has_arguments(arguments.clone(), pattern.rest, slack()))
        .max_by_key(|pattern| pattern.effect);
    // `deploy:prod` is a script of the same kind.
    let subcommand = |word: &str| {
        lexicon.subcommands.get(
            &word[..word
                .bytes()
                .position(|byte| byte == b':')
                .unwrap_or(word.len())],
        )
    };
    let by_subcommand = || {
        let may_be_program = !READERS.contains(&program)
            && program
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || b"-_.0123456789".contains(&byte));
        may_be_program.then(|| {
            arguments
                .clone()
                .filter(|word| !word.starts_with('-'))
                .take(2)
                .find_map(subcommand)
        })?
    };
    // A script is known by the first word of its name, as in `deploy-prod.sh`.
    let by_script_name = || {
        let stem = [".sh", ".py", ".js", ".mjs", ".ts", ".ps1"]
            .into_iter()
            .find_map(|extension| program.strip_suffix(extension))?;
        subcommand(stem.split(['-', '_']).next()?).filter(|_| !stem.contains("note"))
    };
    let pattern = named.or_else(by_subcommand).or_else(by_script_name)?;
    (!arguments
        .clone()
        .any(|word| REHEARSALS.contains(&word.split('=').next().unwrap_or(word))))
    .then_some(*pattern)
}

/// Whether the words of `wanted` come in order, with at most `slack` others between them. A flag may be anywhere.
fn has_arguments<'a>(
    arguments: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
    mut slack: usize,
) -> bool {
    let mut rest = arguments.clone();
    wanted.split_ascii_whitespace().all(|wanted| {
        // A permission ends in a colon, as in `git push:*`.
        let is_spelling = |word: &str, choice: &str| {
            word.strip_prefix(choice)
                .is_some_and(|more| matches!(more, "" | ":" | ")" | "\"") || more.starts_with('='))
        };
        let is_choice = |word: &str| choices(wanted).any(|choice| is_spelling(word, choice));
        if wanted.starts_with('-') {
            rest = arguments.clone();
            return rest.any(is_choice);
        }
        let mut follows_flag = false;
        for word in rest.by_ref() {
            let may_be_its_value = std::mem::replace(&mut follows_flag, word.starts_with('-'));
            match slack.checked_sub(usize::from(!follows_flag && !may_be_its_value)) {
                _ if is_choice(word) => return true,
                Some(left) => slack = left,
                None => break,
            }
        }
        false
    })
}
