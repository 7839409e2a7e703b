//! The SARIF upload to code scanning.

use std::io::Write;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::write::GzEncoder;
use serde_json::json;

use super::{Api, Run, variable};
use crate::report::{Report, sarif};
use crate::workspace::git;

pub fn sarif(api: &Api, run: &Run, report: &Report) -> Result<()> {
    // The API works out no fingerprints, and without them it would open each alert anew.
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(sarif::render(report, sarif::GITHUB_FINGERPRINT).as_bytes())?;
    let commit = git::commit_of(&report.project.tree.place.root, "HEAD")
        .ok()
        .or_else(|| variable("GITHUB_SHA"))
        .context("there is no commit to upload for")?;
    let reference = match run.pull_request().filter(|_| run.head() == Some(&commit)) {
        Some(number) => format!("refs/pull/{number}/head"),
        None => variable("GITHUB_REF").context("GITHUB_REF is not set")?,
    };
    api.send("POST", "code-scanning/sarifs", &json!({"commit_sha": commit, "ref": reference, "tool_name": "skillfit", "sarif": BASE64_STANDARD.encode(gzip.finish()?)})).map(drop)
}
