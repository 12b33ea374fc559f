//! What dice notation means, given a way to roll one plain die.

use std::ops;
use std::sync::Arc;

use super::{Range, luck};

pub const MAX_DICE: f64 = 1_000.0;
pub const MAX_SIDES: f64 = 1_000_000.0;
/// A die's range covers its explosions down to a probability of one in 2 to this power, where doubles end.
const EXPLOSION_BITS: f64 = 1030.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Dice {
    /// True with a given probability.
    Chance,
    /// The sum of some dice, after these modifiers.
    Pool(Arc<[Modifier]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Highest,
    Lowest,
}

/// The values from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Faces {
    pub low: u32,
    pub high: u32,
}

impl Faces {
    pub fn contain(self, value: u64) -> bool {
        (u64::from(self.low)..=u64::from(self.high)).contains(&value)
    }

    /// How many faces of a die match.
    pub fn matching(self, sides: u32) -> u32 {
        (self.high.min(sides) + 1).saturating_sub(self.low.max(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Keep(End, u32),
    Drop(End, u32),
    RerollOnce(Faces),
    RerollUntil(Faces),
    Explode,
    AtLeast(u32),
    AtMost(u32),
    /// Each die counts 1 if it shows one of these faces, and otherwise 0. No modifier follows it.
    CountSuccesses(Faces),
}

impl Modifier {
    /// Of `count` dice in rising order, the positions that stay. `None` for a modifier that changes each die instead.
    pub fn kept(self, count: usize) -> Option<ops::Range<usize>> {
        let some = |number: u32| count.min(number as usize);
        match self {
            Modifier::Keep(End::Highest, number) => Some(count - some(number)..count),
            Modifier::Keep(End::Lowest, number) => Some(0..some(number)),
            Modifier::Drop(End::Highest, number) => Some(0..count - some(number)),
            Modifier::Drop(End::Lowest, number) => Some(some(number)..count),
            _ => None,
        }
    }

    pub fn selects(self) -> bool {
        self.kept(0).is_some()
    }

    /// What becomes of one die that shows `value`. `draw(n)` rolls a plain die of `n` sides.
    pub fn change(self, value: u64, sides: u32, draw: &mut impl FnMut(u32) -> u32) -> u64 {
        match self {
            Modifier::RerollOnce(faces) if faces.contain(value) => draw(sides).into(),
            // One roll among the other faces has the same odds as rolling again and again, and always ends.
            Modifier::RerollUntil(faces) if faces.contain(value) => {
                let face = draw(sides - faces.matching(sides));
                (if face >= faces.low { face + faces.matching(sides) } else { face }).into()
            }
            Modifier::Explode => {
                let (mut total, mut last) = (value, value);
                while last == u64::from(sides) {
                    last = draw(sides).into();
                    total += last;
                }
                total
            }
            Modifier::AtLeast(least) => value.max(least.into()),
            Modifier::AtMost(most) => value.min(most.into()),
            Modifier::CountSuccesses(faces) => faces.contain(value).into(),
            _ => value,
        }
    }
}

/// The modifiers that apply to each die as it is rolled, and those that need the whole pool first.
pub fn split(modifiers: &[Modifier]) -> (&[Modifier], &[Modifier]) {
    modifiers.split_at(modifiers.iter().position(|modifier| modifier.selects()).unwrap_or(modifiers.len()))
}

/// `draw(n)` rolls a plain die of `n` sides.
pub fn roll_pool(
    modifiers: &[Modifier],
    count: u32,
    sides: u32,
    draw: &mut impl FnMut(u32) -> u32,
    pool: &mut Vec<u64>,
) -> f64 {
    let (each, later) = split(modifiers);
    pool.clear();
    for _ in 0..count {
        let face = draw(sides).into();
        pool.push(each.iter().fold(face, |value, modifier| modifier.change(value, sides, draw)));
    }
    for modifier in later {
        if let Some(kept) = modifier.kept(pool.len()) {
            pool.sort_unstable();
            pool.truncate(kept.end);
            pool.drain(..kept.start);
        } else {
            pool.iter_mut().for_each(|value| *value = modifier.change(*value, sides, draw));
        }
    }
    pool.iter().sum::<u64>() as f64
}

impl Dice {
    /// One roll, from the stream in `state`. `pool` is scratch space.
    pub fn roll(&self, count: f64, sides: f64, state: &mut u64, pool: &mut Vec<u64>) -> f64 {
        let next_bits = |state: &mut u64| {
            let bits;
            (*state, bits) = luck::draw(*state);
            bits
        };
        match self {
            Dice::Chance => luck::happens(next_bits(state), *state, count).into(),
            // Whatever a batch passes for a lane that has already failed a check, the roll must end.
            Dice::Pool(modifiers) => {
                let fewest_sides = if modifiers.contains(&Modifier::Explode) { 2 } else { 1 };
                let (count, sides) = (count.min(MAX_DICE) as u32, (sides.min(MAX_SIDES) as u32).max(fewest_sides));
                roll_pool(modifiers, count, sides, &mut |sides| luck::face(next_bits(state), sides), pool)
            }
        }
    }

    pub fn range(&self, count: Range, sides: Range) -> Range {
        let Dice::Pool(modifiers) = self else {
            return Range::whole(f64::from(count.low >= 1.0), f64::from(count.high > 0.0));
        };
        let within = |value: f64, least, most| value.round().clamp(least, most);
        let mut counts = [count.low, count.high].map(|count| within(count, 0.0, MAX_DICE) as usize);
        let top = within(sides.high, 1.0, MAX_SIDES);
        let most_explosions = (EXPLOSION_BITS / f64::from((within(sides.low, 2.0, MAX_SIDES) as u32).ilog2())).ceil();
        let (mut low, mut high) = (1.0_f64, top);
        for modifier in modifiers.iter() {
            counts = counts.map(|count| modifier.kept(count).map_or(count, |kept| kept.len()));
            (low, high) = match *modifier {
                Modifier::RerollOnce(_) | Modifier::RerollUntil(_) => (low.min(1.0), high.max(top)),
                Modifier::Explode => (low, high.max(top * most_explosions)),
                Modifier::AtLeast(least) => (low.max(least.into()), high.max(least.into())),
                Modifier::AtMost(most) => (low.min(most.into()), high.min(most.into())),
                Modifier::CountSuccesses(_) => (0.0, 1.0),
                Modifier::Keep(..) | Modifier::Drop(..) => (low, high),
            };
        }
        Range::whole(counts[0] as f64 * low, counts[1] as f64 * high)
    }
}
