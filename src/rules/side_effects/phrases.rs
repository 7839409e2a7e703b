//! Recognising a sentence that announces or orders an outward action.

use super::Lexicon;
use super::lexicon::{Cue, Pattern, choices, is_unspaced};
use crate::skill::prose;
use crate::text::span_in;

/// An object counts up to this many words after its verb.
const REACH: usize = 7;

pub(super) struct Phrase<'a> {
    pub text: &'a str,
    pub pattern: Pattern,
    /// It says what the skill does, not when someone might want it.
    pub is_claim: bool,
}

pub(super) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let is_end = |at: &usize| match text.as_bytes()[*at] {
        0xE3 => text[*at..].starts_with('。'),
        _ => text[at + 1..].starts_with([' ', '\n']) && !text[..*at].ends_with("e.g"),
    };
    let ends = memchr::memchr3_iter(b'.', b';', 0xE3, text.as_bytes())
        .filter(is_end)
        .map(|at| text.ceil_char_boundary(at + 1))
        .chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end)..end])
        .filter(|sentence| !sentence.trim().is_empty())
}

/// The acting phrases of one sentence: verbs that start a clause, with an object if they need one.
pub(super) fn find<'a>(lexicon: &Lexicon, sentence: &'a str, found: &mut Vec<Phrase<'a>>) {
    if is_unspaced(sentence) {
        find_unspaced(lexicon, sentence, found);
    }
    let (mut starts_clause, mut is_claim, mut previous_end) = (true, true, 0);
    let mut earlier = ["", ""];
    for word in prose::words(sentence) {
        let span = span_in(sentence, word);
        let gap = &sentence[std::mem::replace(&mut previous_end, span.end)..span.start];
        starts_clause |= gap != " "
            && gap.contains([',', ':', '"', '“', '—', '–', '→', '/', '&', '+', '?', '!']);
        // "Use to deploy" says what the skill does; "ready to deploy" does not.
        let is_only_a_purpose =
            earlier[1] == "to" && !prose::is_among(earlier[0], "use used skill");
        let known = lexicon.word(word);
        let verb = starts_clause
            .then(|| {
                known
                    .filter(|known| !known.patterns.is_empty())
                    .or_else(|| lexicon.word(word.strip_suffix('s')?))
            })
            .flatten();
        let ends = verb
            .into_iter()
            .flat_map(|verb| &verb.patterns)
            .filter_map(|pattern| {
                Some((
                    object_end(lexicon, &sentence[span.end..], pattern.rest)?,
                    *pattern,
                ))
            });
        found.extend(
            ends.min_by_key(|(end, _)| (*end == 0, *end))
                .map(|(end, pattern)| Phrase {
                    text: &sentence[span.start..span.end + end],
                    pattern,
                    is_claim: is_claim && !is_only_a_purpose,
                }),
        );
        earlier = [earlier[1], word];
        let is = |cue| known.is_some_and(|known| known.is(cue));
        if is(Cue::Stops) {
            return;
        }
        (starts_clause, is_claim) = (is(Cue::Leads), is_claim && !is(Cue::Conditions));
    }
}

/// Where one of `objects` ends in the rest of the clause. A verb that needs none must not be a noun, as in "commit message".
fn object_end(lexicon: &Lexicon, rest: &str, objects: &str) -> Option<usize> {
    let clause = rest[..rest.floor_char_boundary(200)]
        .split([',', ';', '—', '(', '"', '”'])
        .next()
        .unwrap_or(rest);
    let mut words = prose::words(clause).take(REACH).peekable();
    let is_object = |word: &str| {
        choices(objects).any(|object| {
            [word, word.strip_suffix('s').unwrap_or(word)]
                .iter()
                .any(|word| word.eq_ignore_ascii_case(object))
        })
    };
    let is_topic = |word: &str| lexicon.is(word, Cue::Topics) && !is_object(word);
    let is_compound = |end: usize| {
        clause[end..]
            .strip_prefix(' ')
            .and_then(|after| prose::words(after).next())
            .is_some_and(is_topic)
    };
    if objects.is_empty() {
        return (!is_compound(0)).then_some(0);
    }
    while let Some(word) = words.next() {
        let pair = words
            .peek()
            .map(|next| &clause[span_in(clause, word).start..span_in(clause, next).end]);
        if let Some(object) = pair
            .into_iter()
            .chain([word])
            .find(|words| is_object(words))
        {
            return Some(span_in(clause, object).end).filter(|end| !is_compound(*end));
        }
        if lexicon.is(word, Cue::Breaks) || lexicon.is(word, Cue::Topics) {
            return None;
        }
    }
    None
}

/// In Chinese, Japanese and Korean a verb counts anywhere in a sentence that also has its object.
fn find_unspaced<'a>(lexicon: &Lexicon, sentence: &'a str, found: &mut Vec<Phrase<'a>>) {
    if lexicon
        .unspaced_cues(Cue::Stops)
        .any(|stop| sentence.contains(stop))
    {
        return;
    }
    for (verbs, pattern) in &lexicon.unspaced {
        let has_object = pattern.rest.is_empty()
            || choices(pattern.rest).any(|object| sentence.contains(object));
        let is_topic = |(at, verb): &(usize, &str)| {
            lexicon
                .unspaced_cues(Cue::Topics)
                .any(|topic| sentence[at + verb.len()..].trim_start().starts_with(topic))
        };
        let verb = choices(verbs)
            .flat_map(|verb| sentence.match_indices(verb))
            .find(|verb| has_object && !is_topic(verb));
        found.extend(verb.map(|(_, text)| Phrase {
            text,
            pattern: *pattern,
            is_claim: true,
        }));
    }
}
