//! Results to standard output and to `--out`; progress and messages to standard error.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};
use std::path::{Path, PathBuf};

use std::sync::mpsc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tempfile::NamedTempFile;

use super::arguments::{Format, Output};
use super::folder::Folder;
use super::signals::uninterrupted;
use super::wording::Flags;
use crate::engine::Progress;
use crate::error::{Error, Note, Result};
use crate::report::{Report, Style};
use crate::text::printable;

/// Work that ends sooner than this never shows a bar.
const PATIENCE: Duration = Duration::from_millis(400);
const REDRAW: Duration = Duration::from_millis(100);

pub fn wants_colour(is_terminal: bool) -> bool {
    is_terminal
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// A message for the user. If standard error is closed, there is nobody to tell.
pub fn tell(message: &str) {
    writeln!(stderr(), "{message}").ok();
}

/// A reader that has seen enough, as `head` does, is no failure.
pub fn print(bytes: &[u8]) -> Result<()> {
    match stdout().write_all(bytes).and_then(|()| stdout().flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::failed("cannot write the results", cause)),
        _ => Ok(()),
    }
}

pub fn tell_note(note: &Note) {
    tell(&format!("note: {}", printable(&note.worded(&Flags::default()))));
}

/// An empty file beside `path`, to take its place once it is whole.
pub fn draft_of(path: &Path) -> Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path));
    draft.map_err(|cause| Error::new(format!("cannot write {}: {}", path.display(), cause.kind())))
}

/// Where a report goes.
pub struct Destination<'o> {
    output: &'o Output,
    folder: Option<Folder>,
}

impl<'o> Destination<'o> {
    /// Finds out, before any work is done, whether the folder can take these files.
    pub fn open(output: &'o Output, files: &[&str], inputs: &[PathBuf]) -> Result<Self> {
        let folder = output.out.as_deref().map(|path| Folder::open(path, files, inputs)).transpose()?;
        Ok(Destination { output, folder })
    }

    pub fn deliver(&self, mut report: Report) -> Result<()> {
        self.save(&mut report)?;
        self.show(&report)
    }

    pub fn save(&self, report: &mut Report) -> Result<()> {
        if let Some(folder) = &self.folder {
            let files = report.to_files(&Flags::default())?;
            for (input, instead) in uninterrupted(|| folder.write(files))? {
                let cause = format!("The folder's {input} is an input, and stays as it was; the new one is {instead}.");
                report.notes.push(Note::new(cause));
            }
        }
        Ok(())
    }

    pub fn show(&self, report: &Report) -> Result<()> {
        print(&self.formatted(report)?)?;
        if matches!(self.output.format, Some(Format::Csv | Format::Json)) {
            report.asides.iter().for_each(|aside| tell(&printable(aside)));
        }
        report.notes.iter().for_each(tell_note);
        if let Some(path) = &self.output.out {
            tell(&printable(&format!("Wrote {}, with its tables and charts.", path.join("report.html").display())));
        }
        Ok(())
    }

    fn formatted(&self, report: &Report) -> Result<Vec<u8>> {
        let (table, is_terminal) = (&report.tables[0], stdout().is_terminal());
        let wording = Flags { main_table: Some(table.name) };
        let style = Style { colour: wants_colour(is_terminal), details: self.output.format.is_some() };
        let text = match self.output.format {
            None | Some(Format::Table) => report.to_text(style, &wording),
            // CSV keeps users' text as it is, which a terminal might obey.
            Some(Format::Csv) if is_terminal => {
                String::from_utf8_lossy(&table.to_csv()?).lines().map(|line| printable(line) + "\n").collect()
            }
            Some(Format::Csv) => return table.to_csv(),
            Some(Format::Json) => table.to_json(),
            Some(Format::Markdown) => report.to_markdown(&wording),
        };
        Ok(text.into_bytes())
    }
}

pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if !stderr().is_terminal() {
        return work(progress);
    }
    let (working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style =
                |template| ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let (bar, mut wait) =
                (ProgressBar::no_length().with_style(style("{spinner} working, {elapsed}")), PATIENCE);
            while done.recv_timeout(std::mem::replace(&mut wait, REDRAW)) == Err(mpsc::RecvTimeoutError::Timeout) {
                if let (position @ 1.., total @ 1..) = progress.position() {
                    bar.set_style(style("{wide_bar} {percent}%, {eta} left "));
                    bar.set_length(total);
                    bar.set_position(position);
                }
                bar.tick();
            }
            bar.finish_and_clear();
        });
        let result = work(progress);
        drop(working);
        result
    })
}
