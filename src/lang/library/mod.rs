//! The rulebooks of one scenario, each loaded once, and what every name in them refers to.

mod load;
mod roles;
mod scale;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use roles::{Product, Terms};
pub use scale::Scale;

use super::ast::{Accepts, AcceptsKind, Body, Declaration, Kind, Name, Param, Reference, Rulebook};
use crate::error::{Error, Result, Source};
use crate::text::quoted_list;

/// How many ledgers always exist. They are the first items.
const BUILT_IN_LEDGERS: usize = 4;

/// The choices of one declaration.
type Siblings = Arc<[Symbol]>;

pub type BookId = usize;
pub type ItemId = usize;
/// The number that stands for a choice at run time.
pub type Symbol = u32;

/// Whose names can be seen.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// A rulebook's own, then those of the rulebooks that it uses.
    Book(BookId),
    /// Every rulebook's, as a scenario sees them; `first` wins a tie.
    All { first: Option<BookId> },
}

#[derive(Clone, Debug)]
struct LoadedBook {
    parsed: Arc<Rulebook>,
    sees: Vec<BookId>,
    names: FxHashMap<String, ItemId>,
}

/// A name, with its declaration and then each replacement of it.
#[derive(Clone, Debug)]
struct Item {
    name: String,
    kind: Kind,
    versions: Vec<(BookId, usize)>,
    part: Part,
}

/// An inventory such as `bag[goods]` is one item for its name, and one for each of its entries.
#[derive(Clone, Debug, Default)]
enum Part {
    #[default]
    Whole,
    Inventory(Vec<(Symbol, ItemId)>),
    Entry {
        of: ItemId,
        key: Symbol,
    },
}

impl Item {
    fn new(name: impl Into<String>, kind: Kind) -> Self {
        Item { name: name.into(), kind, versions: Vec::new(), part: Part::Whole }
    }
}

/// One declaration of an item.
#[derive(Clone, Copy, Debug)]
pub struct Version<'l> {
    pub item: ItemId,
    /// How many declarations of the item come before it.
    pub depth: usize,
    pub book: BookId,
    pub source: &'l Arc<Source>,
    pub declaration: &'l Declaration,
}

#[derive(Clone, Debug)]
pub struct Library {
    books: Vec<LoadedBook>,
    items: Vec<Item>,
    ledgers: FxHashMap<String, ItemId>,
    symbols: Vec<String>,
    /// For each choice: its number, and every choice that is declared beside it.
    choices: FxHashMap<String, (Symbol, Vec<Siblings>)>,
}

impl Default for Library {
    fn default() -> Self {
        let names = roles::built_in_ledgers();
        let items = names.map(|name| Item::new(name, Kind::Ledger));
        let ledgers = names.into_iter().map(String::from).zip(0..).collect();
        Self { books: Vec::new(), items: items.into(), ledgers, symbols: Vec::new(), choices: FxHashMap::default() }
    }
}

impl Library {
    pub const MONEY: ItemId = 0;
    pub const TIME: ItemId = 1;
    pub const TAKINGS: ItemId = 2;
    pub const IDLE_TIME: ItemId = 3;
    /// The outcome of running off the end of an activity.
    pub const DONE: &str = "done";

    /// The ledger that always exists under this name, or that a role has given this name.
    pub fn built_in_ledger(&self, name: &str) -> Option<ItemId> {
        self.ledgers.get(name).copied().filter(|item| *item < BUILT_IN_LEDGERS)
    }

    pub fn books(&self) -> impl Iterator<Item = &Rulebook> {
        self.books.iter().map(|book| &*book.parsed)
    }

    pub fn book(&self, book: BookId) -> &Rulebook {
        &self.books[book].parsed
    }

    pub fn book_named(&self, name: &str) -> Option<BookId> {
        self.books().position(|book| book.name == name)
    }

    pub fn items(&self, kind: Kind) -> impl Iterator<Item = ItemId> {
        (0..self.items.len()).filter(move |item| self.kind(*item) == kind)
    }

    pub fn name(&self, item: ItemId) -> &str {
        &self.items[item].name
    }

    pub fn kind(&self, item: ItemId) -> Kind {
        self.items[item].kind
    }

    /// Whether the player picks its value. A house rule that replaces its formula leaves it his.
    pub fn is_decision(&self, item: ItemId) -> bool {
        self.versions(item).any(|version| version.declaration.is_decision)
    }

    /// The entries of an inventory, each with its key.
    pub fn entries(&self, item: ItemId) -> Option<&[(Symbol, ItemId)]> {
        if let Part::Inventory(entries) = &self.items[item].part { Some(entries) } else { None }
    }

    /// The inventory that this is an entry of, and its key there.
    pub fn inventory_of(&self, item: ItemId) -> Option<(ItemId, Symbol)> {
        if let Part::Entry { of, key } = self.items[item].part { Some((of, key)) } else { None }
    }

    /// The name by which roles know it: an entry has its inventory's.
    pub fn declared_name(&self, item: ItemId) -> &str {
        self.name(self.inventory_of(item).map_or(item, |(inventory, _)| inventory))
    }

    /// `highlevel.auto_fail`.
    pub fn qualified(&self, item: ItemId) -> String {
        match self.first_book(item) {
            Some(book) => format!("{book}.{}", self.name(item)),
            None => self.name(item).into(),
        }
    }

    /// The name of the rulebook that first declares it.
    pub fn first_book(&self, item: ItemId) -> Option<&str> {
        self.items[item].versions.first().map(|(book, _)| self.book(*book).name.as_str())
    }

    /// The shortest name by which a scenario can mean `item`.
    pub fn shortest_name(&self, item: ItemId) -> String {
        match self.find(Scope::All { first: None }, None, self.name(item)) {
            Ok(Some(found)) if found == item => self.name(item).into(),
            _ => self.qualified(item),
        }
    }

    pub fn version(&self, item: ItemId, depth: usize) -> Version<'_> {
        let (book, index) = self.items[item].versions[depth];
        let parsed = self.book(book);
        Version { item, depth, book, source: &parsed.source, declaration: &parsed.declarations[index] }
    }

    /// The original declaration first, and the one in force last.
    pub fn versions(&self, item: ItemId) -> impl DoubleEndedIterator<Item = Version<'_>> {
        (0..self.items[item].versions.len()).map(move |depth| self.version(item, depth))
    }

    /// The declaration in force. Not for the ledgers that always exist, which may have none.
    pub fn latest(&self, item: ItemId) -> Version<'_> {
        self.version(item, self.items[item].versions.len() - 1)
    }

    fn books_in(&self, scope: Scope) -> (Option<BookId>, Vec<BookId>) {
        match scope {
            Scope::Book(book) => (Some(book), self.books[book].sees.clone()),
            Scope::All { first } => (first, (0..self.books.len()).collect()),
        }
    }

    pub fn visible(&self, scope: Scope) -> impl Iterator<Item = ItemId> {
        let (own, others) = self.books_in(scope);
        own.into_iter()
            .chain(others)
            .flat_map(|book| self.books[book].names.values().copied())
            .chain(0..BUILT_IN_LEDGERS)
    }

    /// What a name means in `scope`, if anything. A name that two rulebooks declare must be qualified.
    pub fn find(&self, scope: Scope, qualifier: Option<&str>, name: &str) -> Result<Option<ItemId>> {
        self.find_where(scope, qualifier, name, |_| true)
    }

    /// As [`Self::find`], among the wanted kinds only.
    pub fn find_where(
        &self,
        scope: Scope,
        qualifier: Option<&str>,
        name: &str,
        wanted: impl Fn(Kind) -> bool,
    ) -> Result<Option<ItemId>> {
        let within = |book: BookId| self.books[book].names.get(name).copied().filter(|item| wanted(self.kind(*item)));
        let (own, others) = self.books_in(scope);
        if let Some(qualifier) = qualifier {
            return Ok(own.into_iter().chain(others).find(|book| self.book(*book).name == qualifier).and_then(within));
        }
        if let Some(item) = own.and_then(within) {
            return Ok(Some(item));
        }
        let mut found: Vec<ItemId> = others.into_iter().filter_map(within).collect();
        found.sort_unstable();
        found.dedup();
        // A rulebook that gains a decision takes no name away from those that already use it.
        if found.len() > 1 && !found.iter().all(|item| self.is_decision(*item)) {
            found.retain(|item| !self.is_decision(*item));
        }
        match found[..] {
            [] => Ok(self.built_in_ledger(name).filter(|_| wanted(Kind::Ledger))),
            [item] => Ok(Some(item)),
            _ => Err(Error::new(format!("more than one rulebook has `{name}`"))
                .hint(format!("write {}", quoted_list(found.iter().map(|item| self.qualified(*item)), "or")))),
        }
    }

    /// The declaration that `item` means inside `from`: there, a replacement's own name means what it replaces.
    pub fn version_seen_from(&self, from: Option<Version>, item: ItemId) -> Version<'_> {
        match from {
            Some(from) if from.item == item && from.depth > 0 => self.version(item, from.depth - 1),
            _ => self.latest(item),
        }
    }

    /// `version`, then the declaration that it is `like`, and so on.
    pub fn likeness<'l>(&'l self, version: Version<'l>) -> Result<Vec<Version<'l>>> {
        let mut chain = vec![version];
        let mut last = version;
        while let Some(like) = &last.declaration.like {
            let place = last.source.place(like.span);
            let scope = Scope::Book(last.book);
            let callable = |kind| matches!(kind, Kind::Activity | Kind::Fn);
            let found = self
                .find_where(scope, like.qualifier.as_deref(), &like.name, callable)
                .map_err(|error| error.at(place.clone()))?;
            let item = found.ok_or_else(|| {
                let names = self.visible(scope).filter(|item| callable(self.kind(*item))).map(|item| self.name(item));
                place.error(format!("there is no activity `{}`", like.name)).suggest(&like.name, names)
            })?;
            last = self.version_seen_from(Some(last), item);
            if chain.iter().any(|earlier| (earlier.item, earlier.depth) == (last.item, last.depth)) {
                return Err(place.error(format!("`like` leads back to `{}` in a circle", like.name)));
            }
            chain.push(last);
        }
        Ok(chain)
    }

    /// The inputs of a declaration, its own first, each with the declaration that it comes from.
    pub fn inputs<'l>(&'l self, version: Version<'l>) -> Result<Vec<(&'l Param, Version<'l>)>> {
        let mut inputs: Vec<(&Param, Version)> = Vec::new();
        for owner in self.likeness(version)? {
            let earlier = inputs.len();
            for param in &owner.declaration.params {
                if !inputs[..earlier].iter().any(|(other, _)| other.name.text == param.name.text) {
                    inputs.push((param, owner));
                }
            }
        }
        Ok(inputs)
    }

    /// The outcomes that count as a success. A replacement without `for` keeps those of what it replaces.
    pub fn successes(&self, activity: ItemId) -> Vec<&str> {
        let listed =
            self.versions(activity).rev().map(|version| &version.declaration.successes).find(|names| !names.is_empty());
        listed.map_or(vec![Self::DONE], |names| names.iter().map(|name| name.text.as_str()).collect())
    }

    /// What a rule or a state accepts. A replacement that does not say keeps the range of what it replaces.
    pub fn accepts(&self, item: ItemId) -> Option<(&Accepts, Version<'_>)> {
        self.versions(item).rev().find_map(|version| Some((version.declaration.accepts.as_ref()?, version)))
    }

    /// The choices that `accepts` allows, if it is a set of choices.
    pub fn accepted_choices(&self, accepts: &Accepts, owner: Version) -> Result<Option<Vec<Symbol>>> {
        match &accepts.kind {
            AcceptsKind::Numbers { .. } => Ok(None),
            AcceptsKind::Choices(names) => Ok(Some(self.symbols_of(names))),
            AcceptsKind::Named(set) => self.choice_set(set, owner.book).map(Some).map_err(|error| {
                error.hint("after the colon comes a range such as `0..`, or choices such as `copper | glass`")
            }),
        }
    }

    fn symbols_of(&self, names: &[Name]) -> Vec<Symbol> {
        names.iter().map(|name| self.choices[&name.text].0).collect()
    }

    /// The names of a `choice`.
    pub fn members(&self, set: ItemId) -> Vec<Symbol> {
        if let Body::Choices(names) = &self.latest(set).declaration.body { self.symbols_of(names) } else { Vec::new() }
    }

    /// The names of the `choice` that a rulebook means by `set`.
    fn choice_set(&self, set: &Reference, book: BookId) -> Result<Vec<Symbol>> {
        let place = self.book(book).source.place(set.span);
        let found =
            self.find_where(Scope::Book(book), set.qualifier.as_deref(), &set.name, |kind| kind == Kind::Choice);
        let found = found.map_err(|error| error.at(place.clone()))?.ok_or_else(|| {
            place
                .error(format!("there is no `choice` called `{}`", set.name))
                .suggest(&set.name, self.items(Kind::Choice).map(|item| self.name(item)))
        })?;
        Ok(self.members(found))
    }

    /// A choice by name, and the sets that it is declared in.
    pub fn choice(&self, name: &str) -> Option<(Symbol, &[Arc<[Symbol]>])> {
        self.choices.get(name).map(|(symbol, families)| (*symbol, families.as_slice()))
    }

    pub fn choice_names(&self) -> &[String] {
        &self.symbols
    }
}
