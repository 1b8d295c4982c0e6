//! Writes a function as PTX text.

mod edges;
mod header;
mod memory;
mod module;
mod names;
mod text;
mod variables;

use std::io::Write;

use tercet_codegen::Context;
use tercet_ir::{Flags, Result};
use tercet_mir::generic::{ENTRY, IMPLICIT_DEF, PHI};
use tercet_mir::{Block, Edge, Inst, Properties};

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
    moves: Vec<edges::Move>,
}

pub fn emit(cx: &mut Context<'_>, target: &Nvptx, buffers: &mut Buffers) -> Result<()> {
    let (f, flow) = (&cx.f, &cx.flow);
    let Buffers { body, registers, moves } = buffers;
    body.clear();
    registers.clear(f);
    edges::plan(f, flow, moves, &mut registers.relayed);

    let (flushes, references) = (subtarget::flushes_denormals(cx.attributes), &mut cx.fragment.relocations);
    let mut writer = Writer { out: body, f, target, function: cx.id.0, flushes, registers, references };
    let mut moves = &moves[..];
    for (position, &block) in (0..).zip(&flow.order) {
        if block != Block::ENTRY {
            writer.operand(block.into());
            writer.put(":\n");
        }
        let keeps_rolled = |edge: &Edge| {
            let source = f.last(edge.block).and_then(|branch| cx.body.insts.get(f.source_of(branch) as usize));
            flow.position(edge.block) >= position
                && source.is_some_and(|source| source.op.is_terminator() && source.flags.contains(Flags::NO_UNROLL))
        };
        if flow.predecessors(block).iter().any(keeps_rolled) {
            writer.put("\t.pragma \"nounroll\";\n");
        }
        let (own, later) = moves.split_at(moves.partition_point(|entry| entry.position == position));
        moves = later;
        for inst in f.insts(block) {
            if f.is(inst, Properties::TERMINATOR) {
                writer.leave(inst, own, flow.order.get(position as usize + 1).copied());
                break;
            }
            writer.instruction(inst);
        }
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
                let [start, length] = [2, 1].map(|back| operands[operands.len() - back].imm() as usize);
                self.line(&f.pool[start..start + length], operands, "\n");
            }
            opcode => self.line(template(opcode).as_bytes(), operands, ";\n"),
        }
    }
}
