//! A scenario as the keys and values of its file.

use std::sync::Arc;

use toml::{Table, Value};

use super::{Choice, Order, Scenario, Setting};
use crate::lang::Formula;
use crate::lang::ast::Kind;

fn formula(formula: &Formula) -> Value {
    let text = formula.text();
    if text.parse::<i64>().is_ok() || text.parse::<bool>().is_ok() {
        text.parse().unwrap_or_else(|_| text.into())
    } else {
        text.into()
    }
}

fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value < 1e15 { Value::from(value as i64) } else { value.into() }
}

fn count(value: u64) -> Value {
    i64::try_from(value).map_or_else(|_| value.to_string().into(), Value::from)
}

/// Leaves out what is missing or empty.
fn table<'k>(entries: impl IntoIterator<Item = (&'k str, Option<Value>)>) -> Table {
    let is_filled = |value: &Value| value.as_table().is_none_or(|table| !table.is_empty());
    entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.filter(is_filled)?))).collect()
}

impl Scenario {
    /// The text of a scenario file that runs as this scenario does.
    pub fn to_toml(&self) -> String {
        self.to_table(|name| if self.is_shipped(name) { name.into() } else { format!("{name}.rules") }).to_string()
    }

    /// As [`Self::to_toml`], with the user's rulebooks inside, so that it runs from any folder.
    pub(crate) fn to_standalone_toml(&self) -> String {
        let mut file = self.to_table(str::to_owned);
        let own: Table = self.own_books().map(|book| (book.name.clone(), book.source.text.clone().into())).collect();
        file.extend(table([("rulebooks", Some(own.into()))]));
        file.to_string()
    }

    /// `path_of` says how to name each rulebook.
    pub(crate) fn to_table(&self, path_of: impl Fn(&str) -> String) -> Table {
        let career = table([
            ("days", self.days.map(number)),
            ("deadline", self.deadline.map(number)),
            ("once", (self.once && self.deadline.is_some()).then_some(true.into())),
            ("stop", self.stop.as_deref().map(formula)),
            ("order", (self.order == Order::Free).then(|| "free".into())),
            ("pick", self.play.get(&Choice::Menu).map(|pick| formula(pick))),
            ("decide", Some(self.decisions_table(None).into())),
        ]);
        table([
            ("title", Some(self.title.clone().into())),
            ("rules", Some(self.library.books().map(|book| path_of(&book.name)).collect::<Vec<_>>().into())),
            ("careers", Some(count(self.careers))),
            ("seed", Some(count(self.seed))),
            (
                "metrics",
                (!self.metrics.is_empty())
                    .then(|| self.metrics.iter().map(|metric| metric.name.as_str()).collect::<Vec<_>>().into()),
            ),
            ("character", Some(self.settings_table(Kind::State).into())),
            ("house_rules", Some(self.settings_table(Kind::Rule).into())),
            ("career", Some(career.into())),
            ("plan", Some((0..self.plan.len()).map(|step| self.step_table(step)).collect::<Vec<_>>().into())),
        ])
    }

    fn settings_table(&self, kind: Kind) -> Table {
        let of_kind = self.settings.iter().filter(|(item, _)| self.library.kind(**item) == kind);
        of_kind.map(|(item, value)| (self.library.shortest_name(*item), formula(value))).collect()
    }

    fn decisions_table(&self, of_step: Option<usize>) -> Table {
        let entry = |(choice, value): (&Choice, &Arc<Formula>)| match *choice {
            Choice::Decision { item, step } if step == of_step => {
                Some((self.shortest_name(&Setting::Item(item)), formula(value)))
            }
            _ => None,
        };
        self.play.iter().filter_map(entry).collect()
    }

    fn step_table(&self, index: usize) -> Table {
        let step = &self.plan[index];
        let until: Vec<String> = step.until.iter().map(|(name, _)| name.clone()).collect();
        let inputs: Table = step.inputs.iter().map(|(name, value)| (name.clone(), formula(value))).collect();
        let earnings: Table = step.earn.iter().map(|((name, _), value)| (name.clone(), formula(value))).collect();
        table([
            ("do", Some(self.library.qualified(step.activity).into())),
            ("name", (step.label != self.library.name(step.activity)).then(|| step.label.clone().into())),
            ("times", step.times.map(count)),
            ("until", (!until.is_empty()).then(|| until.into())),
            ("every", step.every.map(number)),
            ("when", step.when.as_deref().map(formula)),
            ("with", Some(inputs.into())),
            ("earn", Some(earnings.into())),
            ("decide", Some(self.decisions_table(Some(index)).into())),
        ])
    }
}
