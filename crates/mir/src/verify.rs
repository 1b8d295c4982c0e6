//! Checks a function's invariants: the shape of its blocks, SSA form, the def-use counts and the operands' types.

use tercet_ir::Type;

use crate::generic::*;
use crate::{Block, Class, Dominators, Flow, Function, Inst, Opcode, Operand, Properties, Reg, Role, Stage};

type Verdict = Result<(), String>;

const WRONG_KINDS: &str = "its operands are of the wrong kinds";

fn require(holds: bool, complaint: &str) -> Verdict {
    if holds { Ok(()) } else { Err(complaint.to_owned()) }
}

/// Says what is wrong with a function, if anything is.
pub fn verify(f: &Function) -> Verdict {
    let mut flow = Flow::default();
    flow.compute(f);
    let blocks = if f.stage == Stage::LaidOut { &f.layout } else { &flow.order };
    for &block in blocks {
        check_shape(f, block).map_err(|complaint| format!("bb.{}: {complaint}", block.0))?;
        for inst in f.insts(block) {
            check_instruction(f, inst).map_err(|complaint| blame(f, inst, &complaint))?;
        }
    }
    if f.stage < Stage::Allocated { check_ssa(f, &flow) } else { Ok(()) }
}

fn blame(f: &Function, inst: Inst, complaint: &str) -> String {
    let text = crate::text::instruction(f, inst);
    format!("bb.{}: {}: {complaint}", f.block_of(inst).0, text.trim())
}

fn check_shape(f: &Function, block: Block) -> Verdict {
    let mut previous = None;
    for inst in f.insts(block) {
        require(f.block_of(inst) == block && f.previous(inst) == previous, "its list is broken")?;
        if let Some(previous) = previous {
            require(!f.opcode(inst).is_phi() || f.opcode(previous).is_phi(), "a phi does not stand first")?;
            require(!f.is(previous, Properties::BARRIER), "an instruction can never be reached")?;
            let stray = f.is(previous, Properties::TERMINATOR) && !f.is(inst, Properties::TERMINATOR);
            require(!stray, "an instruction follows a terminator")?;
        }
        previous = Some(inst);
    }
    let ends = previous.is_some_and(|last| f.is(last, Properties::BARRIER));
    require(ends || f.stage == Stage::LaidOut, "it falls through before blocks are laid out")?;
    let mut flags_set = false;
    for inst in f.insts(block).filter(|_| f.stage < Stage::Allocated) {
        require(flags_set || !f.is(inst, Properties::READS_FLAGS), "it reads flags that it has not set")?;
        flags_set = f.is(inst, Properties::WRITES_FLAGS) || flags_set && !f.is(inst, Properties::CALL);
    }
    Ok(())
}

/// How the operands of a shared opcode start, as [`spell_operands`] has it.
fn operand_kinds(opcode: Opcode) -> &'static str {
    match opcode {
        PHI | IMPLICIT_DEF | G_OUTGOING_ARGUMENTS | G_STACKSAVE => "d",
        COPY | SUBREG_TO_REG | G_LOAD | G_SEXTLOAD | G_SPLAT_VECTOR | G_FNEG | G_FABS => "dr",
        LIFETIME_START | LIFETIME_END | G_STACKRESTORE | G_BRINDIRECT => "r",
        MOVE | EXTRACT_SUBREG => "dri",
        REG_SEQUENCE => "dr",
        REG_SPLIT => "d",
        SPILL => "rsii",
        RELOAD => "dsii",
        G_CONSTANT => "dn",
        G_FCONSTANT => "dnn",
        G_FRAME_INDEX => "dsn",
        G_GLOBAL_VALUE => "dy",
        G_SEXT_INREG | G_ASSERT_ZEXT | G_EXTRACT_VECTOR_ELT | G_EXTRACT_SUBVECTOR | G_DYN_STACKALLOC => "dri",
        G_FSHR | G_INSERT_VECTOR_ELT | G_ATOMICRMW => "drri",
        G_ICMP => "dprr",
        G_FCMP => "dfrr",
        G_SELECT | G_FMA | G_ATOMIC_CMPXCHG => "drrr",
        G_STORE => "rr",
        G_BR => "b",
        G_BRCOND => "rb",
        G_BRJT => "rj",
        _ if (G_ADD..=G_SSUBSAT).contains(&opcode) || (G_FADD..=G_FREM).contains(&opcode) => "drr",
        _ if (G_ABS..=G_UITOFP).contains(&opcode) => "dr",
        _ => "",
    }
}

/// A letter for each operand: `d` is a result, `r` an input, `i` an immediate, `w` a wide one, `b` a block, `s` a slot,
/// `y` a symbol, `j` a jump table, `p` and `f` an integer and a float predicate, and `c` a mask of clobbers.
pub fn spell_operands(f: &Function, inst: Inst) -> String {
    let kind = |operand: &Operand| match *operand {
        Operand::Virtual { role, .. } | Operand::Physical { role, .. } if role.contains(Role::DEF) => 'd',
        Operand::Virtual { .. } | Operand::Physical { .. } => 'r',
        Operand::Imm(_) => 'i',
        Operand::Wide(_) => 'w',
        Operand::Block { .. } => 'b',
        Operand::Slot(_) => 's',
        Operand::Symbol { .. } => 'y',
        Operand::JumpTable(_) => 'j',
        Operand::IntPredicate(_) => 'p',
        Operand::FloatPredicate(_) => 'f',
        Operand::Clobbers(_) => 'c',
    };
    f.operands(inst).iter().map(kind).collect()
}

/// Checks the kinds of the first operands. Beside the letters of [`spell_operands`], `n` is an immediate of any width.
pub fn require_operands(f: &Function, inst: Inst, start: &str) -> Verdict {
    let kinds = spell_operands(f, inst);
    let fits = |(wanted, kind)| wanted == kind || wanted == 'n' && matches!(kind, 'i' | 'w');
    require(kinds.len() >= start.len() && start.chars().zip(kinds.chars()).all(fits), WRONG_KINDS)
}

/// What can be said of an instruction from outside before anything else looks at it.
pub fn check_operands(f: &Function, inst: Inst) -> Verdict {
    let (opcode, operands, kinds) = (f.opcode(inst), f.operands(inst), spell_operands(f, inst));
    require_operands(f, inst, operand_kinds(opcode))?;
    let is_paired = !opcode.is_phi() || kinds.get(1..).is_some_and(|inputs| inputs.replace("rb", "").is_empty());
    let is_virtual =
        !(opcode.is_generic() || opcode.is_phi()) || operands.iter().all(|operand| operand.as_physical().is_none());
    let has_proper_parts = match opcode {
        REG_SEQUENCE => kinds.trim_end_matches('r') == "d",
        REG_SPLIT => kinds.trim_start_matches('d') == "r",
        EXTRACT_SUBREG => u8::try_from(operands[2].imm()).is_ok(),
        _ => true,
    };
    require(is_paired && is_virtual && has_proper_parts, WRONG_KINDS)?;
    require(
        operands.iter().all(|operand| operand.as_block() != Some(Block::ENTRY)) || opcode.is_phi(),
        "it branches to the entry block",
    )?;
    if opcode.0 >= Opcode::FIRST_TARGET { (f.machine.check)(f, inst) } else { Ok(()) }
}

fn check_instruction(f: &Function, inst: Inst) -> Verdict {
    let opcode = f.opcode(inst);
    let mut regs = f.operands(inst).iter().filter_map(|operand| operand.as_virtual());
    match f.stage {
        Stage::Generic => {}
        Stage::Selected => {
            require(!opcode.is_generic(), "it was not selected")?;
            require(regs.all(|operand| f.class(operand.reg) != Class::NONE), "a register has no class")?;
        }
        _ => require(regs.next().is_none() && !opcode.is_phi(), "it was not allocated")?,
    }
    if matches!(opcode, MOVE | SPILL | RELOAD) {
        return require(f.operands(inst).iter().all(|operand| operand.as_virtual().is_none()), WRONG_KINDS);
    }
    if opcode.0 >= Opcode::FIRST_TARGET {
        return (f.machine.check)(f, inst);
    }
    if f.stage > Stage::Generic {
        return Ok(());
    }
    let types: Vec<Type> = f.operands(inst).iter().filter_map(|op| op.as_virtual()).map(|op| f.ty(op.reg)).collect();
    let same = |types: &[Type]| types.windows(2).all(|pair| pair[0] == pair[1]);
    let holds = match opcode {
        PHI | COPY => same(&types),
        _ if (G_ADD..=G_ASSERT_ZEXT).contains(&opcode) => same(&types) && types[0].element().is_int(),
        _ if (G_FADD..=G_FMAXIMUM).contains(&opcode) => same(&types) && types[0].element().is_float(),
        G_ZEXT | G_SEXT | G_ANYEXT | G_FPEXT => types[0].bits() > types[1].bits(),
        G_TRUNC | G_FPTRUNC => types[0].bits() < types[1].bits(),
        G_BITCAST => types[0].bits() == types[1].bits(),
        G_ICMP | G_FCMP => same(&types[1..]) && (types[0] == Type::I1 || types[0].bits() == types[1].bits()),
        G_SELECT => same(&[types[0], types[2], types[3]]) && (types[1] == Type::I1 || types[1].is_vector()),
        G_BRCOND => types[0] == Type::I1,
        G_LOAD | G_SEXTLOAD | G_STORE => f.memory(inst).is_some_and(|memory| memory.bytes * 8 <= types[0].bits()),
        _ => true,
    };
    require(holds, "its operands have the wrong types")
}

fn check_ssa(f: &Function, flow: &Flow) -> Verdict {
    let mut dominators = Dominators::default();
    dominators.compute(flow);
    let mut uses = vec![0; f.reg_count()];
    let mut passed = vec![false; f.inst_count()];
    let dominates = |reg: Reg, block: Block| {
        let home = f.is_defined(reg).then(|| f.block_of(f.defining_inst(reg)));
        home.is_some_and(|home| flow.reaches(home) && dominators.dominates(flow, home, block))
    };
    for &block in &flow.order {
        for inst in f.insts(block) {
            let mut check = || {
                for &operand in f.operands(inst) {
                    if let Some(reg) = operand.defined() {
                        require(f.defining_inst(reg) == inst, "its result has another definition")?;
                    } else if let Some(reg) = operand.used() {
                        uses[reg.index()] += 1;
                        let available = || dominates(reg, block) && passed[f.defining_inst(reg).index()];
                        require(f.opcode(inst).is_phi() || available(), "an input is not defined on every path")?;
                    }
                }
                if f.opcode(inst) != PHI {
                    return Ok(());
                }
                let mut sources: Vec<Block> =
                    f.operands(inst).iter().filter_map(|op: &Operand| op.as_block()).collect();
                sources.sort_by_key(|&source| flow.position(source));
                let predecessors = flow.predecessors(block).iter().map(|edge| edge.block);
                require(predecessors.eq(sources), "its blocks are not the predecessors")?;
                require(f.phi_inputs(inst).all(|(reg, from)| dominates(reg, from)), "an input is not defined there")
            };
            check().map_err(|complaint| blame(f, inst, &complaint))?;
            passed[inst.index()] = true;
        }
    }
    match (0..f.reg_count()).find(|&index| uses[index] != f.use_count(Reg(index as u32))) {
        Some(index) => Err(format!("the use count of %{index} is wrong")),
        None => Ok(()),
    }
}
