//! The `llvm.aarch64.neon.*` intrinsics, which become their instructions as they are translated.

use smallvec::{SmallVec, smallvec};
use tercet_aarch64_isa::op::*;
use tercet_codegen::{Parts, Passed, TargetIntrinsic, Translator, unsupported};
use tercet_ir::{Error, Result, Type};
use tercet_mir::generic::{REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Function, Opcode, Operand, Reg, Role, ops};

use crate::machine::list_class;
use crate::select::{Family, arrangement};

#[derive(Clone, Copy)]
enum Form {
    /// Two vectors in and one out.
    Binary(Family),
    /// Shifts the second vector into the first: to the left, or to the right.
    Insert(Family, bool),
    /// For each arrangement, the instruction that loads this many vectors.
    Load(&'static [Opcode; 7], usize),
    Store(&'static [Opcode; 7], usize),
    /// The instructions for 8 and 16 indices, and the length of the table.
    Lookup([Opcode; 2], usize),
}

use Form::*;

const ROWS: &[(&str, Form)] = &[
    ("smax", Binary(Family::up_to_words(SMAXv8i8))),
    ("smin", Binary(Family::up_to_words(SMINv8i8))),
    ("umax", Binary(Family::up_to_words(UMAXv8i8))),
    ("umin", Binary(Family::up_to_words(UMINv8i8))),
    ("smaxp", Binary(Family::up_to_words(SMAXPv8i8))),
    ("sminp", Binary(Family::up_to_words(SMINPv8i8))),
    ("umaxp", Binary(Family::up_to_words(UMAXPv8i8))),
    ("uminp", Binary(Family::up_to_words(UMINPv8i8))),
    ("shadd", Binary(Family::up_to_words(SHADDv8i8))),
    ("uhadd", Binary(Family::up_to_words(UHADDv8i8))),
    ("srhadd", Binary(Family::up_to_words(SRHADDv8i8))),
    ("urhadd", Binary(Family::up_to_words(URHADDv8i8))),
    ("shsub", Binary(Family::up_to_words(SHSUBv8i8))),
    ("uhsub", Binary(Family::up_to_words(UHSUBv8i8))),
    ("sabd", Binary(Family::up_to_words(SABDv8i8))),
    ("uabd", Binary(Family::up_to_words(UABDv8i8))),
    ("addp", Binary(Family::vectors(ADDPv8i8))),
    ("sqadd", Binary(Family::vectors(SQADDv8i8))),
    ("uqadd", Binary(Family::vectors(UQADDv8i8))),
    ("sqsub", Binary(Family::vectors(SQSUBv8i8))),
    ("uqsub", Binary(Family::vectors(UQSUBv8i8))),
    ("sqdmulh", Binary(Family::halves_and_words(SQDMULHv4i16))),
    ("sqrdmulh", Binary(Family::halves_and_words(SQRDMULHv4i16))),
    ("vsli", Insert(Family::all(SLIv8i8_shift), true)),
    ("vsri", Insert(Family::all(SRIv8i8_shift), false)),
    ("ld2", Load(&[LD2Twov8b, LD2Twov16b, LD2Twov4h, LD2Twov8h, LD2Twov2s, LD2Twov4s, LD2Twov2d], 2)),
    ("ld3", Load(&[LD3Threev8b, LD3Threev16b, LD3Threev4h, LD3Threev8h, LD3Threev2s, LD3Threev4s, LD3Threev2d], 3)),
    ("ld4", Load(&[LD4Fourv8b, LD4Fourv16b, LD4Fourv4h, LD4Fourv8h, LD4Fourv2s, LD4Fourv4s, LD4Fourv2d], 4)),
    ("st2", Store(&[ST2Twov8b, ST2Twov16b, ST2Twov4h, ST2Twov8h, ST2Twov2s, ST2Twov4s, ST2Twov2d], 2)),
    ("st3", Store(&[ST3Threev8b, ST3Threev16b, ST3Threev4h, ST3Threev8h, ST3Threev2s, ST3Threev4s, ST3Threev2d], 3)),
    ("st4", Store(&[ST4Fourv8b, ST4Fourv16b, ST4Fourv4h, ST4Fourv8h, ST4Fourv2s, ST4Fourv4s, ST4Fourv2d], 4)),
    ("tbl1", Lookup([TBLv8i8One, TBLv16i8One], 1)),
    ("tbl2", Lookup([TBLv8i8Two, TBLv16i8Two], 2)),
    ("tbl3", Lookup([TBLv8i8Three, TBLv16i8Three], 3)),
    ("tbl4", Lookup([TBLv8i8Four, TBLv16i8Four], 4)),
];

pub fn find(name: &str) -> Option<TargetIntrinsic> {
    let number = ROWS.iter().position(|row| row.0 == name)?;
    let signature = match ROWS[number].1 {
        Binary(_) => "III",
        Insert(..) => "IIIc",
        Load(..) => "?p",
        Store(_, count) => ["vVVp", "vVVVp", "vVVVVp"][count - 2],
        Lookup(_, count) => ["V?V", "V??V", "V???V", "V????V"][count - 1],
    };
    Some(TargetIntrinsic { number: number as u16, signature })
}

/// Some vectors of one type, in consecutive registers.
pub fn list_of(f: &mut Function, vectors: &[Reg]) -> Reg {
    let [first, _, ..] = *vectors else { return vectors[0] };
    let list = f.build_from(REG_SEQUENCE, f.ty(first), vectors.iter().map(|&vector| vector.into()));
    f.set_class(list, list_class(f.ty(first), vectors.len()));
    list
}

pub fn lower(t: &mut Translator<'_>, number: u16, result: Type, arguments: &[Passed]) -> Result<Parts> {
    let (name, form) = ROWS[usize::from(number)];
    let given = match form {
        Load(..) => t.types().members(result).first().copied().unwrap_or(result),
        Store(..) => arguments[0].ty,
        _ => result,
    };
    let ty = t.without_pointers(given);
    let refuse = || unsupported(format_args!("llvm.aarch64.neon.{name} at the type {}", t.types().name(given)));
    if !ty.is_vector() || t.shape(ty)? != (ty, 1) || arguments.iter().any(|argument| argument.parts.len() != 1) {
        return refuse();
    }
    let inputs: SmallVec<[Reg; 5]> = arguments.iter().map(|argument| argument.parts[0]).collect();
    let opcode = match form {
        Binary(family) | Insert(family, _) => family.at(ty),
        Load(opcodes, count) => opcodes
            .get(arrangement(ty))
            .copied()
            .filter(|_| t.part_types(result).is_ok_and(|types| types[..] == [ty; 4][..count])),
        Store(opcodes, _) => opcodes.get(arrangement(ty)).copied(),
        Lookup(opcodes, count) => {
            let is_table = |argument: &Passed| argument.ty == Type::vector(Type::I8, 16);
            opcodes.get(arrangement(ty)).copied().filter(|_| arguments[..count].iter().all(is_table))
        }
    };
    let Some(opcode) = opcode else { return refuse() };
    Ok(match form {
        Binary(_) => smallvec![t.f.build(opcode, ty, ops![inputs[0], inputs[1]])],
        Insert(_, left) => {
            let amount = t.f.constant_value(inputs[2]).unwrap_or(-1);
            if !(0..ty.element_bits().into()).contains(&amount.saturating_sub((!left).into())) {
                return Err(Error::new(format!("llvm.aarch64.neon.{name} cannot shift {ty} by {amount}")));
            }
            let merged = t.f.new_reg(ty);
            t.f.emit(
                opcode,
                ops![
                    Operand::with_role(merged, Role::DEF | Role::TIED),
                    Operand::with_role(inputs[0], Role::TIED),
                    inputs[1],
                    amount as i32
                ],
            );
            smallvec![merged]
        }
        Load(_, count) => {
            let list = t.f.build(opcode, ty, ops![inputs[0]]);
            t.f.set_class(list, list_class(ty, count));
            let vectors: Parts = (0..count).map(|_| t.f.new_reg(ty)).collect();
            let operands: SmallVec<[Operand; 5]> =
                vectors.iter().map(|&vector| Operand::def(vector)).chain([list.into()]).collect();
            t.f.emit(REG_SPLIT, &operands);
            vectors
        }
        Store(_, count) => {
            let list = list_of(t.f, &inputs[..count]);
            t.f.emit(opcode, ops![list, inputs[count]]);
            Parts::new()
        }
        Lookup(_, count) => {
            let table = list_of(t.f, &inputs[..count]);
            smallvec![t.f.build(opcode, ty, ops![table, inputs[count]])]
        }
    })
}
