//! Writes beside other writers.
#![cfg(unix)]

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use crate::scratch::{DEPLOY, LOSES_TEXT, Scratch, at, skill};

#[test]
fn runs_at_the_same_time_do_what_one_run_does() {
    let long = format!("{}\n## Table\n\n{}", skill("Fine."), "Row.\n".repeat(600));
    let [alone, crowded] =
        [(); 2].map(|()| Scratch::with((0..20).map(|number| (at(&format!("s{number}")), &long))));
    alone.run("--fix --unsafe-fixes");
    let runs: Vec<_> = (0..4)
        .map(|_| {
            crowded
                .skillfit("--fix --unsafe-fixes")
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
        })
        .collect();
    assert!(
        runs.into_iter()
            .all(|mut run| run.wait().unwrap().success())
    );
    assert!(alone.snapshot() == crowded.snapshot());
}

#[test]
fn a_run_that_waits_for_the_lock_builds_on_what_was_saved_meanwhile() {
    let scratch = Scratch::with([(at("a"), LOSES_TEXT)]);
    let lock = File::open(&scratch.project).unwrap();
    lock.lock().unwrap();
    let mut run = scratch
        .skillfit("--fix")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!(scratch.read(at("a")), LOSES_TEXT);
    scratch.write(at("a"), format!("{LOSES_TEXT}Mine.\n"));
    lock.unlock().unwrap();
    assert!(
        run.wait().unwrap().success()
            && scratch
                .read(at("a"))
                .ends_with("log.\"\n---\nAnswer.\nMine.\n")
    );
}

#[test]
fn a_staging_file_is_cleared_away_unless_another_run_is_writing_it() {
    let scratch = Scratch::with([(at("a"), LOSES_TEXT)]);
    let staging = File::create(
        scratch
            .project
            .join(at("a"))
            .with_file_name(".SKILL.md.skillfit-new"),
    )
    .unwrap();
    staging.lock().unwrap();
    assert!(
        scratch
            .run("--fix")
            .err
            .contains("another skillfit run is writing it")
    );
    staging.unlock().unwrap();
    assert_eq!(scratch.run("--fix").status, 0);
}

/// Only root can give a file away, so for anyone else the owner is the same throughout.
#[test]
fn new_files_belong_to_the_owner_of_their_folder() {
    let scratch = Scratch::with([(".agents/skills/ship/SKILL.md", DEPLOY)]);
    for folder in ["", ".agents/skills/ship"] {
        std::os::unix::fs::chown(scratch.project.join(folder), Some(1234), Some(1234)).ok();
    }
    scratch.run("--fix --output json=out/report.json");
    scratch.run("init");
    let owner = |path: &str| scratch.project.join(path).metadata().unwrap().uid();
    for made in [
        ".agents/skills/ship/agents",
        ".agents/skills/ship/agents/openai.yaml",
        "out/report.json",
        ".github/workflows/skillfit.yml",
    ] {
        assert_eq!(owner(made), owner(""), "{made}");
    }
}
