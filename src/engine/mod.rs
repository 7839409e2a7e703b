//! The engine: a workspace of files, and the questions that can be asked of it.
//!
//! The command line and the Action ask here, and assemble nothing themselves.

mod check;
mod usage;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

pub use check::{CheckOptions, Checked, Fixing};
pub use usage::{AuditOptions, OptimizeOptions};

use crate::analysis::{self, Analysis, Edit, Ledger, Question, Story};
use crate::files::{Disk, Draft, Drafts, Environment, Memory, Overlay, Tree};
use crate::fix::accept::{self, Acceptance};
use crate::pass::Pass;
use crate::paths;
use crate::rules::Fix;
use crate::setup::Flags;
use crate::skill::Document;
use crate::tokens;

/// A repository's files with any unsaved text on top. It can be checked again and again, and then
/// reads only what it was told has changed.
///
/// Paths given to it are real ones, absolute or from the repository's root.
pub struct Workspace {
    saved: Arc<Tree>,
    buffers: Drafts,
    flags: Flags,
    /// Goes up with each change, so that a fix from before it is known to be out of date.
    generation: u64,
}

/// Whether a ledger also has a page for all of the repository's plugins together.
#[derive(Clone, Copy, PartialEq)]
pub enum Plugins {
    Summed,
    Apart,
}

impl Workspace {
    /// The repository that holds `folder`, without the person's own files.
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = paths::canonical(folder)
            .with_context(|| format!("cannot find {}", folder.display()))?;
        Ok(Self::on_disk(
            Environment::around(&folder, None),
            Flags::default(),
        ))
    }

    pub fn in_memory(files: Memory) -> Self {
        Self::new(
            Tree::new(Arc::new(Environment::of_memory()), files),
            Flags::default(),
        )
    }

    pub(crate) fn on_disk(environment: Environment, flags: Flags) -> Self {
        Self::new(Tree::new(Arc::new(environment), Disk::default()), flags)
    }

    fn new(saved: Tree, flags: Flags) -> Self {
        Self {
            saved: Arc::new(saved),
            buffers: Drafts::new(),
            flags,
            generation: 0,
        }
    }

    pub(crate) fn environment(&self) -> &Environment {
        &self.saved.environment
    }

    /// Unsaved text, which counts in place of the file. The file need not be there.
    pub fn set_buffer(&mut self, path: &str, text: String) {
        let draft = Draft {
            content: Some(Arc::new(Document::from_text(text))),
            ..Draft::default()
        };
        self.buffers.insert(self.absolute(path), draft);
        self.generation += 1;
    }

    /// The saved file counts again.
    pub fn close_buffer(&mut self, path: &str) {
        self.buffers.remove(&self.absolute(path));
        self.invalidate(path);
    }

    /// The file or folder has changed on disk, has come, or has gone.
    pub fn invalidate(&mut self, path: &str) {
        let path = self.absolute(path);
        Arc::get_mut(&mut self.saved)
            .expect("no result holds on to the tree")
            .invalidate(&path);
        self.generation += 1;
    }

    pub fn check(&self) -> Result<Analysis> {
        Ok(self.check_with(&CheckOptions::default())?.analysis)
    }

    /// What a finding's fix would do. It is an error if the workspace has changed since that check.
    pub fn edits(&self, fix: &Fix) -> Result<Vec<Edit>> {
        ensure!(
            fix.generation == self.generation,
            "the files have changed since this fix was offered"
        );
        let tree = self.tree();
        let edits = analysis::edits_of(&Pass::new(&tree, &self.flags)?.project, fix);
        tree.ensure_consistent()?;
        edits.context("this fix renames a file or changes its mode, which `--fix` can do")
    }

    /// Writes nothing.
    pub(crate) fn accept(&self, reason: Option<&str>) -> Result<Acceptance> {
        accept::plan(&Pass::new(&self.tree(), &self.flags)?, reason)
    }

    /// Of the version that `options` choose.
    pub(crate) fn ledger(&self, options: &CheckOptions, plugins: Plugins) -> Result<Ledger> {
        tokens::warm_up();
        let sums_plugins = plugins == Plugins::Summed && self.flags.paths.is_empty();
        let flags = Flags {
            sums_plugins,
            ..self.flags.clone()
        };
        Ledger::new(Pass::new(&self.tree_to_check(options)?, &flags)?)
    }

    pub(crate) fn story(&self, question: &Question) -> Result<Story> {
        Story::new(Pass::new(&self.tree(), &self.flags)?, question)
    }

    /// The text of a small file, such as another tool's config.
    pub(crate) fn saved_text(&self, path: &str) -> Option<&str> {
        self.saved.text(path)
    }

    /// The files as the user sees them.
    fn tree(&self) -> Arc<Tree> {
        if self.buffers.is_empty() {
            Arc::clone(&self.saved)
        } else {
            Overlay::tree(&self.saved, &self.buffers)
        }
    }

    fn absolute(&self, path: &str) -> String {
        paths::normalize(&paths::join(&self.environment().root, path))
    }
}
