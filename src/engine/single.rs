//! One career at a time: the plain statement of what a program means. It narrates, and it explains failures.

use super::flat::{Flat, Register, Stop};
use crate::error::{Remedy, Result};
use crate::program::Program;
use crate::program::dice::Dice;
use crate::program::luck::{self, Luck};

/// Follows a career as it runs.
pub trait Witness {
    fn set(&mut self, _to: Register, _from: &[Register; 3]) {}
    /// The instruction at this position has worked out or rolled a value, which the witness may change.
    fn overrule(&mut self, _at: usize, _value: &mut f64) {}
    fn rolled(&mut self, _dice: f64) {}
    fn note(&mut self, _id: u32, _values: &[Register], _registers: &[f64]) {}
}

impl Witness for () {}

pub struct Single<'p> {
    flat: Flat<'p>,
    luck: Luck,
}

impl<'p> Single<'p> {
    pub fn new(program: &'p Program, luck: Luck) -> Self {
        Single { flat: Flat::new(program), luck }
    }

    pub(super) fn flat(&self) -> &Flat<'p> {
        &self.flat
    }

    pub fn registers(&self) -> usize {
        self.flat.registers.len()
    }

    /// The outputs of the career with this number.
    pub fn career(&self, number: u64, witness: &mut impl Witness) -> Result<Vec<f64>> {
        self.run(self.luck.career(number), [], witness).map_err(|error| error.remedy(Remedy::Replay(number)))
    }

    /// The outputs of the career with this hash. `inputs` has their values at its start, and then for each turn that it gets.
    pub fn run<'i>(
        &self,
        career: u64,
        inputs: impl IntoIterator<Item = &'i [f64]>,
        witness: &mut impl Witness,
    ) -> Result<Vec<f64>> {
        let (flat, program) = (&self.flat, self.flat.program);
        let (mut registers, mut inputs) = (flat.registers.clone(), inputs.into_iter());
        let mut take_inputs = |registers: &mut [f64]| {
            let Some(values) = inputs.next() else { return false };
            program.inputs.iter().zip(values).for_each(|(input, value)| registers[input.var as Register] = *value);
            true
        };
        take_inputs(&mut registers);
        let mut streams = vec![0; program.vars as usize];
        let (mut rounds, mut rounds_since_entry) = (0, vec![0; program.labels as usize]);
        let (mut next, mut pool) = (0, Vec::new());
        loop {
            let (at, stop) = flat.advance(next, &mut registers, |at, to, from, value| {
                witness.set(to, from);
                witness.overrule(at, value);
            })?;
            next = at + 1;
            match *stop {
                Stop::Seed { stream, name } => streams[stream] = luck::stream(career, name),
                Stop::Roll { to, stream, dice, count, sides } => {
                    registers[to] = dice.roll(registers[count], registers[sides], &mut streams[stream], &mut pool);
                    witness.overrule(at, &mut registers[to]);
                    witness.rolled(if *dice == Dice::Chance { 1.0 } else { registers[count] });
                }
                Stop::Choose { .. } => unreachable!("a program that is sampled has its choices made"),
                Stop::Enter(label) => rounds_since_entry[label as usize] = 0,
                Stop::Repeat { label, head, runaway } => {
                    rounds += u64::from(runaway.is_some());
                    rounds_since_entry[label as usize] += 1;
                    if let Some(fault) =
                        (rounds > program.max_rounds).then(|| flat.culprit(at, &rounds_since_entry)).flatten()
                    {
                        return Err(program.runaway(fault));
                    }
                    next = head;
                }
                Stop::Note { id, ref values } => witness.note(id, values, &registers),
                Stop::Pause if take_inputs(&mut registers) => {}
                Stop::Pause | Stop::End => {
                    return Ok(flat.outputs.iter().map(|output| registers[*output] + 0.0).collect());
                }
            }
        }
    }
}
