//! Does vector operations in fewer registers than their types ask for.
//!
//! ```text
//! %x = zext <16 x i8> %a to <16 x i32>
//! %y = zext <16 x i8> %b to <16 x i32>      =>      the product in <16 x i16>, and then its extension
//! %p = mul <16 x i32> %x, %y
//! ```
//!
//! Every value still gets its usual parts. Beside them this remembers the narrower vector that a value extends, and a
//! mask as the compare made it. Whichever of the two nothing reads is dropped later.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tercet_ir::{Flags, Inst, IntPredicate, Op, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, ops};

use super::VectorIdiom;
use super::intrinsic_table::Intrinsic;
use super::{Extend, Parts, Translator, opcode_of, unsupported};

#[derive(Default)]
pub(super) struct Buffers {
    origins: FxHashMap<Value, Origin>,
    masks: FxHashMap<Value, Parts>,
    /// For a load and a number of fields, the fields of each group of registers.
    pub fields: FxHashMap<(Value, u32), Vec<Parts>>,
}

impl Buffers {
    pub fn clear(&mut self) {
        self.origins.clear();
        self.masks.clear();
        self.fields.clear();
    }
}

/// The numbers that the lanes of a vector can be: those of so many bits.
#[derive(Clone, Copy)]
struct Range {
    signed: bool,
    bits: u32,
}

impl Range {
    fn extend(self) -> Extend {
        if self.signed { Extend::Sign } else { Extend::Zero }
    }

    fn with_sign(self, signed: bool) -> u32 {
        self.bits + u32::from(signed && !self.signed)
    }

    fn union(self, other: Self) -> Self {
        let signed = self.signed || other.signed;
        Self { signed, bits: self.with_sign(signed).max(other.with_sign(signed)) }
    }
}

/// A vector that is the extension of `parts`.
#[derive(Clone)]
struct Origin {
    ty: Type,
    parts: Parts,
    range: Range,
}

impl Translator<'_> {
    /// The parts of an instruction that gives a vector, if there is a better way than the usual one.
    pub(super) fn narrowed(&mut self, index: usize, inst: &Inst, operands: &[Value]) -> Result<Option<Parts>> {
        let (ty, value) = (self.without_pointers(inst.ty), Value::local(index));
        let Some(&first) = operands.first().filter(|_| self.is_simd(ty).unwrap_or(false)) else { return Ok(None) };
        let from = self.type_of(first);
        if let Some(mask) = self.compared_mask(inst.op, ty, operands)? {
            self.buffers.vectors.masks.insert(value, mask.clone());
            return self.in_usual_layout(ty, mask).map(Some);
        }
        let extend = if inst.op == Op::SExt { Extend::Sign } else { Extend::Zero };
        let origin = match (inst.op, self.buffers.vectors.masks.get(&first).cloned()) {
            (Op::Select, Some(mask)) => {
                let inputs = [mask, self.parts(operands[1])?, self.parts(operands[2])?];
                return self.select_lanes(ty, inputs).map(Some);
            }
            (Op::SExt | Op::ZExt, Some(mask)) => return self.resize_lanes(from, ty, mask, extend).map(Some),
            (Op::SExt | Op::ZExt, None) => self.extension(first, inst.op == Op::SExt)?,
            (Op::Trunc, _) => {
                let origin = self.mean(first)?.or_else(|| self.buffers.vectors.origins.get(&first).cloned());
                return origin.map(|origin| self.widened(&origin, ty)).transpose();
            }
            (Op::Add, _) if operands.iter().any(|&term| self.counted_mask(term).is_some()) => {
                return self.count_lanes(ty, operands);
            }
            (Op::Add | Op::Sub | Op::Mul | Op::LShr | Op::AShr, _) => {
                self.narrow_arithmetic(inst.op, ty, first, operands[1])?
            }
            _ => None,
        };
        origin.map(|origin| self.remember(value, origin, ty)).transpose()
    }

    /// Likewise for an intrinsic whose last argument is a vector, or for `abs`.
    pub(super) fn narrowed_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        index: usize,
        values: &[Value],
    ) -> Result<Option<Parts>> {
        let (first, ty) = (values[0], self.type_of(values[0]));
        if !self.is_simd(ty)? {
            return Ok(None);
        }
        match (intrinsic, self.buffers.vectors.masks.get(&first).cloned()) {
            (Intrinsic::Reduce(opcode), Some(mask)) => self.reduce(opcode, &[(ty, mask)], Flags::empty()).map(Some),
            (Intrinsic::Reduce(G_ADD), _) => self.long_sum(first, ty.element()),
            (Intrinsic::PartialSums, _) => self.dot_product(ty, first, values[1]),
            (Intrinsic::Elementwise(G_ABS, _), _) => {
                let Some((Inst { op: Op::Sub, .. }, &[a, b])) = self.definition(first) else { return Ok(None) };
                let unsigned = |origin: Origin| Origin { range: Range { signed: false, ..origin.range }, ..origin };
                let origin = self.narrow_idiom(VectorIdiom::Distance, ty, a, b)?.map(unsigned);
                origin.map(|origin| self.remember(Value::local(index), origin, ty)).transpose()
            }
            _ => Ok(None),
        }
    }

    /// A compare's mask with lanes as wide as its operands', or logic on such masks.
    fn compared_mask(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Option<Parts>> {
        if matches!(op, Op::ICmp(_) | Op::FCmp(_)) {
            let (left, right) = (self.parts(operands[0])?, self.parts(operands[1])?);
            return self.compare_parts(op, self.type_of(operands[0]), &left, &right);
        }
        let is_logic = ty.element() == Type::I1 && matches!(op, Op::And | Op::Or | Op::Xor | Op::Select);
        let Some(first) = self.buffers.vectors.masks.get(&operands[0]).filter(|_| is_logic) else { return Ok(None) };
        let (part, count, mut inputs) = (self.f.ty(first[0]), first.len(), SmallVec::<[Parts; 3]>::new());
        for operand in operands {
            inputs.push(match (self.buffers.vectors.masks.get(operand), self.uniform_constant(*operand)) {
                (Some(mask), _) if self.f.ty(mask[0]) == part => mask.clone(),
                (_, Some(all)) => Parts::from_elem(self.f.constant(part, all), count),
                _ => return Ok(None),
            });
        }
        let opcode = opcode_of(op).unwrap_or(G_SELECT);
        Ok(Some(
            (0..count).map(|at| self.f.build_from(opcode, part, inputs.iter().map(|input| input[at].into()))).collect(),
        ))
    }

    #[inline]
    pub(super) fn has_masks(&self) -> bool {
        !self.buffers.vectors.masks.is_empty()
    }

    /// For a compare that asks whether none or all of a mask's bits are set: the mask, and the reduction that tells.
    pub(super) fn tested_mask(&self, predicate: IntPredicate, operands: &[Value]) -> Option<(Value, Opcode)> {
        let (Inst { op: Op::Bitcast, ty, .. }, &[mask]) = self.definition(operands[0])? else { return None };
        let is_test = ty.is_int() && matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
        let opcode = match self.uniform_constant(operands[1]).filter(|_| is_test)? {
            0 => G_OR,
            -1 => G_AND,
            _ => return None,
        };
        self.buffers.vectors.masks.contains_key(&mask).then_some((mask, opcode))
    }

    pub(super) fn test_mask(&mut self, predicate: IntPredicate, operands: &[Value]) -> Result<Reg> {
        let Some((mask, opcode)) = self.tested_mask(predicate, operands) else { return unsupported("this comparison") };
        let input = (self.type_of(mask), self.buffers.vectors.masks[&mask].clone());
        let holds = self.reduce(opcode, &[input], Flags::empty())?[0];
        let is_inverted = (predicate == IntPredicate::Eq) == (opcode == G_OR);
        Ok(if is_inverted { self.f.binary_with(G_XOR, holds, 1) } else { holds })
    }

    /// The compared mask whose zero extension a value is.
    fn counted_mask(&self, value: Value) -> Option<&Parts> {
        let (Inst { op: Op::ZExt, .. }, [mask]) = self.definition(value)? else { return None };
        self.buffers.vectors.masks.get(mask)
    }

    /// Adding 1 where a mask is set is subtracting the mask.
    fn count_lanes(&mut self, ty: Type, terms: &[Value]) -> Result<Option<Parts>> {
        let Some((at, mask)) = (0..2).find_map(|at| Some((at, self.counted_mask(terms[at])?.clone()))) else {
            return Ok(None);
        };
        let (counts, mask) =
            (self.parts(terms[1 - at])?, self.resize_lanes(ty.with_element(Type::I1), ty, mask, Extend::Sign)?);
        self.both(G_SUB, ty, &counts, &mask).map(Some)
    }

    fn remember(&mut self, value: Value, origin: Origin, ty: Type) -> Result<Parts> {
        let parts = self.widened(&origin, ty)?;
        self.buffers.vectors.origins.insert(value, origin);
        Ok(parts)
    }

    fn widened(&mut self, origin: &Origin, to: Type) -> Result<Parts> {
        self.resize_lanes(origin.ty, to, origin.parts.clone(), origin.range.extend())
    }

    fn extension(&mut self, source: Value, signed: bool) -> Result<Option<Origin>> {
        let ty = self.type_of(source);
        Ok(match self.buffers.vectors.origins.get(&source) {
            Some(origin) if signed || !origin.range.signed => Some(origin.clone()),
            _ if ty.element_bits() < 8 => None,
            _ => Some(Origin { ty, parts: self.parts(source)?, range: Range { signed, bits: ty.element_bits() } }),
        })
    }

    fn range(&self, value: Value) -> Option<Range> {
        let of_constant = |number: i64| Range {
            signed: number < 0,
            bits: 64 - (number ^ number >> 63).leading_zeros() + u32::from(number < 0),
        };
        self.buffers
            .vectors
            .origins
            .get(&value)
            .map(|origin| origin.range)
            .or_else(|| self.uniform_constant(value).map(of_constant))
    }

    /// A value that has a range, in lanes that hold it.
    fn in_lanes(&mut self, value: Value, ty: Type) -> Result<Parts> {
        match self.buffers.vectors.origins.get(&value).cloned() {
            Some(origin) => self.widened(&origin, ty),
            None => self.number_of(ty, self.uniform_constant(value).unwrap_or(0)),
        }
    }

    /// The type with the narrowest lanes for a range, if those are narrower than `ty`'s and lie close together.
    fn narrower(&self, ty: Type, range: Range) -> Result<Option<Type>> {
        let narrow = ty.with_element(Type::int(range.bits.next_power_of_two().max(8)));
        let is_narrower = narrow.element_bits() < ty.element_bits();
        Ok((is_narrower && self.shape(narrow)?.0.element() == narrow.element()).then_some(narrow))
    }

    fn narrow_arithmetic(&mut self, op: Op, ty: Type, left: Value, right: Value) -> Result<Option<Origin>> {
        let (Some(a), Some(b), Some(opcode)) = (self.range(left), self.range(right), opcode_of(op)) else {
            return Ok(None);
        };
        let (both, amount) =
            (a.union(b), self.uniform_constant(right).filter(|amount| (0..a.bits.into()).contains(amount)));
        // The range that the operation needs, the result's, and the operation.
        let same = |range: Range| (range, range, opcode);
        let (needed, range, opcode): (Range, Range, Opcode) = match (op, amount) {
            (Op::Add, _) => same(Range { bits: both.bits + 1, ..both }),
            (Op::Sub, _) => same(Range { signed: true, bits: both.bits + 1 }),
            (Op::Mul, _) => same(Range { bits: (a.bits + b.bits).max(both.bits), ..both }),
            (_, Some(amount)) if op == Op::AShr || !a.signed => {
                (a, Range { bits: a.bits - amount as u32, ..a }, if a.signed { G_ASHR } else { G_LSHR })
            }
            _ => return Ok(None),
        };
        let Some(narrow) = self.narrower(ty, needed)? else { return Ok(None) };
        let inputs = [self.in_lanes(left, narrow)?, self.in_lanes(right, narrow)?];
        Ok(Some(Origin { ty: narrow, parts: self.elementwise(opcode, narrow, &inputs, Flags::empty())?, range }))
    }

    /// An idiom on two values of type `ty`, at the narrowest width that holds both.
    fn narrow_idiom(&mut self, idiom: VectorIdiom, ty: Type, left: Value, right: Value) -> Result<Option<Origin>> {
        let (Some(a), Some(b), Some(simd)) = (self.range(left), self.range(right), self.target.simd()) else {
            return Ok(None);
        };
        let range = a.union(b);
        let Some(narrow) = self.narrower(ty, range)? else { return Ok(None) };
        let (left, right) = (self.in_lanes(left, narrow)?, self.in_lanes(right, narrow)?);
        let parts: Option<Parts> =
            left.iter().zip(&right).map(|(&a, &b)| simd.idiom(self.f, idiom, range.signed, &[a, b])).collect();
        Ok(parts.map(|parts| Origin { ty: narrow, parts, range }))
    }

    /// `(a + b) >> 1` or `(a + b + 1) >> 1`, but for its top bit.
    fn mean(&mut self, value: Value) -> Result<Option<Origin>> {
        let terms = |value| match self.definition(value) {
            Some((Inst { op: Op::Add, .. }, &[a, b])) => Some([a, b]),
            _ => None,
        };
        let is_one = |value| self.uniform_constant(value) == Some(1);
        let Some((Inst { op: Op::LShr | Op::AShr, .. }, &[sum, amount])) = self.definition(value) else {
            return Ok(None);
        };
        let Some([a, b]) = terms(sum).filter(|_| is_one(amount)) else { return Ok(None) };
        let rounded = [(a, b), (b, a)].into_iter().find_map(|(inner, last)| match terms(inner)? {
            [x, y] if is_one(last) => Some([x, y]),
            [x, y] => is_one(y).then_some([x, last]),
        });
        let (idiom, [a, b]) = rounded.map_or((VectorIdiom::MeanDown, [a, b]), |pair| (VectorIdiom::MeanUp, pair));
        self.narrow_idiom(idiom, self.type_of(value), a, b)
    }

    fn long_sum(&mut self, vector: Value, result: Type) -> Result<Option<Parts>> {
        let (Some(origin), Some(simd)) = (self.buffers.vectors.origins.get(&vector).cloned(), self.target.simd())
        else {
            return Ok(None);
        };
        if !self.is_exact(origin.ty)? {
            return Ok(None);
        }
        let (bits, mut total) = (2 * origin.ty.element_bits(), None::<Parts>);
        for &part in &origin.parts {
            let Some(sum) = simd.idiom(self.f, VectorIdiom::LongSum, origin.range.signed, &[part]) else {
                return Ok(None);
            };
            let sum = self.f.build(G_EXTRACT_VECTOR_ELT, self.container(bits), ops![sum, 0]);
            let sum = self.resize(&[sum], bits, result.bits(), origin.range.extend());
            total =
                Some(if let Some(before) = total { self.integer(G_ADD, result.bits(), &before, &sum)? } else { sum });
        }
        Ok(total)
    }

    /// Partial sums of bytes, or of their products.
    fn dot_product(&mut self, ty: Type, sums: Value, terms: Value) -> Result<Option<Parts>> {
        let (factors, long) = (self.definition(terms).filter(|found| found.0.op == Op::Mul), self.type_of(terms));
        let factors = factors.map_or(std::slice::from_ref(&terms), |found| found.1);
        let ranges: Option<SmallVec<[Range; 2]>> = factors.iter().map(|&factor| self.range(factor)).collect();
        let range = ranges.and_then(|ranges| ranges.into_iter().reduce(Range::union)).filter(|range| range.bits <= 8);
        let fits = ty.element() == Type::I32 && long == Type::vector(Type::I32, 4 * ty.lanes()) && self.is_exact(ty)?;
        let (Some(range), Some(simd)) = (range.filter(|_| fits), self.target.simd()) else { return Ok(None) };
        let (bytes, sums) = (long.with_element(Type::I8), self.parts(sums)?);
        let left = self.in_lanes(factors[0], bytes)?;
        let right =
            if let Some(&right) = factors.get(1) { self.in_lanes(right, bytes)? } else { self.number_of(bytes, 1)? };
        let dot = |(at, &sum): (usize, &Reg)| {
            simd.idiom(self.f, VectorIdiom::DotProduct, range.signed, &[sum, left[at], right[at]])
        };
        Ok(sums.iter().enumerate().map(dot).collect())
    }
}
