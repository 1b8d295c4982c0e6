//! Short chains of the kind that a combiner or a selector folds into fewer instructions.

use super::builder::{Builder, Value};
use super::rows::FREE_BYTES;
use super::types::{float, int};

const WIDTHS: &[u32] = &[8, 16, 32, 32, 32, 64, 64, 64];

pub fn case(b: &mut Builder) {
    let bits = b.pick(WIDTHS);
    let mut value = b.input(int(bits));
    for _ in 0..b.rng.u32(2..5) {
        // A second user forbids many folds, or must survive them.
        if b.one_in(6) {
            b.output(&value);
        }
        value = b.idiom(&value);
        b.f.live.push(value.clone());
    }
    b.output(&value);
}

impl Builder<'_> {
    /// Takes a scalar integer and gives one.
    pub fn idiom(&mut self, x: &Value) -> Value {
        match self.rng.u32(..24) {
            0..3 => self.shift(x),
            3..5 => self.mask(x),
            5..7 => self.arithmetic(x),
            7..9 => {
                let bits = self.pick(WIDTHS);
                self.resize(x, bits)
            }
            9..12 => {
                let (operation, other) = (self.pick(&["add", "sub", "mul", "and", "or", "xor"]), self.variable(x.ty));
                let other = self.decorate(&other);
                if self.rng.bool() { self.binary(operation, x, &other) } else { self.binary(operation, &other, x) }
            }
            12..15 => self.choose(x),
            15 => {
                let condition = self.condition(x, 2);
                self.branch(x, &condition)
            }
            16 => self.load_indexed(x),
            17 => self.store_indexed(x),
            18 => self.high_product(x),
            19 => self.merge_fields(x),
            20 => self.bytes(x),
            21 => self.clamp(x),
            22 => self.narrow_product(x),
            _ => self.integer_operation(x),
        }
    }

    fn run_of_ones(&mut self, bits: u32) -> i128 {
        let (high, low) = (self.rng.u32(1..=bits), self.rng.u32(..bits));
        (1 << high) - (1 << if self.rng.bool() { 0 } else { low % high })
    }

    fn mask(&mut self, x: &Value) -> Value {
        let (operation, ones) = (self.pick(&["and", "and", "and", "or", "xor"]), self.run_of_ones(x.ty.bits));
        let mask = if self.one_in(4) { !ones } else { ones };
        self.with_number(operation, x, mask)
    }

    /// Something that an instruction may do to its operand for free.
    fn decorate(&mut self, x: &Value) -> Value {
        match self.rng.u32(..8) {
            0 => self.with_number("xor", x, -1),
            1 => self.with_number("add", x, 1),
            2 => {
                let zero = self.number(x.ty, 0);
                self.binary("sub", &zero, x)
            }
            3 => {
                let factor = (1 << self.rng.u32(..x.ty.bits)) + self.rng.i128(-1..=1);
                let factor = factor * self.pick(&[1, 1, -1, 2]);
                self.with_number("mul", x, factor)
            }
            4 => self.shift(x),
            5 => self.arithmetic(x),
            _ => {
                let (bits, shift) = (self.pick(&[1, 8, 16, 32]), self.pick(&[0, 0, 1, 2, 3, 4, 5]));
                let narrow = self.resize(x, bits);
                let extended = self.resize(&narrow, x.ty.bits);
                if shift == 0 { extended } else { self.with_number("shl", &extended, shift) }
            }
        }
    }

    /// An `i1` from a tree of comparisons.
    pub fn condition(&mut self, x: &Value, depth: u32) -> Value {
        match self.rng.u32(..if depth == 0 { 9 } else { 13 }) {
            0 | 1 => {
                let bit = 1 << self.rng.u32(..x.ty.bits);
                let tested = if self.rng.bool() { self.with_number("and", x, bit) } else { self.mask(x) };
                let (predicate, zero) = (self.pick(&["eq", "ne"]), self.number(x.ty, 0));
                self.compare(predicate, &tested, &zero)
            }
            2 => {
                let (tested, number) = (self.decorate(x), self.pick(&[0, 0, -1, 1]));
                let (predicate, number) =
                    (self.pick(&["eq", "ne", "slt", "sgt", "sge", "ugt"]), self.number(x.ty, number));
                self.f.live.push(tested.clone());
                self.compare(predicate, &tested, &number)
            }
            3 => {
                let decorated = self.decorate(x);
                self.any_comparison(&decorated)
            }
            4 => {
                let bits = self.pick(&[32, 64]);
                let real = self.variable(float(bits));
                self.any_comparison(&real)
            }
            5 => {
                let result = self.with_overflow(x);
                self.resize(&result, 1)
            }
            6..9 => self.any_comparison(x),
            9 => {
                let inner = self.condition(x, depth - 1);
                self.with_number("xor", &inner, 1)
            }
            _ => {
                let other = self.variable(x.ty);
                let (left, right) = (self.condition(x, depth - 1), self.condition(&other, depth - 1));
                let (no, yes) = (self.number(int(1), 0), self.number(int(1), 1));
                match self.pick(&["and", "or", "xor", "&&", "||"]) {
                    "&&" => self.select(&left, &right, &no),
                    "||" => self.select(&left, &yes, &right),
                    operation => self.binary(operation, &left, &right),
                }
            }
        }
    }

    fn arm(&mut self, x: &Value) -> Value {
        let number = self.rng.i128(-1..=2);
        match self.rng.u32(..5) {
            0 => x.clone(),
            1 => self.number(x.ty, number),
            2 => self.decorate(x),
            _ => self.operand(x.ty),
        }
    }

    fn choose(&mut self, x: &Value) -> Value {
        let condition = self.condition(x, 2);
        let (left, right) = (self.arm(x), self.arm(x));
        let chosen = self.select(&condition, &left, &right);
        let other = match self.rng.u32(..5) {
            0 => self.resize(&condition, x.ty.bits),
            1 => {
                let between = self.any_comparison(&chosen);
                let inner = self.select(&between, x, &left);
                self.select(&condition, &right, &inner)
            }
            _ => return chosen,
        };
        let operation = self.pick(&["add", "sub", "xor"]);
        self.binary(operation, &chosen, &other)
    }

    pub fn branch(&mut self, x: &Value, condition: &Value) -> Value {
        let skipped = self.arm(x);
        let (from, side, join, live) =
            (self.f.block.clone(), self.fresh("side"), self.fresh("join"), self.f.live.len());
        let (yes, no) = if self.rng.bool() { (&side, &join) } else { (&join, &side) };
        self.line(format!("br {condition}, label %{yes}, label %{no}"));
        self.start_block(&side);
        let taken = if self.rng.bool() { self.store_indexed(x) } else { self.arm(x) };
        self.line(format!("br label %{join}"));
        self.f.live.truncate(live);
        self.start_block(&join);
        self.emit(x.ty, format!("phi {} [{}, %{from}], [{}, %{side}]", x.ty, skipped.name, taken.name))
    }

    /// An address within the first `FREE_BYTES` after the base, with room for 16 bytes.
    fn address(&mut self, base: &str, x: &Value) -> Value {
        let (bits, scale) = (self.pick(&[8, 32, 32, 64]), self.pick(&[1, 2, 4, 8, 16, 3, 12]));
        let index = self.resize(x, bits);
        let index = if self.rng.bool() {
            self.with_number("and", &index, 3)
        } else {
            self.with_number("ashr", &index, (bits - 3).into())
        };
        let index = if self.one_in(3) { self.with_number("add nsw", &index, 1) } else { index };
        let index = if bits < 64 && self.rng.bool() { self.cast("sext", &index, int(64)) } else { index };
        let middle = (FREE_BYTES / 2) as i64 + self.rng.i64(-8..8);
        let last = self.pick(&[0, 0, 0, 1, 8, 255, 256, -256, -257, 4095, 4096, 32760, 32768, 1 << 24, -1 << 33]);
        let start = self.offset(&self.row(base), middle - last);
        let indexed = self.emit(start.ty, format!("getelementptr [{scale} x i8], {start}, {index}"));
        self.offset(&indexed, last)
    }

    fn load_indexed(&mut self, x: &Value) -> Value {
        let (base, ty) = (if self.is_uniform || self.rng.bool() { "%in" } else { "%out" }, int(self.pick(WIDTHS)));
        let address = self.address(base, x);
        let mut loaded = self.emit(ty, format!("load {ty}, {address}, align 1"));
        if self.one_in(3) {
            // A load may be paired with its neighbour, but not across a store that overlaps it.
            if self.rng.bool() {
                self.store_indexed(x);
            }
            let next = self.offset(&address, ty.bytes() as i64);
            let neighbour = self.emit(ty, format!("load {ty}, {next}, align 1"));
            loaded = self.binary("sub", &loaded, &neighbour);
        }
        self.resize(&loaded, x.ty.bits)
    }

    fn store_indexed(&mut self, x: &Value) -> Value {
        let (index, bits) = (self.variable(x.ty), self.pick(WIDTHS));
        let (address, stored) = (self.address("%out", &index), self.resize(x, bits));
        self.line(format!("store {stored}, {address}, align 1"));
        if self.rng.bool() {
            let distance = i64::from(bits / 8) * self.pick(&[1, 1, -1, 0]);
            let (next, other) = (self.offset(&address, distance), self.arm(&stored));
            self.line(format!("store {other}, {next}, align 1"));
        }
        x.clone()
    }

    fn high_product(&mut self, x: &Value) -> Value {
        let (bits, other) = (x.ty.bits, self.operand(x.ty));
        let (left, right) = (self.resize(x, 2 * bits), self.resize(&other, 2 * bits));
        let (product, operation) = (self.binary("mul", &left, &right), self.pick(&["lshr", "ashr"]));
        let amount = self.pick(&[bits, bits, bits + 3, bits - 1]);
        let high = self.with_number(operation, &product, amount.into());
        self.resize(&high, bits)
    }

    /// A word that is put together from bytes or halves of others, or from neighbours in memory, and stored in pieces.
    fn bytes(&mut self, x: &Value) -> Value {
        let (bits, is_loaded, is_reversed) = (self.pick(&[8, 8, 16]).min(x.ty.bits), self.rng.bool(), self.one_in(3));
        let (count, from) = (x.ty.bits / bits, self.address("%in", x));
        let position = |piece: u32| i128::from(bits * if is_reversed { count - 1 - piece } else { piece });
        let mut word = self.number(x.ty, 0);
        for piece in 0..count {
            let narrow = if is_loaded {
                let address = self.offset(&from, (piece * bits / 8).into());
                self.emit(int(bits), format!("load i{bits}, {address}, align 1"))
            } else {
                let (source, by) = (self.arm(x), bits * self.rng.u32(..count));
                let shifted = self.with_number("lshr", &source, by.into());
                self.resize(&shifted, bits)
            };
            let wide = if count == 1 { narrow } else { self.cast("zext", &narrow, x.ty) };
            let placed = if position(piece) == 0 { wide } else { self.with_number("shl", &wide, position(piece)) };
            word = if piece == 0 { placed } else { self.binary("or", &word, &placed) };
        }
        if self.one_in(3) {
            let to = self.address("%out", &word);
            for piece in 0..count {
                let shifted =
                    if position(piece) == 0 { x.clone() } else { self.with_number("lshr", x, position(piece)) };
                let (narrow, address) = (self.resize(&shifted, bits), self.offset(&to, (piece * bits / 8).into()));
                self.line(format!("store {narrow}, {address}, align 1"));
            }
        }
        word
    }

    /// Minima and maxima in a row, as intrinsics or as selects.
    fn clamp(&mut self, x: &Value) -> Value {
        let (mut value, sign) = (x.clone(), self.pick(&["s", "u"]));
        for _ in 0..2 {
            let (limit, (name, order)) = (self.operand(x.ty), self.pick(&[("min", "lt"), ("max", "gt")]));
            value = if self.one_in(3) {
                let holds = self.compare(&format!("{sign}{order}"), &value, &limit);
                self.select(&holds, &value, &limit)
            } else {
                self.intrinsic(&format!("{sign}{name}"), x.ty, &[&value, &limit])
            };
        }
        value
    }

    /// A product or a quotient of values with few significant bits, plus something.
    fn narrow_product(&mut self, x: &Value) -> Value {
        let (other, extension) = (self.variable(x.ty), self.pick(&["zext", "sext"]));
        let [left, right] = [x, &other].map(|factor| {
            let bits = self.pick(&[8, 16, 23, 24, 24, 25, 31, 32, 32, 33]).min(x.ty.bits - 1);
            let narrow = self.resize(factor, bits);
            self.cast(extension, &narrow, x.ty)
        });
        let result = if self.one_in(3) {
            let (divisor, operation) =
                (self.with_number("or", &right, 1), self.pick(&["udiv", "urem", "sdiv", "srem"]));
            self.binary(operation, &left, &divisor)
        } else {
            self.binary("mul", &left, &right)
        };
        let (addend, operation) = (self.arm(x), self.pick(&["add", "add", "sub"]));
        self.binary(operation, &addend, &result)
    }

    /// A rotation, an extraction from a pair, or the insertion of a bit field.
    fn merge_fields(&mut self, x: &Value) -> Value {
        let (other, amount) = (self.variable(x.ty), self.rng.u32(1..x.ty.bits));
        let shifted = self.with_number("shl", &other, amount.into());
        let (kept, field) = if self.rng.bool() {
            (self.with_number("lshr", x, (x.ty.bits - amount).into()), shifted)
        } else {
            let ones = (1 << self.rng.u32(amount + 1..=x.ty.bits)) - (1 << amount);
            (self.with_number("and", x, !ones), self.with_number("and", &shifted, ones))
        };
        let operation = self.pick(&["or", "or disjoint", "add nuw", "xor"]);
        self.binary(operation, &kept, &field)
    }
}
