//! Prints a function in the syntax of LLVM's `.mir` files.
//!
//! LLVM has no fixed-register operands, so each is printed as a copy to or from its register beside the instruction.

use std::fmt::Write;

use tercet_ir::{Flags, FloatPredicate, IntPredicate, Ordering, Type};
use tercet_object::Target;

use crate::generic::*;
use crate::{Class, Flow, Function, Graph, Inst, Operand, PhysReg, Properties, Reg, Role, Slot, SlotKind, Stage};

type Names<'a> = &'a dyn Fn(Target) -> String;

const FLAG_NAMES: &[(Flags, &str)] = &[
    (Flags::NNAN, "nnan"),
    (Flags::NINF, "ninf"),
    (Flags::NSZ, "nsz"),
    (Flags::ARCP, "arcp"),
    (Flags::CONTRACT, "contract"),
    (Flags::AFN, "afn"),
    (Flags::REASSOC, "reassoc"),
    (Flags::NUW, "nuw"),
    (Flags::NSW, "nsw"),
    (Flags::EXACT, "exact"),
    (Flags::NNEG, "nneg"),
    (Flags::DISJOINT, "disjoint"),
    (Flags::INBOUNDS, "inbounds"),
];

/// One YAML document for the function. `names` spells symbols, with their sigil.
pub fn print(f: &Function, name: &str, names: Names<'_>) -> String {
    let mut out = format!("---\nname:            '{}'\n", name.replace('\'', "''"));
    let _ = writeln!(out, "legalized:       true\nselected:        {}", f.stage > Stage::Generic);
    for (title, incoming) in [("fixedStack", true), ("stack", false)] {
        let objects = f.frame.objects.iter().enumerate().filter(|(_, o)| (o.kind == SlotKind::Incoming) == incoming);
        let _ = writeln!(out, "{title}:{}", if objects.clone().next().is_none() { " []" } else { "" });
        for (id, object) in objects {
            let kind = if object.kind == SlotKind::Spill { "spill-slot" } else { "default" };
            let (offset, size, align) = (object.offset, object.bytes, 1u64 << object.align);
            let _ =
                writeln!(out, "  - {{ id: {id}, type: {kind}, offset: {offset}, size: {size}, alignment: {align} }}");
        }
    }
    if !f.jump_tables.is_empty() {
        out.push_str("jumpTable:\n  kind: label-difference32\n  entries:\n");
        for (id, table) in f.jump_tables.iter().enumerate() {
            let blocks: Vec<String> = table.iter().map(|block| format!("'%bb.{}'", block.0)).collect();
            let _ = writeln!(out, "    - {{ id: {id}, blocks: [ {} ] }}", blocks.join(", "));
        }
    }
    out.push_str("body:             |\n");
    let mut flow = Flow::default();
    flow.compute(f, Graph::Branches);
    for &block in if f.stage == Stage::LaidOut { &f.layout } else { &flow.order } {
        let _ = writeln!(
            out,
            "  bb.{}{}:",
            block.0,
            if f.is_pinned(block) { " (machine-block-address-taken)" } else { "" }
        );
        // Once blocks fall through, LLVM's reader works out the successors itself.
        if f.stage < Stage::LaidOut && !flow.successors(block).is_empty() {
            let scaled = |probability: f32| (f64::from(probability) * f64::from(1u32 << 31)) as u32;
            let edges = flow.successors(block).iter();
            let edges: Vec<String> =
                edges.map(|e| format!("%bb.{}({:#010x})", e.block.0, scaled(e.probability))).collect();
            let _ = writeln!(out, "    successors: {}", edges.join(", "));
        }
        f.insts(block).for_each(|inst| out.push_str(&instruction(f, inst, names)));
        out.push('\n');
    }
    out + "...\n"
}

/// The lines for one instruction.
pub(crate) fn instruction(f: &Function, inst: Inst, names: Names<'_>) -> String {
    let (mut before, mut after) = (String::new(), String::new());
    let (mut results, mut inputs) = (Vec::new(), Vec::new());
    for (index, &operand) in f.operands(inst).iter().enumerate() {
        let class = (f.machine.operand_class)(f.opcode(inst), index);
        let (role, text) = match operand {
            Operand::Virtual { role, fixed: PhysReg::NONE, reg } => (role, register(f, reg, role, class)),
            Operand::Virtual { role, fixed, reg } => {
                let own_class = Some(f.class(reg)).filter(|&class| class != Class::NONE);
                let place = format!("${}", (f.machine.register_name)(fixed, own_class));
                let value = register(f, reg, role, None);
                let _ = match role.contains(Role::DEF) {
                    true => writeln!(after, "    {value} = COPY {place}"),
                    false => writeln!(before, "    {place} = COPY {value}"),
                };
                (role, place)
            }
            Operand::Physical { role, reg } => (role, format!("${}", (f.machine.register_name)(reg, class))),
            other => (Role::empty(), plain_operand(f, inst, other, names)),
        };
        let early = if role.contains(Role::EARLY_CLOBBER) { "early-clobber " } else { "" };
        match (role.contains(Role::IMPLICIT), role.contains(Role::DEF)) {
            (false, true) => results.push(format!("{early}{text}")),
            (false, false) => inputs.push(text),
            (true, true) => inputs.push(format!("implicit-def {early}{text}")),
            (true, false) => inputs.push(format!("implicit {text}")),
        }
    }
    if f.opcode(inst) == ENTRY {
        return after;
    }
    for (property, prefix) in [(Properties::WRITES_FLAGS, "implicit-def"), (Properties::READS_FLAGS, "implicit")] {
        inputs.extend(f.is(inst, property).then(|| format!("{prefix} ${}", f.machine.flags_name)));
    }
    let mut line = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
    for (_, name) in FLAG_NAMES.iter().filter(|(flag, _)| f.flags(inst).contains(*flag)) {
        let _ = write!(line, "{name} ");
    }
    line.push_str(f.machine.info(f.opcode(inst)).map_or("UNKNOWN", |info| info.name));
    format!("{before}    {}{}\n{after}", format!("{line} {}", inputs.join(", ")).trim_end(), memory_operand(f, inst))
}

fn low_level_type(ty: Type) -> String {
    let lane = format!("s{}", ty.element_bits());
    if ty.is_vector() { format!("<{} x {lane}>", ty.lanes()) } else { lane }
}

fn register(f: &Function, reg: Reg, role: Role, read_as: Option<Class>) -> String {
    match (f.class(reg), role.contains(Role::DEF)) {
        (Class::NONE, true) => format!("%{}:_({})", reg.0, low_level_type(f.ty(reg))),
        (Class::NONE, false) => format!("%{}", reg.0),
        (_, true) => format!("%{}:{}", reg.0, f.class_info(reg).name),
        (own, false) => match read_as.filter(|&class| class.0 < own.0 && f.class_info(reg).units == 1) {
            Some(class) => format!("%{}.{}", reg.0, (f.machine.subregister_name)(class)),
            None => format!("%{}", reg.0),
        },
    }
}

fn slot_name(f: &Function, slot: Slot) -> String {
    format!("%{}stack.{}", if f.frame[slot].kind == SlotKind::Incoming { "fixed-" } else { "" }, slot.0)
}

fn plain_operand(f: &Function, inst: Inst, operand: Operand, names: Names<'_>) -> String {
    match operand {
        Operand::Imm(_) | Operand::Wide(_) if f.opcode(inst) == G_CONSTANT => {
            format!("{} {}", f.ty(f.reg(inst, 0)), f.value_of(operand))
        }
        Operand::Block { block, .. } => format!("%bb.{}", block.0),
        Operand::Slot(slot) => slot_name(f, slot),
        Operand::JumpTable(table) => format!("%jump-table.{table}"),
        Operand::Clobbers(mask) => f.machine.clobber_names[usize::from(mask)].to_owned(),
        Operand::IntPredicate(predicate) => format!("intpred({})", IntPredicate::NAMES[predicate as usize]),
        Operand::FloatPredicate(predicate) => format!("floatpred({})", FloatPredicate::NAMES[usize::from(predicate.0)]),
        Operand::Symbol { modifier, .. } => {
            let Some(symbol) = f.symbol(operand) else { return String::new() };
            let offset = match symbol.offset {
                0 => String::new(),
                offset => format!(" {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs()),
            };
            format!("{}{}{offset}", (f.machine.modifier_name)(modifier), names(symbol.target))
        }
        _ => f.value_of(operand).to_string(),
    }
}

fn memory_operand(f: &Function, inst: Inst) -> String {
    let Some(memory) = f.memory(inst) else { return String::new() };
    let words = [
        (f.flags(inst).contains(Flags::VOLATILE), "volatile "),
        (f.flags(inst).contains(Flags::NONTEMPORAL), "non-temporal "),
        (f.flags(inst).contains(Flags::INVARIANT), "invariant "),
        (f.is(inst, Properties::LOADS), "load "),
        (f.is(inst, Properties::STORES), "store "),
    ];
    let words: String = words.iter().filter(|word| word.0).map(|word| word.1).collect();
    let ordering = match memory.access.ordering {
        Ordering::NotAtomic => "",
        Ordering::Unordered => "unordered ",
        Ordering::Monotonic => "monotonic ",
        Ordering::Acquire => "acquire ",
        Ordering::Release => "release ",
        Ordering::AcqRel => "acq_rel ",
        Ordering::SeqCst => "seq_cst ",
    };
    let space = if memory.space == 0 { String::new() } else { format!(", addrspace {}", memory.space) };
    format!(" :: ({words}{ordering}(s{}), align {}{space})", memory.bytes * 8, 1u64 << memory.access.align)
}
