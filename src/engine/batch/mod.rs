//! Many careers side by side: a variable is a column, and an instruction is one vectorised loop over columns.
//!
//! A batch moves through the program in step, under a mask of the lanes that are on the path at hand. Where few lanes
//! are left, in a rare branch or the late rounds of a retry loop, the machine *narrows*: it packs just the columns that
//! the region uses into short dense ones, runs the region on those, and puts the results back. So no branch depends on
//! a die, a long plan costs no more per step than a short one, and results come out in career order.
//!
//! ```text
//! program -> tabulate -> pools -> rotate -> if_conversion -> tape -> assemble -> kernels, run by the machine on a frame
//! ```
//!
//! A program with a pause is run by a [`Crowd`], which keeps its careers from turn to turn.

mod assemble;
mod crowd;
mod frame;
mod gates;
mod if_conversion;
mod kernel;
mod kernels;
mod lookups;
mod machine;
mod pools;
mod print;
mod registers;
mod tabulate;
mod tape;

use std::sync::OnceLock;

pub use crowd::Crowd;
pub use machine::Trouble;

use super::Progress;
use super::single::Single;
use crate::error::{Error, ErrorKind, Result};
use crate::lanes::{BLOCK, Column, Vectors};
use crate::program::luck::Luck;
use crate::program::{Op, Operand, Program, Stmt, walk_mut};
use assemble::Executable;
use machine::Machine;

/// Enough lanes to pay for dispatch when few are left, and few enough for a step's columns to stay in cache.
const MOST_LANES: usize = 2048;
/// A thread's columns stay within this however many variables the program has.
const COLUMN_BUDGET: usize = 16 << 20;
/// The quick build assumes that a whole batch takes no more loop rounds than this. That saves counting them for each
/// lane, and proves that most totals fit 32 bits.
const QUICK_ROUNDS: u64 = 1 << 16;

/// A program that is ready to run. Threads share it, and each runs it with a [`Runner`] of its own.
pub struct Batch<'p> {
    program: &'p Program,
    luck: Luck,
    vectors: Vectors,
    single: Single<'p>,
    quick: Executable,
    lanes: usize,
    /// Counts each lane's rounds, for the batches that outlast the quick build.
    careful: OnceLock<Executable>,
}

impl<'p> Batch<'p> {
    pub fn new(program: &'p Program, luck: Luck, vectors: Vectors) -> Self {
        let quick = Executable::new(program.clone(), program.max_rounds.min(QUICK_ROUNDS), vectors);
        let lanes = 1 << (COLUMN_BUDGET / quick.bytes_per_lane()).clamp(BLOCK, MOST_LANES).ilog2();
        Batch { program, luck, vectors, single: Single::new(program, luck), quick, lanes, careful: OnceLock::new() }
    }

    /// The most careers to run at once.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    pub fn vectors(&self) -> Vectors {
        self.vectors
    }

    pub fn single(&self) -> &Single<'p> {
        &self.single
    }

    pub fn runner(&self, lanes: usize) -> Runner<'_> {
        Runner { batch: self, machine: Machine::new(&self.quick, lanes, self.vectors), lanes }
    }

    fn careful(&self) -> &Executable {
        self.careful.get_or_init(|| {
            Executable::new(counting_rounds(self.program), self.program.max_rounds.saturating_add(1), self.vectors)
        })
    }
}

pub struct Runner<'b> {
    batch: &'b Batch<'b>,
    machine: Machine<'b>,
    lanes: usize,
}

impl Runner<'_> {
    /// Runs `count` careers from number `first` on. If any fails, the error is that of the lowest.
    pub fn run(&mut self, first: u64, count: usize, progress: &Progress) -> Result<Finished<'_>> {
        let luck = self.batch.luck;
        loop {
            match self.machine.start(
                count,
                #[inline(always)]
                |lane| luck.career(first + lane as u64),
                progress,
            ) {
                Ok(()) => return Ok(Finished(&self.machine)),
                Err(Trouble::Cancelled) => progress.proceed()?,
                Err(Trouble::ManyRounds) => {
                    self.machine = Machine::new(self.batch.careful(), self.lanes, self.batch.vectors)
                }
                Err(Trouble::CheckFailed) => break,
            }
        }
        for number in first..first + count as u64 {
            progress.proceed()?;
            self.batch.single.career(number, &mut ())?;
        }
        Err(Error::of_kind(
            ErrorKind::Failed,
            format!("the engines disagree on the careers from {first} on, which is a bug"),
        ))
    }
}

/// Careers that have all run to their end. Only these have outputs.
#[derive(Clone, Copy)]
pub struct Finished<'r>(&'r Machine<'r>);

impl<'r> Finished<'r> {
    pub fn output(self, index: usize) -> Column<'r> {
        self.0.output(index)
    }

    /// How many loop rounds the batch took.
    pub fn rounds(self) -> u64 {
        self.0.rounds
    }
}

/// The same program, with the limit on rounds spelled out as a counter and a check in each loop.
fn counting_rounds(program: &Program) -> Program {
    let mut program = program.clone();
    let (mut body, counter) = (std::mem::take(&mut program.body), program.new_var());
    walk_mut(&mut body, &mut |stmt| {
        if let Stmt::Loop { body, runaway, .. } = stmt
            && let Some(fault) = runaway.take()
        {
            let within = program.new_var();
            body.push(Stmt::set(counter, Op::Add, &[counter.into(), Operand::ONE]));
            body.push(Stmt::set(within, Op::AtMost, &[counter.into(), (program.max_rounds as f64).into()]));
            body.push(Stmt::Check { holds: within.into(), fault, shown: Operand::ZERO });
        }
    });
    body.insert(0, Stmt::set(counter, Op::Copy, &[Operand::ZERO]));
    Program { body, ..program }
}
