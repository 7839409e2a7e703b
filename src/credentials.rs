//! Credentials that their issuers mark with a prefix: where they are in a text, and the text
//! without them.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// One issuer's tokens.
pub struct Format {
    /// "a GitHub token".
    pub name: &'static str,
    prefixes: &'static [&'static str],
    /// What may follow the prefix beside ASCII letters and digits.
    signs: &'static str,
    /// Of all that follows the prefix.
    length: RangeInclusive<usize>,
}

pub struct Credential {
    pub format: &'static Format,
    pub span: Range<usize>,
    /// Where its prefix ends.
    secret_start: usize,
}

const LONGEST: usize = 400;

static FORMATS: &[Format] = &[
    Format {
        name: "a GitHub token",
        prefixes: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        signs: "",
        length: 36..=LONGEST,
    },
    Format {
        name: "a GitHub token",
        prefixes: &["github_pat_"],
        signs: "_",
        length: 60..=LONGEST,
    },
    Format {
        name: "a GitLab token",
        prefixes: &["glpat-"],
        signs: "_-",
        length: 20..=LONGEST,
    },
    Format {
        name: "an Anthropic key",
        prefixes: &["sk-ant-"],
        signs: "_-",
        length: 40..=LONGEST,
    },
    Format {
        name: "an OpenAI key",
        prefixes: &["sk-proj-", "sk-svcacct-", "sk-admin-"],
        signs: "_-",
        length: 40..=LONGEST,
    },
    Format {
        name: "an AWS access key",
        prefixes: &["AKIA"],
        signs: "",
        length: 16..=16,
    },
    Format {
        name: "a Slack token",
        prefixes: &["xoxb-", "xoxp-"],
        signs: "-",
        length: 40..=LONGEST,
    },
    Format {
        name: "a Stripe key",
        prefixes: &["sk_live_", "rk_live_"],
        signs: "",
        length: 24..=LONGEST,
    },
    Format {
        name: "an npm token",
        prefixes: &["npm_"],
        signs: "",
        length: 36..=36,
    },
    Format {
        name: "a PyPI token",
        prefixes: &["pypi-AgEI"],
        signs: "_-",
        length: 50..=LONGEST,
    },
    Format {
        name: "a Hugging Face token",
        prefixes: &["hf_"],
        signs: "",
        length: 34..=34,
    },
];

/// What people write into a token that they make up.
const MADE_UP: &[&str] = &[
    "example",
    "sample",
    "dummy",
    "fake",
    "your",
    "placeholder",
    "redacted",
    "xxxx",
    "abcdef",
    "123456",
    "a1b2c3",
];
const FEWEST_DISTINCT_CHARACTERS: usize = 8;

fn prefixes() -> impl Iterator<Item = (&'static str, &'static Format)> {
    FORMATS
        .iter()
        .flat_map(|format| format.prefixes.iter().map(move |prefix| (*prefix, format)))
}

static PREFIXES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(aho_corasick::MatchKind::LeftmostFirst)
        .build(prefixes().map(|(prefix, _)| prefix))
        .expect("a few short prefixes")
});

/// In order, and without overlap.
pub fn find(text: &str) -> Vec<Credential> {
    let mut found: Vec<Credential> = Vec::new();
    for prefix in PREFIXES.find_iter(text) {
        if found
            .last()
            .is_some_and(|last| prefix.start() < last.span.end)
        {
            continue;
        }
        let (_, format) = prefixes()
            .nth(prefix.pattern().as_usize())
            .expect("each pattern is a prefix");
        if let Some(secret) = format.secret_at_start_of(&text[prefix.end()..]) {
            found.push(Credential {
                format,
                span: prefix.start()..prefix.end() + secret.len(),
                secret_start: prefix.end(),
            });
        }
    }
    found
}

/// With a star for each secret character, so that every offset stays as it is.
pub fn masked(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for credential in find(text) {
        let secret = credential.secret_start..credential.span.end;
        let stars = "*".repeat(secret.len());
        masked.to_mut().replace_range(secret, &stars);
    }
    masked
}

impl Format {
    fn secret_at_start_of<'a>(&self, text: &'a str) -> Option<&'a str> {
        let belongs =
            |byte: &u8| byte.is_ascii_alphanumeric() || self.signs.as_bytes().contains(byte);
        let length = text.bytes().take(LONGEST + 1).take_while(belongs).count();
        let secret = &text[..length];
        (self.length.contains(&length) && looks_random(secret)).then_some(secret)
    }
}

fn looks_random(secret: &str) -> bool {
    let lowercase = secret.to_ascii_lowercase();
    let distinct = secret.bytes().fold(0_u128, |seen, byte| seen | 1 << byte);
    // Words joined by dashes have no capital.
    secret != lowercase
        && distinct.count_ones() as usize >= FEWEST_DISTINCT_CHARACTERS
        && !MADE_UP.iter().any(|word| lowercase.contains(word))
}

#[cfg(test)]
mod tests {
    use super::{find, masked, prefixes};

    #[test]
    fn every_format_is_found_and_masked_but_not_when_made_up_or_short() {
        let random = "Qm7Zt2Kv9Rw4Lp6Hd3Ny8Bc5Gj".repeat(4);
        for (prefix, format) in prefixes() {
            let secret = &random[..*format.length.start()];
            let text = format!("é=\"{prefix}{secret}\".");
            let stars = "*".repeat(secret.len());
            assert_eq!(masked(&text), format!("é=\"{prefix}{stars}\"."));
            assert_eq!(find(&text)[0].format.name, format.name);

            assert!(find(&format!("{prefix}{}", &secret[1..])).is_empty());
            assert!(find(&format!("{prefix}{}EXAMPLE", &secret[7..])).is_empty());
            assert!(find(&format!("{prefix}{}", "Ab".repeat(secret.len() / 2))).is_empty());
        }
    }
}
