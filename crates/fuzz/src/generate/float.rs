//! Operations on floats and vectors of them. What IR leaves open about NaNs and zeros never reaches an output.

use super::builder::{Builder, Value};
use super::types::int;
use crate::subject::Target;

const UNARY: &[&str] =
    &["fabs", "sqrt", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint", "canonicalize", "fabs"];

impl Builder<'_> {
    /// The value with all its bits known: every NaN is replaced with one and the same.
    pub fn settled(&mut self, x: &Value) -> Value {
        if !x.ty.is_float() {
            return x.clone();
        }
        let is_nan = self.compare("uno", x, x);
        let bits = self.cast("bitcast", x, x.ty.of(int(x.ty.bits)));
        let nan = self.number(bits.ty, x.ty.quiet_nan() as i128);
        let chosen = self.select(&is_nan, &nan, &bits);
        self.cast("bitcast", &chosen, x.ty)
    }

    pub fn float_step(&mut self, x: &Value) -> Value {
        let (integer, float) = (self.reshaped(x.ty, false), self.reshaped(x.ty, true));
        match self.rng.u32(..12) {
            0 => self.convert(x, float),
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
                let (x, classes) = (self.settled(x), self.rng.i128(0..1024));
                let classes = self.number(int(32), classes);
                self.intrinsic("is.fpclass", x.ty.of(int(1)), &[&x, &classes])
            }
            5 | 6 if self.style.risks_poison => self.contractible(x),
            7 => self.extremum_of_three(x),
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
                let sign = self.settled(&sign);
                self.intrinsic("copysign", ty, &[&magnitude, &sign])
            }
            5 => {
                let names = &["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"];
                let (name, (left, right)) = (self.pick(names), self.pair(x));
                let result = self.intrinsic(name, ty, &[&left, &right]);
                if let "minnum" | "maxnum" = name { self.without_negative_zero(&result) } else { result }
            }
            6 => {
                let ((left, right), addend) = (self.pair(x), self.operand(ty));
                let [left, right, addend] = [left, right, addend].map(|operand| self.with_sign_changed(&operand));
                let name = if self.style.risks_poison && self.one_in(3) { "fmuladd" } else { "fma" };
                self.intrinsic(name, ty, &[&left, &right, &addend])
            }
            // NVPTX leaves these to libdevice.
            7 if self.subject.target != Target::Nvptx && self.one_in(3) => self.with_exponent(x),
            _ => {
                let operation = self.pick(&["fadd", "fadd", "fsub", "fmul", "fmul", "fdiv"]);
                let (operation, (left, right)) = (if self.one_in(16) { "frem" } else { operation }, self.pair(x));
                let [left, right] = [left, right].map(|operand| self.with_sign_changed(&operand));
                self.binary(operation, &left, &right)
            }
        }
    }

    /// A product and a sum that may be fused. Small whole factors make that invisible.
    fn contractible(&mut self, x: &Value) -> Value {
        let [left, right] = [(); 2].map(|()| {
            let (whole, bits, by) =
                (self.variable(x.ty.of(int(32))), self.pick(&[4, 4, 8]), self.pick(&[0, 8, 16, 24]));
            let byte = self.with_number("lshr", &whole, by);
            let small = self.resize(&byte, bits);
            let factor = if self.one_in(4) { self.operand(x.ty) } else { self.convert(&small, x.ty) };
            self.with_sign_changed(&factor)
        });
        let product = self.binary("fmul contract", &left, &right);
        let (product, operation) = (self.with_sign_changed(&product), self.pick(&["fadd contract", "fsub contract"]));
        if self.rng.bool() { self.binary(operation, x, &product) } else { self.binary(operation, &product, x) }
    }

    fn extremum_of_three(&mut self, x: &Value) -> Value {
        let mut value = x.clone();
        for _ in 0..self.rng.u32(2..4) {
            let (name, (left, right)) = (self.pick(&["minnum", "maxnum"]), self.pair(&value));
            value = self.intrinsic(name, x.ty, &[&left, &right]);
        }
        self.without_negative_zero(&value)
    }

    /// Now and then, with what a GPU's instructions do to their operands for free.
    fn with_sign_changed(&mut self, x: &Value) -> Value {
        let x = if self.one_in(8) { self.intrinsic("fabs", x.ty, &[x]) } else { x.clone() };
        if self.one_in(6) { self.emit(x.ty, format!("fneg {x}")) } else { x }
    }

    fn with_exponent(&mut self, x: &Value) -> Value {
        let (ty, exponents) = (x.ty, x.ty.of(int(32)));
        if self.rng.bool() {
            let (any, by) = (self.operand(exponents), self.pick(&[0, 20, 24, 27]));
            let exponent = self.with_number("ashr", &any, by);
            return self.emit(ty, format!("call {ty} @llvm.ldexp({x}, {exponent})"));
        }
        let both = self.untyped(format!("call {{ {ty}, {exponents} }} @llvm.frexp({x})"));
        let exponent = self.emit(exponents, format!("extractvalue {{ {ty}, {exponents} }} {both}, 1"));
        self.output(&exponent);
        self.emit(ty, format!("extractvalue {{ {ty}, {exponents} }} {both}, 0"))
    }

    pub fn without_negative_zero(&mut self, x: &Value) -> Value {
        self.with_number("fadd", x, 0)
    }
}
