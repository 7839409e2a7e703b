//! The REST API: paging, retries, and a token that goes nowhere else.

use std::cell::OnceCell;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use ureq::http::{HeaderMap, Method, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::variable;

const TRIES: u32 = 4;
const TIMEOUT: Duration = Duration::from_secs(30);
/// It doubles with each try.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A job should not sit out an hourly limit.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const WAIT_WHEN_UNSAID: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 100;
const MAX_REPLY_BYTES: u64 = 64 << 20;
const JOBS_OWN_LOGIN: &str = "github-actions[bot]";

pub struct Api {
    agent: ureq::Agent,
    root: String,
    repository: String,
    token: String,
    /// `None` for the job's token and an App's, which belong to no user.
    login: OnceCell<Option<String>>,
}

/// GitHub answered with an error status.
#[derive(Debug)]
pub struct Refused {
    pub status: u16,
    pub message: String,
    /// How long GitHub asks us to wait.
    wait: Option<Duration>,
}

impl std::fmt::Display for Refused {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "GitHub answered {}: {}",
            self.status, self.message
        )
    }
}

impl std::error::Error for Refused {}

impl Refused {
    pub fn is_rate_limit(&self) -> bool {
        matches!(self.status, 403 | 429) && self.wait.is_some()
    }
}

pub(super) fn has_status(error: &anyhow::Error, statuses: &[u16]) -> bool {
    error
        .downcast_ref::<Refused>()
        .is_some_and(|refused| statuses.contains(&refused.status))
}

/// Runs `publish` again after a failure that may have come after GitHub took a post. It must look
/// before it posts.
pub fn until_certain(publish: impl Fn() -> Result<()>) -> Result<()> {
    match publish() {
        Err(error) if is_passing(&error) && !has_status(&error, &[503]) => {
            std::thread::sleep(FIRST_PAUSE);
            publish()
        }
        outcome => outcome,
    }
}

/// Whether the fault lies with the server or the network, and so may pass.
fn is_passing(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        // A certificate that is refused comes as invalid data.
        Some(ureq::Error::Io(error)) => error.kind() != std::io::ErrorKind::InvalidData,
        Some(ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed) => true,
        _ => has_status(error, &[500, 502, 503, 504]),
    }
}

/// How long to wait before the same request, or `None` if it must not be made again.
fn wait_before_retry(error: &anyhow::Error, method: &Method, pause: Duration) -> Option<Duration> {
    let refused = error.downcast_ref::<Refused>();
    let was_not_taken = has_status(error, &[503]) || refused.is_some_and(Refused::is_rate_limit);
    // After any other failure, a second post could double the first.
    let may_repeat = was_not_taken || (method != Method::POST && is_passing(error));
    let wait = refused.and_then(|refused| refused.wait).unwrap_or(pause);
    (may_repeat && wait <= LONGEST_WAIT).then_some(wait)
}

impl Api {
    pub fn new(token: Option<&str>) -> Result<Self> {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .timeout_global(Some(TIMEOUT))
            .tls_config(TlsConfig::builder().root_certs(trusted_roots()).build())
            .user_agent(concat!("skillfit/", env!("CARGO_PKG_VERSION")));
        let root = variable("GITHUB_API_URL").unwrap_or_else(|| "https://api.github.com".into());
        Ok(Self {
            agent: config.build().into(),
            root: root.trim_end_matches('/').to_owned(),
            repository: variable("GITHUB_REPOSITORY").context("GITHUB_REPOSITORY is not set")?,
            token: token
                .filter(|token| !token.is_empty())
                .context("there is no token")?
                .to_owned(),
            login: OnceCell::new(),
        })
    }

    fn url(&self, path: &str) -> String {
        format!("{}/repos/{}/{path}", self.root, self.repository)
    }

    pub(super) fn get(&self, path: &str) -> Result<Value> {
        self.call(Method::GET, &self.url(path), None)
            .map(|(reply, _)| reply)
    }

    pub(super) fn send(&self, method: Method, path: &str, body: &Value) -> Result<Value> {
        self.call(method, &self.url(path), Some(body))
            .map(|(reply, _)| reply)
    }

    /// Every page of a list.
    pub(super) fn list(&self, path: &str) -> Result<Vec<Value>> {
        let (mut items, mut next) = (Vec::new(), Some(format!("{}?per_page=100", self.url(path))));
        for _ in 0..MAX_PAGES {
            let Some(url) = next else { return Ok(items) };
            let (page, headers) = self.call(Method::GET, &url, None)?;
            items.extend(page.as_array().into_iter().flatten().cloned());
            next = next_page(&headers);
            if next
                .as_ref()
                .is_some_and(|url| !url.starts_with(&format!("{}/", self.root)))
            {
                bail!("the next page of {path} is on another server");
            }
        }
        bail!("{path} has more than {MAX_PAGES} pages")
    }

    /// The first of `comments` that this token wrote. Any person can paste a marker into a comment
    /// of their own.
    pub(super) fn first_own<'c>(
        &self,
        comments: impl Iterator<Item = &'c Value>,
    ) -> Result<Option<&'c Value>> {
        for comment in comments {
            if self.is_own(&comment["user"])? {
                return Ok(Some(comment));
            }
        }

        Ok(None)
    }

    fn is_own(&self, author: &Value) -> Result<bool> {
        if author["login"] == JOBS_OWN_LOGIN {
            return Ok(true);
        }
        match self.login()? {
            Some(login) => Ok(author["login"] == login),
            None => Ok(author["type"] == "Bot"),
        }
    }

    fn login(&self) -> Result<Option<&str>> {
        if let Some(known) = self.login.get() {
            return Ok(known.as_deref());
        }
        let login = match self.call(Method::GET, &format!("{}/user", self.root), None) {
            Ok((user, _)) => user["login"].as_str().map(str::to_owned),
            Err(error) if has_status(&error, &[401, 403, 404]) => None,
            Err(error) => return Err(error),
        };
        Ok(self.login.get_or_init(|| login).as_deref())
    }

    fn call(&self, method: Method, url: &str, body: Option<&Value>) -> Result<(Value, HeaderMap)> {
        let mut pause = FIRST_PAUSE;
        for _ in 1..TRIES {
            let error = match self.call_once(&method, url, body) {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let Some(wait) = wait_before_retry(&error, &method, pause) else {
                return Err(error);
            };

            std::thread::sleep(wait);
            pause *= 2;
        }
        self.call_once(&method, url, body)
    }

    fn call_once(
        &self,
        method: &Method,
        url: &str,
        body: Option<&Value>,
    ) -> Result<(Value, HeaderMap)> {
        let request = Request::builder()
            .method(method)
            .uri(url)
            .header("authorization", format!("Bearer {}", self.token))
            .header("accept", "application/vnd.github+json");
        let response = match body {
            Some(body) => self.agent.run(
                request
                    .header("content-type", "application/json")
                    .body(body.to_string())?,
            ),
            None => self.agent.run(request.body(())?),
        };
        let (head, mut body) = response
            .context("GitHub could not be reached")?
            .into_parts();
        let bytes = body.with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if head.status.is_success() {
            return Ok((reply, head.headers));
        }
        let status = head.status.as_u16();
        let message = reply["message"]
            .as_str()
            .unwrap_or_default()
            .replace(&self.token, "***");
        Err(Refused {
            status,
            wait: asked_wait(status, &message, &head.headers),
            message,
        }
        .into())
    }
}

/// Mozilla's roots; the machine's, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`; and the ones
/// that runners give Node.
fn trusted_roots() -> RootCerts {
    let extra = variable("NODE_EXTRA_CA_CERTS").map(std::path::PathBuf::from);
    let own = [
        rustls_native_certs::load_native_certs(),
        rustls_native_certs::load_certs_from_paths(extra.as_deref(), None),
    ];
    let all = webpki_root_certs::TLS_SERVER_ROOT_CERTS
        .iter()
        .chain(own.iter().flat_map(|loaded| &loaded.certs));
    all.map(|root| Certificate::from_der(root).to_owned())
        .into()
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

fn next_page(headers: &HeaderMap) -> Option<String> {
    let link = header(headers, "link")?
        .split(',')
        .find(|link| link.contains("rel=\"next\""))?;
    Some(link.split_once('<')?.1.split_once('>')?.0.to_owned())
}

fn asked_wait(status: u16, message: &str, headers: &HeaderMap) -> Option<Duration> {
    if let Some(seconds) = number_in(headers, "retry-after") {
        return Some(Duration::from_secs(seconds));
    }
    if number_in(headers, "x-ratelimit-remaining") == Some(0)
        && let Some(reset) = number_in(headers, "x-ratelimit-reset")
    {
        let now = jiff::Timestamp::now().as_second() as u64;
        return Some(Duration::from_secs(reset.saturating_sub(now) + 1));
    }
    (status == 429 || message.contains("rate limit")).then_some(WAIT_WHEN_UNSAID)
}

fn number_in(headers: &HeaderMap, name: &str) -> Option<u64> {
    header(headers, name)?.parse().ok()
}
