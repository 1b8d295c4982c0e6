//! The second pass: reads the operands, now that every label has its place.

use tercet_object::Binding;
use tercet_object::assembly::{Assembly, Field, Fixup};

use crate::source::blame;
use crate::{Assembler, Encoded, Pending, Referring, Result, Task, Value};

impl Assembler {
    /// Whether loads in a function wait for constants, which [`Self::finish`] puts after its code.
    pub fn has_literals(&self) -> bool {
        self.literals.iter().any(|literal| literal.1.position.piece == 0)
    }

    /// `code` is that of the function, if there is one. An error comes with the origin of its statement.
    pub fn finish(mut self, code: Option<&mut Vec<u8>>) -> std::result::Result<Assembly, (u32, String)> {
        let mut code = code;
        code.iter_mut().for_each(|code| std::mem::swap(&mut self.pieces[0].bytes, code));
        let origin = self.origin;
        if self.frame.open.is_some() {
            return Err((origin, ".cfi_endproc is missing".to_owned()));
        }
        for index in 0..self.pieces.len() {
            self.current[0] = index;
            self.put_literals().map_err(|error| (origin, error))?;
        }
        for pending in std::mem::take(&mut self.pending) {
            (self.symbols.position, self.current[0]) = (pending.position, pending.position.piece as usize);
            self.complete(&pending).map_err(|error| (pending.origin, blame(&pending.text, &error)))?;
        }
        code.iter_mut().for_each(|code| std::mem::swap(&mut self.pieces[0].bytes, code));
        Ok(Assembly { pieces: self.pieces, names: self.symbols.finish().map_err(|error| (origin, error))? })
    }

    fn complete(&mut self, Pending { task, text, .. }: &Pending) -> Result<()> {
        match *task {
            Task::Size(name) => self.symbols.names[name as usize].size = Some(self.symbols.constant(text)? as u64),
            Task::Marker(relocation) => {
                let value = self.symbols.evaluate(text)?;
                self.refer(Field::Instruction(relocation), value)?;
            }
            Task::Data(size) => {
                let value = self.symbols.evaluate(text)?;
                self.data(size, value)?;
            }
            Task::Instruction => {
                let Encoded { word, reference } = (self.dialect.encode)(text, &mut self.symbols)?;
                let bits = reference.map_or(Ok(0), |reference| self.operand_bits(reference))?;
                self.write(&(word | bits).to_le_bytes());
            }
        }
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) {
        let offset = self.symbols.position.offset as usize;
        self.piece().bytes[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    fn refer(&mut self, field: Field, value: Value) -> Result<()> {
        let Value { plus: Some(name), minus: None, number: addend } = value else {
            return Err("a symbol plus a constant is expected".to_owned());
        };
        let offset = self.symbols.position.offset;
        self.piece().fixups.push(Fixup { offset, field, name, addend });
        Ok(())
    }

    /// How far a label in the present piece is ahead.
    fn distance(&self, name: Option<u32>) -> Option<i64> {
        let position = self.symbols.position;
        let (piece, offset) = self.symbols.place(name?)?;
        (piece == position.piece).then(|| offset - i64::from(position.offset))
    }

    fn data(&mut self, size: u8, value: Value) -> Result<()> {
        if let Some(number) = value.constant() {
            if !matches!(i128::from(number) >> (8 * size), 0 | -1) {
                return Err("the value does not fit".to_owned());
            }
            self.write(&number.to_le_bytes()[..size.into()]);
            return Ok(());
        }
        let back = value.minus.map_or(Some(0), |_| self.distance(value.minus));
        let back = back.ok_or("only a label of the same section can be subtracted")?;
        let field = Field::Data { size, relative: value.minus.is_some() };
        self.refer(field, Value { minus: None, number: value.number.wrapping_sub(back), ..value })
    }

    fn operand_bits(&mut self, Referring { value, relocation, is_distance }: Referring) -> Result<u32> {
        let is_local = |name: &u32| matches!(self.symbols.names[*name as usize].binding, None | Some(Binding::Local));
        match self.distance(value.plus.filter(is_local)).filter(|_| is_distance && value.minus.is_none()) {
            Some(distance) => (self.dialect.machine.resolve)(relocation, distance.wrapping_add(value.number))
                .ok_or_else(|| "the label is out of reach, or not aligned".to_owned()),
            None => self.refer(Field::Instruction(relocation), value).map(|()| 0),
        }
    }
}
