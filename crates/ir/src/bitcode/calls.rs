//! The records of `call`, `invoke` and `callbr`.

use super::attributes::supply_pointee;
use super::body::BodyReader;
use super::check_growth;
use super::codes;
use super::stream::Fields;
use super::types::TypeEntry;
use crate::{
    Call, CompoundKind, Constant, ConstantKind, Error, Flags, Op, Result, Scope, Span, TailKind, Type, Value, ValueKind,
};

/// What a record says before the callee's signature.
struct Head {
    attributes: u64,
    convention: u64,
    tail: TailKind,
    names_signature: bool,
}

impl Head {
    /// From the field that holds the markers of a `call` or a `callbr`.
    fn marked(attributes: u64, markers: u64) -> Self {
        let tail = match markers {
            _ if markers & 1 << 16 != 0 => TailKind::NoTail,
            _ if markers & 1 << 14 != 0 => TailKind::MustTail,
            _ if markers & 1 != 0 => TailKind::Tail,
            _ => TailKind::Plain,
        };
        Self { attributes, convention: markers >> 1, tail, names_signature: markers & 1 << 15 != 0 }
    }
}

impl BodyReader<'_> {
    pub fn call(&mut self, mut fields: Fields<'_>) -> Result<()> {
        const HAS_FAST_MATH: u64 = 1 << 17;
        let (attributes, markers) = (fields.next()?, fields.next()?);
        let flags = if markers & HAS_FAST_MATH != 0 { codes::fast_math(fields.next()?) } else { Flags::empty() };
        let head = Head::marked(attributes, markers);
        if self.is_debug_call(fields) {
            self.tables
                .dropped
                .push(self.body.insts.len() - self.body.block_starts[0] as usize + self.tables.dropped.len());
            if self.tables.debug.body != 0 {
                let callee = self.values().find(self.number_at(fields.0[1])).map(|slot| self.name_of(slot.value));
                self.debug_call(fields, callee.is_some_and(|name| name.ends_with(b"declare")));
            }
            return Ok(());
        }
        let (call, result) = self.callee_and_arguments(head, fields)?;
        self.add_call(Op::Call(call), flags, result);
        Ok(())
    }

    pub fn invoke(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (attributes, convention, targets) = (fields.next()?, fields.next()?, fields.take(2)?);
        let head = Head { attributes, convention, tail: TailKind::Plain, names_signature: convention & 1 << 13 != 0 };
        let (call, result) = self.callee_and_arguments(head, fields)?;
        self.push_blocks(targets)?;
        self.add_call(Op::Invoke(call), Flags::empty(), result);
        self.start_block();
        Ok(())
    }

    pub fn call_br(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let head = Head::marked(fields.next()?, fields.next()?);
        let (fall_through, count) = (fields.next()?, fields.next()?);
        let targets = fields.take(count)?;
        let (call, result) = self.callee_and_arguments(head, fields)?;
        self.push_block(fall_through)?;
        self.push_blocks(targets)?;
        self.add_call(Op::CallBr(call), Flags::empty(), result);
        self.start_block();
        Ok(())
    }

    fn add_call(&mut self, op: Op, flags: Flags, result: TypeEntry) {
        if result.ty == Type::VOID { self.add(op, flags, Type::VOID) } else { self.define(op, flags, result) }
    }

    fn constant(&self, value: Value) -> Option<(&Constant, &crate::ConstantPool)> {
        Scope { module: self.module, body: self.body }.constant(value)
    }

    fn name_of(&self, callee: Value) -> &[u8] {
        match self.constant(callee) {
            Some((&Constant { kind: ConstantKind::Global(id), .. }, _)) => &self.module.global(id).name,
            _ => &[],
        }
    }

    /// Whether these are the signature and the callee of a call of `llvm.dbg.*`.
    #[inline]
    fn is_debug_call(&self, fields: Fields<'_>) -> bool {
        let &[signature, callee, ..] = fields.0 else { return false };
        let members = self.index.types.get(signature).map_or(&[][..], |ty| self.module.types().members(ty));
        members.starts_with(&[Type::VOID, Type::METADATA])
            && self
                .values()
                .find(self.number_at(callee))
                .is_some_and(|slot| self.name_of(slot.value).starts_with(b"llvm.dbg."))
    }

    /// Returns the call's index among the body's calls, and the type of its result.
    fn callee_and_arguments(&mut self, head: Head, mut fields: Fields<'_>) -> Result<(u32, TypeEntry)> {
        let (index, types) = (self.index, self.module.types());
        if !head.names_signature {
            return Err(Error::new("a call does not give its signature, as in bitcode from before LLVM 3.8"));
        }
        let signature_id = fields.next()?;
        let signature = index.types.get(signature_id)?;
        let Some(CompoundKind::Function { variadic }) = types.compound_kind(signature) else {
            return Err(Error::new("a call's type is not a signature"));
        };
        let members = types.members(signature);
        let callee = self.push_typed(&mut fields)?.value;
        for &ty in &members[1..] {
            match ty {
                Type::METADATA => self.metadata_argument(self.number_at(fields.next()?) as u64)?,
                Type::LABEL => self.push_block(fields.next()?)?,
                _ => self.push_untyped(&mut fields)?,
            }
        }
        let variable_arguments = fields;
        if !variadic && !fields.is_empty() {
            return Err(Error::new("a call has more arguments than its signature"));
        }
        while !fields.is_empty() {
            self.push_typed(&mut fields)?;
        }
        let list = index.attributes.get(head.attributes)?;
        let count = self.body.operands.len() - self.first_operand - 1;
        let arguments = index.attributes.expand(list, count, &mut self.body.argument_attributes);
        if index.types.has_typed_pointers() {
            self.supply_pointees(callee, signature_id, members.len() - 1, variable_arguments, arguments)?;
        }
        let bundle = match self.bundle.take() {
            Some(tag) if self.name_of(callee) != b"llvm.assume" => {
                let bytes = &mut self.body.constants.bytes;
                bytes.extend_from_slice(tag);
                check_growth(bytes.len(), index.stream.bytes)?;
                Span::between(bytes.len() - tag.len(), bytes.len())
            }
            _ => Span::default(),
        };
        let (convention, tail) = (codes::convention(head.convention), head.tail);
        let call = Call { signature, convention, tail, flags: list.flags, result: list.result, arguments, bundle };
        self.body.calls.push(call);
        let result = TypeEntry { ty: members[0], pointee: index.types.member_pointee(signature_id, 0) };
        Ok((self.body.calls.len() as u32 - 1, result))
    }

    /// Adds the types that newer bitcode gives in attributes: of `byval` and its like, of the memory operands of
    /// inline assembly, and of exclusive loads and stores.
    fn supply_pointees(
        &mut self,
        callee: Value,
        signature: u64,
        fixed: usize,
        mut rest: Fields<'_>,
        arguments: Span,
    ) -> Result<()> {
        const EXCLUSIVE: [(&str, usize); 4] = [
            ("llvm.aarch64.ldxr.", 0),
            ("llvm.aarch64.ldaxr.", 0),
            ("llvm.aarch64.stxr.", 1),
            ("llvm.aarch64.stlxr.", 1),
        ];
        let mut attributes = std::mem::take(&mut self.body.argument_attributes);
        let own = &mut attributes[arguments.range()];
        let declared = |argument: usize| self.index.types.member_pointee(signature, argument + 1);
        for (argument, attributes) in own.iter_mut().enumerate() {
            supply_pointee(
                attributes,
                if argument < fixed { declared(argument) } else { self.typed(&mut rest)?.pointee },
            );
        }
        let mut supply = |argument: usize| {
            if let Some(attributes) = own.get_mut(argument).filter(|attributes| attributes.pointee == Type::VOID) {
                attributes.pointee = declared(argument);
            }
        };
        if let Some((&Constant { kind: ConstantKind::InlineAsm(asm), .. }, pool)) = self.constant(callee) {
            let constraints = pool.bytes[pool.inline_asm[asm as usize].constraints.range()].split(|&byte| byte == b',');
            let is_indirect = |constraint: &[u8]| constraint.starts_with(b"*") || constraint.starts_with(b"=*");
            let with_argument = constraints.filter(|text| is_indirect(text) || !matches!(text, [b'=' | b'~', ..]));
            (with_argument.take(fixed).enumerate())
                .filter(|(_, text)| is_indirect(text))
                .for_each(|(at, _)| supply(at));
        } else if matches!(callee.kind(), ValueKind::ModuleConstant(_)) {
            let name = self.name_of(callee);
            EXCLUSIVE.iter().filter(|row| name.starts_with(row.0.as_bytes())).for_each(|row| supply(row.1));
        }
        self.body.argument_attributes = attributes;
        Ok(())
    }
}
