use rustc_hash::FxHashSet;

use super::{Check, Context, Finding, rule};
use crate::config::Trigger;
use crate::hosts::{self, Reason, State};
use crate::project::Appearance;
use crate::skill::prose;
use crate::text::{self, char_prefix, excerpt, series};

rule!("trigger-not-listed", Error, Check::Project(check));

const COMMON: &str =
    "the and for with from that this into about what when how you your can please use";
/// Words that start alike for this long count as one, so that "migration" finds "migrate".
const STEM: usize = 5;

fn check<'t>(cx: &Context<'_, 't>, out: &mut Vec<Finding<'t>>) {
    for Trigger {
        prompt,
        skill: wanted,
    } in &cx.policy.triggers
    {
        let (name, quoted) = (wanted.get_ref(), excerpt(prompt, 60));
        let by_folder: Vec<_> = cx.named(name).collect();
        let answers = |skill: &&crate::project::Skill| {
            cx.appearances(skill)
                .any(|appearance| appearance.entry.name == *name)
                || skill
                    .document
                    .intended("name")
                    .is_some_and(|declared| declared == *name)
        };
        let skills = if by_folder.is_empty() {
            cx.skills.iter().filter(answers).collect()
        } else {
            by_folder
        };
        let Some(first) = skills.first() else {
            let Some(config) = cx
                .tree
                .file(&cx.policy.config_path)
                .or(cx.skills.first().map(|skill| skill.file))
            else {
                continue;
            };
            let is_there = cx
                .tree
                .document(config)
                .text
                .get(wanted.span())
                .is_some_and(|written| written.contains(name));
            let help = text::nearest(name, cx.skills.iter().map(|skill| skill.name))
                .map_or("correct the trigger's `skill`".to_owned(), |near| {
                    format!("did you mean `{near}`?")
                });
            out.push(
                Finding::new(
                    config,
                    if is_there { wanted.span() } else { 0..0 },
                    format!("\"{quoted}\" should start `{name}`, but there is no such skill"),
                )
                .key(prompt)
                .help(help),
            );
            continue;
        };
        let appearances = || skills.iter().flat_map(|skill| cx.appearances(skill));
        let serving =
            appearances().filter(|appearance| obstacle(cx, *appearance, prompt).is_none());
        let served: FxHashSet<_> = serving
            .map(|appearance| std::ptr::from_ref(appearance.listing))
            .collect();
        let obstacles: Vec<_> = appearances()
            .filter(|appearance| !served.contains(&std::ptr::from_ref(appearance.listing)))
            .filter_map(|appearance| {
                Some((appearance.listing.host, obstacle(cx, appearance, prompt)?))
            })
            .collect();
        if let Some((host, obstacle)) = obstacles.first() {
            let title = format!(
                "\"{quoted}\" should start `{name}`, but on {} {obstacle}",
                host.name
            );
            let finding = Finding::at_field(first, "description", title)
                .key(prompt)
                .hosts(hosts::distinct(obstacles.iter().map(|(host, _)| *host)));
            out.push(
                finding.help(
                    "keep the skill listed, with the prompt's words early in its description",
                ),
            );
        }
    }
}

fn obstacle(
    cx: &Context,
    Appearance {
        listing,
        entry,
        target,
    }: Appearance,
    prompt: &str,
) -> Option<String> {
    let why = || {
        entry
            .why(|path| cx.tree.environment.relative(path).to_owned())
            .unwrap_or_default()
    };
    match entry.state {
        _ if matches!(entry.reason, Some(Reason::Paths))
            || (target.is_collection() && entry.lost_to_budget()) =>
        {
            None
        }
        State::Full => None,
        State::NameOnly if !listing.shows_descriptions => None,
        State::NameOnly => Some(format!("it is listed without its description ({})", why())),
        State::Cut => {
            let (whole, shown) = (
                entry.reading?.description.as_ref()?.to_lowercase(),
                format!("{} {}", entry.label, entry.description.as_ref()?).to_lowercase(),
            );
            let prompt = prompt.to_lowercase();
            let has = |text: &str, word: &str| {
                if word.is_ascii() {
                    text.split(|character: char| !character.is_alphanumeric())
                        .any(|other| char_prefix(other, STEM) == char_prefix(word, STEM))
                } else {
                    text.contains(char_prefix(word, 2))
                }
            };
            let matching: Vec<_> = prose::words(&prompt)
                .filter(|word| {
                    word.len() > 2 && !prose::is_among(word, COMMON) && has(&whole, word)
                })
                .collect();
            let cut: Vec<_> = matching
                .iter()
                .filter(|word| !has(&shown, word))
                .map(|word| format!("\"{word}\""))
                .collect();
            (!cut.is_empty() && cut.len() * 2 >= matching.len())
                .then(|| format!("the words that match it are cut: {}", series(cut, 5)))
        }
        _ => Some(format!("it is not listed ({})", why())),
    }
}
