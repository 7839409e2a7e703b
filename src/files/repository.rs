//! Comparing and fetching in a git repository, with none of the programs that its configuration
//! names.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::git;
use crate::paths;

/// A hook gets these from git. They describe the outer repository, so a submodule must not see
/// them.
const OUTER_VARIABLES: [&str; 4] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
];
const FETCH_PROGRAM_KEYS: [&str; 4] = [
    "core.sshcommand",
    "core.askpass",
    "core.gitproxy",
    "core.alternaterefscommand",
];

#[derive(Clone)]
pub struct Repository {
    pub root: String,
    access: Access,
    is_submodule: bool,
    config: Config,
}

/// Whose checkout this is.
#[derive(Clone, Default)]
pub enum Access {
    /// It may have come from anywhere, `.git/config` included.
    #[default]
    Untrusted,
    /// The CI job made it, and may have a token for its server.
    Job(Option<Login>),
}

#[derive(Clone)]
pub struct Login {
    pub server: String,
    pub token: String,
}

#[derive(Clone, Default)]
struct Config {
    filters: Vec<String>,
    /// The remote that has what a partial clone lacks.
    promisor: Option<String>,
    /// A key by which the repository itself would have a fetch start a program.
    fetch_program: Option<String>,
    is_sparse: bool,
}

impl Repository {
    pub fn open(root: &str, access: Access) -> Result<Self> {
        Self {
            root: root.to_owned(),
            access,
            is_submodule: false,
            config: Config::default(),
        }
        .with_config()
    }

    /// `None` unless a submodule is checked out at `path`.
    pub(super) fn submodule(&self, path: &str) -> Option<Self> {
        let root = paths::join(&self.root, path);
        if paths::canonical(&root).ok()? != root || super::git_root(&root) != Some(&root) {
            return None;
        }
        Self {
            root,
            access: self.access.clone(),
            is_submodule: true,
            config: Config::default(),
        }
        .with_config()
        .ok()
    }

    fn with_config(self) -> Result<Self> {
        let listing = self.run(&["config", "--list", "--show-scope", "-z"])?;
        Ok(Self {
            config: Config::parse(&listing)?,
            ..self
        })
    }

    pub(super) fn is_partial(&self) -> bool {
        self.config.promisor.is_some()
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.config.is_sparse
    }

    pub(super) fn command(&self) -> Command {
        let mut command = git::command(&self.root);
        if self.is_submodule {
            for name in OUTER_VARIABLES {
                command.env_remove(name);
            }
        }
        command
    }

    /// Runs git with every filter off. To tell whether a file has changed, it would otherwise run
    /// the file's filter.
    pub(super) fn run(&self, arguments: &[&str]) -> Result<String> {
        let switch_off = |filter: &String| {
            [
                ("clean", ""),
                ("smudge", ""),
                ("process", ""),
                ("required", "false"),
            ]
            .map(|(key, value)| (format!("filter.{filter}.{key}"), value.to_owned()))
        };
        let mut command = self.command();
        git::configure(
            &mut command,
            self.config.filters.iter().flat_map(switch_off),
        );
        git::run_with(command, arguments)
    }

    /// The merge base of `reference` and `head`. `None` before the first commit.
    pub fn merge_base(&self, reference: &str, head: &str) -> Result<Option<String>> {
        match self.run(&["merge-base", "--end-of-options", reference, head]) {
            Ok(commit) => return Ok(Some(commit.trim().to_owned())),
            Err(error) if error.is::<io::Error>() => return Err(error),
            Err(_) => {}
        }
        // A shallow clone may hold the commit but not the history that joins it to the head.
        if let Ok(commit) = git::commit_of(&self.root, reference) {
            return Ok(Some(commit));
        }
        if reference == "HEAD" {
            return Ok(None);
        }
        let branch = reference.strip_prefix("origin/").unwrap_or(reference);
        bail!(
            "git does not know the base `{reference}`; fetch it with `git fetch origin \
             {branch}`, or check out with `fetch-depth: 0`"
        )
    }

    /// Gets objects that a partial clone lacks, in one request.
    pub(super) fn fetch_missing<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let remote = self
            .config
            .promisor
            .as_deref()
            .context("an object is missing from the repository")?;
        let wanted: String = ids.into_iter().flat_map(|id| [id, "\n"]).collect();
        self.fetch(
            &["--filter=blob:none", "--stdin", "--end-of-options", remote],
            &wanted,
        )
    }

    /// Gets commits from `origin`, with `depth` of their history if the clone is shallow. Only a CI
    /// job does this.
    pub fn fetch_commits(&self, commits: &[&str], depth: usize) -> Result<()> {
        if !matches!(self.access, Access::Job(_)) {
            bail!("a commit is missing from the repository");
        }
        let depth = format!("--depth={depth}");
        let mut arguments = Vec::from_iter(self.is_shallow()?.then_some(depth.as_str()));
        arguments.extend(["--end-of-options", "origin"]);
        arguments.extend(commits);
        self.fetch(&arguments, "")
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.run(&["rev-parse", "--is-shallow-repository"])?.trim() == "true")
    }

    /// Tries the checkout's own credentials first, and then the job's token.
    fn fetch(&self, arguments: &[&str], input: &str) -> Result<()> {
        if let (Access::Untrusted, Some(key)) = (&self.access, &self.config.fetch_program) {
            bail!(
                "this partial clone lacks files, and to fetch them git would run the program in \
                 its `{key}`; if you trust that, fetch them with `git diff BASE > /dev/null`"
            );
        }
        let outcome = self.fetch_with(None, arguments, input);
        match (&outcome, &self.access) {
            (Err(_), Access::Job(Some(login))) => self.fetch_with(Some(login), arguments, input),
            _ => outcome,
        }
    }

    fn fetch_with(&self, login: Option<&Login>, arguments: &[&str], input: &str) -> Result<()> {
        let mut command = self.command();
        git::configure(&mut command, login.map(Login::header));
        command.args(["-c", "protocol.ext.allow=never"]);
        if !input.is_empty() {
            // Told which commits we have, the server would take their files for ours too.
            command.args(["-c", "fetch.negotiationAlgorithm=noop"]);
        }
        command.args([
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
        ]);
        command
            .args(["--no-auto-gc", "--upload-pack=git-upload-pack"])
            .args(arguments);
        let mut git = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        // If git has given up already, its own message says more than the broken pipe.
        git.stdin
            .take()
            .context("no pipe to git")?
            .write_all(input.as_bytes())
            .ok();
        git::printed(git.wait_with_output()?, "fetch").map(drop)
    }
}

impl Login {
    fn header(&self) -> (String, String) {
        let secret = BASE64_STANDARD.encode(format!("x-access-token:{}", self.token));
        (
            format!("http.{}/.extraheader", self.server),
            format!("AUTHORIZATION: basic {secret}"),
        )
    }
}

impl Config {
    /// `listing` has a scope, then a key and its value on two lines, each before a NUL.
    fn parse(listing: &str) -> Result<Self> {
        let mut config = Self::default();
        let mut parts = listing.split_terminator('\0');
        while let Some((scope, setting)) = parts.next().zip(parts.next()) {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            if key.starts_with("filter.") && key.contains(char::REPLACEMENT_CHARACTER) {
                bail!(
                    "git's configuration has a filter whose name is not UTF-8, so it cannot be \
                     switched off"
                );
            }
            config.take(key, value);
            if matches!(scope, "local" | "worktree")
                && names_fetch_program(key)
                && !value.is_empty()
            {
                config.fetch_program = Some(key.to_owned());
            }
        }
        Ok(config)
    }

    fn take(&mut self, key: &str, value: &str) {
        let is_on = matches!(
            value.to_ascii_lowercase().as_str(),
            "true" | "yes" | "on" | "1"
        );
        if let Some((filter, _)) = key
            .strip_prefix("filter.")
            .and_then(|rest| rest.rsplit_once('.'))
        {
            self.filters.push(filter.to_owned());
        }
        if let Some(remote) = key
            .strip_prefix("remote.")
            .and_then(|rest| rest.strip_suffix(".promisor"))
            && is_on
        {
            self.promisor = Some(remote.to_owned());
        }
        match key {
            "extensions.partialclone" => self.promisor = Some(value.to_owned()),
            "core.sparsecheckout" => self.is_sparse = is_on,
            _ => {}
        }
    }
}

fn names_fetch_program(key: &str) -> bool {
    FETCH_PROGRAM_KEYS.contains(&key)
        || (key.starts_with("credential.") && key.ends_with(".helper"))
}
