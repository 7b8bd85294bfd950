//! A study's results as an SVG chart: lines if only the number of clients varies, and otherwise bars.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::results::{Outcome, Results, Spread, Summary, figure};
use crate::sweep::Case;
use crate::workload::counted;

/// From Okabe and Ito's palette, whose colours stay apart under colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
];
const INK: RGBColor = RGBColor(40, 40, 40);
const GRID: RGBColor = RGBColor(228, 228, 228);

// Sizes in pixels.
const WIDTH: i32 = 800;
const MARGIN: i32 = 20;
/// Above the plot: the title, the conditions and the legend.
const HEADING: i32 = 92;
/// Below it: the axis.
const FOOT: i32 = 52;
const LINES_HEIGHT: i32 = 300;
const BAR: i32 = 18;
const FONT: i32 = 16;
/// The fonts are the viewer's, so the width of text can only be estimated.
const CHARACTER: i32 = 7;
const WHISKER: i32 = 3;

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Point = (i32, i32);

#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Absolute,
    Ratio,
}

struct Series<'a> {
    label: &'a str,
    colour: RGBColor,
    /// One for each case.
    values: Vec<Spread>,
}

struct Chart<'a> {
    cases: Vec<Case>,
    series: Vec<Series<'a>>,
    /// What the values are, with their unit.
    axis: String,
    is_ratio: bool,
}

pub fn draw(results: &Results, quantity: Quantity) -> Result<String> {
    let chart = Chart::new(results, quantity == Quantity::Ratio);
    let words: Vec<_> = chart.cases.iter().map(Case::words).collect();
    let is_common = |word: &String| words.iter().all(|case| case.contains(word));
    let own_words = |case: &[String]| case.iter().filter(|it| !is_common(it)).cloned().collect::<Vec<_>>();
    let labels: Vec<_> = words.iter().map(|case| own_words(case).join(", ")).collect();

    let mut conditions: Vec<_> = words[0].iter().filter(|word| is_common(word)).cloned().collect();
    // Of another server's machine nothing is known.
    if results.servers.iter().any(|server| server.throwaway) {
        conditions.push(counted(results.cores, "core"));
    }
    if results.rounds > 1 {
        conditions.push(format!("median and range of {} rounds", results.rounds));
    }
    let but_clients = |case: &Case| Case { clients: 0, ..*case }.words();
    let is_curve = chart.cases.len() > 2
        && chart.cases.is_sorted_by_key(|case| case.clients)
        && chart.cases.iter().all(|case| but_clients(case) == but_clients(&chart.cases[0]));
    let height =
        if is_curve { LINES_HEIGHT } else { labels.len() as i32 * (chart.series.len() as i32 + 1) * BAR };

    let mut svg = String::new();
    {
        let size = (WIDTH as u32, (HEADING + height + FOOT) as u32);
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        canvas.fill(&WHITE)?;
        chart.heading(&canvas, results.title, &conditions.join(", "))?;
        if is_curve { chart.lines(&canvas) } else { chart.bars(&canvas, &labels) }?;
        canvas.present()?;
    }
    Ok(svg)
}

impl<'a> Chart<'a> {
    fn new(results: &Results<'a>, is_ratio: bool) -> Self {
        let is_latency = results.cases.iter().any(|outcome| outcome.case.rate.is_some());
        let (axis, value): (String, fn(&Summary) -> Option<Spread>) = match (is_latency, is_ratio) {
            (false, false) => ("Transactions per second".into(), |it| Some(it.tps)),
            (true, false) => ("99th percentile of latency, ms".into(), |it| Some(it.p99_ms)),
            (false, true) => (format!("Throughput relative to {}", results.baseline), |it| it.tps_ratio),
            (true, true) => (format!("p99 latency relative to {}", results.baseline), |it| it.p99_ratio),
        };
        let series = results.servers.iter().zip(COLOURS).enumerate().map(|(index, (server, colour))| {
            let value = |outcome: &Outcome| value(&outcome.results[index]).unwrap_or_default();
            Series { label: server.label, colour, values: results.cases.iter().map(value).collect() }
        });
        let series = series.filter(|series| !is_ratio || series.label != results.baseline).collect();
        Self { cases: results.cases.iter().map(|outcome| outcome.case).collect(), series, axis, is_ratio }
    }

    /// The end of the axis of values, with room for the figures that are written beside them.
    fn limit(&self) -> f64 {
        let values = self.series.iter().flat_map(|series| &series.values);
        values.map(|value| value.max).fold(if self.is_ratio { 1.0 } else { 0.001 }, f64::max) * 1.12
    }

    fn heading(&self, canvas: &Canvas, title: &str, conditions: &str) -> Result<()> {
        let bold = ("sans-serif", FONT + 6, FontStyle::Bold).into_font().color(&INK);
        canvas.draw_text(title, &bold.pos(Pos::new(HPos::Left, VPos::Center)), (MARGIN, 22))?;
        write(canvas, conditions, (MARGIN, 45), HPos::Left)?;
        let mut x = MARGIN;
        for Series { label, colour, .. } in &self.series {
            canvas.draw(&Rectangle::new([(x, 65), (x + 12, 77)], colour.filled()))?;
            write(canvas, label, (x + 18, 71), HPos::Left)?;
            x += width(label) + 40;
        }
        Ok(())
    }

    fn lines(&self, canvas: &Canvas) -> Result<()> {
        let places: Vec<_> = self.cases.iter().map(|case| f64::from(case.clients).log2()).collect();
        let (first, last) = (places[0], places[places.len() - 1]);
        let (left, right) = (first - (last - first) * 0.05, last + (last - first) * 0.05);
        let mut plot = ChartBuilder::on(canvas)
            .margin_top(HEADING)
            .margin_left(MARGIN / 2)
            .margin_right(MARGIN)
            .margin_bottom(FOOT)
            .y_label_area_size(80)
            .build_cartesian_2d(left..right, 0.0..self.limit())?;
        plot.configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .axis_style(GRID)
            .label_style(font())
            .y_labels(8)
            .y_label_formatter(&|&value| tick(value))
            .y_desc(&self.axis)
            .draw()?;
        let at = |x, y| plot.backend_coord(&(x, y));
        if self.is_ratio {
            canvas.draw(&PathElement::new([at(left, 1.0), at(right, 1.0)], INK))?;
        }
        let (middle, base) = at(left.midpoint(right), 0.0);
        write(canvas, "Clients (logarithmic scale)", (middle, base + 36), HPos::Center)?;
        for (case, &x) in self.cases.iter().zip(&places) {
            write(canvas, &tick(case.clients.into()), (at(x, 0.0).0, base + 14), HPos::Center)?;
        }
        for Series { colour, values, .. } in &self.series {
            let points: Vec<_> = places.iter().zip(values).map(|(&x, value)| at(x, value.median)).collect();
            canvas.draw(&PathElement::new(points, colour.stroke_width(2)))?;
            for (&x, value) in places.iter().zip(values) {
                canvas.draw(&Circle::new(at(x, value.median), 4, colour.filled()))?;
                whiskers(canvas, at(x, value.min), at(x, value.max), *colour)?;
            }
        }
        Ok(())
    }

    fn bars(&self, canvas: &Canvas, labels: &[String]) -> Result<()> {
        let indent = MARGIN + labels.iter().map(|label| width(label)).max().unwrap_or(0).min(WIDTH / 2);
        let mut plot = ChartBuilder::on(canvas)
            .margin_top(HEADING)
            .margin_left(indent)
            .margin_right(MARGIN * 2)
            .margin_bottom(MARGIN / 2)
            .x_label_area_size(FOOT - MARGIN / 2)
            .build_cartesian_2d(0.0..self.limit(), 0.0..1.0)?;
        plot.configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .axis_style(GRID)
            .label_style(font())
            .x_labels(8)
            .x_label_formatter(&|&value| tick(value))
            .x_desc(&self.axis)
            .draw()?;
        let x = |value| plot.backend_coord(&(value, 0.0)).0;
        let group = (self.series.len() as i32 + 1) * BAR;
        if self.is_ratio {
            canvas.draw(&PathElement::new([(x(1.0), HEADING), plot.backend_coord(&(1.0, 0.0))], INK))?;
        }
        for (case, label) in labels.iter().enumerate() {
            let top = HEADING + case as i32 * group;
            write(canvas, label, (indent - 8, top + group / 2), HPos::Right)?;
            for (place, Series { colour, values, .. }) in (1..).zip(&self.series) {
                let (Spread { median, min, max }, y) = (values[case], top + place * BAR);
                let corners = [(x(0.0), y - BAR / 2 + 1), (x(median), y + BAR / 2 - 1)];
                canvas.draw(&Rectangle::new(corners, colour.filled()))?;
                whiskers(canvas, (x(min), y), (x(max), y), INK)?;
                // A ratio's figure keeps clear of the line at 1.
                let (end, unit) = if self.is_ratio { (max.max(1.0), "×") } else { (max, "") };
                write(canvas, &(figure(median) + unit), (x(end) + 6, y), HPos::Left)?;
            }
        }
        Ok(())
    }
}

fn font() -> TextStyle<'static> {
    ("sans-serif", FONT).into_font().color(&INK)
}

fn write(canvas: &Canvas, text: &str, at: Point, anchor: HPos) -> Result<()> {
    Ok(canvas.draw_text(text, &font().pos(Pos::new(anchor, VPos::Center)), at)?)
}

fn width(text: &str) -> i32 {
    text.chars().count() as i32 * CHARACTER
}

/// Without the zeros that end a fraction.
fn tick(value: f64) -> String {
    let text = figure(value);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// An error bar, which is upright or level.
fn whiskers(canvas: &Canvas, from: Point, to: Point, colour: RGBColor) -> Result<()> {
    let (dx, dy) = if from.0 == to.0 { (WHISKER, 0) } else { (0, WHISKER) };
    let cap = |(x, y): Point| [(x, y), (x - dx, y - dy), (x + dx, y + dy), (x, y)];
    if from != to {
        canvas.draw(&PathElement::new([cap(from), cap(to)].concat(), colour))?;
    }
    Ok(())
}
