//! The distribution of a dice pool, by counting rather than by listing every roll.

use super::{MAX_STATES, too_big};
use crate::error::Result;
use crate::program::dice::{self, Modifier};

/// So many multiplications take as long as one unit of the solver's work.
const STEPS_PER_WORK: f64 = 16.0;

/// The probability of each total, by its value.
type Odds = Vec<f64>;

pub struct Totals {
    /// Each possible total, with its probability.
    pub results: Vec<(f64, f64)>,
    pub left_out: f64,
    pub work: usize,
}

/// An exploding die is followed until less than `depth` is left.
pub fn distribution(modifiers: &[Modifier], count: usize, sides: usize, depth: f64, most_work: u64) -> Result<Totals> {
    let (each, later) = dice::split(modifiers);
    let mut counter =
        Counter { sides, depth, left_out: 0.0, steps: 0.0, most_steps: most_work as f64 * STEPS_PER_WORK };
    let totals = if modifiers.is_empty() {
        counter.plain(count)?
    } else {
        let plain = counter.plain(1)?;
        let die = each.iter().try_fold(plain, |odds, modifier| counter.change(&odds, *modifier))?;
        if later.is_empty() {
            (0..count).try_fold(vec![1.0], |sum, _| counter.sum(&sum, &die))?
        } else {
            counter.ranked(&die, count, later)?
        }
    };
    let possible = totals.into_iter().enumerate().filter(|(_, probability)| *probability > 0.0);
    Ok(Totals {
        results: possible.map(|(total, probability)| (total as f64, probability)).collect(),
        left_out: counter.left_out * count as f64,
        work: (counter.steps / STEPS_PER_WORK) as usize,
    })
}

struct Counter {
    sides: usize,
    depth: f64,
    left_out: f64,
    steps: f64,
    most_steps: f64,
}

fn add_to(odds: &mut Odds, value: usize, probability: f64) {
    add_shifted(odds, &[1.0], value, probability);
}

fn add_shifted(odds: &mut Odds, from: &[f64], shift: usize, factor: f64) {
    odds.resize(odds.len().max(shift + from.len()), 0.0);
    odds[shift..].iter_mut().zip(from).for_each(|(sum, probability)| *sum += factor * probability);
}

fn possible(odds: &[f64]) -> impl DoubleEndedIterator<Item = (usize, f64)> {
    odds.iter().copied().enumerate().filter(|(_, probability)| *probability > 0.0)
}

impl Counter {
    fn spend(&mut self, totals: usize, steps: f64) -> Result<()> {
        self.steps += steps;
        if totals > MAX_STATES {
            return Err(too_big("a roll has more than 5,000,000 possible totals, which is the limit"));
        }
        if self.steps > self.most_steps {
            return Err(too_big("a roll has too many dice with too many sides"));
        }
        Ok(())
    }

    /// Adding a plain die is a moving average. The sum is symmetric, and its rising half has no cancellation to fear.
    fn plain(&mut self, count: usize) -> Result<Odds> {
        let sides = self.sides;
        self.spend(count * (sides - 1) + 1, (count * count) as f64 * sides as f64)?;
        let mut odds = vec![1.0];
        for _ in 0..count {
            let (mut next, mut window) = (vec![0.0; odds.len() + sides - 1], 0.0);
            let last = next.len() - 1;
            for total in 0..=last / 2 {
                window += odds.get(total).unwrap_or(&0.0) - total.checked_sub(sides).map_or(0.0, |gone| odds[gone]);
                // The floor keeps a total that is merely too rare for a double from looking impossible.
                next[total] = (window / sides as f64).max(f64::MIN_POSITIVE);
                next[last - total] = next[total];
            }
            odds = next;
        }
        odds.splice(0..0, std::iter::repeat_n(0.0, count));
        Ok(odds)
    }

    fn sum(&mut self, first: &[f64], second: &[f64]) -> Result<Odds> {
        self.spend(first.len() + second.len(), (first.len() * possible(second).count()) as f64)?;
        let mut sum = Vec::new();
        possible(second).for_each(|(value, probability)| add_shifted(&mut sum, first, value, probability));
        Ok(sum)
    }

    /// The odds of one die after a modifier, as [`Modifier::change`] defines it.
    fn change(&mut self, die: &[f64], modifier: Modifier) -> Result<Odds> {
        let (sides, mut changed, mut again) = (self.sides, Vec::new(), 0.0);
        for (value, probability) in possible(die) {
            let mut rolls = false;
            // A draw of 0 ends an explosion, and shows that the modifier would roll.
            let result = modifier.change(value as u64, sides as u32, &mut |_| {
                rolls = true;
                0
            });
            self.spend(result as usize, 1.0)?;
            if rolls { again += probability } else { add_to(&mut changed, result as usize, probability) }
        }
        let mut base = 0;
        while again > 0.0 {
            let stands = |face: &usize| match modifier {
                Modifier::RerollUntil(faces) => !faces.contain(*face as u64),
                _ => modifier != Modifier::Explode || *face < sides,
            };
            let explodes = modifier == Modifier::Explode;
            let share = again / if explodes { sides } else { (1..=sides).filter(stands).count() } as f64;
            base += if explodes { sides } else { 0 };
            self.spend(base + sides, sides as f64)?;
            (1..=sides).filter(stands).for_each(|face| add_to(&mut changed, base + face, share));
            again = if explodes && share > self.depth { share } else { 0.0 };
            self.left_out += if explodes && again == 0.0 { share } else { 0.0 };
        }
        Ok(changed)
    }

    /// Goes through the faces in order, and for each decides how many of the remaining dice show it. The dice placed so
    /// far say which of those are among the kept, so the only other thing to remember is the sum.
    fn ranked(&mut self, die: &[f64], count: usize, modifiers: &[Modifier]) -> Result<Odds> {
        let last_selection = modifiers.iter().rposition(|modifier| modifier.selects()).unwrap_or(0);
        if modifiers[..last_selection]
            .iter()
            .any(|modifier| matches!(modifier, Modifier::RerollOnce(_) | Modifier::RerollUntil(_) | Modifier::Explode))
        {
            return Err(too_big("a roll keeps or drops dice both before and after it rerolls them"));
        }
        let mut kept = modifiers.iter().fold(0..count, |kept, modifier| {
            modifier.kept(kept.len()).map_or(kept.clone(), |inner| kept.start + inner.start..kept.start + inner.end)
        });
        let mut faces: Vec<(usize, f64)> = possible(die).collect();
        if count - kept.start < kept.end {
            faces.reverse();
            kept = count - kept.end..count - kept.start;
        }
        if kept.is_empty() {
            return Ok(vec![1.0]);
        }
        let mut not_yet_seen: Vec<f64> = faces
            .iter()
            .rev()
            .scan(0.0, |sum, (_, probability)| Some(std::mem::replace(sum, *sum + probability) + probability))
            .collect();
        let log_factorials: Vec<f64> = (0..=count).map(|n| libm::lgamma(n as f64 + 1.0)).collect();
        let mut by_placed: Vec<Odds> = vec![Vec::new(); kept.end + 1];
        by_placed[0].push(1.0);
        for (face, probability) in faces {
            let chance = (probability / not_yet_seen.pop().unwrap_or(probability)).min(1.0);
            let worth = self.worth(face, modifiers, kept.len())?;
            for placed in (0..kept.end).rev() {
                let (sums, left) = (std::mem::take(&mut by_placed[placed]), count - placed);
                // All counts that fill the kept places come to the same.
                let mut weights = vec![0.0; kept.end - placed + 1];
                for showing in (0..=left).filter(|_| !sums.is_empty()) {
                    weights[showing.min(kept.end - placed)] += binomial(left, showing, chance, &log_factorials);
                }
                for (showing, weight) in possible(&weights) {
                    let counted = &worth[(placed + showing).saturating_sub(kept.start.max(placed))];
                    for (shift, share) in counted {
                        self.spend(shift + sums.len(), (sums.len() + 20 * left / weights.len() + 20) as f64)?;
                        add_shifted(&mut by_placed[placed + showing], &sums, *shift, weight * share);
                    }
                }
            }
        }
        Ok(by_placed.pop().unwrap_or_default())
    }

    /// What 0, 1, ... `most` kept dice that show `face` add up to, once the remaining modifiers have changed them.
    fn worth(&mut self, face: usize, modifiers: &[Modifier], most: usize) -> Result<Vec<Vec<(usize, f64)>>> {
        if modifiers.iter().all(|modifier| modifier.selects()) {
            return Ok((0..=most).map(|dice| vec![(dice * face, 1.0)]).collect());
        }
        let mut one = Vec::new();
        add_to(&mut one, face, 1.0);
        self.spend(face, face as f64)?;
        let one = modifiers.iter().try_fold(one, |odds, modifier| self.change(&odds, *modifier))?;
        let (mut sum, mut worth) = (vec![1.0], vec![vec![(0, 1.0)]]);
        for _ in 0..most {
            sum = self.sum(&sum, &one)?;
            worth.push(possible(&sum).collect());
        }
        Ok(worth)
    }
}

fn binomial(trials: usize, hits: usize, chance: f64, log_factorials: &[f64]) -> f64 {
    if chance == 1.0 {
        return f64::from(hits == trials);
    }
    let ways = log_factorials[trials] - log_factorials[hits] - log_factorials[trials - hits];
    libm::exp(ways + hits as f64 * libm::log(chance) + (trials - hits) as f64 * libm::log1p(-chance))
}
