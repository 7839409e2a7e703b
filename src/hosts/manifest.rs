//! What hosts share in reading the manifests of plugins and marketplaces, and in saying what is
//! wrong with one.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::{Entry, HostRef, Launch, Problem, ProblemKind};
use crate::files::{Node, Tree, Unreached};
use crate::paths::{self, RealPath};
use crate::syntax::SyntaxError;
use crate::syntax::json::{self, Spans};
use crate::syntax::schema::{self, Breach};
use crate::text::{self, Span, count, excerpt, series};

/// That of the open Agent Plugins format.
pub(super) const PORTABLE_MANIFEST: &str = "plugin.json";
const PORTABLE_SCHEMAS: &str = "https://agent-plugins.org/schemas/";
const NAMES_SHOWN: usize = 4;
const LEVELS_SEARCHED: usize = 3;
const BREACHES_SHOWN: usize = 5;
const LONGEST_TEXT_SHOWN: usize = 80;

/// A plugin as a repository offers it, or as a person has it installed.
#[derive(Clone)]
pub struct Plugin<'t> {
    pub name: String,
    pub folder: &'t Node,
    /// Its entry in a marketplace.
    pub(super) offer: Option<Field<'t>>,
    /// The host refuses that whole marketplace.
    pub(super) is_out_of_reach: bool,
}

/// What one folder offers to one host.
#[derive(Default)]
pub struct Offers<'t> {
    pub plugins: Vec<Plugin<'t>>,
    /// Those of its marketplace. A plugin's own are met when it is listed.
    pub problems: Vec<Problem>,
}

/// A value in a manifest that knows where it is written. A key that is not there gives null.
#[derive(Clone)]
pub(super) struct Field<'t> {
    manifest: Arc<Manifest<'t>>,
    keys: Vec<String>,
}

struct Manifest<'t> {
    /// The plugin's or marketplace's own folder.
    folder: &'t Node,
    file: &'t Node,
    text: &'t str,
    value: Value,
    spans: OnceLock<Spans>,
}

/// Why a host passes over a marketplace, a plugin or a path. Its message is only the cause so far.
pub(super) struct Refusal(Box<Problem>);

impl Refusal {
    pub fn of_file(file: &Node, span: Span, cause: &str, mended: Option<String>) -> Self {
        Self(Box::new(Problem {
            kind: ProblemKind::Discarded { mended },
            file: RealPath::clone(&file.path),
            span,
            message: cause.to_owned(),
            details: Vec::new(),
            help: "correct the manifest".into(),
        }))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = help.into();
        self
    }

    fn about_a_path(mut self) -> Self {
        if let ProblemKind::Discarded { mended } = self.0.kind {
            self.0.kind = ProblemKind::BrokenPath {
                mended,
                is_harmless: false,
            };
        }
        self
    }

    /// `outcome` is what the host then does.
    pub fn leading_to(self, outcome: &str) -> Problem {
        Problem {
            message: format!("{outcome}: {}", self.0.message),
            ..*self.0
        }
    }
}

impl<'t> Plugin<'t> {
    pub(super) fn new(name: &str, folder: &'t Node) -> Self {
        Self {
            name: name.to_owned(),
            folder,
            offer: None,
            is_out_of_reach: false,
        }
    }

    /// One that no marketplace offers. It goes by its manifest's name, if that can be read.
    pub(super) fn standalone(tree: &'t Tree, folder: &'t Node, manifest: &str) -> Option<Self> {
        let fields = Field::read(tree, folder, manifest).transpose()?.ok();
        let declared = fields.as_ref().and_then(|fields| fields["name"].as_str());
        let name = declared.filter(|name| !name.trim().is_empty());
        Some(Self::new(
            name.unwrap_or(tree.environment.name_of_folder(&folder.path)),
            folder,
        ))
    }

    pub(super) fn offered(offer: &Field<'t>, folder: &'t Node) -> Option<Self> {
        Some(Self {
            offer: Some(offer.clone()),
            ..Self::new(offer["name"].as_str()?, folder)
        })
    }

    pub fn is_in_a_marketplace(&self) -> bool {
        self.offer.is_some()
    }

    /// `lost` is what it would have brought.
    pub(super) fn note_refusal(&self, launch: &Launch, refusal: Refusal, lost: &[Entry]) {
        let has_name = self.name
            != launch
                .environment()
                .name_of_folder(&launch.environment().root);
        let plugin = if has_name {
            format!("the plugin `{}`", excerpt(&self.name, LONGEST_TEXT_SHOWN))
        } else {
            "this plugin".to_owned()
        };
        let mut problem =
            refusal.leading_to(&format!("{} loads nothing from {plugin}", launch.host.name));
        let names: Vec<_> = lost
            .iter()
            .filter(|entry| entry.is_loaded())
            .map(|entry| &*entry.name)
            .collect();
        tell_loss(&mut problem, "skill", &names);
        launch.note(problem);
    }

    /// For a `path` that should give this plugin's `kind`, such as "skills".
    pub(super) fn note_broken_path(
        &self,
        launch: &Launch,
        kind: &str,
        path: &Field,
        refusal: Refusal,
    ) {
        let mut problem = refusal.leading_to(&format!(
            "{} loads no {kind} from this path",
            launch.host.name
        ));
        // Templates name the usual folder of each kind, also for a plugin that has none.
        if let ProblemKind::BrokenPath { is_harmless, .. } = &mut problem.kind {
            *is_harmless = paths::normalize(path.text()) == kind && !self.holds(launch.tree, kind);
        }
        launch.note(problem);
    }

    /// Whether a folder of this name lies somewhere near its top.
    fn holds(&self, tree: &Tree, name: &str) -> bool {
        let near_top = tree.descendants(self.folder, LEVELS_SEARCHED, &|_| true);
        let mut folders = near_top
            .iter()
            .map(|node| paths::within(&node.path, &self.folder.path).unwrap_or_default());
        folders.any(|path| path.split('/').any(|part| part.eq_ignore_ascii_case(name)))
    }
}

fn tell_loss(problem: &mut Problem, noun: &str, names: &[&str]) {
    if !names.is_empty() {
        let (lost, names) = (count(names.len(), noun), series(names, NAMES_SHOWN));
        problem
            .details
            .insert(0, format!("Its users lose {lost}: {names}."));
    }
}

impl<'t> Offers<'t> {
    /// Adds the folder's own plugin, unless its marketplace offers that.
    pub(super) fn with_own(mut self, own: Option<Plugin<'t>>) -> Self {
        if let Some(own) = own
            && !self
                .plugins
                .iter()
                .any(|plugin| plugin.folder.path == own.folder.path)
        {
            self.plugins.push(own);
        }
        self
    }

    /// The marketplace's plugins stay, so that each gets a listing that shows it brings nothing.
    pub(super) fn refuse_all(&mut self, host: HostRef, refusal: Refusal) {
        let outcome = format!(
            "{} cannot install any plugin of this marketplace",
            host.name
        );
        let mut problem = refusal.leading_to(&outcome);
        let names: Vec<_> = self.plugins.iter().map(|plugin| &*plugin.name).collect();
        tell_loss(&mut problem, "plugin", &names);

        self.problems.push(problem);
        self.plugins
            .iter_mut()
            .for_each(|plugin| plugin.is_out_of_reach = true);
    }

    /// Notes an entry of a marketplace that gives no plugin.
    pub(super) fn refuse(&mut self, host: HostRef, offer: &Field, refusal: Refusal) {
        let plugin = match offer["name"].as_str() {
            Some(name) => format!("the plugin `{}`", excerpt(name, LONGEST_TEXT_SHOWN)),
            None => "one plugin of this marketplace".to_owned(),
        };
        self.problems
            .push(refusal.leading_to(&format!("{} cannot install {plugin}", host.name)));
    }
}

/// Many programs have a `plugin.json`, so only its `$schema` shows that it is this format's.
pub(super) fn portable<'t>(tree: &'t Tree, folder: &'t Node) -> Option<Field<'t>> {
    let manifest = Field::read(tree, folder, PORTABLE_MANIFEST).ok()??;
    manifest["$schema"]
        .as_str()?
        .starts_with(PORTABLE_SCHEMAS)
        .then_some(manifest)
}

impl<'t> Field<'t> {
    /// The whole of the manifest at `path` in `folder`, if there is one.
    pub fn read(tree: &'t Tree, folder: &'t Node, path: &str) -> Result<Option<Self>, Refusal> {
        Self::read_with(json::parse, tree, folder, path)
    }

    pub fn read_with(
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
            return Err(Refusal::of_file(file, 0..0, cause, None));
        }
        let text = &document.text;
        let value = parse(text).map_err(|error| {
            let cause = format!("it is not valid JSON: {}", error.message);
            Refusal::of_file(
                file,
                error.span,
                &cause,
                json::without_trailing_commas(text),
            )
        })?;
        let manifest = Manifest {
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

    pub fn source(&self) -> &'t str {
        self.manifest.text
    }

    pub fn spans(&self) -> &Spans {
        self.manifest
            .spans
            .get_or_init(|| Spans::of(self.manifest.text))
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

    /// `breaches` count from this value.
    pub fn accept(&self, mut breaches: Vec<Breach>) -> Result<(), Refusal> {
        if breaches.is_empty() {
            return Ok(());
        }
        for breach in &mut breaches {
            breach.keys.splice(0..0, self.keys.iter().cloned());
        }
        let (first, spans) = (&breaches[0], self.spans());
        let mended = schema::mended(self.source(), spans, &breaches);
        let mut refusal = Refusal::of_file(
            self.file(),
            spans.of_key(&first.keys),
            &first.in_words(),
            mended,
        );
        let others = breaches.iter().skip(1).take(BREACHES_SHOWN);
        refusal.0.details = others
            .map(|other| format!("Also, {}.", other.in_words()))
            .collect();
        let is_path = first.demand.starts_with("must be a path");

        Err(if is_path {
            refusal.about_a_path()
        } else {
            refusal
        })
    }

    pub fn accept_only_without_bom(&self) -> Result<(), Refusal> {
        match self.source().strip_prefix(text::BOM) {
            Some(rest) => Err(Refusal::of_file(
                self.file(),
                0..0,
                "it starts with a byte order mark",
                Some(rest.to_owned()),
            )),
            None => Ok(()),
        }
    }

    pub fn refusal(&self, demand: impl Into<String>) -> Refusal {
        self.accept(vec![Breach::new(&[], demand)])
            .expect_err("there is a breach")
    }

    /// `fault` is what is wrong with this path: "leads nowhere". `meant` is the
    /// text that should replace it.
    pub fn broken_path(&self, fault: &str, meant: Option<String>) -> Refusal {
        let span = self.spans().of_value(&self.keys);
        let replaced = |meant: &String| {
            text::splice(
                self.source(),
                vec![(span.clone(), Value::from(&**meant).to_string())],
            )
        };
        let mended = meant.as_ref().map(replaced);
        let cause = format!("`{}` {fault}", excerpt(self.text(), LONGEST_TEXT_SHOWN));
        let help = meant.map_or("correct the path, or remove it".into(), |meant| {
            format!("did you mean `{meant}`?")
        });
        Refusal::of_file(self.file(), span, &cause, mended)
            .about_a_path()
            .help(help)
    }

    /// What this path leads to from `base`. The error is `None` where a run may not look.
    pub fn reach(&self, tree: &'t Tree, base: &'t Node) -> Result<&'t Node, Option<Refusal>> {
        match tree.reach(base, &paths::normalize(self.text())) {
            Ok(node) => Ok(node),
            Err(Unreached::Outside | Unreached::Ignored) => Err(None),
            Err(Unreached::Missing | Unreached::Loop) => {
                let meant = meant_path(tree, base, self.text());
                Err(Some(self.broken_path("leads nowhere", meant)))
            }
        }
    }

    /// The same, for a path that must name a folder.
    pub fn reach_folder(
        &self,
        tree: &'t Tree,
        base: &'t Node,
    ) -> Result<&'t Node, Option<Refusal>> {
        let node = self.reach(tree, base)?;
        if node.is_folder() {
            return Ok(node);
        }
        let folder = self.text().strip_suffix(crate::skill::SKILL_FILE);
        Err(Some(self.broken_path(
            "is a file, and must be a folder",
            folder.map(str::to_owned),
        )))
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
