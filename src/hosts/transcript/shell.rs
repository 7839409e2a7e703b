//! The files that a shell line reads with `cat`, `sed` and their like.

use crate::hosts::shell::{LEAD_INS, commands};
use crate::paths;
use crate::skill::SKILL_FILE;

const SHELLS: &[&str] = &[
    "bash",
    "sh",
    "zsh",
    "pwsh",
    "powershell",
    "pwsh.exe",
    "powershell.exe",
];
const READERS: &[&str] = &[
    "cat",
    "head",
    "tail",
    "sed",
    "awk",
    "nl",
    "bat",
    "less",
    "more",
    "Get-Content",
];

/// Only skills' files are returned.
pub(in crate::hosts) fn files_read(line: &str) -> Vec<String> {
    let mut files = Vec::new();
    if !line.contains(SKILL_FILE) {
        return files;
    }
    let mut folder = String::new();
    for words in commands(line).map(words_of) {
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        let program = paths::name(program);
        if program == "cd" {
            folder = arguments
                .first()
                .map(|to| in_folder(&folder, to))
                .unwrap_or_default();
        } else if SHELLS.contains(&program) {
            // A script that is no shorter than its line would be read for ever.
            let script = arguments
                .iter()
                .find(|word| !word.starts_with('-'))
                .filter(|script| script.len() < line.len());
            files.extend(script.into_iter().flat_map(|script| files_read(script)));
        } else if READERS.contains(&program) && !edits_in_place(program, arguments) {
            files.extend(inputs(arguments).map(|path| in_folder(&folder, path)));
        }
    }
    files.retain(|file| paths::name(file) == SKILL_FILE);
    files.dedup();
    files
}

/// The program and its arguments, with `~` for the home folder.
fn words_of(command: &str) -> Vec<String> {
    let words = shlex::split(command.trim_matches([' ', '(', ')'])).unwrap_or_default();
    let from_program = words
        .into_iter()
        .skip_while(|word| LEAD_INS.contains(&word.as_str()));
    from_program
        .map(|word| word.replace("${HOME}", "~").replace("$HOME", "~"))
        .collect()
}

fn edits_in_place(program: &str, arguments: &[String]) -> bool {
    let has_short_i =
        |word: &str| word.starts_with('-') && !word.starts_with("--") && word.contains('i');
    matches!(program, "sed" | "awk")
        && arguments
            .iter()
            .any(|word| word.starts_with("--in-place") || has_short_i(word))
}

/// What follows `>` is written, and what follows `<<` is text.
fn inputs(arguments: &[String]) -> impl Iterator<Item = &String> {
    let before_redirects = arguments
        .iter()
        .take_while(|word| !word.contains('>') && !word.starts_with("<<"));
    before_redirects.filter(|word| !word.starts_with('-'))
}

pub(in crate::hosts) fn in_folder(folder: &str, path: &str) -> String {
    if path.starts_with('~') {
        path.to_owned()
    } else {
        paths::join(folder, path)
    }
}

#[cfg(test)]
mod tests {
    use super::files_read;

    #[test]
    fn reads_count() {
        assert_eq!(
            files_read("cd 'a b' && sed -n '1,9p;20p' SKILL.md | head"),
            ["a b/SKILL.md"]
        );
        assert_eq!(
            files_read("bash -lc \"head -n 5 $HOME/x/SKILL.md 2>/dev/null\""),
            ["~/x/SKILL.md"]
        );
        for line in [
            "if [ -f a/SKILL.md ]; then cat a/SKILL.md; fi",
            "(cd a && cat SKILL.md)",
            "pwsh -NoProfile -Command 'Get-Content -Raw a/SKILL.md'",
            "awk 1 a/SKILL.md",
        ] {
            assert_eq!(files_read(line), ["a/SKILL.md"], "{line}");
        }
    }

    #[test]
    fn searches_and_edits_do_not() {
        for line in [
            "rg x a/SKILL.md",
            "ls a/SKILL.md",
            "sed -i s/a/b/ a/SKILL.md",
            "cat > a/SKILL.md <<E\ncat b/SKILL.md\nE",
            "cat x >> a/SKILL.md",
            "echo 'x; cat a/SKILL.md'",
        ] {
            assert_eq!(files_read(line), [""; 0], "{line}");
        }
    }
}
