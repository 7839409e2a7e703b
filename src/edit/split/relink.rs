//! Keeping every link leading where it did, once a body is in several files.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{FOLDER, Move};
use crate::skill::SKILL_FILE;
use crate::skill::markdown::{Link, Markdown};
use crate::text::{Replacement, Span};

/// A move's position, or `None` for `SKILL.md`.
pub(super) type Home = Option<usize>;

/// Which file each part of the body will be in.
pub(super) struct Homes<'a> {
    moves: &'a [Move],
    pub spans: Vec<Span>,
    /// For each heading's anchor, its file and its anchor there.
    anchors: FxHashMap<String, (Home, String)>,
}

/// What one file needs, for its links to go on working.
#[derive(Default)]
pub(super) struct Repairs {
    pub links: Vec<Replacement>,
    /// The lines that define labels which it uses, and which are now defined in another file.
    pub definitions: BTreeSet<String>,
}

/// Gives out anchors as GitHub does: a title that is repeated within a file gets a number.
#[derive(Default)]
struct Anchors {
    repeats: FxHashMap<(Home, String), usize>,
}

impl Anchors {
    fn next(&mut self, home: Home, title: &str) -> String {
        let plain = anchor(title);
        let repeats = self.repeats.entry((home, plain.clone())).or_default();
        *repeats += 1;
        match *repeats {
            1 => plain,
            nth => format!("{plain}-{}", nth - 1),
        }
    }
}

impl<'a> Homes<'a> {
    pub fn new(markdown: &Markdown, moves: &'a [Move], spans: Vec<Span>) -> Self {
        let mut homes = Self {
            moves,
            spans,
            anchors: FxHashMap::default(),
        };
        let (mut before, mut after) = (Anchors::default(), Anchors::default());
        for (at, title) in markdown.titles.iter().enumerate() {
            let home = homes.of(title.span.start);
            let mut place = (home, after.next(home, &title.text));
            // A single section leaves its heading behind too, so links to that can stay as they
            // are.
            if let Some(one) = home.map(|number| &moves[number])
                && one.titles.start == at
                && one.new_title.is_none()
            {
                place = (None, after.next(None, &title.text));
            }
            homes.anchors.insert(before.next(None, &title.text), place);
        }
        homes
    }

    fn of(&self, offset: usize) -> Home {
        self.spans.iter().position(|span| span.contains(&offset))
    }

    pub fn place_from_outside(&self, anchor: &str) -> Option<String> {
        match self.anchors.get(anchor)? {
            (Some(home), new) => Some(format!("{FOLDER}/{}#{new}", self.moves[*home].file_name)),
            (None, new) => (new != anchor).then(|| format!("{SKILL_FILE}#{new}")),
        }
    }

    pub fn repairs(&self, text: &str, markdown: &Markdown) -> FxHashMap<Home, Repairs> {
        let mut repairs = FxHashMap::<Home, Repairs>::default();
        for link in &markdown.links {
            let home = self.of(link.written.start);
            if let Some(new) = self.rewritten(link, &text[link.written.clone()], home) {
                repairs
                    .entry(home)
                    .or_default()
                    .links
                    .push((link.written.clone(), new));
            }
        }
        for label in &markdown.labels {
            let home = self.of(label.used_at);
            if home == self.of(label.defined_at) {
                continue;
            }
            let link = Link {
                written: 0..0,
                target: label.target.clone(),
            };
            let target = self
                .rewritten(&link, &link.target, home)
                .unwrap_or(link.target);
            let definition = format!("[{}]: <{target}>", label.name);
            repairs
                .entry(home)
                .or_default()
                .definitions
                .insert(definition);
        }
        repairs
    }

    /// What a link must say once it stands in `from`; `None` if it can stay as it is.
    fn rewritten(&self, link: &Link, written: &str, from: Home) -> Option<String> {
        let path = link.relative_path()?;
        if matches!(path.trim_start_matches("./"), "" | SKILL_FILE)
            && let Some(old) = link.anchor()
            && let Some((to, anchor)) = self.anchors.get(&old)
        {
            return match (*to, from) {
                (None, None) if *anchor == old => None,
                (to, from) if to == from => Some(format!("#{anchor}")),
                (Some(to), None) => Some(format!("{FOLDER}/{}#{anchor}", self.moves[to].file_name)),
                (Some(to), Some(_)) => Some(format!("{}#{anchor}", self.moves[to].file_name)),
                (None, _) => Some(format!("../{SKILL_FILE}#{anchor}")),
            };
        }
        if from.is_none() || path.is_empty() {
            return None;
        }
        let written = written.trim_start_matches("./");
        let sibling = written
            .strip_prefix(FOLDER)
            .and_then(|rest| rest.strip_prefix('/'))
            .filter(|rest| !rest.is_empty());
        Some(sibling.map_or_else(|| format!("../{written}"), str::to_owned))
    }
}

/// The anchor that GitHub gives a heading.
fn anchor(title: &str) -> String {
    let is_kept = |character: &char| character.is_alphanumeric() || " -_".contains(*character);
    title
        .to_lowercase()
        .chars()
        .filter(is_kept)
        .collect::<String>()
        .replace(' ', "-")
}
