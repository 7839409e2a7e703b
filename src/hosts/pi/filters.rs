//! The lists in pi's settings and packages that choose among skills by their paths.

use globset::{GlobBuilder, GlobSet};

use crate::hosts::{Entry, SettingEffect};
use crate::paths;

/// `!` starts a glob to leave out, `+` a path to keep, and `-` a path to leave out.
pub(super) const SIGNS: [char; 3] = ['!', '+', '-'];

pub(super) struct Filters<'a> {
    /// What the paths count from.
    base: &'a str,
    written: &'a [&'a str],
    /// If there are any globs without a sign, a skill must match one.
    wanted: Vec<GlobSet>,
    unwanted: Vec<GlobSet>,
}

impl<'a> Filters<'a> {
    pub fn new(base: &'a str, written: &'a [&'a str]) -> Self {
        let unsigned = written.iter().filter(|filter| !filter.starts_with(SIGNS));
        Self {
            base,
            written,
            wanted: unsigned.filter_map(|glob| matcher(glob)).collect(),
            unwanted: written
                .iter()
                .filter_map(|filter| matcher(filter.strip_prefix('!')?))
                .collect(),
        }
    }

    /// What the filters say of a skill, if anything. One may name the file or its folder, in full
    /// or from the base. A glob may also match the name alone.
    pub fn verdict(&self, file: &str) -> Option<bool> {
        let folder = paths::parent(file);
        let from_base = |path| paths::within(path, self.base).unwrap_or(path);
        let spellings = [
            file,
            from_base(file),
            folder,
            from_base(folder),
            paths::name(file),
            paths::name(folder),
        ];
        let is_named = |sign| {
            let mut signed = self
                .written
                .iter()
                .filter_map(|filter| filter.strip_prefix(sign));
            signed.any(|path| spellings[..4].contains(&path.trim_start_matches("./")))
        };
        let matches = |glob: &GlobSet| spellings.iter().any(|spelling| glob.is_match(spelling));
        if is_named('-') {
            return Some(false);
        }
        if is_named('+') {
            return Some(true);
        }
        if self.unwanted.iter().any(matches) {
            return Some(false);
        }
        (!self.wanted.is_empty()).then(|| self.wanted.iter().any(matches))
    }

    pub fn apply(&self, entries: &mut [Entry]) {
        let unwanted = entries
            .iter_mut()
            .filter(|entry| self.verdict(&entry.path) == Some(false));
        unwanted.for_each(turn_off);
    }
}

fn turn_off(entry: &mut Entry) {
    entry.apply_setting(SettingEffect::Off, "`skills` in pi's settings");
}

/// Takes the filters one by one, so that the last to name a skill decides. The skills that they name
/// come first, in that order. `keeps_others` is whether the rest stay.
pub(super) fn apply_in_turn(
    entries: &mut [Entry],
    base: &str,
    written: &[&str],
    keeps_others: bool,
) {
    let unsigned: Vec<_> = written
        .iter()
        .map(|filter| [filter.trim_start_matches('!')])
        .collect();
    let each: Vec<_> = unsigned
        .iter()
        .map(|filter| Filters::new(base, filter))
        .collect();
    let names = |at: &usize, entry: &Entry| {
        let verdict = each[*at].verdict(&entry.path);
        verdict == Some(!written[*at].starts_with('-'))
    };
    entries.sort_by_cached_key(|entry| {
        (0..written.len())
            .find(|at| names(at, entry))
            .unwrap_or(usize::MAX)
    });
    for entry in entries {
        let last = (0..written.len()).rfind(|at| names(at, entry));
        if !last.map_or(keeps_others, |at| !written[at].starts_with(['!', '-'])) {
            turn_off(entry);
        }
    }
}

/// A set of one, since only a set refuses a glob that is too large without a panic.
pub(super) fn matcher(glob: &str) -> Option<GlobSet> {
    GlobSet::new([GlobBuilder::new(glob)
        .literal_separator(true)
        .build()
        .ok()?])
    .ok()
}
