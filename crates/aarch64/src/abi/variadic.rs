//! Variadic functions. On entry they save the argument registers that no named parameter took.
//!
//! A `va_list` holds the next stack argument's address, the ends of the general and the vector save area, and for each
//! area the negative distance from its end to its next argument.

use tercet_aarch64_isa::reg::{v, x};
use tercet_codegen::Translator;
use tercet_ir::{Error, Result, Type};
use tercet_mir::{Memory, Operand, PhysReg, Reg};

use super::assign::{Assigner, REGISTERS};

/// The offsets of the fields. Their values come first in the translator's state, before the registers that arrived.
const LIST_FIELDS: [i64; 5] = [0, 8, 16, 24, 28];

pub(super) fn unnamed_registers(named: &Assigner) -> impl Iterator<Item = (Type, PhysReg)> {
    let general = (named.general..REGISTERS).map(|number| (Type::I64, x(number)));
    general.chain((named.vector..REGISTERS).map(|number| (Type::FP128, v(number))))
}

/// What a `musttail` call passes on: all that arrived in registers and has no name.
pub(super) fn forwarded(t: &Translator<'_>, named: &Assigner) -> impl Iterator<Item = Operand> {
    let registers = unnamed_registers(named).map(|(_, register)| register).chain([super::RESULT_ADDRESS]);
    t.variadic_state.iter().skip(LIST_FIELDS.len()).zip(registers).map(|(&reg, fixed)| Operand::fixed_use(reg, fixed))
}

/// Saves what arrived in the [`unnamed_registers`], and keeps the fields of a fresh `va_list`.
pub(super) fn save_registers(t: &mut Translator<'_>, named: &Assigner, arrived: &[Reg]) {
    let stack = t.f.frame.add_incoming(named.stack_bytes, 0);
    let stack = t.f.slot_address(Type::I64, stack, 0);
    let (general, vector) = arrived.split_at(usize::from(REGISTERS - named.general));
    let [general, vector] = [(general, 8u32), (vector, 16)].map(|(values, bytes)| {
        // The end of an area is a multiple of 16, so that a pair of registers is aligned as it was among the registers.
        let (size, used) =
            ((i64::from(bytes) * values.len() as i64 + 15) & !15, i64::from(bytes) * values.len() as i64);
        let area = t.frame_object(size as u64, 4);
        for (offset, &value) in (size - used..).step_by(bytes as usize).zip(values) {
            let address = t.f.offset_address(area, offset);
            t.f.store(value, address, Memory::plain(bytes, 3));
        }
        (t.f.offset_address(area, size), t.f.constant(Type::I32, -used))
    });
    t.variadic_state.extend([stack, general.0, vector.0, general.1, vector.1]);
}

pub fn start_list(t: &mut Translator<'_>, list: Reg) -> Result<()> {
    if t.variadic_state.is_empty() {
        return Err(Error::new("llvm.va_start is called in a function that is not variadic"));
    }
    for (field, offset) in t.variadic_state.clone().into_iter().zip(LIST_FIELDS) {
        let address = t.f.offset_address(list, offset);
        t.f.store(field, address, Memory::plain(t.f.ty(field).bits() / 8, 2));
    }
    Ok(())
}
