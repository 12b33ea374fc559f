//! Gives each step of a tape its instruction, and each region its gate.

use std::collections::BTreeMap;

use super::book::Posting;
use super::frame::{Home, Register};
use super::kernel::Kernel;
use super::kernels;
use super::registers::{Lives, Registers};
use super::tape::{DIE_COST, Kind, Operation, Tape, cost_of};
use super::{pools, predicate, tabulate};
use crate::compile::rotate;
use crate::lanes::Vectors;
use crate::program::liveness::Liveness;
use crate::program::{CAREER, Operand, Program, Var, ranges};

pub enum Instruction {
    Run(Kernel),
    Enter(Box<Gate>),
    /// Ends the region that was entered at this position.
    Leave(usize),
}

/// A region, as the machine needs it to decide on narrowing.
pub struct Gate {
    pub mask: Register,
    pub repeats: Option<bool>,
    /// The position of its `Leave`.
    pub end: usize,
    /// What narrowing must copy in, what it need only make room for, and which of those it must put back.
    pub inputs: Vec<Register>,
    pub fresh: Vec<Register>,
    pub outputs: Vec<Register>,
    /// Roughly the cycles that one round takes for each block.
    pub cost: u32,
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

impl Executable {
    /// `rounds` bounds each career's loop rounds, and so its totals.
    pub fn new(mut program: Program, rounds: u64, vectors: Vectors) -> Self {
        let mut ranges = ranges(&program, rounds);
        tabulate::tabulate(&mut program, &mut ranges);
        pools::spell_out(&mut program, &mut ranges);
        rotate(&mut program);
        let liveness = Liveness::prune(&mut program);
        let tape = predicate::predicate(&program, &liveness, ranges);
        let mut registers = Registers::new(&tape);
        let mut lives = Lives::new(&tape, &program.outputs);
        let mut gates = gates(&tape, &lives, &mut registers);
        for (start, (gate, used)) in &gates {
            used.keys().for_each(|var| lives.cover(*var, *start, gate.end));
        }
        let mut entered = Vec::new();
        let code = (0..).zip(&tape.steps).map(|(position, step)| match (step, gates.remove(&position)) {
            (_, Some((gate, used))) => {
                entered.push((position, used));
                Instruction::Enter(Box::new(gate))
            }
            (Operation::Leave(_), _) => Instruction::Leave(entered.pop().unwrap_or_default().0),
            (Operation::Note { days, totals, mask }, _) => {
                Instruction::Run(kernels::note(entry(*days, totals, *mask, &entered, &mut registers)))
            }
            _ => Instruction::Run(kernels::choose(step, &program, vectors, &mut registers)),
        });
        let code = code.collect();
        let career = registers.var(CAREER);
        let outputs = program
            .outputs
            .iter()
            .map(|output| registers.of(*output, output.var().map_or(Kind::Real, |_| tape.kind(*output))))
            .collect();
        Executable {
            code,
            homes: registers.homes(&lives),
            constants: registers.constants,
            career,
            outputs,
            whole_totals: whole_totals(&tape),
            rounds,
        }
    }

    pub fn bytes_per_lane(&self) -> usize {
        let columns = |width| {
            self.homes
                .iter()
                .filter(|home| home.register.varies() && home.register.width() == width)
                .map(|home| home.nth + 1)
                .max()
        };
        4 * columns(4).unwrap_or(0) + 8 * columns(8).unwrap_or(0) + self.arena_per_lane()
    }

    /// Room for the widest region, narrowed a few times over.
    pub fn arena_per_lane(&self) -> usize {
        let widths = self.code.iter().map(|instruction| match instruction {
            Instruction::Enter(gate) => {
                8 + gate.inputs.iter().chain(&gate.fresh).map(|register| register.width()).sum::<usize>()
            }
            _ => 0,
        });
        8 + 3 * widths.max().unwrap_or(0)
    }
}

/// `entered` has the regions around the note, outermost first.
fn entry(
    days: [Operand; 2],
    totals: &[Operand],
    mask: Operand,
    entered: &[(usize, Uses)],
    registers: &mut Registers,
) -> Posting {
    let tape = registers.tape;
    let mut register = |operand| registers.of(operand, tape.kind(operand));
    let total = |total: &Operand| {
        let is_only_noted =
            |(_, used): &&(usize, Uses)| total.var().and_then(|var| used.get(&var)) == Some(&Use::Noted);
        (register(*total), entered.iter().rev().take_while(is_only_noted).count())
    };
    let totals = totals.iter().map(total).collect();
    Posting { days: days.map(&mut register), mask: register(mask), totals }
}

fn whole_totals(tape: &Tape) -> Vec<bool> {
    let mut is_whole = Vec::new();
    for step in &tape.steps {
        if let Operation::Note { totals, .. } = step {
            is_whole.resize(totals.len(), true);
            is_whole.iter_mut().zip(totals).for_each(|(is_whole, total)| *is_whole &= tape.kind(*total) == Kind::Whole);
        }
    }
    is_whole
}

/// The most that a region does with a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Noted,
    Read,
    Written,
}

type Uses = BTreeMap<Var, Use>;

fn add_use(used: &mut Uses, var: Var, how: Use) {
    used.entry(var).and_modify(|known| *known = how.max(*known)).or_insert(how);
}

/// Each region's gate by the position of its `Enter`, with the variables that must keep their columns throughout it.
fn gates(tape: &Tape, lives: &Lives, registers: &mut Registers) -> BTreeMap<usize, (Gate, Uses)> {
    // For each region that is being read: where it starts, its cost, and what it uses.
    let (mut gates, mut open) = (BTreeMap::new(), vec![(0, 0, Uses::new())]);
    for (position, step) in tape.steps.iter().enumerate() {
        if let Operation::Enter(_) = step {
            open.push((position, 0, Uses::new()));
        }
        let Some((_, cost, used)) = open.last_mut() else { break };
        for var in tape.reads(step) {
            let is_total = matches!(step, Operation::Note { days, mask, .. } if !days.contains(&var.into()) && *mask != var.into());
            add_use(used, var, if is_total { Use::Noted } else { Use::Read });
        }
        used.extend(step.writes().map(|var| (var, Use::Written)));
        *cost += match step {
            Operation::Compute { to, .. } | Operation::Update { to, .. } | Operation::Quotient { to, .. }
                if !registers.varies[*to as usize] =>
            {
                0
            }
            Operation::Compute { to, op, .. } | Operation::Update { to, op, .. } => {
                cost_of(*op, tape.kinds[*to as usize])
            }
            Operation::Seed { .. } | Operation::Roll { .. } => DIE_COST,
            Operation::Quotient { .. } | Operation::Note { .. } => 4,
            Operation::Check { .. } | Operation::Enter(_) | Operation::Leave(_) => 1,
        };
        let Operation::Leave(region) = step else { continue };
        let (region, Some((start, cost, mut used))) = (&tape.regions[*region], open.pop()) else { break };
        used.retain(|var, _| !lives.is_within(*var, start, position));
        let (mut inputs, mut fresh) = (Vec::new(), Vec::new());
        for (&var, &how) in used.iter().filter(|(var, how)| **var != region.mask && **how != Use::Noted) {
            let ((first, last), is_written) = (lives.uses[var as usize], how == Use::Written);
            let (is_input, is_output) = match var < tape.first_added {
                true => (region.live_before.contains(var), is_written && region.live_after.contains(var)),
                false => (first <= start, is_written && last > position + 1),
            };
            if registers.varies[var as usize] && (is_input || is_written) {
                if is_input { &mut inputs } else { &mut fresh }.push((registers.var(var), is_output));
            }
        }
        // A branch leaves in its mask the lanes that reach its end.
        let mask =
            (registers.var(region.mask), region.repeats.is_none() && used.get(&region.mask) == Some(&Use::Written));
        let outputs = inputs
            .iter()
            .chain(&fresh)
            .chain([&mask])
            .filter(|(_, is_output)| *is_output)
            .map(|(register, _)| *register)
            .collect();
        let [inputs, fresh] = [inputs, fresh].map(|moved| moved.into_iter().map(|(register, _)| register).collect());
        let gate = Gate { mask: mask.0, repeats: region.repeats, end: position, inputs, fresh, outputs, cost };
        if let Some((_, outer_cost, outer)) = open.last_mut() {
            // A nested region narrows by itself, so only part of its cost follows this one's width.
            *outer_cost += cost.min(24 + cost / 4);
            used.iter().for_each(|(var, how)| add_use(outer, *var, *how));
        }
        gates.insert(start, (gate, used));
    }
    gates
}
