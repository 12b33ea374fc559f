//! Finds every value at which a function meets a goal. The function need not rise or fall steadily.
//!
//! Full runs first look for the answer nearest to where the setting stands. Then cheap runs, the *scouts*, go over the
//! whole range and down into its dips, and each place where they come near the goal gets full runs too.

use super::trials::{Answer, Function, Stretch, Trial, Trials, Values};
use crate::error::Result;

const MOST_ANSWERS: usize = 24;
const MOST_DIPS: usize = 32;
/// Full runs look this many doublings away from the start.
const DOUBLINGS: i32 = 14;

/// Where to look.
#[derive(Clone, Debug)]
pub struct Domain {
    pub values: Values,
    pub limits: Stretch,
    pub start: f64,
}

/// How closely the scouts look.
struct Survey {
    even_points: usize,
    /// Up to so many whole numbers are all tried.
    whole_numbers: usize,
    /// How many doublings beyond the usual size they go, where the setting has no limit.
    doublings: i32,
}

const FOR_MORE: Survey = Survey { even_points: 64, whole_numbers: 256, doublings: 4 };
/// To call a goal out of reach takes more.
const FOR_ANY: Survey = Survey { even_points: 512, whole_numbers: 4096, doublings: 50 };

pub struct Found {
    /// Those that meet the goal come before those that pass it, and nearer ones before further.
    pub answers: Vec<Answer>,
    pub nearest: Option<f64>,
    pub runs: Vec<Trial>,
    pub scouts: Vec<Trial>,
}

pub fn search(full: Function, scout: Function, goal: f64, domain: &Domain) -> Result<Found> {
    let [mut runs, mut scouts] =
        [full, scout].map(|function| Trials::new(function, goal, domain.values, domain.limits.clone()));
    widen(&mut runs, domain)?;
    let mut answers = Vec::from_iter(runs.close_in(&domain.limits)?);
    scouts.try_all(domain.grid(answers.first()))?;
    scouts.sharpen_edges(if answers.is_empty() { 24 } else { 0 }, |(_, result)| result.is_some())?;
    runs.largest = runs.largest.max(scouts.largest);
    for dip in dips(&scouts) {
        scouts.descend(&dip)?;
    }
    let rounding = scouts.rounding();
    let is_met = |(_, result): &Trial| {
        result.is_some_and(|result| (result.mean - goal).abs() <= rounding && result.margin() == 0.0)
    };
    if scouts.all.array_windows().any(|[low, high]| is_met(low) && is_met(high)) {
        scouts.sharpen_edges(40, is_met)?;
    }
    let mut suspects = suspects(&scouts, goal);
    suspects.sort_by(|a, b| domain.distance(*a.start(), *a.end()).total_cmp(&domain.distance(*b.start(), *b.end())));
    for suspect in suspects.into_iter().take(MOST_ANSWERS) {
        let known = answers.iter().position(|answer| lies_in(*answer, &suspect));
        let met: Vec<f64> =
            scouts.within(&suspect).iter().filter(|trial| is_met(trial)).map(|(value, _)| *value).collect();
        match (plateau(&mut runs, &met)?, known) {
            (Some(plateau), Some(known)) => answers[known] = plateau,
            (Some(plateau), None) => answers.push(plateau),
            (None, Some(_)) => {}
            (None, None) => {
                answers.extend(confirm(&mut runs, &scouts, &suspect)?.filter(|answer| !answers.contains(answer)))
            }
        }
    }
    if answers.is_empty() {
        runs.try_all(scouts.nearest(&domain.limits).map(|(value, _)| value))?;
        answers.extend(runs.close_in(&domain.limits)?);
    }
    let nearest = runs.nearest(&domain.limits);
    // A sampled metric that only touches the goal is as near as its margin lets anyone tell.
    if let Some((value, _)) =
        nearest.filter(|(_, result)| answers.is_empty() && (result.mean - goal).abs() <= result.margin())
    {
        answers.push(Answer::At(value));
    }
    let rank =
        |answer: &Answer| (matches!(answer, Answer::Between(..)), domain.distance(answer.ends().0, answer.ends().1));
    answers.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
    Ok(Found { answers, nearest: nearest.map(|(value, _)| value), runs: runs.all, scouts: scouts.all })
}

impl Domain {
    fn distance(&self, low: f64, high: f64) -> f64 {
        (low - self.start).max(self.start - high).max(0.0)
    }

    fn least_step(&self) -> f64 {
        if self.values == Values::Shares { 0.1 } else { 1.0 }
    }

    /// Values that lie evenly over the usual ones, and others that double away from them and halve towards 0.
    fn grid(&self, answer: Option<&Answer>) -> Vec<f64> {
        let survey = if answer.is_some() { FOR_MORE } else { FOR_ANY };
        let (low, high) = (*self.limits.start(), *self.limits.end());
        let size = self.start.abs().max(answer.map_or(0.0, |answer| answer.ends().1.abs())).max(self.least_step());
        let reach = (4.0 * size).max(if self.values == Values::Whole { survey.even_points as f64 / 2.0 } else { 0.0 });
        let (from, to) = (if low.is_finite() { low } else { -reach }, if high.is_finite() { high } else { reach });
        let is_few = self.values == Values::Whole && to - from <= survey.whole_numbers as f64;
        let steps = if is_few { (to - from).ceil().max(1.0) as usize } else { survey.even_points };
        let even = (0..steps).map(|step| from + (to - from) * step as f64 / steps as f64);
        let size = size.min(to.abs().max(from.abs()));
        let outwards = (-survey.doublings.max(16)..=survey.doublings).map(|doubling| size * 2_f64.powi(doubling));
        even.chain([to]).chain(outwards.flat_map(|value| [value, -value])).collect()
    }
}

/// Looks ever further from the start for the goal's two sides, and then along the edges of what is possible.
fn widen(runs: &mut Trials, domain: &Domain) -> Result<()> {
    let (low, high, start) = (*domain.limits.start(), *domain.limits.end(), domain.start);
    let step = if (high - low).is_finite() { (high - low) / 8.0 } else { (start.abs() / 2.0).max(domain.least_step()) };
    let further = (0..=DOUBLINGS)
        .flat_map(|doubling| [1.0, -1.0].map(|side| (start + side * step * 2_f64.powi(doubling)).clamp(low, high)));
    for value in std::iter::once(start).chain(further) {
        if runs.has_lead(&domain.limits) {
            return Ok(());
        }
        runs.try_all([value])?;
    }
    for _ in 0..8 {
        if runs.bracket(&domain.limits).is_none() {
            runs.sharpen_edges(1, |(_, result)| result.is_some())?;
        }
    }
    Ok(())
}

/// Where the scouts turn towards the goal and away again, steeply enough to reach it in between. The deepest first.
fn dips(scouts: &Trials) -> Vec<Stretch> {
    let mut dips = Vec::new();
    for (position, trial) in scouts.all.iter().enumerate() {
        let sides = [&scouts.all[position.saturating_sub(1)], &scouts.all[(position + 1).min(scouts.all.len() - 1)]];
        let (Some((_, miss)), Some(result)) = (scouts.miss(trial), trial.1) else { continue };
        let rises = sides.map(|side| scouts.miss(side).map_or(0.0, |(_, other)| (other - miss) * miss.signum()));
        let steepest = rises[0].max(rises[1]);
        if rises[0].min(rises[1]) >= 0.0 && steepest > result.margin() && 4.0 * steepest >= miss.abs() {
            dips.push((miss.abs(), sides[0].0..=sides[1].0));
        }
    }
    dips.sort_by(|a, b| a.0.total_cmp(&b.0));
    dips.into_iter().take(MOST_DIPS).map(|(_, dip)| dip).collect()
}

/// Where the scouts cross the goal, or cannot be told from it: each from the last scout before to the first after.
fn suspects(scouts: &Trials, goal: f64) -> Vec<Stretch> {
    #[derive(Clone, Copy, PartialEq)]
    enum Side {
        Above,
        Near,
        Below,
        Nowhere,
    }
    let rounding = scouts.rounding();
    let side = |(_, result): &Trial| match result {
        None => Side::Nowhere,
        Some(result) if (result.mean - goal).abs() <= 2.0 * result.margin() + rounding => Side::Near,
        Some(result) if result.mean > goal => Side::Above,
        Some(_) => Side::Below,
    };
    let groups: Vec<&[Trial]> = scouts.all.chunk_by(|a, b| side(a) == side(b)).collect();
    let last = |group: &[Trial]| group[group.len() - 1].0;
    let mut suspects = Vec::new();
    for (position, group) in groups.iter().enumerate() {
        let (before, after) = (groups[..position].last(), groups.get(position + 1));
        match (side(&group[0]), after.map(|after| side(&after[0]))) {
            (Side::Near, _) => suspects
                .push(before.map_or(group[0].0, |before| last(before))..=after.map_or(last(group), |after| after[0].0)),
            (Side::Above, Some(Side::Below)) | (Side::Below, Some(Side::Above)) => {
                suspects.push(last(group)..=groups[position + 1][0].0)
            }
            _ => {}
        }
    }
    suspects
}

fn lies_in(answer: Answer, stretch: &Stretch) -> bool {
    match answer {
        Answer::At(value) => stretch.contains(&value),
        Answer::Between(low, high) | Answer::Along(low, high) => low < *stretch.end() && high > *stretch.start(),
    }
}

/// `met` are neighbouring values at which the scouts met the goal exactly.
fn plateau(runs: &mut Trials, met: &[f64]) -> Result<Option<Answer>> {
    let [first, .., last] = *met else { return Ok(None) };
    if last - first <= 1e-3 * first.abs().max(last.abs()) && !(first.fract() == 0.0 && last.fract() == 0.0) {
        return Ok(None);
    }
    runs.try_all([first, last])?;
    let both_meet = [first, last].into_iter().all(|end| runs.hit(&(end..=end)).is_some());
    Ok(both_meet.then_some(Answer::Along(first, last)))
}

fn confirm(runs: &mut Trials, scouts: &Trials, suspect: &Stretch) -> Result<Option<Answer>> {
    runs.try_all(
        [*suspect.start(), *suspect.end()].into_iter().chain(scouts.nearest(suspect).map(|(value, _)| value)),
    )?;
    if scouts.within(suspect).len() > 2 {
        runs.descend(suspect)?;
    }
    runs.close_in(suspect)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::stats::Estimate;

    fn answers(function: impl Fn(f64) -> Option<f64> + Sync, goal: f64, domain: Domain) -> Vec<Answer> {
        let exact = |value| Ok(function(value).map(Estimate::exact));
        search(&exact, &exact, goal, &domain).unwrap().answers
    }

    proptest! {
        #![proptest_config(crate::testing::config(300))]

        /// Any function at all, with gaps, as a table.
        #[test]
        fn whole_numbers_are_searched_as_by_brute_force(table in prop::collection::vec(prop::option::weighted(0.9, -6..7_i32), 2..24), start in any::<prop::sample::Index>(), goal in -8..9_i32) {
            let domain = Domain { values: Values::Whole, limits: 0.0..=table.len() as f64 - 1.0, start: start.index(table.len()) as f64 };
            let found = answers(|value| table[value as usize].map(f64::from), goal.into(), domain);
            let (mut met, mut passed) = (Vec::new(), Vec::new());
            for answer in found {
                let (low, high) = answer.ends();
                match answer {
                    Answer::Between(..) => passed.push((low as usize, high as usize)),
                    _ => met.extend(low as usize..=high as usize),
                }
            }
            met.sort_unstable();
            passed.sort_unstable();
            prop_assert_eq!(met, (0..table.len()).filter(|at| table[*at] == Some(goal)).collect::<Vec<_>>());
            let passes = |at: &usize| table[at - 1].zip(table[*at]).is_some_and(|(a, b)| (a - goal) * (b - goal) < 0);
            prop_assert_eq!(passed, (1..table.len()).filter(passes).map(|at| (at - 1, at)).collect::<Vec<_>>());
        }

        /// A product of factors, each of which crosses 0, touches it smoothly, or touches it with a corner.
        #[test]
        fn every_root_is_found_at_any_scale(roots in prop::collection::btree_map(1..12_u32, (0.0..0.4, 0..3), 1..4), scale in -7..7, start in 0.0..1.0) {
            let scale = 10_f64.powi(scale);
            let roots: Vec<(f64, i32)> = roots.into_iter().map(|(slot, (within, shape))| ((f64::from(slot) + within) / 12.5, shape)).collect();
            let factor = |value: f64, (root, shape): (f64, i32)| [value - root, (value - root).powi(2), (value - root).abs()][shape as usize];
            let function = |value: f64| Some(roots.iter().map(|root| factor(value / scale, *root)).product::<f64>());
            let found = answers(function, 0.0, Domain { values: Values::Amounts, limits: 0.0..=scale, start: start * scale });
            let mut found: Vec<(f64, f64)> = found.into_iter().map(|answer| (answer.ends().0 / scale, answer.ends().1 / scale)).collect();
            found.sort_by(|a, b| a.0.total_cmp(&b.0));
            prop_assert_eq!(found.len(), roots.len(), "{:?}", found);
            // Where it only touches 0, it is within rounding of that for a short stretch.
            let is_at = |(low, high): (f64, f64), root: f64| (low - 2e-3..high + 2e-3).contains(&root) && high - low < 0.03;
            prop_assert!(found.iter().zip(&roots).all(|(found, (root, _))| is_at(*found, *root)), "{found:?}");
        }

        #[test]
        fn a_dip_is_found_far_from_the_start_in_a_range_without_an_end(bottom in 1..2_000_000_000_u32) {
            let domain = Domain { values: Values::Whole, limits: 0.0..=f64::INFINITY, start: 10.0 };
            prop_assert_eq!(answers(|value| Some((value - f64::from(bottom)).abs()), 0.0, domain), [Answer::At(bottom.into())]);
        }
    }
}
