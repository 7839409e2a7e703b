//! The flags and `skillfit.toml`, resolved once into what a pass needs.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use crate::config::{Bundle, CONFIG_FILE, Config, Globs, Word, error_at};
use crate::files::{Disk, Source, Tree};
use crate::hosts::{self, HOSTS, HostRef};
use crate::paths;
use crate::project::{Member, Project, Request, Set, SetKind};
use crate::rules::{Policy, Run};
use crate::skill::{Document, MAX_FILE_BYTES};
use crate::syntax::SyntaxError;

/// What was asked for on the command line. It beats the config.
#[derive(Clone, Default)]
pub struct Flags {
    pub hosts: Vec<HostRef>,
    pub models: Vec<String>,
    pub config: Option<String>,
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    pub notes: bool,
    /// What to install on top of the working folder's listing.
    pub with: Vec<Member>,
    /// Whether to make a listing of all plugins together.
    pub sums_plugins: bool,
    /// Real paths to report on; none for everything.
    pub paths: Vec<String>,
}

pub struct Setup {
    pub request: Request,
    pub policy: Policy,
    /// Patterns for the skills that the config asks to keep listed.
    pub keep: Vec<String>,
    pub flags: Flags,
    config: ConfigFile,
}

#[derive(Clone)]
struct ConfigFile {
    path: String,
    document: Arc<Document>,
}

impl Flags {
    /// Whether some findings are left out of the report.
    pub fn is_narrowed(&self) -> bool {
        !(self.select.is_empty() && self.ignore.is_empty() && self.paths.is_empty())
    }

    pub fn asks_for_notes(&self) -> bool {
        self.notes || !self.select.is_empty()
    }

    /// The same flags, with nothing left out.
    pub fn widened(&self) -> Self {
        Self {
            select: Vec::new(),
            ignore: Vec::new(),
            paths: Vec::new(),
            ..self.clone()
        }
    }

    /// Among several hosts, a model's name says whose it is. A name that none knows is for all.
    fn models_for(&self, host: HostRef) -> Vec<String> {
        let is_known = |model: &str| HOSTS.iter().any(|other| other.knows_model(model));
        let is_for_host =
            |model: &&String| self.hosts.len() == 1 || host.knows_model(model) || !is_known(model);
        self.models.iter().filter(is_for_host).cloned().collect()
    }
}

impl ConfigFile {
    fn find(tree: &Tree, flags: &Flags) -> Result<Self> {
        let environment = &tree.environment;
        let Some(named) = &flags.config else {
            return Ok(Self::at(tree, paths::join(&environment.root, CONFIG_FILE)));
        };
        let path =
            paths::canonical(named).with_context(|| format!("cannot read the config {named}"))?;
        if !environment.is_personal() && environment.is_left_by_link(Path::new(named))? {
            bail!(
                "the config {named} leads out of the repository through a link, so it is not read"
            );
        }
        if tree.file(&path).is_some() {
            return Ok(Self::at(tree, path));
        }
        // A config that is named may lie outside the repository, where the tree does not reach.
        let document = Disk::default().read(&path, MAX_FILE_BYTES);
        Ok(Self { path, document })
    }

    fn error(&self, tree: &Tree, error: &SyntaxError) -> anyhow::Error {
        let name = tree.environment.relative(&self.path);
        let at = self.document.position(error.span.start);
        anyhow!("{name}:{}:{}: {}", at.line, at.column, error.message)
    }

    /// A config that is not there is an empty one.
    fn at(tree: &Tree, path: String) -> Self {
        let document = tree
            .file(&path)
            .map(|file| Arc::clone(tree.document(file)))
            .unwrap_or_default();
        Self { path, document }
    }
}

impl Setup {
    pub fn load(tree: &Tree, flags: &Flags) -> Result<Self> {
        Self::of(tree, &ConfigFile::find(tree, flags)?, flags)
    }

    /// A set that lacks one of its plugins would fit too easily.
    pub fn ensure_sets_are_whole(&self, project: &Project) -> Result<()> {
        let Some((member, message)) = project.first_void_member(&self.request.sets) else {
            return Ok(());
        };
        match member.span.clone() {
            Some(span) => Err(self
                .config
                .error(project.tree, &SyntaxError { message, span })),
            None => bail!("--with: {message}"),
        }
    }

    /// The same setup, made anew so that the caller may change it.
    pub fn again(&self, tree: &Tree) -> Result<Self> {
        Self::of(tree, &self.config, &self.flags)
    }

    /// The setup under the config that `base` has. `None` if that is the same as today's.
    pub fn as_it_was_in(&self, base: &Tree, now: &Tree) -> Option<Self> {
        let mut former = ConfigFile::at(base, self.config.path.clone());
        let today = ConfigFile::at(now, self.config.path.clone());
        if former.document.text == today.document.text {
            return None;
        }
        if let Ok(setup) = Self::of(base, &former, &self.flags) {
            return Some(setup);
        }
        // A config that was broken allowed nothing.
        former.document = Arc::default();
        Self::of(base, &former, &self.flags).ok()
    }

    fn of(tree: &Tree, config: &ConfigFile, flags: &Flags) -> Result<Self> {
        let name = tree.environment.relative(&config.path);
        if let Some(cause) = config.document.condition.illegible() {
            bail!("{name}: {cause}");
        }
        let mut setup = Self::resolve(config, flags).map_err(|error| config.error(tree, &error))?;

        setup.policy.narrow(&flags.select, &flags.ignore)?;
        if tree.environment.is_personal() {
            setup.policy.run = Run::OtherListings;
        } else if setup.policy.run == Run::Plain && name != CONFIG_FILE {
            setup.policy.run = Run::OtherConfig;
        }
        Ok(setup)
    }

    fn resolve(file: &ConfigFile, flags: &Flags) -> Result<Self, SyntaxError> {
        let mut config = Config::parse(&file.document.text)?;
        let configured_hosts: Vec<_> = config
            .hosts
            .iter()
            .map(host_named)
            .collect::<Result<_, _>>()?;
        let request = request(&config, &configured_hosts, flags)?;
        let keep = std::mem::take(&mut config.keep);
        let mut policy = Policy::new(config, file.path.clone())?;
        let has_other_hosts =
            hosts::distinct(request.hosts.clone()) != hosts::distinct(configured_hosts);
        if has_other_hosts || !flags.models.is_empty() {
            policy.run = Run::OtherListings;
        }
        Ok(Self {
            request,
            policy,
            keep,
            flags: flags.clone(),
            config: file.clone(),
        })
    }
}

fn request(
    config: &Config,
    configured_hosts: &[HostRef],
    flags: &Flags,
) -> Result<Request, SyntaxError> {
    let mut request = Request {
        generated: Globs::new(&config.generated)?,
        exclude: Globs::new(&config.exclude)?,
        sets: sets(&config.bundles, &flags.with)?,
        ..Request::default()
    };
    if flags.sums_plugins && flags.with.is_empty() {
        request.sets.insert(0, Set::of_everything());
    }
    let named_hosts = if flags.hosts.is_empty() {
        configured_hosts
    } else {
        &flags.hosts
    };
    for host in named_hosts {
        if !request.hosts.contains(host) {
            request.hosts.push(*host);
        }
    }
    for (id, models) in &config.models {
        request.models.insert(host_named(id)?.id, choices(models));
    }
    for host in HOSTS {
        let models = flags.models_for(*host);
        if !models.is_empty() {
            request.models.insert(host.id, choices(&models));
        }
    }
    Ok(request)
}

fn sets(bundles: &[Bundle], added: &[Member]) -> Result<Vec<Set>, SyntaxError> {
    let mut sets = Vec::new();
    if !added.is_empty() {
        let words: Vec<_> = added.iter().map(|member| &*member.written).collect();
        sets.push(Set {
            kind: SetKind::Added,
            name: words.join(","),
            members: added.to_vec(),
        });
    }
    for (at, Bundle { name, plugins }) in bundles.iter().enumerate() {
        if bundles[..at]
            .iter()
            .any(|earlier| earlier.name.get_ref() == name.get_ref())
        {
            return Err(error_at(
                name,
                format!("there are two bundles named `{name}`"),
            ));
        }
        if plugins.is_empty() {
            return Err(error_at(
                name,
                format!("the bundle `{name}` has no plugins"),
            ));
        }
        let member = |pattern: &Word| Member {
            written: pattern.to_string(),
            folder: None,
            span: Some(pattern.span()),
        };
        sets.push(Set {
            kind: SetKind::Bundle,
            name: name.to_string(),
            members: plugins.iter().map(member).collect(),
        });
    }
    Ok(sets)
}

fn host_named(id: &Word) -> Result<HostRef, SyntaxError> {
    hosts::by_id(id.get_ref()).map_err(|message| error_at(id, message))
}

/// `default` stands for the model that the host's settings choose.
fn choices(models: &[String]) -> Vec<Option<String>> {
    models
        .iter()
        .map(|model| (model != "default").then(|| model.clone()))
        .collect()
}
