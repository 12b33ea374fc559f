//! Means, variances and covariances, summed in an order that no thread count or vector width changes.
//!
//! Values are measured from the first career's, which keeps the sums of squares accurate and makes the error exactly 0
//! where every career is the same.

use rustc_hash::FxHashMap;

use super::{Estimate, Histogram, Total};
use crate::lanes::{BLOCK, Column, Vectors, each_lane, one_by_one};
use crate::program::Number;

/// Which columns there are, and which pairs of them need a covariance.
#[derive(Clone, Debug, Default)]
pub struct Products {
    /// The first career's value in each column.
    pub origins: Vec<f64>,
    pairs: Vec<(usize, usize)>,
    positions: FxHashMap<(usize, usize), usize>,
}

impl Products {
    pub fn pair(&mut self, a: usize, b: usize) {
        let pair = (a.min(b), a.max(b));
        if a != b && !self.positions.contains_key(&pair) {
            self.positions.insert(pair, self.pairs.len());
            self.pairs.push(pair);
        }
    }

    pub fn pair_all(&mut self, columns: &[usize]) {
        columns.iter().for_each(|a| columns.iter().for_each(|b| self.pair(*a, *b)));
    }

    fn len(&self) -> usize {
        2 * self.origins.len() + self.pairs.len()
    }
}

/// Running sums over one fixed stretch of careers. Career `n` always adds to lane `n mod 16`.
pub struct Sums {
    /// Each column's sum and sum of squares, then each pair's sum of products.
    lanes: Vec<[f64; BLOCK]>,
}

/// A column's values, in blocks.
trait Values: Copy {
    fn block(self, index: usize) -> [f64; BLOCK];
    fn at(self, lane: usize) -> f64;
}

impl<T: Number> Values for &[T] {
    #[inline(always)]
    fn block(self, index: usize) -> [f64; BLOCK] {
        let block = &self.as_chunks::<BLOCK>().0[index];
        each_lane(|lane| block[lane].to_f64())
    }

    #[inline(always)]
    fn at(self, lane: usize) -> f64 {
        self[lane].to_f64()
    }
}

impl Values for f64 {
    #[inline(always)]
    fn block(self, _: usize) -> [f64; BLOCK] {
        [self; BLOCK]
    }

    #[inline(always)]
    fn at(self, _: usize) -> f64 {
        self
    }
}

macro_rules! with_values {
    ($column:expr, $values:ident => $body:expr) => {
        match $column {
            Column::Same($values) => $body,
            Column::Whole($values) => $body,
            Column::Real($values) => $body,
        }
    };
}

/// Adds `terms` of each career's two values to `sums`.
#[inline(always)]
fn accumulate<const N: usize>(
    sums: &mut [[f64; BLOCK]],
    count: usize,
    a: impl Values,
    b: impl Values,
    terms: impl Fn(f64, f64) -> [f64; N],
) {
    let mut totals: [[f64; BLOCK]; N] = std::array::from_fn(|term| sums[term]);
    for index in (0..count / BLOCK).map(one_by_one) {
        let (a, b) = (a.block(index), b.block(index));
        for (term, total) in totals.iter_mut().enumerate() {
            for lane in 0..BLOCK {
                total[lane] += terms(a[lane], b[lane])[term];
            }
        }
    }
    sums[..N].copy_from_slice(&totals);
    for lane in count - count % BLOCK..count {
        sums.iter_mut().zip(terms(a.at(lane), b.at(lane))).for_each(|(sum, term)| sum[lane % BLOCK] += term);
    }
}

/// Adds each value's distance from `origin` to the first of `sums`, and its square to the second.
pub(super) fn add_moments(sums: &mut [[f64; BLOCK]], column: Column, origin: f64, count: usize, vectors: Vectors) {
    if !matches!(column, Column::Same(value) if value == origin) {
        with_values!(column, values => vectors.run(#[inline(always)] || {
            accumulate(sums, count, values, 0.0, |value, _| [value - origin, (value - origin) * (value - origin)]);
        }));
    }
}

impl Sums {
    pub fn new(products: &Products) -> Self {
        Sums { lanes: vec![[0.0; BLOCK]; products.len()] }
    }

    pub fn add_column(&mut self, products: &Products, index: usize, column: Column, count: usize, vectors: Vectors) {
        add_moments(&mut self.lanes[2 * index..], column, products.origins[index], count, vectors);
    }

    pub fn add_pairs<'c>(
        &mut self,
        products: &Products,
        column: impl Fn(usize) -> Column<'c>,
        count: usize,
        vectors: Vectors,
    ) {
        for (position, &(first, second)) in products.pairs.iter().enumerate() {
            let (origins, sums) = (
                [first, second].map(|index| products.origins[index]),
                &mut self.lanes[2 * products.origins.len() + position..],
            );
            let columns = [column(first), column(second)];
            if !columns
                .iter()
                .zip(origins)
                .any(|(column, origin)| matches!(column, Column::Same(value) if *value == origin))
            {
                with_values!(columns[0], a => with_values!(columns[1], b => vectors.run(#[inline(always)] || {
                    accumulate(sums, count, a, b, |a, b| [(a - origins[0]) * (b - origins[1])]);
                })));
            }
        }
    }

    /// Ends the stretch, and starts afresh.
    pub fn take(&mut self, careers: u64) -> Moments {
        Moments {
            careers,
            sums: self.lanes.iter_mut().map(|lanes| std::mem::replace(lanes, [0.0; BLOCK]).iter().sum()).collect(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Moments {
    pub careers: u64,
    sums: Vec<f64>,
}

impl Moments {
    /// These careers followed by `later` ones.
    pub fn and(mut self, later: Moments) -> Moments {
        if self.careers == 0 {
            return later;
        }
        self.careers += later.careers;
        self.sums.iter_mut().zip(later.sums).for_each(|(sum, more)| *sum += more);
        self
    }

    /// `histograms` hold its values between them, if those were counted.
    pub fn total(&self, products: &Products, column: usize, histograms: Option<&[&Histogram]>) -> Total {
        let (distribution, extremes) = histograms.map(Histogram::merge).unzip();
        let error = self.finite_error(products, &[(column, 1.0)]);
        Total {
            mean: Estimate { mean: self.mean(products, column), error },
            std_dev: error.map(|error| error * (self.careers as f64).sqrt()),
            min: extremes.map(|(low, _)| low),
            max: extremes.map(|(_, high)| high),
            nonzero: distribution.as_ref().map(|distribution| distribution.share_where(|value| value != 0.0)),
            distribution,
        }
    }

    /// The standard error of one column's mean over another's, and the covariance of the two means.
    pub fn spread_of_ratio(&self, products: &Products, top: usize, bottom: usize) -> Option<(f64, f64)> {
        let divisor = self.mean(products, bottom);
        let ratio = self.mean(products, top) / divisor;
        let error = self.finite_error(products, &[(top, 1.0 / divisor), (bottom, -ratio / divisor)])?;
        Some((error, self.covariance(products, top, bottom)? / self.careers as f64))
    }

    pub fn finite_error(&self, products: &Products, weights: &[(usize, f64)]) -> Option<f64> {
        self.error(products, weights).filter(|error| error.is_finite())
    }

    pub fn mean(&self, products: &Products, column: usize) -> f64 {
        let (origin, sum, careers) = (products.origins[column], self.sums[2 * column], self.careers as f64);
        if sum == 0.0 { origin } else { (origin * careers + sum) / careers }
    }

    /// The sample covariance of two columns that were paired; of one with itself, its variance. `None` for one career.
    pub fn covariance(&self, products: &Products, a: usize, b: usize) -> Option<f64> {
        let pair = || products.positions.get(&(a.min(b), a.max(b)));
        let position = if a == b { 2 * a + 1 } else { 2 * products.origins.len() + pair()? };
        let careers = self.careers as f64;
        (self.careers > 1)
            .then(|| (self.sums[position] - self.sums[2 * a] * (self.sums[2 * b] / careers)) / (careers - 1.0))
    }

    /// The standard error of a weighted sum of means, which is what the delta method needs.
    pub fn error(&self, products: &Products, weights: &[(usize, f64)]) -> Option<f64> {
        let (mut variance, mut size) = (0.0, 0.0);
        for (a, first) in weights {
            for (b, second) in weights {
                let term = first * second * self.covariance(products, *a, *b)?;
                (variance, size) = (variance + term, size + term.abs());
            }
        }
        // What is left when the terms cancel is rounding, not chance.
        Some(if variance.is_finite() && variance <= 1e-13 * size {
            0.0
        } else {
            (variance / self.careers as f64).sqrt()
        })
    }
}
