//! Charts, described once and drawn as SVG or PNG.

mod bars;
mod canvas;
mod heat_map;
mod histogram;
mod lines;
mod regions;
mod scatter;

use plotters::prelude::{BitMapBackend, DrawingBackend, IntoDrawingArea, SVGBackend};

pub use bars::{Arrangement, Bar, Bars};
pub use heat_map::{HeatMap, Tile};
pub use histogram::Histogram;
pub use lines::{Line, Lines, Mark, Point};
pub use regions::Regions;
pub use scatter::{Dot, Scatter};

use crate::error::{Error, Result};
use canvas::{Canvas, Drawn, WIDTH};

/// A PNG has this many pixels to each point, for sharp screens.
const PNG_SCALE: f64 = 1.5;

pub struct Chart {
    /// Its files' name, without the ending. Never a user's text.
    pub name: &'static str,
    pub title: String,
    pub plot: Plot,
}

pub enum Plot {
    Histogram(Histogram),
    Bars(Bars),
    Lines(Lines),
    HeatMap(HeatMap),
    Regions(Regions),
    Scatter(Scatter),
}

/// In a browser, `plotters` takes its fonts from the page.
#[cfg(not(target_arch = "wasm32"))]
fn register_font() {
    use plotters::style::FontStyle;

    static REGISTERED: std::sync::Once = std::sync::Once::new();
    REGISTERED.call_once(|| {
        // A bold face would add 700 kB to the binary, for the titles of PNGs alone.
        for style in [FontStyle::Normal, FontStyle::Bold] {
            let registered = plotters::style::register_font("sans-serif", style, dejavu::sans::regular());
            assert!(registered.is_ok(), "the font is part of the binary");
        }
    });
}

impl Chart {
    fn height(&self) -> f64 {
        match &self.plot {
            Plot::Histogram(_) => histogram::HEIGHT,
            Plot::Bars(bars) => bars.height(),
            Plot::Lines(lines) => lines.height(),
            Plot::Regions(regions) => regions.height(),
            Plot::HeatMap(_) | Plot::Scatter(_) => 520.0,
        }
    }

    fn draw<B: DrawingBackend>(&self, backend: B, scale: f64) -> Result<()> {
        #[cfg(not(target_arch = "wasm32"))]
        register_font();
        let canvas = Canvas::new(backend.into_drawing_area(), scale, self.height());
        let draw = || -> Drawn {
            canvas.begin(&self.title)?;
            match &self.plot {
                Plot::Histogram(plot) => plot.draw(&canvas),
                Plot::Bars(plot) => plot.draw(&canvas),
                Plot::Lines(plot) => plot.draw(&canvas),
                Plot::HeatMap(plot) => plot.draw(&canvas),
                Plot::Regions(plot) => plot.draw(&canvas),
                Plot::Scatter(plot) => plot.draw(&canvas),
            }?;
            canvas.end()
        };
        draw().map_err(|cause| Error::failed(format_args!("cannot draw the chart `{}`", self.name), cause))
    }

    pub fn to_svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, (WIDTH as u32, self.height() as u32)), 1.0)?;
        Ok(svg)
    }

    pub fn to_png(&self) -> Result<Vec<u8>> {
        let (width, height) = ((WIDTH * PNG_SCALE) as u32, (self.height() * PNG_SCALE) as u32);
        let (mut pixels, mut png) = (vec![0; 3 * (width * height) as usize], Vec::new());
        self.draw(BitMapBackend::with_buffer(&mut pixels, (width, height)), PNG_SCALE)?;
        let mut encoder = png::Encoder::new(&mut png, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::Up);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&pixels))
            .map_err(|cause| Error::failed("cannot encode a chart", cause))?;
        Ok(png)
    }
}
