//! The allocator's contract, on a toy machine, as judged by the checker; and that the checker notices faults.

mod random;
mod toy;

use tercet_mir::generic::{ENTRY, MOVE, PHI, RELOAD, SPILL};
use tercet_mir::{Block, Dominators, Flow, Function, Inst, Opcode, Operand, ops};
use tercet_regalloc::{Allocator, Checker, OutOfRegisters, QuickAllocator, Registers};
use toy::*;

fn allocate(f: &mut Function, registers: &Registers<2>) -> Result<Checker, OutOfRegisters> {
    let (mut flow, mut dominators) = (Flow::default(), Dominators::default());
    flow.compute(f);
    dominators.compute(&flow);
    let checker = Checker::new(f, registers);
    Allocator::default().run(f, &flow, Some(&dominators), registers)?;
    Ok(checker)
}

fn all(f: &Function, opcode: Opcode) -> Vec<Inst> {
    (0..f.block_count() as u32)
        .flat_map(|block| f.insts(Block(block)))
        .filter(|&inst| f.opcode(inst) == opcode)
        .collect()
}

#[test]
fn random_functions_pass_the_checker_at_any_budget() {
    let mut spills = 0;
    for seed in 0..3000 {
        let classes = if seed / 4 % 2 == 0 { random::WITH_TUPLES } else { random::WITH_WIDE };
        let (scalars, vectors) = [(4, 12), (6, 16), (12, 40), (4, 10)][seed as usize % 4];
        let (mut f, registers) = (random::Generator::function(seed, classes), registers(scalars, vectors));
        tercet_mir::verify(&f).unwrap();
        let checker = allocate(&mut f, &registers).unwrap_or_else(|error| panic!("seed {seed}: {error:?}"));
        checker.check(&f, &registers).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
        spills += all(&f, SPILL).len();
    }
    assert!(spills > 10_000, "the budgets are too generous to test spilling: {spills}");
}

#[test]
fn random_functions_without_tuples_pass_the_checker_after_the_quick_allocator() {
    let mut moves = 0;
    for seed in 0..1500 {
        let (mut f, mut flow) = (random::Generator::function(seed, random::WITHOUT_TUPLES), Flow::default());
        let registers = narrow_registers([3, 4, 8][seed as usize % 3]);
        flow.compute(&f);
        let checker = Checker::new(&f, &registers);
        assert!(QuickAllocator::takes(&f));
        QuickAllocator::default()
            .run(&mut f, &flow, &registers)
            .unwrap_or_else(|error| panic!("seed {seed}: {error:?}"));
        checker.check(&f, &registers).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
        moves += all(&f, MOVE).len();
    }
    assert!(moves > 1000, "too few moves to test their order: {moves}");
    assert!(!QuickAllocator::takes(&random::Generator::function(0, random::WITH_TUPLES)));
}

#[test]
fn the_checker_notices_missing_moves_stores_and_reloads() {
    for opcode in [MOVE, SPILL, RELOAD] {
        for seed in (10..14).map(|length| 14 + length) {
            let (mut f, registers) = (random::Generator::function(seed, random::WITH_TUPLES), registers(4, 12));
            let checker = allocate(&mut f, &registers).unwrap();
            all(&f, opcode).into_iter().for_each(|inst| f.erase(inst));
            assert!(checker.check(&f, &registers).is_err(), "seed {seed}, {opcode:?}");
        }
    }
}

#[test]
fn values_that_live_through_hundreds_of_blocks_go_to_memory_beforehand() {
    const BLOCKS: u32 = 520;
    let (mut f, registers) = (function(BLOCKS as usize + 1), registers(4, 0));
    let values: Vec<_> = (0..30).map(|_| fresh(&mut f, SCALAR)).collect();
    f.emit(ENTRY, &[]);
    values.iter().for_each(|&value| _ = f.emit(WORK, &[Operand::def(value)]));
    for block in (1..=BLOCKS).map(Block) {
        f.emit(JUMP, ops![block]);
        f.append_to(block);
    }
    let phi = fresh(&mut f, SCALAR);
    f.emit(PHI, ops![Operand::def(phi), values[0], Block(BLOCKS - 1)]);
    values.iter().for_each(|&value| _ = f.emit(WORK, ops![value, phi]));
    f.emit(EXIT, &[]);
    allocate(&mut f, &registers).unwrap().check(&f, &registers).unwrap();
    assert_eq!((all(&f, SPILL).len(), all(&f, RELOAD).len()), (30, 31));
}

#[test]
fn an_instruction_that_needs_more_than_the_budget_is_reported() {
    let mut f = function(1);
    f.emit(ENTRY, &[]);
    let results = [QUAD; 3].map(|class| Operand::def(fresh(&mut f, class)));
    let greedy = f.emit(WORK, &results);
    f.emit(EXIT, &[]);
    assert_eq!(allocate(&mut f, &registers(4, 8)).err(), Some(OutOfRegisters(greedy)));
}

#[test]
fn a_run_leaves_the_other_bank_virtual() {
    let mut f = function(1);
    let [scalar, vector] = [SCALAR, VECTOR].map(|class| fresh(&mut f, class));
    f.emit(ENTRY, &[]);
    let work = f.emit(WORK, &[Operand::def(scalar), Operand::def(vector)]);
    f.emit(EXIT, ops![scalar, vector]);
    for (registers, is_done) in [(registers(0, 1), [false, true]), (registers(1, 0), [true, true])] {
        allocate(&mut f, &registers).unwrap().check(&f, &registers).unwrap();
        assert_eq!([0, 1].map(|index| f.operand(work, index).as_physical().is_some()), is_done);
    }
}
