//! Results to standard output and to `--out`; progress and messages to standard error.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::flags::{Format, OutputFlags};
use super::folder::Folder;
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::lang::files_read;
use crate::report::{self, Report, Style, to_markdown, to_terminal};
use crate::text::{command_line, printable};

/// Work that ends sooner than this never shows a bar.
const PATIENCE: Duration = Duration::from_millis(400);
const REDRAW: Duration = Duration::from_millis(100);
const INTERRUPTED_STATUS: i32 = 130;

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

/// Checks the folder, does the work with a progress bar, and delivers its report. `files` are those that it may write.
pub fn deliver(flags: &OutputFlags, files: &[&str], work: impl FnOnce(&Progress) -> Result<Report>) -> Result<()> {
    let folder = flags.out.as_deref().map(|path| Folder::open(path, files, &files_read())).transpose()?;
    let mut report = with_progress(work)?;
    if flags.out.is_some() || flags.format == Some(Format::Markdown) {
        report.command = repeating_command();
    }
    if let Some(folder) = &folder {
        let files = report::files(&report)?;
        for (input, instead) in uninterrupted(|| folder.write(files))? {
            report
                .notes
                .push(format!("The folder's {input} is an input, and stays as it was; the new one is {instead}."));
        }
    }
    let style = Style { colour: wants_colour(stdout().is_terminal()), details: flags.format.is_some() };
    let results = match flags.format {
        None | Some(Format::Table) => to_terminal(&report, style).into_bytes(),
        Some(Format::Csv) => report.tables[0].to_csv()?,
        Some(Format::Json) => report.tables[0].to_json().into_bytes(),
        Some(Format::Markdown) => to_markdown(&report).into_bytes(),
    };
    // CSV keeps users' text as it is, which a terminal might obey.
    if flags.format == Some(Format::Csv) && stdout().is_terminal() {
        print(
            String::from_utf8_lossy(&results).lines().map(|line| printable(line) + "\n").collect::<String>().as_bytes(),
        )?;
    } else {
        print(&results)?;
    }
    report
        .asides
        .iter()
        .filter(|_| matches!(flags.format, Some(Format::Csv | Format::Json)))
        .for_each(|aside| tell(&printable(aside)));
    report.notes.iter().for_each(|note| tell(&format!("note: {}", printable(note))));
    flags.out.iter().for_each(|path| {
        tell(&printable(&format!("Wrote {}, with its tables and charts.", path.join("report.html").display())))
    });
    Ok(())
}

/// The command as it was typed, less the flags that change no result.
fn repeating_command() -> String {
    let (mut words, mut kept) =
        (std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()), Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=').map_or((word.as_str(), false), |(flag, _)| (flag, true)) {
            ("--out" | "--threads" | "--format", true) => {}
            ("--out" | "--threads" | "--format", false) => drop(words.next()),
            _ => kept.push(word),
        }
    }
    command_line(&kept)
}

/// Ctrl-C or SIGTERM ends the process at once, except during `work`, which it waits for.
fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    static BUSY: AtomicBool = AtomicBool::new(true);
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    let on_signal =
        || if BUSY.load(Relaxed) { INTERRUPTED.store(true, Relaxed) } else { std::process::exit(INTERRUPTED_STATUS) };
    ctrlc::set_handler(on_signal).ok();
    let result = work();
    BUSY.store(false, Relaxed);
    if INTERRUPTED.load(Relaxed) {
        std::process::exit(INTERRUPTED_STATUS);
    }
    result
}

fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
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
