//! Short chains of instructions, with every constant, must give the same for every input after the combiner.

use tercet_ir::Result;
use tercet_mir::generic::*;
use tercet_mir::{
    Dominators, Flags, Flow, Function, Inst, IntPredicate, Machine, Memory, Opcode, Operand, Reg, Type, ops,
};

use super::super::{Buffers, Combiner};
use super::model::{MACHINE, ones, run, start};
use crate::{CallSite, Parts, Passed, Rules, Target, TargetIntrinsic, Translator};

/// The combiner asks a target only whether it has high products.
struct Products(bool);

#[rustfmt::skip]
impl Target for Products {
    fn supports(&self, _: Opcode, _: Type) -> bool { self.0 }
    fn machine(&self) -> &'static Machine { unreachable!() }
    fn rules(&self) -> &'static Rules { unreachable!() }
    fn vector_part(&self, _: Type) -> Option<Type> { unreachable!() }
    fn jump(&self) -> Opcode { unreachable!() }
    fn invert_branch(&self, _: &mut Function, _: Inst) { unreachable!() }
    fn lower_entry(&self, _: &mut Translator<'_>, _: &mut [Passed]) -> Result<()> { unreachable!() }
    fn lower_call(&self, _: &mut Translator<'_>, _: &CallSite<'_>) -> Result<Option<Parts>> { unreachable!() }
    fn lower_return(&self, _: &mut Translator<'_>, _: &Passed) -> Result<()> { unreachable!() }
    fn lower_va_start(&self, _: &mut Translator<'_>, _: Reg) -> Result<()> { unreachable!() }
    fn find_intrinsic(&self, _: &str) -> Option<TargetIntrinsic> { unreachable!() }
    fn lower_intrinsic(&self, _: &mut Translator<'_>, _: u16, _: Type, _: &[Passed]) -> Result<Parts> { unreachable!() }
}

/// The second operand of a step.
#[derive(Clone, Copy, Debug)]
enum Other {
    Right(i64),
    Left(i64),
    /// The function's second parameter, as the left operand.
    Parameter,
    Itself,
}

/// An instruction on the result of the one before.
#[derive(Clone, Copy, Debug)]
enum Step {
    Constant(i64),
    Binary(Opcode, Other),
    Exact(Opcode, i64),
    Compare(IntPredicate, Other),
    Convert(Opcode, Type),
    /// A sign extension in place, or the extraction of a lane.
    WithImmediate(Opcode, Type, i32),
    /// Between the second parameter and something else, or between it and itself.
    Select(bool),
    /// Into a lane of the second parameter.
    Insert(i32),
    /// The second parameter's lane, into a lane of the value.
    Take(i32, i32),
    LoadByte(Type),
    StoreByte,
}

use Step::*;

const BINARY: [Opcode; 14] =
    [G_ADD, G_PTR_ADD, G_SUB, G_MUL, G_UMULH, G_UDIV, G_SDIV, G_UREM, G_SREM, G_AND, G_OR, G_XOR, G_SHL, G_LSHR];
const SHORT: Type = Type::int(3);
const LONG: Type = Type::int(4);

fn apply(f: &mut Function, step: Step, x: Reg, y: Reg) -> Reg {
    let ty = f.ty(x);
    let pair = |f: &mut Function, other| match other {
        Other::Right(number) => (x, f.constant(ty, number)),
        Other::Left(number) => (f.constant(ty, number), x),
        Other::Parameter if f.ty(y) == ty => (y, x),
        _ => (x, x),
    };
    match step {
        Constant(number) => f.constant(ty, number),
        Binary(opcode, other) => {
            let (left, right) = pair(f, other);
            f.binary(opcode, left, right)
        }
        Exact(opcode, divisor) => {
            let quotient = f.binary_with(opcode, x, divisor);
            f.set_flags(f.defining_inst(quotient), Flags::EXACT);
            quotient
        }
        Compare(predicate, other) => {
            let (left, right) = pair(f, other);
            f.compare(predicate, left, right)
        }
        Convert(opcode, to) => f.convert(opcode, to, x),
        WithImmediate(opcode, to, number) => f.build(opcode, to, ops![x, Operand::Imm(number)]),
        Select(is_same) => {
            let other = if is_same { y } else { f.constant(f.ty(y), 5) };
            f.select(x, y, other)
        }
        Insert(lane) => f.build(G_INSERT_VECTOR_ELT, f.ty(y), ops![y, x, Operand::Imm(lane)]),
        Take(from, to) => {
            let lane = f.build(G_EXTRACT_VECTOR_ELT, SHORT, ops![y, Operand::Imm(from)]);
            f.build(G_INSERT_VECTOR_ELT, ty, ops![x, lane, Operand::Imm(to)])
        }
        LoadByte(to) => f.load(to, x, Memory::plain(1, 0)),
        StoreByte => {
            f.store(x, y, Memory::plain(1, 0));
            y
        }
    }
}

#[derive(Default)]
struct Bench {
    flow: Flow,
    dominators: Dominators,
    buffers: Buffers,
    lacks_high_products: bool,
    /// How many chains the combiner has shortened or changed.
    changed: usize,
}

impl Bench {
    /// Tries the chain alone, and with a second reader for the result of its first step.
    fn check(&mut self, types: [Type; 2], chain: &[Step]) {
        let [mut before, mut after] = [(); 2].map(|()| Function::new(&MACHINE));
        for shows_first in [false, true] {
            let mut is_second_used = false;
            for f in [&mut before, &mut after] {
                let [mut x, y] = start(f, types);
                for (index, &step) in chain.iter().enumerate() {
                    x = apply(f, step, x, y);
                    if index + 1 == chain.len() && !matches!(step, StoreByte) || index == 0 && shows_first {
                        f.emit(INLINEASM, ops![x]);
                    }
                }
                is_second_used = !f.is_unused(y) && !matches!(chain, [.., StoreByte]);
            }
            self.flow.compute(&after);
            self.dominators.compute(&self.flow);
            let (flow, dominators, target) = (&self.flow, &self.dominators, &Products(!self.lacks_high_products));
            Combiner { f: &mut after, flow, dominators, target, buffers: &mut self.buffers }.sweep();
            if before.all_operands() == after.all_operands() && opcodes(&before).eq(opcodes(&after)) {
                continue;
            }
            self.changed += 1;
            let last = [ones(types[0].bits()), if is_second_used { ones(types[1].bits()) } else { 0 }];
            let noises: &[u64] = if [&before, &after].iter().any(|f| opcodes(f).any(|opcode| opcode == G_ANYEXT)) {
                &[0, 2, 4, 6, 8, 10, 12, !0]
            } else {
                &[0]
            };
            for arguments in (0..=last[0]).flat_map(|x| (0..=last[1]).map(move |y| [x, y])) {
                let wanted = run(&before, arguments, 0);
                if wanted.is_some() && noises[1..].iter().all(|&noise| run(&before, arguments, noise) == wanted) {
                    for &noise in noises {
                        assert_eq!(run(&after, arguments, noise), wanted, "{chain:?} of {types:?} {arguments:?}");
                    }
                }
            }
        }
    }
}

fn opcodes(f: &Function) -> impl Iterator<Item = Opcode> {
    f.insts(tercet_mir::Block(0)).map(|inst| f.opcode(inst))
}

fn result_type(step: Step, ty: Type, second: Type) -> Type {
    match step {
        Compare(..) => Type::I1,
        Convert(_, to) | WithImmediate(_, to, _) | LoadByte(to) => to,
        Select(_) | Insert(_) => second,
        _ => ty,
    }
}

fn conversions(ty: Type) -> Vec<Step> {
    let mut steps = Vec::new();
    for to in [Type::I1, SHORT, LONG].into_iter().filter(|&to| to != ty) {
        let opcodes: &[_] = if to.bits() < ty.bits() { &[G_TRUNC] } else { &[G_ZEXT, G_SEXT, G_ANYEXT] };
        steps.extend(opcodes.iter().map(|&opcode| Convert(opcode, to)));
    }
    steps.extend((1..ty.bits() as i32).map(|bits| WithImmediate(G_SEXT_INREG, ty, bits)));
    steps
}

fn every_step(ty: Type) -> Vec<Step> {
    let numbers = || 0..1 << ty.bits();
    let mut steps = conversions(ty);
    steps.extend(numbers().map(Constant));
    let others =
        || numbers().map(Other::Right).chain([Other::Left(0), Other::Left(1), Other::Parameter, Other::Itself]);
    if ty == Type::I1 {
        steps.extend(
            [G_AND, G_OR, G_XOR].into_iter().flat_map(|opcode| others().map(move |other| Binary(opcode, other))),
        );
        steps.extend([Select(false), Select(true)]);
        return steps;
    }
    steps
        .extend(BINARY.into_iter().chain([G_ASHR]).flat_map(|opcode| others().map(move |other| Binary(opcode, other))));
    steps.extend(
        IntPredicate::ALL.into_iter().flat_map(|predicate| others().map(move |other| Compare(predicate, other))),
    );
    steps.push(Convert(G_CTPOP, ty));
    steps
}

/// Tries each way to take one step from each list, and gives how many of the chains have changed.
fn chains(types: [Type; 2], lists: &[&dyn Fn(Type) -> Vec<Step>]) -> usize {
    fn extend(
        bench: &mut Bench,
        types: [Type; 2],
        lists: &[&dyn Fn(Type) -> Vec<Step>],
        chain: &mut Vec<Step>,
        ty: Type,
    ) {
        let Some((list, rest)) = lists.split_first() else { return bench.check(types, chain) };
        for step in list(ty) {
            chain.push(step);
            extend(bench, types, rest, chain, result_type(step, ty, types[1]));
            chain.pop();
        }
    }
    let mut bench = Bench::default();
    extend(&mut bench, types, lists, &mut Vec::new(), types[0]);
    bench.changed
}

#[test]
fn any_two_steps() {
    assert!(chains([SHORT; 2], &[&every_step, &every_step]) > 10_000);
}

#[test]
fn conversions_around_any_step() {
    assert!(chains([LONG; 2], &[&every_step, &conversions, &conversions]) > 1000);
    assert!(chains([SHORT; 2], &[&conversions, &conversions, &every_step]) > 1000);
}

#[test]
fn quotients_and_remainders_of_bytes() {
    for lacks_high_products in [false, true] {
        let mut bench = Bench { lacks_high_products, ..Bench::default() };
        for (divisor, mask) in
            (1..256).flat_map(|divisor| [-1, 127, 14].map(|mask| (divisor, Binary(G_AND, Other::Right(mask)))))
        {
            let steps = [G_UDIV, G_SDIV, G_UREM, G_SREM].map(|opcode| Binary(opcode, Other::Right(divisor)));
            for step in steps.into_iter().chain([Exact(G_UDIV, divisor), Exact(G_SDIV, divisor)]) {
                bench.check([Type::I8; 2], &[mask, step]);
            }
        }
        assert!(bench.changed > 1000);
    }
}

#[test]
fn loads_and_stores_of_bytes() {
    let within = |ty: Type| {
        let masks = [0x7f, 0xff, 0x1ff, 0xf0].map(|mask| Binary(G_AND, Other::Right(mask)));
        let extensions =
            (7..10).filter(|&bits| bits < ty.bits() as i32).map(|bits| WithImmediate(G_SEXT_INREG, ty, bits));
        extensions.chain(masks).collect()
    };
    let load = |_| vec![LoadByte(Type::I8), LoadByte(Type::I16)];
    let extend = |_| vec![Convert(G_SEXT, Type::I32), Convert(G_ZEXT, Type::I32)];
    assert!(chains([Type::I8; 2], &[&load, &within, &extend]) > 10);
    assert!(chains([Type::int(10); 2], &[&within, &|_| vec![StoreByte]]) > 2);
}

#[test]
fn lanes_that_are_taken_apart_and_put_together() {
    const PAIR: Type = Type::vector(Type::int(2), 2);
    let steps = |ty: Type| match ty {
        PAIR => {
            let extractions =
                [Type::int(2), SHORT].map(|to| [0, 1].map(|lane| WithImmediate(G_EXTRACT_VECTOR_ELT, to, lane)));
            [extractions.as_flattened(), &[Take(0, 0), Take(0, 1), Take(1, 0), Take(1, 1), Convert(G_BITCAST, LONG)]]
                .concat()
        }
        LONG => vec![Convert(G_BITCAST, PAIR)],
        _ => vec![Insert(0), Insert(1), Convert(G_SPLAT_VECTOR, PAIR)],
    };
    assert!(chains([PAIR; 2], &[&steps, &steps, &steps, &steps]) > 100);
}
