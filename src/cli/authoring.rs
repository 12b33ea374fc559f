//! The commands for reading and writing rules: `rules`, `check`, `new` and `completions`.

use std::io::Write;
use std::path::Path;

use clap::CommandFactory;

use super::arguments::Arguments;
use super::flags::OutputFlags;
use super::output::{deliver, print, tell};
use crate::compile::{Purpose, compile, verify};
use crate::error::{Error, Result};
use crate::report::reference;
use crate::scenario::{Economy, Record, Scenario, has_extension, shipped_scenarios};
use crate::study::run::unread_settings;
use crate::text::{command_line, printable};

pub fn rules(name: Option<&str>, source: bool, output: &OutputFlags) -> Result<()> {
    let show = |report| deliver(output, &["rules.csv"], |_| report);
    let print_text = |text: &str| print((text.lines().map(printable).collect::<Vec<_>>().join("\n") + "\n").as_bytes());
    let Some(name) = name else { return show(reference::index()) };
    if let Some((_, text)) = shipped_scenarios().find(|(shipped, _)| *shipped == name) {
        return print_text(text);
    }
    if let Some(scenario) = Scenario::of_rulebook(name)? {
        verify(&scenario, |_| true)?;
        let book = scenario.library.books().count() - 1;
        return if source {
            print_text(&scenario.library.book(book).source.text)
        } else {
            show(reference::rulebook(&scenario, book))
        };
    }
    let scenario = Scenario::open(name)?;
    match &scenario.plan[..] {
        [step] if source => {
            let version = scenario.library.latest(step.activity);
            print_text(version.source.slice(version.declaration.span))
        }
        [step] => show(reference::activity(&scenario, step.activity)),
        _ => print_text(&scenario.to_toml()),
    }
}

pub fn check(file: &str) -> Result<()> {
    let scenarios = match (Scenario::of_rulebook(file)?, Economy::find(file)?) {
        (Some(rulebook), _) => vec![rulebook],
        (_, Some(economy)) => economy.groups.into_iter().map(|group| group.scenario).collect(),
        (None, None) => vec![Record::open(file, &[])?.scenario],
    };
    for scenario in scenarios {
        verify(&scenario, |_| true)?;
        unread_settings(&scenario, &compile(&scenario, Purpose::Sample)?)
            .iter()
            .for_each(|note| tell(&format!("note: {}", printable(note))));
    }
    print(format!("{}: no mistakes found\n", printable(file)).as_bytes())
}

pub fn new(file: &Path) -> Result<()> {
    let file = if file.extension().is_none() { file.with_extension("toml") } else { file.into() };
    let name = file.display().to_string();
    let text = match () {
        () if has_extension(&name, "toml") => include_str!("starters/scenario.toml"),
        () if has_extension(&name, "rules") => include_str!("starters/rulebook.rules"),
        () => {
            return Err(Error::new(format!("{name} should end in .toml for a scenario, or in .rules for a rulebook")));
        }
    };
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new()
        .make_in(folder, |path| std::fs::File::create_new(path))
        .map_err(|cause| Error::new(format!("cannot write {name}: {}", cause.kind())))?;
    draft.write_all(text.as_bytes()).map_err(|cause| Error::failed(format_args!("cannot write {name}"), cause))?;
    draft.persist_noclobber(&file).map_err(|cause| match cause.error.kind() {
        std::io::ErrorKind::AlreadyExists => Error::new(format!("{name} already exists, and `new` never overwrites")),
        _ => Error::failed(format_args!("cannot write {name}"), cause.error),
    })?;
    tell(&printable(&format!("Wrote {name}. Run it with: {}", command_line(&["run", &name]))));
    Ok(())
}

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "downtime", &mut script);
    print(&script)
}
