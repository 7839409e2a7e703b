//! A value in a manifest that knows where it is written, so that a refusal can point at it.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::{LONGEST_TEXT_SHOWN, Refusal};
use crate::files::{Node, Tree, Unreached};
use crate::hosts::Flaw;
use crate::paths;
use crate::skill::SKILL_FILE;
use crate::syntax::SyntaxError;
use crate::syntax::json::{self, Spans};
use crate::syntax::schema::{self, Breach};
use crate::text::{BOM, Span, excerpt};

const BREACHES_SHOWN: usize = 5;

/// A key that is not there gives null.
#[derive(Clone)]
pub(in crate::hosts) struct Field<'t> {
    manifest: Arc<Manifest<'t>>,
    keys: Vec<String>,
}

struct Manifest<'t> {
    tree: &'t Tree,
    /// The plugin's or marketplace's own folder.
    folder: &'t Node,
    file: &'t Node,
    text: &'t str,
    value: Value,
    spans: OnceLock<Spans>,
}

impl<'t> Field<'t> {
    /// The whole of the manifest at `path` in `folder`, if there is one.
    pub fn read(tree: &'t Tree, folder: &'t Node, path: &str) -> Result<Option<Self>, Refusal> {
        Self::read_with(json::parse, tree, folder, path)
    }

    /// The same, with comments, trailing commas and all else that JSON5 allows.
    pub fn read_json5(
        tree: &'t Tree,
        folder: &'t Node,
        path: &str,
    ) -> Result<Option<Self>, Refusal> {
        Self::read_with(json::parse_json5, tree, folder, path)
    }

    fn read_with(
        parse: fn(&str) -> Result<Value, SyntaxError>,
        tree: &'t Tree,
        folder: &'t Node,
        path: &str,
    ) -> Result<Option<Self>, Refusal> {
        let Some(file) = tree.join(folder, path) else {
            return Ok(None);
        };
        let document = tree.document(file);
        if let Some(cause) = document.condition.illegible() {
            return Err(Refusal::new(file, 0..0, cause, Flaw::default()));
        }
        let text = &document.text;
        let value = parse(text).map_err(|error| {
            let flaw = Flaw::mended_to(text, json::without_trailing_commas(text));
            Refusal::new(
                file,
                error.span,
                format!("it is not valid JSON: {}", error.message),
                flaw,
            )
        })?;
        let manifest = Manifest {
            tree,
            folder,
            file,
            text,
            value,
            spans: OnceLock::new(),
        };
        Ok(Some(Self {
            manifest: Arc::new(manifest),
            keys: Vec::new(),
        }))
    }

    pub fn folder(&self) -> &'t Node {
        self.manifest.folder
    }

    pub fn file(&self) -> &'t Node {
        self.manifest.file
    }

    pub fn spans(&self) -> &Spans {
        self.manifest
            .spans
            .get_or_init(|| Spans::of(self.manifest.text))
    }

    pub fn span(&self) -> Span {
        self.spans().of_value(&self.keys)
    }

    pub fn span_of_key(&self) -> Span {
        self.spans().of_key(&self.keys)
    }

    /// The whole manifest.
    pub fn top(&self) -> Self {
        Self {
            manifest: Arc::clone(&self.manifest),
            keys: Vec::new(),
        }
    }

    pub fn field(&self, key: impl ToString) -> Self {
        let mut inner = self.clone();
        inner.keys.push(key.to_string());
        inner
    }

    /// Those of a list. Any other value but null is its own only item.
    pub fn items(&self) -> Vec<Self> {
        match &**self {
            Value::Array(items) => (0..items.len()).map(|at| self.field(at)).collect(),
            Value::Null => Vec::new(),
            _ => vec![self.clone()],
        }
    }

    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// The path in an entry's `source`, which is that path or an object that holds it.
    pub fn local_source(&self) -> Option<Self> {
        let source = self.field("source");
        let is_local = source.get("source").is_none_or(|kind| kind == "local");
        let path = if source.is_object() {
            source.field("path")
        } else {
            source
        };
        (is_local && path.is_string() && !path.text().contains("://")).then_some(path)
    }
}

/// Judging a value.
impl Field<'_> {
    /// `breaches` count from this value.
    pub fn accept(&self, mut breaches: Vec<Breach>) -> Result<(), Refusal> {
        let Manifest {
            tree,
            folder,
            file,
            text,
            ..
        } = *self.manifest;
        for breach in &mut breaches {
            breach.keys.splice(0..0, self.keys.iter().cloned());
            // What looks like a path without its `./` may be a repository's name.
            let leads_nowhere = |path: &mut Value| {
                path.as_str()
                    .is_some_and(|path| tree.join(folder, path).is_none())
            };
            if breach.is_about_a_path {
                breach.meant.take_if(leads_nowhere);
            }
        }
        let [first, others @ ..] = &breaches[..] else {
            return Ok(());
        };
        let flaw = Flaw {
            mend: schema::mend(text, self.spans(), &breaches),
            further_faults: others.len(),
            ..Flaw::default()
        };
        let details = others
            .iter()
            .take(BREACHES_SHOWN)
            .map(|other| format!("Also, {}.", other.in_words()));
        let refusal = Refusal::new(
            file,
            self.spans().of_key(&first.keys),
            first.in_words(),
            flaw,
        );
        Err(refusal.details(details).about_a_path(first.is_about_a_path))
    }

    pub fn refusal(&self, demand: impl Into<String>) -> Refusal {
        self.refusal_for(Breach::new(&[], demand))
    }

    pub fn refusal_for(&self, breach: Breach) -> Refusal {
        self.accept(vec![breach]).expect_err("there is a breach")
    }

    pub fn accept_only_with(&self, keys: &[&str]) -> Result<(), Refusal> {
        let missing = keys
            .iter()
            .filter(|key| self[key].is_null() || self[key] == "");
        self.accept(missing.map(|key| Breach::missing(key)).collect())
    }

    pub fn accept_only_without_bom(&self) -> Result<(), Refusal> {
        if !self.manifest.text.starts_with(BOM) {
            return Ok(());
        }
        let flaw = Flaw {
            mend: vec![(0..BOM.len(), String::new())],
            ..Flaw::default()
        };
        Err(Refusal::new(
            self.file(),
            0..0,
            "it starts with a byte order mark",
            flaw,
        ))
    }

    /// A lone path where a list of them belongs.
    pub fn refusal_as_list(&self) -> Refusal {
        let meant = self.as_str().map(|path| vec![path].into());
        self.refusal_for(Breach {
            meant,
            ..Breach::new(&[], "must be a list of paths")
        })
    }
}

/// Following a path.
impl<'t> Field<'t> {
    /// `fault` is what is wrong with it: "leads nowhere". `meant` is the path that should replace it.
    pub fn broken_path(&self, fault: &str, meant: Option<String>) -> Refusal {
        let span = self.span();
        let replacement = meant
            .as_deref()
            .map(|meant| (span.clone(), Value::from(meant).to_string()));
        let flaw = Flaw {
            mend: Vec::from_iter(replacement),
            ..Flaw::default()
        };
        let cause = format!("`{}` {fault}", excerpt(self.text(), LONGEST_TEXT_SHOWN));
        let help = meant.map_or("correct the path, or remove it".into(), |meant| {
            format!("did you mean `{meant}`?")
        });
        Refusal::new(self.file(), span, cause, flaw)
            .about_a_path(true)
            .help(help)
    }

    /// What it leads to from `base`. `None` where a run may not look, or where a build writes.
    pub fn reach(&self, base: &'t Node) -> Result<Option<&'t Node>, Refusal> {
        let (tree, path) = (self.manifest.tree, paths::normalize(self.text()));
        match tree.reach(base, &path) {
            Ok(node) => Ok(Some(node)),
            Err(Unreached::Outside | Unreached::Ignored) => Ok(None),
            Err(_)
                if tree.would_ignore(&paths::join(&paths::join(&base.path, &path), SKILL_FILE)) =>
            {
                Ok(None)
            }
            Err(_) => Err(self.broken_path("leads nowhere", meant_path(tree, base, self.text()))),
        }
    }

    /// The same, for a path that must name a folder.
    pub fn reach_folder(&self, base: &'t Node) -> Result<Option<&'t Node>, Refusal> {
        match self.reach(base)? {
            Some(file) if !file.is_folder() => {
                let folder = self.text().strip_suffix(SKILL_FILE).map(str::to_owned);
                Err(self.broken_path("is a file, and must be a folder", folder))
            }
            folder => Ok(folder),
        }
    }
}

impl Deref for Field<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        json::at(&self.manifest.value, &self.keys).unwrap_or(&Value::Null)
    }
}

/// The folder of a glob, or the same path with a last part that differs only in letter case.
fn meant_path(tree: &Tree, base: &Node, path: &str) -> Option<String> {
    let path = path.trim_end_matches('/');
    let (parent, name) = (paths::parent(path), paths::name(path));
    let folder = tree.join(base, parent)?;
    if name == "*" {
        return Some(parent.to_owned());
    }
    let namesake = tree
        .entries(folder)
        .iter()
        .find(|entry| entry.name().eq_ignore_ascii_case(name))?;
    (namesake.name() != name).then(|| paths::join(parent, namesake.name()))
}
