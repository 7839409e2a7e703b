//! The gate that a fix must pass to be safe, whatever its rule says.
//!
//! It keeps what each file means, and takes no skill out of a listing. The one exception is a
//! guard, for an error, on a skill that no other file names.

use rayon::prelude::*;

use crate::change::Change;
use crate::edit::meaning;
use crate::hosts::{GuardFile, HOSTS, HostRef};
use crate::project::{Project, Skill};
use crate::rules::{Finding, Fix, Safety, Severity};
use crate::skill::Document;
use crate::syntax::toml;
use crate::text::{splice, without_bom};

/// What a fix that keeps every meaning does to the listings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Nothing,
    Guards,
}

/// Why a fix is not safe.
type Doubt = String;

pub(super) fn review(project: &Project, findings: &mut [Finding]) {
    let mut guards: Vec<_> = findings
        .par_iter_mut()
        .filter_map(|finding| review_alone(project, finding))
        .collect();
    // One search serves all guards.
    let skills: Vec<_> = guards.iter().map(|(_, skill)| *skill).collect();
    for ((finding, skill), mention) in guards.iter_mut().zip(project.mentions(&skills)) {
        let Some(mention) = mention else { continue };
        let place = format!("{}:{}", project.relative(mention.file), mention.line);
        demote(
            finding,
            &format!(
                "{place} names `{}`, and the model could no longer start it from there",
                skill.name
            ),
        );
    }
}

/// Returns the finding and its skill if the fix is a guard that has passed so far.
fn review_alone<'f, 'p>(
    project: &'p Project,
    finding: &'f mut Finding,
) -> Option<(&'f mut Finding, &'p Skill<'p>)> {
    let fix = finding
        .fix
        .as_ref()
        .filter(|fix| fix.safety == Safety::Safe)?;
    match effect_of(project, fix) {
        Ok(Effect::Nothing) => {}
        Ok(Effect::Guards) if finding.severity == Severity::Error => {
            let skill = project.skill_at(&project.main_file_of(&finding.file)?.path)?;
            return Some((finding, skill));
        }
        Ok(Effect::Guards) => demote(finding, "it keeps the skill from the model"),
        Err(doubt) => demote(finding, &doubt),
    }
    None
}

fn demote(finding: &mut Finding, doubt: &str) {
    finding
        .details
        .push(format!("The fix needs a review: {doubt}."));
    if let Some(fix) = &mut finding.fix {
        fix.safety = Safety::Unsafe;
    }
}

fn effect_of(project: &Project, fix: &Fix) -> Result<Effect, Doubt> {
    let mut effect = Effect::Nothing;
    for changes in fix.changes(project).chunk_by(|a, b| a.path() == b.path()) {
        let path = changes[0].path();
        let before = project.tree.open_at(path);
        if before.is_none() && project.tree.file(path).is_some() {
            return Err("the file has changed".into());
        }
        let before = before.unwrap_or_default();
        let after = edited(&before, changes).ok_or("it renames a file")?;
        if before.text == after.text {
            continue;
        }
        effect = effect.max(match guard_file_at(path) {
            Some(guard_file) => effect_on_guard_file(guard_file, &before, &after)?,
            None if path.ends_with(".toml") => effect_on_toml(&before, &after)?,
            None => effect_on_page(project, fix, path, &before, &after)?,
        });
    }
    Ok(effect)
}

/// `None` if the file is renamed.
fn edited(before: &Document, changes: &[Change]) -> Option<Document> {
    let mut replacements = Vec::new();
    for change in changes {
        match change {
            Change::Replace { span, text, .. } => replacements.push((span.clone(), text)),
            Change::Create { text, .. } => replacements.push((0..0, text)),
            Change::MakeExecutable { .. } => {}
            Change::Rename { .. } => return None,
        }
    }
    Some(Document::from_text(splice(&before.text, replacements)))
}

fn effect_on_page(
    project: &Project,
    fix: &Fix,
    path: &str,
    before: &Document,
    after: &Document,
) -> Result<Effect, Doubt> {
    if let Some(difference) = meaning::difference(before, after, &fix.sets) {
        return Err(difference);
    }
    let mut effect = Effect::Nothing;
    if let Some(skill) = project.skill_at(path) {
        for host in project.hosts_of(skill) {
            effect = effect.max(effect_on_host(host, before, after)?);
        }
    }
    Ok(effect)
}

fn effect_on_host(host: HostRef, before: &Document, after: &Document) -> Result<Effect, Doubt> {
    let (old, new) = (host.read(before), host.read(after));
    let was_out_of_the_listing = old.dropped().is_some() || old.manual;
    if was_out_of_the_listing {
        return Ok(Effect::Nothing);
    }
    if new.dropped().is_some() || (new.waits_on_paths && !old.waits_on_paths) {
        return Err(format!("the skill would leave {}'s listing", host.name));
    }
    Ok(if new.manual {
        Effect::Guards
    } else {
        Effect::Nothing
    })
}

fn effect_on_toml(before: &Document, after: &Document) -> Result<Effect, Doubt> {
    let values = |file: &Document| toml::parse::<serde_json::Value>(&file.text).ok();
    match values(before) {
        Some(old) if values(after).as_ref() == Some(&old) => Ok(Effect::Nothing),
        _ => Err("a setting may change".into()),
    }
}

fn guard_file_at(path: &str) -> Option<&'static GuardFile> {
    HOSTS
        .iter()
        .filter_map(|host| host.facts().guard_file.as_ref())
        .find(|file| path.ends_with(file.path))
}

fn effect_on_guard_file(
    file: &GuardFile,
    before: &Document,
    after: &Document,
) -> Result<Effect, Doubt> {
    let may_change = [file.key.to_owned()];
    if let Some(difference) =
        meaning::difference(&as_frontmatter(before), &as_frontmatter(after), &may_change)
    {
        return Err(difference);
    }
    let starts_to_guard = (file.guards)(after) && !(file.guards)(before);
    Ok(if starts_to_guard {
        Effect::Guards
    } else {
        Effect::Nothing
    })
}

/// A YAML file between fences, so that its fields can be compared like a skill's.
fn as_frontmatter(file: &Document) -> Document {
    let yaml = without_bom(&file.text)
        .trim_start_matches("---")
        .trim_matches(['\r', '\n']);
    Document::from_text(format!("---\n{yaml}\n---\n"))
}
