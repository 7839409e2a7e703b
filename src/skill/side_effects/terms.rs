//! A text as the terms that the model of side effects weighs: words in lower case, less their
//! endings.

/// A longer run of letters is a key or a hash.
const LONGEST_WORD: usize = 24;

/// Calls `visit` with each term in turn. In Chinese, Japanese and Korean, each pair of neighbouring
/// characters is one.
pub(super) fn each(text: &str, mut visit: impl FnMut(&str)) {
    let mut word = String::new();
    let mut previous = None;
    for character in text.chars() {
        if is_in_words(character) {
            push_lower_case(&mut word, character);
            previous = None;
            continue;
        }
        end_word(&mut word, &mut visit);
        let current = is_unspaced(character).then_some(character);
        if let (Some(first), Some(second)) = (previous, current) {
            visit(&String::from_iter([first, second]));
        }
        previous = current;
    }
    end_word(&mut word, &mut visit);
}

/// The first `most` of them.
pub(super) fn first(text: &str, most: usize) -> Vec<String> {
    let mut terms = Vec::new();
    each(
        crate::text::char_prefix(text, most * LONGEST_WORD),
        |term| {
            if terms.len() < most {
                terms.push(term.to_owned());
            }
        },
    );
    terms
}

fn is_in_words(character: char) -> bool {
    character.is_ascii_alphabetic()
        || (!character.is_ascii() && character.is_alphabetic() && !is_unspaced(character))
}

fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn push_lower_case(word: &mut String, letter: char) {
    if letter.is_ascii() {
        word.push(letter.to_ascii_lowercase());
    } else {
        word.extend(letter.to_lowercase());
    }
}

fn end_word(word: &mut String, visit: &mut impl FnMut(&str)) {
    if (1..=LONGEST_WORD).contains(&word.len()) {
        visit(stem(word));
    }
    word.clear();
}

/// "merge", "merges", "merged" and "merging" are all "merg".
fn stem(word: &str) -> &str {
    let stem = match word.as_bytes() {
        [_, _, _, .., b'i', b'n', b'g'] => &word[..word.len() - "ing".len()],
        [_, _, _, .., b'e', b'd'] => &word[..word.len() - "ed".len()],
        [.., b's', b's'] => word,
        [_, _, _, .., b's'] => &word[..word.len() - 1],
        _ => word,
    };
    match stem.as_bytes() {
        [_, _, _, .., b'e'] => &stem[..stem.len() - 1],
        _ => stem,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn forms_of_a_word_are_one_term_and_unspaced_text_gives_pairs() {
        let terms = super::first("Merges, MERGED merging; pass `gh-pr` Envía 部署到", 20);
        assert_eq!(
            terms,
            [
                "merg", "merg", "merg", "pass", "gh", "pr", "envía", "部署", "署到"
            ]
        );
    }
}
