//! Recognising a sentence that announces or orders an outward action.

use super::Lexicon;
use super::lexicon::{Cue, Pattern, Word, choices, is_unspaced};
use crate::skill::prose;
use crate::text::span_in;

/// An object counts up to this many words after its verb.
const OBJECT_REACH: usize = 7;
const SUBJECT_REACH: usize = 3;
const LONGEST_CLAUSE: usize = 200;
const CLAUSE_STARTS: [char; 12] = [',', ':', '"', '“', '—', '–', '→', '/', '&', '+', '?', '!'];
const CLAUSE_ENDS: [char; 6] = [',', ';', '—', '(', '"', '”'];
const WIDE_STOP: &str = "。";

pub(super) struct Phrase<'a> {
    /// From the verb to its object.
    pub text: &'a str,
    pub pattern: &'a Pattern,
    /// It says what the skill does, not when someone might want it.
    pub is_claim: bool,
}

pub(super) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let marks = memchr::memchr3_iter(b'.', b';', WIDE_STOP.as_bytes()[0], text.as_bytes());
    let ends = marks
        .filter(|at| ends_sentence(text, *at))
        .map(|at| text.ceil_char_boundary(at + 1));
    let mut next_start = 0;
    let sentences = ends.chain([text.len()]).map(move |end| {
        let sentence = &text[next_start..end];
        next_start = end;
        sentence
    });
    sentences.filter(|sentence| !sentence.trim().is_empty())
}

fn ends_sentence(text: &str, mark: usize) -> bool {
    if !text.as_bytes()[mark].is_ascii() {
        return text[mark..].starts_with(WIDE_STOP);
    }
    text[mark + 1..].starts_with([' ', '\n']) && !text[..mark].ends_with("e.g")
}

/// The acting phrases of one sentence: verbs that start a clause, with an object if they need one.
pub(super) fn find<'a>(lexicon: &'a Lexicon, sentence: &'a str) -> Vec<Phrase<'a>> {
    let mut found = if is_unspaced(sentence) {
        find_unspaced(lexicon, sentence)
    } else {
        Vec::new()
    };
    let mut starts_clause = true;
    let mut is_after_condition = has_another_subject(lexicon, sentence);
    let mut last_two = ["", ""];
    let mut last_end = 0;
    for word in prose::words(sentence) {
        let span = span_in(sentence, word);
        let gap = &sentence[last_end..span.start];
        let known = lexicon.word(word);
        if (starts_clause || (gap != " " && gap.contains(CLAUSE_STARTS)))
            && let Some(verb) = as_verb(lexicon, word, known)
            && let Some((length, pattern)) = nearest_object(lexicon, verb, &sentence[span.end..])
        {
            let is_claim = !is_after_condition && !is_only_a_purpose(last_two);
            found.push(Phrase {
                text: &sentence[span.start..span.end + length],
                pattern,
                is_claim,
            });
        }
        let is = |cue| known.is_some_and(|known| known.is(cue));
        if is(Cue::Stops) {
            break;
        }
        starts_clause = is(Cue::Leads);
        is_after_condition |= is(Cue::Conditions);
        last_two = [last_two[1], word];
        last_end = span.end;
    }
    found
}

/// "The service then publishes a grade" is no claim about the skill.
fn has_another_subject(lexicon: &Lexicon, sentence: &str) -> bool {
    let mut words = prose::words(sentence);
    words
        .next()
        .is_some_and(|first| prose::is_among(first, "the each their"))
        && !words
            .take(SUBJECT_REACH)
            .any(|word| lexicon.is(word, Cue::Subjects))
}

/// "Use to deploy" says what the skill does; "ready to deploy" does not.
fn is_only_a_purpose([earlier, last]: [&str; 2]) -> bool {
    last == "to" && !prose::is_among(earlier, "use used skill")
}

/// "Deploys" is the verb "deploy".
fn as_verb<'l>(lexicon: &'l Lexicon, word: &str, known: Option<&'l Word>) -> Option<&'l Word> {
    match known {
        Some(known) if !known.patterns.is_empty() => Some(known),
        _ => lexicon.word(word.strip_suffix('s')?),
    }
}

/// The pattern whose object comes soonest in `rest`, and where that ends. One that needs no object
/// comes last.
fn nearest_object<'l>(
    lexicon: &Lexicon,
    verb: &'l Word,
    rest: &str,
) -> Option<(usize, &'l Pattern)> {
    let matching = verb
        .patterns
        .iter()
        .filter_map(|pattern| Some((object_end(lexicon, rest, &pattern.rest)?, pattern)));
    matching.min_by_key(|(end, _)| (*end == 0, *end))
}

/// Where one of `objects` ends in the rest of the clause; 0 if the verb needs none.
fn object_end(lexicon: &Lexicon, rest: &str, objects: &str) -> Option<usize> {
    let rest = &rest[..rest.floor_char_boundary(LONGEST_CLAUSE)];
    let clause = rest.split(CLAUSE_ENDS).next().unwrap_or(rest);
    let end = if objects.is_empty() {
        0
    } else {
        span_in(clause, find_object(lexicon, clause, objects)?).end
    };
    // In "commit message" and "release notes", the first word is neither a verb nor its object.
    let next_word = clause[end..]
        .strip_prefix(' ')
        .and_then(|after| prose::words(after).next());
    let is_compound =
        next_word.is_some_and(|word| lexicon.is(word, Cue::Topics) && !is_object(word, objects));
    (!is_compound).then_some(end)
}

/// An object has one word or two.
fn find_object<'a>(lexicon: &Lexicon, clause: &'a str, objects: &str) -> Option<&'a str> {
    let mut words = prose::words(clause).take(OBJECT_REACH).peekable();
    while let Some(word) = words.next() {
        let pair = words
            .peek()
            .map(|next| &clause[span_in(clause, word).start..span_in(clause, next).end]);
        if let Some(object) = pair
            .into_iter()
            .chain([word])
            .find(|words| is_object(words, objects))
        {
            return Some(object);
        }
        if lexicon.is(word, Cue::Breaks) || lexicon.is(word, Cue::Topics) {
            return None;
        }
    }
    None
}

fn is_object(words: &str, objects: &str) -> bool {
    let singular = words.strip_suffix('s').unwrap_or(words);
    choices(objects)
        .any(|object| words.eq_ignore_ascii_case(object) || singular.eq_ignore_ascii_case(object))
}

/// In Chinese, Japanese and Korean a verb counts anywhere in a sentence that also has its object.
fn find_unspaced<'a>(lexicon: &'a Lexicon, sentence: &'a str) -> Vec<Phrase<'a>> {
    let mut found = Vec::new();
    if lexicon
        .unspaced_cues(Cue::Stops)
        .any(|stop| sentence.contains(stop))
    {
        return found;
    }
    for (verbs, pattern) in &lexicon.unspaced_verbs {
        let has_object = pattern.rest.is_empty()
            || choices(&pattern.rest).any(|object| sentence.contains(object));
        if !has_object {
            continue;
        }
        let mut uses = choices(verbs).flat_map(|verb| sentence.matches(verb));
        if let Some(text) = uses.find(|verb| !is_followed_by_topic(lexicon, sentence, verb)) {
            found.push(Phrase {
                text,
                pattern,
                is_claim: true,
            });
        }
    }
    found
}

fn is_followed_by_topic(lexicon: &Lexicon, sentence: &str, verb: &str) -> bool {
    let after = sentence[span_in(sentence, verb).end..].trim_start();
    lexicon
        .unspaced_cues(Cue::Topics)
        .any(|topic| after.starts_with(topic))
}
