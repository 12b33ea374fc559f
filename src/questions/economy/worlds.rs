//! Runs an economy's worlds, and finds how each of their figures is spread.

use std::ops::{Range, RangeInclusive};
use std::sync::Mutex;

use rayon::prelude::*;

use crate::engine::Progress;
use crate::engine::batch::{Batch, Calendar, Runner, YearBook};
use crate::error::Result;
use crate::lanes::Vectors;
use crate::scenario::DAYS_IN_YEAR;
use crate::stats::{Histogram, Spread, Tally};
use crate::study::stretches::{PerThread, in_stretches, lock};

/// A stretch of worlds has about this many careers of each group: fewer where there would be too few stretches to share,
/// but enough to fill a batch. All that gives way to a limit on the figures that it holds.
const STRETCH_CAREERS: RangeInclusive<u64> = 2048..=8192;
const FEWEST_STRETCHES: u64 = 16;
const STRETCH_FIGURES: usize = 1 << 20;

/// One group's program, and where its totals go among a world's.
pub struct Cohort<'c> {
    pub people: u64,
    pub batch: Batch<'c>,
    /// For each total that it notes: the series that it adds to, its own and those of sums.
    pub feeds: Vec<Vec<usize>>,
}

/// A group's series of what is made, and those of what is in circulation.
pub struct Stock {
    pub sound: usize,
    pub flawed: usize,
    pub items: usize,
    pub flawed_items: usize,
}

/// How to work out a world's figures. Each series has one for each year, one for `after` and one for `all`.
pub struct World<'c> {
    pub cohorts: &'c [Cohort<'c>],
    pub years: usize,
    pub series: usize,
    pub stocks: Vec<Stock>,
    /// The share of items that lasts another year.
    pub kept: f64,
}

/// One thread's machines, one for each cohort, and its room for a stretch's figures.
struct Worker<'c> {
    runners: Vec<Runner<'c>>,
    figures: Figures,
}

/// The figures of some worlds: all their values of the first figure, then of the second, and so on.
struct Figures {
    values: Vec<f64>,
    periods: usize,
    worlds: usize,
}

impl Figures {
    /// A series' figures for one period, and for `all`.
    fn of(&mut self, series: usize, period: usize) -> (&mut [f64], &mut [f64]) {
        let series = &mut self.values[series * self.periods * self.worlds..][..self.periods * self.worlds];
        let (periods, all) = series.split_at_mut((self.periods - 1) * self.worlds);
        (&mut periods[period * self.worlds..][..self.worlds], all)
    }
}

impl<'c> World<'c> {
    fn figures(&self) -> usize {
        self.series * (self.years + 2)
    }

    fn stretch_length(&self, worlds: u64) -> u64 {
        let people = || self.cohorts.iter().map(|cohort| cohort.people);
        let shortest = STRETCH_CAREERS.start() / people().sum::<u64>();
        let length = (worlds / FEWEST_STRETCHES).clamp(shortest, STRETCH_CAREERS.end() / people().min().unwrap_or(1));
        length.min((STRETCH_FIGURES / self.figures()) as u64).max(1)
    }

    pub fn spreads(&self, worlds: u64, vectors: Vectors, progress: &Progress) -> Result<Vec<Spread>> {
        // Threads share the histograms, which are many, and do not depend on the order of their values.
        let histograms: Vec<_> = (0..self.figures()).map(|_| Mutex::new(Histogram::compact())).collect();
        let workers = PerThread::default();
        let stretch = |worlds| -> Result<Vec<Tally>> {
            let mut worker = workers.own();
            let worker = worker.get_or_insert_with(|| self.worker());
            self.simulate(worker, worlds, progress)?;
            let tally = |(values, histogram): (&[f64], _)| {
                lock::<Histogram>(histogram).add_numbers(values, vectors);
                Tally::of(values, vectors)
            };
            Ok(worker.figures.values.chunks(worker.figures.worlds).zip(&histograms).map(tally).collect())
        };
        let and = |earlier: Vec<Tally>, later| earlier.into_iter().zip(later).map(|(a, b)| a.and(b)).collect();
        let tallies = in_stretches(0..worlds, self.stretch_length(worlds), stretch, and)?;
        Ok(tallies.par_iter().zip(histograms).map(|(tally, histogram)| tally.spread(&lock(&histogram))).collect())
    }

    fn worker(&self) -> Worker<'c> {
        let runner = |cohort: &'c Cohort| cohort.batch.runner(cohort.batch.lanes());
        let figures = Figures { values: Vec::new(), periods: self.years + 2, worlds: 0 };
        Worker { runners: self.cohorts.iter().map(runner).collect(), figures }
    }

    fn simulate(
        &self,
        Worker { runners, figures }: &mut Worker,
        worlds: Range<u64>,
        progress: &Progress,
    ) -> Result<()> {
        figures.worlds = (worlds.end - worlds.start) as usize;
        figures.values.clear();
        figures.values.resize(figures.worlds * self.figures(), 0.0);
        let calendar = Calendar::new(self.years, DAYS_IN_YEAR);
        for (cohort, runner) in self.cohorts.iter().zip(runners) {
            let (people, lanes) = (cohort.people, cohort.batch.lanes());
            for start in (worlds.start * people..worlds.end * people).step_by(lanes) {
                let end = (start + lanes as u64).min(worlds.end * people);
                let present = start / people..end.div_ceil(people);
                let careers = |world: u64| (end.min((world + 1) * people) - start.max(world * people)) as usize;
                progress.proceed()?;
                let book =
                    runner.book(start + 1, &present.clone().map(careers).collect::<Vec<_>>(), calendar, progress)?;
                self.add_gains(cohort, book, figures, (present.start - worlds.start) as usize);
                progress.advance(end - start);
            }
        }
        self.stocks.iter().for_each(|stock| self.take_stock(stock, figures));
        Ok(())
    }

    /// The book's accounts are the worlds from `first_world` on.
    fn add_gains(&self, cohort: &Cohort, book: &YearBook, figures: &mut Figures, first_world: usize) {
        book.gains(|total, period, gains| {
            for &series in &cohort.feeds[total] {
                let (figures, all) = figures.of(series, period);
                for figures in [figures].into_iter().chain((period < self.years).then_some(all)) {
                    figures[first_world..].iter_mut().zip(gains).for_each(|(figure, gain)| *figure += gain);
                }
            }
        });
    }

    fn take_stock(&self, stock: &Stock, figures: &mut Figures) {
        for (series, sources) in
            [(stock.items, &[stock.sound, stock.flawed][..]), (stock.flawed_items, &[stock.flawed])]
        {
            let mut held = vec![0.0; figures.worlds];
            for year in 0..self.years {
                held.iter_mut().for_each(|held| *held *= self.kept);
                for source in sources {
                    held.iter_mut().zip(figures.of(*source, year).0).for_each(|(held, more)| *held += *more);
                }
                let (at_years_end, at_the_end) = figures.of(series, year);
                at_years_end.copy_from_slice(&held);
                at_the_end.copy_from_slice(&held);
            }
        }
    }
}
