//! Runs a shipped scenario under a house rule, and reads the curse rates from a `polars` table.

use downtime::{Method, Progress, Scenario};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scenario = Scenario::open("wizard-tower")?;
    scenario.careers = 10_000;
    scenario.set("retry_cost=25%")?;
    let table = downtime::run(&scenario, &Method::Sample, &Progress::default())?.summary_table()?;

    let (metrics, means) = (table.column("metric")?.str()?, table.column("mean")?.f64()?);
    for (metric, mean) in metrics.iter().zip(means.iter()) {
        if let (Some(step), Some(mean)) = (metric.and_then(|name| name.strip_suffix(".cursed_rate")), mean) {
            println!("{step}: {:.1}% cursed", 100.0 * mean);
        }
    }
    Ok(())
}
