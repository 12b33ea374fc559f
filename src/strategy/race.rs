//! Tries plays on shared luck, with more careers for those that stay in front.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Play, Problem, Pump};
use crate::compile::{Purpose, lower, narrowed};
use crate::engine::Progress;
use crate::engine::batch::Batch;
use crate::engine::play::Objective;
use crate::engine::single::{Single, Witness};
use crate::error::{Error, ErrorKind, Result};
use crate::lanes::Vectors;
use crate::program::Program;
use crate::program::luck::Luck;
use crate::scenario::Scenario;
use crate::stats::Estimate;

/// The instructions that one play gets in the first heat, and in all.
const WORK: Range<f64> = 4e6..8e8;
/// What compiling a play takes, in the same measure.
const WORK_FOR_A_RUN: u64 = 4_000_000;
const FEWEST_CAREERS: Range<u64> = 256..4_096;
const MOST_CAREERS: Range<u64> = 4_096..262_144;
/// Each heat has so many times the careers of the last, and one in so many of its plays.
const NARROWING: usize = 4;
/// A play counts as better by this many standard errors.
const CLEARLY: f64 = 3.0;
/// With a lead of this many, the race is over.
const DECISIVELY: f64 = 8.0;
/// A play is given up as endless at so many times the rounds of the one to beat, but not before the second figure.
const PATIENCE: (u64, u64) = (8, 20_000);

/// The values of some outputs, career by career.
pub type Columns = Vec<Vec<f64>>;

pub struct Track<'t> {
    pub problem: &'t Problem,
    pub progress: &'t Progress,
    /// The careers of the first heat, and of all together.
    pub first_careers: u64,
    pub most_careers: u64,
    objective: Objective,
    /// The instructions of one career, and of all that have been run.
    career_work: u64,
    work: AtomicU64,
}

/// Why a search ends early.
pub enum Halt {
    Pump(Pump),
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Halt::Error(error)
    }
}

/// For a play that runs away.
pub fn halt_at_a_pump(problem: &Problem, played: &Scenario) -> Result<(), Halt> {
    Pump::in_play(problem, played)?.map_or(Ok(()), |pump| Err(Halt::Pump(pump)))
}

struct Runner {
    number: usize,
    program: Program,
    columns: Columns,
    gain: Estimate,
}

#[derive(Default)]
struct Instructions(u64);

impl Witness for Instructions {
    fn set(&mut self, _: usize, _: &[usize; 3]) {
        self.0 += 1;
    }
}

pub fn is_clear(gain: Estimate) -> bool {
    gain.mean > CLEARLY * gain.error.unwrap_or(0.0)
}

impl<'t> Track<'t> {
    /// Sized by how long the careers of `play` are.
    pub fn new(problem: &'t Problem, play: &Play, progress: &'t Progress) -> Result<Self> {
        let objective = problem.goal.objective(problem.layout())?;
        let objective = Objective { gain: 0, per: objective.per.map(|_| 1), ..objective };
        let mut track = Track {
            problem,
            progress,
            first_careers: 0,
            most_careers: 0,

            objective,
            career_work: 0,
            work: AtomicU64::new(0),
        };
        let (program, mut instructions) = (track.program(&problem.playing(play)?)?, Instructions::default());
        let single = Single::new(&program, track.luck("sizing"));
        (1..=16).try_for_each(|career| single.career(career, &mut instructions).map(drop))?;
        let each = instructions.0 as f64 / 16.0 + 20.0;
        track.career_work = each as u64;
        let most = (8 * problem.scenario.careers).clamp(MOST_CAREERS.start, MOST_CAREERS.end);
        track.most_careers = ((WORK.end / each) as u64).clamp(MOST_CAREERS.start, most);
        track.first_careers = ((WORK.start / each) as u64).clamp(FEWEST_CAREERS.start, FEWEST_CAREERS.end);
        // A few careers that never end are enough to spoil a start.
        track.run(&program, track.luck("sizing"), 0..track.most_careers)?;
        Ok(track)
    }

    pub fn work(&self) -> u64 {
        self.work.load(Relaxed)
    }

    /// Luck that the measuring of the winner does not share.
    pub fn luck(&self, part: &str) -> Luck {
        Luck::new(self.problem.scenario.seed).of_part("search").of_part(part)
    }

    fn program(&self, played: &Scenario) -> Result<Program> {
        let lowered = lower(played, Purpose::Sample)?;
        let outputs = self.problem.goal.objective(&lowered.layout)?.outputs();
        Ok(narrowed(lowered.program, &outputs))
    }

    pub fn run(&self, program: &Program, luck: Luck, careers: Range<u64>) -> Result<Columns> {
        Ok(self.run_timed(program, luck, careers)?.0)
    }

    /// Also returns the most rounds that a batch took.
    fn run_timed(&self, program: &Program, luck: Luck, careers: Range<u64>) -> Result<(Columns, u64)> {
        self.work.fetch_add(WORK_FOR_A_RUN + self.career_work * (careers.end - careers.start), Relaxed);
        let batch = Batch::new(program, luck, Vectors::chosen()?);
        // One career finds a play that never ends much sooner than a whole batch does.
        batch.single().career(careers.start + 1, &mut ())?;
        let (lanes, mut columns) = (batch.lanes(), vec![Vec::new(); program.outputs.len()]);
        let (mut runner, mut rounds) = (batch.runner(lanes), 0);
        for before in careers.clone().step_by(lanes) {
            self.progress.proceed()?;
            let count = lanes.min((careers.end - before) as usize);
            let finished = runner.run(before + 1, count, self.progress)?;
            rounds = rounds.max(finished.rounds());
            for (output, column) in columns.iter_mut().enumerate() {
                let values = finished.output(output);
                column.extend((0..count).map(|lane| values.at(lane)));
            }
        }
        Ok((columns, rounds))
    }

    /// The ratio that these careers come to, or 0 if the goal is none.
    pub fn rate(&self, columns: &Columns) -> f64 {
        let sums: Vec<f64> = columns.iter().take(2).map(|column| column.iter().sum()).collect();
        self.objective.per.and_then(|_| self.objective.value(&sums)).unwrap_or(0.0)
    }

    /// What one career is worth to him. For a ratio, that is against the going `rate`.
    pub fn score(&self, columns: &Columns, career: usize, rate: f64) -> f64 {
        self.objective.sign * (columns[0][career] - self.objective.per.map_or(0.0, |per| rate * columns[per][career]))
    }

    /// How much better the goal is in `own` than in the same careers of `base`.
    fn gain(&self, own: &Columns, base: &Columns) -> Estimate {
        let (rate, careers) = (self.rate(base), own[0].len());
        let [own_per, base_per] = [own, base]
            .map(|columns| self.objective.per.map_or(1.0, |per| columns[per].iter().sum::<f64>() / careers as f64));
        if own_per <= 0.0 || base_per <= 0.0 {
            return Estimate::exact(if own_per > 0.0 { own_per * f64::MAX.sqrt() } else { f64::NEG_INFINITY });
        }
        let gains =
            || (0..careers).map(|career| (self.score(own, career, rate) - self.score(base, career, rate)) / own_per);
        let mean = gains().sum::<f64>() / careers as f64;
        let squares: f64 = gains().map(|gain| (gain - mean).powi(2)).sum();
        let rounding = 1e-12 * (base[0][0].abs() + rate.abs());
        Estimate { mean: if mean.abs() > rounding { mean } else { 0.0 }, error: Some(squares.sqrt() / careers as f64) }
    }

    /// Races `plays` against `base`. A play that fails, or clearly falls more than `slack` behind, drops out. Returns the
    /// number and the gain of each that finishes, and then of those that were only overtaken.
    pub fn race(&self, base: &Play, plays: &[Play], luck: Luck, slack: f64) -> Result<Vec<(usize, Estimate)>, Halt> {
        let runner = |number, play| -> Result<Runner> {
            Ok(Runner {
                number,
                program: self.program(&self.problem.playing(play)?)?,
                columns: vec![Vec::new(); 2],
                gain: Estimate::exact(0.0),
            })
        };
        let mut base = runner(0, base)?;
        let mut field: Vec<Runner> =
            plays.par_iter().enumerate().filter_map(|(number, play)| runner(number, play).ok()).collect();
        let (mut careers, mut also_ran) = (0..self.first_careers, Vec::new());
        while !field.is_empty() && !careers.is_empty() {
            let extend = |runner: &mut Runner, more: Columns| {
                runner.columns.iter_mut().zip(more).for_each(|(column, more)| column.extend(more))
            };
            let (more, rounds) = self.run_timed(&base.program, luck, careers.clone())?;
            extend(&mut base, more);
            let run = |runner: &mut Runner| {
                runner.program.max_rounds = (PATIENCE.0 * rounds).max(PATIENCE.1).min(base.program.max_rounds);
                self.run(&runner.program, luck, careers.clone())
            };
            let results: Vec<Result<Columns>> = field.par_iter_mut().map(run).collect();
            let mut finishers = Vec::new();
            for (mut runner, result) in field.into_iter().zip(results) {
                match result {
                    Ok(more) => {
                        extend(&mut runner, more);
                        finishers.push(Runner { gain: self.gain(&runner.columns, &base.columns), ..runner });
                    }
                    Err(error) if error.kind() == ErrorKind::Runaway => {
                        halt_at_a_pump(self.problem, &self.problem.playing(&plays[runner.number])?)?
                    }
                    Err(error) if error.is_local() => {}
                    Err(error) => return Err(error.into()),
                }
            }
            let places = finishers.len().div_ceil(NARROWING).max(2);
            finishers.retain(|runner| runner.gain.mean + runner.gain.margin() + slack > 0.0);
            finishers.sort_by(|a, b| b.gain.mean.total_cmp(&a.gain.mean));
            finishers.dedup_by(|a, b| a.columns == b.columns);
            let overtaken = finishers.split_off(places.min(finishers.len()));
            also_ran.splice(
                0..0,
                overtaken
                    .into_iter()
                    .filter(|runner| runner.gain.mean > runner.gain.margin())
                    .map(|runner| (runner.number, runner.gain)),
            );
            let is_decided = careers.start > 0
                && finishers
                    .first()
                    .is_some_and(|leader| leader.gain.mean > DECISIVELY * leader.gain.error.unwrap_or(0.0));
            if is_decided {
                careers.end = self.most_careers;
            }
            (field, careers) = (finishers, careers.end..(NARROWING as u64 * careers.end).min(self.most_careers));
        }
        Ok(field.into_iter().map(|runner| (runner.number, runner.gain)).chain(also_ran).collect())
    }
}
