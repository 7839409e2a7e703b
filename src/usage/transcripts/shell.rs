//! The files that a shell line reads with `cat`, `sed` and their like.

use crate::paths;
use crate::skill::SKILL_FILE;

/// The program comes after these.
const LEAD_INS: [&str; 7] = ["if", "then", "else", "do", "{", "command", "time"];

pub(super) fn files_read(line: &str) -> Vec<String> {
    let (mut files, mut folder) = (Vec::new(), String::new());
    for command in commands(line).filter(|_| line.contains(SKILL_FILE)) {
        let mut words = shlex::split(command.trim_matches([' ', '(', ')'])).unwrap_or_default();
        words.drain(
            ..words
                .iter()
                .take_while(|word| LEAD_INS.contains(&word.as_str()))
                .count(),
        );
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        let arguments = arguments
            .iter()
            .map(|word| word.replace("${HOME}", "~").replace("$HOME", "~"));
        let is_in_place = || {
            arguments.clone().any(|word| {
                word.starts_with("--in-place")
                    || (word.starts_with('-') && !word.starts_with("--") && word.contains('i'))
            })
        };
        let from_here = |path: String| in_folder(&folder, &path);
        match paths::name(program) {
            "cd" => folder = arguments.map(from_here).next().unwrap_or_default(),
            "bash" | "sh" | "zsh" | "pwsh" | "powershell" | "pwsh.exe" | "powershell.exe" => {
                let script = arguments.clone().find(|word| !word.starts_with('-'));
                files.extend(
                    script
                        .filter(|script| script.len() < line.len())
                        .iter()
                        .flat_map(|script| files_read(script)),
                );
            }
            "sed" | "awk" if is_in_place() => {}
            // What follows `>` is written, and what follows `<<` is text.
            "cat" | "head" | "tail" | "sed" | "awk" | "nl" | "bat" | "less" | "more"
            | "Get-Content" => files.extend(
                arguments
                    .take_while(|word| !word.contains('>') && !word.starts_with("<<"))
                    .filter(|word| !word.starts_with('-'))
                    .map(from_here),
            ),
            _ => {}
        }
    }
    files.retain(|file| paths::name(file) == SKILL_FILE);
    files.dedup();
    files
}

pub(super) fn in_folder(folder: &str, path: &str) -> String {
    if path.starts_with('~') {
        path.to_owned()
    } else {
        paths::join(folder, path)
    }
}

/// Splits at `;`, `&`, `|` and line ends outside quotes, and stops where a here-document starts.
fn commands(line: &str) -> impl Iterator<Item = &str> {
    let line = &line[..line
        .find("<<")
        .map_or(line.len(), |at| crate::text::next_line(line, at))];
    let mut quote = None;
    line.split(move |character| {
        match quote {
            None if matches!(character, '"' | '\'') => quote = Some(character),
            Some(open) if open == character => quote = None,
            _ => {}
        }
        quote.is_none() && matches!(character, ';' | '&' | '|' | '\n')
    })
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
