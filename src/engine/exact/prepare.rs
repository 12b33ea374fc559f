//! Readies a program for solving: rolls each die as late as it can, and finds what need not be part of the state.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::liveness::Liveness;
use crate::program::{CAREER, Op, Operand, Program, Stmt, Var, VarSet, walk};

pub struct Prepared {
    pub program: Program,
    pub liveness: Liveness,
    /// The outputs that the rules only ever add to or overwrite.
    pub accumulators: FxHashSet<Var>,
    /// For each die that is only ever compared with constants, those comparisons.
    pub comparisons: FxHashMap<Var, Vec<(Op, [Operand; 3])>>,
    /// All the variables but the accumulators and the streams.
    state_vars: VarSet,
}

impl Prepared {
    pub fn new(program: &Program) -> Self {
        let mut program = program.clone();
        super::cap::cap_totals(&mut program);
        let (reads, writes) = (program.reads(), program.writes());
        delay_rolls(&mut program.body, &reads, &writes);
        let liveness = Liveness::prune(&mut program);
        let outputs: FxHashSet<Var> = program.outputs.iter().filter_map(|output| output.var()).collect();
        let (mut accumulators, mut comparisons, mut streams) =
            (outputs.clone(), FxHashMap::default(), FxHashSet::from_iter([CAREER]));
        walk(&program.body, &mut |stmt| {
            if let Stmt::Roll { to, stream, .. } = stmt {
                accumulators.remove(to);
                streams.insert(*stream);
                if !outputs.contains(to) {
                    comparisons.insert(*to, Vec::new());
                }
            }
            for var in stmt.reads() {
                let only_adds = stmt.increment().is_some() && stmt.written() == Some(var);
                if !only_adds && !matches!(stmt, Stmt::Set { op: Op::IsFinite | Op::IsNumber, .. }) {
                    accumulators.remove(&var);
                }
                match (stmt, comparisons.get_mut(&var)) {
                    (Stmt::Set { op, args, .. }, Some(known)) if op.is_comparison() && stmt.reads().count() == 1 => {
                        known.push((*op, *args));
                    }
                    _ => drop(comparisons.remove(&var)),
                }
            }
        });
        let state_vars =
            (0..program.vars).filter(|var| !accumulators.contains(var) && !streams.contains(var)).collect();
        Prepared { program, liveness, accumulators, comparisons, state_vars }
    }

    /// Those of the live variables that make up the state.
    pub fn state(&self, live: &VarSet) -> Vec<usize> {
        live.shared_with(&self.state_vars).into_iter().map(|var| var as usize).collect()
    }
}

fn count_reads(body: &[Stmt]) -> FxHashMap<Var, u32> {
    let mut reads = FxHashMap::default();
    walk(body, &mut |stmt| stmt.reads().for_each(|var| *reads.entry(var).or_default() += 1));
    reads
}

/// Moves each roll, with what follows from it alone, down to its first use. Until then it multiplies no states.
pub fn delay_rolls(body: &mut Vec<Stmt>, all_reads: &[u32], writes: &[u32]) {
    let reads_here = count_reads(body);
    let can_wait =
        |var: &Var| writes[*var as usize] == 1 && *reads_here.get(var).unwrap_or(&0) == all_reads[*var as usize];
    let (mut waiting, mut group_of) = (Vec::<Vec<Stmt>>::new(), FxHashMap::<Var, usize>::default());
    for mut stmt in std::mem::take(body) {
        let vars: Vec<Var> = stmt.reads().collect();
        let group = match (&stmt, &vars[..]) {
            (Stmt::Roll { to, .. }, []) if can_wait(to) => {
                waiting.push(Vec::new());
                Some((*to, waiting.len() - 1))
            }
            (Stmt::Set { to, .. }, [only]) if can_wait(to) => {
                group_of.get(only).filter(|group| !waiting[**group].is_empty()).map(|group| (*to, *group))
            }
            _ => None,
        };
        if let Some((var, group)) = group {
            group_of.insert(var, group);
            waiting[group].push(stmt);
            continue;
        }
        walk(std::slice::from_ref(&stmt), &mut |inner| {
            inner.reads().filter_map(|var| group_of.get(&var)).for_each(|group| body.append(&mut waiting[*group]));
        });
        stmt.body_mut().into_iter().for_each(|inner| delay_rolls(inner, all_reads, writes));
        body.push(stmt);
    }
}
