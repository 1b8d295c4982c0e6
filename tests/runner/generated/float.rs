//! Operations on floats and vectors of them. What IR leaves open about NaNs and zeros never reaches an output.

use super::builder::{Builder, Value};
use super::types::int;

const UNARY: &[&str] = &["fabs", "sqrt", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"];

impl Builder {
    /// Replaces every NaN with one and the same.
    pub fn without_payload(&mut self, x: &Value) -> Value {
        let (is_nan, nan) = (self.compare("uno", x, x), self.number(x.ty, x.ty.quiet_nan() as i128));
        let bits = self.cast("bitcast", x, x.ty.of(int(x.ty.bits)));
        let nan = self.cast("bitcast", &nan, bits.ty);
        let chosen = self.select(&is_nan, &nan, &bits);
        self.cast("bitcast", &chosen, x.ty)
    }

    pub fn float_step(&mut self, x: &Value) -> Value {
        let (integer, float) = (self.reshaped(x.ty, false), self.reshaped(x.ty, true));
        match self.rng.u32(..12) {
            0 if float.bits != x.ty.bits => {
                self.cast(if float.bits < x.ty.bits { "fptrunc" } else { "fpext" }, x, float)
            }
            1 | 2 if integer.bits <= 128 => {
                let operation = self.pick(&["fptosi", "fptoui"]);
                if self.rng.bool() {
                    return self.intrinsic(&format!("{operation}.sat.{}", integer.mangled()), integer, &[x]);
                }
                let (magnitude, is_signed) = (self.intrinsic("fabs", x.ty, &[x]), operation == "fptosi");
                let exponent = (integer.bits - u32::from(is_signed)).min(x.ty.largest_exponent());
                let (limit, zero) = (self.number(x.ty, x.ty.power_of_two(exponent) as i128), self.number(x.ty, 0));
                let fits = self.compare("olt", &magnitude, &limit);
                let safe = self.select(&fits, if is_signed { x } else { &magnitude }, &zero);
                self.cast(operation, &safe, integer)
            }
            3 => self.reinterpret(x),
            4 => {
                let (x, classes) = (self.without_payload(x), self.rng.i128(0..1024));
                let classes = self.number(int(32), classes);
                self.intrinsic("is.fpclass", x.ty.of(int(1)), &[&x, &classes])
            }
            _ => self.float_operation(x),
        }
    }

    /// An operation that keeps the type.
    pub fn float_operation(&mut self, x: &Value) -> Value {
        let ty = x.ty;
        match self.rng.u32(..12) {
            0 => self.emit(ty, format!("fneg {x}")),
            1..4 => {
                let name = self.pick(UNARY);
                self.intrinsic(name, ty, &[x])
            }
            4 => {
                let (magnitude, sign) = self.pair(x);
                let sign = self.without_payload(&sign);
                self.intrinsic("copysign", ty, &[&magnitude, &sign])
            }
            5 => {
                // llc cannot compile the last two for `fp128`.
                let names = &["minnum", "maxnum", "minimum", "maximum"][..if ty.bits == 128 { 2 } else { 4 }];
                let (name, (left, right)) = (self.pick(names), self.pair(x));
                let result = self.intrinsic(name, ty, &[&left, &right]);
                if name.ends_with("num") { self.without_negative_zero(&result) } else { result }
            }
            // Without half-precision instructions, there is more than one way to round this.
            6 if ty.bits > 16 => {
                let ((left, right), addend) = (self.pair(x), self.operand(ty));
                let result = self.intrinsic("fma", ty, &[&left, &right, &addend]);
                // llc gets the sign of a zero wrong when it folds an `fneg` into this.
                self.without_negative_zero(&result)
            }
            _ => {
                let operation = self.pick(&["fadd", "fsub", "fmul", "fdiv", "fadd", "fsub", "fmul", "fdiv", "frem"]);
                let (left, right) = self.pair(x);
                self.binary(operation, &left, &right)
            }
        }
    }

    pub fn without_negative_zero(&mut self, x: &Value) -> Value {
        self.with_number("fadd", x, 0)
    }
}
