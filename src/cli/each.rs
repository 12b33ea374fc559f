//! `--each`: a CSV file with a row for each career. It appears whole or not at all, and replaces only its like.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::output::draft_of;
use super::signals::drafting;
use crate::engine::Progress;
use crate::error::{Error, Remedy, Result};
use crate::frames::CareerTable;
use crate::scenario::{Method, Record};

pub struct CareerFile<'p>(&'p Path);

impl<'p> CareerFile<'p> {
    /// Finds out, before any work is done, whether a file can be made there. `folder` will exist by then.
    pub fn open(path: &'p Path, folder: Option<&Path>) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::new(format!("{} is a folder, and --each needs the name of a file", path.display())));
        }
        let file = CareerFile(path);
        if !file.is_stream() && path.parent() != folder {
            draft_of(path)?;
        }
        Ok(file)
    }

    /// A pipe or a device, which is written as it is.
    fn is_stream(&self) -> bool {
        self.0.exists() && !self.0.is_file()
    }

    fn failed(&self, cause: io::Error) -> Error {
        Error::failed(format_args!("cannot write {}", self.0.display()), cause)
    }

    pub fn write(&self, record: &Record, progress: &Progress) -> Result<()> {
        if record.method == Method::Exact {
            let error = Error::new("this run is exact, so it has no careers to write");
            return Err(error.remedy(Remedy::give("careers", "100k", "to sample some")));
        }
        let table = CareerTable::of(&record.scenario)?;
        let header = table.csv_header()?;
        let fill = |file: &mut File| {
            file.write_all(&header).map_err(|cause| self.failed(cause))?;
            table.stream_csv(progress, |rows| file.write_all(&rows).map_err(|cause| self.failed(cause)))
        };
        if self.is_stream() {
            return fill(&mut File::options().write(true).open(self.0).map_err(|cause| self.failed(cause))?);
        }
        self.refuse_other_columns(&header)?;
        let mut draft = draft_of(self.0)?;
        let path = draft.path().to_owned();
        drafting(&path, || fill(draft.as_file_mut()))?;
        draft.persist(self.0).map(drop).map_err(|cause| self.failed(cause.error))
    }

    fn refuse_other_columns(&self, header: &[u8]) -> Result<()> {
        let mut start = Vec::new();
        match File::open(self.0).and_then(|file| file.take(header.len() as u64).read_to_end(&mut start)) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(self.failed(cause)),
            _ if start.is_empty() || start == header => Ok(()),
            _ => Err(Error::new(format!(
                "{} has other columns than these careers, and would be overwritten",
                self.0.display()
            ))
            .hint("move it, or give --each another name")),
        }
    }
}
