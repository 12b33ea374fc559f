//! Is a house rule too generous? Gold per career is a poor judge, so this reads the cost of a success, curses and profit.

use super::Measure;
use super::paired::{Measured, Side};
use crate::error::ErrorKind;
use crate::stats::Estimate;

/// How large a change must be to count, unless the user says.
pub const TOLERANCE: f64 = 0.1;

/// A ratio that `compare` adds to the results.
pub const PROFIT_PER_DAY: &str = "profit_per_day";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    NoEffect,
    TradeOff,
    TooGenerous,
    TooHarsh,
    Balanced,
    /// A side failed for a reason that says nothing about generosity.
    Unknown,
}

impl Ruling {
    pub fn words(self) -> &'static str {
        match self {
            Ruling::NoEffect => "no effect",
            Ruling::TradeOff => "a trade-off",
            Ruling::TooGenerous => "too generous",
            Ruling::TooHarsh => "too harsh",
            Ruling::Balanced => "balanced",
            Ruling::Unknown => "no verdict",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Gold,
    Days,
    Curses,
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
    pub step: String,
    /// Whether a success of the step is a thing that is made.
    pub makes: bool,
    pub base: Estimate,
    pub variant: Estimate,
    /// How much better it is for the player, in tolerances: past 1 or -1 it counts.
    pub gain: Estimate,
    /// The cost or the time of a step that earns. It is told, but the profit is judged in its place.
    pub is_within_profit: bool,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub ruling: Ruling,
    /// Chance could have tipped it the other way.
    pub close_call: bool,
    /// The weightiest of those that are judged first.
    pub findings: Vec<Finding>,
    /// Other ledgers that move by more than the tolerance, before and after.
    pub ledgers: Vec<(String, Estimate, Estimate)>,
}

pub fn judge(base: &Side, variant: &Side, tolerance: f64) -> Verdict {
    let plain = |ruling| Verdict { ruling, close_call: false, findings: Vec::new(), ledgers: Vec::new() };
    let (base, variant) = match (base, variant) {
        (Ok(base), Ok(variant)) => (base, variant),
        (Ok(_), Err(error)) if error.kind() == ErrorKind::Runaway => return plain(Ruling::TooHarsh),
        (Err(error), Ok(_)) if error.kind() == ErrorKind::Runaway => return plain(Ruling::TooGenerous),
        (Err(first), Err(second)) if [first, second].iter().all(|error| error.kind() == ErrorKind::Runaway) => {
            return plain(Ruling::NoEffect);
        }
        _ => return plain(Ruling::Unknown),
    };
    if is_unchanged(base, variant) {
        return plain(Ruling::NoEffect);
    }
    let mut findings = findings(base, variant, tolerance);
    findings.sort_by(|a, b| {
        a.is_within_profit.cmp(&b.is_within_profit).then(b.gain.mean.abs().total_cmp(&a.gain.mean.abs()))
    });
    let past = |side: f64, caution: f64| {
        findings
            .iter()
            .filter(|finding| !finding.is_within_profit)
            .any(|finding| side * finding.gain.mean + caution * finding.gain.margin() > 1.0 + 1e-9)
    };
    let ruling = match (past(1.0, 0.0), past(-1.0, 0.0)) {
        (true, true) => Ruling::TradeOff,
        (true, false) => Ruling::TooGenerous,
        (false, true) => Ruling::TooHarsh,
        (false, false) => Ruling::Balanced,
    };
    let close_call = [1.0, -1.0].into_iter().any(|side| past(side, 1.0) != past(side, -1.0));
    Verdict { ruling, close_call, ledgers: moved_ledgers(base, variant, tolerance), findings }
}

/// Every metric that either side has, the base's first.
pub fn shared_measures(base: &Measured, variant: &Measured) -> Vec<Measure> {
    let added = variant.summary.figures.iter().filter(|figure| base.summary.figure(&figure.name).is_none());
    let is_relevant = |name: &&String| earns(base, variant) || !["profit", PROFIT_PER_DAY].contains(&name.as_str());
    base.summary
        .figures
        .iter()
        .chain(added)
        .map(|figure| &figure.name)
        .filter(is_relevant)
        .map(|name| Measure::mean_of(name))
        .collect()
}

/// Every side has a profit once any variant earns, but it only means something to a pair in which one does.
fn earns(base: &Measured, variant: &Measured) -> bool {
    [base, variant].iter().any(|side| side.summary.figure("earned").is_some())
}

fn is_unchanged(base: &Measured, variant: &Measured) -> bool {
    shared_measures(base, variant).iter().all(|measure| {
        let spread = |side: &Measured| {
            side.summary.figure(&measure.metric).and_then(|figure| figure.total.as_ref()?.std_dev).unwrap_or(0.0)
        };
        let same_spread = (spread(base) - spread(variant)).abs() <= 1e-9 * spread(base);
        same_spread
            && variant
                .difference(base, measure)
                .is_none_or(|difference| difference.mean == 0.0 && difference.margin() == 0.0)
    })
}

/// `difference` as a multiple of `limit`. Any change from nothing is past every limit.
fn in_units_of(difference: Estimate, limit: f64) -> Estimate {
    match limit {
        0.0 if difference.mean == 0.0 => difference,
        0.0 => Estimate::exact(difference.mean.signum() * f64::INFINITY),
        _ => difference.scaled(limit.recip()),
    }
}

fn findings(base: &Measured, variant: &Measured, tolerance: f64) -> Vec<Finding> {
    let mut findings = Vec::new();
    let both = |name: &str| {
        let measure = Measure::new(name);
        (measure.of(&base.summary), measure.of(&variant.summary), variant.difference(base, &measure))
    };
    // Where he loses money either way, working faster only loses it faster, and profit a day says nothing of a step's worth.
    let pays = [base, variant].iter().any(|side| side.summary.mean("profit") > 0.0);
    for step in &base.summary.steps {
        let Some(twin) = variant.summary.steps.iter().find(|other| other.label == step.label) else { continue };
        let is_for_profit = pays && step.earns && twin.earns;
        let makes = step.successes().any(|name| name == "made");
        let mut add = |aspect, base, variant, gain| {
            let is_within_profit = is_for_profit && matches!(aspect, Aspect::Gold | Aspect::Days);
            findings.push(Finding { aspect, step: step.label.clone(), makes, base, variant, gain, is_within_profit })
        };
        for (aspect, what) in
            [(Aspect::Gold, "gold_per_success"), (Aspect::Days, "days_per_success"), (Aspect::Curses, "cursed_rate")]
        {
            match both(&format!("{}.{what}", step.label)) {
                (Some(old), Some(new), Some(change)) => {
                    let limit = if aspect == Aspect::Curses { tolerance / 2.0 } else { tolerance * old.mean.abs() };
                    add(aspect, old, new, in_units_of(change.scaled(-1.0), limit));
                }
                (Some(only), None, _) if aspect == Aspect::Gold => {
                    add(Aspect::Success, only, only, Estimate::exact(f64::NEG_INFINITY))
                }
                (None, Some(only), _) if aspect == Aspect::Gold => {
                    add(Aspect::Success, only, only, Estimate::exact(f64::INFINITY))
                }
                _ => {}
            }
        }
        // The cost of a success is blind to tries that are free, and to careers that are unable to try.
        let of_step = |what: &str| both(&format!("{}.{what}", step.label));
        let is_free = ["gold_per_success", "days_per_success"]
            .iter()
            .all(|what| matches!(of_step(what), (Some(old), Some(new), _) if old.mean == 0.0 && new.mean == 0.0));
        let is_barred = of_step("unable").2.is_some_and(|change| change.mean.abs() > tolerance);
        let successes = step.successes().map(of_step);
        let [old, new, change] = successes.fold([Estimate::exact(0.0); 3], |[a, b, c], (old, new, change)| {
            [(a, old), (b, new), (c, change)].map(|(sum, more)| more.map_or(sum, |more| sum.plus(more)))
        });
        if (is_free || is_barred) && old.mean > 0.0 && new.mean > 0.0 {
            add(Aspect::Yield, old, new, in_units_of(change, tolerance * old.mean));
        }
    }
    // Where no time passes there is no profit per day, and the profit itself is judged.
    let (name, days) = match both(PROFIT_PER_DAY) {
        (Some(_), Some(_), _) if base.summary.figure(PROFIT_PER_DAY).is_some() => {
            (PROFIT_PER_DAY, base.summary.mean("days"))
        }
        _ => ("profit", 1.0),
    };
    if let ((Some(old), Some(new), Some(change)), true) = (both(name), earns(base, variant)) {
        let scale = old.mean.abs().max(base.summary.mean("gold").abs() / days / 10.0);
        let step = if name == PROFIT_PER_DAY { "a day" } else { "a career" }.into();
        findings.push(Finding {
            aspect: Aspect::Profit,
            step,
            makes: false,
            base: old,
            variant: new,
            gain: in_units_of(change, tolerance * scale),
            is_within_profit: false,
        });
    }
    findings
}

fn moved_ledgers(base: &Measured, variant: &Measured, tolerance: f64) -> Vec<(String, Estimate, Estimate)> {
    let is_ledger = |name: &str| {
        [base, variant].iter().any(|side| {
            side.summary.figure(name).is_some_and(|figure| figure.kind == Some(crate::compile::MetricKind::Ledger))
        })
    };
    let moved = |measure: Measure| {
        let (old, new, change) =
            (measure.of(&base.summary)?, measure.of(&variant.summary)?, variant.difference(base, &measure)?);
        (change.mean.abs() > (tolerance * old.mean.abs()).max(change.margin())).then_some((measure.name, old, new))
    };
    shared_measures(base, variant)
        .into_iter()
        .filter(|measure| is_ledger(&measure.name) && !["gold", "days"].contains(&measure.name.as_str()))
        .filter_map(moved)
        .collect()
}
