//! The report of `--resources`, as a table or as JSON.

use std::fmt::Write;

use tercet::{KernelResources, OccupancyLimit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    Table,
    Json,
}

fn limit(kernel: &KernelResources) -> &'static str {
    match kernel.limited_by {
        OccupancyLimit::Vgprs => "vgprs",
        OccupancyLimit::Sgprs => "sgprs",
        OccupancyLimit::Lds => "lds",
        _ => "hardware",
    }
}

fn numbers(kernel: &KernelResources) -> [(&'static str, u64); 8] {
    [
        ("vgprs", kernel.vgprs.into()),
        ("agprs", kernel.agprs.into()),
        ("sgprs", kernel.sgprs.into()),
        ("vgpr_spills", kernel.vgpr_spills.into()),
        ("sgpr_spills", kernel.sgpr_spills.into()),
        ("lds_bytes", kernel.lds_bytes.into()),
        ("scratch_bytes", kernel.scratch_bytes),
        ("occupancy", kernel.occupancy.into()),
    ]
}

impl Report {
    pub fn of(self, kernels: &[KernelResources]) -> String {
        match self {
            Self::Table => table(kernels),
            Self::Json => format!("{{\"kernels\": [{}]}}\n", kernels.iter().map(json).collect::<Vec<_>>().join(", ")),
        }
    }
}

/// The name comes last, since it may be long.
fn table(kernels: &[KernelResources]) -> String {
    let mut text = numbers(&KernelResources::default()).map(|column| column.0).join("  ") + "  limited_by  kernel\n";
    for kernel in kernels {
        for (heading, value) in numbers(kernel) {
            let more = if heading == "scratch_bytes" && kernel.dynamic_stack { "+" } else { "" };
            let _ = write!(text, "{:>1$}  ", format!("{value}{more}"), heading.len());
        }
        let _ = writeln!(text, "{:10}  {}", limit(kernel), kernel.name.escape_debug());
    }
    text
}

fn json(kernel: &KernelResources) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' | ..' ' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.into(),
    };
    let mut text = format!("{{\"name\": \"{}\"", kernel.name.chars().map(escape).collect::<String>());
    numbers(kernel).iter().for_each(|(key, value)| _ = write!(text, ", \"{key}\": {value}"));
    text + &format!(", \"dynamic_stack\": {}, \"limited_by\": \"{}\"}}", kernel.dynamic_stack, limit(kernel))
}
