//! The sentences of `best`.

use super::outcome::{BestPlay, Certainty, Restriction};
use super::words::{Rule, Teller, question};
use crate::metric::{Account, Kind};
use crate::report::figures;
use crate::scenario::Choice;
use crate::stats::{Estimate, Summary};
use crate::strategy::{Tree, is_same};
use crate::text::{count, list, significant};

impl BestPlay {
    pub fn value_in(&self, summary: &Summary) -> Option<Estimate> {
        summary.estimate_or_zero(&self.problem.metric.key)
    }

    /// A value of the goal, to the digits that a player would say.
    fn bare(&self, value: Estimate) -> String {
        let digits = |value: f64| significant(value, self.digits());
        match (self.problem.metric.is_share(), value.error) {
            (true, Some(0.0)) => format!("{}%", digits(100.0 * value.mean)),
            (true, _) => format!("{}%", figures::mean(value.scaled(100.0))),
            (false, Some(0.0)) => digits(value.mean),
            (false, _) => figures::mean(value),
        }
    }

    /// Three, or as many as it takes to tell best play from ordinary.
    fn digits(&self) -> i32 {
        let values = self.value_in(&self.best).zip(self.ordinary.as_ref().and_then(|ordinary| self.value_in(ordinary)));
        (3..9)
            .find(|digits| values.is_none_or(|(a, b)| significant(a.mean, *digits) != significant(b.mean, *digits)))
            .unwrap_or(3)
    }

    pub fn amount(&self, value: Estimate) -> String {
        self.bare(value) + &self.problem.metric.suffix()
    }

    /// "+12.5 gp", or "+3.1 points" for a share.
    pub fn change(&self, change: Estimate) -> String {
        let (change, unit) = if self.problem.metric.is_share() {
            (change.scaled(100.0), " points".into())
        } else {
            (change, self.problem.metric.suffix())
        };
        match change.error {
            _ if change.mean == 0.0 => "nothing".into(),
            Some(0.0) => format!("{}{}{unit}", if change.mean > 0.0 { "+" } else { "" }, significant(change.mean, 3)),
            _ => figures::change(change) + &unit,
        }
    }

    pub fn headline(&self) -> String {
        let (metric, Some(best)) = (&self.problem.metric, self.value_in(&self.best)) else {
            return format!("`{}` has no value: there is nothing to divide by.", self.problem.metric.name);
        };
        let result = match (&metric.key.kind, &metric.key.step) {
            (Kind::Profit, _) => format!("makes {}", self.amount(best)),
            (Kind::Total(Account::Money), _) => format!("costs {}", self.amount(best)),
            (Kind::Total(Account::Time), _) => format!("takes {}", self.amount(best)),
            (Kind::PerSuccess(Account::Money), Some(step)) => {
                format!("pays {} for a success at `{step}`", self.amount(best))
            }
            (Kind::Ask(condition), _) => format!("has a chance of {} that `{condition}`", self.amount(best)),
            _ => format!("brings `{}` to {}", metric.name, self.amount(best)),
        };
        let with = self.settings.first().map(|(settings, _)| format!(" He chooses {settings}.")).unwrap_or_default();
        match self.ordinary.as_ref().and_then(|ordinary| self.value_in(ordinary)) {
            Some(usual) if is_same(usual.mean, best.mean) && self.best.careers.is_some() => {
                format!("No play was found that beats the ordinary one, which {result}.")
            }
            Some(usual) if is_same(usual.mean, best.mean) => format!("No play beats the ordinary one, which {result}."),
            Some(usual) => format!("Best play {result}, not {}.{with}", self.bare(usual)),
            None => format!("Best play {result}.{with}"),
        }
    }

    pub fn certainty(&self) -> String {
        let seeing = |bound: f64| match bound.is_finite() {
            true => format!("A player who saw everything would get {}.", self.amount(Estimate::exact(bound))),
            false => "A player who saw everything could do better without end.".into(),
        };
        let this = if self.thumb.is_some() && !self.is_ordinary { "The whole play" } else { "This" };
        let measured =
            format!("measured on {} that the search did not see", count(self.best.careers.unwrap_or(0), "career"));
        match self.certainty {
            Certainty::Proved(None) => format!("{this} is the best possible."),
            Certainty::Proved(Some(bound)) => {
                format!("{this} is the best possible with what he knows. {}", seeing(bound))
            }
            Certainty::Bounded(bound) => {
                format!("{this} is the best found with what he knows; its figures are exact. {}", seeing(bound))
            }
            Certainty::Searched => format!("This is the best found by sampling, {measured}."),
            Certainty::FellBack => {
                format!("It is too large to solve exactly, so this is the best found by sampling, {measured}.")
            }
        }
    }

    pub fn teller(&self, site: usize) -> Teller<'_> {
        Teller {
            scenario: &self.problem.scenario,
            site: &self.problem.sites()[site],
            examples: &self.examples[site],
            is_complete: self.best.careers.is_none() && !self.is_thumb(site),
        }
    }

    pub fn is_thumb(&self, site: usize) -> bool {
        self.thumb.as_ref().is_some_and(|thumb| thumb.sites[site])
    }

    /// The question of some sites, with their steps if the same decision has others.
    pub fn heading(&self, sites: &[usize]) -> String {
        let (all, scenario) = (self.problem.sites(), &self.problem.scenario);
        let choice = all[sites[0]].choice.anywhere();
        let step_of = |site: &usize| match all[*site].choice {
            Choice::Decision { step: Some(step), .. } => format!("`{}`", scenario.plan[step].label),
            _ => "the plan's conditions".into(),
        };
        let is_everywhere = all.iter().filter(|site| site.choice.anywhere() == choice).count() == sites.len();
        let place =
            if is_everywhere { String::new() } else { format!(", in {}", list(sites.iter().map(step_of), "and")) };
        format!("{}{place}", question(scenario, choice))
    }

    /// The rules of each site. Sites of one decision that have the same are told together.
    pub fn advice(&self) -> Vec<(Vec<usize>, Vec<Rule>)> {
        let (sites, mut advice) = (self.problem.sites(), Vec::<(Vec<usize>, Vec<Rule>)>::new());
        for (site, tree) in self.play.iter().enumerate().filter(|_| !self.is_ordinary) {
            let rules = self.teller(site).rules(tree);
            match advice
                .iter_mut()
                .find(|(told, own)| sites[told[0]].choice.anywhere() == sites[site].choice.anywhere() && *own == rules)
            {
                Some((told, _)) => told.push(site),
                None => advice.extend((!rules.is_empty()).then_some((vec![site], rules))),
            }
        }
        advice.sort_by_key(|(told, _)| self.play[told[0]] == Tree::ordinary(&sites[told[0]]));
        advice
    }

    pub fn restriction(&self, Restriction { site, option }: Restriction) -> String {
        let site = &self.problem.sites()[site];
        let answer = &site.answers[usize::from(option)].words;
        match site.choice {
            Choice::Menu => format!("without {answer}"),
            Choice::Decision { item, .. } => {
                format!("{}: always {answer}", self.problem.scenario.library.name(item).replace('_', " "))
            }
        }
    }
}
