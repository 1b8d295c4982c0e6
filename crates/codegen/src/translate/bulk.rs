//! Aggregates too large for registers. The one part of such a value is the address of a copy that nothing changes.

use smallvec::smallvec;
use tercet_ir::{ConstantKind, Flags, Inst, Op, Result, Type, Value};
use tercet_mir::{Memory, Reg};

use super::block_loop::Source;
use super::block_memory::Region;
use super::memory::MAX_ALLOCA;
use super::{Parts, Translator, unsupported};

/// An aggregate of more bytes than this stays in memory.
const LARGEST_IN_REGISTERS: u64 = 4096;

impl Translator<'_> {
    #[inline]
    pub(super) fn is_bulk(&self, ty: Type) -> bool {
        ty.is_compound() && self.types().size(ty).is_some_and(|bytes| bytes > LARGEST_IN_REGISTERS)
    }

    fn bulk_bytes(&self, ty: Type) -> Result<u64> {
        let bytes = self.types().size(ty).filter(|&bytes| bytes <= MAX_ALLOCA);
        bytes.map_or_else(|| unsupported("a value of more than 2^40 bytes"), Ok)
    }

    /// A new copy of a value that is at an address.
    pub(super) fn load_bulk(&mut self, ty: Type, address: Reg) -> Result<Parts> {
        let bytes = self.bulk_bytes(ty)?;
        let copy = self.frame_object(bytes, self.rules.stack_align);
        self.copy(copy, address, bytes)?;
        Ok(smallvec![copy])
    }

    pub(super) fn store_bulk(&mut self, value: Value, address: Reg) -> Result<()> {
        let bytes = self.bulk_bytes(self.scope.type_of(value))?;
        match self.scope.constant(value).map(|(constant, _)| constant.kind) {
            Some(ConstantKind::Undef) => Ok(()),
            Some(ConstantKind::Zero) => {
                let (zero, length) = (self.f.constant(Type::I32, 0), self.f.constant(self.pointer, bytes as i64));
                if !self.rules.has_library {
                    let to = Region { address, memory: Memory::plain(0, 0) };
                    return self.fill_block(to, Source::Byte(zero), length, Flags::empty());
                }
                let arguments = [(Type::PTR, &[address][..]), (Type::I32, &[zero]), (self.pointer, &[length])];
                self.call_library("memset", Type::VOID, &arguments).map(drop)
            }
            _ => self.reg(value).and_then(|copy| self.copy(address, copy, bytes)),
        }
    }

    /// `extractvalue` or `insertvalue`.
    pub(super) fn bulk_member(&mut self, inst: &Inst, operands: &[Value], indices: &[u32]) -> Result<Parts> {
        let whole = self.scope.type_of(operands[0]);
        let (member, offset) = indices.iter().fold((whole, 0), |(ty, offset), &index| {
            let (member, within) = self.types().member(ty, index.into()).unwrap_or((ty, 0));
            (member, offset + within)
        });
        let memory = Memory::plain(0, 0);
        if let Op::ExtractValue { .. } = inst.op {
            let copy = self.reg(operands[0])?;
            let address = self.f.offset_address(copy, offset as i64);
            return if self.is_bulk(member) {
                Ok(smallvec![address])
            } else {
                self.load(member, address, memory, Flags::empty())
            };
        }
        let copy = self.frame_object(self.bulk_bytes(whole)?, self.rules.stack_align);
        self.store_bulk(operands[0], copy)?;
        let address = self.f.offset_address(copy, offset as i64);
        if self.is_bulk(member) {
            self.store_bulk(operands[1], address)?;
        } else {
            let parts = self.parts(operands[1])?;
            self.store(member, &parts, address, memory, Flags::empty())?;
        }
        Ok(smallvec![copy])
    }
}
