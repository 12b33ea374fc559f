//! Decisions: made as ordinary play or the scenario's formula makes them, or left open to the search for best play.

use std::sync::Arc;

use super::call::Layer;
use super::outputs::PROFIT;
use super::value::{Type, Value};
use super::variable::Variable;
use super::{Inlining, Lowerer};
use crate::compile::{Answer, Fact, Knowledge, ORDINARY, Purpose, Shown, Site};
use crate::error::{Result, Span};
use crate::lang::ast::{AcceptsKind, Kind};
use crate::lang::{Formula, ItemId, Library, Scope, Symbol};
use crate::program::{Op, Operand, Stmt, Var, luck, walk_mut};
use crate::scenario::Choice;
use crate::text::literal;

/// The widest range of a decision's numbers.
const WIDEST_RANGE: f64 = 1_000.0;

/// In a step with `times`, how many of its tries are behind him.
const TRIES_SO_FAR: &str = "tries_so_far";

/// What the lowerer keeps track of for the player's choices.
#[derive(Default)]
pub struct Choices {
    sites: Vec<Site>,
    /// The counts that the plan goes by, each with its name.
    pub counts: Vec<(String, Var)>,
    pub tries_so_far: Option<Var>,
    /// How many decisions have been lowered.
    pub made: usize,
    /// Inside a formula that makes a choice.
    pub is_deciding: bool,
    /// Inside a branch that this play never takes.
    pub is_ruled_out: bool,
}

/// What a decision can be.
pub enum Options {
    Truth,
    Choices(Arc<[Symbol]>),
    Whole {
        low: f64,
        count: u32,
    },
    /// Its declaration is being checked without a caller.
    Unknown,
}

impl<'s> Lowerer<'s> {
    /// `ordinary` is the value of the decision's own formula.
    pub fn options(&self, item: ItemId, ordinary: &Value) -> Result<Options> {
        let version = self.library.latest(item);
        let refusal = |problem: &str| {
            let message = format!("the decision `{}` {problem}", self.library.name(item));
            version.source.place(version.declaration.name.span).error(message)
        };
        match (self.library.accepts(item).map(|(accepts, _)| &accepts.kind), ordinary) {
            (_, Value::One(_, Type::Truth)) => Ok(Options::Truth),
            (_, Value::One(_, Type::Choice { family, .. })) => Ok(Options::Choices(Arc::clone(family))),
            (Some(&AcceptsKind::Numbers { whole: true, low, high }), Value::One(..)) if high - low <= WIDEST_RANGE => {
                Ok(Options::Whole { low: low.ceil(), count: (high.floor() - low.ceil()).max(0.0) as u32 + 1 })
            }
            (Some(AcceptsKind::Numbers { whole: true, .. }), Value::One(..)) => {
                Err(refusal("has too many options: its range may span at most 1,000")
                    .hint("narrow it, or count in larger steps"))
            }
            (None, Value::One(_, Type::Unknown)) => Ok(Options::Unknown),
            _ => Err(refusal("must be true or false, one of a choice, or a whole number from a range")
                .hint("a number needs its range before the `=`, as in `: whole 0..30`")),
        }
    }

    pub fn decide(
        &mut self,
        layer: Layer<'s>,
        path: u64,
        arguments: Vec<(&'s str, Value)>,
        span: Span,
    ) -> Result<Value> {
        // What one decision's formula asks of another is no further choice.
        if self.choices.is_deciding {
            return self.invoke_with(layer, path, arguments, span);
        }
        self.choices.made += 1;
        let item = layer.version.item;
        let choice = Choice::Decision { item, step: self.attempt.as_ref().map(|attempt| attempt.step) };
        let (work, ordinary) =
            self.capture(|this| this.deciding(|this| this.invoke_with(layer, path, arguments.clone(), span)))?;
        let options = self.options(item, &ordinary)?;
        let played = self.scenario.played(choice);
        let is_open = self.is_open(choice) && !matches!(options, Options::Unknown);
        if self.purpose == Purpose::Probe
            || played.map_or(!is_open, |formula| formula.usage.mentions.contains_key(ORDINARY))
        {
            self.code.splice(work);
        }
        let mut known = arguments;
        if known.iter().all(|(name, _)| *name != TRIES_SO_FAR) {
            let tries = self.choices.tries_so_far.map_or(Operand::ZERO, |var| self.code.read(var));
            known.push((TRIES_SO_FAR, Value::number(tries)));
        }
        let usual = match played {
            Some(formula) => self.played_decision(item, formula, path, &known, &ordinary)?,
            None => ordinary.clone(),
        };
        if !is_open {
            return Ok(usual);
        }
        let (answers, values, kind) = self.answers(&options);
        let fixed =
            values.iter().position(|value| ordinary.parts() == [Operand::Const(*value)]).map(|option| option as u16);
        let site = Site { choice, answers, facts: Vec::new(), ordinary: fixed };
        let picked = self.choose(site, vec![Operand::ONE; values.len()], &known, span)?;
        let value = self.code.element(&values, picked);
        Ok(Value::One(self.overruling(picked, values.len(), [usual.parts()[0], ordinary.parts()[0], value]), kind))
    }

    /// Whether the choice gets a [`Stmt::Choose`] here.
    pub fn is_open(&self, choice: Choice) -> bool {
        let is_wanted = match self.purpose {
            Purpose::Play => self.scenario.played(choice).is_none(),
            purpose => purpose == Purpose::Probe,
        };
        is_wanted && self.code.reachable && !self.quoting
    }

    /// A probe may also pick -1 to leave the choice as it is played, or one past the options for ordinary play.
    pub fn overruling(&mut self, picked: Operand, options: usize, [usual, ordinary, value]: [Operand; 3]) -> Operand {
        if self.purpose != Purpose::Probe {
            return value;
        }
        let is_ordinary = self.code.op(Op::Equal, &[picked, (options as f64).into()]);
        let overruled = self.code.op(Op::Select, &[is_ordinary, ordinary, value]);
        let is_left = self.code.op(Op::Less, &[picked, Operand::ZERO]);
        self.code.op(Op::Select, &[is_left, usual, overruled])
    }

    fn deciding<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.choices.is_deciding, true);
        let result = inner(self);
        self.choices.is_deciding = outer;
        result
    }

    /// The value of a scenario's formula for a choice, with these locals.
    pub fn played(
        &mut self,
        formula: &'s Formula,
        path: u64,
        locals: Vec<(&'s str, Value)>,
        expected: &[Symbol],
    ) -> Result<Value> {
        self.within(Inlining::of_formula(formula, None, luck::name(path, "played", 0)), |this| {
            locals.into_iter().for_each(|(name, value)| this.bind(name, value));
            this.deciding(|this| this.value(&formula.expr, expected))
        })
    }

    fn played_decision(
        &mut self,
        item: ItemId,
        formula: &'s Formula,
        path: u64,
        known: &[(&'s str, Value)],
        ordinary: &Value,
    ) -> Result<Value> {
        let (name, locals) = (self.library.name(item), [&[(ORDINARY, ordinary.clone())], known].concat());
        let mut value = self.played(formula, path, locals, ordinary.family())?;
        self.refuse_other_kind(name, ordinary, &value, &formula.place)?;
        if let Some(accepts) = self.library.accepts(item) {
            value = self.accept(name, accepts, value, &formula.place)?;
        }
        self.note_decision(name, &value);
        Ok(value)
    }

    /// Each option in words and as a number, and their type.
    fn answers(&self, options: &Options) -> (Vec<Answer>, Vec<f64>, Type) {
        let (values, kind): (Vec<f64>, _) = match options {
            Options::Truth | Options::Unknown => (vec![0.0, 1.0], Type::Truth),
            Options::Choices(family) => {
                (family.iter().map(|symbol| f64::from(*symbol)).collect(), Type::choice(Arc::clone(family)))
            }
            Options::Whole { low, count } => ((0..*count).map(|index| low + f64::from(index)).collect(), Type::Number),
        };
        let answer = |value: &f64| Answer {
            formula: kind.shown().formula(*value, self.library),
            words: kind.shown().text(*value, self.library),
        };
        (values.iter().map(answer).collect(), values, kind)
    }

    /// Emits the choice, with whether each option is open in `values`, and returns the number of the option that is picked.
    pub fn choose(
        &mut self,
        mut site: Site,
        mut values: Vec<Operand>,
        known: &[(&str, Value)],
        span: Span,
    ) -> Result<Operand> {
        let options = site.answers.len() as u32;
        for (name, value) in known {
            let parts = match value {
                Value::One(operand, kind) => vec![((*name).to_owned(), *operand, kind)],
                Value::List(list) if list.len.constant().is_some() => (1..)
                    .zip(&list.items)
                    .map(|(position, item)| (format!("{name}[{position}]"), *item, &list.element))
                    .collect(),
                _ => Vec::new(),
            };
            for (name, operand, kind) in parts {
                site.facts.push(Fact { name, shown: kind.shown(), knowledge: Knowledge::Given });
                values.push(operand);
            }
        }
        let sites = &mut self.choices.sites;
        let number = sites.iter().position(|earlier| earlier.choice == site.choice).unwrap_or(sites.len());
        match sites.get_mut(number) {
            None => sites.push(site),
            Some(earlier) if (earlier.facts.len(), earlier.answers.len()) == (site.facts.len(), site.answers.len()) => {
                earlier.ordinary = earlier.ordinary.filter(|_| earlier.ordinary == site.ordinary);
            }
            Some(_) => {
                return Err(
                    self.error(span, "one step gives this decision lists of different lengths, or different choices")
                );
            }
        }
        let to = self.code.var();
        self.code.emit(Stmt::Choose { to, site: number as u32, options, values });
        Ok(to.into())
    }

    /// What he always knows, each with the name by which a decision's argument cannot hide it.
    fn common_knowledge(&self) -> Vec<(Fact, String, Var)> {
        let library = self.library;
        let mut known = Vec::new();
        for item in library.items(Kind::Ledger).chain(self.changed.iter().copied()) {
            if let Some(Some(Variable::Mutable(var, kind))) = self.globals.get(&item)
                && !library.name(item).starts_with('_')
            {
                let knowledge = if library.kind(item) == Kind::State { Knowledge::State } else { Knowledge::Ledger };
                let fact = Fact { name: library.shortest_name(item), shown: kind.shown(), knowledge };
                known.push((fact, library.qualified(item), *var));
            }
        }
        if self.earns && matches!(library.find(Scope::All { first: None }, None, PROFIT), Ok(None)) {
            known.push((
                Fact { name: PROFIT.into(), shown: Shown::Number, knowledge: Knowledge::Ledger },
                PROFIT.into(),
                self.profit,
            ));
        }
        for (name, var) in &self.choices.counts {
            if known.iter().all(|(fact, ..)| fact.name != *name) {
                known.push((
                    Fact { name: name.clone(), shown: Shown::Number, knowledge: Knowledge::Position },
                    name.clone(),
                    *var,
                ));
            }
        }
        known
    }

    /// Tells every choice of the states and the ledgers, now that they have all been seen.
    pub fn finish_sites(&mut self) -> Vec<Site> {
        let (mut sites, mut added) = (std::mem::take(&mut self.choices.sites), Vec::new());
        for site in &mut sites {
            let mut vars = Vec::new();
            for (fact, qualified, var) in self.common_knowledge() {
                let is_free = |name: &String| site.facts.iter().all(|given| given.name != *name);
                if let Some(name) = [fact.name.clone(), qualified].into_iter().find(is_free) {
                    site.facts.push(Fact { name, ..fact });
                    vars.push(Operand::Var(var));
                }
            }
            added.push(vars);
        }
        // A choice that a starting value makes comes before the others have theirs.
        walk_mut(&mut self.code.prologue, &mut |stmt| {
            if let Stmt::Choose { site, values, .. } = stmt {
                values.extend(added[*site as usize].iter().map(|_| Operand::ZERO));
            }
        });
        self.code.edit(&mut |stmt| {
            if let Stmt::Choose { site, values, .. } = stmt {
                values.extend(&added[*site as usize]);
            }
        });
        sites
    }

    /// A choice that is returned in a branch which this play never takes is no outcome of the results.
    pub fn without_dormant(&mut self, value: Value) -> Value {
        match value {
            Value::One(operand, Type::Choice { members, family }) if self.choices.is_ruled_out => {
                members.iter().for_each(|member| self.allow_outcome(&self.library.choice_names()[*member as usize]));
                Value::One(operand, Type::Choice { members: [].into(), family })
            }
            other => other,
        }
    }
}

impl Shown {
    /// A value as a formula gives it.
    pub fn formula(self, value: f64, library: &Library) -> String {
        match self {
            Shown::Number => literal(value),
            Shown::Truth => (value != 0.0).to_string(),
            Shown::Choice => library.choice_names()[value as usize].clone(),
        }
    }
}
