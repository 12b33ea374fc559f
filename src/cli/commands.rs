//! What each command does.

use std::path::{Path, PathBuf};

use super::arguments::{Arguments, Command, Output};
use super::authoring;
use super::each::CareerFile;
use super::output::{Destination, print, tell, with_progress};
use crate::error::Result;
use crate::lang::Files;
use crate::request::{Prepared, Request};
use crate::web::Workbench;

pub fn execute(Arguments { command, output, each, .. }: Arguments) -> Result<()> {
    match command {
        Command::Ask(request) => ask(request.prepare(&Files::on_disk())?, &output, each.as_deref()),
        Command::Repeat { file } => {
            let (request, files) = Request::saved_in(&file, &Files::on_disk())?;
            let mut prepared = request.prepare(&files)?;
            prepared.inputs.push(PathBuf::from(file));
            ask(prepared, &output, None)
        }
        Command::Serve { target, rules, port, no_open } => {
            let workbench = Workbench::bind(port.unwrap_or(0), target.as_deref(), &rules)?;
            print(format!("{}\n", workbench.address()).as_bytes())?;
            tell("The workbench is at that address until you press Ctrl-C.");
            if !no_open && open::that_detached(workbench.address()).is_err() {
                tell("No browser could be opened; paste the address into one.");
            }
            workbench.serve()
        }
        Command::Rules { name, source } => authoring::rules(name.as_deref(), source, &output),
        Command::Check { files } => files.iter().try_for_each(|file| authoring::check(file)),
        Command::New { file } => authoring::new(&file),
        Command::Completions { shell } => authoring::completions(shell),
    }
}

fn ask(prepared: Prepared, output: &Output, each: Option<&Path>) -> Result<()> {
    let destination = Destination::open(output, &[prepared.outputs, &["run.json"]].concat(), &prepared.inputs)?;
    let careers = each.map(|path| CareerFile::open(path, output.out.as_deref())).transpose()?;
    let mut report = with_progress(|progress| prepared.answer(progress, None))?;
    destination.save(&mut report)?;
    if let Some((careers, record)) = careers.zip(report.record.as_ref()) {
        with_progress(|progress| careers.write(record, progress))?;
    }
    destination.show(&report)?;
    report.failure.map_or(Ok(()), Err)
}
