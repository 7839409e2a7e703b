//! Moving whole sections of a long body into `references/`, with every link still leading where it did.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::frontmatter::Replacement;
use super::splice;
use crate::skill::{Document, Heading, MARK, SKILL_FILE, prose};
use crate::text::{self, Span};

pub const FOLDER: &str = "references";
/// A moved section leaves its heading, a link and two blank lines.
const STUB_LINES: usize = 4;
/// The host fills these in, and suppressions count, only in `SKILL.md` itself.
const MUST_STAY: &[&str] = &["$ARGUMENTS", "${CLAUDE_", "!`", "```!", MARK];

/// Footnotes and HTML links cannot be made to work from another file.
const TIES: &[&str] = &["[^", "<a ", "<img "];
const STEPS: &str = "step steps phase workflow process procedure instructions rules";

#[derive(Clone)]
pub struct Section {
    pub span: Span,
    /// `None` for the rest of a body that has no headings to go by.
    pub title: Option<Span>,
}

/// Sections whose going leaves at most `max_lines`: reference before steps, and no more text than it takes.
pub fn choose(document: &Document, max_lines: usize) -> Option<Vec<Section>> {
    let (text, outline) = (&document.text, document.outline());
    let excess = outline.line_count - max_lines;
    let may_move = |span: &Span| {
        let is_in_prose = |at: usize| {
            outline.fence_at(at).is_none() && prose::line_before(text, at).matches('`').count().is_multiple_of(2)
        };
        let is_tied = TIES.iter().any(|mark| {
            memchr::memmem::find_iter(text[span.clone()].as_bytes(), mark).any(|at| is_in_prose(span.start + at))
        });
        !is_tied && MUST_STAY.iter().all(|mark| !text[span.clone()].contains(mark))
    };
    let at_level = |(level, takes_steps): (usize, bool)| {
        let bounds: Vec<_> = outline.headings.iter().filter(|heading| heading.level <= level).collect();
        let ends = bounds.iter().skip(1).map(|next| next.start).chain([text.len()]);
        let is_step = |heading: &Heading| {
            outline
                .headings_over(heading.start)
                .any(|over| over.level > 1 && prose::mentions(text::char_prefix(&text[over.title.clone()], 100), STEPS))
        };
        let sections = bounds.iter().zip(ends).filter(|(heading, _)| {
            heading.level == level
                && (level > 1 || heading.start != bounds[0].start)
                && (takes_steps || !is_step(heading))
        });
        let saving =
            |span: &Span| memchr::memchr_iter(b'\n', text[span.clone()].as_bytes()).count().saturating_sub(STUB_LINES);
        let mut sections: Vec<_> = sections
            .map(|(heading, end)| {
                (
                    saving(&(heading.start..end)),
                    Section { span: heading.start..end, title: Some(heading.title.clone()) },
                )
            })
            .collect();
        sections.sort_by_key(|(saving, _)| *saving);
        let (mut chosen, mut left) = (Vec::new(), excess);
        while left > 0 {
            // The shortest that is enough, else the longest.
            let (saving, section) = sections
                .remove(sections.partition_point(|(saving, _)| *saving < left).min(sections.len().checked_sub(1)?));
            if may_move(&section.span) {
                left = left.saturating_sub(saving);
                chosen.push(section);
            }
        }
        chosen.sort_by_key(|section| section.span.start);
        Some(chosen)
    };
    let the_rest = || {
        let lines = text::lines_with_ends(document.body()).take(max_lines.checked_sub(STUB_LINES)? + 1).skip(1);
        let starts: Vec<_> = lines
            .map(|line| text::span_in(text, line).start)
            .filter(|at| outline.fence_at(*at).is_none_or(|fence| fence.span.start == *at))
            .collect();
        let starts_paragraph = |at: &&usize| text[text::line_start(text, **at - 1)..**at].trim().is_empty();
        let start = *starts[starts.len() / 2..].iter().rfind(starts_paragraph).or(starts.last())?;
        Some(vec![Section { span: start..text.len(), title: None }]).filter(|rest| may_move(&rest[0].span))
    };
    [(2, false), (3, false), (3, true), (2, true), (1, true), (4, true)]
        .into_iter()
        .find_map(at_level)
        .or_else(the_rest)
}

/// The edits to the body, and the new files by their paths from the skill's folder.
pub fn move_out(
    document: &Document,
    sections: &[Section],
    is_taken: impl Fn(&str) -> bool,
) -> (Vec<Replacement>, Vec<(String, String)>) {
    let (text, newline) = (&document.text, text::newline_of(&document.text));
    let mut used = FxHashSet::default();
    let name_file = |section: &Section| {
        let slug = section.title.as_ref().map(|title| anchor(&text[title.clone()])).unwrap_or_default();
        let slug = slug.split('-').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let stem = Some(text::char_prefix(&slug, 40).trim_matches('-'))
            .filter(|stem| !matches!(*stem, "" | "skill" | "skills" | "claude" | "agents"))
            .unwrap_or("more");
        let mut candidates =
            (1..).map(|number| if number == 1 { format!("{stem}.md") } else { format!("{stem}-{number}.md") });
        candidates.find(|name| !is_taken(&format!("{FOLDER}/{name}")) && used.insert(name.clone())).unwrap_or_default()
    };
    let names: Vec<_> = sections.iter().map(name_file).collect();
    let homes = Homes::new(document, sections, &names);
    let (mut links, mut definitions) = homes.relink(document);

    let mut edits = links.remove(&None).unwrap_or_default();
    let mut files = Vec::new();
    for (at, (section, name)) in sections.iter().zip(&names).enumerate() {
        let inner = links
            .remove(&Some(at))
            .unwrap_or_default()
            .into_iter()
            .map(|(span, new)| (span.start - section.span.start..span.end - section.span.start, new));
        let moved = splice(&text[section.span.clone()], inner.collect());
        let borrowed = definitions
            .remove(&Some(at))
            .map(|lines| format!("{newline}{}{newline}", lines.join(newline)))
            .unwrap_or_default();
        files
            .push((format!("{FOLDER}/{name}"), format!("{}{newline}{borrowed}", moved.trim_end_matches(['\r', '\n']))));
        let start =
            if section.title.is_some() { text::next_line(text, section.span.start) } else { section.span.start };
        let mut stub = format!(
            "{newline}Read [{FOLDER}/{name}]({FOLDER}/{name}) {}.{newline}",
            if section.title.is_some() { "when this part applies" } else { "for the rest" }
        );
        stub.extend(definitions.remove(&None).map(|lines| format!("{newline}{}{newline}", lines.join(newline))));
        stub.extend((section.span.end < text.len()).then_some(newline));
        edits.push((start..section.span.end, stub));
    }
    (edits, files)
}

/// The anchor that GitHub gives a heading.
fn anchor(title: &str) -> String {
    title
        .to_lowercase()
        .chars()
        .filter(|character| character.is_alphanumeric() || " -_".contains(*character))
        .collect::<String>()
        .replace(' ', "-")
}

/// A moved section's position, or `None` for `SKILL.md`.
type Home = Option<usize>;

/// Which file each part of the body will be in.
struct Homes<'a> {
    sections: &'a [Section],
    names: &'a [String],
    /// For each heading's anchor, its file and its anchor there.
    anchors: FxHashMap<String, (Home, String)>,
}

impl<'a> Homes<'a> {
    fn new(document: &Document, sections: &'a [Section], names: &'a [String]) -> Self {
        let mut homes = Self { sections, names, anchors: FxHashMap::default() };
        let mut earlier = FxHashMap::<_, (usize, FxHashMap<Home, usize>)>::default();
        for heading in &document.outline().headings {
            let (plain, home) = (anchor(&document.text[heading.title.clone()]), homes.of(heading.start));
            // A repeated title gets a number, which starts anew in each file.
            let numbered = |number: &mut usize| match std::mem::replace(number, *number + 1) {
                0 => plain.clone(),
                number => format!("{plain}-{number}"),
            };
            let (in_body, by_home) = earlier.entry(plain.clone()).or_default();
            homes.anchors.insert(numbered(in_body), (home, numbered(by_home.entry(home).or_default())));
        }
        homes
    }

    fn of(&self, offset: usize) -> Home {
        let at = self.sections.partition_point(|section| section.span.end <= offset);
        self.sections.get(at).filter(|section| section.span.start <= offset).map(|_| at)
    }

    /// What a link to `target` must say once it stands in `from`.
    fn target(&self, target: &str, from: Home) -> String {
        match (target.strip_prefix('#').map(|anchor| self.anchors.get(anchor)), from) {
            (Some(Some((to, anchor))), _) => match *to {
                to if to == from => format!("#{anchor}"),
                Some(to) if from.is_none() => format!("{FOLDER}/{}#{anchor}", self.names[to]),
                Some(to) => format!("{}#{anchor}", self.names[to]),
                None => format!("../{SKILL_FILE}#{anchor}"),
            },
            (None, Some(_))
                if !target.is_empty()
                    && !target.starts_with(['/', '$', '~', '{'])
                    && !target.split('/').next().is_some_and(|first| first.contains(':')) =>
            {
                let path = target.trim_start_matches("./");
                path.strip_prefix(FOLDER)
                    .and_then(|rest| rest.strip_prefix('/'))
                    .filter(|rest| !rest.is_empty())
                    .map_or_else(|| format!("../{path}"), str::to_owned)
            }
            _ => target.to_owned(),
        }
    }

    /// For each file, the links to rewrite, and the link definitions that it needs from elsewhere.
    fn relink(&self, document: &Document) -> (FxHashMap<Home, Vec<Replacement>>, FxHashMap<Home, Vec<String>>) {
        let (body, base) = (document.body(), document.frontmatter().body_start);
        let (mut links, mut borrowed) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        let mut rewrite = |span: &Span, after: &str, target: &str| {
            let (home, written) = (self.of(base + span.start), &body[span.clone()]);
            let place =
                written.rfind(after).and_then(|start| Some(base + span.start + start + written[start..].find(target)?));
            let new = self.target(target, home);
            links
                .entry(home)
                .or_default()
                .extend(place.filter(|_| new != target).map(|at| (at..at + target.len(), new)));
        };
        let parser = Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES);
        let mut defined_in = FxHashMap::default();
        for (label, definition) in parser.reference_definitions().iter() {
            rewrite(&definition.span, "]:", &definition.dest);
            defined_in.insert(label.to_lowercase(), self.of(base + definition.span.start));
        }
        for (event, span) in parser.into_offset_iter() {
            let Event::Start(Tag::Link { link_type, dest_url, id, .. } | Tag::Image { link_type, dest_url, id, .. }) =
                event
            else {
                continue;
            };
            let home = self.of(base + span.start);
            if link_type == LinkType::Inline {
                rewrite(&span, "](", &dest_url);
            } else if defined_in.get(&id.to_lowercase()).is_some_and(|defined| *defined != home) {
                let (lines, line) =
                    (borrowed.entry(home).or_default(), format!("[{id}]: <{}>", self.target(&dest_url, home)));
                lines.extend((!lines.contains(&line)).then_some(line));
            }
        }
        (links, borrowed)
    }
}
