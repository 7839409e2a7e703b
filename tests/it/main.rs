//! Tests of the binary, as one program so that it links once.

mod accept;
mod action;
mod base;
mod budget;
mod cli;
mod docs;
mod fixes;
mod formats;
mod git_server;
mod hosts;
mod installer;
mod limits;
mod mirrors;
mod moves;
mod optimize;

mod races;
mod recorded;
mod rules;
mod safe_fixes;
mod scratch;
mod severities;
mod side_effects;
mod staged;
mod tls_proxy;
mod transcripts;
mod why;
