//! Careers that stop at a pause and go on later. They come in *parties*, such as the people of one world, each of which has
//! its own inputs and sums its own outputs. No party's figures depend on which others run beside it.

use std::ops::Range;

use super::Batch;
use super::frame::{Register, Store};
use super::kernel::typed;
use super::machine::{Machine, Trouble};
use crate::engine::Progress;
use crate::error::{Error, ErrorKind};
use crate::lanes::BLOCK;
use crate::program::Number;

pub struct Crowd<'b> {
    batch: &'b Batch<'b>,
    machine: Machine<'b>,
    store: Store,
    /// The lane after each party's last.
    ends: Vec<usize>,
    /// The values of each input: one for all, or one for each party.
    inputs: Vec<Vec<f64>>,
    /// For each output, each party's sum when that was last taken.
    taken: Vec<Vec<f64>>,
    /// No career has taken more loop rounds.
    rounds: u64,
    /// Whether the quick build has been outlasted.
    needs_care: bool,
    /// Kept while there is only one party.
    past: Option<Past>,
}

/// What it takes to run each career again by itself.
#[derive(Default)]
struct Past {
    /// The inputs of each turn.
    turns: Vec<Vec<f64>>,
    /// The inputs with which some careers started, and how many turns had gone by.
    starts: Vec<(Vec<f64>, usize)>,
    /// The hash and the start of the career in each lane.
    careers: Vec<(u64, usize)>,
    /// The lanes that ran last.
    suspects: Range<usize>,
}

impl<'b> Crowd<'b> {
    pub fn new(batch: &'b Batch<'b>) -> Self {
        Crowd {
            batch,
            machine: Machine::new(&batch.quick, batch.lanes, batch.vectors),
            store: Store::new(&batch.quick.kept),
            ends: Vec::new(),
            inputs: vec![Vec::new(); batch.program.inputs.len()],
            taken: Vec::new(),
            rounds: 0,
            needs_care: false,
            past: None,
        }
    }

    /// Starts afresh, with so many empty parties. After [`Trouble::ManyRounds`] that is the way to go on.
    pub fn clear(&mut self, parties: usize) {
        if std::mem::take(&mut self.needs_care) {
            self.machine = Machine::new(self.batch.careful(), self.batch.lanes, self.batch.vectors);
            self.store = Store::new(&self.machine.executable.kept);
        }
        self.inputs.iter_mut().for_each(Vec::clear);
        (self.ends, self.rounds, self.past) = (vec![0; parties], 0, (parties == 1).then(Past::default));
    }

    pub fn lanes(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Whether the program has any use for this input.
    pub fn reads(&self, input: usize) -> bool {
        self.machine.executable.inputs[input].is_some()
    }

    /// `values` has one for each party or, for an input that is shared, only one.
    pub fn set(&mut self, input: usize, values: &[f64]) {
        if self.inputs[input] == values {
            return;
        }
        values.clone_into(&mut self.inputs[input]);
        match self.machine.executable.inputs[input] {
            Some(register) if register.varies() => fill(&mut self.store, register, parties(0, &self.ends), values),
            Some(register) => self.machine.share(register, values[0]),
            None => {}
        }
    }

    /// Adds so many careers to the end of each party, and runs them as far as their first pause. `hash` is given a party and a
    /// position among its newcomers. Those whose output `is_over` is true are dropped.
    pub fn admit(
        &mut self,
        counts: &[usize],
        hash: impl Fn(usize, usize) -> u64,
        is_over: Option<usize>,
        progress: &Progress,
    ) -> Result<(), Trouble> {
        let first = self.lanes().next_multiple_of(BLOCK);
        let (mut lanes, mut ends) = (first..first, Vec::new());
        for count in counts {
            lanes.end += count;
            ends.push(lanes.end);
        }
        self.store.make_room(lanes.end);
        for (register, values) in self.machine.executable.inputs.iter().zip(&self.inputs) {
            if let Some(register) = register.filter(|register| register.varies()) {
                fill(&mut self.store, register, parties(first, &ends), values);
            }
        }
        let hash = &hash;
        let of_party = |(party, count): (usize, &usize)| (0..*count).map(move |position| hash(party, position));
        let hashes: Vec<u64> = counts.iter().enumerate().flat_map(of_party).collect();
        if let Some(past) = &mut self.past {
            past.careers.resize(first, (0, 0));
            past.careers.extend(hashes.iter().map(|hash| (*hash, past.starts.len())));
            past.starts.push((first_values(&self.inputs), past.turns.len()));
        }
        self.page_by_page(lanes, |machine, page| {
            machine.start(page.len(), |lane| hashes[(page.start + lane).min(page.end - 1) - first], progress)
        })?;
        self.close_ranks(parties(first, &ends), is_over);
        let mut taken = std::mem::take(&mut self.taken);
        taken.resize(self.machine.executable.outputs.len(), Vec::new());
        taken.iter_mut().enumerate().for_each(|(output, sums)| self.sum(output, sums));
        self.taken = taken;
        Ok(())
    }

    /// Gives every career a turn.
    pub fn resume(&mut self, progress: &Progress) -> Result<(), Trouble> {
        if let Some(past) = &mut self.past {
            past.turns.push(first_values(&self.inputs));
        }
        let rounds = self.rounds;
        self.page_by_page(0..self.lanes(), |machine, page| machine.resume(page.len(), rounds, progress))
    }

    fn page_by_page(
        &mut self,
        lanes: Range<usize>,
        run: impl Fn(&mut Machine, Range<usize>) -> Result<(), Trouble>,
    ) -> Result<(), Trouble> {
        if lanes.is_empty() {
            return Ok(());
        }
        for register in &self.machine.executable.kept {
            typed!(register, T => {
                let twins = &mut self.store.column::<T>(*register)[lanes.end - 1..lanes.end.next_multiple_of(BLOCK)];
                twins.fill(twins[0]);
            });
        }
        let length = lanes.len().div_ceil(lanes.len().div_ceil(self.batch.lanes)).next_multiple_of(BLOCK);
        for start in lanes.clone().step_by(length) {
            let page = start..(start + length).min(lanes.end);
            self.past.iter_mut().for_each(|past| past.suspects = page.clone());
            self.machine.context.frame.borrow(std::mem::take(&mut self.store), start);
            let result = run(&mut self.machine, page);
            self.store = self.machine.context.frame.give_back();
            self.rounds = self.rounds.max(self.machine.rounds);
            self.needs_care |= matches!(result, Err(Trouble::ManyRounds));
            result?;
        }
        Ok(())
    }

    /// Moves each party's newcomers to its end, and drops the careers that are over.
    fn close_ranks(&mut self, newcomers: impl Iterator<Item = Range<usize>>, is_over: Option<usize>) {
        let mut stays = vec![true; self.lanes()];
        if let Some(register) =
            is_over.map(|output| self.machine.executable.outputs[output]).filter(|over| over.varies())
        {
            typed!(register, T => {
                stays.iter_mut().zip(self.store.column::<T>(register)).for_each(|(stays, over)| *stays = *over == T::ZERO)
            });
        }
        let (mut order, mut start) = (Vec::new(), 0);
        for (end, newcomers) in self.ends.iter_mut().zip(newcomers) {
            order.extend((start..*end).filter(|lane| stays[*lane]).chain(newcomers).map(|lane| lane as u32));
            start = std::mem::replace(end, order.len());
        }
        let settled = order.iter().zip(0..).take_while(|(lane, position)| *lane == position).count();
        for register in &self.machine.executable.kept {
            typed!(register, T => reorder(self.store.column::<T>(*register), settled, &order));
        }
        self.past.iter_mut().for_each(|past| reorder(&mut past.careers, settled, &order));
    }

    /// Each party's sum of an output.
    pub fn sum(&mut self, output: usize, sums: &mut Vec<f64>) {
        let (register, parties) = (self.machine.executable.outputs[output], parties(0, &self.ends));
        sums.clear();
        if !register.varies() {
            let value = self.machine.output(output).at(0);
            return sums.extend(parties.map(|lanes| value * lanes.len() as f64));
        }
        let (store, vectors) = (&mut self.store, self.batch.vectors);
        sums.resize(self.ends.len(), 0.0);
        vectors.run(
            #[inline(always)]
            || {
                if register.width() == 4 {
                    let column = store.column::<i32>(register);
                    for (sum, lanes) in sums.iter_mut().zip(parties) {
                        *sum = column[lanes].iter().map(|value| i64::from(*value)).sum::<i64>() as f64;
                    }
                } else {
                    let column = store.column::<f64>(register);
                    for (sum, lanes) in sums.iter_mut().zip(parties) {
                        *sum = column[lanes].iter().fold(0.0, |sum, value| sum + value);
                    }
                }
            },
        );
    }

    /// What each party's sum of an output has gained since it was last taken, or since careers were admitted.
    pub fn take(&mut self, output: usize, gains: &mut Vec<f64>) {
        self.sum(output, gains);
        gains.iter_mut().zip(&mut self.taken[output]).for_each(|(sum, taken)| *sum -= std::mem::replace(taken, *sum));
    }

    /// After [`Trouble::CheckFailed`], what went wrong for the first career that failed. `None` if there are several parties.
    pub fn failure(&self) -> Option<Error> {
        let Past { turns, starts, careers, suspects } = self.past.as_ref()?;
        let failure = careers[suspects.clone()].iter().find_map(|(hash, start)| {
            let (inputs, first_turn) = &starts[*start];
            let inputs = std::iter::once(inputs).chain(&turns[*first_turn..]).map(Vec::as_slice);
            self.batch.single.run(*hash, inputs, &mut ()).err()
        });
        Some(failure.unwrap_or_else(|| Error::of_kind(ErrorKind::Failed, "the engines disagree, which is a bug")))
    }
}

/// The lanes of each party, if the first begins at `first`.
fn parties(first: usize, ends: &[usize]) -> impl Iterator<Item = Range<usize>> {
    ends.iter().scan(first, |start, end| Some(std::mem::replace(start, *end)..*end))
}

fn fill(store: &mut Store, register: Register, parties: impl Iterator<Item = Range<usize>>, values: &[f64]) {
    typed!(register, T => {
        let column = store.column::<T>(register);
        parties.zip(values).for_each(|(lanes, value)| column[lanes].fill(T::from_f64(*value)));
    });
}

fn first_values(inputs: &[Vec<f64>]) -> Vec<f64> {
    inputs.iter().map(|values| values.first().copied().unwrap_or(0.0)).collect()
}

/// Gives each lane the value of the one that `order` has in its place. The first `settled` stay as they are.
fn reorder<T: Copy>(column: &mut [T], settled: usize, order: &[u32]) {
    let moved: Vec<T> = order[settled..].iter().map(|lane| column[*lane as usize]).collect();
    column[settled..order.len()].copy_from_slice(&moved);
}
