//! `compare`: variants against a base, each with a verdict.

use rayon::prelude::*;

use super::Measure;
use super::levels::Levels;
use super::paired::{Side, measure};
use super::run::{check_scenario, purpose, why_unread};
use super::verdict::{Aspect, PROFIT_PER_DAY, Ruling, Verdict, judge};
use crate::compile::{Compiled, Ratio, RatioKind, compile};
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::scenario::{Cell, Method, Over, Scenario, Variant};

pub struct Question {
    pub base: Scenario,
    pub variants: Vec<Variant>,
    pub overs: Vec<Over>,
    /// Percentiles to compare as well.
    pub measures: Vec<Measure>,
    pub tolerance: f64,
    pub method: Method,
}

/// The comparison at one value of `--over`, or the only one.
pub struct Comparison {
    pub cell: Cell,
    pub base: Side,
    /// The character's level, if the plan reads it.
    pub level: Option<f64>,
    pub variants: Vec<Judged>,
}

pub struct Judged {
    pub side: Side,
    pub verdict: Verdict,
    /// Why nothing changed, where that is known.
    pub why_not: Vec<String>,
    /// The step whose cost was matched, and the change in level that matches it.
    pub levels: Option<(String, f64)>,
}

pub fn compare(question: &Question, progress: &Progress) -> Result<Vec<Comparison>> {
    let labels = |scenario: &Scenario| scenario.plan.iter().map(|step| step.label.clone()).collect::<Vec<_>>();
    if let Some(stranger) = question
        .variants
        .iter()
        .find(|variant| !labels(&variant.scenario).iter().any(|label| labels(&question.base).contains(label)))
    {
        return Err(Error::new(format!("`{}` has no step in common with the target", stranger.name))
            .hint("steps are matched by label, so give them the same `name`"));
    }
    let scenarios: Vec<&Scenario> =
        std::iter::once(&question.base).chain(question.variants.iter().map(|variant| &variant.scenario)).collect();
    scenarios.iter().try_for_each(|scenario| check_scenario(scenario))?;
    let at = |cell: Cell| {
        let scenarios =
            scenarios.iter().map(|scenario| scenario.at(&question.overs, &cell)).collect::<Result<Vec<_>>>()?;
        compare_at(question, scenarios, cell, progress)
    };
    let comparisons: Vec<Comparison> = Over::cells(&question.base, &question.overs)?
        .into_par_iter()
        .map(at)
        .collect::<Vec<_>>()
        .into_iter()
        .collect::<Result<_>>()?;
    let sides = || {
        comparisons.iter().flat_map(|comparison| {
            std::iter::once(&comparison.base).chain(comparison.variants.iter().map(|judged| &judged.side))
        })
    };
    match sides().find_map(|side| side.as_ref().err()) {
        Some(error) if sides().all(Result::is_err) => Err(error.clone()),
        _ => Ok(comparisons),
    }
}

/// If any side earns, all report a profit, and a profit per day.
fn compile_alike(scenarios: &mut [Scenario], method: &Method) -> Result<Vec<Compiled>> {
    let programs: Vec<_> = scenarios.par_iter().map(|scenario| compile(scenario, purpose(method))).collect();
    let mut programs = programs.into_iter().collect::<Result<Vec<_>>>()?;
    let any_earns = programs.iter().any(|compiled| compiled.layout.metric("profit").is_some());
    for (scenario, compiled) in scenarios.iter_mut().zip(&mut programs).filter(|_| any_earns) {
        if compiled.layout.metric("profit").is_none() {
            *compiled = compile(&Scenario { reports_profit: true, ..scenario.clone() }, purpose(method))?;
        }
        if let (Some(profit), Some(days)) = (compiled.layout.metric("profit"), compiled.layout.metric("days")) {
            let ratio = Ratio {
                name: PROFIT_PER_DAY.into(),
                kind: RatioKind::Amount,
                numerator: profit.output,
                denominator: days.output,
            };
            compiled.layout.ratios.push(ratio);
        }
    }
    Ok(programs)
}

fn compare_at(
    question: &Question,
    mut scenarios: Vec<Scenario>,
    cell: Cell,
    progress: &Progress,
) -> Result<Comparison> {
    let programs = compile_alike(&mut scenarios, &question.method)?;
    question.measures.iter().try_for_each(|measure| measure.check(programs.iter().map(|compiled| &compiled.layout)))?;
    let everything: Vec<Measure> = programs
        .iter()
        .flat_map(|compiled| compiled.layout.names())
        .map(Measure::new)
        .chain(question.measures.iter().cloned())
        .collect();
    let mut sides =
        measure(&scenarios[0], &programs.iter().collect::<Vec<_>>(), &question.method, Some(&everything), progress)?;
    let base = sides.remove(0);
    let summary = base.as_ref().ok().map(|base| &base.summary);
    let mut levels = Levels::of(&scenarios[0], &programs[0], summary, &question.method, progress);
    let judged = |((side, scenario), compiled): ((Side, &Scenario), &Compiled)| {
        let verdict = judge(&base, &side, question.tolerance);
        let changed = scenario
            .settings
            .iter()
            .filter(|(item, formula)| scenarios[0].settings.get(item).is_none_or(|old| old.text() != formula.text()));
        let why_not = changed
            .filter(|_| verdict.ruling == Ruling::NoEffect)
            .filter_map(|(item, _)| why_unread(scenario, compiled, *item))
            .collect();
        let cost = verdict.findings.iter().find(|finding| finding.aspect == Aspect::Gold && finding.base.mean > 0.0);
        let clear = cost.filter(|cost| {
            cost.gain.mean.abs() > cost.gain.margin().max(0.002 / question.tolerance) && question.overs.is_empty()
        });
        let levels = clear.and_then(|cost| {
            Some((cost.step.clone(), levels.as_mut()?.worth(&cost.step, cost.variant.mean / cost.base.mean)?))
        });
        Judged { side, verdict, why_not, levels }
    };
    let variants = sides.into_iter().zip(&scenarios[1..]).zip(&programs[1..]).map(judged).collect();
    Ok(Comparison { cell, base, level: levels.map(|levels| levels.level), variants })
}
