//! A metric as studies name it: a row of the summary, or a percentile such as `p95(gold)`.

use crate::compile::{Layout, MetricKind};
use crate::error::{Error, Result};
use crate::scenario::Scenario;
use crate::stats::{Estimate, Summary};

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// As it was typed.
    pub name: String,
    pub metric: String,
    pub percentile: Option<f64>,
}

impl Measure {
    pub fn new(name: &str) -> Self {
        let name = name.trim();
        let percentile = name.strip_prefix('p').and_then(|rest| rest.strip_suffix(')')?.split_once('('));
        match percentile.and_then(|(share, metric)| {
            Some((share.parse::<f64>().ok().filter(|share| (0.0..=100.0).contains(share))?, metric))
        }) {
            Some((share, metric)) => {
                Measure { name: name.into(), metric: metric.trim().into(), percentile: Some(share / 100.0) }
            }
            None => Self::mean_of(name),
        }
    }

    pub fn mean_of(metric: &str) -> Self {
        Measure { name: metric.into(), metric: metric.into(), percentile: None }
    }

    /// What a success of the last step costs.
    pub fn default_for(scenario: &Scenario) -> Self {
        Self::new(&scenario.plan.last().map_or("value".into(), |step| format!("{}.gold_per_success", step.label)))
    }

    /// Refuses a name that none of these results have.
    pub fn check<'l>(&self, layouts: impl Iterator<Item = &'l Layout> + Clone) -> Result<()> {
        let has_percentiles =
            |layout: &Layout| layout.metric(&self.metric).is_some_and(|metric| metric.kind != MetricKind::Share);
        if !layouts.clone().flat_map(Layout::names).any(|name| name == self.metric) {
            return Err(Error::new(format!("the results have no metric `{}`", self.metric))
                .suggest(&self.metric, layouts.flat_map(Layout::names)));
        }
        if self.percentile.is_some() && !{ layouts }.any(has_percentiles) {
            return Err(Error::new(format!("`{}` has a mean, but no percentiles", self.metric)));
        }
        Ok(())
    }

    /// A total that the plan cannot change is 0. A sampled percentile has no error.
    pub fn of(&self, summary: &Summary) -> Option<Estimate> {
        let Some(figure) = summary.figure(&self.metric) else {
            let is_total =
                !self.metric.starts_with("final.") && !self.metric.ends_with("_per_success") && self.metric != "profit";
            return is_total.then_some(Estimate::exact(0.0));
        };
        match self.percentile {
            Some(share) => {
                Some(Estimate { mean: figure.percentile(share)?, error: summary.careers.is_none().then_some(0.0) })
            }
            None => figure.estimate,
        }
    }

    pub fn is_share(&self) -> bool {
        self.metric.ends_with("_rate")
    }
}
