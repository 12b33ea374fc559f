//! What names mean to the studies: which outcomes are items, which ledger is the money, and so on.
//!
//! A `role` line holds for its own rulebook, for those that it uses, and for those that use it. Where none of them says
//! anything, `defaults.rules` does.

use std::sync::LazyLock;

use super::{BookId, ItemId, Library, Scope};
use crate::error::{Error, Result, Source};
use crate::lang::ast::{Kind, Name, Role, RoleLine, Rulebook};
use crate::lang::parser;

static DEFAULTS: LazyLock<Rulebook> = LazyLock::new(|| {
    let source = Source::new("defaults.rules", include_str!("../defaults.rules"));
    parser::rulebook("defaults", source).expect("the defaults are part of the source")
});

/// The ledgers that a role can give another name.
const ACCOUNTS: [(Role, ItemId); 3] =
    [(Role::Money, Library::MONEY), (Role::Time, Library::TIME), (Role::Takings, Library::TAKINGS)];

/// What an outcome puts on the market.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Product {
    Sound,
    /// It passes for a sound one.
    Flawed,
}

/// The words in which reports speak of a game.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// "gold", and its unit, "gp".
    pub money: String,
    pub coin: String,
    /// "days", and its unit.
    pub time: String,
    pub time_unit: String,
    /// "made" and "cursed".
    pub sound: String,
    pub flawed: String,
    pub level: String,
}

impl Terms {
    /// "day".
    pub fn one_time_unit(&self) -> &str {
        self.time_unit.strip_suffix('s').unwrap_or(&self.time_unit)
    }
}

fn lines(book: &Rulebook, role: Role) -> impl DoubleEndedIterator<Item = &RoleLine> {
    book.roles.iter().filter(move |line| line.role == role)
}

fn default_name(role: Role) -> &'static str {
    lines(&DEFAULTS, role).next().map_or("", |line| &line.names[0].text)
}

pub(super) fn built_in_ledgers() -> [&'static str; 4] {
    [default_name(Role::Money), default_name(Role::Time), default_name(Role::Takings), "idle_days"]
}

impl Library {
    /// The lines that give `role` to what `owner` declares, or to anything if there is no owner. The last one wins.
    fn role_lines(&self, role: Role, owner: Option<BookId>) -> impl DoubleEndedIterator<Item = &RoleLine> {
        let builds_on =
            move |book: BookId| owner.is_none_or(|owner| owner == book || self.books[owner].sees.contains(&book));
        let is_built_on = move |book: BookId| owner.is_some_and(|owner| self.books[book].sees.contains(&owner));
        // A rulebook that names its own items may well mean something else by the usual word.
        let is_replaced = matches!(role, Role::Item | Role::Flawed)
            && (0..self.books.len()).any(|book| builds_on(book) && lines(self.book(book), role).next().is_some());
        let books = (0..self.books.len()).filter(move |book| builds_on(*book) || is_built_on(*book));
        lines(&DEFAULTS, role)
            .filter(move |_| !is_replaced)
            .chain(books.flat_map(move |book| lines(self.book(book), role)))
    }

    pub fn has_role(&self, role: Role, name: &str, owner: Option<BookId>) -> bool {
        self.role_lines(role, owner).any(|line| line.names.iter().any(|named| named.text == name))
    }

    /// Whether `name` has one of the words of this role in it.
    pub fn has_word(&self, role: Role, name: &str) -> bool {
        self.role_lines(role, None).any(|line| line.names.iter().any(|word| name.contains(&word.text)))
    }

    /// The name that has a role now. A house rule comes last, and so has the last word.
    fn name_for(&self, role: Role) -> &str {
        self.role_lines(role, None).next_back().map_or("", |line| &line.names[0].text)
    }

    pub fn product(&self, activity: ItemId, outcome: &str) -> Option<Product> {
        let has = |role| self.has_role(role, outcome, Some(self.version(activity, 0).book));
        [(Role::Flawed, Product::Flawed), (Role::Item, Product::Sound)]
            .into_iter()
            .find(|(role, _)| has(*role))
            .map(|(_, product)| product)
    }

    /// Whether a success of the activity is an item.
    pub fn makes_items(&self, activity: ItemId) -> bool {
        self.successes(activity).iter().any(|name| self.product(activity, name) == Some(Product::Sound))
    }

    /// The states that are a character's level.
    pub fn levels(&self) -> impl Iterator<Item = ItemId> {
        self.items(Kind::State).filter(|item| self.name(*item) == self.name_for(Role::Level))
    }

    /// The `fn` that takes in a step's `earn`, if there is one.
    pub fn income(&self, scope: Scope) -> Result<Option<ItemId>> {
        self.find_where(scope, None, self.name_for(Role::Income), |kind| kind == Kind::Fn)
    }

    /// The ledger of the money that reaches him from outside the plan, if there is one.
    pub fn rescue(&self) -> Option<ItemId> {
        self.ledgers.get(self.name_for(Role::Rescue)).copied()
    }

    /// The unit of a ledger or a state.
    pub fn unit(&self, item: ItemId) -> Option<&str> {
        let item = match item {
            Library::TAKINGS => Library::MONEY,
            Library::IDLE_TIME => Library::TIME,
            _ => item,
        };
        let name = self.declared_name(item);
        let line = self.role_lines(Role::Unit, None).rfind(|line| line.names.iter().any(|named| named.text == name));
        line.map(|line| line.unit.as_str()).or(matches!(item, Library::MONEY | Library::TIME).then_some(name))
    }

    pub fn terms(&self) -> Terms {
        let unit = |item| self.unit(item).unwrap_or_default().into();
        let word = |role| self.name_for(role).replace('_', " ");
        Terms {
            money: self.name(Library::MONEY).into(),
            coin: unit(Library::MONEY),
            time: self.name(Library::TIME).into(),
            time_unit: unit(Library::TIME),
            sound: word(Role::Item),
            flawed: word(Role::Flawed),
            level: word(Role::Level),
        }
    }

    /// `role money = crowns` makes `crowns` the name of the ledger that always exists. Its old name goes on working.
    pub(super) fn name_accounts(&mut self, book: BookId) -> Result<()> {
        let parsed = std::sync::Arc::clone(&self.books[book].parsed);
        for (role, account) in ACCOUNTS {
            for Name { text: name, span } in lines(&parsed, role).map(|line| &line.names[0]) {
                if *self.ledgers.entry(name.clone()).or_insert(account) != account {
                    let error =
                        parsed.source.place(*span).error(format!("`{name}` is already a ledger with another meaning"));
                    return Err(error.hint("give it the role in the rulebook that declares it, or pick another name"));
                }
                self.items[account].name.clone_from(name);
            }
        }
        Ok(())
    }

    /// Refuses a role for a name that the rulebook cannot see, which would silently do nothing.
    pub(super) fn check_roles(&self, book: BookId) -> Result<()> {
        let parsed = self.book(book);
        for line in &parsed.roles {
            let Some((noun, known)) = self.candidates(book, line.role) else { continue };
            if let Some(name) = line.names.iter().find(|name| !known.contains(&name.text.as_str())) {
                let error = Error::new(format!("there is no {noun} called `{}` to give this role", name.text));
                return Err(error.at(parsed.source.place(name.span)).suggest(&name.text, known));
            }
        }
        Ok(())
    }

    /// What can have a role in a rulebook, and their names. `None` if any word can.
    fn candidates(&self, book: BookId, role: Role) -> Option<(&'static str, Vec<&str>)> {
        let of_kinds = |kinds: &[Kind]| -> Vec<&str> {
            self.visible(Scope::Book(book))
                .filter(|item| kinds.contains(&self.kind(*item)))
                .map(|item| self.name(item))
                .collect()
        };
        let declarations =
            || self.books[book].sees.iter().copied().chain([book]).flat_map(|book| &self.book(book).declarations);
        Some(match role {
            Role::Money | Role::Time | Role::Takings | Role::PriceWords | Role::MoneyWords | Role::TimeWords => {
                return None;
            }
            Role::Unit | Role::Gain | Role::Cost => ("ledger or state", of_kinds(&[Kind::Ledger, Kind::State])),
            Role::Level => ("state", of_kinds(&[Kind::State])),
            Role::Rescue => ("ledger", of_kinds(&[Kind::Ledger])),
            Role::Income => ("fn", of_kinds(&[Kind::Fn])),
            Role::Share | Role::OutOf100 => {
                let inputs =
                    declarations().flat_map(|declaration| &declaration.params).map(|param| param.name.text.as_str());
                (
                    "rule, state, ledger or input",
                    of_kinds(&[Kind::Rule, Kind::State, Kind::Ledger]).into_iter().chain(inputs).collect(),
                )
            }
            Role::Item | Role::Flawed => {
                let named =
                    declarations().flat_map(|declaration| &declaration.usage.outcomes).chain(self.choice_names());
                ("outcome", named.map(String::as_str).chain([Library::DONE]).collect())
            }
        })
    }
}
