//! Economies: against plain runs, with and without a market, and as they grow.

use std::path::Path;

use downtime::Scenario;

use crate::timing::{files, peak_memory, ratio, seconds, typical};

/// Each scenario, and the step that sells at the market's price.
const SELLERS: [(&str, &str); 3] = [("potion-shop", "healing"), ("wizard-tower", "potion"), ("guild.toml", "item1")];

/// Writes an economy of forty people for ten years, and returns the command that runs it.
fn economy(folder: &Path, (scenario, step): (&str, &str), has_market: bool) -> String {
    let workload = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads").join(scenario);
    let target = if workload.exists() { workload.display().to_string() } else { scenario.into() };
    let market = format!(
        "rules = ['market']\n[world]\nprice = 400\n[[event]]\nevery = 30\nset.price = 'next_price(price, 400, people, {step}.made)'"
    );
    let (market, price) = if has_market { (market.as_str(), "price") } else { ("", "400") };
    let group = format!(
        "[[population]]\nname = 'sellers'\ncount = 40\nscenario = '{target}'\nset.'{step}.earn.made' = '{price}'"
    );
    let path = folder.join(format!("{step}-{has_market}.toml"));
    std::fs::write(&path, format!("years = 10\n{market}\n{group}")).unwrap();
    format!("economy {}", path.display())
}

fn against_plain_runs() {
    println!("  against a run of the same careers");
    let time = |target: &str, people: u64| {
        ratio(
            &format!("{target}: {people} people, 10 years"),
            &format!("economy {target} --count {people} --years 10 --careers 200k"),
            &format!("run {target} --days 3650 --careers 200k"),
        );
    };
    for path in files("scenarios", "toml").iter().filter(|path| Scenario::open(path.to_str().unwrap()).is_ok()) {
        time(path.file_stem().unwrap().to_str().unwrap(), 40);
    }
    time("wizard-tower", 5);
}

fn with_a_market(folder: &Path) {
    println!("  a monthly market, against the same economy without its events");
    for seller in SELLERS {
        let [with, without] = [true, false].map(|has_market| economy(folder, seller, has_market) + " --careers 200k");
        ratio(seller.0, &with, &without);
    }
    // With newcomers only in the place of those who leave, both sides have as many people.
    for name in ["potion-glut", "war-and-scandal"] {
        let text =
            std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("scenarios/{name}.toml")))
                .unwrap();
        let [with, without] = [30, 365].map(|every| {
            let path = folder.join(format!("{name}-{every}.toml"));
            std::fs::write(&path, text.replace("every = 30", &format!("every = {every}"))).unwrap();
            format!("economy {} --set brewers.joins=left", path.display())
        });
        ratio(&format!("{name}, against a market that meets once a year"), &with, &without);
    }
}

fn as_it_grows(folder: &Path) {
    println!("  the time for a person's year in a market of shops, against 40 people for 10 years");
    let market = economy(folder, SELLERS[0], true);
    let for_a_year = |people: u64, years: u64, worlds: u64| {
        let words = format!("{market} --set count={people} --years {years} --careers {}", people * worlds);
        seconds(&words) / (people * years * worlds) as f64
    };
    let sizes = [
        (5, 10, 40_000),
        (1_000, 10, 200),
        (100_000, 1, 200),
        (40, 1, 50_000),
        (40, 100, 500),
        (40, 1_000, 200),
        (40, 10, 50_000),
    ];
    for (people, years, worlds) in sizes {
        let label = format!("{people} people, {years} years, {worlds} worlds");
        println!("  {label:<72} {:>7.2}", typical(|| for_a_year(people, years, worlds) / for_a_year(40, 10, 5_000)));
    }
    let [few, many] = ["1M", "10M"].map(|careers| peak_memory(&format!("{market} --careers {careers}")));
    println!("  peak MB at 25,000 and 250,000 worlds: {few:.0} and {many:.0}");
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    against_plain_runs();
    with_a_market(folder.path());
    as_it_grows(folder.path());
}
