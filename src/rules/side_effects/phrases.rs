//! Recognising a sentence that announces or orders an outward action.

use super::Lexicon;
use super::lexicon::{Pattern, with_lowercase};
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
    let is_end = |(at, mark): &(usize, &str)| mark.len() > 1 || text[at + 1..].starts_with([' ', '\n']) && !text[..*at].ends_with("e.g");
    let ends = text.match_indices(['.', ';', '!', '?', '。', '；']).filter(is_end).map(|(at, mark)| at + mark.len()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end)..end]).filter(|sentence| !sentence.trim().is_empty())
}

/// The acting phrases of one sentence: verbs that start a clause, with an object if they need one.
pub(super) fn find<'a>(lexicon: &Lexicon, sentence: &'a str, found: &mut Vec<Phrase<'a>>) {
    if sentence.bytes().any(|byte| byte >= 0xE3) {
        find_unspaced(lexicon, sentence, found);
    }
    let (mut starts_clause, mut is_claim, mut previous_end) = (true, true, 0);
    let (leads, stops, conditions) = (lexicon.words("leads"), lexicon.words("stops"), lexicon.words("conditions"));
    for word in prose::words(sentence) {
        let span = span_in(sentence, word);
        starts_clause |= sentence[previous_end..span.start].contains([',', ':', '"', '“', '—', '–', '→', '/', '&', '+']);
        previous_end = span.end;
        let is_stop = with_lowercase(word, |word| {
            let patterns = starts_clause.then(|| lexicon.phrases.get(word).or_else(|| lexicon.phrases.get(word.strip_suffix('s')?))).flatten();
            let ends = patterns.into_iter().flatten().filter_map(|pattern| Some((object_end(lexicon, &sentence[span.end..], pattern.rest)?, *pattern)));
            found.extend(ends.min_by_key(|(end, _)| (*end == 0, *end)).map(|(end, pattern)| Phrase { text: &sentence[span.start..span.end + end], pattern, is_claim }));
            starts_clause = leads.contains(word);
            is_claim &= !conditions.contains(word);
            stops.contains(word)
        });
        if is_stop {
            return;
        }
    }
}

/// Where one of `objects` ends in the rest of the clause. A verb that needs none must not be a noun, as in "commit message".
fn object_end(lexicon: &Lexicon, rest: &str, objects: &str) -> Option<usize> {
    let clause = rest.split([',', ';', '—', '(', '"', '”']).next().unwrap_or(rest);
    let mut words = prose::words(clause).take(REACH).peekable();
    let is_object = |word: &str| objects.split('|').any(|object| word == object || word.strip_suffix('s') == Some(object));
    let is_topic = |word: &str| lexicon.is(word, "topics") && !with_lowercase(word, is_object);
    let is_compound = |end: usize| clause[end..].strip_prefix(' ').and_then(|after| prose::words(after).next()).is_some_and(is_topic);
    if objects.is_empty() {
        return (!is_compound(0)).then_some(0);
    }
    while let Some(word) = words.next() {
        let pair = words.peek().map(|next| &clause[span_in(clause, word).start..span_in(clause, next).end]);
        if let Some(object) = pair.into_iter().chain([word]).find(|words| with_lowercase(words, is_object)) {
            return Some(span_in(clause, object).end).filter(|end| !is_compound(*end));
        }
        if lexicon.is(word, "breaks") || lexicon.is(word, "topics") {
            return None;
        }
    }
    None
}

/// In Chinese, Japanese and Korean a verb counts anywhere in a sentence that also has its object.
fn find_unspaced<'a>(lexicon: &Lexicon, sentence: &'a str, found: &mut Vec<Phrase<'a>>) {
    if lexicon.words("stops").iter().any(|stop| !stop.is_ascii() && sentence.contains(stop)) {
        return;
    }
    for (verbs, pattern) in &lexicon.unspaced {
        let has_object = pattern.rest.is_empty() || pattern.rest.split('|').any(|object| sentence.contains(object));
        let is_topic = |(at, verb): &(usize, &str)| lexicon.words("topics").iter().any(|topic| !topic.is_ascii() && sentence[at + verb.len()..].trim_start().starts_with(topic));
        let verb = verbs.split('|').flat_map(|verb| sentence.match_indices(verb)).find(|verb| has_object && !is_topic(verb));
        found.extend(verb.map(|(_, text)| Phrase { text, pattern: *pattern, is_claim: true }));
    }
}
