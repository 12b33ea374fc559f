//! From a program to the instructions that the machine runs.

use std::collections::BTreeMap;

use super::frame::{Home, Register};
use super::gates::{Gate, Uses, gates};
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
    Pause,
}

pub struct Executable {
    pub code: Vec<Instruction>,
    pub homes: Vec<Home>,
    pub constants: Vec<(Register, f64)>,
    pub career: Register,
    pub outputs: Vec<Register>,
    /// `None` for one that nothing reads.
    pub inputs: Vec<Option<Register>>,
    /// The registers whose values outlast a pause, and the position at which a turn begins.
    pub kept: Vec<Register>,
    pub turn: usize,
    /// The most loop rounds that a batch may take.
    pub rounds: u64,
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
        let inputs = program.inputs.iter().map(|input| registers.used(input.var)).collect();
        let kept = tape.kept.iter().filter_map(|var| registers.used(*var)).collect();
        let turn = code.iter().position(|instruction| matches!(instruction, Instruction::Pause));
        let turn = turn.map_or(code.len(), |pause| pause + 1);
        Executable { code, homes, constants: registers.constants, career, outputs, inputs, kept, turn, rounds }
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
    let (mut code, mut entered) = (Vec::new(), Vec::new());
    for (position, operation) in registers.tape.operations.iter().enumerate() {
        code.push(match (operation, gates.remove(&position)) {
            (_, Some((gate, _))) => {
                entered.push(position);
                Instruction::Enter(Box::new(gate))
            }
            (Operation::Leave(_), _) => Instruction::Leave(entered.pop().unwrap_or(0)),
            (Operation::Pause, _) => Instruction::Pause,
            _ => Instruction::Run(kernels::choose(operation, program, vectors, registers)),
        });
    }
    code
}
