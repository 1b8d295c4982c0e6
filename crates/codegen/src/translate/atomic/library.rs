//! Atomics that are misaligned or of no processor's size. The run-time library does them under a lock, and takes each
//! value by its address.

use tercet_ir::{Flags, Ordering, Result, Type};
use tercet_mir::{Memory, Reg};

use crate::Atomic;
use crate::translate::{Parts, Translator};

/// C's number for an ordering.
fn number(ordering: Ordering) -> i64 {
    match ordering {
        Ordering::Acquire => 2,
        Ordering::Release => 3,
        Ordering::AcqRel => 4,
        Ordering::SeqCst => 5,
        _ => 0,
    }
}

impl Translator<'_> {
    #[inline]
    pub(crate) fn needs_atomic_library(&self, bytes: u32, memory: Memory) -> bool {
        memory.access.ordering != Ordering::NotAtomic
            && self.rules.has_library
            && (!bytes.is_power_of_two() || bytes > 16 || u64::from(bytes) > 1 << memory.access.align)
    }

    /// Gives the old value, which is an integer as the others are. `None` for an update that has no routine.
    pub(super) fn library_atomic(&mut self, atomic: Atomic<'_>, address: Reg, memory: Memory) -> Option<Result<Parts>> {
        let (name, values) = match atomic {
            Atomic::Load => ("__atomic_load", vec![None]),
            Atomic::Store(value) => ("__atomic_store", vec![Some(value)]),
            Atomic::Update(tercet_ir::RmwOp::Xchg, value) => ("__atomic_exchange", vec![Some(value), None]),
            Atomic::CompareExchange { expected, new } => ("__atomic_compare_exchange", vec![Some(expected), Some(new)]),
            Atomic::Update(..) => return None,
        };
        Some(self.call_atomic_routine(name, &values, address, memory))
    }

    /// The routine leaves the old value in the place that has no value, or else in the first.
    fn call_atomic_routine(
        &mut self,
        name: &'static str,
        values: &[Option<&[Reg]>],
        address: Reg,
        memory: Memory,
    ) -> Result<Parts> {
        let (ty, ordering, aligned) = (Type::int(8 * memory.bytes), memory.access.ordering, Memory::plain(0, 4));
        let mut arguments =
            vec![(self.pointer, self.f.constant(self.pointer, memory.bytes.into())), (Type::PTR, address)];
        for value in values {
            let place = self.frame_object(memory.bytes.into(), 4);
            value.map_or(Ok(()), |parts| self.store(ty, parts, place, aligned, Flags::empty()))?;
            arguments.push((Type::PTR, place));
        }
        let old = arguments[2 + values.iter().position(Option::is_none).unwrap_or(0)].1;
        arguments.push((Type::I32, self.f.constant(Type::I32, number(ordering))));
        if let [Some(_), Some(_)] = values {
            let on_failure = match ordering {
                Ordering::Release => Ordering::Monotonic,
                Ordering::AcqRel => Ordering::Acquire,
                same => same,
            };
            arguments.push((Type::I32, self.f.constant(Type::I32, number(on_failure))));
        }
        let arguments: Vec<_> = arguments.iter().map(|(ty, reg)| (*ty, std::slice::from_ref(reg))).collect();
        self.call_library(name, Type::VOID, &arguments)?;
        if let [Some(_)] = values { Ok(Parts::new()) } else { self.load(ty, old, aligned, Flags::empty()) }
    }
}
