//! If-conversion: turns exits into masks, and marks the regions that are worth narrowing.

mod assignment;
mod shapes;
mod writer;

use super::tape::{Mask, Operation, Region, RegionKind, Storage, Tape};
use crate::program::liveness::Liveness;
use crate::program::{Label, Op, Operand, Program, Range, Stmt, Var, VarSet};
use shapes::Shapes;
use writer::TapeWriter;

/// What is left of a block must cost this much to become a region.
const LEAST_REGION_COST: u32 = 16;

/// The regions of one block lie inside one another, and each lists what all the later ones use. Past this many, one
/// starts only where the rest has halved, which keeps those lists in proportion to the block.
const MOST_CLOSE_REGIONS: usize = 24;

pub fn convert(program: &Program, liveness: &Liveness, ranges: Vec<Range>) -> Tape {
    let out = TapeWriter::new(program, ranges);
    let shapes = Shapes::of(program, &out.tape.storage);
    let mut converter = Converter { program, liveness, shapes: &shapes, scopes: Vec::new(), out };
    converter.list(&program.body, Mask::ONE);
    let mut tape = converter.out.tape;
    tape.sweep(&program.outputs);
    tape.merge_masks();
    tape
}

struct Converter<'p> {
    program: &'p Program,
    liveness: &'p Liveness,
    shapes: &'p Shapes,
    /// The blocks and loops around the statement at hand, outermost first.
    scopes: Vec<Scope>,
    out: TapeWriter,
}

struct Scope {
    label: Label,
    is_loop: bool,
    /// The lanes that have left it so far.
    left: Mask,
    /// Whether `left` is a variable to be updated in place, as a region needs.
    is_pinned: bool,
    /// Whether lanes may be waiting after it, so that what they need must not be overwritten.
    has_waiting: bool,
}

/// A point at which some lanes have just left.
struct Thinning {
    label: Label,
    /// The position of the next statement.
    position: usize,
}

/// The branch regions that have been started in one list of statements. All of them end where it does.
struct Branches {
    regions: Vec<usize>,
    cost_to_come: u32,
    cost_since_last: u32,
}

impl Branches {
    fn is_worth_another(&self, stmt: &Stmt, cost: u32) -> bool {
        // A loop is a region by itself.
        let is_only_a_loop = matches!(stmt, Stmt::Loop { .. }) && self.cost_to_come - cost < LEAST_REGION_COST;
        let least_gap = if self.regions.len() < MOST_CLOSE_REGIONS { LEAST_REGION_COST / 2 } else { self.cost_to_come };
        self.cost_to_come >= LEAST_REGION_COST && self.cost_since_last >= least_gap && !is_only_a_loop
    }
}

/// A test for an exit may thin the lanes further, so no region starts before it.
fn is_test(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Set { op, .. } => op.is_comparison(),
        Stmt::Exit { .. } => true,
        _ => false,
    }
}

impl Converter<'_> {
    fn cost(&self, stmt: &Stmt) -> u32 {
        self.shapes.cost(stmt, &self.out.tape.storage)
    }

    /// Converts `body` for the lanes in `mask`, and returns the lanes that reach its end.
    fn list(&mut self, body: &[Stmt], mut mask: Mask) -> Mask {
        let last_exits = self.shapes.last_exits(body);
        let cost_to_come = body.iter().map(|stmt| self.cost(stmt)).sum();
        let mut branches = Branches { regions: Vec::new(), cost_to_come, cost_since_last: u32::MAX };
        let mut thinning: Option<Thinning> = None;
        for (position, stmt) in body.iter().enumerate() {
            let cost = self.cost(stmt);
            if !is_test(stmt)
                && let Some(lanes) = mask.var()
                && let Some(thinning) = thinning.take()
                && branches.is_worth_another(stmt, cost)
            {
                let mut live = self.liveness.after(thinning.label).clone();
                for var in body[thinning.position..position].iter().filter_map(Stmt::written) {
                    live.insert(var);
                }
                let is_left = |label| last_exits.get(&label).is_some_and(|last| *last >= position);
                branches.regions.push(self.enter(lanes, RegionKind::Branch, live, is_left));
                branches.cost_since_last = 0;
            }
            let before = mask;
            mask = self.statement(stmt, mask);
            branches.cost_to_come -= cost;
            branches.cost_since_last = branches.cost_since_last.saturating_add(cost);
            if let Stmt::Exit { onward: label, .. } | Stmt::Block { label, .. } | Stmt::Loop { label, .. } = *stmt {
                thinning = (mask != before).then_some(Thinning { label, position: position + 1 });
            }
            if mask == Mask::ZERO {
                break;
            }
        }
        self.end_branches(&branches.regions, mask)
    }

    /// Each leaves in its own mask the lanes that reach its end.
    fn end_branches(&mut self, regions: &[usize], mut reaching: Mask) -> Mask {
        for &region in regions.iter().rev() {
            let own = self.out.tape.regions[region].mask;
            if reaching != Mask::ZERO && reaching != own.into() {
                self.out.set(own, Op::Copy, &[reaching]);
                reaching = own.into();
            }
            self.out.push(Operation::Leave(region));
        }
        reaching
    }

    /// Starts a region, whose statements leave the scopes that `is_left` picks.
    fn enter(&mut self, mask: Var, kind: RegionKind, live_before: VarSet, is_left: impl Fn(Label) -> bool) -> usize {
        let mut live_after = VarSet::default();
        for scope in &mut self.scopes {
            live_after.absorb(self.liveness.after(scope.label));
            if !scope.is_pinned && (is_left(scope.label) || scope.left == mask.into()) {
                scope.left = self.out.compute(Storage::Whole, Op::Copy, &[scope.left]).into();
                scope.is_pinned = true;
            }
        }
        if kind == RegionKind::Branch
            && let Some(Scope { label, is_loop: true, .. }) = self.scopes.last()
        {
            live_after.absorb(self.liveness.loop_head(*label));
        }
        let region = self.out.tape.regions.len();
        self.out.tape.regions.push(Region { mask, kind, live_before, live_after });
        self.out.push(Operation::Enter(region));
        region
    }

    /// The mask that a write to `var` needs: none, unless a lane that is waiting elsewhere still needs the old value.
    fn guard(&self, var: Var, mask: Mask) -> Mask {
        let is_awaited = |scope: &Scope| scope.has_waiting && self.liveness.after(scope.label).contains(var);
        if self.scopes.iter().any(is_awaited) { mask } else { Mask::ONE }
    }

    /// Returns the lanes that go on to the next statement.
    fn statement(&mut self, stmt: &Stmt, mask: Mask) -> Mask {
        match *stmt {
            Stmt::Set { to, op, args } => self.out.assign(to, op, args, self.guard(to, mask), &self.program.tables),
            Stmt::Seed { stream, name } => self.out.push(Operation::Seed { stream, name }),
            Stmt::Roll { to, stream, ref dice, count, sides } => {
                let advancing = self.guard(stream, mask);
                self.out.write_within(to, self.guard(to, mask), |out, to| {
                    out.push(Operation::Roll { to, stream, dice: dice.clone(), count, sides, mask: advancing });
                });
            }
            Stmt::Check { holds, .. } => {
                let holds = self.out.converted(holds, Storage::Whole);
                self.out.push(Operation::Check { holds, mask });
            }
            Stmt::Choose { .. } => unreachable!("a program that is sampled has its choices made"),
            Stmt::Note { .. } => unreachable!("a journal is written one career at a time"),
            Stmt::Pause => self.out.push(Operation::Pause),
            Stmt::Exit { from, condition, .. } => return self.exit(from, condition, mask),
            Stmt::Block { label, ref body } => {
                self.scopes.push(Scope {
                    label,
                    is_loop: false,
                    left: Mask::ZERO,
                    is_pinned: false,
                    has_waiting: false,
                });
                let reaching = self.list(body, mask);
                return self.close(mask, reaching);
            }
            Stmt::Loop { label, ref body, .. } if body.first() == Some(&Stmt::Pause) => return self.turn(label, body),
            Stmt::Loop { label, ref body, runaway } => {
                let kind = if runaway.is_some() { RegionKind::CountedLoop } else { RegionKind::BoundedLoop };
                return self.repeat(label, body, kind, mask);
            }
        }
        mask
    }

    fn exit(&mut self, from: Label, condition: Operand, mask: Mask) -> Mask {
        // The mask that goes on for longer comes last, so that it can take the old one's column. After an `if` that is
        // the mask of those who skip it.
        let (leaving, staying);
        if self.scopes.last().is_some_and(|scope| scope.label == from && !scope.is_loop) {
            staying = self.out.lanes_where(mask, condition, false);
            leaving = self.out.lanes_where(mask, condition, true);
        } else {
            leaving = self.out.lanes_where(mask, condition, true);
            staying = self.out.lanes_where(mask, condition, false);
        }
        if let Some(scope) = self.scopes.iter_mut().rfind(|scope| scope.label == from) {
            scope.has_waiting = true;
            match scope.left {
                Operand::Var(left) if scope.is_pinned => self.out.set(left, Op::Max, &[left.into(), leaving]),
                left => scope.left = self.out.union(left, leaving),
            }
        }
        staying
    }

    /// Every lane takes each turn, so the loop over the turns is left to whoever runs the tape.
    fn turn(&mut self, label: Label, body: &[Stmt]) -> Mask {
        let live = self.liveness.loop_head(label);
        let mut is_kept: Vec<bool> = (0..self.program.vars).map(|var| live.contains(var)).collect();
        self.program.inputs.iter().for_each(|input| is_kept[input.var as usize] = !input.is_shared);
        self.out.tape.kept = (0..self.program.vars).filter(|var| is_kept[*var as usize]).collect();
        self.list(body, Mask::ONE);
        Mask::ZERO
    }

    fn repeat(&mut self, label: Label, body: &[Stmt], kind: RegionKind, mask: Mask) -> Mask {
        let escapes = self.shapes.escapes(label);
        for scope in &mut self.scopes {
            scope.has_waiting |= escapes.contains(&scope.label);
        }
        self.scopes.push(Scope { label, is_loop: true, left: Mask::ZERO, is_pinned: false, has_waiting: true });
        let going = self.out.compute(Storage::Whole, Op::Copy, &[mask]);
        let live = self.liveness.loop_head(label).clone();
        let region = self.enter(going, kind, live, |from| from == label || escapes.contains(&from));
        let again = self.list(body, going.into());
        self.out.set(going, Op::Copy, &[again]);
        self.out.push(Operation::Leave(region));
        self.close(mask, Mask::ZERO)
    }

    /// The lanes that go on after the innermost scope: all that entered it, unless some escaped further.
    fn close(&mut self, entered: Mask, reaching: Mask) -> Mask {
        match self.scopes.pop() {
            Some(scope) if !self.shapes.escapes(scope.label).is_empty() => {
                self.out.union(if scope.has_waiting { scope.left } else { Mask::ZERO }, reaching)
            }
            _ => entered,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::ranges;
    use crate::testing::optimized;

    fn before_and_after(rulebook: &str) -> String {
        let mut program = optimized(rulebook);
        let liveness = Liveness::prune(&mut program);
        format!("# before\n{program}\n# after\n{}", convert(&program, &liveness, ranges(&program, 100)))
    }

    #[test]
    fn a_cheap_branch_is_only_masked() {
        insta::assert_snapshot!(before_and_after("activity act {\n if d6 > 4 { gold += 5 }\n}"));
    }

    #[test]
    fn a_dear_branch_and_a_loop_are_regions() {
        insta::assert_snapshot!(before_and_after(
            "activity act {\n if d6 > 4 { gold += d8 * d10 }\n while d4 > 1 { gold += 1 }\n}"
        ));
    }
}
