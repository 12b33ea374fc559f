//! Small jobs, threads, and whether time is linear and memory flat.

use crate::timing::{median, peak_memory, ratio, seconds, typical};

const RING: &str = "highlevel.ring --set spells=2 --set cost=1500 --set time=14";

/// A plan of so many steps, each done once.
fn plan(folder: &std::path::Path, steps: usize) -> String {
    let step = |step| {
        format!(
            "[[plan]]\ndo = \"wand\"\nname = \"wand{step}\"\ntimes = 5\nwith = {{ spells = 3, cost = {}, time = 14 }}\n",
            1000 + step
        )
    };
    let path = folder.join(format!("plan{steps}.toml"));
    std::fs::write(&path, format!("rules = [\"highlevel\"]\n{}", (0..steps).map(step).collect::<String>())).unwrap();
    format!("run {} --careers 500k", path.display())
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let often = |words: &str| median((0..41).map(|_| seconds(words)).collect());
    for (label, words) in
        [("roll d20", "roll d20".to_owned()), ("10,000 careers of one ring", format!("run {RING} --careers 10k"))]
    {
        println!("  {:<64} {:>7.2}", format!("{label}, against --version"), often(&words) / often("--version"));
    }
    let small = "run wizard-tower --careers 20k";
    let writing = || {
        (seconds(&format!("{small} --out {}", folder.path().join("out").display())) - seconds(small))
            / seconds("run wizard-tower")
    };
    println!("  {:<64} {:>7.2}", "what --out adds, against a million wizard-tower careers", typical(writing));
    for target in ["wizard-tower", "benches/workloads/ring.toml --careers 200M"] {
        ratio(
            &format!("1 thread against 2: {}", target.split(' ').next().unwrap()),
            &format!("run {target} --threads 1"),
            &format!("run {target} --threads 2"),
        );
    }
    ratio("ten times the careers", "run wizard-tower --careers 5M", "run wizard-tower --careers 500k");
    ratio("ten times the days", "run wizard-tower --careers 300k --days 36500", "run wizard-tower --careers 300k");
    ratio("100 steps against 10", &plan(folder.path(), 100), &plan(folder.path(), 10));
    println!(
        "  peak MB at 1M and 10M wizard-tower careers: {:.0} and {:.0}",
        peak_memory("run wizard-tower"),
        peak_memory("run wizard-tower --careers 10M")
    );
}
