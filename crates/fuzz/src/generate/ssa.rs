//! Variables that may be assigned anywhere. Each block starts with a phi for every one, and those that choose between
//! equal values are dropped at the end. So values are also read far from where they were made.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::builder::{Builder, Function, Value};

#[derive(Clone)]
pub struct Variable {
    pub value: Value,
    /// Whether it is computed only from others of its kind.
    pub is_uniform: bool,
    /// A loop's counter is not.
    pub is_assignable: bool,
}

#[derive(Default)]
pub struct Flow {
    pub variables: Vec<Variable>,
    /// By the label that they lead to: the block that each leaves, and the variables' values there.
    edges: FxHashMap<String, Vec<(String, Vec<String>)>>,
    phis: Vec<(String, Vec<Value>)>,
}

impl Builder<'_> {
    /// Ends the block with a terminator that has these targets.
    pub fn leave(&mut self, terminator: String, targets: &[&str]) {
        self.line(terminator);
        let flow = &mut self.f.flow;
        for &target in targets {
            let values = flow.variables.iter().map(|variable| variable.value.name.clone()).collect();
            flow.edges.entry(target.into()).or_default().push((self.f.block.clone(), values));
        }
    }

    pub fn jump(&mut self, to: &str) {
        self.leave(format!("br label %{to}"), &[to]);
    }

    pub fn fork(&mut self, condition: &Value, yes: &str, no: &str) {
        let weights = self.pick(&["1, i32 2000", "2000, i32 1"]);
        let profile = if self.style.is_lopsided || self.one_in(6) {
            format!(", !prof !{{!\"branch_weights\", i32 {weights}}}")
        } else {
            String::new()
        };
        self.leave(format!("br {condition}, label %{yes}, label %{no}{profile}"), &[yes, no]);
    }

    /// Starts a block that only the first `live` values dominate.
    pub fn enter(&mut self, label: &str, live: usize) {
        self.start_block(label);
        self.f.live.truncate(live);
        let flow = &mut self.f.flow;
        for (index, variable) in flow.variables.iter_mut().enumerate() {
            variable.value.name = format!("%{label}.{index}");
        }
        flow.phis.push((label.into(), flow.variables.iter().map(|variable| variable.value.clone()).collect()));
    }
}

type Names<'a> = FxHashMap<&'a str, &'a str>;

fn resolve<'a>(names: &Names<'a>, mut name: &'a str) -> &'a str {
    while let Some(other) = names.get(name) {
        name = other;
    }
    name
}

impl Function {
    /// The blocks with their phis. `keeps` is asked about each block's needless ones.
    pub fn text(&self, mut keeps: impl FnMut() -> bool) -> String {
        let (flow, mut names) = (&self.flow, Names::default());
        let pruned: Vec<_> = flow.phis.iter().filter(|_| !keeps()).collect();
        let mut count = usize::MAX;
        while count != names.len() {
            count = names.len();
            for (label, phis) in &pruned {
                let edges = &flow.edges[label];
                for (index, phi) in phis.iter().enumerate() {
                    let inputs = edges.iter().map(|edge| resolve(&names, &edge.1[index]));
                    let mut others = inputs.filter(|&input| input != phi.name);
                    if let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) {
                        names.insert(&phi.name, only);
                    }
                }
            }
        }
        let (mut text, mut blocks) = (format!("entry:\n{}", self.entry), flow.phis.iter().peekable());
        for line in self.body.split_inclusive('\n') {
            let mut rest = line;
            while let Some(start) = rest.find('%').filter(|_| !names.is_empty()) {
                let end = start + rest[start..].find([' ', ',', ')', '(', '\n']).unwrap_or(0);
                text.extend([&rest[..start], resolve(&names, &rest[start..end])]);
                rest = &rest[end..];
            }
            text += rest;
            let Some((label, phis)) = blocks.next_if(|block| line.strip_suffix(":\n") == Some(&block.0)) else {
                continue;
            };
            for (index, phi) in phis.iter().enumerate().filter(|(_, phi)| !names.contains_key(&*phi.name)) {
                let input =
                    |edge: &(String, Vec<String>)| format!("[{}, %{}]", resolve(&names, &edge.1[index]), edge.0);
                let inputs: Vec<_> = flow.edges[label].iter().map(input).collect();
                writeln!(text, "  {} = phi {} {}", phi.name, phi.ty, inputs.join(", ")).unwrap();
            }
        }
        text
    }
}
