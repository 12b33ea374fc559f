//! Best play: solved, against the model checker Storm; and searched, against what is possible.

use std::process::Command;

use crate::timing::{downtime, files, median, peak_memory, process};

const WORKSHOP: &str = "tests/cases/play/workshop.toml";
const CARAVAN: &str = "benches/play/caravan.rules --times 1 --max trade.rich";
const DELVE: &str = "benches/play/delve.rules --times 1";

/// The goal's value under ordinary play and under best play, from the table of `best`.
fn goals(csv: &str) -> [f64; 2] {
    let goal = |play: &str| {
        csv.lines().find_map(|line| line.strip_prefix(play)?.strip_prefix(",goal,")?.split(',').next()?.parse().ok())
    };
    ["ordinary", "best"].map(|play| goal(play).unwrap_or_else(|| panic!("no goal for {play}")))
}

/// Needs Python with `stormpy`. Our whole process is set against its building and solving a model that was reduced by hand.
pub fn storm() {
    let problems = [
        ("workshop", WORKSHOP.to_owned(), "workshop", "D=365,RISE=0", 3),
        ("workshop, ten years", format!("{WORKSHOP} --deadline 3650"), "workshop", "D=3650,RISE=0", 1),
        (
            "workshop, wage by weekday",
            format!("{WORKSHOP} --set wage=12+days-7*(days//7)"),
            "workshop",
            "D=365,RISE=1",
            3,
        ),
        ("caravan", format!("{CARAVAN} --set target=1000 --set coins=500"), "caravan", "TARGET=1000", 3),
        ("caravan, ten times", format!("{CARAVAN} --set target=10000 --set coins=5000"), "caravan", "TARGET=10000", 1),
        ("delve", format!("{DELVE} --set rooms=100"), "delve", "ROOMS=100", 3),
        ("delve, three times the rooms", format!("{DELVE} --set rooms=300"), "delve", "ROOMS=300", 1),
    ];
    println!("  {:<28} {:>10} {:>8} {:>9} {:>8} {:>8}", "", "its states", "ours, s", "as fast", "its MB", "our MB");
    for (name, target, model, constants, times) in problems {
        let words = format!("best {target} --exact --format csv");
        let pair = |_| {
            let mut peer = Command::new("python3");
            peer.current_dir(env!("CARGO_MANIFEST_DIR")).args([
                "benches/storm_peer.py",
                &format!("benches/play/{model}.prism"),
                constants,
            ]);
            let theirs: Vec<f64> =
                process(&mut peer).1.lines().last().unwrap().split(' ').map(|word| word.parse().unwrap()).collect();
            let (seconds, ours) = process(&mut downtime(&words));
            // Storm iterates to about one part in a million.
            assert!(
                (goals(&ours)[1] - theirs[0]).abs() <= 1e-4 * theirs[0].max(1.0),
                "{name}: {:?}, but Storm gives {}",
                goals(&ours),
                theirs[0]
            );
            (theirs, seconds)
        };
        let pairs: Vec<(Vec<f64>, f64)> = (0..times).map(pair).collect();
        let ratio = median(pairs.iter().map(|(theirs, seconds)| theirs[2] / seconds).collect());
        let (theirs, seconds) = &pairs[0];
        println!(
            "  {name:<28} {:>10} {seconds:>8.2} {ratio:>8.1}x {:>8.0} {:>8.0}",
            theirs[1],
            theirs[3],
            peak_memory(&words)
        );
    }
}

/// The share of the possible gain that the search finds, on each case with a known answer.
pub fn search() {
    for path in files("tests/cases/play", "toml") {
        let text = std::fs::read_to_string(&path).unwrap();
        for (flags, _) in text.lines().filter_map(|line| line.strip_prefix("# best ")?.rsplit_once(" = ")) {
            let (flag, metric) = flags.split_once(' ').unwrap();
            let best = |method: &str| {
                process(
                    downtime(&format!("best --format csv {method} {flag}")).arg(metric.trim_matches('\'')).arg(&path),
                )
            };
            let ([ordinary, possible], (seconds, searched)) = (goals(&best("--exact").1), best("--careers 2M"));
            let name = format!("{} {metric}", path.file_stem().unwrap().display());
            println!(
                "  {name:<36} {:>6.1}% in {seconds:>5.1} s",
                100.0 * (goals(&searched)[1] - ordinary) / (possible - ordinary)
            );
        }
    }
    println!("  {:<36} {:>17.1} s", "wizard-tower", process(&mut downtime("best wizard-tower")).0);
}
