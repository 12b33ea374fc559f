//! The probability that is in one state, and for each total its moments there and, while that fits, its distribution.

use rustc_hash::FxHashMap;

use super::{Effort, MAX_STATES, Odds, key, unless_cancelled};

/// What one transition does to one total.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    pub total: u32,
    /// Whether `amount` takes the total's place rather than adding to it.
    pub overwrites: bool,
    pub amount: f64,
}

/// One total, over the careers that are in one state.
#[derive(Clone)]
struct Moments {
    /// The mean is `origin + offset`. The origin is one of the values, so that a large one costs the variance no digits.
    origin: f64,
    offset: f64,
    /// The squared distances from the mean, weighted by probability.
    squares: f64,
    /// As [`Odds::magnitude`], weighted by probability.
    magnitude: f64,
    min: f64,
    max: f64,
    /// The probability that it is not 0, for a total that only grows.
    nonzero: f64,
    /// Absent while all careers have one value.
    weights: Option<Box<Weights>>,
}

impl Moments {
    const ZERO: Moments = Moments {
        origin: 0.0,
        offset: 0.0,
        squares: 0.0,
        magnitude: 0.0,
        min: 0.0,
        max: 0.0,
        nonzero: 0.0,
        weights: None,
    };
    const OF_NO_CAREERS: Moments = Moments { min: f64::INFINITY, max: f64::NEG_INFINITY, ..Moments::ZERO };
}

/// How two masses weigh against each other when they merge.
#[derive(Clone, Copy)]
struct Merge {
    /// The lighter one's share of both.
    lighter_share: f64,
    is_newcomer_heavier: bool,
    /// What the square of the distance between their means counts for.
    gap_weight: f64,
}

impl Merge {
    fn new(present: f64, newcomer: f64) -> Self {
        let lighter_share = present.min(newcomer) / (present + newcomer);
        Merge {
            lighter_share,
            is_newcomer_heavier: newcomer > present,
            gap_weight: present.max(newcomer) * lighter_share,
        }
    }

    /// By Chan's formula. The heavier side keeps its origin, since a rare one may be far larger than all the rest.
    #[inline]
    fn apply(self, into: &mut Moments, origin: f64, offset: f64) {
        let gap = (origin - into.origin) + (offset - into.offset);
        if self.is_newcomer_heavier {
            (into.origin, into.offset) = (origin, offset - gap * self.lighter_share);
        } else {
            into.offset += gap * self.lighter_share;
        }
        into.squares += gap * self.gap_weight * gap;
    }
}

/// The probability of each value, by the values' numbers, from `first` on.
#[derive(Clone, Default)]
struct Weights {
    first: usize,
    cells: Vec<f64>,
}

impl Weights {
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
pub struct Mass {
    pub probability: f64,
    totals: Vec<Moments>,
}

impl Mass {
    pub fn certain(totals: usize) -> Self {
        Mass { probability: 1.0, totals: vec![Moments::ZERO; totals] }
    }

    pub fn is_empty(&self) -> bool {
        self.probability == 0.0
    }

    pub fn bytes(totals: usize) -> usize {
        size_of::<Mass>() + totals * size_of::<Moments>()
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
    fn place(&mut self, weights: &mut Weights, value: f64, probability: f64) {
        if probability > self.negligible {
            let number = *self.numbers.entry(key(value)).or_insert_with(|| {
                self.values.push(value);
                self.values.len() as u32 - 1
            }) as usize;
            self.cells += weights.cover(number, number + 1);
            weights.cells[number - weights.first] += probability;
        }
    }

    fn add(&mut self, into: &mut Weights, from: &Weights, factor: f64, amount: f64) {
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

/// Moves probability from state to state, and gives up on a total's distribution once that costs too much.
pub struct Distributions {
    /// `None` for a total whose distribution is not kept.
    totals: Vec<Option<Values>>,
    work_limit: u64,
}

impl Distributions {
    pub fn new(wanted: impl Iterator<Item = bool>, effort: Effort) -> Self {
        Distributions {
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
    pub fn carry(&mut self, into: &mut Mass, from: &Mass, factor: f64, mut effects: &[Effect]) {
        let (probability, had) = ((from.probability * factor).max(f64::MIN_POSITIVE), into.probability);
        if into.is_empty() {
            into.totals.resize(from.totals.len(), Moments::OF_NO_CAREERS);
        }
        into.probability += probability;
        let (merge, blank) = (Merge::new(had, probability), Moments::ZERO);
        for (total, ((moments, source), kept)) in
            (0..).zip(into.totals.iter_mut().zip(&from.totals).zip(&mut self.totals))
        {
            let effect = effects.first().filter(|effect| effect.total == total);
            effects = &effects[usize::from(effect.is_some())..];
            let amount = effect.map_or(0.0, |effect| effect.amount);
            let source = if effect.is_some_and(|effect| effect.overwrites) { &blank } else { source };
            merge.apply(moments, source.origin + amount, source.offset);
            moments.squares += source.squares * factor;
            moments.magnitude += source.magnitude * factor + probability * amount.abs();
            moments.nonzero += if amount == 0.0 { source.nonzero * factor } else { probability };
            let (min, max, old_min, old_max) = (source.min + amount, source.max + amount, moments.min, moments.max);
            moments.min = if min < old_min { min } else { old_min };
            moments.max = if max > old_max { max } else { old_max };
            let Some(values) = kept.as_mut().filter(|_| moments.min < moments.max) else { continue };
            let weights = moments.weights.get_or_insert_with(|| {
                let mut weights = Box::<Weights>::default();
                values.place(&mut weights, old_min, had);
                weights
            });
            match &source.weights {
                Some(source) if probability > values.negligible => values.add(weights, source, factor, amount),
                _ => values.place(weights, min, probability),
            }
            if values.work > self.work_limit || values.cells.max(values.values.len()) > MAX_STATES {
                *kept = None;
            }
        }
    }

    /// Takes note that `mass` is gone.
    pub fn release(&mut self, mass: Mass) {
        for (moments, values) in mass.totals.iter().zip(&mut self.totals) {
            if let (Some(weights), Some(values)) = (&moments.weights, values) {
                values.cells -= weights.cells.len();
            }
        }
    }

    /// The figures of one total, given the mass of the careers that have ended.
    pub fn odds(&self, ended: &Mass, total: usize, is_complete: bool) -> Odds {
        let (moments, probability) = (&ended.totals[total], ended.probability);
        if moments.min == moments.max {
            return Odds::certain(moments.min);
        }
        let points = moments.weights.as_ref().zip(self.totals[total].as_ref()).map(|(weights, values)| {
            let cells = values.values[weights.first..].iter().zip(&weights.cells);
            cells.map(|(value, cell)| (value + 0.0, cell / probability)).collect::<Vec<_>>()
        });
        // An extreme at the very edge of what was followed is no true bound.
        let bound = |extreme: f64| {
            let is_likely = |(value, probability): &(f64, f64)| key(*value) == key(extreme) && *probability > 1e-12;
            (is_complete || points.iter().flatten().any(is_likely)).then_some(extreme + 0.0)
        };
        Odds {
            mean: unless_cancelled(moments.origin + moments.offset, moments.magnitude / probability),
            std_dev: Some((moments.squares / probability).sqrt()).filter(|std_dev| std_dev.is_finite()),
            magnitude: moments.magnitude / probability,
            min: bound(moments.min).or((moments.min >= 0.0 && points.is_none()).then_some(moments.min)),
            max: bound(moments.max),
            nonzero: (moments.nonzero / probability).min(1.0),
            points,
        }
    }
}
