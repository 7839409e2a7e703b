//! skillfit predicts what each coding agent shows its model of a repository's skills, and lints
//! against that. The command line is the supported interface, and `docs/architecture.md` is the
//! map.
//!
//! A [`Workspace`] holds the files, and [`Workspace::check`] gives an [`Analysis`] that owns all
//! that it says:
//!
//! ```
//! use skillfit::{Memory, Workspace};
//!
//! let mut workspace = Workspace::in_memory(Memory::default());
//! let path = "skills/notes/SKILL.md";
//! workspace.set_buffer(path, "---\nname: notes\n---\nTake notes.\n".to_owned());
//! let analysis = workspace.check()?;
//! assert_eq!(&*analysis.findings[0].rule, "missing-description");
//! assert_eq!(analysis.findings[0].location.path, path);
//! # anyhow::Ok(())
//! ```

mod analysis;
mod baseline;
mod change;
mod cli;
mod config;
mod credentials;
mod edit;
mod engine;
mod facts;
mod files;
mod fitting;
mod fix;
mod github;
mod hosts;
mod pass;
mod paths;
mod project;
mod report;
mod rules;
mod setup;
mod skill;
mod syntax;
mod text;
mod tokens;
mod usage;

#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
#[cfg(test)]
mod tests;

pub use analysis::{Analysis, Edit, Finding, Location, Subject};
pub use cli::main;
pub use engine::Workspace;
pub use files::Memory;
pub use rules::{Fix, Safety, Severity};
pub use text::Position;
