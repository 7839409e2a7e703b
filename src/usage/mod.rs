//! Which skills are used on this machine, and hiding the rest reversibly. `check` reads none of
//! this.

mod attribution;
pub mod audit;
mod checkouts;
pub mod evidence;
pub mod hide;
pub mod history;
pub mod journal;
pub mod plugins;
mod profile;
mod revert;
pub mod verdict;
