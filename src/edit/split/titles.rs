//! What a section's title says: that it must stay in `SKILL.md`, or that the model only looks
//! things up in it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::sections::without_number;
use super::ties::Tie;
use crate::skill::prose::{self, is_among};
use crate::text;

const LONGEST_TITLE: usize = 200;

const WORDS: &[(Topic, &str)] = &[
    (
        Topic::Steps,
        "step steps phase phases stage workflow workflows process procedure instructions \
         checklist checklists flow loop pipeline execution execute protocol mode modes \
         routing decision paso pasos",
    ),
    (
        Topic::Rules,
        "rule rules critical important must never always constraints guardrails guidelines \
         principle principles policy policies safety security warning warnings caution \
         requirements required mandatory forbidden boundaries conventions standards practices \
         pitfalls gotchas mistakes anti-patterns antipatterns law don't don’t stop output \
         outputs deliverables report reporting criteria verification validation reglas",
    ),
    (
        Topic::Opening,
        "prerequisite prerequisites requisitos setup install installation before preflight \
         pre-flight started start quick quickstart overview purpose role when core basics \
         essential essentials authentication contents",
    ),
    (
        Topic::LookUp,
        "reference references troubleshooting example examples faq glossary appendix api apis \
         table tables lookup look-up codes fields errors resources advanced patterns catalog \
         catalogue cheatsheet recipes schema schemas options parameters endpoints templates \
         scenarios issues problems failures debugging changelog history background cookbook \
         snippets referencia ejemplos",
    ),
    (
        Topic::Binding,
        "rule rules critical important prerequisites requirements safety mandatory guardrails",
    ),
    (Topic::Operating, "commands usage"),
];
/// In languages with no spaces between words, these count anywhere in a title.
const WORD_PARTS: &[(Topic, &str)] = &[
    (
        Topic::Steps,
        "步骤 流程 阶段 手順 ステップ フロー 단계 절차",
    ),
    (
        Topic::Rules,
        "规则 原则 注意 重要 禁止 约束 输出 规范 ルール 出力 규칙 주의 출력",
    ),
    (
        Topic::Opening,
        "前提 前置 安装 概述 快速 核心 概要 準備 사전 설치 개요",
    ),
    (
        Topic::LookUp,
        "参考 示例 附录 常见问题 故障 速查 模板 リファレンス トラブル 참고 예시 \
         부록",
    ),
];

static TOPICS_BY_WORD: LazyLock<FxHashMap<&str, Vec<Topic>>> = LazyLock::new(|| {
    let mut topics = FxHashMap::<_, Vec<_>>::default();
    for (topic, words) in WORDS {
        for word in words.split(' ') {
            topics.entry(word).or_default().push(*topic);
        }
    }
    topics
});

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Steps,
    Rules,
    /// What the model needs before all else.
    Opening,
    LookUp,
    /// Rules that tie a section down even under a look-up title.
    Binding,
    /// How to work the tool, unless the title also says that it is a reference.
    Operating,
}

/// What one title says of its section.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub is_look_up: bool,
    pub is_step_label: bool,
    pub tie: Option<Tie>,
    /// Under a look-up title, numbers count examples, and "Setup errors" is one more entry.
    pub tie_under_look_up: Option<Tie>,
}

impl Meaning {
    pub fn of(title: &str) -> Self {
        let topics = topics_in(title);
        let is_about = |topic| topics.contains(&topic);
        let is_look_up = is_about(Topic::LookUp);
        let is_step_label = is_step_label(title);

        let tie = if is_step_label || is_about(Topic::Steps) || (!is_look_up && has_number(title)) {
            Some(Tie::Steps)
        } else if is_about(Topic::Rules) {
            Some(Tie::Rules)
        } else if is_about(Topic::Opening) || (!is_look_up && is_about(Topic::Operating)) {
            Some(Tie::Instructions)
        } else {
            None
        };
        let tie_under_look_up = if is_step_label {
            Some(Tie::Steps)
        } else if is_about(Topic::Binding) || is_among(title, "setup security") {
            Some(Tie::Rules)
        } else {
            None
        };
        Self {
            is_look_up,
            is_step_label,
            tie,
            tie_under_look_up,
        }
    }
}

fn topics_in(title: &str) -> Vec<Topic> {
    let title = text::char_prefix(title, LONGEST_TITLE).to_ascii_lowercase();
    let known = prose::words(&title).filter_map(|word| TOPICS_BY_WORD.get(word));
    let mut topics: Vec<_> = known.flatten().copied().collect();
    if title.is_ascii() {
        return topics;
    }
    for (topic, parts) in WORD_PARTS {
        if parts.split(' ').any(|part| title.contains(part)) {
            topics.push(*topic);
        }
    }
    topics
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
