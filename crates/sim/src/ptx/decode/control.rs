//! Branches, calls and returns.

use super::{Decoded, Decoder};
use crate::ptx::code::{Call, Operation, Slot};
use crate::ptx::syntax::{Literal, Operand, Symbol, Value};
use crate::ptx::types::{B32, Kind, Type};

impl Decoder<'_, '_> {
    pub(super) fn control(&mut self) -> Decoded {
        self.modifiers.take("uni");
        match self.opcode {
            "bra" => self.name().and_then(|name| self.label(name)).map(Operation::Branch),
            "brx" => self.branch_table(),
            "call" => self.call(),
            "ret" => Ok(Operation::Return),
            "exit" => Ok(Operation::Exit),
            _ => Ok(Operation::Trap),
        }
    }

    fn label(&self, name: &str) -> Decoded<usize> {
        match self.names.symbol(self.scope, name) {
            Some(&Symbol::Label(statement)) => Ok(statement),
            _ => Err(format!("`{name}` is not a label")),
        }
    }

    fn branch_table(&mut self) -> Decoded {
        self.modifiers.require(&[("idx", ())])?;
        let (index, name) = (self.source(B32)?, self.name()?);
        let Some(Symbol::Targets(labels)) = self.names.symbol(self.scope, name) else {
            return Err(format!("`{name}` is not a list of branch targets"));
        };
        Ok(Operation::BranchTable {
            index,
            targets: labels.iter().map(|label| self.label(label)).collect::<Decoded<_>>()?,
        })
    }

    /// Takes a list in parentheses, if one comes next.
    fn slots(&mut self) -> Decoded<Vec<Slot>> {
        let Some(Operand::List(values)) = self.operands.first() else { return Ok(Vec::new()) };
        self.operand()?;
        let slot = |value: &Value| match *value {
            Value::Literal(Literal::Integer(bits) | Literal::Double(bits)) => Ok(Slot::Constant(bits)),
            Value::Literal(Literal::Single(bits)) => Ok(Slot::Constant(bits.into())),
            Value::Name { name, offset: 0, generic: false } => self.binding(name)?.slot(),
            Value::Name { name, .. } => Err(format!("`{name}` cannot be part of an expression")),
        };
        values.iter().map(slot).collect()
    }

    fn call(&mut self) -> Decoded {
        let results = self.slots()?;
        let callee = self.source(Type::scalar(Kind::Bits, self.linker.layout.address_bits))?;
        let arguments = self.slots()?;
        // An indirect call is checked against the function that it reaches, so its prototype adds nothing.
        self.operands.split_off_first();
        if results.iter().any(|result| matches!(result, Slot::Constant(_))) {
            return Err("a result cannot go to a constant".into());
        }
        Ok(Operation::Call(Call { callee, arguments, results }))
    }
}
