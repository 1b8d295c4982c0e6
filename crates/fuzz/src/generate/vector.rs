//! Operations that move lanes or combine them.

use super::builder::{Builder, LARGEST_VALUE, Value};
use super::types::{Type, float, int};

pub fn mask_text(lanes: impl Iterator<Item = u32>) -> String {
    let lanes: Vec<_> = lanes.map(|lane| format!("i32 {lane}")).collect();
    format!("<{} x i32> <{}>", lanes.len(), lanes.join(", "))
}

impl Builder<'_> {
    pub fn vector_step(&mut self, x: &Value) -> Value {
        match self.rng.u32(..10) {
            0 => {
                let index = self.lane_index(x.ty);
                self.emit(x.ty.element(), format!("extractelement {x}, {index}"))
            }
            1 | 2 => {
                let (lane, index) = (self.operand(x.ty.element()), self.lane_index(x.ty));
                self.emit(x.ty, format!("insertelement {x}, {lane}, {index}"))
            }
            3..5 => self.reduce(x),
            5 => self.reinterpret(x),
            _ => self.shuffle(x),
        }
    }

    fn lane_index(&mut self, ty: Type) -> Value {
        let (index_type, lane) = (int(self.pick(&[8, 32, 64])), self.rng.u32(..ty.count()));
        if self.one_in(3) {
            let any = self.variable(index_type);
            return self.below(&any, ty.count());
        }
        self.number(index_type, lane.into())
    }

    /// Mostly the patterns that have instructions of their own.
    pub fn shuffle(&mut self, x: &Value) -> Value {
        let (count, (left, right)) = (x.ty.count(), self.pair(x));
        let length = self.pick(&[count, count, count, count.div_ceil(2), 2 * count, 3]);
        let length = if length <= 32 && x.ty.times(length).bytes() <= LARGEST_VALUE { length } else { count };
        let (pattern, odd, start, group) =
            (self.rng.u32(..10), self.rng.u32(..2), self.rng.u32(..count), self.pick(&[1, 3, 7]));
        let source = |lane: u32| match pattern {
            0 => start,
            1 => start + lane,
            2 => odd * count / 2 + lane,
            3 => lane ^ group,
            4 => 2 * lane + odd,
            5 => lane / 2 + lane % 2 * count + odd * count / 2,
            6 => (lane & !1) + odd + lane % 2 * count,
            7 => lane + count * self.rng.u32(..2),
            _ => self.rng.u32(..2 * count),
        };
        let mask: Vec<_> = (0..length).map(source).map(|lane| format!("i32 {}", lane % (2 * count))).collect();
        self.emit(x.ty.times(length), format!("shufflevector {left}, {right}, <{length} x i32> <{}>", mask.join(", ")))
    }

    fn reduce(&mut self, x: &Value) -> Value {
        let element = x.ty.element();
        let name = match element.is_float() {
            true => self.pick(&["fadd", "fmul", "fmin", "fmax", "fminimum", "fmaximum"]),
            false => self.pick(&["add", "add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]),
        };
        if let "fadd" | "fmul" = name {
            let start = self.operand(element);
            return self
                .emit(element, format!("call {element} @llvm.vector.reduce.{name}.{}({start}, {x})", x.ty.mangled()));
        }
        let result = self.intrinsic(&format!("vector.reduce.{name}"), element, &[x]);
        if let "fmin" | "fmax" = name { self.without_negative_zero(&result) } else { result }
    }

    /// A bitcast to any type of the same size.
    pub fn reinterpret(&mut self, x: &Value) -> Value {
        let total = x.ty.bits * x.ty.count();
        let elements = [int(1), int(8), int(16), int(32), int(64), float(16), float(32), float(64)];
        let fitting =
            elements.into_iter().filter(|element| total.is_multiple_of(element.bits) && total / element.bits <= 32);
        let mut types: Vec<_> = fitting.map(|element| element.times(total / element.bits)).collect();
        types.extend((total <= 256).then_some(int(total)));
        types.extend([16, 32, 64, 128].contains(&total).then_some(float(total)));
        types.retain(|&ty| self.supports(ty));
        types.push(x.ty);
        let (ty, x) = (self.pick(&types), self.settled(x));
        let result = self.cast("bitcast", &x, ty);
        // A signalling NaN would make `minnum` and its kin unpredictable.
        self.settled(&result)
    }
}
