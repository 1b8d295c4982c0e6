//! Makes an instruction from sources, moving those that its encoding cannot take into registers.

use smallvec::SmallVec;
use tercet_amdgpu_isa::{self as isa, Encoding, Features, Format, Modifier, Op, Slot, Traits, Variant, op};
use tercet_ir::{Result, Type};
use tercet_mir::{Inst, Opcode, Operand, Reg, Role, ops};

use super::values::{Src, Value, ZERO};
use super::{Selector, compares};
use crate::instruction::{self, Modifiers, Operands, modifiers_in, needs_scalar, opcode, slots};
use crate::machine::{M0, VCC, VGPR};
use crate::space;

type Sources = SmallVec<[Src; 3]>;

/// What a vector instruction has beside its sources.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    pub modifiers: &'a [(Modifier, i32)],
    /// What the result's register holds before.
    pub old: Option<Src>,
    /// The mask that must be in VCC.
    pub vcc: Option<Src>,
}

impl Selector<'_> {
    pub(super) fn is_inline(&self, src: Src, kind: isa::Type) -> bool {
        let is_inline = |value: i64| {
            !matches!(self.subtarget.isa.constant(value as u64, kind), None | Some(isa::Operand::Literal(_)))
        };
        matches!(src, Src::Imm(value) if kind.element() == kind && ((-16..=64).contains(&value) || is_inline(value)))
    }

    /// Whether a constant can be an instruction's literal. Generations differ in how they extend one to 64 bits.
    fn fits_literal(&self, value: i64, kind: isa::Type) -> bool {
        match kind {
            isa::Type::F64 => value as u32 == 0,
            isa::Type::U64 | isa::Type::I64 => (0..=i32::MAX.into()).contains(&value),
            _ => kind.element() == kind && kind != isa::Type::Mask,
        }
    }

    fn units(&self, op: Op, slot: Slot) -> u32 {
        op.row().type_of(slot).bits(self.subtarget.isa.wave_size).div_ceil(32)
    }

    /// A scalar instruction. It gives zero if it has no result.
    pub(super) fn scalar(&mut self, op: Op, sources: &[Src]) -> Src {
        let (mut operands, mut literal) = (Operands::new(), None);
        let result =
            (self.units(op, Slot::Dst) > 0).then(|| self.new_reg(self.class(false, self.units(op, Slot::Dst))));
        result.into_iter().for_each(|result| operands.push(Operand::def(result)));
        for (&source, slot) in sources.iter().zip(Slot::SOURCES) {
            let kind = op.row().type_of(slot);
            let fits = match source {
                Src::Imm(value) => {
                    self.is_inline(source, kind)
                        || self.fits_literal(value, kind) && *literal.get_or_insert(value) == value
                }
                _ => !self.is_vector(source),
            };
            operands.push(if fits {
                self.operand(source)
            } else {
                self.in_unit(false, source, self.units(op, slot)).into()
            });
        }
        self.f.emit(opcode(op, Encoding::Plain), &operands);
        result.map_or(ZERO, Src::Reg)
    }

    /// A vector instruction's one result.
    pub(super) fn vector(&mut self, op: Op, sources: &[Src]) -> Src {
        self.modified(op, sources, &[])
    }

    pub(super) fn modified(&mut self, op: Op, sources: &[Src], modifiers: &[(Modifier, i32)]) -> Src {
        let [result, mask] = self.with_mask(op, sources, Extras { modifiers, ..Extras::default() });
        if op.row().is_compare() { mask } else { result }
    }

    /// How many scalar values an instruction may read.
    pub(super) fn bus_width(&self, op: Op) -> usize {
        let is_wide_shift = matches!(op, Op::V_LSHLREV_B64 | Op::V_LSHRREV_B64 | Op::V_ASHRREV_I64);
        1 + usize::from(self.subtarget.supports(Features::VOP3_LITERAL) && !is_wide_shift)
    }

    /// A vector instruction's result and its mask.
    pub(super) fn with_mask(&mut self, mut op: Op, sources: &[Src], extras: Extras<'_>) -> [Src; 2] {
        let (isa, mut sources) = (self.subtarget.isa, Sources::from_slice(sources));
        let is_literal = |selector: &Self, src: Src, slot| {
            matches!(src, Src::Imm(_)) && !selector.is_inline(src, op.row().type_of(slot))
        };
        let has_mask = op.row().types.contains(&isa::Type::Mask);
        let may_be_short =
            !has_mask && extras.modifiers.iter().all(|modifier| modifier.1 == 0) && isa.has(op, Encoding::E32);
        // Before gfx10 only the short encoding has a literal, and only as its first source.
        let mut is_short =
            may_be_short && !isa.supports(Features::VOP3_LITERAL) && is_literal(self, sources[0], Slot::Src0);
        if may_be_short
            && !isa.supports(Features::VOP3_LITERAL)
            && !is_short
            && sources.len() == 2
            && is_literal(self, sources[1], Slot::Src1)
            && let Some(other) = compares::swapped(op)
        {
            sources.swap(0, 1);
            (op, is_short) = (other, true);
        }
        let row = op.row();
        let is_required = |index: usize| row.type_of(Slot::SOURCES[index]).is_scalar();
        let (mut on_bus, count) = (Sources::from_slice(extras.vcc.as_slice()), sources.len());
        // Those that must be scalar get the constant bus first.
        for index in
            (0..count).filter(|&index| is_required(index)).chain((0..count).filter(|&index| !is_required(index)))
        {
            let (slot, source) = (Slot::SOURCES[index], sources[index]);
            let (kind, units) = (row.type_of(slot), self.units(op, slot));
            let must_be_vector = is_short && index > 0 && !is_required(index)
                || matches!(
                    op,
                    Op::V_READLANE_B32 | Op::V_PERMLANE16_B32 | Op::V_PERMLANEX16_B32 | Op::V_PERMLANE64_B32
                ) && index == 0
                || matches!(op, Op::V_PERMLANE16_VAR_B32 | Op::V_PERMLANEX16_VAR_B32);
            if !must_be_vector && kind != isa::Type::Mask && self.is_inline(source, kind)
                || self.is_vector(source) && !is_required(index)
            {
                continue;
            }
            let has_room = on_bus.contains(&source) || on_bus.len() < self.bus_width(op);
            let takes_literal = |value| {
                let is_only = on_bus.iter().all(|&other| other == source || !matches!(other, Src::Imm(_)));
                // The assembler has no spelling for the literal of a double with a changed sign.
                let changes_sign = |&(modifier, slots): &(Modifier, i32)| {
                    matches!(modifier, Modifier::Neg | Modifier::Abs) && slots & slot.bit() != 0
                };
                (is_short || isa.supports(Features::VOP3_LITERAL))
                    && !(kind == isa::Type::F64 && extras.modifiers.iter().any(changes_sign))
                    && is_only
                    && self.fits_literal(value, kind)
                    && !is_required(index)
            };
            sources[index] = match source {
                _ if must_be_vector || !has_room && !is_required(index) => Src::Reg(self.in_unit(true, source, units)),
                Src::Imm(value) if takes_literal(value) => source,
                Src::Fixed(_) => source,
                _ => Src::Reg(self.in_unit(false, source, units)),
            };
            if !self.is_vector(sources[index]) && !on_bus.contains(&sources[index]) {
                on_bus.push(sources[index]);
            }
        }
        // Two SGPRs are too many for this one before gfx10, but M0 does not count.
        if let (Op::V_WRITELANE_B32, true) = (op, on_bus.len() > self.bus_width(op)) {
            let lane = self.operand(sources[1]);
            self.f.emit(op::S_MOV_B32, &[Operand::physical_def(M0), lane]);
            sources[1] = Src::Fixed(M0);
        }
        self.emit_vector(op, if is_short { Encoding::E32 } else { Encoding::E64 }, &sources, extras)
    }

    /// The sources must suit the encoding.
    pub(super) fn emit_vector(&mut self, op: Op, encoding: Encoding, sources: &[Src], extras: Extras<'_>) -> [Src; 2] {
        let (row, units, mut operands) = (op.row(), self.units(op, Slot::Dst), Operands::new());
        let result = (units > 0).then(|| self.new_reg(self.class(!row.type_of(Slot::Dst).is_scalar(), units)));
        let mask = (row.type_of(Slot::Sdst) == isa::Type::Mask).then(|| self.new_reg(self.subtarget.masks().class));
        // These write half of their result before they have read all their sources.
        let is_early = matches!(op, Op::V_MAD_U64_U32 | Op::V_MAD_I64_I32)
            && self.subtarget.generation() == isa::Generation::Gfx11
            || matches!(op, Op::V_QSAD_PK_U16_U8 | Op::V_MQSAD_PK_U16_U8);
        let role = if extras.old.is_some() {
            Role::TIED
        } else if is_early {
            Role::EARLY_CLOBBER
        } else {
            Role::empty()
        };
        if let Some(result) = result {
            operands.push(Operand::with_role(result, Role::DEF | role));
        }
        if let Some(mask) = mask {
            operands.push(Operand::def(mask));
        }
        sources.iter().for_each(|&source| operands.push(self.operand(source)));
        if let Some(old) = extras.old {
            operands.push(Operand::with_role(self.in_unit(true, old, units), Role::TIED | Role::IMPLICIT));
        }
        if let Some(vcc) = extras.vcc {
            operands.push(Operand::fixed_use(self.mask_register(vcc), VCC));
        }
        instruction::emit(self.f, opcode(op, encoding), &operands, extras.modifiers);
        [result, mask].map(|made| made.map_or(ZERO, Src::Reg))
    }

    /// An instruction that lowering has already chosen.
    pub(super) fn wrapped(&mut self, inst: Inst, ty: Type) -> Result<Value> {
        let operands = Operands::from_slice(&self.f.operands(inst)[usize::from(ty != Type::VOID)..]);
        let Some(variant) = Variant::of(Opcode(operands[0].imm() as u16)) else { return self.cannot_select(inst) };
        let (op, row) = (variant.op, variant.op.row());
        let generics: SmallVec<[Reg; 4]> = operands.iter().filter_map(|operand| operand.used()).collect();
        let mut modifiers: Modifiers = modifiers_in(&operands[1 + generics.len()..]).collect();
        let count = slots(variant).filter(|&slot| !matches!(slot, Slot::Dst | Slot::Sdst)).count();
        if row.is(Traits::SWAPS) {
            return Ok(self.swap(variant, &generics, &modifiers));
        }
        if row.is(Traits::TRANSPOSES) {
            return Ok(self.load_transposed(op, generics[0], ty));
        }
        if !row.format.is_vector_alu() || row.is(Traits::MATRIX) {
            return Ok(self.unlike_arithmetic(inst, variant, &generics, ty, &modifiers));
        }
        let old = generics
            .get(count)
            .filter(|&&old| self.f.produced_by(old, tercet_mir::generic::IMPLICIT_DEF).is_none())
            .map(|&old| self.src(old));
        let sources: Sources =
            if row.format == Format::Vop && modifiers.is_empty() && row.type_of(Slot::Src0).is_float() {
                let (sources, signs) = self.signed_sources(op, &generics[..count]);
                modifiers.extend(signs);
                sources
            } else {
                generics[..count].iter().map(|&generic| self.src(generic)).collect()
            };
        let extras = Extras { modifiers: &modifiers, old, vcc: None };
        let made = if matches!(variant.encoding, Encoding::Dpp | Encoding::Dpp8) {
            let source = Src::Reg(self.in_unit(true, sources[0], 1));
            self.emit_vector(op, variant.encoding, &[source], extras)
        } else {
            self.with_mask(op, &sources, extras)
        };
        Ok(made[usize::from(row.is_compare())].into())
    }

    /// An instruction that changes both its registers.
    fn swap(&mut self, variant: Variant, generics: &[Reg], modifiers: &[(Modifier, i32)]) -> Value {
        let (old, new) =
            ([0, 1].map(|index| self.register(true, generics[index])), [(); 2].map(|()| self.new_reg(VGPR)));
        let results = new.into_iter().map(|reg| Operand::with_role(reg, Role::DEF | Role::TIED));
        let operands: Operands =
            results.chain(old.map(|reg| Operand::with_role(reg, Role::TIED | Role::IMPLICIT))).collect();
        instruction::emit(self.f, opcode(variant.op, variant.encoding), &operands, modifiers);
        Value { whole: None, halves: new.map(|reg| Some(Src::Reg(reg))) }
    }

    fn load_transposed(&mut self, op: Op, pointer: Reg, ty: Type) -> Value {
        let address = self.address(pointer, if op.row().format == Format::Ds { space::LOCAL } else { space::GLOBAL });
        let result = self.new_reg(self.class(true, ty.bits() / 32));
        let mut operands: Operands =
            [Operand::def(result)].into_iter().chain(address.vector.map(Operand::from)).collect();
        operands.extend_from_slice(&address.scalars);
        instruction::emit(
            self.f,
            instruction::addressed(op, address.addressing),
            &operands,
            &[(Modifier::Offset, address.offset)],
        );
        Src::Reg(result).into()
    }

    /// A scalar, memory or matrix instruction, each of whose sources has one register file.
    fn unlike_arithmetic(
        &mut self,
        inst: Inst,
        variant: Variant,
        generics: &[Reg],
        ty: Type,
        modifiers: &[(Modifier, i32)],
    ) -> Value {
        let (op, row, mut operands) = (variant.op, variant.op.row(), Operands::new());
        let shared = match row.format {
            _ if row.is(Traits::SPARSE) => Some(Slot::Dst),
            _ if row.is(Traits::MATRIX) => Some(Slot::Src2),
            Format::Buffer if row.is(Traits::STORES) && ty != Type::VOID => Some(Slot::Src1),
            _ => None,
        };
        let result =
            (ty != Type::VOID).then(|| self.new_reg(self.class(!needs_scalar(op, Slot::Dst), ty.bits().div_ceil(32))));
        let role = match shared {
            Some(Slot::Src2 | Slot::Dst) => Role::TIED | Role::EARLY_CLOBBER,
            Some(_) => Role::TIED,
            None => Role::empty(),
        };
        operands.extend(result.map(|result| Operand::with_role(result, Role::DEF | role)));
        // A buffer's scalar offset can be a constant, but on gfx12 only zero.
        let most = if self.subtarget.generation() == isa::Generation::Gfx12 { 0 } else { 64 };
        for (slot, &generic) in slots(variant).filter(|&slot| slot != Slot::Dst).zip(generics) {
            let small = self
                .f
                .constant_value(generic)
                .filter(|value| slot == Slot::Src3 && (0..=most).contains(value) || op == Op::S_BARRIER_SIGNAL);
            operands.push(small.map_or_else(
                || {
                    Operand::with_role(
                        self.register(!needs_scalar(op, slot), generic),
                        if Some(slot) == shared { Role::TIED } else { Role::empty() },
                    )
                },
                |value| Operand::Imm(value as i32),
            ));
        }
        if let (Some(Slot::Dst), Some(&sum)) = (shared, generics.last()) {
            operands.push(Operand::with_role(self.register(true, sum), Role::TIED | Role::IMPLICIT));
        }
        if let (true, Some(&message)) = (row.is(Traits::READS_M0), generics.last()) {
            let message = self.register(false, message);
            self.f.emit(op::S_MOV_B32, ops![Operand::physical_def(M0), message]);
        }
        let made = instruction::emit(self.f, variant.opcode().unwrap_or(op::S_NOP), &operands, modifiers);
        self.f.set_flags(made, self.f.flags(inst));
        result.map_or(ZERO, Src::Reg).into()
    }
}
