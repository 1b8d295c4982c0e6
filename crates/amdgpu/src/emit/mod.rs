//! Writes a function as machine code or as text, and notes what it needs to run.

mod descriptor;
mod link;
mod link_debug;
mod metadata;
pub mod module;
mod needs;

use std::io::Write;

use tercet_amdgpu_isa::{Code, Encoding, Generation, Instruction, Isa, Modifier, Op, Operand as Field, op};
use tercet_codegen::Context;
use tercet_codegen::output::source;
use tercet_ir::{Error, Result};
use tercet_mir::generic::{ENTRY, INLINEASM, UNREACHABLE};
use tercet_mir::{Block, Function, Inst, Operand, PhysReg};
use tercet_object::{Fragment, Names, Relocation, Target};

use self::needs::Needs;
use crate::instruction::{Footprint, Span, decode};
use crate::legalize::{inline_asm, opposite_branch};
use crate::machine::to_isa;
use crate::passes::allocate::LAST_RESORT;
use crate::passes::hazards::SCALAR_RESULTS;
use crate::pseudo::{SI_PC_ADD_REL_OFFSET, SI_RETURN, THROUGH_GOT};
use crate::{Amdgpu, abi};

/// The relocations, by their numbers in ELF.
const ABS32_LO: u32 = 1;
const ABS64: u32 = 3;
const REL32: u32 = 4;
const REL64: u32 = 5;
const ABS32: u32 = 6;
const GOTPCREL32_LO: u32 = 8;
const GOTPCREL32_HI: u32 = 9;
const REL32_LO: u32 = 10;
const REL32_HI: u32 = 11;
/// The most bytes that a line of inline assembly is taken to have, where only the assembler can read it.
const LONGEST_LINE: usize = 20;

struct Writer<'a> {
    isa: Isa,
    f: &'a Function,
    /// For assembly text.
    names: Option<&'a Names>,
    function: u32,
    fragment: Fragment,
    /// The size of the code so far.
    offset: usize,
    starts: Vec<usize>,
    /// Each branch, where it ends, its target, and whether it is a long one.
    branches: Vec<(Inst, usize, Block, bool)>,
    /// The branches that have been found not to reach, in order.
    far: &'a [Inst],
    needs: Needs,
    footprint: Footprint,
    /// The first half of a VOPD pair, until the second comes.
    half: Option<Instruction>,
}

pub fn emit(cx: &mut Context<'_>, target: &Amdgpu) -> Result<()> {
    let (f, mut far, has_lines) = (&cx.f, Vec::new(), source::is_wanted(cx));
    loop {
        let mut writer = Writer {
            isa: target.subtarget.isa,
            f,
            names: target.names.as_deref(),
            function: cx.id.0,
            fragment: Fragment { align: if abi::is_kernel(cx) { 8 } else { 2 }, ..Fragment::default() },
            offset: 0,
            starts: vec![0; f.block_count()],
            branches: Vec::new(),
            far: &far,
            needs: Needs::new(f),
            footprint: Footprint::default(),
            half: None,
        };
        let mut placed = Vec::new();
        for &block in &f.layout {
            writer.starts[block.index()] = writer.offset;
            if block != Block::ENTRY {
                writer.line(format_args!(".LBB{}_{}:", cx.id.0, block.0));
            }
            for inst in f.insts(block) {
                placed.extend(has_lines.then_some((inst, writer.offset as u32)));
                writer.instruction(inst).map_err(|error| cx.blame(inst, error))?;
            }
        }
        let distance =
            |&(_, end, target, _): &(Inst, usize, Block, bool)| writer.starts[target.index()] as i64 - end as i64;
        // Once some have grown, those near the limit may be next, so they grow at once.
        let beyond =
            |limit: i64| writer.branches.iter().filter(move |branch| !branch.3 && distance(branch).abs() >= limit);
        if beyond(1 << 17).next().is_none() {
            let bytes = writer.offset as u32;
            cx.fragment = writer.finish();
            if has_lines {
                source::describe(cx, &placed, bytes, &|_, _| None);
            }
            return Ok(());
        }
        let more: Vec<Inst> = beyond(3 << 15).map(|branch| branch.0).collect();
        far.extend(more);
        far.sort_unstable();
    }
}

impl Writer<'_> {
    fn line(&mut self, text: std::fmt::Arguments<'_>) {
        if self.names.is_some() {
            let _ = writeln!(self.fragment.code, "{text}");
        }
    }

    /// `symbol` stands in the text for the literal or for the branch's distance.
    fn put(&mut self, instruction: &Instruction, symbol: Option<&dyn std::fmt::Display>) -> Result<()> {
        let text = self.isa.display(instruction);
        let code = self.isa.encode(instruction).ok_or_else(|| self.cannot_encode(&text))?;
        match symbol {
            Some(symbol) => self.write(code, &text.with_symbol(symbol)),
            None => self.write(code, &text),
        }
        Ok(())
    }

    fn write(&mut self, code: Code, text: &dyn std::fmt::Display) {
        self.offset += code.bytes().len();
        match self.names {
            None => self.fragment.code.extend_from_slice(code.bytes()),
            Some(_) => self.line(format_args!("\t{text}")),
        }
    }

    fn cannot_encode(&self, text: &dyn std::fmt::Display) -> Error {
        Error::new(format!("{} cannot encode `{text}`", self.isa.processor.name()))
    }

    fn plain(&mut self, op: Op, operands: &[Field]) -> Result<()> {
        self.put(&Instruction::new(op, Encoding::Plain, operands), None)
    }

    /// An instruction whose literal a relocation fills in.
    fn relocated(&mut self, instruction: &Instruction, kind: u32, target: Target, addend: i64) -> Result<()> {
        let Some(names) = self.names else {
            self.fragment.relocations.push(Relocation { offset: self.offset as u32 + 4, kind, target, addend });
            return self.put(instruction, None);
        };
        let mut name = Vec::new();
        names.write(target, self.function, &mut name);
        let specifier = match kind {
            REL32_LO => "rel32@lo",
            REL32_HI => "rel32@hi",
            GOTPCREL32_LO => "gotpcrel32@lo",
            GOTPCREL32_HI => "gotpcrel32@hi",
            _ => "abs32@lo",
        };
        self.put(instruction, Some(&format_args!("{}@{specifier}{addend:+}", String::from_utf8_lossy(&name))))
    }

    /// Reads the program counter, and has `add` write each of the two additions to it, whose literals are still zero.
    /// It is told which half that is, and how many bytes past the counter's value it starts.
    fn add_to_program_counter(
        &mut self,
        pair: PhysReg,
        mut add: impl FnMut(&mut Self, &Instruction, usize, i64) -> Result<()>,
    ) -> Result<()> {
        let halves = [0, 1].map(|half| to_isa(crate::machine::next(pair, half)));
        self.plain(Op::S_GETPC_B64, &halves[..1])?;
        let start = self.offset;
        // gfx12 gives the 48 bits without their sign.
        if self.isa.generation() == Generation::Gfx12 {
            self.await_scalars()?;
            self.plain(Op::S_SEXT_I32_I16, &[halves[1]; 2])?;
        } else if self.isa.generation() == Generation::Gfx11 && self.isa.wave_size == 64 && pair != LAST_RESORT {
            // The pair may have been a lane mask.
            self.await_scalars()?;
        }
        for (half, op) in [Op::S_ADD_U32, Op::S_ADDC_U32].into_iter().enumerate() {
            if half == 1 && self.isa.generation() == Generation::Gfx12 {
                self.await_scalars()?;
            }
            let addition = Instruction::new(op, Encoding::Plain, &[halves[half], halves[half], Field::Literal(0)]);
            add(self, &addition, half, (self.offset - start) as i64)?;
        }
        Ok(())
    }

    /// Inside a sequence that the search for hazards does not see.
    fn await_scalars(&mut self) -> Result<()> {
        let wait =
            Instruction::new(Op::S_WAITCNT_DEPCTR, Encoding::Plain, &[]).with(Modifier::Immediate, SCALAR_RESULTS);
        self.put(&wait, None)
    }

    fn pair(&mut self, first: &Instruction, mut second: Instruction) -> Result<()> {
        second.encoding = Encoding::Dual;
        let text = format_args!("{} :: {}", self.isa.display(first), self.isa.display(&second));
        let code = self.isa.encode_dual(first, &second).ok_or_else(|| self.cannot_encode(&text))?;
        self.write(code, &text);
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let (f, instruction) = (self.f, decode(self.isa, self.f, inst));
        self.footprint.read(self.isa, f, inst);
        self.footprint.accesses.iter().for_each(|access| self.needs.touch(access.span));
        if let Some(first) = &self.half {
            let first = *first;
            self.half = None;
            return self.pair(&first, instruction.ok_or_else(|| Error::new("a VOPD pair has no second half"))?);
        }
        let symbol = f.operands(inst).iter().find_map(|&operand| Some((operand, f.symbol(operand)?)));
        match (f.opcode(inst), instruction, symbol) {
            (_, Some(first), _) if first.encoding == Encoding::Dual && f.next(inst).is_some() => {
                self.half = Some(first);
                Ok(())
            }
            (ENTRY | UNREACHABLE, ..) => Ok(()),
            (INLINEASM, ..) => self.inline_assembly(&inline_asm::text(f, inst)),
            (SI_RETURN, ..) if f.operands(inst).is_empty() => self.plain(Op::S_ENDPGM, &[]),
            (SI_RETURN, ..) => self.plain(Op::S_SETPC_B64, &[to_isa(f.operand(inst, 0).physical())]),
            (SI_PC_ADD_REL_OFFSET, _, Some((operand, symbol))) => {
                let through_table = matches!(operand, Operand::Symbol { modifier: THROUGH_GOT, .. });
                let kinds = if through_table { [GOTPCREL32_LO, GOTPCREL32_HI] } else { [REL32_LO, REL32_HI] };
                self.add_to_program_counter(f.operand(inst, 0).physical(), |writer, addition, half, distance| {
                    writer.relocated(addition, kinds[half], symbol.target, symbol.offset + distance + 4)
                })
            }
            (op::S_SWAPPC_B64, Some(call), _) => {
                self.needs.call(symbol.map(|symbol| symbol.1.target));
                self.put(&call, None)
            }
            (_, Some(instruction), Some((_, symbol))) => self.relocated(&instruction, ABS32_LO, symbol.target, 0),
            (_, Some(instruction), None) => match f.operands(inst).first().and_then(|first| first.as_block()) {
                Some(target) => self.branch(inst, instruction, target),
                None => self.put(&instruction, None),
            },
            (opcode, ..) => Err(Error::new(format!(
                "{} was not expanded",
                f.machine.info(opcode).map_or("an instruction", |info| info.name)
            ))),
        }
    }

    fn branch(&mut self, inst: Inst, mut instruction: Instruction, target: Block) -> Result<()> {
        let (function, is_far) = (self.function, self.far.binary_search(&inst).is_ok());
        let label = format_args!(".LBB{function}_{}", target.0);
        if !is_far {
            self.put(&instruction, Some(&label))?;
            self.branches.push((inst, self.offset, target, false));
            return Ok(());
        }
        let words = if self.isa.generation() == Generation::Gfx12 { 10 } else { 6 };
        if let Some(opposite) = tercet_amdgpu_isa::Variant::of(opposite_branch(self.f.opcode(inst)))
            .filter(|_| instruction.op != Op::S_BRANCH)
        {
            instruction.op = opposite.op;
            self.put(&instruction.with(Modifier::Immediate, words), None)?;
        }
        self.needs.touch(Span::new(LAST_RESORT, 2));
        let here = format!(".LTMP{function}_{}", self.branches.len());
        // The distance counts from the first addition, and the pair starts out that far before it.
        let mut lead = 0;
        self.add_to_program_counter(LAST_RESORT, |writer, addition, half, distance| {
            if half == 0 {
                lead = distance;
                writer.branches.push((inst, writer.offset, target, true));
                writer.line(format_args!("{here}:"));
            }
            let part = ["&4294967295", ">>32"][half];
            writer.put(addition, Some(&format_args!("({label}-{here}+{lead}){part}")))
        })?;
        if self.isa.generation() == Generation::Gfx12 {
            self.await_scalars()?;
        }
        self.plain(Op::S_SETPC_B64, &[to_isa(LAST_RESORT)])
    }

    fn inline_assembly(&mut self, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        match (self.isa.assemble(text), self.names) {
            (words, Some(_)) => {
                self.offset += words.map_or(LONGEST_LINE * text.lines().count(), |words| 4 * words.len());
                self.line(format_args!("\t;;#ASMSTART\n\t{text}\n\t;;#ASMEND"));
            }
            (Ok(words), None) => {
                self.offset += 4 * words.len();
                self.fragment.code.extend(words.iter().flat_map(|word| word.to_le_bytes()));
            }
            (Err(cause), None) => return Err(Error::new(format!("in inline assembly: {cause}"))),
        }
        Ok(())
    }

    fn finish(mut self) -> Fragment {
        for &(_, end, target, is_far) in self.branches.iter().filter(|_| self.names.is_none()) {
            let (distance, code) = (self.starts[target.index()] as i64 - end as i64, &mut self.fragment.code);
            if is_far {
                // gfx12 has two words before the additions, and one between them.
                let (lead, high) = if self.isa.generation() == Generation::Gfx12 { (8, 16) } else { (0, 12) };
                let bytes = (distance + lead).to_le_bytes();
                code[end + 4..][..4].copy_from_slice(&bytes[..4]);
                code[end + high..][..4].copy_from_slice(&bytes[4..]);
            } else {
                code[end - 4..end - 2].copy_from_slice(&((distance / 4) as i16).to_le_bytes());
            }
        }
        self.fragment.summary = Some(Box::new(self.needs));
        self.fragment
    }
}
