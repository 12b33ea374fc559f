//! The figures of one run, whichever engine found them.

use rustc_hash::FxHashMap;

use super::Distribution;
use super::interval::{self, Estimate};
use crate::compile::{Layout, MetricKind, RatioKind, StepLayout};
use crate::error::{Error, Result};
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

/// One row of a summary: a metric, or a ratio of two.
#[derive(Clone, Debug)]
pub struct Figure {
    pub name: String,
    /// `None` for a ratio.
    pub kind: Option<MetricKind>,
    /// Whether it is a share, to be shown as a percentage.
    pub is_share: bool,
    /// `None` for a ratio with nothing to divide by.
    pub estimate: Option<Estimate>,
    pub interval: Option<(f64, f64)>,
    pub total: Option<Total>,
    /// A few careers outweigh the rest, so the mean and its error cannot be trusted.
    pub unsettled: bool,
}

/// A figure as a row of `summary.csv`, which takes far less room.
pub struct Row {
    pub name: String,
    /// The mean, the standard error and deviation, the minimum, six percentiles and the maximum; NaN where there is none.
    pub values: [f64; 11],
}

impl Row {
    pub fn of_mean(name: &str, estimate: Option<Estimate>) -> Row {
        Row::of(&Figure {
            name: name.into(),
            kind: None,
            is_share: false,
            estimate,
            interval: None,
            total: None,
            unsettled: false,
        })
    }

    pub fn of(figure: &Figure) -> Row {
        let (estimate, total) = (figure.estimate, figure.total.as_ref());
        let [p5, p25, p50, p75, p95, p99] = [0.05, 0.25, 0.5, 0.75, 0.95, 0.99].map(|share| figure.percentile(share));
        let (mean, error) = (estimate.map(|estimate| estimate.mean), estimate.and_then(|estimate| estimate.error));
        let (std_dev, min, max) = total.map_or((None, None, None), |total| (total.std_dev, total.min, total.max));
        Row {
            name: figure.name.clone(),
            values: [mean, error, std_dev, min, p5, p25, p50, p75, p95, p99, max]
                .map(|value| value.unwrap_or(f64::NAN)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Summary {
    /// `None` if the figures are exact.
    pub careers: Option<u64>,
    /// The probability that the exact engine did not follow.
    pub left_out: f64,
    pub figures: Vec<Figure>,
    /// Each figure's position, by its name.
    positions: FxHashMap<String, usize>,
    /// The mean of each of the program's outputs, named or not.
    pub output_means: Vec<f64>,
    pub steps: Vec<StepLayout>,
    /// Each step that was ever unable, the reason, and how often in a career.
    pub unable: Vec<(String, String, f64)>,
}

impl Summary {
    /// `ratio` gives a ratio's standard error and the covariance of its two means.
    pub fn new(
        layout: &Layout,
        careers: Option<u64>,
        totals: &[Total],
        ratio: impl Fn(usize, usize) -> Option<(f64, f64)>,
    ) -> Result<Summary> {
        let mut figures = Vec::new();
        for metric in &layout.metrics {
            let total = &totals[metric.output];
            if !total.mean.mean.is_finite() {
                if metric.kind == MetricKind::Final {
                    continue;
                }
                return Err(Error::new(format!("`{}` grows too large to be averaged", metric.name)));
            }
            let is_share = metric.kind == MetricKind::Ask;
            let is_counted = is_share || metric.kind == MetricKind::Outcome && total.max.is_some_and(|max| max <= 1.0);
            let interval = match careers.filter(|_| is_counted) {
                Some(careers) => Some(interval::wilson(total.mean.mean, careers as f64)),
                None => total.mean.interval(),
            };
            let unsettled = !is_counted && careers.is_some_and(|careers| is_unsettled(total, careers as f64));
            figures.push(Figure {
                name: metric.name.clone(),
                kind: Some(metric.kind),
                is_share,
                estimate: Some(total.mean),
                interval,
                total: Some(total.clone()),
                unsettled,
            });
        }
        for row in &layout.ratios {
            let (top, bottom) = (&totals[row.numerator], &totals[row.denominator]);
            let spread = ratio(row.numerator, row.denominator).filter(|(error, _)| error.is_finite());
            let estimate = (bottom.mean.mean > 0.0)
                .then(|| Estimate { mean: top.mean.mean / bottom.mean.mean, error: spread.map(|(error, _)| error) });
            let is_share = row.kind == RatioKind::Rate;
            let interval = estimate.and_then(|estimate| match careers {
                Some(careers) if is_share => {
                    Some(interval::rate(estimate, careers as f64 * bottom.nonzero.unwrap_or(1.0)))
                }
                Some(_) if estimate.error != Some(0.0) => interval::fieller(top.mean, bottom.mean, spread?.1),
                _ => estimate.interval(),
            });
            let unsettled = !is_share && careers.is_some_and(|careers| is_unsettled(top, careers as f64));
            figures.push(Figure {
                name: row.name.clone(),
                kind: None,
                is_share,
                estimate,
                interval,
                total: None,
                unsettled,
            });
        }
        let reasons = layout.steps.iter().flat_map(|step| {
            step.reasons.iter().map(|(reason, output)| (step.label.clone(), reason.clone(), totals[*output].mean.mean))
        });
        Ok(Summary {
            careers,
            left_out: 0.0,
            positions: figures
                .iter()
                .enumerate()
                .rev()
                .map(|(position, figure)| (figure.name.clone(), position))
                .collect(),
            figures,
            output_means: totals.iter().map(|total| total.mean.mean).collect(),
            steps: layout.steps.clone(),
            unable: reasons.filter(|(.., times)| *times > 0.0).collect(),
        })
    }

    pub fn figure(&self, name: &str) -> Option<&Figure> {
        self.positions.get(name).map(|position| &self.figures[*position])
    }

    pub fn mark_unsettled(&mut self, name: &str) {
        if let Some(position) = self.positions.get(name) {
            self.figures[*position].unsettled = true;
        }
    }

    /// Adds to a figure's margin, for what its careers cannot show.
    pub fn widen(&mut self, name: &str, more: f64) {
        let Some(figure) = self.positions.get(name).map(|position| &mut self.figures[*position]) else { return };
        figure.estimate =
            figure.estimate.map(|estimate| estimate.plus(Estimate { mean: 0.0, error: Some(more / interval::Z95) }));
        figure.interval = figure.interval.map(|(low, high)| (low - more, high + more));
    }

    /// The steps that were ever unable, each with its commonest reason.
    pub fn inability(&self) -> Option<String> {
        let of_step = |step: &StepLayout| {
            let reasons = self.unable.iter().filter(|(label, ..)| *label == step.label);
            let (_, reason, _) = reasons.max_by(|a, b| a.2.total_cmp(&b.2))?;
            let ever_tries = self.mean(&format!("{}.tries", step.label)) > 0.0;
            Some(format!("`{}` is {}unable: {reason}", step.label, if ever_tries { "sometimes " } else { "" }))
        };
        (!self.unable.is_empty()).then(|| self.steps.iter().filter_map(of_step).collect::<Vec<_>>().join("; "))
    }

    pub fn of_step(&self, step: &StepLayout, what: &str) -> Option<&Figure> {
        self.figure(&format!("{}.{what}", step.label))
    }

    /// The mean of a metric; one that the plan cannot change is 0.
    pub fn mean(&self, name: &str) -> f64 {
        self.figure(name).and_then(|figure| figure.estimate).map_or(0.0, |estimate| estimate.mean)
    }

    /// How often a step succeeds in a career.
    pub fn successes(&self, step: &StepLayout) -> f64 {
        step.successes().fold(0.0, |sum, name| sum + self.mean(&format!("{}.{name}", step.label)))
    }

    /// Why nothing happened, if every step that ran was unable.
    pub fn why_nothing_happened(&self) -> Option<String> {
        let tried =
            self.figures.iter().any(|figure| figure.kind == Some(MetricKind::Tries) && self.mean(&figure.name) > 0.0);
        let reasons: Vec<String> =
            self.unable.iter().map(|(step, reason, _)| format!("`{step}` is unable: {reason}")).collect();
        (!tried && !reasons.is_empty()).then(|| reasons.join("; "))
    }

    /// The 95% interval for the share of careers in which a metric is not 0.
    pub fn nonzero_interval(&self, share: f64) -> (f64, f64) {
        self.careers.map_or((share, share), |careers| interval::wilson(share, careers as f64))
    }
}

impl Figure {
    pub fn percentile(&self, share: f64) -> Option<f64> {
        Some(self.total.as_ref()?.distribution.as_ref()?.percentile(share))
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
