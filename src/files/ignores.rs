//! The ignore files from a root down to one folder.

use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[derive(Clone, Default)]
pub struct Ignores(Option<Arc<(Gitignore, Ignores)>>);

impl Ignores {
    /// These rules with `patterns` on top, which count from `folder`. As in git, a bad pattern
    /// matches nothing.
    pub fn with(&self, folder: &str, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        for pattern in patterns {
            builder
                .add_line(None, crate::text::without_bom(pattern.as_ref()))
                .ok();
        }
        match builder.build() {
            Ok(rules) if !rules.is_empty() => Self(Some(Arc::new((rules, self.clone())))),
            _ => self.clone(),
        }
    }

    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        self.verdict(path, is_folder).unwrap_or(false)
    }

    /// Whether the nearest rule that speaks of `path` ignores it.
    pub(super) fn verdict(&self, path: &str, is_folder: bool) -> Option<bool> {
        let nearest_first =
            std::iter::successors(self.0.as_deref(), |(_, above)| above.0.as_deref());
        let mut verdicts = nearest_first.map(|(rules, _)| rules.matched(path, is_folder));
        verdicts
            .find(|verdict| !verdict.is_none())
            .map(|verdict| verdict.is_ignore())
    }
}
