//! What a section's title says: that it must stay in `SKILL.md`, or that the model only looks things up in it.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::sections::without_number;
use super::ties::Tie;
use crate::skill::prose::{self, is_among, mentions};
use crate::text;

const LONGEST_TITLE: usize = 200;

static STEP_TITLES: Words = Words::new(
    "step steps phase phases stage workflow workflows process procedure instructions checklist checklists flow \
     loop pipeline execution execute protocol mode modes routing decision paso pasos",
    &[
        "步骤",
        "流程",
        "阶段",
        "手順",
        "ステップ",
        "フロー",
        "단계",
        "절차",
    ],
);
static RULE_TITLES: Words = Words::new(
    "rule rules critical important must never always constraints guardrails guidelines principle principles \
     policy policies safety security warning warnings caution requirements required mandatory forbidden \
     boundaries conventions standards practices pitfalls gotchas mistakes anti-patterns antipatterns law \
     don't don’t stop output outputs deliverables report reporting criteria verification validation reglas",
    &[
        "规则",
        "原则",
        "注意",
        "重要",
        "禁止",
        "约束",
        "输出",
        "规范",
        "ルール",
        "出力",
        "규칙",
        "주의",
        "출력",
    ],
);
/// These tie a section down even under a look-up title.
const BINDING_TITLES: &str =
    "rule rules critical important prerequisites requirements safety mandatory guardrails";
static OPENING_TITLES: Words = Words::new(
    "prerequisite prerequisites requisitos setup install installation before preflight pre-flight started start \
     quick quickstart overview purpose role when core basics essential essentials authentication contents",
    &[
        "前提", "前置", "安装", "概述", "快速", "核心", "概要", "準備", "사전", "설치", "개요",
    ],
);
static LOOK_UP_TITLES: Words = Words::new(
    "reference references troubleshooting example examples faq glossary appendix api apis table tables lookup \
     look-up codes fields errors resources advanced patterns catalog catalogue cheatsheet recipes schema \
     schemas options parameters endpoints templates scenarios issues problems failures debugging changelog \
     history background cookbook snippets referencia ejemplos",
    &[
        "参考",
        "示例",
        "附录",
        "常见问题",
        "故障",
        "速查",
        "模板",
        "リファレンス",
        "トラブル",
        "참고",
        "예시",
        "부록",
    ],
);

/// A list of words, in languages with spaces between words and in those without.
struct Words {
    spaced: &'static str,
    unspaced: &'static [&'static str],
    set: OnceLock<FxHashSet<&'static str>>,
}

impl Words {
    const fn new(spaced: &'static str, unspaced: &'static [&'static str]) -> Self {
        Self {
            spaced,
            unspaced,
            set: OnceLock::new(),
        }
    }

    fn are_in(&self, title: &str) -> bool {
        let title = text::char_prefix(title, LONGEST_TITLE).to_ascii_lowercase();
        let set = self.set.get_or_init(|| self.spaced.split(' ').collect());
        prose::words(&title).any(|word| set.contains(word))
            || (!title.is_ascii() && self.unspaced.iter().any(|word| title.contains(word)))
    }
}

pub(super) fn is_look_up(title: &str) -> bool {
    LOOK_UP_TITLES.are_in(title)
}

pub(super) fn tie_of(title: &str) -> Option<Tie> {
    let is_numbered_step = has_number(title) && !is_look_up(title);
    if is_step_label(title) || STEP_TITLES.are_in(title) || is_numbered_step {
        return Some(Tie::Steps);
    }
    if RULE_TITLES.are_in(title) {
        return Some(Tie::Rules);
    }
    let tells_how_to_operate = mentions(title, "commands usage") && !is_look_up(title);
    (tells_how_to_operate || OPENING_TITLES.are_in(title)).then_some(Tie::Instructions)
}

/// The same under a look-up title, where numbers count examples and "Setup errors" is one more entry.
pub(super) fn tie_of_entry(title: &str) -> Option<Tie> {
    if is_step_label(title) {
        return Some(Tie::Steps);
    }
    let binds = mentions(title, BINDING_TITLES) || is_among(title, "setup security");
    binds.then_some(Tie::Rules)
}

fn has_number(title: &str) -> bool {
    let prefix = &title[..title.len() - without_number(title).len()];
    prefix.contains(|character: char| character.is_ascii_digit())
}

/// "Step 2", "Phase 1: Plan".
pub(super) fn is_step_label(line: &str) -> bool {
    let mut words = prose::words(line);
    words
        .next()
        .is_some_and(|first| is_among(first, "step phase stage paso"))
        && words.next().is_some_and(prose::starts_with_digit)
}
