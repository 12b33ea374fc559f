//! A growing total that is only compared with constants at the end, as by `--ask 'gold <= 5000'`, matters only until it
//! has passed them. The comparisons get a twin that stops there, so all dearer careers share one state.

use std::collections::BTreeMap;

use crate::program::{Op, Operand, Program, Stmt, Var, ranges, walk};

pub fn cap_totals(program: &mut Program) {
    let mut caps = BTreeMap::<Var, f64>::new();
    for (total, bound) in program.body.iter().flat_map(comparisons_outside_loops) {
        let cap = caps.entry(total).or_insert(0.0);
        *cap = cap.max(1.0 + bound * 1.000_001);
    }
    caps.retain(|total, _| program.outputs.contains(&Operand::Var(*total)));
    if caps.is_empty() {
        return;
    }
    let ranges = ranges(program, program.max_rounds);
    let is_gain = |amount: Operand| match amount {
        Operand::Const(amount) => amount >= 0.0,
        Operand::Var(amount) => ranges[amount as usize].low >= 0.0,
    };
    for (total, cap) in caps {
        // Less the comparisons outside loops, nothing may read it, and it may only start from a constant and grow.
        let mut other_uses = 0;
        walk(&program.body, &mut |stmt| {
            let is_harmless = match stmt {
                Stmt::Set { op: Op::IsFinite | Op::IsNumber, to, .. } => *to != total,
                Stmt::Set { op: Op::Copy, args: [Operand::Const(_), ..], .. } => true,
                _ if stmt.written() == Some(total) => {
                    stmt.increment().is_some_and(|(op, amount)| op == Op::Add && is_gain(amount))
                }
                _ => stmt.reads().all(|var| var != total),
            };
            other_uses += usize::from(!is_harmless);
        });
        let compared = program.body.iter().flat_map(comparisons_outside_loops).filter(|(var, _)| *var == total);
        if other_uses == compared.count() {
            let twin = program.new_var();
            add_twin(&mut program.body, total, twin, cap);
        }
    }
}

/// The variable and the constant, if this compares one with the other.
fn comparison(stmt: &Stmt) -> Option<(Var, f64)> {
    let Stmt::Set { to, op, args: [a, b, _] } = stmt else { return None };
    a.var().zip(b.constant()).or(b.var().zip(a.constant())).filter(|(var, _)| op.is_comparison() && var != to)
}

fn comparisons_outside_loops(stmt: &Stmt) -> Vec<(Var, f64)> {
    match stmt {
        Stmt::Block { body, .. } => body.iter().flat_map(comparisons_outside_loops).collect(),
        _ => comparison(stmt).into_iter().collect(),
    }
}

fn add_twin(body: &mut Vec<Stmt>, total: Var, twin: Var, cap: f64) {
    let renamed = |args: [Operand; 3]| args.map(|arg| if arg.var() == Some(total) { twin.into() } else { arg });
    for mut stmt in std::mem::take(body) {
        stmt.body_mut().into_iter().for_each(|inner| add_twin(inner, total, twin, cap));
        let is_comparison = comparison(&stmt).is_some();
        match &mut stmt {
            Stmt::Set { to, op, args } if *to == total => {
                body.push(Stmt::set(twin, *op, &renamed(*args)));
                body.push(Stmt::set(twin, Op::Min, &[twin.into(), cap.into()]));
            }
            Stmt::Set { args, .. } if is_comparison => *args = renamed(*args),
            _ => {}
        }
        body.push(stmt);
    }
}
