//! Writes a function as PTX text.

mod constructors;
mod header;
mod lines;
mod memory;
mod module;
mod names;
mod phis;
mod text;
mod ties;
mod variables;

use std::io::Write;

use tercet_codegen::Context;
use tercet_ir::{Flags, Op, Result};
use tercet_mir::generic::{ENTRY, IMPLICIT_DEF, PHI};
use tercet_mir::{Block, Edge, Inst, Operand, Properties, refill};
use tercet_object::dwarf::Source;

pub use self::memory::{ordering_modifier, scope_modifier};
pub use self::module::merge;
pub use self::names::Names;
use self::text::{Registers, Writer};
pub use self::variables::Variables;
use crate::instructions::*;
use crate::machine::SPELLINGS;
use crate::{Nvptx, subtarget};

#[derive(Default)]
pub struct Buffers {
    body: Vec<u8>,
    registers: Registers,
    moves: Vec<phis::Move>,
    has_label: Vec<bool>,
}

pub fn emit(cx: &mut Context<'_>, target: &Nvptx, buffers: &mut Buffers) -> Result<()> {
    let (f, flow) = (&cx.f, &cx.flow);
    let Buffers { body, registers, moves, has_label } = buffers;
    body.clear();
    registers.clear(f);
    ties::plan(f, flow, &mut registers.owners);
    phis::plan(f, flow, moves, registers);
    refill(has_label, f.block_count(), false);
    for (position, &block) in flow.order.iter().enumerate() {
        let is_table = f.last(block).is_some_and(|last| f.opcode(last) == BRX);
        let successors = flow.successors(block);
        for edge in successors {
            has_label[edge.block.index()] |= is_table || flow.order.get(position + 1) != Some(&edge.block);
        }
    }

    let (flushes, references) = (subtarget::flushes_denormals(cx.attributes), &mut cx.fragment.relocations);
    let mut writer = Writer { out: body, f, target, function: cx.id.0, flushes, registers, references };
    let (mut moves, mut rows) = (moves.iter().peekable(), Vec::new());
    let mut locate = |inst: Inst, offset: usize| {
        if let Some(location) = cx.body.debug.location(f.source_of(inst)) {
            lines::note(&mut rows, offset, location);
        }
    };
    for (position, &block) in (0..).zip(&flow.order) {
        if has_label[block.index()] {
            writer.operand(block.into());
            writer.put(":\n");
        }
        let keeps_rolled = |edge: &Edge| {
            let source = f.last(edge.block).and_then(|branch| cx.body.insts.get(f.source_of(branch) as usize));
            flow.position(edge.block) >= position
                && source.is_some_and(|source| match source.op {
                    // The loop of a wide division is long already.
                    Op::UDiv | Op::SDiv | Op::URem | Op::SRem => true,
                    op => op.is_terminator() && source.flags.contains(Flags::NO_UNROLL),
                })
        };
        if flow.predecessors(block).iter().any(keeps_rolled) {
            writer.put("\t.pragma \"nounroll\";\n");
        }
        let mut insts = f.insts(block).peekable();
        while let Some(inst) = insts.next_if(|&inst| !f.is(inst, Properties::TERMINATOR)) {
            locate(inst, writer.out.len());
            writer.instruction(inst);
        }
        insts.peek().inspect(|&&inst| locate(inst, writer.out.len()));
        while let Some(entry) = moves.next_if(|entry| entry.position == position) {
            writer.move_to_phi(entry.phi, entry.input);
        }
        writer.terminators(insts.next(), insts.next(), flow.order.get(position as usize + 1).copied());
    }

    let mut head = String::new();
    header::definition(cx.shared.module, target, cx.id, &mut head)?;
    let code = &mut cx.fragment.code;
    code.reserve(head.len() + body.len() + 256);
    code.extend_from_slice(head.as_bytes());
    code.extend_from_slice(b"{\n");
    let frame_pointers = f.insts(Block::ENTRY).map_while(|inst| Registers::frame_pointer(f.opcode(inst)));
    for (index, name) in frame_pointers.enumerate() {
        if index == 0 {
            let align = f.frame.objects.iter().map(|object| 1u32 << object.align).max().unwrap_or(1);
            let size = f.frame.objects.last().map_or(0, |object| object.offset as u64 + object.bytes);
            let _ = writeln!(code, "\t.local .align {align} .b8 __local_depot{}[{size}];", cx.id.0);
        }
        let _ = writeln!(code, "\t.reg .b{} {name};", target.subtarget.pointer.bits());
    }
    for ((ty, prefix), count) in SPELLINGS.into_iter().zip(registers.counts).filter(|class| class.1 > 0) {
        let _ = writeln!(code, "\t.reg .{ty} {prefix}<{}>;", count + 1);
    }
    code.push(b'\n');
    if let Some(subprogram) = cx.body.debug.subprogram.some() {
        rows.iter_mut().for_each(|row| row.offset += code.len() as u32);
        cx.fragment.source = Some(Box::new(Source { subprogram: subprogram.0, rows, ..Source::default() }));
    }
    code.extend_from_slice(body);
    code.extend_from_slice(b"}\n\n");
    Ok(())
}

impl Writer<'_> {
    #[inline]
    fn instruction(&mut self, inst: Inst) {
        let (f, operands) = (self.f, self.f.operands(inst));
        match f.opcode(inst) {
            LITERAL | IMPLICIT_DEF | ENTRY => {}
            PHI => self.move_from_phi(f.reg(inst, 0)),
            opcode @ (LD | LD_SIGNED | ST | ATOM | FENCE) => self.access(inst, opcode),
            INTRINSIC | PURE_INTRINSIC => {
                let template = self.target.intrinsics.template(operands[operands.len() - 1]);
                // A scope ends with no semicolon.
                let is_scope = template.starts_with('{');
                self.line(template.as_bytes(), operands, if is_scope { "\n" } else { ";\n" });
            }
            TEXT => {
                for (result, input) in ties::of(f, inst) {
                    if !self.registers.are_one(result, input) {
                        self.line(template(MOV).as_bytes(), &[result.into(), input.into()], ";\n");
                    }
                }
                let [start, length] = [2, 1].map(|back| operands[operands.len() - back].imm() as usize);
                self.line(&f.pool[start..start + length], operands, "\n");
            }
            BRX => self.branch_table(inst),
            opcode => self.line(template(opcode).as_bytes(), operands, ";\n"),
        }
    }

    /// Leaves out a branch to the block that comes `next`.
    fn terminators(&mut self, first: Option<Inst>, second: Option<Inst>, next: Option<Block>) {
        let f = self.f;
        let falls = |inst: Inst| {
            f.opcode(inst) != BRX && next.is_some() && f.operands(inst).last().and_then(|last| last.as_block()) == next
        };
        if let (Some(conditional), Some(jump)) = (first, second)
            && falls(conditional)
            && !falls(jump)
        {
            return self.line(template(BRA_UNLESS).as_bytes(), &[f.operand(conditional, 0), f.operand(jump, 0)], ";\n");
        }
        first.into_iter().chain(second).filter(|&inst| !falls(inst)).for_each(|inst| self.instruction(inst));
    }

    fn branch_table(&mut self, inst: Inst) {
        let (f, operands) = (self.f, self.f.operands(inst));
        let Operand::JumpTable(table) = operands[1] else { return };
        let name = format!("$L__table{}_{table}", self.function);
        self.put(&name);
        self.put(": .branchtargets");
        for (index, &block) in f.jump_tables[table as usize].iter().enumerate() {
            self.put(if index == 0 { "\n\t\t" } else { ",\n\t\t" });
            self.operand(block.into());
        }
        self.put(";\n");
        self.line(b"brx.idx $0, ", operands, &name);
        self.put(";\n");
    }
}
