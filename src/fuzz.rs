//! What the targets in `fuzz/` call. Each may return an error, and must not panic, hang or fill the memory.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::catalogue::{Catalogue, Convention, Reading, Recipes};
use crate::lang::{Library, Shelf};
use crate::{Method, Progress, Result, Scenario};

static WAND: LazyLock<Scenario> = LazyLock::new(|| Scenario::open("highlevel.wand").unwrap());

fn shelf_with(source: &str) -> Shelf {
    Shelf::of_rulebooks(BTreeMap::from([("game".into(), source.into())]))
}

fn short_run(scenario: Scenario) -> Result<()> {
    let scenario = Scenario { careers: 20, max_rounds: 200, ..scenario };
    crate::run(&scenario, &Method::Sample, &Progress::default()).map(drop)
}

pub fn rules(source: &str) -> Result<()> {
    Library::default().load(&shelf_with(source), "game").map(drop)
}

pub fn dice(expression: &str) -> Result<()> {
    short_run(Scenario::of_expression(expression, &[])?)
}

pub fn settings(text: &str) -> Result<()> {
    let mut scenario = WAND.clone();
    text.lines().try_for_each(|line| scenario.set(line)).or_else(|_| short_run(Scenario::from_toml(text)?))
}

pub fn money(cell: &str) -> Result<()> {
    let mut convention = Convention::default();
    convention.learn_from(cell);
    convention.amount(cell, None).map(drop)
}

/// The same bytes go to every reader. A workbook is known by its first bytes.
pub fn catalogue(bytes: &[u8]) -> Result<()> {
    let read = |file| {
        let recipes = Recipes { all: vec![WAND.clone()], has_default: true, makers: Vec::new() };
        Catalogue::read(file, bytes, Reading { recipes, columns: Vec::new(), decimal: None, sheet: None }).map(drop)
    };
    ["items.csv", "items.json", "items.md"].map(read).into_iter().collect()
}

pub fn run(source: &str) -> Result<()> {
    short_run(Scenario::find("game.rules", &shelf_with(source), &[])?)
}
