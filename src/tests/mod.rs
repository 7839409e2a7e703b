//! Tests that go through several layers, on files held in memory.

mod layers;
mod properties;
mod snapshots;
mod workspace;

use proptest::test_runner::{Config, RngSeed};

use crate::engine::{CheckOptions, Checked, Fixing};
use crate::{Memory, Safety, Workspace};

/// The seed is fixed, so a failure repeats.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    }
}

fn workspace(files: &[(&str, &str)]) -> Workspace {
    let mut memory = Memory::default();
    for (path, text) in files {
        memory.add_file(path, *text);
    }
    Workspace::in_memory(memory)
}

/// All that `--fix` would do, with nothing written.
fn fix(workspace: &Workspace, safety: Safety) -> Checked {
    let fixing = Some(Fixing {
        safety,
        wants_patch: true,
        will_write: true,
    });
    let options = CheckOptions {
        fixing,
        ..CheckOptions::default()
    };
    let mut checked = workspace.check_with(&options).unwrap();
    checked.analysis.shows_notes = true;
    checked
}
