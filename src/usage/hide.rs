//! The edits that hide skills from the model and leave them invocable by hand.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::evidence::Evidence;
use super::verdict::Judged;
use crate::edit::{self, Change};
use crate::files::{Drafts, Environment, git_root};
use crate::fix::{Round, file};
use crate::hosts::{self, Guard, Host, Scope, State, claude_code};
use crate::paths;
use crate::project::{Appearance, Origin, Project, Skill};
use crate::syntax::json;

/// One value set in a JSON file. The journal keeps these, so that undo can take back one value among many.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setting {
    pub keys: Vec<String>,
    pub value: Value,
}

#[derive(Default)]
pub struct Plan {
    pub drafts: Drafts,
    /// By the real path of the file.
    pub settings: BTreeMap<String, Vec<Setting>>,
    pub steps: Vec<Step>,
}

/// What is done for one skill.
pub struct Step {
    pub name: String,
    pub files: Vec<String>,
    /// Why it stays listed on some host.
    pub obstacles: Vec<String>,
    /// What may explain that it went unused.
    pub caveat: Option<String>,
}

struct Planner<'p, 't> {
    project: &'p Project<'t>,
    evidence: &'p Evidence,
    round: Round,
    /// For each JSON file, its text so far.
    texts: BTreeMap<String, (String, Vec<Setting>)>,
    repositories: FxHashMap<String, Environment>,
}

/// `may_edit_shared` says that the person asked for these skills by name, and so allows edits to tracked files.
pub fn plan(
    project: &Project,
    evidence: &Evidence,
    skills: &[&Judged],
    may_edit_shared: bool,
    mut limit: usize,
) -> Plan {
    let mut planner = Planner {
        project,
        evidence,
        round: Round::default(),
        texts: BTreeMap::new(),
        repositories: FxHashMap::default(),
    };
    let mut steps = Vec::new();
    for judged in skills {
        if limit == 0 {
            break;
        }
        let mut step = Step {
            name: judged.name.to_owned(),
            files: Vec::new(),
            obstacles: Vec::new(),
            caveat: judged.handicap.clone(),
        };
        judged
            .copies
            .iter()
            .for_each(|copy| planner.hide(judged, copy, may_edit_shared, &mut step));
        step.files.dedup();
        step.obstacles.dedup();
        limit -= usize::from(!step.files.is_empty());
        steps.push(step);
    }
    let mut settings = BTreeMap::new();
    for (path, (text, set)) in planner.texts {
        planner.round.offer(
            project.tree,
            Vec::from_iter(Change::upsert(project.tree, &path, "", |_| Some(text))),
        );
        settings.insert(path, set);
    }
    Plan {
        drafts: planner.round.apply(project.tree, Drafts::new()),
        settings,
        steps,
    }
}

impl Planner<'_, '_> {
    fn hide(&mut self, judged: &Judged, skill: &Skill, may_edit_shared: bool, step: &mut Step) {
        let project = self.project;
        // A copy that is shadowed today would take the place of the one that is hidden.
        let mut appearances: Vec<_> = project
            .appearances(skill)
            .filter(|appearance| {
                appearance.entry.state <= State::Omitted
                    || matches!(appearance.entry.reason, Some(hosts::Reason::Shadowed(_)))
            })
            .collect();
        if matches!(skill.origin, Origin::PluginCache) {
            return step
                .obstacles
                .push("it belongs to a plugin, whose files an update replaces; disable the plugin instead".into());
        }
        if appearances.iter().any(|appearance| {
            appearance
                .entry
                .reading
                .is_some_and(|reading| reading.model_only)
        }) {
            return step
                .obstacles
                .push("with `user-invocable: false`, nobody could start it".into());
        }
        let is_guard_too_wide = self.guard_would_reach_unjudged_host(judged, &appearances);
        appearances.retain(|appearance| {
            let gap = judged.gap_on(appearance.listing.host, self.evidence);
            step.obstacles.extend(gap.clone());
            gap.is_none()
        });
        let why_not_in_file = match () {
            () if !skill.is_editable() || file::is_read_only(&skill.file.path) => {
                Some("its file is generated, read-only or not UTF-8")
            }
            () if !judged.is_personal && paths::is_absolute(skill.path) => {
                Some("its file lies outside the project")
            }
            () if !may_edit_shared && self.is_tracked(skill) => {
                Some("git tracks its file; name it with --only to edit that")
            }
            () => None,
        };
        let is_claude = |appearance: &Appearance| *appearance.listing.host == claude_code::HOST;
        let others_need_guard = appearances.iter().any(|appearance| {
            appearance.listing.host.guard == Guard::Frontmatter && !is_claude(appearance)
        });
        // An override goes by name, so it would hide another project's skill of that name too.
        let prefers_file = why_not_in_file.is_none()
            && !is_guard_too_wide
            && (others_need_guard || judged.name_is_used_elsewhere || judged.has_namesake);
        let mut in_file: Vec<&'static Host> = Vec::new();
        for appearance in &appearances {
            let setting = (!(prefers_file && is_claude(appearance)))
                .then(|| self.set_for(*appearance))
                .flatten();
            match setting {
                Some(path) => step.files.push(path),
                None if is_guard_too_wide
                    && appearance.listing.host.guard == Guard::Frontmatter =>
                {
                    let host = appearance.listing.host.name;
                    step.obstacles.push(format!(
                        "on {host}, the guard would also hide it from a host that may use it"
                    ));
                }
                None => in_file.push(appearance.listing.host),
            }
        }
        let in_file = hosts::distinct(in_file);
        if in_file.is_empty() {
            return;
        }
        let is_misread = |host: &&Host| {
            host.guard == Guard::Frontmatter && host.read(skill.document).fault.is_some()
        };
        let changes = edit::guard(project.tree, skill, &in_file).filter(|changes| {
            why_not_in_file.is_none()
                && !in_file.iter().any(is_misread)
                && changes
                    .iter()
                    .all(|change| self.may_write(change.path(), judged.is_personal))
        });
        match changes {
            Some(changes) => {
                step.files
                    .extend(changes.iter().map(|change| change.path().to_owned()));
                self.round.offer(project.tree, changes);
            }
            None => step.obstacles.push(format!(
                "on {}, {}",
                hosts::names(&in_file),
                why_not_in_file
                    .unwrap_or("no guard can be written; `skillfit check --user` says why")
            )),
        }
    }

    /// The guard in the frontmatter holds for several hosts at once, also for those that `--host` left out.
    fn guard_would_reach_unjudged_host(&self, judged: &Judged, appearances: &[Appearance]) -> bool {
        let is_unjudged = |host: &&Host| match self.project.hosts.contains(host) {
            true => {
                appearances
                    .iter()
                    .any(|appearance| appearance.listing.host == *host)
                    && judged.gap_on(host, self.evidence).is_some()
            }
            false => self.evidence.unread_file(host).is_some(),
        };
        hosts::HOSTS
            .iter()
            .filter(|host| host.guard == Guard::Frontmatter)
            .any(is_unjudged)
    }

    fn may_write(&self, path: &str, is_personal: bool) -> bool {
        !file::is_read_only(path)
            && (is_personal || paths::within(path, &self.project.tree.environment.root).is_some())
    }

    fn is_tracked(&mut self, skill: &Skill) -> bool {
        let Some(root) = git_root(&skill.file.path) else {
            return false;
        };
        self.repositories
            .entry(root.to_owned())
            .or_insert_with(|| Environment::around(root, None))
            .tracks(&skill.file.path)
    }

    /// Hides the skill in the person's own settings, on a host where that leaves it invocable. Returns the file.
    fn set_for(&mut self, Appearance { listing, entry, .. }: Appearance) -> Option<String> {
        let (tree, environment) = (self.project.tree, self.project.tree.environment);
        let is_for_project =
            entry.scope == Scope::Project && listing.host.guard == Guard::Frontmatter;
        let (path, keys, value) = match listing.host.guard {
            Guard::Frontmatter
                if *listing.host == claude_code::HOST && entry.scope != Scope::Plugin =>
            {
                let own = if is_for_project {
                    paths::join(&environment.cwd, ".claude/settings.local.json")
                } else {
                    paths::join(
                        &environment.user_folder("CLAUDE_CONFIG_DIR", ".claude")?,
                        "settings.json",
                    )
                };
                (
                    own,
                    vec!["skillOverrides", &entry.name],
                    "user-invocable-only",
                )
            }
            Guard::Elsewhere(_) => (
                paths::join(
                    &environment.user_folder("XDG_CONFIG_HOME", ".config")?,
                    "opencode/opencode.json",
                ),
                vec!["permission", "skill", &entry.name],
                "deny",
            ),
            _ => return None,
        };
        let real = Change::upsert(tree, &path, "", |_| Some(String::new()))?
            .path()
            .to_owned();
        let is_discarded = listing.problems.iter().any(|problem| {
            *problem.file.path == real && matches!(problem.kind, hosts::ProblemKind::Discarded(_))
        });
        // A stronger layer that sets the same key would win.
        let stronger = listing.settings_files.iter().filter(|file| {
            !is_for_project
                && *file.path != real
                && paths::within(&file.path, &environment.cwd).is_some()
        });
        let is_overruled = stronger
            .filter_map(|file| json::parse_with_comments(&tree.document(file).text).ok())
            .any(|layer| json::at(&layer, &keys).is_some());
        if is_discarded || is_overruled || !self.may_write(&real, !is_for_project) {
            return None;
        }
        let so_far = self
            .texts
            .get(&real)
            .map(|(text, _)| text.as_str())
            .or(tree.text(&real))
            .filter(|text| !text.trim().is_empty());
        let edited = json::set(so_far.unwrap_or("{\n}\n"), &keys, Some(&value.into()))?;
        let (text, settings) = self.texts.entry(real.clone()).or_default();
        *text = edited;
        settings.push(Setting {
            keys: keys.into_iter().map(str::to_owned).collect(),
            value: value.into(),
        });
        Some(real)
    }
}
