//! From a program to the instructions that the machine runs.

use std::collections::BTreeMap;

use super::book::Posting;
use super::frame::{Home, Register};
use super::gates::{Gate, Use, Uses, gates};
use super::kernel::Kernel;
use super::registers::{Lives, Registers};
use super::tape::{Operation, Storage, Tape};
use super::{if_conversion, kernels, pools, tabulate};
use crate::compile::rotate;
use crate::lanes::Vectors;
use crate::program::liveness::Liveness;
use crate::program::{CAREER, Operand, Program, ranges};

pub enum Instruction {
    Run(Kernel),
    Enter(Box<Gate>),
    /// Ends the region that was entered at this position.
    Leave(usize),
}

pub struct Executable {
    pub code: Vec<Instruction>,
    pub homes: Vec<Home>,
    pub constants: Vec<(Register, f64)>,
    pub career: Register,
    pub outputs: Vec<Register>,
    /// Whether each total is a whole number in every note.
    pub whole_totals: Vec<bool>,
    /// The most loop rounds that a batch may take.
    pub rounds: u64,
}

/// A region around the operation at hand.
struct Enclosing {
    start: usize,
    uses: Uses,
}

impl Executable {
    /// `rounds` bounds each career's loop rounds, and so its totals.
    pub fn new(mut program: Program, rounds: u64, vectors: Vectors) -> Self {
        let tape = to_tape(&mut program, rounds);
        let mut registers = Registers::new(&tape);
        let mut lives = Lives::new(&tape, &program.outputs);
        let gates = gates(&tape, &lives, &mut registers);
        for (start, (gate, uses)) in &gates {
            for var in uses.keys() {
                lives.cover(*var, *start, gate.end);
            }
        }
        let code = instructions(&program, gates, &mut registers, vectors);
        let career = registers.var(CAREER);
        let output = |output: &Operand| match *output {
            Operand::Var(var) => registers.var(var),
            Operand::Const(_) => registers.of(*output, Storage::Real),
        };
        let outputs = program.outputs.iter().map(output).collect();
        let homes = registers.homes(&lives);
        Executable {
            code,
            homes,
            constants: registers.constants,
            career,
            outputs,
            whole_totals: whole_totals(&tape),
            rounds,
        }
    }

    pub fn bytes_per_lane(&self) -> usize {
        let bytes_in_columns_of = |width: usize| {
            let homes = self.homes.iter().filter(|home| home.register.varies() && home.register.width() == width);
            width * homes.map(|home| home.nth + 1).max().unwrap_or(0)
        };
        bytes_in_columns_of(4) + bytes_in_columns_of(8) + self.arena_per_lane()
    }

    /// Room for the widest region, narrowed a few times over.
    pub fn arena_per_lane(&self) -> usize {
        let mut widest = 0;
        for instruction in &self.code {
            if let Instruction::Enter(gate) = instruction {
                let moved: usize = gate.inputs.iter().chain(&gate.fresh).map(|register| register.width()).sum();
                widest = widest.max(8 + moved);
            }
        }
        8 + 3 * widest
    }
}

fn to_tape(program: &mut Program, rounds: u64) -> Tape {
    let mut ranges = ranges(program, rounds);
    tabulate::tabulate(program, &mut ranges);
    pools::spell_out(program, &mut ranges);
    rotate(program);
    let liveness = Liveness::prune(program);
    if_conversion::convert(program, &liveness, ranges)
}

/// One for each operation of the tape.
fn instructions(
    program: &Program,
    mut gates: BTreeMap<usize, (Gate, Uses)>,
    registers: &mut Registers,
    vectors: Vectors,
) -> Vec<Instruction> {
    let mut code = Vec::new();
    let mut enclosing: Vec<Enclosing> = Vec::new();
    for (position, operation) in registers.tape.operations.iter().enumerate() {
        if let Some((gate, uses)) = gates.remove(&position) {
            enclosing.push(Enclosing { start: position, uses });
            code.push(Instruction::Enter(Box::new(gate)));
            continue;
        }
        code.push(match operation {
            Operation::Leave(_) => Instruction::Leave(enclosing.pop().map_or(0, |region| region.start)),
            Operation::Note { days, totals, mask } => {
                Instruction::Run(kernels::note(posting(*days, totals, *mask, &enclosing, registers)))
            }
            _ => Instruction::Run(kernels::choose(operation, program, vectors, registers)),
        });
    }
    code
}

fn posting(
    days: [Operand; 2],
    totals: &[Operand],
    mask: Operand,
    enclosing: &[Enclosing],
    registers: &mut Registers,
) -> Posting {
    let tape = registers.tape;
    let mut register = |operand| registers.of(operand, tape.storage_of(operand));
    let mut posted = Vec::new();
    for total in totals {
        // A region that only notes a total does not move it, so it is read where it stands, so many regions further out.
        let only_notes_it =
            |region: &&Enclosing| total.var().and_then(|var| region.uses.get(&var)) == Some(&Use::Noted);
        posted.push((register(*total), enclosing.iter().rev().take_while(only_notes_it).count()));
    }
    Posting { days: days.map(&mut register), mask: register(mask), totals: posted }
}

fn whole_totals(tape: &Tape) -> Vec<bool> {
    let mut are_whole = Vec::new();
    for operation in &tape.operations {
        if let Operation::Note { totals, .. } = operation {
            are_whole.resize(totals.len(), true);
            for (is_whole, total) in are_whole.iter_mut().zip(totals) {
                *is_whole &= tape.storage_of(*total) == Storage::Whole;
            }
        }
    }
    are_whole
}
