//! Draws compile time against code quality, as SVG.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::programs::Program;
use super::{Row, cache, measure};

/// Beside those at -O2: the compiler's side and its flags.
const OTHERS: [(usize, &[&str]); 3] = [(0, &["-O0"]), (1, &["-O0"]), (1, &["-O2", "-global-isel"])];
const NAMES: [&str; 2] = ["tercet", "llc"];
const COLOURS: [&str; 2] = ["#c2410c", "#475569"];
/// The plot's left, top, width and height.
const PLOT: [f64; 4] = [70.0, 20.0, 540.0, 260.0];
/// The axes span this many halvings of llc's time, and up to this many times its instructions.
const HALVINGS: f64 = 8.0;
const MOST_EXECUTED: f64 = 3.5;

/// Both figures are relative to llc's at -O2.
fn place(time: f64, executed: f64) -> (f64, f64) {
    let [left, top, width, height] = PLOT;
    (
        left + width * (time.log2() + HALVINGS - 1.0) / HALVINGS,
        top + height * (MOST_EXECUTED - executed) / (MOST_EXECUTED - 0.5),
    )
}

fn mean(ratios: &[[f64; 2]], index: usize) -> f64 {
    (ratios.iter().map(|ratio| ratio[index].ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// `rows` are the programs' at -O2, whose bitcode the other settings get too.
pub fn draw(programs: &[&Program], rows: &[Row], compilers: &[PathBuf; 2]) -> Result<String> {
    let relative = |row: &Row, cost: measure::Cost, executed: u64| {
        [cost.cpu.div_duration_f64(row.costs[1].cpu), executed as f64 / row.qualities[1].executed as f64]
    };
    let measured =
        |side: usize| rows.iter().map(|row| relative(row, row.costs[side], row.qualities[side].executed)).collect();
    let mut points: Vec<(usize, &[&str], Vec<_>)> = vec![(0, &["-O2"], measured(0)), (1, &["-O2"], measured(1))];
    for (side, flags) in OTHERS {
        eprintln!("Measuring {} {} for the chart", NAMES[side], flags.join(" "));
        let ratios = programs.iter().zip(rows).map(|(program, row)| {
            let (modules, folder) = (program.modules("-O2")?, cache(NAMES[side])?);
            let cost = measure::compile(&compilers[side], flags, &modules, &folder)?;
            Ok(relative(row, cost, measure::execute(&modules, &folder)?.quality.executed))
        });
        points.push((side, flags, ratios.collect::<Result<_>>()?));
    }
    let mut svg = axes()?;
    for (side, flags, ratios) in points {
        let ((x, y), colour) = (place(mean(&ratios, 0), mean(&ratios, 1)), COLOURS[side]);
        // llc's two points at -O2 lie close together.
        let label_y = if flags.len() > 1 { y - 12.0 } else { y + 20.0 };
        writeln!(svg, r#"<circle cx="{x:.0}" cy="{y:.0}" r="5" fill="{colour}"/>"#)?;
        writeln!(
            svg,
            r#"<text x="{x:.0}" y="{label_y:.0}" fill="{colour}">{} {}</text>"#,
            NAMES[side],
            flags.join(" ")
        )?;
    }
    Ok(svg + "</svg>\n")
}

fn axes() -> Result<String> {
    let [left, top, width, height] = PLOT;
    let mut svg = String::from(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 640 330\" font-family=\"sans-serif\" font-size=\"13\" \
         text-anchor=\"middle\">\n<rect width=\"640\" height=\"330\" fill=\"white\"/>\n",
    );
    for (divisor, label) in [(1.0, "1"), (4.0, "1/4"), (16.0, "1/16"), (64.0, "1/64")] {
        let x = place(1.0 / divisor, 1.0).0;
        writeln!(
            svg,
            r##"<path d="M{x:.0} {top}v{height}" stroke="#e2e8f0"/><text x="{x:.0}" y="298">{label}</text>"##
        )?;
    }
    for executed in [1.0, 2.0, 3.0] {
        let y = place(1.0, executed).1;
        writeln!(
            svg,
            r##"<path d="M{left} {y:.0}h{width}" stroke="#e2e8f0"/><text x="55" y="{:.0}">{executed}</text>"##,
            y + 4.0
        )?;
    }
    svg += "<text x=\"340\" y=\"320\">CPU time to compile, relative to llc -O2</text>\n";
    Ok(svg + "<text transform=\"translate(25 150) rotate(-90)\">executed instructions, relative to llc -O2</text>\n")
}
