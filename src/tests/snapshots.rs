//! Each rule's report and patch, pinned. `INSTA_UPDATE=always cargo test snapshots` takes a change.
//!
//! A rule's cases are the two examples on its page, and those in `tests/rules/ID.txt`. There,
//! `== fails: TITLE` or `== quiet: TITLE` starts a case, and `-- PATH` starts a file.

use crate::rules::{RULES, Rule};
use crate::{Memory, Safety, Workspace, report};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules");

struct Case {
    title: String,
    must_fail: bool,
    files: Memory,
}

/// A line that ends in ` [×3]` stands for three of its kind.
fn expanded<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for line in lines {
        let repeated = line
            .strip_suffix(']')
            .and_then(|line| line.split_once(" [×"));
        let (line, times) = repeated.unwrap_or((line, "1"));
        text += &format!("{line}\n").repeat(times.parse().unwrap());
    }
    text
}

/// The files under one heading of a page: each a path in a code span, then a code block.
fn example(page: &str, heading: &str) -> Memory {
    let (_, section) = page.split_once(heading).unwrap();
    let mut lines = section.split("\n## Passes").next().unwrap().lines();
    let mut files = Memory::default();
    while let Some(path) = lines.find(|line| !line.is_empty()) {
        let fence = lines.nth(1).unwrap().trim_end_matches(char::is_alphabetic);
        let text = expanded(lines.by_ref().take_while(|line| *line != fence));
        files.add_file(path.trim_matches('`'), text);
    }
    files
}

fn parse_case(text: &str) -> Case {
    let mut parts = text.split("\n-- ");
    let (expectation, title) = parts.next().unwrap().split_once(": ").unwrap();
    let mut files = Memory::default();
    for part in parts {
        let mut lines = part.lines();
        files.add_file(lines.next().unwrap(), expanded(lines));
    }
    Case {
        title: title.to_owned(),
        must_fail: expectation == "fails",
        files,
    }
}

fn cases_of(rule: &Rule) -> Vec<Case> {
    let on_page = |heading: &str, must_fail| Case {
        title: "the example on its page".to_owned(),
        must_fail,
        files: example(rule.page, heading),
    };
    let mut cases = vec![on_page("## Fails\n", true), on_page("## Passes\n", false)];
    let path = format!("{CASES}/{}.txt", rule.id);
    let text =
        std::fs::read_to_string(&path).unwrap_or_else(|_| panic!("{path} must hold near misses"));
    cases.extend(format!("\n{text}").split("\n== ").skip(1).map(parse_case));
    cases
}

/// The rules that fire, and the report followed by the patch.
fn run(files: Memory) -> (Vec<String>, String) {
    let analysis = super::fix(&Workspace::in_memory(files), Safety::Unsafe).analysis;
    let rules = analysis
        .findings
        .iter()
        .map(|finding| finding.rule.to_string())
        .collect();
    (
        rules,
        report::human::render(&analysis, Default::default()) + &analysis.patch,
    )
}

#[test]
fn every_rule() {
    for rule in RULES {
        let mut snapshot = String::new();
        for Case {
            title,
            must_fail,
            files,
        } in cases_of(rule)
        {
            let (fired, output) = run(files);
            let has_fired = fired.iter().any(|id| id == rule.id);
            assert!(
                has_fired || !must_fail,
                "{} missed {title}:\n{output}",
                rule.id
            );
            assert!(
                must_fail || !has_fired,
                "{} is noisy on {title}:\n{output}",
                rule.id
            );
            snapshot += &if must_fail {
                format!("== fails: {title}\n{output}\n")
            } else {
                format!("== quiet: {title}\nother findings: {fired:?}\n\n")
            };
        }
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(CASES);
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(rule.id, snapshot));
    }
}
