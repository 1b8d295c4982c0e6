//! The allocator's contract, on a toy machine, as judged by the checker; and that the checker notices faults.

mod random;
mod toy;

use tercet_mir::generic::{ENTRY, LANE_PHI, MOVE, PHI, RELOAD, SPILL};
use tercet_mir::{Block, Dominators, Flow, Function, Graph, Inst, Opcode, Operand, PhysReg, ops};
use tercet_regalloc::{Allocator, Checker, OutOfRegisters, Registers};
use toy::*;

fn allocate(f: &mut Function, registers: &Registers<2>) -> Result<Checker, OutOfRegisters> {
    let (mut flow, mut dominators) = (Flow::default(), Dominators::default());
    flow.compute(f, registers.graph);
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
    for seed in 0..1500 {
        let (scalars, vectors) = [(4, 12), (6, 16), (12, 40)][seed as usize % 3];
        let (mut f, registers) = (random::Generator::function(seed), registers(Graph::Branches, scalars, vectors));
        tercet_mir::verify(&f).unwrap();
        let checker = allocate(&mut f, &registers).unwrap_or_else(|error| panic!("seed {seed}: {error:?}"));
        checker.check(&f, &registers).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
        spills += all(&f, SPILL).len();
    }
    assert!(spills > 10_000, "the budgets are too generous to test spilling: {spills}");
}

#[test]
fn the_checker_notices_missing_moves_stores_and_reloads() {
    for opcode in [MOVE, SPILL, RELOAD] {
        for seed in (10..14).map(|length| 14 + length) {
            let (mut f, registers) = (random::Generator::function(seed), registers(Graph::Branches, 4, 12));
            let checker = allocate(&mut f, &registers).unwrap();
            all(&f, opcode).into_iter().for_each(|inst| f.erase(inst));
            assert!(checker.check(&f, &registers).is_err(), "seed {seed}, {opcode:?}");
        }
    }
}

#[test]
fn an_instruction_that_needs_more_than_the_budget_is_reported() {
    let mut f = function(1);
    f.emit(ENTRY, &[]);
    let results = [QUAD; 3].map(|class| Operand::def(fresh(&mut f, class)));
    let greedy = f.emit(WORK, &results);
    f.emit(EXIT, &[]);
    assert_eq!(allocate(&mut f, &registers(Graph::Branches, 4, 8)).err(), Some(OutOfRegisters(greedy)));
}

/// The wave runs both arms of a branch, one after the other, while each lane runs one.
#[test]
fn each_bank_follows_its_own_graph() {
    let mut f = function(4);
    let [entry, then, otherwise, join] = [0, 1, 2, 3].map(Block);
    f.lane_edges = vec![(entry, then), (entry, otherwise), (then, join), (otherwise, join)];
    let [mask, seen, carried] = [SCALAR; 3].map(|class| fresh(&mut f, class));
    let [input, a, b, merged] = [VECTOR; 4].map(|class| fresh(&mut f, class));
    f.emit(ENTRY, &[Operand::fixed_def(mask, PhysReg(0)), Operand::fixed_def(input, PhysReg(FIRST_VECTOR))]);
    f.emit(JUMP, ops![then]);
    f.append_to(then);
    let first_arm = f.emit(WORK, ops![Operand::def(a), Operand::def(seen), input]);
    f.emit(JUMP, ops![otherwise]);
    f.append_to(otherwise);
    f.emit(PHI, ops![Operand::def(carried), seen, then]);
    f.emit(WORK, ops![Operand::def(b), input, mask]);
    f.emit(JUMP, ops![join]);
    f.append_to(join);
    f.emit(LANE_PHI, ops![Operand::def(merged), a, then, b, otherwise]);
    f.emit(EXIT, ops![merged, carried]);

    // One vector register is enough, since no lane needs `input` once it has `a`. The scalars need two.
    for registers in [registers(Graph::Branches, 2, 0), registers(Graph::Lanes, 0, 1)] {
        allocate(&mut f, &registers).unwrap().check(&f, &registers).unwrap();
    }
    assert_eq!([0, 1, 2].map(|index| f.operand(first_arm, index).physical().0), [FIRST_VECTOR, 1, FIRST_VECTOR]);
    assert_eq!([MOVE, SPILL, RELOAD, LANE_PHI, PHI].map(|opcode| all(&f, opcode).len()), [0; 5]);
}
