//! Which sections to move: the plainest look-up material, in as few files as will do.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::Move;
use super::candidates::{self, Candidate, Candidates, Rank};
use super::ties::{Context, Tie};
use super::titles::Meaning;
use crate::skill::Document;
use crate::text;

const MAX_FILES: usize = 4;
/// Both are shares of the limit: what a body should have left to grow by, and the shortest file
/// worth opening.
const ROOM_PERCENT: usize = 5;
const SHORTEST_FILE_PERCENT: usize = 4;

/// Why there is no fix.
pub(super) struct Refusal {
    /// The most lines that a few files could take.
    pub movable_lines: usize,
    pub ties: BTreeSet<Tie>,
}

/// In lines.
#[derive(Clone, Copy)]
struct Goal {
    limit: usize,
    excess: usize,
}

/// Moves that leave at most `max_lines`, in the body's order. Their `file_name`s are still the
/// titles to name them for.
pub(super) fn choose(
    document: &Document,
    max_lines: usize,
    context: &Context,
) -> Result<Vec<Move>, Refusal> {
    let excess = document.outline().line_count.saturating_sub(max_lines);
    let at_best = by_titles_alone(document);
    if at_best.movable_lines < excess && !at_best.ties.is_empty() {
        return Err(at_best);
    }
    let found = candidates::find(document, context);
    let Some(mut moves) = surest_moves(
        &found,
        Goal {
            limit: max_lines,
            excess,
        },
    ) else {
        let largest = largest(&found.topics, Rank::Neutral);
        let movable_lines = largest.iter().map(|topic| topic.saving).sum();
        return Err(Refusal {
            movable_lines,
            ties: found.ties,
        });
    };
    moves.sort_by_key(|one| one.titles.start);
    Ok(moves)
}

/// The most that could move: the longest stretches between tied sections. It spares the longest
/// bodies a full parse.
fn by_titles_alone(document: &Document) -> Refusal {
    let (text, outline) = (&*document.text, document.outline());
    let (mut stretches, mut ties) = (Vec::new(), BTreeSet::new());
    let mut loose_since = Some(outline.span.start);
    for heading in &outline.headings {
        let tie = match heading.level {
            1 => None,
            2 => Meaning::of(&text[heading.title.clone()]).tie,
            _ => continue,
        };
        let Some(tie) = tie else {
            loose_since.get_or_insert(heading.start);
            continue;
        };
        ties.insert(tie);
        if let Some(start) = loose_since.take() {
            stretches.push(text::line_ends_in(&text[start..heading.start]));
        }
    }
    if let Some(start) = loose_since {
        stretches.push(text::line_ends_in(&text[start..]));
    }
    stretches.sort_unstable();
    let movable_lines = stretches.iter().rev().take(MAX_FILES).sum();
    Refusal {
        movable_lines,
        ties,
    }
}

fn surest_moves(found: &Candidates, goal: Goal) -> Option<Vec<Move>> {
    for least_sure in [
        Rank::LookUp,
        Rank::PartOfLookUp,
        Rank::Material,
        Rank::Neutral,
    ] {
        if let Some(moves) = pick(&found.topics, least_sure, goal) {
            return Some(moves);
        }
    }
    pick(&found.runs, Rank::Neutral, goal)
}

/// The smallest move that leaves the body room to grow; else the largest ones, until they are
/// enough.
fn pick(candidates: &[Candidate], least_sure: Rank, goal: Goal) -> Option<Vec<Move>> {
    let with_room = goal.excess + goal.limit * ROOM_PERCENT / 100;
    let enough_alone = candidates
        .iter()
        .filter(|one| one.rank <= least_sure && one.saving >= with_room);
    if let Some(alone) = enough_alone.min_by_key(|one| (one.rank, one.saving)) {
        return Some(vec![alone.proposal.clone()]);
    }
    let (mut moves, mut saved) = (Vec::new(), 0);
    for candidate in largest(candidates, least_sure) {
        if candidate.saving < goal.limit * SHORTEST_FILE_PERCENT / 100 {
            break;
        }
        moves.push(candidate.proposal.clone());
        saved += candidate.saving;
        if saved >= goal.excess {
            return Some(moves);
        }
    }
    None
}

/// As many as there may be files, the largest first.
fn largest(candidates: &[Candidate], least_sure: Rank) -> Vec<&Candidate> {
    let mut largest: Vec<_> = candidates
        .iter()
        .filter(|one| one.rank <= least_sure)
        .collect();
    largest.sort_by_key(|one| Reverse(one.saving));
    largest.truncate(MAX_FILES);
    largest
}
