//! Writes the registers and symbols into the text of inline assembly.

use std::fmt::Write;

use tercet_aarch64_isa::reg::SP;
use tercet_codegen::{template, unsupported};
use tercet_mir::Operand;

use super::Emitter;
use super::sink::Sink;

impl<S: Sink> Emitter<'_, S> {
    pub(super) fn assembly(&mut self) {
        let operands = self.f.operands(self.inst);
        let number = operands[operands.len() - 1].imm() as usize;
        let text = template::expand(&self.f.statements[number], |position, modifier, out| {
            let operand = position.map(|position| operands[position]);
            let _ = match (operand, operand.and_then(|operand| self.f.symbol(operand)), modifier) {
                (None, _, "uid") => write!(out, "{}{number:06}", self.function),
                (None, ..) => write!(out, "$"),
                (_, Some(symbol), _) if symbol.offset == 0 => write!(out, "{}", self.sink.spell(symbol.target)),
                (_, Some(symbol), _) => write!(out, "{}{:+}", self.sink.spell(symbol.target), symbol.offset),
                (Some(Operand::Physical { reg, .. }), _, "") => {
                    write!(out, "{}{}", if reg < SP { 'x' } else { 'v' }, reg.0 & 31)
                }
                (Some(Operand::Physical { reg, .. }), _, _) if (reg < SP) == matches!(modifier, "w" | "x") => {
                    write!(out, "{modifier}{}", reg.0 & 31)
                }
                _ => return unsupported(format_args!("the inline assembly modifier {modifier:?} on this register")),
            };
            Ok(())
        });
        let frame_offset = if self.framed { self.layout.frame_address().1 } else { 0 };
        self.sink.assembly(text, self.inst, frame_offset);
    }
}
