//! The hidden file in an output folder that says which files are ours. It is also the folder's lock.
//!
//! Each line has a name, a length and a checksum. While a result is being replaced, it has the old lines and the new.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::report::File;

pub const NAME: &str = ".downtime";

pub struct Manifest {
    folder: PathBuf,
    /// Locked for as long as it is open. `None` where the folder has none.
    file: Option<fs::File>,
    lines: Vec<String>,
    written: Option<SystemTime>,
}

fn line_for(name: &str, bytes: &[u8]) -> String {
    format!("{name}\t{}\t{:08x}", bytes.len(), crc32fast::hash(bytes))
}

fn name_in(line: &str) -> &str {
    line.split('\t').next().unwrap_or_default()
}

impl Manifest {
    /// Waits for any run that is writing to the folder.
    pub fn read(folder: &Path) -> io::Result<Manifest> {
        match fs::File::open(folder.join(NAME)) {
            Ok(file) => Self::of(folder, file, fs::File::lock_shared),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Ok(Manifest { folder: folder.into(), file: None, lines: Vec::new(), written: None })
            }
            Err(cause) => Err(cause),
        }
    }

    /// As [`Self::read`], and keeps every other run out until it is dropped.
    pub fn lock(folder: &Path) -> io::Result<Manifest> {
        let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(folder.join(NAME))?;
        Self::of(folder, file, fs::File::lock)
    }

    fn of(folder: &Path, mut file: fs::File, lock: fn(&fs::File) -> io::Result<()>) -> io::Result<Manifest> {
        // Some network drives have no locks, and are written to without.
        lock(&file).ok();
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let is_plain = |line: &&str| Path::new(name_in(line)).file_name().is_some_and(|name| name == name_in(line));
        let lines = String::from_utf8_lossy(&bytes).lines().filter(is_plain).map(String::from).collect();
        Ok(Manifest { folder: folder.into(), written: file.metadata()?.modified().ok(), file: Some(file), lines })
    }

    pub fn lists(&self, name: &str) -> bool {
        self.lines.iter().any(|line| name_in(line) == name)
    }

    /// The line that the file has now, if it is as we wrote it.
    fn current_line(&self, name: &str) -> Option<String> {
        let path = self.folder.join(name);
        let found = path.symlink_metadata().ok().filter(|found| found.is_file() && self.lists(name))?;
        let line = line_for(name, &fs::read(path).ok()?);
        // Release 0.1.0 listed only the names, after it had written the files.
        let is_older = self.lines.iter().any(|line| line == name) && found.modified().ok() <= self.written;
        (is_older || self.lines.contains(&line)).then_some(line)
    }

    pub fn owns(&self, name: &str) -> bool {
        self.current_line(name).is_some()
    }

    /// The files that are ours, in the order in which they were listed.
    pub fn owned(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for name in self.lines.iter().map(|line| name_in(line)) {
            if !names.iter().any(|known| known == name) && self.owns(name) {
                names.push(name.into());
            }
        }
        names
    }

    /// Lists these as well as the files that are ours now.
    pub fn add(&mut self, files: &[File]) -> io::Result<()> {
        self.keep_only(files, &self.owned())
    }

    /// Lists these files, and those of the earlier ones that have these names.
    pub fn keep_only(&mut self, files: &[File], earlier: &[String]) -> io::Result<()> {
        let earlier = earlier.iter().filter_map(|name| self.current_line(name));
        self.lines = files.iter().map(|(name, bytes)| line_for(name, bytes)).chain(earlier).collect();
        let (Some(mut file), text) = (self.file.as_ref(), self.lines.join("\n") + "\n") else { return Ok(()) };
        // It is written over in place, so that it is never empty and stays the file that is locked.
        file.rewind()?;
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64)
    }
}
