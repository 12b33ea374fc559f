//! Turns code that depends on one small whole number, such as a long `if` chain over a die, into table look-ups.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tape::{LOOKUP_COST, Storage, cost_of};
use crate::program::{Label, Op, Operand, Program, Range, Steps, Stmt, Var};

const MOST_KEYS: f64 = 1024.0;

pub fn tabulate(program: &mut Program, ranges: &mut Vec<Range>) {
    let (reads, mut body) = (program.reads(), std::mem::take(&mut program.body));
    Tabulator { program, ranges, reads }.list(&mut body);
    program.body = body;
}

/// What a run of statements does to one variable, for one key.
#[derive(Clone, Copy)]
enum Change {
    Set(f64),
    Add(f64),
}

struct Tabulator<'p> {
    program: &'p mut Program,
    ranges: &'p mut Vec<Range>,
    /// How often each variable is read in the whole program.
    reads: Vec<u32>,
}

/// Statements that read nothing but the key and their own results.
#[derive(Clone, Default)]
struct Segment {
    key: Option<Var>,
    assigned: FxHashSet<Var>,
    /// Each variable that it writes, and how often it reads it.
    written: BTreeMap<Var, u32>,
    cost: u32,
}

impl Segment {
    fn take(&mut self, stmt: &Stmt, inside: &mut Vec<Label>) -> bool {
        let own = stmt.increment().and(stmt.written());
        for var in stmt.reads() {
            if self.assigned.contains(&var) || own == Some(var) {
                *self.written.entry(var).or_default() += 1;
            } else if self.written.contains_key(&var) || *self.key.get_or_insert(var) != var {
                return false;
            }
        }
        match stmt {
            Stmt::Set { to, op, .. } => {
                self.written.entry(*to).or_default();
                if own.is_none() {
                    self.assigned.insert(*to);
                }
                self.cost += cost_of(*op, Storage::Whole);
                self.key != Some(*to)
            }
            Stmt::Exit { from, .. } => {
                self.cost += 1;
                inside.contains(from)
            }
            Stmt::Block { label, body } => {
                inside.push(*label);
                body.iter().all(|inner| self.take(inner, inside))
            }
            _ => false,
        }
    }
}

impl Tabulator<'_> {
    fn list(&mut self, body: &mut Vec<Stmt>) {
        let mut start = 0;
        while start < body.len() {
            match self
                .best_run(&body[start..])
                .and_then(|(length, run)| Some((length, self.replacement(&body[start..start + length], &run)?)))
            {
                Some((length, lookups)) => {
                    let added = lookups.len();
                    body.splice(start..start + length, lookups);
                    start += added;
                }
                None => {
                    body[start].body_mut().into_iter().for_each(|inner| self.list(inner));
                    start += 1;
                }
            }
        }
    }

    /// The variables that a run writes and that something else reads.
    fn results(&self, run: &Segment) -> impl Iterator<Item = Var> {
        run.written.iter().filter(|(var, reads)| self.reads[**var as usize] > **reads).map(|(var, _)| *var)
    }

    /// Of the runs that start here, the one that look-ups would beat by most.
    fn best_run(&self, body: &[Stmt]) -> Option<(usize, Segment)> {
        let (mut run, mut best, mut most_saved) = (Segment::default(), None, 0);
        for (length, stmt) in (1..=32).zip(body) {
            let is_small = |key: Var| {
                self.ranges[key as usize].fits_i32()
                    && (0.0..MOST_KEYS).contains(&(self.ranges[key as usize].high - self.ranges[key as usize].low))
            };
            if !run.take(stmt, &mut Vec::new()) || !run.key.is_some_and(is_small) {
                break;
            }
            let saved = run.cost.saturating_sub((LOOKUP_COST + 2) * self.results(&run).count() as u32);
            if saved > most_saved {
                (best, most_saved) = (Some((length, run.clone())), saved);
            }
        }
        best
    }

    /// Runs `body` for one key. `Err` is the label of an exit; `None` means that the run cannot be a table after all.
    fn evaluate(&self, body: &[Stmt], changes: &mut FxHashMap<Var, Change>) -> Option<Result<(), Label>> {
        for stmt in body {
            let value = |operand: Operand| {
                operand.constant().or_else(|| {
                    if let Change::Set(value) = changes.get(&operand.var()?)? { Some(*value) } else { None }
                })
            };
            match (stmt, stmt.increment()) {
                (Stmt::Set { to, .. }, Some((op, amount))) if value((*to).into()).is_none() => {
                    // Two additions may only be made one where that cannot change the rounding.
                    let so_far = if let Some(Change::Add(so_far)) = changes.get(to) {
                        Some(*so_far).filter(|_| self.ranges[*to as usize].fits_i32())?
                    } else {
                        0.0
                    };
                    changes.insert(*to, Change::Add(op.apply(so_far, value(amount)?, 0.0)));
                }
                (Stmt::Set { to, op, args: [a, b, c] }, _) => drop(
                    changes.insert(*to, Change::Set(self.program.apply(*op, [value(*a)?, value(*b)?, value(*c)?]))),
                ),
                (Stmt::Exit { from, condition, .. }, _) if value(*condition)? != 0.0 => return Some(Err(*from)),
                (Stmt::Block { label, body }, _) => match self.evaluate(body, changes)? {
                    Err(further) if further != *label => return Some(Err(further)),
                    _ => {}
                },
                _ => {}
            }
        }
        Some(Ok(()))
    }

    fn replacement(&mut self, body: &[Stmt], run: &Segment) -> Option<Vec<Stmt>> {
        let (key, mut outcomes, mut stmts) = (run.key?, Vec::new(), Vec::new());
        let keys = self.ranges[key as usize];
        for value in keys.low as i32..=keys.high as i32 {
            let mut changes = FxHashMap::from_iter([(key, Change::Set(value.into()))]);
            self.evaluate(body, &mut changes)?.ok()?;
            outcomes.push(changes);
        }
        for var in self.results(run).collect::<Vec<_>>() {
            let column = |pick: &dyn Fn(Change) -> Option<f64>| {
                outcomes.iter().map(|changes| changes.get(&var).copied().and_then(pick)).collect::<Vec<_>>()
            };
            let added = column(&|change| if let Change::Add(amount) = change { Some(amount) } else { None });
            let set = column(&|change| if let Change::Set(value) = change { Some(value) } else { None });
            if added.iter().chain(&set).flatten().any(|value| !value.is_finite()) {
                return None;
            }
            let mut look_up = |values: Vec<f64>| self.look_up(key, &values, &mut stmts);
            let amount = added
                .iter()
                .any(Option::is_some)
                .then(|| look_up(added.iter().map(|amount| amount.unwrap_or(0.0)).collect()));
            let value = set
                .iter()
                .find_map(|value| *value)
                .map(|any| look_up(set.iter().map(|value| value.unwrap_or(any)).collect()));
            let is_set =
                set.contains(&None).then(|| look_up(set.iter().map(|value| f64::from(value.is_some())).collect()));
            stmts.extend(amount.map(|amount| Stmt::set(var, Op::Add, &[var.into(), amount])));
            stmts.extend(value.map(|value| {
                is_set.map_or(Stmt::set(var, Op::Copy, &[value]), |is_set| {
                    Stmt::set(var, Op::Select, &[is_set, value, var.into()])
                })
            }));
        }
        Some(stmts)
    }

    /// A variable that holds the key's entry in `values`, which start at its lowest.
    fn look_up(&mut self, key: Var, values: &[f64], stmts: &mut Vec<Stmt>) -> Operand {
        let keys = self.ranges[key as usize];
        let steps = Steps::from_rows(
            (0..).zip(values).map(|(index, value)| (keys.low + f64::from(index), keys.low + f64::from(index), *value)),
            values[0],
        );
        self.ranges.push(steps.range(keys));
        let (op, to) = (self.program.new_table(steps), self.program.new_var());
        stmts.push(Stmt::set(to, op, &[key.into()]));
        to.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::ranges;
    use crate::testing::{before_and_after, optimized};

    #[test]
    fn a_chain_over_a_die_becomes_a_table() {
        let program = optimized(
            "activity act {\n let x = d20\n if x < 3 { gold += 5 } else if x < 9 { gold += 20 } else if x < 15 { gold += 70 } else if x < 19 { gold += 90 } else { gold += 400 }\n}",
        );
        insta::assert_snapshot!(before_and_after(program, |program| tabulate(program, &mut ranges(program, 1))));
    }
}
