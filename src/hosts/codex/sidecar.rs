//! `agents/openai.yaml`, where Codex looks for a skill's guard.
//!
//! The guard is `policy.allow_implicit_invocation: false`. It keeps the model from starting the
//! skill unasked.

use serde::Deserialize;

use crate::change::Change;
use crate::hosts::{
    Entry, Flaw, GuardFile, Launch, Problem, ProblemKind, Reason, SettingEffect, SkillFiles, Slip,
    SlipKind, State,
};
use crate::paths::{self, RealPath};
use crate::skill::{Document, keys};
use crate::syntax::SyntaxError;
use crate::syntax::yaml::{self, Style, Value};
use crate::text::{self, Replacement};

pub(super) const FILE: GuardFile = GuardFile {
    path: "agents/openai.yaml",
    key: "policy",
    guards: |document| allows_model(document) == Some(false),
};
const GUARD_KEY: &str = "allow_implicit_invocation";

/// Unused fields are still typed, because a wrong type discards the whole file.
#[derive(Deserialize)]
#[serde(expecting = "a mapping")]
struct Sidecar {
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
    fn parse(document: &Document) -> Result<Self, SyntaxError> {
        if let Some(cause) = document.condition.illegible() {
            return Err(SyntaxError::at_top(cause));
        }
        if document.condition.invalid_utf8.is_some() {
            return Err(SyntaxError::at_top("it is not valid UTF-8"));
        }
        // Only our own parser's limits count here. Whether the text is valid is for serde to say.
        if let Err(error) = document.yaml(0..document.text.len()).as_ref()
            && error.past_limit
        {
            return Err(error.syntax.clone());
        }
        let error = match yaml::deserialize(&document.text) {
            Ok(sidecar) => return Ok(sidecar),
            Err(error) => error,
        };
        // If a byte order mark is the only fault, naming it helps more than serde's message.
        match document
            .text
            .strip_prefix(text::BOM)
            .map(yaml::deserialize::<Self>)
        {
            Some(Ok(_)) => Err(SyntaxError::at_top("it starts with a byte order mark")),
            _ => Err(error),
        }
    }

    fn allows_model(&self) -> Option<bool> {
        self.policy.as_ref()?.allow_implicit_invocation
    }

    fn is_for_codex(&self) -> bool {
        self.policy.as_ref().is_none_or(|policy| {
            policy.products.is_empty() || policy.products.contains(&Product::Codex)
        })
    }
}

fn allows_model(document: &Document) -> Option<bool> {
    Sidecar::parse(document).ok()?.allows_model()
}

/// Whether the author wrote `true` for the guard's key, and so left the skill open on purpose.
pub(super) fn invites_model(skill: SkillFiles) -> bool {
    let file = FILE.beside(skill.tree, &skill.file.path);
    file.is_some_and(|file| allows_model(skill.tree.document(file)) == Some(true))
}

/// Hides the entry or turns it off if its sidecar says so, and notes a sidecar that Codex discards.
pub(super) fn apply(launch: &Launch, entry: &mut Entry) {
    if !entry.is_loaded() {
        return;
    }
    let Some(file) = entry
        .file()
        .and_then(|skill| FILE.beside(launch.tree, skill))
    else {
        return;
    };
    let document = launch.tree.document(file);
    match Sidecar::parse(document) {
        Ok(sidecar) if !sidecar.is_for_codex() => {
            entry.apply_setting(SettingEffect::Off, "`policy.products`")
        }
        Ok(sidecar) if sidecar.allows_model() == Some(false) => {
            entry.demote(State::Hidden, Reason::Guard)
        }
        Ok(_) => {}
        Err(error) => {
            let guard_note = if document.text.contains(GUARD_KEY) {
                ", guard included"
            } else {
                ""
            };
            launch.note(Problem {
                kind: ProblemKind::Discarded(Flaw::mended_to(&document.text, mend(&document.text))),
                file: RealPath::clone(&file.path),
                span: error.span,
                message: format!("Codex discards this file{guard_note}: {}", error.message),
                details: Vec::new(),
                help: format!("correct it; `{GUARD_KEY}` takes only a bare true or false"),
            });
        }
    }
}

/// The text without a byte order mark and with a bare boolean for its guard, if Codex would then
/// accept it.
fn mend(source: &str) -> Option<String> {
    let mut mended = text::without_bom(source).to_owned();
    let root = yaml::parse(&mended, 0).ok()?.root;
    if let Some(guard) = root.get(FILE.key).and_then(|policy| policy.get(GUARD_KEY)) {
        mended.replace_range(guard.span.clone(), &guard.as_loose_bool()?.to_string());
    }
    yaml::deserialize::<Sidecar>(&mended)
        .is_ok()
        .then_some(mended)
}

/// A mistake in the name of the file or of the key, either of which leaves a guard unread.
pub(super) fn slip(skill: SkillFiles) -> Option<Slip> {
    match FILE.beside(skill.tree, &skill.file.path) {
        Some(file) => misspelled_key(&file.path, &skill.tree.document(file).text),
        None => misnamed_file(skill),
    }
}

fn misnamed_file(skill: SkillFiles) -> Option<Slip> {
    let file = skill
        .tree
        .join(skill.tree.parent(&skill.file.path)?, "agents/openai.yml")?;
    let to = paths::join(paths::parent(&file.path), paths::name(FILE.path));
    Some(Slip {
        kind: SlipKind::FileName,
        file: RealPath::clone(&file.path),
        span: 0..0,
        message: format!("Codex reads only {}, not openai.yml", FILE.path),
        remedy: "rename it to openai.yaml".to_owned(),
        change: Change::Rename {
            path: file.path.to_string(),
            to,
        },
    })
}

fn misspelled_key(file: &RealPath, source: &str) -> Option<Slip> {
    let root = yaml::parse(source, 0).ok()?.root;
    let policy = root
        .get(FILE.key)
        .filter(|policy| policy.get(GUARD_KEY).is_none())?;
    let is_meant_as_guard = |(key, value): &&(Value, Value)| {
        key.as_str()
            .is_some_and(|key| keys::is_near(key, GUARD_KEY))
            && value.as_bool() == Some(false)
    };
    let (key, _) = policy.entries().iter().find(is_meant_as_guard)?;
    Some(Slip {
        kind: SlipKind::Key,
        file: RealPath::clone(file),
        span: key.span.clone(),
        message: format!(
            "Codex does not read `{}`; the key is `{GUARD_KEY}`",
            key.to_js_string()
        ),
        remedy: format!("rename it to `{GUARD_KEY}`"),
        change: Change::replace(file, key.span.clone(), GUARD_KEY),
    })
}

/// The text with `policy.allow_implicit_invocation: false`, and all else as it was.
pub(super) fn guarded(source: &str) -> Option<String> {
    let bom_len = source.len() - text::without_bom(source).len();
    let root = yaml::parse(&source[bom_len..], bom_len).ok()?.root;
    let guarded = text::splice(source, vec![guard_edit(source, &root)]);
    // The edit does not fit every layout of YAML, so the result is read back as Codex reads it.
    let sidecar = yaml::deserialize::<Sidecar>(&guarded).ok()?;
    (sidecar.allows_model() == Some(false)).then_some(guarded)
}

fn guard_edit(source: &str, root: &Value) -> Replacement {
    let guard = format!("{GUARD_KEY}: false");
    let newline = text::newline_of(source);
    let Some((key, policy)) = root
        .entries()
        .iter()
        .find(|(key, _)| key.as_str() == Some(FILE.key))
    else {
        return insert_lines(
            source,
            source.len(),
            &format!("{}:{newline}  {guard}", FILE.key),
        );
    };
    if let Some(value) = policy.get(GUARD_KEY) {
        return (value.span.clone(), "false".to_owned());
    }
    let is_in_braces = policy.style == Style::Enclosed;
    // The guard goes before the first key, whose indent it can copy. An empty `policy` has none.
    let Some((first_key, _)) = policy.entries().first() else {
        if is_in_braces {
            return (policy.span.clone(), format!("{{{guard}}}"));
        }
        return insert_lines(
            source,
            text::next_line(source, key.span.end),
            &format!("  {guard}"),
        );
    };
    let at = first_key.span.start;
    if is_in_braces {
        return (at..at, format!("{guard}, "));
    }
    let indent = &source[text::line_start(source, at)..at];
    (at..at, format!("{guard}{newline}{indent}"))
}

/// `at` is the start of a line, or the end of a text whose last line may lack its line end.
fn insert_lines(source: &str, at: usize, lines: &str) -> Replacement {
    let newline = text::newline_of(source);
    let missing_end = if at == 0 || source[..at].ends_with('\n') {
        ""
    } else {
        newline
    };
    (at..at, format!("{missing_end}{lines}{newline}"))
}
