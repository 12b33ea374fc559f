//! A report as one self-contained page. The templates escape everything but our own charts and style sheet.

use std::sync::LazyLock;

use minijinja::value::{Serde, Value};
use minijinja::{Environment, context};
use serde_json::json;

use super::{Block, Report};
use crate::error::{Error, Result};
use crate::text::printable;

pub const STYLE: &str = include_str!("templates/report.css");

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    for (name, text) in
        [("report.html", include_str!("templates/report.html")), ("blocks.html", include_str!("templates/blocks.html"))]
    {
        templates.add_template(name, text).expect("the templates are part of the source");
    }
    templates
});

fn render(template: &str, values: Value) -> Result<String> {
    TEMPLATES
        .get_template(template)
        .and_then(|template| template.render(values))
        .map_err(|cause| Error::failed("cannot write the page", cause))
}

/// Text in pieces, of which every second is code.
fn pieces(text: &str) -> Vec<String> {
    let text = printable(text);
    if text.matches('`').count().is_multiple_of(2) { text.split('`').map(String::from).collect() } else { vec![text] }
}

fn lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

pub fn blocks_to_html(report: &Report) -> Result<String> {
    let block = |block: &Block| {
        Ok(match block.inner() {
            Block::Lead(text) => json!({ "kind": "lead", "text": pieces(text) }),
            Block::Heading(text) => json!({ "kind": "heading", "text": pieces(text) }),
            Block::Text(text) => json!({ "kind": "text", "text": pieces(text) }),
            Block::Code(text) => json!({ "kind": "code", "text": lines(text) }),
            Block::Grid(grid) => {
                let cells = |row: &Vec<String>| row.iter().map(|cell| pieces(cell)).collect::<Vec<_>>();
                let is_figure: Vec<bool> =
                    (0..grid.headers.len()).map(|column| grid.figures.contains(&column)).collect();
                json!({ "kind": "grid", "headers": cells(&grid.headers), "is_figure": is_figure, "rows": grid.rows.iter().map(cells).collect::<Vec<_>>() })
            }
            Block::Chart(chart) => {
                json!({ "kind": "chart", "name": chart.name, "label": printable(&chart.title), "svg": chart.to_svg()? })
            }
            Block::Detail(_) => json!({}),
        })
    };
    let blocks = report.blocks.iter().map(block).collect::<Result<Vec<_>>>()?;
    let notes: Vec<_> = report.notes.iter().map(|note| pieces(note)).collect();
    render("blocks.html", context! { blocks => Value::from(Serde(blocks)), notes => Value::from(Serde(notes)) })
}

pub fn to_html(report: &Report) -> Result<String> {
    let first_lead =
        report.blocks.iter().find_map(|block| if let Block::Lead(text) = block { Some(text) } else { None });
    let values = context! {
        page_title => printable(Some(&report.title).filter(|title| !title.is_empty()).or(first_lead).map_or("downtime", String::as_str)),
        title => printable(&report.title),
        subtitle => printable(&report.subtitle),
        style => STYLE,
        body => blocks_to_html(report)?,
        command => lines(&report.command),
        settings => lines(&report.settings),
        version => env!("CARGO_PKG_VERSION"),
    };
    render("report.html", values)
}
