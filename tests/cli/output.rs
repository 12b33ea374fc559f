//! What is written, where, and that users' text stays text in all of it.

use std::process::Stdio;

use crate::harness::{Desk, Table, WAND, assert_has, files, finish};

fn names(desk: &Desk, folder: &str) -> Vec<String> {
    files(desk.path(folder)).iter().map(|path| path.file_name().unwrap().display().to_string()).collect()
}

#[test]
fn the_main_job_writes_its_tables_and_charts() {
    let desk = Desk::new();
    let outcome = desk.ok("run wizard-tower --careers 5000 --out out");
    assert_has(&outcome.out, &["Ten years in the tower", "On average a career costs", "cursed", "slagged"]);
    assert!(outcome.out.lines().count() < 50 && !outcome.out.contains('\x1b'));
    assert!(
        desk.read("out/summary.csv").starts_with("metric,mean,std_error,std_dev,min,p5,p25,p50,p75,p95,p99,max\ngold,")
    );
    for chart in ["gold", "days", "profit", "outcomes", "gold-by-step", "days-by-step"] {
        assert!(desk.read(&format!("out/{chart}.svg")).starts_with("<svg"));
        assert!(std::fs::read(desk.path(&format!("out/{chart}.png"))).unwrap().starts_with(b"\x89PNG"));
    }
    let summary = Table::read(&desk.read("out/summary.csv"));
    let shares: f64 =
        ["book", "spell", "ring", "wand", "potion"].iter().map(|step| summary.mean(&format!("{step}.gold"))).sum();
    assert!((shares - summary.mean("gold")).abs() < 1e-6 && !summary.has("errands") && !summary.has("final.purse"));
    let page = desk.read("out/report.html");
    assert_has(&page, &["To repeat this", "downtime run wizard-tower --careers 5000", "[[plan]]"]);
    assert!(!page.contains("src=") && !page.contains("href="), "the page needs nothing else");
}

#[test]
fn nothing_is_written_without_out() {
    let desk = Desk::new();
    let json: serde_json::Value = serde_json::from_str(&desk.ok("roll d6 --format json").out).unwrap();
    assert_eq!((json[0]["metric"].as_str(), json[0]["mean"].as_f64()), (Some("value"), Some(3.5)));
    assert_eq!(names(&desk, ""), [""; 0]);
}

#[test]
fn out_leaves_other_files_alone_and_no_stale_results() {
    let desk = Desk::new().with("out/notes.txt", "mine").with("out/prices.csv", "mine");
    desk.ok("run potion-shop --careers 100 --out out");
    assert!(desk.path("out/profit.svg").exists());
    desk.ok("roll d6 --out out");
    assert_eq!(
        names(&desk, "out"),
        [".downtime", "notes.txt", "prices.csv", "report.html", "run.json", "summary.csv", "value.png", "value.svg"]
    );
    desk.refuses(
        "price $ROOT/examples/catalogue.csv --scenario highlevel --out out",
        &["prices.csv is not from an earlier run"],
    );
    desk.refuses(&format!("run {WAND} --set level=3 --out out"), &["unable"]);
    assert_eq!(desk.read("out/prices.csv"), "mine");
    assert_has(&desk.read("out/summary.csv"), &["value,3.5"]);
}

#[test]
fn a_folder_that_cannot_be_written_is_found_before_running() {
    Desk::new()
        .with("file", "")
        .refuses("run wizard-tower --careers 100M --out file/out", &["cannot write", "is a file"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let mut child = Desk::new()
        .command("replay wizard-tower --days 100000")
        .current_dir(".")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[cfg(unix)]
#[test]
fn a_full_disk_harms_no_earlier_result() {
    let desk = Desk::new();
    desk.ok("roll d6 --out out");
    let before = (names(&desk, "out"), desk.read("out/summary.csv"));
    // A limit on the size of files stands in for the disk.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" run potion-shop --careers 100 --out out";
    let outcome = finish(
        std::process::Command::new("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_downtime")])
            .current_dir(desk.path("")),
    );
    assert_eq!(outcome.status, 1);
    assert_has(&outcome.err, &["cannot write to the folder out"]);
    assert_eq!((names(&desk, "out"), desk.read("out/summary.csv")), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_run_shows_the_time_left_and_ctrl_c_stops_it() {
    use std::io::{Read, Write};
    let desk = Desk::new();
    desk.ok("roll d6 --out out");
    // `script` gives the command a terminal. Tests that run in the background inherit an ignored Ctrl-C.
    let command = format!(
        "exec env --default-signal=INT '{}' run wizard-tower --careers 1T --out out",
        env!("CARGO_BIN_EXE_downtime")
    );
    let mut terminal = std::process::Command::new("script");
    let mut child = terminal
        .args(["-qec", &command, "/dev/null"])
        .env("TERM", "xterm")
        .current_dir(desk.path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut shown, mut screen) = (Vec::new(), child.stdout.take().unwrap());
    while !String::from_utf8_lossy(&shown).contains(" left") {
        let mut piece = [0; 256];
        let length = screen.read(&mut piece).unwrap();
        assert!(length > 0, "it ended after showing: {}", String::from_utf8_lossy(&shown));
        shown.extend(&piece[..length]);
    }
    child.stdin.as_mut().unwrap().write_all(b"\x03").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_has(&desk.read("out/summary.csv"), &["value,3.5"]);
}

#[cfg(target_os = "linux")]
#[test]
fn csv_on_a_terminal_carries_no_escape_codes() {
    let desk = Desk::new().with("items.csv", "name,cost\n\u{1b}[41mred,200");
    let command =
        format!("'{}' price items.csv --scenario highlevel.potion --format csv", env!("CARGO_BIN_EXE_downtime"));
    let screen = std::process::Command::new("script")
        .args(["-qec", &command, "/dev/null"])
        .current_dir(desk.path(""))
        .output()
        .unwrap();
    assert_has(&String::from_utf8_lossy(&screen.stdout), &["\u{fffd}[41mred"]);
}

#[test]
fn users_text_stays_text_everywhere() {
    let scenario = "title = \"<b>\\u001b[31m\"\nrules = ['highlevel']\ncareers = 200\n".to_owned()
        + &["<script>", "=1+1", "a,b", "a|b", "../x", "\\u0007bell"]
            .map(|name| format!("[[plan]]\ndo = 'potion'\nname = \"{name}\"\nwith = {{ cost = 100 }}\n"))
            .concat();
    let desk = Desk::new().with("s.toml", scenario);
    for command in [
        "run s.toml",
        "replay s.toml",
        "compare s.toml --vs 'retry_cost=0% # <script>'",
        "sweep s.toml --over level=9..10",
        "sensitivity s.toml",
        "economy s.toml --count 2 --years 1",
    ] {
        let (terminal, markdown) = (
            desk.ok(&format!("{command} --format table --out out")),
            desk.ok(&format!("{command} --format markdown")).out,
        );
        assert!(!(terminal.out + &terminal.err + &markdown).contains(['\x1b', '\x07']), "{command}");
        let prose = markdown.split('`').step_by(2).collect::<String>();
        assert!(
            !prose.contains("<script>") && !prose.contains("<b>") && !prose.contains("a|b"),
            "{command}:\n{markdown}"
        );
        assert_eq!(names(&desk, ""), ["out", "s.toml"]);
        for name in names(&desk, "out").iter().filter(|name| !name.ends_with(".png")) {
            let text = desk.read(&format!("out/{name}"));
            assert!(!text.contains(['\x1b', '\x07']), "{name}");
            if name.ends_with(".csv") {
                assert!(
                    Table::read(&text).0.iter().flat_map(|row| row.values()).all(|cell| !cell.starts_with('=')),
                    "{name}"
                );
            } else if !name.ends_with(".json") {
                assert!(!text.contains("<script>") && !text.contains("<b>"), "{name}");
            }
        }
    }
    assert!(desk.table("run s.toml").has("a,b.made") && desk.table("run s.toml").has("'=1+1.made"));
}
