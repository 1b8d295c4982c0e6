//! Restates a library's types, constants and bodies in the module's terms.

use super::Linker;
use crate::{
    Body, Constant, ConstantKind, ConstantPool, Error, InlineAsm, Inst, Op, Position, Result, Span, Type, TypeKind,
    TypeTable, Types, Value, ValueKind,
};

/// The tables of the library's body in hand, if there is one. What they hold moves to the module's tables.
#[derive(Clone, Copy)]
struct Origin<'b> {
    library: usize,
    types: &'b TypeTable,
    constants: &'b ConstantPool,
}

fn append<T: Copy>(list: &mut Vec<T>, items: &[T]) -> Span {
    list.extend_from_slice(items);
    Span::between(list.len() - items.len(), list.len())
}

impl<'l> Linker<'l, '_> {
    fn top_of(&self, library: usize) -> Origin<'l> {
        Origin { library, types: &self.libraries[library].types, constants: &self.libraries[library].constants }
    }

    pub(super) fn ty(&mut self, library: usize, ty: Type) -> Result<Type> {
        self.import_type(self.top_of(library), ty)
    }

    pub(super) fn value(&mut self, library: usize, value: Value) -> Result<Value> {
        self.import_value(self.top_of(library), value, &mut [])
    }

    fn import_type(&mut self, origin: Origin<'_>, ty: Type) -> Result<Type> {
        let library = &self.libraries[origin.library];
        let types = Types { layout: &library.layout, module: &library.types, body: origin.types };
        let Some(kind) = types.compound_kind(ty) else { return Ok(ty) };
        if let Some(&known) = self.types.get(&(origin.library, ty)) {
            return Ok(known);
        }
        let members =
            types.members(ty).iter().map(|&member| self.import_type(origin, member)).collect::<Result<Vec<_>>>()?;
        let imported = self.module.types.intern(None, &self.module.layout, kind, &members)?;
        self.types.insert((origin.library, ty), imported);
        Ok(imported)
    }

    /// `own` remembers what has become of the body's constants.
    fn import_value(&mut self, origin: Origin<'_>, value: Value, own: &mut [Option<Value>]) -> Result<Value> {
        let (pool, index, known) = match value.kind() {
            ValueKind::Local(_) | ValueKind::Block(_) => return Ok(value),
            ValueKind::BodyConstant(index) => (origin.constants, index, own[index]),
            ValueKind::ModuleConstant(index) => {
                (self.top_of(origin.library).constants, index, self.constants.get(&(origin.library, index)).copied())
            }
        };
        if let Some(known) = known {
            return Ok(known);
        }
        let Constant { ty, kind } = pool.constants[index];
        let constant = Constant { ty: self.import_type(origin, ty)?, kind: self.import_kind(origin, pool, kind, own)? };
        let imported = self.add_constant(constant)?;
        match value.kind() {
            ValueKind::BodyConstant(_) => own[index] = Some(imported),
            _ => _ = self.constants.insert((origin.library, index), imported),
        }
        Ok(imported)
    }

    fn add_constant(&mut self, constant: Constant) -> Result<Value> {
        let index = append(&mut self.module.constants.constants, &[constant]).start as usize;
        if index < Value::LIMIT {
            Ok(Value::module_constant(index))
        } else {
            Err(Error::new("there are too many constants"))
        }
    }

    fn import_kind(
        &mut self,
        origin: Origin<'_>,
        pool: &ConstantPool,
        kind: ConstantKind,
        own: &mut [Option<Value>],
    ) -> Result<ConstantKind> {
        use ConstantKind::*;
        let mut operands = |linker: &mut Self, span: Span| {
            let values = pool.operands[span.range()].iter().map(|&value| linker.import_value(origin, value, own));
            values.collect::<Result<Vec<_>>>().map(|values| append(&mut linker.module.constants.operands, &values))
        };
        let bytes =
            |linker: &mut Self, span: Span| append(&mut linker.module.constants.bytes, &pool.bytes[span.range()]);
        Ok(match kind {
            Bits(_) | Zero | Undef | Unsupported(_) => kind,
            Wide(words) => Wide(append(&mut self.module.constants.words, &pool.words[words.range()])),
            Global(id) => Global(self.global((origin.library, id))?),
            Aggregate(members) => Aggregate(operands(self, members)?),
            Data(span) => Data(bytes(self, span)),
            Metadata(span) => Metadata(bytes(self, span)),
            Splat(lane) => Splat(self.import_value(origin, lane, own)?),
            Expression(index) => {
                let mut inst = pool.expressions[index as usize];
                inst.operands = operands(self, inst.operands)?;
                self.import_inst(origin, &mut inst)?;
                Expression(append(&mut self.module.constants.expressions, &[inst]).start)
            }
            BlockAddress { function, label } => match self.resolve((origin.library, function)) {
                Ok(source) if source == (origin.library, function) => {
                    BlockAddress { function: self.global(source)?, label }
                }
                Err(id) if self.globals.get(&(origin.library, function)) == Some(&id) => {
                    BlockAddress { function: id, label }
                }
                _ => return Err(Error::new("a blockaddress names a function that has another definition")),
            },
            InlineAsm(index) => {
                let asm = pool.inline_asm[index as usize];
                let asm =
                    self::InlineAsm { text: bytes(self, asm.text), constraints: bytes(self, asm.constraints), ..asm };
                InlineAsm(append(&mut self.module.constants.inline_asm, &[asm]).start)
            }
        })
    }

    fn import_inst(&mut self, origin: Origin<'_>, inst: &mut Inst) -> Result<()> {
        (inst.ty, inst.position) = (self.import_type(origin, inst.ty)?, Position::UNKNOWN);
        if let Op::Alloca { allocated: ty, .. } | Op::GetElementPtr { source: ty } = &mut inst.op {
            *ty = self.import_type(origin, *ty)?;
        }
        Ok(())
    }

    /// Nothing is brought in for an operand that is not live: an address in it becomes `undef`.
    pub(super) fn import_body(&mut self, library: usize, body: &mut Body, is_live: &[bool]) -> Result<()> {
        let (types, constants) = (std::mem::take(&mut body.types), std::mem::take(&mut body.constants));
        let origin = Origin { library, types: &types, constants: &constants };
        let mut own = vec![None; constants.constants.len()];
        for (operand, &is_live) in body.operands.iter_mut().zip(is_live) {
            let constant = match operand.kind() {
                ValueKind::BodyConstant(index) => Some(constants.constants[index]),
                ValueKind::ModuleConstant(index) => Some(self.top_of(library).constants.constants[index]),
                _ => None,
            };
            *operand = match constant.filter(|constant| !is_live && constant.ty.is_pointer()) {
                Some(Constant { ty, .. }) => self.add_constant(Constant { ty, kind: ConstantKind::Undef })?,
                None => self.import_value(origin, *operand, &mut own)?,
            };
        }
        body.insts.iter_mut().try_for_each(|inst| self.import_inst(origin, inst))?;
        for call in &mut body.calls {
            call.signature = self.import_type(origin, call.signature)?;
            call.bundle = append(&mut body.constants.bytes, &constants.bytes[call.bundle.range()]);
        }
        for argument in &mut body.argument_attributes {
            argument.pointee = self.import_type(origin, argument.pointee)?;
        }
        // The next body numbers its own types from the start again.
        self.types.retain(|(_, ty), _| ty.kind() != TypeKind::BodyCompound);
        Ok(())
    }
}
