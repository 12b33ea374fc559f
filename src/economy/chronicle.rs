//! One world by itself, and the search for one that is worth reading.

use super::Wired;
use super::figures::{Figures, Period};
use super::history::Observer;
use super::simulator::{Simulator, digest_worlds};
use crate::compile::economy::{Quantity, Series};
use crate::engine::Progress;
use crate::error::{Error, ErrorKind, Result};

pub struct Chronicle<'w> {
    pub wired: &'w Wired,
    /// Counted from 1.
    pub world: u64,
    /// The world's names as they started.
    pub starts: Vec<f64>,
    pub moments: Vec<Moment>,
    /// The years that it got to the end of.
    pub years: usize,
    pub failure: Option<Error>,
    figures: Figures,
}

/// A day on which some events happened.
pub struct Moment {
    pub day: u64,
    pub happenings: Vec<Happening>,
    /// The world's names afterwards.
    pub names: Vec<f64>,
}

pub struct Happening {
    pub event: usize,
    /// If it has a name: each world name that it set, with its value before and after.
    pub changes: Vec<(usize, f64, f64)>,
}

impl Chronicle<'_> {
    /// 0 for a series that it lacks.
    pub fn of(&self, series: &Series, period: Period) -> f64 {
        self.wired.find(series).map_or(0.0, |series| self.figures.of(series, period)[0])
    }
}

#[derive(Default)]
struct Scribe {
    starts: Vec<f64>,
    moments: Vec<Moment>,
    years: usize,
    /// What is known so far of the day at hand.
    happenings: Vec<Happening>,
}

impl Observer for Scribe {
    fn began(&mut self, names: &[Vec<f64>]) {
        self.starts = names.concat();
    }

    fn tallied(&mut self, quantity: &Quantity, amounts: &[f64]) {
        let own =
            |happenings: &mut Vec<Happening>, event| happenings.last_mut().is_some_and(|last| last.event == event);
        match (*quantity).clone() {
            Quantity::Happened(event) if amounts[0] > 0.0 => {
                self.happenings.push(Happening { event, changes: Vec::new() })
            }
            Quantity::Before { event, name } if own(&mut self.happenings, event) => {
                self.happenings.last_mut().into_iter().for_each(|last| last.changes.push((name, amounts[0], 0.0)))
            }
            Quantity::After { event, .. } if own(&mut self.happenings, event) => self
                .happenings
                .last_mut()
                .and_then(|last| last.changes.last_mut())
                .into_iter()
                .for_each(|change| change.2 = amounts[0]),
            _ => {}
        }
    }

    fn events_are_over(&mut self, day: u64, names: &[Vec<f64>]) {
        if !self.happenings.is_empty() {
            self.moments.push(Moment { day, happenings: std::mem::take(&mut self.happenings), names: names.concat() });
        }
    }

    fn year_is_over(&mut self) {
        self.years += 1;
    }
}

/// `world` is counted from 1.
pub fn chronicle<'w>(wired: &'w Wired, world: u64, progress: &Progress) -> Result<Chronicle<'w>> {
    let simulator = Simulator::new(wired)?;
    let mut worker = simulator.worker();
    let (Scribe { starts, moments, years, .. }, result) =
        worker.observe(world - 1..world, &mut Scribe::default, progress);
    match result {
        Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
        result => {
            Ok(Chronicle { wired, world, starts, moments, years, failure: result.err(), figures: worker.figures })
        }
    }
}

/// The number of the world whose figure for this output of the layout has the least `distance`; of equals, the lowest.
pub fn find_world(
    wired: &Wired,
    output: usize,
    distance: impl Fn(f64) -> f64 + Sync,
    progress: &Progress,
) -> Result<u64> {
    let series = wired.position(&wired.compiled.summed[output]);
    let nearer = |earlier: Option<(f64, u64)>, later: Option<(f64, u64)>| match (earlier, later) {
        (Some(earlier), Some(later)) if later.0 < earlier.0 => Some(later),
        _ => earlier.or(later),
    };
    let digest = |first: u64, figures: &[&Figures]| {
        let distances = figures[0].of(series, Period::All).iter().map(|value| distance(*value));
        distances.zip(first + 1..).map(Some).fold(None, nearer)
    };
    let nearest = digest_worlds(&[Simulator::new(wired)?], wired.economy.worlds(), progress, digest, nearer);
    Ok(nearest.map_err(|(_, error)| error)?.map_or(1, |(_, world)| world))
}
