//! `--out`: writes a report's files, and harms nothing else in the folder.
//!
//! A hidden list names the files of the last result. Only those are ever replaced or removed, and only once all the new
//! ones have been written in full.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Report, to_html};
use crate::error::{Error, Result};

const LIST: &str = ".downtime";

pub struct Folder {
    path: PathBuf,
}

/// Every file of a report, by name.
pub fn files(report: &Report) -> Result<Vec<(String, Vec<u8>)>> {
    let charts: Vec<_> = report.charts().collect();
    let pictures = charts.par_iter().map(|chart| {
        Ok([
            (format!("{}.svg", chart.name), chart.to_svg()?.into_bytes()),
            (format!("{}.png", chart.name), chart.to_png()?),
        ])
    });
    let (pictures, page): (Result<Vec<_>>, _) = rayon::join(|| pictures.collect(), || to_html(report));
    let mut files = vec![("report.html".to_owned(), page?.into_bytes())];
    for table in &report.tables {
        files.push((format!("{}.csv", table.name), table.to_file()?));
    }
    files.extend(report.attachments.iter().map(|(name, text)| ((*name).to_owned(), text.clone().into_bytes())));
    files.extend(pictures?.into_iter().flatten());
    Ok(files)
}

impl Folder {
    /// Finds out, before any work is done, whether files with these stems can be written to `path`.
    pub fn open(path: &Path, stems: &[&str]) -> Result<Folder> {
        let unwritable = |cause: &dyn std::fmt::Display| {
            Error::new(format!("cannot write to the folder {}: {cause}", path.display()))
        };
        let existing = path.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        if !existing.is_dir() {
            return Err(unwritable(&format!("{} is a file", existing.display())));
        }
        tempfile::tempdir_in(existing).map_err(|cause| unwritable(&cause.kind()))?;
        let folder = Folder { path: path.into() };
        let names = stems.iter().flat_map(|stem| {
            if stem.contains('.') {
                vec![(*stem).to_owned()]
            } else {
                vec![format!("{stem}.svg"), format!("{stem}.png")]
            }
        });
        folder.refuse_foreign(names.chain(["report.html".into()]))?;
        Ok(folder)
    }

    fn earlier_files(&self) -> Vec<String> {
        let is_plain = |name: &&str| Path::new(name).file_name().is_some_and(|file| file == *name);
        fs::read_to_string(self.path.join(LIST))
            .unwrap_or_default()
            .lines()
            .filter(is_plain)
            .map(String::from)
            .collect()
    }

    fn refuse_foreign(&self, mut names: impl Iterator<Item = String>) -> Result<()> {
        let earlier = self.earlier_files();
        match names.find(|name| {
            self.path.join(name).symlink_metadata().is_ok_and(|found| found.is_dir() || !earlier.contains(name))
        }) {
            Some(name) => Err(Error::new(format!(
                "{} is not from an earlier run, and would be overwritten",
                self.path.join(name).display()
            ))
            .hint("move it, or give --out another folder")),
            None => Ok(()),
        }
    }

    pub fn write(&self, files: &[(String, Vec<u8>)]) -> Result<()> {
        self.refuse_foreign(files.iter().map(|(name, _)| name.clone()))?;
        self.replace(files)
            .map_err(|cause| Error::failed(format_args!("cannot write to the folder {}", self.path.display()), cause))
    }

    fn replace(&self, files: &[(String, Vec<u8>)]) -> std::io::Result<()> {
        fs::create_dir_all(&self.path)?;
        let staging = tempfile::Builder::new().prefix(".downtime-").tempdir_in(&self.path)?;
        let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
        files.iter().try_for_each(|(name, bytes)| fs::write(staging.path().join(name), bytes))?;
        fs::write(staging.path().join(LIST), names.join("\n") + "\n")?;
        for stale in
            self.earlier_files().iter().filter(|name| !names.contains(&name.as_str()) && self.path.join(name).is_file())
        {
            fs::remove_file(self.path.join(stale))?;
        }
        [LIST].iter().chain(&names).try_for_each(|name| fs::rename(staging.path().join(name), self.path.join(name)))
    }
}
