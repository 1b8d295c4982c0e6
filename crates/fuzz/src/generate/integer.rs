//! Operations on integers and vectors of them, with operands kept clear of poison.

use super::builder::{Builder, Value};
use super::types::{Type, int};

impl Builder<'_> {
    pub fn integer_step(&mut self, x: &Value) -> Value {
        match self.rng.u32(..12) {
            0..3 => self.change_type(x),
            3 => self.with_overflow(x),
            _ => self.integer_operation(x),
        }
    }

    /// An operation that keeps the type.
    pub fn integer_operation(&mut self, x: &Value) -> Value {
        let ty = x.ty;
        match self.rng.u32(..16) {
            0..4 => self.arithmetic(x),
            4..7 => self.shift(x),
            7..9 => self.divide(x),
            9..12 => {
                let name = self.pick(&["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]);
                let (left, right) = self.pair(x);
                self.intrinsic(name, ty, &[&left, &right])
            }
            12 => {
                let (name, (high, low)) = (self.pick(&["fshl", "fshr"]), self.pair(x));
                let amount = self.operand(ty);
                let low = if self.one_in(3) { &high } else { &low };
                self.intrinsic(name, ty, &[&high, low, &amount])
            }
            _ => match self.pick(&["abs", "ctlz", "cttz", "ctpop", "bitreverse", "bswap", "freeze"]) {
                "freeze" => self.emit(ty, format!("freeze {x}")),
                "bswap" if !ty.bits.is_multiple_of(16) => self.intrinsic("bitreverse", ty, &[x]),
                name @ ("ctlz" | "cttz") if self.one_in(3) => {
                    let bit = 1 << self.rng.u32(..ty.bits.min(127));
                    let (nonzero, zero_is_poison) = (self.with_number("or", x, bit), self.number(int(1), 1));
                    self.intrinsic(name, ty, &[&nonzero, &zero_is_poison])
                }
                name @ ("abs" | "ctlz" | "cttz") => {
                    let may_be_poison = self.number(int(1), 0);
                    self.intrinsic(name, ty, &[x, &may_be_poison])
                }
                name => self.intrinsic(name, ty, &[x]),
            },
        }
    }

    pub fn arithmetic(&mut self, x: &Value) -> Value {
        let (operation, (left, right)) = (self.pick(&["add", "sub", "mul", "and", "or", "xor"]), self.pair(x));
        self.binary(operation, &left, &right)
    }

    pub fn shift(&mut self, x: &Value) -> Value {
        let (operation, bits) = (self.pick(&["shl", "lshr", "ashr"]), x.ty.bits);
        let amount = if self.one_in(3) {
            let any = self.variable(x.ty);
            self.below(&any, bits)
        } else {
            self.lanes(x.ty, |rng| rng.u32(..bits).to_le_bytes().into())
        };
        self.binary(operation, x, &amount)
    }

    pub fn below(&mut self, x: &Value, limit: u32) -> Value {
        match limit.is_power_of_two() {
            true => self.with_number("and", x, (limit - 1).into()),
            false => self.with_number("urem", x, limit.into()),
        }
    }

    fn divide(&mut self, x: &Value) -> Value {
        let ty = x.ty;
        // A signed `i1` has no divisor that is always safe.
        let operation = self.pick(&["udiv", "urem", "sdiv", "srem"][..if ty.bits == 1 { 2 } else { 4 }]);
        let unsafe_divisors = &[0, -1][..if operation.starts_with('s') { 2 } else { 1 }];
        if self.rng.bool() {
            let spelled: Vec<_> = unsafe_divisors.iter().map(|&number| ty.spell(&[number as u8; 32])).collect();
            let is_safe = |lane: &Vec<u8>| !spelled.contains(&ty.spell(lane));
            let divisor = self.lanes(ty, |rng| std::iter::repeat_with(|| ty.edge_value(rng)).find(is_safe).unwrap());
            return self.binary(operation, x, &divisor);
        }
        let (mut divisor, one) = (self.variable(ty), self.number(ty, 1));
        for &number in unsafe_divisors {
            let number = self.number(ty, number);
            let is_unsafe = self.compare("eq", &divisor, &number);
            divisor = self.select(&is_unsafe, &one, &divisor);
        }
        self.binary(operation, x, &divisor)
    }

    /// Gives the wrapped result, the flag, or a choice between results by the flag.
    pub fn with_overflow(&mut self, x: &Value) -> Value {
        let (ty, flag_type) = (x.ty, x.ty.of(int(1)));
        let (name, (left, right)) = (self.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]), self.pair(x));
        let both = format!("{{ {ty}, {flag_type} }}");
        let call = self.untyped(format!("call {both} @llvm.{name}.with.overflow.{}({left}, {right})", ty.mangled()));
        let result = self.emit(ty, format!("extractvalue {both} {call}, 0"));
        let flag = self.emit(flag_type, format!("extractvalue {both} {call}, 1"));
        match self.rng.u32(..4) {
            0 => result,
            1 => flag,
            _ => {
                let other = self.operand(ty);
                self.select(&flag, &other, &result)
            }
        }
    }

    /// A type of the same shape with another element, unless that is too large.
    pub fn reshaped(&mut self, ty: Type, is_float: bool) -> Type {
        loop {
            let element = match (is_float, ty.lanes) {
                (false, None) => Type::any_integer(&mut self.rng),
                (false, Some(_)) => Type::any_integer_vector(&mut self.rng),
                (true, None) => Type::any_float(&mut self.rng),
                (true, Some(_)) => Type::any_float_vector(&mut self.rng),
            };
            if self.supports(ty.of(element)) {
                return ty.of(element);
            }
        }
    }

    fn change_type(&mut self, x: &Value) -> Value {
        let (integer, float) = (self.reshaped(x.ty, false), self.reshaped(x.ty, true));
        match self.rng.u32(..8) {
            0 if integer.bits > 1 => {
                let (name, (left, right)) = (self.pick(&["scmp", "ucmp"]), self.pair(x));
                self.intrinsic(&format!("{name}.{}", integer.mangled()), integer, &[&left, &right])
            }
            // The C runtime converts nothing wider than 128 bits.
            1 | 2 if x.ty.bits <= 128 => {
                let operation = self.pick(&["sitofp", "uitofp"]);
                self.cast(operation, x, float)
            }
            3 => self.reinterpret(x),
            _ => self.resize(x, integer.bits),
        }
    }
}
