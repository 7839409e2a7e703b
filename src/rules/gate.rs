//! The gate that a fix must pass to be safe, whatever its rule says.
//!
//! It keeps what each file means, and takes no skill out of a listing. The one exception is a guard, for an error, on a
//! skill that no other file names.

use rayon::prelude::*;

use super::{Finding, Fix, Safety, Severity};
use crate::edit::{Change, meaning, splice};
use crate::hosts::Host;
use crate::hosts::codex::{SIDECAR, Sidecar};
use crate::project::{Project, Skill};
use crate::skill::Document;
use crate::text::without_bom;

/// What a fix that keeps every meaning does to the listings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Nothing,
    Guards,
}

pub(super) fn review<'t>(project: &Project<'t>, findings: &mut [Finding<'t>]) {
    let claimed_safe = findings
        .par_iter_mut()
        .filter(|finding| finding.fix.as_ref().is_some_and(is_safe));
    let mut guards: Vec<_> = claimed_safe
        .filter_map(|finding| review_alone(project, finding))
        .collect();

    // One search serves all guards.
    let skills: Vec<_> = guards.iter().map(|(_, skill)| *skill).collect();
    for ((finding, skill), mention) in guards.iter_mut().zip(project.mentions(&skills)) {
        let Some(mention) = mention else { continue };
        let line = project
            .tree
            .document(mention.file)
            .position(mention.offset)
            .line;
        let place = format!("{}:{line}", project.relative(mention.file));
        demote(
            finding,
            format!(
                "{place} names `{}`, and the model could no longer start it from there",
                skill.name
            ),
        );
    }
}

fn is_safe(fix: &Fix) -> bool {
    fix.safety == Safety::Safe
}

/// Returns the finding and its skill if the fix is a guard that has passed so far.
fn review_alone<'f, 'p, 't>(
    project: &'p Project<'t>,
    finding: &'f mut Finding<'t>,
) -> Option<(&'f mut Finding<'t>, &'p Skill<'t>)> {
    match effect_of(project, finding.fix.as_ref()?) {
        Ok(Effect::Nothing) => {}
        Ok(Effect::Guards) if finding.severity == Severity::Error => {
            let skill = project.skill_at(project.main_file_of(&finding.file.path)?)?;
            return Some((finding, skill));
        }
        Ok(Effect::Guards) => demote(finding, "it keeps the skill from the model".to_owned()),
        Err(doubt) => demote(finding, doubt),
    }
    None
}

fn demote(finding: &mut Finding, doubt: String) {
    finding
        .details
        .push(format!("The fix needs a review: {doubt}."));
    if let Some(fix) = &mut finding.fix {
        fix.safety = Safety::Unsafe;
    }
}

/// The error is the reason why the fix is not safe.
fn effect_of(project: &Project, fix: &Fix) -> Result<Effect, String> {
    let mut effect = Effect::Nothing;
    for changes in fix.changes(project).chunk_by(|a, b| a.path() == b.path()) {
        let path = changes[0].path();
        let blank = Document::default();
        let before = project
            .tree
            .file(path)
            .map_or(&blank, |file| project.tree.document(file));
        let after = edited(before, changes).ok_or("it renames a file")?;
        effect = effect.max(match path.ends_with(SIDECAR) {
            true => effect_on_sidecar(before, &after)?,
            false => effect_on_page(project, fix, path, before, &after)?,
        });
    }
    Ok(effect)
}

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
) -> Result<Effect, String> {
    if before.text == after.text {
        return Ok(Effect::Nothing);
    }
    if let Some(difference) = meaning::difference(before, after, &fix.sets) {
        return Err(difference);
    }
    let Some(skill) = project.skill_by_path(path) else {
        return Ok(Effect::Nothing);
    };
    let hosts = crate::hosts::distinct(
        project
            .appearances(skill)
            .map(|appearance| appearance.listing.host),
    );
    hosts.into_iter().try_fold(Effect::Nothing, |effect, host| {
        Ok(effect.max(effect_on_host(host, before, after)?))
    })
}

fn effect_on_host(host: &Host, before: &Document, after: &Document) -> Result<Effect, String> {
    let (old, new) = (host.read(before), host.read(after));
    if old.dropped().is_some() || old.manual {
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

fn effect_on_sidecar(before: &Document, after: &Document) -> Result<Effect, String> {
    let as_frontmatter = |sidecar: &Document| {
        let yaml = without_bom(&sidecar.text)
            .trim_start_matches("---")
            .trim_matches(['\r', '\n']);
        Document::from_text(format!("---\n{yaml}\n---\n"))
    };
    if let Some(difference) = meaning::difference(
        &as_frontmatter(before),
        &as_frontmatter(after),
        &["policy".into()],
    ) {
        return Err(difference);
    }
    let guards = |sidecar: &Document| {
        Sidecar::parse(sidecar).is_ok_and(|parsed| parsed.allows_model() == Some(false))
    };
    Ok(if guards(after) && !guards(before) {
        Effect::Guards
    } else {
        Effect::Nothing
    })
}
