//! What the target has: its answers to the shared passes.

pub mod atomic;
pub mod neon;
pub mod system;

use tercet_aarch64_isa::op::*;
use tercet_codegen::{CallSite, Parts, Passed, Rules, Settings, Target, TargetIntrinsic, Translator};
use tercet_ir::{GlobalId, Module, Result, RmwOp, Type};
use tercet_mir::{Function, Inst, Machine, Opcode, Operand, Reg};

use crate::features::Features;
use crate::{abi, machine, select};

pub struct AArch64 {
    features: Features,
    /// For each of the module's sets of attributes, the target of the functions that have it.
    subtargets: Vec<AArch64>,
}

impl AArch64 {
    pub fn new(module: &Module<'_>, settings: &Settings) -> Result<Self> {
        let with = |attributes| Ok(Self { features: Features::chosen(attributes, settings)?, subtargets: Vec::new() });
        let own = with(None)?;
        Ok(Self { subtargets: module.function_attributes.iter().map(Some).map(with).collect::<Result<_>>()?, ..own })
    }
}

static RULES: Rules = Rules {
    narrowest_int: 32,
    block_types: &[(Type::vector(Type::I8, 16), 16), (Type::I64, 8), (Type::I32, 4), (Type::I32, 2), (Type::I32, 1)],
    stack_align: 4,
    va_list_bytes: 32,
    // The others have pointers of another width.
    has_space: |space| !matches!(space, 270 | 271),
    has_library: true,
    needs_alignment: false,
    converts_nan_to_zero: true,
    shares_slots: true,
};

impl Target for AArch64 {
    fn machine(&self) -> &'static Machine {
        &machine::MACHINE
    }

    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn subtarget(&self, function: &tercet_ir::Function) -> Option<&dyn Target> {
        Some(self.subtargets.get(function.attributes as usize)?)
    }

    fn features(&self) -> u64 {
        self.features.bits()
    }

    /// A short vector of integers gets wider lanes, and any other more lanes, until it fills a register. That is also
    /// how LLVM passes them.
    fn vector_part(&self, vector: Type) -> Option<Type> {
        let (element, lanes) = (vector.element(), vector.lanes().next_power_of_two());
        if element.bits() > 64 || lanes == 1 && (element == Type::DOUBLE || element == Type::I1) {
            return None;
        }
        let mut bits = element.bits().next_power_of_two().max(8);
        if element.is_int() && lanes > 1 {
            bits = bits.max(64 / lanes);
        }
        Some(Type::vector(if element.is_int() { Type::int(bits) } else { element }, lanes.clamp(64 / bits, 128 / bits)))
    }

    fn supports(&self, opcode: Opcode, ty: Type) -> bool {
        select::has_form(opcode, ty, self.features)
    }

    fn simd(&self) -> Option<&dyn tercet_codegen::Simd> {
        Some(self)
    }

    fn narrows_to_bfloat(&self, from: Type) -> bool {
        from == Type::FLOAT && self.features.contains(Features::BF16)
    }

    fn has_atomic(&self, operation: Option<RmwOp>, ty: Type, _: u32) -> bool {
        use RmwOp::*;
        matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64)
            && matches!(operation, None | Some(Xchg | Add | Sub | And | Or | Xor))
    }

    fn lower_atomic(
        &self,
        t: &mut Translator<'_>,
        atomic: tercet_codegen::Atomic<'_>,
        address: Reg,
        memory: tercet_mir::Memory,
    ) -> Option<Result<Parts>> {
        atomic::lower(t, atomic, address, memory)
    }

    fn thread_local_address(&self, t: &mut Translator<'_>, settings: &Settings, id: GlobalId) -> Option<Reg> {
        Some(system::thread_local_address(t, settings, id))
    }

    fn unwinding(&self) -> Option<tercet_codegen::Unwinding> {
        Some(tercet_codegen::Unwinding {
            invoke: crate::pseudo::INVOKE,
            registers: [0, 1].map(tercet_aarch64_isa::reg::x),
        })
    }

    fn lower_assembly(&self, t: &mut Translator<'_>, assembly: &tercet_codegen::Assembly<'_>) -> Option<Result<Parts>> {
        (!assembly.is_empty()).then(|| abi::assembly::lower(t, assembly))
    }

    fn jump(&self) -> Opcode {
        B
    }

    fn invert_branch(&self, f: &mut Function, branch: Inst) {
        match f.opcode(branch) {
            Bcc => f.set_operand(branch, 0, Operand::Imm(f.operand(branch, 0).imm() ^ 1)),
            opcode => f.set_opcode(branch, opposite_test(opcode)),
        }
    }

    fn lower_entry(&self, t: &mut Translator<'_>, parameters: &mut [Passed]) -> Result<()> {
        abi::odd_vectors::lower_entry(t, parameters)
    }

    fn lower_call(&self, t: &mut Translator<'_>, call: &CallSite<'_>) -> Result<Option<Parts>> {
        abi::odd_vectors::lower_call(t, call)
    }

    fn lower_return(&self, t: &mut Translator<'_>, result: &Passed) -> Result<()> {
        abi::odd_vectors::lower_return(t, result)
    }

    fn lower_va_start(&self, t: &mut Translator<'_>, list: Reg) -> Result<()> {
        abi::start_list(t, list)
    }

    fn find_intrinsic(&self, name: &str) -> Option<TargetIntrinsic> {
        neon::find(name).or_else(|| system::find(name))
    }

    fn lower_intrinsic(
        &self,
        t: &mut Translator<'_>,
        number: u16,
        result: Type,
        arguments: &[Passed],
    ) -> Result<Parts> {
        if number < system::FIRST {
            neon::lower(t, number, result, arguments)
        } else {
            system::lower(t, number, result, arguments)
        }
    }
}

/// The branch on a register or a bit that is taken when this one is not.
pub fn opposite_test(opcode: Opcode) -> Opcode {
    const PAIRS: [(Opcode, Opcode); 4] = [(CBZW, CBNZW), (CBZX, CBNZX), (TBZW, TBNZW), (TBZX, TBNZX)];
    PAIRS
        .iter()
        .find_map(|&(zero, other)| if opcode == zero { Some(other) } else { (opcode == other).then_some(zero) })
        .unwrap_or(opcode)
}
