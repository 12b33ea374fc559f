//! Each career's own totals, a stretch at a time.

use rayon::prelude::*;

use super::checks::check_scenario;
use super::sampler::batches;
use crate::compile::{Compiled, Purpose, compile};
use crate::engine::Progress;
use crate::error::Result;
use crate::metric::Metric;
use crate::program::luck::Luck;
use crate::scenario::Scenario;

/// A stretch holds about so many values, however many metrics there are.
const STRETCH_VALUES: usize = 1 << 17;
const STRETCHES_FOR_EACH_THREAD: usize = 4;

pub struct Careers {
    compiled: Compiled,
    seed: u64,
    count: u64,
}

/// Some careers in a row.
pub struct Stretch {
    pub numbers: std::ops::Range<u64>,
    /// One for each metric.
    pub columns: Vec<Vec<f64>>,
}

impl Careers {
    pub fn of(scenario: &Scenario) -> Result<Self> {
        check_scenario(scenario)?;
        Ok(Careers { compiled: compile(scenario, Purpose::Sample)?, seed: scenario.seed, count: scenario.careers })
    }

    pub fn metrics(&self) -> impl Iterator<Item = &Metric> {
        self.compiled.layout.totals.iter().map(|total| &total.metric)
    }

    /// `convert` gets the stretches on all cores, and `take` gets what it makes of them in order.
    pub fn stream<T: Send>(
        &self,
        progress: &Progress,
        convert: impl Fn(Stretch) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let batch = batches(&[&self.compiled], Luck::new(self.seed))?.remove(0);
        let (totals, lanes) = (&self.compiled.layout.totals, batch.lanes());
        let length = (STRETCH_VALUES / totals.len().max(1)).max(1).next_multiple_of(lanes);
        let stretch = |first: u64| {
            let numbers = first..(first + length as u64).min(self.count + 1);
            let mut runner = batch.runner(lanes);
            let mut columns = vec![Vec::new(); totals.len()];
            for first in numbers.clone().step_by(lanes) {
                progress.proceed()?;
                let careers = lanes.min((numbers.end - first) as usize);
                let finished = runner.run(first, careers, progress)?;
                for (column, total) in columns.iter_mut().zip(totals) {
                    let values = finished.output(total.output);
                    column.extend((0..careers).map(|lane| values.at(lane) + 0.0));
                }
                progress.advance(careers as u64);
            }
            convert(Stretch { numbers, columns })
        };
        progress.expect(self.count);
        let mut firsts = (1..=self.count).step_by(length).peekable();
        while firsts.peek().is_some() {
            let some: Vec<u64> =
                firsts.by_ref().take(STRETCHES_FOR_EACH_THREAD * rayon::current_num_threads()).collect();
            let converted: Vec<Result<T>> = some.into_par_iter().map(stretch).collect();
            converted.into_iter().try_for_each(|stretch| take(stretch?))?;
        }
        Ok(())
    }
}
