//! What rides along with a state: for each total, its moments and, while that fits, its whole distribution.

use rustc_hash::FxHashMap;

use super::{Effort, MAX_STATES, Odds, key};

/// What one transition does to one total.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    pub total: u32,
    /// Whether `amount` takes the total's place rather than adding to it.
    pub overwrites: bool,
    pub amount: f64,
}

/// One total, over the careers that are in one state. All is weighted by probability.
#[derive(Clone)]
struct Load {
    sum: f64,
    squares: f64,
    min: f64,
    max: f64,
    /// The probability that it is 0, for a total that only grows.
    zero: f64,
    /// Absent while all careers have one value.
    spread: Option<Box<Spread>>,
}

/// The probability of each value, by the values' numbers, from `first` on.
#[derive(Clone, Default)]
struct Spread {
    first: usize,
    cells: Vec<f64>,
}

impl Spread {
    /// Makes room for the numbers from `first` up to `end`, and returns how many cells that added.
    #[inline]
    fn cover(&mut self, first: usize, end: usize) -> usize {
        let before = self.cells.len();
        if before == 0 {
            self.first = first;
        }
        if first < self.first {
            // Growing by more than is needed keeps a run of ever lower numbers linear.
            let first = first.saturating_sub(before / 2);
            self.cells.splice(0..0, std::iter::repeat_n(0.0, self.first - first));
            self.first = first;
        }
        if end > self.first + self.cells.len() {
            self.cells.resize(end - self.first, 0.0);
        }
        self.cells.len() - before
    }
}

#[derive(Clone, Default)]
pub struct Cargo {
    pub probability: f64,
    loads: Vec<Load>,
}

impl Cargo {
    pub fn certain(totals: usize) -> Self {
        Cargo {
            probability: 1.0,
            loads: vec![Load { sum: 0.0, squares: 0.0, min: 0.0, max: 0.0, zero: 1.0, spread: None }; totals],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.probability == 0.0
    }

    pub fn bytes(totals: usize) -> usize {
        size_of::<Cargo>() + totals * size_of::<Load>()
    }

    pub fn largest_mean(&self) -> f64 {
        self.loads
            .iter()
            .map(|load| (load.sum / self.probability).abs())
            .filter(|mean| mean.is_finite())
            .fold(0.0, f64::max)
    }
}

/// Numbers the values that one total takes, in the order that they turn up.
#[derive(Default)]
struct Values {
    numbers: FxHashMap<u64, u32>,
    values: Vec<f64>,
    cells: usize,
    work: u64,
    negligible: f64,
}

impl Values {
    #[inline]
    fn place(&mut self, spread: &mut Spread, value: f64, probability: f64) {
        if probability > self.negligible {
            let number = *self.numbers.entry(key(value)).or_insert_with(|| {
                self.values.push(value);
                self.values.len() as u32 - 1
            }) as usize;
            self.cells += spread.cover(number, number + 1);
            spread.cells[number - spread.first] += probability;
        }
    }

    fn add(&mut self, into: &mut Spread, from: &Spread, factor: f64, amount: f64) {
        if amount == 0.0 && !from.cells.is_empty() {
            self.work += from.cells.len() as u64 / 4;
            self.cells += into.cover(from.first, from.first + from.cells.len());
            into.cells[from.first - into.first..]
                .iter_mut()
                .zip(&from.cells)
                .for_each(|(cell, more)| *cell += factor * more);
            return;
        }
        for (number, probability) in (from.first..).zip(&from.cells) {
            self.work += if factor * probability > self.negligible { 8 } else { 1 };
            self.place(into, self.values[number] + amount, factor * probability);
        }
    }
}

/// Moves cargo about, and gives up on a total's distribution once that costs too much.
pub struct Hold {
    /// `None` for a total whose distribution is not kept.
    totals: Vec<Option<Values>>,
    work_limit: u64,
}

impl Hold {
    pub fn new(wanted: impl Iterator<Item = bool>, effort: Effort) -> Self {
        Hold {
            totals: wanted
                .map(|wanted| wanted.then(|| Values { negligible: effort.negligible, ..Values::default() }))
                .collect(),
            work_limit: effort.distribution_work,
        }
    }

    pub fn totals(&self) -> usize {
        self.totals.len()
    }

    /// Adds `factor` of `from`, changed by `effects`, to `into`. The effects come in the order of their totals.
    pub fn carry(&mut self, into: &mut Cargo, from: &Cargo, factor: f64, mut effects: &[Effect]) {
        let (probability, had) = ((from.probability * factor).max(f64::MIN_POSITIVE), into.probability);
        if into.is_empty() {
            into.loads.resize(
                from.loads.len(),
                Load { sum: 0.0, squares: 0.0, min: f64::INFINITY, max: f64::NEG_INFINITY, zero: 0.0, spread: None },
            );
        }
        into.probability += probability;
        for (total, ((load, source), kept)) in (0..).zip(into.loads.iter_mut().zip(&from.loads).zip(&mut self.totals)) {
            let effect = effects.first().filter(|effect| effect.total == total);
            effects = &effects[usize::from(effect.is_some())..];
            let (amount, overwrites) = effect.map_or((0.0, false), |effect| (effect.amount, effect.overwrites));
            let (sum, squares, zero) = if overwrites {
                (0.0, 0.0, probability)
            } else {
                (source.sum * factor, source.squares * factor, source.zero * factor)
            };
            let (min, max) = if overwrites { (amount, amount) } else { (source.min + amount, source.max + amount) };
            load.sum += sum + probability * amount;
            load.squares += squares + amount * (2.0 * sum + probability * amount);
            load.zero += if amount == 0.0 { zero } else { 0.0 };
            let (old_min, old_max) = (load.min, load.max);
            (load.min, load.max) =
                (if min < old_min { min } else { old_min }, if max > old_max { max } else { old_max });
            let Some(values) = kept.as_mut().filter(|_| load.min < load.max) else { continue };
            let spread = load.spread.get_or_insert_with(|| {
                let mut spread = Box::<Spread>::default();
                values.place(&mut spread, old_min, had);
                spread
            });
            match source.spread.as_ref().filter(|_| !overwrites) {
                Some(source) => values.add(spread, source, factor, amount),
                None => values.place(spread, min, probability),
            }
            if values.work > self.work_limit || values.cells.max(values.values.len()) > MAX_STATES {
                *kept = None;
            }
        }
    }

    /// Takes note that `cargo` is gone.
    pub fn release(&mut self, cargo: Cargo) {
        for (load, values) in cargo.loads.iter().zip(&mut self.totals) {
            if let (Some(spread), Some(values)) = (&load.spread, values) {
                values.cells -= spread.cells.len();
            }
        }
    }

    /// The figures of one total, given the cargo of the careers that have ended.
    pub fn odds(&self, cargo: &Cargo, total: usize, is_complete: bool) -> Odds {
        let (load, mass) = (&cargo.loads[total], cargo.probability);
        if load.min == load.max {
            return Odds::certain(load.min);
        }
        let points: Option<Vec<(f64, f64)>> = match (&load.spread, &self.totals[total]) {
            (Some(spread), Some(values)) => Some(
                values.values[spread.first..]
                    .iter()
                    .zip(&spread.cells)
                    .map(|(value, cell)| (value + 0.0, cell / mass))
                    .collect(),
            ),
            _ => None,
        };
        let mean = load.sum / mass;
        let variance = (load.squares / mass - mean * mean).max(0.0);
        // An extreme at the very edge of what was followed is no true bound.
        let bound = |extreme: f64| {
            let likely = |points: &Vec<(f64, f64)>| {
                points.iter().any(|(value, probability)| key(*value) == key(extreme) && *probability > 1e-12)
            };
            (is_complete || points.as_ref().is_some_and(likely)).then_some(extreme + 0.0)
        };
        let (min, max) =
            (bound(load.min).or((load.min >= 0.0 && points.is_none()).then_some(load.min)), bound(load.max));
        Odds {
            mean,
            std_dev: Some(variance.sqrt()).filter(|std_dev| std_dev.is_finite()),
            min,
            max,
            nonzero: (1.0 - load.zero / mass).max(0.0),
            points,
        }
    }
}
