use super::{Check, Context, Finding, Fix, Safety, rule};
use crate::edit::Change;
use crate::project::Skill;
use crate::skill::{Document, MARK};
use crate::syntax::yaml::{self, Style};
use crate::text::{self, Span, excerpt, span_in};

rule!("lost-description-text", Error, Check::Skill(check));

fn check<'t>(cx: &Context<'_, 't>, skill: &Skill<'t>, out: &mut Vec<Finding<'t>>) {
    let text = &skill.document.text;
    for key in ["description", "when_to_use"] {
        let garbled = skill
            .document
            .invalid_utf8
            .and_then(|_| text[skill.document.field(key)?.value.clone()].matches(char::REPLACEMENT_CHARACTER).next());
        let loss = eaten(skill.document, key);
        if garbled.is_none() && loss.is_none() {
            continue;
        }
        let hosts = cx.hosts_where(skill, |sight| {
            sight.listing.host.listed_keys.contains(&key)
                && (sight.listing.shows_descriptions || !sight.entry.is_loaded())
        });
        if let Some(mark) = garbled.filter(|_| !hosts.is_empty()) {
            let finding = Finding::new(
                skill.file,
                span_in(text, mark),
                format!("The file is not UTF-8, so the model gets `{key}` garbled"),
            );
            out.push(finding.key(key).hosts(hosts).help("save the file as UTF-8"));
            continue;
        }
        let Some((_, lost)) = loss.filter(|_| !hosts.is_empty()) else { continue };
        let lost_text = &text[lost.clone()];
        let taken_for = match lost_text.as_bytes()[0] {
            b'#' => "a comment",
            b'!' => "a tag",
            _ => "an anchor",
        };
        let quote = |copy: &Skill| {
            let (written, _) =
                eaten(copy.document, key).filter(|_| copy.is_editable() && !cx.policy.exclude.matches(copy.path))?;
            let words = copy.document.text[written.clone()].lines().map(str::trim).collect::<Vec<_>>().join(" ");
            Some(Change::replace(copy.file, written, yaml::quote(&words)))
        };
        let fix = Fix::new(
            Safety::when(!lost_text.starts_with("# ")),
            format!("put `{key}` in quotes"),
            cx.copies(skill).filter_map(quote).collect(),
        );
        let title = format!("YAML takes \"{}\" for {taken_for}, so `{key}` loses it", excerpt(lost_text, 40));
        let finding = Finding::new(skill.file, lost, title).label("the model never sees this").key(key).hosts(hosts);
        out.push(finding.help("put the value in quotes; a real comment belongs on a line of its own").fix(Some(fix)));
    }
}

/// All that the author wrote for `key`, and the part of it that YAML drops.
pub(super) fn eaten(document: &Document, key: &str) -> Option<(Span, Span)> {
    let (text, field) = (&document.text, document.field(key)?);
    document.frontmatter().yaml.as_ref().ok()?;
    let value = document.value(key).filter(|value| value.style == Style::Plain)?;
    let mut written = &text[field.value.clone()];
    if let Some((before, _)) = written.split_once(MARK) {
        written = before.trim_end().strip_suffix('#').map_or(written, str::trim_end);
    }
    let whole = span_in(text, written);
    let first_word = written.split_whitespace().next()?;
    let is_used_anchor = || {
        first_word
            .strip_prefix('&')
            .is_some_and(|name| text[..document.frontmatter().body_start].contains(&format!("*{name}")))
    };
    if first_word.starts_with(['!', '&']) && !first_word.starts_with("!!") && !is_used_anchor() {
        return Some((whole, span_in(text, first_word)));
    }
    let kept_end = if value.is_null() { whole.start } else { value.span.end.clamp(whole.start, whole.end) };
    let comment = text[kept_end..whole.end].trim_start();
    let start = span_in(text, comment).start;
    let is_on_own_line = text[text::line_start(text, start)..start].trim().is_empty();
    let is_remark = comment.starts_with("# ") && (is_on_own_line || value.is_null());
    (comment.starts_with('#') && comment.len() > 1 && !is_remark).then_some((whole.clone(), start..whole.end))
}
