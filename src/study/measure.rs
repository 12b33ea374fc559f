//! What a study watches: the mean of a metric, or one of its percentiles.

use crate::compile::Layout;
use crate::error::{Error, Result};
use crate::metric::{Key, Metric};
use crate::scenario::percentile_in;
use crate::stats::{Estimate, Summary};

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// As it was typed.
    pub name: String,
    pub metric: Metric,
    pub percentile: Option<f64>,
}

/// The metric that a user means by `name`, in the first of these results that has it.
pub fn metric_named<'l>(name: &str, layouts: &[&'l Layout]) -> Result<&'l Metric> {
    let metrics = || layouts.iter().flat_map(|layout| layout.metrics());
    metrics().find(|metric| metric.name == name).ok_or_else(|| {
        Error::new(format!("the results have no metric `{name}`")).suggest(name, metrics().map(|metric| &metric.name))
    })
}

impl Measure {
    /// Reads a metric's name, or a percentile such as `p95(gold)`.
    pub fn named(text: &str, layouts: &[&Layout]) -> Result<Self> {
        let text = text.trim();
        let Some((share, name)) = percentile_in(text) else {
            return metric_named(text, layouts).map(Self::mean_of);
        };
        let metric = metric_named(name, layouts)?;
        if !metric.key.kind.has_percentiles() {
            return Err(Error::new(format!("`{name}` has a mean, but no percentiles")));
        }
        Ok(Measure { name: text.into(), metric: metric.clone(), percentile: Some(share) })
    }

    pub fn all_named(texts: &[String], layouts: &[&Layout]) -> Result<Vec<Self>> {
        texts.iter().map(|text| Self::named(text, layouts)).collect()
    }

    pub fn mean_of(metric: &Metric) -> Self {
        Measure { name: metric.name.clone(), metric: metric.clone(), percentile: None }
    }

    pub fn key(&self) -> &Key {
        &self.metric.key
    }

    /// Whether it takes the whole distribution of this metric.
    pub fn needs_distribution(&self, key: &Key) -> bool {
        self.percentile.is_some() && self.key() == key
    }

    /// A sampled percentile has no error.
    pub fn of(&self, summary: &Summary) -> Option<Estimate> {
        match (self.percentile, summary.figure(self.key())) {
            (Some(share), Some(figure)) => {
                Some(Estimate { mean: figure.percentile(share)?, error: summary.careers.is_none().then_some(0.0) })
            }
            _ => summary.estimate_or_zero(self.key()),
        }
    }

    pub fn is_share(&self) -> bool {
        self.metric.is_share()
    }
}
