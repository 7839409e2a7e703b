//! Hostile files: each gets a finding that names it, and its neighbour is still checked.

use crate::scratch::{LOSES_TEXT, Scratch, at, skill};

fn assert_survives(spoil: impl FnOnce(&Scratch), cause: &str) {
    let scratch = Scratch::with([(at("neighbour"), LOSES_TEXT)]);
    spoil(&scratch);
    let hosts = "--host claude-code,copilot,cursor,opencode,opencode-v1";
    let findings = scratch.findings(hosts);
    assert!(
        findings
            .iter()
            .any(|finding| finding["rule"] == "lost-description-text"),
        "{findings:?}"
    );
    assert!(
        findings
            .iter()
            .any(|finding| finding["path"].as_str().unwrap().contains("bad")
                && finding["message"].as_str().unwrap().contains(cause)),
        "{findings:?}"
    );
    assert_eq!(
        [
            "budget",
            "--format sarif --fail-on never",
            "--fail-on never"
        ]
        .map(|arguments| scratch.run(&format!("{arguments} {hosts}")).status),
        [0; 3]
    );
}

#[test]
fn a_huge_file() {
    let size = if cfg!(unix) { 4 << 30 } else { 8 << 20 };
    assert_survives(
        |scratch| {
            std::fs::File::create(scratch.make_room(at("bad")))
                .unwrap()
                .set_len(size)
                .unwrap()
        },
        "larger than 4 MiB",
    );
}

#[test]
fn an_alias_bomb() {
    let levels: String = (1..30)
        .map(|level| {
            format!(
                "a{level}: &a{level} [{}]\n",
                format!("*a{}, ", level - 1).repeat(9)
            )
        })
        .collect();
    assert_survives(
        |scratch| scratch.write(at("bad"), format!("---\na0: &a0 x\n{levels}---\n")),
        "aliases expand",
    );
}

#[test]
fn nested_brackets() {
    assert_survives(
        |scratch| scratch.write(at("bad"), skill(&"[".repeat(50_000))),
        "nests deeper",
    );
}

#[test]
fn a_million_spaces() {
    assert_survives(
        |scratch| scratch.write(at("bad"), skill(&format!("a{}b", " ".repeat(1_000_000)))),
        "frontmatter is larger",
    );
    assert_survives(
        |scratch| scratch.write(at("bad"), skill("Fine.") + &" ".repeat(1_000_000)),
        "larger than 1,000,000 bytes",
    );
}

#[cfg(unix)]
#[test]
fn a_named_pipe() {
    assert_survives(
        |scratch| {
            assert!(
                scratch
                    .command("mkfifo")
                    .arg(scratch.make_room(at("bad")))
                    .status()
                    .unwrap()
                    .success()
            )
        },
        "not a regular file",
    );
}

#[cfg(unix)]
#[test]
fn link_loops() {
    let spoil = |scratch: &Scratch| {
        scratch.link(".claude/skills/bad", "bad");
        scratch.link(".claude/skills/up/again", "..");
        for level in 0..30 {
            ["a", "b"].iter().for_each(|name| {
                scratch.link(
                    &format!(".claude/skills/maze{level}/{name}"),
                    &format!("../maze{}", (level + 1) % 30),
                )
            });
        }
    };
    assert_survives(spoil, "leads back to itself");
}

#[test]
fn copies_share_one_fix_that_changes_each_of_them_once() {
    let long = skill(&"Explain this thing well. ".repeat(70));
    for text in [long, skill("Explain a #code.")] {
        let scratch =
            Scratch::with((0..300).map(|number| (format!("p{number}/{}", at("a")), &text)));
        let sarif = scratch.run("--format sarif").json();
        let results = sarif["runs"][0]["results"].as_array().unwrap();
        assert_eq!(
            (
                results.len(),
                results[0]["fixes"][0]["artifactChanges"]
                    .as_array()
                    .unwrap()
                    .len()
            ),
            (1, 300)
        );
    }
}
