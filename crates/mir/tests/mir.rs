//! The def-use queries, the verifier, and the flow analyses against their definitions.

use tercet_mir::generic::*;
use tercet_mir::*;

static MACHINE: Machine =
    Machine { flags_name: "flags", register_name: |register, _| format!("r{}", register.0), ..Machine::DEFAULT };

/// A function with two parameters.
fn function(blocks: usize) -> (Function, [Reg; 2]) {
    let mut f = Function::new(&MACHINE);
    (0..blocks).for_each(|_| _ = f.new_block());
    let parameters = [Type::I32; 2].map(|ty| f.new_reg(ty));
    f.emit(ENTRY, &[Operand::fixed_def(parameters[0], PhysReg(0)), Operand::fixed_def(parameters[1], PhysReg(1))]);
    (f, parameters)
}

#[test]
fn a_user_is_listed_once_however_often_it_reads() {
    let (mut f, [a, _]) = function(1);
    let square = f.binary(G_MUL, a, a);
    assert_eq!(f.users(a)[..], [f.defining_inst(square)]);
    assert!(f.has_one_user(a) && !f.has_one_use(a));
    assert!(!f.reads_only_as(f.defining_inst(square), a, 1));
}

#[test]
fn the_lists_follow_every_change() {
    let (mut f, [a, b]) = function(1);
    let sum = f.binary(G_ADD, a, b);
    let add = f.defining_inst(sum);
    assert_eq!(f.users(a)[..], [add]);
    f.set_reg(add, 1, b);
    assert!(f.is_unused(a) && f.users(a).is_empty() && f.use_count(b) == 2);
    f.replace(add, G_SUB, ops![Operand::def(sum), a, a]);
    let twice = f.binary(G_ADD, sum, a);
    assert_eq!(f.users(a)[..], [add, f.defining_inst(twice)]);
    f.erase_if_dead(twice);
    assert!(f.is_erased(add) && f.users(a).is_empty() && f.is_unused(b));
}

#[test]
fn a_definition_says_what_kind_it_is() {
    let (mut f, [a, _]) = function(1);
    let (plain, output) = (f.unary(G_CTLZ, a), f.new_reg(Type::I32));
    let statement = f.emit(INLINEASM, &[Operand::def(output)]);
    assert_eq!(f.definition(plain), Definition::Explicit(f.defining_inst(plain)));
    assert_eq!(f.definition(a), Definition::Implicit(f.defining_inst(a)));
    assert_eq!(f.definition(output), Definition::InlineAsm(statement));
}

#[test]
fn a_worklist_holds_an_instruction_once_and_skips_erased_ones() {
    let (mut f, [a, b]) = function(1);
    let [kept, erased] = [G_ADD, G_SUB].map(|opcode| f.binary(opcode, a, b)).map(|reg| f.defining_inst(reg));
    let mut worklist = Worklist::default();
    [kept, erased, kept].into_iter().for_each(|inst| worklist.insert(inst));
    f.erase(erased);
    f.binary(G_MUL, a, b);
    assert_eq!([worklist.pop(&f), worklist.pop(&f)], [Some(kept), None]);
}

#[test]
fn the_verifier_finds_a_use_that_its_definition_does_not_dominate() {
    let (mut f, [a, b]) = function(3);
    let less = f.compare(IntPredicate::Slt, a, b);
    f.branch(less, Block(1).into(), Block(2).into());
    f.append_to(Block(1));
    let sum = f.binary(G_ADD, a, b);
    f.jump(Block(2));
    f.append_to(Block(2));
    let product = f.binary(G_MUL, a, b);
    f.emit(UNREACHABLE, &[]);
    assert_eq!(verify(&f), Ok(()));
    assert!(text::print(&f, &Default::default()).contains("%2:_(s1) = G_ICMP intpred(slt), %0, %1\n"));
    f.set_reg(f.defining_inst(product), 1, sum);
    assert!(verify(&f).unwrap_err().contains("not defined on every path"));
}

fn reaches(flow: &Flow, from: Block, to: Block, avoiding: Block) -> bool {
    let (mut seen, mut pending) = (vec![avoiding], vec![from]);
    while let Some(block) = pending.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            pending.extend(flow.successors(block).iter().map(|edge| edge.block));
        }
    }
    to != avoiding && seen.contains(&to)
}

#[test]
fn dominators_and_loops_of_random_graphs_fit_their_definitions() {
    let (mut state, mut irreducible) = (1u64, 0);
    for size in (2..14).cycle().take(3000) {
        let (mut f, [a, _]) = function(size);
        for block in 0..size as u32 {
            let [yes, no] = [(); 2].map(|()| {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                Block(1 + (state >> 33) as u32 % (size as u32 - 1))
            });
            f.append_to(Block(block));
            f.branch(a, yes.into(), no.into());
        }
        let (mut flow, mut dominators) = (Flow::default(), Dominators::default());
        flow.compute(&f);
        dominators.compute(&flow);
        for (&upper, &lower) in flow.order.iter().flat_map(|upper| flow.order.iter().map(move |lower| (upper, lower))) {
            assert_eq!(dominators.dominates(&flow, upper, lower), !reaches(&flow, Block::ENTRY, lower, upper));
        }
        for &block in &flow.order {
            let successors = flow.successors(block).iter().map(|edge| edge.block);
            let on_a_cycle = successors.clone().any(|next| reaches(&flow, next, block, Block::NONE));
            assert_eq!(flow.loop_of(block).is_some(), on_a_cycle);
            for target in successors.filter(|&target| flow.position(target) <= flow.position(block)) {
                assert!(flow.loop_headed_by(target).is_some_and(|body| body.holds(flow.position(block))));
            }
        }
        irreducible += flow.loops.iter().filter(|body| !body.reducible).count();
    }
    assert!(irreducible > 100);
}
