//! The files behind a request: read from the disk or given outright. Each is read once, and kept to be saved with it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use crate::error::{Error, Result};

pub const MAX_FILE_BYTES: u64 = 1 << 20;
/// Stands before the name of a file that comes with the binary.
const SHIPPED: &str = "shipped:";

/// Where a request finds the scenarios, rulebooks and catalogues that it names.
#[derive(Clone, Debug)]
pub struct Files(Arc<Store>);

#[derive(Debug)]
struct Store {
    reads_the_disk: bool,
    /// Rulebooks that take the place of any file or shipped rulebook of the same name.
    rulebooks: BTreeMap<String, String>,
    given: BTreeMap<String, Arc<[u8]>>,
    read: Mutex<BTreeMap<String, Arc<[u8]>>>,
}

/// The same on every platform.
fn key(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

impl Files {
    /// Paths lead from the current folder.
    pub fn on_disk() -> Self {
        Files(Arc::new(Store {
            reads_the_disk: true,
            rulebooks: BTreeMap::new(),
            given: BTreeMap::new(),
            read: Mutex::default(),
        }))
    }

    /// Only these, by their paths, and what is shipped. The disk is never read.
    pub fn given<C: Into<Vec<u8>>>(files: impl IntoIterator<Item = (String, C)>) -> Self {
        Self::with_rulebooks(BTreeMap::new(), files)
    }

    pub(crate) fn with_rulebooks<C: Into<Vec<u8>>>(
        rulebooks: BTreeMap<String, String>,
        files: impl IntoIterator<Item = (String, C)>,
    ) -> Self {
        let given = files.into_iter().map(|(path, content)| (key(path.as_ref()), content.into().into())).collect();
        Files(Arc::new(Store { reads_the_disk: false, rulebooks, given, read: Mutex::default() }))
    }

    /// The same files, with none of them read yet.
    pub(crate) fn afresh(&self) -> Self {
        let Store { reads_the_disk, rulebooks, given, .. } = &*self.0;
        Files(Arc::new(Store {
            reads_the_disk: *reads_the_disk,
            rulebooks: rulebooks.clone(),
            given: given.clone(),
            read: Mutex::default(),
        }))
    }

    fn remembered(&self) -> MutexGuard<'_, BTreeMap<String, Arc<[u8]>>> {
        self.0.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn rulebooks(&self) -> &BTreeMap<String, String> {
        &self.0.rulebooks
    }

    /// All that has been read, by the names under which [`Self::given`] would give it again.
    pub(crate) fn contents(&self) -> BTreeMap<String, Arc<[u8]>> {
        self.remembered().clone()
    }

    /// The user's files that have been read.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        self.remembered().keys().filter(|name| !name.starts_with(SHIPPED)).map(PathBuf::from).collect()
    }

    /// A file that comes with the binary. A saved request has its own copy, from the release that saved it.
    pub(crate) fn shipped(&self, name: &str, current: Option<&'static str>) -> Option<Cow<'static, str>> {
        let key = format!("{SHIPPED}{name}");
        let text = match self.0.given.get(&key) {
            Some(saved) => Cow::Owned(String::from_utf8_lossy(saved).into_owned()),
            None => Cow::Borrowed(current?),
        };
        self.remembered().entry(key).or_insert_with(|| text.as_bytes().into());
        Some(text)
    }

    /// Whether it is worth trying to read `path`, which on the disk it always is, if only to say why not.
    pub(crate) fn may_have(&self, path: &Path) -> bool {
        self.0.reads_the_disk || self.0.given.contains_key(&key(path))
    }

    pub(crate) fn has(&self, path: &Path) -> bool {
        if self.0.reads_the_disk { path.is_file() } else { self.may_have(path) }
    }

    /// A user's file, refused once it passes `limit` bytes.
    pub(crate) fn bytes(&self, path: &Path, limit: u64) -> Result<Arc<[u8]>> {
        let key = key(path);
        let known = self.remembered().get(&key).or(self.0.given.get(&key)).cloned();
        let bytes = match known {
            Some(bytes) => bytes,
            None if self.0.reads_the_disk => {
                let mut bytes = Vec::new();
                let read = std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
                read.map_err(|cause| Error::new(format!("cannot read {}: {cause}", path.display())))?;
                bytes.into()
            }
            None => return Err(Error::new(format!("there is no file {} here", path.display()))),
        };
        if bytes.len() as u64 > limit {
            return Err(Error::new(format!(
                "{} is larger than {} MiB, which is the limit",
                path.display(),
                limit >> 20
            )));
        }
        self.remembered().insert(key, Arc::clone(&bytes));
        Ok(bytes)
    }

    pub(crate) fn text(&self, path: &Path, limit: u64) -> Result<String> {
        decode(&path.display().to_string(), &self.bytes(path, limit)?)
    }
}

/// Text in UTF-8, in what its byte-order mark says, or in one of the encodings that Windows saves.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    let guess = |_| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Deny)
    };
    let (text, _, malformed) = str::from_utf8(bytes).map_or_else(guess, |_| encoding_rs::UTF_8).decode(bytes);
    if malformed || text.contains('\0') {
        let line = text.split('\n').position(|line| line.contains(['\u{fffd}', '\0'])).unwrap_or(0) + 1;
        return Err(Error::new(format!("{name} is not text (line {line})")).hint("save it as plain text, in UTF-8"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
