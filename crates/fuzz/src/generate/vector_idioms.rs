//! What vectorizers write: arithmetic on extended lanes, masks, interleaved and masked accesses, and rarer intrinsics.

use super::builder::{Builder, Value};
use super::rows::FREE_BYTES;
use super::types::{Type, float, int};
use super::vector::mask_text;

/// As lanes and bits. Extended, each is still small enough for a row.
const SHAPES: &[(u32, u32)] =
    &[(16, 8), (16, 8), (8, 8), (8, 8), (4, 8), (8, 16), (8, 16), (4, 16), (2, 16), (4, 32), (2, 32), (6, 16)];

pub fn case(b: &mut Builder) {
    let (lanes, bits) = b.pick(SHAPES);
    let x = b.input(int(bits).times(lanes));
    let value = match b.rng.u32(..15) {
        0..5 => b.extended_arithmetic(&x),
        5 => b.mean(&x),
        6 => b.saturate(&x),
        7..9 => b.masks(&x),
        9 => b.accumulate(&x),
        10 => b.interleave(&x),
        11 => b.masked(&x),
        12 => b.rearrange(&x),
        13 => b.divide_by_constant(&x),
        _ => b.rare_arithmetic(&x),
    };
    b.output(&value);
}

impl Builder<'_> {
    fn wider(&mut self, ty: Type) -> Type {
        ty.of(int((ty.bits << self.rng.u32(1..3)).min(64)))
    }

    /// A value of a wide type that came from the type of `like`, mostly by the given extension.
    fn extended(&mut self, extension: &str, like: &Value, wide: Type) -> Value {
        if self.one_in(4) {
            let number = self.pick(&[0, 1, 3, 77, 127, 128, 255, 256, -1, -128, -129, 32767, 65535]);
            return self.number(wide, number);
        }
        let (narrow, extension) =
            (self.variable(like.ty), if self.one_in(6) { self.pick(&["zext", "sext"]) } else { extension });
        self.cast(extension, &narrow, wide)
    }

    fn extended_arithmetic(&mut self, x: &Value) -> Value {
        let (wide, extension) = (self.wider(x.ty), self.pick(&["zext", "sext"]));
        let mut value = self.cast(extension, x, wide);
        for _ in 0..self.rng.u32(1..4) {
            let (other, amount) =
                (self.extended(extension, x, wide), self.rng.i128(..).rem_euclid(i128::from(x.ty.bits) + 2));
            value = match self.pick(&["add", "sub", "sub", "mul", "mul", "lshr", "ashr", "shl", "distance"]) {
                shift @ ("lshr" | "ashr" | "shl") => self.with_number(shift, &value, amount),
                "distance" => {
                    let (difference, no) = (self.binary("sub", &value, &other), self.number(int(1), 0));
                    self.intrinsic("abs", wide, &[&difference, &no])
                }
                operation if self.one_in(4) => self.binary(operation, &other, &value),
                operation => self.binary(operation, &value, &other),
            };
        }
        match self.rng.u32(..5) {
            0 => self.intrinsic("vector.reduce.add", wide.element(), &[&value]),
            1 => {
                let (sums, name) = (
                    self.input(wide.times(wide.count().div_ceil(4).next_power_of_two().max(2))),
                    "vector.partial.reduce.add",
                );
                // llc cannot compile this for other lengths.
                if !wide.count().is_power_of_two() {
                    return value;
                }
                // Which lane gets which terms is left open.
                let (ty, types) = (sums.ty, [sums.ty, wide].map(Type::mangled).join("."));
                let sums = self.emit(ty, format!("call {ty} @llvm.{name}.{types}({sums}, {value})"));
                self.intrinsic("vector.reduce.add", wide.element(), &[&sums])
            }
            2 => self.resize(&value, x.ty.bits),
            3 => self.resize(&value, 64),
            _ => value,
        }
    }

    fn mean(&mut self, x: &Value) -> Value {
        let (wide, extension) = (self.wider(x.ty), self.pick(&["zext", "sext"]));
        let mut terms = vec![self.cast(extension, x, wide), self.extended(extension, x, wide)];
        if self.rng.bool() {
            let (place, one) = (self.rng.usize(1..3), self.number(wide, 1));
            terms.insert(place, one);
        }
        let sum = terms.into_iter().reduce(|sum, term| self.binary("add", &sum, &term)).unwrap();
        let (shift, bits) = (self.pick(&["lshr", "ashr"]), self.pick(&[x.ty.bits, wide.bits - 1]));
        let half = self.with_number(shift, &sum, 1);
        self.resize(&half, bits)
    }

    fn saturate(&mut self, x: &Value) -> Value {
        let mut value = self.input(x.ty.of(int(2 * x.ty.bits)));
        if self.rng.bool() {
            let (shift, amount) = (self.pick(&["lshr", "ashr"]), self.rng.i128(1..i128::from(x.ty.bits) + 3));
            value = self.with_number(shift, &value, amount);
        }
        let top = (1 << x.ty.bits) - 1;
        let limits: &[&[(&str, i128)]] = &[
            &[("smin", top / 2), ("smax", !(top / 2))],
            &[("smax", !(top / 2)), ("smin", top / 2)],
            &[("smax", 0), ("smin", top)],
            &[("smax", 0), ("umin", top)],
            &[("umin", top)],
            &[("smin", top)],
            &[],
        ];
        for &(name, limit) in self.pick(limits) {
            let limit = self.number(value.ty, limit);
            value = self.intrinsic(name, value.ty, &[&value, &limit]);
        }
        self.resize(&value, x.ty.bits)
    }

    fn masks(&mut self, x: &Value) -> Value {
        let element = self.pick(&[x.ty, x.ty, int(32), int(64), float(32), float(16)]);
        let compared = self.input(x.ty.of(element));
        let mut mask = self.any_comparison(&compared);
        for _ in 0..self.rng.u32(..3) {
            let other = if self.one_in(4) { self.any_comparison(x) } else { self.any_comparison(&compared) };
            let (all, operation) = (self.rng.i128(-1..1), self.pick(&["and", "or", "xor", "add"]));
            let all = self.number(mask.ty, all);
            mask = match self.rng.u32(..4) {
                0 => self.select(&mask, &other, &all),
                1 => self.binary(operation, &mask, &all),
                _ => self.binary(operation, &mask, &other),
            };
        }
        match self.rng.u32(..5) {
            0 => {
                let name = self.pick(&["or", "and", "xor", "add", "umax", "smax"]);
                self.intrinsic(&format!("vector.reduce.{name}"), int(1), &[&mask])
            }
            1 => {
                let (bits, number) = (self.cast("bitcast", &mask, int(x.ty.count())), self.pick(&[0, 0, -1, -1, 1]));
                let (predicate, number) = (self.pick(&["eq", "ne"]), self.number(bits.ty, number));
                self.output(&bits);
                self.compare(predicate, &bits, &number)
            }
            2 => {
                let (ones, counts) = (self.resize(&mask, 2 * x.ty.bits), self.operand(x.ty.of(int(2 * x.ty.bits))));
                self.binary("add", &counts, &ones)
            }
            3 => {
                let (bits, other) = (self.input(int(x.ty.count())), self.operand(x.ty));
                let mask = self.cast("bitcast", &bits, mask.ty);
                self.select(&mask, x, &other)
            }
            _ => {
                let (left, right) = self.pair(x);
                self.select(&mask, &left, &right)
            }
        }
    }

    /// A sum with something that the adding instruction can do itself, or a choice of bits.
    fn accumulate(&mut self, x: &Value) -> Value {
        let (y, z, amount) = (self.variable(x.ty), self.variable(x.ty), self.rng.i128(1..x.ty.bits.into()));
        let term = match self.pick(&["lshr", "ashr", "mul", "lane", "and", "xor"]) {
            "mul" => self.binary("mul", &y, &z),
            "lane" => {
                let mask = mask_text(std::iter::repeat_n(self.rng.u32(..x.ty.count()), x.ty.count() as usize));
                let factor = self.emit(x.ty, format!("shufflevector {z}, {z}, {mask}"));
                self.binary("mul", &y, &factor)
            }
            "and" => {
                let inverse = self.with_number("xor", &z, -1);
                let (set, clear) = (self.binary("and", x, &z), self.binary("and", &inverse, &y));
                return self.binary("or", &set, &clear);
            }
            "xor" => {
                let differences = self.binary("xor", x, &y);
                let chosen = self.binary("and", &differences, &z);
                return self.binary("xor", &chosen, &y);
            }
            shift => self.with_number(shift, &y, amount),
        };
        let operation = self.pick(&["add", "sub"]);
        if self.rng.bool() { self.binary(operation, x, &term) } else { self.binary(operation, &term, x) }
    }

    /// Loads some fields, and stores them in another order over the place that they came from.
    fn interleave(&mut self, x: &Value) -> Value {
        let element = self.pick(&[x.ty, x.ty, x.ty, int(16), int(64)]);
        let field = Some(x.ty.of(element)).filter(|field| 4 * field.bytes() <= FREE_BYTES).unwrap_or(x.ty);
        let (count, lanes) = (self.rng.u32(2..5), field.count());
        let whole = field.times(count * lanes);
        let (input, out) = (self.row("%in"), self.row("%out"));
        let given = self.emit(whole, format!("load {whole}, {input}, align 1"));
        self.line(format!("store volatile {given}, {out}, align 1"));
        let loaded = self.emit(whole, format!("load {whole}, {out}, align 1"));
        self.line(format!("store i64 0, {out}"));
        let fields: Vec<_> = (0..4)
            .map(|_| {
                let first = self.rng.u32(..count);
                self.emit(
                    field,
                    format!(
                        "shufflevector {loaded}, {whole} poison, {}",
                        mask_text((0..lanes).map(|lane| first + lane * count))
                    ),
                )
            })
            .collect();
        let [low, high] = [0, 2].map(|at| {
            self.emit(
                field.times(2 * lanes),
                format!("shufflevector {}, {}, {}", fields[at], fields[at + 1], mask_text(0..2 * lanes)),
            )
        });
        let mask = mask_text((0..count * lanes).map(|lane| lane % count * lanes + lane / count));
        let mixed = self.emit(whole, format!("shufflevector {low}, {high}, {mask}"));
        self.line(format!("store {mixed}, {out}, align 1"));
        fields[3].clone()
    }

    fn masked(&mut self, x: &Value) -> Value {
        let (ty, mask) = (x.ty, self.any_comparison(x));
        let offsets = self.input(ty.of(int(8)));
        let offsets = self.with_number("and", &offsets, 0x78);
        let (input, out) = (self.row("%in"), self.row("%out"));
        let pointers = |b: &mut Self, base: &Value| {
            // A lane that is off must not be reached.
            let pointers = ty.of(base.ty);
            let all = b.untyped(format!("getelementptr i8, {base}, {offsets}"));
            format!("{pointers} {}", b.untyped(format!("select {mask}, {pointers} {all}, {pointers} zeroinitializer")))
        };
        let (load, store, from, to) = match self.rng.u32(..3) {
            0 => ("load", "store", input.to_string(), out.to_string()),
            1 => ("expandload", "compressstore", input.to_string(), out.to_string()),
            _ => ("gather", "scatter", pointers(self, &input), pointers(self, &out)),
        };
        let other = self.variable(ty);
        self.line(format!("call void @llvm.masked.{store}({x}, {to}, {mask})"));
        self.emit(ty, format!("call {ty} @llvm.masked.{load}({from}, {mask}, {other})"))
    }

    fn rearrange(&mut self, x: &Value) -> Value {
        let (ty, y, lanes) = (x.ty, self.variable(x.ty), x.ty.count());
        let (half, double, start) = (ty.times(lanes / 2), ty.times(2 * lanes), self.rng.u32(..2) * lanes / 2);
        let (name, half_name) = (ty.mangled(), half.mangled());
        match self.rng.u32(..7) {
            0 => self.intrinsic("vector.reverse", ty, &[x]),
            1 => self.emit(half, format!("call {half} @llvm.vector.extract.{half_name}.{name}({x}, i64 {start})")),
            2 => {
                let short = self.input(half);
                self.emit(ty, format!("call {ty} @llvm.vector.insert.{name}.{half_name}({x}, {short}, i64 {start})"))
            }
            3 => {
                let (side, offset) = (self.pick(&["left", "right"]), self.rng.u32(1..lanes));
                self.emit(ty, format!("call {ty} @llvm.vector.splice.{side}.{name}({x}, {y}, i32 {offset})"))
            }
            4 => self.emit(double, format!("call {double} @llvm.vector.interleave2.{}({x}, {y})", double.mangled())),
            5 => {
                let both = self.untyped(format!("call {{ {half}, {half} }} @llvm.vector.deinterleave2.{name}({x})"));
                self.emit(half, format!("extractvalue {{ {half}, {half} }} {both}, {}", start.min(1)))
            }
            _ => {
                let (first, end, masks) = (self.input(int(32)), self.input(int(32)), ty.of(int(1)));
                let active =
                    self.emit(masks, format!("call {masks} @llvm.get.active.lane.mask.v{lanes}i1.i32({first}, {end})"));
                let numbers = self.emit(ty, format!("call {ty} @llvm.stepvector.{name}()"));
                self.select(&active, &numbers, x)
            }
        }
    }

    fn divide_by_constant(&mut self, x: &Value) -> Value {
        let (operation, divisor) =
            (self.pick(&["udiv", "sdiv", "urem", "srem"]), self.pick(&[1, 2, 3, 6, 7, 10, 14, 64, 127, -3, -8, -128]));
        self.with_number(operation, x, divisor)
    }

    fn rare_arithmetic(&mut self, x: &Value) -> Value {
        let x = if self.rng.bool() { x.clone() } else { self.input(int(2 * x.ty.bits)) };
        let (ty, y, sign) = (x.ty, self.variable(x.ty), self.pick(&["s", "u"]));
        if self.one_in(3) {
            let amount = self.with_number("and", &y, (ty.bits - 1).into());
            return self.intrinsic(&format!("{sign}shl.sat"), ty, &[&x, &amount]);
        }
        let (scale, saturation) = (self.rng.i128(0..ty.bits.into()), self.pick(&["", ".sat"]));
        let scale = self.number(int(32), scale);
        if self.rng.bool() {
            return self.intrinsic(&format!("{sign}mul.fix{saturation}"), ty, &[&x, &y, &scale]);
        }
        let divisor = self.with_number("or", &y, 1);
        self.intrinsic(&format!("{sign}div.fix.sat"), ty, &[&x, &divisor, &scale])
    }
}
