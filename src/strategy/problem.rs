//! A scenario, a goal, and the choices that the player has.

use super::{Goal, Play, Tree};
use crate::compile::{Compiled, Layout, ORDINARY, Purpose, Site, compile, lower};

use crate::error::{Origin, Result};
use crate::lang::Formula;
use crate::metric::{Key, Metric};
use crate::scenario::{Choice, Scenario};
use crate::stats::{Estimate, Summary, Total};
use crate::study::methods::tidy;

#[derive(Clone)]
pub struct Problem {
    /// As he plays it ordinarily, with the goal among its results.
    pub scenario: Scenario,
    pub goal: Goal,
    pub metric: Metric,
    /// With a statement for each choice, and not optimised.
    pub(super) lowered: Compiled,
    /// The choices that he makes as is ordinary.
    held: Vec<Choice>,
}

impl Problem {
    pub fn new(scenario: &Scenario, goal: &Goal) -> Result<Self> {
        let mut scenario = Scenario { play: Default::default(), goal: Some(goal.metric.clone()), ..scenario.clone() };
        goal.add_to(&mut scenario)?;
        let lowered = lower(&scenario, Purpose::Play)?;
        let metric = goal.metric_in(&lowered.layout)?.clone();
        scenario.reports_profit |= lowered.layout.total(&Key::PROFIT).is_some();
        scenario.shows_every_outcome = true;
        Ok(Problem { scenario, goal: goal.clone(), metric, lowered, held: Vec::new() })
    }

    /// The same problem, where he makes only the choices that `is_free` picks.
    pub fn only(&self, is_free: impl Fn(Choice) -> bool) -> Result<Self> {
        let held = self.sites().iter().map(|site| site.choice).filter(|choice| !is_free(*choice));
        let problem = Problem { held: held.chain(self.held.iter().copied()).collect(), ..self.clone() };
        Ok(Problem { lowered: lower(&problem.with_formulas([])?, Purpose::Play)?, ..problem })
    }

    pub fn sites(&self) -> &[Site] {
        &self.lowered.sites
    }

    pub fn layout(&self) -> &Layout {
        &self.lowered.layout
    }

    /// The results, where its outputs have exactly these means.
    pub fn summary(&self, means: &[f64]) -> Result<Summary> {
        let total = |mean: &f64| Total {
            mean: Estimate::exact(tidy(*mean)),
            std_dev: None,
            min: None,
            max: None,
            distribution: None,
            nonzero: None,
        };
        let layout = compile(&self.with_formulas([])?, Purpose::Play)?.layout;
        Summary::new(&layout, None, &means.iter().map(total).collect::<Vec<_>>(), |_| Some((0.0, 0.0)))
    }

    pub fn ordinary_play(&self) -> Play {
        self.sites().iter().map(Tree::ordinary).collect()
    }

    /// The scenario in which he plays like this.
    pub fn playing(&self, play: &Play) -> Result<Scenario> {
        let formulas =
            self.sites().iter().zip(play).map(|(site, tree)| (site.choice, tree.formula(site, &self.scenario.library)));
        let mut formulas: Vec<(Choice, String)> = formulas.collect();
        // A step's own formula says the same as none, unless there is one for the whole career.
        let is_general = |choice: &Choice| matches!(choice, Choice::Decision { step: None, .. });
        let general: Vec<Choice> = formulas.iter().map(|(choice, _)| *choice).filter(is_general).collect();
        formulas.retain(|(choice, text)| text != ORDINARY || general.contains(&choice.anywhere()));
        self.with_formulas(formulas)
    }

    fn with_formulas(&self, formulas: impl IntoIterator<Item = (Choice, String)>) -> Result<Scenario> {
        let mut scenario = self.scenario.clone();
        for (choice, text) in self.held.iter().map(|choice| (*choice, ORDINARY.to_owned())).chain(formulas) {
            scenario.play.insert(choice, Formula::parse(&Origin::file("the play"), "", &text)?);
        }
        Ok(scenario)
    }
}
