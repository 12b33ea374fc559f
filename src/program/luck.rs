//! Where dice get their numbers. Each place that rolls has a `Pcg32` stream of its own in each career, so a career
//! meets the same luck on any thread, on any CPU, and under any house rule.
//!
//! Changing anything here changes every seeded result, which is a breaking change.

use rand::Rng;
use rand_pcg::Pcg32;

/// All streams share one increment and differ in state: PCG streams that differ only in increment are correlated.
const STREAM: u64 = 0x0a02_bdbf_7bb3_c0a7;
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// The SplitMix64 finaliser.
#[inline(always)]
fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

/// A seed, scrambled so that seeds 1 and 2 share nothing.
#[derive(Clone, Copy, Debug)]
pub struct Luck(u64);

impl Luck {
    pub fn new(seed: u64) -> Self {
        Luck(mix(seed.wrapping_add(GOLDEN_RATIO)))
    }

    /// Luck of its own for a part of a study, such as one group of an economy.
    pub fn of_part(self, part: &str) -> Self {
        Luck(name(self.0, part, 0))
    }

    /// For an economy's own dice. No part has the same.
    pub fn of_the_world(self) -> Self {
        Luck(name(self.0, "", 1))
    }

    /// For those who join a group on this day in this world.
    pub fn of_newcomers(self, world: u64, day: u64) -> Self {
        Luck(mix(name(self.0, "", 2) ^ mix(world.wrapping_mul(GOLDEN_RATIO) ^ mix(day))))
    }

    #[inline(always)]
    pub fn career(self, number: u64) -> u64 {
        mix(self.0.wrapping_add(number.wrapping_mul(GOLDEN_RATIO)))
    }
}

/// The name of the `ordinal`th thing called `part` within the place named `path`.
pub fn name(path: u64, part: &str, ordinal: u32) -> u64 {
    part.bytes()
        .map(u64::from)
        .chain([256 + u64::from(ordinal)])
        .fold(path, |hash, next| mix(hash.wrapping_add(GOLDEN_RATIO) ^ next))
}

/// The first state of the stream at the place `name` in a career.
#[inline(always)]
pub fn stream(career: u64, name: u64) -> u64 {
    mix(career ^ name)
}

/// The stream's next state, and 32 random bits.
#[inline(always)]
pub fn draw(state: u64) -> (u64, u32) {
    let mut generator = Pcg32::from_state(state, STREAM);
    let bits = generator.next_u32();
    (generator.state(), bits)
}

/// By multiply and shift, since `rand`'s range samplers may change between versions.
#[inline(always)]
pub fn face(bits: u32, sides: u32) -> u32 {
    (((u64::from(bits) * u64::from(sides)) >> 32) as u32).wrapping_add(1)
}

/// How many values 32 bits have.
const DRAWS: f64 = 4_294_967_296.0;
/// 32 bits give any chance that is further than this from 0 and from 1 to within one part in 65,536.
const FINEST_COARSE_CHANCE: f64 = 1.0 / 65_536.0;

/// Whether a draw meets a chance. `state` is the stream's after the draw.
pub fn happens(bits: u32, state: u64, probability: f64) -> bool {
    if !is_fine(probability) || !is_on_the_line(bits, probability) {
        return is_below(bits, probability);
    }
    let finer_bits = (mix(state) >> 11) as f64 / (1_u64 << 53) as f64;
    finer_bits < probability * DRAWS - f64::from(bits)
}

/// Whether a chance is so near to 0 or to 1 that a draw on the line needs more bits to settle it.
pub fn is_fine(probability: f64) -> bool {
    probability.min(1.0 - probability) < FINEST_COARSE_CHANCE
}

/// The same as [`happens`] for any draw that is not on the line.
#[inline(always)]
pub fn is_below(bits: u32, probability: f64) -> bool {
    f64::from(bits) < probability * DRAWS
}

#[inline(always)]
pub fn is_on_the_line(bits: u32, probability: f64) -> bool {
    is_below(bits, probability) & (f64::from(bits) + 1.0 > probability * DRAWS)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The `nth` d16 of a place in a career.
    fn die(seed: u64, career: u64, ordinal: u32, nth: usize) -> usize {
        let first = stream(Luck::new(seed).career(career), name(name(0, "step", 0), "", ordinal));
        face(draw((0..nth).fold(first, |state, _| draw(state).0)).1, 16) as usize - 1
    }

    /// With 255 degrees of freedom, chi-square leaves 160..370 about once in 300,000 tries.
    #[track_caller]
    fn assert_independent(pair: impl Fn(u64) -> (usize, usize)) {
        let mut counts = [0.0_f64; 256];
        (1..=256_000).map(pair).for_each(|(first, second)| counts[16 * first + second] += 1.0);
        let chi_square: f64 = counts.iter().map(|count| (count - 1000.0).powi(2) / 1000.0).sum();
        assert!((160.0..370.0).contains(&chi_square), "{chi_square}");
    }

    /// One draw in 2^32 is on the line, and its share of the chance must come true.
    #[test]
    fn a_chance_finer_than_one_draw_is_met_as_often_as_it_says() {
        for (bits, probability, share) in
            [(0, 0.25 / DRAWS, 0.25), (7, 7.5 / DRAWS, 0.5), (u32::MAX, 1.0 - 0.125 / DRAWS, 0.875)]
        {
            let met = (0..100_000).filter(|state| happens(bits, *state, probability)).count();
            assert!((met as f64 / 1e5 - share).abs() < 0.008, "{met} for {share}");
        }
    }

    #[test]
    fn dice_are_independent_between_places_careers_seeds_and_rolls() {
        for nth in [0, 1, 7] {
            assert_independent(|career| (die(1, career, 0, nth), die(1, career, 1, nth)));
            assert_independent(|career| (die(1, 2 * career, 0, nth), die(1, 2 * career + 1, 0, nth)));
            assert_independent(|career| (die(1, career, 0, nth), die(2, career, 0, nth)));
            assert_independent(|career| (die(1, career + 1, 0, nth), die(2, career, 0, nth)));
            assert_independent(|seed| (die(2 * seed, 1, 0, nth), die(2 * seed + 1, 1, 0, nth)));
            assert_independent(|career| (die(1, career, 0, nth), die(1, career, 0, nth + 1)));
        }
    }
}
