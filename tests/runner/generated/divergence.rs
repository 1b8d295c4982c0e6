//! A random graph of blocks for a GPU's lanes to part ways in. Some variables start the same in all rows and only meet
//! each other, so branches and values are uniform until control flow mixes them. The variables are allocas, and `opt`
//! makes the phis, so that values are also read far from where they were made.

use super::builder::{Builder, Value};
use super::types::int;

/// How many backward branches a run may take.
const FUEL: u32 = 12;
const SHARED: usize = 3;

struct Graph {
    blocks: usize,
    variables: usize,
    /// Whether backward branches go only to the headers of properly nested loops.
    is_structured: bool,
}

fn load(b: &mut Builder, variable: usize) -> Value {
    b.emit(int(32), format!("load i32, ptr %x{variable}"))
}

fn condition(b: &mut Builder, graph: &Graph) -> String {
    let flag = b.rng.usize(..2);
    if b.one_in(5) {
        return b.untyped(format!("load i1, ptr %flag{flag}"));
    }
    let variable = if b.one_in(3) { b.rng.usize(..SHARED) } else { b.rng.usize(..graph.variables) };
    let (value, bit) = (load(b, variable), 1 << b.rng.u32(..5));
    let (masked, predicate) = (b.emit(int(32), format!("and {value}, {bit}")), b.pick(&["eq", "ne"]));
    let holds = b.untyped(format!("icmp {predicate} {masked}, 0"));
    if b.one_in(3) {
        b.line(format!("store i1 {holds}, ptr %flag{flag}"));
    }
    holds
}

fn work(b: &mut Builder, graph: &Graph, block: usize) {
    for _ in 0..b.rng.usize(..4) {
        let to = b.rng.usize(..graph.variables);
        let from = b.rng.usize(..if to < SHARED { SHARED } else { graph.variables });
        let (left, right, number) = (load(b, to), load(b, from), b.rng.u32(1..100));
        let mixed = match b.rng.u32(..4) {
            0 => format!("add i32 {number}, 0"),
            1 => format!("add {right}, {number}"),
            2 => format!("mul {left}, {}", 2 * number + 1),
            _ => format!("sub {left}, {}", right.name),
        };
        let mixed = b.untyped(mixed);
        b.line(format!("store i32 {mixed}, ptr %x{to}"));
    }
    // A count in memory shows a block that runs for the wrong lanes, even if nothing reads its results.
    if b.one_in(2) {
        let address = b.offset("%out", 4 * block as i64);
        let old = b.untyped(format!("load i32, ptr {address}"));
        let new = b.untyped(format!("add i32 {old}, 1"));
        b.line(format!("store i32 {new}, ptr {address}"));
    }
}

fn leave(b: &mut Builder, graph: &Graph, block: usize, headers: &mut Vec<usize>) {
    let ahead =
        |b: &mut Builder| if b.one_in(2) { block + 1 } else { b.rng.usize(block + 1..=(block + 5).min(graph.blocks)) };
    let (first, second) = (ahead(b), ahead(b));
    match b.rng.u32(..12) {
        0 => b.line(format!("br label %b{first}")),
        1 => {
            let holds = condition(b, graph);
            b.line(format!("br i1 {holds}, label %early, label %b{}", block + 1));
        }
        2 => {
            let variable = b.rng.usize(..graph.variables);
            let value = load(b, variable);
            let key = b.untyped(format!("and {value}, 3"));
            b.line(format!(
                "switch i32 {key}, label %b{} [ i32 0, label %b{first} i32 2, label %b{second} ]",
                block + 1
            ));
        }
        3..=5 => {
            let back = if graph.is_structured { headers.pop().unwrap_or(block) } else { b.rng.usize(..=block) };
            // Fuel of its own keeps a loop uniform, whatever the lanes have done before.
            let tank = if b.one_in(2) { format!("%fuel{block}") } else { "%fuel".into() };
            let fuel = b.untyped(format!("load i32, ptr {tank}"));
            let less = b.untyped(format!("add i32 {fuel}, -1"));
            b.line(format!("store i32 {less}, ptr {tank}"));
            let mut again = b.untyped(format!("icmp sgt i32 {fuel}, 0"));
            if b.one_in(2) {
                let holds = condition(b, graph);
                again = b.untyped(format!("and i1 {again}, {holds}"));
            }
            b.line(format!("br i1 {again}, label %b{back}, label %b{first}"));
        }
        _ => {
            let (holds, mut targets) = (condition(b, graph), [block + 1, second]);
            b.rng.shuffle(&mut targets);
            b.line(format!("br i1 {holds}, label %b{}, label %b{}", targets[0], targets[1]));
        }
    }
}

pub fn case(b: &mut Builder) {
    let graph = Graph { blocks: b.rng.usize(2..24), variables: b.pick(&[4, 6, 10]), is_structured: b.one_in(2) };
    let mut initial = vec![("%fuel".to_owned(), format!("i32 {FUEL}"))];
    initial.extend((0..graph.blocks).map(|block| (format!("%fuel{block}"), "i32 3".into())));
    initial.extend((0..2).map(|flag| (format!("%flag{flag}"), format!("i1 {flag}"))));
    for variable in 0..graph.variables {
        let value = if variable < SHARED { format!("i32 {}", b.rng.u32(..64)) } else { b.input(int(32)).to_string() };
        initial.push((format!("%x{variable}"), value));
    }
    for (name, value) in initial {
        b.line(format!("{name} = alloca {}", value.split(' ').next().unwrap()));
        b.line(format!("store {value}, ptr {name}"));
    }
    b.line("br label %b0".into());
    let mut headers = Vec::new();
    for block in 0..graph.blocks {
        b.start_block(&format!("b{block}"));
        headers.extend(b.one_in(3).then_some(block));
        work(b, &graph, block);
        leave(b, &graph, block, &mut headers);
    }
    b.start_block("early");
    let last = load(b, 0);
    b.output(&last);
    b.line("ret void".into());
    b.start_block(&format!("b{}", graph.blocks));
    for variable in 0..graph.variables {
        let value = load(b, variable);
        b.output(&value);
    }
    let flag = b.emit(int(1), "load i1, ptr %flag0".into());
    b.output(&flag);
}
