//! What a variant changes for the player. Spending per career is a poor judge, so this reads the cost of a success,
//! the share of flawed items, and the profit.

use crate::compile::StepLayout;
use crate::lang::Product;
use crate::metric::{Account, Key, Kind};
use crate::stats::Estimate;
use crate::study::paired::Measured;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    /// Of one success, as is the time.
    Cost,
    Time,
    /// The share of tries that end in a flawed item.
    Flaws,
    ProfitPerDay,
    /// Where no time passes.
    Profit,
    /// How many successes a career has, where their cost does not tell.
    Yield,
    /// Whether the step succeeds at all.
    Success,
}

/// One thing that was judged.
#[derive(Clone, Debug)]
pub struct Finding {
    pub aspect: Aspect,
    /// Empty for the profit.
    pub step: String,
    pub makes_items: bool,
    pub base: Estimate,
    pub variant: Estimate,
    /// How much better it is for the player, in tolerances: past 1 or -1 it counts.
    pub gain: Estimate,
    /// The cost or the time of a step that earns. It is told, but the profit is judged in its place.
    pub is_within_profit: bool,
}

/// A metric on both sides, and their paired difference.
#[derive(Clone, Copy)]
pub struct Change {
    pub old: Estimate,
    pub new: Estimate,
    pub difference: Estimate,
}

#[derive(Clone, Copy)]
pub struct Pair<'p> {
    pub base: &'p Measured,
    pub variant: &'p Measured,
}

/// `difference` as a multiple of `limit`. Any change from nothing is past every limit.
fn in_units_of(difference: Estimate, limit: f64) -> Estimate {
    match limit {
        0.0 if difference.mean == 0.0 => difference,
        0.0 => Estimate::exact(difference.mean.signum() * f64::INFINITY),
        _ => difference.scaled(limit.recip()),
    }
}

impl Pair<'_> {
    pub fn change(self, key: &Key) -> Option<Change> {
        Some(Change {
            old: self.base.summary.estimate_or_zero(key)?,
            new: self.variant.summary.estimate_or_zero(key)?,
            difference: self.variant.difference_of_means(self.base, key)?,
        })
    }

    fn change_of_sum(self, keys: impl Iterator<Item = Key>) -> Option<Change> {
        keys.filter_map(|key| self.change(&key)).reduce(|sum, more| Change {
            old: sum.old.plus(more.old),
            new: sum.new.plus(more.new),
            difference: sum.difference.plus(more.difference),
        })
    }

    /// Every side has a profit once any variant earns, but it only means something to a pair in which one does.
    pub fn earns(self) -> bool {
        [self.base, self.variant].iter().any(|side| side.summary.figure(&Key::TAKINGS).is_some())
    }

    pub fn findings(self, tolerance: f64) -> Vec<Finding> {
        let mut findings = Vec::new();
        for step in &self.base.summary.steps {
            if let Some(twin) = self.variant.summary.steps.iter().find(|other| other.label == step.label) {
                findings.extend(self.findings_of_step(step, twin, tolerance));
            }
        }
        findings.extend(self.profit(tolerance));
        findings
    }

    fn findings_of_step(self, step: &StepLayout, twin: &StepLayout, tolerance: f64) -> Vec<Finding> {
        // Where he loses money either way, working faster only loses it faster, and profit a day says nothing of a step's worth.
        let pays = [self.base, self.variant].iter().any(|side| side.summary.mean(&Key::PROFIT) > 0.0);
        let is_for_profit = pays && step.earns && twin.earns;
        let finding = |aspect, base, variant, gain| Finding {
            aspect,
            step: step.label.to_string(),
            makes_items: step.makes_items(),
            base,
            variant,
            gain,
            is_within_profit: is_for_profit && matches!(aspect, Aspect::Cost | Aspect::Time),
        };
        let mut findings = Vec::new();
        let [cost, time] = Account::BOTH.map(|account| step.key(Kind::PerSuccess(account)));
        match (self.base.summary.estimate(&cost), self.variant.summary.estimate(&cost)) {
            (Some(only), None) => {
                findings.push(finding(Aspect::Success, only, only, Estimate::exact(f64::NEG_INFINITY)))
            }
            (None, Some(only)) => findings.push(finding(Aspect::Success, only, only, Estimate::exact(f64::INFINITY))),
            _ => {}
        }
        let [cost, time] = [cost, time].map(|key| self.change(&key));
        for (aspect, change) in [(Aspect::Cost, cost), (Aspect::Time, time)] {
            if let Some(Change { old, new, difference }) = change {
                findings.push(finding(
                    aspect,
                    old,
                    new,
                    in_units_of(difference.scaled(-1.0), tolerance * old.mean.abs()),
                ));
            }
        }
        if let Some(Change { old, new, difference }) = self.change_of_sum(flaw_rates(step, twin)) {
            findings.push(finding(Aspect::Flaws, old, new, in_units_of(difference.scaled(-1.0), tolerance / 2.0)));
        }
        // The cost of a success is blind to tries that are free, and to careers that are unable to try.
        let is_free = [cost, time]
            .iter()
            .all(|change| change.is_some_and(|change| change.old.mean == 0.0 && change.new.mean == 0.0));
        let is_barred = self.change(&step.unable()).is_some_and(|change| change.difference.mean.abs() > tolerance);
        if (is_free || is_barred)
            && let Some(Change { old, new, difference }) = self.change_of_sum(step.successes())
            && old.mean > 0.0
            && new.mean > 0.0
        {
            findings.push(finding(Aspect::Yield, old, new, in_units_of(difference, tolerance * old.mean)));
        }
        findings
    }

    fn profit(self, tolerance: f64) -> Option<Finding> {
        if !self.earns() {
            return None;
        }
        let base = &self.base.summary;
        let (aspect, change, time) = match self.change(&Key::PROFIT_PER_DAY) {
            Some(change) => (Aspect::ProfitPerDay, change, base.mean(&Key::TIME)),
            None => (Aspect::Profit, self.change(&Key::PROFIT)?, 1.0),
        };
        let scale = change.old.mean.abs().max(base.mean(&Key::MONEY).abs() / time / 10.0);
        Some(Finding {
            aspect,
            step: String::new(),
            makes_items: false,
            base: change.old,
            variant: change.new,
            gain: in_units_of(change.difference, tolerance * scale),
            is_within_profit: false,
        })
    }
}

/// The rates of the flawed items that the step has on either side.
fn flaw_rates<'s>(step: &'s StepLayout, twin: &'s StepLayout) -> impl Iterator<Item = Key> {
    let mut names: Vec<&String> = [step, twin]
        .iter()
        .flat_map(|side| side.outcomes_that_are(Product::Flawed))
        .map(|outcome| &outcome.name)
        .collect();
    names.sort();
    names.dedup();
    names.into_iter().map(|name| step.key(Kind::Rate(name.clone())))
}
