//! Cases whose answers were worked out by formula, and the honesty of the errors.

use downtime::{Method, Progress, Scenario};

use crate::harness::{Desk, ROOT, WAND, assert_has, assert_near, files, number};

const CAREERS: f64 = 100_000.0;

fn assert_means(command: &str, expected: &[(String, f64)]) {
    let (exact, sampled) = (
        Desk::new().table(&format!("{command} --exact")),
        Desk::new().table(&format!("{command} --careers {CAREERS}")),
    );
    for (metric, mean) in expected {
        assert_near(exact.mean(metric), *mean, 1e-7 * mean.abs().max(1.0));
        assert_near(sampled.mean(metric), *mean, (5.0 * number(sampled.row(metric), "std_error")).max(10.0 / CAREERS));
    }
}

#[test]
fn every_case_holds_sampled_and_exact() {
    let with_means = |path: &std::path::PathBuf| std::fs::read_to_string(path).unwrap().contains("# expect ");
    for case in files("tests/cases/rules").into_iter().chain(files("tests/cases/play").into_iter().filter(with_means)) {
        let text = std::fs::read_to_string(&case).unwrap();
        let expected: Vec<_> = text
            .lines()
            .filter_map(|line| line.strip_prefix("# expect ")?.split_once(" = "))
            .map(|(metric, mean)| (metric.to_owned(), mean.parse().unwrap()))
            .collect();
        assert!(!expected.is_empty());
        println!("{}", case.display());
        assert_means(&format!("run '{}'", case.display()), &expected);
    }
}

#[test]
fn every_roll_holds_or_is_refused() {
    for line in std::fs::read_to_string(format!("{ROOT}/tests/cases/dice.tsv")).unwrap().lines().skip(1) {
        let cells: Vec<&str> = line.split('\t').collect();
        match cells[1].parse() {
            Ok(mean) => assert_means(&format!("roll '{}'", cells[0]), &[("value".into(), mean)]),
            Err(_) => ["--exact", "--careers 1000"]
                .into_iter()
                .for_each(|flag| Desk::new().refuses(&format!("roll '{}' {flag}", cells[0]), &["error"])),
        }
    }
}

#[test]
fn a_large_pool_is_counted() {
    // By order statistics: the kth highest of 20 dice shows at least `face` if at least k of them do.
    let choose = |n: u32, k: u32| (0..k).map(|i| f64::from(n - i) / f64::from(i + 1)).product::<f64>();
    let at_least = |k: u32, chance: f64| {
        (k..=20)
            .map(|hits| choose(20, hits) * chance.powi(hits as i32) * (1.0 - chance).powi(20 - hits as i32))
            .sum::<f64>()
    };
    let mean: f64 = (1..=10).flat_map(|k| (1..=6).map(move |face| at_least(k, f64::from(7 - face) / 6.0))).sum();
    assert_means("roll 20d6kh10", &[("value".into(), mean)]);
    assert_near(Desk::new().table("roll 1000d100 --exact").mean("value"), 50_500.0, 0.0);
}

#[test]
fn percentiles_are_the_smallest_values_with_that_share_at_or_below() {
    let table = Desk::new().table("roll d20");
    let row = ["min", "p5", "p25", "p50", "p75", "p95", "p99", "max"].map(|column| number(table.row("value"), column));
    assert_eq!(row, [1.0, 1.0, 5.0, 10.0, 15.0, 19.0, 20.0, 20.0]);
    assert_near(number(table.row("value"), "std_dev"), (399.0_f64 / 12.0).sqrt(), 0.0);
    let many = Desk::new().table("roll d1000000 --careers 1M");
    assert_near(number(many.row("value"), "p75"), 750_000.0, 750.0 + 5.0 * 433.0);
}

#[test]
fn ask_gives_the_chance_of_a_condition() {
    // One try at 40%: the design takes 2d6+1 weeks at 200 gp, and the first attempt 1,500 gp.
    let condition = "gold <= 2300 and wand.made == 1";
    assert_means(&format!("run {WAND} --times 1 --ask '{condition}'"), &[(condition.into(), 3.0 / 36.0 * 0.4)]);
    // Until it succeeds, there is no end to the sums that it may cost. A second attempt takes it past 2,300 gp.
    assert_means(&format!("run {WAND} --ask 'gold <= 2300'"), &[("gold <= 2300".into(), 3.0 / 36.0 * 0.4)]);
}

#[test]
fn a_loop_is_followed_until_it_cannot_move_the_mean() {
    // A retry comes with probability q and costs r times the last, so the attempts cost 1500 / (1 - q r).
    let table = Desk::new().table(&format!("run {WAND} --times 1 --set retry_cost=250% --exact"));
    assert_near(table.mean("gold"), 1600.0 + 1500.0 / (1.0 - 0.55 * 0.65 * 2.5), 0.0);
    assert_eq!(table.row("gold")["std_dev"], "", "the variance is infinite");
    Desk::new().refuses(&format!("run {WAND} --set retry_cost=400% --exact"), &["diverges"]);
    assert_has(&Desk::new().ok(&format!("run {WAND} --exact")).out, &["a probability of", "was left out"]);
    // A first attempt succeeds 40% of the time. With 2d6 at most 3 that is 3.3% of careers, and at most 4, 6.7%.
    let five_percent = number(Desk::new().table(&format!("run {WAND} --exact")).row("gold"), "p5");
    assert_eq!(five_percent, 1500.0 + 200.0 * 5.0);
}

#[test]
fn precision_stops_when_the_means_are_that_tight() {
    let desk = Desk::new();
    let table = desk.table(&format!("run {WAND} --precision 0.2% --out out"));
    let margin = 1.96 * number(table.row("gold"), "std_error") / table.mean("gold");
    assert!((0.0013..=0.002).contains(&margin), "{margin}");
    let careers = serde_json::from_str::<serde_json::Value>(&desk.read("out/run.json")).unwrap()["careers"].clone();
    assert_eq!(desk.ok(&format!("run {WAND} --careers {careers} --format csv")).out, desk.read("out/summary.csv"));
}

#[test]
fn intervals_hold_the_exact_value_95_times_in_100() {
    let wand = |settings: &[&str]| {
        let mut scenario = Scenario::from_toml("rules = ['highlevel']\ncareers = 1000\n[[plan]]\ndo = 'wand'\ntimes = 3\nwith = { spells = 3, cost = 1500, time = 14 }").unwrap();
        settings.iter().for_each(|setting| scenario.set(setting).unwrap());
        scenario
    };
    // With advantage a curse comes about ten times in all these careers.
    for (metric, mut scenario) in [
        ("gold", wand(&[])),
        ("wand.slagged_rate", wand(&[])),
        ("wand.gold_per_success", wand(&[])),
        ("wand.cursed_rate", wand(&["attempt_roll=2d100kl1"])),
    ] {
        let truth =
            downtime::run(&scenario, &Method::Exact, &Progress::default()).unwrap().estimate(metric).unwrap().mean;
        let holds = |seed: &u64| {
            scenario.seed = *seed;
            let (low, high) =
                downtime::run(&scenario, &Method::Sample, &Progress::default()).unwrap().interval(metric).unwrap();
            (low..=high).contains(&truth)
        };
        // Three standard errors of a share of 95% in 600 seeds, and a little more above for the counts' coarse steps.
        let share = (1..=600).filter(holds).count() as f64 / 600.0;
        assert!((0.923..=0.98).contains(&share), "{metric}: {share}");
    }
}
