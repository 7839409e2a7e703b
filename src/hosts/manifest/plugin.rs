//! Plugins, and what a folder offers of them.

use super::{Field, LONGEST_TEXT_SHOWN, Refusal};
use crate::files::{Node, Tree};
use crate::hosts::walk::Walk;
use crate::hosts::{Entry, HostRef, Launch, Problem, Scope};
use crate::paths;
use crate::text::excerpt;

const LEVELS_SEARCHED: usize = 3;

/// A plugin as a repository offers it, or as a person has it installed.
#[derive(Clone)]
pub struct Plugin<'t> {
    pub name: String,
    pub folder: &'t Node,
    /// Its entry in a marketplace.
    pub(in crate::hosts) offer: Option<Field<'t>>,
    /// For one that no marketplace offers, the path of its manifest.
    pub(super) manifest: Option<&'static str>,
    /// The host refuses that whole marketplace.
    pub(in crate::hosts) is_out_of_reach: bool,
    /// The names of the plugins that an install brings along.
    pub dependencies: Vec<String>,
    /// What it lacks of the marketplace's other plugins.
    pub(in crate::hosts) unmet_dependency: Option<Refusal>,
}

/// What one folder offers to one host.
#[derive(Default)]
pub struct Offers<'t> {
    pub plugins: Vec<Plugin<'t>>,
    /// Of all its marketplace's entries, the remote ones too.
    pub names: Vec<String>,
    /// Those of its marketplace. A plugin's own are met when it is listed.
    pub problems: Vec<Problem>,
}

impl<'t> Plugin<'t> {
    pub(in crate::hosts) fn new(name: &str, folder: &'t Node) -> Self {
        Self {
            name: name.to_owned(),
            folder,
            offer: None,
            manifest: None,
            is_out_of_reach: false,
            dependencies: Vec::new(),
            unmet_dependency: None,
        }
    }

    /// One that no marketplace offers. It goes by its manifest's name, if that can be read. A
    /// template, whose name is still to be filled in, is none.
    pub(in crate::hosts) fn standalone(
        tree: &'t Tree,
        folder: &'t Node,
        manifest: &'static str,
    ) -> Option<Self> {
        let fields = Field::read_json5(tree, folder, manifest).transpose()?.ok();
        let declared = fields.as_ref().and_then(|fields| fields["name"].as_str());
        let name = declared.filter(|name| !name.trim().is_empty());
        let name = name.unwrap_or(tree.environment.name_of_folder(&folder.path));
        (!name.contains("{{")).then(|| Self {
            manifest: Some(manifest),
            ..Self::new(name, folder)
        })
    }

    pub(in crate::hosts) fn offered(offer: &Field<'t>, folder: &'t Node) -> Option<Self> {
        Some(Self {
            offer: Some(offer.clone()),
            ..Self::new(offer["name"].as_str()?, folder)
        })
    }

    pub fn is_in_a_marketplace(&self) -> bool {
        self.offer.is_some()
    }

    /// The name of the marketplace that offers it.
    pub(in crate::hosts) fn marketplace(&self) -> Option<String> {
        Some(self.offer.as_ref()?.top().field("name").text().to_owned())
    }

    /// `lost` is what it would have brought.
    pub(in crate::hosts) fn note_refusal(&self, launch: &Launch, refusal: Refusal, lost: &[Entry]) {
        let environment = launch.environment();
        let name =
            Some(&*self.name).filter(|name| *name != environment.name_of_folder(&environment.root));
        let plugin = name.map_or("this plugin".to_owned(), in_words);
        let loaded = lost.iter().filter(|entry| entry.is_loaded());
        let refusal = refusal
            .of_plugin(name)
            .losing("skill", &Vec::from_iter(loaded.map(|entry| &*entry.name)));
        launch
            .note(refusal.leading_to(&format!("{} loads nothing from {plugin}", launch.host.name)));
    }

    /// What it is taken to bring where its manifest cannot say.
    pub(in crate::hosts) fn usual_skills(&self, launch: &Launch) -> Vec<Entry> {
        launch.search(
            &Walk::DEFAULT,
            &paths::join(&self.folder.path, "skills"),
            Scope::Plugin,
        )
    }

    /// For a `path` that should give this plugin's `kind`, such as "skills".
    pub(in crate::hosts) fn note_broken_path(
        &self,
        launch: &Launch,
        kind: &str,
        path: &Field,
        refusal: Refusal,
    ) {
        // Templates name the usual folder of each kind, also for a plugin that has none.
        let is_harmless = paths::normalize(path.text()) == kind && !self.holds(launch.tree, kind);
        let outcome = format!("{} loads no {kind} from this path", launch.host.name);
        launch.note(refusal.harmless(is_harmless).leading_to(&outcome));
    }

    /// Whether a folder of this name lies somewhere near its top.
    fn holds(&self, tree: &Tree, name: &str) -> bool {
        let near_top = tree.descendants(self.folder, LEVELS_SEARCHED, &|_| true);
        near_top
            .iter()
            .any(|node| node.name().eq_ignore_ascii_case(name))
    }
}

impl<'t> Offers<'t> {
    /// What the marketplace at `path` offers, if there is one. `add` takes its entries, and then
    /// says whether the host takes the whole.
    pub(in crate::hosts) fn of_marketplace(
        host: HostRef,
        tree: &'t Tree,
        folder: &'t Node,
        path: &str,
        add: impl FnOnce(&Field<'t>, &mut Self) -> Result<(), Refusal>,
    ) -> Self {
        let mut offers = Self::default();
        // A slip in its syntax does not hide which plugins are lost by it.
        let loosely = Field::read_json5(tree, folder, path).ok().flatten();
        let verdict = loosely.map_or(Ok(()), |market| add(&market, &mut offers));
        if let Err(refusal) = Field::read(tree, folder, path).and(verdict) {
            let names: Vec<_> = offers.plugins.iter().map(|plugin| &*plugin.name).collect();
            let outcome = format!(
                "{} cannot install any plugin of this marketplace",
                host.name
            );
            offers
                .problems
                .push(refusal.losing("plugin", &names).leading_to(&outcome));
            offers
                .plugins
                .iter_mut()
                .for_each(|plugin| plugin.is_out_of_reach = true);
        }
        offers
    }

    /// Adds the folder's own plugin, unless its marketplace offers that.
    pub(in crate::hosts) fn with_own(mut self, own: Option<Plugin<'t>>) -> Self {
        if let Some(own) = own
            && !self
                .plugins
                .iter()
                .any(|plugin| plugin.folder.path == own.folder.path)
        {
            self.plugins.push(own);
        }
        self
    }

    /// Adds the plugin of one entry by where its source leads, or notes why it leads nowhere.
    pub(in crate::hosts) fn add(
        &mut self,
        host: HostRef,
        offer: &Field<'t>,
        source: Result<Option<&'t Node>, Refusal>,
    ) {
        self.names.extend(offer["name"].as_str().map(str::to_owned));
        match source {
            Ok(folder) => self
                .plugins
                .extend(folder.and_then(|folder| Plugin::offered(offer, folder))),
            Err(refusal) => {
                let name = offer["name"].as_str();
                let plugin = name.map_or("one plugin of this marketplace".to_owned(), in_words);
                let outcome = format!("{} cannot install {plugin}", host.name);
                self.problems
                    .push(refusal.of_plugin(name).leading_to(&outcome));
            }
        }
    }
}

fn in_words(name: &str) -> String {
    format!("the plugin `{}`", excerpt(name, LONGEST_TEXT_SHOWN))
}
