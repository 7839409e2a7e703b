//! skillfit predicts what each coding agent shows its model of a repository's skills, and lints against that.
//!
//! Data flows one way, and so do imports:
//!
//! ```text
//! workspace → hosts → project → rules → report, fix → cli
//! files       listings  skills    findings
//! ```
//!
//! The command line is the supported interface. These modules are public for the tests and the fuzzer.

pub mod baseline;
pub mod cli;
pub mod config;
pub mod edit;
pub mod files;
pub mod fix;
pub mod github;
pub mod hosts;
pub mod paths;
pub mod project;
pub mod report;
pub mod rules;
pub mod setup;
pub mod skill;
#[cfg(test)]
mod snapshots;
pub mod syntax;
pub mod text;
pub mod usage;
