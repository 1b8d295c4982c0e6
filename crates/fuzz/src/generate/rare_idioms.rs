//! Patterns that a rule waits for, and that chance alone hardly ever spells. `cargo xtask fuzz-coverage` finds them.

use super::builder::{Builder, Value};
use super::types::{float, int};
use super::vector::mask_text;

pub fn case(b: &mut Builder) {
    let bits = b.pick(&[32, 64]);
    let x = b.input(int(bits));
    let value = match b.rng.u32(..15) {
        0 => b.exact_quotient(&x),
        1 => b.few_bits_set(&x),
        2 => b.branch_on_shifted_bit(&x),
        3 => b.funnel_shift(&x),
        4 => b.far_neighbours(&x),
        5 | 6 => b.float_with_constant(bits),
        7 => b.high_halves_of_sums(),
        8 => b.product_of_halves(),
        9 => b.widen_with_poison(),
        10..13 => b.bound_beside_an_immediate(&x),
        _ => b.plain_lanes(),
    };
    b.output(&value);
}

impl Builder<'_> {
    fn exact_quotient(&mut self, x: &Value) -> Value {
        let (operation, shift, divisor) = match self.pick(&[3, 6, 7, 8, 12, 24, 56, 127]) {
            divisor if self.rng.bool() => ("udiv exact", "lshr", divisor),
            divisor => ("sdiv exact", "ashr", divisor * self.pick(&[1, -1])),
        };
        let small = self.with_number(shift, x, 8);
        let multiple = self.with_number("mul", &small, divisor);
        self.with_number(operation, &multiple, divisor)
    }

    /// Compares the four numbers around a constant, at or next to the end of what an instruction can hold.
    fn bound_beside_an_immediate(&mut self, x: &Value) -> Value {
        let (shifted, end) = (self.rng.i128(1..=4096) << 12, self.pick(&[16, 64, 4096, 1 << 15, 1 << 16, 1 << 31]));
        let bound = self.pick(&[shifted, end]) * self.pick(&[1, -1]) + self.rng.i128(-1..=1);
        let step = self.with_number("ashr", x, (x.ty.bits - 2).into());
        let (near, bound) = (self.with_number("add", &step, bound), self.number(x.ty, bound));
        let predicate = self.pick(&["ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]);
        self.compare(predicate, &near, &bound)
    }

    fn few_bits_set(&mut self, x: &Value) -> Value {
        let (count, (predicate, bound)) = (self.intrinsic("ctpop", x.ty, &[x]), self.pick(&[("ult", 2), ("ugt", 1)]));
        let bound = self.number(x.ty, bound);
        self.compare(predicate, &count, &bound)
    }

    fn branch_on_shifted_bit(&mut self, x: &Value) -> Value {
        let (shift, [by, bit]) = (self.pick(&["lshr", "ashr", "shl"]), [(); 2].map(|()| self.rng.u32(1..x.ty.bits)));
        let shifted = self.with_number(shift, x, by.into());
        let (tested, zero) = (self.with_number("and", &shifted, 1 << bit), self.number(x.ty, 0));
        let condition = self.compare("ne", &tested, &zero);
        self.branch(x, &condition)
    }

    fn funnel_shift(&mut self, x: &Value) -> Value {
        let (name, amount) = (self.pick(&["fshl", "fshr"]), self.operand(x.ty));
        let low = if self.rng.bool() { x.clone() } else { self.input(x.ty) };
        self.intrinsic(name, x.ty, &[x, &low, &amount])
    }

    /// Loads from one base, at offsets that no instruction holds.
    fn far_neighbours(&mut self, x: &Value) -> Value {
        let (far, index) = (self.rng.i64(16..4096) << 12, self.resize(x, 64));
        let index = self.with_number("and", &index, 8);
        let index = self.with_number("sub", &index, far.into());
        let base = self.emit(self.row("%in").ty, format!("getelementptr i8, {}, {index}", self.row("%in")));
        let [first, second] = [0, 24].map(|offset| {
            let address = self.offset(&base, far + offset);
            self.emit(x.ty, format!("load {}, {address}", x.ty))
        });
        self.binary("sub", &first, &second)
    }

    fn float_with_constant(&mut self, bits: u32) -> Value {
        let (ty, [x, y]) = (float(bits), [(); 2].map(|()| self.input(float(bits))));
        match self.rng.u32(..4) {
            0 => self.binary("fdiv", &Value { ty, name: "1.0".into() }, &x),
            1 => {
                let predicate = self.pick(&["true", "false"]);
                self.compare(predicate, &x, &y)
            }
            _ => {
                let addend = self.constant(ty);
                self.intrinsic("fma", ty, &[&x, &y, &addend])
            }
        }
    }

    fn high_halves_of_sums(&mut self) -> Value {
        let (bits, operation) = (self.pick(&[16, 32, 64]), self.pick(&["add", "sub"]));
        let [x, y] = [(); 2].map(|()| self.input(int(bits).times(128 / bits)));
        let sum = self.binary(operation, &x, &y);
        let high = self.with_number("lshr", &sum, (bits / 2).into());
        self.resize(&high, bits / 2)
    }

    fn product_of_halves(&mut self) -> Value {
        const HALVES: &[(&str, i128)] =
            &[("and", 0xffff_ffff), ("and", 0x7fff_ffff), ("lshr", 32), ("lshr", 33), ("ashr", 32), ("ashr", 33)];
        let [left, right] = [(); 2].map(|()| {
            let (whole, (operation, number)) = (self.input(int(64).times(2)), self.pick(HALVES));
            self.with_number(operation, &whole, number)
        });
        self.binary("mul", &left, &right)
    }

    fn widen_with_poison(&mut self) -> Value {
        let (x, lanes) = (self.input(int(16).times(4)), self.pick(&[4, 8]));
        let (ty, mask) = (x.ty.times(lanes), mask_text(0..lanes));
        let wide = self.emit(ty, format!("shufflevector {x}, {} poison, {mask}", x.ty));
        self.integer_operation(&wide)
    }

    fn plain_lanes(&mut self) -> Value {
        let ty = self.pick(&[int(16).times(2), int(16).times(4), int(32).times(4)]);
        let [x, y] = [(); 2].map(|()| self.input(ty));
        match self.pick(&["or", "and", "umax", "umin", "smax", "smin", "sgt", "slt"]) {
            operation @ ("or" | "and") => {
                let inverse = self.with_number("xor", &y, -1);
                self.binary(operation, &x, &inverse)
            }
            predicate @ ("sgt" | "slt") => {
                let number = self.rng.i128(-1..=1);
                let number = self.number(ty, number);
                self.compare(predicate, &x, &number)
            }
            name => self.intrinsic(name, ty, &[&x, &y]),
        }
    }
}
