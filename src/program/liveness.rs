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

    pub fn absorb(&mut self, other: &VarSet) {
        self.0.extend(&other.0);
        self.0.sort();
        self.0.dedup();
    }
}

/// The set that a pass works on, in which each change takes constant time.
struct Live {
    members: Vec<Var>,
    /// Each member's index. What stands here for other variables means nothing.
    index: Vec<u32>,
}

impl Live {
    fn contains(&self, var: Var) -> bool {
        self.members.get(self.index[var as usize] as usize) == Some(&var)
    }

    fn insert(&mut self, var: Var) {
        if !self.contains(var) {
            self.index[var as usize] = self.members.len() as u32;
            self.members.push(var);
        }
    }

    fn remove(&mut self, var: Var) -> bool {
        let (was_live, index) = (self.contains(var), self.index[var as usize]);
        if was_live {
            self.index[self.members[self.members.len() - 1] as usize] = index;
            self.members.swap_remove(index as usize);
        }
        was_live
    }

    fn absorb(&mut self, set: &VarSet) {
        set.iter().for_each(|var| self.insert(var));
    }

    /// Leaves `set` unsorted.
    fn save_in(&self, set: &mut VarSet) {
        set.0.clone_from(&self.members);
    }
}

pub struct Liveness {
    after: Vec<VarSet>,
    loop_heads: Vec<VarSet>,
    /// What is live before each roll, from the last roll to the first.
    before_rolls: Vec<VarSet>,
}

impl Liveness {
    /// Removes every statement whose result nothing needs.
    pub fn prune(program: &mut Program) {
        Analysis::prune(program);
    }

    /// As [`Self::prune`], and tells what is live in the rest.
    pub fn of_pruned(program: &mut Program) -> Liveness {
        let mut found = Analysis::prune(program);
        let sets = found.after.iter_mut().chain(&mut found.loop_heads).chain(&mut found.before_rolls);
        sets.for_each(|set| set.0.sort_unstable());
        found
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
}

/// Goes through a program backwards, until the sets at the heads of its loops stop growing.
struct Analysis {
    found: Liveness,
    live: Live,
    has_grown: bool,
    is_last_pass: bool,
}

impl Analysis {
    fn prune(program: &mut Program) -> Liveness {
        let empty = || vec![VarSet::default(); program.labels as usize];
        let mut analysis = Analysis {
            found: Liveness { after: empty(), loop_heads: empty(), before_rolls: Vec::new() },
            live: Live { members: Vec::new(), index: vec![0; program.vars as usize] },
            has_grown: true,
            is_last_pass: false,
        };
        while !analysis.is_last_pass {
            analysis.is_last_pass = !std::mem::take(&mut analysis.has_grown);
            analysis.live.members.clear();
            program.outputs.iter().filter_map(|output| output.var()).for_each(|var| analysis.live.insert(var));
            analysis.visit(&mut program.body);
        }
        analysis.found
    }

    /// Turns what is live after `body` into what is live before it. True if `body` does anything.
    fn visit(&mut self, body: &mut Vec<Stmt>) -> bool {
        // In the last pass, the statements that are needed gather from `kept` on.
        let mut kept = body.len();
        for index in (0..body.len()).rev() {
            let is_merged = self.is_last_pass && index > 0 && merge_copy(&mut body[index - 1..=index], &self.live);
            if !is_merged && self.step(&mut body[index]) {
                kept -= 1;
                if self.is_last_pass && kept != index {
                    body.swap(index, kept);
                }
            }
        }
        let does_anything = kept < body.len();
        if self.is_last_pass {
            body.drain(..kept);
        }
        does_anything
    }

    fn step(&mut self, stmt: &mut Stmt) -> bool {
        let needed = match stmt {
            Stmt::Set { to, .. } => self.live.remove(*to),
            Stmt::Seed { stream, .. } => self.live.remove(*stream),
            Stmt::Roll { to, stream, .. } => self.live.remove(*to) || self.live.contains(*stream),
            Stmt::Check { .. } | Stmt::Note { .. } => true,
            Stmt::Exit { from, condition, onward } => {
                if *condition == Operand::ONE {
                    self.live.members.clear();
                } else if self.is_last_pass {
                    self.live.save_in(&mut self.found.after[*onward as usize]);
                }
                self.live.absorb(&self.found.after[*from as usize]);
                true
            }
            Stmt::Block { label, body } => {
                self.live.save_in(&mut self.found.after[*label as usize]);
                self.visit(body)
            }
            Stmt::Loop { label, body, .. } => {
                self.live.save_in(&mut self.found.after[*label as usize]);
                self.live.members.clear();
                self.live.absorb(&self.found.loop_heads[*label as usize]);
                self.visit(body);
                let head = &mut self.found.loop_heads[*label as usize];
                self.has_grown |= head.0.len() != self.live.members.len();
                self.live.save_in(head);
                true
            }
        };
        if needed {
            stmt.reads().for_each(|var| self.live.insert(var));
            match stmt {
                Stmt::Seed { .. } => self.live.insert(CAREER),
                Stmt::Roll { stream, .. } => {
                    self.live.insert(*stream);
                    self.found.before_rolls.extend(self.is_last_pass.then(|| VarSet(self.live.members.clone())));
                }
                _ => {}
            }
        }
        needed
    }
}

/// Rewrites `t = a + b; x = t` as `x = a + b` where `t` has no other use. True if the copy is to go.
fn merge_copy(pair: &mut [Stmt], live: &Live) -> bool {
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
