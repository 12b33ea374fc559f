//! `rules`, `new`, `check` and `completions`.

use crate::harness::{Desk, assert_has, files};

#[test]
fn new_writes_what_runs_and_never_overwrites() {
    let desk = Desk::new();
    for file in ["mine.toml", "game.rules"] {
        desk.ok(&format!("new {file}"));
        assert_eq!(desk.ok(&format!("check {file}")).err, "");
        assert!(desk.table(&format!("run {file} --careers 100")).mean("gold") > 0.0);
    }
    let desk = desk.with("mine.toml", "precious");
    desk.refuses("new mine.toml", &["never overwrites"]);
    assert_eq!((desk.read("mine.toml").as_str(), files(desk.path("")).len()), ("precious", 2));
}

#[test]
fn rules_explains_rulebooks_and_activities() {
    let desk = Desk::new();
    assert_has(&desk.ok("rules").out, &["highlevel", "second_wind", "potion-shop", "river-guild"]);
    assert_has(&desk.ok("rules highlevel").out, &["Rulings", "curse_needs_save", "saves()", "wizard_save"]);
    assert_has(
        &desk.ok("rules highlevel.wand").out,
        &["spells", "required", "whole 1..9", "Success: `made`", "`lapsed`", "retry_cost", "helper_bonus"],
    );
    assert!(!desk.ok("rules highlevel.wand").out.contains("ink_life"));
}

#[test]
fn printed_source_is_a_start_for_ones_own() {
    let source = Desk::new().ok("rules dnd5e --source").out.replace("rare: 2_000", "rare: 1_234");
    assert_eq!(
        Desk::new()
            .with("mine.rules", source)
            .table("run mine.craft --rules mine.rules --set rarity=rare --careers 10")
            .mean("gold"),
        1234.0
    );
}

#[test]
fn everything_in_a_shipped_rulebook_is_documented() {
    for book in files("rulebooks").iter().chain(&files("rulebooks/house")).filter(|path| path.is_file()) {
        let table = Desk::new().table(&format!("rules {}", book.file_stem().unwrap().display()));
        let bare: Vec<&String> = table
            .0
            .iter()
            .filter(|row| row["kind"] != "outcome" && row["about"].is_empty())
            .map(|row| &row["name"])
            .collect();
        assert!(bare.is_empty(), "{}: {bare:?}", book.display());
    }
}

#[test]
fn completions_are_there_for_the_usual_shells() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_has(&Desk::new().ok(&format!("completions {shell}")).out, &["downtime", "sensitivity"]);
    }
}
