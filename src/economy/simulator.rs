//! Runs the worlds of an economy, or the same worlds of several, on all cores.

use std::ops::Range;

use super::Wired;
use super::figures::{Figures, Period};
use super::history::{History, MOST_LANES, Observer, Setback};
use crate::compile::economy::Gauge;
use crate::engine::Progress;
use crate::engine::batch::{Batch, Crowd};
use crate::engine::single::Single;
use crate::error::{Error, Remedy, Result};
use crate::lanes::Vectors;
use crate::program::luck::Luck;
use crate::study::stretches::{PerThread, in_stretches};

/// A stretch of worlds has about this many careers of its smallest group or, where there would be too few stretches to
/// share, of all together. All that gives way to limits on the people and the figures that it holds.
const STRETCH_CAREERS: u64 = 2048;
const FEWEST_STRETCHES: u64 = 16;
const STRETCH_FIGURES: usize = 1 << 20;

/// The position of the economy that failed, and why.
pub type Failure = (usize, Error);

pub struct Simulator<'w> {
    pub wired: &'w Wired,
    pub vectors: Vectors,
    batches: Vec<Batch<'w>>,
    asked: Single<'w>,
}

/// One thread's machines for one economy, and the figures of the worlds that it ran last.
pub struct Worker<'s> {
    simulator: &'s Simulator<'s>,
    crowds: Vec<Crowd<'s>>,
    pub figures: Figures,
}

impl<'w> Simulator<'w> {
    pub fn new(wired: &'w Wired) -> Result<Self> {
        Vectors::chosen().map(|vectors| Self::on(wired, vectors))
    }

    pub fn on(wired: &'w Wired, vectors: Vectors) -> Self {
        let luck = Luck::new(wired.economy.seed);
        let batches = wired.routines().map(|routine| Batch::new(&routine.compiled.program, luck, vectors)).collect();
        Simulator { wired, vectors, batches, asked: Single::new(&wired.compiled.asked.compiled.program, luck) }
    }

    pub fn worker(&self) -> Worker<'_> {
        Worker { simulator: self, crowds: self.batches.iter().map(Crowd::new).collect(), figures: Figures::default() }
    }

    fn stretch_length(&self, worlds: u64) -> u64 {
        let economy = &self.wired.economy;
        let (people, fewest) =
            (economy.people().max(1), economy.groups.iter().map(|group| group.count.max(1)).min().unwrap_or(1));
        let length = (worlds / FEWEST_STRETCHES).max(STRETCH_CAREERS / people).min(STRETCH_CAREERS / fewest);
        let figures = self.wired.series.len() * (self.wired.years() + 2);
        length.min((STRETCH_FIGURES / figures) as u64).min(MOST_LANES as u64 / 4 / people).max(1)
    }
}

impl Worker<'_> {
    /// Runs these worlds, counted from 0. If any fails, the error is that of the lowest.
    pub fn run(&mut self, worlds: Range<u64>, progress: &Progress) -> Result<()> {
        self.observe(worlds, &mut || (), progress).1
    }

    /// As [`Self::run`]. Returns the observer that followed them to their end or their failure.
    pub fn observe<O: Observer>(
        &mut self,
        worlds: Range<u64>,
        observer: &mut impl FnMut() -> O,
        progress: &Progress,
    ) -> (O, Result<()>) {
        loop {
            let (mut following, wired) = (observer(), self.simulator.wired);
            let result = match History::new(wired, &mut self.crowds, &mut self.figures, worlds.clone(), progress)
                .live(&mut following)
            {
                Err(Setback::Again) => continue,
                Err(Setback::Failed(error)) => Err(error),
                Err(Setback::Split) => self.run_in_halves(worlds, progress),
                Ok(()) => self.refuse_infinite_sums().and_then(|()| self.work_out_metrics(worlds)),
            };
            return (following, result);
        }
    }

    fn run_in_halves(&mut self, Range { start, end }: Range<u64>, progress: &Progress) -> Result<()> {
        self.run(start..start.midpoint(end), progress)?;
        let earlier = std::mem::take(&mut self.figures);
        self.run(start.midpoint(end)..end, progress)?;
        self.figures = earlier.and(&self.figures);
        Ok(())
    }

    fn refuse_infinite_sums(&self) -> Result<()> {
        let wired = self.simulator.wired;
        let is_finite = |series: usize| {
            [Period::After, Period::All]
                .iter()
                .all(|period| self.figures.of(series, *period).iter().all(|sum| sum.is_finite()))
        };
        match wired.listed_rows().find(|(_, row)| !is_finite(wired.position(&row.series))) {
            Some((_, row)) => Err(Error::new(format!("`{}` grows too large to be added up", row.name))),
            None => Ok(()),
        }
    }

    fn work_out_metrics(&mut self, worlds: Range<u64>) -> Result<()> {
        let Simulator { wired, asked, .. } = self.simulator;
        let (routine, luck) = (&wired.compiled.asked, Luck::new(wired.economy.seed).of_the_world());
        let source = |gauge: &Gauge| match gauge {
            Gauge::In(year, series) => {
                (wired.position(series), year.map_or(Period::All, |year| Period::Year(year as usize - 1)))
            }
            _ => unreachable!("a metric reads only figures"),
        };
        let sources: Vec<(usize, Period)> = routine.gauges.iter().map(source).collect();
        let targets: Vec<usize> = routine.outputs.iter().map(|series| wired.position(series)).collect();
        for (lane, world) in (worlds.start + 1..=worlds.end).enumerate().filter(|_| !targets.is_empty()) {
            let inputs: Vec<f64> =
                sources.iter().map(|(series, period)| self.figures.of(*series, *period)[lane]).collect();
            let values = asked.run(luck.career(world), [&inputs[..]], &mut ());
            let values =
                values.map_err(|error| error.after(format!("in world {world},")).remedy(Remedy::ReplayWorld(world)))?;
            targets
                .iter()
                .zip(values)
                .for_each(|(series, value)| self.figures.of_mut(*series, Period::All)[lane] = value);
        }
        Ok(())
    }
}

/// Runs so many worlds of each economy, a stretch at a time. `digest` is given a stretch's first world and each economy's
/// figures, and `and` joins what it makes of them, always in the same order.
pub fn digest_worlds<T: Default + Send>(
    simulators: &[Simulator],
    worlds: u64,
    progress: &Progress,
    digest: impl Fn(u64, &[&Figures]) -> T + Sync,
    and: fn(T, T) -> T,
) -> Result<T, Failure> {
    let workers = PerThread::default();
    let run = |workers: &mut Vec<Worker>, worlds: Range<u64>| {
        (0..)
            .zip(workers)
            .try_for_each(|(side, worker)| worker.run(worlds.clone(), progress).map_err(|error| (side, error)))
    };
    let hire = || simulators.iter().map(Simulator::worker).collect::<Vec<_>>();
    let length = simulators.iter().map(|simulator| simulator.stretch_length(worlds)).min().unwrap_or(1);
    // One small world finds a loop that never ends much sooner than a stretch of them would.
    if length > 1 {
        run(workers.own().get_or_insert_with(hire), 0..1)?;
    }
    let people: u64 = simulators.iter().map(|simulator| simulator.wired.economy.people().max(1)).sum();
    progress.expect(worlds.saturating_mul(people));
    let stretch = |worlds: Range<u64>| {
        let mut workers = workers.own();
        let workers = workers.get_or_insert_with(hire);
        run(workers, worlds.clone())?;
        progress.advance((worlds.end - worlds.start) * people);
        Ok(digest(worlds.start, &workers.iter().map(|worker| &worker.figures).collect::<Vec<_>>()))
    };
    in_stretches(0..worlds, length, stretch, and)
}

/// Does `study` on the economies that do not fail, each with its position. Returns that, and why each of the others did.
/// The first is the base, whose failure ends it.
pub fn despite_failures<T>(
    sides: &[&Wired],
    study: impl Fn(&[Simulator], u64) -> Result<T, Failure>,
) -> Result<(T, Vec<Option<Error>>)> {
    let mut simulators = sides.iter().map(|wired| Simulator::new(wired)).collect::<Result<Vec<_>>>()?;
    let mut failures = vec![None; sides.len()];
    let worlds = sides.iter().map(|wired| wired.economy.worlds()).min().unwrap_or(1);
    loop {
        match study(&simulators, worlds) {
            Ok(result) => return Ok((result, failures)),
            Err((side, error)) if side > 0 && error.is_local() => {
                simulators.remove(side);
                failures
                    .iter_mut()
                    .filter(|failure| failure.is_none())
                    .nth(side)
                    .into_iter()
                    .for_each(|failure| *failure = Some(error.clone()));
            }
            Err((_, error)) => return Err(error),
        }
    }
}
