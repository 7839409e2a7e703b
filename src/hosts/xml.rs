//! What hosts share that list their skills as XML.

pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}

/// The length of `escape(text)` in UTF-16 units.
pub(super) fn escaped_len(text: &str) -> usize {
    crate::text::utf16_len(text) + text.bytes().map(added_by_escape).sum::<usize>()
}

fn added_by_escape(byte: u8) -> usize {
    match byte {
        b'&' => "amp;".len(),
        b'<' | b'>' => "lt;".len(),
        b'"' | b'\'' => "quot;".len(),
        _ => 0,
    }
}

/// A `<skill>` element, one field a line.
pub(super) fn skill_element<const FIELDS: usize>(
    indent: &str,
    fields: [(&str, &str); FIELDS],
) -> String {
    let fields = fields.map(|(tag, text)| format!("{indent}  <{tag}>{text}</{tag}>\n"));
    format!("{indent}<skill>\n{}{indent}</skill>\n", fields.concat())
}
