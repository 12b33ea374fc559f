//! A report as one self-contained page. The templates escape everything but our own charts and style sheet.

use std::sync::LazyLock;

use minijinja::value::{Serde, Value};
use minijinja::{Environment, context};
use serde_json::json;

use super::{Block, Report};
use crate::error::{Error, Result, Wording};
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

fn block_values(block: &Block, wording: &dyn Wording) -> Result<serde_json::Value> {
    Ok(match block {
        Block::Lead(text) => json!({ "kind": "lead", "text": pieces(text) }),
        Block::Heading(text) => json!({ "kind": "heading", "text": pieces(text) }),
        Block::Text(text) => json!({ "kind": "text", "text": pieces(text) }),
        Block::More(more) => json!({ "kind": "text", "text": pieces(&more.worded(wording)) }),
        Block::Code(text) => json!({ "kind": "code", "text": lines(text) }),
        Block::Grid(grid) => {
            let cells = |row: &Vec<String>| row.iter().map(|cell| pieces(cell)).collect::<Vec<_>>();
            let is_figure: Vec<bool> = (0..grid.headers.len()).map(|column| grid.figures.contains(&column)).collect();
            let rows: Vec<_> = grid.rows.iter().map(cells).collect();
            json!({ "kind": "grid", "headers": cells(&grid.headers), "is_figure": is_figure, "rows": rows })
        }
        Block::Chart(chart) => {
            json!({ "kind": "chart", "name": chart.name, "label": printable(&chart.title), "svg": chart.to_svg()? })
        }
        Block::Detail(inner) => block_values(inner, wording)?,
    })
}

impl Report {
    /// The notes and the blocks, to stand in another page.
    pub(crate) fn to_html_body(&self, wording: &dyn Wording) -> Result<String> {
        let blocks = self.blocks.iter().map(|block| block_values(block, wording)).collect::<Result<Vec<_>>>()?;
        let notes: Vec<_> = self.notes.iter().map(|note| pieces(&note.worded(wording))).collect();
        render("blocks.html", context! { blocks => Value::from(Serde(blocks)), notes => Value::from(Serde(notes)) })
    }

    /// One self-contained page, with its charts.
    pub fn to_html(&self, wording: &dyn Wording) -> Result<String> {
        let page_title = if self.title.is_empty() { self.lead() } else { self.title.clone() };
        let values = context! {
            page_title => printable(page_title.lines().next().unwrap_or("downtime")),
            title => printable(&self.title),
            subtitle => printable(&self.subtitle),
            style => STYLE,
            body => self.to_html_body(wording)?,
            command => lines(&self.command),
            settings => lines(&self.settings),
            version => env!("CARGO_PKG_VERSION"),
        };
        render("report.html", values)
    }
}
