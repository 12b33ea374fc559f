//! `--out`: writes a report's files, and harms nothing else in the folder.
//!
//! A file is ours only while it is, to the byte, what we wrote. No other is ever replaced or removed, and neither is an
//! input of the command. Whenever the process stops, the folder has files of one result only.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::manifest::{self, Manifest};
use crate::error::{Error, Result};
use crate::report::File;

/// Starts the names of our scratch folders.
const SCRATCH: &str = ".downtime-";

pub struct Folder {
    path: PathBuf,
    /// The files that the command read.
    inputs: Vec<PathBuf>,
}

impl Folder {
    /// Finds out, before any work is done, whether files with these stems can be written to `path`.
    pub fn open(path: &Path, stems: &[&str], inputs: &[PathBuf]) -> Result<Folder> {
        let unwritable = |cause: &dyn std::fmt::Display| {
            Error::new(format!("cannot write to the folder {}: {cause}", path.display()))
        };
        let existing = path.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        if !existing.is_dir() {
            return Err(unwritable(&format!("{} is a file", existing.display())));
        }
        tempfile::tempfile_in(existing).map_err(|cause| unwritable(&cause.kind()))?;
        let folder =
            Folder { path: path.into(), inputs: inputs.iter().filter_map(|input| input.canonicalize().ok()).collect() };
        let endings = |stem: &str| if stem.contains('.') { &[""][..] } else { &[".svg", ".png"] };
        let names = stems
            .iter()
            .chain(&["report.html"])
            .flat_map(|stem| endings(stem).iter().map(move |ending| format!("{stem}{ending}")));
        let manifest = Manifest::read(path).map_err(|cause| unwritable(&cause))?;
        names.filter(|name| !folder.is_input(name)).try_for_each(|name| folder.refuse_foreign(&name, &manifest))?;
        Ok(folder)
    }

    fn is_input(&self, name: &str) -> bool {
        self.path.join(name).canonicalize().is_ok_and(|path| self.inputs.contains(&path))
    }

    fn refuse_foreign(&self, name: &str, manifest: &Manifest) -> Result<()> {
        let path = self.path.join(name);
        if path.symlink_metadata().is_err() || manifest.owns(name) {
            return Ok(());
        }
        let why =
            if manifest.lists(name) { "has been changed since it was written" } else { "is not from an earlier run" };
        Err(Error::new(format!("{} {why}, and would be overwritten", path.display()))
            .hint("move it, or give --out another folder"))
    }

    /// Returns each name that an input has, with the name that its file took instead.
    pub fn write(&self, mut files: Vec<File>) -> Result<Vec<(String, String)>> {
        let failed = |cause| Error::failed(format_args!("cannot write to the folder {}", self.path.display()), cause);
        fs::create_dir_all(&self.path).map_err(failed)?;
        let mut manifest = Manifest::lock(&self.path).map_err(failed)?;
        let mut renamed = Vec::new();
        files.retain(|(name, bytes)| {
            !(self.is_input(name) && fs::read(self.path.join(name)).is_ok_and(|input| input == *bytes))
        });
        for (name, _) in &mut files {
            if self.is_input(name) {
                let free = self.free_name(name, &manifest);
                renamed.push((std::mem::replace(name, free.clone()), free));
            }
            self.refuse_foreign(name, &manifest)?;
        }
        let (inputs, stale): (Vec<String>, Vec<String>) =
            manifest.owned().into_iter().partition(|name| self.is_input(name));
        manifest.add(&files).map_err(failed)?;
        replace(&self.path.canonicalize().map_err(failed)?, &stale, &files).map_err(failed)?;
        manifest.keep_only(&files, &inputs).map_err(failed)?;
        Ok(renamed)
    }

    /// `run-2.json` for `run.json`.
    fn free_name(&self, name: &str, manifest: &Manifest) -> String {
        let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_free = |name: &String| !self.is_input(name) && self.refuse_foreign(name, manifest).is_ok();
        (2..).map(|number| format!("{stem}-{number}.{ending}")).find(is_free).unwrap_or_default()
    }
}

/// Puts `files` in the place of `stale`. The manifest is locked, so any scratch folder is that of a run which was killed.
fn replace(folder: &Path, stale: &[String], files: &[File]) -> io::Result<()> {
    let mut others = 0;
    for entry in fs::read_dir(folder)? {
        let (entry, is_ours) = entry.map(|entry| {
            let is_ours = entry.file_name() == manifest::NAME || stale.iter().any(|name| entry.file_name() == **name);
            (entry, is_ours)
        })?;
        if entry.file_name().to_string_lossy().starts_with(SCRATCH) && entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        } else if !is_ours {
            others += 1;
        }
    }
    let stand_in = StandIn::beside(folder);
    // The new files are shown all at once where nothing else in the folder would be hidden meanwhile.
    if others == 0
        && let Some(stand_in) = &stand_in
        && stand_in.step_in(files).is_ok()
    {
        let replaced = replace_one_by_one(&stand_in.path, stale, files);
        return stand_in.exchange().and(replaced);
    }
    replace_one_by_one(folder, stale, files)
}

/// All the old files go before any new one comes, and the page goes first and comes last.
fn replace_one_by_one(folder: &Path, stale: &[String], files: &[File]) -> io::Result<()> {
    let scratch = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(folder)?;
    files.iter().try_for_each(|(name, bytes)| fs::write(scratch.path().join(name), bytes))?;
    for name in stale {
        fs::rename(folder.join(name), scratch.path().join(format!("old {name}")))?;
    }
    files.iter().rev().try_for_each(|(name, _)| fs::rename(scratch.path().join(name), folder.join(name)))
}

/// A folder beside the real one, which takes its place in one step while that is changed. The real one then comes back,
/// so that a shell which is in it does not lose it.
struct StandIn<'f> {
    folder: &'f Path,
    path: PathBuf,
}

impl<'f> StandIn<'f> {
    fn beside(folder: &'f Path) -> Option<Self> {
        let name = format!("{}.{}", manifest::NAME, folder.file_name()?.display());
        let stand_in = StandIn { folder, path: folder.with_file_name(name) };
        stand_in.clear();
        Some(stand_in)
    }

    fn step_in(&self, files: &[File]) -> io::Result<()> {
        fs::create_dir(&self.path)?;
        fs::set_permissions(&self.path, self.folder.metadata()?.permissions())?;
        fs::hard_link(self.folder.join(manifest::NAME), self.path.join(manifest::NAME))?;
        files.iter().try_for_each(|(name, bytes)| fs::write(self.path.join(name), bytes))?;
        self.exchange()
    }

    #[cfg(any(target_os = "linux", target_os = "macos"))]
    fn exchange(&self) -> io::Result<()> {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        Ok(renameat_with(CWD, &self.path, CWD, self.folder, RenameFlags::EXCHANGE)?)
    }

    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    fn exchange(&self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn clear(&self) {
        // What cannot be removed now is tried again by the next run.
        fs::remove_dir_all(&self.path).ok();
    }
}

impl Drop for StandIn<'_> {
    fn drop(&mut self) {
        self.clear();
    }
}
