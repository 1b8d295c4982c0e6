//! Shuffles, and the intrinsics that rearrange lanes.

use smallvec::SmallVec;
use tercet_ir::{ConstantKind, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Operand, Reg};

use super::{Extend, Parts, Translator, unsupported};

/// For each lane of a result, its number among the lanes of all the sources. `None` leaves it undefined.
pub(super) type Mask = [Option<u32>];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rearrangement {
    Reverse,
    Extract,
    Insert,
    /// Whether the offset counts back from the end of the first vector.
    Splice {
        backward: bool,
    },
    Interleave,
    Deinterleave,
}

impl Translator<'_> {
    pub(super) fn shuffle_mask(&self, mask: Value) -> Vec<Option<u32>> {
        let lanes = self.scope.type_of(mask).lanes() as usize;
        let lane = |value: Value| self.scope.bits(value).map(|bits| bits as u32);
        match self.scope.constant(mask).map(|(constant, pool)| (constant.kind, pool)) {
            Some((ConstantKind::Zero, _)) => vec![Some(0); lanes],
            Some((ConstantKind::Splat(value), _)) => vec![lane(value); lanes],
            Some((ConstantKind::Aggregate(members), pool)) => {
                pool.operands[members.range()].iter().map(|&value| lane(value)).collect()
            }
            Some((ConstantKind::Data(bytes), pool)) => {
                pool.bytes[bytes.range()].as_chunks().0.iter().map(|&bytes| Some(u32::from_le_bytes(bytes))).collect()
            }
            _ => vec![None; lanes],
        }
    }

    pub(super) fn shuffle(&mut self, ty: Type, operands: &[Value]) -> Result<Parts> {
        let (from, mask) = (self.type_of(operands[0]), self.shuffle_mask(operands[2]));
        if let Some(field) = self.interleaved_field(ty, operands[0], &mask)? {
            return Ok(field);
        }
        let sources = [self.parts(operands[0])?, self.parts(operands[1])?];
        self.permute(from, &sources, &mask)
    }

    /// A vector of lanes from some others, which all have the type `from`.
    pub(super) fn permute(&mut self, from: Type, sources: &[Parts], mask: &Mask) -> Result<Parts> {
        let ty = Type::vector(from.element(), mask.len() as u32);
        let source_of = |index: u32| ((index / from.lanes()) as usize % sources.len(), index % from.lanes());
        let native = match (self.packed(from)?, self.packed(ty)?) {
            (Some(a), Some(b)) if a.element() == b.element() || self.is_simd(from)? && self.is_simd(ty)? => {
                Some((a, b)).filter(|_| self.target.supports(G_SHUFFLE_VECTOR, b))
            }
            _ => None,
        };
        let Some((source_part, part)) = native else {
            let part = self.packed(ty)?.filter(|&part| {
                part.element() == from.element() && self.packed(from).is_ok_and(|own| own == Some(part))
            });
            let (count, mut parts) = (part.map_or(ty.lanes(), Type::lanes), Parts::new());
            for lanes in mask.chunks(count as usize) {
                let first = (0..).zip(lanes).find_map(|(place, lane)| Some(lane.as_ref()?.wrapping_sub(place)));
                let follows = |first: u32| {
                    (0..).zip(lanes).all(|(place, lane)| lane.is_none_or(|lane| lane == first.wrapping_add(place)))
                };
                match (part, first.filter(|&first| first <= i32::MAX as u32 && follows(first)).map(source_of)) {
                    (Some(part), _) if first.is_none() => parts.push(self.undefined(part)),
                    // A whole register stays as it is.
                    (Some(_), Some((source, lane)))
                        if lane % count == 0 && lane + lanes.len() as u32 <= from.lanes() =>
                    {
                        parts.push(sources[source][(lane / count) as usize])
                    }
                    _ => {
                        let lanes = lanes.iter().map(|index| {
                            let (source, lane) = source_of(index.unwrap_or(0));
                            self.lane(from, &sources[source], lane)
                        });
                        let lanes = lanes.collect::<Result<Vec<_>>>()?;
                        parts.extend(self.build_vector(
                            if part.is_some() { Type::vector(from.element(), count) } else { ty },
                            &lanes,
                        )?);
                    }
                }
            }
            return Ok(parts);
        };
        // A short vector has wider lanes than a long one, and the lanes move at the narrower width.
        let lane =
            if source_part.element_bits() < part.element_bits() { source_part.element() } else { part.element() };
        let narrowed = |part: Type| if part.element() == lane { part } else { Type::vector(lane, 64 / lane.bits()) };
        let (source_part, moved_part) = (narrowed(source_part), narrowed(part));
        let sources: SmallVec<[Parts; 2]> =
            sources.iter().map(|parts| self.relayout(parts.clone(), from.lanes(), source_part, Extend::Any)).collect();
        let locate = |index: u32| {
            let (source, lane) = source_of(index);
            (sources[source][(lane / source_part.lanes()) as usize], lane % source_part.lanes())
        };
        let shuffle = |mask: &Mask| {
            self.shuffle_part(moved_part, &mask.iter().map(|index| index.map(locate)).collect::<SmallVec<[_; 16]>>())
        };
        let moved = mask.chunks(moved_part.lanes() as usize).map(shuffle).collect();
        Ok(self.relayout(moved, ty.lanes(), part, Extend::Sign))
    }

    /// One legal vector from lanes of others, which all have one type.
    pub(super) fn shuffle_part(&mut self, part: Type, lanes: &[Option<(Reg, u32)>]) -> Reg {
        let mut sources = SmallVec::<[Reg; 4]>::new();
        for &(reg, _) in lanes.iter().flatten() {
            if !sources.contains(&reg) && self.f.produced_by(reg, IMPLICIT_DEF).is_none() {
                sources.push(reg);
            }
        }
        let only_from = |sources: &[Reg]| -> SmallVec<[_; 16]> {
            lanes.iter().map(|lane| lane.filter(|lane| sources.contains(&lane.0))).collect()
        };
        let (first, second) = match sources[..] {
            [] => return self.undefined(part),
            [only] => (only, only),
            [first, second] => (first, second),
            _ => {
                let (front, back) = sources.split_at(sources.len().next_power_of_two() / 2);
                let halves = [front, back].map(|sources| self.shuffle_part(part, &only_from(sources)));
                let pick = |(place, lane): (u32, Option<(Reg, u32)>)| {
                    Some((halves[usize::from(back.contains(&lane?.0))], place))
                };
                return self
                    .shuffle_part(part, &(0..).zip(only_from(&sources)).map(pick).collect::<SmallVec<[_; 16]>>());
            }
        };
        let lanes = only_from(&sources);
        if let Some(whole) = self.target.simd().and_then(|_| self.whole_registers(part, &lanes, &sources)) {
            return whole;
        }
        let source_lanes = self.f.ty(first).lanes() as i32;
        let mask = (0..part.lanes() as usize).map(|index| match lanes.get(index).copied().flatten() {
            Some((reg, lane)) => lane as i32 + if reg == first { 0 } else { source_lanes },
            None => -1,
        });
        self.f.build_from(
            G_SHUFFLE_VECTOR,
            part,
            [first.into(), second.into()].into_iter().chain(mask.map(Operand::Imm)),
        )
    }

    /// A shuffle that only splats again, or moves vectors or their halves.
    fn whole_registers(&mut self, part: Type, lanes: &[Option<(Reg, u32)>], sources: &[Reg]) -> Option<Reg> {
        let (first, last, from) = (sources[0], sources[sources.len() - 1], self.f.ty(sources[0]));
        let follows = |source: &dyn Fn(u32) -> (Reg, u32)| {
            (0..).zip(lanes).all(|(place, lane)| lane.is_none_or(|lane| lane == source(place)))
        };
        if let Some(splat) = self.f.produced_by(first, G_SPLAT_VECTOR).filter(|_| first == last && part.lanes() > 1) {
            return Some(if from == part { first } else { self.f.convert(G_SPLAT_VECTOR, part, self.f.reg(splat, 1)) });
        }
        if from == part {
            return follows(&|place| (first, place)).then_some(first);
        }
        if from.lanes() > part.lanes() {
            let start = [0, part.lanes()].into_iter().find(|start| follows(&|place| (first, start + place)))?;
            return Some(self.half(first, start));
        }
        let is_pair = follows(&|place| (if place < from.lanes() { first } else { last }, place % from.lanes()));
        is_pair.then(|| self.joined(first, last))
    }

    pub(super) fn rearrange(&mut self, how: Rearrangement, result: Type, inputs: &[(Type, Parts)]) -> Result<Parts> {
        use Rearrangement::*;
        let (from, members) = (inputs[0].0, self.types().members(result));
        let (count, length) = (from.lanes(), result.lanes());
        let offset = inputs[inputs.len() - 1].1.first().and_then(|&last| self.f.constant_value(last));
        let offset = offset.and_then(|offset| i32::try_from(offset).ok()).map(i64::from);
        let mut sources: Vec<Parts> =
            inputs.iter().filter(|input| input.0 == from).map(|input| input.1.clone()).collect();
        let lanes =
            |length: u32, source: &dyn Fn(u32) -> u32| (0..length).map(|lane| Some(source(lane))).collect::<Vec<_>>();
        let within =
            |start: i64, length: u32, limit: u32| u32::try_from(start).ok().filter(|start| start + length <= limit);
        let is_alike = |ty: Type| ty.is_vector() && from.is_vector() && ty.element() == from.element();
        let mask = match (how, offset) {
            (Deinterleave, _) => {
                let (factor, field) =
                    (members.len() as u32, members.first().map_or(result, |&field| self.without_pointers(field)));
                if is_alike(field)
                    && field.lanes() * factor == count
                    && members.iter().all(|&other| other == members[0])
                {
                    let fields = (0..factor).map(|first| {
                        self.permute(from, &sources, &lanes(field.lanes(), &|lane| first + lane * factor))
                    });
                    return Ok(fields.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
                }
                None
            }
            _ if !is_alike(result) => None,
            (Reverse, _) => Some(lanes(count, &|lane| count - 1 - lane)),
            (Interleave, _) if sources.len() as u32 * count == length => {
                let factor = sources.len() as u32;
                Some(lanes(length, &|lane| lane % factor * count + lane / factor))
            }
            (Extract, Some(start)) => within(start, length, count).map(|start| lanes(length, &|lane| start + lane)),
            (Splice { backward }, Some(offset)) => {
                let start = if backward || offset < 0 { i64::from(count) - offset.abs() } else { offset };
                within(start, count, 2 * count).map(|start| lanes(count, &|lane| start + lane))
            }
            (Insert, Some(start)) if is_alike(inputs[1].0) => {
                let (short, parts) = &inputs[1];
                let padding: Vec<_> = (0..count).map(|lane| (lane < short.lanes()).then_some(lane)).collect();
                sources = vec![inputs[0].1.clone(), self.permute(*short, std::slice::from_ref(parts), &padding)?];
                let inserted = within(start, short.lanes(), count).map(|start| start..start + short.lanes());
                inserted.map(|range| {
                    lanes(count, &|lane| if range.contains(&lane) { count + lane - range.start } else { lane })
                })
            }
            _ => None,
        };
        match mask {
            Some(mask) => self.permute(from, &sources, &mask),
            None => {
                unsupported("rearranging lanes with these types, or at an offset that is not a constant within them,")
            }
        }
    }
}
