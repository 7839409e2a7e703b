//! Tests of the binary, as one program so that it links once.

mod action;
mod base;
mod cli;
mod docs;
mod fixes;
mod formats;
mod limits;
mod optimize;
mod properties;
mod recorded;
mod rules;
mod scratch;
mod side_effects;
mod transcripts;
