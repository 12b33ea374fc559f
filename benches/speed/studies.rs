//! Each study against plain runs of the same careers, and `price` against the `tower` workload.

use downtime::{Method, Progress, Scenario};

use crate::timing::{WAND, downtime, peak_memory, process, seconds, timed, typical};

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

fn output(words: &str) -> String {
    process(&mut downtime(words)).1
}

/// Times a study against the runs that it replaces, and against a single run of as many careers, which is compiled,
/// summed up and printed only once.
fn against_runs(label: &str, study: &str, target: &str, runs: u64, careers: u64) {
    let plain = |careers: u64| seconds(&format!("run {target} --careers {careers}"));
    let study = || seconds(&format!("{study} {target} --careers {careers}"));
    let separate = typical(|| study() / (runs as f64 * plain(careers)));
    let single = typical(|| study() / plain(runs * careers));
    println!("  {:<72} {separate:>7.2} {single:>7.2}", format!("{label}, {runs} runs of {careers}"));
}

fn paired_studies(name: &str, target: &str, goal: &str, careers: u64) {
    let time = |study: &str, runs| {
        against_runs(&format!("{}, {name}", study.split(' ').next().unwrap()), study, target, runs, careers)
    };
    time("compare --vs retry_cost=25%", 2);
    time("sweep --over retry_cost=30%..70%:10%", 5);
    // A line for each move, and the header for the base.
    time("sensitivity", output(&format!("sensitivity {target} --careers 100 --format csv")).lines().count() as u64);
    let solve = format!("solve --for retry_cost --goal {goal}");
    let report = output(&format!("{solve} {target} --careers {careers}"));
    let trials = report.split(" trial run").next().and_then(|text| text.rsplit(' ').next()?.parse::<u64>().ok());
    time(&solve, trials.unwrap() + 1);
}

/// Here the separate runs go through the library, so that none of them starts a process or reads a rulebook.
fn large_sweep(careers: u64) {
    let grid = "--over cost=1010..2000:10 --over retry_cost=1%..100%:1% --format csv";
    let sweep = seconds(&format!("sweep highlevel.wand --set spells=3 --set time=14 {grid} --careers {careers}"));
    let mut wand = Scenario::open("highlevel.wand").unwrap();
    wand.careers = careers;
    let (separate, ()) = timed(|| {
        for cell in 0..10_000 {
            let (mut scenario, cost, share) = (wand.clone(), 1010 + cell / 100 * 10, 1 + cell % 100);
            for setting in ["spells=3", "time=14", &format!("cost={cost}"), &format!("retry_cost={share}%")] {
                scenario.set(setting).unwrap();
            }
            downtime::run(&scenario, &Method::Sample, &Progress::default()).unwrap();
        }
    });
    let single = seconds(&format!("run {WAND} --careers {}", 10_000 * careers));
    let label = format!("sweep, one wand, 10000 runs of {careers}");
    println!("  {label:<72} {:>7.2} {:>7.2}", sweep / separate, sweep / single);
}

pub fn run() {
    println!("  {:<72} {:>7} {:>7}", "against", "each", "one");
    for careers in [10_000, 1_000_000] {
        paired_studies("one wand", WAND, "wand.gold_per_success=5000", careers);
    }
    for careers in [10_000, 100_000] {
        paired_studies("wizard-tower", "wizard-tower", "wand.gold_per_success=3500", careers);
    }
    [10_000, 100_000, 1_000_000].into_iter().for_each(large_sweep);
    for study in [format!("compare {WAND} --vs retry_cost=25%"), format!("sweep {WAND} --over level=11..14")] {
        let [few, many] = ["2M", "20M"].map(|careers| peak_memory(&format!("{study} --careers {careers}")));
        println!("  peak MB of {} at 2M and 20M careers: {few:.0} and {many:.0}", study.split(' ').next().unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let (few, many) = (seconds(&catalogue(folder.path(), 5_000)), seconds(&catalogue(folder.path(), 100_000)));
    println!(
        "  {:<72} {:>7.2}",
        "price, 5,000 rows, against 40M careers of tower",
        few / seconds("run benches/workloads/tower.toml --careers 40M")
    );
    println!("  {:<72} {:>7.2}", "price, twenty times the rows", many / few);
}
