//! A repository that exists only in memory.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::source::{Kind, Source};
use crate::paths;
use crate::skill::Document;

/// Files and links by their paths from the root. Folders are implied.
#[derive(Clone, Default)]
pub struct Memory {
    items: BTreeMap<String, Item>,
}

#[derive(Clone)]
enum Item {
    File(Vec<u8>),
    Link(String),
}

impl Memory {
    /// Where the repository seems to lie.
    pub const ROOT: &str = "/memory";

    pub fn add_file(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.items
            .insert(paths::join(Self::ROOT, path), Item::File(bytes.into()));
    }

    pub fn add_link(&mut self, path: &str, target: &str) {
        self.items
            .insert(paths::join(Self::ROOT, path), Item::Link(target.to_owned()));
    }
}

impl Source for Memory {
    fn list(&self, folder: &str, visit: &mut dyn FnMut(&str, Kind)) -> io::Result<()> {
        let prefix = paths::join(folder, "");
        let mut children = BTreeMap::new();
        for (path, item) in self.items.range(prefix.clone()..) {
            let Some(inside) = path.strip_prefix(&prefix) else {
                break;
            };
            match (inside.split_once('/'), item) {
                (Some((subfolder, _)), _) => children.insert(subfolder, Kind::Folder),
                (None, Item::File(_)) => children.insert(inside, Kind::File),
                (None, Item::Link(_)) => children.insert(inside, Kind::Link),
            };
        }
        for (name, kind) in children {
            visit(name, kind);
        }
        Ok(())
    }

    fn read(&self, file: &str, max_bytes: u64) -> Arc<Document> {
        match self.items.get(file) {
            Some(Item::File(bytes)) if bytes.len() as u64 > max_bytes => {
                Arc::new(Document::larger_than(max_bytes))
            }
            Some(Item::File(bytes)) => Arc::new(Document::new(bytes.clone())),
            _ => Arc::new(Document::unreadable("it is not there")),
        }
    }

    fn link_target(&self, link: &str) -> Option<String> {
        match self.items.get(link)? {
            Item::Link(target) => Some(target.clone()),
            Item::File(_) => None,
        }
    }

    fn is_executable(&self, _: &str) -> bool {
        false
    }

    fn is_read_only(&self, _: &str) -> bool {
        false
    }

    fn last_changed(&self, _: &str) -> Option<jiff::Timestamp> {
        None
    }

    fn is_tracked(&self, _: &str, _: &str) -> bool {
        false
    }

    fn locate(&self, _: &str) -> Option<(String, Kind)> {
        None
    }
}
