//! Lowering: walks the plan, inlines every call, checks types on the way, and emits a program.
//!
//! Helpers have no declared types, so each is checked where it is inlined. A branch that settings rule out is walked
//! too, for its errors, but emits nothing.

mod builder;
mod builtin;
mod calendar;
mod call;
mod decision;
mod dice;
mod events;
mod expression;
mod inventory;
mod journal;
mod life;
mod lookup;
mod menu;
mod metrics;
mod outputs;
mod plan;
mod resume;
mod statement;
mod table;
mod tree;
mod value;
mod variable;
mod verify;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use events::{lower_asked, lower_events, truths_among_names};
pub use life::{LoweredLife, lower_life};
pub use verify::{outcomes_of, takes_list, verify};

use super::{Compiled, Layout, Narration, Purpose};
use crate::error::{Error, Place, Result, Source, Span};
use crate::lang::ast::Usage;
use crate::lang::{BookId, Formula, ItemId, Library, Scope};
use crate::program::{Fault, FaultKind, Label, Op, Operand, Var};
use crate::scenario::Scenario;
use builder::{Builder, Captured};
use call::Layer;
use decision::Choices;
use life::Life;
use plan::{Attempt, StepTotals};
use value::Join;
use variable::{Locals, Variable};
use world::View;

const MAX_INSTRUCTIONS: usize = 200_000;
/// Bounds the work on code that is checked but not emitted.
const MAX_VISITS: usize = 2_000_000;
/// Blocks, expressions and calls inside one another, once inlined.
const MAX_DEPTH: usize = 400;

pub fn lower(scenario: &Scenario, purpose: Purpose) -> Result<Compiled> {
    let mut lowerer = Lowerer::new(scenario, purpose);
    lowerer.career()?;
    let layout = lowerer.outputs()?;
    Ok(lowerer.finish(layout))
}

struct Lowerer<'s> {
    scenario: &'s Scenario,
    library: &'s Library,
    purpose: Purpose,
    code: Builder,
    /// The calls being inlined, outermost first.
    frames: Vec<Inlining<'s>>,
    /// States and ledgers. A state is `None` while its starting value is being worked out.
    globals: FxHashMap<ItemId, Option<Variable>>,
    /// The states that the plan assigns to.
    changed: BTreeSet<ItemId>,
    starting_values: FxHashMap<ItemId, Operand>,
    profit: Var,
    steps: Vec<StepTotals>,
    attempt: Option<Attempt>,
    /// Whether anything adds to `earned`, and whether anything but a step adds to `gold`.
    earns: bool,
    spends_outside_steps: bool,
    /// In an economy: what can be read of the world, and how a person's tries are dated.
    world: Option<View<'s>>,
    life: Option<Life>,
    lines: Vec<Narration>,
    choices: Choices,
    /// If it is wanted, the variable that is set whenever time goes by.
    took_time: Option<Var>,
    /// Inside a `say`, where nothing may roll, change or fail.
    quoting: bool,
    reads: BTreeSet<ItemId>,
    ruled_out: BTreeMap<ItemId, String>,
    /// The condition that last made code unreachable, and its value.
    ruling_out: Option<(Place, bool)>,
    visits: usize,
    depth: usize,
}

/// One declaration or formula that is being inlined.
struct Inlining<'s> {
    scope: Scope,
    source: &'s Arc<Source>,
    usage: &'s Usage,
    layer: Option<Layer<'s>>,
    /// The name of this call, from the step's label down.
    path: u64,
    /// What its own dice and calls are named from: `path`, unless what it replaces needs that.
    own_path: u64,
    locals: Locals<'s>,
    /// The labels for `break` and `continue`.
    loops: Vec<(Label, Label)>,
    returns: Option<(Label, Join)>,
}

impl<'s> Inlining<'s> {
    fn new(scope: Scope, source: &'s Arc<Source>, usage: &'s Usage, path: u64) -> Self {
        Inlining {
            scope,
            source,
            usage,
            layer: None,
            path,
            own_path: path,
            locals: Locals::default(),
            loops: Vec::new(),
            returns: None,
        }
    }

    fn of_formula(formula: &'s Formula, first: Option<BookId>, path: u64) -> Self {
        Inlining::new(Scope::All { first }, &formula.place.source, &formula.usage, path)
    }
}

impl<'s> Lowerer<'s> {
    fn new(scenario: &'s Scenario, purpose: Purpose) -> Self {
        let mut code = Builder::new(scenario.max_rounds);
        Self {
            scenario,
            library: &scenario.library,
            purpose,
            profit: code.total(),
            code,
            frames: Vec::new(),
            globals: FxHashMap::default(),
            changed: BTreeSet::new(),
            starting_values: FxHashMap::default(),
            steps: Vec::new(),
            attempt: None,
            earns: scenario.reports_profit,
            spends_outside_steps: false,
            world: None,
            life: None,
            lines: Vec::new(),
            choices: Choices::default(),
            took_time: None,
            quoting: false,
            reads: BTreeSet::new(),
            ruled_out: BTreeMap::new(),
            ruling_out: None,
            visits: 0,
            depth: 0,
        }
    }

    fn finish(mut self, layout: Layout) -> Compiled {
        let sites = self.finish_sites();
        let Lowerer { code, lines, reads, mut ruled_out, .. } = self;
        ruled_out.retain(|item, _| !reads.contains(item));
        Compiled { program: code.finish(), layout, lines, sites, reads, ruled_out }
    }

    fn frame(&self) -> &Inlining<'s> {
        &self.frames[self.frames.len() - 1]
    }

    fn frame_mut(&mut self) -> &mut Inlining<'s> {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn within<T>(&mut self, frame: Inlining<'s>, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.frames.push(frame);
        let result = inner(self);
        self.frames.pop();
        result
    }

    fn place(&self, span: Span) -> Place {
        self.frame().source.place(span)
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Error {
        self.place(span).error(message)
    }

    /// The calls that lead here: "ring -> attempts -> saves".
    fn call_chain(&self) -> String {
        let layers = self.frames.iter().filter_map(|frame| frame.layer);
        let mut names: Vec<&str> = layers.map(|layer| self.library.name(layer.version.item)).collect();
        if names.len() > 12 {
            names.splice(6..names.len() - 5, ["..."]);
        }
        names.join(" -> ")
    }

    /// Runs `inner` one level deeper, within the limits on size.
    fn visit<T>(&mut self, span: Span, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.visits += 1;
        let problem = if self.depth == MAX_DEPTH {
            "calls and blocks are nested more than 400 deep"
        } else if self.code.emitted > MAX_INSTRUCTIONS || self.visits > MAX_VISITS {
            "the rules come to more than 200,000 instructions"
        } else {
            self.depth += 1;
            let result = inner(self);
            self.depth -= 1;
            return result;
        };
        let error = self.error(span, format!("once inlined, {problem}, which is the limit"));
        Err(error.hint(format!("each call is copied to where it is made; the chain here is {}", self.call_chain())))
    }

    fn capture<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Captured, T)> {
        let outer = self.code.open();
        let result = inner(self)?;
        Ok((self.code.close(outer), result))
    }

    /// Emits a block, and hands its label to `inner` to exit from.
    fn block<T>(&mut self, inner: impl FnOnce(&mut Self, Label) -> Result<T>) -> Result<T> {
        let label = self.code.label();
        let (body, result) = self.capture(|this| inner(this, label))?;
        self.code.block(label, body);
        Ok(result)
    }

    /// Emits code that runs only if `condition` holds.
    fn when(&mut self, condition: Operand, inner: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.block(|this, skip| {
            this.code.exit_unless(condition, skip);
            inner(this)
        })
    }

    /// Emits a loop. If a career runs away in it, the error calls it `what` and points at `place`.
    fn repeat(
        &mut self,
        what: &str,
        place: Place,
        hint: &'static str,
        inner: impl FnOnce(&mut Self, Label) -> Result<()>,
    ) -> Result<Label> {
        let label = self.code.label();
        let outer = self.code.open_loop();
        inner(self, label)?;
        let message = format!("{what} did not end within {{}} loop rounds, the limit for one career");
        self.code.close_loop(outer, label, Some(Fault { place, message, kind: FaultKind::Runaway(hint) }));
        Ok(label)
    }

    /// Checks `inner` for errors without emitting it or counting what it reads.
    fn unreachable<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = (std::mem::replace(&mut self.code.reachable, false), self.ruling_out.take());
        let result = inner(self);
        (self.code.reachable, self.ruling_out) = outer;
        result
    }

    fn check(&mut self, holds: Operand, shown: Operand, fault: impl FnOnce() -> Fault) {
        if !self.quoting {
            self.code.check(holds, shown, fault);
        }
    }

    /// Fails a career at `span` unless `holds`; `{}` in the message stands for `shown`.
    fn check_at(&mut self, span: Span, holds: Operand, shown: Operand, message: &str) {
        let source = self.frame().source;
        self.check(holds, shown, || Fault {
            place: source.place(span),
            message: message.into(),
            kind: FaultKind::Mistake,
        });
    }

    /// Fails a career at `span` if `total` is infinite.
    fn check_finite(&mut self, span: Span, total: Operand, message: impl FnOnce() -> String) {
        let (finite, source) = (self.code.op(Op::IsFinite, &[total]), self.frame().source);
        self.check(finite, Operand::ZERO, || Fault {
            place: source.place(span),
            message: message(),
            kind: FaultKind::Overflow,
        });
    }

    fn note_read(&mut self, item: ItemId) {
        if self.quoting {
            return;
        }
        if self.code.reachable {
            self.reads.insert(item);
        } else if let Some((condition, holds)) = &self.ruling_out {
            let reason = || format!("`{}` is {} true", condition.text(), if *holds { "always" } else { "never" });
            self.ruled_out.entry(item).or_insert_with(reason);
        }
    }
}
