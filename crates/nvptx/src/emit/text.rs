//! Fills templates in: registers, numbers, names and types as PTX spells them.

use tercet_ir::Type;
use tercet_mir::generic::IMPLICIT_DEF;
use tercet_mir::{Function, Opcode, Operand, Reg, refill};
use tercet_object::{Relocation, Target};

use crate::abi::Parameter;
use crate::instructions::{DEPOT, GENERIC_DEPOT, LITERAL};
use crate::machine::SPELLINGS;
use crate::{Nvptx, space};

const INT_PREDICATES: [&str; 10] = ["eq.s", "ne.s", "gt.u", "ge.u", "lt.u", "le.u", "gt.s", "ge.s", "lt.s", "le.s"];
/// Translation has folded the first and the last.
const FLOAT_PREDICATES: [&str; 16] =
    ["", "eq", "gt", "ge", "lt", "le", "ne", "num", "nan", "equ", "gtu", "geu", "ltu", "leu", "neu", ""];

/// Registers are numbered within their classes as they first appear.
#[derive(Default)]
pub struct Registers {
    /// 0 for one that has not appeared.
    numbers: Vec<u32>,
    pub counts: [u32; 4],
    /// For each register, whether it is a phi whose inputs arrive through the next one.
    pub relayed: Vec<bool>,
    /// For a phi with no moves of its own, the one whose moves bring its inputs.
    pub twins: Vec<Reg>,
    /// For the values in and around tied operands, the one whose register they have.
    pub owners: Vec<Reg>,
}

impl Registers {
    pub fn clear(&mut self, f: &Function) {
        refill(&mut self.numbers, f.reg_count(), 0);
        self.counts = [0; 4];
    }

    pub fn are_one(&self, one: Reg, other: Reg) -> bool {
        self.owners[one.index()] != Reg::NONE && self.owners[one.index()] == self.owners[other.index()]
    }

    /// The name of the register that an opcode defines, if it has one of its own.
    pub fn frame_pointer(opcode: Opcode) -> Option<&'static str> {
        match opcode {
            DEPOT => Some("%SPL"),
            GENERIC_DEPOT => Some("%SP"),
            _ => None,
        }
    }
}

#[inline]
pub fn put_unsigned(out: &mut Vec<u8>, mut value: u64) {
    if value < 10_000 {
        let digits = [value / 1000, value / 100 % 10, value / 10 % 10, value % 10].map(|digit| digit as u8);
        let zeros = (u32::from_le_bytes(digits) | 1 << 24).trailing_zeros() / 8;
        out.extend_from_slice(&((u32::from_le_bytes(digits) | 0x3030_3030) >> (8 * zeros)).to_le_bytes());
        return out.truncate(out.len() - zeros as usize);
    }
    let length = value.checked_ilog10().unwrap_or(0) as usize + 1;
    let mut digits = [0; 20];
    for digit in digits[..length].iter_mut().rev() {
        (*digit, value) = (b'0' + (value % 10) as u8, value / 10);
    }
    // A copy of a fixed size needs no call.
    out.extend_from_slice(&digits);
    out.truncate(out.len() - digits.len() + length);
}

pub struct Writer<'a> {
    pub out: &'a mut Vec<u8>,
    pub f: &'a Function,
    pub target: &'a Nvptx,
    pub function: u32,
    pub flushes: bool,
    pub registers: &'a mut Registers,
    /// The symbols that the function names, which the module must declare before it.
    pub references: &'a mut Vec<Relocation>,
}

impl Writer<'_> {
    #[inline]
    pub fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    #[inline]
    pub fn number(&mut self, value: i64) {
        if value < 0 {
            self.out.push(b'-');
        }
        put_unsigned(self.out, value.unsigned_abs());
    }

    fn hexadecimal(&mut self, prefix: &str, bits: u64, digits: u32) {
        self.put(prefix);
        self.out.extend((0..digits).rev().map(|place| b"0123456789ABCDEF"[(bits >> (4 * place)) as usize & 15]));
    }

    fn literal(&mut self, ty: Type, bits: i64) {
        match ty {
            Type::FLOAT => self.hexadecimal("0f", bits as u64, 8),
            Type::DOUBLE => self.hexadecimal("0d", bits as u64, 16),
            _ => self.number(bits),
        }
    }

    /// `second` is 1 for the register through which a phi's inputs arrive.
    #[inline]
    fn register(&mut self, reg: Reg, second: u32) {
        let class = usize::from(self.f.class(reg).0);
        let mut number = self.registers.numbers[reg.index()];
        if number == 0 {
            let owner = self.registers.owners[reg.index()];
            if owner != Reg::NONE && owner != reg {
                return self.register(owner, 0);
            }
            let (opcode, inst) = self.f.producer(reg);
            match (opcode, Registers::frame_pointer(opcode)) {
                (LITERAL, _) => return self.literal(self.f.ty(reg), self.f.value_of(self.f.operand(inst, 1))),
                (IMPLICIT_DEF, _) => return self.literal(self.f.ty(reg), 0),
                (_, Some(name)) => return self.put(name),
                _ => number = self.registers.counts[class] + 1,
            }
            self.registers.numbers[reg.index()] = number;
            self.registers.counts[class] = number + u32::from(self.registers.relayed[reg.index()]);
        }
        SPELLINGS[class].1.bytes().for_each(|byte| self.out.push(byte));
        put_unsigned(self.out, (number + second).into());
    }

    #[inline]
    pub fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Virtual { reg, .. } => self.register(reg, 0),
            Operand::IntPredicate(predicate) => self.put(INT_PREDICATES[predicate as usize]),
            Operand::FloatPredicate(predicate) => self.put(FLOAT_PREDICATES[usize::from(predicate.0)]),
            Operand::Block { block, .. } => {
                self.put("$L__BB");
                self.number(self.function.into());
                self.put("_");
                self.number(block.0.into());
            }
            _ => match self.f.symbol(operand) {
                Some(symbol) => self.symbol(symbol.target, symbol.offset),
                None => self.number(self.f.value_of(operand)),
            },
        }
    }

    fn symbol(&mut self, target: Target, offset: i64) {
        let Target::Symbol(index) = target else { unreachable!("selection refuses all other symbols") };
        let index = self.target.names.resolve(index);
        self.put(self.target.names.get(index));
        self.offset(offset);
        self.references.push(Relocation { offset: 0, kind: 0, target: Target::Symbol(index), addend: 0 });
    }

    pub fn offset(&mut self, offset: i64) {
        if offset != 0 {
            self.out.push(b'+');
            self.number(offset);
        }
    }

    pub fn parameter(&mut self, operand: Operand) {
        match Parameter::decode(operand) {
            Parameter::Formal(index) => {
                self.put(self.target.names.get(self.function));
                self.put("_param_");
                self.number(index.into());
            }
            Parameter::Result => self.put("func_retval0"),
            Parameter::Argument(index) => {
                self.put("param");
                self.number(index.into());
            }
            Parameter::Returned => self.put("retval0"),
        }
    }

    fn float_type(&mut self, ty: Type) {
        self.put(match ty.element() {
            Type::FLOAT => "f32",
            Type::DOUBLE => "f64",
            Type::HALF => "f16",
            _ => "bf16",
        });
        if ty.is_vector() {
            self.put("x2");
        }
    }

    pub fn fill(&mut self, template: &[u8], operands: &[Operand]) {
        let mut bytes = template.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            if byte != b'$' {
                self.out.push(byte);
                continue;
            }
            let aspect = bytes.next_if(|byte| !byte.is_ascii_digit());
            if let Some(b'$' | b'.') = aspect {
                self.out.extend(aspect.filter(|&byte| byte == b'$'));
                continue;
            }
            let mut index = 0;
            while let Some(digit) = bytes.next_if(u8::is_ascii_digit) {
                index = index * 10 + usize::from(digit - b'0');
            }
            let (f, operand) = (self.f, operands[index]);
            match aspect {
                None => self.operand(operand),
                Some(b'#') => self.out.extend_from_slice(match f.ty(operand.reg()).bits() {
                    16 => b"16",
                    32 => b"32",
                    _ => b"64",
                }),
                Some(b'!') => self.put(SPELLINGS[usize::from(f.class(operand.reg()).0)].0),
                Some(b'?') => self.float_type(f.ty(operand.reg())),
                Some(b'~') => self.put(if self.flushes && f.ty(operand.reg()) == Type::FLOAT { ".ftz" } else { "" }),
                Some(b'@') => self.put(space::suffix(operand.imm() as u32).unwrap_or_default()),
                Some(b'^') if !matches!(operand, Operand::Imm(_)) => self.operand(operand),
                Some(_) => self.parameter(operand),
            }
        }
    }

    #[inline]
    pub fn line(&mut self, template: &[u8], operands: &[Operand], end: &str) {
        self.out.push(b'\t');
        self.fill(template, operands);
        self.put(end);
    }

    pub fn move_to_phi(&mut self, phi: Reg, input: Reg) {
        if self.registers.are_one(phi, input) {
            return;
        }
        self.line(b"mov.$!0 ", &[phi.into()], "");
        self.register(phi, self.registers.relayed[phi.index()].into());
        self.put(", ");
        self.register(input, 0);
        self.put(";\n");
    }

    pub fn move_from_phi(&mut self, phi: Reg) {
        let source = Some(self.registers.twins[phi.index()]).filter(|&twin| twin != Reg::NONE).unwrap_or(phi);
        let relayed = self.registers.relayed[source.index()];
        if source == phi && !relayed {
            return;
        }
        self.line(b"mov.$!0 $0, ", &[phi.into()], "");
        self.register(source, relayed.into());
        self.put(";\n");
    }
}
