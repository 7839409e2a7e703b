//! Recognising a shell command that acts outward.

use super::Lexicon;
use super::lexicon::Pattern;

/// Words that stand before the real program.
const LAUNCHERS: &[&str] = &["$", "!", "sudo", "env", "time", "exec", "command", "npx", "bunx", "uvx", "bash", "sh", "python", "python3", "node", "then", "do", "if", "xargs"];
/// Programs for which a word like "deploy" is only something to look for or at.
const READERS: &[&str] = &["cat", "cd", "echo", "printf", "grep", "rg", "ls", "find", "git", "gh", "mkdir", "head", "tail", "kubectl", "man", "which", "test", "cp", "mv", "rm", "open", "export"];
/// Programs whose verb comes after a group or two, as in `gcloud run deploy`.
const GROUPED: &[&str] = &["aws", "az", "gcloud"];
const REHEARSALS: &[&str] = &["--dry-run", "--dryrun", "--help", "-h", "--preview", "--check", "--local"];

/// Each acting command in a line of shell.
pub(super) fn find<'a>(lexicon: &Lexicon, line: &'a str) -> impl Iterator<Item = (&'a str, Pattern)> {
    let is_remark = line.starts_with('#') || line.starts_with("//");
    let mut start = if is_remark { line.len() + 1 } else { 0 };
    let ends = line.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'&' | b';' | b'|' | b'(')).map(|(at, _)| at).chain([line.len()]);
    ends.filter_map(move |end| {
        let command = line.get(start..end)?.trim_ascii();
        start = end + 1;
        Some((command, recognise(lexicon, command)?))
    })
}

fn recognise(lexicon: &Lexicon, command: &str) -> Option<Pattern> {
    let mut words = command.split_ascii_whitespace().skip_while(|word| LAUNCHERS.contains(word) || word.contains('=') || word.starts_with('-'));
    let path = words.next()?.trim_matches(['"', '\'']);
    let program = crate::paths::name(path);
    let program = program.split_once('@').map_or(program, |(name, _)| name);
    let arguments = words.take_while(|word| *word != "#").take(64);
    let named = lexicon.commands.get(program).into_iter().flatten().filter(|pattern| has_arguments(arguments.clone(), pattern.rest, usize::from(GROUPED.contains(&program)) * 3)).max_by_key(|pattern| pattern.effect);
    let any_program = || lexicon.commands["*"].iter();
    let by_subcommand = || {
        let may_be_program = arguments.clone().next().is_some() && !READERS.contains(&program) && program.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_.0123456789".contains(&byte));
        may_be_program.then(|| any_program().find(|pattern| has_arguments(arguments.clone(), pattern.rest, 1)))?
    };
    // A script is known by the first word of its name, as in `deploy-prod.sh`.
    let by_script_name = || {
        let (stem, _) = program.rsplit_once('.').filter(|(_, extension)| matches!(*extension, "sh" | "py" | "js" | "mjs" | "ts" | "ps1"))?;
        any_program().find(|pattern| has_arguments(stem.split(['-', '_']).take(1), pattern.rest, 0) && !stem.contains("note"))
    };
    let pattern = named.or_else(by_subcommand).or_else(by_script_name)?;
    (!arguments.clone().any(|word| REHEARSALS.contains(&word.split('=').next().unwrap_or(word)))).then_some(*pattern)
}

/// Whether the words of `wanted` come in order, with at most `slack` others between them. A flag may be anywhere.
fn has_arguments<'a>(arguments: impl Iterator<Item = &'a str> + Clone, wanted: &str, mut slack: usize) -> bool {
    let mut rest = arguments.clone();
    wanted.split_ascii_whitespace().all(|choices| {
        // `deploy:prod` is a script of that kind, but `update:view` is another command.
        let is_spelling = |word: &str, choice: &str| word.strip_prefix(choice).is_some_and(|more| more.is_empty() || more == ":" || more.starts_with('=') || (more.starts_with(':') && choice == "deploy"));
        let is_choice = |word: &str| choices.split('|').any(|choice| is_spelling(word.trim_matches(['"', '\'', ')']), choice));
        if choices.starts_with('-') {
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
