//! Each description that a change adds or rewords, before and after, in Markdown.

use rustc_hash::FxHashSet;

use super::listing_changes::Compared;
use super::markup::{code, fenced};
use crate::hosts::Entry;
use crate::text::{char_prefix, collapse_spaces, difference, excerpt, printable};

const MOST_CHARS: usize = 1_100;
/// Of a longer text, this much is shown before the first difference.
const LEAD_BYTES: usize = 200;

struct Rewording<'a> {
    entry: &'a Entry,
    /// `None` for a new skill.
    before: Option<&'a str>,
    after: &'a str,
}

pub(super) fn is_in(compared: &Compared) -> bool {
    in_view(compared).next().is_some()
}

/// Once for each skill, however many hosts list it. New skills come last.
pub(super) fn all<'a>(views: &'a [Compared]) -> impl Iterator<Item = String> + 'a {
    let (mut files, mut texts) = (FxHashSet::default(), FxHashSet::default());
    let mut all: Vec<_> = views.iter().flat_map(in_view).collect();
    all.retain(|one| files.insert(one.entry.file()) && texts.insert((one.before, one.after)));
    all.sort_by_key(|one| one.before.is_none());
    all.into_iter().map(|one| one.render())
}

fn in_view<'a>(compared: &'a Compared) -> impl Iterator<Item = Rewording<'a>> {
    let entries = compared.view.listing.own_entries().enumerate();
    entries
        .filter(|_| compared.has_base)
        .filter_map(|(at, entry)| {
            let old = compared
                .before
                .and_then(|before| before.entries[at].as_ref());
            let before = old.map(|old| old.description.as_deref().unwrap_or_default());
            let after = entry.whole_description().map_or("", |text| text);
            let is_same = before
                .unwrap_or_default()
                .split_whitespace()
                .eq(after.split_whitespace());
            (entry.is_loaded() && !is_same).then_some(Rewording {
                entry,
                before,
                after,
            })
        })
}

impl Rewording<'_> {
    fn render(&self) -> String {
        // Masked first, as a part of a credential would not be known for one.
        let line = |text: &str| collapse_spaces(&printable(text));
        let (name, after) = (code(&self.entry.name), line(self.after));
        let Some(before) = self.before.map(line) else {
            return format!(
                "{name} is new:\n{}\n",
                fenced("diff", &format!("+ {}", excerpt(&after, MOST_CHARS)))
            );
        };
        let is_long = |text: &str| char_prefix(text, MOST_CHARS).len() < text.len();
        let mut skipped = 0;
        if is_long(&before) || is_long(&after) {
            let first_difference = difference(&before, &after).0.start;
            skipped = before.floor_char_boundary(first_difference.saturating_sub(LEAD_BYTES));
        }
        let lead = if skipped > 0 { "…" } else { "" };
        let [before, after] = [before, after].map(|text| excerpt(&text[skipped..], MOST_CHARS));
        format!(
            "{name}:\n{}\n",
            fenced("diff", &format!("- {lead}{before}\n+ {lead}{after}"))
        )
    }
}
