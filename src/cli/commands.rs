//! From flags to a scenario, a study and its report.

use super::arguments::{Command, Common, MethodFlags, PickFlags, Target};
use super::authoring;
use super::output::deliver;
use crate::error::{ErrorKind, Result};
use crate::report;
use crate::scenario::{Method, Record, Repeats, Scenario};
use crate::study::replay::{Pick, replay};
use crate::study::run::run;

/// Where `--precision` gives up, unless `--careers` says otherwise.
const PRECISION_CAP: u64 = 100_000_000;

pub fn execute(command: Command) -> Result<()> {
    match command {
        Command::Run { target, method } => {
            let Record { scenario, method } = method.applied_to(target.open()?, &target.common)?;
            deliver(&target.common.output, &report::run::FILES, |progress| Ok(report::run::report(&run(&scenario, &method, progress)?)))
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
        let solved = (method == Method::Sample && common.careers.is_none()).then(|| run(&scenario, &Method::Exact, progress));
        let fitting = solved.filter(|solved| !solved.as_ref().is_err_and(|error| error.kind() == ErrorKind::TooBigToSolve));
        Ok(report::run::report(&fitting.unwrap_or_else(|| run(&scenario, &method, progress))?))
    })
}

impl Common {
    pub fn apply(&self, scenario: &mut Scenario) -> Result<()> {
        scenario.careers = self.careers.unwrap_or(scenario.careers);
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        scenario.max_rounds = self.max_rounds.unwrap_or(scenario.max_rounds);
        scenario.set_all("--set", self.set.iter().map(String::as_str))
    }
}

impl Target {
    fn open(&self) -> Result<Record> {
        let mut record = Record::open(&self.target, &self.common.rules)?;
        record.scenario.repeat(&Repeats { times: self.times, until: self.until.clone(), days: self.days.map(|days| days as f64) })?;
        self.common.apply(&mut record.scenario)?;
        Ok(record)
    }
}

impl MethodFlags {
    /// A saved run keeps its method unless a flag names another.
    fn applied_to(&self, Record { mut scenario, method }: Record, common: &Common) -> Result<Record> {
        self.ask.iter().try_for_each(|condition| scenario.ask(condition))?;
        let method = match self.precision {
            _ if self.exact => Method::Exact,
            Some(within) => {
                scenario.careers = common.careers.unwrap_or(PRECISION_CAP);
                Method::Precision { within, metrics: self.metric.clone() }
            }
            None if common.careers.is_some() => Method::Sample,
            None => method,
        };
        Ok(Record { scenario, method })
    }
}

impl From<PickFlags> for Pick {
    fn from(flags: PickFlags) -> Pick {
        let searched = flags.worst.map(Pick::Worst).or(flags.best.map(Pick::Best)).or(flags.median.map(Pick::Median));
        searched.unwrap_or(Pick::Number(flags.career.unwrap_or(1)))
    }
}
