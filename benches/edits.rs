//! Edits and checks one repository a thousand times in one process, as an editor would, and prints
//! its memory.
//!
//! `cargo bench --bench edits -- REPOSITORY`, on Linux. Nothing is written.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use skillfit::Workspace;

const EDITS: usize = 1000;
const REPORTED_AFTER: [usize; 5] = [10, 100, 250, 500, EDITS];

fn main() -> Result<()> {
    // Cargo adds a flag of its own.
    let folder = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"));
    let root = dunce::canonicalize(folder.context("name a repository")?)?;
    let skills = skill_files(&root);
    ensure!(!skills.is_empty(), "{} has no skills", root.display());

    let mut workspace = Workspace::open(&root)?;
    let mut times = Vec::new();
    for (number, file) in (1..=EDITS).zip(skills.iter().cycle()) {
        let text = std::fs::read_to_string(file)?;
        let start = Instant::now();
        edit_and_check(&mut workspace, &file.to_string_lossy(), &text, number)?;
        times.push(start.elapsed());
        if REPORTED_AFTER.contains(&number) {
            println!("after {number} edits: {:.1} MiB", resident_mebibytes()?);
        }
    }
    times.sort();
    println!("median edit and check: {:.1?}", times[EDITS / 2]);
    Ok(())
}

fn skill_files(root: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .filter(|entry| entry.file_name() == "SKILL.md")
        .map(|entry| entry.into_path())
        .collect()
}

/// Each edit has a text of its own, so that whatever is kept of it adds up.
fn edit_and_check(workspace: &mut Workspace, path: &str, text: &str, number: usize) -> Result<()> {
    let link = format!("gone-{number}.md");
    workspace.set_buffer(path, format!("{text}\nSee [more](references/{link}).\n"));
    let analysis = workspace.check()?;
    let is_seen = analysis
        .findings
        .iter()
        .any(|finding| finding.title.contains(&link));
    ensure!(is_seen, "the dead link in {path} was not reported");
    if let Some(fix) = analysis
        .findings
        .iter()
        .find_map(|finding| finding.fix.as_ref())
    {
        workspace.edits(fix)?;
    }
    workspace.close_buffer(path);
    Ok(())
}

fn resident_mebibytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kibibytes: f64 = line
        .context("no VmRSS")?
        .trim_end_matches("kB")
        .trim()
        .parse()?;
    Ok(kibibytes / 1024.0)
}
