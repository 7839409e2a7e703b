//! The REST API: paging, rate limits, and a token that goes nowhere else.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use super::variable;

const TRIES: u32 = 3;
/// A job should not sit out an hourly limit.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MAX_PAGES: usize = 100;
const MAX_REPLY_BYTES: u64 = 64 << 20;

pub struct Api {
    agent: ureq::Agent,
    root: String,
    repository: String,
    token: String,
}

/// GitHub answered with an error status.
#[derive(Debug)]
pub struct Refused {
    pub status: u16,
    message: String,
}

impl std::fmt::Display for Refused {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "GitHub answered {}: {}", self.status, self.message)
    }
}

impl std::error::Error for Refused {}

impl Api {
    pub fn new(token: Option<&str>) -> Result<Self> {
        let config =
            ureq::Agent::config_builder().http_status_as_error(false).timeout_global(Some(Duration::from_secs(30)));
        Ok(Self {
            agent: config.user_agent(concat!("skillfit/", env!("CARGO_PKG_VERSION"))).build().into(),
            root: variable("GITHUB_API_URL")
                .unwrap_or_else(|| "https://api.github.com".into())
                .trim_end_matches('/')
                .to_owned(),
            repository: variable("GITHUB_REPOSITORY").context("GITHUB_REPOSITORY is not set")?,
            token: token.filter(|token| !token.is_empty()).context("there is no token")?.to_owned(),
        })
    }

    pub(super) fn send(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        self.call(method, &format!("{}/repos/{}/{path}", self.root, self.repository), Some(body))
            .map(|(reply, _)| reply)
    }

    /// Every page of a list.
    pub(super) fn list(&self, path: &str) -> Result<Vec<Value>> {
        let (mut items, mut next) =
            (Vec::new(), Some(format!("{}/repos/{}/{path}?per_page=100", self.root, self.repository)));
        for _ in 0..MAX_PAGES {
            let Some(url) = next else { return Ok(items) };
            let (page, headers) = self.call("GET", &url, None)?;
            items.extend(page.as_array().into_iter().flatten().cloned());
            let link = header(&headers, "link")
                .into_iter()
                .flat_map(|links| links.split(','))
                .find(|link| link.contains("rel=\"next\""));
            next = link.and_then(|link| Some(link.split_once('<')?.1.split_once('>')?.0.to_owned()));
            if next.as_ref().is_some_and(|url| !url.starts_with(&format!("{}/", self.root))) {
                bail!("the next page of {path} is on another server");
            }
        }
        bail!("{path} has more than {MAX_PAGES} pages")
    }

    /// Those of `comments` that this token wrote. Anyone can paste a marker into a comment of their own.
    pub(super) fn own<'c>(&self, comments: impl Iterator<Item = &'c Value>) -> impl Iterator<Item = &'c Value> {
        let login = std::cell::LazyCell::new(|| {
            self.call("GET", &format!("{}/user", self.root), None)
                .ok()
                .and_then(|(user, _)| Some(user["login"].as_str()?.to_owned()))
        });
        // The job's token and an app's have no user; what they write comes from a bot.
        comments.filter(move |comment| match (comment["user"]["login"].as_str(), &comment["user"]["type"]) {
            (Some("github-actions[bot]"), _) => true,
            (author, kind) => {
                login.as_deref().map_or(kind == "Bot" && comment["performed_via_github_app"].is_object(), |login| {
                    author == Some(login)
                })
            }
        })
    }

    fn call(&self, method: &str, url: &str, body: Option<&Value>) -> Result<(Value, HeaderMap)> {
        let mut tries = 0;
        loop {
            let request = Request::builder()
                .method(method)
                .uri(url)
                .header("authorization", format!("Bearer {}", self.token))
                .header("accept", "application/vnd.github+json");
            let response = match body {
                Some(body) => {
                    self.agent.run(request.header("content-type", "application/json").body(body.to_string())?)
                }
                None => self.agent.run(request.body(())?),
            };
            let (head, mut body) = response.context("GitHub could not be reached")?.into_parts();
            let reply: Value =
                serde_json::from_slice(&body.with_config().limit(MAX_REPLY_BYTES).read_to_vec()?).unwrap_or_default();
            if head.status.is_success() {
                return Ok((reply, head.headers));
            }
            let refused = Refused {
                status: head.status.as_u16(),
                message: reply["message"].as_str().unwrap_or_default().replace(&self.token, "***"),
            };
            tries += 1;
            match rate_limit_wait(&refused, &head.headers).filter(|wait| *wait <= LONGEST_WAIT && tries < TRIES) {
                Some(wait) => std::thread::sleep(wait),
                None => return Err(refused.into()),
            }
        }
    }
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

fn rate_limit_wait(refused: &Refused, headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.parse::<u64>().ok();
    let until_reset = number("x-ratelimit-reset")
        .filter(|_| number("x-ratelimit-remaining") == Some(0))
        .map(|reset| reset.saturating_sub(jiff::Timestamp::now().as_second() as u64) + 1);
    let unspecified = (refused.status == 429 || refused.message.contains("rate limit")).then_some(60);
    number("retry-after")
        .or(until_reset)
        .or(unspecified)
        .filter(|_| matches!(refused.status, 403 | 429))
        .map(Duration::from_secs)
}
