//! `audit` and `optimize`, for people and for programs.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::json;

use super::{table, to_json, tokens};
use crate::hosts::{Host, Listing, State};
use crate::project::Project;
use crate::text::{count, printable_lines, series, thousands};
use crate::usage::evidence::{Evidence, Span};
use crate::usage::hide::Plan;
use crate::usage::transcripts::{History, PassedOver};
use crate::usage::verdict::{Criteria, Judged, Verdict, date};

const ROWS: usize = 10;

pub struct Audit<'a, 't> {
    pub project: &'a Project<'t>,
    pub history: &'a History,
    pub evidence: &'a Evidence,
    pub criteria: &'a Criteria<'a>,
    /// Each with its tokens, costliest first.
    pub skills: Vec<(Judged<'a, 't>, usize)>,
}

#[derive(Serialize)]
struct Summary {
    skills: usize,
    installations: usize,
    visible: usize,
    used: usize,
    stale: usize,
    never_used: usize,
    duplicates: usize,
    broken: usize,
}

fn resident_tokens(listing: &Listing) -> usize {
    listing
        .own_entries()
        .map(|entry| tokens::of_entry(listing.host, listing.unit(), entry))
        .sum()
}

impl<'a, 't> Audit<'a, 't> {
    pub fn new(
        project: &'a Project<'t>,
        history: &'a History,
        evidence: &'a Evidence,
        criteria: &'a Criteria<'a>,
        skills: Vec<Judged<'a, 't>>,
    ) -> Self {
        // A request goes to one host, so a skill costs what it does on the dearest.
        let cost = |skill: &Judged| {
            skill
                .copies
                .iter()
                .flat_map(|copy| project.appearances(copy))
                .map(|appearance| {
                    tokens::of_entry(
                        appearance.listing.host,
                        appearance.listing.unit(),
                        appearance.entry,
                    )
                })
                .max()
        };
        let mut skills: Vec<_> = skills
            .into_iter()
            .map(|skill| (cost(&skill).unwrap_or(0), skill))
            .map(|(tokens, skill)| (skill, tokens))
            .collect();
        skills.sort_by_key(|(skill, tokens)| (std::cmp::Reverse(*tokens), skill.name));
        Self {
            project,
            history,
            evidence,
            criteria,
            skills,
        }
    }

    fn summary(&self) -> Summary {
        let number = |test: &dyn Fn(&Judged) -> bool| {
            self.skills.iter().filter(|(skill, _)| test(skill)).count()
        };
        Summary {
            skills: self.skills.len(),
            installations: self
                .skills
                .iter()
                .map(|(skill, _)| skill.installations.len())
                .sum(),
            visible: number(&|skill| skill.is_visible),
            used: number(&|skill| skill.usage.last.is_some() && !skill.is_stale),
            stale: number(&|skill| skill.is_stale),
            never_used: number(&|skill| skill.usage.last.is_none() && !skill.is_broken),
            duplicates: self
                .skills
                .iter()
                .filter(|(skill, _)| skill.has_namesake)
                .map(|(skill, _)| skill.copies[0].name)
                .collect::<FxHashSet<_>>()
                .len(),
            broken: number(&|skill| skill.is_broken),
        }
    }

    fn hosts(&self) -> impl Iterator<Item = (&Listing<'t>, Span, PassedOver)> {
        self.project.views.iter().map(|view| {
            let id = view.listing.host.id;
            (
                &view.listing,
                Span::of(
                    self.history
                        .sessions
                        .iter()
                        .filter(|session| session.host == id),
                ),
                self.history
                    .passed_over
                    .get(id)
                    .copied()
                    .unwrap_or_default(),
            )
        })
    }

    fn unread_histories(&self) -> Vec<String> {
        let notice = |host: &&Host| {
            let file = self.evidence.unread_file(host)?;
            Some(format!(
                "{file} could not be read, so nothing is hidden from {}.",
                host.name
            ))
        };
        self.project.hosts.iter().filter_map(notice).collect()
    }

    pub fn json(&self) -> String {
        let skill = |(skill, tokens): &(Judged, usize)| {
            let [typed, model, read] = skill.usage.counts;
            json!({
                "name": skill.name, "paths": skill.installations, "uses": {"typed": typed, "model": model, "read": read},
                "earlier_uses": skill.usage.earlier, "last_used": skill.usage.last, "tokens": tokens, "visible": skill.is_visible,
                "verdict": skill.verdict, "reasons": skill.reasons,
            })
        };
        let host = |(listing, span, passed_over): (&Listing, Span, PassedOver)| json!({"host": listing.host.id, "sessions": span.sessions, "since": span.since, "days": span.days, "resident_tokens": resident_tokens(listing), "passed_over": passed_over, "unread": self.evidence.unread_file(listing.host)});
        to_json(
            &json!({"skills": self.skills.iter().map(skill).collect::<Vec<_>>(), "history": self.hosts().map(host).collect::<Vec<_>>(), "summary": self.summary()}),
        )
    }

    pub fn human(&self, shows_all: bool) -> String {
        let Summary {
            skills,
            installations,
            visible,
            used,
            stale,
            never_used,
            duplicates,
            broken,
        } = self.summary();
        let all = Span::of(self.history.sessions.iter());
        let mut out = format!(
            "{} in {}, of which the model sees {visible}.\n",
            count(skills, "skill"),
            count(installations, "installation")
        );
        writeln!(
            out,
            "{used} used within {} of the last session, {stale} stale, {never_used} never used in {}.",
            count(self.criteria.stale_days as usize, "day"),
            all.in_words()
        )
        .ok();
        writeln!(
            out,
            "{}, {}.\n",
            count(duplicates, "duplicate"),
            count(broken, "broken install")
        )
        .ok();
        let host_row = |(listing, span, passed_over): (&Listing, Span, PassedOver)| {
            let skipped = [
                (passed_over.torn_lines, "torn line"),
                (passed_over.unknown_records, "unknown record"),
                (
                    passed_over.unreadable_files - passed_over.compressed_files,
                    "locked or unreadable file",
                ),
                (passed_over.compressed_files, "unreadable compressed file"),
            ];
            let skipped = series(
                skipped
                    .into_iter()
                    .filter(|(number, _)| *number > 0)
                    .map(|(number, noun)| count(number, noun)),
                4,
            );
            let listed = listing
                .own_entries()
                .filter(|entry| entry.is_listed())
                .count();
            vec![
                listing.host.id.to_owned(),
                thousands(listed),
                thousands(resident_tokens(listing)),
                thousands(span.sessions),
                span.since.map_or("no history".into(), date),
                skipped,
            ]
        };
        out += &table(
            &[
                "host",
                ">listed",
                ">tokens a request",
                ">sessions",
                "since",
                "passed over",
            ],
            self.hosts().map(host_row),
        );
        out += &printable_lines(self.unread_histories());
        let row = |(skill, tokens): &(Judged, usize)| {
            let uses = skill.usage.counts.iter().sum::<usize>() + skill.usage.earlier;
            vec![
                skill.name.to_owned(),
                thousands(*tokens),
                thousands(uses),
                skill.usage.last.map_or("never".into(), date),
                skill.reasons.join("; "),
            ]
        };
        for verdict in [
            Verdict::Keep,
            Verdict::RemoveCandidate,
            Verdict::Review,
            Verdict::Hide,
        ] {
            let group: Vec<_> = self
                .skills
                .iter()
                .filter(|(skill, _)| skill.verdict == verdict)
                .collect();
            let shown = if shows_all {
                group.len()
            } else {
                group.len().min(ROWS)
            };
            if shown > 0 {
                let costliest = if shown < group.len() {
                    format!(", the {shown} costliest; --all lists every one")
                } else {
                    String::new()
                };
                write!(
                    out,
                    "\n{}: {}{costliest}\n",
                    verdict.as_str(),
                    count(group.len(), "skill")
                )
                .ok();
                out += &table(
                    &["skill", ">tokens", ">uses", "last use", "why"],
                    group[..shown].iter().copied().map(row),
                );
            }
        }
        let has_advice = self
            .skills
            .iter()
            .any(|(skill, _)| skill.verdict == Verdict::Hide);
        out + if has_advice {
            "\n`skillfit optimize` shows how it would hide them, and what that saves.\n"
        } else {
            ""
        }
    }
}

/// The difference between a host's listing before and after the edits.
#[derive(Serialize)]
pub struct Saving {
    host: &'static str,
    listed_before: usize,
    listed_after: usize,
    tokens_before: usize,
    tokens_after: usize,
    descriptions_back: Vec<String>,
}

impl Saving {
    pub fn new(before: &Listing, after: &Listing) -> Self {
        let listed = |listing: &Listing| {
            listing
                .own_entries()
                .filter(|entry| entry.is_listed())
                .count()
        };
        let starved: FxHashSet<_> = before
            .entries
            .iter()
            .filter(|entry| entry.lost_to_budget())
            .map(|entry| (&entry.name, &entry.path))
            .collect();
        let back = after.entries.iter().filter(|entry| {
            entry.state <= State::Cut
                && !entry.lost_to_budget()
                && starved.contains(&(&entry.name, &entry.path))
        });
        Self {
            host: before.host.id,
            listed_before: listed(before),
            listed_after: listed(after),
            tokens_before: resident_tokens(before),
            tokens_after: resident_tokens(after),
            descriptions_back: back.map(|entry| entry.name.clone()).collect(),
        }
    }
}

/// `run` is the journal's id once the plan is carried out.
pub fn optimization(
    audit: &Audit,
    plan: &Plan,
    savings: &[Saving],
    run: Option<&str>,
    as_json: bool,
) -> String {
    let environment = audit.project.tree.environment;
    if as_json {
        let steps: Vec<_> = plan
            .steps
            .iter()
            .map(|step| json!({"name": step.name, "files": step.files, "obstacles": step.obstacles, "caveat": step.caveat}))
            .collect();
        return to_json(
            &json!({"applied": run.is_some(), "id": run, "skills": steps, "savings": savings, "notices": audit.unread_histories()}),
        );
    }
    let mut lines = Vec::new();
    for step in &plan.steps {
        let files = series(step.files.iter().map(|file| environment.friendly(file)), 4);
        lines.extend((!files.is_empty()).then(|| {
            format!(
                "{} {}: {files}",
                if run.is_some() { "Hid" } else { "Would hide" },
                step.name
            )
        }));
        lines.extend(
            step.caveat
                .iter()
                .filter(|_| !files.is_empty())
                .map(|caveat| format!("  It may have gone unused because {caveat}.")),
        );
        lines.extend(
            step.obstacles
                .iter()
                .map(|obstacle| format!("{} stays listed: {obstacle}.", step.name)),
        );
    }
    for saving in savings.iter().filter(|_| !plan.drafts.is_empty()) {
        let [before, after] = [
            (saving.listed_before, saving.tokens_before),
            (saving.listed_after, saving.tokens_after),
        ]
        .map(|(listed, tokens)| {
            format!("{} in {}", count(listed, "skill"), count(tokens, "token"))
        });
        lines.push(format!(
            "{}: from {before} to {after} a request.",
            saving.host
        ));
        lines.extend((!saving.descriptions_back.is_empty()).then(|| {
            format!(
                "  These get their descriptions back: {}.",
                series(&saving.descriptions_back, 30)
            )
        }));
    }
    lines.extend(audit.unread_histories());
    lines.push(match run {
        Some(id) => {
            format!("Each can still be started by hand. `skillfit undo {id}` takes this back.")
        }
        None if plan.drafts.is_empty() => {
            "Nothing to hide. `skillfit audit` gives the reasons.".to_owned()
        }
        None => {
            "This was a dry run. --apply makes the changes, and `skillfit undo` takes them back."
                .to_owned()
        }
    });
    printable_lines(lines)
}
