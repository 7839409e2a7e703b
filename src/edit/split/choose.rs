//! Which sections to move: the plainest look-up material, in as few files as will do.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::sections::{self, Section, without_number};
use super::ties::{self, Content, Context, Tie};
use crate::hosts::conventions::is_prompt;
use crate::skill::Document;
use crate::skill::markdown::Markdown;
use crate::text::{self, Span};

const MAX_FILES: usize = 4;
/// A move leaves a heading, a link and two blank lines, and perhaps a rule with its blank line.
const STUB_LINES: usize = 4;
const RULE_LINES: usize = 2;
const DEEPEST_LEVEL: usize = 3;
const LONGEST_FILE_STEM: usize = 48;

/// Neighbouring sections that go into one file.
#[derive(Clone)]
pub struct Move {
    /// Their headings, by position among all.
    pub(super) titles: Range<usize>,
    /// The heading that stands for several sections. A single one keeps its own.
    pub(super) new_title: Option<String>,
    pub file_name: String,
}

/// Why there is no fix.
pub(super) struct Refusal {
    /// The most lines that a few files could take.
    pub movable_lines: usize,
    pub ties: Vec<&'static str>,
}

/// How sure it is that the model needs a section only now and then, surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    LookUp,
    PartOfLookUp,
    /// Mostly code and tables.
    Material,
    /// Prose that tells the model nothing to do.
    Neutral,
}

struct Candidate {
    one: Move,
    rank: Rank,
    /// The lines that the body loses.
    saving: usize,
}

struct Chooser<'a> {
    document: &'a Document,
    markdown: &'a Markdown,
    context: &'a Context<'a>,
    tangle: Option<usize>,
    /// From the first heading of a step to the last. What stands between them belongs to the steps.
    steps: Option<Span>,
    candidates: Vec<Candidate>,
    /// Runs of main sections, for a body that has only small ones.
    runs: Vec<Candidate>,
    ties: BTreeSet<Tie>,
}

/// Moves that leave at most `max_lines`, in the body's order. `is_taken` says which file names are in use.
pub(super) fn choose(
    document: &Document,
    max_lines: usize,
    context: &Context,
    is_taken: impl Fn(&str) -> bool,
) -> Result<Vec<Move>, Refusal> {
    let excess = document.outline().line_count.saturating_sub(max_lines);
    let at_best = by_titles_alone(document);
    if at_best.movable_lines < excess && !at_best.ties.is_empty() {
        return Err(at_best);
    }
    let markdown = &Markdown::of(document);
    let mut chooser = Chooser::new(document, markdown, context);
    chooser.visit(&main_sections(sections::of(&document.text, markdown)), None);
    let ranks = [
        Rank::LookUp,
        Rank::PartOfLookUp,
        Rank::Material,
        Rank::Neutral,
    ];
    let mut attempts = ranks
        .map(|rank| (&chooser.candidates, rank))
        .into_iter()
        .chain([(&chooser.runs, Rank::Neutral)]);
    let Some(mut moves) =
        attempts.find_map(|(candidates, rank)| pick(candidates, rank, excess, max_lines))
    else {
        let movable_lines = largest(&chooser.candidates, Rank::Neutral)
            .iter()
            .map(|one| one.saving)
            .sum();
        return Err(Refusal {
            movable_lines,
            ties: chooser.ties.iter().map(|tie| tie.in_words()).collect(),
        });
    };
    moves.sort_by_key(|one| one.titles.start);
    let mut used = FxHashSet::default();
    for one in &mut moves {
        let numbered = (2..).map(|number| format!("{}-{number}.md", one.file_name));
        let mut names = [format!("{}.md", one.file_name)]
            .into_iter()
            .chain(numbered);
        one.file_name = names
            .find(|name| !is_taken(name) && used.insert(name.clone()))
            .unwrap_or_default();
    }
    Ok(moves)
}

/// The most that could move: the longest stretches between tied sections. It spares the longest bodies a full parse.
fn by_titles_alone(document: &Document) -> Refusal {
    let (text, outline) = (&*document.text, document.outline());
    let lines_in = |span: Span| memchr::memchr_iter(b'\n', text[span].as_bytes()).count();
    let (mut stretches, mut ties) = (Vec::new(), BTreeSet::new());
    let mut open_since = Some(outline.span.start);
    for heading in outline.headings.iter().filter(|heading| heading.level <= 2) {
        let Some(tie) =
            ties::of_title(&text[heading.title.clone()], false).filter(|_| heading.level == 2)
        else {
            open_since.get_or_insert(heading.start);
            continue;
        };
        ties.insert(tie);
        stretches.extend(
            open_since
                .take()
                .map(|start| lines_in(start..heading.start)),
        );
    }
    stretches.extend(open_since.map(|start| lines_in(start..text.len())));
    stretches.sort_unstable();
    let movable_lines = stretches.iter().rev().take(MAX_FILES).sum();
    Refusal {
        movable_lines,
        ties: ties.iter().map(|tie| tie.in_words()).collect(),
    }
}

/// A first-level heading with sections under it is the title of the body, or of a part.
fn main_sections(outermost: Vec<Section>) -> Vec<Section> {
    let mut main = Vec::new();
    for (at, section) in outermost.into_iter().enumerate() {
        match section.level == 1 && (at == 0 || !section.children.is_empty()) {
            true => main.extend(section.children),
            false => main.push(section),
        }
    }
    main
}

/// The smallest move that leaves the body room to grow; else the largest ones, until they are enough.
fn pick(
    candidates: &[Candidate],
    least_sure: Rank,
    excess: usize,
    max_lines: usize,
) -> Option<Vec<Move>> {
    let roomy = candidates
        .iter()
        .filter(|one| one.rank <= least_sure && one.saving >= excess + max_lines / 20);
    if let Some(alone) = roomy.min_by_key(|one| (one.rank, one.saving)) {
        return Some(vec![alone.one.clone()]);
    }
    let (mut moves, mut saved) = (Vec::new(), 0);
    // A file of a few lines is not worth opening.
    for candidate in largest(candidates, least_sure)
        .into_iter()
        .filter(|one| one.saving >= max_lines / 25)
    {
        moves.push(candidate.one.clone());
        saved += candidate.saving;
        if saved >= excess {
            return Some(moves);
        }
    }
    None
}

fn largest(candidates: &[Candidate], least_sure: Rank) -> Vec<&Candidate> {
    let mut largest: Vec<_> = candidates
        .iter()
        .filter(|one| one.rank <= least_sure)
        .collect();
    largest.sort_by_key(|one| std::cmp::Reverse(one.saving));
    largest.truncate(MAX_FILES);
    largest
}

impl<'a> Chooser<'a> {
    fn new(document: &'a Document, markdown: &'a Markdown, context: &'a Context) -> Self {
        let steps: Vec<_> = markdown
            .titles
            .iter()
            .filter(|title| ties::is_step_label(&title.text))
            .collect();
        Self {
            document,
            markdown,
            context,
            tangle: sections::tangle_start(&document.text, markdown),
            steps: steps
                .first()
                .zip(steps.last())
                .map(|(first, last)| first.span.start..last.span.start),
            candidates: Vec::new(),
            runs: Vec::new(),
            ties: BTreeSet::new(),
        }
    }

    /// `parent` is a look-up section that cannot move as a whole, or `None` for the main sections.
    fn visit(&mut self, siblings: &[Section], parent: Option<&Section>) {
        let mut ranked = Vec::new();
        for section in siblings {
            let rank = self.rank(section, parent.is_some());
            if let Err(tie) = rank {
                self.ties.extend(tie);
                let title = self.title_of(section);
                if parent.is_none()
                    && ties::is_look_up_title(title)
                    && ties::of_title(title, false).is_none()
                {
                    self.visit(&section.children, Some(section));
                }
            }
            ranked.push((section, rank.ok()));
        }
        let are_neighbours = |a: &(&Section, Option<Rank>), b: &(&Section, Option<Rank>)| {
            a.1.is_some()
                && b.1.is_some()
                && a.0.level == b.0.level
                && a.0.span.end == b.0.span.start
        };
        let mut parts = Vec::new();
        for run in ranked.chunk_by(are_neighbours) {
            let Some(rank) = run.iter().filter_map(|(_, rank)| *rank).max() else {
                continue;
            };
            let whole = self.candidate(run[0].0, run[run.len() - 1].0, rank, parent);
            if parent.is_some() {
                parts.push(whole);
                continue;
            }
            self.runs.push(whole);
            for (section, rank) in run {
                self.candidates
                    .extend(rank.map(|rank| self.candidate(section, section, rank, None)));
            }
        }
        // One topic is not spread over several files.
        self.candidates
            .extend(parts.into_iter().max_by_key(|part| part.saving));
    }

    /// The error is what ties the section down, if that has a name.
    fn rank(&self, section: &Section, is_in_look_up: bool) -> Result<Rank, Option<Tie>> {
        let title = self.title_of(section);
        if section.level > DEEPEST_LEVEL {
            return Err(None);
        }
        if self.tangle.is_some_and(|start| start < section.span.end) {
            return Err(Some(Tie::Markup));
        }
        if let Some(tie) = self.tie_of_titles(section, is_in_look_up) {
            return Err(Some(tie));
        }
        let is_look_up = ties::is_look_up_title(title);
        if !is_look_up
            && self
                .steps
                .as_ref()
                .is_some_and(|steps| steps.contains(&section.span.start))
        {
            return Err(Some(Tie::Steps));
        }
        let Content {
            tie,
            lines,
            material,
            is_foreign,
        } = ties::content(self.document, self.markdown, &section.span, self.context);
        match tie {
            Some(tie) => Err(Some(tie)),
            None if is_in_look_up => Ok(Rank::PartOfLookUp),
            None if is_look_up => Ok(Rank::LookUp),
            None if is_foreign => Err(None),
            None if material * 5 >= lines * 3 => Ok(Rank::Material),
            None if !ties::gives_advice(&self.document.text, self.markdown, &section.span) => {
                Ok(Rank::Neutral)
            }
            None => Err(Some(Tie::Instructions)),
        }
    }

    fn tie_of_titles(&self, section: &Section, is_in_look_up: bool) -> Option<Tie> {
        let title = self.title_of(section);
        let is_look_up = is_in_look_up || ties::is_look_up_title(title);
        ties::of_title(title, is_in_look_up).or_else(|| {
            section
                .children
                .iter()
                .find_map(|child| self.tie_of_titles(child, is_look_up))
        })
    }

    fn title_of(&self, section: &Section) -> &'a str {
        &self.markdown.titles[section.titles.start].text
    }

    fn candidate(
        &self,
        first: &Section,
        last: &Section,
        rank: Rank,
        parent: Option<&Section>,
    ) -> Candidate {
        let new_title = match parent {
            _ if first.titles == last.titles => None,
            Some(parent) if first.titles.start == parent.titles.start + 1 => Some(format!(
                "{} and others",
                without_number(self.title_of(first))
            )),
            Some(parent) => Some(format!("More {}", without_number(self.title_of(parent)))),
            None => Some("Reference".to_owned()),
        };
        let named_for = if new_title.is_some() {
            parent
        } else {
            Some(first)
        };
        let file_name = file_stem(named_for.map_or("", |section| self.title_of(section)));
        let text = &self.document.text[first.span.start..last.span.end];
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count();
        let stub_lines = STUB_LINES
            + if text.trim_end().ends_with("---") {
                RULE_LINES
            } else {
                0
            };
        let one = Move {
            titles: first.titles.start..last.titles.end,
            new_title,
            file_name,
        };
        Candidate {
            one,
            rank,
            saving: lines.saturating_sub(stub_lines),
        }
    }
}

/// The title's words, without a number before them or a remark in brackets after them.
fn file_stem(title: &str) -> String {
    let title = without_number(title)
        .split(" (")
        .next()
        .unwrap_or_default()
        .to_lowercase()
        .replace(['\'', '’'], "");
    let mut stem = String::new();
    for word in title
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        if !stem.is_empty() && stem.len() + word.len() >= LONGEST_FILE_STEM {
            break;
        }
        stem.extend([
            if stem.is_empty() { "" } else { "-" },
            text::char_prefix(word, LONGEST_FILE_STEM),
        ]);
    }
    // A host would take a file of such a name for something else.
    let is_reserved = matches!(&*stem, "" | "skill" | "skills") || is_prompt(&format!("{stem}.md"));
    if is_reserved {
        "reference".to_owned()
    } else {
        stem
    }
}
