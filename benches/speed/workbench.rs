//! How soon the workbench answers a change, and what a burst of changes leaves behind.

use std::io::{BufRead, BufReader, Lines};
use std::process::Stdio;
use std::time::Duration;

use crate::timing::{downtime, memory, seconds, timed, typical};

fn change(address: &str, retry_cost: usize) -> Lines<impl BufRead + use<>> {
    let request = serde_json::json!({ "channel": "bench", "view": { "kind": "run" }, "settings": { "set": { "retry_cost": format!("{retry_cost}%") } } });
    let response =
        ureq::post(format!("{address}api/work")).content_type("application/json").send(request.to_string()).unwrap();
    BufReader::new(response.into_body().into_reader()).lines()
}

pub fn run() {
    let mut server = downtime("serve --no-open").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let address = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let first = typical(|| timed(|| change(&address, 40).next()).0 / seconds("run wizard-tower --careers 100k"));
    println!("  {:<64} {first:>7.2}", "first picture, against 100,000 careers on the command line");
    let full = typical(|| timed(|| change(&address, 40).count()).0 / seconds("run wizard-tower --set retry_cost=40%"));
    println!("  {:<64} {full:>7.2}", "full result, against the same command");
    let before = memory(server.id(), "VmRSS");
    let mut burst: Vec<_> = (0..200).map(|index| change(&address, index % 100)).collect();
    std::thread::sleep(Duration::from_millis(100));
    let status = ureq::get(format!("{address}api/status")).call().unwrap().into_body().read_to_string().unwrap();
    burst.pop().unwrap().for_each(drop);
    drop(burst);
    std::thread::sleep(Duration::from_millis(200));
    println!(
        "  after 200 quick changes: {status}, and {:.0} MB against {before:.0} before",
        memory(server.id(), "VmRSS")
    );
    server.kill().and_then(|()| server.wait()).unwrap();
}
