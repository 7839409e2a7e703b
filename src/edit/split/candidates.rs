//! The sections that could move out of a body, and how sure it is of each that it is only looked
//! up.

use std::collections::BTreeSet;

use super::Move;
use super::sections::{self, Section, without_number};
use super::ties::{self, Context, Tie};
use super::titles::Meaning;
use crate::skill::Document;
use crate::skill::markdown::Markdown;
use crate::text::{self, Span};

/// A move leaves a heading, a link and two blank lines, and perhaps a rule with its blank line.
const STUB_LINES: usize = 4;
const RULE_LINES: usize = 2;
const DEEPEST_LEVEL: usize = 3;
/// With this share of its lines in code and tables, a section is material.
const MATERIAL_PERCENT: usize = 60;

/// How sure it is that the model needs a section only now and then, surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    LookUp,
    PartOfLookUp,
    /// Mostly code and tables.
    Material,
    /// Prose that tells the model nothing to do.
    Neutral,
}

pub(super) struct Candidate {
    pub proposal: Move,
    pub rank: Rank,
    /// The lines that the body loses.
    pub saving: usize,
}

#[derive(Default)]
pub(super) struct Candidates {
    /// Main sections, and the best part of each look-up section that cannot move whole.
    pub topics: Vec<Candidate>,
    /// Runs of neighbouring main sections, for a body that has only small ones.
    pub runs: Vec<Candidate>,
    /// What keeps the other sections where they are.
    pub ties: BTreeSet<Tie>,
}

/// A section that can move.
struct Loose<'s> {
    section: &'s Section,
    rank: Rank,
}

struct Search<'a> {
    document: &'a Document,
    markdown: &'a Markdown,
    context: &'a Context<'a>,
    /// Of each title.
    meanings: Vec<Meaning>,
    /// From here on, the fences are not to be trusted.
    tangle: Option<usize>,
    /// From the first heading of a step to the last. What stands between them belongs to the
    /// steps.
    steps: Span,
    found: Candidates,
}

pub(super) fn find(document: &Document, context: &Context) -> Candidates {
    let markdown = &Markdown::of(document);
    let tangle = sections::tangle_start(&document.text, markdown);
    let meanings: Vec<_> = markdown
        .titles
        .iter()
        .map(|title| Meaning::of(&title.text))
        .collect();
    let mut search = Search {
        document,
        markdown,
        context,
        tangle,
        steps: span_of_steps(markdown, &meanings),
        meanings,
        found: Candidates::default(),
    };
    let outermost = sections::of(&document.text, markdown, tangle);
    search.visit_main_sections(&main_sections(outermost));
    search.found
}

fn span_of_steps(markdown: &Markdown, meanings: &[Meaning]) -> Span {
    let titles = markdown.titles.iter().zip(meanings);
    let steps = titles.filter(|(_, meaning)| meaning.is_step_label);
    let mut starts = steps.map(|(title, _)| title.span.start);

    let first = starts.next().unwrap_or(0);
    first..starts.next_back().unwrap_or(first)
}

/// A first-level heading with sections under it is the title of the body, or of a part.
fn main_sections(outermost: Vec<Section>) -> Vec<Section> {
    let mut main = Vec::new();
    for (at, section) in outermost.into_iter().enumerate() {
        if section.level == 1 && (at == 0 || !section.children.is_empty()) {
            main.extend(section.children);
        } else {
            main.push(section);
        }
    }
    main
}

fn are_neighbours(a: &Loose, b: &Loose) -> bool {
    a.section.level == b.section.level && a.section.span.end == b.section.span.start
}

impl<'a> Search<'a> {
    fn visit_main_sections(&mut self, sections: &[Section]) {
        let mut loose = Vec::new();
        for section in sections {
            match self.rank_or_note_tie(section, None) {
                Some(rank) => loose.push(Loose { section, rank }),
                None => self.visit_parts_of(section),
            }
        }
        for run in loose.chunk_by(are_neighbours) {
            self.found.runs.push(self.candidate(run, None));
            for alone in run.chunks(1) {
                self.found.topics.push(self.candidate(alone, None));
            }
        }
    }

    /// A look-up section that cannot move as a whole may still lose some of its parts.
    fn visit_parts_of(&mut self, parent: &Section) {
        let meaning = self.meaning_of(parent);
        if !meaning.is_look_up || meaning.tie.is_some() {
            return;
        }
        let mut loose = Vec::new();
        for section in &parent.children {
            if let Some(rank) = self.rank_or_note_tie(section, Some(parent)) {
                loose.push(Loose { section, rank });
            }
        }
        // One topic is not spread over several files.
        let runs = loose.chunk_by(are_neighbours);
        let best = runs
            .map(|run| self.candidate(run, Some(parent)))
            .max_by_key(|run| run.saving);
        self.found.topics.extend(best);
    }

    fn rank_or_note_tie(&mut self, section: &Section, parent: Option<&Section>) -> Option<Rank> {
        self.rank(section, parent.is_some()).unwrap_or_else(|tie| {
            self.found.ties.insert(tie);
            None
        })
    }

    /// `None` for a section that stays for a reason not worth naming.
    fn rank(&self, section: &Section, is_in_look_up: bool) -> Result<Option<Rank>, Tie> {
        if section.level > DEEPEST_LEVEL {
            return Ok(None);
        }
        if self.tangle.is_some_and(|start| start < section.span.end) {
            return Err(Tie::Markup);
        }
        if let Some(tie) = self.tie_of_titles(section, is_in_look_up) {
            return Err(tie);
        }
        let is_look_up = self.meaning_of(section).is_look_up;
        if !is_look_up && self.steps.contains(&section.span.start) {
            return Err(Tie::Steps);
        }
        let content = ties::content(self.document, self.markdown, &section.span, self.context)?;
        if is_in_look_up {
            return Ok(Some(Rank::PartOfLookUp));
        }
        if is_look_up {
            return Ok(Some(Rank::LookUp));
        }
        if content.is_foreign {
            return Ok(None);
        }
        if content.material * 100 >= content.lines * MATERIAL_PERCENT {
            return Ok(Some(Rank::Material));
        }
        if ties::gives_advice(&self.document.text, self.markdown, &section.span) {
            return Err(Tie::Instructions);
        }
        Ok(Some(Rank::Neutral))
    }

    /// By its own title, or any below it.
    fn tie_of_titles(&self, section: &Section, is_in_look_up: bool) -> Option<Tie> {
        let meaning = self.meaning_of(section);
        let own = if is_in_look_up {
            meaning.tie_under_look_up
        } else {
            meaning.tie
        };

        if own.is_some() {
            return own;
        }
        let is_look_up = is_in_look_up || meaning.is_look_up;
        section
            .children
            .iter()
            .find_map(|child| self.tie_of_titles(child, is_look_up))
    }

    fn meaning_of(&self, section: &Section) -> Meaning {
        self.meanings[section.titles.start]
    }

    fn title_of(&self, section: &Section) -> &'a str {
        &self.markdown.titles[section.titles.start].text
    }

    /// `run` is one or more neighbours.
    fn candidate(&self, run: &[Loose], parent: Option<&Section>) -> Candidate {
        let (first, last) = (run[0].section, run[run.len() - 1].section);
        let (new_title, named_for) = match run {
            [_] => (None, Some(first)),
            _ => (Some(self.title_for_several(first, parent)), parent),
        };
        Candidate {
            proposal: Move {
                titles: first.titles.start..last.titles.end,
                new_title,
                file_name: named_for
                    .map_or("", |section| self.title_of(section))
                    .to_owned(),
            },
            rank: run
                .iter()
                .map(|loose| loose.rank)
                .fold(Rank::LookUp, Rank::max),
            saving: saving(&self.document.text[first.span.start..last.span.end]),
        }
    }

    fn title_for_several(&self, first: &Section, parent: Option<&Section>) -> String {
        let Some(parent) = parent else {
            return "Reference".to_owned();
        };
        let is_first_child = first.titles.start == parent.titles.start + 1;
        if is_first_child {
            format!("{} and others", without_number(self.title_of(first)))
        } else {
            format!("More {}", without_number(self.title_of(parent)))
        }
    }
}

fn saving(moved: &str) -> usize {
    let rule_lines = if moved.trim_end().ends_with("---") {
        RULE_LINES
    } else {
        0
    };
    text::line_ends_in(moved).saturating_sub(STUB_LINES + rule_lines)
}
