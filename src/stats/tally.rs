//! The mean and the spread of one figure among thousands, each of which must stay small.

use super::moments::add_moments;
use super::{Estimate, Histogram};
use crate::lanes::{BLOCK, Column, Vectors};

#[derive(Clone, Copy)]
pub struct Tally {
    count: f64,
    /// Sums are measured from the first value, as in [`super::Moments`].
    origin: f64,
    sum: f64,
    squares: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub estimate: Estimate,
    pub p5: f64,
    pub p50: f64,
    pub p95: f64,
}

impl Spread {
    pub const ZERO: Spread = Spread { estimate: Estimate { mean: 0.0, error: Some(0.0) }, p5: 0.0, p50: 0.0, p95: 0.0 };
}

impl Tally {
    pub fn of(values: &[f64], vectors: Vectors) -> Tally {
        let mut lanes = [[0.0; BLOCK]; 2];
        add_moments(&mut lanes, Column::Real(values), values[0], values.len(), vectors);
        let [sum, squares] = lanes.map(|lanes| lanes.iter().sum());
        Tally { count: values.len() as f64, origin: values[0], sum, squares }
    }

    /// These values followed by `later` ones.
    pub fn and(self, later: Tally) -> Tally {
        let shift = later.origin - self.origin;
        Tally {
            count: self.count + later.count,
            origin: self.origin,
            sum: self.sum + later.sum + later.count * shift,
            squares: self.squares + later.squares + shift * (2.0 * later.sum + later.count * shift),
        }
    }

    pub fn estimate(&self) -> Estimate {
        let variance = (self.squares - self.sum * self.sum / self.count).max(0.0) / (self.count - 1.0);
        let mean = if self.sum == 0.0 { self.origin } else { (self.origin * self.count + self.sum) / self.count };
        Estimate { mean, error: Some((variance / self.count).sqrt()) }
    }

    /// `histogram` holds the same values.
    pub fn spread(&self, histogram: &Histogram) -> Spread {
        let (distribution, _) = Histogram::merge(&[histogram]);
        let [p5, p50, p95] = [0.05, 0.5, 0.95].map(|share| distribution.percentile(share));
        Spread { estimate: self.estimate(), p5, p50, p95 }
    }
}
