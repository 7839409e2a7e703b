//! Which skills are used on this machine, and hiding the rest reversibly. `check` reads none of this.

mod attribution;
mod checkouts;
pub mod evidence;
pub mod hide;
pub mod journal;
mod revert;
pub mod transcripts;
pub mod verdict;
