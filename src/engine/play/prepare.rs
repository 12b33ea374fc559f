//! Readies a program for exploring. Every output becomes a sum of what happens on the way, and the player is told only the
//! facts that can matter, since each that he is told multiplies his situations.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compile::{Compiled, Knowledge, shrink};
use crate::engine::exact::delay_rolls;
use crate::metric::Key;
use crate::program::liveness::Liveness;
use crate::program::{CAREER, Op, Operand, Program, Stmt, Var, VarSet, walk, walk_mut};

/// Which facts he goes by, besides a decision's arguments and those that bear on what is still to come. The others can only
/// help as clues to something hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recall {
    NoMore,
    States,
    Everything,
}

pub struct Prepared {
    /// Its outputs start at 0, and are only ever added to.
    pub program: Program,
    /// The variables that make up the state before each roll and each choice, in order.
    pub states: Vec<Vec<Var>>,
    /// The ledger of the days.
    pub time: Option<Var>,
    /// For each site, whether he is told each fact. The others read 0.
    pub told: Vec<Vec<bool>>,
}

impl Prepared {
    /// `lowered` has not been optimised.
    pub fn new(lowered: &Compiled, recall: Recall) -> Self {
        let is_told = |knowledge| match knowledge {
            Knowledge::Given => true,
            Knowledge::State => recall != Recall::NoMore,
            Knowledge::Ledger => recall == Recall::Everything,
            Knowledge::Position => false,
        };
        let mut told: Vec<Vec<bool>> =
            lowered.sites.iter().map(|site| site.facts.iter().map(|fact| is_told(fact.knowledge)).collect()).collect();
        let untold = Self::telling(lowered, told.clone());
        let mut facts = FxHashMap::default();
        walk(&lowered.program.body, &mut |stmt| {
            if let Stmt::Choose { to, options, values, .. } = stmt {
                facts.insert(*to, &values[*options as usize..]);
            }
        });
        let mut states = untold.states.iter();
        walk(&untold.program.body, &mut |stmt| {
            let state = matches!(stmt, Stmt::Roll { .. } | Stmt::Choose { .. }).then(|| states.next()).flatten();
            if let (Stmt::Choose { to, site, .. }, Some(state)) = (stmt, state) {
                for (is_told, fact) in told[*site as usize].iter_mut().zip(facts[to]) {
                    *is_told |= fact.var().is_some_and(|var| state.contains(&var));
                }
            }
        });
        if told == untold.told { untold } else { Self::telling(lowered, told) }
    }

    fn telling(lowered: &Compiled, told: Vec<Vec<bool>>) -> Self {
        let mut program = lowered.program.clone();
        let time = lowered.layout.total(&Key::TIME).and_then(|total| program.outputs[total.output].var());
        walk_mut(&mut program.body, &mut |stmt| {
            if let Stmt::Choose { site, options, values, .. } = stmt {
                let facts = values[*options as usize..].iter_mut().zip(&told[*site as usize]);
                facts.filter(|(_, is_told)| !**is_told).for_each(|(fact, _)| *fact = Operand::ZERO);
            }
        });
        // Ledgers are plain sums only before the optimiser has been at them, and states only after.
        let mut sums = FxHashSet::default();
        sum_on_the_way(&mut program, &mut sums);
        shrink(&mut program);
        sum_on_the_way(&mut program, &mut sums);
        for output in 0..program.outputs.len() {
            if program.outputs[output].var().is_none_or(|var| !sums.contains(&var)) {
                let sum = program.new_var();
                sums.insert(sum);
                let at_the_end = std::mem::replace(&mut program.outputs[output], sum.into());
                program
                    .body
                    .extend((at_the_end != Operand::ZERO).then(|| Stmt::set(sum, Op::Add, &[sum.into(), at_the_end])));
            }
        }
        Liveness::prune(&mut program);
        let (reads, writes) = (program.reads(), program.writes());
        delay_rolls(&mut program.body, &reads, &writes);
        let liveness = Liveness::prune(&mut program);
        let mut others = sums;
        others.insert(CAREER);
        walk(&program.body, &mut |stmt| {
            if let Stmt::Roll { stream, .. } = stmt {
                others.insert(*stream);
            }
        });
        let state_vars: VarSet = (0..program.vars).filter(|var| !others.contains(var)).collect();
        let states = liveness.before_forks().map(|live| live.shared_with(&state_vars)).collect();
        Prepared { program, states, time, told }
    }
}

/// Gives each output that starts once and is then only added to a twin, which becomes the output and goes in `sums`. A twin
/// has no starting value, so the optimiser cannot turn what is added to it into an assignment.
fn sum_on_the_way(program: &mut Program, sums: &mut FxHashSet<Var>) {
    let mut assignments = vec![0; program.vars as usize];
    walk(&program.body, &mut |stmt| {
        stmt.written().filter(|_| stmt.increment().is_none()).into_iter().for_each(|var| assignments[var as usize] += 1)
    });
    let outputs: FxHashSet<Var> = program.outputs.iter().filter_map(|output| output.var()).collect();
    let starts = program.body.iter().filter(|stmt| stmt.increment().is_none()).filter_map(Stmt::written);
    let plain: Vec<Var> = starts.filter(|var| assignments[*var as usize] == 1 && outputs.contains(var)).collect();
    let twins: FxHashMap<Var, Var> = plain.into_iter().map(|var| (var, program.new_var())).collect();
    add_twins(&mut program.body, &twins);
    for output in &mut program.outputs {
        *output = output.var().and_then(|var| twins.get(&var)).map_or(*output, |twin| (*twin).into());
    }
    sums.extend(twins.into_values());
}

fn add_twins(body: &mut Vec<Stmt>, twins: &FxHashMap<Var, Var>) {
    for mut stmt in std::mem::take(body) {
        stmt.body_mut().into_iter().for_each(|inner| add_twins(inner, twins));
        // That a total stays finite is seen from the answer; checking it on the way would make it part of the state.
        if let Stmt::Set { to, op: Op::IsFinite, args: [Operand::Var(total), ..] } = stmt
            && twins.contains_key(&total)
        {
            stmt = Stmt::set(to, Op::Copy, &[Operand::ONE]);
        }
        let twin = stmt.written().and_then(|var| {
            let ((op, amount), twin) = (stmt.increment().unwrap_or((Op::Add, var.into())), *twins.get(&var)?);
            Some(Stmt::set(twin, op, &[twin.into(), amount]))
        });
        body.push(stmt);
        body.extend(twin);
    }
}
