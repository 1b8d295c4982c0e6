//! Turns a function's statements into instructions.
//!
//! A decoder takes the modifiers and the operands that it understands. Any that are left over make the
//! instruction unknown, so that nothing runs with a part of its meaning ignored.

mod asynchronous;
mod bits;
mod compare;
mod control;
mod convert;
mod float;
mod integer;
mod matrix;
mod memory;
mod modifiers;
mod names;
mod operands;
mod synchronize;

use modifiers::Modifiers;
use names::Names;

use super::code::{self, Assignment, Instruction, Operation, Predicate};
use super::link::Linker;
use super::order;
use super::syntax::{self, Operand, Statement};
use super::types::Type;
use crate::Error;

/// A result, or why the instruction cannot be decoded.
type Decoded<T = Operation> = Result<T, String>;

struct Decoder<'d, 'a> {
    names: &'d mut Names<'a>,
    linker: &'d mut Linker<'a>,
    scope: usize,
    opcode: &'a str,
    modifiers: Modifiers<'a>,
    operands: &'a [Operand<'a>],
    /// Whether a register may be wider than the instruction's type, as in loads, stores and conversions.
    wide_registers: bool,
}

pub fn function<'a>(syntax: &'a syntax::Function<'a>, linker: &mut Linker<'a>) -> Result<code::Function, Error> {
    let mut names = Names::new(syntax, linker)?;
    let decode = |statement| instruction(statement, &mut names, linker);
    let mut instructions: Vec<_> = syntax.statements.iter().map(decode).collect();
    if !instructions.is_empty() {
        order::assign_ranks(&mut instructions);
    }
    Ok(code::Function { instructions, ..names.function })
}

fn instruction<'a>(statement: &'a Statement<'a>, names: &mut Names<'a>, linker: &mut Linker<'a>) -> Instruction {
    let (opcode, modifiers) = Modifiers::split(statement.mnemonic);
    let (scope, operands) = (statement.scope, &statement.operands[..]);
    let mut decoder = Decoder { names, linker, scope, opcode, modifiers, operands, wide_registers: false };
    let (guard, operation) = match decoder.guard(statement) {
        Ok(guard) => (guard, decoder.complete_operation().unwrap_or_else(Operation::Undecoded)),
        Err(cause) => (None, Operation::Undecoded(cause)),
    };
    let text = statement.text.split_whitespace().collect::<Vec<_>>().join(" ").into();
    Instruction { operation, guard, rank: 0, repeat_rank: 0, line: statement.line, text }
}

impl<'a> Decoder<'_, 'a> {
    fn guard(&mut self, statement: &'a Statement<'a>) -> Decoded<Option<Predicate>> {
        statement.guard.as_ref().map(|guard| self.predicate_of(guard)).transpose()
    }

    fn complete_operation(&mut self) -> Decoded {
        let operation = self.operation()?;
        self.modifiers.finish()?;
        if self.operands.is_empty() { Ok(operation) } else { Err("there are too many operands".into()) }
    }

    fn operation(&mut self) -> Decoded {
        let refuse = |family: &str| Err(format!("{family} are not supported"));
        match self.opcode {
            "add" | "sub" | "mul" | "mad" | "div" | "abs" | "neg" | "min" | "max"
                if self.modifiers.has_float_type() =>
            {
                self.float_arithmetic()
            }
            "fma" | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" | "copysign" | "testp" => {
                self.float_arithmetic()
            }
            "add" | "addc" | "sub" | "subc" => self.add_or_subtract(),
            "mul" | "mul24" | "mad" | "mad24" | "madc" => self.multiply(),
            "div" | "rem" | "abs" | "neg" | "min" | "max" | "sad" => self.integer_arithmetic(),
            "dp4a" | "dp2a" => self.dot_product(),
            "and" | "or" | "xor" | "not" | "cnot" | "lop3" => self.logic(),
            "shl" | "shr" | "shf" => self.shift(),
            "popc" | "clz" | "brev" | "bfind" | "fns" | "bfe" | "bfi" | "bmsk" | "szext" => self.bit_field(),
            "prmt" => self.permute(),
            "mov" => self.copy(),
            "setp" | "set" => self.compare(),
            "selp" | "slct" => self.select(),
            "cvt" => self.convert(),
            "cvta" | "isspacep" => self.address_space(),
            "ld" | "ldu" => self.load(),
            "st" => self.store(),
            "atom" | "red" => self.atomic(),
            "membar" | "fence" | "prefetch" | "prefetchu" | "nanosleep" | "pmevent" => self.hint(),
            "alloca" | "stacksave" | "stackrestore" => self.stack(),
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" => self.control(),
            "bar" | "barrier" => self.barrier(),
            "shfl" | "vote" | "match" | "redux" | "elect" | "activemask" => self.collective(),
            "mma" | "wmma" | "ldmatrix" | "stmatrix" | "movmatrix" => self.matrix(),
            "cp" | "mbarrier" => self.asynchronous(),
            "wgmma" | "tcgen05" => refuse("matrix instructions of several warps"),
            "tensormap" => refuse("tensor maps"),
            "tex" | "tld4" | "txq" | "suld" | "sust" | "sured" | "suq" => refuse("textures and surfaces"),
            _ => Err("unknown instruction".into()),
        }
    }

    /// Decodes a destination and then a source for each of `inputs`.
    fn compute<const N: usize>(
        &mut self,
        result: Type,
        inputs: [Type; N],
        operation: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Decoded {
        let destination = self.destination(result)?;
        Ok(Operation::Compute(vec![Assignment::new(destination, self.sources(inputs)?, operation)]))
    }
}
