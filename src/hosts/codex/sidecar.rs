//! `agents/openai.yaml`, where Codex looks for a skill's guard.

use serde::Deserialize;

use crate::files::{Node, Tree};
use crate::skill::Document;
use crate::syntax::SyntaxError;
use crate::syntax::yaml::{self, deserialize as parse};
use crate::text;

pub const SIDECAR: &str = "agents/openai.yaml";

/// Unused fields are still typed, because a wrong type discards the whole file.
#[derive(Deserialize)]
#[serde(expecting = "a mapping")]
pub struct Sidecar {
    policy: Option<Policy>,
    #[serde(rename = "interface")]
    _interface: Option<Interface>,
    #[serde(rename = "dependencies")]
    _dependencies: Option<Dependencies>,
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping")]
struct Policy {
    allow_implicit_invocation: Option<bool>,
    #[serde(default)]
    products: Vec<Product>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Product {
    #[serde(alias = "CODEX")]
    Codex,
    #[serde(alias = "CHATGPT")]
    Chatgpt,
    #[serde(alias = "ATLAS")]
    Atlas,
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping")]
#[expect(dead_code, reason = "only the types matter")]
struct Interface {
    display_name: Option<String>,
    short_description: Option<String>,
    icon_small: Option<String>,
    icon_large: Option<String>,
    brand_color: Option<String>,
    default_prompt: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping")]
struct Dependencies {
    #[serde(default, rename = "tools")]
    _tools: Vec<Tool>,
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping")]
#[expect(dead_code, reason = "only the types matter")]
struct Tool {
    r#type: Option<String>,
    value: Option<String>,
    description: Option<String>,
    transport: Option<String>,
    command: Option<String>,
    url: Option<String>,
}

impl Sidecar {
    pub fn beside<'t>(tree: &'t Tree, skill: &Node) -> Option<&'t Node> {
        tree.join(tree.parent(skill)?, SIDECAR)
            .filter(|file| !file.is_folder())
    }

    pub fn parse(document: &Document) -> Result<Self, SyntaxError> {
        let refusal = |message: &str| {
            Err(SyntaxError {
                message: message.to_owned(),
                span: 0..0,
            })
        };
        match (
            document.illegible(),
            document.yaml(0..document.text.len()).as_ref(),
        ) {
            (Some(cause), _) => refusal(cause),
            _ if document.invalid_utf8.is_some() => refusal("it is not valid UTF-8"),
            (_, Err(error)) if error.past_limit => Err(error.syntax.clone()),
            _ => parse(&document.text).or_else(|error| {
                match document.text.strip_prefix(text::BOM).map(parse::<Self>) {
                    Some(Ok(_)) => refusal("it starts with a byte order mark"),
                    _ => Err(error),
                }
            }),
        }
    }

    /// Whether the skill's sidecar says in so many words that the model may start it.
    pub fn invites_model(tree: &Tree, skill: &Node) -> bool {
        let sidecar =
            Self::beside(tree, skill).and_then(|file| Self::parse(tree.document(file)).ok());
        sidecar.is_some_and(|sidecar| sidecar.allows_model() == Some(true))
    }

    pub fn allows_model(&self) -> Option<bool> {
        self.policy.as_ref()?.allow_implicit_invocation
    }

    pub(super) fn is_for_codex(&self) -> bool {
        self.policy.as_ref().is_none_or(|policy| {
            policy.products.is_empty() || policy.products.contains(&Product::Codex)
        })
    }

    /// The text without a byte order mark and with a bare boolean for its guard, if Codex would then accept it.
    pub(super) fn mend(document: &Document) -> Option<String> {
        let mut mended = text::without_bom(&document.text).to_owned();
        let root = yaml::parse(&mended, 0).ok()?.root;
        if let Some(guard) = root
            .get("policy")
            .and_then(|policy| policy.get("allow_implicit_invocation"))
        {
            mended.replace_range(guard.span.clone(), &guard.as_loose_bool()?.to_string());
        }
        parse::<Self>(&mended).is_ok().then_some(mended)
    }

    /// The text with `policy.allow_implicit_invocation: false`, and all else as it was.
    pub fn guarded(source: &str) -> Option<String> {
        const GUARD: &str = "allow_implicit_invocation: false";
        let newline = text::newline_of(source);
        let offset = source.len() - text::without_bom(source).len();
        let root = yaml::parse(&source[offset..], offset).ok()?.root;
        let line_end = |end: usize| {
            if source[..end].ends_with('\n') || end == 0 {
                ""
            } else {
                newline
            }
        };
        let (span, inserted) = match root
            .entries()
            .iter()
            .find(|(key, _)| key.as_str() == Some("policy"))
        {
            None => (
                source.len()..source.len(),
                format!(
                    "{}policy:{newline}  {GUARD}{newline}",
                    line_end(source.len())
                ),
            ),
            Some((key, policy)) => match (
                policy.get("allow_implicit_invocation"),
                policy.entries().first(),
            ) {
                (Some(value), _) => (value.span.clone(), "false".to_owned()),
                (None, Some((first, _))) if policy.style == yaml::Style::Enclosed => {
                    (first.span.start..first.span.start, format!("{GUARD}, "))
                }
                (None, Some((first, _))) => (
                    first.span.start..first.span.start,
                    format!(
                        "{GUARD}{newline}{}",
                        &source[text::line_start(source, first.span.start)..first.span.start]
                    ),
                ),
                (None, None) if policy.style == yaml::Style::Enclosed => {
                    (policy.span.clone(), format!("{{{GUARD}}}"))
                }
                (None, None) => {
                    let at = text::next_line(source, key.span.end);
                    (at..at, format!("{}  {GUARD}{newline}", line_end(at)))
                }
            },
        };
        let guarded = [&source[..span.start], &inserted, &source[span.end..]].concat();
        parse::<Self>(&guarded)
            .is_ok_and(|sidecar| sidecar.allows_model() == Some(false))
            .then_some(guarded)
    }
}
