//! Is a house rule too generous? From the findings to a ruling.

use super::findings::{Change, Finding, Pair};
use crate::error::ErrorKind;
use crate::metric::{Kind, Metric};
use crate::study::paired::{Measured, Side};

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

pub struct Verdict {
    pub ruling: Ruling,
    /// Chance could have tipped it the other way.
    pub close_call: bool,
    /// The weightiest first.
    pub findings: Vec<Finding>,
    /// Other ledgers that move by more than the tolerance, by name.
    pub ledgers: Vec<(String, Change)>,
}

impl Verdict {
    /// The findings that the ruling rests on.
    pub fn grounds(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.is_within_profit)
    }
}

pub fn judge(base: &Side, variant: &Side, tolerance: f64) -> Verdict {
    let plain = |ruling| Verdict { ruling, close_call: false, findings: Vec::new(), ledgers: Vec::new() };
    let pair = match (base, variant) {
        (Ok(base), Ok(variant)) => Pair { base, variant },
        (Err(first), Err(second)) if first.is_pump() || second.is_pump() => return plain(Ruling::Unknown),
        (Ok(_), Err(error)) if error.is_pump() => return plain(Ruling::TooGenerous),
        (Err(error), Ok(_)) if error.is_pump() => return plain(Ruling::TooHarsh),
        (Ok(_), Err(error)) if error.kind() == ErrorKind::Runaway => return plain(Ruling::TooHarsh),
        (Err(error), Ok(_)) if error.kind() == ErrorKind::Runaway => return plain(Ruling::TooGenerous),
        (Err(first), Err(second)) if [first, second].iter().all(|error| error.kind() == ErrorKind::Runaway) => {
            return plain(Ruling::NoEffect);
        }
        _ => return plain(Ruling::Unknown),
    };
    if is_unchanged(pair) {
        return plain(Ruling::NoEffect);
    }
    let mut findings = pair.findings(tolerance);
    findings.sort_by(|a, b| b.gain.mean.abs().total_cmp(&a.gain.mean.abs()));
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
    Verdict { ruling, close_call, ledgers: moved_ledgers(pair, tolerance), findings }
}

/// Every metric that either side has, the base's first.
pub fn metrics_of(pair: Pair<'_>) -> impl Iterator<Item = &Metric> {
    let Pair { base, variant } = pair;
    let added = variant.summary.figures.iter().filter(|figure| base.summary.figure(&figure.metric.key).is_none());
    let metrics = base.summary.figures.iter().chain(added).map(|figure| &figure.metric);
    metrics.filter(move |metric| !matches!(metric.key.kind, Kind::Profit | Kind::ProfitPerDay) || pair.earns())
}

fn is_unchanged(pair: Pair) -> bool {
    metrics_of(pair).all(|Metric { key, .. }| {
        let std_dev =
            |side: &Measured| side.summary.figure(key).and_then(|figure| figure.total.as_ref()?.std_dev).unwrap_or(0.0);
        let varies_alike = (std_dev(pair.base) - std_dev(pair.variant)).abs() <= 1e-9 * std_dev(pair.base);
        varies_alike
            && pair
                .change(key)
                .is_none_or(|Change { difference, .. }| difference.mean == 0.0 && difference.margin() == 0.0)
    })
}

fn moved_ledgers(pair: Pair, tolerance: f64) -> Vec<(String, Change)> {
    let mut moved = Vec::new();
    for metric in
        metrics_of(pair).filter(|metric| matches!(metric.key.kind, Kind::Takings | Kind::Idle | Kind::Ledger(_)))
    {
        if let Some(change) = pair.change(&metric.key)
            && change.difference.mean.abs() > (tolerance * change.old.mean.abs()).max(change.difference.margin())
        {
            moved.push((metric.name.clone(), change));
        }
    }
    moved
}
