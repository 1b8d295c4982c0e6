//! The report of `--resources`, as a table or as JSON.

use std::fmt::Write;

use tercet::KernelResources;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    Table,
    Json,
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
    let headings: Vec<_> = KernelResources::default().counts().map(|column| column.0).collect();
    let mut text = headings.join("  ") + "  limited_by  kernel\n";
    for kernel in kernels {
        for (heading, value) in kernel.counts() {
            let more = if heading == "scratch_bytes" && kernel.dynamic_stack { "+" } else { "" };
            let _ = write!(text, "{:>1$}  ", format!("{value}{more}"), heading.len());
        }
        let _ = writeln!(text, "{:10}  {}", kernel.limited_by.name(), kernel.name.escape_debug());
    }
    text
}

fn json(kernel: &KernelResources) -> String {
    let mut text = format!("{{\"name\": {}", serde_json::Value::from(&*kernel.name));
    kernel.counts().for_each(|(key, value)| _ = write!(text, ", \"{key}\": {value}"));
    text + &format!(", \"dynamic_stack\": {}, \"limited_by\": \"{}\"}}", kernel.dynamic_stack, kernel.limited_by.name())
}
