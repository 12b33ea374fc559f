//! `run --each`: a row for each career.

use downtime::{Progress, Scenario};

use crate::harness::{Desk, Table, assert_near, number};

#[test]
fn the_rows_are_the_careers_of_the_summary_and_of_the_journals() {
    let desk = Desk::new();
    let summary = desk.table("run potion-shop --careers 20001 --ask 'profit > 7000' --each careers.csv");
    let Table(rows) = Table::read(&desk.read("careers.csv"));
    assert!(rows.iter().map(|row| number(row, "career") as u64).eq(1..=20_001));
    for metric in rows[0].keys().filter(|name| *name != "career") {
        assert_near(rows.iter().map(|row| number(row, metric)).sum::<f64>() / 20_001.0, summary.mean(metric), 0.0);
    }
    let journal = desk.table("replay potion-shop --career 12345");
    assert_eq!(number(journal.0.last().unwrap(), "gold"), number(&rows[12_344], "gold"));
    desk.ok("run potion-shop --careers 20001 --ask 'profit > 7000' --each again.csv --threads 1");
    assert!(desk.read("again.csv") == desk.read("careers.csv"));
}

#[test]
fn it_replaces_only_its_like() {
    let desk = Desk::new().with("notes.csv", "career,my notes\n1,lucky");
    desk.refuses("run potion-shop --careers 10 --each notes.csv", &["notes.csv", "overwritten"]);
    assert_eq!(desk.read("notes.csv"), "career,my notes\n1,lucky");
    for careers in [10, 5] {
        desk.ok(&format!("run potion-shop --careers {careers} --each careers.csv"));
        assert_eq!(desk.read("careers.csv").lines().count(), careers + 1);
    }
    desk.refuses("run potion-shop --exact --each careers.csv", &["--exact"]);
    desk.refuses("run potion-shop --each nowhere/careers.csv", &["nowhere"]);
    desk.refuses("run potion-shop --each .", &["folder"]);
    desk.ok("run potion-shop --careers 10 --each out/careers.csv --out out");
    assert_eq!(desk.read("out/careers.csv").lines().count(), 11);
    desk.refuses("run potion-shop --careers 10 --each new/summary.csv --out new", &["summary.csv"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_larger_than_the_memory_allowed() {
    let desk = Desk::new().with("game.rules", "activity act {\ngold += d1000 / 7\ndays += d1000 / 7\n}");
    let script =
        "ulimit -d 81920; \"$0\" run game.rules --careers 3M --threads 1 --each /dev/fd/3 3>&1 > /dev/null | wc -c";
    let mut shell = std::process::Command::new("sh");
    let outcome =
        crate::harness::finish(shell.args(["-c", script, env!("CARGO_BIN_EXE_downtime")]).current_dir(desk.path("")));
    assert!(outcome.out.trim().parse::<u64>().unwrap() > 120 << 20, "{}", outcome.err);
}

#[test]
fn the_library_streams_frames() {
    let mut scenario = Scenario::of_expression("2d6", &[]).unwrap();
    scenario.careers = 300_000;
    let (mut rows, mut sum) = (0, 0.0);
    downtime::each_career(&scenario, &Progress::default(), |frame| {
        rows += frame.height();
        sum += frame.column("value").unwrap().f64().unwrap().into_no_null_iter().sum::<f64>();
    })
    .unwrap();
    assert_eq!(rows, 300_000);
    assert_near(sum / 300_000.0, 7.0, 0.02);
}
