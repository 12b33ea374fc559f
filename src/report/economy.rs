//! The report of `economy`, in prose that a DM can hand out.

use super::chart::{Chart, Line, Lines, Plot, Point};
use super::figures::{self, rough, rough_percent};
use super::{Block, Cell, Grid, Report, Table};
use crate::stats::Spread;
use crate::study::economy::{CURSED, MADE, Outlook, STOCKS};
use crate::text::{count, fixed, list};

pub const FILES: [&str; 5] = ["economy.csv", "gold", "items", "circulation", "cursed"];
const MOST_YEARS: usize = 20;
const NOTHING: Spread =
    Spread { estimate: crate::stats::Estimate { mean: 0.0, error: Some(0.0) }, p5: 0.0, p50: 0.0, p95: 0.0 };

impl Outlook {
    fn years(&self) -> usize {
        self.economy.years as usize
    }

    fn all(&self) -> usize {
        self.groups.len() - 1
    }

    fn at(&self, group: usize, metric: &str, period: usize) -> Spread {
        self.series(group, metric).map_or(NOTHING, |series| series[period])
    }

    /// Over all the years; for a stock, at their end.
    fn total(&self, group: usize, metric: &str) -> Spread {
        self.at(group, metric, self.years() + 1)
    }
}

fn about(spread: Spread) -> String {
    rough(spread.estimate.mean, 3)
}

fn range(spread: Spread) -> String {
    if spread.p5 == spread.p95 {
        String::new()
    } else {
        format!(" (from {} to {} in nine worlds out of ten)", rough(spread.p5, 3), rough(spread.p95, 3))
    }
}

pub fn report(outlook: &Outlook) -> Report {
    let (economy, all) = (&outlook.economy, outlook.all());
    let mut report = Report::new(
        &economy.title,
        format!(
            "{} of {} each, seed {}",
            count(outlook.worlds, "world"),
            count(economy.people(), "career"),
            economy.seed
        ),
    );
    (report.tables, report.notes) = (vec![table(outlook)], outlook.notes.clone());
    report.settings = economy
        .groups
        .iter()
        .map(|group| format!("# {} x {}\n{}", group.count, group.name, group.scenario.to_toml()))
        .collect::<Vec<_>>()
        .join("\n");
    let [gold, earned, made, cursed, items, cursed_items] =
        ["gold", "earned", MADE, CURSED, STOCKS[0], STOCKS[1]].map(|metric| outlook.total(all, metric));
    let (years, makes) = (count(economy.years, "year"), made.estimate.mean + cursed.estimate.mean > 0.0);
    let people = if economy.people() == 1 {
        "one person sinks".into()
    } else {
        format!("{} people sink", fixed(economy.people() as f64, 0))
    };
    let mut lead = format!("In {years}, {people} about {} gp", about(gold));
    lead += &if earned.estimate.mean > 0.0 {
        format!(" and {} {} gp.", if economy.people() == 1 { "earns" } else { "earn" }, about(earned))
    } else {
        ".".into()
    };
    if makes {
        lead += &format!(
            " That leaves about {} items on the market, and {} of them are cursed.",
            about(items),
            if cursed.estimate.mean > 0.0 { about(cursed_items) } else { "none".into() }
        );
    }
    let blocks = &mut report.blocks;
    blocks.extend([Block::Lead(lead), Block::Heading("Gold".into())]);
    let balance = earned.estimate.mean - gold.estimate.mean;
    blocks.push(Block::Text(format!(
        "The work takes {} gp{} out of their hands, about {} gp a year for each of them. It brings in {} gp{}, which is {} gp {} than it costs.",
        about(gold),
        range(gold),
        rough(gold.estimate.mean / (economy.people() * economy.years) as f64, 3),
        about(earned),
        range(earned),
        rough(balance.abs(), 3),
        if balance < 0.0 { "less" } else { "more" },
    )));
    blocks.push(chart(
        outlook,
        "gold",
        "Gold sunk and earned each year",
        "gp",
        &[(all, "gold", "sunk"), (all, "earned", "earned")],
    ));
    if makes {
        let share = cursed.estimate.mean / (made.estimate.mean + cursed.estimate.mean);
        let curses = if share > 0.0 {
            format!(
                " Another {}{} look just as good and are cursed: one item in {}.",
                about(cursed),
                range(cursed),
                rough(1.0 / share, 2)
            )
        } else {
            String::new()
        };
        blocks.extend([
            Block::Heading("Items".into()),
            Block::Text(format!("They make {} sound items{}.{curses}", about(made), range(made))),
        ]);
        let makers: Vec<_> = (0..all).map(|group| (group, MADE, outlook.groups[group].0.as_str())).collect();
        blocks.push(chart(outlook, "items", "Sound items made each year", "items", &makers));
        let loss = if economy.attrition > 0.0 {
            format!("Each year {} of the older items are used up or lost", rough_percent(economy.attrition))
        } else {
            "No item is ever used up or lost".into()
        };
        let market = format!(
            "{loss}, so after {years} there are {} on the market{}. Of those, {} are cursed{}.",
            about(items),
            range(items),
            about(cursed_items),
            range(cursed_items)
        );
        blocks.extend([Block::Heading("The market".into()), Block::Text(market)]);
        blocks.push(chart(
            outlook,
            "circulation",
            "Items on the market at the end of each year",
            "items",
            &[(all, STOCKS[0], "all items")],
        ));
        blocks.extend((share > 0.0).then(|| {
            chart(outlook, "cursed", "Cursed items on the market", "cursed items", &[(all, STOCKS[1], "cursed")])
        }));
    }
    let metrics = [
        ("gold", "gold sunk"),
        ("earned", "earned"),
        (MADE, "made"),
        (CURSED, "cursed"),
        (STOCKS[0], "on the market"),
        (STOCKS[1], "of them cursed"),
    ];
    let metrics = &metrics[..if makes { 6 } else { 2 }];
    let grid = |first: &str, rows| Grid {
        rows,
        ..Grid::new(&std::iter::once(first).chain(metrics.iter().map(|(_, name)| *name)).collect::<Vec<_>>(), 1..7)
    };
    let row = |name: String, group, period| {
        std::iter::once(name)
            .chain(metrics.iter().map(|(metric, _)| figures::mean(outlook.at(group, metric, period).estimate)))
            .collect()
    };
    let stride = outlook.years().div_ceil(MOST_YEARS);
    let by_year =
        (0..outlook.years()).skip(stride - 1).step_by(stride).map(|year| row((year + 1).to_string(), all, year));
    blocks.extend([
        Block::Heading("Year by year".into()),
        Block::Grid(grid("year", by_year.chain([row("all".into(), all, outlook.years() + 1)]).collect())),
    ]);
    if all > 1 {
        let by_group = economy
            .groups
            .iter()
            .enumerate()
            .map(|(index, group)| row(format!("{} ({})", group.name, group.count), index, outlook.years() + 1));
        blocks.push(Block::Heading("Group by group".into()));
        blocks.extend(grid("group", by_group.collect()).cut_to(MOST_YEARS, "--format csv"));
    }
    let groups =
        list(
            economy.groups.iter().take(MOST_YEARS).map(|group| {
                format!("{} follow the plan of \"{}\"", fixed(group.count as f64, 0), group.scenario.title)
            }),
            "and",
        );
    blocks.push(Block::Text(format!(
        "Of these people, {groups}. Their careers do not affect each other: prices hold however much is made, and nobody runs short of buyers. The bands in the charts hold nine worlds out of ten."
    )));
    report
}

fn chart(outlook: &Outlook, name: &'static str, title: &str, unit: &str, lines: &[(usize, &str, &str)]) -> Block {
    let point = |spread: Spread| Some(Point::new(spread.estimate.mean, Some((spread.p5, spread.p95))));
    let line = |(group, metric, name): &(usize, &str, &str)| Line {
        name: (*name).into(),
        points: (0..outlook.years()).map(|year| point(outlook.at(*group, metric, year))).collect(),
    };
    let positions = (1..=outlook.years()).map(|year| (year as f64, year.to_string())).collect();
    let lines = Lines {
        x_title: "year".into(),
        y_title: unit.into(),
        positions,
        percent: false,
        lines: lines.iter().map(line).collect(),
        levels: vec![0.0],
    };
    Block::Chart(Chart { name, title: title.into(), plot: Plot::Lines(lines) })
}

fn table(outlook: &Outlook) -> Table {
    let mut table = Table::new("economy", ["year", "group", "metric", "mean", "std_error", "p5", "p50", "p95"]);
    for (period, year) in
        (1..=outlook.years()).map(|year| year.to_string()).chain(["after".into(), "all".into()]).enumerate()
    {
        for (group, metrics) in &outlook.groups {
            let is_row = |name: &str| !([MADE, CURSED].contains(&name) || year == "after" && STOCKS.contains(&name));
            for (metric, series) in metrics.iter().filter(|(name, _)| is_row(name)) {
                let Spread { estimate, p5, p50, p95 } = series[period];
                let figures = [Some(estimate.mean), estimate.error, Some(p5), Some(p50), Some(p95)].map(Cell::from);
                table.rows.push([&year, group, metric].map(Cell::from).into_iter().chain(figures).collect());
            }
        }
    }
    table
}
