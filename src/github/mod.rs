//! The Action's dealings with GitHub: the event, the base commit, comments, suggestions and code
//! scanning.

mod api;
pub mod change;
pub mod checkout;
mod comment;
mod suggestions;
mod upload;

pub use api::{Api, Refused, until_certain};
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
        let event = variable("GITHUB_EVENT_PATH")
            .and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        Self {
            event_name: variable("GITHUB_EVENT_NAME").unwrap_or_default(),
            event: event.unwrap_or_default(),
        }
    }

    pub fn pull_request(&self) -> Option<u64> {
        self.event["pull_request"]["number"]
            .as_u64()
            .or(self.event["number"].as_u64())
    }

    pub fn head(&self) -> Option<&str> {
        self.event["pull_request"]["head"]["sha"].as_str()
    }

    fn base(&self) -> Option<&str> {
        self.event["pull_request"]["base"]["sha"].as_str()
    }

    /// Who, if anyone, opened the pull request in a way that leaves the job a read-only token.
    pub fn read_only_opener(&self) -> Option<&'static str> {
        let pull = self
            .event
            .get("pull_request")
            .filter(|_| self.event_name != "pull_request_target")?;
        let from = &pull["head"]["repo"];
        let own_name = pull["base"]["repo"]["full_name"]
            .as_str()
            .map(str::to_owned)
            .or(variable("GITHUB_REPOSITORY"));
        let is_from_a_fork = match from["full_name"].as_str() {
            Some(name) => Some(name) != own_name.as_deref(),
            None => from["fork"] == true,
        };
        let is_dependabot =
            variable("GITHUB_ACTOR").is_some_and(|actor| actor == "dependabot[bot]");
        is_from_a_fork
            .then_some("a fork")
            .or(is_dependabot.then_some("Dependabot"))
    }
}
