//! What LLVM gets as inline assembly: our own statements, and the sequences that nothing may come between.
//!
//! ```text
//! %1 = TLS_LOCAL_DYNAMIC %0, @x      =>      INLINEASM &"add $0, $1, :dtprel_hi12:$2 ...", def %1, %0, @x
//! ```

use std::fmt::Write;

use tercet_aarch64_isa::op::MRS;
use tercet_aarch64_isa::reg::x;
use tercet_codegen::template;
use tercet_ir::RmwOp;
use tercet_mir::generic::INLINEASM;
use tercet_mir::text::Export;
use tercet_mir::{Function, Inst, Operand, Properties, Role, Stage};
use tercet_object::Target;

use crate::machine::{SCRATCH, VECTOR_SCRATCH};
use crate::pseudo::*;

/// LLVM's flags for a statement that has side effects, and may load and store.
const PINNED: i32 = 25;

/// Says whether the instruction is one of these.
pub fn export(e: &mut Export<'_>) -> bool {
    let (f, operands) = (e.f, e.f.operands(e.inst));
    let Some(mut text) = text_of(f, e.inst) else { return false };
    // A statement may name a register that is never allocated.
    let holds_nothing = |reg| f.stage == Stage::Selected || matches!(reg, SCRATCH | VECTOR_SCRATCH);
    for (index, &operand) in operands.iter().enumerate() {
        // LLVM cannot print a routine's name as an operand.
        if let Some(Target::Library(name)) = f.symbol(operand).map(|symbol| symbol.target) {
            text = text.replace(&format!("${{{index}}}"), name);
            e.operands[index].1 = "0".into();
        } else if operand.as_physical().is_some_and(holds_nothing) && !e.operands[index].0.contains(Role::DEF) {
            e.operands[index].1.insert_str(0, "undef ");
        }
    }
    let is_pinned = f.is(e.inst, Properties::SIDE_EFFECTS);
    e.assembly(&text, if is_pinned { PINNED } else { 0 });
    let scratch = ["$x16", "$q31"].map(|name| (Role::IMPLICIT | Role::DEF | Role::EARLY_CLOBBER, name.into()));
    e.operands.extend(scratch.into_iter().filter(|_| !text.is_empty()));
    if f.opcode(e.inst) == ASSEMBLY {
        let role = Role::IMPLICIT | Role::DEF;
        e.operands.extend(register_variables(f, e.inst, &text).map(|number| (role, format!("$x{number}"))));
    }
    true
}

/// The reserved registers that a statement names and its block reads or writes, which llc must not move past it.
fn register_variables(f: &Function, inst: Inst, text: &str) -> impl Iterator<Item = u16> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let named =
        words.filter_map(|word| word.strip_prefix(['x', 'w'])?.parse::<u16>().ok()).filter(|&number| number < 29);
    named.filter(move |&number| {
        let mut moves = f.insts(f.block_of(inst)).filter(|&other| f.opcode(other) == MOVE_SP);
        let is_variable = |operand: &Operand| operand.as_physical() == Some(x(number));
        moves.any(|other| f.operands(other).iter().any(is_variable))
    })
}

fn text_of(f: &Function, inst: Inst) -> Option<String> {
    Some(match f.opcode(inst) {
        INLINEASM => String::new(),
        // LLVM's own instruction is taken to change the flags.
        MRS => {
            let Operand::Imm(register) = f.operand(inst, 1) else { return None };
            let field = |at: i32, bits: i32| register >> at & ((1 << bits) - 1);
            format!("mrs $0, s{}_{}_c{}_c{}_{}", field(14, 2), field(11, 3), field(7, 4), field(3, 4), field(0, 3))
        }
        ASSEMBLY => statement(f.statements.get(f.operands(inst).last()?.imm() as usize)?)?,
        ATOMIC_RMW | CMP_SWAP | CMP_SWAP_128 | CASP => atomic(f, inst)?,
        TLS_LOCAL_EXEC => {
            "mrs $0, tpidr_el0\nadd $0, $0, #:tprel_hi12:${1}, lsl #12\nadd $0, $0, :tprel_lo12_nc:${1}".into()
        }
        TLS_INITIAL_EXEC => {
            "adrp $0, :gottprel:${1}\nldr $0, [$0, :gottprel_lo12:${1}]\nmrs x16, tpidr_el0\nadd $0, x16, $0".into()
        }
        TLS_LOCAL_DYNAMIC => "add $0, $1, #:dtprel_hi12:${2}, lsl #12\nadd $0, $0, :dtprel_lo12_nc:${2}".into(),
        TLSDESC_CALLSEQ => {
            let find = "adrp x0, :tlsdesc:${0}\nldr x1, [x0, :tlsdesc_lo12:${0}]\nadd x0, x0, :tlsdesc_lo12:${0}";
            format!("{find}\n.tlsdesccall ${{0}}\nblr x1")
        }
        _ => return None,
    })
}

fn statement(template: &str) -> Option<String> {
    let respelled = template::expand(template, |position, modifier, out| {
        let _ = match (position, modifier) {
            (None, "$") => write!(out, "$$"),
            (None, _) => write!(out, "${{:{modifier}}}"),
            (Some(position), "") => write!(out, "${{{position}}}"),
            (Some(position), _) => write!(out, "${{{position}:{modifier}}}"),
        };
        Ok(())
    });
    respelled.ok()
}

/// The loops that emission makes.
fn atomic(f: &Function, inst: Inst) -> Option<String> {
    let memory = f.memory(inst)?;
    let (ordering, size) =
        (memory.access.ordering, ["b", "h"].get((memory.bytes as usize).wrapping_sub(1)).unwrap_or(&""));
    let (a, l) = (if ordering.acquires() { "a" } else { "" }, if ordering.releases() { "l" } else { "" });
    let [old, new, value] =
        [0, 1, 3].map(|index| format!("${{{index}:{}}}", if memory.bytes == 8 { 'x' } else { 'w' }));
    let (load, scratch) = (format!("ld{a}xr{size} {old}, [$2]"), if memory.bytes == 8 { "x16" } else { "w16" });
    let store = |stored: &str| format!("st{l}xr{size} w16, {stored}, [$2]");
    let lines = match f.opcode(inst) {
        CASP => vec![format!("casp{a}{l} x0, x1, x2, x3, [x4]")],
        CMP_SWAP => vec![
            load,
            format!("eor {scratch}, {old}, {value}\ncbnz {scratch}, .+12"),
            store(&new),
            "cbnz w16, .-16".into(),
        ],
        CMP_SWAP_128 => vec![
            format!("ld{a}xp $0, $1, [$6]\neor x16, $0, $2\ncbnz x16, .+24\neor x16, $1, $3\ncbnz x16, .+16"),
            format!("st{l}xp w16, $4, $5, [$6]\ncbnz w16, .-24\nb .+12\nst{l}xp w16, $0, $1, [$6]\ncbnz w16, .-36"),
        ],
        _ => {
            let mnemonic = match RmwOp::ALL.get(f.operand(inst, 4).imm() as usize)? {
                RmwOp::Add => "add",
                RmwOp::Sub => "sub",
                RmwOp::And => "and",
                RmwOp::Or => "orr",
                RmwOp::Xor => "eor",
                _ => return Some([load, store(&value), "cbnz w16, .-8".into()].join("\n")),
            };
            vec![load, format!("{mnemonic} {new}, {old}, {value}"), store(&new), "cbnz w16, .-12".into()]
        }
    };
    Some(lines.join("\n"))
}
