//! Reading files from git's object store, through one `git cat-file --batch`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, Result};

use super::Repository;
use crate::skill::{Document, MAX_FILE_BYTES};

pub(super) struct Blobs {
    git: Child,
    output: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn start(repository: &Repository) -> Result<Self> {
        let mut command = repository.command();
        command
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut git = command.spawn()?;
        let output =
            BufReader::with_capacity(1 << 16, git.stdout.take().context("no pipe from git")?);
        Ok(Self { git, output })
    }

    pub fn read(&mut self, id: &str) -> Result<Document> {
        self.git
            .stdin
            .as_mut()
            .context("no pipe to git")?
            .write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        let size: u64 = header
            .split_whitespace()
            .nth(2)
            .with_context(|| format!("object {id} is missing"))?
            .parse()?;
        // A line end follows the content.
        let mut content = (&mut self.output).take(size + 1);
        if size > MAX_FILE_BYTES {
            io::copy(&mut content, &mut io::sink())?;
            return Ok(Document::larger_than(MAX_FILE_BYTES));
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        content.read_to_end(&mut bytes)?;
        bytes.pop();
        Ok(Document::new(bytes))
    }
}

impl Drop for Blobs {
    /// Waiting closes git's input, which ends it.
    fn drop(&mut self) {
        self.git.wait().ok();
    }
}
