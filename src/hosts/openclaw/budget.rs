//! The first form of the listing that fits: whole, with all descriptions cut to one length, or with
//! none.

use super::config::Config;
use super::facts;
use crate::hosts::{Budget, Entry, Reason, State, Unit, xml};
use crate::text::{is_js_space, utf16_len, utf16_prefix};

#[derive(Clone, Copy)]
enum Form {
    Whole,
    CutTo(usize),
    Bare,
}

/// What one listed skill can cost.
struct Line {
    bare: usize,
    description: String,
    /// With each run of white space as one space, as a cut has it.
    collapsed: String,
}

struct Lines<'a> {
    all: &'a [Line],
    limit: usize,
}

pub(super) fn fit(entries: &mut [Entry], config: &Config) -> Budget {
    let mut all = Vec::new();
    for entry in entries.iter_mut() {
        let line = Line::of(entry);
        entry.price(line.cost(Form::Whole));
        all.extend(entry.is_listed().then_some(line));
    }
    let lines = Lines {
        all: &all,
        limit: config.limit(facts::CHARACTERS),
    };
    let (form, shown) = lines.choose(all.len().min(config.limit(facts::SKILLS_LISTED)));
    let listed = entries.iter_mut().filter(|entry| entry.is_listed());
    for (at, (entry, line)) in listed.zip(&all).enumerate() {
        if at < shown {
            line.apply_to(entry, form);
        } else {
            entry.demote(State::Omitted, Reason::Budget);
        }
    }
    Budget {
        unit: Unit::Characters,
        limit: lines.limit,
        needed: lines.cost(Form::Whole, all.len()),
        used: lines.cost(form, shown),
        window: None,
        raise: None,
        small_model: None,
    }
}

impl Lines<'_> {
    /// The form, and how many skills are shown in it.
    fn choose(&self, most: usize) -> (Form, usize) {
        if self.fits(Form::Whole, most) {
            return (Form::Whole, most);
        }
        // A skill more costs more than the note that some are left out, so the first to fit is the
        // largest.
        let shown = (0..=most)
            .rfind(|shown| self.fits(Form::Bare, *shown))
            .unwrap_or(0);
        let cuts: Vec<_> = facts::CUTS.map(Form::CutTo).collect();
        let fitting = cuts.partition_point(|cut| self.fits(*cut, shown));
        (cuts[..fitting].last().copied().unwrap_or(Form::Bare), shown)
    }

    fn fits(&self, form: Form, shown: usize) -> bool {
        self.cost(form, shown) <= self.limit
    }

    /// With the words around the entries, which say what was done to them.
    fn cost(&self, form: Form, shown: usize) -> usize {
        let (with_all, with_some) = match form {
            Form::Whole => (370, 444),
            Form::CutTo(_) => (481, 493),
            Form::Bare => (464, 476),
        };
        let total = self.all.len();
        let words = match shown {
            0 if total == 0 => 0,
            _ if shown == total => with_all,
            _ => with_some + format!("{shown}{total}").len(),
        };
        words
            + self.all[..shown]
                .iter()
                .map(|line| line.cost(form))
                .sum::<usize>()
    }
}

impl Line {
    fn of(entry: &Entry) -> Self {
        let description = match entry.reading() {
            Some(reading) => reading.description.as_deref(),
            None => facts::built_in(&entry.name).map(|builtin| &*builtin.mask),
        };
        let description = description.unwrap_or_default();
        Self {
            bare: facts::FRAME + xml::escaped_len(&entry.label) + xml::escaped_len(&entry.location),
            collapsed: Vec::from_iter(
                description
                    .split(is_js_space)
                    .filter(|word| !word.is_empty()),
            )
            .join(" "),
            description: description.to_owned(),
        }
    }

    fn text(&self, form: Form) -> Option<String> {
        match form {
            Form::Whole => Some(self.description.clone()),
            Form::CutTo(length) if utf16_len(&self.collapsed) <= length => {
                Some(self.collapsed.clone())
            }
            Form::CutTo(length) => Some(format!(
                "{}...",
                utf16_prefix(&self.collapsed, length - "...".len())
                    .0
                    .trim_end()
            )),
            Form::Bare => None,
        }
    }

    fn cost(&self, form: Form) -> usize {
        self.bare
            + self
                .text(form)
                .map_or(0, |text| facts::DESCRIPTION_FRAME + xml::escaped_len(&text))
    }

    fn apply_to(&self, entry: &mut Entry, form: Form) {
        entry.cost = self.cost(form);
        let Some(text) = self.text(form) else {
            return entry.demote(State::NameOnly, Reason::Budget);
        };
        if text != self.description && text != self.collapsed {
            entry.demote(State::Cut, Reason::Budget);
        }
        if entry
            .description
            .as_deref()
            .is_some_and(|whole| whole != text)
        {
            entry.description = Some(text.into());
        }
    }
}
