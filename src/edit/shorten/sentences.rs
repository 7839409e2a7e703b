//! A description's sentences, what each is for, and the places at which one can end early.

use unicode_segmentation::UnicodeSegmentation;

use crate::skill::prose;

const ENDS: [char; 7] = ['.', '!', '?', '。', '！', '？', '।'];
const ABBREVIATIONS: [&str; 7] = ["e.g.", "i.e.", "vs.", "incl.", "approx.", "cf.", "z.B."];
/// A sentence cut any shorter says nothing.
const SHORTEST_CUT: usize = 40;

/// A sentence that goes on with one of these would mean something else without its end.
const QUALIFIERS: &str = "unless except instead but only provided otherwise";

/// In lower case. The first is the usual one.
const TRIGGER_MARKS: &[&str] = &[
    "use when",
    "use this",
    "use it ",
    "use for",
    "use if",
    "use to ",
    "use on ",
    "use before",
    "use after",
    "use during",
    "use proactively",
    "use only",
    "be used",
    "used when",
    "useful when",
    "useful for",
    "trigger",
    "invoke",
    "activate",
    "applies when",
    "apply when",
    "load when",
    "load before",
    "load for",
    "load this",
    "read when",
    "read before",
    "run when",
    "run before",
    "run after",
    "whenever",
    "when the user",
    "when a user",
    "when user",
    "when you",
    "when asked",
    "when to use",
    "if the user",
    "cuando",
    "lorsque",
    "à utiliser",
    "quando",
    "quand ",
    "wenn ",
    "когда",
    "触发",
    "当用户",
    "时使用",
    "适用于",
    "使用场景",
    "トリガー",
    "前に",
    "際に",
    "とき",
    "場合",
    "時に",
    "트리거",
    "사용한다",
    "사용하세요",
    "때",
    "경우",
];
const BOUNDARY_MARKS: &[&str] = &[
    "do not",
    "don't",
    "not for",
    "never ",
    "skip ",
    "does not",
    "not when",
    "not to be",
    "instead",
    "不适用",
    "不要",
    "不用于",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    /// It says when to use the skill.
    Trigger,
    /// It says when not to.
    Boundary,
    Detail,
    Example,
}

/// Each with the white space that follows it. A list, a quote and an `<example>` are never parted.
pub(super) fn split(text: &str) -> Vec<&str> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for (at, character) in outside_brackets(text) {
        let end = at + character.len_utf8();
        let next = text.len() - text[end..].trim_start().len();
        if end > start
            && next < text.len()
            && ends_sentence(&text[start..end], &text[end..next], &text[next..])
        {
            sentences.push(&text[start..next]);
            start = next;
        }
    }
    sentences.push(&text[start..]);
    sentences
}

fn ends_sentence(sentence: &str, gap: &str, rest: &str) -> bool {
    if sentence.ends_with(char::is_whitespace)
        || prose::list_item(text_start(rest)).is_some() && gap.contains('\n')
    {
        return false;
    }
    if sentence.ends_with("</example>")
        || (rest.starts_with("<example") && !sentence.ends_with(':'))
    {
        return true;
    }
    let bare = sentence.trim_end_matches(['"', '\'', ')', '”', '*']);
    if !bare.ends_with(ENDS) {
        return gap.contains('\n')
            && !bare.ends_with([':', ',', '：'])
            && rest.starts_with(char::is_uppercase)
            && is_whole_line(sentence, gap);
    }
    let last_word = bare.rsplit([' ', '\n', '(']).next().unwrap_or(bare);
    let is_list_number =
        last_word.len() == 2 && last_word.starts_with(|first: char| first.is_ascii_digit());
    let is_wide_stop = !bare.ends_with(['.', '!', '?']);
    is_wide_stop
        || (!gap.is_empty()
            && !ABBREVIATIONS.contains(&last_word)
            && !is_list_number
            && !rest.starts_with(|first: char| {
                first.is_lowercase() || matches!(first, '/' | '|' | ',' | ';')
            }))
}

fn text_start(text: &str) -> &str {
    &text[..text.floor_char_boundary(12)]
}

/// A paragraph or a list ends here. Any other line break may only be where the text was wrapped.
fn is_whole_line(sentence: &str, gap: &str) -> bool {
    gap.matches('\n').count() > 1
        || sentence
            .lines()
            .next_back()
            .and_then(prose::list_item)
            .is_some()
}

/// The characters that stand in no bracket, quote or example, and the ones that close those.
fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    /// What is not closed within this many bytes was no opening.
    const REACH: usize = 1500;
    let mut closes_at = 0;
    text.char_indices().filter(move |&(at, character)| {
        if at > closes_at || at == 0 {
            let is_word_start = !text[..at].ends_with(char::is_alphanumeric);
            let closer = match character {
                '(' => ")",
                '（' => "）",
                '「' => "」",
                '“' => "”",
                '"' => "\"",
                '`' => "`",
                '\'' if is_word_start => "'",
                '<' if text[at..].starts_with("<example") => "</example>",
                _ => return true,
            };
            let after = at + character.len_utf8();
            let near = &text[after..text.floor_char_boundary(after + REACH)];
            let is_apostrophe = |found: usize| {
                closer == "'" && near[found + 1..].starts_with(char::is_alphanumeric)
            };
            if let Some((found, _)) = near
                .match_indices(closer)
                .find(|(found, _)| !is_apostrophe(*found))
            {
                closes_at = text.floor_char_boundary(after + found + closer.len() - 1);
            }
        }
        at >= closes_at
    })
}

pub(super) fn purpose(sentence: &str) -> Purpose {
    let lower = sentence.to_lowercase();
    if lower.starts_with("example") || lower.contains("<example") {
        return Purpose::Example;
    }
    let boundary = BOUNDARY_MARKS
        .iter()
        .filter_map(|mark| lower.find(mark))
        .min();
    match (trigger_mark(&lower), boundary) {
        (Some((trigger, _)), Some(boundary)) if boundary < trigger => Purpose::Boundary,
        (Some(_), _) => Purpose::Trigger,
        _ if lower.starts_with("when ") => Purpose::Trigger,
        (None, Some(_)) => Purpose::Boundary,
        (None, None) => Purpose::Detail,
    }
}

/// "IMPORTANT." or "Framework (free)." does not say what a skill does.
pub(super) fn is_label(sentence: &str) -> bool {
    let words = prose::words(sentence).count();
    (sentence.is_ascii() && words < 2 && sentence.len() < SHORTEST_CUT)
        || (sentence.ends_with(").") && words < 5)
}

/// Whether it is the trigger in so many words, and not a sentence that merely has "trigger" in it.
pub(super) fn plainness(sentence: &str) -> u8 {
    let lower = sentence.to_lowercase();
    match trigger_mark(&lower) {
        // "Also use when…" leans on an earlier trigger.
        _ if lower.starts_with("also ") => 1,
        _ if lower.contains(TRIGGER_MARKS[0]) => 3,
        Some((0..20, _)) => 2,
        _ if lower.contains("when") => 1,
        _ => 0,
    }
}

/// Where the words that announce a trigger start and end.
fn trigger_mark(lower: &str) -> Option<(usize, usize)> {
    let find = |mark: &&str| lower.find(mark).map(|at| (at, at + mark.len()));
    find(&TRIGGER_MARKS[0]).or_else(|| TRIGGER_MARKS.iter().filter_map(find).min())
}

/// The lengths at which the sentence still reads as a whole one, shortest first. A trigger keeps its first case.
pub(super) fn early_ends(sentence: &str) -> Vec<usize> {
    let mut breaks: Vec<_> = outside_brackets(sentence)
        .filter(|(at, _)| is_clause_break(&sentence[*at..]))
        .map(|(at, _)| at)
        .collect();
    breaks.dedup_by(|later, earlier| *later - *earlier < 3);
    let past_mark = trigger_mark(&sentence.to_ascii_lowercase())
        .filter(|_| plainness(sentence) > 0)
        .map_or(0, |(_, end)| end + 12);
    let clause = |number: usize| {
        let start = number.checked_sub(1).map_or(0, |before| breaks[before]);
        &sentence[start..breaks.get(number).copied().unwrap_or(sentence.len())]
    };
    let is_bare_word = |clause: &str| {
        prose::words(clause).count() <= 1 && clause.is_ascii() && !clause.contains(['"', '\'', '`'])
    };
    // In "create, edit, or merge PDFs", only the last verb has the object.
    let awaits_object = |number: usize| {
        let last_of_list = (number + 1..=breaks.len())
            .take(20)
            .map(clause)
            .find(|clause| !is_bare_word(clause));
        let is_in_list = is_bare_word(clause(number)) || is_bare_word(clause(number + 1));
        is_in_list
            && last_of_list
                .is_some_and(|last| starts_with_conjunction(last) && prose::words(last).count() > 2)
    };
    // After a dash or "including", one item alone would read as if it were the only one.
    let is_first_of_list = |number: usize| {
        let item = clause(number);
        let opens_list = (number > 0 && !item.starts_with([',', ';', '，', '、', '；', '\n']))
            || item.contains(": ")
            || prose::mentions(item, "including like such");
        opens_list && clause(number + 1).starts_with(',')
    };
    let last_qualified = (1..=breaks.len()).rfind(|number| is_qualifier(clause(*number)));
    let is_sound = |number: &usize| {
        let head = sentence[..breaks[*number]].trim_end();
        head.len() >= SHORTEST_CUT.max(past_mark)
            && !head.ends_with([':', '：'])
            && !leads_on(head)
            && !awaits_object(*number)
            && !is_first_of_list(*number)
            && last_qualified.is_none_or(|last| *number >= last)
            && !(*number == 0 && opens_with_condition(sentence))
    };
    (0..breaks.len())
        .filter(is_sound)
        .map(|number| breaks[number])
        .collect()
}

/// A word within quotes or brackets qualifies only what stands there.
fn is_qualifier(clause: &str) -> bool {
    let bare: String = outside_brackets(clause)
        .map(|(_, character)| character)
        .collect();
    prose::mentions(&bare, QUALIFIERS)
}

/// "For digests, use…" says nothing before its comma.
fn opens_with_condition(sentence: &str) -> bool {
    prose::words(sentence)
        .next()
        .is_some_and(|first| prose::is_among(first, "for if when given after before once"))
}

/// The first `length` bytes as a sentence of their own. A list that is cut short gets its "or" or "and" back.
pub(super) fn ended_at(sentence: &str, length: usize) -> String {
    let (head, rest) = sentence.split_at(length);
    let stop = match rest.chars().next() {
        Some('，' | '、' | '；') => "。",
        Some(',' | ';' | '—') => ".",
        Some(' ') if rest[1..].starts_with(['—', '–', '-']) => ".",
        _ => return head.to_owned(),
    };
    let last_break = outside_brackets(head)
        .map(|(at, _)| at)
        .filter(|at| is_clause_break(&head[*at..]))
        .last();
    let last_comma = last_break.filter(|at| head[*at..].starts_with(", ") && rest.starts_with(','));
    match last_comma.zip(closing_conjunction(rest)) {
        Some((at, conjunction)) if !prose::mentions(&head[at..], "and or then but") => {
            let comma = if head[..at].contains(", ") { "," } else { "" };
            format!(
                "{}{comma} {conjunction} {}{stop}",
                &head[..at],
                &head[at + 2..]
            )
        }
        _ => format!("{head}{stop}"),
    }
}

/// The word before the last item, if `rest` goes on with a list that has one.
fn closing_conjunction(rest: &str) -> Option<&'static str> {
    let breaks = outside_brackets(rest)
        .map(|(at, _)| &rest[at..])
        .filter(|tail| is_clause_break(tail));
    let mut items = breaks.map_while(|tail| tail.strip_prefix(", "));
    items.find_map(|item| {
        ["or", "and"].into_iter().find(|word| {
            item.strip_prefix(word)
                .is_some_and(|after| after.starts_with(' '))
        })
    })
}

fn is_clause_break(rest: &str) -> bool {
    let is_next_item = rest
        .strip_prefix('\n')
        .is_some_and(|line| prose::list_item(text_start(line)).is_some());
    is_next_item
        || [
            ", ", ",\n", "; ", " — ", " – ", " - ", " -- ", "—", "，", "、", "；", " 「", "\n「",
        ]
        .iter()
        .any(|mark| rest.starts_with(mark))
}

fn starts_with_conjunction(clause: &str) -> bool {
    prose::words(clause)
        .next()
        .is_some_and(|first| prose::is_among(first, "and or"))
}

fn leads_on(head: &str) -> bool {
    head.ends_with("e.g.")
        || head
            .rsplit(' ')
            .next()
            .is_some_and(|last| prose::is_among(last, "and or including with to for of the a"))
}

/// For a sentence with no clauses at all: after each word, or in one endless word after each letter.
pub(super) fn forced_ends(sentence: &str) -> Vec<usize> {
    if sentence
        .char_indices()
        .any(|(at, _)| is_clause_break(&sentence[at..]))
    {
        return Vec::new();
    }
    let words: Vec<_> = sentence
        .match_indices(' ')
        .map(|(at, _)| at)
        .filter(|at| *at > 0)
        .collect();
    let longest_word = sentence.split(' ').map(str::len).max().unwrap_or(0);
    if longest_word < SHORTEST_CUT {
        words
    } else {
        sentence
            .grapheme_indices(true)
            .skip(1)
            .map(|(at, _)| at)
            .collect()
    }
}
