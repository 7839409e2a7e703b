//! The Action's dealings with GitHub: the event, the base commit, comments, suggestions and code scanning.

mod api;
mod base;
mod comment;
mod suggestions;
mod upload;

pub use api::{Api, Refused};
pub use base::find as find_base;
pub use comment::post as post_comment;
use serde_json::Value;
pub use suggestions::post as post_suggestions;
pub use upload::sarif as upload_sarif;

/// What the runner says of this run.
pub struct Run {
    pub event_name: String,
    pub event: Value,
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Run {
    pub fn current() -> Self {
        let event =
            variable("GITHUB_EVENT_PATH").and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        Self { event_name: variable("GITHUB_EVENT_NAME").unwrap_or_default(), event: event.unwrap_or_default() }
    }

    pub fn pull_request(&self) -> Option<u64> {
        self.event["pull_request"]["number"].as_u64().or(self.event["number"].as_u64())
    }

    pub fn head(&self) -> Option<&str> {
        self.event["pull_request"]["head"]["sha"].as_str()
    }
}
