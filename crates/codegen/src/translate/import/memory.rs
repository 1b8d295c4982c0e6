//! The frame, addresses, loads, stores and atomic updates.

use smallvec::smallvec;
use tercet_ir::{Access, Error, Ordering, Result, RmwOp, SyncScope, Type};
use tercet_mir::generic::*;
use tercet_mir::text::{Document, Statement, Term};
use tercet_mir::{Memory, Slot, ops};
use tercet_object::Target;

use super::{Extend, Importer, as_floats, immediate, term, unsupported, wrong_operands};

const MOST_BYTES: u64 = 1 << 40;

impl<'i> Importer<'i, '_, '_> {
    pub(super) fn frame(&mut self, document: &Document<'_>) -> Result<()> {
        self.t.f.frame.returns_twice = document.value("exposesReturnsTwice")?.is_set("") || self.t.returns_twice();
        self.t.f.frame.address_taken = document.value("frameInfo")?.is_set("isFrameAddressTaken");
        for (key, is_fixed) in [("fixedStack", true), ("stack", false)] {
            document.each(key, |object| {
                let (bytes, offset, align) = (object.number("size")?, object.number::<i64>("offset")?, object.align()?);
                if bytes > MOST_BYTES || is_fixed && !(0..MOST_BYTES as i64).contains(&offset) {
                    return unsupported("a frame object of this size or at this offset");
                }
                let slot = Slot(self.t.f.frame.objects.len() as u32);
                let address = if is_fixed {
                    self.t.f.frame.add_incoming(offset as u64, bytes);
                    self.t.f.slot_address(self.t.pointer, slot, 0)
                } else {
                    self.t.frame_object(bytes, align)
                };
                let is_exact = self.t.f.produced_by(address, G_FRAME_INDEX).is_some();
                self.slots.insert((is_fixed, object.number("id")?), (address, is_exact.then_some(slot)));
                Ok(())
            })?;
        }
        Ok(())
    }

    /// `None` if the opcode is not one of these.
    pub(super) fn memory_operation(&mut self, statement: &Statement<'i>) -> Option<Result<()>> {
        Some(match statement.opcode {
            "G_FRAME_INDEX" | "G_GLOBAL_VALUE" => self.address(statement),
            "G_LOAD" => self.load(statement, Extend::Any),
            "G_ZEXTLOAD" => self.load(statement, Extend::Zero),
            "G_SEXTLOAD" => self.load(statement, Extend::Sign),
            "G_STORE" => self.store(statement),
            "G_FENCE" => self.fence(statement),
            "G_ATOMIC_CMPXCHG" | "G_ATOMIC_CMPXCHG_WITH_SUCCESS" => self.compare_exchange(statement),
            "G_MEMCPY" | "G_MEMMOVE" | "G_MEMSET" => self.block_routine(statement),
            "G_DYN_STACKALLOC" | "G_STACKSAVE" | "G_STACKRESTORE" | "G_OUTGOING_ARGUMENTS" => self.stack(statement),
            "G_PREFETCH" => self.word(statement, 0).and_then(|address| {
                let [write, locality, data] = [1, 2, 3].map(|index| immediate::<u32>(statement, index));
                self.t.f.emit(G_PREFETCH, ops![address, write?.min(1), locality?.min(3), data?.min(1)]);
                Ok(())
            }),
            // The frame holds the largest area for arguments all the time.
            "ADJCALLSTACKDOWN" | "ADJCALLSTACKUP" => immediate::<u32>(statement, 0).map(|bytes| {
                let most = &mut self.t.f.frame.outgoing_bytes;
                *most = u64::from(bytes).next_multiple_of(16).max(*most);
            }),
            "LIFETIME_START" | "LIFETIME_END" => Ok(()),
            name => self.atomic_update(statement, &name.strip_prefix("G_ATOMICRMW_")?.replace('_', "")),
        })
    }

    fn address(&mut self, statement: &Statement<'i>) -> Result<()> {
        let ty = self.integer_type(statement, 0)?;
        let address = match term(statement, 1)? {
            Term::Slot { is_fixed, id } => {
                self.slots.get(&(is_fixed, id)).ok_or_else(|| Error::new("its frame object is not defined"))?.0
            }
            Term::Symbol { name, offset, .. } => {
                let Target::Symbol(index) = self.vocabulary.symbol(name, 0)?.target else { return unsupported(name) };
                let start = self.t.global_address(ty, tercet_ir::GlobalId(index))?;
                self.t.f.offset_address(start, offset)
            }
            _ => return wrong_operands(),
        };
        self.define(statement, 0, self.t.f.ty(address), smallvec![address])
    }

    /// The memory operand of an access to a value of type `ty`, and the type in memory.
    fn access(&self, statement: &Statement<'_>, ty: Type) -> Result<(Memory, Type)> {
        let memory = statement.memory.ok_or_else(|| Error::new("it has no memory operand"))?;
        let whole = ty.bits().div_ceil(8);
        match memory.bytes {
            bytes if bytes == 0 || bytes == whole => Ok((Memory { bytes: whole, ..memory }, ty)),
            bytes if bytes < whole && !ty.is_vector() => Ok((memory, Type::int(8 * bytes))),
            _ => unsupported("this size of memory operand"),
        }
    }

    fn load(&mut self, statement: &Statement<'i>, extend: Extend) -> Result<()> {
        let (declared, address) = (self.declared(statement, 0)?, self.word(statement, 1)?);
        let (memory, ty) = self.access(statement, declared)?;
        let wide = Type::int(declared.bits());
        let is_simple = memory.access.ordering == Ordering::NotAtomic && memory.bytes.is_power_of_two();
        if ty != declared && is_simple && !self.t.rules.needs_alignment && matches!(wide, Type::I32 | Type::I64) {
            let result = self.t.f.load(wide, address, memory);
            let inst = self.t.f.defining_inst(result);
            self.t.f.set_opcode(inst, if extend == Extend::Sign { G_SEXTLOAD } else { G_LOAD });
            self.t.f.set_flags(inst, statement.flags);
            return self.define(statement, 0, wide, smallvec![result]);
        }
        let parts = self.t.load(ty, address, memory, statement.flags)?;
        if ty == declared || extend == Extend::Any {
            return self.define(statement, 0, ty, parts);
        }
        let parts = self.t.resize(&parts, ty.bits(), wide.bits(), extend);
        self.define(statement, 0, wide, parts)
    }

    fn store(&mut self, statement: &Statement<'_>) -> Result<()> {
        let whole = self.likely_type(statement, 0)?;
        let (memory, ty) = self.access(statement, whole)?;
        let (parts, address) = (self.input(statement, 0, ty)?, self.word(statement, 1)?);
        self.t.store(ty, &parts, address, memory, statement.flags)
    }

    fn fence(&mut self, statement: &Statement<'_>) -> Result<()> {
        let ordering = match immediate(statement, 0)? {
            4u8 => Ordering::Acquire,
            5 => Ordering::Release,
            6 => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        };
        let scope = if immediate::<u8>(statement, 1)? == 0 { SyncScope::Thread } else { SyncScope::System };
        let fence = self.t.f.emit(G_FENCE, &[]);
        self.t.f.set_memory(fence, Memory { access: Access { align: 0, ordering, scope }, ..Memory::plain(0, 0) });
        Ok(())
    }

    /// Defines the first result as what was in memory, with zeros above it.
    fn define_old(&mut self, statement: &Statement<'i>, ty: Type, old: super::Parts) -> Result<()> {
        let declared = self.integer_type(statement, 0)?;
        if ty.bits() == declared.bits() {
            return self.define(statement, 0, ty, old);
        }
        let parts = self.t.resize(&old, ty.bits(), declared.bits(), Extend::Zero);
        self.define(statement, 0, declared, parts)
    }

    fn atomic_update(&mut self, statement: &Statement<'i>, name: &str) -> Result<()> {
        let operation = RmwOp::ALL.into_iter().find(|operation| format!("{operation:?}").eq_ignore_ascii_case(name));
        let Some(operation) = operation else { return unsupported("this operation") };
        let (memory, ty) = self.access(statement, self.integer_type(statement, 0)?)?;
        let ty = if name.starts_with('F') { as_floats(ty)? } else { ty };
        let (address, value) = (self.word(statement, 1)?, self.input(statement, 2, ty)?);
        let old = self.t.atomic_update(operation, ty, address, memory, &value)?;
        self.define_old(statement, ty, old)
    }

    fn compare_exchange(&mut self, statement: &Statement<'i>) -> Result<()> {
        let first = 1 + usize::from(statement.opcode.ends_with("SUCCESS"));
        let (memory, ty) = self.access(statement, self.integer_type(statement, 0)?)?;
        let address = self.word(statement, first)?;
        let (expected, new) = (self.input(statement, first + 1, ty)?, self.input(statement, first + 2, ty)?);
        let ([expected], [new]) = (&expected[..], &new[..]) else { return unsupported(ty) };
        let found = self.t.compare_exchange(ty, address, memory, *expected, *new)?;
        self.define_old(statement, ty, smallvec![found[0]])?;
        if first == 1 { Ok(()) } else { self.define(statement, 1, Type::I1, smallvec![found[1]]) }
    }

    fn block_routine(&mut self, statement: &Statement<'_>) -> Result<()> {
        let (name, source) = match statement.opcode {
            "G_MEMCPY" => ("memcpy", Type::PTR),
            "G_MEMMOVE" => ("memmove", Type::PTR),
            _ => ("memset", Type::I8),
        };
        let (to, from) = (self.word(statement, 0)?, self.input(statement, 1, self.t.without_pointers(source))?);
        let length = self.resized(statement, 2, self.t.pointer, Extend::Zero)?;
        let arguments = [(Type::PTR, &[to][..]), (source, &from), (self.t.pointer, &length)];
        self.t.call_library(name, Type::VOID, &arguments).map(drop)
    }

    fn stack(&mut self, statement: &Statement<'i>) -> Result<()> {
        let (opcode, pointer) = (self.vocabulary.opcode(statement.opcode)?, self.t.pointer);
        self.t.f.frame.has_dynamic_size |= matches!(opcode, G_DYN_STACKALLOC | G_STACKRESTORE);
        let address = match opcode {
            G_STACKRESTORE => return self.word(statement, 0).map(|top| _ = self.t.f.emit(opcode, ops![top])),
            G_DYN_STACKALLOC => {
                let bytes = self.resized(statement, 1, pointer, Extend::Zero)?[0];
                self.t.f.build(opcode, pointer, ops![bytes, immediate::<u32>(statement, 2)?.max(1).ilog2()])
            }
            _ => self.t.f.build(opcode, pointer, &[]),
        };
        self.define(statement, 0, pointer, smallvec![address])
    }
}
