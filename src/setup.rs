//! The flags and `skillfit.toml`, resolved once into what the pipeline needs.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use crate::hosts::{self, Host};
use crate::paths;
use crate::project::{Project, Request};
use crate::rules::{self, Finding, Policy};
use crate::skill::Document;
use crate::syntax::SyntaxError;
use crate::text::{self, Position};
use crate::workspace::config::{CONFIG_FILE, Config, Globs, Word, error_at};
use crate::workspace::{Disk, Kind, Node, Source, Tree};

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
    pub keep: Vec<String>,
    paths: Vec<String>,
}

impl Setup {
    pub fn load(tree: &Tree, flags: &Flags) -> Result<Self> {
        let path = match &flags.config {
            Some(named) => {
                paths::canonical(Path::new(named)).with_context(|| format!("cannot read the config {named}"))?
            }
            None => paths::join(&tree.place.root, CONFIG_FILE),
        };
        let document = match tree.file(&path) {
            Some(file) => tree.document(file).clone(),
            None if flags.config.is_some() => Disk.document(&path),
            None => Document::default().into(),
        };
        let shown = tree.place.relative(&path).to_owned();
        if let Some(cause) = document.illegible() {
            bail!("{shown}: {cause}");
        }
        let mut setup = Self::resolve(&document.text, path, flags).map_err(|error| {
            let Position { line, column } = Position::of(&document.text, error.span.start);
            anyhow!("{shown}:{line}:{column}: {}", error.message)
        })?;
        setup.policy.narrow(&flags.select, &flags.ignore)?;
        Ok(setup)
    }

    fn resolve(source: &str, path: String, flags: &Flags) -> Result<Self, SyntaxError> {
        let mut config = Config::parse(source)?;
        let host = |id: &Word| {
            Host::by_id(id.get_ref()).ok_or_else(|| {
                error_at(id, format!("unknown host `{id}`; {}", text::suggestion(id.get_ref(), &hosts::ids())))
            })
        };
        let configured = config.hosts.iter().map(host).collect::<Result<Vec<_>, _>>()?;
        let mut request = Request { generated: Globs::new(&config.generated)?, ..Request::default() };
        for named in if flags.hosts.is_empty() { &configured } else { &flags.hosts } {
            request.hosts.extend((!request.hosts.contains(named)).then_some(*named));
        }
        let chosen = |models: &mut dyn Iterator<Item = &String>| {
            models.map(|model| Some(model.clone()).filter(|model| model != "default")).collect::<Vec<_>>()
        };
        for (id, models) in &config.models {
            request.models.insert(host(id)?.id, chosen(&mut models.iter()));
        }
        for host in hosts::HOSTS {
            // Among several hosts, a model's name says whose it is; a name that none knows is for all.
            let is_for = |model: &&String| {
                flags.hosts.len() == 1
                    || (host.knows_model)(model)
                    || !hosts::HOSTS.iter().any(|other| (other.knows_model)(model))
            };
            let models = chosen(&mut flags.models.iter().filter(is_for));
            request.models.extend((!models.is_empty()).then_some((host.id, models)));
        }
        let keep = std::mem::take(&mut config.keep);
        let mut policy = Policy::new(config, path)?;
        policy.is_partial = !flags.hosts.is_empty()
            && (configured.is_empty() || !configured.iter().all(|host| flags.hosts.contains(host)));
        Ok(Self { request, policy, keep, paths: flags.paths.clone() })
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
        project.skills.iter().filter(|skill| skill.file.kind == Kind::File && self.covers(project, skill.file)).count()
    }

    /// Whether a file lies under one of the chosen paths, really or by a link.
    pub fn covers(&self, project: &Project, file: &Node) -> bool {
        let is_chosen = |path: &str| self.paths.iter().any(|chosen| paths::within(path, chosen).is_some());
        self.paths.is_empty()
            || is_chosen(&file.path)
            || project.skill_at(file).is_some_and(|skill| {
                project.sights(skill).any(|sight| !sight.target.is_collection() && is_chosen(&sight.entry.path))
            })
    }
}
