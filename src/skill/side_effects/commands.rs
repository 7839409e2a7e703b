//! Recognising a shell command that acts outward.

use super::Lexicon;
use super::lexicon::{Pattern, choices};
use crate::text::split_at_bytes;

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
/// With one of these, a command changes nothing.
const REHEARSALS: &[&str] = &[
    "--dry-run",
    "--dryrun",
    "--help",
    "-h",
    "--preview",
    "--check",
    "--local",
];

const SCRIPT_ENDINGS: &[&str] = &[".sh", ".py", ".js", ".mjs", ".ts", ".ps1"];
const MAX_GROUPS: usize = 3;
const MAX_ARGUMENTS: usize = 64;
/// A subcommand is among the first so many arguments that are no flags.
const SUBCOMMAND_REACH: usize = 2;

/// Each acting command in a line of shell.
pub(super) fn find<'a, 'l>(
    lexicon: &'l Lexicon,
    line: &'a str,
) -> impl Iterator<Item = (&'a str, &'l Pattern)> {
    let is_remark = line.starts_with('#') || line.starts_with("//");
    let line = if is_remark { "" } else { line };
    let commands =
        split_at_bytes(line, |byte| matches!(byte, b'&' | b';' | b'|' | b'(')).map(str::trim_ascii);
    commands.filter_map(|command| Some((command, recognise(lexicon, command)?)))
}

fn recognise<'l>(lexicon: &'l Lexicon, command: &str) -> Option<&'l Pattern> {
    let mut words = command
        .split_ascii_whitespace()
        .skip_while(|word| is_preamble(word));
    let program = program_name(words.next()?);
    let mut arguments = words.take_while(|word| *word != "#").take(MAX_ARGUMENTS);
    let pattern = by_program(lexicon, program, arguments.clone())
        .or_else(|| by_subcommand(lexicon, program, arguments.clone()))
        .or_else(|| by_script_name(lexicon, program))?;
    let is_rehearsal = arguments.any(|word| REHEARSALS.contains(&before(b'=', word)));
    (!is_rehearsal).then_some(pattern)
}

/// A launcher, one of its flags, or a variable that is set for the command.
fn is_preamble(word: &str) -> bool {
    LAUNCHERS.contains(&word) || word.starts_with('-') || word.bytes().any(|byte| byte == b'=')
}

/// Without quotes, folder and `@version`.
fn program_name(word: &str) -> &str {
    let path = word.trim_matches(['"', '\'']);
    let name_start = path
        .bytes()
        .rposition(|byte| byte == b'/')
        .map_or(0, |slash| slash + 1);
    before(b'@', &path[name_start..])
}

/// All of `word`, if it has no such byte.
fn before(mark: u8, word: &str) -> &str {
    &word[..word
        .bytes()
        .position(|byte| byte == mark)
        .unwrap_or(word.len())]
}

fn by_program<'a, 'l>(
    lexicon: &'l Lexicon,
    program: &str,
    arguments: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'l Pattern> {
    let patterns = lexicon.commands.get(program)?;
    let slack = if GROUPED.contains(&program) {
        MAX_GROUPS
    } else {
        0
    };
    let matching = patterns
        .iter()
        .filter(|pattern| has_arguments(arguments.clone(), &pattern.rest, slack));
    matching.max_by_key(|pattern| pattern.effect)
}

/// An unknown program with a telling subcommand, as in `shop deploy`.
fn by_subcommand<'a, 'l>(
    lexicon: &'l Lexicon,
    program: &str,
    arguments: impl Iterator<Item = &'a str>,
) -> Option<&'l Pattern> {
    let is_plain_name = program
        .bytes()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.'));
    if !is_plain_name || READERS.contains(&program) {
        return None;
    }
    let mut candidates = arguments
        .filter(|word| !word.starts_with('-'))
        .take(SUBCOMMAND_REACH);
    candidates.find_map(|word| subcommand(lexicon, word))
}

/// A script is known by the first word of its name, as in `deploy-prod.sh`. `release-notes.sh` only
/// writes.
fn by_script_name<'l>(lexicon: &'l Lexicon, program: &str) -> Option<&'l Pattern> {
    let stem = SCRIPT_ENDINGS
        .iter()
        .find_map(|ending| program.strip_suffix(ending))?;
    if stem.contains("note") {
        return None;
    }
    subcommand(lexicon, stem.split(['-', '_']).next()?)
}

/// `deploy:prod` is a script of the same kind as `deploy`.
fn subcommand<'l>(lexicon: &'l Lexicon, word: &str) -> Option<&'l Pattern> {
    lexicon.subcommands.get(before(b':', word))
}

/// Whether the words of `wanted` come in order, with at most `slack` others between them. A flag
/// may be anywhere.
fn has_arguments<'a>(
    arguments: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
    mut slack: usize,
) -> bool {
    let mut rest = arguments.clone();
    for wanted in wanted.split_ascii_whitespace() {
        let is_there = if wanted.starts_with('-') {
            rest = arguments.clone();
            rest.any(|word| is_one_of(word, wanted))
        } else {
            comes_next(&mut rest, wanted, &mut slack)
        };
        if !is_there {
            return false;
        }
    }
    true
}

/// Passes over flags, and over the word after each, which may be its value. Any other word uses up
/// slack.
fn comes_next<'a>(words: impl Iterator<Item = &'a str>, wanted: &str, slack: &mut usize) -> bool {
    let mut follows_flag = false;
    for word in words {
        if is_one_of(word, wanted) {
            return true;
        }
        let is_flag = word.starts_with('-');
        if !is_flag && !follows_flag {
            if *slack == 0 {
                return false;
            }
            *slack -= 1;
        }
        follows_flag = is_flag;
    }
    false
}

/// A permission ends in a colon, as in `git push:*`, and a flag may have its value after `=`.
fn is_one_of(word: &str, wanted: &str) -> bool {
    let mut endings = choices(wanted).filter_map(|choice| word.strip_prefix(choice));
    endings.any(|ending| matches!(ending, "" | ":" | ")" | "\"") || ending.starts_with('='))
}
