//! One career, roll by roll, and the search for a career worth reading.

use rayon::prelude::*;

use super::Measure;
use super::run::{check_scenario, sample};
use super::sampler::{STRETCH, batches};
use crate::compile::{Compiled, Line, Purpose, compile};
use crate::engine::Progress;
use crate::engine::single::{Single, Witness};
use crate::error::{Error, Result};
use crate::program::luck::Luck;
use crate::scenario::Scenario;

/// A journal keeps its first lines and its last, so that one of a runaway career stays readable and small.
const MOST_ENTRIES: usize = 200_000;
const KEPT_OF_A_FAILURE: usize = 100;

/// Which career to replay.
#[derive(Clone, Debug)]
pub enum Pick {
    Number(u64),
    Worst(String),
    Best(String),
    Median(String),
    /// The first whose metric lies in this range.
    Within(String, f64, f64),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub days: f64,
    pub gold: f64,
    pub step: String,
    pub text: String,
}

pub struct Journal {
    pub scenario: Scenario,
    pub career: u64,
    pub entries: Vec<Entry>,
    /// Each metric's value in this career, or the error that ended it.
    pub totals: Result<Vec<(String, f64)>>,
}

pub fn replay(scenario: &Scenario, pick: &Pick, progress: &Progress) -> Result<Journal> {
    check_scenario(scenario)?;
    let career = match pick {
        Pick::Number(number) => *number,
        _ => search(scenario, pick, progress)?,
    };
    let compiled = compile(scenario, Purpose::Narrate)?;
    let single = Single::new(&compiled.program, Luck::new(scenario.seed));
    let mut scribe = Scribe {
        scenario,
        lines: &compiled.lines,
        drafts: Vec::new(),
        rolled_in: vec![None; single.registers()],
        skipped: 0,
    };
    let outputs = single.career(career, &mut scribe);
    let mut entries = scribe.entries();
    let totals: Result<Vec<_>> = outputs.map(|outputs| {
        compiled.layout.metrics.iter().map(|metric| (metric.name.clone(), outputs[metric.output])).collect()
    });
    match &totals {
        Ok(totals) => {
            let total = |name: &str| totals.iter().find(|(metric, _)| metric == name).map_or(0.0, |(_, value)| *value);
            let (days, gold) = (total("days"), total("gold"));
            // The run sums `gold` step by step, which can differ from the running total in its last bits.
            entries
                .iter_mut()
                .filter(|entry| (entry.gold - gold).abs() <= 1e-12 * gold.abs())
                .for_each(|entry| entry.gold = gold);
            entries.push(Entry { days, gold, step: String::new(), text: "The career ends.".into() });
        }
        Err(_) if entries.len() > KEPT_OF_A_FAILURE => {
            entries.truncate(KEPT_OF_A_FAILURE);
            entries.push(Entry {
                step: String::new(),
                text: "And so on, until the career fails.".into(),
                ..entries[KEPT_OF_A_FAILURE - 1].clone()
            });
        }
        Err(_) => {}
    }
    Ok(Journal { scenario: scenario.clone(), career, entries, totals })
}

/// Writes down each note, and drops the automatic line of a roll once a `say` has told of it.
struct Scribe<'s> {
    scenario: &'s Scenario,
    lines: &'s [Line],
    drafts: Vec<Option<Entry>>,
    /// For each register, the draft of the one roll that its value comes from.
    rolled_in: Vec<Option<usize>>,
    skipped: u64,
}

impl Witness for Scribe<'_> {
    fn set(&mut self, to: usize, from: &[usize; 3]) {
        let mut rolls = from.iter().filter_map(|register| self.rolled_in[*register]);
        self.rolled_in[to] = rolls.next().filter(|_| rolls.next().is_none() && !from.contains(&to));
    }

    fn note(&mut self, id: u32, values: &[usize], registers: &[f64]) {
        if self.drafts.len() == MOST_ENTRIES {
            self.skipped += 1;
            return;
        }
        let line = &self.lines[id as usize];
        let mut text = line.words[0].clone();
        for ((register, shown), words) in values[2..].iter().zip(&line.shown).zip(&line.words[1..]) {
            text += &(shown.text(registers[*register], &self.scenario.library) + words);
            if line.automatic {
                self.rolled_in[*register] = Some(self.drafts.len());
            } else if let Some(told) = self.rolled_in[*register].filter(|draft| self.drafts.len() - draft <= 8) {
                self.drafts[told] = None;
            }
        }
        let step = line.step.map(|step| self.scenario.plan[step].label.clone()).unwrap_or_default();
        self.drafts.push(Some(Entry {
            days: registers[values[0]] + 0.0,
            gold: registers[values[1]] + 0.0,
            step,
            text,
        }));
    }
}

impl Scribe<'_> {
    /// What one step does on one day makes one entry, and so does a run of idle days.
    fn entries(self) -> Vec<Entry> {
        let mut entries: Vec<Entry> = self.drafts.into_iter().flatten().collect();
        entries.dedup_by(|next, kept| {
            let idles = next.step.is_empty() && kept.step.is_empty() && next.text == kept.text;
            let goes_on = next.step == kept.step && next.days == kept.days && kept.text.len() < 400;
            if goes_on && !idles {
                kept.text += &format!(" {}", next.text);
            }
            if idles || goes_on {
                (kept.days, kept.gold) = (next.days, next.gold);
            }
            idles || goes_on
        });
        if let Some(last) = entries.last().filter(|_| self.skipped > 0) {
            let text =
                format!("The journal is full, and leaves out {}.", crate::text::count(self.skipped, "more line"));
            entries.push(Entry { step: String::new(), text, ..last.clone() });
        }
        entries
    }
}

/// The number of the career that `pick` describes; of equals, the lowest.
fn search(scenario: &Scenario, pick: &Pick, progress: &Progress) -> Result<u64> {
    let (Pick::Worst(name) | Pick::Best(name) | Pick::Median(name) | Pick::Within(name, ..)) = pick else {
        return Ok(1);
    };
    let compiled = compile(scenario, Purpose::Sample)?;
    Measure::mean_of(name).check(std::iter::once(&compiled.layout))?;
    let output = compiled
        .layout
        .metric(name)
        .ok_or_else(|| Error::new(format!("`{name}` is a ratio over all careers, so no one career has it")))?
        .output;
    progress.expect(scenario.careers * if matches!(pick, Pick::Median(_)) { 2 } else { 1 });
    let good = if more_is_better(name, &compiled) { 1.0 } else { -1.0 };
    let median = match pick {
        Pick::Median(_) => {
            let summary = sample(scenario, &compiled, scenario.careers, progress, |_| false)?;
            summary.figure(name).and_then(|figure| figure.percentile(0.5)).unwrap_or(summary.mean(name))
        }
        _ => 0.0,
    };
    let distance = |value: f64| match pick {
        Pick::Worst(_) => good * value,
        Pick::Best(_) => -good * value,
        Pick::Within(_, low, high) => (low - value).max(value - high).max(0.0),
        _ => (value - median).abs(),
    };
    let batch = batches(&[&compiled], Luck::new(scenario.seed))?.remove(0);
    let (mut nearest, mut searched) = ((f64::INFINITY, 1), 0);
    // Doubling lets a search for any career in a range stop early.
    while searched < scenario.careers && !(nearest.0 == 0.0 && matches!(pick, Pick::Within(..) | Pick::Median(_))) {
        let (lanes, end) = (batch.lanes() as u64, (2 * searched).max(STRETCH).min(scenario.careers));
        let in_batches = (searched / lanes..end.div_ceil(lanes)).into_par_iter().map_init(
            || batch.runner(lanes as usize),
            |runner, index| {
                let (before, count) = (index * lanes, lanes.min(end - index * lanes));
                progress.proceed()?;
                let values = runner.run(before + 1, count as usize, progress)?.output(output);
                progress.advance(count);
                Ok((0..count)
                    .map(|lane| (distance(values.at(lane as usize)), before + 1 + lane))
                    .fold((f64::INFINITY, 1), nearer))
            },
        );
        nearest = nearer(nearest, in_batches.try_reduce(|| (f64::INFINITY, 1), |a, b| Ok::<_, Error>(nearer(a, b)))?);
        searched = end;
    }
    Ok(nearest.1)
}

fn nearer(earlier: (f64, u64), later: (f64, u64)) -> (f64, u64) {
    if later.0 < earlier.0 { later } else { earlier }
}

/// A player wants income, successes and what he ends up with; everything else is a cost.
fn more_is_better(metric: &str, compiled: &Compiled) -> bool {
    let successes =
        compiled.layout.steps.iter().flat_map(|step| step.successes().map(|name| format!("{}.{name}", step.label)));
    matches!(metric, "profit" | "earned" | "value") || metric.starts_with("final.") || { successes }
        .any(|name| name == metric)
}
