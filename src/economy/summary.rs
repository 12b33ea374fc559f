//! An economy's figures for all years together, in the form that the studies take a scenario's in.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::Wired;
use super::figures::{Figures, Period};
use super::outlook::change;
use super::simulator::{Failure, Simulator, despite_failures, digest_worlds};
use crate::engine::Progress;
use crate::error::Result;
use crate::lanes::Column;
use crate::metric::Key;
use crate::stats::{Histogram, Moments, Products, Summary, Sums};
use crate::study::Measure;
use crate::study::paired::{Measured, Pairing, Side};
use crate::study::stretches::lock;

/// Runs `sides`, the base first, on the same worlds. Only `wanted` get paired errors.
pub fn measure(sides: &[&Wired], wanted: &[Measure], progress: &Progress) -> Result<Vec<Side>> {
    let (measured, failures) =
        match despite_failures(sides, |simulators, worlds| sample(simulators, worlds, wanted, progress)) {
            Err(error) if error.is_local() => return Ok(vec![Err(error); sides.len()]),
            result => result?,
        };
    let mut measured = measured.into_iter();
    Ok(failures.into_iter().filter_map(|failure| failure.map(Err).or_else(|| measured.next())).collect())
}

/// The columns that are summed: each side's outputs, and then differences between those.
struct Columns {
    /// A side, and a position among its series.
    outputs: Vec<(usize, usize)>,
    /// Where each side's begin.
    starts: Vec<usize>,
    differences: Vec<(usize, usize)>,
}

impl Columns {
    fn new(simulators: &[Simulator]) -> Self {
        let mut columns = Columns { outputs: Vec::new(), starts: Vec::new(), differences: Vec::new() };
        for (side, Simulator { wired, .. }) in simulators.iter().enumerate() {
            columns.starts.push(columns.outputs.len());
            columns.outputs.extend(wired.compiled.summed.iter().map(|series| (side, wired.position(series))));
        }
        columns
    }

    fn pairing(&mut self, side: usize, own: &[usize], base: Vec<usize>) -> Pairing {
        let first = self.outputs.len() + self.differences.len();
        self.differences.extend(own.iter().zip(&base).map(|(own, base)| (self.starts[side] + own, *base)));
        Pairing { differences: (first..first + base.len()).collect(), base }
    }

    fn of(&self, figures: &[&Figures]) -> Vec<Vec<f64>> {
        let mut columns: Vec<Vec<f64>> =
            self.outputs.iter().map(|(side, series)| figures[*side].of(*series, Period::All).into()).collect();
        for (own, base) in &self.differences {
            columns.push(columns[*own].iter().zip(&columns[*base]).map(|(new, old)| change(*new, *old)).collect());
        }
        columns
    }
}

fn sample(
    simulators: &[Simulator],
    worlds: u64,
    wanted: &[Measure],
    progress: &Progress,
) -> Result<Vec<Side>, Failure> {
    let (layout, vectors) = (|side: usize| &simulators[side].wired.compiled.layout, simulators[0].vectors);
    let (mut columns, mut products) = (Columns::new(simulators), Products::default());
    let mut pairings: Vec<Vec<(&Key, Pairing)>> = Vec::new();
    for side in 0..simulators.len() {
        let start = columns.starts[side];
        layout(side).ratios.iter().for_each(|ratio| products.pair(start + ratio.numerator, start + ratio.denominator));
        let outputs = |key| Some((key, layout(side).outputs_of(key)?, layout(0).outputs_of(key)?));
        let paired = wanted.iter().map(Measure::key).filter_map(outputs);
        pairings.push(paired.map(|(key, own, base)| (key, columns.pairing(side, &own, base))).collect());
        pairings[side].iter().for_each(|(_, pairing)| products.pair_all(&pairing.together()));
    }
    let mut firsts = Vec::new();
    for (side, simulator) in simulators.iter().enumerate() {
        let mut worker = simulator.worker();
        worker.run(0..1, progress).map_err(|error| (side, error))?;
        firsts.push(worker.figures);
    }
    products.origins = columns.of(&firsts.iter().collect::<Vec<_>>()).concat();
    let histograms: Vec<_> = columns.outputs.iter().map(|_| Mutex::new(Histogram::compact())).collect();
    let digest = |_, figures: &[&Figures]| {
        let (values, count, mut sums) = (columns.of(figures), figures[0].worlds(), Sums::new(&products));
        for (index, values) in values.iter().enumerate() {
            sums.add_column(&products, index, Column::Real(values), count, vectors);
        }
        sums.add_pairs(&products, |index| Column::Real(&values[index]), count, vectors);
        values.iter().zip(&histograms).for_each(|(values, histogram)| lock(histogram).add_numbers(values, vectors));
        sums.take(count as u64)
    };
    let moments = digest_worlds(simulators, worlds, progress, digest, Moments::and)?;
    let measured = |(side, pairings): (usize, &Vec<(&Key, Pairing)>)| {
        let start = columns.starts[side];
        let total = |column: usize| moments.total(&products, column, Some(&[&lock(&histograms[column])]));
        let totals: Vec<_> = (start..start + simulators[side].wired.compiled.summed.len()).map(total).collect();
        let summary = Summary::new(layout(side), Some(worlds), &totals, |ratio| {
            moments.spread_of_ratio(&products, start + ratio.numerator, start + ratio.denominator)
        })?;
        let error = |(key, pairing): &(&Key, Pairing)| Some(((*key).clone(), pairing.error(&moments, &products)?));
        Ok(Measured { summary, errors: pairings.iter().filter_map(error).collect::<FxHashMap<_, _>>() })
    };
    Ok(pairings.iter().enumerate().map(measured).collect())
}
