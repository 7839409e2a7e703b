//! Paths to a skill's own files, as bodies write them.

/// Ways of saying "this skill's folder".
const OWN_FOLDER: &[&str] = &[
    "${CLAUDE_SKILL_DIR}/",
    "$CLAUDE_SKILL_DIR/",
    "${SKILL_DIR}/",
    "$SKILL_DIR/",
    "{baseDir}/",
];

pub(super) struct BundledPath<'a> {
    /// From the skill's folder.
    pub path: &'a str,
    /// It says that it starts there. Otherwise it may as well start at the repository's root.
    pub is_anchored: bool,
}

/// `word` as a path with a folder in it and no placeholder.
pub(super) fn bundled_path(word: &str) -> Option<BundledPath<'_>> {
    memchr::memchr(b'/', word.as_bytes())?;
    let word = word.trim_matches(['"', '\'']);
    let anchored = OWN_FOLDER
        .iter()
        .find_map(|folder| word.strip_prefix(folder));
    let path = anchored.unwrap_or(word).trim_start_matches("./");
    let is_literal = !path.starts_with('/')
        && !path.contains("..")
        && path
            .chars()
            .all(|character| character.is_alphanumeric() || "/._-".contains(character));
    is_literal.then_some(BundledPath {
        path,
        is_anchored: anchored.is_some(),
    })
}
