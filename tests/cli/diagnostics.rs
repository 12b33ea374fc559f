//! Whole messages, as users see them. `INSTA_UPDATE=always cargo test` rewrites the snapshots.

use crate::harness::{Desk, WAND, finish};

fn transcript(desk: &Desk, commands: &[&str]) -> String {
    let told = |command: &&str| {
        let outcome = finish(desk.command(&command.replace("WAND", WAND)).env("SHELL", "/bin/sh"));
        format!("$ downtime {command}\n{}(status {})\n", outcome.err, outcome.status)
    };
    commands.iter().map(told).collect::<Vec<_>>().join("\n")
}

#[test]
fn mistakes_in_rulebooks() {
    let books = [
        ("name", "rule ore = 5\nactivity dig { gold += ores }"),
        ("bracket", "activity dig {\n    gold += (2 * d6\n}"),
        ("type", "activity dig { gold += d6 > 3 }"),
        ("comma", "activity dig { gold += min(d6 * 500, 2,000) }"),
        ("role", "role flaw = botched\nactivity dig { end botched }"),
        ("outcome", "role item = forgd\nactivity dig for forged { end forged }"),
        ("money", "use core\nrole money = loot"),
    ];
    let desk = books.iter().fold(Desk::new(), |desk, (name, text)| desk.with(&format!("{name}.rules"), text));
    let commands = books.map(|(name, _)| format!("check {name}.rules"));
    let told = transcript(&desk, &commands.each_ref().map(String::as_str));
    insta::assert_snapshot!(told);
}

#[test]
fn mistakes_in_requests() {
    let told = transcript(
        &Desk::new().with("run.json", "{}"),
        &[
            "run highlevel.wand",
            "run wizard-towr",
            "run WAND --set retry_cost=25",
            "run river-guild",
            "roll '10d10>=8'",
            "compare WAND --vs level=12 --tolerance 0%",
            "sweep WAND --over level=14..11",
            "solve WAND --for retry_cost --goal 5000",
            "replay WAND --within gold",
            "economy potion-shop",
            "economy river-guild --count 4",
            "repeat run.json",
        ],
    );
    insta::assert_snapshot!(told);
}

#[test]
fn troubles_in_a_run() {
    let desk = Desk::new()
        .with("loop.rules", "activity wait {\n    while d6 < 7 { days += 1 }\n}")
        .with("zero.rules", "activity share { gold += 10 / (d20 - 1) }");
    let told = transcript(
        &desk,
        &[
            "run loop.rules",
            "run zero.rules",
            "roll '2^(1d2!)' --exact",
            "run WAND --precision 0.01% --careers 1000",
            "run $CASES/faults/rare.rules --careers 10k",
        ],
    );
    insta::assert_snapshot!(told);
}
