use super::{Check, Context, Finding, Fix, Safety, rule};
use crate::edit::Change;
use crate::hosts::Host;
use crate::project::Skill;
use crate::skill::{Document, MARK, prose};
use crate::syntax::yaml::{self, Style};
use crate::text::{self, Span, excerpt, span_in};

rule!("lost-description-text", Error, Check::Copies(check));

/// After a `#`, these start a remark to oneself.
const REMARKS: &str = "todo fixme note nb xxx hack noqa tbd wip";

fn check<'t>(cx: &Context<'_, 't>, copies: &[&Skill<'t>], out: &mut Vec<Finding<'t>>) {
    for key in ["description", "when_to_use"] {
        let mut shared_fix = None;
        for skill in copies {
            let (garbled, loss) = (garbled(skill.document, key), eaten(skill.document, key));
            if garbled.is_none() && loss.is_none() {
                continue;
            }
            let hosts = hosts_reading(cx, skill, key);
            let finding = match (garbled, loss) {
                _ if hosts.is_empty() => continue,
                (Some(span), _) => {
                    let title = format!("The file is not UTF-8, so the model gets `{key}` garbled");
                    Finding::new(skill.file, span, title)
                        .effects(["garbled"])
                        .help("save the file as UTF-8")
                }
                (None, Some((_, lost))) => {
                    let fix = shared_fix.get_or_insert_with(|| fix(copies, key)).clone();
                    loss_finding(skill, key, lost).fix(Some(fix))
                }
                (None, None) => continue,
            };
            out.push(finding.key(key).hosts(hosts));
        }
    }
}

fn hosts_reading(cx: &Context, skill: &Skill, key: &str) -> Vec<&'static Host> {
    cx.hosts_where(skill, |appearance| {
        appearance.listing.host.listed_keys.contains(&key)
            && (appearance.listing.shows_descriptions || !appearance.entry.is_loaded())
    })
}

/// The first character of the value that was not UTF-8.
fn garbled(document: &Document, key: &str) -> Option<Span> {
    document.invalid_utf8?;
    let value = &document.text[document.field(key)?.value.clone()];
    Some(span_in(
        &document.text,
        value.matches(char::REPLACEMENT_CHARACTER).next()?,
    ))
}

fn loss_finding<'t>(skill: &Skill<'t>, key: &str, lost: Span) -> Finding<'t> {
    let lost_text = &skill.document.text[lost.clone()];
    let taken_for = match lost_text.as_bytes()[0] {
        b'#' => "a comment",
        b'!' => "a tag",
        _ => "an anchor",
    };
    let title = format!(
        "YAML takes \"{}\" for {taken_for}, so `{key}` loses it",
        excerpt(lost_text, 40)
    );
    Finding::new(skill.file, lost, title)
        .size(lost_text.split_whitespace().count(), 0)
        .label("the model never sees this")
        .help("put the value in quotes; a real comment belongs on a line of its own")
}

/// Quotes the value in every copy, so that they stay copies.
fn fix(copies: &[&Skill], key: &'static str) -> Fix {
    let may_be_comment = |copy: &&Skill| {
        eaten(copy.document, key).is_some_and(|(_, lost)| is_remark(copy.document, lost))
    };
    let safety = Safety::when(!copies.iter().any(may_be_comment));
    let first_copy = copies[0].first_copy;
    Fix::deferred(safety, format!("put `{key}` in quotes"), move |project| {
        project
            .editable_copies(first_copy)
            .filter_map(|copy| quote(copy, key))
            .collect()
    })
}

/// Whether the lost text reads like a real comment: set apart from a whole sentence, or opening as remarks do.
fn is_remark(document: &Document, lost: Span) -> bool {
    let (before, lost) = (&document.text[..lost.start], &document.text[lost]);
    let Some(words) = lost.strip_prefix('#') else {
        return false;
    };
    let is_set_apart = before.ends_with("  ") || before.trim_end().ends_with(['.', '!', '?', '。']);
    let opens_remark = prose::words(words)
        .next()
        .is_some_and(|first| prose::is_among(first, REMARKS));
    words.starts_with([' ', '#']) || is_set_apart || opens_remark
}

fn quote(copy: &Skill, key: &str) -> Option<Change> {
    let (written, _) = eaten(copy.document, key)?;
    let words = copy.document.text[written.clone()]
        .lines()
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(" ");
    Some(Change::replace(copy.file, written, yaml::quote(&words)))
}

/// All that the author wrote for `key`, and the part of it that YAML drops.
pub(super) fn eaten(document: &Document, key: &str) -> Option<(Span, Span)> {
    let (text, field) = (&document.text, document.field(key)?);
    document.frontmatter().yaml.as_ref().ok()?;
    let value = document
        .value(key)
        .filter(|value| value.style == Style::Plain)?;
    let mut written = &text[field.value.clone()];
    if let Some((before, _)) = written.split_once(MARK) {
        written = before
            .trim_end()
            .strip_suffix('#')
            .map_or(written, str::trim_end);
    }
    let whole = span_in(text, written);
    let first_word = written.split_whitespace().next()?;
    let is_used_anchor = || {
        first_word.strip_prefix('&').is_some_and(|name| {
            text[..document.frontmatter().body_start].contains(&format!("*{name}"))
        })
    };
    if first_word.starts_with(['!', '&']) && !first_word.starts_with("!!") && !is_used_anchor() {
        return Some((whole, span_in(text, first_word)));
    }
    let kept_end = if value.is_null() {
        whole.start
    } else {
        value.span.end.clamp(whole.start, whole.end)
    };
    let comment = text[kept_end..whole.end].trim_start();
    let start = span_in(text, comment).start;
    let is_on_own_line = text[text::line_start(text, start)..start].trim().is_empty();
    let is_remark = comment.starts_with("# ") && (is_on_own_line || value.is_null());
    (comment.starts_with('#') && comment.len() > 1 && !is_remark)
        .then_some((whole.clone(), start..whole.end))
}
