//! Reads a rulebook and those that it uses, and gives each declaration its place among the names.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{BookId, Item, Library, LoadedBook, Part, Scope, Symbol};
use crate::error::{Error, Result};
use crate::lang::ast::{AcceptsKind, Body, Declaration, Kind, Name, Rulebook};
use crate::lang::{Shelf, parser};

/// Results give these names a meaning of their own.
const RESERVED_LEDGERS: [&str; 4] = ["profit", "value", "in_circulation", "cursed_in_circulation"];
const MAX_USE_DEPTH: usize = 64;

impl Library {
    /// Loads `target`, a shipped name or a path, and all that it uses. Earlier ids stay valid.
    pub fn load(&mut self, shelf: &Shelf, target: &str) -> Result<BookId> {
        self.load_within(shelf, target, &mut Vec::new())
    }

    fn load_within(&mut self, shelf: &Shelf, target: &str, chain: &mut Vec<Arc<Rulebook>>) -> Result<BookId> {
        // A user's own copy of a shipped rulebook, once loaded, is what its name means.
        if let Some(book) = self.book_named(target).filter(|_| !Shelf::is_path(target)) {
            return Ok(book);
        }
        let found = shelf.find(target)?;
        let name = found.name.as_str();
        let loaded = self.book_named(name);
        let namesake = loaded.map(|book| &self.books[book].parsed).or(chain.iter().find(|book| book.name == name));
        if let Some(other) = namesake.filter(|other| other.source.text != found.source.text) {
            let message =
                format!("two rulebooks are called `{name}`: {} and {}", other.source.name(), found.source.name());
            return Err(Error::new(message).hint("a rulebook is named after its file, so rename one"));
        }
        if let Some(book) = loaded {
            return Ok(book);
        }
        if namesake.is_some() || chain.len() == MAX_USE_DEPTH {
            let problem = if namesake.is_some() { "in a circle" } else { "more than 64 deep" };
            let names: Vec<&str> = chain.iter().map(|book| book.name.as_str()).chain([name]).collect();
            return Err(Error::new(format!("rulebooks use each other {problem}: {}", names.join(" -> "))));
        }
        let parsed = Arc::new(parser::rulebook(name, found.source)?);
        chain.push(Arc::clone(&parsed));
        let mut sees = Vec::new();
        for line in &parsed.uses {
            let used = self
                .load_within(&found.shelf, &line.target, chain)
                .map_err(|error| error.at(parsed.source.place(line.span)))?;
            sees.extend(self.books[used].sees.iter().chain([&used]));
        }
        chain.pop();
        sees.sort_unstable();
        sees.dedup();
        let book = self.books.len();
        self.books.push(LoadedBook { parsed: Arc::clone(&parsed), sees, names: FxHashMap::default() });
        self.name_accounts(book)?;
        for (index, declaration) in parsed.declarations.iter().enumerate() {
            self.declare(book, index, declaration)
                .map_err(|error| error.at(parsed.source.place(declaration.name.span)))?;
        }
        for declaration in &parsed.declarations {
            self.declare_entries(book, declaration)?;
        }
        self.check_roles(book)?;
        Ok(book)
    }

    fn declare(&mut self, book: BookId, index: usize, declaration: &Declaration) -> Result<()> {
        let (name, kind) = (&declaration.name.text, declaration.kind);
        let keyword = kind.keyword();
        if self.books[book].names.contains_key(name) && declaration.qualifier.is_none() {
            return Err(Error::new(format!("`{name}` is declared twice in this rulebook")));
        }
        if kind == Kind::Ledger && RESERVED_LEDGERS.contains(&name.as_str()) {
            return Err(Error::new(format!("a ledger cannot be called `{name}`: results use that name")));
        }
        if kind != Kind::Ledger && self.built_in_ledger(name).is_some() {
            return Err(Error::new(format!(
                "`{name}` is a ledger that always exists, so a {keyword} needs another name"
            )));
        }
        let qualifier = declaration.qualifier.as_deref();
        let item = if declaration.replaces {
            let used = self.visible(Scope::Book(book)).filter(|item| self.kind(*item) == kind);
            let item = self.find(Scope::Book(book), qualifier, name)?.ok_or_else(|| {
                Error::new(format!("no rulebook that this one uses has a {keyword} `{name}` to replace"))
                    .suggest(name, used.map(|item| self.name(item)))
                    .hint("check the `use` lines, or drop `replace` to declare a new name")
            })?;
            if self.kind(item) != kind {
                let found = self.kind(item).keyword();
                return Err(
                    Error::new(format!("`{name}` is a {found}")).hint(format!("write `replace {found} {name}`"))
                );
            }
            item
        } else if let Some(&ledger) = self.ledgers.get(name).filter(|_| kind == Kind::Ledger) {
            let has_index = self.versions(ledger).any(|version| version.declaration.index.is_some());
            if has_index || declaration.index.is_some() {
                return Err(Error::new(format!("the ledger `{name}` already exists")).hint("pick another name"));
            }
            ledger
        } else {
            self.refuse_shadowing(book, declaration)?;
            self.items.push(Item::new(name, kind));
            self.items.len() - 1
        };
        if kind == Kind::Ledger {
            self.ledgers.insert(name.clone(), item);
        }
        self.items[item].versions.push((book, index));
        self.books[book].names.entry(name.clone()).or_insert(item);
        self.intern_choices(declaration);
        Ok(())
    }

    /// Comes after the rulebook's other declarations, since its `choice` may stand below an inventory.
    fn declare_entries(&mut self, book: BookId, declaration: &Declaration) -> Result<()> {
        let Some(set) = &declaration.index else { return Ok(()) };
        let (inventory, mut entries) = (self.books[book].names[&declaration.name.text], Vec::new());
        for key in self.choice_set(set, book)? {
            let name = format!("{}[{}]", declaration.name.text, self.symbols[key as usize]);
            self.books[book].names.insert(name.clone(), self.items.len());
            entries.push((key, self.items.len()));
            self.items.push(Item { name, part: Part::Entry { of: inventory, key }, ..self.items[inventory].clone() });
        }
        self.items[inventory].part = Part::Inventory(entries);
        Ok(())
    }

    /// A second rule of the same name would leave the first in force, which its author cannot have meant.
    fn refuse_shadowing(&self, book: BookId, declaration: &Declaration) -> Result<()> {
        let (name, kind, is_decision) = (&declaration.name.text, declaration.kind, declaration.is_decision);
        let mut used = self.books[book].sees.iter().filter_map(|used| self.books[*used].names.get(name));
        let keyword = kind.keyword();
        let may_shadow = |item| matches!(kind, Kind::Choice | Kind::Activity) || !is_decision && self.is_decision(item);
        let Some(&item) = used.find(|item| self.kind(**item) == kind && !may_shadow(**item)) else {
            return Ok(());
        };
        let fix = match kind {
            Kind::State => "set it under [character] in the scenario".into(),
            _ => format!("write `replace {keyword} {name}` to take its place"),
        };
        Err(Error::new(format!("the {keyword} `{}` already exists", self.qualified(item)))
            .hint(format!("{fix}, or pick another name")))
    }

    fn intern_choices(&mut self, declaration: &Declaration) {
        let accepted =
            declaration.accepts.iter().chain(declaration.params.iter().filter_map(|param| param.accepts.as_ref()));
        let texts = |names: &[Name]| names.iter().map(|name| name.text.clone()).collect();
        let mut families: Vec<Vec<String>> = Vec::new();
        for accepts in accepted {
            if let AcceptsKind::Choices(names) = &accepts.kind {
                families.push(texts(names));
            }
        }
        if let Body::Choices(names) = &declaration.body {
            families.push(texts(names));
        }
        for family in families {
            for name in &family {
                self.choices.entry(name.clone()).or_insert_with(|| {
                    self.symbols.push(name.clone());
                    (self.symbols.len() as Symbol - 1, Vec::new())
                });
            }
            let symbols: Arc<[Symbol]> = family.iter().map(|name| self.choices[name].0).collect();
            for name in family {
                self.choices.entry(name).and_modify(|(_, families)| families.push(Arc::clone(&symbols)));
            }
        }
    }
}
