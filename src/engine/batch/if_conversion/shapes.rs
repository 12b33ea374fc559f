//! What is known of each block and loop before it is converted.

use rustc_hash::FxHashMap;

use crate::engine::batch::tape::{DIE_COST, Storage, cost_of};
use crate::program::{Label, Program, Stmt};

#[derive(Clone, Default)]
struct Shape {
    cost: u32,
    /// The labels further out that it has exits from.
    escapes: Vec<Label>,
}

pub struct Shapes(Vec<Shape>);

impl Shapes {
    pub fn of(program: &Program, storage: &[Storage]) -> Self {
        let mut shapes = Shapes(vec![Shape::default(); program.labels as usize]);
        shapes.measure(&program.body, storage);
        shapes
    }

    /// Returns the labels that `body` has exits from.
    fn measure(&mut self, body: &[Stmt], storage: &[Storage]) -> Vec<Label> {
        let mut exits = Vec::new();
        for stmt in body {
            if let Stmt::Block { label, body } | Stmt::Loop { label, body, .. } = stmt {
                let mut escapes = self.measure(body, storage);
                escapes.sort_unstable();
                escapes.dedup();
                escapes.retain(|from| from != label);
                let cost = body.iter().map(|stmt| self.cost(stmt, storage)).sum();
                self.0[*label as usize] = Shape { cost, escapes };
            }
            exits.extend(self.exits(stmt));
        }
        exits
    }

    pub fn cost(&self, stmt: &Stmt, storage: &[Storage]) -> u32 {
        match stmt {
            Stmt::Set { to, op, .. } => cost_of(*op, storage[*to as usize]),
            Stmt::Seed { .. } | Stmt::Roll { .. } | Stmt::Choose { .. } => DIE_COST,
            Stmt::Note { .. } | Stmt::Pause => 0,
            Stmt::Exit { condition, .. } | Stmt::Check { holds: condition, .. } => condition.var().is_some().into(),
            Stmt::Block { label, .. } | Stmt::Loop { label, .. } => self.0[*label as usize].cost,
        }
    }

    pub fn escapes(&self, label: Label) -> &[Label] {
        &self.0[label as usize].escapes
    }

    /// The labels outside `stmt` that it has exits from.
    fn exits<'s>(&'s self, stmt: &'s Stmt) -> &'s [Label] {
        match stmt {
            Stmt::Exit { from, .. } => std::slice::from_ref(from),
            Stmt::Block { label, .. } | Stmt::Loop { label, .. } => self.escapes(*label),
            _ => &[],
        }
    }

    /// For each label that `body` has exits from, the position of the last statement with one.
    pub fn last_exits(&self, body: &[Stmt]) -> FxHashMap<Label, usize> {
        let mut last_exits = FxHashMap::default();
        for (position, stmt) in body.iter().enumerate() {
            last_exits.extend(self.exits(stmt).iter().map(|from| (*from, position)));
        }
        last_exits
    }
}
