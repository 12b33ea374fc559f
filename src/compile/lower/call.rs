//! Inlining: which declaration a name means once house rules are laid over it, its arguments, and its dice's names.

use super::builtin::BUILTINS;
use super::value::{Join, List, Type, Value};
use super::{Inlining, Lowerer};
use crate::error::{Place, Result, Span};
use crate::lang::ast::{Argument, Body, Expr, Kind, Param, Reference};
use crate::lang::{Formula, ItemId, Scope, Symbol, Version};
use crate::program::{Operand, luck};

/// A declaration, or a scenario's setting on top of it.
#[derive(Clone, Copy)]
pub struct Layer<'s> {
    pub version: Version<'s>,
    pub setting: Option<&'s Formula>,
}

impl Layer<'_> {
    fn identity(self) -> (ItemId, usize) {
        (self.version.item, self.version.depth + usize::from(self.setting.is_some()))
    }
}

/// A value for an input, and where it was written.
pub type Given = Option<(Value, Place)>;

impl<'s> Lowerer<'s> {
    /// Whether `item` is being replaced by the code at hand, so that its name means what it replaces.
    pub fn is_own_name(&self, item: ItemId) -> bool {
        let layer = self.frames.last().and_then(|frame| frame.layer);
        layer.is_some_and(|layer| layer.version.item == item && layer.identity().1 > 0)
    }

    pub fn layer(&self, item: ItemId) -> Layer<'s> {
        match self.frames.last().and_then(|frame| frame.layer).filter(|_| self.is_own_name(item)) {
            Some(own) => Layer { version: self.library.version(item, own.identity().1 - 1), setting: None },
            None => Layer {
                version: self.library.latest(item),
                setting: [item]
                    .into_iter()
                    .chain(self.library.inventory_of(item).map(|(inventory, _)| inventory))
                    .find_map(|item| self.scenario.settings.get(&item))
                    .map(|formula| &**formula),
            },
        }
    }

    /// A replacement's first call of what it replaces keeps that call's name, and so its luck.
    pub fn call_path(&self, item: ItemId, reference: &Reference) -> u64 {
        let frame = self.frame();
        if self.is_own_name(item) && reference.ordinal == 0 {
            frame.path
        } else {
            luck::name(frame.own_path, &reference.name, reference.ordinal)
        }
    }

    pub fn call(&mut self, reference: &'s Reference, arguments: &'s [Argument], span: Span) -> Result<Value> {
        match self.find(reference, |kind| matches!(kind, Kind::Rule | Kind::Fn | Kind::Activity))? {
            Some(item) => self.call_item(item, reference, arguments, span),
            None if reference.qualifier.is_none() && BUILTINS.contains(&reference.name.as_str()) => {
                self.builtin(reference, arguments, span)
            }
            None => Err(self.unknown_name(reference, &[])),
        }
    }

    pub fn call_item(
        &mut self,
        item: ItemId,
        reference: &Reference,
        arguments: &'s [Argument],
        span: Span,
    ) -> Result<Value> {
        if self.library.kind(item) == Kind::Rule {
            self.note_read(item);
        }
        let layer = self.layer(item);
        let inputs = self.library.inputs(layer.version)?;
        let names = || inputs.iter().map(|(param, _)| param.name.text.as_str());
        let mut given: Vec<Given> = vec![None; inputs.len()];
        for (position, argument) in arguments.iter().enumerate() {
            let index = match &argument.name {
                Some(name) => names().position(|input| input == name.text).ok_or_else(|| {
                    self.error(name.span, format!("`{}` has no input `{}`", reference.name, name.text))
                        .suggest(&name.text, names())
                })?,
                None if position < inputs.len() => position,
                None => {
                    let takes = crate::text::count(inputs.len() as u64, "argument");
                    return Err(self.error(
                        argument.value.span,
                        format!("`{}` takes {takes}, so this is one too many", reference.name),
                    ));
                }
            };
            let (param, owner) = inputs[index];
            let value = self.value(&argument.value, &self.choices_of(param, owner)?)?;
            if given[index].replace((value, self.place(argument.value.span))).is_some() {
                return Err(self.error(argument.value.span, format!("`{}` is given twice", param.name.text)));
            }
        }
        self.pass_shared_inputs(&inputs, &mut given, span)?;
        let path = self.call_path(item, reference);
        if self.library.is_decision(item) && !self.is_own_name(item) {
            let arguments = self.complete(layer.version, path, given, span)?;
            return self.decide(layer, path, arguments, span);
        }
        self.invoke(layer, path, given, span)
    }

    /// An input that caller and callee share through `like` is passed along without being named.
    fn pass_shared_inputs(
        &mut self,
        inputs: &[(&'s Param, Version<'s>)],
        given: &mut [Given],
        span: Span,
    ) -> Result<()> {
        let Some(caller) = self.frame().layer.filter(|_| given.iter().any(Option::is_none)) else { return Ok(()) };
        let likeness = self.library.likeness(caller.version)?;
        for ((param, owner), given) in inputs.iter().zip(given).filter(|(_, given)| given.is_none()) {
            let shared = likeness.iter().any(|version| (version.item, version.depth) == (owner.item, owner.depth));
            let input = self.frame().locals.iter().find(|(name, _)| shared && *name == param.name.text);
            if let Some(variable) = input.map(|(_, variable)| variable.clone()) {
                *given = Some((self.read(variable), self.place(span)));
            }
        }
        Ok(())
    }

    pub fn choices_of(&self, param: &Param, owner: Version) -> Result<Vec<Symbol>> {
        let choices = param.accepts.as_ref().map(|accepts| self.library.accepted_choices(accepts, owner));
        Ok(choices.transpose()?.flatten().unwrap_or_default())
    }

    /// Inlines a rule, a state's starting value, a `fn` or an activity.
    pub fn invoke(&mut self, layer: Layer<'s>, path: u64, given: Vec<Given>, span: Span) -> Result<Value> {
        let mut arguments = self.complete(layer.version, path, given, span)?;
        arguments.extend(self.key_of_entry(layer.version));
        self.invoke_with(layer, path, arguments, span)
    }

    pub fn invoke_with(
        &mut self,
        layer: Layer<'s>,
        path: u64,
        arguments: Vec<(&'s str, Value)>,
        span: Span,
    ) -> Result<Value> {
        self.inline(layer, path, span, arguments, |this| match &layer.version.declaration.body {
            Body::Value(default) => this.rule_value(layer, default),
            Body::Statements(body) => {
                let label = this.code.label();
                this.frame_mut().returns = Some((label, Join::default()));
                let (code, ()) = this.capture(|this| {
                    this.statements(body)?;
                    this.run_off_end(layer)
                })?;
                this.code.block(label, code);
                Ok(this.frame_mut().returns.take().map_or(Value::Nothing, |(_, join)| join.value()))
            }
            _ => Ok(Value::Nothing),
        })
    }

    fn run_off_end(&mut self, layer: Layer) -> Result<()> {
        let name = &layer.version.declaration.name;
        let shape = self.frame().returns.as_ref().and_then(|(_, join)| join.shape.clone());
        if let Some(shape) = shape.filter(|shape| !matches!(shape, Value::Nothing) && self.code.reachable) {
            self.check_at(
                name.span,
                Operand::ZERO,
                Operand::ZERO,
                &format!("`{}` reached its end without a `return`", name.text),
            );
            self.give_back(&shape.with_parts(&vec![Operand::ZERO; shape.parts().len()]), name.span)?;
        }
        Ok(())
    }

    pub fn give_back(&mut self, value: &Value, span: Span) -> Result<()> {
        if let Some((label, mut join)) = self.frame_mut().returns.take() {
            self.deliver(&mut join, value, span)?;
            self.code.exit(label);
            self.frame_mut().returns = Some((label, join));
        }
        Ok(())
    }

    /// Fills in defaults, and holds each input to what it accepts.
    fn complete(
        &mut self,
        callee: Version<'s>,
        path: u64,
        given: Vec<Given>,
        span: Span,
    ) -> Result<Vec<(&'s str, Value)>> {
        let mut arguments: Vec<(&str, Value)> = Vec::new();
        for ((param, owner), given) in
            self.library.inputs(callee)?.into_iter().zip(given.into_iter().chain(std::iter::repeat(None)))
        {
            let name = param.name.text.as_str();
            let (value, place) = match (given, &param.default) {
                (Some((value, place)), default) => {
                    if let Some(default) = default.as_ref().filter(|_| place.source.setting.is_some()) {
                        let default =
                            self.unreachable(|this| this.default_value(param, owner, default, path, &arguments))?;
                        self.refuse_other_kind(name, &default, &value, &place)?;
                    }
                    (value, place)
                }
                (None, Some(default)) => {
                    (self.default_value(param, owner, default, path, &arguments)?, owner.source.place(default.span))
                }
                (None, None) => {
                    return Err(
                        self.error(span, format!("`{}` needs a value for `{name}`", callee.declaration.name.text))
                    );
                }
            };
            let value = match (&param.accepts, value) {
                (_, Value::Nothing) => return Err(place.error("this call gives no value")),
                (Some(_), Value::List(List { items, origin: Some(_), .. }))
                    if items.is_empty() && param.default.is_none() =>
                {
                    return Err(place.error(format!("`{name}` needs at least one value")));
                }
                (Some(accepts), value) => self.accept(name, (accepts, owner), value, &place)?,
                (None, value) => value,
            };
            arguments.push((name, value));
        }
        Ok(arguments)
    }

    fn default_value(
        &mut self,
        param: &Param,
        owner: Version<'s>,
        default: &'s Expr,
        path: u64,
        earlier: &[(&'s str, Value)],
    ) -> Result<Value> {
        let choices = self.choices_of(param, owner)?;
        let mut frame = Inlining::new(
            Scope::Book(owner.book),
            owner.source,
            &owner.declaration.usage,
            luck::name(path, "default", owner.depth as u32),
        );
        frame.own_path = luck::name(frame.path, &param.name.text, 0);
        earlier.iter().for_each(|(name, value)| frame.locals.push(name, super::Variable::Fixed(value.clone())));
        self.within(frame, |this| this.value(default, &choices))
    }

    /// A setting must be the same kind of thing as the default that it stands in for.
    pub fn refuse_other_kind(&self, name: &str, default: &Value, value: &Value, place: &Place) -> Result<()> {
        let dropped_brackets = matches!((default, value), (Value::List(_), Value::One(..)));
        if dropped_brackets || self.common(default, value, Span::default()).is_ok() {
            return Ok(());
        }
        let wanted = match default.family() {
            [] => self.describe(default),
            family => self.choice_list(family),
        };
        Err(place.error(format!("`{name}` takes {wanted}, but this is {}", self.describe(value))))
    }

    /// The value of a formula that a user typed, marked so that errors can point back to it.
    pub fn setting_value(&mut self, formula: &'s Formula, expected: &[Symbol]) -> Result<Value> {
        Ok(match self.value(&formula.expr, expected)? {
            Value::One(operand, Type::Number) if formula.could_be_a_list() => {
                Value::One(operand, Type::Grouped(formula.place.clone()))
            }
            Value::One(operand, Type::Number) => Value::One(operand, Type::NumberOrList),
            Value::List(list) => Value::List(List { origin: Some(formula.place.clone()), ..list }),
            other => other,
        })
    }

    fn rule_value(&mut self, layer: Layer<'s>, default: &'s Expr) -> Result<Value> {
        let item = layer.version.item;
        let (name, accepts) = (self.library.name(item), self.library.accepts(item));
        let choices = accepts
            .map(|(accepts, owner)| self.library.accepted_choices(accepts, owner))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        let (value, place) = match layer.setting {
            Some(formula) => {
                let locals: Vec<_> = self.frame().locals.iter().map(|(_, local)| local.clone()).collect();
                let given =
                    locals.into_iter().map(|local| Some((self.read(local), self.place(formula.expr.span)))).collect();
                let shipped = self
                    .unreachable(|this| this.invoke(Layer { setting: None, ..layer }, 0, given, formula.expr.span))?;
                let value = self.setting_value(formula, shipped.family())?;
                self.refuse_other_kind(name, &shipped, &value, &formula.place)?;
                (value, formula.place.clone())
            }
            None => match self.world_in_place_of(layer.version, default, &choices)? {
                Some(shared) => shared,
                None => (self.value(default, &choices)?, self.place(default.span)),
            },
        };
        match accepts {
            _ if matches!(value, Value::Nothing) => Err(place.error("this call gives no value")),
            Some(accepts) => self.accept(name, accepts, value, &place),
            None => Ok(value),
        }
    }

    /// Runs `inner` as the body of `layer`, with these arguments as its locals.
    pub fn inline<T>(
        &mut self,
        layer: Layer<'s>,
        path: u64,
        span: Span,
        arguments: Vec<(&'s str, Value)>,
        inner: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let Layer { version, setting } = layer;
        let name = self.library.name(version.item);
        if self.frames.iter().filter_map(|frame| frame.layer).any(|caller| caller.identity() == layer.identity()) {
            return Err(self
                .error(span, format!("`{name}` calls itself: {} -> {name}", self.call_chain()))
                .hint("the language has no recursion; use a `loop`"));
        }
        let mut frame = match setting {
            Some(formula) => Inlining::of_formula(formula, Some(version.book), path),
            None => Inlining::new(Scope::Book(version.book), version.source, &version.declaration.usage, path),
        };
        frame.layer = Some(layer);
        if layer.identity().1 > 0 && frame.usage.mentions.get(name).is_some_and(|mentions| *mentions > 0) {
            frame.own_path = luck::name(path, "replacement", layer.identity().1 as u32);
        }
        self.within(frame, |this| {
            arguments.into_iter().for_each(|(name, value)| this.bind(name, value));
            inner(this)
        })
    }
}
