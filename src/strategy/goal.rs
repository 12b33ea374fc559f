//! What the player is after.

use crate::compile::{Layout, Purpose, lower};
use crate::engine::play::Objective;
use crate::error::{Error, Origin, Result};
use crate::metric::{Account, Good, Key, Kind, Metric};
use crate::scenario::{Scenario, percentile_in};
use crate::study::metric_named;

#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    /// A metric, as a user names it.
    pub metric: String,
    pub wants: Good,
}

impl Goal {
    pub fn new(metric: &str, wants: Good) -> Result<Self> {
        let goal = Goal { metric: metric.trim().into(), wants };
        let place = Origin::Field(goal.field()).place("", &goal.metric);
        match percentile_in(&goal.metric) {
            _ if goal.metric.is_empty() => {
                Err(place.error("the goal is empty").hint("name a metric, such as `profit`"))
            }
            Some((_, name)) => Err(place
                .error("a percentile cannot be a goal")
                .hint(format!("aim at a chance instead, such as that of `{name} <= 5000`"))),
            None => Ok(goal),
        }
    }

    /// The most profit if any of these plans can earn, and otherwise the cheapest success of the first one's last step.
    pub fn usual<'s>(scenarios: impl IntoIterator<Item = &'s Scenario>) -> Result<Self> {
        let layout = |scenario: &Scenario| {
            Ok(lower(&Scenario { play: Default::default(), ..scenario.clone() }, Purpose::Play)?.layout)
        };
        let layouts = scenarios.into_iter().map(layout).collect::<Result<Vec<Layout>>>()?;
        let cost = || {
            let layout = layouts.first()?;
            layout.metric(&layout.steps.last()?.key(Kind::PerSuccess(Account::Money)))
        };
        let metric = layouts.iter().find_map(|layout| layout.metric(&Key::PROFIT)).or_else(cost);
        metric
            .map(|metric| Goal { metric: metric.name.clone(), wants: metric.good })
            .ok_or_else(|| Error::new("the target has no plan to play"))
    }

    /// "the most `profit`".
    pub fn in_words(&self) -> String {
        format!("the {} `{}`", if self.wants == Good::More { "most" } else { "least" }, self.metric)
    }

    /// "played for the most `profit`".
    pub fn played(&self) -> String {
        format!("played for {}", self.in_words())
    }

    pub fn sign(&self) -> f64 {
        self.wants.sign()
    }

    fn field(&self) -> &'static str {
        if self.wants == Good::More { "max" } else { "min" }
    }

    /// Makes sure that the scenario's results have the goal.
    pub fn add_to(&self, scenario: &mut Scenario) -> Result<()> {
        scenario.add_metrics(self.field(), [&self.metric])
    }

    pub fn metric_in<'l>(&self, layout: &'l Layout) -> Result<&'l Metric> {
        metric_named(&self.metric, &[layout])
            .map_err(|error| error.at(Origin::Field(self.field()).place("", &self.metric)))
    }

    /// The goal among a program's outputs.
    pub fn objective(&self, layout: &Layout) -> Result<Objective> {
        let (outputs, sign) = (layout.outputs_of(&self.metric_in(layout)?.key).unwrap_or_default(), self.sign());
        Ok(Objective { gain: outputs[0], per: outputs.get(1).copied(), sign })
    }
}
