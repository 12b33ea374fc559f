//! What a program's outputs mean: the rows of a summary.

use std::sync::Arc;

use crate::lang::{Product, Terms};
use crate::metric::{Key, Kind, Metric};
use crate::program::Operand;

/// The outcome of a try that a `require` stops.
pub const UNABLE: &str = "unable";

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub totals: Vec<Reported>,
    pub ratios: Vec<Ratio>,
    pub steps: Vec<StepLayout>,
    pub terms: Terms,
    pub limits: Limits,
}

/// What it takes to tell that a career does not go as its plan suggests.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// Its `days`, unless a deadline holds him to them.
    pub soft_end: Option<f64>,
    /// The output with the money that reaches him from outside the plan, and what its rulebook says of that.
    pub rescue: Option<(usize, String)>,
}

/// A number that each career has.
#[derive(Clone, Debug)]
pub struct Reported {
    pub metric: Metric,
    pub output: usize,
    /// The metric is left out if it always ends on this value, since the plan cannot change it.
    pub unchanged: Option<f64>,
}

/// One total over all careers, divided by another.
#[derive(Clone, Debug)]
pub struct Ratio {
    pub metric: Metric,
    pub numerator: usize,
    pub denominator: usize,
}

#[derive(Clone, Debug)]
pub struct StepLayout {
    pub label: Arc<str>,
    /// Each outcome but `unable`.
    pub outcomes: Vec<OutcomeLayout>,
    /// Why the step can end as `unable`, and the output that counts each reason.
    pub reasons: Vec<(String, usize)>,
    /// The output that counts the successes which had a flawed item on their way, if that was asked for.
    pub after_flawed: Option<usize>,
    /// Whether the step takes in money.
    pub earns: bool,
}

#[derive(Clone, Debug)]
pub struct OutcomeLayout {
    pub name: String,
    pub is_success: bool,
    pub product: Option<Product>,
}

impl StepLayout {
    pub fn key(&self, kind: Kind) -> Key {
        Key { step: Some(Arc::clone(&self.label)), kind }
    }

    /// The count of the times that it could not be tried.
    pub fn unable(&self) -> Key {
        self.key(Kind::Outcome(UNABLE.into()))
    }

    /// The counts of the outcomes that are a success.
    pub fn successes(&self) -> impl Iterator<Item = Key> {
        self.outcomes
            .iter()
            .filter(|outcome| outcome.is_success)
            .map(|outcome| self.key(Kind::Outcome(outcome.name.clone())))
    }

    pub fn outcomes_that_are(&self, product: Product) -> impl Iterator<Item = &OutcomeLayout> {
        self.outcomes.iter().filter(move |outcome| outcome.product == Some(product))
    }

    pub fn makes_items(&self) -> bool {
        self.outcomes_that_are(Product::Sound).next().is_some()
    }
}

impl Layout {
    pub(super) fn drop_unchanged(&mut self, outputs: &[Operand]) {
        self.totals.retain(|total| {
            outputs[total.output].constant().is_none_or(|value| value.is_finite() && Some(value) != total.unchanged)
        });
    }

    pub fn total(&self, key: &Key) -> Option<&Reported> {
        self.totals.iter().find(|total| total.metric.key == *key)
    }

    pub fn ratio(&self, key: &Key) -> Option<&Ratio> {
        self.ratios.iter().find(|ratio| ratio.metric.key == *key)
    }

    /// A total's output, or a ratio's two.
    pub fn outputs_of(&self, key: &Key) -> Option<Vec<usize>> {
        match self.total(key) {
            Some(total) => Some(vec![total.output]),
            None => self.ratio(key).map(|ratio| vec![ratio.numerator, ratio.denominator]),
        }
    }

    /// The totals, and then the ratios.
    pub fn metrics(&self) -> impl Iterator<Item = &Metric> + Clone {
        self.totals.iter().map(|total| &total.metric).chain(self.ratios.iter().map(|ratio| &ratio.metric))
    }

    pub fn metric(&self, key: &Key) -> Option<&Metric> {
        self.metrics().find(|metric| metric.key == *key)
    }

    /// What an outcome's count puts on the market.
    pub fn product(&self, key: &Key) -> Option<Product> {
        let Kind::Outcome(name) = &key.kind else { return None };
        let step = self.steps.iter().find(|step| Some(&step.label) == key.step.as_ref())?;
        step.outcomes.iter().find(|outcome| outcome.name == *name)?.product
    }
}
