//! Keeping every link leading where it did, once a body is in several files.

use rustc_hash::FxHashMap;

use super::{FOLDER, Move};
use crate::skill::SKILL_FILE;
use crate::skill::markdown::{Link, Markdown};
use crate::text::Replacement;
use crate::text::Span;

/// A move's position, or `None` for `SKILL.md`.
pub(super) type Home = Option<usize>;

/// Which file each part of the body will be in.
pub(super) struct Homes<'a> {
    moves: &'a [Move],
    pub spans: Vec<Span>,
    /// For each heading's anchor, its file and its anchor there.
    anchors: FxHashMap<String, (Home, String)>,
}

impl<'a> Homes<'a> {
    pub fn new(markdown: &Markdown, moves: &'a [Move], spans: Vec<Span>) -> Self {
        let mut homes = Self {
            moves,
            spans,
            anchors: FxHashMap::default(),
        };
        let (mut before, mut after) = (FxHashMap::default(), FxHashMap::default());
        for (at, title) in markdown.titles.iter().enumerate() {
            let (plain, mut home) = (anchor(&title.text), homes.of(title.span.start));
            let mut new = numbered(&plain, after.entry((home, plain.clone())).or_default());
            // A single section leaves its heading behind too, so links to that can stay as they are.
            if home
                .is_some_and(|one| moves[one].titles.start == at && moves[one].new_title.is_none())
            {
                (home, new) = (
                    None,
                    numbered(&plain, after.entry((None, plain.clone())).or_default()),
                );
            }
            homes.anchors.insert(
                numbered(&plain, before.entry(plain.clone()).or_default()),
                (home, new),
            );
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

    /// For each file, the links to rewrite, and the link definitions that it needs from elsewhere.
    pub fn relink(
        &self,
        text: &str,
        markdown: &Markdown,
    ) -> (
        FxHashMap<Home, Vec<Replacement>>,
        FxHashMap<Home, Vec<String>>,
    ) {
        let (mut edits, mut definitions) = (
            FxHashMap::<_, Vec<_>>::default(),
            FxHashMap::<_, Vec<_>>::default(),
        );
        for link in &markdown.links {
            let home = self.of(link.written.start);
            if let Some(new) = self.rewritten(link, &text[link.written.clone()], home) {
                edits
                    .entry(home)
                    .or_default()
                    .push((link.written.clone(), new));
            }
        }
        for label in markdown
            .labels
            .iter()
            .filter(|label| self.of(label.used_at) != self.of(label.defined_at))
        {
            let home = self.of(label.used_at);
            let link = Link {
                written: 0..0,
                target: label.target.clone(),
            };
            let target = self
                .rewritten(&link, &link.target, home)
                .unwrap_or_else(|| link.target.clone());
            definitions
                .entry(home)
                .or_default()
                .push(format!("[{}]: <{target}>", label.name));
        }
        for lines in definitions.values_mut() {
            lines.sort();
            lines.dedup();
        }
        (edits, definitions)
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

/// A repeated title gets a number.
fn numbered(anchor: &str, repeats: &mut usize) -> String {
    *repeats += 1;
    if *repeats == 1 {
        anchor.to_owned()
    } else {
        format!("{anchor}-{}", *repeats - 1)
    }
}
