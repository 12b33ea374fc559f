//! Where the text of rulebooks comes from: the binary, the disk, or a bundle that stands in for the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use include_dir::{Dir, include_dir};

use crate::error::{Error, Result, Source};

pub const MAX_FILE_BYTES: u64 = 1 << 20;

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/rulebooks");

/// The name and text of each rulebook in the binary: the games first, then the example house rules.
pub fn shipped_rulebooks() -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    let games = SHIPPED.files().map(|file| (file, false));
    let house_rules = SHIPPED.dirs().flat_map(Dir::files).map(|file| (file, true));
    games
        .chain(house_rules)
        .filter_map(|(file, house)| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?, house)))
}

#[derive(Clone, Debug)]
pub enum Shelf {
    /// Paths are read from disk, relative to this folder.
    Folder(PathBuf),
    /// Rulebooks by name. No path is ever opened.
    Bundle(Arc<BTreeMap<String, String>>),
}

pub struct Found {
    pub name: String,
    pub source: Arc<Source>,
    /// Where that rulebook's own `use` lines look.
    pub shelf: Shelf,
}

impl Shelf {
    pub fn shipped_only() -> Self {
        Shelf::Bundle(Arc::default())
    }

    /// The folder that holds `file`.
    pub fn beside(file: &Path) -> Self {
        Shelf::Folder(file.parent().unwrap_or(Path::new("")).to_owned())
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
        let found =
            |text: &str, shelf| Found { name: name.into(), source: Source::new(format!("{name}.rules"), text), shelf };
        match self {
            Shelf::Bundle(texts) if texts.contains_key(name) => return Ok(found(&texts[name], self.clone())),
            Shelf::Folder(folder) if Self::is_path(target) => {
                let path = folder.join(target);
                let source = Source::new(path.display().to_string(), read_text(&path, MAX_FILE_BYTES)?);
                return Ok(Found { name: name.into(), source, shelf: Self::beside(&path) });
            }
            _ => {}
        }
        match shipped_rulebooks().find(|(shipped, ..)| *shipped == target) {
            Some((_, text, _)) if matches!(self, Shelf::Bundle(_)) => Ok(found(text, self.clone())),
            Some((_, text, _)) => Ok(found(text, Self::shipped_only())),
            None => Err(Error::new(format!("there is no rulebook called `{target}`"))
                .suggest(target, shipped_rulebooks().map(|(name, ..)| name))
                .hint(format!("a file of your own is named by its path in quotes, such as \"{name}.rules\""))),
        }
    }
}

static FILES_READ: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Every file of the user's that this process has read, which it must never write over.
pub fn files_read() -> Vec<PathBuf> {
    FILES_READ.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
}

/// A user's file, refused once it passes `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    FILES_READ.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into());
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::new(format!("cannot read {}: {cause}", path.display())))?;
    if bytes.len() as u64 > limit {
        return Err(Error::new(format!("{} is larger than {} MiB, which is the limit", path.display(), limit >> 20)));
    }
    Ok(bytes)
}

/// A user's file as text: UTF-8, or whatever its byte-order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    decode(&path.display().to_string(), &read_bytes(path, limit)?)
}

pub fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        let line = text.split('\n').position(|line| line.contains(['\u{fffd}', '\0'])).unwrap_or(0) + 1;
        return Err(
            Error::new(format!("{name} is not UTF-8 text (line {line})")).hint("save it as plain text, in UTF-8")
        );
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
