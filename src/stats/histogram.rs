//! Counts of values, in memory that does not grow with the careers.
//!
//! The result depends only on which values were added, not on their order or on how threads shared them: exact for up
//! to 4,096 distinct values, and beyond that in buckets whose middles are within 0.1% of all that they hold.

use super::Distribution;
use crate::lanes::{BLOCK, Column, Vectors, each_lane, one_by_one};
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
    /// The slots in use, which are few.
    filled: Vec<u16>,
    /// About how many values the table has been given.
    seen: usize,
    /// A page of buckets for each sign and exponent. Empty until there are too many distinct values.
    pages: Vec<Option<Box<[u64; BUCKETS_PER_PAGE]>>>,
    /// The lowest and highest of what is in the buckets.
    extremes: Option<(f64, f64)>,
    /// Trades some speed for a sixteenth of the memory.
    is_compact: bool,
}

#[inline(always)]
fn extremes(values: &[i32]) -> (i32, i32) {
    values.iter().fold((i32::MAX, i32::MIN), |(low, high), value| (low.min(*value), high.max(*value)))
}

/// Flips a negative double's bits so that all compare as integers, which vectorises; and flips them back.
#[inline(always)]
fn ordered(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

#[inline(always)]
fn home(bits: u64) -> u32 {
    ((bits ^ bits >> 29) as u32 ^ (bits >> 47) as u32).wrapping_mul(0x9e37_79b1) >> 16
}

impl Histogram {
    pub fn compact() -> Self {
        Histogram { is_compact: true, ..Histogram::default() }
    }

    fn thrift(&self) -> usize {
        if self.is_compact { 16 } else { 1 }
    }

    pub fn add(&mut self, column: Column, count: usize, vectors: Vectors) {
        match column {
            Column::Same(value) => self.add_many(value, count as u64),
            Column::Whole(values) => vectors.run(
                #[inline(always)]
                || self.add_whole(values),
            ),
            Column::Real(values) => vectors.run(
                #[inline(always)]
                || self.add_each(values),
            ),
        }
    }

    /// For values that may or may not all be whole.
    pub fn add_numbers(&mut self, values: &[f64], vectors: Vectors) {
        let mut whole = vec![0; values.len()];
        let is_whole = vectors.run(
            #[inline(always)]
            || {
                whole.iter_mut().zip(values).for_each(|(whole, value)| *whole = i32::from_f64(*value));
                whole.iter().zip(values).fold(true, |all, (whole, value)| all & (f64::from(*whole) == *value))
            },
        );
        self.add(if is_whole { Column::Whole(&whole) } else { Column::Real(values) }, values.len(), vectors);
    }

    fn reach(&mut self, low: f64, high: f64) {
        let (old_low, old_high) = self.extremes.unwrap_or((low, high));
        self.extremes = Some((old_low.min(low) + 0.0, old_high.max(high) + 0.0));
    }

    #[inline(always)]
    fn add_whole(&mut self, values: &[i32]) {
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
            let (window, start) = (&mut self.window[..], self.window_start as i32);
            let (blocks, rest) = values.as_chunks::<BLOCK>();
            // SAFETY: the window has just been widened to hold the lowest and the highest of the values.
            let mut count =
                |value: i32| unsafe { *window.get_unchecked_mut(value.wrapping_sub(start) as u32 as usize) += 1 };
            for block in blocks {
                for value in block {
                    count(*value);
                }
            }
            rest.iter().copied().for_each(count);
        }
    }

    /// False if the window cannot be made to hold these values.
    fn widen_window(&mut self, low: i64, high: i64) -> bool {
        let old_start = if self.window.is_empty() { low } else { self.window_start };
        let (start, end) = (low.min(old_start), (high + 1).max(old_start + self.window.len() as i64));
        if end - start > LONGEST_WINDOW / self.thrift() as i64 {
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
        let (mut blocks, rest) = values.as_chunks::<BLOCK>();
        rest.iter().for_each(|value| self.add_many(value.to_f64(), 1));
        // Keys and homes are worked out with vectors for many blocks, and only then looked at one by one.
        let (mut keys, mut homes, mut missed) = ([[0; BLOCK]; 16], [[0; BLOCK]; 16], Vec::new());
        while self.pages.is_empty()
            && let Some(some) = blocks.split_off(..blocks.len().min(keys.len())).filter(|some| !some.is_empty())
        {
            self.seen += some.len() * BLOCK;
            self.make_room();
            let mask = self.slots.len() as u32 - 1;
            for (index, block) in some.iter().enumerate().map(one_by_one) {
                keys[index] = each_lane(|lane| (block[lane].to_f64() + 0.0).to_bits());
            }
            for (keys, homes) in keys.iter().zip(&mut homes).take(some.len()).map(one_by_one) {
                *homes = each_lane(|lane| home(keys[lane]) & mask);
            }
            let slots = &mut self.slots[..];
            for (keys, homes) in keys.iter().zip(&homes).take(some.len()) {
                for (key, home) in keys.iter().zip(homes) {
                    // SAFETY: each home has been masked to the number of slots, which is a power of two.
                    let (bits, count) = unsafe { slots.get_unchecked_mut(*home as usize) };
                    if bits == key { *count += 1 } else { missed.push(*key) }
                }
            }
            missed.drain(..).for_each(|bits| self.add_many(f64::from_bits(bits), 1));
        }
        let ranks = blocks.as_flattened().iter().map(|value| ordered(value.to_f64().to_bits() as i64));
        let (low, high) = ranks.fold((i64::MAX, i64::MIN), |(low, high), rank| (low.min(rank), high.max(rank)));
        if low <= high {
            self.reach(f64::from_bits(ordered(low) as u64), f64::from_bits(ordered(high) as u64));
            blocks.as_flattened().iter().for_each(|value| self.add_to_bucket((value.to_f64() + 0.0).to_bits(), 1));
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
            self.reach(value, value);
            return self.add_to_bucket(bits, count);
        }
        self.make_room();
        let mask = self.slots.len() - 1;
        let mut index = home(bits) as usize & mask;
        while self.slots[index].1 != 0 && self.slots[index].0 != bits {
            index = (index + 1) & mask;
        }
        if self.slots[index].1 == 0 {
            self.filled.push(index as u16);
        }
        self.slots[index] = (bits, self.slots[index].1 + count);
        if self.filled.len() > MOST_DISTINCT {
            self.move_to_buckets();
        }
    }

    /// Keeps the table sparse, since each value that misses its home slot costs a mispredicted branch. A short run has
    /// less to gain from that than it takes to clear a large table.
    fn make_room(&mut self) {
        let most = if self.is_compact { 4 * MOST_DISTINCT } else { 8 * MOST_DISTINCT };
        let sparseness = if self.is_compact {
            2
        } else if self.seen < 16 * self.slots.len() {
            4
        } else {
            32
        };
        if self.filled.len() * sparseness >= self.slots.len() && self.slots.len() < most {
            // The values that came first, which tend to be the commonest, get their home slots again.
            let counts = self.take_slots((4 * self.slots.len()).clamp(1024 / self.thrift(), most));
            counts.into_iter().for_each(|(value, count)| self.add_many(value, count));
        }
    }

    fn move_to_buckets(&mut self) {
        self.pages.resize(1 << 12, None);
        self.take_slots(0).into_iter().for_each(|(value, count)| self.add_many(value, count));
    }

    /// The counts in the table, which is replaced by an empty one of this size.
    fn take_slots(&mut self, size: usize) -> Vec<(f64, u64)> {
        let counts = self.slot_counts().collect();
        self.filled.clear();
        // No value is a NaN, so a free slot matches nothing.
        self.slots = vec![(u64::MAX, 0); size];
        counts
    }

    fn slot_counts(&self) -> impl Iterator<Item = (f64, u64)> {
        self.filled
            .iter()
            .map(|index| self.slots[usize::from(*index)])
            .map(|(bits, count)| (f64::from_bits(bits), count))
    }

    /// Calls `visit` with the bits of the lowest value of each bucket in use, and its count.
    fn each_bucket(&self, mut visit: impl FnMut(u64, u64)) {
        for (page, buckets) in (0_u64..).zip(&self.pages).filter_map(|(page, buckets)| Some((page, buckets.as_ref()?)))
        {
            for (bucket, count) in (0_u64..).zip(buckets.iter()).filter(|(_, count)| **count > 0) {
                visit(page << 52 | bucket << (52 - BUCKET_BITS), *count);
            }
        }
    }

    /// The distribution of all that these histograms hold, and its lowest and highest value.
    pub fn merge(parts: &[&Histogram]) -> (Distribution, (f64, f64)) {
        let mut counts = Vec::with_capacity(parts.iter().map(|part| part.filled.len() + part.window.len()).sum());
        for part in parts {
            let window = (part.window_start..).zip(&part.window).map(|(value, count)| (value as f64, *count));
            part.slot_counts()
                .chain(window)
                .for_each(|(value, count)| counts.push((ordered(value.to_bits() as i64), count)));
        }
        // Integers sort faster, and leave the distribution nothing to move.
        counts.sort_unstable_by_key(|(rank, _)| *rank);
        let point = |(rank, count): (i64, u64)| (f64::from_bits(ordered(rank) as u64), count as f64);
        let exact = Distribution::new(counts.into_iter().map(point).collect());
        if exact.points.len() <= MOST_DISTINCT && parts.iter().all(|part| part.pages.is_empty()) {
            let extremes = (exact.percentile(0.0), exact.points.last().map_or(f64::NAN, |(value, _)| *value));
            return (exact, extremes);
        }
        let mut all = Histogram::default();
        all.move_to_buckets();
        exact.points.iter().for_each(|(value, count)| all.add_many(*value, *count as u64));
        for part in parts {
            part.each_bucket(|bits, count| all.add_to_bucket(bits, count));
            part.extremes.into_iter().for_each(|(low, high)| all.reach(low, high));
        }
        let ((low, high), mut points) = (all.extremes.unwrap_or_default(), Vec::new());
        // Zero and infinity have pages to themselves, and stay as they are.
        let middle = |lowest: u64| {
            f64::from_bits(if f64::from_bits(lowest).is_normal() { lowest | 1 << (51 - BUCKET_BITS) } else { lowest })
        };
        all.each_bucket(|lowest, count| points.push((middle(lowest).max(low).min(high), count as f64)));
        (Distribution { is_bucketed: true, ..Distribution::new(points) }, (low, high))
    }
}
