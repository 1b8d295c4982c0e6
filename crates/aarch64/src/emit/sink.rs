//! Where instructions go: encoded words with their relocations, or lines of text.

use std::io::Write;
use std::sync::Arc;

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::{DIALECT, encode, print};
use tercet_assembler::{Assembler, Definitions};
use tercet_ir::{Error, Result};
use tercet_mir::{Block, Function, Inst, Opcode, refill};
use tercet_object::{Cfi, Names, Relocation, Target};

use super::Reference;
use crate::pseudo::modifier;

/// A place in the same function.
#[derive(Clone, Copy)]
pub enum Label {
    /// With the branch that goes there.
    Block(Block, Inst),
    /// So many bytes from the instruction itself.
    Relative(i32),
}

pub(super) trait Sink {
    fn start_block(&mut self, block: Block);
    fn address_label(&mut self, label: u32);
    /// The entries of a jump table, which lies at an offset in the pool, count from the next instruction.
    fn table_base(&mut self, table: u32, offset: u32);
    /// The next instruction is a call that unwinds to this block.
    fn landing_pad(&mut self, pad: Block, action: u32);
    fn rule(&mut self, rule: Cfi);
    /// Only for a function with debug information.
    fn start_instruction(&mut self, _inst: Inst) {}
    /// How inline assembly names a symbol.
    fn spell(&mut self, target: Target) -> String;
    /// `frame_offset` is that of the rule in force for the frame's address.
    fn assembly(&mut self, text: Result<String>, inst: Inst, frame_offset: i64);

    fn put(&mut self, opcode: Opcode, operands: &[i32]);
    /// An instruction whose operand at `index` is a reference.
    fn put_with(&mut self, opcode: Opcode, operands: &mut [i32], index: usize, reference: Reference);
}

/// A branch whose distance is filled in last.
struct Fixup {
    at: u32,
    target: Block,
    inst: Inst,
    /// The width of the field, which starts at bit 5 unless it has 26 bits.
    bits: u32,
}

#[derive(Default)]
pub(super) struct Words {
    pub code: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub labels: Vec<(u32, u32)>,
    pub cfi: Vec<(u32, Cfi)>,
    block_offsets: Vec<u32>,
    fixups: Vec<Fixup>,
    /// Each table, its offset in the pool and its base.
    tables: Vec<(u32, u32, u32)>,
    /// Each call with a landing pad: its offset, the pad and the action.
    pub invokes: Vec<(u32, Block, u32)>,
    /// What the module's assembly defines, and whether the function lies in `.text`.
    pub surroundings: (Arc<Definitions>, bool),
    /// Made for the first statement of inline assembly.
    pub assembler: Option<Box<Assembler>>,
    /// Each instruction with its offset, for debug information.
    pub starts: Vec<(Inst, u32)>,
    pub failure: Option<(Inst, Error)>,
}

impl Words {
    pub fn clear(&mut self, f: &Function) {
        self.code.clear();
        self.relocations.clear();
        self.labels.clear();
        self.cfi.clear();
        self.fixups.clear();
        self.tables.clear();
        self.invokes.clear();
        self.starts.clear();
        (self.assembler, self.failure) = (None, None);
        refill(&mut self.block_offsets, f.block_count(), 0);
    }

    fn here(&self) -> u32 {
        self.code.len() as u32
    }

    fn take_assembler(&mut self) -> Box<Assembler> {
        let (definitions, is_in_text) = &self.surroundings;
        self.assembler.take().unwrap_or_else(|| Box::new(Assembler::for_function(&DIALECT, definitions, *is_in_text)))
    }

    fn distance(&self, fixup: &Fixup) -> i32 {
        self.block_offsets[fixup.target.index()].wrapping_sub(fixup.at) as i32
    }

    /// The conditional branches that do not reach. With `margin`, if there are any, also those that would not if all
    /// the instructions in between doubled.
    pub fn out_of_reach(&self, margin: bool) -> impl Iterator<Item = Inst> {
        let beyond = |fixup: &&Fixup, shift: u32| {
            fixup.bits < 26 && self.distance(fixup).unsigned_abs() >= 1 << (fixup.bits + 1 - shift)
        };
        let shift = u32::from(margin && self.fixups.iter().any(|fixup| beyond(&fixup, 0)));
        self.fixups.iter().filter(move |fixup| beyond(fixup, shift)).map(|fixup| fixup.inst)
    }

    /// The sites of the exception table. They cover all the code, because a call that none covers ends the program.
    pub fn call_sites(&self) -> impl Iterator<Item = [u32; 4]> {
        let starts = [0].into_iter().chain(self.invokes.iter().map(|invoke| invoke.0 + 4));
        let invokes = self.invokes.iter().map(|&(at, pad, action)| [at, 4, self.block_offsets[pad.index()], action]);
        let sites = starts
            .zip(invokes.chain([[self.here(), 0, 0, 0]]))
            .flat_map(|(start, site)| [[start, site[0] - start, 0, 0], site]);
        sites.filter(|site| site[1] > 0)
    }

    /// Fills in the branches and the jump tables.
    pub fn finish(&mut self, f: &Function, pool: &mut [u8]) {
        for fixup in &self.fixups {
            let field = (self.distance(fixup) >> 2) as u32 & !(u32::MAX << fixup.bits);
            let word = &mut self.code.as_chunks_mut().0[fixup.at as usize / 4];
            *word = (u32::from_le_bytes(*word) | field << if fixup.bits == 26 { 0 } else { 5 }).to_le_bytes();
        }
        for &(table, offset, base) in &self.tables {
            for (entry, block) in
                pool[offset as usize..].as_chunks_mut().0.iter_mut().zip(&f.jump_tables[table as usize])
            {
                *entry = self.block_offsets[block.index()].wrapping_sub(base).to_le_bytes();
            }
        }
    }
}

impl Sink for Words {
    fn start_instruction(&mut self, inst: Inst) {
        self.starts.push((inst, self.here()));
    }

    fn start_block(&mut self, block: Block) {
        self.block_offsets[block.index()] = self.here();
    }

    fn address_label(&mut self, label: u32) {
        self.labels.push((label, self.here()));
    }

    fn table_base(&mut self, table: u32, offset: u32) {
        self.tables.push((table, offset, self.here()));
    }

    fn landing_pad(&mut self, pad: Block, action: u32) {
        self.invokes.push((self.here(), pad, action));
    }

    fn rule(&mut self, rule: Cfi) {
        self.cfi.push((self.here(), rule));
    }

    fn spell(&mut self, target: Target) -> String {
        let assembler = self.take_assembler();
        self.assembler.insert(assembler).operand(target)
    }

    fn assembly(&mut self, text: Result<String>, inst: Inst, frame_offset: i64) {
        if self.failure.is_some() {
            return;
        }
        let mut assembler = self.take_assembler();
        let outcome = text.and_then(|text| {
            let outcome = assembler.statement(&text, (&mut self.code, &mut self.cfi), frame_offset, inst.0);
            outcome.map_err(|message| Error::new(format!("in inline assembly: {message}")))
        });
        (self.assembler, self.failure) = (Some(assembler), outcome.err().map(|error| (inst, error)));
    }

    #[inline]
    fn put(&mut self, opcode: Opcode, operands: &[i32]) {
        self.code.extend_from_slice(&encode(opcode, operands).to_le_bytes());
    }

    fn put_with(&mut self, opcode: Opcode, operands: &mut [i32], index: usize, reference: Reference) {
        let at = self.here();
        match reference {
            Reference::Label(Label::Relative(distance)) => operands[index] = distance,
            Reference::Label(Label::Block(target, inst)) => {
                let bits = match opcode {
                    B => 26,
                    TBZW | TBZX | TBNZW | TBNZX => 14,
                    _ => 19,
                };
                self.fixups.push(Fixup { at, target, inst, bits });
            }
            Reference::Symbol { target, offset, relocation, .. } => {
                self.relocations.push(Relocation { offset: at, kind: relocation, target, addend: offset })
            }
        }
        self.put(opcode, operands);
    }
}

/// Writing to a vector cannot fail, so the results of `write!` are dropped.
pub(super) struct Text<'a> {
    pub lines: Vec<u8>,
    operand: Vec<u8>,
    names: &'a Names,
    function: u32,
}

impl<'a> Text<'a> {
    pub fn new(names: &'a Names, function: u32) -> Self {
        Self { lines: Vec::new(), operand: Vec::new(), names, function }
    }
}

impl Sink for Text<'_> {
    fn start_block(&mut self, block: Block) {
        if block != Block::ENTRY {
            let _ = writeln!(self.lines, ".LBB{}_{}:", self.function, block.0);
        }
    }

    fn address_label(&mut self, label: u32) {
        self.names.write(Target::Label { function: self.function, label }, self.function, &mut self.lines);
        self.lines.extend_from_slice(b":\n");
    }

    /// The walk that made the words has filled the table in.
    fn table_base(&mut self, _: u32, _: u32) {}

    /// So it has the exception table.
    fn landing_pad(&mut self, _: Block, _: u32) {}

    fn rule(&mut self, rule: Cfi) {
        rule.write(&mut self.lines);
    }

    fn spell(&mut self, target: Target) -> String {
        self.operand.clear();
        self.names.write(target, self.function, &mut self.operand);
        String::from_utf8_lossy(&self.operand).into_owned()
    }

    /// The walk that made the words has found the errors.
    fn assembly(&mut self, text: Result<String>, _: Inst, _: i64) {
        let text = text.unwrap_or_default();
        let _ = writeln!(self.lines, "\t//APP\n\t{text}\n\t//NO_APP");
        if text.contains(".arch") || text.contains(".cpu") {
            self.lines.extend_from_slice(DIALECT.machine.preamble.as_bytes());
        }
    }

    fn put(&mut self, opcode: Opcode, operands: &[i32]) {
        print(opcode, operands, None, &mut self.lines);
    }

    fn put_with(&mut self, opcode: Opcode, operands: &mut [i32], index: usize, reference: Reference) {
        self.operand.clear();
        let _ = match reference {
            Reference::Label(Label::Block(block, _)) => write!(self.operand, ".LBB{}_{}", self.function, block.0),
            Reference::Label(Label::Relative(distance)) => write!(self.operand, ".{distance:+}"),
            Reference::Symbol {
                target,
                modifier: part @ (modifier::DESCRIPTOR_CALL | modifier::MODULE_HIGH_12),
                ..
            } => {
                // With `:dtprel_hi12:`, GNU as needs the shift stated and llvm-mc refuses it.
                self.lines.extend_from_slice(match part {
                    modifier::DESCRIPTOR_CALL => b"\t.tlsdesccall\t",
                    _ => b"\t.reloc\t., R_AARCH64_TLSLD_ADD_DTPREL_HI12, ",
                });
                self.names.write(target, self.function, &mut self.lines);
                self.lines.push(b'\n');
                return self.put(opcode, operands);
            }
            Reference::Symbol { target, offset, modifier, .. } => {
                self.operand.extend_from_slice(match modifier {
                    modifier::LOW_12 => b":lo12:",
                    modifier::GOT_PAGE => b":got:",
                    modifier::GOT_LOW_12 => b":got_lo12:",
                    modifier::THREAD_HIGH_12 => b":tprel_hi12:",
                    modifier::THREAD_LOW_12 => b":tprel_lo12_nc:",
                    modifier::THREAD_GOT_PAGE => b":gottprel:",
                    modifier::THREAD_GOT_LOW_12 => b":gottprel_lo12:",
                    modifier::DESCRIPTOR_PAGE => b":tlsdesc:",
                    modifier::DESCRIPTOR_LOW_12 => b":tlsdesc_lo12:",
                    modifier::MODULE_LOW_12 => b":dtprel_lo12_nc:",
                    _ => b"",
                });
                self.names.write(target, self.function, &mut self.operand);
                if offset == 0 { Ok(()) } else { write!(self.operand, "{offset:+}") }
            }
        };
        if let Reference::Symbol { modifier: modifier::THREAD_HIGH_12, .. } = reference {
            // The modifier implies the shift, and llvm-mc refuses to be told twice.
            operands[3] = 0;
        }
        print(opcode, operands, Some((index, &self.operand)), &mut self.lines);
    }
}
