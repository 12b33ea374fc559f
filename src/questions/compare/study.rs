//! Runs the base and its variants with the same luck, and has each variant judged.

use rayon::prelude::*;

use super::findings::{Aspect, Finding};
use super::levels::Levels;
use super::verdict::{Ruling, Verdict, judge};
use crate::compile::{Compiled, Layout, Ratio, compile};
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::lang::Terms;
use crate::metric::{Good, Key, Metric};
use crate::scenario::{Adjustable, Combination, Method, Over, Scenario, Variant};
use crate::strategy::{Player, played};
use crate::study::Measure;
use crate::study::checks::{check_scenario, why_unread};
use crate::study::methods::purpose;
use crate::study::paired::{Side, measure};

pub struct Contest {
    pub base: Scenario,
    pub variants: Vec<Variant>,
    pub overs: Vec<Over>,
    pub metrics: Vec<String>,
    pub tolerance: f64,
    pub method: Method,
    /// Plays each side at its best.
    pub player: Option<Player>,
    pub terms: Terms,
}

/// The comparison at one combination of the settings that it runs along, or the only one.
pub struct Comparison {
    pub combination: Combination,
    pub base: Side,
    /// The character's level, if the plan reads it and it is the same in every comparison.
    pub level: Option<f64>,
    /// The percentiles that are compared besides the means.
    pub percentiles: Vec<Measure>,
    pub variants: Vec<Judged>,
}

pub struct Judged {
    pub side: Side,
    pub verdict: Verdict,
    /// Why nothing changed, where that is known.
    pub why_not: Vec<String>,
    pub worth: Option<Worth>,
}

/// The change in level at which a success of this step costs what it does in the variant.
pub struct Worth {
    pub step: String,
    pub levels: f64,
}

impl Contest {
    fn scenarios(&self) -> impl Iterator<Item = &Scenario> {
        std::iter::once(&self.base).chain(self.variants.iter().map(|variant| &variant.scenario))
    }

    pub fn compare(&self, progress: &Progress) -> Result<Vec<Comparison>> {
        let is_in_base = |label: &str| self.base.plan.iter().any(|step| step.label == label);
        for Variant { name, scenario } in &self.variants {
            if !scenario.plan.iter().any(|step| is_in_base(&step.label)) {
                let error = Error::new(format!("`{name}` has no step in common with the target"));
                return Err(error.hint("steps are matched by label, so give them the same `name`"));
            }
        }
        self.scenarios().try_for_each(check_scenario)?;
        let combinations = Over::combinations(&self.base, &self.overs)?;
        // Collected in two steps, so that the error is always that of the first to fail.
        let results: Vec<_> =
            combinations.into_par_iter().map(|combination| self.compare_at(combination, progress)).collect();
        let comparisons = results.into_iter().collect::<Result<Vec<_>>>()?;
        let has_results = |comparison: &Comparison| {
            comparison.base.is_ok() || comparison.variants.iter().any(|judged| judged.side.is_ok())
        };
        match &comparisons[0].base {
            Err(error) if !comparisons.iter().any(has_results) => Err(error.clone()),
            _ => Ok(comparisons),
        }
    }

    fn compare_at(&self, combination: Combination, progress: &Progress) -> Result<Comparison> {
        let scenarios =
            self.scenarios().map(|scenario| scenario.at(&self.overs, &combination)).collect::<Result<Vec<_>>>()?;
        let plays: Vec<_> =
            scenarios.par_iter().map(|scenario| played(self.player.as_ref(), scenario.clone(), progress)).collect();
        if let Some(error) = plays.iter().filter_map(|play| play.as_ref().err()).find(|error| !error.is_local()) {
            return Err(error.clone());
        }
        // A side with no best play is run as it is, to keep its place, and then gives way to its error.
        let scenarios: Vec<Scenario> =
            plays.iter().zip(scenarios).map(|(play, usual)| play.clone().unwrap_or(usual)).collect();
        let programs = compile_alike(&scenarios, &self.method)?;
        let layouts: Vec<&Layout> = programs.iter().map(|compiled| &compiled.layout).collect();
        let mut percentiles = Measure::all_named(&self.metrics, &layouts)?;
        percentiles.retain(|measure| measure.percentile.is_some());
        let mut wanted: Vec<Measure> =
            layouts.iter().flat_map(|layout| layout.metrics()).map(Measure::mean_of).collect();
        wanted.extend_from_slice(&percentiles);
        let sides = measure(&scenarios[0], &Vec::from_iter(&programs), &self.method, &wanted, progress)?;
        let mut sides: Vec<Side> = plays.into_iter().zip(sides).map(|(play, side)| play.and(side)).collect();
        let base = sides.remove(0);
        let summary = base.as_ref().ok().map(|base| &base.summary);
        let mut levels = Levels::of(&scenarios[0], &programs[0], summary, &self.method, progress);
        let mut variants = Vec::new();
        for ((side, scenario), compiled) in sides.into_iter().zip(&scenarios[1..]).zip(&programs[1..]) {
            let verdict = judge(&base, &side, self.tolerance);
            let why_not = match verdict.ruling {
                Ruling::NoEffect => unread_changes(&scenarios[0], scenario, compiled),
                _ => Vec::new(),
            };
            let worth = levels.as_mut().and_then(|levels| self.worth(&verdict.findings, levels));
            variants.push(Judged { side, verdict, why_not, worth });
        }
        let is_fixed = |levels: &Levels| {
            self.overs.iter().all(|over| self.base.setting(&over.name).is_ok_and(|swept| swept != levels.setting))
        };
        let level = levels.filter(is_fixed).map(|levels| levels.level);
        Ok(Comparison { combination, base, level, percentiles, variants })
    }

    /// Only for a single comparison in ordinary play, and a change in cost that stands clear of the noise.
    fn worth(&self, findings: &[Finding], levels: &mut Levels) -> Option<Worth> {
        let cost = findings.iter().find(|finding| finding.aspect == Aspect::Cost && finding.base.mean > 0.0)?;
        let is_clear = cost.gain.mean.abs() > cost.gain.margin().max(0.002 / self.tolerance);
        if !is_clear || !self.overs.is_empty() || self.player.is_some() {
            return None;
        }
        Some(Worth { step: cost.step.clone(), levels: levels.worth(&cost.step, cost.variant.mean / cost.base.mean)? })
    }
}

/// If any side earns, all report a profit, and a profit per day.
fn compile_alike(scenarios: &[Scenario], method: &Method) -> Result<Vec<Compiled>> {
    let programs: Vec<_> = scenarios.par_iter().map(|scenario| compile(scenario, purpose(method))).collect();
    let mut programs = programs.into_iter().collect::<Result<Vec<_>>>()?;
    let earns = |compiled: &Compiled| compiled.layout.total(&Key::PROFIT).is_some();
    if !programs.iter().any(earns) {
        return Ok(programs);
    }
    for (scenario, compiled) in scenarios.iter().zip(&mut programs) {
        if !earns(compiled) {
            *compiled = compile(&Scenario { reports_profit: true, ..scenario.clone() }, purpose(method))?;
        }
        let layout = &mut compiled.layout;
        if let (Some(profit), Some(time)) = (layout.total(&Key::PROFIT), layout.total(&Key::TIME)) {
            let unit = profit.metric.unit.clone();
            let metric = Metric { name: "profit_per_day".into(), key: Key::PROFIT_PER_DAY, unit, good: Good::More };
            layout.ratios.push(Ratio { metric, numerator: profit.output, denominator: time.output });
        }
    }
    Ok(programs)
}

/// For each setting that `variant` changes and that cannot matter, the reason.
fn unread_changes(base: &Scenario, variant: &Scenario, compiled: &Compiled) -> Vec<String> {
    let changed = variant
        .settings
        .iter()
        .filter(|(item, formula)| base.settings.get(item).is_none_or(|old| old.text() != formula.text()));
    changed.filter_map(|(item, _)| why_unread(variant, compiled, *item)).collect()
}
