//! pi: no budget, no cap, no built-in skills, and no repair of invalid YAML.

use std::borrow::Cow;

use globset::GlobBuilder;
use serde_json::Value;

use super::listing::{drop_repeated_files, shadow};
use super::walk::{ANY_DEPTH, Found, Walk, is_visible};
use super::{
    Entry, Guard, Host, Launch, Listing, Scope, escape_xml, escaped_xml_len, frontmatter, launch,
};
use crate::skill::{Document, Fault, GUARD_KEY, Reading};
use crate::syntax::json;
use crate::syntax::yaml::{self, Yaml};
use crate::text::{self, js_trim};
use crate::{files::MAX_FOLDER_DEPTH, paths};

pub(super) static HOST: Host = Host {
    id: "pi",
    name: "pi",
    version: Some("1.11.0"),
    markers: &[".pi"],
    roots: &[".pi/skills", ".agents/skills"],
    homes: &[("PI_CODING_AGENT_DIR", ".pi/agent", "")],
    guard: Guard::Frontmatter,
    listed_keys: &["description"],
    measure: text::utf16_len,
    knows_model: |_| false,
    read: |document| read(document).unwrap_or_else(Reading::from),
    list,
    plugins: super::no_plugins,
    render,
};

const OWN_ROOT: Walk = Walk {
    depth: ANY_DEPTH,
    enters: |name| is_visible(name) && name != "node_modules",
    loose: Some(0..=0),
    ignore_files: &[".gitignore", ".ignore", ".fdignore"],
    ..Walk::DEFAULT
};
const SHARED_ROOT: Walk = Walk {
    loose: Some(1..=MAX_FOLDER_DEPTH),
    ..OWN_ROOT
};
/// The tags and white space around an entry's three texts.
const FRAME: usize = 97;

fn list<'t>(launch: &Launch<'t, '_>) -> Listing<'t> {
    let mut listing = Listing::new(launch.host, Vec::new());
    let mut entries = launch
        .collection()
        .unwrap_or_else(|| find(launch, &mut listing));
    drop_repeated_files(&mut entries);
    launch::use_declared_names(&mut entries);
    shadow(&mut entries, |entry| {
        entry.is_loaded() && !matches!(entry.reason, Some(super::Reason::Setting(_)))
    });
    for entry in &mut entries {
        entry.location = launch.environment().as_host_sees(&entry.path);
        let texts = [
            &entry.label,
            entry.description.as_deref().unwrap_or_default(),
            &entry.location,
        ];
        entry.price(FRAME + texts.map(escaped_xml_len).iter().sum::<usize>());
    }
    Listing { entries, ..listing }
}

fn find<'t>(launch: &Launch<'t, '_>, listing: &mut Listing<'t>) -> Vec<Entry<'t>> {
    let environment = launch.environment();
    let agent = environment.user_folder("PI_CODING_AGENT_DIR", ".pi/agent");
    let mut layers = Vec::new();
    if is_trusted(launch, agent.as_deref()) {
        let folders = launch.up_to_git().unwrap_or_else(|| launch.upward());
        let shared = folders
            .into_iter()
            .filter(|folder| Some(*folder) != environment.home())
            .map(|folder| paths::join(folder, ".agents"));
        layers.push((
            Scope::Project,
            paths::join(&launch.cwd.path, ".pi"),
            shared.collect(),
        ));
    }
    layers.extend(agent.map(|agent| {
        (
            Scope::User,
            agent,
            Vec::from_iter(environment.in_home(".agents")),
        )
    }));

    let (mut entries, mut packaged) = (Vec::new(), Vec::new());
    for (scope, own, shared) in layers {
        let settings = launch.settings(
            &paths::join(&own, "settings.json"),
            json::parse,
            "ignores this file",
            &mut listing.problems,
        );
        let settings = settings.map(|(_, settings)| settings).unwrap_or_default();
        let (filters, added): (Vec<_>, Vec<_>) =
            json::strings(&settings["skills"]).partition(|item| item.starts_with(['!', '+', '-']));
        let mut take = |found: Vec<Entry<'t>>, base: &str| {
            entries.extend(found.into_iter().map(|mut entry| {
                if is_filtered_out(&entry.path, base, &filters) {
                    entry.switch_off("`skills` in pi's settings");
                }
                entry
            }));
        };
        for path in added
            .into_iter()
            .filter_map(|path| environment.expand(path, &own))
            .map(|path| paths::normalize(&path))
        {
            match launch.tree.file(&path) {
                Some(file) => take(
                    launch.entries(
                        vec![Found {
                            file,
                            path,
                            miss: None,
                        }],
                        scope,
                    ),
                    &own,
                ),
                None => take(launch.search(&OWN_ROOT, &path, scope), &own),
            }
        }
        take(
            launch.search(&OWN_ROOT, &paths::join(&own, "skills"), scope),
            &own,
        );
        for base in shared {
            take(
                launch.search(&SHARED_ROOT, &paths::join(&base, "skills"), scope),
                &base,
            );
        }
        for package in settings["packages"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|package| package.as_str().or(package["source"].as_str()))
        {
            match environment
                .expand(package, &own)
                .map(|folder| paths::normalize(&folder))
                .filter(|folder| launch.tree.get(folder).is_some())
            {
                Some(folder) => packaged.extend(launch.search(
                    &OWN_ROOT,
                    &paths::join(&folder, "skills"),
                    Scope::Plugin,
                )),
                None => listing.unread_plugins.push(package.to_owned()),
            }
        }
    }
    entries.extend(packaged);
    entries
}

/// The nearest recorded decision; without one the project counts as trusted.
fn is_trusted(launch: &Launch, agent: Option<&str>) -> bool {
    let decisions = launch.state_file(agent.map(|agent| paths::join(agent, "trust.json")));
    paths::ancestors(&launch.cwd.path)
        .find_map(|folder| decisions.get(folder).and_then(Value::as_bool))
        .unwrap_or(true)
}

fn is_filtered_out(file: &str, base: &str, filters: &[&str]) -> bool {
    let folder = paths::parent(file);
    let spellings = || {
        [file, folder]
            .into_iter()
            .flat_map(|path| [path, paths::within(path, base).unwrap_or(path)])
    };
    let signed = |sign| {
        filters
            .iter()
            .filter_map(move |filter| filter.strip_prefix(sign))
    };
    let is_named = |sign| {
        signed(sign)
            .any(|path| spellings().any(|spelling| spelling == path.trim_start_matches("./")))
    };
    let is_matched = signed('!')
        .filter_map(|glob| GlobBuilder::new(glob).literal_separator(true).build().ok())
        .any(|glob| {
            let glob = glob.compile_matcher();
            spellings()
                .chain([paths::name(file), paths::name(folder)])
                .any(|spelling| glob.is_match(spelling))
        });
    is_named('-') || (is_matched && !is_named('+'))
}

fn read(document: &Document) -> Result<Reading, Fault> {
    let text = &document.text;
    if text[..text::next_line(text, 0)].trim_end().contains('\r') {
        return read(&Document::from_text(
            text.replace("\r\n", "\n").replace('\r', "\n"),
        ))
        .map_err(|fault| Fault {
            span: 0..0,
            ..fault
        });
    }
    let block = frontmatter::between(
        text,
        |line| text::without_bom(line).starts_with("---"),
        |line| line.starts_with("---"),
    );
    let mut span = block.ok_or_else(|| frontmatter::unseen(document))?.yaml;
    // The YAML starts at the fifth character, whatever the fourth is.
    let fifth = text.ceil_char_boundary(text.len() - text::without_bom(text).len() + 4);
    if !text[fifth.min(span.start)..span.start].trim().is_empty() {
        span.start = fifth;
    }
    let mut parsed = document.yaml(span.clone());
    if let Some(yaml) = parsed
        .as_ref()
        .as_ref()
        .is_err_and(|error| !error.past_limit)
        .then(|| yaml::parse_with_controls(&text[span.clone()]))
        .flatten()
    {
        parsed = Cow::Owned(Ok(Yaml {
            repeated_key: yaml.repeated_key.map(|_| 0..0),
            ..yaml
        }));
    }
    let fields = &frontmatter::without_repeats(&parsed)?.root;
    let description = fields
        .get("description")
        .ok_or_else(Fault::no_description)?;
    let description = description.as_str().ok_or_else(|| {
        frontmatter::wrong_type(document, "description", description.type_name(), "text")
    })?;
    if js_trim(description).is_empty() {
        return Err(Fault::no_description());
    }
    Ok(Reading {
        name: fields
            .get("name")
            .and_then(|name| name.as_str())
            .filter(|name| !name.is_empty())
            .map(str::to_owned),
        description: Some(
            frontmatter::at_the_fence(document, description, &span, "\n\n").to_owned(),
        ),
        manual: fields.get(GUARD_KEY).and_then(|guard| guard.as_bool()) == Some(true),
        ..Reading::default()
    })
}

fn render(entry: &Entry) -> String {
    let [name, description, location] = [
        &entry.label,
        entry.description.as_deref().unwrap_or_default(),
        &entry.location,
    ]
    .map(escape_xml);
    super::skill_element(
        "  ",
        [
            ("name", &name),
            ("description", &description),
            ("location", &location),
        ],
    )
}
