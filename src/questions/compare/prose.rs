//! Verdicts and findings in words.

use super::findings::{Aspect, Finding};
use super::study::{Comparison, Contest, Judged, Worth};
use super::verdict::{Ruling, Verdict};
use crate::lang::Terms;
use crate::report::figures::{self, GAP, rough_percent};
use crate::scenario::{Over, Step};
use crate::stats::Estimate;
use crate::text::{capitalised, list, number, rough, significant};

const MOST_STRETCHES: usize = 6;

pub fn ruling(Verdict { ruling, close_call, .. }: &Verdict) -> String {
    format!("{}{}", ruling.words(), if *close_call { " (a close call)" } else { "" })
}

impl Contest {
    pub fn name_of(&self, comparison: &Comparison) -> String {
        Over::describe(&self.overs, &comparison.combination)
    }

    /// "too generous at level=9 to 12; balanced at level=13 to 20".
    pub fn ruling_along(&self, comparisons: &[Comparison], variant: usize) -> String {
        if self.overs.is_empty() {
            return ruling(&comparisons[0].variants[variant].verdict);
        }
        let ruling_at = |comparison: &Comparison| comparison.variants[variant].verdict.ruling;
        let mut parts = Vec::new();
        for stretch in comparisons.chunk_by(|a, b| ruling_at(a) == ruling_at(b)) {
            if parts.len() == MOST_STRETCHES {
                parts.push("and so on".into());
                break;
            }
            let end = match (stretch, &self.overs[..]) {
                ([_, .., last], [over]) => format!(" to {}", over.values[last.combination[0]].text()),
                ([_, .., last], _) => format!(" to {}", self.name_of(last)),
                _ => String::new(),
            };
            parts.push(format!("{} at {}{end}", ruling_at(&stretch[0]).words(), self.name_of(&stretch[0])));
        }
        parts.join("; ")
    }

    /// "making one good wand at level 11".
    pub fn subject(&self, comparison: &Comparison) -> String {
        let base = &self.base;
        let is_one_success = |step: &Step| {
            let until = step.until.iter().map(|(name, _)| name.as_str());
            !base.repeats() && step.times.is_none() && until.eq(base.library.successes(step.activity))
        };
        let what = match (&base.plan[..], base.last_day()) {
            ([step], _) if is_one_success(step) && base.library.makes_items(step.activity) => {
                format!("making one good {}", step.label)
            }
            ([step], _) if is_one_success(step) => format!("one success at `{}`", step.label),
            (_, Some(days)) => format!("the plan of \"{}\" over {} {}", base.title, number(days), self.terms.time_unit),
            (_, None) => format!("the plan of \"{}\"", base.title),
        };
        let what = match comparison.level {
            Some(level) => format!("{what} at {} {}", self.terms.level, number(level)),
            None => what,
        };
        self.player.iter().fold(what, |what, player| format!("{what}, with each side {}", player.goal.played()))
    }

    /// Why a variant has its ruling, in a sentence.
    pub fn cause(&self, comparison: &Comparison, variant: usize) -> String {
        let Judged { side, verdict, why_not, .. } = &comparison.variants[variant];
        let weightiest = |sign: f64| {
            let finding = verdict.grounds().find(|finding| finding.gain.mean * sign > 0.0);
            finding.map(|finding| finding.in_words(&self.terms)).unwrap_or_default()
        };
        let sentence = match (verdict.ruling, &comparison.base, side) {
            (_, Err(error), Err(_)) | (_, Err(_), Err(error)) if error.is_pump() => {
                format!("it cannot be judged beside {error}")
            }
            (_, _, Err(error)) if error.is_pump() => format!("it makes {error}"),
            (_, Err(error), _) if error.is_pump() => format!("it puts an end to {error}"),
            (_, Err(error), Err(_)) => format!("neither side can succeed: {error}"),
            (Ruling::Unknown, Err(error), _) | (Ruling::Unknown, _, Err(error)) => {
                format!("a career fails: {}", error.brief())
            }
            (_, _, Err(error)) => format!("with this change he never succeeds: {error}"),
            (_, Err(error), _) => format!("he succeeds only with this change; without it, {error}"),
            (Ruling::NoEffect, ..) if why_not.is_empty() => {
                "every career comes out the same: none gets far enough for the change to matter, or nothing is changed"
                    .into()
            }
            (Ruling::NoEffect, ..) => format!("every career comes out the same: {}", list(why_not, "and")),
            (Ruling::TooGenerous, ..) => weightiest(1.0),
            (Ruling::TooHarsh, ..) => weightiest(-1.0),
            (Ruling::TradeOff, ..) => format!("{}; but {}", weightiest(1.0), weightiest(-1.0)),
            _ => self.why_balanced(verdict),
        };
        capitalised(&sentence) + "."
    }

    fn why_balanced(&self, verdict: &Verdict) -> String {
        let largest = match verdict.grounds().find(|finding| finding.gain.mean.abs() > 1e-9) {
            Some(finding) => format!("the largest change: {}", finding.in_words(&self.terms)),
            None => format!("no success costs more or less, and no more tries are {}", self.terms.flawed),
        };
        if verdict.ledgers.is_empty() {
            return largest;
        }
        let moved = verdict.ledgers.iter().take(3).map(|(name, change)| {
            format!("`{name}` goes from {} to {}", rough(change.old.mean, 3), rough(change.new.mean, 3))
        });
        format!("{largest}. But {}", list(moved, "and"))
    }

    pub fn worth_in_words(&self, comparison: &Comparison, Worth { step, levels }: &Worth) -> Option<String> {
        let Terms { money, level, .. } = &self.terms;
        let to_a_tenth = |value: f64| significant((value * 10.0).round() / 10.0, 3);
        let amount = match to_a_tenth(levels.abs()).as_str() {
            "0" => format!("less than a tenth of a {level}"),
            "1" => format!("about 1 {level}"),
            amount => format!("about {amount} {level}s"),
        };
        let matching = to_a_tenth(comparison.level? + levels);
        let verb = if *levels > 0.0 { "is worth" } else { "sets him back" };
        Some(format!(
            "In {money} it {verb} {amount}: without it, a success at `{step}` costs the same at {level} {matching}."
        ))
    }
}

impl Aspect {
    pub fn name(self, terms: &Terms) -> String {
        match self {
            Aspect::Cost | Aspect::Success => format!("{} per success", terms.money),
            Aspect::Time => format!("{} per success", terms.time),
            Aspect::Flaws => format!("{} tries", terms.flawed),
            Aspect::Yield => "successes".into(),
            Aspect::ProfitPerDay => format!("profit a {}", terms.one_time_unit()),
            Aspect::Profit => "profit a career".into(),
        }
    }
}

impl Finding {
    pub fn name(&self, terms: &Terms) -> String {
        let aspect = self.aspect.name(terms);
        if self.step.is_empty() { aspect } else { format!("{}: {aspect}", self.step) }
    }

    /// Where both sides spend nothing, or have no flawed items, there is nothing to tell.
    pub fn is_telling(&self) -> bool {
        self.aspect != Aspect::Success && (self.base.mean != 0.0 || self.variant.mean != 0.0)
    }

    /// "a good wand costs 18% less: 5,210 gp, not 6,350".
    fn in_words(&self, terms: &Terms) -> String {
        let Terms { coin, time_unit, flawed, .. } = terms;
        let (step, is_less) = (&self.step, self.variant.mean < self.base.mean);
        let thing = if self.makes_items { format!("a good {step}") } else { format!("a success at `{step}`") };
        let shown = |estimate: Estimate| {
            if estimate.margin() > 1e-4 * estimate.mean.abs() {
                figures::mean(estimate)
            } else {
                rough(estimate.mean, 4)
            }
        };
        let (old, new) = (shown(self.base), shown(self.variant));
        let by = match self.base.mean {
            0.0 => String::new(),
            base => format!("{} ", rough_percent(((self.variant.mean - base) / base).abs())),
        };
        match self.aspect {
            Aspect::Cost => {
                format!("{thing} costs {by}{}: {new} {coin}, not {old}", if is_less { "less" } else { "more" })
            }
            Aspect::Time => {
                format!(
                    "{thing} takes {by}{}: {new} {time_unit}, not {old}",
                    if is_less { "less time" } else { "longer" }
                )
            }
            Aspect::Flaws => {
                let (old, new) = (rough_percent(self.base.mean), rough_percent(self.variant.mean));
                format!("{new} of the tries at `{step}` are {flawed}, not {old}")
            }
            Aspect::Yield => format!("`{step}` succeeds {new} times in a career, not {old}"),
            Aspect::ProfitPerDay => format!("the profit is {new} {coin} a {}, not {old}", terms.one_time_unit()),
            Aspect::Profit => format!("the profit is {new} {coin} a career, not {old}"),
            Aspect::Success if self.gain.mean > 0.0 => format!("`{step}` succeeds only with this change"),
            Aspect::Success => format!("`{step}` no longer succeeds at all"),
        }
    }

    /// "-18%", or "+2 points".
    pub fn size(&self) -> String {
        let (old, new) = (self.base.mean, self.variant.mean);
        let signed = |value: f64| {
            format!("{}{}", if value > 0.0 { "+" } else { "" }, significant((value * 1e6).round() / 1e6, 2))
        };
        match self.aspect {
            Aspect::Flaws => {
                let points = signed(100.0 * (new - old));
                format!("{points} point{}", if points.trim_start_matches(['+', '-']) == "1" { "" } else { "s" })
            }
            _ if old == 0.0 || self.aspect == Aspect::Success => GAP.into(),
            _ => format!("{}%", signed(100.0 * (new - old) / old.abs())),
        }
    }
}
