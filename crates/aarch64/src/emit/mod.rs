//! Turns laid-out code into words or lines. Both come from one walk, so they hold the same instructions.
//!
//! A conditional branch that cannot reach its target becomes the opposite branch around a jump.

mod assembly;
mod expand;
mod immediate;
mod probe;
mod sink;
mod threads;
mod unwind;

use std::sync::Arc;

use tercet_aarch64_isa::op::HINT;
use tercet_assembler::Definitions;
use tercet_codegen::output::source;
use tercet_codegen::{Context, Format, unsupported};
use tercet_ir::{Error, FunctionFlags, Result};
use tercet_mir::{Function, Inst, Operand, Properties, refill};
use tercet_object::{Fragment, Target};

use self::sink::{Label, Sink, Text, Words};
use crate::passes::frame::Layout;
use crate::protection::{self, Key};
use crate::pseudo;

/// What a jump can cross, in bytes.
const MAX_FUNCTION_BYTES: usize = 1 << 27;

#[derive(Default)]
pub struct Buffers {
    words: Words,
    /// For each instruction, whether it is a branch that takes the long form. Empty while there is none.
    long: Vec<bool>,
    /// Each label of an address-taken block, by block.
    labels: Vec<(tercet_mir::Block, u32)>,
}

impl Buffers {
    pub fn new(definitions: Arc<Definitions>) -> Self {
        let mut buffers = Self::default();
        buffers.words.surroundings.0 = definitions;
        buffers
    }
}

/// One walk over a function.
struct Emitter<'a, S> {
    f: &'a Function,
    /// Its symbol.
    function: u32,
    layout: &'a Layout,
    long: &'a [bool],
    sink: &'a mut S,
    unwinds: bool,
    /// Whether the unwind rules in force are those of the finished frame, and whether they have been remembered.
    framed: bool,
    remembered: bool,
    /// The instruction in hand.
    inst: Inst,
}

pub fn emit(cx: &mut Context<'_>, layout: &Layout, names: &tercet_object::Names, buffers: &mut Buffers) -> Result<()> {
    let Buffers { words, long, labels } = buffers;
    let flags = cx.attributes.flags;
    // Debug information finds variables from the frame's address, which the unwind rules give.
    let unwinds = flags.contains(FunctionFlags::UWTABLE)
        || source::is_wanted(cx)
        || !flags.contains(FunctionFlags::NOUNWIND)
        || cx.shared.module.global(cx.id).function().is_some_and(|header| header.personality.is_some());
    let global = cx.shared.module.global(cx.id);
    words.surroundings.1 = global.section.is_none() && global.comdat.is_none() && !cx.shared.settings.function_sections;
    long.clear();
    labels.clear();
    labels.extend(cx.f.labels.iter().copied().zip(0..));
    labels.sort_unstable();
    // Each round lengthens the branches that are out of reach. From the third on it lengthens those that are nearly so.
    for round in 0.. {
        words.clear(&cx.f);
        walk(cx, layout, long, labels, unwinds, words);
        if let Some((inst, error)) = words.failure.take() {
            return Err(cx.blame(inst, error));
        }
        if words.code.len() > MAX_FUNCTION_BYTES {
            return unsupported("a function with more than 128 MiB of code");
        }
        let mut too_far = words.out_of_reach(round >= 2).peekable();
        if too_far.peek().is_none() {
            break;
        }
        if long.is_empty() {
            refill(long, cx.f.inst_count(), false);
        }
        too_far.for_each(|inst| long[inst.index()] = true);
    }
    let mut pool = std::mem::take(&mut cx.f.pool);
    words.finish(&cx.f, &mut pool);
    let has_literals = words.assembler.as_ref().is_some_and(|assembler| assembler.has_literals());
    let assembly = words.assembler.take().map(|assembler| assembler.finish(Some(&mut words.code)).map(Box::new));
    let assembly = assembly
        .transpose()
        .map_err(|(inst, message)| cx.blame(Inst(inst), Error::new(format!("in inline assembly: {message}"))))?;
    let align = assembly.as_ref().map_or(2, |assembly| assembly.pieces[0].align.max(2));
    let exception_table = (!words.invokes.is_empty()).then(|| cx.f.exceptions.table(words.call_sites()));
    cx.fragment = Fragment { align, unwinds, assembly, exception_table, pool, pool_align: 4, ..Fragment::default() };
    cx.fragment.uses_b_key = unwinds && layout.key == Some(Key::B);
    if cx.shared.settings.format == Format::Text {
        let mut text = Text::new(names, cx.id.0);
        text.lines.extend_from_slice(if cx.fragment.uses_b_key { b"\t.cfi_b_key_frame\n" } else { b"" });
        walk(cx, layout, long, labels, unwinds, &mut text);
        text.lines.extend_from_slice(if has_literals { b"\t.ltorg\n" } else { b"" });
        cx.fragment.code = text.lines;
    } else {
        let fragment = &mut cx.fragment;
        (fragment.code, fragment.relocations) = (words.code.clone(), words.relocations.clone());
        (fragment.labels, fragment.cfi) = (words.labels.clone(), words.cfi.clone());
    }
    if source::is_wanted(cx) {
        source::describe(cx, &words.starts, words.code.len() as u32, &|f, slot| layout.entry_offset(f, slot));
    }
    Ok(())
}

fn walk<S: Sink>(
    cx: &Context<'_>,
    layout: &Layout,
    long: &[bool],
    labels: &[(tercet_mir::Block, u32)],
    unwinds: bool,
    sink: &mut S,
) {
    let (f, function) = (&cx.f, cx.id.0);
    let mut emitter =
        Emitter { f, function, layout, long, sink, unwinds, framed: false, remembered: false, inst: Inst::NONE };
    let mut placed = vec![false; labels.len()];
    let (marks_targets, describes) = (protection::marks_targets(cx), source::is_wanted(cx));
    let jump_targets = if marks_targets { jump_targets(f) } else { Vec::new() };
    // The instruction that signs is a target for calls too.
    let first = f.insts(f.layout[0]).next().filter(|&first| f.opcode(first) == HINT);
    let signs_first = first.is_some_and(|first| Some(f.operand(first, 0).imm()) == layout.key.map(Key::signing_hint));
    if marks_targets && !signs_first {
        emitter.sink.put(HINT, &[protection::CALL_TARGET]);
    }
    for &block in &f.layout {
        emitter.sink.start_block(block);
        let first = labels.partition_point(|label| label.0 < block);
        for (index, &(_, label)) in labels.iter().enumerate().skip(first).take_while(|(_, label)| label.0 == block) {
            emitter.sink.address_label(label);
            placed[index] = true;
        }
        emitter.set_framed(f.is_framed(block));
        if jump_targets.get(block.index()) == Some(&true) {
            emitter.sink.put(HINT, &[protection::JUMP_TARGET]);
        }
        for inst in f.insts(block) {
            emitter.inst = inst;
            if describes {
                emitter.sink.start_instruction(inst);
            }
            emitter.instruction();
            // `longjmp` comes back by a jump.
            if marks_targets && f.frame.returns_twice && f.is(inst, Properties::CALL) {
                emitter.sink.put(HINT, &[protection::JUMP_TARGET]);
            }
        }
    }
    // No branch leads to these, but their addresses may still be stored or compared.
    labels.iter().zip(placed).filter(|(_, placed)| !placed).for_each(|(label, _)| emitter.sink.address_label(label.1));
}

/// For each block, whether an indirect jump or the unwinder may lead to it.
fn jump_targets(f: &Function) -> Vec<bool> {
    let mut marks = vec![false; f.block_count()];
    let insts = f.layout.iter().flat_map(|&block| f.insts(block));
    let jumps = insts.filter(|&inst| matches!(f.opcode(inst), pseudo::BRindirect | pseudo::INVOKE));
    let targets = jumps.flat_map(|inst| f.operands(inst)).copied().filter_map(Operand::as_block);
    targets.chain(f.labels.iter().copied()).for_each(|block| marks[block.index()] = true);
    marks
}

/// What stands in place of one operand.
#[derive(Clone, Copy)]
enum Reference {
    Label(Label),
    /// With its modifier, and the ELF relocation type.
    Symbol {
        target: Target,
        offset: i64,
        modifier: u8,
        relocation: u32,
    },
}
