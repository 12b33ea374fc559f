//! The figures of one run, whichever engine found them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Distribution;
use super::interval::{self, Estimate};
use crate::compile::{Layout, Limits, Ratio, Reported, StepLayout};
use crate::error::{Error, Result};
use crate::lang::Terms;
use crate::metric::{Key, Kind, Metric};
use crate::program::SLACK;

/// What an engine found of one output.
#[derive(Clone, Debug)]
pub struct Total {
    pub mean: Estimate,
    pub std_dev: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub distribution: Option<Distribution>,
    /// The share of careers in which it is not 0.
    pub nonzero: Option<f64>,
}

/// What a run found of one metric.
#[derive(Clone, Debug)]
pub struct Figure {
    pub metric: Metric,
    /// `None` for a ratio with nothing to divide by.
    pub estimate: Option<Estimate>,
    pub interval: Option<(f64, f64)>,
    pub total: Option<Total>,
    /// A few careers outweigh the rest, so the mean and its error cannot be trusted.
    pub unsettled: bool,
}

/// A figure as a row of `summary.csv`, which takes far less room.
pub struct SummaryRow {
    pub name: String,
    /// The mean, the standard error and deviation, the minimum, six percentiles and the maximum; NaN where there is none.
    pub values: [f64; 11],
}

impl SummaryRow {
    pub fn of_mean(name: &str, estimate: Option<Estimate>) -> Self {
        let mut values = [f64::NAN; 11];
        if let Some(Estimate { mean, error }) = estimate {
            (values[0], values[1]) = (mean, error.unwrap_or(f64::NAN));
        }
        SummaryRow { name: name.into(), values }
    }

    pub fn of(figure: &Figure) -> Self {
        let mut row = Self::of_mean(&figure.metric.name, figure.estimate);
        if let Some(total) = &figure.total {
            let [p5, p25, p50, p75, p95, p99] =
                [0.05, 0.25, 0.5, 0.75, 0.95, 0.99].map(|share| figure.percentile(share));
            let spread = [total.std_dev, total.min, p5, p25, p50, p75, p95, p99, total.max];
            row.values[2..].copy_from_slice(&spread.map(|value| value.unwrap_or(f64::NAN)));
        }
        row
    }
}

/// A step that was unable, why, and how often in a career.
#[derive(Clone, Debug)]
pub struct Inability {
    pub step: Arc<str>,
    pub reason: String,
    pub times: f64,
}

#[derive(Clone, Debug)]
pub struct Summary {
    /// `None` if the figures are exact.
    pub careers: Option<u64>,
    /// The probability that the exact engine did not follow.
    pub left_out: f64,
    pub figures: Vec<Figure>,
    positions: FxHashMap<Key, usize>,
    /// The mean of each of the program's outputs, named or not.
    pub output_means: Vec<f64>,
    pub steps: Vec<StepLayout>,
    pub unable: Vec<Inability>,
    pub terms: Terms,
    pub limits: Limits,
}

impl Summary {
    /// `spread_of` gives a ratio's standard error and the covariance of its two means.
    pub fn new(
        layout: &Layout,
        careers: Option<u64>,
        totals: &[Total],
        spread_of: impl Fn(&Ratio) -> Option<(f64, f64)>,
    ) -> Result<Summary> {
        let mut figures = Vec::new();
        for Reported { metric, output, .. } in &layout.totals {
            if totals[*output].mean.mean.is_finite() {
                figures.push(Figure::of_total(metric, &totals[*output], careers));
            } else if !matches!(metric.key.kind, Kind::Final(_)) {
                return Err(Error::new(format!("`{}` grows too large to be averaged", metric.name)));
            }
        }
        figures.extend(layout.ratios.iter().map(|ratio| Figure::of_ratio(ratio, totals, spread_of(ratio), careers)));
        let mut unable = Vec::new();
        for step in &layout.steps {
            for (reason, output) in step.reasons.iter().filter(|(_, output)| totals[*output].mean.mean > 0.0) {
                unable.push(Inability {
                    step: Arc::clone(&step.label),
                    reason: reason.clone(),
                    times: totals[*output].mean.mean,
                });
            }
        }
        Ok(Summary {
            careers,
            left_out: 0.0,
            positions: figures
                .iter()
                .enumerate()
                .map(|(position, figure)| (figure.metric.key.clone(), position))
                .collect(),
            figures,
            output_means: totals.iter().map(|total| total.mean.mean).collect(),
            steps: layout.steps.clone(),
            unable,
            terms: layout.terms.clone(),
            limits: layout.limits.clone(),
        })
    }

    pub fn figure(&self, key: &Key) -> Option<&Figure> {
        self.positions.get(key).map(|position| &self.figures[*position])
    }

    pub fn figure_mut(&mut self, key: &Key) -> Option<&mut Figure> {
        self.positions.get(key).map(|position| &mut self.figures[*position])
    }

    pub fn estimate(&self, key: &Key) -> Option<Estimate> {
        self.figure(key)?.estimate
    }

    /// As [`Self::estimate`], where a total that the plan cannot change is 0.
    pub fn estimate_or_zero(&self, key: &Key) -> Option<Estimate> {
        match self.figure(key) {
            Some(figure) => figure.estimate,
            None => key.kind.is_zero_when_absent().then_some(Estimate::exact(0.0)),
        }
    }

    /// The mean of a metric; one that the plan cannot change is 0.
    pub fn mean(&self, key: &Key) -> f64 {
        self.estimate(key).map_or(0.0, |estimate| estimate.mean)
    }

    /// How often a step succeeds in a career.
    pub fn successes(&self, step: &StepLayout) -> f64 {
        step.successes().fold(0.0, |sum, count| sum + self.mean(&count))
    }

    /// The steps that were ever unable, each with its commonest reason.
    pub fn inability(&self) -> Option<String> {
        let of_step = |step: &StepLayout| {
            let commonest = self
                .unable
                .iter()
                .filter(|unable| unable.step == step.label)
                .max_by(|a, b| a.times.total_cmp(&b.times))?;
            let ever_tries = self.mean(&step.key(Kind::Tries)) > 0.0;
            Some(format!(
                "`{}` is {}unable: {}",
                step.label,
                if ever_tries { "sometimes " } else { "" },
                commonest.reason
            ))
        };
        (!self.unable.is_empty()).then(|| self.steps.iter().filter_map(of_step).collect::<Vec<_>>().join("; "))
    }

    /// Why nothing happened, if every step that ran was unable.
    pub fn why_nothing_happened(&self) -> Option<String> {
        if self.unable.is_empty() || self.steps.iter().any(|step| self.mean(&step.key(Kind::Tries)) > 0.0) {
            return None;
        }
        let reasons = self.unable.iter().map(|Inability { step, reason, .. }| format!("`{step}` is unable: {reason}"));
        Some(reasons.collect::<Vec<_>>().join("; "))
    }

    /// The 95% interval for the share of careers in which a metric is not 0.
    pub fn nonzero_interval(&self, share: f64) -> (f64, f64) {
        self.careers.map_or((share, share), |careers| interval::wilson(share, careers as f64))
    }
}

impl Figure {
    fn of_total(metric: &Metric, total: &Total, careers: Option<u64>) -> Figure {
        let is_yes_or_no = match metric.key.kind {
            Kind::Ask(_) => true,
            Kind::Outcome(_) => total.max.is_some_and(|max| max <= 1.0),
            _ => false,
        };
        let interval = match careers {
            Some(careers) if is_yes_or_no => Some(interval::wilson(total.mean.mean, careers as f64)),
            _ => total.mean.interval(),
        };
        let unsettled = !is_yes_or_no && careers.is_some_and(|careers| is_unsettled(total, careers as f64));
        Figure { metric: metric.clone(), estimate: Some(total.mean), interval, total: Some(total.clone()), unsettled }
    }

    fn of_ratio(ratio: &Ratio, totals: &[Total], spread: Option<(f64, f64)>, careers: Option<u64>) -> Figure {
        let (top, bottom) = (&totals[ratio.numerator], &totals[ratio.denominator]);
        let (error, covariance) = spread.filter(|(error, _)| error.is_finite()).unzip();
        let estimate = (bottom.mean.mean > 0.0).then(|| Estimate { mean: top.mean.mean / bottom.mean.mean, error });
        let is_rate = matches!(ratio.metric.key.kind, Kind::Rate(_));
        let interval = estimate.and_then(|estimate| match careers {
            Some(careers) if is_rate => Some(interval::rate(estimate, careers as f64 * bottom.nonzero.unwrap_or(1.0))),
            Some(_) if estimate.error != Some(0.0) => interval::fieller(top.mean, bottom.mean, covariance?),
            _ => estimate.interval(),
        });
        let unsettled = !is_rate && careers.is_some_and(|careers| is_unsettled(top, careers as f64));
        Figure { metric: ratio.metric.clone(), estimate, interval, total: None, unsettled }
    }

    pub fn distribution(&self) -> Option<&Distribution> {
        self.total.as_ref()?.distribution.as_ref()
    }

    pub fn percentile(&self, share: f64) -> Option<f64> {
        Some(self.distribution()?.percentile(share))
    }

    /// Adds to its margin, for what its careers cannot show.
    pub fn widen(&mut self, more: f64) {
        self.estimate =
            self.estimate.map(|estimate| estimate.plus(Estimate { mean: 0.0, error: Some(more / interval::Z95) }));
        self.interval = self.interval.map(|(low, high)| (low - more, high + more));
    }
}

/// True if the most extreme career alone makes up much of the variance. Under a light tail its part falls like `log(n)^2 / n`.
fn is_unsettled(total: &Total, careers: f64) -> bool {
    let (Some(min), Some(max)) = (total.min, total.max) else { return false };
    let furthest = (max - total.mean.mean).max(total.mean.mean - min);
    let moves_the_mean = furthest / careers > 1e-3 * total.mean.mean.abs() && furthest > SLACK;
    let part = total.std_dev.map_or(1.0, |std_dev| (furthest / std_dev).powi(2) / careers);
    moves_the_mean && part > (200.0 / careers).max(0.05)
}
