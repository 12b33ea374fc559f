//! Finds a rulebook by its name or its path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};

use super::{Files, MAX_FILE_BYTES};
use crate::error::{Error, Result, Source};

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/rulebooks");

/// The name and text of each rulebook in the binary: the games first, then the example house rules.
pub fn shipped_rulebooks() -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    let games = SHIPPED.files().map(|file| (file, false));
    let house_rules = SHIPPED.dirs().flat_map(Dir::files).map(|file| (file, true));
    games
        .chain(house_rules)
        .filter_map(|(file, house)| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?, house)))
}

/// Some files, and the folder among them that paths lead from.
#[derive(Clone, Debug)]
pub struct Shelf {
    pub files: Files,
    folder: PathBuf,
    /// The rulebooks that a scenario holds in its own text, by name.
    inline: Arc<BTreeMap<String, String>>,
}

pub struct Found {
    pub name: String,
    pub source: Arc<Source>,
    /// Where that rulebook's own `use` lines look.
    pub shelf: Shelf,
}

impl Shelf {
    pub fn new(files: &Files) -> Self {
        Shelf { files: files.clone(), folder: PathBuf::new(), inline: Arc::default() }
    }

    pub fn on_disk() -> Self {
        Self::new(&Files::on_disk())
    }

    pub fn shipped_only() -> Self {
        Self::of_rulebooks(BTreeMap::new())
    }

    /// These rulebooks by name, and the shipped ones. No path is ever opened.
    pub fn of_rulebooks(rulebooks: BTreeMap<String, String>) -> Self {
        Self::new(&Files::with_rulebooks::<String>(rulebooks, []))
    }

    pub fn with_rulebooks(&self, inline: impl IntoIterator<Item = (String, String)>) -> Self {
        Shelf { inline: Arc::new(inline.into_iter().collect()), ..self.clone() }
    }

    pub fn path(&self, target: &str) -> PathBuf {
        self.folder.join(target)
    }

    /// A file's text, and the shelf that its own paths lead from.
    pub fn open(&self, target: &str) -> Result<(Arc<Source>, Shelf)> {
        let path = self.path(target);
        let source = Source::new(path.display().to_string(), self.files.text(&path, MAX_FILE_BYTES)?);
        Ok((source, Shelf { folder: path.parent().unwrap_or(Path::new("")).to_owned(), ..self.clone() }))
    }

    pub fn is_path(target: &str) -> bool {
        target.contains(['.', '/', '\\'])
    }

    /// A rulebook is named after its file.
    pub fn name_of(target: &str) -> &str {
        let file = target.rsplit(['/', '\\']).next().unwrap_or(target);
        file.rsplit_once('.').map_or(file, |(stem, _)| stem)
    }

    pub(super) fn find(&self, target: &str) -> Result<Found> {
        let name = Self::name_of(target);
        let found = |text: &str| Found {
            name: name.into(),
            source: Source::new(format!("{name}.rules"), text),
            shelf: self.clone(),
        };
        if let Some(text) = self.files.rulebooks().get(name).or(self.inline.get(name)) {
            return Ok(found(text));
        }
        if Self::is_path(target) && self.files.may_have(&self.path(target)) {
            return self.open(target).map(|(source, shelf)| Found { name: name.into(), source, shelf });
        }
        let current = shipped_rulebooks().find(|(shipped, ..)| *shipped == target).map(|(_, text, _)| text);
        self.files.shipped(&format!("{target}.rules"), current).map(|text| found(&text)).ok_or_else(|| {
            Error::new(format!("there is no rulebook called `{target}`"))
                .suggest(target, shipped_rulebooks().map(|(name, ..)| name))
                .hint(format!("a file of your own is named by its path in quotes, such as \"{name}.rules\""))
        })
    }
}
