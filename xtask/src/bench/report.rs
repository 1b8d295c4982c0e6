//! Writes the figures as Markdown.

use std::{fs, thread};

use super::{REFERENCE, Row};

struct Column {
    title: &'static str,
    decimals: usize,
    /// For tercet (0) or llc (1).
    figure: fn(&Row, usize) -> f64,
}

const fn column(title: &'static str, decimals: usize, figure: fn(&Row, usize) -> f64) -> Column {
    Column { title, decimals, figure }
}

const COSTS: &[Column] = &[
    column("CPU, ms", 0, |row, side| row.costs[side].cpu.as_secs_f64() * 1e3),
    column("wall, ms", 0, |row, side| row.costs[side].wall.as_secs_f64() * 1e3),
    column("peak memory, MiB", 0, |row, side| row.costs[side].peak_bytes as f64 / 1048576.0),
    column("CPU ns per IR instruction", 0, |row, side| {
        row.costs[side].cpu.as_nanos() as f64 / row.ir_instructions as f64
    }),
];

const QUALITIES: &[Column] = &[
    column("executed instructions, millions", 1, |row, side| row.qualities[side].executed as f64 / 1e6),
    column("code, KiB", 1, |row, side| row.qualities[side].code_bytes as f64 / 1024.0),
];

pub fn heading(rounds: u32) -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or("an unnamed processor", |(_, model)| model);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    format!(
        "Measured on {model}, {cores} cores; rounds: {rounds}. A cell gives tercet / {REFERENCE}, then their ratio.\n"
    )
}

pub fn tables(level: &str, rows: &[Row]) -> String {
    format!(
        "\n### Compiling at {level}\n\n{}\n### The code from {level}\n\n{}",
        table(COSTS, rows),
        table(QUALITIES, rows)
    )
}

fn table(columns: &[Column], rows: &[Row]) -> String {
    let line = |first: &str, cell: &dyn Fn(&Column) -> String| {
        format!("| {first} | {} |\n", columns.iter().map(cell).collect::<Vec<_>>().join(" | "))
    };
    let mut text =
        line("program | IR instructions", &|column| column.title.into()) + &line("--- | ---:", &|_| "---:".into());
    for row in rows {
        text += &line(&format!("{} | {}", row.name, row.ir_instructions), &|&Column { decimals, figure, .. }| {
            let (ours, theirs) = (figure(row, 0), figure(row, 1));
            format!("{ours:.decimals$} / {theirs:.decimals$} ({})", ratio(ours / theirs))
        });
    }
    text + &line("geometric mean | ", &|column| {
        let logarithms = rows.iter().map(|row| ((column.figure)(row, 0) / (column.figure)(row, 1)).ln());
        ratio((logarithms.sum::<f64>() / rows.len() as f64).exp())
    })
}

pub fn ratio(ratio: f64) -> String {
    if ratio < 0.5 { format!("1/{:.1}", ratio.recip()) } else { format!("{ratio:.2}") }
}
