//! From flags to a scenario, a study and its report.

use super::arguments::Command;
use super::authoring;
use super::flags::{Common, MethodFlags};
use super::output::{deliver, print, tell};
use crate::error::{ErrorKind, Result};
use crate::report;
use crate::scenario::{Method, Record, Scenario};
use crate::study::replay::replay;
use crate::study::run::run;
use crate::web::Workbench;

pub fn execute(command: Command) -> Result<()> {
    match command {
        Command::Run { target, method } => {
            let Record { scenario, method } = method.applied_to(target.open()?, &target.common)?;
            deliver(&target.common.output, &report::run::FILES, |progress| {
                Ok(report::run::report(&run(&scenario, &method, progress)?))
            })
        }
        Command::Roll { expression, common, method } => roll(&expression, &common, &method),
        Command::Replay { target, pick } => {
            let (scenario, mut failure) = (target.open()?.scenario, None);
            deliver(&target.common.output, &report::journal::FILES, |progress| {
                let journal = replay(&scenario, &pick.into(), progress)?;
                failure = journal.totals.clone().err();
                Ok(report::journal::report(&journal))
            })?;
            failure.map_or(Ok(()), Err)
        }
        Command::Compare(study) => study.execute(),
        Command::Sweep(study) => study.execute(),
        Command::Sensitivity(study) => study.execute(),
        Command::Solve(study) => study.execute(),
        Command::Price(study) => study.execute(),
        Command::Economy(study) => study.execute(),
        Command::Serve { target, rules, port, no_open, .. } => {
            let workbench = Workbench::bind(port.unwrap_or(0), target.as_deref(), &rules)?;
            print(format!("{}\n", workbench.address()).as_bytes())?;
            tell("The workbench is at that address until you press Ctrl-C.");
            if !no_open && open::that_detached(workbench.address()).is_err() {
                tell("No browser could be opened; paste the address into one.");
            }
            workbench.serve()
        }
        Command::Rules { name, source, output } => authoring::rules(name.as_deref(), source, &output),
        Command::Check { files } => files.iter().try_for_each(|file| authoring::check(file)),
        Command::New { file } => authoring::new(&file),
        Command::Completions { shell } => authoring::completions(shell),
    }
}

fn roll(expression: &str, common: &Common, flags: &MethodFlags) -> Result<()> {
    let mut scenario = Scenario::of_expression(expression, &common.rules)?;
    common.apply(&mut scenario)?;
    let Record { scenario, method } = flags.applied_to(Record { scenario, method: Method::Sample }, common)?;
    deliver(&common.output, &report::run::FILES, |progress| {
        let solved =
            (method == Method::Sample && common.careers.is_none()).then(|| run(&scenario, &Method::Exact, progress));
        let fitting =
            solved.filter(|solved| !solved.as_ref().is_err_and(|error| error.kind() == ErrorKind::TooBigToSolve));
        Ok(report::run::report(&fitting.unwrap_or_else(|| run(&scenario, &method, progress))?))
    })
}
