//! The commands for reading and writing rules: `rules`, `check`, `new` and `completions`.

use std::io::Write;
use std::path::Path;

use super::arguments::{Arguments, Output};
use super::output::{Destination, draft_of, print, tell, tell_note};
use crate::compile::{Purpose, compile, verify};
use crate::economy::Wired;
use crate::error::{Error, Result};
use crate::lang::Shelf;
use crate::questions::{Run, Target};
use crate::report::{Report, reference};
use crate::request::{Request, Shell};
use crate::scenario::{Population, Record, Scenario, has_extension, shipped_scenarios};
use crate::study::checks::unread_settings;
use crate::text::printable;

const HOW_TO_READ_ON: &str = "`downtime rules highlevel` explains a rulebook, and `downtime rules highlevel.ring` one activity. `--source` prints the text of a rulebook or a scenario.";

pub fn rules(name: Option<&str>, source: bool, output: &Output) -> Result<()> {
    let shelf = Shelf::on_disk();
    let words = ["downtime", "rules"].into_iter().chain(name).map(|word| Shell::of_user().quote(word));
    let command = words.collect::<Vec<_>>().join(" ");
    let show = |report: Report| {
        Destination::open(output, &["rules.csv"], &shelf.files.inputs())?.deliver(Report { command, ..report })
    };
    let print_text = |text: &str| print((text.lines().map(printable).collect::<Vec<_>>().join("\n") + "\n").as_bytes());
    let Some(name) = name else {
        let mut index = reference::index()?;
        index.add_text(HOW_TO_READ_ON);
        return show(index);
    };
    if let Some((_, text)) = shipped_scenarios().find(|(shipped, _)| *shipped == name) {
        return print_text(text);
    }
    if let Some(scenario) = Scenario::of_rulebook(name, &shelf)? {
        verify(&scenario, |_| true)?;
        let book = scenario.library.books().count() - 1;
        return if source {
            print_text(&scenario.library.book(book).source.text)
        } else {
            show(reference::rulebook(&scenario, book)?)
        };
    }
    let scenario = Record::find(name, &shelf, &[])?.scenario;
    match &scenario.plan[..] {
        [step] if source => {
            let version = scenario.library.latest(step.activity);
            print_text(version.source.slice(version.declaration.span))
        }
        [step] => show(reference::activity(&scenario, step.activity)?),
        _ => print_text(&scenario.to_toml()),
    }
}

pub fn check(file: &str) -> Result<()> {
    let shelf = Shelf::on_disk();
    match (Scenario::of_rulebook(file, &shelf)?, Population::find(file, &shelf)?) {
        (None, Some(economy)) => {
            economy.scenarios().try_for_each(|scenario| verify(scenario, |_| true))?;
            Wired::new(&economy)?.unread_settings().iter().for_each(tell_note);
        }
        (rulebook, _) => {
            let scenario =
                rulebook.map_or_else(|| Record::find(file, &shelf, &[]).map(|record| record.scenario), Ok)?;
            verify(&scenario, |_| true)?;
            unread_settings(&scenario, &compile(&scenario, Purpose::Sample)?).iter().for_each(tell_note);
        }
    }
    print(format!("{}: no mistakes found\n", printable(file)).as_bytes())
}

pub fn new(file: &Path) -> Result<()> {
    let file = if file.extension().is_none() { file.with_extension("toml") } else { file.into() };
    let name = file.display().to_string();
    let text = if has_extension(&name, "toml") {
        include_str!("starters/scenario.toml")
    } else if has_extension(&name, "rules") {
        include_str!("starters/rulebook.rules")
    } else {
        return Err(Error::new(format!("{name} should end in .toml for a scenario, or in .rules for a rulebook")));
    };
    let mut draft = draft_of(&file)?;
    draft.write_all(text.as_bytes()).map_err(|cause| Error::failed(format_args!("cannot write {name}"), cause))?;
    draft.persist_noclobber(&file).map_err(|cause| match cause.error.kind() {
        std::io::ErrorKind::AlreadyExists => Error::new(format!("{name} already exists, and `new` never overwrites")),
        _ => Error::failed(format_args!("cannot write {name}"), cause.error),
    })?;
    let run = Request::from(Run { target: Target::new(&name, &[]), ..Run::default() });
    tell(&printable(&format!("Wrote {name}. Run it with: {}", run.command_line(Shell::of_user()))));
    Ok(())
}

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::definition(), "downtime", &mut script);
    print(&script)
}
