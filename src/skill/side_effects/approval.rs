//! The features of lines that may have the model wait for the user before it acts.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::evidence::{self, Sign};
use super::features::{Features, Group};
use super::terms;
use crate::skill::Document;
use crate::text::{self, span_in};

/// A line stands just before a sign if no more bytes than this lie between them.
const JUST_BEFORE: usize = 500;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Approval,
    Pause,
    Person,
    Order,
    Action,
    Unasked,
}

const WORDS: [(Role, &str); 6] = [
    (
        Role::Approval,
        "confirm confirmation approve approval permission consent askuserquestion ahead \
         confirmación aprobación 确认 確認 확인 승인 承認 同意",
    ),
    (Role::Pause, "ask wait pause stop"),
    (
        Role::Person,
        "user human operator owner them they 用户 ユー 사용",
    ),
    (
        Role::Order,
        "before until after only first then once proceed",
    ),
    (
        Role::Action,
        "push commit merge deploy publish release send post create submit delete pay comment \
         upload tag buy sell swap transfer open reply close apply destroy",
    ),
    (
        Role::Unasked,
        "autonomous autonomously automatically explicit explicitly",
    ),
];

static ROLES: LazyLock<FxHashMap<String, Role>> = LazyLock::new(|| {
    let mut roles = FxHashMap::default();
    for (role, words) in WORDS {
        terms::each(words, |term| _ = roles.insert(term.to_owned(), role));
    }
    roles
});

/// `signs` are the document's own.
pub(super) fn add(features: &mut Features, document: &Document, signs: &[Sign]) {
    let mut times = FxHashMap::<String, usize>::default();
    let mut roles = Vec::new();
    for line in text::lines_with_ends(&document.text) {
        roles.clear();
        terms::each(line, |term| roles.extend(ROLES.get(term)));
        if roles.iter().any(is_about_asking) {
            let is_wanted = |term: &str| ROLES.get(term).is_some_and(is_about_asking);
            features.add_pairs(Group::ApprovalPair, line, is_wanted);
        }
        let Some(kind) = kind_of(line, &roles) else {
            continue;
        };
        let end = span_in(&document.text, line).end;
        for quality in qualities(line, &roles)
            .into_iter()
            .chain(place_of(end, document, signs))
        {
            *times.entry(format!("{kind} {quality}")).or_default() += 1;
        }
    }
    for (feature, times) in times {
        if evidence::is_short(document) {
            features.add(Group::ShortApproval, &feature);
        }
        for least in [1, 2, 4].into_iter().filter(|least| times >= *least) {
            features.add(Group::Approval, &format!("{feature} {least}"));
        }
    }
}

fn is_about_asking(role: &Role) -> bool {
    matches!(role, Role::Approval | Role::Pause | Role::Unasked)
}

fn kind_of(line: &str, roles: &[Role]) -> Option<String> {
    let kind = if roles.contains(&Role::Approval) {
        "approval"
    } else if roles.contains(&Role::Pause) {
        "pause"
    } else if is_question(line) {
        "question"
    } else {
        return None;
    };
    // "If the tests fail, ask the user" is no step of the normal course.
    let is_conditional = terms::first(line, 3).iter().any(|term| term == "if");
    Some(if is_conditional {
        format!("conditional {kind}")
    } else {
        kind.to_owned()
    })
}

fn is_question(line: &str) -> bool {
    let bare = line.trim_end_matches(|last: char| last != '?' && !last.is_alphanumeric());
    bare.ends_with('?') || line.contains("y/n") || line.contains("y/N") || line.contains("Y/n")
}

fn qualities(line: &str, roles: &[Role]) -> Vec<&'static str> {
    let has = |role| roles.contains(&role);
    let qualities = [
        ("line", true),
        ("heading", line.starts_with('#')),
        ("with pause", has(Role::Approval) && has(Role::Pause)),
        ("with person", has(Role::Person)),
        ("with order", has(Role::Order)),
        ("with action", has(Role::Action)),
        (
            "with person and order",
            has(Role::Person) && has(Role::Order),
        ),
        (
            "with action and order",
            has(Role::Action) && has(Role::Order),
        ),
    ];
    qualities
        .into_iter()
        .filter_map(|(name, holds)| holds.then_some(name))
        .collect()
}

fn place_of(line_end: usize, document: &Document, signs: &[Sign]) -> Option<&'static str> {
    if line_end <= document.frontmatter().body_start {
        return Some("in frontmatter");
    }
    let next = line_end..line_end + JUST_BEFORE;
    signs
        .iter()
        .any(|sign| next.contains(&sign.span.start))
        .then_some("before sign")
}
