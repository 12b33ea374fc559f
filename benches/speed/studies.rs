//! Each study against one plain run of as many careers, and `price` against the `tower` workload.

use crate::timing::{WAND, downtime, peak_memory, process, ratio, seconds};

/// A catalogue of so many rows, no two alike.
fn catalogue(folder: &std::path::Path, rows: usize) -> String {
    let row = |row: usize| {
        format!(
            "item {row},{},{},{},{},{}\n",
            ["ring", "wand", "arms", "misc", "potion"][row % 5],
            1 + row % 7,
            300 + row % 2003,
            3 + row / 2003 + row % 19,
            6000 + row
        )
    };
    let path = folder.join(format!("items{rows}.csv"));
    std::fs::write(&path, format!("name,activity,spells,cost,time,price\n{}", (0..rows).map(row).collect::<String>()))
        .unwrap();
    format!("price {} --scenario highlevel --set level=13 --format csv", path.display())
}

pub fn run() {
    let plain = |target: &str, careers: u64| format!("run {target} --careers {careers}");
    for (name, target, careers) in [("one wand", WAND, 10_000_000), ("wizard-tower", "wizard-tower", 300_000)] {
        let study = |command: &str, flags: &str| format!("{command} {target} --careers {careers} {flags}");
        ratio(
            &format!("compare, 3 variants: {name}"),
            &study("compare", "--vs retry_cost=25% --vs save_bonus=1 --vs curse_from=99"),
            &plain(target, 4 * careers),
        );
        ratio(
            &format!("sweep, 5 cells: {name}"),
            &study("sweep", "--over retry_cost=30%..70%:10%"),
            &plain(target, 5 * careers),
        );
        let sensitivity = format!("sensitivity {target} --careers {}", careers / 10);
        let rows = process(&mut downtime(&format!("{sensitivity} --format csv"))).1.lines().count() as u64;
        ratio(&format!("sensitivity, {rows} runs: {name}"), &sensitivity, &plain(target, rows * careers / 10));
    }
    let small = format!("{WAND} --careers 10k");
    ratio(
        "compare, 10,000 careers, against two such runs",
        &format!("compare {small} --vs retry_cost=25%"),
        &format!("run {WAND} --careers 20k"),
    );
    let grid = format!("sweep {WAND} --over cost=1010..2000:10 --over retry_cost=1%..100%:1% --format csv");
    let one_by_one = seconds(&format!("{grid} --careers 100k")) / seconds(&plain(WAND, 1_000_000_000));
    println!("  {:<64} {one_by_one:>7.2}", "sweep, 10,000 cells of 100,000 careers");
    ratio(
        "economy, 40 people for 10 years",
        "economy wizard-tower --count 40 --years 10",
        &plain("wizard-tower", 1_000_000),
    );
    let large = seconds("economy wizard-tower --count 10000 --years 100")
        / seconds("run wizard-tower --days 36500 --careers 2M");
    println!("  {:<64} {large:>7.2}", "economy, 10,000 people for 100 years");
    for study in [
        format!("compare {WAND} --vs retry_cost=25%"),
        format!("sweep {WAND} --over level=11..14"),
        "economy potion-shop --count 40 --years 1".into(),
    ] {
        let [few, many] = ["2M", "20M"].map(|careers| peak_memory(&format!("{study} --careers {careers}")));
        println!("  peak MB of {} at 2M and 20M careers: {few:.0} and {many:.0}", study.split(' ').next().unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let (few, many) = (seconds(&catalogue(folder.path(), 5_000)), seconds(&catalogue(folder.path(), 100_000)));
    println!(
        "  {:<64} {:>7.2}",
        "price, 5,000 rows, against 40M careers of tower",
        few / seconds("run benches/workloads/tower.toml --careers 40M")
    );
    println!("  {:<64} {:>7.2}", "price, twenty times the rows", many / few);
}
