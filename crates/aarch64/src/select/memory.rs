//! Loads and stores, and their addressing modes.

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::{SP, ZR};
use tercet_ir::{GlobalKind, Ordering};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Operand, Reg, SymbolUse, Type, ops};
use tercet_object::Target;

use super::Selector;
use crate::pseudo::modifier;

/// One kind of load or store. Its forms are neighbours in the instruction table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Access {
    /// The form with an unsigned offset in units of the size.
    pub scaled: Opcode,
    /// The base-2 logarithm of the size.
    pub size: u8,
    /// The form for two registers, with a signed offset in units of the size.
    pub pair: Option<Opcode>,
}

const fn access(scaled: Opcode, size: u8, pair: Option<Opcode>) -> Access {
    Access { scaled, size, pair }
}

const FORMS: u16 = 6;

/// In the order of the instruction table: a load and a store for each general and then each vector width, and last the
/// loads that extend the sign.
const ACCESSES: [Access; 23] = [
    access(LDRBBui, 0, None),
    access(STRBBui, 0, None),
    access(LDRHHui, 1, None),
    access(STRHHui, 1, None),
    access(LDRWui, 2, Some(LDPWi)),
    access(STRWui, 2, Some(STPWi)),
    access(LDRXui, 3, Some(LDPXi)),
    access(STRXui, 3, Some(STPXi)),
    access(LDRBui, 0, None),
    access(STRBui, 0, None),
    access(LDRHui, 1, None),
    access(STRHui, 1, None),
    access(LDRSui, 2, Some(LDPSi)),
    access(STRSui, 2, Some(STPSi)),
    access(LDRDui, 3, Some(LDPDi)),
    access(STRDui, 3, Some(STPDi)),
    access(LDRQui, 4, Some(LDPQi)),
    access(STRQui, 4, Some(STPQi)),
    access(LDRSBWui, 0, None),
    access(LDRSBXui, 0, None),
    access(LDRSHWui, 1, None),
    access(LDRSHXui, 1, None),
    access(LDRSWui, 2, Some(LDPSWi)),
];

const _: () = {
    let mut index = 0;
    while index < ACCESSES.len() {
        assert!(ACCESSES[index].scaled.0 == LDRBBui.0 + FORMS * index as u16);
        index += 1;
    }
    let x = ACCESSES[6];
    assert!(x.unscaled().0 == LDURXi.0 && x.indexed(true).0 == LDRXroW.0 && x.indexed(false).0 == LDRXroX.0);
    assert!(x.writing_back(true).0 == LDRXpre.0 && x.writing_back(false).0 == LDRXpost.0);
};

/// The kind of a load or store with an immediate offset.
#[inline]
pub fn access_of(opcode: Opcode) -> Option<&'static Access> {
    let row = opcode.0.wrapping_sub(LDRBBui.0);
    ACCESSES.get(usize::from(row / FORMS)).filter(|_| row % FORMS < 2)
}

impl Access {
    /// A plain access of a general or a vector register.
    pub fn plain(vector: bool, bytes: u32, stores: bool) -> Self {
        ACCESSES[8 * usize::from(vector) + 2 * bytes.trailing_zeros() as usize + usize::from(stores)]
    }

    /// The form with a signed offset in bytes.
    pub const fn unscaled(self) -> Opcode {
        Opcode(self.scaled.0 + 1)
    }

    pub const fn indexed(self, by_word: bool) -> Opcode {
        Opcode(self.scaled.0 + if by_word { 2 } else { 3 })
    }

    /// The form that adds its offset to the base register, before the access or after it.
    pub const fn writing_back(self, before: bool) -> Opcode {
        Opcode(self.scaled.0 + if before { 4 } else { 5 })
    }

    /// The opcode and the immediate for an offset in bytes, if a form reaches that far.
    #[inline]
    pub fn at(self, offset: i64) -> Option<(Opcode, i32)> {
        if offset & !(0xfff << self.size) == 0 {
            Some((self.scaled, (offset >> self.size) as i32))
        } else {
            (-256..256).contains(&offset).then_some((self.unscaled(), offset as i32))
        }
    }

    /// The offset in bytes of an instruction of this kind.
    #[inline]
    pub fn offset(self, opcode: Opcode, immediate: i32) -> i64 {
        i64::from(immediate) << if opcode == self.scaled { self.size } else { 0 }
    }

    /// The immediate of the pair form for an offset in bytes, if it reaches that far.
    pub fn pair_at(self, offset: i64) -> Option<i32> {
        Some(offset >> self.size)
            .filter(|&units| units << self.size == offset && (-64..64).contains(&units))
            .map(|units| units as i32)
    }
}

impl Selector<'_> {
    /// The commonest accesses: of a general register, at a slot or at an address that no arithmetic has made.
    #[inline(always)]
    pub(super) fn simple_access(&mut self, inst: Inst, stores: bool) -> Option<()> {
        let &[Operand::Virtual { reg: data, .. }, address @ Operand::Virtual { reg: pointer, .. }] =
            self.f.operands(inst)
        else {
            return None;
        };
        let memory = self.f.memory(inst).filter(|memory| memory.access.ordering == Ordering::NotAtomic)?;
        let is_plain = !stores || !matches!(self.f.producer(data).0, G_CONSTANT | G_EXTRACT_VECTOR_ELT);
        let base = match self.f.producer(pointer) {
            _ if !is_plain || !matches!(self.f.ty(data), Type::I32 | Type::I64) => return None,
            (G_FRAME_INDEX, slot) if self.f.operand(slot, 2) == Operand::Imm(0) => self.f.operand(slot, 1),
            (G_LOAD | ENTRY | PHI, _) => address,
            _ => return None,
        };
        self.f.readdress(inst, Access::plain(false, memory.bytes, stores).scaled, base, 0);
        Some(())
    }

    pub(super) fn access(&mut self, opcode: Opcode) {
        let Some(&memory) = self.f.memory(self.inst) else { return };
        let (stores, address) = (opcode == G_STORE, self.input(1));
        let (mut data, mut vector) = (self.f.operand(self.inst, 0), !self.ty.is_int());
        if stores
            && (self.f.constant_value(data.reg()) == Some(0)
                || memory.bytes <= 8 && self.f.pattern_value(data.reg()) == Some(0))
        {
            (data, vector) = (ZR.into(), false);
        }
        if memory.access.ordering.acquires() || memory.access.ordering.releases() {
            return self.ordered_access(data, vector, stores, memory.bytes);
        }
        if stores && let Some((source, lane)) = self.as_lane(self.input(0), 8 * memory.bytes) {
            if lane == 0 {
                (data, vector) = (source.into(), true);
            } else if !matches!(self.f.producer(address).0, G_PTR_ADD | G_FRAME_INDEX | G_GLOBAL_VALUE) {
                let opcode = [ST1i8, ST1i16, ST1i32, ST1i64][memory.bytes.ilog2() as usize];
                return self.f.replace(self.inst, opcode, ops![source, lane, address]);
            }
        }
        let access = match opcode {
            G_SEXTLOAD => {
                ACCESSES[(18 + 2 * memory.bytes.trailing_zeros() as usize + usize::from(self.ty == Type::I64)).min(22)]
            }
            _ => Access::plain(vector, memory.bytes, stores),
        };
        self.finish_access(access, data, address);
    }

    fn ordered_access(&mut self, mut data: Operand, vector: bool, stores: bool, bytes: u32) {
        let opcode = if stores { [STLRB, STLRH, STLRW, STLRX] } else { [LDARB, LDARH, LDARW, LDARX] }
            [bytes.trailing_zeros() as usize];
        let (wide, value) = (usize::from(bytes == 8), self.input(0));
        let general = [Type::I32, Type::I64][wide];
        if vector {
            data = if stores {
                self.f.convert([FMOVSWr, FMOVDXr][wide], general, value).into()
            } else {
                Operand::def(self.f.new_reg(general))
            };
        }
        self.f.replace(self.inst, opcode, ops![data, self.input(1)]);
        if vector && !stores {
            self.f.insert_after(self.inst);
            self.f.emit([FMOVWSr, FMOVXDr][wide], ops![Operand::def(value), data.reg()]);
        }
    }

    pub(super) fn prefetch(&mut self) {
        let [write, locality, is_data] = [1, 2, 3].map(|index| self.f.operand(self.inst, index).imm());
        // No locality asks for streaming through the first level; more asks to keep the data in a nearer one.
        let policy = if locality == 0 { 1 } else { (3 - locality) << 1 };
        let kind = if is_data == 0 { 1 } else { write << 1 };
        const _: () = assert!(PRFUMi.0 == PRFMui.0 + 1 && PRFMroX.0 == PRFMui.0 + 3);
        let (address, access) = (self.input(0), access(PRFMui, 3, None));
        if self.f.produced_by(self.split_offset(address).0, G_FRAME_INDEX).is_some() {
            return self.f.replace(self.inst, PRFMui, ops![kind << 3 | policy, address, 0]);
        }
        self.finish_access(access, (kind << 3 | policy).into(), address);
    }

    /// An address as a base and a constant offset.
    #[inline]
    fn split_offset(&self, address: Reg) -> (Reg, i64) {
        let step = |reg: Reg| match self.f.producer(reg) {
            (G_PTR_ADD | G_ADD, add) => Some((self.f.reg(add, 1), self.f.constant_value(self.f.reg(add, 2))?)),
            _ => None,
        };
        let Some((base, offset)) = step(address) else { return (address, 0) };
        // An address that goes on around a loop is a better base than the one it replaces, which would live longer.
        match step(base).filter(|(inner, _)| self.f.produced_by(*inner, PHI).is_none()) {
            Some((inner, first)) if (0..256).contains(&first.wrapping_add(offset)) => {
                (inner, first.wrapping_add(offset))
            }
            _ => (base, offset),
        }
    }

    fn finish_access(&mut self, access: Access, data: Operand, address: Reg) {
        let (mut base, mut offset) = self.split_offset(address);
        if offset != 0 && access.at(offset).is_none() {
            (base, offset) = self.anchor(base, offset, access, self.f.has_one_use(base)).unwrap_or((address, 0));
        }
        let (opcode, inst) = self.f.producer(base);
        let mut base_operand = Operand::from(base);
        match opcode {
            G_FRAME_INDEX if access.at(offset + i64::from(self.f.operand(inst, 2).imm())).is_some() => {
                (base_operand, offset) = (self.f.operand(inst, 1), offset + i64::from(self.f.operand(inst, 2).imm()));
            }
            G_OUTGOING_ARGUMENTS => base_operand = SP.into(),
            G_GLOBAL_VALUE => {
                if let Some(symbol) = self.direct_symbol(base, offset, access) {
                    let page = self.f.symbol_constant(ADRP, Type::I64, symbol, modifier::PAGE);
                    let low = self.f.symbol_operand(symbol, modifier::LOW_12);
                    return self.f.replace(self.inst, access.scaled, ops![data, page, low]);
                }
            }
            G_PTR_ADD | G_ADD if offset == 0 && self.is_only_an_address(base) => {
                let (index, by_word, signed, scaled) = self.index(self.f.reg(inst, 2), access);
                let operands = ops![data, self.f.reg(inst, 1), index, u32::from(signed), u32::from(scaled)];
                return self.f.replace(self.inst, access.indexed(by_word), operands);
            }
            _ => {}
        }
        let (opcode, immediate) = access.at(offset).unwrap_or((access.scaled, 0));
        self.f.replace(self.inst, opcode, ops![data, base_operand, immediate]);
    }

    /// Whether every user of a sum can add its two registers itself, so that it need not be computed.
    fn is_only_an_address(&mut self, sum: Reg) -> bool {
        let is_access = |s: &Self, user| {
            matches!(s.f.opcode(user), G_LOAD | G_SEXTLOAD | G_STORE) && s.f.reads_only_as(user, sum, 1)
        };
        let is_shared = !self.f.has_one_use(sum) && self.optimize;
        self.may_fold(sum)
            && (!is_shared
                || self.f.use_count(sum) <= 4 && self.f.users(sum).into_iter().all(|user| is_access(self, user)))
    }

    /// For an offset that is out of reach: a register with the base plus the offset's upper bits, which the accesses
    /// of one block share, and the rest of the offset. A `lone` access rather takes an offset that one move makes as
    /// its index.
    fn anchor(&mut self, base: Reg, offset: i64, access: Access, lone: bool) -> Option<(Reg, i64)> {
        let (upper, lower) = (offset & !0xfff, offset & 0xfff);
        let is_constant = self.f.is(self.f.defining_inst(base), tercet_mir::Properties::CONSTANT);
        if !(1..1 << 24).contains(&upper) || access.at(lower).is_none() || (lone || is_constant) && upper < 1 << 16 {
            return None;
        }
        if let Some(&(_, _, known)) = self.anchors.iter().find(|anchor| (anchor.0, anchor.1) == (base, upper)) {
            // The accesses that have it come later.
            self.f.move_to_cursor(self.f.defining_inst(known));
            return Some((known, lower));
        }
        let anchor = self.f.build(ADDXri, Type::I64, ops![base, (upper >> 12) as i32, 12]);
        self.anchors.truncate(7);
        self.anchors.insert(0, (base, upper, anchor));
        Some((anchor, lower))
    }

    /// The register for an index, and whether it is a word, signed and scaled.
    fn index(&self, index: Reg, access: Access) -> (Reg, bool, bool, bool) {
        let scaled = self.shifted(index).filter(|shift| shift.1 == access.size.into() && access.size > 0);
        let index = scaled.map_or(index, |shift| shift.0);
        match self.foldable_extension(index).filter(|found| found.bits == 32) {
            Some(found) => (found.source, true, found.signed, scaled.is_some()),
            None => (index, false, false, scaled.is_some()),
        }
    }

    /// The symbol for an access whose instruction can hold the low bits of the address. Its page then takes one
    /// instruction where the whole address takes two, but it serves only this offset.
    fn direct_symbol(&self, address: Reg, offset: i64, access: Access) -> Option<SymbolUse> {
        let symbol = self
            .f
            .symbol(self.f.operand(self.f.defining_inst(address), 1))
            .filter(|symbol| self.is_near(symbol.target))?;
        let Target::Symbol(index) = symbol.target else { return None };
        let (module, global) = (self.shared.module, &self.shared.module.globals[index as usize]);
        let size = module.types().size(global.ty).filter(|_| matches!(global.kind, GlobalKind::Variable(_)))?;
        let align = global
            .align
            .map_or(module.types().align(global.ty).trailing_zeros(), u32::from)
            .min(offset.trailing_zeros());
        let is_inside = (0..size.clamp(1, 1 << 20) as i64).contains(&offset);
        (is_inside && align >= access.size.into() && (offset == 0 || self.f.use_count(address) <= 2))
            .then_some(SymbolUse { offset, ..symbol })
    }
}
