//! Which variables still matter at each point of a program, and the removal of what never does.

use super::{CAREER, Label, Op, Operand, Program, Stmt, VarSet};

pub struct Liveness {
    after: Vec<VarSet>,
    loop_heads: Vec<VarSet>,
    /// What is live before each roll and each choice, from the last to the first.
    before_forks: Vec<VarSet>,
}

impl Liveness {
    /// Removes every statement whose result nothing needs, and tells what is live in the rest.
    pub fn prune(program: &mut Program) -> Liveness {
        Analysis::prune(program)
    }

    pub fn after(&self, label: Label) -> &VarSet {
        &self.after[label as usize]
    }

    /// What is live at the start of each round of a loop.
    pub fn loop_head(&self, label: Label) -> &VarSet {
        &self.loop_heads[label as usize]
    }

    pub fn before_forks(&self) -> impl Iterator<Item = &VarSet> {
        self.before_forks.iter().rev()
    }
}

/// Goes through a program backwards, until the sets at the heads of its loops stop growing.
struct Analysis {
    found: Liveness,
    outputs: VarSet,
    live: VarSet,
    has_grown: bool,
    is_last_pass: bool,
}

impl Analysis {
    fn prune(program: &mut Program) -> Liveness {
        let empty = || vec![VarSet::default(); program.labels as usize];
        let mut analysis = Analysis {
            found: Liveness { after: empty(), loop_heads: empty(), before_forks: Vec::new() },
            outputs: program.outputs.iter().filter_map(|output| output.var()).collect(),
            live: VarSet::default(),
            has_grown: true,
            is_last_pass: false,
        };
        while !analysis.is_last_pass {
            analysis.is_last_pass = !std::mem::take(&mut analysis.has_grown);
            analysis.live = analysis.outputs.clone();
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
            Stmt::Set { to, .. } | Stmt::Choose { to, .. } => self.live.remove(*to),
            Stmt::Seed { stream, .. } => self.live.remove(*stream),
            Stmt::Roll { to, stream, .. } => self.live.remove(*to) || self.live.contains(*stream),
            Stmt::Check { .. } | Stmt::Note { .. } => true,
            Stmt::Pause => {
                self.live.absorb(&self.outputs);
                true
            }
            Stmt::Exit { from, condition, onward } => {
                if *condition == Operand::ONE {
                    self.live = VarSet::default();
                } else if self.is_last_pass {
                    self.found.after[*onward as usize] = self.live.clone();
                }
                self.live.absorb(&self.found.after[*from as usize]);
                true
            }
            Stmt::Block { label, body } => {
                self.found.after[*label as usize] = self.live.clone();
                self.visit(body)
            }
            Stmt::Loop { label, body, .. } => {
                let head = self.found.loop_heads[*label as usize].clone();
                self.found.after[*label as usize] = std::mem::replace(&mut self.live, head);
                self.visit(body);
                self.has_grown |= self.found.loop_heads[*label as usize].absorb(&self.live);
                true
            }
        };
        if needed {
            stmt.reads().for_each(|var| self.live.insert(var));
            match stmt {
                Stmt::Seed { .. } => self.live.insert(CAREER),
                Stmt::Roll { stream, .. } => self.live.insert(*stream),
                _ => {}
            }
            if self.is_last_pass && matches!(stmt, Stmt::Roll { .. } | Stmt::Choose { .. }) {
                self.found.before_forks.push(self.live.clone());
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
