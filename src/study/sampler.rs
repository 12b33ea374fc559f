//! Runs careers on all cores and tallies them. Several programs can run on the same luck, so that differences are paired.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::stretches::{PerThread, in_stretches};
use crate::compile::Compiled;
use crate::engine::Progress;
use crate::engine::batch::{Batch, Finished, Runner};
use crate::error::{Error, Result};
use crate::lanes::{Column, Vectors};
use crate::metric::Key;
use crate::program::luck::Luck;
use crate::program::{Operand, SLACK};
use crate::stats::{Histogram, Moments, Products, Summary, Sums, Total};

/// The careers in one stretch.
pub const STRETCH: u64 = 4096;

/// What is tallied for each career.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Series {
    Output {
        program: usize,
        output: usize,
    },
    /// One series less another, both of them outputs.
    Difference(usize, usize),
}

/// One thread's machines and counts.
struct Worker<'b> {
    runners: Vec<Runner<'b>>,
    tallies: Tallies,
}

struct Tallies {
    sums: Sums,
    histograms: Vec<Option<Histogram>>,
    differences: Vec<Vec<f64>>,
}

/// An error, and which of the programs met it.
pub type Failure = (usize, Error);

pub struct Sampler<'b> {
    programs: &'b [&'b Compiled],
    batches: &'b [Batch<'b>],
    vectors: Vectors,
    series: Vec<(Series, bool)>,
    known: FxHashMap<Series, usize>,
    /// Each program's outputs in career 1.
    first_career: Vec<Vec<f64>>,
    /// For each program's outputs, the first that is the same variable or constant.
    first_alike: Vec<Vec<usize>>,
    pub(super) products: Products,
    pub(super) moments: Moments,
    workers: PerThread<Worker<'b>>,
}

pub fn batches<'p>(programs: &[&'p Compiled], luck: Luck) -> Result<Vec<Batch<'p>>> {
    let vectors = Vectors::chosen()?;
    Ok(programs.par_iter().map(|compiled| Batch::new(&compiled.program, luck, vectors)).collect())
}

impl<'b> Sampler<'b> {
    /// Runs career 1 at once, so that a plan which always fails is refused without a wait.
    pub fn new(programs: &'b [&'b Compiled], batches: &'b [Batch<'b>]) -> Result<Self, Failure> {
        let first_career = (0..)
            .zip(batches)
            .map(|(program, batch)| batch.single().career(1, &mut ()).map_err(|error| (program, error)));
        Ok(Sampler {
            programs,
            batches,
            vectors: batches[0].vectors(),
            series: Vec::new(),
            known: FxHashMap::default(),
            first_career: first_career.collect::<Result<_, _>>()?,
            first_alike: programs.iter().map(|compiled| first_alike(&compiled.program.outputs)).collect(),
            products: Products::default(),
            moments: Moments::default(),
            workers: PerThread::default(),
        })
    }

    fn track(&mut self, series: Series, origin: f64, with_histogram: bool) -> usize {
        let index = *self.known.entry(series).or_insert_with(|| {
            self.series.push((series, false));
            self.products.origins.push(if origin.is_finite() { origin } else { 0.0 });
            self.series.len() - 1
        });
        self.series[index].1 |= with_histogram;
        index
    }

    /// Outputs that are the same variable are tallied once.
    fn series_of(&self, program: usize, output: usize) -> Series {
        Series::Output { program, output: self.first_alike[program][output] }
    }

    pub fn track_output(&mut self, program: usize, output: usize, with_histogram: bool) -> usize {
        self.track(self.series_of(program, output), self.first_career[program][output], with_histogram)
    }

    pub fn track_difference(&mut self, from: usize, less: usize) -> usize {
        self.track(
            Series::Difference(from, less),
            difference(self.products.origins[from], self.products.origins[less]),
            false,
        )
    }

    pub fn track_together(&mut self, series: &[usize]) {
        self.products.pair_all(series);
    }

    /// Tracks all that [`Self::summary`] needs of a program.
    pub fn track_summary(&mut self, program: usize, with_percentiles: impl Fn(&Key) -> bool) {
        let compiled = self.programs[program];
        for output in 0..compiled.program.outputs.len() {
            self.track_output(program, output, false);
        }
        for total in &compiled.layout.totals {
            if total.metric.key.kind.has_percentiles() && with_percentiles(&total.metric.key) {
                self.track_output(program, total.output, true);
            }
        }
        for ratio in &compiled.layout.ratios {
            let pair = [ratio.numerator, ratio.denominator].map(|output| self.track_output(program, output, false));
            self.track_together(&pair);
        }
    }

    pub fn careers(&self) -> u64 {
        self.moments.careers
    }

    /// Runs on until there are `careers` in all. Stopping at [`STRETCH`] times a power of two, and doubling from there,
    /// gives the same bits as running them at once.
    pub fn run_to(&mut self, careers: u64, progress: &Progress) -> Result<(), Failure> {
        if careers > self.careers() {
            let more = in_stretches(
                self.careers()..careers,
                STRETCH,
                |careers| self.stretch(careers, progress),
                Moments::and,
            )?;
            self.moments = std::mem::take(&mut self.moments).and(more);
        }
        Ok(())
    }

    fn stretch(&self, Range { start, end }: Range<u64>, progress: &Progress) -> Result<Moments, Failure> {
        progress.proceed().map_err(|error| (0, error))?;
        let lanes = self.batches.iter().map(Batch::lanes).min().unwrap_or(1);
        let mut worker = self.workers.own();
        let worker = worker.get_or_insert_with(|| Worker {
            runners: self.batches.iter().map(|batch| batch.runner(lanes)).collect(),
            tallies: Tallies {
                sums: Sums::new(&self.products),
                histograms: self.series.iter().map(|(_, wanted)| wanted.then(Histogram::default)).collect(),
                differences: vec![Vec::new(); self.series.len()],
            },
        });
        let mut unreported = 0;
        for first in (start..end).step_by(lanes) {
            let careers = lanes.min((end - first) as usize);
            let Worker { runners, tallies } = worker;
            let finished = (0..)
                .zip(runners)
                .map(|(program, runner)| runner.run(first + 1, careers, progress).map_err(|error| (program, error)));
            let finished = finished.collect::<Result<Vec<_>, _>>()?;
            unreported += (careers * finished.len()) as u64;
            self.tally(&finished, tallies, careers);
            // Short careers report less often, so that threads do not queue for the counter.
            if finished[0].rounds() > 256 {
                progress.advance(std::mem::take(&mut unreported));
            }
        }
        progress.advance(unreported);
        Ok(worker.tallies.sums.take(end - start))
    }

    fn tally(&self, finished: &[Finished], Tallies { sums, histograms, differences }: &mut Tallies, careers: usize) {
        let output = |series: usize| match self.series[series].0 {
            Series::Output { program, output } => Some(finished[program].output(output)),
            Series::Difference(..) => None,
        };
        for (index, (series, _)) in self.series.iter().enumerate() {
            if let Series::Difference(from, less) = *series
                && let (Some(from), Some(less)) = (output(from), output(less))
            {
                from.zip_into(less, careers, &mut differences[index], self.vectors, difference);
            }
            let column = output(index).unwrap_or(Column::Real(&differences[index]));
            sums.add_column(&self.products, index, column, careers, self.vectors);
            histograms[index].iter_mut().for_each(|histogram| histogram.add(column, careers, self.vectors));
        }
        sums.add_pairs(
            &self.products,
            |index| output(index).unwrap_or(Column::Real(&differences[index])),
            careers,
            self.vectors,
        );
    }

    pub fn total(&self, series: usize) -> Total {
        let workers: Vec<_> = self.workers.all().collect();
        let parts = workers.iter().filter_map(|worker| worker.as_ref()?.tallies.histograms[series].as_ref());
        let parts: Vec<&Histogram> = parts.collect();
        self.moments.total(&self.products, series, self.series[series].1.then_some(&parts))
    }

    pub fn summary(&self, program: usize) -> Result<Summary> {
        let compiled = self.programs[program];
        let series: Vec<usize> =
            (0..compiled.program.outputs.len()).map(|output| self.known[&self.series_of(program, output)]).collect();
        let totals: Vec<Total> = series.iter().map(|series| self.total(*series)).collect();
        Summary::new(&compiled.layout, Some(self.careers()), &totals, |ratio| {
            self.moments.spread_of_ratio(&self.products, series[ratio.numerator], series[ratio.denominator])
        })
    }
}

fn first_alike(outputs: &[Operand]) -> Vec<usize> {
    let mut firsts = FxHashMap::default();
    let first = |(index, output): (usize, &Operand)| {
        *firsts.entry((output.var(), output.constant().map(f64::to_bits))).or_insert(index)
    };
    outputs.iter().enumerate().map(first).collect()
}

/// Rounded to the slack, so that a rule which adds exactly 1 differs by exactly 1 whatever the sums' last bits.
#[inline(always)]
fn difference(from: f64, less: f64) -> f64 {
    let (exact, whole) = (from - less, (from - less).round_ties_even());
    if (exact - whole).abs() < SLACK { whole } else { exact }
}
