//! The benchmark's table and plot.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use crate::scale::Asker;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Milliseconds,
    Seconds,
    PerSecond,
    Share,
    Megabytes,
}

/// One system's figures at one size, in the order of measuring.
#[derive(Default)]
pub struct Sheet(Vec<(String, Unit, f64)>);

impl Sheet {
    pub fn note(&mut self, name: impl Into<String>, unit: Unit, value: f64) {
        let name = name.into();
        eprintln!("  {name}: {}", written(unit, value));
        self.0.push((name, unit, value));
    }

    fn get(&self, name: &str) -> Option<f64> {
        self.0.iter().find(|(known, ..)| known == name).map(|&(.., value)| value)
    }
}

pub struct Figures {
    messages: usize,
    pub stemma: Sheet,
    pub baseline: Sheet,
}

impl Figures {
    pub fn new(messages: usize) -> Self {
        Self { messages, stemma: Sheet::default(), baseline: Sheet::default() }
    }
}

pub fn median_recall(asker: Asker) -> String {
    format!("Recall, sees {}, p50", asker.share())
}

fn written(unit: Unit, value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&bound| value < bound).count();
    match unit {
        Unit::Milliseconds => format!("{value:.decimals$} ms"),
        Unit::Seconds => format!("{value:.decimals$} s"),
        Unit::PerSecond => format!("{value:.0}/s"),
        Unit::Share => format!("{value:.2}"),
        Unit::Megabytes => format!("{value:.0} MB"),
    }
}

/// In Markdown. A cell is Stemma's figure, the baseline's, and how many times better the first is.
pub fn table(sizes: &[Figures]) -> String {
    let mut rows: Vec<(&str, Unit)> = Vec::new();
    for (name, unit, _) in sizes.iter().flat_map(|size| size.stemma.0.iter().chain(&size.baseline.0)) {
        if !rows.contains(&(name, *unit)) {
            rows.push((name, *unit));
        }
    }
    let heads: String = sizes.iter().map(|size| format!(" {}: Stemma | PostgreSQL | ratio |", size.messages)).collect();
    let mut table = format!("| Messages |{heads}\n|---|{}\n", "--:|".repeat(3 * sizes.len()));
    for (name, unit) in rows {
        table += &format!("| {name} |");
        for size in sizes {
            let (ours, theirs) = (size.stemma.get(name), size.baseline.get(name));
            let ratio = ours.zip(theirs).and_then(|(ours, theirs)| match unit {
                Unit::PerSecond => Some(ours / theirs),
                Unit::Milliseconds | Unit::Seconds => Some(theirs / ours),
                Unit::Share | Unit::Megabytes => None,
            });
            let [ours, theirs] = [ours, theirs].map(|it| it.map(|value| written(unit, value)).unwrap_or_default());
            table += &format!(" {ours} | {theirs} | {} |", ratio.map(|it| format!("{it:.1}×")).unwrap_or_default());
        }
        table.push('\n');
    }
    table
}

/// Median recall time against size, for each asker and system.
pub fn plot(sizes: &[Figures], path: &Path) -> Result<()> {
    let canvas = SVGBackend::new(path, (900, 320)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let largest = sizes.iter().map(|size| size.messages).max().unwrap_or_default() as f64;
    for (asker, panel) in Asker::ALL.into_iter().zip(canvas.split_evenly((1, 3))) {
        let mut chart = ChartBuilder::on(&panel)
            .caption(format!("Median recall, reader sees {}", asker.share()), ("sans-serif", 17))
            .margin(14)
            .x_label_area_size(36)
            .y_label_area_size(48)
            .build_cartesian_2d((8e3..largest * 1.25).log_scale(), (0.1..1e3).log_scale())?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).x_labels(3).y_labels(5).x_desc("messages").y_desc("milliseconds");
        mesh.x_label_formatter(&|count| format!("{count:.0}")).y_label_formatter(&|ms| ms.to_string()).draw()?;
        let name = median_recall(asker);
        for (system, is_ours, colour) in
            [("Stemma", true, RGBColor(15, 118, 110)), ("PostgreSQL", false, RGBColor(180, 83, 9))]
        {
            let point = |size: &Figures| {
                Some((size.messages as f64, if is_ours { &size.stemma } else { &size.baseline }.get(&name)?))
            };
            let line = LineSeries::new(sizes.iter().filter_map(point), colour.filled().stroke_width(2)).point_size(3);
            let key = move |(x, y)| PathElement::new([(x, y), (x + 16, y)], colour.stroke_width(2));
            chart.draw_series(line)?.label(system).legend(key);
        }
        chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft).draw()?;
    }
    Ok(canvas.present()?)
}
