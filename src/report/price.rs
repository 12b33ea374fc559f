//! The report of `price`: the items that need attention first.

use super::chart::{Chart, Dot, Plot, Scatter};
use super::figures::{GAP, rough, rough_percent, with_margin};
use super::sweep::cell_values;
use super::{Block, Cell, Grid, Report, Table};
use crate::catalogue::Item;
use crate::error::Result;
use crate::scenario::{self, Over};
use crate::study::price::{Accuracy, Cost, PRECISION, Prices, Standing};
use crate::text::{count, list, number, quoted_list};

pub const FILES: [&str; 2] = ["prices.csv", "prices"];
const COLUMNS: [&str; 11] = [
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
];
const MOST_ROWS: usize = 30;
const MOST_PAGE_ROWS: usize = 2_000;
const REST: &str = "--format csv";

/// One item at one value of `--over`.
struct Priced<'p> {
    item: &'p Item,
    cell: &'p scenario::Cell,
    cost: &'p Result<Cost>,
    overs: &'p [Over],
}

impl Priced<'_> {
    fn judged(&self) -> Option<(&Cost, f64, Standing)> {
        let (cost, price) = (self.cost.as_ref().ok()?, *self.item.list_price.as_ref().ok()?);
        Some((cost, price, cost.standing(price)))
    }

    fn standing(&self) -> Option<Standing> {
        self.judged().map(|(.., standing)| standing)
    }

    /// How many times too cheap or too dear it is.
    fn oddness(&self) -> f64 {
        self.judged()
            .map_or(0.0, |(cost, price, _)| (cost.break_even / price).max(price / (2.0 * cost.fair_price)))
            .max(0.0)
    }

    fn verdict(&self) -> String {
        match (self.cost, &self.item.list_price, self.standing()) {
            (Err(error), ..) | (_, Err(error), _) => {
                error.brief().split("; it happens in career").next().unwrap_or_default().into()
            }
            (.., standing) => standing.map_or("", words).into(),
        }
    }

    fn name(&self) -> String {
        if self.overs.is_empty() {
            self.item.name.clone()
        } else {
            format!("{} ({})", self.item.name, Over::describe(self.overs, self.cell))
        }
    }

    fn row(&self) -> Vec<String> {
        let of_cost = |show: fn(&Cost) -> String| self.cost.as_ref().map_or(GAP.into(), show);
        let loss = self
            .cost
            .as_ref()
            .ok()
            .and_then(|cost| cost.loss_chance)
            .map_or(GAP.into(), |chance| rough_percent((chance * 1e3).round() / 1e3));
        let list_price = self.item.list_price.as_ref().map_or(GAP.into(), |price| number(*price));
        vec![
            self.name(),
            of_cost(|cost| rough(cost.break_even, 3)),
            of_cost(|cost| rough(cost.days.mean, 3)),
            of_cost(|cost| rough(cost.fair_price, 3)),
            list_price,
            loss,
            self.verdict(),
        ]
    }
}

fn words(standing: Standing) -> &'static str {
    match standing {
        Standing::LosesMoney => "loses money",
        Standing::MoneyPump => "money pump",
        Standing::Ok => "ok",
    }
}

fn grid<'p>(rows: impl Iterator<Item = &'p Priced<'p>>, most: usize) -> Vec<Block> {
    let rows = rows.enumerate().map(|(index, row)| if index < most { row.row() } else { Vec::new() }).collect();
    Grid {
        rows,
        ..Grid::new(&["item", "break-even", "days", "fair price", "list price", "loss chance", "verdict"], 1..6)
    }
    .cut_to(most, REST)
}

pub fn report(prices: &Prices, title: &str) -> Report {
    let Prices { catalogue, terms, cells, costs, free } = prices;
    let places = catalogue.items.iter().flat_map(|item| cells.iter().map(move |cell| (item, cell)));
    let rows: Vec<Priced> =
        places.zip(costs).map(|((item, cell), cost)| Priced { item, cell, cost, overs: &terms.overs }).collect();
    let mut report = Report::new(format!("Prices for {title}"), format!("{}; amounts in gp", method(costs)));
    report.notes.extend(rough_rows(&rows));
    (report.tables, report.settings) = (vec![table(prices, &rows)], settings(prices));
    let mut urgent: Vec<&Priced> =
        rows.iter().filter(|row| row.standing().is_some_and(|standing| standing != Standing::Ok)).collect();
    urgent.sort_by(|a, b| a.standing().cmp(&b.standing()).then(b.oddness().total_cmp(&a.oddness())));
    let unpriced: Vec<&Priced> = rows.iter().filter(|row| row.cost.is_err()).collect();
    let with = |standing| rows.iter().filter(|row| row.standing() == Some(standing)).count();
    let unlisted = rows.iter().filter(|row| row.cost.is_ok() && row.item.list_price.is_err()).count();
    let tallies = [
        (with(Standing::LosesMoney), "loses money", "lose money"),
        (with(Standing::MoneyPump), "is a money pump", "are money pumps"),
        (unpriced.len(), "cannot be priced", "cannot be priced"),
        (unlisted, "has no list price", "have no list price"),
        (with(Standing::Ok), "is fine", "are fine"),
    ];
    let tallies = tallies
        .into_iter()
        .filter(|(rows, ..)| *rows > 0)
        .map(|(rows, one, many)| format!("{} {}", number(rows as f64), if rows == 1 { one } else { many }));
    report.blocks.push(Block::Lead(format!(
        "Of {}, {}.",
        count(rows.len() as u64, if cells.len() == 1 { "item" } else { "row" }),
        list(tallies, "and")
    )));
    report.blocks.extend(grid(urgent.iter().copied(), MOST_ROWS));
    let reasons = unpriced.iter().map(|row| vec![row.name(), row.verdict()]).collect();
    report.blocks.extend(Grid { rows: reasons, ..Grid::new(&["not priced", "why"], 0..0) }.cut_to(MOST_ROWS, REST));
    report.notes.extend(unpriced.first().map(|row| {
        format!(
            "{} could not be priced, such as {}: {}.",
            count(unpriced.len() as u64, "row"),
            row.name(),
            row.verdict()
        )
    }));
    report.blocks.push(Block::Chart(chart(prices, &rows)));
    let others =
        rows.iter().filter(|row| row.cost.is_ok() && row.standing().is_none_or(|standing| standing == Standing::Ok));
    report.blocks.extend(
        grid(others, MOST_PAGE_ROWS)
            .into_iter()
            .map(|block| if rows.len() > MOST_ROWS { block.detail() } else { block }),
    );
    let mut markups: Vec<f64> = rows
        .iter()
        .filter_map(Priced::judged)
        .map(|(cost, price, _)| price / cost.break_even)
        .filter(|markup| markup.is_finite())
        .collect();
    markups.sort_by(f64::total_cmp);
    let own = markups
        .get(markups.len().saturating_sub(1) / 2)
        .map(|median| format!(" The catalogue's own median markup is {}.", rough(*median, 3)))
        .unwrap_or_default();
    let batch = if terms.batch > 1 { format!(", in a batch of {}", terms.batch) } else { String::new() };
    let wage =
        if terms.wage > 0.0 { format!(", with a wage of {} gp a day", number(terms.wage)) } else { String::new() };
    report.blocks.push(Block::Text(format!(
        "Break-even is the mean cost of one good item{batch}{wage}. The fair price is that times a markup of {}.{own}",
        number(terms.markup)
    )));
    let free: Vec<String> = (terms.wage == 0.0)
        .then(|| "his time (no --wage)".into())
        .into_iter()
        .chain((!free.is_empty()).then(|| quoted_list(free, "and")))
        .collect();
    report.asides.extend((!free.is_empty()).then(|| format!("Counted as free: {}.", free.join("; "))));
    report.asides.push(format!(
        "Columns read: {}.",
        list(catalogue.matched.iter().map(|(header, meaning)| format!("\"{header}\" as `{meaning}`")), "and")
    ));
    let ignored = catalogue.ignored.iter().map(|(header, activity)| format!("\"{header}\" for `{activity}`"));
    report.notes.extend((ignored.len() > 0).then(|| {
        format!("Some filled cells were not used, since their activity has no such input: {}.", list(ignored, "and"))
    }));
    report.blocks.extend(report.asides.iter().cloned().map(Block::Text));
    report
}

fn method(costs: &[Result<Cost>]) -> String {
    let rows = |accuracy| costs.iter().flatten().filter(|cost| cost.accuracy == accuracy).count() as u64;
    let kinds = [
        (Accuracy::Precise, format!("sampled to {}", rough_percent(PRECISION))),
        (Accuracy::Rough, "sampled more roughly".into()),
    ];
    let sampled: Vec<String> = kinds
        .into_iter()
        .filter(|(accuracy, _)| rows(*accuracy) > 0)
        .map(|(accuracy, how)| format!("{} {how}", count(rows(accuracy), "row")))
        .collect();
    if sampled.is_empty() { "Exact means".into() } else { format!("Exact means, but for {}", list(sampled, "and")) }
}

fn rough_rows(rows: &[Priced]) -> Option<String> {
    let costs = rows.iter().filter_map(|row| Some((row, row.cost.as_ref().ok()?)));
    let rough: Vec<_> = costs.filter(|(_, cost)| cost.accuracy == Accuracy::Rough).collect();
    let (row, cost) = rough.first()?;
    Some(format!(
        "The precision of {} was not met for {}, since rare careers weigh heavily: {} costs {} gp. Raise --careers to get closer.",
        rough_percent(PRECISION),
        count(rough.len() as u64, "row"),
        row.name(),
        with_margin(cost.gold)
    ))
}

fn settings(prices: &Prices) -> String {
    let mut scenario = prices.catalogue.recipes[0].clone();
    scenario.plan[0].until.clear();
    scenario.to_toml()
}

fn table(prices: &Prices, rows: &[Priced]) -> Table {
    let overs = &prices.terms.overs;
    let columns = std::iter::once("item")
        .chain(overs.iter().map(|over| over.name.as_str()))
        .chain(COLUMNS)
        .chain(prices.catalogue.other_columns.iter().map(String::as_str));
    let row = |row: &Priced| {
        let cost = row.cost.as_ref().ok();
        let made = cost.map_or([None; 8], |cost| {
            [
                Some(cost.gold.mean),
                cost.gold.error,
                cost.gold_p95,
                Some(cost.days.mean),
                Some(cost.first_try),
                Some(cost.cursed),
                Some(cost.break_even),
                Some(cost.fair_price),
            ]
        });
        let figures = made
            .into_iter()
            .chain([row.item.list_price.as_ref().ok().copied(), cost.and_then(|cost| cost.loss_chance)])
            .map(Cell::from);
        let others = row.item.other_cells.iter().map(Cell::from);
        std::iter::once((&row.item.name).into())
            .chain(cell_values(overs, row.cell))
            .chain(figures)
            .chain([(&row.verdict()).into()])
            .chain(others)
            .collect()
    };
    Table { rows: rows.iter().map(row).collect(), ..Table::new("prices", columns) }
}

fn chart(prices: &Prices, rows: &[Priced]) -> Chart {
    let mut judged: Vec<&Priced> = rows.iter().filter(|row| row.judged().is_some()).collect();
    judged.sort_by(|a, b| b.oddness().total_cmp(&a.oddness()));
    let dot = |row: &&Priced| {
        row.judged().map(|(cost, price, standing)| Dot {
            x: cost.break_even,
            y: price,
            series: standing as usize,
            name: (standing != Standing::Ok).then(|| row.name()),
        })
    };
    let scatter = Scatter {
        x_title: "break-even (gp)".into(),
        y_title: "list price (gp)".into(),
        series: [(Standing::LosesMoney, 3), (Standing::MoneyPump, 1), (Standing::Ok, 0)]
            .map(|(standing, shade)| (words(standing).into(), shade))
            .into(),
        dots: judged.iter().filter_map(dot).collect(),
        diagonals: vec![(1.0, "break-even".into()), (2.0 * prices.terms.markup, "twice the fair price".into())],
    };
    Chart { name: "prices", title: "List price against break-even".into(), plot: Plot::Scatter(scatter) }
}
