//! What the docs show comes from the binary. `UPDATE_DOCS=1 cargo test docs` writes it anew.

use std::fs;

use crate::budget::marketplace;
use crate::scratch::{Scratch, in_repository};

fn assert_current(path: &str, current: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(in_repository(path), current).unwrap();
    }
    assert_eq!(
        read(path),
        current,
        "{path} is stale; run `UPDATE_DOCS=1 cargo test docs`"
    );
}

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

/// An example as a repository of its own.
#[cfg(unix)]
fn example(name: &str) -> Scratch {
    let scratch = Scratch::new();
    assert!(
        scratch
            .command("cp")
            .arg("-PR")
            .arg(in_repository(&format!("examples/{name}/.")))
            .arg(".")
            .status()
            .unwrap()
            .success()
    );
    scratch
}

/// A console block whose first line is `EXAMPLE$ skillfit …` holds that command's output in that
/// example.
#[cfg(unix)]
#[test]
fn console_blocks() {
    let mut blocks = 0;
    for path in ["README.md", "docs/budget.md", "docs/formats.md"] {
        let text = read(path);
        let refresh = |part: &str| {
            let (prompt, rest) = part.split_once('\n').unwrap();
            let (name, arguments) = prompt.split_once("$ skillfit").unwrap();
            blocks += 1;
            format!(
                "```console\n{prompt}\n{}```\n{}",
                example(name).run(arguments).out,
                rest.split_once("```\n").unwrap().1
            )
        };
        let mut parts = text.split("```console\n");
        let head = parts.next().unwrap().to_owned();
        assert_current(path, &(head + &parts.map(refresh).collect::<String>()));
    }
    assert!(blocks >= 3);
}

#[cfg(unix)]
#[test]
fn the_examples_are_what_they_say() {
    for name in ["clean", "marketplace", "multi-host", "plugin"] {
        assert_eq!(example(name).rules(""), [""; 0], "{name}");
    }
    assert!(read("README.md").contains(&read("examples/broken/.claude/skills/deploy/SKILL.md")));
    assert_eq!(example("broken").rules("--fix"), [""; 0]);
}

#[test]
fn the_schema() {
    assert_current("skillfit.schema.json", &Scratch::new().run("schema").out);
}

#[test]
fn the_list_of_rules() {
    let mut page = "# Rules\n\n| Rule | Default | Finds |\n|---|---|---|\n".to_owned();
    for row in Scratch::new().run("explain").out.lines().skip(1) {
        let words: Vec<_> = row.split_whitespace().collect();
        let (id, level, summary) = (words[0], words[1], words[2..].join(" "));
        page += &format!("| [`{id}`]({id}.md) | {level} | {summary} |\n");
    }
    assert_current("rules/README.md", &page);
}

#[test]
fn the_page_on_hosts_has_each_with_its_version() {
    let (page, scratch) = (read("docs/hosts.md"), Scratch::new());
    let schema = scratch.run("schema").json();
    for id in schema["properties"]["hosts"]["items"]["enum"]
        .as_array()
        .unwrap()
    {
        let id = id.as_str().unwrap();
        let budget = scratch.run(&format!("budget --json --host {id}")).json();
        let version = budget["listings"][0]["host_version"]
            .as_str()
            .unwrap_or_default();
        assert!(
            page.contains(&format!("`{id}`")) && page.contains(version),
            "{id}"
        );
    }
}

#[test]
fn the_config_on_its_page_is_valid() {
    let config = read("docs/configuration.md")
        .split("```toml\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap()
        .to_owned();
    let scratch = marketplace(&[("git", 1), ("review-code", 1)]);
    scratch.write("skillfit.toml", config);
    assert_eq!(scratch.run("--fail-on never").status, 0);
}

#[test]
fn the_config_for_a_teams_own_checks_finds_each_fault() {
    let page = read("docs/own-checks.md");
    let config = page
        .split("```toml")
        .nth(1)
        .and_then(|rest| rest.split("```").next())
        .unwrap();
    let skill = "---\nname: Other\ndescription: Tags. Use when asked.\nmodel: haiku\n---\nRead /Users/me/a.\n";
    let scratch = Scratch::with([
        ("skillfit.toml", config),
        ("README.md", "No skills."),
        ("skills/release-notes/SKILL.md", skill),
    ]);
    let findings = scratch.findings("");
    let errors = findings
        .iter()
        .filter(|finding| finding["severity"] == "error");
    let rules: std::collections::BTreeSet<_> = errors
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect();
    let expected = [
        "manual-only",
        "needs-license",
        "no-home-path",
        "no-model",
        "spec-violation",
        "stale-copy",
        "stale-index",
    ];
    assert_eq!(Vec::from_iter(rules), expected);
}
