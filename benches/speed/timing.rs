//! Timing whole processes.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

pub const WAND: &str = "highlevel.wand --set spells=3 --set cost=1500 --set time=14";
const PAIRS: usize = 5;

/// `downtime` with these space-separated words, in the package's folder.
pub fn downtime(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_downtime"));
    command.args(words.split_whitespace()).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let listing = std::fs::read_dir(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut files: Vec<PathBuf> = listing
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    files.sort();
    files
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64(), result)
}

/// The seconds that a command takes, and what it prints.
pub fn process(command: &mut Command) -> (f64, String) {
    let (seconds, output) =
        timed(|| command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}")));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    (seconds, String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn seconds(words: &str) -> f64 {
    process(&mut downtime(words)).0
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median of a figure that is measured several times.
pub fn typical(mut measure: impl FnMut() -> f64) -> f64 {
    median((0..PAIRS).map(|_| measure()).collect())
}

/// Prints how many times as long one command takes as another.
pub fn ratio(label: &str, words: &str, against: &str) {
    println!("  {label:<72} {:>7.2}", typical(|| seconds(words) / seconds(against)));
}

/// The peak memory of a command in MB, where the system tells it.
pub fn peak_memory(words: &str) -> f64 {
    let mut child =
        downtime(words).stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap();
    let mut peak = f64::NAN;
    while child.try_wait().unwrap().is_none() {
        peak = peak.max(memory(child.id(), "VmHWM"));
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    peak
}

pub fn memory(process: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let kilobytes = status
        .lines()
        .find(|line| line.starts_with(field))
        .and_then(|line| line.split_whitespace().nth(1)?.parse::<f64>().ok());
    kilobytes.map_or(f64::NAN, |kilobytes| kilobytes / 1024.0)
}
