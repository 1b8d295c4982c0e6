//! What a program asks about its own thread, frame and registers, and the intrinsics for barriers, exclusive accesses
//! and checksums.

use smallvec::smallvec;
use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::{FP, LR, SP, x};
use tercet_aarch64_isa::{Class, register, system_register};
use tercet_codegen::{Assembly, Parts, Passed, Settings, TargetIntrinsic, Translator, unsupported};
use tercet_ir::{ConstantKind, GlobalId, Linkage, Result, ThreadLocal, Type};
use tercet_mir::generic::{G_ADD, G_AND, G_LSHR, G_OR, G_PTR_ADD, G_SHL, G_STACKSAVE, G_TRUNC, G_ZEXT};
use tercet_mir::{Memory, Opcode, Operand, PhysReg, Reg, Role, SymbolUse, ops};
use tercet_object::Target;

use crate::features::Features;
use crate::pseudo::{self, modifier};
use crate::{abi, protection};

/// `TPIDR_EL0`, as `mrs` names it.
pub const THREAD_POINTER: i32 = 0xde82;
const VIRTUAL_COUNTER: i32 = 0xdf02;
const FPCR: i32 = 0xda20;
const FPSR: i32 = 0xda21;
/// Where FPCR has the rounding mode. Its number there is one less than C's, modulo 4.
const ROUNDING_SHIFT: i64 = 22;
/// The bits of FPCR that enable traps, flush subnormal numbers and choose the rounding and the formats.
const MODE_BITS: i64 = 0x07c8_9f07;

#[derive(Clone, Copy)]
enum Form {
    /// Of a system register.
    Read(i32),
    Write(i32),
    GetRounding,
    SetRounding,
    /// Of the modes in FPCR.
    ResetModes,
    ReadNamed,
    WriteNamed,
    Random(i32),
    FrameAddress,
    ReturnAddress,
    LinkAddress,
    StackOnEntry,
    DynamicAreaOffset,
    StackPointer,
    /// Puts all the registers that the function must keep in its frame, where a garbage collector looks for pointers.
    SaveAll,
    /// With an option below the limit, and what is added to it.
    Immediate(Opcode, i64, i32),
    Prefetch,
    ClearCache,
    /// By size.
    LoadExclusive([Opcode; 4]),
    StoreExclusive([Opcode; 4]),
    LoadPair(Opcode),
    StorePair(Opcode),
    /// For 32 and for 64 bits.
    Plain([Opcode; 2]),
    /// With the type of the data.
    Checksum(Opcode, Type),
}

use Form::*;

const ROWS: &[(&str, &str, Form)] = &[
    ("thread.pointer", "p", Read(THREAD_POINTER)),
    ("readcyclecounter", "i", Read(VIRTUAL_COUNTER)),
    ("readsteadycounter", "i", Read(VIRTUAL_COUNTER)),
    ("aarch64.get.fpcr", "i", Read(FPCR)),
    ("aarch64.get.fpsr", "i", Read(FPSR)),
    ("aarch64.set.fpcr", "vi", Write(FPCR)),
    ("aarch64.set.fpsr", "vi", Write(FPSR)),
    ("get.rounding", "i", GetRounding),
    ("set.rounding", "vi", SetRounding),
    ("get.fpmode", "i", Read(FPCR)),
    ("set.fpmode", "vi", Write(FPCR)),
    ("reset.fpmode", "v", ResetModes),
    ("read_register", "i?", ReadNamed),
    ("read_volatile_register", "i?", ReadNamed),
    ("write_register", "v?i", WriteNamed),
    ("aarch64.rndr", "?", Random(0xd920)),
    ("aarch64.rndrrs", "?", Random(0xd921)),
    ("frameaddress", "pc", FrameAddress),
    ("returnaddress", "pc", ReturnAddress),
    ("addressofreturnaddress", "p", LinkAddress),
    ("sponentry", "p", StackOnEntry),
    ("eh.dwarf.cfa", "pc", StackOnEntry),
    ("get.dynamic.area.offset", "i", DynamicAreaOffset),
    ("stackaddress", "p", StackPointer),
    ("eh.unwind.init", "v", SaveAll),
    ("aarch64.dmb", "vc", Immediate(DMB, 16, 0)),
    ("aarch64.dsb", "vc", Immediate(DSB, 16, 0)),
    ("aarch64.isb", "vc", Immediate(ISB, 16, 0)),
    ("aarch64.clrex", "v", Immediate(CLREX, 1, 15)),
    ("aarch64.hint", "vc", Immediate(HINT, 128, 0)),
    ("aarch64.break", "vc", Immediate(BRK, 1 << 16, 0)),
    ("aarch64.hlt", "vc", Immediate(HLT, 1 << 16, 0)),
    ("ubsantrap", "vc", Immediate(BRK, 256, 0x5500)),
    ("aarch64.prefetch", "vpcccc", Prefetch),
    ("clear_cache", "vpp", ClearCache),
    ("aarch64.ldxr", "ip", LoadExclusive([LDXRB, LDXRH, LDXRW, LDXRX])),
    ("aarch64.ldaxr", "ip", LoadExclusive([LDAXRB, LDAXRH, LDAXRW, LDAXRX])),
    ("aarch64.stxr", "iip", StoreExclusive([STXRB, STXRH, STXRW, STXRX])),
    ("aarch64.stlxr", "iip", StoreExclusive([STLXRB, STLXRH, STLXRW, STLXRX])),
    ("aarch64.ldxp", "?p", LoadPair(LDXPX)),
    ("aarch64.ldaxp", "?p", LoadPair(LDAXPX)),
    ("aarch64.stxp", "iiip", StorePair(STXPX)),
    ("aarch64.stlxp", "iiip", StorePair(STLXPX)),
    ("aarch64.cls", "ii", Plain([CLSWr, CLSXr])),
    ("aarch64.cls64", "ii", Plain([CLSWr, CLSXr])),
    ("aarch64.sdiv", "III", Plain([SDIVWr, SDIVXr])),
    ("aarch64.udiv", "III", Plain([UDIVWr, UDIVXr])),
    ("aarch64.crc32b", "IIi", Checksum(CRC32Brr, Type::I32)),
    ("aarch64.crc32h", "IIi", Checksum(CRC32Hrr, Type::I32)),
    ("aarch64.crc32w", "IIi", Checksum(CRC32Wrr, Type::I32)),
    ("aarch64.crc32x", "IIi", Checksum(CRC32Xrr, Type::I64)),
    ("aarch64.crc32cb", "IIi", Checksum(CRC32CBrr, Type::I32)),
    ("aarch64.crc32ch", "IIi", Checksum(CRC32CHrr, Type::I32)),
    ("aarch64.crc32cw", "IIi", Checksum(CRC32CWrr, Type::I32)),
    ("aarch64.crc32cx", "IIi", Checksum(CRC32CXrr, Type::I64)),
];

/// These intrinsics are numbered from here, above those of NEON.
pub const FIRST: u16 = 1 << 15;

pub fn find(name: &str) -> Option<TargetIntrinsic> {
    let number = ROWS.iter().position(|row| row.0 == name)?;
    Some(TargetIntrinsic { number: FIRST + number as u16, signature: ROWS[number].1 })
}

pub fn lower(t: &mut Translator<'_>, number: u16, result: Type, arguments: &[Passed]) -> Result<Parts> {
    let (name, _, form) = ROWS[usize::from(number - FIRST)];
    let result = t.without_pointers(result);
    let needed = match form {
        Checksum(..) => Features::CRC,
        Random(_) => Features::RAND,
        _ => Features::empty(),
    };
    Features::in_translation(t).require(needed, format_args!("llvm.{name}"))?;
    let lowered = match form {
        ClearCache => {
            let ends = [0, 1].map(|index| (Type::PTR, &arguments[index].parts[..]));
            return abi::call_routine(t, "__clear_cache", Type::VOID, &ends);
        }
        SaveAll => {
            let clobbers = (19..=29).map(|n| format!("~{{x{n}}},")).chain((8..=15).map(|n| format!("~{{d{n}}},")));
            let constraints = &clobbers.collect::<String>();
            return abi::assembly::lower(t, &Assembly { text: "", constraints, arguments, result });
        }
        StackPointer => (result == Type::I64).then(|| smallvec![t.f.build(G_STACKSAVE, result, &[])]),
        DynamicAreaOffset => (result == Type::I64).then(|| smallvec![t.f.build(pseudo::OUTGOING_BYTES, result, &[])]),
        ReadNamed | WriteNamed => named_register(t, result, arguments),
        LoadExclusive(_) | StoreExclusive(_) | LoadPair(_) | StorePair(_) => exclusive(t, form, result, arguments),
        FrameAddress | ReturnAddress | LinkAddress | StackOnEntry => frame(t, form, result, arguments),
        _ => instruction(t, form, result, arguments),
    };
    lowered.map_or_else(|| unsupported(format_args!("llvm.{name} with these operands")), Ok)
}

/// The unsigned value of a constant argument, which is zero if there is none.
fn option(t: &Translator<'_>, arguments: &[Passed], index: usize) -> i64 {
    let value = |passed: &Passed| Some(t.f.constant_value(passed.parts[0])? & !(-1i64).unbounded_shl(passed.ty.bits()));
    arguments.get(index).and_then(value).unwrap_or(0)
}

fn word(t: &Translator<'_>, passed: &Passed) -> Option<Reg> {
    (t.without_pointers(passed.ty) == Type::I64).then(|| passed.parts[0])
}

fn instruction(t: &mut Translator<'_>, form: Form, result: Type, arguments: &[Passed]) -> Option<Parts> {
    match form {
        Read(register) if result == Type::I64 => return Some(smallvec![t.f.build(MRS, result, ops![register])]),
        Write(register) => t.f.emit(MSR, ops![register, word(t, &arguments[0])?]),
        GetRounding if result == Type::I32 => {
            let control = t.f.build(MRS, Type::I64, ops![FPCR]);
            let own = t.f.binary_with(G_LSHR, control, ROUNDING_SHIFT);
            let (own, one) = (t.f.convert(G_TRUNC, result, own), t.f.constant(result, 1));
            let next = t.f.binary(G_ADD, own, one);
            return Some(smallvec![t.f.binary_with(G_AND, next, 3)]);
        }
        SetRounding if arguments[0].ty == Type::I32 => {
            let less = t.f.binary_with(G_ADD, arguments[0].parts[0], -1);
            let own = t.f.binary_with(G_AND, less, 3);
            let wide = t.f.convert(G_ZEXT, Type::I64, own);
            let placed = t.f.binary_with(G_SHL, wide, ROUNDING_SHIFT);
            change_control(t, 3 << ROUNDING_SHIFT, placed)
        }
        ResetModes => {
            let none = t.f.constant(Type::I64, 0);
            change_control(t, MODE_BITS, none)
        }
        Immediate(opcode, limit, base) if option(t, arguments, 0) < limit => {
            t.f.emit(opcode, ops![base + option(t, arguments, 0) as i32])
        }
        Prefetch => {
            let [write, level, streams, is_data] = [1, 2, 3, 4].map(|index| option(t, arguments, index) as i32);
            let kind = if is_data == 0 { 1 } else { (write & 1) << 1 };
            t.f.emit(PRFMui, ops![kind << 3 | (level & 3) << 1 | streams & 1, word(t, &arguments[0])?, 0])
        }
        Random(register) if t.types().members(result) == [Type::I64, Type::I1] => {
            let parts = [Type::I64, Type::I1].map(|ty| t.f.new_reg(ty));
            t.f.emit(pseudo::RANDOM, ops![Operand::def(parts[0]), Operand::def(parts[1]), register]);
            return Some(Parts::from_slice(&parts));
        }
        Plain(opcodes) if matches!(arguments[0].ty, Type::I32 | Type::I64) && result.bits() <= 64 => {
            let (ty, inputs) = (arguments[0].ty, arguments.iter().map(|passed| passed.parts[0].into()));
            let value = t.f.build_from(opcodes[usize::from(ty == Type::I64)], ty, inputs);
            return Some(t.resize(&[value], ty.bits(), result.bits(), tercet_codegen::Extend::Zero));
        }
        Checksum(opcode, data) if result == Type::I32 && arguments[1].ty == data => {
            return Some(smallvec![t.f.build(opcode, result, ops![arguments[0].parts[0], arguments[1].parts[0]])]);
        }
        _ => return None,
    };
    Some(Parts::new())
}

fn change_control(t: &mut Translator<'_>, field: i64, bits: Reg) -> tercet_mir::Inst {
    let control = t.f.build(MRS, Type::I64, ops![FPCR]);
    let kept = t.f.binary_with(G_AND, control, !field);
    let changed = t.f.binary(G_OR, kept, bits);
    t.f.emit(MSR, ops![FPCR, changed])
}

/// A frame record holds the caller's frame address, and then the return address.
fn frame(t: &mut Translator<'_>, form: Form, result: Type, arguments: &[Passed]) -> Option<Parts> {
    let depth = Some(option(t, arguments, 0)).filter(|depth| (0..256).contains(depth) && result == Type::I64)?;
    if matches!(form, StackOnEntry) {
        let slot = t.f.frame.add_incoming(depth as u64, 0);
        return Some(smallvec![t.f.slot_address(Type::I64, slot, 0)]);
    }
    t.f.frame.address_taken = true;
    let own = t.f.build(ADDXri, Type::I64, ops![FP, 0, 0]);
    let record = (0..depth).fold(own, |record, _| t.f.load(Type::I64, record, Memory::plain(8, 3)));
    let link = t.f.offset_address(record, 8);
    Some(smallvec![match form {
        FrameAddress => record,
        LinkAddress => link,
        _ => {
            let (signed, plain) = (t.f.load(Type::I64, link, Memory::plain(8, 3)), t.f.new_reg(Type::I64));
            let link = [Operand::fixed_def(plain, LR), Operand::fixed_use(signed, LR)];
            t.f.emit(HINT, ops![protection::STRIP_SIGNATURE, link[0], link[1]]);
            plain
        }
    }])
}

fn exclusive(t: &mut Translator<'_>, form: Form, result: Type, arguments: &[Passed]) -> Option<Parts> {
    let words = arguments.iter().map(|passed| word(t, passed).map(Operand::from)).collect::<Option<Vec<_>>>()?;
    let bytes = t.types().size(arguments.last()?.attributes.pointee);
    let size = bytes.and_then(|bytes| [1, 2, 4, 8].iter().position(|&known| known == bytes));
    let (opcode, types): (_, &[Type]) = match form {
        LoadExclusive(opcodes) if result == Type::I64 && size? < 3 => {
            let narrow = t.f.build(opcodes[size?], Type::I32, &[words[0]]);
            return Some(smallvec![t.f.convert(G_ZEXT, result, narrow)]);
        }
        LoadExclusive(opcodes) => (opcodes[3], &[Type::I64]),
        StoreExclusive(opcodes) => (opcodes[size?], &[Type::I32]),
        LoadPair(opcode) => (opcode, &[Type::I64; 2]),
        StorePair(opcode) => (opcode, &[Type::I32]),
        _ => return None,
    };
    (t.part_types(result).ok()?[..] == *types).then_some(())?;
    let results: Parts = types.iter().map(|&ty| t.f.new_reg(ty)).collect();
    let early = results.iter().map(|&reg| Operand::with_role(reg, Role::DEF | Role::EARLY_CLOBBER));
    t.f.emit(opcode, &early.chain(words).collect::<Vec<_>>());
    Some(results)
}

/// `llvm.read_register` and `llvm.write_register`: a system register, or one that is never allocated.
fn named_register(t: &mut Translator<'_>, result: Type, arguments: &[Passed]) -> Option<Parts> {
    let operands = t.scope.body.operands(&t.scope.body.insts[t.f.source as usize]);
    let (constant, pool) = t.scope.constant(operands[1])?;
    let ConstantKind::Metadata(name) = constant.kind else { return None };
    let name = str::from_utf8(&pool.bytes[name.range()]).ok()?;
    let value = match arguments.get(1) {
        Some(passed) => Some(word(t, passed)?),
        None => (result == Type::I64).then_some(None)?,
    };
    if let Some(register) = system_register(name) {
        return instruction(t, if value.is_some() { Write(register) } else { Read(register) }, result, &arguments[1..]);
    }
    let register = PhysReg(register(name).filter(|found| found.0 == Class::X)?.1 as u16);
    let own = t.scope.module.attributes(t.header).get("target-features").unwrap_or_default();
    let is_reserved = own.split(',').any(|feature| feature == format!("+reserve-x{}", register.0));
    t.f.frame.address_taken |= register == FP;
    match value {
        None if register == SP => Some(smallvec![t.f.build(G_STACKSAVE, result, &[])]),
        None if is_reserved || register == FP => Some(smallvec![t.f.build(pseudo::MOVE_SP, result, ops![register])]),
        Some(value) if is_reserved || register == SP => {
            t.f.frame.has_dynamic_size |= register == SP;
            t.f.emit(pseudo::MOVE_SP, ops![Operand::physical_def(register), value]);
            Some(Parts::new())
        }
        _ => None,
    }
}

/// The address of a thread-local variable, by the cheapest model that the IR and the kind of output allow.
pub fn thread_local_address(t: &mut Translator<'_>, settings: &Settings, id: GlobalId) -> Reg {
    let (global, symbol) = (t.scope.module.global(id), SymbolUse { target: Target::Symbol(id.0), offset: 0 });
    let allowed = match global.dso_local && global.linkage != Linkage::ExternWeak {
        _ if crate::subtarget::is_library(t.scope.module, settings) => ThreadLocal::GeneralDynamic,
        true => ThreadLocal::LocalExec,
        false => ThreadLocal::InitialExec,
    };
    match global.thread_local.map_or(allowed, |asked| asked.max(allowed)) {
        ThreadLocal::LocalExec => t.f.symbol_constant(pseudo::TLS_LOCAL_EXEC, Type::I64, symbol, modifier::WHOLE),
        ThreadLocal::InitialExec => t.f.symbol_constant(pseudo::TLS_INITIAL_EXEC, Type::I64, symbol, modifier::WHOLE),
        ThreadLocal::LocalDynamic if global.is_defined() => {
            let block = by_descriptor(t, SymbolUse { target: Target::Library("_TLS_MODULE_BASE_"), offset: 0 });
            let symbol = t.f.symbol_operand(symbol, modifier::WHOLE);
            t.f.build(pseudo::TLS_LOCAL_DYNAMIC, Type::I64, ops![block, symbol])
        }
        _ => by_descriptor(t, symbol),
    }
}

fn by_descriptor(t: &mut Translator<'_>, symbol: SymbolUse) -> Reg {
    let [offset, resolver, link] = [(); 3].map(|()| t.f.new_reg(Type::I64));
    let symbol = t.f.symbol_operand(symbol, modifier::WHOLE);
    let results = [(offset, x(0)), (resolver, x(1)), (link, LR)].map(|(reg, fixed)| Operand::fixed_def(reg, fixed));
    t.f.emit(pseudo::TLSDESC_CALLSEQ, &[symbol, results[0], results[1], results[2]]);
    let base = t.f.build(MRS, Type::I64, ops![THREAD_POINTER]);
    t.f.binary(G_PTR_ADD, base, offset)
}
