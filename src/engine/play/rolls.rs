//! The results of a roll that a situation tells apart. `d20 + skill >= 15` has two, not twenty.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::interner::Interner;
use super::{Budget, too_big};
use crate::engine::exact::pool;
use crate::engine::flat::{Flat, Instruction, Register};
use crate::error::Result;
use crate::program::dice::Dice;

/// An exploding die is followed until it is this unlikely.
const DEPTH: f64 = 1e-24;
const MOST_RESULTS: usize = 1_000_000;
const MOST_KEPT: usize = 1 << 16;
const WORK_FOR_A_ROLL: usize = 40;

/// A result and its chance.
pub type Case = (f64, f64);

pub struct Roll {
    to: Register,
    /// The plain arithmetic that follows the roll.
    run: Range<usize>,
    /// What the roll and that arithmetic leave for the rest of the career.
    results: Vec<Register>,
    distributions: FxHashMap<[u64; 2], Rc<[Case]>>,
    /// What that arithmetic reads from before the roll. The cases for each list of its values are kept, up to a limit.
    inputs: Vec<Register>,
    seen: Interner,
    known: Vec<Vec<Case>>,
    kept: usize,
    values: Vec<f64>,
}

impl Roll {
    /// `state` is what is live before it; `reads` counts the reads of each register. An assignment `is_plain` if it
    /// can be tried out without a trace.
    pub fn new(
        flat: &Flat,
        at: usize,
        to: Register,
        state: &[Register],
        reads: &[u32],
        is_plain: impl Fn(usize, Register) -> bool,
    ) -> Self {
        let mut inputs: Vec<Register> = Vec::new();
        let (mut results, mut read_here) = (vec![to], FxHashMap::<Register, u32>::default());
        for (position, instruction) in flat.code.iter().enumerate().skip(at + 1) {
            let Instruction::Set { to, args, .. } = instruction else { break };
            if !is_plain(position, *to) {
                break;
            }
            inputs.extend(args.iter().filter(|arg| **arg < flat.program.vars as usize && !results.contains(arg)));
            results.push(*to);
            args.iter().for_each(|arg| *read_here.entry(*arg).or_default() += 1);
        }
        let run = at + 1..at + results.len();
        results
            .retain(|result| state.contains(result) || read_here.get(result).is_none_or(|here| *here < reads[*result]));
        Roll {
            to,
            run,
            results,
            distributions: FxHashMap::default(),
            inputs,
            seen: Interner::new(f64::to_bits),
            known: Vec::new(),
            kept: 0,
            values: Vec::new(),
        }
    }

    fn distribution(&mut self, dice: &Dice, count: f64, sides: f64, budget: &Budget) -> Result<Rc<[Case]>> {
        let Dice::Pool(modifiers) = dice else {
            let chance = count.clamp(0.0, 1.0);
            return Ok([(0.0, 1.0 - chance), (1.0, chance)].into_iter().filter(|case| case.1 > 0.0).collect());
        };
        let key = [count, sides].map(f64::to_bits);
        if let Some(known) = self.distributions.get(&key) {
            return Ok(Rc::clone(known));
        }
        let totals = pool::distribution(modifiers, count as usize, sides as usize, DEPTH, budget.work.get() / 8)
            .ok()
            .filter(|totals| totals.results.len() <= MOST_RESULTS)
            .ok_or_else(|| too_big("a roll has too many results"))?;
        budget.spend(8 * totals.work + 16 * totals.results.len())?;
        Ok(Rc::clone(
            self.distributions.entry(key).or_insert(totals.results.into_iter().filter(|case| case.1 > 0.0).collect()),
        ))
    }

    /// Appends the cases. It leaves the registers changed, and `restore` puts back those of the state.
    pub fn cases(
        &mut self,
        flat: &Flat,
        (dice, count, sides): (&Dice, f64, f64),
        registers: &mut [f64],
        restore: impl Fn(&mut [f64]),
        cases: &mut Vec<Case>,
        budget: &Budget,
    ) -> Result<()> {
        self.values.clear();
        self.values.extend(self.inputs.iter().map(|input| registers[*input]).chain([count, sides]));
        if self.kept > MOST_KEPT {
            (self.seen, self.known, self.kept) = (Interner::new(f64::to_bits), Vec::new(), 0);
        }
        let number = self.seen.number(&self.values) as usize;
        self.known.resize(self.known.len().max(number + 1), Vec::new());
        if self.known[number].is_empty() {
            self.known[number] = self.merged(flat, (dice, count, sides), registers, restore, budget)?;
            self.kept += self.known[number].len() + 8;
        }
        cases.extend_from_slice(&self.known[number]);
        budget.spend(WORK_FOR_A_ROLL)
    }

    fn merged(
        &mut self,
        flat: &Flat,
        (dice, count, sides): (&Dice, f64, f64),
        registers: &mut [f64],
        restore: impl Fn(&mut [f64]),
        budget: &Budget,
    ) -> Result<Vec<Case>> {
        let all = self.distribution(dice, count, sides, budget)?;
        budget.spend(all.len() * (4 + 3 * self.run.len()))?;
        if all.len() <= 2 || self.results.contains(&self.to) {
            return Ok(all.to_vec());
        }
        let (mut previous, mut cases) = (vec![f64::NAN; self.results.len()], Vec::<Case>::new());
        for (index, (result, chance)) in all.iter().enumerate() {
            restore(registers);
            registers[self.to] = *result;
            for instruction in &flat.code[self.run.clone()] {
                if let Instruction::Set { to, op, args: [a, b, c] } = *instruction {
                    registers[to] = flat.program.apply(op, [registers[a], registers[b], registers[c]]);
                }
            }
            let mut is_alike = index > 0;
            for (previous, result) in previous.iter_mut().zip(&self.results) {
                is_alike &= std::mem::replace(previous, registers[*result]) == registers[*result];
            }
            match cases.last_mut().filter(|_| is_alike) {
                Some(last) => last.1 += chance,
                None => cases.push((*result, *chance)),
            }
        }
        Ok(cases)
    }
}
