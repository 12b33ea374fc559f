//! The report of `economy`, in prose that a DM can hand out.

use super::study::{Outlook, Quantity, Series};
use crate::lang::{Product, Terms};
use crate::metric::Key;
use crate::report::chart::{Chart, Line, Lines, Plot, Point};
use crate::report::figures::{self, rough_percent};
use crate::report::{Block, Cell, Grid, Report, Table};
use crate::scenario::Group;
use crate::stats::{Estimate, Spread};
use crate::text::{capitalised, count, fixed, list, rough};

const MOST_ROWS: usize = 20;
const NOTHING: Spread = Spread { estimate: Estimate { mean: 0.0, error: Some(0.0) }, p5: 0.0, p50: 0.0, p95: 0.0 };
const SPENT: Quantity = Quantity::Metric(Key::MONEY);
const EARNED: Quantity = Quantity::Metric(Key::TAKINGS);
const SOUND: Quantity = Quantity::Made(Product::Sound);
const FLAWED: Quantity = Quantity::Made(Product::Flawed);

impl Outlook {
    fn years(&self) -> usize {
        self.population.years as usize
    }

    /// The period that holds all the years; for a stock, their end.
    fn all_years(&self) -> usize {
        self.years() + 1
    }

    fn everyone(&self) -> &[Series] {
        &self.groups[self.groups.len() - 1]
    }

    fn total(&self, quantity: &Quantity) -> Spread {
        figure(self.everyone(), quantity, self.all_years())
    }

    fn makes_items(&self) -> bool {
        self.total(&SOUND).estimate.mean + self.total(&FLAWED).estimate.mean > 0.0
    }
}

fn figure(group: &[Series], quantity: &Quantity, period: usize) -> Spread {
    group.iter().find(|series| series.quantity == *quantity).map_or(NOTHING, |series| series.figures[period])
}

fn about(spread: Spread) -> String {
    rough(spread.estimate.mean, 3)
}

fn range(spread: Spread) -> String {
    if spread.p5 == spread.p95 {
        return String::new();
    }
    format!(" (from {} to {} in nine worlds out of ten)", rough(spread.p5, 3), rough(spread.p95, 3))
}

pub fn report(outlook: &Outlook) -> Report {
    let population = &outlook.population;
    let terms = population.groups[0].scenario.library.terms();
    let (worlds, careers) = (count(outlook.worlds, "world"), count(population.people(), "career"));
    let mut report = Report::new(&population.title, format!("{worlds} of {careers} each, seed {}", population.seed));
    report.tables.push(table(outlook));
    report.notes.clone_from(&outlook.notes);
    let settings = |group: &Group| format!("# {} x {}\n{}", group.count, group.name, group.scenario.to_toml());
    report.settings = population.groups.iter().map(settings).collect::<Vec<_>>().join("\n");
    report.add(Block::Lead(lead(outlook, &terms)));
    add_money(&mut report, outlook, &terms);
    if outlook.makes_items() {
        add_items(&mut report, outlook, &terms);
        add_market(&mut report, outlook, &terms);
    }
    add_grids(&mut report, outlook, &terms);
    let plan =
        |group: &Group| format!("{} follow the plan of \"{}\"", fixed(group.count as f64, 0), group.scenario.title);
    report.add_text(format!(
        "Of these people, {}. Their careers do not affect each other: prices hold however much is made, and nobody runs short of buyers. The bands in the charts hold nine worlds out of ten.",
        list(population.groups.iter().take(MOST_ROWS).map(plan), "and")
    ));
    report
}

fn lead(outlook: &Outlook, Terms { coin, flawed, .. }: &Terms) -> String {
    let (people, earn) = match outlook.population.people() {
        1 => ("one person sinks".into(), "earns"),
        people => (format!("{} people sink", fixed(people as f64, 0)), "earn"),
    };
    let years = count(outlook.population.years, "year");
    let mut lead = format!("In {years}, {people} about {} {coin}", about(outlook.total(&SPENT)));
    let earned = outlook.total(&EARNED);
    if earned.estimate.mean > 0.0 {
        lead += &format!(" and {earn} {} {coin}", about(earned));
    }
    if outlook.makes_items() {
        let items = about(outlook.total(&Quantity::InCirculation));
        let has_flaws = outlook.total(&FLAWED).estimate.mean > 0.0;
        let some = if has_flaws { about(outlook.total(&Quantity::FlawedInCirculation)) } else { "none".into() };
        lead += &format!(". That leaves about {items} items on the market, and {some} of them are {flawed}");
    }
    lead + "."
}

fn add_money(report: &mut Report, outlook: &Outlook, Terms { money, coin, .. }: &Terms) {
    let (spent, earned) = (outlook.total(&SPENT), outlook.total(&EARNED));
    let balance = earned.estimate.mean - spent.estimate.mean;
    report.add(Block::Heading(capitalised(money)));
    report.add_text(format!(
        "The work takes {} {coin}{} out of their hands, about {} {coin} a year for each of them. It brings in {} {coin}{}, which is {} {coin} {} than it costs.",
        about(spent),
        range(spent),
        rough(spent.estimate.mean / (outlook.population.people() * outlook.population.years) as f64, 3),
        about(earned),
        range(earned),
        rough(balance.abs(), 3),
        if balance < 0.0 { "less" } else { "more" },
    ));
    let lines =
        vec![line(outlook, outlook.everyone(), &SPENT, "sunk"), line(outlook, outlook.everyone(), &EARNED, "earned")];
    report.add(chart(outlook, "gold", format!("{} sunk and earned each year", capitalised(money)), coin, lines));
}

fn add_items(report: &mut Report, outlook: &Outlook, terms: &Terms) {
    let (sound, flawed) = (outlook.total(&SOUND), outlook.total(&FLAWED));
    let mut text = format!("They make {} sound items{}.", about(sound), range(sound));
    if flawed.estimate.mean > 0.0 {
        let one_in = rough((sound.estimate.mean + flawed.estimate.mean) / flawed.estimate.mean, 2);
        text += &format!(
            " Another {}{} look just as good and are {}: one item in {one_in}.",
            about(flawed),
            range(flawed),
            terms.flawed
        );
    }
    report.add(Block::Heading("Items".into()));
    report.add_text(text);
    let groups = outlook.population.groups.iter().zip(&outlook.groups);
    let lines = groups.map(|(group, series)| line(outlook, series, &SOUND, &group.name)).collect();
    report.add(chart(outlook, "items", "Sound items made each year".into(), "items", lines));
}

fn add_market(report: &mut Report, outlook: &Outlook, Terms { flawed, .. }: &Terms) {
    let (items, flawed_items) =
        (outlook.total(&Quantity::InCirculation), outlook.total(&Quantity::FlawedInCirculation));
    let loss = match outlook.population.attrition {
        0.0 => "No item is ever used up or lost".into(),
        share => format!("Each year {} of the older items are used up or lost", rough_percent(share)),
    };
    report.add(Block::Heading("The market".into()));
    report.add_text(format!(
        "{loss}, so after {} there are {} on the market{}. Of those, {} are {flawed}{}.",
        count(outlook.population.years, "year"),
        about(items),
        range(items),
        about(flawed_items),
        range(flawed_items)
    ));
    let lines = vec![line(outlook, outlook.everyone(), &Quantity::InCirculation, "all items")];
    report.add(chart(outlook, "circulation", "Items on the market at the end of each year".into(), "items", lines));
    if outlook.total(&FLAWED).estimate.mean > 0.0 {
        let lines = vec![line(outlook, outlook.everyone(), &Quantity::FlawedInCirculation, flawed)];
        let title = format!("{} items on the market", capitalised(flawed));
        report.add(chart(outlook, "cursed", title, &format!("{flawed} items"), lines));
    }
}

fn add_grids(report: &mut Report, outlook: &Outlook, Terms { money, sound, flawed, .. }: &Terms) {
    let mut columns = vec![(SPENT, format!("{money} sunk")), (EARNED, "earned".into())];
    if outlook.makes_items() {
        columns.extend([
            (SOUND, sound.clone()),
            (FLAWED, flawed.clone()),
            (Quantity::InCirculation, "on the market".into()),
            (Quantity::FlawedInCirculation, format!("of them {flawed}")),
        ]);
    }
    let grid = |first: &str| {
        let headers: Vec<&str> = std::iter::once(first).chain(columns.iter().map(|(_, name)| name.as_str())).collect();
        Grid::new(&headers, 1..headers.len())
    };
    let row = |name: String, group: &[Series], period: usize| {
        let means = columns.iter().map(|(quantity, _)| figures::mean(figure(group, quantity, period).estimate));
        std::iter::once(name).chain(means).collect()
    };
    let stride = outlook.years().div_ceil(MOST_ROWS);
    let years = (stride..=outlook.years()).step_by(stride);
    let mut by_year = grid("year").with_rows(years.map(|year| row(year.to_string(), outlook.everyone(), year - 1)));
    by_year.rows.push(row("all".into(), outlook.everyone(), outlook.all_years()));
    report.add(Block::Heading("Year by year".into()));
    report.add(Block::Grid(by_year));
    if outlook.groups.len() > 1 {
        let groups = outlook.population.groups.iter().zip(&outlook.groups);
        let rows =
            groups.map(|(group, series)| row(format!("{} ({})", group.name, group.count), series, outlook.all_years()));
        report.add(Block::Heading("Group by group".into()));
        report.add_grid(grid("group").with_rows(rows), MOST_ROWS, "economy");
    }
}

fn line(outlook: &Outlook, group: &[Series], quantity: &Quantity, name: &str) -> Line {
    let point = |spread: Spread| Some(Point::new(spread.estimate.mean, Some((spread.p5, spread.p95))));
    Line { name: name.into(), points: (0..outlook.years()).map(|year| point(figure(group, quantity, year))).collect() }
}

fn chart(outlook: &Outlook, name: &'static str, title: String, unit: &str, lines: Vec<Line>) -> Block {
    let positions = (1..=outlook.years()).map(|year| (year as f64, year.to_string())).collect();
    let lines =
        Lines { x_title: "year".into(), y_title: unit.into(), positions, percent: false, lines, levels: vec![0.0] };
    Block::Chart(Chart { name, title, plot: Plot::Lines(lines) })
}

fn table(outlook: &Outlook) -> Table {
    let mut table = Table::new("economy", ["year", "group", "metric", "mean", "std_error", "p5", "p50", "p95"]);
    let names = outlook.population.groups.iter().map(|group| group.name.as_str());
    let mut groups: Vec<(&str, &[Series])> = names.zip(outlook.groups.iter().map(Vec::as_slice)).collect();
    groups.push(("all", outlook.everyone()));
    let periods = (1..=outlook.years()).map(|year| year.to_string()).chain(["after".into(), "all".into()]);
    for (period, year) in periods.enumerate() {
        let is_after = period == outlook.years();
        for (group, series) in &groups {
            for Series { quantity, name, figures } in *series {
                let is_stock = matches!(quantity, Quantity::InCirculation | Quantity::FlawedInCirculation);
                let Some(name) = name.as_deref().filter(|_| !(is_after && is_stock)) else { continue };
                let Spread { estimate, p5, p50, p95 } = figures[period];
                let mut row = Vec::from([&year, *group, name].map(Cell::from));
                row.extend([Some(estimate.mean), estimate.error, Some(p5), Some(p50), Some(p95)].map(Cell::from));
                table.rows.push(row);
            }
        }
    }
    table
}
