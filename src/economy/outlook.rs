//! How each of an economy's figures is spread over its worlds, year by year, and how it differs in another economy.

use std::sync::Mutex;

use rayon::prelude::*;

use super::Wired;
use super::figures::{Figures, Period};
use super::simulator::{Simulator, despite_failures, digest_worlds};
use crate::compile::economy::Series;
use crate::engine::Progress;
use crate::error::Result;
use crate::stats::{Estimate, Histogram, Spread, Tally};
use crate::study::stretches::lock;

pub struct Outlook<'w> {
    pub wired: &'w Wired,
    pub worlds: u64,
    spreads: Vec<Spread>,
}

impl Outlook<'_> {
    /// 0 for a series that it lacks.
    pub fn of(&self, series: &Series, period: Period) -> Spread {
        self.wired.find(series).map_or(Spread::ZERO, |series| self.spreads[period.position(series, self.wired.years())])
    }

    pub fn mean(&self, series: &Series, period: Period) -> f64 {
        self.of(series, period).estimate.mean
    }
}

fn and(earlier: Vec<Tally>, later: Vec<Tally>) -> Vec<Tally> {
    earlier.into_iter().zip(later).map(|(earlier, later)| earlier.and(later)).collect()
}

pub fn outlook<'w>(wired: &'w Wired, progress: &Progress) -> Result<Outlook<'w>> {
    let (simulator, worlds) = (Simulator::new(wired)?, wired.economy.worlds());
    let vectors = simulator.vectors;
    // Threads share the histograms, which are many, and do not depend on the order of their values.
    let histograms: Vec<_> =
        (0..wired.series.len() * (wired.years() + 2)).map(|_| Mutex::new(Histogram::compact())).collect();
    let digest = |_, figures: &[&Figures]| {
        let tally = |(values, histogram): (&[f64], _)| {
            lock::<Histogram>(histogram).add_numbers(values, vectors);
            Tally::of(values, vectors)
        };
        figures[0].columns().zip(&histograms).map(tally).collect()
    };
    let tallies = digest_worlds(&[simulator], worlds, progress, digest, and).map_err(|(_, error)| error)?;
    let spreads =
        tallies.par_iter().zip(histograms).map(|(tally, histogram)| tally.spread(&lock(&histogram))).collect();
    Ok(Outlook { wired, worlds, spreads })
}

/// One figure in two economies that met the same luck.
#[derive(Clone, Copy)]
pub struct Difference {
    pub base: Estimate,
    pub variant: Estimate,
    pub change: Estimate,
}

/// A series of the base and its twin in a variant, by their positions. One that an economy lacks is 0 there.
pub type Twins = [Option<usize>; 2];

/// For each variant, unless it fails: the difference of each of its `twins` in each period. All have the base's years.
pub fn compare(
    base: &Wired,
    variants: &[(&Wired, Vec<Twins>)],
    progress: &Progress,
) -> Result<(u64, Vec<Result<Vec<Difference>>>)> {
    let sides: Vec<&Wired> = std::iter::once(base).chain(variants.iter().map(|(variant, _)| *variant)).collect();
    let study = |simulators: &[Simulator], worlds| {
        let vectors = simulators[0].vectors;
        let twins_of =
            |simulator: &Simulator| variants.iter().find(|(variant, _)| std::ptr::eq(*variant, simulator.wired));
        let twins: Vec<&Vec<Twins>> = simulators.iter().filter_map(twins_of).map(|(_, twins)| twins).collect();
        let digest = |_, figures: &[&Figures]| {
            let (zeros, mut changes, mut tallies) = (vec![0.0; figures[0].worlds()], Vec::new(), Vec::new());
            for (variant, twins) in figures[1..].iter().zip(&twins) {
                for (twin, period) in
                    twins.iter().flat_map(|twin| Period::all(base.years()).map(move |period| (twin, period)))
                {
                    let [old, new] = [(figures[0], twin[0]), (variant, twin[1])]
                        .map(|(figures, series)| series.map_or(&zeros[..], |series| figures.of(series, period)));
                    changes.clear();
                    changes.extend(new.iter().zip(old).map(|(new, old)| change(*new, *old)));
                    tallies.extend([old, new, &changes].map(|values| Tally::of(values, vectors)));
                }
            }
            tallies
        };
        Ok((worlds, digest_worlds(simulators, worlds, progress, digest, and)?))
    };
    let ((worlds, tallies), failures) = despite_failures(&sides, study)?;
    let mut differences = tallies.as_chunks().0.iter().map(|tallies| {
        let [base, variant, change] = tallies.map(|tally: Tally| tally.estimate());
        Difference { base, variant, change }
    });
    let results = variants.iter().zip(failures.into_iter().skip(1)).map(|((_, twins), failure)| match failure {
        Some(error) => Err(error),
        None => Ok(differences.by_ref().take(twins.len() * (base.years() + 2)).collect()),
    });
    Ok((worlds, results.collect()))
}

/// The same amounts, added up in another order, can differ in their last bits, which is no change.
pub(super) fn change(new: f64, old: f64) -> f64 {
    if (new - old).abs() <= 1e-12 * old.abs() { 0.0 } else { new - old }
}
