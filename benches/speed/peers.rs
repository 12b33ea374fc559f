//! Against the fastest alternatives: C written by hand for each workload, and `icepool` for exact odds.

use std::process::Command;

use crate::timing::{downtime, files, median, process, typical};

/// A metric's mean and standard error, from CSV whose first columns are those.
fn figure(csv: &str, metric: &str) -> (f64, f64) {
    let row: Vec<&str> = csv
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>())
        .find(|row| row[0] == metric)
        .unwrap_or_else(|| panic!("no {metric}"));
    (row[1].parse().unwrap(), row[2].parse().unwrap())
}

fn report(ratios: &[(String, f64)]) {
    ratios.iter().for_each(|(name, ratio)| println!("  {name:<24} {ratio:>7.2}x"));
    println!(
        "  {:<24} {:>7.2}x",
        "geometric mean",
        ratios.iter().map(|(_, ratio)| ratio).product::<f64>().powf(1.0 / ratios.len() as f64)
    );
}

/// Needs a C compiler with OpenMP.
pub fn race() {
    let (folder, threads) = (tempfile::tempdir().unwrap(), std::thread::available_parallelism().unwrap().to_string());
    let race = |source: std::path::PathBuf| {
        let (text, twin) = (std::fs::read_to_string(&source).unwrap(), folder.path().join("twin"));
        let careers = text.lines().find_map(|line| line.strip_prefix("// careers: ")).unwrap();
        process(Command::new("cc").args(["-O3", "-march=native", "-fopenmp", "-o"]).arg(&twin).arg(&source).arg("-lm"));
        let ratio = typical(|| {
            let (their_time, theirs) = process(Command::new(&twin).args([careers, &threads]));
            let (our_time, ours) =
                process(downtime(&format!("run --careers {careers} --format csv")).arg(source.with_extension("toml")));
            for metric in theirs.lines().skip(1).filter_map(|line| line.split(',').next()) {
                let ((expected, error), (found, _)) = (figure(&theirs, metric), figure(&ours, metric));
                assert!(
                    (found - expected).abs() <= 7.0 * error + 1e-9 * expected.abs(),
                    "{metric} is {found}, but the twin gives {expected}"
                );
            }
            their_time / our_time
        });
        (source.file_stem().unwrap().display().to_string(), ratio)
    };
    report(&files("benches/workloads", "c").into_iter().map(race).collect::<Vec<_>>());
}

/// Needs Python with `icepool`. Our whole process, which finds every metric, is set against its solving for one.
pub fn icepool() {
    let (_, solved) =
        process(Command::new("python3").arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/icepool_peer.py")));
    let race = |line: &str| {
        let [case, metric, mean, seconds] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("cannot read `{line}`")
        };
        let run = || process(&mut downtime(&format!("run tests/cases/rules/{case}.toml --exact --format csv")));
        assert!((figure(&run().1, metric).0 / mean.parse::<f64>().unwrap() - 1.0).abs() < 1e-7, "{case} differs");
        (case.to_owned(), seconds.parse::<f64>().unwrap() / median((0..9).map(|_| run().0).collect()))
    };
    report(&solved.lines().map(race).collect::<Vec<_>>());
}
