//! Inventories: a state or a ledger with one entry for each name of a choice.

use std::sync::Arc;

use super::Lowerer;
use super::value::{List, Type, Value, union};
use crate::error::{Result, Span};
use crate::lang::ast::{Assignment, Expr, Kind, Reference};
use crate::lang::{ItemId, Scope, Symbol, Version};
use crate::program::{Op, Operand};

impl<'s> Lowerer<'s> {
    /// The inventory that a name means, if it means one. A scenario's formula may put `final.` in front.
    pub fn inventory(&self, name: &Reference) -> Result<Option<ItemId>> {
        let is_final = name.qualifier.as_deref() == Some("final") && matches!(self.frame().scope, Scope::All { .. });
        let name = Reference { qualifier: name.qualifier.clone().filter(|_| !is_final), ..name.clone() };
        let has_entries = |item: &ItemId| self.library.entries(*item).is_some();
        Ok(self.find(&name, |kind| matches!(kind, Kind::State | Kind::Ledger))?.filter(has_entries))
    }

    /// In an entry's starting value, the name of the choice stands for the entry's own key.
    pub fn key_of_entry(&self, entry: Version<'s>) -> Option<(&'s str, Value)> {
        let (inventory, key) = self.library.inventory_of(entry.item)?;
        Some((&entry.declaration.index.as_ref()?.name, Value::choice(key, self.keys(inventory))))
    }

    fn keys(&self, inventory: ItemId) -> Arc<[Symbol]> {
        self.library.entries(inventory).unwrap_or_default().iter().map(|(key, _)| *key).collect()
    }

    /// Works out a key, and finds the entries that it can lead to.
    fn entries_at(&mut self, inventory: ItemId, key: &'s Expr) -> Result<(Operand, Vec<(Symbol, ItemId)>)> {
        let (keys, mut entries) = (self.keys(inventory), self.library.entries(inventory).unwrap_or_default().to_vec());
        let key = match self.value(key, &keys)? {
            Value::One(key, Type::Unknown) => key,
            Value::One(key, Type::Choice { members, .. }) if union(&keys, &members).len() == keys.len() => key,
            // A variable may hold any name of every choice that its first value is in.
            Value::One(operand, Type::Choice { members, .. }) if members.iter().any(|member| keys.contains(member)) => {
                let matches: Vec<Operand> =
                    keys.iter().map(|own| self.code.op(Op::Equal, &[operand, f64::from(*own).into()])).collect();
                let (is_a_key, name) = (self.code.sum(matches), self.library.name(inventory));
                self.check_at(key.span, is_a_key, Operand::ZERO, &format!("`{name}` has no entry for this"));
                operand
            }
            other => return Err(self.mismatch(&self.choice_list(&keys), &other, key.span)),
        };
        if let Some(only) = entries.iter().find(|(own, _)| key.constant() == Some((*own).into())) {
            entries = vec![*only];
        }
        Ok((key, entries))
    }

    fn values_of(&mut self, entries: &[(Symbol, ItemId)], span: Span) -> Result<(Vec<Operand>, Type)> {
        let (mut operands, mut element) = (Vec::new(), Type::Number);
        for (_, entry) in entries {
            let value = self.visit(span, |this| this.global(*entry, span))?;
            let Value::One(operand, kind) = value else {
                return Err(self.mismatch("a single value in each entry", &value, span));
            };
            operands.push(operand);
            element = kind;
        }
        Ok((operands, element))
    }

    /// `bag[key]`.
    pub fn entry(&mut self, inventory: ItemId, key: &'s Expr) -> Result<Value> {
        let span = key.span;
        let (key, entries) = self.entries_at(inventory, key)?;
        let (values, element) = self.values_of(&entries, span)?;
        Ok(Value::One(self.code.pick(key, entries.iter().map(|(own, _)| f64::from(*own)).zip(values)), element))
    }

    /// An inventory's bare name is the list of its entries, as in `sum(bag)`.
    pub fn all_entries(&mut self, inventory: ItemId, span: Span) -> Result<Value> {
        let (values, element) = self.values_of(self.library.entries(inventory).unwrap_or_default(), span)?;
        Ok(Value::List(List::new(values, element)))
    }

    /// A choice's bare name is the list of its names, as in `for x in goods`.
    pub fn all_members(&self, set: ItemId) -> Value {
        let members = self.library.members(set);
        Value::List(List::new(members.iter().map(|member| f64::from(*member).into()).collect(), Type::choice(members)))
    }

    /// `bag[key] = value`, or `+=` and the like.
    pub fn assign_entry(&mut self, assignment: &'s Assignment, key: &'s Expr, span: Span) -> Result<()> {
        let target = &assignment.target;
        let Some(inventory) = self.inventory(target)?.filter(|_| self.local(target).is_none()) else {
            if self.local(target).is_none() && self.find(target, |_| true)?.is_none() {
                return Err(self.unknown_name(target, &[]));
            }
            let error = self
                .error(target.span, format!("`{}` is not an inventory, so it has no entries to change", target.name));
            return Err(
                error.hint("an inventory is declared as `state bag[goods] = 0`, after `choice goods = ore | gem`")
            );
        };
        self.refuse_in_quote(span, "change anything")?;
        let (key, entries) = self.entries_at(inventory, key)?;
        let (_, kind) = self.unreachable(|this| this.values_of(&entries[..1], span))?;
        let value = self.value(&assignment.value, kind.family())?;
        entries.into_iter().try_for_each(|(own, entry)| {
            let is_it = self.code.op(Op::Equal, &[key, f64::from(own).into()]);
            self.visit(span, |this| {
                this.when(is_it, |this| this.assign_global(entry, assignment, |_, _| Ok(value.clone()), span))
            })
        })
    }
}
