//! A report as the files that `--out` saves.

use rayon::prelude::*;

use super::{Report, to_html};
use crate::error::Result;

/// A name and its bytes.
pub type File = (String, Vec<u8>);

/// Every file of a report, the page first.
pub fn files(report: &Report) -> Result<Vec<File>> {
    let charts: Vec<_> = report.charts().collect();
    let pictures = charts.par_iter().map(|chart| {
        Ok([
            (format!("{}.svg", chart.name), chart.to_svg()?.into_bytes()),
            (format!("{}.png", chart.name), chart.to_png()?),
        ])
    });
    let (pictures, page): (Result<Vec<_>>, _) = rayon::join(|| pictures.collect(), || to_html(report));
    let mut files = vec![("report.html".to_owned(), page?.into_bytes())];
    for table in &report.tables {
        files.push((format!("{}.csv", table.name), table.to_file()?));
    }
    files.extend(report.attachments.iter().map(|(name, text)| ((*name).to_owned(), text.clone().into_bytes())));
    files.extend(pictures?.into_iter().flatten());
    Ok(files)
}
