//! Dice a second, through the library.

use downtime::{Method, Progress, Scenario};

use crate::timing::{files, timed, typical};

const DICE: f64 = 3e8;

fn dice_a_second(scenario: &mut Scenario) -> f64 {
    let dice = downtime::dice_per_career(scenario).unwrap();
    scenario.careers = (DICE / dice) as u64;
    typical(|| DICE / timed(|| downtime::run(scenario, &Method::Sample, &Progress::default()).unwrap()).0)
}

pub fn run() {
    let open = |path: &std::path::Path| Scenario::open(path.to_str()?).ok();
    let workloads = files("benches/workloads", "toml");
    let tower = dice_a_second(
        &mut workloads.iter().find(|path| path.ends_with("tower.toml")).and_then(|path| open(path)).unwrap(),
    );
    for path in workloads.iter().chain(&files("scenarios", "toml")) {
        let Some(rate) = open(path).as_mut().map(dice_a_second) else { continue };
        println!(
            "  {:<24} {:>6.0}M dice a second {:>6.2} of tower's",
            path.file_stem().unwrap().display(),
            rate / 1e6,
            rate / tower
        );
    }
}
