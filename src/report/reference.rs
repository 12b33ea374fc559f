//! What rulebooks say about themselves, for their users and the manual's reference pages.

use super::{Block, Grid, Report, Table};
use crate::compile::outcomes_of;
use crate::error::Result;
use crate::lang::ast::{Accepts, AcceptsKind, Body, Declaration, Kind, Param};
use crate::lang::{BookId, ItemId, Library, Shelf, Version, shipped_rulebooks};
use crate::scenario::{Scenario, shipped_scenarios};
use crate::text::{list, quoted_list};

const COLUMNS: [&str; 5] = ["kind", "name", "default", "accepts", "about"];

fn first_paragraph(doc: &str) -> &str {
    doc.split("\n\n").next().unwrap_or_default()
}

fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("`{}`", text.split_whitespace().collect::<Vec<_>>().join(" ")) }
}

/// What a shipped scenario asks: the comment that opens it.
pub fn question(scenario_text: &str) -> &str {
    scenario_text.lines().next().and_then(|line| line.strip_prefix("# ")).unwrap_or_default()
}

pub fn index() -> Result<Report> {
    let mut report = Report::new("What downtime ships with", "");
    let mut table = Table::new("rules", ["kind", "name", "about"]);
    let (mut games, mut house_rules) = (Vec::new(), Vec::new());
    for (name, _, is_house_rule) in shipped_rulebooks() {
        let mut library = Library::default();
        let book = library.load(&Shelf::shipped_only(), name)?;
        let row = vec![name.to_owned(), first_paragraph(&library.book(book).doc).into()];
        if is_house_rule { house_rules.push(row) } else { games.push(row) }
    }
    let scenarios = shipped_scenarios().map(|(name, text)| vec![name.into(), question(text).into()]).collect();
    for (heading, kind, rows) in [
        ("Rulebooks", "rulebook", games),
        ("Example house rules", "house rule", house_rules),
        ("Scenarios", "scenario", scenarios),
    ] {
        table.rows.extend(rows.iter().map(|row| vec![kind.into(), (&row[0]).into(), (&row[1]).into()]));
        report.add(Block::Heading(heading.into()));
        report.add(Block::Grid(Grid::new(&["name", "about"], 0..0).with_rows(rows)));
    }
    report.tables.push(table);
    Ok(report)
}

/// What `accepts` allows, with the choices of a named set spelled out.
pub fn accepted(library: &Library, accepts: Option<(&Accepts, Version)>) -> String {
    let Some((accepts, owner)) = accepts else { return String::new() };
    match (&accepts.kind, library.accepted_choices(accepts, owner)) {
        (AcceptsKind::Named(_) | AcceptsKind::Choices(_), Ok(Some(choices))) => {
            list(choices.iter().map(|choice| &library.choice_names()[*choice as usize]), "or")
        }
        _ => owner.source.slice(accepts.span).into(),
    }
}

struct Reference<'l> {
    library: &'l Library,
    report: Report,
    table: Table,
}

impl<'l> Reference<'l> {
    fn new(library: &'l Library, title: &str, doc: &str) -> Self {
        let mut report = Report::new(title, "");
        report.blocks.extend(doc.split("\n\n").filter(|text| !text.is_empty()).map(|text| Block::Text(text.into())));
        Reference { library, report, table: Table::new("rules", COLUMNS) }
    }

    /// A grid of `[name, default, accepts, about]` rows, without the columns that are empty throughout.
    fn grid(&mut self, kind: &str, rows: Vec<[String; 4]>) {
        self.table
            .rows
            .extend(rows.iter().map(|row| std::iter::once(kind.into()).chain(row.iter().map(Into::into)).collect()));
        let shown: Vec<usize> = (0..4).filter(|column| rows.iter().any(|row| !row[*column].is_empty())).collect();
        let cells = |row: &[String; 4]| {
            shown
                .iter()
                .map(|column| if *column < 2 { code(&row[*column]) } else { row[*column].replace("\n\n", " ") })
                .collect()
        };
        let headers: Vec<&str> =
            shown.iter().map(|column| if *column == 0 { kind } else { COLUMNS[column + 1] }).collect();
        if !rows.is_empty() {
            self.report.add(Block::Grid(Grid::new(&headers, 0..0).with_rows(rows.iter().map(cells))));
        }
    }

    fn section(&mut self, heading: &str, kind: &str, versions: impl Iterator<Item = Version<'l>>) {
        let rows: Vec<[String; 4]> = versions
            .filter(|version| {
                !version.declaration.name.text.starts_with('_') && self.library.inventory_of(version.item).is_none()
            })
            .map(|version| self.row(version))
            .collect();
        if !rows.is_empty() {
            self.report.add(Block::Heading(heading.into()));
        }
        self.grid(kind, rows);
    }

    fn row(&self, version: Version) -> [String; 4] {
        let Declaration { name, kind, index, params, body, doc, .. } = version.declaration;
        let inputs = params.iter().map(|param| param.name.text.as_str()).collect::<Vec<_>>().join(", ");
        let name = if *kind == Kind::Fn || !params.is_empty() {
            format!("{}({inputs})", name.text)
        } else if let Some(index) = index {
            format!("{}[{}]", name.text, index.name)
        } else {
            name.text.clone()
        };
        let default = if let Body::Value(value) = body { version.source.slice(value.span) } else { "" };
        [name, default.into(), accepted(self.library, self.library.accepts(version.item)), doc.clone()]
    }

    fn activity(&mut self, scenario: &Scenario, activity: ItemId) -> Result<Vec<ItemId>> {
        let version = self.library.latest(activity);
        let input = |(param, owner): (&Param, Version)| {
            let default = param.default.as_ref().map_or("required", |default| owner.source.slice(default.span));
            [
                param.name.text.clone(),
                default.into(),
                accepted(self.library, param.accepts.as_ref().map(|accepts| (accepts, owner))),
                param.doc.clone(),
            ]
        };
        self.table.rows.push(
            ["activity", &self.library.qualified(activity), "", "", &version.declaration.doc].map(Into::into).into(),
        );
        self.grid("input", self.library.inputs(version)?.into_iter().map(input).collect());
        let (outcomes, reads) = outcomes_of(scenario, activity)?;
        let (good, bad): (Vec<_>, Vec<_>) =
            outcomes.iter().partition(|name| self.library.successes(activity).contains(&name.as_str()));
        self.table.rows.extend(outcomes.iter().map(|name| {
            ["outcome", name, "", "", if good.contains(&name) { "a success" } else { "" }].map(Into::into).into()
        }));
        let otherwise =
            if bad.is_empty() { String::new() } else { format!(" Other outcomes: {}.", quoted_list(bad, "and")) };
        self.report.blocks.push(Block::Text(format!("Success: {}.{otherwise}", quoted_list(good, "or"))));
        Ok(reads)
    }

    fn settings(&mut self, versions: &[Version<'l>]) {
        let of_kind = |kind| versions.iter().copied().filter(move |version| version.declaration.kind == kind);
        let is_ruling = |version: &Version| version.declaration.doc.starts_with("Ruling");
        self.section("Character", "state", of_kind(Kind::State));
        let library = self.library;
        let rules = |are_decisions| {
            of_kind(Kind::Rule).filter(move |version| library.is_decision(version.item) == are_decisions)
        };
        self.section("The player's decisions", "decision", rules(true));
        self.section("Rules", "rule", rules(false).filter(|version| !is_ruling(version)));
        self.section("Rulings", "ruling", rules(false).filter(is_ruling));
    }

    fn finish(mut self) -> Report {
        self.report.tables.push(self.table);
        self.report
    }
}

pub fn rulebook(scenario: &Scenario, book: BookId) -> Result<Report> {
    let (library, parsed) = (&*scenario.library, scenario.library.book(book));
    let mut page = Reference::new(library, &parsed.name, &parsed.doc);
    let mut versions: Vec<Version> = Kind::ALL
        .into_iter()
        .flat_map(|kind| library.items(kind))
        .flat_map(|item| library.versions(item))
        .filter(|version| version.book == book)
        .collect();
    versions.sort_by_key(|version| version.declaration.span.start);
    let of_kind = |kind| versions.iter().copied().filter(move |version| version.declaration.kind == kind);
    for version in of_kind(Kind::Activity) {
        page.report.blocks.extend([
            Block::Heading(format!("Activity `{}`", version.declaration.name.text)),
            Block::Text(version.declaration.doc.clone()),
        ]);
        page.activity(scenario, version.item)?;
    }
    page.settings(&versions);
    page.section("Ledgers", "ledger", of_kind(Kind::Ledger));
    page.section("Steps that a house rule can replace", "fn", of_kind(Kind::Fn));
    if of_kind(Kind::Table).next().is_some() {
        page.report.add(Block::Heading("Tables".into()));
    }
    for version in of_kind(Kind::Table) {
        page.table
            .rows
            .push(["table", &version.declaration.name.text, "", "", &version.declaration.doc].map(Into::into).into());
        page.report.blocks.extend([
            Block::Text(version.declaration.doc.clone()),
            Block::Code(version.source.slice(version.declaration.span).into()),
        ]);
    }
    Ok(page.finish())
}

/// One activity, with the rules and states that it can read.
pub fn activity(scenario: &Scenario, activity: ItemId) -> Result<Report> {
    let library = &*scenario.library;
    let mut page = Reference::new(library, &library.qualified(activity), &library.latest(activity).declaration.doc);
    let reads = page.activity(scenario, activity)?;
    page.settings(&reads.into_iter().map(|item| library.latest(item)).collect::<Vec<_>>());
    Ok(page.finish())
}
