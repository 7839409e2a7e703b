//! Which of a skill's `!` commands Claude Code refuses in the mode `default`. It cannot ask, so the
//! skill then fails to load.
//!
//! Only a sure refusal is given. The host also refuses some flags and paths of programs that pass
//! here.

use wildmatch::WildMatch;

use super::{facts, invocation};
use crate::files::Tree;
use crate::hosts::RefusedCommand;
use crate::hosts::shell::{self, LEAD_INS};
use crate::paths;
use crate::skill::Document;
use crate::skill::prose::is_among;
use crate::syntax::json;
use crate::text::excerpt;

const LONGEST_SHOWN: usize = 60;
const MOST_WORDS_IN_A_RULE: usize = 3;
const USE_A_SCRIPT: &str = "move the command into a script, and allow that in `allowed-tools`";
/// It bounds the work, which is the rules times the commands.
const MAX_COMMANDS: usize = 100;

/// It needs no permission for these, at least in some forms.
const READ_ONLY: &str = "\
    [ [[ arch base64 basename cal cat cd cmp column comm cut date df diff dirname du echo egrep \
    expand expr false fd fdfind fgrep file find fmt fold free grep groups head help hexdump \
    history hostname id ifconfig ip jq locale ls lsof man md5sum netstat nl nproc numfmt od paste \
    pgrep pr printf ps pwd readlink realpath rev rg sed seq sha1sum sha256sum sleep sort ss stat \
    strings tac tail test tput tr tree true tsort type uname unexpand uniq uptime wc which whoami \
    xargs";
/// The same for a program with one of these as its first argument.
const READ_ONLY_USES: &[(&str, &str)] = &[
    (
        "git",
        "blame branch cat-file config describe diff for-each-ref grep log ls-files ls-remote \
             merge-base reflog remote rev-list rev-parse shortlog show stash status tag worktree",
    ),
    ("docker", "images inspect logs ps"),
    ("claude", "--help -h"),
    ("node", "--version -v"),
    ("python", "--version"),
    ("python3", "--version"),
];
/// What these start is not looked into here.
const WRAPPERS: &str =
    "timeout time nice nohup stdbuf env fi done esac elif for while until case in !";

pub(super) fn refused(
    document: &Document,
    tree: &Tree,
    project: Option<&str>,
) -> Vec<RefusedCommand> {
    let commands = invocation::commands(document);
    let is_for_bash = document
        .intended("shell")
        .is_none_or(|shell| shell == "bash");
    if commands.is_empty() || !is_for_bash {
        return Vec::new();
    }
    let mut allowed = vec![allowed_tools(document)];
    for name in [facts::SHARED_SETTINGS, facts::LOCAL_SETTINGS] {
        let text = project.and_then(|folder| tree.text(&paths::join(folder, name)));
        let settings = text
            .and_then(|text| super::validation::parse(text).ok())
            .unwrap_or_default();
        if settings["disableSkillShellExecution"] == true {
            return Vec::new();
        }
        allowed.extend(json::strings(&settings["permissions"]["allow"]).map(str::to_owned));
    }
    let rules: Vec<_> = allowed.iter().flat_map(|tools| bash_rules(tools)).collect();
    let refusals = commands.into_iter().take(MAX_COMMANDS).filter_map(|span| {
        let (cause, help) = refusal(&document.text[span.clone()], &rules)?;
        Some(RefusedCommand { span, cause, help })
    });
    refusals.collect()
}

fn allowed_tools(document: &Document) -> String {
    const KEY: &str = "allowed-tools";
    let written = || {
        document
            .frontmatter()
            .written(KEY)
            .unwrap_or_default()
            .to_owned()
    };
    document
        .value(KEY)
        .map_or_else(written, |value| value.to_js_string().into_owned())
}

/// What stands in each `Bash(…)`. A bare `Bash` gives an empty rule.
fn bash_rules(tools: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let each = tools.split(move |sign: char| {
        depth = (depth + usize::from(sign == '(')).saturating_sub(usize::from(sign == ')'));
        depth == 0 && (sign.is_whitespace() || ",[]\"'".contains(sign))
    });
    each.filter_map(|tool| match tool.strip_prefix("Bash")? {
        "" => Some(""),
        rule => rule.strip_prefix('(')?.strip_suffix(')'),
    })
}

/// The cause, and what would help.
fn refusal(command: &str, rules: &[&str]) -> Option<(String, String)> {
    if rules
        .iter()
        .any(|rule| matches!(*rule, "" | "*") || *rule == command)
    {
        return None;
    }
    if let Some(part) = unchecked_syntax(command) {
        return Some((
            format!("it cannot check a command that has {part}"),
            USE_A_SCRIPT.into(),
        ));
    }
    let mut parts = shell::commands(command).map(without_redirections);
    let part =
        parts.find(|part| !is_read_only(part) && !rules.iter().any(|rule| allows(rule, part)))?;
    let help = match rule_for(&part).filter(|_| !command.contains("$(")) {
        Some(rule) => format!(
            "add `Bash({rule})` to `allowed-tools`, or drop the `!` if this is only an example"
        ),
        None => format!("{USE_A_SCRIPT}; or drop the `!` if this is only an example"),
    };
    Some((
        format!("nothing allows `{}`", excerpt(&part, LONGEST_SHOWN)),
        help,
    ))
}

/// It takes the program and the plain words after it, and leaves the rest open.
fn rule_for(part: &str) -> Option<String> {
    let is_plain = |word: &&str| {
        !word.starts_with('-')
            && (!word.contains('$') || word.contains('/'))
            && word
                .chars()
                .all(|sign| sign.is_alphanumeric() || "/._-${}\"".contains(sign))
    };
    let words: Vec<_> = part
        .split(' ')
        .take_while(is_plain)
        .take(MOST_WORDS_IN_A_RULE)
        .collect();
    let is_any_code =
        words.len() == 1 && is_among(words[0], "bash sh node python python3 ruby perl");
    (!words.is_empty() && !is_any_code).then(|| words.join(" ") + " *")
}

/// No rule but a bare `Bash` allows a command with this.
fn unchecked_syntax(command: &str) -> Option<&'static str> {
    let mut quote = None;
    let mut signs = command.char_indices();
    while let Some((at, sign)) = signs.next() {
        let rest = &command[at + sign.len_utf8()..];
        match (sign, quote) {
            ('"' | '\'', None) => quote = Some(sign),
            (_, Some(open)) if open == sign => quote = None,
            (_, Some('\'')) => {}
            ('\\', _) => drop(signs.next()),
            ('#', None) => return None,
            ('$', _) if rest.starts_with('(') => {
                // It lets some pass that are only a part of a quoted text.
                let fills_its_quotes = command[..at].ends_with('"')
                    && rest.split_once(')').is_some_and(|(inside, after)| {
                        after.starts_with('"') && !inside.contains("<<")
                    });
                let is_checked = rest.starts_with("((") || (quote.is_some() && !fills_its_quotes);
                return (!is_checked).then_some("`$(…)`");
            }

            ('(', None) if starts_a_command(&command[..at]) && !rest.starts_with('(') => {
                return Some("a group in parentheses");
            }
            _ => {}
        }
    }
    None
}

fn starts_a_command(before: &str) -> bool {
    before
        .trim_end()
        .chars()
        .next_back()
        .is_none_or(|last| matches!(last, '|' | '&' | ';'))
}

/// Also without the words that only lead to its program.
fn without_redirections(part: &str) -> String {
    let words = part
        .split_whitespace()
        .skip_while(|word| LEAD_INS.contains(word) && *word != "command");
    let joined = words
        .take_while(|word| {
            !word
                .trim_start_matches(['1', '2'])
                .starts_with(['>', '<', '#'])
        })
        .collect::<Vec<_>>()
        .join(" ");
    joined.trim_end_matches(">/dev/null").to_owned()
}

fn is_read_only(part: &str) -> bool {
    let mut words = part.split(' ');
    let (program, first) = (
        words.next().unwrap_or_default(),
        words.next().unwrap_or_default(),
    );
    // Nothing, or what follows the `&` of `2>&1`.
    let is_no_command = program.bytes().all(|byte| byte.is_ascii_digit());
    is_no_command
        || is_among(program, READ_ONLY)
        || is_among(program, WRAPPERS)
        || READ_ONLY_USES
            .iter()
            .any(|(name, uses)| *name == program && is_among(first, uses))
}

/// Quotes around the program do not count, and others do.
fn allows(rule: &str, part: &str) -> bool {
    let (program, rest) = part.split_at(part.find(' ').unwrap_or(part.len()));
    let unquoted = program.replace(['"', '\''], "") + rest;
    [part, &unquoted]
        .into_iter()
        .any(|part| match rule.strip_suffix(":*") {
            Some(start) => part
                .strip_prefix(start)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')),
            None => rule.strip_suffix(" *") == Some(part) || WildMatch::new(rule).matches(part),
        })
}
