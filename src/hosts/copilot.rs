//! GitHub Copilot CLI: strict about types, and past its budget every later skill is listed by name alone.

use std::borrow::{Borrow, BorrowMut};

use super::listing::shadow;
use super::walk::{Found, Walk};
use super::{
    Budget, Entry, Guard, Host, Launch, Listing, Problem, ProblemKind, Raise, Reason, Scope, State,
    escape_xml, escaped_xml_len, frontmatter, launch,
};
use crate::paths;
use crate::skill::{Document, Fault, FaultKind, GUARD_KEY, Reading};
use crate::syntax::json;
use crate::syntax::yaml::{self, Data, Value};
use crate::text::{self, js_trim, thousands, utf16_len};

pub(super) static HOST: Host = Host {
    id: "copilot",
    name: "Copilot",
    version: Some("1.0.102"),
    markers: &[
        ".github/skills",
        ".github/copilot-instructions.md",
        "copilot-instructions.md",
    ],
    roots: &[".github/skills", ".agents/skills", ".claude/skills"],
    homes: &[("COPILOT_HOME", ".copilot", "")],
    guard: Guard::Frontmatter,
    listed_keys: &["description"],
    measure: utf16_len,
    knows_model: |_| false,
    read: |document| read(document, true).unwrap_or_else(Reading::from),
    list,
    plugins: super::no_plugins,
    render,
};

const CAP: usize = 1024;
const MAX_NAME: usize = 64;
const BUDGET: usize = 15_000;
const BUDGET_VARIABLE: &str = "SKILL_CHAR_BUDGET";
/// The tags and white space around an entry's three texts.
const FRAME: usize = 87;
const NAMES_LEAD_IN: usize = 46;
const NAMES_LINE: usize = 5000;
/// Name and cost.
const BUILT_INS: [(&str, usize); 2] = [("customize-cloud-agent", 444), ("github-pr-media", 325)];

/// Neighbouring skills from one origin are sorted together.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Here,
    Parents,
    OwnHome,
    SharedHome,
    Custom,
    BuiltIn,
    CommandsHere,
    ParentCommands,
}

fn list<'t>(launch: &Launch<'t, '_>) -> Listing<'t> {
    let mut listing = Listing::new(launch.host, Vec::new());
    let own_home = launch.environment().user_folder("COPILOT_HOME", ".copilot");
    let settings = own_home.as_ref().and_then(|home| {
        launch.settings(
            &paths::join(home, "settings.json"),
            json::parse_with_comments,
            "ignores this file",
            &mut listing.problems,
        )
    });
    let settings = settings.map(|(_, settings)| settings).unwrap_or_default();
    note_repository_settings(launch, &mut listing.problems);

    let built_ins = BUILT_INS
        .map(|(name, cost)| Entry::builtin(name, cost))
        .to_vec();
    let groups = match launch.collection() {
        Some(collection) => vec![(Origin::Here, collection), (Origin::BuiltIn, built_ins)],
        None => find(launch, own_home, &settings, built_ins),
    };
    let mut entries = in_listing_order(groups);

    let disabled: Vec<_> = json::strings(&settings["disabledSkills"]).collect();
    for entry in &mut entries {
        let description = entry.description.as_deref().unwrap_or_default();
        entry.price(if entry.file.is_some() {
            FRAME + entry.label.len() + escaped_xml_len(description) + entry.location.len()
        } else {
            entry.full_cost
        });
        if disabled.contains(&entry.name.as_str()) {
            entry.switch_off("`disabledSkills`");
        }
    }
    let limit = launch
        .environment()
        .variable(BUDGET_VARIABLE)
        .and_then(|limit| limit.trim().parse().ok())
        .filter(|limit| *limit > 0);
    let budget = fit(&mut entries, limit.unwrap_or(BUDGET));
    Listing {
        entries,
        budget: Some(budget),
        cap: Some(CAP),
        ..listing
    }
}

fn find<'t>(
    launch: &Launch<'t, '_>,
    own_home: Option<String>,
    settings: &serde_json::Value,
    built_ins: Vec<Entry<'t>>,
) -> Vec<(Origin, Vec<Entry<'t>>)> {
    let environment = launch.environment();
    let search = |root: &str, scope| {
        let mut entries = launch.search(&Walk::DEFAULT, root, scope);
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries
    };
    let folders = launch.up_to_git().unwrap_or_else(|| {
        let mut folders = launch.upward();
        folders.truncate(
            folders
                .iter()
                .position(|folder| Some(*folder) == environment.home())
                .map_or(usize::MAX, |home| home + 1),
        );
        folders
    });
    let project_roots = |root: &'static str| {
        let allowed = folders.iter().enumerate().filter(move |(_, folder)| {
            !root.starts_with(".claude") || Some(**folder) != environment.home()
        });
        allowed.map(move |(height, folder)| (height == 0, paths::join(folder, root)))
    };
    let mut groups = Vec::new();
    for (is_here, root) in HOST.roots.iter().flat_map(|root| project_roots(root)) {
        groups.push((
            if is_here {
                Origin::Here
            } else {
                Origin::Parents
            },
            search(&root, Scope::Project),
        ));
    }
    groups.extend(own_home.map(|home| {
        (
            Origin::OwnHome,
            search(&paths::join(&home, "skills"), Scope::User),
        )
    }));
    let shared_home = environment
        .in_home(".agents/skills")
        .filter(|_| environment.variable("COPILOT_HOME").is_none());
    groups.extend(shared_home.map(|root| (Origin::SharedHome, search(&root, Scope::User))));
    let from_variable = environment
        .variable("COPILOT_SKILLS_DIRS")
        .into_iter()
        .flat_map(|roots| roots.split(','))
        .map(str::trim);
    for root in from_variable
        .chain(json::strings(&settings["skillDirectories"]))
        .filter(|root| !root.is_empty())
    {
        groups.push((
            Origin::Custom,
            search(&paths::join(&launch.cwd.path, root), Scope::User),
        ));
    }
    groups.push((Origin::BuiltIn, built_ins));
    for (is_here, root) in project_roots(".claude/commands") {
        groups.push((
            if is_here {
                Origin::CommandsHere
            } else {
                Origin::ParentCommands
            },
            commands(launch, &root),
        ));
    }
    groups
}

fn commands<'t>(launch: &Launch<'t, '_>, root: &str) -> Vec<Entry<'t>> {
    let tree = launch.tree;
    let command = |node: &'t crate::files::Node| {
        let (stem, file) = (
            node.name().strip_suffix(".md")?,
            tree.follow(node).ok().filter(|file| !file.is_folder())?,
        );
        let document = tree.document(file);
        let reading = document.reading("copilot-command", || {
            read(document, false).unwrap_or_else(Reading::from)
        });
        let mut entry = launch::entry(
            Found {
                file,
                path: paths::join(root, node.name()),
                miss: None,
            },
            reading,
            Scope::Project,
        );
        entry.rename(stem.to_owned());
        Some(Entry {
            is_command: true,
            ..entry
        })
    };
    tree.get(root)
        .map(|folder| tree.entries(folder).iter().filter_map(command).collect())
        .unwrap_or_default()
}

fn in_listing_order(groups: Vec<(Origin, Vec<Entry<'_>>)>) -> Vec<Entry<'_>> {
    let mut tagged = Vec::new();
    for (origin, mut group) in groups {
        launch::use_declared_names(&mut group);
        group.iter_mut().for_each(|entry| admit(entry, origin));
        tagged.extend(group.into_iter().map(|entry| Tagged(origin, entry)));
    }
    shadow(&mut tagged, Entry::is_loaded);
    let (mut loaded, passed_over): (Vec<_>, Vec<_>) = tagged
        .into_iter()
        .partition(|Tagged(_, entry)| entry.is_loaded());
    loaded
        .chunk_by_mut(|a, b| a.0 == b.0)
        .for_each(|run| run.sort_by(|a, b| a.1.name.cmp(&b.1.name)));
    loaded
        .into_iter()
        .chain(passed_over)
        .map(|Tagged(_, entry)| entry)
        .collect()
}

struct Tagged<'t>(Origin, Entry<'t>);

impl<'t> Borrow<Entry<'t>> for Tagged<'t> {
    fn borrow(&self) -> &Entry<'t> {
        &self.1
    }
}

impl<'t> BorrowMut<Entry<'t>> for Tagged<'t> {
    fn borrow_mut(&mut self) -> &mut Entry<'t> {
        &mut self.1
    }
}

/// Checks the name, and spells it as the host shows it.
fn admit(entry: &mut Entry, origin: Origin) {
    entry.location = match origin {
        Origin::OwnHome | Origin::SharedHome => "user",
        Origin::Custom => "custom",
        Origin::BuiltIn => "builtin",
        _ => "project",
    }
    .into();
    let name = js_trim(&entry.name);
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || " ._:-".contains(character);
    if !name.starts_with(|first: char| first.is_ascii_alphanumeric())
        || name.len() > MAX_NAME
        || !name.chars().all(is_allowed)
    {
        entry.refuse(format!(
            "its name must be 1 to {MAX_NAME} ASCII letters, digits, spaces or `._:-`, and start with a letter or digit"
        ));
    } else if entry.name.contains(text::is_js_space) {
        entry.rename(name.split_whitespace().collect::<Vec<_>>().join("-"));
    }
}

fn note_repository_settings<'t>(launch: &Launch<'t, '_>, problems: &mut Vec<Problem<'t>>) {
    let path = paths::join(&launch.cwd.path, ".github/copilot/settings.json");
    let Some((file, settings)) = launch.settings(
        &path,
        json::parse_with_comments,
        "ignores this file",
        problems,
    ) else {
        return;
    };
    problems.extend(
        ["disabledSkills", "skillDirectories"]
            .into_iter()
            .filter(|key| settings.get(key).is_some())
            .map(|key| Problem {
                kind: ProblemKind::Ignored,
                file,
                span: json::key_span(&launch.tree.document(file).text, &[key]),
                message: format!("Copilot ignores `{key}` in a repository's settings"),
                help: "it counts only in ~/.copilot/settings.json".into(),
            }),
    );
}

fn fit(entries: &mut [Entry], limit: usize) -> Budget {
    let needed: usize = entries.iter().map(|entry| entry.cost).sum();
    let (mut wanted, mut used, mut names) = (0, 0, NAMES_LEAD_IN);
    for entry in entries.iter_mut().filter(|entry| entry.is_listed()) {
        wanted += entry.cost;
        if wanted <= limit {
            used = wanted;
            continue;
        }
        entry.cost = entry.label.len()
            + if names == NAMES_LEAD_IN {
                0
            } else {
                ", ".len()
            };
        names += entry.cost;
        entry.demote(
            if names <= NAMES_LINE {
                State::NameOnly
            } else {
                State::Omitted
            },
            Reason::Budget,
        );
    }
    let raise = (needed > limit).then(|| Raise {
        file: None,
        keys: &[BUDGET_VARIABLE],
        value: needed.into(),
    });
    Budget {
        unit: "characters",
        limit,
        needed,
        used,
        window: None,
        raise,
    }
}

fn read(document: &Document, needs_frontmatter: bool) -> Result<Reading, Fault> {
    let is_fence = |line: &str| line.trim_end_matches([' ', '\t']) == "---";
    let Some(block) = frontmatter::between(
        &document.text,
        |line| is_fence(text::without_bom(line)),
        is_fence,
    ) else {
        return if needs_frontmatter {
            Err(frontmatter::unseen(document))
        } else {
            Ok(described_by(text::without_bom(&document.text)))
        };
    };
    let (source, parsed) = (
        &document.text[block.yaml.clone()],
        document.yaml(block.yaml.clone()),
    );
    let by_libyaml: Value;
    // Its parser differs from the shared one only on odd input, and is slower.
    let fields = match frontmatter::without_repeats(&parsed) {
        Ok(yaml) if !source.contains(['\t', '\\', '\u{85}', '\u{2028}', '\u{2029}']) => &yaml.root,
        Err(fault) if fault.kind == FaultKind::File => return Err(fault),
        shared => {
            by_libyaml = yaml::deserialize::<serde_yaml::Value>(source)
                .map_err(|error| {
                    shared
                        .err()
                        .unwrap_or_else(|| frontmatter::fault_in(&block.yaml, &error))
                })?
                .into();
            &by_libyaml
        }
    };
    if !matches!(fields.data, Data::Map(_) | Data::Null) {
        return Err(Fault::frontmatter(
            "the frontmatter is not a mapping",
            block.yaml,
        ));
    }
    let typed = |key, wanted, accepts: fn(&Value) -> bool| match fields.get(key) {
        Some(value) if !accepts(value) => Err(frontmatter::wrong_type(
            document,
            key,
            value.type_name(),
            wanted,
        )),
        value => Ok(value),
    };
    let is_text = |value: &Value| value.as_str().is_some();
    let flag = |key| {
        Ok::<_, Fault>(
            typed(key, "true or false", |value| value.as_bool().is_some())?
                .and_then(Value::as_bool),
        )
    };
    typed("allowed-tools", "text or a list of texts", |value| {
        value.items().iter().all(|item| item.as_str().is_some())
    })?;
    typed("argument-hint", "text", |value| {
        value.is_null() || value.as_str().is_some()
    })?;
    let name = typed("name", "text", is_text)?
        .and_then(Value::as_str)
        .map(str::to_owned);
    let (manual, model_only) = (
        flag(GUARD_KEY)? == Some(true),
        flag("user-invocable")? == Some(false),
    );
    let Some(value) = typed("description", "text", is_text)? else {
        return Ok(Reading {
            name,
            manual,
            model_only,
            ..described_by(&document.text[block.body_start..])
        });
    };
    let description = frontmatter::at_the_fence(
        document,
        value.as_str().unwrap_or_default(),
        &block.yaml,
        "\n",
    );
    let fault = (utf16_len(description) > CAP).then(|| {
        Fault::new(
            FaultKind::LongDescription,
            format!(
                "its description is longer than {} characters",
                thousands(CAP)
            ),
            document.span_of("description"),
        )
    });
    Ok(Reading {
        name,
        description: Some(description.to_owned()),
        manual,
        model_only,
        fault,
        ..Reading::default()
    })
}

fn described_by(body: &str) -> Reading {
    let lines: Vec<_> = body
        .lines()
        .map(js_trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .take(3)
        .collect();
    Reading {
        description: Some(text::utf16_prefix(&lines.join(" "), CAP).0.to_owned()),
        from_body: true,
        ..Reading::default()
    }
}

fn render(entry: &Entry) -> String {
    match &entry.description {
        Some(description) => super::skill_element(
            "",
            [
                ("name", &entry.label),
                ("description", &escape_xml(description)),
                ("location", &entry.location),
            ],
        ),
        None => format!("{}\n", entry.label),
    }
}
