//! Asynchronous copies, and barriers in memory.

use super::{Decoded, Decoder};
use crate::ptx::code::{Access, Asynchronous, BarrierAction, Operation, SINK};
use crate::ptx::syntax::Space;
use crate::ptx::types::{B32, Kind, PREDICATE, Type};

const B64: Type = Type::scalar(Kind::Bits, 64);
const BYTE: Type = Type::scalar(Kind::Bits, 8);

impl Decoder<'_, '_> {
    pub(super) fn asynchronous(&mut self) -> Decoded {
        if self.modifiers.one_of(&["tensor", "reduce", "multicast::cluster"]).is_some() {
            return Err("copies of tensors, with reductions or to several blocks are not supported".into());
        }
        self.ordering();
        self.modifiers.discard(|word| matches!(word, "async" | "b64"));
        let operation = if self.opcode == "mbarrier" || self.modifiers.take("mbarrier") {
            self.memory_barrier()?
        } else if !self.modifiers.take("bulk") {
            self.small_copy()?
        } else if self.modifiers.one_of(&["commit_group", "wait_group", "prefetch"]).is_some() {
            // A bulk copy is done at once, so there is nothing to wait for.
            self.modifiers.discard(|word| matches!(word, "read" | "L2" | "global"));
            self.operands = &[];
            return Ok(Operation::Nothing);
        } else {
            self.bulk_copy()?
        };
        Ok(Operation::Asynchronous(Box::new(operation)))
    }

    /// The destination and the source of a copy.
    fn ends(&mut self) -> Decoded<(Access, Access)> {
        let (to, from) = (self.modifiers.space(), self.modifiers.space());
        Ok((self.access(to, BYTE, 1)?, self.access(from, BYTE, 1)?))
    }

    fn small_copy(&mut self) -> Decoded<Asynchronous> {
        Ok(match self.modifiers.one_of(&["commit_group", "wait_group", "wait_all"]) {
            Some("commit_group") => Asynchronous::Commit,
            Some("wait_group") => Asynchronous::Wait(Some(self.immediate()?)),
            Some(_) => Asynchronous::Wait(None),
            None => {
                let ((to, from), size @ (4 | 8 | 16)) = (self.ends()?, self.immediate()?) else {
                    return Err("a copy must have 4, 8 or 16 bytes".into());
                };
                let filled = if self.operands.is_empty() { self.linker.constant(size) } else { self.source(B32)? };
                Asynchronous::Copy { to: Access { count: size as usize, ..to }, from, filled }
            }
        })
    }

    fn bulk_copy(&mut self) -> Decoded<Asynchronous> {
        let has_barrier = self.modifiers.require(&[("mbarrier::complete_tx::bytes", true), ("bulk_group", false)])?;
        let ((to, from), size) = (self.ends()?, self.source(B32)?);
        let barrier = has_barrier.then(|| self.access(Space::Shared, B64, 1)).transpose()?;
        Ok(Asynchronous::BulkCopy { to, from, size, barrier })
    }

    fn memory_barrier(&mut self) -> Decoded<Asynchronous> {
        use BarrierAction::*;
        self.modifiers.take("noComplete");
        let action = match self.modifiers.one_of(&["arrive", "arrive_drop", "test_wait", "try_wait"]) {
            Some("arrive") if self.opcode == "cp" => AfterCopies { counts: self.modifiers.take("noinc") },
            Some("test_wait" | "try_wait") => Test { by_parity: self.modifiers.take("parity") },
            Some(name) => Arrive { drops: name != "arrive", announces: self.modifiers.take("expect_tx") },
            None => self.modifiers.require(&[
                ("init", Initialize),
                ("inval", Invalidate),
                ("expect_tx", ExpectBytes),
                ("complete_tx", CompleteBytes),
            ])?,
        };
        let result = match action {
            Arrive { .. } => self.destination(B64)?,
            Test { .. } => self.destination(PREDICATE)?,
            _ => SINK,
        };
        let space = self.modifiers.space();
        let address = self.access(space, B64, 1)?;
        let operand = match action {
            Test { by_parity: false } => self.source(B64)?,
            Invalidate | AfterCopies { .. } | Arrive { .. } if self.operands.is_empty() => self.linker.constant(1),
            _ => self.source(B32)?,
        };
        // How long a thread may sleep is only a hint.
        if matches!(action, Test { .. }) {
            self.operands.split_off_first();
        }
        Ok(Asynchronous::Barrier { action, address, operand, result })
    }
}
