//! Counts of values, in memory that does not grow with the careers.
//!
//! The result depends only on which values were added, not on their order or on how threads shared them: exact for up
//! to 4,096 distinct values, and beyond that in buckets whose middles are within 0.1% of all that they hold.

use std::array::from_fn;

use super::Distribution;
use crate::engine::batch::{BLOCK, Column, Vectors};
use crate::program::Number;

const MOST_DISTINCT: usize = 4096;
/// A bucket keeps the sign, the exponent and this many bits of the fraction.
const BUCKET_BITS: u32 = 9;
const BUCKETS_PER_PAGE: usize = 1 << BUCKET_BITS;
const LONGEST_WINDOW: i64 = 1 << 14;
/// Up to this many values, counting each with vectors beats adding to its counter lane by lane.
const FEW_VALUES: i64 = 8;

#[derive(Clone, Default)]
pub struct Histogram {
    /// Counts of the whole numbers from `window_start` on.
    window: Vec<u64>,
    window_start: i64,
    /// Open addressing on a value's bits; a count of 0 marks a free slot.
    slots: Vec<(u64, u64)>,
    distinct: usize,
    /// A page of buckets for each sign and exponent. Empty until there are too many distinct values.
    pages: Vec<Option<Box<[u64; BUCKETS_PER_PAGE]>>>,
    extremes: Option<(f64, f64)>,
}

#[inline(always)]
fn extremes<T: Number>(values: &[T]) -> (T, T) {
    let (blocks, rest) = values.as_chunks::<BLOCK>();
    let (mut lows, mut highs) = ([values[0]; BLOCK], [values[0]; BLOCK]);
    for block in blocks {
        lows = from_fn(|lane| if block[lane] < lows[lane] { block[lane] } else { lows[lane] });
        highs = from_fn(|lane| if block[lane] > highs[lane] { block[lane] } else { highs[lane] });
    }
    let low = lows.iter().chain(rest).fold(values[0], |low, value| if *value < low { *value } else { low });
    (low, highs.iter().chain(rest).fold(values[0], |high, value| if *value > high { *value } else { high }))
}

#[inline(always)]
fn home(bits: u64) -> usize {
    ((bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize
}

impl Histogram {
    pub fn add(&mut self, column: Column, count: usize, vectors: Vectors) {
        let (low, high) = match column {
            Column::Same(value) => {
                self.add_many(value, count as u64);
                (value, value)
            }
            Column::Whole(values) => vectors.run(#[inline(always)] || self.add_whole(values)),
            Column::Real(values) => vectors.run(#[inline(always)] || {
                self.add_each(values);
                extremes(values)
            }),
        };
        self.reach(low, high);
    }

    fn reach(&mut self, low: f64, high: f64) {
        let (old_low, old_high) = self.extremes.unwrap_or((low, high));
        self.extremes = Some((old_low.min(low) + 0.0, old_high.max(high) + 0.0));
    }

    #[inline(always)]
    fn add_whole(&mut self, values: &[i32]) -> (f64, f64) {
        let (low, high) = extremes(values);
        if !self.widen_window(low.into(), high.into()) {
            self.add_each(values);
        } else if i64::from(high) - i64::from(low) < FEW_VALUES {
            let mut rest = values.len() as u64;
            for wanted in low..high {
                let count = u64::from(values.iter().map(|value| u32::from(*value == wanted)).sum::<u32>());
                self.window[(i64::from(wanted) - self.window_start) as usize] += count;
                rest -= count;
            }
            self.window[(i64::from(high) - self.window_start) as usize] += rest;
        } else {
            let (window, start) = (&mut self.window[..], self.window_start);
            values.iter().for_each(|value| window[(i64::from(*value) - start) as usize] += 1);
        }
        (low.into(), high.into())
    }

    /// False if the window cannot be made to hold these values.
    fn widen_window(&mut self, low: i64, high: i64) -> bool {
        let old_start = if self.window.is_empty() { low } else { self.window_start };
        let (start, end) = (low.min(old_start), (high + 1).max(old_start + self.window.len() as i64));
        if end - start > LONGEST_WINDOW {
            return false;
        }
        if start < old_start {
            self.window.splice(0..0, std::iter::repeat_n(0, (old_start - start) as usize));
        }
        self.window.resize((end - start) as usize, 0);
        self.window_start = start;
        true
    }

    #[inline(always)]
    fn add_each<T: Number>(&mut self, values: &[T]) {
        for values in values.chunks(4 * BLOCK) {
            let (mut keys, mut homes) = ([0; 4 * BLOCK], [0; 4 * BLOCK]);
            for (index, value) in values.iter().enumerate() {
                keys[index] = (value.to_f64() + 0.0).to_bits();
                homes[index] = home(keys[index]) & self.slots.len().wrapping_sub(1);
            }
            if !self.pages.is_empty() {
                keys[..values.len()].iter().for_each(|bits| self.add_to_bucket(*bits, 1));
                continue;
            }
            let (slots, mut missed) = (&mut self.slots[..], 0);
            for index in 0..values.len() {
                match slots.get_mut(homes[index]) {
                    Some((bits, count)) if *bits == keys[index] => *count += 1,
                    _ => {
                        keys[missed] = keys[index];
                        missed += 1;
                    }
                }
            }
            keys[..missed].iter().for_each(|bits| self.add_many(f64::from_bits(*bits), 1));
        }
    }

    #[inline(always)]
    fn add_to_bucket(&mut self, bits: u64, count: u64) {
        let page = self.pages[(bits >> 52) as usize].get_or_insert_with(|| Box::new([0; BUCKETS_PER_PAGE]));
        page[(bits >> (52 - BUCKET_BITS)) as usize % BUCKETS_PER_PAGE] += count;
    }

    fn add_many(&mut self, value: f64, count: u64) {
        let bits = (value + 0.0).to_bits();
        if !self.pages.is_empty() {
            return self.add_to_bucket(bits, count);
        }
        // A sparse table, since each value that misses its home slot costs a mispredicted branch.
        if self.distinct * 8 >= self.slots.len() && self.slots.len() < 8 * MOST_DISTINCT {
            let size = (4 * self.slots.len()).clamp(128, 8 * MOST_DISTINCT);
            self.refill(size, false);
        }
        let mask = self.slots.len() - 1;
        let mut index = home(bits) & mask;
        while self.slots[index].1 != 0 && self.slots[index].0 != bits {
            index = (index + 1) & mask;
        }
        self.distinct += usize::from(self.slots[index].1 == 0);
        self.slots[index] = (bits, self.slots[index].1 + count);
        if self.distinct > MOST_DISTINCT {
            self.refill(0, true);
        }
    }

    /// Moves the counts to a table of another size, the commonest first, or to buckets.
    fn refill(&mut self, size: usize, to_buckets: bool) {
        // No value is a NaN, so a free slot matches nothing.
        let mut old = std::mem::replace(&mut self.slots, vec![(u64::MAX, 0); size]);
        old.retain(|(_, count)| *count > 0);
        old.sort_unstable_by_key(|(_, count)| std::cmp::Reverse(*count));
        self.distinct = 0;
        if to_buckets {
            self.pages.resize(1 << 12, None);
        }
        old.into_iter().for_each(|(bits, count)| self.add_many(f64::from_bits(bits), count));
    }

    /// Every count, with a bucket's at its middle. Zero and infinity have pages to themselves, and stay as they are.
    fn counts(&self) -> impl Iterator<Item = (f64, u64)> {
        let window = (self.window_start..).zip(&self.window).map(|(value, count)| (value as f64, *count));
        let slots = self.slots.iter().map(|(bits, count)| (f64::from_bits(*bits), *count));
        let pages = (0_u64..).zip(&self.pages).filter_map(|(page, buckets)| Some((page, buckets.as_ref()?)));
        let buckets = pages.flat_map(|(page, buckets)| {
            (0_u64..).zip(buckets.iter()).map(move |(bucket, count)| {
                let lowest = page << 52 | bucket << (52 - BUCKET_BITS);
                (f64::from_bits(if f64::from_bits(lowest).is_normal() { lowest | 1 << (51 - BUCKET_BITS) } else { lowest }), *count)
            })
        });
        window.chain(slots).chain(buckets).filter(|(_, count)| *count > 0)
    }

    /// The distribution of all that these histograms hold, and its lowest and highest value.
    pub fn merge<'h>(parts: impl Iterator<Item = &'h Histogram>) -> (Distribution, (f64, f64)) {
        let (mut all, mut counts) = (Histogram::default(), Vec::new());
        let mut bucketed = false;
        for part in parts {
            bucketed |= !part.pages.is_empty();
            counts.extend(part.counts().map(|(value, count)| (value, count as f64)));
            part.extremes.into_iter().for_each(|(low, high)| all.reach(low, high));
        }
        let (mut distribution, (low, high)) = (Distribution::new(counts), all.extremes.unwrap_or_default());
        if bucketed || distribution.points.len() > MOST_DISTINCT {
            all.refill(0, true);
            distribution.points.iter().for_each(|(value, count)| all.add_many(*value, *count as u64));
            distribution = Distribution::new(all.counts().map(|(value, count)| (value.clamp(low, high), count as f64)).collect());
            distribution.is_bucketed = true;
        }
        (distribution, (low, high))
    }
}
