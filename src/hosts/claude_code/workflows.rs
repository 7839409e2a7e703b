//! Saved workflows: scripts whose `meta` is listed like a skill's frontmatter. None is ever run.

use serde_json::Value;

use super::facts;
use crate::files::Node;
use crate::hosts::{Entry, Facts, Launch, Scope, collate};
use crate::skill::Reading;
use crate::syntax::json;
use crate::text::without_bom;

/// Those at `path`, which is a script or a folder of them, by the names of their files.
pub(super) fn at(launch: &Launch, path: &str, scope: Scope) -> Vec<Entry> {
    let tree = launch.tree;
    let mut files: Vec<_> = match tree.get(path) {
        Some(folder) if folder.is_folder() => tree.all_entries(folder).collect(),
        file => Vec::from_iter(file),
    };
    files.retain(|file| file.name().ends_with(".js"));
    collate(&mut files, |file| file.name());
    let real_files = files.into_iter().filter_map(|file| tree.follow(file).ok());
    real_files
        .filter_map(|file| entry(launch, file, scope))
        .collect()
}

fn entry(launch: &Launch, file: &Node, scope: Scope) -> Option<Entry> {
    let script = launch.tree.open(file)?;
    if script.condition.size > facts::MAX_WORKFLOW_BYTES {
        return None;
    }
    let meta = meta(&script.text)?;
    let text_of = |key: &str| meta[key].as_str().filter(|text| !text.is_empty());
    let texts = [Some(text_of("description")?), text_of("whenToUse")];
    let description = Vec::from_iter(texts.into_iter().flatten()).join(Facts::KEY_JOINT);

    let reading = Reading {
        description: Some(description.into()),
        ..Reading::default()
    };
    Some(Entry::declared_in(file, text_of("name")?, scope, reading))
}

/// The first statement must be `export const meta = {…}`, with nothing but literals in it.
fn meta(script: &str) -> Option<Value> {
    let mut rest = without_bom(script);
    if rest.starts_with("#!") {
        rest = rest.split_once('\n')?.1;
    }
    for token in ["export", "const", "meta", "="] {
        rest = past_comments(rest).strip_prefix(token)?;
    }
    let (literal, after) = object_literal(past_comments(rest))?;
    let ends_there = !after
        .trim_start_matches([' ', '\t'])
        .starts_with(char::is_alphabetic);
    json::parse_json5(&literal).ok().filter(|_| ends_there)
}

fn past_comments(mut code: &str) -> &str {
    loop {
        code = code.trim_start();
        let end = match code.get(..2) {
            Some("//") => "\n",
            Some("/*") => "*/",
            _ => return code,
        };
        code = code[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

/// The object that `code` starts with, as JSON5, and the code after it.
fn object_literal(mut code: &str) -> Option<(String, &str)> {
    let (mut literal, mut depth) = (String::new(), 0);
    loop {
        let next = code.chars().next()?;
        let mut length = next.len_utf8();
        match next {
            '"' | '\'' | '`' => length = string_length(code, next)?,
            '{' => depth += 1,
            '}' => depth -= 1,
            _ => {}
        }
        literal += &as_json5(&code[..length])?;
        if depth == 0 {
            return Some((literal, &code[length..]));
        }
        code = past_comments(&code[length..]);
    }
}

fn string_length(code: &str, quote: char) -> Option<usize> {
    let mut characters = code.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return Some(at + 1);
        }
        if character == '\\' {
            characters.next();
        }
    }
    None
}

/// A template counts as a string, unless something is filled into it.
fn as_json5(token: &str) -> Option<String> {
    let Some(template) = token
        .strip_prefix('`')
        .and_then(|rest| rest.strip_suffix('`'))
    else {
        return Some(token.to_owned());
    };
    let text = template.replace("\r\n", "\n").replace('\n', "\\n");
    let text = text.replace("\\\"", "\"").replace('"', "\\\"");
    (!template.contains("${")).then(|| format!("\"{text}\""))
}
