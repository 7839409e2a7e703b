//! A prompt under `[[triggers]]` whose skill the model cannot find in the listing.

use rustc_hash::FxHashSet;

use super::shared::{Context, Finding};
use super::{Check, Level, OptionsType, Rule};
use crate::config::Trigger;
use crate::hosts::{Entry, State};
use crate::project::{Appearance, Skill};
use crate::skill::prose;
use crate::text::{self, char_prefix, excerpt, series};

pub static RULE: Rule = Rule {
    id: "trigger-not-listed",
    page: include_str!("../../rules/trigger-not-listed.md"),
    level: Level::Error,
    options: OptionsType::NONE,
    check: Check::Project(check),
};

const COMMON: &str =
    "the and for with from that this into about what when how you your can please use";
/// Words that start alike for this long count as one, so that "migration" finds "migrate".
const STEM: usize = 5;
/// The same for words that are not ASCII, which may stand anywhere in a run of letters.
const UNSPACED_STEM: usize = 2;
const LONGEST_PROMPT_SHOWN: usize = 60;
const WORDS_SHOWN: usize = 5;

fn check(cx: &Context, out: &mut Vec<Finding>) {
    for trigger in &cx.policy.triggers {
        let skills = cx.answering_to(trigger.skill.get_ref());
        let finding = if skills.is_empty() {
            no_such_skill(cx, trigger)
        } else {
            not_findable(cx, trigger, &skills)
        };
        out.extend(finding.map(|finding| finding.key(&trigger.prompt)));
    }
}

fn title(trigger: &Trigger, obstacle: &str) -> String {
    format!(
        "\"{}\" should start `{}`, but {obstacle}",
        excerpt(&trigger.prompt, LONGEST_PROMPT_SHOWN),
        trigger.skill
    )
}

fn no_such_skill(cx: &Context, trigger: &Trigger) -> Option<Finding> {
    let name = trigger.skill.get_ref();
    // A config outside the repository cannot be pointed at, and that of another revision has other
    // spans.
    let file = cx
        .tree
        .file(&cx.policy.config_path)
        .or(cx.skills.first().map(|skill| skill.file))?;
    let is_there = cx
        .tree
        .open(file)?
        .text
        .get(trigger.skill.span())
        .is_some_and(|written| written.contains(name));
    let span = if is_there { trigger.skill.span() } else { 0..0 };
    let help = match text::nearest(name, cx.skills.iter().map(|skill| skill.name)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "correct the trigger's `skill`".to_owned(),
    };
    Some(Finding::new(&file.path, span, title(trigger, "there is no such skill")).help(help))
}

/// A listing serves the prompt if any one of `skills` can be found in it.
fn not_findable(cx: &Context, trigger: &Trigger, skills: &[&Skill]) -> Option<Finding> {
    let mut served = FxHashSet::default();
    let mut hindered = Vec::new();
    for appearance in skills.iter().flat_map(|skill| cx.appearances(skill)) {
        let listing = std::ptr::from_ref(appearance.listing);
        match obstacle(cx, appearance, &trigger.prompt) {
            Some(obstacle) => hindered.push((listing, appearance.host, obstacle)),
            None => {
                served.insert(listing);
            }
        }
    }
    hindered.retain(|(listing, ..)| !served.contains(listing));
    let (_, host, obstacle) = hindered.first()?;
    let finding = Finding::at_field(
        skills[0],
        "description",
        title(trigger, &format!("on {} {obstacle}", host.name)),
    )
    .hosts(hindered.iter().map(|(_, host, _)| *host))
    .help("keep the skill listed, with the prompt's words early in its description");
    Some(finding)
}

fn obstacle(cx: &Context, appearance: Appearance, prompt: &str) -> Option<String> {
    let entry = appearance.entry;
    // Nobody installs a whole collection, so its overflow says nothing.
    if entry.waits_on_paths() || (!appearance.is_installed() && entry.lost_to_budget()) {
        return None;
    }
    let why = entry
        .why(|path| cx.relative(path).to_owned())
        .unwrap_or_default();
    match entry.state {
        State::Full => None,
        State::Cut => cut_words(entry, prompt)
            .map(|words| format!("the words that match it are cut: {words}")),
        State::NameOnly if !appearance.listing.shows_descriptions => None,
        State::NameOnly => Some(format!("it is listed without its description ({why})")),
        State::Omitted | State::Hidden | State::NotLoaded => {
            Some(format!("it is not listed ({why})"))
        }
    }
}

/// The prompt's words that only the lost part of the description has, if they are at least half of
/// those that match.
fn cut_words(entry: &Entry, prompt: &str) -> Option<String> {
    let whole = entry.reading()?.description.as_ref()?.to_lowercase();
    let shown = format!("{} {}", entry.label, entry.description.as_ref()?).to_lowercase();
    let prompt = prompt.to_lowercase();
    let telling =
        prose::words(&prompt).filter(|word| word.len() > 2 && !prose::is_among(word, COMMON));
    let matching: Vec<_> = telling.filter(|word| has_word(&whole, word)).collect();
    let cut: Vec<_> = matching
        .iter()
        .filter(|word| !has_word(&shown, word))
        .collect();
    if cut.is_empty() || cut.len() * 2 < matching.len() {
        return None;
    }
    Some(series(
        cut.iter().map(|word| format!("\"{word}\"")),
        WORDS_SHOWN,
    ))
}

fn has_word(text: &str, word: &str) -> bool {
    if !word.is_ascii() {
        return text.contains(char_prefix(word, UNSPACED_STEM));
    }
    text.split(|character: char| !character.is_alphanumeric())
        .any(|other| char_prefix(other, STEM) == char_prefix(word, STEM))
}
