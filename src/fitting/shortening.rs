//! One skill's description made shorter, without harm to what the skill is known to do.

use crate::edit::shorten::{self, Shortening, Texts};
use crate::facts::Facts;
use crate::hosts::{self, HostRef};
use crate::project::{Project, Skill};
use crate::skill::side_effects::Verdict;
use crate::skill::{Document, Frontmatter};
use crate::text;

/// The error says why it cannot be shortened, where that is worth saying.
pub fn of(
    project: &Project,
    facts: &Facts,
    skill: &Skill,
    fits: &dyn Fn(&Texts) -> bool,
) -> Result<Shortening, Option<&'static str>> {
    let texts = texts_of(skill.frontmatter).ok_or(None)?;
    let lexicon = facts.lexicon(skill);
    let shortening = shorten::plan(&texts, fits, |sentence| lexicon.announces_action(sentence))?;

    let document = project.open(skill).ok_or(None)?;
    let edits = shortening.edits(&document).ok_or(None)?;
    if lexicon.announces_action(shortening.moved()) {
        let shortened = Document::from_text(text::splice(&document.text, edits));
        if seems_to_do_less(facts, skill, &shortened) {
            return Err(Some(
                "the shorter text would no longer say that the skill acts",
            ));
        }
    }
    Ok(shortening)
}

/// `None` if one of the two is there, and is not text.
pub fn texts_of(frontmatter: &Frontmatter) -> Option<Texts> {
    let text_of = |key| match frontmatter.value(key) {
        Some(value) if !value.is_null() => value.as_str().map(str::to_owned),
        _ => Some(String::new()),
    };
    Some(Texts {
        description: text_of("description")?,
        when_to_use: text_of("when_to_use")?,
    })
}

pub fn lists_when_to_use(host: HostRef) -> bool {
    host.listed_keys.contains(&"when_to_use")
}

pub fn listed_text(host: HostRef, texts: &Texts) -> String {
    if !lists_when_to_use(host) || texts.when_to_use.is_empty() {
        return texts.description.clone();
    }
    [
        &*texts.description,
        hosts::Facts::KEY_JOINT,
        &texts.when_to_use,
    ]
    .concat()
}

fn seems_to_do_less(facts: &Facts, skill: &Skill, shortened: &Document) -> bool {
    let gravity = |verdict: &Verdict| (verdict.is_grave, verdict.effect);
    let after = facts.side_effect_with(skill, shortened);
    after.as_ref().map(gravity) < facts.side_effect(skill).map(gravity)
}
