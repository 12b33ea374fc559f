//! Figures in words, with only the digits that their errors support.

use crate::metric::Unit;
use crate::scenario::Scenario;
use crate::stats::{Estimate, Figure, Summary};
use crate::study::Measure;
use crate::text::{count, fixed, number, rough, significant};

pub const GAP: &str = "-";

/// The mean and its 95% margin, both rounded to the margin's first digit, or its first two if it starts with a 1.
fn rounded(estimate: Estimate) -> (String, Option<String>) {
    let margin = estimate.margin();
    if margin <= 1e-12 * estimate.mean.abs() {
        return (number(estimate.mean), None);
    }
    let place = (margin / 2.0).log10().floor();
    let round =
        |value: f64| fixed((value / 10_f64.powf(place)).round() * 10_f64.powf(place), (-place).max(0.0) as usize);
    (round(estimate.mean), Some(round(margin)))
}

/// "4,530".
pub fn mean(estimate: Estimate) -> String {
    // In prose, five digits are plenty however many the error supports.
    rounded(Estimate {
        error: estimate.error.map(|error| if error > 0.0 { error.max(2e-5 * estimate.mean.abs()) } else { 0.0 }),
        ..estimate
    })
    .0
}

/// "4,530 ± 20".
pub fn with_margin(estimate: Estimate) -> String {
    match rounded(estimate) {
        (mean, Some(margin)) => format!("{mean} ± {margin}"),
        (mean, None) => mean,
    }
}

/// "+12 ± 3".
pub fn change(estimate: Estimate) -> String {
    format!("{}{}", if estimate.mean > 0.0 { "+" } else { "" }, with_margin(estimate))
}

/// As [`change`], but in points for a share.
pub fn difference(estimate: Estimate, is_share: bool) -> String {
    if is_share { change(estimate.scaled(100.0)) + " points" } else { change(estimate) }
}

/// "7.78% ± 0.05".
pub fn percent(estimate: Estimate) -> String {
    match rounded(estimate.scaled(100.0)) {
        (mean, Some(margin)) => format!("{mean}% ± {margin}"),
        (_, None) => format!("{}%", significant(estimate.mean * 100.0, 4)),
    }
}

/// "7.8%", for prose.
pub fn rough_percent(share: f64) -> String {
    let digits = if share > 0.99 && share < 1.0 { 5 } else { 2 };
    format!("{}%", significant(share * 100.0, digits))
}

/// An estimate with its margin or, where its interval is lopsided, with that interval.
pub fn within(estimate: Estimate, interval: Option<(f64, f64)>, is_share: bool) -> String {
    let show = |value: f64| if is_share { rough_percent(value) } else { rough(value, 2) };
    match interval.filter(|(low, high)| {
        high > low && ((high - estimate.mean) - (estimate.mean - low)).abs() > 0.2 * (high - low).min(f64::MAX)
    }) {
        Some((_, high)) if estimate.mean == 0.0 => format!("0 (under {})", show(high)),
        Some((low, _)) if is_share && estimate.mean == 1.0 => format!("100% (over {})", rough_floor(low)),
        Some((low, f64::INFINITY)) => format!("{} (at least {})", show(estimate.mean), show(low)),
        Some((low, high)) => format!("{} ({} to {})", show(estimate.mean), show(low), show(high)),
        None if is_share => percent(estimate),
        None => with_margin(estimate),
    }
}

fn rough_floor(share: f64) -> String {
    let decimals = (-(1.0 - share).log10()).ceil().max(2.0);
    format!("{}%", fixed((share * 10_f64.powf(decimals)).floor() / 10_f64.powf(decimals - 2.0), decimals as usize - 2))
}

pub fn figure(figure: &Figure) -> String {
    match figure.estimate {
        None => GAP.into(),
        Some(estimate) if figure.unsettled => format!("{}? unsettled", rough(estimate.mean, 2)),
        Some(estimate) => within(estimate, figure.interval, figure.metric.is_share()),
    }
}

/// A sampled percentile is good to about a thousandth.
pub fn percentile(figure: &Figure, share: f64) -> String {
    figure.percentile(share).map_or(GAP.into(), |value| {
        if value.fract() == 0.0 && value.abs() < 1e5 { number(value) } else { rough(value, 4) }
    })
}

/// "4,530 gp", or "7.78% ± 0.05" for a share.
pub fn amount(measure: &Measure, estimate: Estimate) -> String {
    if measure.is_share() { percent(estimate) } else { mean(estimate) + &measure.metric.suffix() }
}

/// "4,530 ± 20", or "7.78% ± 0.05" for a share.
pub fn in_a_grid(measure: &Measure, estimate: Estimate) -> String {
    if measure.is_share() { percent(estimate) } else { with_margin(estimate) }
}

/// "gold (gp)", or "days" where the name says it all.
pub fn axis_title(name: &str, unit: &Unit) -> String {
    match unit {
        Unit::Named(unit) if !name.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == &**unit) => {
            format!("{name} ({unit})")
        }
        _ => name.into(),
    }
}

/// "1,000,000 careers, seed 1".
pub fn method(scenario: &Scenario, careers: Option<u64>) -> String {
    match careers {
        Some(careers) => format!("{}, seed {}; ± is the 95% margin", count(careers, "career"), scenario.seed),
        None => "Exact odds".into(),
    }
}

pub fn method_of_run(scenario: &Scenario, summary: &Summary) -> String {
    match summary.careers {
        None if summary.left_out > 0.0 => format!("Exact odds; a probability of {:.0e} was left out", summary.left_out),
        None => "Exact odds; no probability was left out".into(),
        careers => method(scenario, careers),
    }
}
