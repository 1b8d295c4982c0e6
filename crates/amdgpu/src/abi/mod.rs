//! The calling convention: values travel as words, in v0 to v30 and then on the stack, or in SGPRs if they are `inreg`.

pub mod inputs;
pub mod kernel;
pub mod lds;

use smallvec::SmallVec;
use tercet_codegen::{CallSite, Callee, Context, Extend, Parts, Passed, Translator, unsupported};
use tercet_ir::{CallingConvention, Flags, Function as Header, ParamAttributes, ParamFlags, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Operand, PhysReg, Reg, SymbolUse, ops};
use tercet_object::Target;

use self::inputs::{Input, PASSED, PASSED_ITEMS, item_id};
use crate::instruction::Operands;
use crate::machine::{RETURN_ADDRESS, s, v};
use crate::pseudo::{G_CALL, SI_RETURN};
use crate::space;
use crate::subtarget::Subtarget;

const AMDGPU_KERNEL: CallingConvention = CallingConvention(91);
const SPIR_KERNEL: CallingConvention = CallingConvention(76);
const ARGUMENT_VGPRS: u16 = 31;
const RESULT_VGPRS: usize = 32;

pub type Words = SmallVec<[Reg; 8]>;

pub fn is_entry(header: &Header) -> bool {
    matches!(header.convention, AMDGPU_KERNEL | SPIR_KERNEL)
}

pub fn is_kernel(cx: &Context<'_>) -> bool {
    cx.shared.module.global(cx.id).function().is_some_and(is_entry)
}

fn check_convention(convention: CallingConvention) -> Result<()> {
    match convention {
        CallingConvention::C | CallingConvention::FAST | CallingConvention::COLD => Ok(()),
        AMDGPU_KERNEL | SPIR_KERNEL => unsupported("a call to a kernel"),
        CallingConvention(number) => unsupported(format_args!("calling convention {number}, on AMDGPU,")),
    }
}

/// How many words of a part matter: the last part of a wide integer may need only one.
fn word_counts(t: &Translator<'_>, ty: Type) -> Result<SmallVec<[(Type, u32); 8]>> {
    let mut counts = SmallVec::new();
    for leaf in t.leaves(ty)? {
        let (part, count) = t.shape(leaf.ty)?;
        let (bits, per_lane) = (leaf.ty.element_bits(), leaf.ty.element_bits().div_ceil(64));
        let words =
            |index: u32| if part.is_int() { (bits - index % per_lane * 64).min(64) } else { part.bits() }.div_ceil(32);
        counts.extend((0..count).map(|index| (part, words(index))));
    }
    Ok(counts)
}

fn word_count(t: &Translator<'_>, ty: Type) -> Result<usize> {
    Ok(word_counts(t, ty)?.iter().map(|count| count.1 as usize).sum())
}

pub fn to_words(t: &mut Translator<'_>, value: &Passed) -> Result<Words> {
    let extend = match value.attributes.flags {
        flags if flags.contains(ParamFlags::SIGNEXT) => Extend::Sign,
        flags if flags.contains(ParamFlags::ZEROEXT) => Extend::Zero,
        _ => Extend::Any,
    };
    if value.ty.is_int() && value.ty.bits() < 32 {
        return Ok(Words::from_slice(&t.resize(&value.parts, value.ty.bits(), 32, extend)));
    }
    let mut words = Words::new();
    for (&reg, (part, count)) in value.parts.iter().zip(word_counts(t, value.ty)?) {
        match part.bits() {
            1 => words.push(t.f.convert(G_ZEXT, Type::I32, reg)),
            16 => words.push(t.f.convert(G_BITCAST_NARROW, Type::I32, reg)),
            32 => words.push(t.reinterpret(Type::I32, reg)),
            _ if part == Type::FP128 => return unsupported("the type fp128"),
            _ => {
                let bits = t.reinterpret(Type::I64, reg);
                let high = (count == 2).then(|| t.f.binary_with(G_LSHR, bits, 32));
                words.extend([bits].into_iter().chain(high).map(|half| t.f.convert(G_TRUNC, Type::I32, half)));
            }
        }
    }
    Ok(words)
}

pub fn from_words(t: &mut Translator<'_>, ty: Type, attributes: ParamAttributes, mut words: &[Reg]) -> Result<Parts> {
    if ty.is_int() && (2..32).contains(&ty.bits()) && attributes.flags.contains(ParamFlags::ZEROEXT) {
        return Ok([t.f.build(G_ASSERT_ZEXT, Type::I32, ops![words[0], ty.bits()])].into_iter().collect());
    }
    let mut parts = Parts::new();
    for (part, count) in word_counts(t, ty)? {
        parts.push(match (part.bits(), count) {
            (1, _) => t.f.convert(G_TRUNC, part, words[0]),
            (16, _) => t.f.convert(G_BITCAST_NARROW, part, words[0]),
            (32, _) => t.reinterpret(part, words[0]),
            (64, 1) => t.f.convert(G_ANYEXT, part, words[0]),
            (64, _) => t.f.build(REG_SEQUENCE, part, ops![words[0], words[1]]),
            _ => return unsupported("the type fp128"),
        });
        words = &words[count as usize..];
    }
    Ok(parts)
}

/// Hands out the places of arguments.
struct Places {
    scalars: SmallVec<[u16; 18]>,
    vectors: u16,
    stack: u64,
}

impl Places {
    fn new(subtarget: &Subtarget) -> Self {
        let low = if subtarget.has_flat_stack() { 0..4 } else { 0..0 };
        Self { scalars: low.chain(16..30).rev().collect(), vectors: 0, stack: 0 }
    }

    /// A register, or else an offset on the stack.
    fn word(&mut self, attributes: ParamAttributes) -> std::result::Result<PhysReg, u64> {
        if attributes.flags.contains(ParamFlags::INREG)
            && let Some(number) = self.scalars.pop()
        {
            return Ok(s(number));
        }
        self.vectors += u16::from(self.vectors <= ARGUMENT_VGPRS);
        if self.vectors <= ARGUMENT_VGPRS { Ok(v(self.vectors - 1)) } else { Err(self.bytes(4, 4)) }
    }

    fn bytes(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.stack.next_multiple_of(align.max(4));
        self.stack = offset + size;
        offset
    }

    /// The offset, size and alignment of an argument that is copied to the stack.
    fn by_value(&mut self, t: &Translator<'_>, attributes: ParamAttributes) -> Option<(u64, u64, u8)> {
        let size = t.types().size(attributes.pointee).filter(|_| attributes.flags.contains(ParamFlags::BYVAL))?;
        let align = attributes.align.unwrap_or(t.types().align(attributes.pointee).trailing_zeros() as u8);
        Some((self.bytes(size, 1 << align), size, align))
    }
}

fn stack_memory(bytes: u32, align: u8) -> Memory {
    Memory { space: space::PRIVATE, ..Memory::plain(bytes, align) }
}

fn returns_in_memory(t: &Translator<'_>, ty: Type) -> Result<bool> {
    Ok(word_count(t, ty)? > RESULT_VGPRS)
}

pub fn lower_entry(t: &mut Translator<'_>, subtarget: &Subtarget, parameters: &mut [Passed]) -> Result<()> {
    let entry = t.f.emit(ENTRY, &[]);
    if is_entry(t.header) {
        return kernel::load_arguments(t, subtarget, parameters);
    }
    check_convention(t.header.convention)?;
    let (mut places, mut operands) = (Places::new(subtarget), Operands::new());
    let mut receive = |t: &mut Translator<'_>, places: &mut Places, attributes| match places.word(attributes) {
        Ok(register) => {
            let word = t.f.new_reg(Type::I32);
            operands.push(Operand::fixed_def(word, register));
            t.f.replace(entry, ENTRY, &operands);
            word
        }
        Err(offset) => {
            let slot = t.f.frame.add_incoming(offset, 4);
            let address = t.f.slot_address(Type::I32, slot, 0);
            t.f.load(Type::I32, address, stack_memory(4, 2))
        }
    };
    if returns_in_memory(t, t.types().members(t.signature)[0])? {
        t.result_address = Some(receive(t, &mut places, ParamAttributes::default()));
    }
    for parameter in parameters {
        if let Some((offset, size, _)) = places.by_value(t, parameter.attributes) {
            let slot = t.f.frame.add_incoming(offset, size);
            let address = t.f.slot_address(Type::I32, slot, 0);
            parameter.parts.push(t.cast_space(address, space::PRIVATE, parameter.ty.address_space()));
            continue;
        }
        let words: Words =
            (0..word_count(t, parameter.ty)?).map(|_| receive(t, &mut places, parameter.attributes)).collect();
        parameter.parts = from_words(t, parameter.ty, parameter.attributes, &words)?;
    }
    t.f.frame.incoming_bytes = places.stack;
    Ok(())
}

pub fn lower_return(t: &mut Translator<'_>, result: &Passed) -> Result<()> {
    let mut operands = Operands::new();
    if !is_entry(t.header) {
        operands.push(Operand::fixed_use(Input::ReturnAddress.value(t.f), RETURN_ADDRESS));
        match t.result_address {
            Some(address) => t.store(result.ty, &result.parts, address, stack_memory(0, 2), Flags::empty())?,
            None => operands.extend((0..).zip(to_words(t, result)?).map(|(n, word)| Operand::fixed_use(word, v(n)))),
        }
    }
    t.f.emit(SI_RETURN, &operands);
    Ok(())
}

/// The address of the hidden arguments.
pub fn hidden_arguments(t: &mut Translator<'_>, subtarget: &Subtarget) -> Reg {
    match is_entry(t.header) {
        true => kernel::Layout::of(t, subtarget).hidden_address(t.f, subtarget),
        false => Input::HiddenArguments.value(t.f),
    }
}

/// Adds the inputs that neither this function nor the callee declines.
fn pass_inputs(t: &mut Translator<'_>, subtarget: &Subtarget, callee: Callee, operands: &mut Operands) {
    let (module, kernel) = (t.scope.module, is_entry(t.header));
    let header = match callee {
        Callee::Direct(Target::Symbol(index)) => module.globals[index as usize].function(),
        _ => None,
    };
    let both = [Some(t.header), header];
    let is_wanted = |key: &str| both.iter().flatten().all(|header| module.attributes(header).get(key).is_none());
    for (input, register, _) in PASSED.into_iter().filter(|row| is_wanted(row.2)) {
        let value = if input == Input::HiddenArguments { hidden_arguments(t, subtarget) } else { input.value(t.f) };
        operands.push(Operand::fixed_use(value, register));
    }
    let axes = ["amdgpu-no-workitem-id-x", "amdgpu-no-workitem-id-y", "amdgpu-no-workitem-id-z"].map(is_wanted);
    let mut packed = None;
    for axis in (0..3).filter(|&axis| axes[axis]) {
        let id = item_id(t.f, subtarget, kernel, axis, 10);
        packed = Some(if kernel && !subtarget.supports(tercet_amdgpu_isa::Features::PACKED_WORKITEM_IDS) {
            let placed = if axis == 0 { id } else { t.f.binary_with(G_SHL, id, 10 * axis as i64) };
            packed.map_or(placed, |lower| t.f.binary(G_OR, lower, placed))
        } else {
            Input::ItemX.value(t.f)
        });
    }
    operands.extend(packed.map(|ids| Operand::fixed_use(ids, PASSED_ITEMS)));
}

pub fn lower_call(t: &mut Translator<'_>, subtarget: &Subtarget, call: &CallSite<'_>) -> Result<Option<Parts>> {
    check_convention(call.convention)?;
    if matches!(t.types().compound_kind(call.signature), Some(tercet_ir::CompoundKind::Function { variadic: true })) {
        return unsupported("a variadic call on AMDGPU");
    }
    let address = match call.callee {
        Callee::Direct(Target::Symbol(index))
            if t.scope.module.globals[index as usize].function().is_some_and(is_entry) =>
        {
            return unsupported("a call to a kernel");
        }
        Callee::Direct(target) => t.f.symbol_address(Type::I64, SymbolUse { target, offset: 0 }),
        Callee::Indirect(address) => t.resize_register(address, t.f.ty(address).bits(), 64, Extend::Zero),
    };
    let in_memory = returns_in_memory(t, call.result)?;
    let results: Words =
        (0..if in_memory { 0 } else { word_count(t, call.result)? }).map(|_| t.f.new_reg(Type::I32)).collect();
    let mut operands: Operands = (0..).zip(&results).map(|(n, &word)| Operand::fixed_def(word, v(n))).collect();
    operands.push(address.into());
    let result_address = in_memory.then(|| t.stack_object(t.types().size(call.result).unwrap_or(0), 4));
    let (mut places, outgoing) = (Places::new(subtarget), t.f.build(G_OUTGOING_ARGUMENTS, Type::I32, &[]));
    operands.extend(
        result_address
            .zip(in_memory.then(|| places.word(ParamAttributes::default())))
            .map(|(at, _)| Operand::fixed_use(at, v(0))),
    );
    for argument in call.arguments {
        if let Some((offset, size, align)) = places.by_value(t, argument.attributes) {
            let to = (t.f.offset_address(outgoing, offset as i64), stack_memory(0, align.min(4)));
            let from = (argument.parts[0], Memory { space: argument.ty.address_space(), ..Memory::plain(0, align) });
            t.copy_between(to, from, size)?;
            continue;
        }
        for word in to_words(t, argument)? {
            match places.word(argument.attributes) {
                Ok(register) => operands.push(Operand::fixed_use(word, register)),
                Err(offset) => {
                    let address = t.f.offset_address(outgoing, offset as i64);
                    t.f.store(word, address, stack_memory(4, 2));
                }
            }
        }
    }
    pass_inputs(t, subtarget, call.callee, &mut operands);
    t.f.emit(G_CALL, &operands);
    t.f.frame.has_calls = true;
    t.f.frame.outgoing_bytes = t.f.frame.outgoing_bytes.max(places.stack);
    Ok(Some(match result_address {
        Some(address) => t.load(call.result, address, stack_memory(0, 4), Flags::empty())?,
        None => from_words(t, call.result, call.result_attributes, &results)?,
    }))
}
