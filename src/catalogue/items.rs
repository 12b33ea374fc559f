//! Rows to items: which activity makes each, and with what settings.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::amount::{Convention, Decimal, Dimension, is_surcharge};
use super::columns::{ACTIVITY, LIST_PRICE, Match, NAME, Vocabulary, plain};
use super::list::List;
use super::recipes::Recipes;
use super::sheet::{Cell, SheetRow};
use crate::compile::takes_list;
use crate::error::Origin;
use crate::error::{Error, Remedy, Result};
use crate::lang::ast::Role;
use crate::lang::{Formula, Library, Scale};
use crate::scenario::{Adjustable, Scenario, Setting, written};
use crate::text::{list, literal, quoted_list};

pub struct Catalogue {
    /// The header of each column that was given a meaning, and that meaning.
    pub matched: Vec<(String, String)>,
    /// Each header with a filled cell in the row of an activity that has no such input, and that activity.
    pub ignored: BTreeSet<(String, String)>,
    pub overlooked: Option<Overlooked>,
    /// The headers of all the columns but the name and the list price.
    pub other_columns: Vec<String>,
    /// A scenario of one step for each activity that a row can name.
    pub recipes: Vec<Scenario>,
    /// For each recipe, the settings that are read from the column of the list price.
    pub price_settings: Vec<Vec<Setting>>,
    pub items: Vec<Item>,
}

/// An amount that is the same for every row, beside a column of amounts that has no meaning.
pub struct Overlooked {
    pub input: String,
    pub header: String,
}

/// Which of the recipes, and the values that a row gives.
pub type Recipe = (usize, Vec<(Setting, Arc<Formula>)>);

pub struct Item {
    pub name: String,
    pub recipe: Result<Recipe>,
    pub list_price: Result<f64>,
    pub other_cells: Vec<String>,
}

/// How to read a catalogue.
pub struct Reading {
    pub recipes: Recipes,
    /// Each `SETTING=HEADER`.
    pub columns: Vec<String>,
    pub decimal: Option<Decimal>,
    pub sheet: Option<String>,
}

/// How one column sets one recipe's setting.
struct Binding<'m> {
    column: &'m Match,
    setting: Setting,
    is_list: bool,
    choices: Option<Vec<String>>,
    scale: Option<Scale>,
}

struct Reader<'r> {
    file: &'r str,
    headers: &'r [String],
    reading: &'r Reading,
    bindings: Vec<Vec<Binding<'r>>>,
    convention: Convention<'r>,
    price_column: Option<usize>,
}

impl Catalogue {
    pub fn read(file: &str, bytes: &[u8], reading: Reading) -> Result<Catalogue> {
        let vocabulary = reading.vocabulary()?;
        let List { separator, headers, rows } = &List::find(file, bytes, reading.sheet.as_deref(), &vocabulary)?;
        let matches = vocabulary.matches(headers)?;
        let role = |meaning| matches.iter().find(|found| found.meaning == meaning);
        if role(ACTIVITY).is_none() && !reading.recipes.has_default {
            let activities = quoted_list(reading.recipes.makers.iter().take(8), "or");
            return Err(Error::new(format!(
                "{file} has no column `activity`, so it is not clear how its items are made"
            ))
            .hint(format!("add one, with {activities}"))
            .remedy(Remedy::give(
                "scenario",
                &reading.recipes.all[0].title,
                "to make them all by one activity",
            )));
        }
        let bindings = reading.recipes.all.iter().map(|recipe| bind(recipe, &matches)).collect();
        let convention = Convention {
            coin: vocabulary.coin,
            stated: reading.decimal,
            semicolons: *separator == Some(b';'),
            ..Convention::default()
        };
        let price_column = role(LIST_PRICE).map(|found| found.column);
        let mut reader = Reader { file, headers, reading: &reading, bindings, convention, price_column };
        let is_listed = |column: &&Match| {
            reader.bindings.iter().flatten().any(|binding| binding.is_list && binding.column.column == column.column)
        };
        for column in matches
            .iter()
            .filter(|found| found.meaning != NAME && found.meaning != ACTIVITY && !is_listed(found))
            .collect::<Vec<_>>()
        {
            let typed = rows.iter().map(|row| row.cell(column.column)).filter(|cell| !cell.is_number);
            typed.for_each(|cell| reader.convention.learn_from(&cell.text));
        }
        let name =
            role(NAME).map(|found| found.column).or(headers.iter().position(|header| !header.is_empty())).unwrap_or(0);
        let is_used =
            |column: &usize| !headers[*column].is_empty() || rows.iter().any(|row| !row.text(*column).is_empty());
        let others: Vec<usize> = (0..headers.len())
            .filter(|column| *column != name && Some(*column) != price_column)
            .filter(is_used)
            .collect();
        let usual_length = rows.iter().map(|row| row.cells.len()).min().unwrap_or(0).max(headers.len());
        let item = |row: &SheetRow| {
            let has_slipped = row.cells.len() > usual_length
                || row.cells.iter().skip(headers.len()).any(|cell| !cell.text.is_empty());
            let in_place = match separator {
                Some(separator) if has_slipped => Err(slipped(row, headers.len(), *separator)),
                _ => Ok(()),
            };
            Item {
                name: row.text(name).into(),
                recipe: in_place.clone().and_then(|()| reader.recipe(row, role(ACTIVITY))),
                list_price: in_place.and_then(|()| reader.list_price(row, role(LIST_PRICE))),
                other_cells: others.iter().map(|column| row.text(*column).into()).collect(),
            }
        };
        let items: Vec<Item> = rows.iter().map(item).collect();
        let ignored = reader.ignored(rows, &items, &matches);
        let overlooked = reader.overlooked(rows, &items, &matches, name);
        let price_settings = reader.price_settings();
        let matched = matches.iter().map(|found| (headers[found.column].clone(), found.meaning.clone())).collect();
        let other_columns = others
            .iter()
            .map(|column| {
                Some(headers[*column].clone())
                    .filter(|header| !header.is_empty())
                    .unwrap_or_else(|| format!("column {}", column + 1))
            })
            .collect();
        Ok(Catalogue {
            matched,
            ignored,
            overlooked,
            price_settings,
            other_columns,
            items,
            recipes: reading.recipes.all.clone(),
        })
    }
}

fn slipped(row: &SheetRow, columns: usize, separator: u8) -> Error {
    Error::new(format!(
        "line {} has {} cells, but the header has {columns}: a cell that holds `{}` needs quotes",
        row.line,
        row.cells.len(),
        char::from(separator).escape_default()
    ))
}

impl Reading {
    fn vocabulary(&self) -> Result<Vocabulary<'_>> {
        let mut inputs: Vec<&str> = Vec::new();
        for (param, _) in self.recipes.all.iter().flat_map(|recipe| recipe.step_inputs(0)) {
            let name = param.name.text.as_str();
            if !inputs.contains(&name) && !name.starts_with('_') {
                inputs.push(name);
            }
        }
        let mut mapped = Vec::new();
        for text in &self.columns {
            let (setting, header) = text.split_once('=').ok_or_else(|| {
                Origin::Field("column")
                    .place("", text)
                    .error("this has no `=`")
                    .hint("write SETTING=HEADER, as in `item_level=Level`")
            })?;
            let setting = setting.trim();
            if ![NAME, "item", ACTIVITY, LIST_PRICE].contains(&setting)
                && self.recipes.all.iter().all(|recipe| recipe.setting(setting).is_err())
            {
                self.recipes.all[0].setting(setting)?;
            }
            mapped.push((setting, header.trim()));
        }
        Ok(Vocabulary { inputs, mapped, coin: self.library().unit(Library::MONEY).unwrap_or_default() })
    }

    fn library(&self) -> &Library {
        &self.recipes.all[0].library
    }
}

fn bind<'m>(recipe: &Scenario, matches: &'m [Match]) -> Vec<Binding<'m>> {
    let binding = |column: &'m Match| {
        let input = Setting::Input { step: 0, name: column.meaning.clone() };
        let is_input = recipe.param(0, &column.meaning).is_some();
        let setting =
            if is_input { input } else { recipe.setting(&column.meaning).ok().filter(|_| column.is_mapped)? };
        Some(Binding {
            column,
            is_list: is_input && takes_list(recipe, recipe.plan[0].activity, &column.meaning),
            choices: recipe.choices(&setting),
            scale: recipe.scale_of(&setting),
            setting,
        })
    };
    matches.iter().filter_map(binding).collect()
}

fn is_blank(cell: &str) -> bool {
    ["", "-", "–", "—"].contains(&cell)
}

/// `rare (requires attunement)` as `rare`. Brackets that name a choice, or complete one, are no note.
fn without_note<'c>(cell: &'c str, choices: &[String]) -> &'c str {
    let is_choice = |text: &str| choices.iter().any(|choice| plain(choice) == plain(text));
    match cell.split_once('(') {
        Some((choice, note)) if note.ends_with(')') && !is_choice(cell) => {
            if choices.iter().any(|other| plain(note).contains(&plain(other))) { cell } else { choice }
        }
        _ => cell,
    }
}

/// What a setting's name says that it measures.
fn dimension_of(library: &Library, name: &str) -> Option<Dimension> {
    let dimensions = [(Role::MoneyWords, Dimension::Money), (Role::TimeWords, Dimension::Time)];
    dimensions.into_iter().find(|(role, _)| library.has_word(*role, name)).map(|(_, dimension)| dimension)
}

impl Reader<'_> {
    fn unreadable(&self, row: &SheetRow, column: &Match, problem: Error) -> Error {
        problem.after(format_args!(
            "`{}` under `{}` on line {}",
            row.text(column.column),
            self.headers[column.column],
            row.line
        ))
    }

    fn ignored(&self, rows: &[SheetRow], items: &[Item], matches: &[Match]) -> BTreeSet<(String, String)> {
        let mut ignored = BTreeSet::new();
        for (row, (recipe, _)) in
            rows.iter().zip(items).filter_map(|(row, item)| Some((row, item.recipe.as_ref().ok()?)))
        {
            let is_read = |found: &&Match| {
                [NAME, ACTIVITY, LIST_PRICE].contains(&found.meaning.as_str())
                    || self.bindings[*recipe].iter().any(|binding| binding.column.column == found.column)
            };
            for found in matches.iter().filter(|found| !is_read(found) && !is_blank(row.text(found.column))) {
                ignored.insert((
                    self.headers[found.column].clone(),
                    self.reading.recipes.all[*recipe].plan[0].label.clone(),
                ));
            }
        }
        ignored
    }

    fn price_settings(&self) -> Vec<Vec<Setting>> {
        let of_recipe = |bindings: &Vec<Binding>| {
            let priced = bindings.iter().filter(|binding| Some(binding.column.column) == self.price_column);
            priced.map(|binding| binding.setting.clone()).collect()
        };
        self.bindings.iter().map(of_recipe).collect()
    }

    fn overlooked(&self, rows: &[SheetRow], items: &[Item], matches: &[Match], name: usize) -> Option<Overlooked> {
        let used = BTreeSet::from_iter(items.iter().filter_map(|item| Some(item.recipe.as_ref().ok()?.0)));
        let mut fixed = used.into_iter().flat_map(|recipe| self.reading.recipes.all[recipe].plan[0].inputs.keys());
        let is_unused = |column: &usize| *column != name && matches.iter().all(|found| found.column != *column);
        // A column such as `#` only counts the rows.
        let has_a_name = |column: &usize| !plain(&self.headers[*column]).is_empty();
        fixed.find_map(|input| {
            dimension_of(self.reading.library(), input)
                .filter(|_| matches.iter().all(|found| found.meaning != *input))?;
            let holds_amounts = |column: &usize| {
                let reading = Match { meaning: input.clone(), column: *column, unit: None, is_mapped: true };
                2 * rows.iter().filter(|row| self.number(row.cell(*column), &reading).is_ok()).count() > rows.len()
            };
            let column = (0..self.headers.len()).filter(is_unused).filter(has_a_name).find(holds_amounts)?;
            Some(Overlooked { input: input.clone(), header: self.headers[column].clone() })
        })
    }

    fn list_price(&self, row: &SheetRow, column: Option<&Match>) -> Result<f64> {
        let column =
            column.filter(|column| !is_blank(row.text(column.column))).ok_or_else(|| Error::new("no list price"))?;
        let price = self
            .number(row.cell(column.column), column)
            .and_then(|(price, _)| if price < 0.0 { Err(Error::new("is below 0")) } else { Ok(price) });
        price.map_err(|problem| self.unreadable(row, column, problem).after("no list price:"))
    }

    /// The number in a cell, and whether it is a percentage.
    fn number(&self, cell: &Cell, column: &Match) -> Result<(f64, bool)> {
        let stated = if cell.is_number { Some(Decimal::Point) } else { self.convention.stated };
        let (value, units) = Convention { stated, ..self.convention }.amount(&cell.text, column.unit)?;
        if self.price_column == Some(column.column) && is_surcharge(&cell.text) {
            return Err(Error::new("is a surcharge, and not a price"));
        }
        let fits =
            match (units.first().map(|unit| unit.dimension), dimension_of(self.reading.library(), &column.meaning)) {
                (None, _) | (Some(Dimension::Money | Dimension::Share), None) => true,
                (Some(Dimension::Time), None) => units.iter().all(|unit| unit.changes_nothing()),
                (found, expected) => found == expected,
            };
        if !fits || !value.is_finite() {
            return Err(Error::new(format!("is not in a unit that `{}` can take", column.meaning)));
        }
        Ok((value, units.first().is_some_and(|unit| unit.dimension == Dimension::Share)))
    }

    /// Which of the recipes a row names.
    fn activity(&self, row: &SheetRow, column: Option<&Match>) -> Result<usize> {
        let Recipes { all: recipes, has_default, .. } = &self.reading.recipes;
        let Some(column) = column.filter(|column| !is_blank(row.text(column.column))) else {
            return if *has_default { Ok(0) } else { Err(Error::new(format!("line {} names no activity", row.line))) };
        };
        let typed = row.text(column.column);
        let is_named = |recipe: &Scenario| {
            [recipe.library.name(recipe.plan[0].activity), &recipe.title].iter().any(|name| plain(name) == plain(typed))
        };
        let problem = match (0..recipes.len()).filter(|index| is_named(&recipes[*index])).collect::<Vec<_>>()[..] {
            [only] => return Ok(only),
            [0, ..] if *has_default => return Ok(0),
            [] => Error::new("is not an activity").suggest(typed, recipes.iter().map(|recipe| &recipe.plan[0].label)),
            ref several => Error::new(format!(
                "could be {}",
                quoted_list(several.iter().map(|index| &recipes[*index].title), "or")
            )),
        };
        Err(self.unreadable(row, column, problem))
    }

    fn recipe(&self, row: &SheetRow, activity: Option<&Match>) -> Result<Recipe> {
        let index = self.activity(row, activity)?;
        let recipe = &self.reading.recipes.all[index];
        let (origin, mut settings) =
            (Origin::File { name: self.file.into(), first_line: row.line as usize }, Vec::new());
        for binding in self.bindings[index].iter().filter(|binding| !is_blank(row.text(binding.column.column))) {
            let unreadable = |problem| self.unreadable(row, binding.column, problem);
            let text = self.value(row.cell(binding.column.column), binding).map_err(unreadable)?;
            let formula = Formula::parse(&origin, &binding.column.meaning, &text)
                .and_then(|formula| formula.refuse_slips(binding.scale).map(|()| formula));
            settings.push((
                binding.setting.clone(),
                formula.map_err(|problem| unreadable(problem.after("cannot be used:")))?,
            ));
        }
        let is_given = |name: &str| {
            recipe.plan[0].inputs.contains_key(name)
                || settings.iter().any(|(setting, _)| recipe.bare_name(setting) == name)
        };
        let required = recipe.step_inputs(0).into_iter().filter(|(param, _)| param.default.is_none());
        let missing: Vec<&str> =
            required.map(|(param, _)| param.name.text.as_str()).filter(|name| !is_given(name)).collect();
        if missing.is_empty() {
            Ok((index, settings))
        } else {
            Err(Error::new(format!("no {} on line {}", list(missing, "and no"), row.line)))
        }
    }

    /// A cell as the rulebook language writes it.
    fn value(&self, cell: &Cell, binding: &Binding) -> Result<String> {
        let text = cell.text.as_str();
        if let Some(choices) = &binding.choices {
            let word = match plain(without_note(text, choices)).as_str() {
                "yes" | "y" | "x" | "1" if choices[0] == "false" => "true".into(),
                "no" | "n" | "0" if choices[0] == "false" => "false".into(),
                word => word.to_owned(),
            };
            return choices
                .iter()
                .find(|choice| plain(choice) == word)
                .cloned()
                .ok_or_else(|| Error::new(format!("is not {}", quoted_list(choices, "or"))));
        }
        let has_dice = text
            .as_bytes()
            .array_windows()
            .any(|[letter, next]| letter.eq_ignore_ascii_case(&b'd') && next.is_ascii_digit());
        if binding.is_list && !has_dice {
            let parts = text
                .trim_matches(['[', ']', '(', ')'])
                .split([',', ';', '+', '/', '&', ' '])
                .filter(|part| !part.is_empty());
            let numbers = parts.map(|part| {
                part.parse()
                    .ok()
                    .filter(|number: &f64| number.is_finite() && !(part.starts_with('0') && part.len() > 1))
                    .map(literal)
            });
            return numbers
                .collect::<Option<Vec<_>>>()
                .map(|numbers| format!("[{}]", numbers.join(", ")))
                .ok_or_else(|| Error::new("is not a list of numbers, such as `5, 3`"));
        }
        match self.number(cell, binding.column) {
            Err(_) if has_dice => self.dice(text, binding.column),
            found => found.map(|(value, percent)| written(value, percent)),
        }
    }

    /// `1d4 × 500 gp` or `2d6 weeks`.
    fn dice(&self, cell: &str, column: &Match) -> Result<String> {
        let (roll, unit) =
            cell.rsplit_once(' ').filter(|(_, unit)| unit.chars().all(char::is_alphabetic)).unwrap_or((cell, ""));
        let (scale, _) = self.number(&Cell { text: format!("1 {unit}"), is_number: true }, column)?;
        let roll = roll.replace(" x ", " * ");
        Ok(if scale == 1.0 { roll } else { format!("({roll}) * {}", literal(scale)) })
    }
}
