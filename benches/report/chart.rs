//! A bar for each row's speed-up, on a logarithmic axis, with a panel for each backend.

use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Row;

const PANELS: [(&str, &str); 3] = [
    ("cuda", "CUDA, over CUB, Thrust or a plain kernel"),
    ("rayon", "CPU, over OpenMP or the best sort"),
    ("vulkan", "Vulkan, over Granum on CUDA"),
];
const PANEL_WIDTH: u32 = 560;
const ROW_HEIGHT: u32 = 14;
const CAPTION_HEIGHT: u32 = 70;
/// The axis, in powers of two.
const OCTAVES: (f64, f64) = (-2.0, 5.0);
const WIN: RGBColor = RGBColor(0x2a, 0x78, 0xb5);
const LOSS: RGBColor = RGBColor(0xd9, 0x6a, 0x1c);

pub fn draw(rows: &[Row], path: &Path) -> Result<()> {
    let [cuda, cpu, vulkan] = PANELS.map(|(backend, caption)| {
        (caption, rows.iter().filter(|row| row.backend == backend).collect::<Vec<_>>())
    });
    let height = |panel: &(_, Vec<_>)| CAPTION_HEIGHT + ROW_HEIGHT * panel.1.len() as u32;
    let size = (2 * PANEL_WIDTH, height(&cuda).max(height(&cpu) + height(&vulkan)));
    let page = SVGBackend::new(path, size).into_drawing_area();
    page.fill(&WHITE)?;
    let places = [(0, 0), (PANEL_WIDTH, 0), (PANEL_WIDTH, height(&cpu))];
    for (panel, corner) in [cuda, cpu, vulkan].iter().zip(places) {
        let area = page.clone().shrink(corner, (PANEL_WIDTH, height(panel)));
        draw_panel(&area, panel.0, &panel.1)?;
    }
    Ok(page.present()?)
}

fn draw_panel(
    area: &DrawingArea<SVGBackend<'_>, Shift>,
    caption: &str,
    rows: &[&Row],
) -> Result<()> {
    let mut chart = ChartBuilder::on(area)
        .caption(caption, ("sans-serif", 17))
        .margin(10)
        .margin_left(245)
        .margin_right(40)
        .x_label_area_size(20)
        .build_cartesian_2d(OCTAVES.0..OCTAVES.1, rows.len() as f64..0.0)?;
    let mut mesh = chart.configure_mesh();
    mesh.disable_y_mesh().x_labels(8).max_light_lines(0);
    mesh.x_label_formatter(&|octave| format!("{}×", octave.exp2())).draw()?;
    let text = |side| TextStyle::from(("sans-serif", 13)).pos(Pos::new(side, VPos::Center));
    for (index, row) in rows.iter().enumerate() {
        let (top, end) = (index as f64, row.speed_up().log2().clamp(OCTAVES.0, OCTAVES.1));
        let colour = if end < 0.0 { LOSS } else { WIN };
        let plot = chart.plotting_area();
        plot.draw(&Rectangle::new([(0.0, top + 0.15), (end, top + 0.85)], colour.filled()))?;
        let name = Text::new(row.workload.clone(), (-4, 0), text(HPos::Right));
        plot.draw(&(EmptyElement::at((OCTAVES.0, top + 0.5)) + name))?;
        let figure = Text::new(format!("{:.2}", row.speed_up()), (3, 0), text(HPos::Left));
        plot.draw(&(EmptyElement::at((end.max(0.0), top + 0.5)) + figure))?;
    }
    Ok(())
}
