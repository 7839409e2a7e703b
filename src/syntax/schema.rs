//! What a host demands of a JSON value, written as a small part of JSON Schema, and the words for a
//! value that falls short.
//!
//! A file of schemas is one object, with a schema under each name. `$ref` takes such a name, and
//! `title` replaces the words that a demand would get. `"about": "path"` marks a demand on a path.

use std::sync::{Mutex, OnceLock};

use regex::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::{self, Spans};
use crate::text::{Span, excerpt};

const LONGEST_KEY_SHOWN: usize = 40;
/// Close to what JavaScript's `URL` takes: any scheme, and for the web's schemes a host.
const URL: &str = r"^ *([Hh][Tt][Tt][Pp][Ss]?:/*([^/?#]*@)?[^ /?#:<>\[\]^|]+(:[0-9]*)?([/?#]| *$)|([A-GI-Za-gi-z]|[Hh][^Tt])[-A-Za-z0-9+.]*:)";

/// Each schema is parsed, and each pattern compiled, only once it is needed.
pub struct Schemas {
    by_name: FxHashMap<&'static str, (&'static RawValue, OnceLock<Value>)>,
    patterns: Mutex<FxHashMap<String, Regex>>,
}

/// One way in which a value falls short.
pub struct Breach {
    /// The keys and list positions that lead to it.
    pub keys: Vec<String>,
    /// Such as "must be a list".
    pub demand: String,
    /// What was plainly meant, such as `5` for `"5"`.
    pub meant: Option<Value>,
    pub is_about_a_path: bool,
}

impl Breach {
    pub fn new(keys: &[&str], demand: impl Into<String>) -> Self {
        Self {
            keys: keys.iter().map(|key| key.to_string()).collect(),
            demand: demand.into(),
            meant: None,
            is_about_a_path: false,
        }
    }

    pub fn missing(key: &str) -> Self {
        Self::new(&[], format!("needs the key `{key}`"))
    }

    /// The same, as seen from the value that holds this one under `key`.
    pub fn under(mut self, key: impl ToString) -> Self {
        self.keys.insert(0, key.to_string());
        self
    }

    /// "`agents[0]` must be a path".
    pub fn in_words(&self) -> String {
        let mut place = String::new();
        for key in &self.keys {
            match key.parse::<usize>() {
                Ok(position) => place += &format!("[{position}]"),
                Err(_) => place += &format!(".{}", excerpt(key, LONGEST_KEY_SHOWN)),
            }
        }
        match place.strip_prefix('.').unwrap_or(&place) {
            "" => format!("it {}", self.demand),
            place => format!("`{place}` {}", self.demand),
        }
    }
}

/// What to write in place of each breach. Nothing unless that is plain for all.
pub fn mend(source: &str, spans: &Spans, breaches: &[Breach]) -> Vec<(Span, String)> {
    let mut replacements = Vec::new();
    for breach in breaches {
        let span = spans.of_value(&breach.keys);
        let written = &source[span.clone()];
        let meant = match &breach.meant {
            None => return Vec::new(),
            // As a number, `1.10` would lose its last digit.
            Some(Value::String(_)) if !written.starts_with('"') => Value::from(written),
            Some(meant) => meant.clone(),
        };
        replacements.push((span, meant.to_string()));
    }
    replacements.dedup_by_key(|(span, _)| span.start);
    replacements
}

impl Schemas {
    pub fn new(file: &'static str) -> Self {
        let written: FxHashMap<_, _> = serde_json::from_str(file).expect("built-in schemas");
        let unparsed = |(name, schema)| (name, (schema, OnceLock::new()));
        Self {
            by_name: written.into_iter().map(unparsed).collect(),
            patterns: Mutex::default(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn breaches(&self, name: &str, value: &Value) -> Vec<Breach> {
        self.against(self.named(name), value)
    }

    fn named(&self, name: &str) -> &Value {
        let (written, parsed) = &self.by_name[name];
        parsed.get_or_init(|| serde_json::from_str(written.get()).expect("built-in schemas"))
    }

    fn referred(&self, schema: &Value) -> Option<&Value> {
        Some(self.named(schema["$ref"].as_str()?))
    }

    fn against(&self, schema: &Value, value: &Value) -> Vec<Breach> {
        let mut breaches = self.without_guesses(schema, value);
        if let [Breach { keys, meant, .. }] = &mut breaches[..]
            && keys.is_empty()
        {
            let fits = |guess: &Value| self.without_guesses(schema, guess).is_empty();
            *meant = guesses(value).into_iter().find(fits);
        }
        breaches
    }

    fn without_guesses(&self, schema: &Value, value: &Value) -> Vec<Breach> {
        let mut breaches = Vec::new();
        if let Some(referred) = self.referred(schema) {
            breaches = self.without_guesses(referred, value);
        }
        if !self.is_of_kind(schema, value) || !self.is_within_limits(schema, value) {
            let is_about_a_path = self.referred(schema).unwrap_or(schema)["about"] == "path";
            return vec![Breach {
                is_about_a_path,
                ..Breach::new(&[], format!("must be {}", self.words(schema)))
            }];
        }
        breaches.extend(self.against_choices(schema, value));
        if let Some(wanted) = schema.get("items") {
            for (at, item) in json::items(value).enumerate() {
                let of_item = self.against(wanted, item);
                breaches.extend(of_item.into_iter().map(|breach| breach.under(at)));
            }
        }
        if value.is_object() {
            breaches.extend(self.against_members(schema, value));
        }
        breaches
    }

    /// The breaches of the one choice that the value was meant as, if that can be told.
    fn against_choices(&self, schema: &Value, value: &Value) -> Vec<Breach> {
        let choices = json::items(&schema["anyOf"]);
        let candidates = choices.filter(|choice| self.is_candidate(choice, value));
        let mut of_each: Vec<_> = candidates
            .map(|choice| self.without_guesses(choice, value))
            .collect();
        if schema.get("anyOf").is_none() || of_each.iter().any(Vec::is_empty) {
            return Vec::new();
        }
        match of_each.pop() {
            Some(breaches) if of_each.is_empty() => breaches,
            _ => vec![Breach::new(&[], format!("must be {}", self.words(schema)))],
        }
    }

    /// An object's first property tells the choices apart, if it is one of a few words.
    fn is_candidate(&self, choice: &Value, value: &Value) -> bool {
        let choice = self.referred(choice).unwrap_or(choice);
        let tag = json::members(&choice["properties"]).next();
        let has_other_tag = tag.is_some_and(|(key, wanted)| {
            wanted.get("enum").is_some()
                && value
                    .get(key)
                    .is_some_and(|tag| !self.is_within_limits(wanted, tag))
        });
        self.is_of_kind(choice, value) && !has_other_tag
    }

    fn against_members(&self, schema: &Value, object: &Value) -> Vec<Breach> {
        let mut breaches = Vec::new();
        for key in json::strings(&schema["required"]).filter(|key| object.get(key).is_none()) {
            breaches.push(Breach::missing(key));
        }
        for (key, member) in json::members(object) {
            let wanted = schema["properties"].get(key);
            let of_member = match wanted.or(schema.get("additionalProperties")) {
                _ if let Some(demand) = self.demand_of_key(schema, key) => {
                    vec![Breach::new(&[], demand)]
                }
                Some(Value::Bool(false)) => vec![Breach::new(&[], "is no key that it knows")],
                Some(wanted) => self.against(wanted, member),
                None => continue,
            };
            breaches.extend(of_member.into_iter().map(|breach| breach.under(key)));
        }
        breaches
    }

    fn demand_of_key(&self, schema: &Value, key: &str) -> Option<String> {
        let breach = self
            .without_guesses(schema.get("propertyNames")?, &key.into())
            .pop()?;
        Some(format!("is a key that {}", breach.demand))
    }

    fn is_of_kind(&self, schema: &Value, value: &Value) -> bool {
        if let Some(referred) = self.referred(schema) {
            return self.is_of_kind(referred, value);
        }
        if let Some(choices) = schema["anyOf"].as_array() {
            return choices.iter().any(|choice| self.is_of_kind(choice, value));
        }
        match schema["type"].as_str() {
            Some("string") => value.is_string(),
            Some("boolean") => value.is_boolean(),
            Some("number" | "integer") => value.is_number(),
            Some("array") => value.is_array(),
            Some("object") => value.is_object(),
            Some("null") => value.is_null(),
            _ => true,
        }
    }

    fn is_within_limits(&self, schema: &Value, value: &Value) -> bool {
        if schema["enum"]
            .as_array()
            .is_some_and(|words| !words.contains(value))
        {
            return false;
        }
        let least = |rule: &str| schema[rule].as_f64().unwrap_or(f64::MIN);
        let most = |rule: &str| schema[rule].as_f64().unwrap_or(f64::MAX);
        match value {
            Value::Number(number) => number.as_f64().is_some_and(|number| {
                (least("minimum")..=most("maximum")).contains(&number)
                    && number > least("exclusiveMinimum")
                    && (schema["type"] != "integer" || number.fract() == 0.0)
            }),
            Value::String(text) => {
                let pattern = schema["pattern"]
                    .as_str()
                    .or(schema.get("format").map(|_| URL));
                (least("minLength")..=most("maxLength")).contains(&(text.len() as f64))
                    && pattern.is_none_or(|pattern| self.matches(pattern, text))
            }
            Value::Array(items) => items.len() as f64 >= least("minItems"),
            Value::Object(members) => members.len() as f64 >= least("minProperties"),
            Value::Null | Value::Bool(_) => true,
        }
    }

    fn matches(&self, pattern: &str, text: &str) -> bool {
        let mut patterns = self.patterns.lock().expect("no panic under the lock");
        let compile = || Regex::new(pattern).expect("a built-in pattern");
        patterns
            .entry(pattern.to_owned())
            .or_insert_with(compile)
            .is_match(text)
    }

    /// What a schema asks for: "a list".
    fn words(&self, schema: &Value) -> String {
        if let Some(title) = schema["title"].as_str() {
            return title.to_owned();
        }
        if let Some(choices) = schema["anyOf"].as_array() {
            let worth_saying = choices.iter().filter(|choice| choice["type"] != "null");
            let mut each: Vec<_> = worth_saying.map(|choice| self.words(choice)).collect();
            each.dedup();
            return each.join(", or ");
        }
        match self.referred(schema) {
            Some(referred) => self.words(referred) + not_empty(schema),
            None => words_for_plain(schema) + not_empty(schema),
        }
    }
}

fn words_for_plain(schema: &Value) -> String {
    match Vec::from_iter(json::strings(&schema["enum"]))[..] {
        [] => {}
        [word] => return format!("`{word}`"),
        ref words => return format!("one of {}", words.join(", ")),
    }
    match schema["type"].as_str() {
        Some("string") if schema.get("format").is_some() => "a URL".into(),
        Some("string") if let Some(pattern) = schema["pattern"].as_str() => {
            format!("text that matches `{pattern}`")
        }
        Some("string") => "text".into(),
        Some("boolean") => "true or false".into(),
        Some("integer") => format!("a whole number{}", range(schema)),
        Some("number") => format!("a number{}", range(schema)),
        Some("array") => "a list".into(),
        _ => "an object".into(),
    }
}

/// Limits that only keep a number within what JavaScript can count are not worth saying.
fn range(schema: &Value) -> String {
    let mut limits = Vec::new();
    for (rule, words) in [
        ("exclusiveMinimum", "above"),
        ("minimum", "at least"),
        ("maximum", "at most"),
    ] {
        if let Some(limit) = schema[rule].as_f64().filter(|limit| limit.abs() < 1e15) {
            limits.push(format!(" {words} {limit}"));
        }
    }
    limits.join(" and")
}

fn not_empty(schema: &Value) -> &'static str {
    let least = ["minLength", "minItems", "minProperties"];
    if least.iter().any(|rule| schema.get(rule).is_some()) {
        " that is not empty"
    } else {
        ""
    }
}

/// What people mean when they quote a number, leave out a path's `./` or a list's brackets, or
/// write a version as a number.
fn guesses(value: &Value) -> Vec<Value> {
    let Some(text) = value.as_str() else {
        return Vec::from_iter(value.as_number().map(|number| number.to_string().into()));
    };
    let mut guesses = Vec::from_iter(json::parse(text).ok());
    if !text.is_empty()
        && !text.starts_with(['/', '~', '$'])
        && !text.starts_with("..")
        && !text.contains(':')
    {
        guesses.push(format!("./{text}").into());
    }
    guesses.push(vec![text].into());
    guesses
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn assert_sound(schemas: &Schemas, schema: &Value) {
        if let Some(pattern) = schema["pattern"].as_str() {
            schemas.matches(pattern, "");
        }
        assert!(
            schema["$ref"].as_str().is_none_or(|name| schemas.has(name)),
            "{schema}"
        );
        for inner in json::items(schema).chain(json::members(schema).map(|(_, inner)| inner)) {
            assert_sound(schemas, inner);
        }
    }

    #[test]
    fn every_built_in_reference_and_pattern_works() {
        let hosts = concat!(env!("CARGO_MANIFEST_DIR"), "/src/hosts");
        let paths = walkdir::WalkDir::new(hosts)
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        let files: Vec<_> = paths
            .filter(|path| path.to_string_lossy().ends_with(".schemas.json"))
            .collect();
        assert!(files.len() >= 3);
        for file in files {
            let text = std::fs::read_to_string(file).unwrap().leak();
            assert_sound(&Schemas::new(text), &json::parse(text).unwrap());
        }
    }

    fn words(schema: &'static str, value: Value) -> Vec<String> {
        Schemas::new(schema)
            .breaches("it", &value)
            .iter()
            .map(Breach::in_words)
            .collect()
    }

    #[test]
    fn a_breach_is_told_for_the_choice_that_was_meant() {
        let schema = r#"{"it": {"items": {"title": "a shape", "anyOf": [
            {"type": "object", "required": ["radius"], "properties": {"kind": {"enum": ["circle"]}}},
            {"type": "object", "properties": {"kind": {"enum": ["square"]}, "side": {"type": "integer", "minimum": 1}}}
        ]}}}"#;
        let shapes = json!([{"kind": "circle"}, {"kind": "square", "side": 0.5}, {"kind": "star"}, {"kind": "square"}]);
        let expected = [
            "`[0]` needs the key `radius`",
            "`[1].side` must be a whole number at least 1",
            "`[2]` must be a shape",
        ];
        assert_eq!(words(schema, shapes), expected);
    }

    #[test]
    fn urls_are_taken_as_javascript_takes_them() {
        let is_url = |text: &str| words(r#"{"it": {"format": "uri"}}"#, text.into()).is_empty();
        for url in [
            "a:b",
            "http:x",
            "https://a/b c",
            " https://a",
            "HTTPS://u:p@é.test:80#x",
        ] {
            assert!(is_url(url), "{url}");
        }
        for text in [
            "",
            "http://",
            "https://a b",
            "example.com",
            "git@x.test:a/b",
            "https://[x]",
        ] {
            assert!(!is_url(text), "{text}");
        }
    }

    #[test]
    fn what_was_plainly_meant_is_written_in_place() {
        let schemas = Schemas::new(
            r#"{"it": {"properties": {"on": {"type": "boolean"}, "version": {"type": "string"},
            "tools": {"type": "array"}, "paths": {"items": {"type": "string", "pattern": "^\\./"}}}}}"#,
        );
        let mended = |source: &str| {
            let breaches = schemas.breaches("it", &json::parse(source).unwrap());
            crate::text::splice(source, mend(source, &Spans::of(source), &breaches))
        };
        assert_eq!(
            mended(
                "\u{feff}{\"on\": \"true\", \"version\": 1.10, \"tools\": \"Read\", \"paths\": [\"./a\", \"b\"]}"
            ),
            "\u{feff}{\"on\": true, \"version\": \"1.10\", \"tools\": [\"Read\"], \"paths\": [\"./a\", \"./b\"]}"
        );
        let past_mending = r#"{"on": "true", "paths": ["../b"]}"#;
        assert_eq!(mended(past_mending), past_mending);
    }
}
