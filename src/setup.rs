//! The flags and `skillfit.toml`, resolved once into what the pipeline needs.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use crate::config::{CONFIG_FILE, Config, Globs, Word, error_at};
use crate::files::{Disk, Kind, Node, Source, Tree};
use crate::hosts::{self, Host};
use crate::paths;
use crate::project::{Project, Request};
use crate::rules::{self, Finding, Policy, Run};
use crate::skill::Document;
use crate::syntax::SyntaxError;
use crate::text::{self, Position};

#[derive(Clone, Default)]
pub struct Flags {
    pub hosts: Vec<&'static Host>,
    pub models: Vec<String>,
    pub config: Option<String>,
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    /// Real paths to report on; none for everything.
    pub paths: Vec<String>,
}

pub struct Setup {
    pub request: Request,
    pub policy: Policy,
    /// The skills that the config asks to keep listed, as patterns and by name.
    pub keep: Vec<String>,
    pub triggered: Vec<String>,
    config: ConfigFile,
    flags: Flags,
}

#[derive(Clone)]
struct ConfigFile {
    path: String,
    document: Arc<Document>,
}

impl ConfigFile {
    fn find(tree: &Tree, flags: &Flags) -> Result<Self> {
        let Some(named) = &flags.config else {
            return Ok(Self::at(
                tree,
                paths::join(&tree.environment.root, CONFIG_FILE),
            ));
        };
        let path =
            paths::canonical(named).with_context(|| format!("cannot read the config {named}"))?;
        if !tree.environment.is_personal() && tree.environment.is_left_by_link(Path::new(named))? {
            bail!(
                "the config {named} leads out of the repository through a link, so it is not read"
            );
        }
        match tree.file(&path) {
            Some(_) => Ok(Self::at(tree, path)),
            None => Ok(Self {
                document: Disk.document(&path),
                path,
            }),
        }
    }

    /// A config that is not there is an empty one.
    fn at(tree: &Tree, path: String) -> Self {
        Self {
            document: tree
                .file(&path)
                .map(|file| Arc::clone(tree.document(file)))
                .unwrap_or_default(),
            path,
        }
    }
}

impl Setup {
    pub fn load(tree: &Tree, flags: &Flags) -> Result<Self> {
        Self::of(tree, ConfigFile::find(tree, flags)?, flags)
    }

    fn of(tree: &Tree, config: ConfigFile, flags: &Flags) -> Result<Self> {
        let (shown, document) = (
            tree.environment.relative(&config.path).to_owned(),
            Arc::clone(&config.document),
        );
        if let Some(cause) = document.illegible() {
            bail!("{shown}: {cause}");
        }
        let mut setup = Self::resolve(config, flags).map_err(|error| {
            let Position { line, column } = Position::of(&document.text, error.span.start);
            anyhow!("{shown}:{line}:{column}: {}", error.message)
        })?;
        setup.policy.narrow(&flags.select, &flags.ignore)?;
        if tree.environment.is_personal() {
            setup.policy.run = Run::OtherListings;
        } else if setup.policy.run == Run::Plain && shown != CONFIG_FILE {
            setup.policy.run = Run::OtherConfig;
        }
        Ok(setup)
    }

    pub fn config_path(&self) -> &str {
        &self.config.path
    }

    /// The same setup, made anew so that the caller may change it.
    pub fn again(&self, tree: &Tree) -> Result<Self> {
        Self::of(tree, self.config.clone(), &self.flags)
    }

    /// The setup under the config that `base` has. `None` if that is today's, or is no file of the repository.
    pub fn as_it_was_in(&self, base: &Tree, now: &Tree) -> Option<Self> {
        let former = ConfigFile::at(base, self.config.path.clone());
        let today = ConfigFile::at(now, self.config.path.clone());
        if former.document.text == today.document.text {
            return None;
        }
        // A config that was broken allowed nothing.
        let blank = ConfigFile {
            document: Arc::default(),
            ..former.clone()
        };
        Self::of(base, former, &self.flags)
            .or_else(|_| Self::of(base, blank, &self.flags))
            .ok()
    }

    fn resolve(file: ConfigFile, flags: &Flags) -> Result<Self, SyntaxError> {
        let mut config = Config::parse(&file.document.text)?;
        let host = |id: &Word| {
            Host::by_id(id.get_ref()).ok_or_else(|| {
                error_at(
                    id,
                    format!(
                        "unknown host `{id}`; {}",
                        text::suggestion(id.get_ref(), &hosts::ids())
                    ),
                )
            })
        };
        let configured = config
            .hosts
            .iter()
            .map(host)
            .collect::<Result<Vec<_>, _>>()?;
        let (generated, exclude) = (Globs::new(&config.generated)?, Globs::new(&config.exclude)?);
        let mut request = Request {
            generated,
            exclude,
            ..Request::default()
        };
        for named in if flags.hosts.is_empty() {
            &configured
        } else {
            &flags.hosts
        } {
            request
                .hosts
                .extend((!request.hosts.contains(named)).then_some(*named));
        }
        let chosen = |models: &mut dyn Iterator<Item = &String>| {
            models
                .map(|model| Some(model.clone()).filter(|model| model != "default"))
                .collect::<Vec<_>>()
        };
        for (id, models) in &config.models {
            request
                .models
                .insert(host(id)?.id, chosen(&mut models.iter()));
        }
        for host in hosts::HOSTS {
            // Among several hosts, a model's name says whose it is; a name that none knows is for all.
            let is_for = |model: &&String| {
                flags.hosts.len() == 1
                    || (host.knows_model)(model)
                    || !hosts::HOSTS.iter().any(|other| (other.knows_model)(model))
            };
            let models = chosen(&mut flags.models.iter().filter(is_for));
            request
                .models
                .extend((!models.is_empty()).then_some((host.id, models)));
        }
        let keep = std::mem::take(&mut config.keep);
        let triggered = config
            .triggers
            .iter()
            .map(|trigger| trigger.skill.to_string())
            .collect();
        let mut policy = Policy::new(config, file.path.clone())?;
        let has_other_hosts = !flags.hosts.is_empty()
            && hosts::distinct(flags.hosts.clone()) != hosts::distinct(configured);
        if has_other_hosts || !flags.models.is_empty() {
            policy.run = Run::OtherListings;
        }
        Ok(Self {
            request,
            policy,
            keep,
            triggered,
            config: file,
            flags: flags.clone(),
        })
    }

    /// The findings that concern the chosen paths.
    pub fn check<'t>(&self, project: &Project<'t>) -> Vec<Finding<'t>> {
        let mut findings = rules::check(project, &self.policy);
        findings.retain(|finding| {
            let in_listing = finding
                .overflow
                .into_iter()
                .flat_map(|overflow| project.views[overflow.view].listing.own_entries())
                .filter_map(|entry| entry.file);
            [finding.file]
                .into_iter()
                .chain(finding.copies.iter().copied())
                .chain(in_listing)
                .any(|file| self.covers(project, file))
        });
        findings
    }

    /// The distinct real skill files under the chosen paths.
    pub fn skill_count(&self, project: &Project) -> usize {
        project
            .skills
            .iter()
            .filter(|skill| skill.file.kind == Kind::File && self.covers(project, skill.file))
            .count()
    }

    /// Whether a file lies under one of the chosen paths, really or by a link.
    pub fn covers(&self, project: &Project, file: &Node) -> bool {
        let is_chosen = |path: &str| {
            self.flags
                .paths
                .iter()
                .any(|chosen| paths::within(path, chosen).is_some())
        };
        self.flags.paths.is_empty()
            || is_chosen(&file.path)
            || project.skill_at(file).is_some_and(|skill| {
                project.appearances(skill).any(|appearance| {
                    !appearance.target.is_collection() && is_chosen(&appearance.entry.path)
                })
            })
    }
}
