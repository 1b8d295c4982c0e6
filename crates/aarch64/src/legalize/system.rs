//! What a program asks about its own thread and frame, and the barrier and checksum intrinsics.

use smallvec::smallvec;
use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::{FP, LR, x};
use tercet_codegen::{Parts, Passed, Settings, TargetIntrinsic, Translator, unsupported};
use tercet_ir::{GlobalId, Linkage, Result, ThreadLocal, Type};
use tercet_mir::generic::G_PTR_ADD;
use tercet_mir::{Memory, Opcode, Operand, Reg, SymbolUse, ops};
use tercet_object::Target;

use crate::pseudo::{self, modifier};

/// `TPIDR_EL0`, as `mrs` names it.
pub const THREAD_POINTER: i32 = 0xde82;

#[derive(Clone, Copy)]
enum Form {
    ThreadPointer,
    FrameAddress,
    ReturnAddress,
    /// With an option below the limit.
    Immediate(Opcode, i64),
    /// With the type of the data.
    Checksum(Opcode, Type),
}

use Form::*;

const ROWS: &[(&str, Form)] = &[
    ("thread.pointer", ThreadPointer),
    ("frameaddress", FrameAddress),
    ("returnaddress", ReturnAddress),
    ("aarch64.dmb", Immediate(DMB, 16)),
    ("aarch64.dsb", Immediate(DSB, 16)),
    ("aarch64.isb", Immediate(ISB, 16)),
    ("aarch64.hint", Immediate(HINT, 8)),
    ("aarch64.crc32b", Checksum(CRC32Brr, Type::I32)),
    ("aarch64.crc32h", Checksum(CRC32Hrr, Type::I32)),
    ("aarch64.crc32w", Checksum(CRC32Wrr, Type::I32)),
    ("aarch64.crc32x", Checksum(CRC32Xrr, Type::I64)),
    ("aarch64.crc32cb", Checksum(CRC32CBrr, Type::I32)),
    ("aarch64.crc32ch", Checksum(CRC32CHrr, Type::I32)),
    ("aarch64.crc32cw", Checksum(CRC32CWrr, Type::I32)),
    ("aarch64.crc32cx", Checksum(CRC32CXrr, Type::I64)),
];

/// These intrinsics are numbered from here, above those of NEON.
pub const FIRST: u16 = 1 << 15;

pub fn find(name: &str) -> Option<TargetIntrinsic> {
    let number = ROWS.iter().position(|row| row.0 == name)?;
    let signature = match ROWS[number].1 {
        ThreadPointer => "p",
        FrameAddress | ReturnAddress => "pc",
        Immediate(..) => "vc",
        Checksum(..) => "IIi",
    };
    Some(TargetIntrinsic { number: FIRST + number as u16, signature })
}

pub fn lower(t: &mut Translator<'_>, number: u16, result: Type, arguments: &[Passed]) -> Result<Parts> {
    let (name, form) = ROWS[usize::from(number - FIRST)];
    let option = arguments.first().and_then(|first| t.f.constant_value(first.parts[0])).unwrap_or(0);
    Ok(match form {
        ThreadPointer if result == Type::PTR => smallvec![t.f.build(MRS, Type::I64, ops![THREAD_POINTER])],
        FrameAddress | ReturnAddress if result == Type::PTR && (0..256).contains(&option) => {
            // A frame record holds the caller's frame address, and then the return address.
            t.f.frame.address_taken = true;
            let own = t.f.build(ADDXri, Type::I64, ops![FP, 0, 0]);
            let record = (0..option).fold(own, |record, _| t.f.load(Type::I64, record, Memory::plain(8, 3)));
            let link = t.f.offset_address(record, 8);
            smallvec![if matches!(form, FrameAddress) {
                record
            } else {
                t.f.load(Type::I64, link, Memory::plain(8, 3))
            }]
        }
        Immediate(opcode, limit) if (0..limit).contains(&option) => {
            t.f.emit(opcode, ops![option as i32]);
            Parts::new()
        }
        Checksum(opcode, data) if result == Type::I32 && arguments[1].ty == data => {
            smallvec![t.f.build(opcode, result, ops![arguments[0].parts[0], arguments[1].parts[0]])]
        }
        _ => return unsupported(format_args!("llvm.{name} with these operands")),
    })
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
        _ => {
            let [offset, resolver, link] = [(); 3].map(|()| t.f.new_reg(Type::I64));
            let symbol = t.f.symbol_operand(symbol, modifier::WHOLE);
            let results =
                [(offset, x(0)), (resolver, x(1)), (link, LR)].map(|(reg, fixed)| Operand::fixed_def(reg, fixed));
            t.f.emit(pseudo::TLSDESC_CALLSEQ, &[symbol, results[0], results[1], results[2]]);
            let base = t.f.build(MRS, Type::I64, ops![THREAD_POINTER]);
            t.f.binary(G_PTR_ADD, base, offset)
        }
    }
}
