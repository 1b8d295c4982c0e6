//! What llc must be told of a whole function: its frame, its modes, and where a kernel's inputs arrive.

use std::fmt::Write;
use std::ops::Range;

use tercet_amdgpu_isa::{self as isa, Features, Format, Generation, Instruction, Isa, Traits};
use tercet_ir::FunctionAttributes;
use tercet_mir::generic::{RELOAD, SPILL};
use tercet_mir::text::{Export, Exporter, Extras, Surroundings};
use tercet_mir::{Block, Function, Inst, Operand, PhysReg, Slot, SlotKind, Stage};

use crate::abi::inputs::Input::{self, *};
use crate::abi::inputs::{Inputs, PASSED};
use crate::instruction::{Footprint, Span};
use crate::machine::{self, SCALAR_SPARE, VECTOR_SPARE, s, v};
use crate::passes::allocate::{CALLEE_SAVED, LAST_RESORT};
use crate::passes::frame;
use crate::subtarget::{Subtarget, keeps_subnormals};
use crate::{Amdgpu, abi};

/// A kernel's scalar inputs in their order, with their sizes and LLVM's names.
const SCALAR_INPUTS: [(Input, u16, &str); 10] = [
    (ScratchResource, 4, "privateSegmentBuffer"),
    (Dispatch, 2, "dispatchPtr"),
    (Queue, 2, "queuePtr"),
    (Arguments, 2, "kernargSegmentPtr"),
    (DispatchId, 2, "dispatchID"),
    (FlatScratch, 2, "flatScratchInit"),
    (GroupX, 1, "workGroupIDX"),
    (GroupY, 1, "workGroupIDY"),
    (GroupZ, 1, "workGroupIDZ"),
    (WaveOffset, 1, "privateSegmentWaveByteOffset"),
];

/// One function on its way to llc.
pub struct Handover<'a> {
    pub f: &'a Function,
    pub subtarget: &'a Subtarget,
    attributes: &'a FunctionAttributes<'a>,
    /// For a kernel, the inputs that llc's descriptor will ask for.
    pub their_inputs: Option<Inputs>,
    /// Whether the frame has been made, so that llc adds nothing to it.
    pub has_frame: bool,
    lds_bytes: u32,
    /// The words of spill slots that hold SGPRs. LLVM wants a slot for each.
    scalar_words: Vec<(Slot, i32)>,
    spare_vector: PhysReg,
}

/// How many registers LLVM's operand has. A buffer's compare-and-swap gives back both of its values.
pub fn units(isa: Isa, instruction: &Instruction, slot: isa::Slot) -> u16 {
    let is_swap = instruction.row().format == Format::Buffer && instruction.row().is(Traits::STORES);
    isa.width(instruction, if is_swap && slot == isa::Slot::Dst { isa::Slot::Src1 } else { slot }).max(1) as u16
}

pub fn spell(first: PhysReg, units: u16) -> String {
    let word = |unit| (machine::MACHINE.register_name)(machine::next(first, unit), None);
    match word(0).strip_suffix("_lo") {
        Some(pair) if units > 1 => format!("${pair}"),
        _ if first == machine::NULL && units > 1 => "$sgpr_null64".into(),
        _ if matches!(first, machine::SHARED_BASE | machine::PRIVATE_BASE) => format!("${}", word(0)),
        _ => format!("${}", (0..units).map(word).collect::<Vec<_>>().join("_")),
    }
}

/// llc goes by the attributes, where tercet goes by the code.
fn their_inputs(subtarget: &Subtarget, attributes: &FunctionAttributes<'_>, has_arguments: bool) -> Inputs {
    let (wants, has_resource) = (|key| attributes.get(key).is_none(), !subtarget.has_flat_stack());
    let passed = PASSED.iter().fold(Inputs::default(), |inputs, row| inputs.with(row.0, wants(row.2)));
    let has_flat_scratch = has_resource && subtarget.generation() > Generation::Gfx6;
    let in_sgprs = |inputs: Inputs, id| inputs.with(id, !subtarget.supports(Features::GROUP_IDS_IN_TTMP));
    let groups = [GroupX, GroupY, GroupZ].into_iter().filter(|&id| id == GroupX || passed.has(id));
    let pointers =
        [Dispatch, Queue, DispatchId].into_iter().fold(Inputs::default(), |all, one| all.with(one, passed.has(one)));
    (groups.fold(pointers, in_sgprs))
        .with(ScratchResource, has_resource)
        .with(Arguments, has_arguments || passed.has(HiddenArguments))
        .with(FlatScratch, has_flat_scratch && wants("amdgpu-no-flat-scratch-init"))
        .with(WaveOffset, has_resource)
}

impl<'a> Handover<'a> {
    pub fn new(f: &'a Function, target: &'a Amdgpu, around: Surroundings<'a>) -> Option<Self> {
        let (header, subtarget) = (around.module.global(around.id).function()?, &target.subtarget);
        let (attributes, is_kernel) = (around.module.attributes(header), abi::is_entry(header));
        let has_arguments = !header.parameters.range().is_empty();
        let mut own = Self {
            f,
            subtarget,
            attributes,
            their_inputs: is_kernel.then(|| their_inputs(subtarget, attributes, has_arguments)),
            has_frame: around.passes.contains(&crate::FRAME.name),
            lds_bytes: if is_kernel { target.lds.of(around.id).bytes } else { 0 },
            scalar_words: Vec::new(),
            spare_vector: VECTOR_SPARE,
        };
        let mut is_used = [false; machine::REGISTER_COUNT];
        for inst in (0..f.block_count() as u32).flat_map(|block| f.insts(Block(block))) {
            for (span, _) in own.spans(inst) {
                is_used.iter_mut().skip(span.first.0.into()).take(span.len.into()).for_each(|used| *used = true);
            }
            if let (SPILL | RELOAD, &[Operand::Physical { reg, .. }, Operand::Slot(slot), Operand::Imm(offset), ..]) =
                (f.opcode(inst), f.operands(inst))
            {
                own.scalar_words.extend(machine::is_scalar(reg).then_some((slot, offset)));
            }
        }
        own.scalar_words.sort_unstable_by_key(|word| (word.0.0, word.1));
        own.scalar_words.dedup();
        own.spare_vector = (0..256).map(v).find(|reg| !is_used[usize::from(reg.0)]).unwrap_or(VECTOR_SPARE);
        Some(own)
    }

    /// The register that llc knows one of ours as.
    pub fn real(&self, register: PhysReg) -> PhysReg {
        match register {
            SCALAR_SPARE => LAST_RESORT,
            VECTOR_SPARE => self.spare_vector,
            machine::STACK_POINTER if self.moves_frame_base() => machine::FRAME_POINTER,
            _ => register,
        }
    }

    /// Whether llc will keep a frame pointer where we would reach the frame from the stack pointer.
    fn moves_frame_base(&self) -> bool {
        let is_forced = self.attributes.get("frame-pointer") == Some("all");
        is_forced && !self.has_frame && self.their_inputs.is_none() && frame::base_register(self.f) == s(32)
    }

    /// The id of the frame object that LLVM has for a spilled SGPR.
    pub fn scalar_slot(&self, slot: Slot, offset: i32) -> usize {
        self.f.frame.objects.len() + 1 + self.scalar_words.partition_point(|word| (word.0.0, word.1) < (slot.0, offset))
    }

    /// The physical registers that an instruction names, and whether it writes them.
    pub fn spans(&self, inst: Inst) -> Vec<(Span, bool)> {
        let mut footprint = Footprint::default();
        footprint.read(self.subtarget.isa, self.f, inst);
        let with_length = |access: crate::instruction::Access| match access.slot {
            Some(_) => access.span,
            None => Span::new(access.span.first, access.span.len.max(self.implicit_units(inst, access.span.first))),
        };
        footprint.accesses.into_iter().map(|access| (with_length(access), access.writes)).collect()
    }

    /// An implicit operand names only its first register.
    pub fn implicit_units(&self, inst: Inst, first: PhysReg) -> u16 {
        let is_pointer = (s(4)..s(12)).contains(&first) && self.f.is(inst, tercet_mir::Properties::CALL);
        match isa::Variant::of(self.f.opcode(inst)) {
            Some(_) if first == machine::VCC => u16::from(self.subtarget.isa.wave_size) / 32,
            _ => 1 + u16::from(is_pointer),
        }
    }

    /// The moves that take a kernel's inputs from llc's places to ours. Ours are fewer, so each goes down.
    pub fn entry_moves(&self) -> Vec<(PhysReg, PhysReg)> {
        let Some(theirs) = self.their_inputs else { return Vec::new() };
        let ours = Inputs::of(self.f).with(WaveOffset, self.stack_bytes() > 0 && theirs.has(WaveOffset));
        let shared = SCALAR_INPUTS.iter().filter(|row| ours.has(row.0) && theirs.has(row.0));
        let words = shared.flat_map(|row| (0..row.1).map(|word| [ours, theirs].map(|all| all.place(row.0).0 + word)));
        words.filter(|[to, from]| to != from).map(|[to, from]| (PhysReg(to), PhysReg(from))).collect()
    }

    /// Whether llc would give a kernel all that it reads.
    pub fn gets_inputs(&self) -> bool {
        let ours = Inputs::of(self.f);
        let in_ttmp =
            |input| matches!(input, GroupX | GroupY | GroupZ) && self.subtarget.supports(Features::GROUP_IDS_IN_TTMP);
        let covers =
            |theirs: Inputs| SCALAR_INPUTS.iter().all(|row| theirs.has(row.0) || !ours.has(row.0) || in_ttmp(row.0));
        // A `.mir` file cannot tell llc to pad the inputs.
        let is_padded = self.subtarget.supports(Features::SETS_UP_16_SGPRS) && self.subtarget.isa.wave_size == 32;
        self.their_inputs.is_none_or(|theirs| self.subtarget.hsa && !is_padded && covers(theirs))
    }

    fn stack_bytes(&self) -> u64 {
        self.f.frame.objects.last().filter(|_| self.has_frame).map_or(0, |whole| whole.bytes)
    }

    fn function_info(&self) -> String {
        let mut out = String::from("machineFunctionInfo:\n");
        let mut put = |key: &str, value: &dyn std::fmt::Display| _ = writeln!(out, "  {key}: {value}");
        put("isEntryFunction", &self.their_inputs.is_some());
        put("ldsSize", &self.lds_bytes);
        put("hasSpilledSGPRs", &!self.scalar_words.is_empty());
        if !self.subtarget.has_flat_stack() {
            put("scratchRSrcReg", &format_args!("'{}'", spell(machine::SCRATCH_RESOURCE, 4)));
        }
        put("stackPtrOffsetReg", &format_args!("'{}'", spell(machine::STACK_POINTER, 1)));
        put("frameOffsetReg", &format_args!("'{}'", spell(machine::FRAME_POINTER, 1)));
        let (single, others) = keeps_subnormals(self.attributes);
        let mode = |kind: &str, keeps| format!("{kind}-input-denormals: {keeps}, {kind}-output-denormals: {keeps}");
        put("mode", &format_args!("{{ {}, {} }}", mode("fp32", single), mode("fp64-fp16", others)));
        if let Some(theirs) = self.their_inputs {
            out += "  argumentInfo:\n";
            for (input, words, key) in SCALAR_INPUTS.into_iter().filter(|row| theirs.has(row.0)) {
                let _ = writeln!(out, "    {key}: {{ reg: '{}' }}", spell(theirs.place(input), words));
            }
        }
        out
    }
}

impl Exporter for Handover<'_> {
    fn export(&self, export: &mut Export<'_>) {
        self.instruction(export);
    }

    fn extras(&self) -> Extras {
        let objects = &self.f.frame.objects;
        let locals = objects.iter().filter(|object| object.kind == SlotKind::Local && object.offset >= 0);
        // Selection has put the locals' offsets into the code, so llc must leave them where they are.
        let end = locals.map(|object| object.offset as u64 + object.bytes.max(1)).max().filter(|_| !self.has_frame);
        let lane = |&(slot, offset): &(Slot, i32)| {
            format!(
                "id: {}, type: spill-slot, size: 4, alignment: 4, stack-id: sgpr-spill",
                self.scalar_slot(slot, offset)
            )
        };
        let arriving = self.entry_moves().into_iter().filter(|_| !self.has_frame);
        Extras {
            keys: self.function_info(),
            stack_bytes: self.has_frame.then(|| self.stack_bytes()),
            fixed_objects: end.iter().map(|end| format!("id: {}, offset: 0, size: {end}", objects.len())).collect(),
            objects: self.scalar_words.iter().map(lane).collect(),
            arrivals: arriving.map(|(_, from)| spell(from, 1)).collect(),
            drops_liveness: self.has_frame,
        }
    }

    fn touched(&self, inst: Inst, writes: bool) -> Option<Vec<Range<u16>>> {
        let spans = self.spans(inst).into_iter().filter(|span| span.1 == writes);
        let mut ranges: Vec<_> = spans.map(|(span, _)| (self.real(span.first).0, span.len)).collect();
        if writes && self.f.stage == Stage::Allocated && self.f.is(inst, tercet_mir::Properties::CALL) {
            let all = (0..machine::a(0).0).filter(|&number| !CALLEE_SAVED.contains(PhysReg(number)));
            ranges.extend(all.map(|number| (number, 1)));
        }
        Some(ranges.into_iter().map(|(first, count)| first..first + count).collect())
    }
}
