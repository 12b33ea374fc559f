//! Plays one career, and writes down what happens.

use crate::compile::{Narration, Purpose, compile};
use crate::engine::single::{Single, Witness};
use crate::error::Result;
use crate::metric::{Key, Metric};
use crate::program::luck::Luck;
use crate::scenario::Scenario;

/// A journal keeps its first lines and its last, so that one of a runaway career stays readable and small.
const MOST_ENTRIES: usize = 200_000;
const KEPT_OF_A_FAILURE: usize = 100;

#[derive(Clone, Debug)]
pub struct Entry {
    pub time: f64,
    pub spent: f64,
    pub step: String,
    pub text: String,
}

pub struct Journal {
    pub career: u64,
    pub entries: Vec<Entry>,
    /// Each metric's value in this career, or the error that ended it.
    pub totals: Result<Vec<(Metric, f64)>>,
}

pub fn write(scenario: &Scenario, career: u64) -> Result<Journal> {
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
        compiled.layout.totals.iter().map(|total| (total.metric.clone(), outputs[total.output])).collect()
    });
    match &totals {
        Ok(totals) => {
            let total = |key: Key| totals.iter().find(|(metric, _)| metric.key == key).map_or(0.0, |(_, value)| *value);
            let (time, spent) = (total(Key::TIME), total(Key::MONEY));
            // The run sums the money step by step, which can differ from the running total in its last bits.
            for entry in entries.iter_mut().filter(|entry| (entry.spent - spent).abs() <= 1e-12 * spent.abs()) {
                entry.spent = spent;
            }
            entries.push(Entry { time, spent, step: String::new(), text: "The career ends.".into() });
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
    Ok(Journal { career, entries, totals })
}

/// Writes down each note, and drops the automatic line of a roll once a `say` has told of it.
struct Scribe<'s> {
    scenario: &'s Scenario,
    lines: &'s [Narration],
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
            time: registers[values[0]] + 0.0,
            spent: registers[values[1]] + 0.0,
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
            let goes_on = next.step == kept.step && next.time == kept.time && kept.text.len() < 400;
            if goes_on && !idles {
                kept.text += &format!(" {}", next.text);
            }
            if idles || goes_on {
                (kept.time, kept.spent) = (next.time, next.spent);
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::engine::Progress;
    use crate::scenario::shipped_scenarios;
    use crate::study::sampler::batches;

    proptest! {
        #![proptest_config(crate::testing::config(300))]

        #[test]
        fn a_journal_ends_on_the_totals_of_the_batch(which: prop::sample::Index, career in 1..1_000_000_000_000_u64, seed: u64) {
            let scenarios: Vec<Scenario> = shipped_scenarios().filter_map(|(name, _)| Scenario::open(name).ok()).collect();
            let scenario = Scenario { seed, ..which.get(&scenarios).clone() };
            let journal = write(&scenario, career).unwrap();
            let compiled = compile(&scenario, Purpose::Sample).unwrap();
            let batch = batches(&[&compiled], Luck::new(seed)).unwrap().remove(0);
            let (mut runner, lane) = (batch.runner(128), (career - 1) % 128);
            let finished = runner.run(career - lane, 128, &Progress::default()).unwrap();
            let mut totals = Vec::new();
            for total in &compiled.layout.totals {
                totals.push((total.metric.clone(), finished.output(total.output).at(lane as usize)));
            }
            let last = journal.entries.last().unwrap();
            prop_assert_eq!((last.spent, last.time), (totals[0].1, totals[1].1));
            prop_assert_eq!(journal.totals.unwrap(), totals);
        }
    }
}
