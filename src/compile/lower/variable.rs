//! Reading and writing names: locals, states, ledgers and choices.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Lowerer;
use super::builtin::BUILTINS;
use super::value::{Type, Value, union};
use crate::compile::Purpose;
use crate::error::{Error, Result, Span};
use crate::lang::ast::{Assignment, Kind, Operator, Reference};
use crate::lang::{ItemId, Library, Scope, Symbol, shipped_rulebooks};
use crate::program::{Op, Operand, Var, luck};

#[derive(Clone, Debug)]
pub enum Variable {
    /// Never assigned again, so it is just a name for a value.
    Fixed(Value),
    Mutable(Var, Type),
    /// A local that outlasts its call.
    Remembered(Var, Type),
}

/// The local variables in scope, outermost first.
#[derive(Default)]
pub struct Locals<'s> {
    /// Each with the position of the one that it hides.
    all: Vec<(&'s str, Variable, Option<usize>)>,
    innermost: FxHashMap<&'s str, usize>,
}

impl<'s> Locals<'s> {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'s str, &Variable)> {
        self.all.iter().map(|(name, variable, _)| (*name, variable))
    }

    pub fn innermost(&self, name: &str) -> Option<&Variable> {
        self.innermost.get(name).map(|position| &self.all[*position].1)
    }

    pub fn push(&mut self, name: &'s str, variable: Variable) {
        let hidden = self.innermost.insert(name, self.all.len());
        self.all.push((name, variable, hidden));
    }

    pub fn truncate(&mut self, len: usize) {
        for (name, _, hidden) in self.all.drain(len..).rev() {
            match hidden {
                Some(position) => self.innermost.insert(name, position),
                None => self.innermost.remove(name),
            };
        }
    }
}

impl<'s> Lowerer<'s> {
    pub fn local(&self, reference: &Reference) -> Option<&Variable> {
        self.frame().locals.innermost(&reference.name).filter(|_| reference.qualifier.is_none())
    }

    pub fn find(&self, reference: &Reference, wanted: impl Fn(Kind) -> bool) -> Result<Option<ItemId>> {
        let found =
            self.library.find_where(self.frame().scope, reference.qualifier.as_deref(), &reference.name, wanted);
        found.map_err(|error| error.at(self.place(reference.span)))
    }

    /// Gives `value` a variable of its own, which starts out with that value.
    pub fn variable_for(&mut self, value: Value) -> Variable {
        let Value::One(operand, kind) = value else { return Variable::Fixed(value) };
        let var = self.code.var();
        self.code.assign(var, operand);
        Variable::Mutable(var, if let Type::Choice { family, .. } = kind { Type::choice(family) } else { kind })
    }

    pub fn bind(&mut self, name: &'s str, value: Value) {
        let variable =
            if self.frame().usage.assigned.contains(name) { self.variable_for(value) } else { Variable::Fixed(value) };
        self.frame_mut().locals.push(name, variable);
    }

    pub fn read(&mut self, variable: Variable) -> Value {
        match variable {
            Variable::Fixed(value) => value,
            Variable::Mutable(var, kind) | Variable::Remembered(var, kind) => Value::One(self.code.read(var), kind),
        }
    }

    pub fn ledger(&mut self, item: ItemId) -> Var {
        if let Some(Some(Variable::Mutable(var, _))) = self.globals.get(&item) {
            return *var;
        }
        let var = self.code.total();
        self.globals.insert(item, Some(Variable::Mutable(var, Type::Number)));
        var
    }

    /// A state, whose starting value is put in the prologue when it is first needed.
    pub fn state(&mut self, item: ItemId, span: Span) -> Result<Variable> {
        self.refuse_outside_a_person(item, span)?;
        let name = self.library.name(item);
        match self.globals.get(&item) {
            Some(Some(variable)) => return Ok(variable.clone()),
            Some(None) => {
                return Err(self.error(
                    span,
                    format!("the starting value of `{name}` needs itself: {} -> {name}", self.call_chain()),
                ));
            }
            None => self.globals.insert(item, None),
        };
        let outer = (self.code.open_prologue(), self.attempt.take(), std::mem::take(&mut self.quoting));
        let path = luck::name(0, &self.library.qualified(item), 0);
        let value = self.before_his_start(|this| this.invoke(this.layer(item), path, Vec::new(), span))?;
        self.starting_values.extend(value.parts().first().map(|start| (item, *start)));
        let variable = self.variable_for(value);
        self.code.close_prologue(outer.0);
        (self.attempt, self.quoting) = (outer.1, outer.2);
        self.globals.insert(item, Some(variable.clone()));
        Ok(variable)
    }

    pub fn named(&mut self, reference: &'s Reference, expected: &[Symbol]) -> Result<Value> {
        if let Some(variable) = self.local(reference) {
            return Ok(self.read(variable.clone()));
        }
        let choice = self.library.choice(&reference.name).filter(|_| reference.qualifier.is_none());
        if let Some((symbol, _)) = choice.filter(|(symbol, _)| expected.contains(symbol)) {
            return Ok(Value::choice(symbol, expected.into()));
        }
        if matches!(self.frame().scope, Scope::All { .. }) {
            if let Some(value) = self.world_named(reference)? {
                return Ok(value);
            }
            if let Some(value) = self.result_named(reference)? {
                return Ok(value);
            }
        }
        let Some(item) = self.find(reference, |kind| matches!(kind, Kind::Rule | Kind::State | Kind::Ledger))? else {
            return match choice {
                Some((symbol, families)) => Ok(Value::choice(
                    symbol,
                    families.iter().fold(Arc::clone(&families[0]), |all, family| union(&all, family)),
                )),
                None if reference.name == "unlimited" => Ok(Value::number(f64::INFINITY.into())),
                None => match self.find(reference, |kind| kind == Kind::Choice)? {
                    Some(set) => Ok(self.all_members(set)),
                    None => Err(self.unknown_name(reference, expected)),
                },
            };
        };
        match self.library.kind(item) {
            Kind::Rule => self.call_item(item, reference, &[], reference.span),
            Kind::State if self.is_own_name(item) => self.call_item(item, reference, &[], reference.span),
            _ => self.global(item, reference.span),
        }
    }

    /// What a state or a ledger holds now.
    pub fn global(&mut self, item: ItemId, span: Span) -> Result<Value> {
        if self.library.entries(item).is_some() {
            return self.all_entries(item, span);
        }
        if self.library.kind(item) == Kind::Ledger {
            self.refuse_outside_a_person(item, span)?;
            let var = self.ledger(item);
            return Ok(Value::number(self.code.read(var)));
        }
        self.note_read(item);
        self.library.inventory_of(item).into_iter().for_each(|(inventory, _)| self.note_read(inventory));
        let state = self.state(item, span)?;
        Ok(self.read(state))
    }

    pub fn unknown_name(&self, reference: &Reference, expected: &[Symbol]) -> Error {
        let (name, place) = (reference.name.as_str(), self.place(reference.span));
        if let Ok(Some(item)) = self.find(reference, |_| true) {
            let kind = self.library.kind(item);
            let usage = match kind {
                Kind::Table => format!("look a key up in it: `{name}[key]`"),
                Kind::Fn | Kind::Activity => format!("call it: `{name}()`"),
                Kind::Choice => "name one of its choices".into(),
                Kind::Rule | Kind::State | Kind::Ledger => format!("read it without brackets: `{name}`"),
            };
            return place
                .error(format!("`{name}` is a {}, which cannot be used like this", kind.keyword()))
                .hint(usage);
        }
        if !expected.is_empty() {
            let choices = expected.iter().map(|symbol| self.choice_name(*symbol));
            return place.error(format!("`{name}` is not one of the choices here")).suggest(name, choices);
        }
        let frame = self.frame();
        let items = self.library.visible(frame.scope);
        let mut names: Vec<String> = if reference.qualifier.is_some() {
            items
                .map(|item| self.library.qualified(item))
                .chain(self.scenario.plan.iter().map(|step| format!("{}.{name}", step.name_in_formulas())))
                .collect()
        } else {
            let words = frame.locals.iter().map(|(name, _)| name).chain(BUILTINS).chain(["unlimited", "true", "false"]);
            items
                .map(|item| self.library.name(item))
                .chain(words)
                .map(String::from)
                .chain(self.library.choice_names().iter().cloned())
                .collect()
        };
        if matches!(frame.scope, Scope::All { .. }) {
            names.extend(self.names_in_the_world());
        }
        let error = place.error(format!("nothing is called `{}` here", place.text()));
        let declaration = format!("\nfn {name}(");
        match shipped_rulebooks().find(|(_, text, _)| self.world.is_some() && text.contains(&declaration)) {
            Some((book, ..)) => {
                error.hint(format!("the rulebook `{book}` has it: add `rules = [\"{book}\"]` at the top of the file"))
            }
            None => error.suggest(place.text(), names),
        }
    }

    pub fn refuse_in_quote(&self, span: Span, deed: &str) -> Result<()> {
        if self.quoting {
            return Err(self
                .error(span, format!("text in a `say` or a `require` may not {deed}"))
                .hint("work the value out first, with `let`"));
        }
        Ok(())
    }

    pub fn assign(&mut self, assignment: &'s Assignment, span: Span) -> Result<()> {
        let target = &assignment.target;
        if let Some(key) = &assignment.key {
            return self.assign_entry(assignment, key, span);
        }
        let value = |this: &mut Self, expected: &[Symbol]| this.value(&assignment.value, expected);
        let local = self.local(target).cloned();
        if !matches!(local, Some(Variable::Fixed(_) | Variable::Mutable(..))) {
            self.refuse_in_quote(span, "change anything")?;
        }
        if let Some(local) = local {
            return self.assign_variable(local, assignment, value, span);
        }
        let Some(item) = self.find(target, |_| true)? else {
            return Err(self.unknown_name(target, &[]).hint("a new variable starts with `let`"));
        };
        match self.library.kind(item) {
            _ if self.library.entries(item).is_some() => {
                let error = self
                    .error(target.span, format!("`{}` is an inventory, and changes one entry at a time", target.name));
                Err(error.hint(format!("write `{}[key]`", target.name)))
            }
            Kind::Ledger | Kind::State => self.assign_global(item, assignment, value, span),
            kind => {
                let message = format!("`{}` is a {}, which a career cannot change", target.name, kind.keyword());
                Err(self.error(target.span, message).hint("declare a `state` for what changes"))
            }
        }
    }

    /// `value` is told which choices would fit.
    pub fn assign_global(
        &mut self,
        item: ItemId,
        assignment: &Assignment,
        value: impl FnOnce(&mut Self, &[Symbol]) -> Result<Value>,
        span: Span,
    ) -> Result<()> {
        if self.library.kind(item) == Kind::Ledger {
            let value = value(self, &[])?;
            return self.assign_ledger(item, assignment.operator, self.as_number(&value, assignment.value.span)?, span);
        }
        if self.code.reachable {
            self.changed.insert(item);
        }
        let state = self.state(item, assignment.target.span)?;
        self.assign_variable(state, assignment, value, span)
    }

    fn assign_variable(
        &mut self,
        variable: Variable,
        Assignment { target, operator, value: expr, .. }: &Assignment,
        value: impl FnOnce(&mut Self, &[Symbol]) -> Result<Value>,
        span: Span,
    ) -> Result<()> {
        let (Variable::Mutable(var, kind) | Variable::Remembered(var, kind)) = variable else {
            return Err(self.error(target.span, format!("`{}` is a list, and lists do not change", target.name)));
        };
        let (mut value, current) = (value(self, kind.family())?, Value::One(var.into(), kind.clone()));
        if let Some(operator) = operator {
            let (current, amount) = (self.as_number(&current, target.span)?, self.as_number(&value, expr.span)?);
            value = self.arithmetic(*operator, current, amount, span);
        }
        let joined = self.common(&current, &value, expr.span)?;
        if matches!(&value, Value::One(_, Type::Choice { members, .. }) if !joined.family().is_empty() && union(&kind.family().into(), members).len() > kind.family().len())
        {
            return Err(self.mismatch(&self.describe(&current), &value, expr.span));
        }
        self.code.assign(var, value.parts()[0]);
        Ok(())
    }

    fn assign_ledger(&mut self, item: ItemId, operator: Option<Operator>, value: Operand, span: Span) -> Result<()> {
        let ledger = self.ledger(item).into();
        let amount = match operator {
            Some(Operator::Add) => value,
            Some(Operator::Subtract) => self.code.op(Op::Sub, &[Operand::ZERO, value]),
            _ => {
                let total =
                    operator.map_or(value, |operator| self.arithmetic(operator, ledger, value, span).parts()[0]);
                self.code.op(Op::Sub, &[total, ledger])
            }
        };
        self.book(item, amount, span)
    }

    /// Adds to a ledger, and to the totals that follow it.
    pub fn book(&mut self, item: ItemId, amount: Operand, span: Span) -> Result<()> {
        self.refuse_outside_a_person(item, span)?;
        let add = |this: &mut Self| match item {
            Library::TIME => this.spend_time(amount, span),
            _ => this.add_to_ledger(item, amount, span),
        };
        // Outside a try, a formula such as `when` may spend days too.
        if self.attempt.is_none() { self.as_one_try(None, add) } else { add(self) }
    }

    pub fn add_to_ledger(&mut self, item: ItemId, amount: Operand, span: Span) -> Result<()> {
        if item == Library::TAKINGS && self.code.reachable {
            self.earns = true;
            self.attempt.iter().for_each(|attempt| self.steps[attempt.step].earns = true);
        }
        let ledger = self.ledger(item);
        self.code.add(ledger, amount);
        let share = self.share(item).filter(|share| *share != ledger);
        share.into_iter().for_each(|share| self.code.add(share, amount));
        if matches!(self.purpose, Purpose::Solve | Purpose::Play | Purpose::Probe)
            && matches!(item, Library::MONEY | Library::TAKINGS)
        {
            let gain = if item == Library::MONEY { self.code.op(Op::Sub, &[Operand::ZERO, amount]) } else { amount };
            self.code.add(self.profit, gain);
        }
        // Checking the share leaves `gold` itself unread, so that it can be summed at the end instead. An economy
        // reads `gold`, and seldom has a use for the share.
        let checked = share.filter(|_| self.purpose != Purpose::Economy).unwrap_or(ledger);
        let name = self.library.name(item);
        self.check_finite(span, checked.into(), || format!("the ledger `{name}` becomes infinite here"));
        Ok(())
    }
}
