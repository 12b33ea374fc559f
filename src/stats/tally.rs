//! The mean and the spread of one figure among thousands, each of which must stay small.

use super::{Estimate, Histogram};
use crate::engine::batch::{Column, Vectors};

#[derive(Clone)]
pub struct Tally {
    count: f64,
    /// Sums are measured from the first value, as in [`super::Moments`].
    origin: f64,
    sum: f64,
    squares: f64,
    histogram: Histogram,
}

#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub estimate: Estimate,
    pub p5: f64,
    pub p50: f64,
    pub p95: f64,
}

impl Default for Tally {
    fn default() -> Self {
        Tally { count: 0.0, origin: 0.0, sum: 0.0, squares: 0.0, histogram: Histogram::compact() }
    }
}

impl Tally {
    pub fn add(&mut self, values: &[f64], vectors: Vectors) {
        if self.count == 0.0 {
            self.origin = values[0];
        }
        self.count += values.len() as f64;
        let offsets = values.iter().map(|value| value - self.origin);
        (self.sum, self.squares) =
            offsets.fold((self.sum, self.squares), |(sum, squares), offset| (sum + offset, squares + offset * offset));
        let whole: Vec<i32> = values.iter().map(|value| *value as i32).collect();
        let is_whole = whole.iter().zip(values).all(|(whole, value)| f64::from(*whole) == *value);
        self.histogram.add(if is_whole { Column::Whole(&whole) } else { Column::Real(values) }, values.len(), vectors);
    }

    pub fn spread(&self) -> Spread {
        let variance = (self.squares - self.sum * self.sum / self.count).max(0.0) / (self.count - 1.0);
        let mean = if self.sum == 0.0 { self.origin } else { (self.origin * self.count + self.sum) / self.count };
        let [p5, p50, p95] = {
            let (distribution, _) = Histogram::merge(&[&self.histogram]);
            [0.05, 0.5, 0.95].map(|share| distribution.percentile(share))
        };
        Spread { estimate: Estimate { mean, error: Some((variance / self.count).sqrt()) }, p5, p50, p95 }
    }
}
