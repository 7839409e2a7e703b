//! One comment on a pull request, which updates itself.

use anyhow::Result;
use serde_json::json;
use ureq::http::Method;

use super::Api;

const MARKER: &str = "<!-- skillfit-report -->";

/// With nothing to say it starts no comment, but still brings an earlier one up to date.
pub fn post(api: &Api, pull_request: u64, markdown: &str, is_news: bool) -> Result<()> {
    let (path, body) = (
        format!("issues/{pull_request}/comments"),
        format!("{MARKER}\n{markdown}"),
    );
    let comments = api.list(&path)?;
    let marked = comments.iter().filter(|comment| {
        comment["body"]
            .as_str()
            .is_some_and(|body| body.starts_with(MARKER))
    });
    match api.first_own(marked)? {
        Some(earlier) if earlier["body"] != body => api
            .send(
                Method::PATCH,
                &format!("issues/comments/{}", earlier["id"]),
                &json!({"body": body}),
            )
            .map(drop),
        None if is_news => api
            .send(Method::POST, &path, &json!({"body": body}))
            .map(drop),
        _ => Ok(()),
    }
}
