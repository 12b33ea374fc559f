//! Metrics that a user works out from the others: `profit - 20 * days`, or `gold per wand.made`.

use std::sync::Arc;

use super::Scenario;
use crate::error::{Origin, Result};
use crate::lang::ast::{ExprKind, Kind};
use crate::lang::{Formula, Scope};

#[derive(Clone, Debug)]
pub struct MetricFormula {
    /// As it was typed.
    pub name: String,
    pub amount: Arc<Formula>,
    /// What the amount is divided by, over all careers.
    pub per: Option<Arc<Formula>>,
}

/// The share and the metric in `p95(gold)`.
pub fn percentile_in(text: &str) -> Option<(f64, &str)> {
    let (percent, name) = text.strip_prefix('p')?.strip_suffix(')')?.split_once('(')?;
    let percent = percent.parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent))?;
    Some((percent / 100.0, name.trim()))
}

impl Scenario {
    /// Adds a row to the results for a formula such as `profit - 20 * days`, or a ratio such as `profit per day`.
    pub fn add_metric(&mut self, metric: &str) -> Result<()> {
        self.add_metrics("metric", [metric])
    }

    /// Makes sure that the results have what a field of the request names. The name of a row is left to be looked up.
    pub(crate) fn add_metrics<T: AsRef<str>>(
        &mut self,
        field: &'static str,
        texts: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        texts.into_iter().try_for_each(|text| self.add_metric_from(&Origin::Field(field), text.as_ref()))
    }

    pub(super) fn add_metric_from(&mut self, origin: &Origin, text: &str) -> Result<()> {
        let text = text.trim();
        let name = percentile_in(text).map_or(text, |(_, name)| name);
        self.reports_profit |= name == "profit";
        let is_known =
            self.metrics.iter().any(|metric| metric.name == name) || self.asks.iter().any(|ask| ask.text() == name);
        if !is_known && !self.could_name_a_row(name) {
            self.metrics.push(self.read_metric(origin, name)?);
        }
        Ok(())
    }

    /// The formula behind a row that was asked for, unless it is a ratio.
    pub(crate) fn formula_named(&self, name: &str) -> Option<&Formula> {
        let formulas =
            self.metrics.iter().filter(|metric| metric.per.is_none()).map(|metric| &metric.amount).chain(&self.asks);
        formulas.map(|formula| &**formula).find(|formula| formula.text() == name)
    }

    fn could_name_a_row(&self, text: &str) -> bool {
        let is_word = |word: &str| word.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let is_state = self.library.items(Kind::State).any(|item| self.library.name(item) == text);
        let is_of_a_step =
            |label: &str| text.strip_prefix(label).and_then(|rest| rest.strip_prefix('.')).is_some_and(is_word);
        !is_state && (text.split('.').all(is_word) || self.plan.iter().any(|step| is_of_a_step(&step.label)))
    }

    pub(crate) fn read_metric(&self, origin: &Origin, text: &str) -> Result<MetricFormula> {
        let side = |text: &str| {
            let formula = Formula::parse(origin, "", text)?;
            if let ExprKind::List(_) = formula.expr.kind {
                return Err(formula
                    .place
                    .error("a comma splits this metric into a list")
                    .hint("write 5,000 as `5000` or `5_000`"));
            }
            Ok(formula)
        };
        let (amount, per) = match Formula::split_at_per(origin, text) {
            Some((_, per)) if per.trim().is_empty() => {
                return Err(origin
                    .place("", text)
                    .error("nothing follows `per`")
                    .hint("write `profit per day`, for example"));
            }
            Some((amount, per)) => (side(amount)?, Some(side(&self.as_plural(per.trim()))?)),
            None => (side(text)?, None),
        };
        Ok(MetricFormula { name: text.into(), amount, per })
    }

    /// `days` for the `day` of `profit per day`.
    fn as_plural(&self, word: &str) -> String {
        let exists = |name: &str| !matches!(self.library.find(Scope::All { first: None }, None, name), Ok(None));
        Some(format!("{word}s")).filter(|plural| exists(plural) && !exists(word)).unwrap_or_else(|| word.into())
    }
}
