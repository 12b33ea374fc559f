//! Which variables still matter at each point of a program, and the removal of what never does.

use super::{CAREER, Label, Op, Operand, Program, Stmt, Var};

/// Sorted. Few variables are live at once, however long the program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VarSet(Vec<Var>);

impl VarSet {
    pub fn contains(&self, var: Var) -> bool {
        self.0.binary_search(&var).is_ok()
    }

    pub fn iter(&self) -> impl Iterator<Item = Var> {
        self.0.iter().copied()
    }

    pub fn insert(&mut self, var: Var) {
        if let Err(index) = self.0.binary_search(&var) {
            self.0.insert(index, var);
        }
    }

    fn remove(&mut self, var: Var) -> bool {
        self.0.binary_search(&var).map(|index| self.0.remove(index)).is_ok()
    }

    fn read(&mut self, operands: impl IntoIterator<Item = Operand>) {
        operands.into_iter().filter_map(Operand::var).for_each(|var| self.insert(var));
    }

    pub fn absorb(&mut self, other: &VarSet) {
        let (mut index, known) = (0, self.0.len());
        for var in other.iter() {
            while index < known && self.0[index] < var {
                index += 1;
            }
            if index == known || self.0[index] != var {
                self.0.push(var);
            }
        }
        if self.0.len() > known {
            self.0.sort();
        }
    }
}

pub struct Liveness {
    after: Vec<VarSet>,
    loop_heads: Vec<VarSet>,
    /// What is live before each roll, from the last roll to the first.
    before_rolls: Vec<VarSet>,
    changed: bool,
}

impl Liveness {
    /// Removes every statement whose result nothing needs, and tells what is live in the rest.
    pub fn prune(program: &mut Program) -> Liveness {
        let empty = vec![VarSet::default(); program.labels as usize];
        let mut liveness =
            Liveness { after: empty.clone(), loop_heads: empty, before_rolls: Vec::new(), changed: true };
        let mut at_end = VarSet::default();
        at_end.read(program.outputs.iter().copied());
        while std::mem::take(&mut liveness.changed) {
            liveness.visit(&mut program.body, &mut at_end.clone(), false);
        }
        liveness.visit(&mut program.body, &mut at_end, true);
        liveness
    }

    pub fn after(&self, label: Label) -> &VarSet {
        &self.after[label as usize]
    }

    /// What is live at the start of each round of a loop.
    pub fn loop_head(&self, label: Label) -> &VarSet {
        &self.loop_heads[label as usize]
    }

    pub fn before_rolls(&self) -> impl Iterator<Item = &VarSet> {
        self.before_rolls.iter().rev()
    }

    /// Turns `live` from what is live after `body` into what is live before it. True if `body` does anything.
    fn visit(&mut self, body: &mut Vec<Stmt>, live: &mut VarSet, last_pass: bool) -> bool {
        let mut needed = vec![false; body.len()];
        for index in (0..body.len()).rev() {
            if last_pass && index > 0 && merge_copy(&mut body[index - 1..=index], live) {
                continue;
            }
            needed[index] = self.step(&mut body[index], live, last_pass);
        }
        if last_pass {
            let mut needed = needed.iter();
            body.retain(|_| needed.next() == Some(&true));
        }
        needed.contains(&true)
    }

    fn step(&mut self, stmt: &mut Stmt, live: &mut VarSet, last_pass: bool) -> bool {
        let needed = match stmt {
            Stmt::Set { to, .. } => live.remove(*to),
            Stmt::Seed { stream, .. } => live.remove(*stream),
            Stmt::Roll { to, stream, .. } => live.remove(*to) || live.contains(*stream),
            Stmt::Check { .. } | Stmt::Note { .. } => true,
            Stmt::Exit { from, condition, onward } => {
                if *condition == Operand::ONE {
                    live.0.clear();
                } else if last_pass {
                    self.after[*onward as usize] = live.clone();
                }
                live.absorb(&self.after[*from as usize]);
                true
            }
            Stmt::Block { label, body } => {
                self.after[*label as usize] = live.clone();
                self.visit(body, live, last_pass)
            }
            Stmt::Loop { label, body, .. } => {
                self.after[*label as usize] = std::mem::replace(live, self.loop_heads[*label as usize].clone());
                self.visit(body, live, last_pass);
                let head = &mut self.loop_heads[*label as usize];
                self.changed |= head != live;
                head.clone_from(live);
                true
            }
        };
        if needed {
            live.read(stmt.operands());
            match stmt {
                Stmt::Seed { .. } => live.insert(CAREER),
                Stmt::Roll { stream, .. } => {
                    live.insert(*stream);
                    self.before_rolls.extend(last_pass.then(|| live.clone()));
                }
                _ => {}
            }
        }
        needed
    }
}

/// Rewrites `t = a + b; x = t` as `x = a + b` where `t` has no other use. True if the copy is to go.
fn merge_copy(pair: &mut [Stmt], live: &VarSet) -> bool {
    match pair {
        [Stmt::Set { to: temporary, .. }, Stmt::Set { to, op: Op::Copy, args: [Operand::Var(from), ..] }]
            if from == temporary && !live.contains(*from) =>
        {
            *temporary = *to;
            true
        }
        _ => false,
    }
}
