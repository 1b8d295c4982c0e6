//! The rules of constants. A pool is checked entry by entry, so nothing here recurses.

use super::ensure;
use super::operations::Rules;
use crate::{CompoundKind, Constant, ConstantKind, ConstantPool, Error, Result, Type, Value};

impl Rules<'_> {
    /// Gives the first bad constant's index with its error.
    #[inline]
    pub fn pool(&self, pool: &ConstantPool) -> std::result::Result<(), (usize, Error)> {
        for (index, constant) in pool.constants.iter().enumerate() {
            let checked = match constant.kind {
                ConstantKind::Bits(bits) if is_number(constant.ty) && fits(bits, constant.ty.bits()) => continue,
                ConstantKind::Global(id) => match self.0.module.globals.get(id.0 as usize) {
                    Some(global) => self.same("this global", Type::pointer(global.address_space), constant.ty),
                    None => Err(Error::new("a constant refers to a global that does not exist")),
                },
                _ => self.rarer_constant(constant, pool),
            };
            checked.map_err(|error| (index, error))?;
        }
        Ok(())
    }

    fn rarer_constant(&self, &Constant { ty, kind }: &Constant, pool: &ConstantPool) -> Result<()> {
        let types = self.0.types();
        let (element, count) = match types.compound_kind(ty) {
            Some(CompoundKind::Array { len }) => (Some(types.members(ty)[0]), len),
            Some(CompoundKind::Struct { .. }) => (None, types.member_count(ty)),
            _ if ty.is_vector() => (Some(ty.element()), ty.lanes().into()),
            _ => (None, u64::MAX),
        };
        let suits = match kind {
            ConstantKind::Bits(_) | ConstantKind::Global(_) => false,
            ConstantKind::Wide(words) => is_number(ty) && ty.bits() > 64 && words.len == ty.bits().div_ceil(64),
            ConstantKind::Zero | ConstantKind::Undef => {
                let is_value = !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA);
                is_value && (kind == ConstantKind::Undef || !is_number(ty))
            }
            ConstantKind::Aggregate(members) => {
                u64::from(members.len) == count
                    && pool.operands[members.range()].iter().enumerate().all(|(index, &member)| {
                        self.operand_type(member) == Some(element.unwrap_or_else(|| types.members(ty)[index]))
                    })
            }
            ConstantKind::Data(bytes) => element.is_some_and(|element| {
                is_number(element)
                    && matches!(element.bits(), 8 | 16 | 32 | 64)
                    && count.checked_mul(u64::from(element.bits() / 8)) == Some(bytes.len.into())
            }),
            ConstantKind::Splat(lane) => ty.is_vector() && self.operand_type(lane) == Some(ty.element()),
            ConstantKind::Expression(index) => {
                let inst = &pool.expressions[index as usize];
                let operands = &pool.operands[inst.operands.range()];
                let constant = operands.iter().all(|&operand| self.operand_type(operand).is_some());
                ensure!(constant, "a constant expression's operands must be constants");
                self.pure_operation(inst, operands).map_err(|error| error.at(inst.position))?;
                inst.ty == ty
            }
            ConstantKind::BlockAddress { function, .. } => {
                let function = self.0.module.globals.get(function.0 as usize).and_then(|global| global.function());
                ensure!(
                    function.is_some_and(|function| function.body.is_some()),
                    "blockaddress needs a defined function"
                );
                ty.is_pointer()
            }
            ConstantKind::InlineAsm(_) => ty.is_pointer(),
            ConstantKind::Metadata(_) => ty == Type::METADATA,
            ConstantKind::Unsupported(_) => true,
        };
        ensure!(suits, "a constant does not suit its type, {}", self.name(ty));
        Ok(())
    }

    /// The type of a value that may be a part of a constant or of a global.
    pub fn operand_type(&self, value: Value) -> Option<Type> {
        let (constant, _) = self.0.constant(value)?;
        (!matches!(constant.kind, ConstantKind::InlineAsm(_) | ConstantKind::Metadata(_))).then_some(constant.ty)
    }
}

#[inline]
fn is_number(ty: Type) -> bool {
    ty.is_int() || ty.is_float()
}

#[inline]
fn fits(value: u64, bits: u32) -> bool {
    bits <= 64 && 64 - value.leading_zeros() <= bits
}
