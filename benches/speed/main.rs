//! `cargo bench` runs the workloads and the shipped scenarios through the library.
//! `cargo bench -- NAME` runs one of the other benchmarks instead; `all` runs them all.
//!
//! Machines are noisy, so every figure that matters is a ratio of two timings taken turn about.

mod economies;
mod library;
mod peers;
mod play;
mod scaling;
mod studies;
mod timing;
mod workbench;

const BENCHMARKS: [(&str, fn()); 9] = [
    ("library", library::run),
    ("race", peers::race),
    ("icepool", peers::icepool),
    ("storm", play::storm),
    ("search", play::search),
    ("scaling", scaling::run),
    ("studies", studies::run),
    ("economies", economies::run),
    ("workbench", workbench::run),
];

fn main() {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_else(|| "library".into());
    let chosen: Vec<_> = BENCHMARKS.iter().filter(|(name, _)| wanted == *name || wanted == "all").collect();
    assert!(!chosen.is_empty(), "the benchmarks are {:?}", BENCHMARKS.map(|(name, _)| name));
    for (name, run) in chosen {
        println!("\n{name}");
        run();
    }
}
