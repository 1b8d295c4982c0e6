//! A random graph of blocks, irreducible as often as not, that carries many values through loops and calls.

use std::fmt::Write;
use std::mem;

use super::builder::{Builder, Value};
use super::types::{Type, float, int};

const TYPES: &[Type] = &[
    int(64),
    int(64),
    int(64),
    int(32),
    int(32),
    int(32),
    int(8),
    int(16),
    int(1),
    int(128),
    float(64),
    float(64),
    float(32),
    Type { is_float: false, bits: 32, lanes: Some(4) },
    Type { is_float: false, bits: 8, lanes: Some(8) },
    Type { is_float: true, bits: 64, lanes: Some(2) },
];

/// How many backward branches a run may take.
const FUEL: i128 = 30;

/// The way out of one block into another, with the variables and, last, the fuel.
struct Edge {
    from: String,
    to: usize,
    state: Vec<Value>,
}

pub fn case(b: &mut Builder) {
    let (variables, blocks) = (b.pick(&[3usize, 8, 20, 30, 44]), b.rng.usize(3..12));
    // The first is an integer to branch on.
    let types: Vec<_> = (0..variables).map(|number| if number == 0 { int(32) } else { b.pick(TYPES) }).collect();
    let mut initial: Vec<_> = types.iter().map(|&ty| b.input(ty)).collect();
    // Some never change, so they live throughout without phis.
    let changing = b.rng.usize(variables.div_ceil(2)..=variables);
    let fixed = initial.split_off(changing);
    initial.push(b.number(int(32), FUEL));
    b.line("br label %b0".into());
    let mut edges = vec![Edge { from: b.block.clone(), to: 0, state: initial.clone() }];

    let phis = |block: usize| -> Vec<Value> {
        initial
            .iter()
            .enumerate()
            .map(|(index, value)| Value { ty: value.ty, name: format!("%b{block}.{index}") })
            .collect()
    };
    for block in 0..blocks {
        b.start_block(&format!("b{block}"));
        let mut state = phis(block);
        b.live = [&state[..], &fixed].concat();
        for _ in 0..b.rng.u32(..8) {
            update(b, &mut state[..changing]);
        }
        leave(b, block, blocks, state, &mut edges);
    }
    b.start_block(&format!("b{blocks}"));
    phis(blocks).iter().chain(&fixed).for_each(|value| b.output(value));

    for block in 0..=blocks {
        let mut text = format!("\nb{block}:\n");
        let label = text.clone();
        for (index, phi) in phis(block).iter().enumerate() {
            let incoming = edges.iter().filter(|edge| edge.to == block);
            let incoming: Vec<_> =
                incoming.map(|edge| format!("[{}, %{}]", edge.state[index].name, edge.from)).collect();
            writeln!(text, "  {} = phi {} {}", phi.name, phi.ty, incoming.join(", ")).unwrap();
        }
        b.body = b.body.replacen(&label, &text, 1);
    }
}

fn update(b: &mut Builder, state: &mut [Value]) {
    let index = if b.one_in(5) { 0 } else { b.rng.usize(..state.len()) };
    let old = state[index].clone();
    state[index] = match b.rng.u32(..8) {
        0 | 1 => {
            let alike: Vec<_> = (0..state.len()).filter(|&other| state[other].ty == old.ty).collect();
            mem::replace(&mut state[b.pick(&alike)], old)
        }
        2 => call(b, &old),
        3 if b.one_in(3) => b.constant(old.ty),
        3..6 if [8, 16, 32, 64].map(int).contains(&old.ty) => {
            let new = b.idiom(&old);
            b.resize(&new, old.ty.bits)
        }
        _ => operation(b, &old),
    };
    b.live.push(state[index].clone());
}

fn operation(b: &mut Builder, x: &Value) -> Value {
    if x.ty.is_float { b.float_operation(x) } else { b.arithmetic(x) }
}

/// Calls a new function, which makes its result from all of its arguments that have the result's type.
fn call(b: &mut Builder, x: &Value) -> Value {
    let (name, ty) = (b.fresh_global(), x.ty);
    let mut arguments: Vec<_> =
        (0..b.pick(&[0, 2, 5, 14, 24])).map(|_| b.live[b.rng.usize(..b.live.len())].clone()).collect();
    arguments.insert(b.rng.usize(..=arguments.len()), x.clone());
    let parameters: Vec<_> = arguments.iter().map(|argument| Value { ty: argument.ty, name: b.fresh("%p") }).collect();
    let caller = mem::take(&mut b.body);
    let alike = parameters.iter().filter(|parameter| parameter.ty == ty).cloned();
    let result = alike.reduce(|sum, next| b.binary(if ty.is_float { "fsub" } else { "sub" }, &next, &sum)).unwrap();
    let callee = mem::replace(&mut b.body, caller);
    let [parameters, arguments] =
        [parameters, arguments].map(|list| list.iter().map(Value::to_string).collect::<Vec<_>>().join(", "));
    writeln!(b.callees, "define {ty} {name}({parameters}) noinline {{\n{callee}  ret {result}\n}}").unwrap();
    b.emit(ty, format!("call {ty} {name}({arguments})"))
}

/// Ends a block. It can always go to the next, and goes backward only while there is fuel.
fn leave(b: &mut Builder, block: usize, last: usize, mut state: Vec<Value>, edges: &mut Vec<Edge>) {
    let (next, fuel) = (block + 1, state.len() - 1);
    let mut targets = vec![next];
    match b.rng.u32(..8) {
        0 => b.line(format!("br label %b{next}")),
        1 | 2 => {
            let (selector, stride) = (b.with_number("and", &state[0], 15), b.pick(&[1, 1, 3]));
            targets.extend((0..b.rng.u32(1..10)).map(|_| b.rng.usize(next..=last.min(next + 3))));
            let cases =
                targets[1..].iter().enumerate().map(|(case, to)| format!(" i32 {}, label %b{to}", case * stride));
            b.line(format!("switch {selector}, label %b{next} [{} ]", cases.collect::<String>()));
        }
        kind => {
            let mut condition = b.condition(&state[0], 1);
            let to = if kind < 5 { b.rng.usize(next..=last) } else { b.rng.usize(..next) };
            if to < next {
                state[fuel] = b.with_number("sub", &state[fuel], 1);
                let zero = b.number(int(32), 0);
                let has_fuel = b.compare("sgt", &state[fuel], &zero);
                condition = if b.one_in(3) { has_fuel } else { b.binary("and", &condition, &has_fuel) };
            }
            targets.push(to);
            b.line(format!("br {condition}, label %b{to}, label %b{next}"));
        }
    }
    edges.extend(targets.into_iter().map(|to| Edge { from: b.block.clone(), to, state: state.clone() }));
}
