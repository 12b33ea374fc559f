//! A report as the files of a folder.

use rayon::prelude::*;

use super::Report;
use super::chart::Chart;
use crate::error::{Result, Wording};

/// A name and its bytes.
pub type File = (String, Vec<u8>);

impl Report {
    /// The page first, then the tables, any `play.toml`, `run.json`, and each chart as SVG and as PNG.
    pub fn to_files(&self, wording: &dyn Wording) -> Result<Vec<File>> {
        let charts: Vec<&Chart> = self.charts().collect();
        let draw = |chart: &&Chart| {
            let svg = (format!("{}.svg", chart.name), chart.to_svg()?.into_bytes());
            Ok([svg, (format!("{}.png", chart.name), chart.to_png()?)])
        };
        let (pictures, page): (Result<Vec<_>>, _) =
            rayon::join(|| charts.par_iter().map(draw).collect(), || self.to_html(wording));
        let mut files = vec![("report.html".to_owned(), page?.into_bytes())];
        for table in &self.tables {
            files.push((format!("{}.csv", table.name), table.to_file()?));
        }
        for (name, text) in &self.attachments {
            files.push(((*name).into(), text()?.into_bytes()));
        }
        if let Some(saved) = self.to_run_json() {
            files.push(("run.json".into(), saved.into_bytes()));
        }
        files.extend(pictures?.into_iter().flatten());
        Ok(files)
    }
}
