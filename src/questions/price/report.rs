//! The report of `price`: the items that need attention first.

use std::collections::BTreeSet;

use super::cost::{Cost, Exactness, PRECISION, Pricing, Standing};
use super::study::Prices;
use crate::catalogue::{Catalogue, Item, Overlooked};
use crate::error::{Error, Note, Remedy, Result};
use crate::lang::Terms;
use crate::report::chart::{Chart, Dot, Plot, Scatter};
use crate::report::figures::{GAP, rough_percent, with_margin};
use crate::report::rows::setting_cells;
use crate::report::{Block, Cell, Grid, Report, Table};
use crate::scenario::{Combination, Over};
use crate::study::precision::more_careers;
use crate::text::{count, list, number, quoted_list, rough};

/// The same in every game, so that a program can read them.
const COLUMNS: [&str; 12] = [
    "expected_gold",
    "std_error",
    "gold_p95",
    "expected_days",
    "first_try",
    "cursed",
    "break_even",
    "fair_price",
    "list_price",
    "loss_chance",
    "verdict",
    "profit_per_day",
];
const MOST_ROWS: usize = 30;
const MOST_PAGE_ROWS: usize = 2_000;

/// One item at one combination of the settings that the list is priced along.
struct Priced<'p> {
    item: &'p Item,
    combination: &'p Combination,
    cost: &'p Result<Cost>,
    overs: &'p [Over],
}

impl Priced<'_> {
    fn list_price(&self) -> Option<f64> {
        self.item.list_price.as_ref().ok().copied()
    }

    fn cost_and_price(&self) -> Option<(&Cost, f64)> {
        self.cost.as_ref().ok().zip(self.list_price())
    }

    fn standing(&self) -> Option<Standing> {
        self.cost_and_price().map(|(cost, price)| cost.standing(price))
    }

    fn is_urgent(&self) -> bool {
        self.standing().is_some_and(|standing| standing != Standing::Ok)
    }

    /// How many times too cheap or too dear it is.
    fn oddness(&self) -> f64 {
        let Some((cost, price)) = self.cost_and_price() else { return 0.0 };
        (cost.break_even / price).max(cost.fair_price.map_or(0.0, |fair_price| price / (2.0 * fair_price))).max(0.0)
    }

    fn verdict(&self) -> String {
        match (self.cost, &self.item.list_price) {
            (Err(error), _) | (_, Err(error)) => error.for_a_cell(),
            (Ok(cost), Ok(price)) => words(cost.standing(*price)).into(),
        }
    }

    fn name(&self) -> String {
        if self.overs.is_empty() {
            self.item.name.clone()
        } else {
            format!("{} ({})", self.item.name, Over::describe(self.overs, self.combination))
        }
    }

    fn shown(&self) -> Vec<String> {
        let cost = self.cost.as_ref().ok();
        let figures = [
            cost.map(|cost| rough(cost.break_even, 3)),
            cost.map(|cost| rough(cost.time.mean, 3)),
            cost.and_then(|cost| cost.fair_price).map(|fair_price| rough(fair_price, 3)),
            self.list_price().map(number),
            cost.and_then(|cost| cost.loss_chance).map(|chance| rough_percent((chance * 1e3).round() / 1e3)),
        ];
        let mut row = vec![self.name()];
        row.extend(figures.map(|figure| figure.unwrap_or(GAP.into())));
        row.push(self.verdict());
        row
    }

    fn cells(&self) -> Vec<Cell> {
        let cost = self.cost.as_ref().ok();
        let figures = [
            cost.map(|cost| cost.money.mean),
            cost.and_then(|cost| cost.money.error),
            cost.and_then(|cost| cost.money_p95),
            cost.map(|cost| cost.time.mean),
            cost.map(|cost| cost.first_try),
            cost.map(|cost| cost.flawed),
            cost.map(|cost| cost.break_even),
            cost.and_then(|cost| cost.fair_price),
            self.list_price(),
            cost.and_then(|cost| cost.loss_chance),
        ];
        let mut row = vec![Cell::from(&self.item.name)];
        row.extend(setting_cells(self.overs, self.combination));
        row.extend(figures.map(Cell::from));
        row.push(Cell::from(&self.verdict()));
        row.push(Cell::from(cost.and_then(|cost| cost.profit_per_day)));
        row.extend(self.item.other_cells.iter().map(Cell::from));
        row
    }
}

fn words(standing: Standing) -> &'static str {
    match standing {
        Standing::LosesMoney => "loses money",
        Standing::MoneyPump => "money pump",
        Standing::Ok => "ok",
    }
}

pub fn report(prices: &Prices, title: &str) -> Report {
    let Prices { catalogue, pricing, combinations, costs } = prices;
    let terms = catalogue.recipes[0].library.terms();
    let places =
        catalogue.items.iter().flat_map(|item| combinations.iter().map(move |combination| (item, combination)));
    let rows: Vec<Priced> = places
        .zip(costs)
        .map(|((item, combination), cost)| Priced { item, combination, cost, overs: &pricing.overs })
        .collect();
    let mut report =
        Report::new(format!("Prices for {title}"), format!("{}; amounts in {}", method(costs), terms.coin));
    pricing.player.iter().for_each(|player| report.subtitle += &format!("; each {}", player.goal.played()));
    report.tables.push(table(prices, &rows));
    report.settings = settings(catalogue);
    let overlooked = catalogue.overlooked.as_ref().map(overlooked_column);
    let notes = [overlooked, rough_rows(&rows, &terms), unpriced_rows(&rows), ignored_cells(catalogue)];
    report.notes.extend(notes.into_iter().flatten());
    if let Err(first) = &costs[0]
        && costs.iter().all(Result::is_err)
    {
        report.failure = Some(first.clone().after("no row could be priced; the first:"));
    }
    report.add(Block::Lead(lead(&rows, if combinations.len() == 1 { "item" } else { "row" })));
    let mut urgent: Vec<&Priced> = rows.iter().filter(|row| row.is_urgent()).collect();
    urgent.sort_by(|a, b| a.standing().cmp(&b.standing()).then(b.oddness().total_cmp(&a.oddness())));
    report.blocks.extend(grid(&urgent, MOST_ROWS, &terms));
    let unpriced = rows.iter().filter(|row| row.cost.is_err()).map(|row| vec![row.name(), row.verdict()]);
    report.add_grid(Grid::new(&["not priced", "why"], 0..0).with_rows(unpriced), MOST_ROWS, "prices");
    report.add(Block::Chart(chart(pricing, &rows, &terms)));
    let others: Vec<&Priced> = rows.iter().filter(|row| row.cost.is_ok() && !row.is_urgent()).collect();
    // A long list shows only what is urgent in the terminal, unless that would be no price at all.
    let shown = if rows.len() <= MOST_ROWS || urgent.is_empty() { others.len().min(MOST_ROWS) } else { 0 };
    let (first, rest) = others.split_at(shown);
    if !first.is_empty() && !rest.is_empty() {
        report.add_text(format!("The first {shown} of {} prices:", number(others.len() as f64)));
    }
    report.blocks.extend(grid(first, MOST_ROWS, &terms));
    report.blocks.extend(grid(rest, MOST_PAGE_ROWS, &terms).into_iter().map(Block::detail));
    report.add_text(definitions(pricing, &rows, &terms));
    report.asides = asides(prices);
    report.blocks.extend(report.asides.iter().cloned().map(Block::Text));
    report
}

fn lead(rows: &[Priced], noun: &str) -> String {
    let with = |standing| rows.iter().filter(|row| row.standing() == Some(standing)).count();
    let unpriced = rows.iter().filter(|row| row.cost.is_err()).count();
    let unlisted = rows.iter().filter(|row| row.cost.is_ok() && row.list_price().is_none()).count();
    let mut tallies = Vec::new();
    for (rows, one, many) in [
        (with(Standing::LosesMoney), "loses money", "lose money"),
        (with(Standing::MoneyPump), "is a money pump", "are money pumps"),
        (unpriced, "cannot be priced", "cannot be priced"),
        (unlisted, "has no list price", "have no list price"),
        (with(Standing::Ok), "is fine", "are fine"),
    ] {
        if rows > 0 {
            tallies.push(format!("{} {}", number(rows as f64), if rows == 1 { one } else { many }));
        }
    }
    format!("Of {}, {}.", count(rows.len() as u64, noun), list(tallies, "and"))
}

fn grid(rows: &[&Priced], most: usize, terms: &Terms) -> Vec<Block> {
    let headers = ["item", "break-even", &terms.time, "fair price", "list price", "loss chance", "verdict"];
    let mut grid = Grid::new(&headers, 1..6).with_rows(rows.iter().take(most).map(|row| row.shown()));
    grid.rows.resize(rows.len(), Vec::new());
    grid.cut_to(most, "prices")
}

fn definitions(pricing: &Pricing, rows: &[Priced], terms: &Terms) -> String {
    let mut text = String::from("Break-even is the mean cost of one good item");
    if pricing.batch > 1 {
        text += &format!(", in a batch of {}", pricing.batch);
    }
    if pricing.wage > 0.0 {
        text += &format!(", with a wage of {} {} a {}", number(pricing.wage), terms.coin, terms.one_time_unit());
    }
    text += &format!(". The fair price is that times a markup of {}.", number(pricing.markup));
    if rows.iter().any(|row| row.cost.as_ref().is_ok_and(|cost| cost.is_sold_in_the_activity)) {
        text += " Where the activity sells the item, both are the prices at which its mean takings come to that much.";
    }
    let markups = rows.iter().filter_map(Priced::cost_and_price).map(|(cost, price)| price / cost.break_even);
    let mut markups: Vec<f64> = markups.filter(|markup| markup.is_finite()).collect();
    markups.sort_by(f64::total_cmp);
    if let Some(median) = markups.get(markups.len().saturating_sub(1) / 2) {
        text += &format!(" The catalogue's own median markup is {}.", rough(*median, 3));
    }
    text
}

fn asides(Prices { catalogue, pricing, costs, .. }: &Prices) -> Vec<String> {
    let mut free = Vec::new();
    if pricing.wage == 0.0 {
        free.push("his time (no wage is set)".to_owned());
    }
    let free_rules: BTreeSet<&String> = costs.iter().flatten().flat_map(|cost| &cost.free).collect();
    if !free_rules.is_empty() {
        free.push(quoted_list(free_rules, "and"));
    }
    let mut asides = Vec::new();
    if !free.is_empty() {
        asides.push(format!("Counted as free: {}.", free.join("; ")));
    }
    let columns = catalogue.matched.iter().map(|(header, meaning)| format!("\"{header}\" as `{meaning}`"));
    asides.push(format!("Columns read: {}.", list(columns, "and")));
    asides
}

fn method(costs: &[Result<Cost>]) -> String {
    let mut sampled = Vec::new();
    for (exactness, how) in
        [(Exactness::Precise, format!("to {}", rough_percent(PRECISION))), (Exactness::Rough, "more roughly".into())]
    {
        let rows = costs.iter().flatten().filter(|cost| cost.exactness == exactness).count();
        if rows > 0 {
            sampled.push(format!("{} sampled {how}", count(rows as u64, "row")));
        }
    }
    if sampled.is_empty() { "Exact means".into() } else { format!("Exact means, but for {}", list(sampled, "and")) }
}

fn rough_rows(rows: &[Priced], terms: &Terms) -> Option<Note> {
    let costs = rows.iter().filter_map(|row| Some((row, row.cost.as_ref().ok()?)));
    let rough: Vec<_> = costs.filter(|(_, cost)| cost.exactness == Exactness::Rough).collect();
    let (row, cost) = rough.first()?;
    let note = Note::new(format!(
        "The precision of {} was not met for {}, since rare careers weigh heavily: {} costs {} {}.",
        rough_percent(PRECISION),
        count(rough.len() as u64, "row"),
        row.name(),
        with_margin(cost.money),
        terms.coin
    ));
    Some(note.with([more_careers()]))
}

fn unpriced_rows(rows: &[Priced]) -> Option<Note> {
    let unpriced: Vec<(&Priced, &Error)> =
        rows.iter().filter_map(|row| Some((row, row.cost.as_ref().err()?))).collect();
    let (row, error) = unpriced.first()?;
    let rows = count(unpriced.len() as u64, "row");
    Some(error.noted_as(format!("{rows} could not be priced, such as {}: {}.", row.name(), row.verdict())))
}

fn overlooked_column(Overlooked { input, header }: &Overlooked) -> Note {
    Note::new(format!("Every row has the same `{input}`, while the amounts under \"{header}\" are not used."))
        .with([Remedy::give("column", format!("{input}={header}"), "to take it from there")])
}

fn ignored_cells(catalogue: &Catalogue) -> Option<Note> {
    if catalogue.ignored.is_empty() {
        return None;
    }
    let ignored = catalogue.ignored.iter().map(|(header, activity)| format!("\"{header}\" for `{activity}`"));
    Some(Note::new(format!(
        "Some filled cells were not used, since their activity has no such input: {}.",
        list(ignored, "and")
    )))
}

fn settings(catalogue: &Catalogue) -> String {
    let mut scenario = catalogue.recipes[0].clone();
    scenario.plan[0].until.clear();
    scenario.to_toml()
}

fn table(prices: &Prices, rows: &[Priced]) -> Table {
    let mut columns = vec!["item"];
    columns.extend(prices.pricing.overs.iter().map(|over| over.name.as_str()));
    columns.extend(COLUMNS);
    columns.extend(prices.catalogue.other_columns.iter().map(String::as_str));
    Table::new("prices", columns).with_rows(rows.iter().map(Priced::cells))
}

fn chart(pricing: &Pricing, rows: &[Priced], terms: &Terms) -> Chart {
    let mut oddest_first = Vec::from_iter(rows);
    oddest_first.sort_by(|a, b| b.oddness().total_cmp(&a.oddness()));
    let dot = |row: &Priced| {
        let (cost, price) = row.cost_and_price()?;
        Some(Dot {
            x: cost.break_even,
            y: price,
            series: cost.standing(price) as usize,
            name: row.is_urgent().then(|| row.name()),
        })
    };
    let shades = [(Standing::LosesMoney, 3), (Standing::MoneyPump, 1), (Standing::Ok, 0)];
    let scatter = Scatter {
        x_title: format!("break-even ({})", terms.coin),
        y_title: format!("list price ({})", terms.coin),
        series: shades.map(|(standing, shade)| (words(standing).into(), shade)).into(),
        dots: oddest_first.into_iter().filter_map(dot).collect(),
        diagonals: vec![(1.0, "break-even".into()), (2.0 * pricing.markup, "twice the fair price".into())],
    };
    Chart { name: "prices", title: "List price against break-even".into(), plot: Plot::Scatter(scatter) }
}
