//! The report of `economy`: a chapter that a writer can hand out.

use super::story::{tell_aftermath, tell_bearing, tell_event, tell_name, tell_routine};
use super::study::Aftermath;
use crate::compile::economy::{Quantity, Row, Series};
use crate::economy::{Outlook, Period};
use crate::lang::Terms;
use crate::metric::{Good, Kind, Unit};
use crate::report::chart::{Line, Mark, Point};
use crate::report::figures::{GAP, rough_percent};
use crate::report::years::{EARNED, FLAWED, PROFIT, SOUND, SPENT, YearCharts, about, range, so_many, whole};
use crate::report::{Block, Cell, Grid, Report, Table};
use crate::scenario::{DAYS_IN_YEAR, Group, Schedule};
use crate::stats::Spread;
use crate::text::{capitalised, count, fixed, list};

const MOST_ROWS: usize = 30;
/// A table of the years has room for so many world names.
const MOST_NAME_COLUMNS: usize = 2;

struct Chapter<'o> {
    outlook: &'o Outlook<'o>,
    terms: &'o Terms,
    charts: YearCharts,
    report: Report,
}

fn whole_range(spread: Spread) -> String {
    range(whole(spread.p5), whole(spread.p95))
}

pub fn report(outlook: &Outlook, aftermaths: &[Aftermath]) -> Report {
    let (wired, economy) = (outlook.wired, &outlook.wired.economy);
    let (worlds, careers) = (count(outlook.worlds, "world"), count(economy.people(), "career"));
    let at_first = if economy.has_turnover() { " at the start" } else { "" };
    let mut report =
        Report::new(&economy.title, format!("{worlds} of {careers} each{at_first}, seed {}", economy.seed));
    report.tables.push(table(outlook));
    (report.notes, report.settings) = (wired.notes(), economy.settings_text());
    let charts = YearCharts { years: wired.years(), marks: marks(outlook) };
    let mut chapter = Chapter { outlook, terms: wired.terms(), charts, report };
    chapter.add_lead();
    chapter.add_events(aftermaths);
    chapter.add_world();
    chapter.add_people();
    chapter.add_money();
    if chapter.makes_items() {
        chapter.add_items();
        chapter.add_market();
    }
    chapter.add_years();
    chapter.add_method();
    chapter.report
}

/// Each named event: as its year begins, or in the middle of each year in which it can come.
fn marks(outlook: &Outlook) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (index, event) in outlook.wired.economy.events_in_force() {
        let happens_in =
            |year: u64| outlook.mean(&Series::of_all(Quantity::Happened(index)), Period::Year(year as usize - 1)) > 0.0;
        let days: Vec<u64> = match event.schedule {
            Schedule::Year(_) => vec![event.schedule.first_day()],
            Schedule::Every(_) => {
                (DAYS_IN_YEAR / 2..outlook.wired.economy.last_day()).step_by(DAYS_IN_YEAR as usize).collect()
            }
        };
        let at: Vec<f64> = days
            .into_iter()
            .filter(|day| happens_in(event.schedule.year_on(*day)))
            .map(YearCharts::position_of)
            .collect();
        marks.extend(event.name.clone().filter(|_| !at.is_empty()).map(|label| Mark { label, at }));
    }
    marks
}

impl Chapter<'_> {
    fn total(&self, quantity: Quantity) -> Spread {
        self.outlook.of(&Series::of_all(quantity), Period::All)
    }

    fn mean(&self, quantity: Quantity) -> f64 {
        self.total(quantity).estimate.mean
    }

    fn makes_items(&self) -> bool {
        self.mean(SOUND) + self.mean(FLAWED) > 0.0
    }

    fn comes_and_goes(&self) -> bool {
        self.mean(Quantity::Joined) + self.mean(Quantity::Left) + self.mean(Quantity::Retired) > 0.0
    }

    /// Each group's name, and its series of a quantity.
    fn each_group(&self, quantity: &Quantity) -> impl Iterator<Item = (&str, Series)> {
        let (wired, groups) = (self.outlook.wired, self.outlook.wired.economy.groups.iter().enumerate());
        groups.map(move |(index, group)| {
            (group.name.as_str(), Series { group: wired.economy.owner(index), quantity: quantity.clone() })
        })
    }

    fn line(&self, series: &Series, name: &str) -> Line {
        let point = |year| {
            let spread = self.outlook.of(series, Period::Year(year));
            Some(Point::new(spread.estimate.mean, Some((spread.p5, spread.p95))))
        };
        Line { name: name.into(), points: (0..self.charts.years).map(point).collect() }
    }

    fn group_lines(&self, quantity: Quantity) -> Vec<Line> {
        self.each_group(&quantity).map(|(name, series)| self.line(&series, name)).collect()
    }

    /// For each year that somebody was there. `None` if nobody was.
    fn a_head(&self, series: &Series, period: Period) -> Option<f64> {
        let years = self.outlook.mean(&series.with(Quantity::PersonYears), period);
        (years > 1e-9).then(|| self.outlook.mean(series, period) / years)
    }

    fn add_lead(&mut self) {
        let (economy, Terms { coin, flawed, .. }) = (&self.outlook.wired.economy, self.terms);
        let (years, first) = (count(economy.years, "year"), fixed(economy.people() as f64, 0));
        let (mut lead, [sink, earn]) = match (economy.people(), about(self.total(Quantity::People))) {
            (_, last) if self.comes_and_goes() && last != first => {
                (format!("In {years}, the headcount goes from {first} to {last}. Together they"), ["sink", "earn"])
            }
            (1, _) if !self.comes_and_goes() => (format!("In {years}, one person"), ["sinks", "earns"]),
            _ if self.comes_and_goes() => (format!("In {years}, the people"), ["sink", "earn"]),
            _ => (format!("In {years}, {first} people"), ["sink", "earn"]),
        };
        lead += &format!(" {sink} {} {coin}", about(self.total(SPENT)));
        if self.mean(EARNED) != 0.0 {
            lead += &format!(" and {earn} {} {coin}", about(self.total(EARNED)));
        }
        if self.makes_items() {
            lead += &format!(
                ". That leaves {} on the market",
                so_many(self.total(Quantity::InCirculation), "item", "items")
            );
            match self.mean(Quantity::FlawedInCirculation) {
                0.0 => lead += &format!(", with none {flawed}"),
                ..0.5 => lead += &format!(", with hardly any {flawed}"),
                ..1.5 => lead += &format!(", and one of them is {flawed}"),
                some => lead += &format!(", and {} of them are {flawed}", whole(some)),
            }
        }
        self.report.add(Block::Lead(lead + "."));
    }

    fn add_events(&mut self, aftermaths: &[Aftermath]) {
        let mut named: Vec<_> =
            self.outlook.wired.economy.events_in_force().filter(|(_, event)| event.name.is_some()).collect();
        let first_year = |event| {
            (0..self.charts.years)
                .find(|year| self.outlook.mean(&Series::of_all(Quantity::Happened(event)), Period::Year(*year)) > 0.0)
        };
        named.sort_by_key(|(event, _)| first_year(*event).unwrap_or(usize::MAX));
        if !named.is_empty() {
            self.report.add(Block::Heading("What happens".into()));
        }
        for (index, event) in named {
            let mut text = tell_event(self.outlook, index, event);
            if let Some(aftermath) = aftermaths.iter().find(|aftermath| aftermath.event == index) {
                text += &format!(" {}", tell_aftermath(self.outlook, aftermath));
            }
            self.report.add_text(text);
        }
    }

    fn add_world(&mut self) {
        let wired = self.outlook.wired;
        if wired.economy.names.is_empty() {
            return;
        }
        self.report.add(Block::Heading("The world".into()));
        let routines = wired.economy.events_in_force().filter(|(_, event)| event.name.is_none()).take(MOST_ROWS);
        let sentences: Vec<String> =
            routines.map(|(index, event)| tell_routine(wired, index, event)).chain([tell_bearing(wired)]).collect();
        self.report.add_text(sentences.join(" "));
        for name in 0..wired.economy.names.len() {
            self.report.add_text(tell_name(self.outlook, name));
            let line = self.line(&Series::of_all(Quantity::Average(name)), &wired.words_for(name));
            self.report.add(self.charts.world_chart(wired, name, vec![line]));
        }
    }

    fn add_people(&mut self) {
        let (economy, coin) = (&self.outlook.wired.economy, &self.terms.coin);
        self.report.add(Block::Heading("The people".into()));
        if self.comes_and_goes() {
            let moves = [
                (Quantity::Joined, "joins", "join"),
                (Quantity::Left, "leaves", "leave"),
                (Quantity::Retired, "retires", "retire"),
            ];
            let told = moves.into_iter().filter(|(quantity, ..)| self.mean(quantity.clone()) > 0.0).map(
                |(quantity, one, several)| {
                    so_many(self.total(quantity), &format!("person {one}"), &format!("people {several}"))
                },
            );
            let last = self.total(Quantity::People);
            self.report.add_text(format!(
                "Over the years {}. As the last year begins the headcount is {}{}.",
                list(told, "and"),
                about(last),
                whole_range(last)
            ));
        }
        if self.comes_and_goes() || !economy.names.is_empty() {
            let chart = self.charts.people_chart(self.group_lines(Quantity::People));
            self.report.add(chart);
        }
        self.report
            .add_text(format!("What one of them has in a year, in {coin}, counting only the time that he is there:"));
        let row = |(name, people): (&str, Series)| {
            let heads = [Period::Year(0), Period::All].map(|period| whole(self.outlook.mean(&people, period)));
            let sums = [EARNED, SPENT, PROFIT]
                .map(|sum| self.a_head(&people.with(sum), Period::All).map_or(GAP.into(), whole));
            [name.into()].into_iter().chain(heads).chain(sums).collect()
        };
        let headers = ["group", "people at first", "in the last year", "earns", "spends", "clears"];
        let grid = Grid::new(&headers, 1..headers.len()).with_rows(self.each_group(&Quantity::People).map(row));
        self.report.add_grid(grid, MOST_ROWS, "economy");
        if self.mean(EARNED) > 0.0 {
            let line = |(name, profit): (&str, Series)| {
                let point = |year| Some(Point::new(self.a_head(&profit, Period::Year(year))?, None));
                Line { name: name.into(), points: (0..self.charts.years).map(point).collect() }
            };
            let lines = self.each_group(&PROFIT).map(line).collect();
            self.report.add(self.charts.chart("income", "What one person clears in each year".into(), coin, lines));
        }
    }

    fn add_money(&mut self) {
        let (Terms { money, coin, .. }, spent, earned) = (self.terms, self.total(SPENT), self.total(EARNED));
        let mut text =
            format!("The work takes {} {coin}{} out of their hands.", whole(spent.estimate.mean), whole_range(spent));
        let balance = self.mean(PROFIT);
        text += &match earned.estimate.mean {
            0.0 => " It brings in nothing.".into(),
            mean => format!(
                " It brings in {} {coin}{}, which is {} {coin} {} than it costs.",
                whole(mean),
                whole_range(earned),
                whole(balance.abs()),
                if balance < 0.0 { "less" } else { "more" }
            ),
        };
        let is_a_find = |row: &&Row| {
            let is_a_ledger =
                matches!(&row.series.quantity, Quantity::Total(key) if matches!(key.kind, Kind::Ledger(_)));
            is_a_ledger
                && row.series.group.is_none()
                && row.good == Good::More
                && row.unit == Unit::Named(coin.as_str().into())
        };
        let finds = self
            .outlook
            .wired
            .compiled
            .rows
            .iter()
            .filter(is_a_find)
            .map(|row| (row, self.outlook.mean(&row.series, Period::All)));
        let finds = finds
            .filter(|(_, worth)| *worth >= 0.5)
            .map(|(row, worth)| format!("{} {coin} of {}", whole(worth), row.name.replace('_', " ")));
        text += &Some(list(finds, "and"))
            .filter(|finds| !finds.is_empty())
            .map_or(String::new(), |finds| format!(" That leaves out {finds}."));
        self.report.add(Block::Heading(capitalised(money)));
        self.report.add_text(text);
        let lines = vec![self.line(&Series::of_all(SPENT), "sunk"), self.line(&Series::of_all(EARNED), "earned")];
        self.report.add(self.charts.chart(
            "gold",
            format!("{} sunk and earned each year", capitalised(money)),
            coin,
            lines,
        ));
    }

    fn add_items(&mut self) {
        let (sound, flawed) = (self.total(SOUND), self.total(FLAWED));
        let mut text = format!("They make {}{}.", so_many(sound, "sound item", "sound items"), whole_range(sound));
        if flawed.estimate.mean > 0.0 {
            let one_in = whole((sound.estimate.mean + flawed.estimate.mean) / flawed.estimate.mean);
            let kind = &self.terms.flawed;
            let others = so_many(flawed, &format!("{kind} item"), &format!("{kind} items"));
            text += &format!(
                " They also make {others}{}, which is one in {one_in}. Those look just as good.",
                whole_range(flawed)
            );
        }
        self.report.add(Block::Heading("Items".into()));
        self.report.add_text(text);
        self.report.add(self.charts.items_chart(self.group_lines(SOUND)));
    }

    fn add_market(&mut self) {
        let (economy, flawed) = (&self.outlook.wired.economy, &self.terms.flawed);
        let (items, flawed_items) = (self.total(Quantity::InCirculation), self.total(Quantity::FlawedInCirculation));
        let loss = match economy.attrition {
            0.0 => "No item is ever used up or lost".into(),
            share => format!("Each year {} of the older items are used up or lost", rough_percent(share)),
        };
        let (years, held) = (count(economy.years, "year"), so_many(items, "item", "items"));
        let mut text = format!("{loss}, so after {years} the market has {held}{}.", whole_range(items));
        if flawed_items.estimate.mean > 0.0 {
            let among = so_many(flawed_items, &format!("{flawed} item"), &format!("{flawed} items"));
            text += &format!(" That includes {among}{}.", whole_range(flawed_items));
        }
        self.report.add(Block::Heading("The market".into()));
        self.report.add_text(text);
        let lines = vec![self.line(&Series::of_all(Quantity::InCirculation), "all items")];
        self.report.add(self.charts.chart(
            "circulation",
            "Items on the market at the end of each year".into(),
            "items",
            lines,
        ));
        if self.mean(FLAWED) > 0.0 {
            let lines = vec![self.line(&Series::of_all(Quantity::FlawedInCirculation), flawed)];
            let title = format!("{} items on the market", capitalised(flawed));
            self.report.add(self.charts.chart("cursed", title, &format!("{flawed} items"), lines));
        }
    }

    fn add_years(&mut self) {
        let (wired, Terms { money, sound, flawed, .. }) = (self.outlook.wired, self.terms);
        let mut columns = Vec::from_iter(self.comes_and_goes().then(|| (Quantity::People, "people".into())));
        let names = (0..wired.economy.names.len()).filter(|name| wired.changes(*name)).take(MOST_NAME_COLUMNS);
        columns.extend(names.map(|name| (Quantity::Average(name), wired.words_for(name))));
        columns.extend([(SPENT, format!("{money} sunk")), (EARNED, "earned".into())]);
        if self.makes_items() {
            columns.extend([
                (SOUND, sound.clone()),
                (FLAWED, flawed.clone()),
                (Quantity::InCirculation, "on the market".into()),
            ]);
        }
        let row = |label: String, period: Period| {
            let cell = |(quantity, _): &(Quantity, String)| match (
                quantity,
                self.outlook.mean(&Series::of_all(quantity.clone()), period),
            ) {
                (Quantity::Average(name), mean) => wired.value_text(*name, mean),
                (Quantity::People, _) if period == Period::All => String::new(),
                (_, mean) => whole(mean),
            };
            [label].into_iter().chain(columns.iter().map(cell)).collect()
        };
        let stride = wired.years().div_ceil(MOST_ROWS);
        let years = (stride..=wired.years()).step_by(stride).map(|year| row(year.to_string(), Period::Year(year - 1)));
        let headers: Vec<&str> = ["year"].into_iter().chain(columns.iter().map(|(_, name)| name.as_str())).collect();
        let grid = Grid::new(&headers, 1..headers.len()).with_rows(years.chain([row("all".into(), Period::All)]));
        self.report.add(Block::Heading("Year by year".into()));
        self.report.add(Block::Grid(grid));
    }

    fn add_method(&mut self) {
        let wired = self.outlook.wired;
        let plan = |(index, group): (usize, &Group)| match &group.scenario.title {
            title if *title == group.name => format!("the plan is \"{title}\""),
            title => format!("for {} the plan is \"{title}\"", wired.group_name(index)),
        };
        let mut text =
            capitalised(&list(wired.economy.groups.iter().enumerate().take(MOST_ROWS).map(plan), "and")) + ".";
        if wired.economy.names.is_empty() {
            text += &format!(" {}", tell_bearing(wired));
        }
        self.report.add_text(format!(
            "{text} These years were played out {} times, each time with other dice. Each such history is a world. The figures are averages over them, and the bands in the charts hold nine worlds out of ten.",
            fixed(self.outlook.worlds as f64, 0)
        ));
    }
}

fn table(outlook: &Outlook) -> Table {
    let mut table = Table::new("economy", ["year", "group", "metric", "mean", "std_error", "p5", "p50", "p95"]);
    for (period, group, row) in outlook.wired.table_rows() {
        let Spread { estimate, p5, p50, p95 } = outlook.of(&row.series, period);
        let mut cells = Vec::from([&period.to_string(), group, &row.name].map(Cell::from));
        cells.extend([Some(estimate.mean), estimate.error, Some(p5), Some(p50), Some(p95)].map(Cell::from));
        table.rows.push(cells);
    }
    table
}
