//! The SARIF upload to code scanning.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::write::GzEncoder;
use serde_json::json;
use ureq::http::Method;

use super::api::has_status;
use super::{Api, Run, variable};
use crate::files::git;
use crate::report::sarif;
use crate::syntax::json::strings;

/// Seconds before each look at the upload's status.
const PAUSES: [u64; 7] = [0, 1, 2, 3, 5, 8, 11];

/// `checked` is the commit that was checked, in the repository at `root`.
pub fn sarif(api: &Api, run: &Run, report: &str, root: &str, checked: &str) -> Result<()> {
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(sarif::with_github_fingerprints(report).as_bytes())?;
    let commit = git::commit_of(root, checked)
        .ok()
        .or_else(|| variable("GITHUB_SHA"))
        .context("there is no commit to upload for")?;
    let reference = match run.pull_request() {
        Some(number) if run.head() == Some(&commit) => format!("refs/pull/{number}/head"),
        // On that event `GITHUB_REF` names the default branch, which must not get a pull request's
        // alerts.
        Some(number) if run.event_name == "pull_request_target" => {
            format!("refs/pull/{number}/merge")
        }
        _ => variable("GITHUB_REF").context("GITHUB_REF is not set")?,
    };
    let sarif = BASE64_STANDARD.encode(gzip.finish()?);
    let upload =
        json!({"commit_sha": commit, "ref": reference, "tool_name": "skillfit", "sarif": sarif});
    let receipt = api.send(Method::POST, "code-scanning/sarifs", &upload)?;
    receipt["id"]
        .as_str()
        .map_or(Ok(()), |id| await_processing(api, id))
}

/// GitHub accepts an upload first, and reads it later.
fn await_processing(api: &Api, id: &str) -> Result<()> {
    let id = percent_encoding::utf8_percent_encode(id, sarif::RESERVED_IN_PATHS);
    for pause in PAUSES {
        std::thread::sleep(Duration::from_secs(pause));
        let status = match api.get(&format!("code-scanning/sarifs/{id}")) {
            // It may not be known yet.
            Err(error) if has_status(&error, &[404]) => continue,
            status => status.context("it was sent, but its status cannot be read")?,
        };
        match status["processing_status"].as_str() {
            Some("complete") => return Ok(()),
            Some("failed") => {
                bail!(
                    "its processing failed: {}",
                    strings(&status["errors"]).collect::<Vec<_>>().join("; ")
                )
            }
            _ => {}
        }
    }
    bail!(
        "it was sent, but GitHub has not processed it in {} seconds",
        PAUSES.iter().sum::<u64>()
    )
}
