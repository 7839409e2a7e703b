//! Writing a decision into the very file that a finding is about.

use crate::change::Change;
use crate::hosts::HostRef;
use crate::project::{Project, Skill};
use crate::rules::Finding;
use crate::skill::{Document, GUARD_KEY, MARK, keys};
use crate::text::{Replacement, splice};

/// The rule that `disable-model-invocation: false` answers.
const SIDE_EFFECT_RULE: &str = "unguarded-side-effect";

#[derive(Clone, Copy, PartialEq)]
pub enum Remark {
    /// `disable-model-invocation: false`.
    OpenToModel,
    Suppression,
}

/// One change for all `findings` of a file, and for each of them the remark that it gets, if any.
/// `None` if the file can take no remark.
pub(super) fn remarks_in(
    project: &Project,
    path: &str,
    findings: &[&Finding],
    reason: Option<&str>,
) -> Option<(Change, Vec<Option<Remark>>)> {
    let skill = project.skill_at(path)?;
    if !skill.is_editable() || !project.may_edit(path) || project.tree.source.is_read_only(path) {
        return None;
    }
    let remarks: Vec<_> = findings
        .iter()
        .map(|finding| remark_for(skill, finding))
        .collect();
    let mut suppressed = Vec::new();
    for (finding, remark) in findings.iter().zip(&remarks) {
        if *remark == Some(Remark::Suppression) && !suppressed.contains(&&*finding.rule) {
            suppressed.push(&*finding.rule);
        }
    }
    let opens = remarks.contains(&Some(Remark::OpenToModel));
    let before = project.open(skill)?;
    let (span, text) = insertion(&before, &suppressed, opens, reason)?;

    let after = Document::from_text(splice(&before.text, vec![(span.clone(), &text)]));
    let is_written = |rule: &&str| {
        after
            .summary()
            .suppressions
            .iter()
            .any(|one| *one.rule == **rule)
    };
    let has_taken = suppressed.iter().all(is_written)
        && (!opens || after.frontmatter().flag(GUARD_KEY) == Some(false));
    let is_harmless = project
        .hosts_of(skill)
        .iter()
        .all(|host| reads_alike(*host, &before, &after));
    (has_taken && is_harmless).then(|| (Change::replace(path, span, text), remarks))
}

fn remark_for(skill: &Skill, finding: &Finding) -> Option<Remark> {
    // A comment holds for the whole file, and would cover the rule's later findings there too.
    if !finding.key.is_empty() {
        return None;
    }
    // Where the author has tried to write a guard, its opposite would say the wrong thing.
    let has_a_guard = skill.frontmatter.field(GUARD_KEY).is_some()
        || keys::misspelling_of(skill.frontmatter, GUARD_KEY).is_some();
    if &*finding.rule == SIDE_EFFECT_RULE && !has_a_guard {
        return Some(Remark::OpenToModel);
    }
    Some(Remark::Suppression)
}

/// The new lines go at the end of the frontmatter, where the model does not pay for them.
fn insertion(
    document: &Document,
    suppressed: &[&str],
    opens: bool,
    reason: Option<&str>,
) -> Option<Replacement> {
    let frontmatter = document.frontmatter();
    let newline = frontmatter.newline;
    let reason = reason
        .map(|reason| format!(" {reason}"))
        .unwrap_or_default();
    let mut lines = String::new();
    if !suppressed.is_empty() {
        lines += &format!(
            "# {MARK} ignore[{}]{reason}{newline}",
            suppressed.join(", ")
        );
    } else if !reason.is_empty() {
        lines += &format!("#{reason}{newline}");
    }
    if opens {
        lines += &format!("{GUARD_KEY}: false{newline}");
    } else if suppressed.is_empty() {
        return None;
    }
    if let Some(block) = &frontmatter.span {
        return Some((block.end..block.end, lines));
    }
    let top = frontmatter.body_start;
    let has_none = frontmatter.opening.is_empty();
    has_none.then(|| (top..top, format!("---{newline}{lines}---{newline}")))
}

fn reads_alike(host: HostRef, before: &Document, after: &Document) -> bool {
    let gist = |document| {
        let reading = host.read(document);
        let description = reading
            .description
            .as_deref()
            .map(|text| text.trim().to_owned());
        let fault = reading
            .fault
            .as_ref()
            .map(|fault| (fault.kind, fault.drops_skill));
        (reading.name, description, reading.manual, fault)
    };
    gist(before) == gist(after)
}
