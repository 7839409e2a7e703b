//! `[[mirrors]]` on a real disk: links, modes, and what a fix must leave alone.

use crate::scratch::{Scratch, at, skill};

const MIRROR: &str = "[[mirrors]]\nsource = 'skills'\ncopies = ['.claude/skills']\n";
const FIX: &str = "--fix --unsafe-fixes";
const SOURCE: &str = "skills/tides/SKILL.md";

fn mirrored(body: &str) -> Scratch {
    Scratch::with([
        ("skillfit.toml", MIRROR.to_owned()),
        (SOURCE, skill("Reads.") + body),
    ])
}

#[test]
#[cfg(unix)]
fn a_copy_gets_groups_linked_files_and_modes_in_one_run() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = mirrored("");
    scratch.write("skillfit.toml", MIRROR.replace(".claude", ".agents"));
    scratch.write("skills/sea/waves/SKILL.md", skill("Waves."));
    scratch.write("shared/ports.md", "Dover");
    scratch.link("skills/tides/shared", "../../shared");
    scratch.write("skills/tides/today.sh", "#!/bin/sh\n");
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(scratch.make_room("skills/tides/today.sh"), executable).unwrap();

    let only = "--select stale-copy";
    assert!(
        scratch
            .run(&format!("{only} --diff --unsafe-fixes"))
            .out
            .contains("new file mode 100755")
    );
    scratch.run(&format!("{only} {FIX}"));
    assert!(scratch.findings(only).is_empty());
    assert_eq!(
        scratch.read(".agents/skills/tides/shared/ports.md"),
        "Dover"
    );
    assert_eq!(
        scratch.read(".agents/skills/sea/waves/SKILL.md"),
        skill("Waves.")
    );
    scratch.write("shared/ports.md", "Calais");
    assert_eq!(scratch.rules(only), ["stale-copy"]);
}

#[test]
#[cfg(unix)]
fn nothing_is_written_through_a_link() {
    let scratch = mirrored("");
    scratch.write("skills/knots/SKILL.md", skill("Ties."));
    scratch.link(".claude/skills/knots", "../../skills/knots");
    scratch.link(".claude/skills/tides", "../../skills/knots");
    let before = scratch.snapshot();
    assert!(scratch.rules(FIX).contains(&"stale-copy".to_owned()));
    assert_eq!(scratch.snapshot(), before);
}

#[test]
fn two_sources_for_one_place_change_nothing() {
    let scratch = mirrored("");
    scratch.write(
        "skillfit.toml",
        MIRROR.to_owned() + &MIRROR.replace("'skills'", "'more'"),
    );
    scratch.write("more/tides/SKILL.md", skill("Another."));
    let before = scratch.snapshot();
    assert!(scratch.rules(FIX).contains(&"stale-copy".to_owned()));
    assert_eq!(scratch.snapshot(), before);
}

#[test]
fn a_link_that_is_right_in_the_source_is_not_mended_for_the_copy() {
    let scratch = mirrored("Read [the guide](../../docs/guide.md).\n");
    scratch.write("docs/guide.md", "");
    let text = scratch.read(SOURCE);
    assert_eq!(scratch.rules(FIX), ["broken-reference"]);
    assert_eq!(
        [scratch.read(SOURCE), scratch.read(at("tides"))],
        [&*text; 2]
    );
}

#[test]
fn a_check_of_the_source_reports_its_copy() {
    let scratch = mirrored("");
    scratch.write(at("tides"), skill("Old."));
    assert_eq!(scratch.rules("skills"), ["stale-copy"]);
}

#[test]
fn a_copy_that_git_ignores_is_left_alone() {
    for ignored in [".claude/skills", ".claude/skills/*", ".claude/"] {
        let scratch = mirrored("");
        scratch.write(".gitignore", ignored);
        scratch.commit();
        assert_eq!(scratch.rules(""), [""; 0], "{ignored}");
        scratch.write(at("tides"), skill("Old."));
        assert_eq!(scratch.rules(""), [""; 0], "{ignored}");
    }
}
