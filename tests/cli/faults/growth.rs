//! Long rulebooks and plans run in memory that is in proportion to their text.

#![cfg(target_os = "linux")]

use crate::harness::{Desk, Table, assert_near, finish};

/// The mean gold of a run whose data may take no more than so many megabytes.
fn gold_within(megabytes: u32, desk: &Desk, target: &str) -> f64 {
    let script =
        format!("ulimit -d {}; exec \"$0\" run {target} --careers 256 --threads 1 --format csv", megabytes << 10);
    let mut shell = std::process::Command::new("sh");
    let outcome = finish(shell.args(["-c", &script, env!("CARGO_BIN_EXE_downtime")]).current_dir(desk.path("")));
    assert_eq!(outcome.status, 0, "{}", outcome.err);
    Table::read(&outcome.out).mean("gold")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

#[test]
fn many_choices_outcomes_branches_and_states() {
    let names = (1..=4000).map(|number| format!("c{number}")).collect::<Vec<_>>().join(" | ");
    let choice = format!("choice big = {names}\ntable pick {{\n{}}}\n", lines(4000, |n| format!("{n}: c{n}")));
    let worth = format!("table worth {{\n{}}}\n", lines(4000, |n| format!("c{n}: {}", n % 2)));
    let cases = [
        (choice.clone() + &worth, "gold += worth[pick[d4000]]".to_owned(), 0.5, 100),
        (choice, "gold += 1\nend pick[d4000]".into(), 1.0, 150),
        (
            String::new(),
            format!("gold += 1\nlet roll = d4000\n{}", lines(4000, |n| format!("if roll == {n} {{ end o{n} }}"))),
            1.0,
            150,
        ),
        (
            String::new(),
            format!("repeat 2 {{\n{}}}", lines(16_000, |_| "if d4 == 1 { gold += 1 }".into())),
            8000.0,
            350,
        ),
        (
            lines(16_000, |n| format!("state s{n} = 0")),
            lines(16_000, |n| format!("while s{n} < 2 {{ s{n} += d2 }}")),
            0.0,
            450,
        ),
    ];
    for (declarations, statements, gold, megabytes) in cases {
        let desk = Desk::new().with("game.rules", format!("{declarations}activity act() {{\n{statements}\n}}"));
        assert_near(gold_within(megabytes, &desk, "game.rules --times 1"), gold, 0.15 + gold / 200.0);
    }
}

#[test]
fn many_steps() {
    let steps = lines(400, |n| {
        format!("[[plan]]\ndo = 'wand'\nname = 'w{n}'\nwith = {{ spells = 3, cost = 1500, time = 14 }}")
    });
    let desk = Desk::new()
        .with("s.toml", format!("rules = ['highlevel']\n[career]\ndays = 30_000\nstop = 'w400.tries > 0'\n{steps}"));
    desk.ok("check s.toml");
    assert!(gold_within(200, &desk, "s.toml") > 400.0 * 1600.0);
}
