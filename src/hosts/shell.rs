//! The simple commands of a shell line.

/// The program comes after these.
pub(super) const LEAD_INS: [&str; 7] = ["if", "then", "else", "do", "{", "command", "time"];

/// Splits at `;`, `&`, `|` and line ends outside quotes, and stops where a here-document starts.
pub(super) fn commands(line: &str) -> impl Iterator<Item = &str> {
    let line = &line[..line
        .find("<<")
        .map_or(line.len(), |at| crate::text::next_line(line, at))];
    let (mut quote, mut is_escaped) = (None, false);
    line.split(move |character| {
        if std::mem::take(&mut is_escaped) {
            return false;
        }
        is_escaped = character == '\\' && quote != Some('\'');
        match quote {
            None if matches!(character, '"' | '\'') => quote = Some(character),
            Some(open) if open == character => quote = None,
            _ => {}
        }
        quote.is_none() && matches!(character, ';' | '&' | '|' | '\n')
    })
}
