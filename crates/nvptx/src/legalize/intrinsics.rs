//! Matches a module's intrinsics against the table, once, and lowers the calls to them.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tercet_codegen::{Parts, Passed, TargetIntrinsic, Translator, is_type_suffix, unsupported};
use tercet_ir::{Access, Error, Flags, Module, Op, Ordering, Result, SyncScope, Type, Types};
use tercet_mir::generic::G_GLOBAL_VALUE;
use tercet_mir::{Memory, Operand, SymbolUse};
use tercet_object::Target;

use super::families;
use super::inline_asm::{Operands, from_register, result_register, to_register};
use super::intrinsic_table::{Kind, NVVM, SHARED};
use crate::instructions::{INTRINSIC, PARAMETER, PURE_INTRINSIC, SYMBOL};
use crate::subtarget::{Since, Subtarget};
use crate::{image, space};

/// An intrinsic that the module declares.
struct Declared {
    name: String,
    variants: Variants,
    /// Whether the variants are those for `float`, and are applied to each lane of another type.
    by_lanes: bool,
}

/// A row of the table with its choices filled in, or a member of a family.
pub struct Variant {
    pub signature: Cow<'static, str>,
    pub text: String,
    pub kind: Kind,
    pub since: Since,
}

pub type Variants = SmallVec<[Variant; 1]>;

pub struct Intrinsics {
    declared: Vec<Declared>,
    numbers: FxHashMap<String, u16>,
}

/// Whether a name is the pattern followed by type suffixes. `choices` receives how the text spells each choice.
fn matches(pattern: &'static str, name: &str, choices: &mut Vec<&'static str>) -> bool {
    let Some((literal, rest)) = pattern.split_once('{') else {
        let suffixes = name.strip_prefix(pattern).map(|suffixes| suffixes.split('.'));
        return suffixes.is_some_and(|mut parts| parts.next() == Some("") && parts.all(is_type_suffix));
    };
    let (Some(name), Some((options, rest))) = (name.strip_prefix(literal), rest.split_once('}')) else { return false };
    options.split(',').any(|option| {
        let (own, spelling) = option.split_once('=').unwrap_or((option, option));
        choices.push(spelling);
        let fits = name.strip_prefix(own).is_some_and(|name| matches(rest, name, choices));
        choices.truncate(choices.len() - usize::from(!fits));
        fits
    })
}

fn fill_in(text: &str, choices: &[&str]) -> String {
    let mut pieces = text.split('@');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        // `$@` belongs to the template.
        if filled.ends_with('$') {
            filled.extend(["@", piece]);
        } else {
            filled.extend([choices[usize::from(piece.as_bytes()[0] - b'1')], &piece[1..]]);
        }
    }
    filled
}

fn variants(name: &str) -> Variants {
    let (table, stem) = name.strip_prefix("nvvm.").map_or((SHARED, name), |stem| (NVVM, stem));
    let mut choices = Vec::new();
    let may_match = |pattern: &str| {
        pattern.bytes().zip(stem.bytes()).find(|(own, given)| own != given).is_none_or(|(own, _)| own == b'{')
    };
    let rows = table.iter().filter(|row| may_match(row.name)).filter_map(|row| {
        choices.clear();
        let text = matches(row.name, stem, &mut choices).then(|| fill_in(row.text, &choices))?;
        Some(Variant { signature: row.signature.into(), text, kind: row.kind, since: row.since })
    });
    (stem != name).then(|| families::variants(stem)).flatten().unwrap_or_else(|| rows.collect())
}

/// For a name such as `exp2.v2f16`, `exp2.f32`.
fn float_counterpart(name: &str) -> Option<String> {
    let (stem, ty) = name.split_once('.')?;
    let element = ty.trim_start_matches(|letter: char| letter == 'v' || letter.is_ascii_digit());
    (matches!(element, "f16" | "bf16" | "f32") && ty != "f32").then(|| format!("{stem}.f32"))
}

fn fits(t: &Translator<'_>, signature: &str, results: &[Type], arguments: &[Passed]) -> bool {
    let (outputs, inputs) = signature.split_once(':').unwrap_or_default();
    let constant = |argument: &Passed| {
        argument.parts.first().filter(|_| argument.ty.is_int()).and_then(|&part| t.f.constant_value(part))
    };
    let results = results.iter().map(|&ty| (ty, None));
    let typed = results.clone().chain(arguments.iter().map(|argument| (argument.ty, constant(argument))));
    let mut main = None;
    let mut fits = |letter: u8, ty: Type, constant: Option<i64>| {
        let is_alike = !letter.is_ascii_uppercase() || *main.get_or_insert(ty) == ty;
        is_alike
            && match letter {
                b'b' => ty == Type::I1,
                b'h' => ty == Type::I16,
                b'r' | b'k' => ty == Type::I32,
                b'l' | b't' => ty == Type::I64,
                b'f' => ty == Type::FLOAT,
                b'd' => ty == Type::DOUBLE,
                b'w' => t.types().layout.bits(ty) == Some(32),
                b'F' => matches!(ty, Type::FLOAT | Type::DOUBLE),
                b'H' => ty.element() == Type::HALF && ty.lanes() <= 2,
                b'B' => ty.element() == Type::BFLOAT && ty.lanes() <= 2,
                b'I' => matches!(ty, Type::I16 | Type::I32 | Type::I64),
                b'p' => ty.is_pointer() && space::suffix(ty.address_space()).is_some(),
                b'n' => constant.is_some(),
                b'0'..=b'2' => constant == Some((letter - b'0').into()),
                b'q' => ty == Type::int(128),
                b'v' => ty == Type::vector(Type::FLOAT, 4),
                _ => true,
            }
    };
    outputs.len() == results.len()
        && inputs.len() == arguments.len()
        && outputs.bytes().chain(inputs.bytes()).zip(typed).all(|(letter, (ty, known))| fits(letter, ty, known))
}

/// The members of a struct, or else the type itself.
fn results_of<'a>(types: Types<'a>, ty: &'a Type) -> &'a [Type] {
    match *ty {
        Type::VOID => &[],
        _ if matches!(types.compound_kind(*ty), Some(tercet_ir::CompoundKind::Struct { .. })) => types.members(*ty),
        _ => std::slice::from_ref(ty),
    }
}

fn check_availability(t: &Translator<'_>, subtarget: &Subtarget, row: &Variant, name: &str) -> Result<()> {
    subtarget.require(row.since, format_args!("llvm.{name}"))?;
    let may_approximate = || {
        t.scope.body.insts[t.f.source as usize].flags.contains(Flags::AFN)
            || t.scope.module.attributes(t.header).get("unsafe-fp-math") == Some("true")
    };
    let fault = match row.kind {
        Kind::Only(processors) if !subtarget.is_variant_of(processors) => {
            let names: Vec<_> = processors.iter().map(|sm| format!("sm_{sm}a")).collect();
            format!("needs {}, but -mcpu is {}", names.join(" or "), subtarget.name)
        }
        Kind::Lockstep if subtarget.has(Since(70, 64)) => "is gone from sm_70 on; use its `sync` form".to_owned(),
        Kind::Approximate if !may_approximate() => {
            "has only an approximation in PTX; allow that with `afn`, or call libdevice".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Error::new(format!("llvm.{name} {fault}")))
}

impl Intrinsics {
    pub fn new(module: &Module<'_>) -> Self {
        let mut intrinsics = Self { declared: Vec::new(), numbers: FxHashMap::default() };
        let names = module.globals.iter().filter_map(|global| str::from_utf8(global.name.strip_prefix(b"llvm.")?).ok());
        for name in names {
            let for_float = float_counterpart(name);
            let (variants, by_lanes) = (variants(for_float.as_deref().unwrap_or(name)), for_float.is_some());
            if let Ok(number) = u16::try_from(intrinsics.declared.len())
                && !variants.is_empty()
            {
                intrinsics.numbers.insert(name.to_owned(), number);
                intrinsics.declared.push(Declared { name: name.to_owned(), variants, by_lanes });
            }
        }
        intrinsics
    }

    /// The rows have signatures of their own, which [`Self::lower`] checks.
    pub fn find(&self, name: &str) -> Option<TargetIntrinsic> {
        self.numbers.get(name).map(|&number| TargetIntrinsic { number, signature: "?*" })
    }

    /// The template that the last operand of an [`INTRINSIC`] stands for.
    pub fn template(&self, operand: Operand) -> &str {
        let code = operand.imm() as usize;
        &self.declared[code >> 8].variants[code & 255].text
    }

    pub fn lower(
        &self,
        t: &mut Translator<'_>,
        subtarget: &Subtarget,
        number: u16,
        result: Type,
        arguments: &[Passed],
    ) -> Result<Parts> {
        let (lane, by_lanes) = (result.element(), self.declared[usize::from(number)].by_lanes);
        if !by_lanes
            || !matches!(lane, Type::HALF | Type::BFLOAT | Type::FLOAT)
            || !matches!(arguments, [only] if only.ty == result)
        {
            return self.lower_whole(t, subtarget, number, result, arguments);
        }
        let convert = |t: &mut Translator<'_>, op, from, to, value: &[_]| {
            if from == to { Ok(Parts::from_slice(value)) } else { t.converted(op, from, to, value) }
        };
        t.map_lanes(result, arguments, |t, value| {
            let parts = convert(t, Op::FpExt, lane, Type::FLOAT, value)?;
            let argument = Passed { ty: Type::FLOAT, attributes: Default::default(), parts };
            let outcome = self.lower_whole(t, subtarget, number, Type::FLOAT, &[argument])?;
            convert(t, Op::FpTrunc, Type::FLOAT, lane, &outcome)
        })
    }

    fn lower_whole(
        &self,
        t: &mut Translator<'_>,
        subtarget: &Subtarget,
        number: u16,
        result: Type,
        arguments: &[Passed],
    ) -> Result<Parts> {
        let Declared { name, variants, .. } = &self.declared[usize::from(number)];
        let results = results_of(t.types(), &result);
        let Some(variant) = variants.iter().position(|row| fits(t, &row.signature, results, arguments)) else {
            return Err(Error::new(format!("the operands of llvm.{name} have the wrong types")));
        };
        let row = &variants[variant];
        check_availability(t, subtarget, row, name)?;
        let memory = |access| Memory { space: arguments[0].ty.address_space(), access, ..Memory::plain(0, 0) };
        match row.kind {
            Kind::SpaceCast => {
                let (from, to) = (arguments[0].ty.address_space(), result.address_space());
                Ok(Parts::from_slice(&[t.cast_space(arguments[0].parts[0], from, to)]))
            }
            Kind::Handle => {
                let symbol = t.f.produced_by(arguments[0].parts[0], G_GLOBAL_VALUE).map(|inst| t.f.operand(inst, 1));
                let is_image = |&symbol: &Operand| match t.f.symbol(symbol) {
                    Some(SymbolUse { target: Target::Symbol(index), offset: 0 }) => {
                        image::of_variable(t.scope.module, index).is_some()
                    }
                    _ => false,
                };
                let Some(symbol) = symbol.filter(is_image) else {
                    return Err(Error::new(format!(
                        "llvm.{name} needs a variable that is annotated as a texture or a surface"
                    )));
                };
                Ok(Parts::from_slice(&[t.f.build(SYMBOL, Type::I64, &[symbol])]))
            }
            Kind::ReadOnlyLoad => {
                let align = t.f.constant_value(arguments[1].parts[0]).unwrap_or(0).max(1).trailing_zeros() as u8;
                let memory = memory(Access { align, ..Access::default() });
                if !matches!(memory.space, space::GENERIC | space::GLOBAL) {
                    return unsupported(format_args!("llvm.{name} in address space {}", memory.space));
                }
                let address = t.cast_space(arguments[0].parts[0], memory.space, space::GLOBAL);
                t.load(result, address, Memory { space: space::GLOBAL, ..memory }, Flags::INVARIANT)
            }
            Kind::Atomic(operation) => {
                let scope = match row.text.as_str() {
                    "cta" => SyncScope::Block,
                    "gpu" => SyncScope::Device,
                    _ => SyncScope::System,
                };
                let align = (result.bits() / 8).trailing_zeros() as u8;
                let memory = memory(Access { align, ordering: Ordering::Monotonic, scope });
                let (address, value) = (arguments[0].parts[0], &arguments[1].parts);
                match operation {
                    Some(operation) => t.atomic_update(operation, result, address, memory, value),
                    None => {
                        t.compare_exchange(result, address, memory, value[0], arguments[2].parts[0]).map(|mut pair| {
                            pair.truncate(1);
                            pair
                        })
                    }
                }
            }
            _ => statement(t, row, (u32::from(number) << 8 | variant as u32).into(), results, arguments),
        }
    }
}

/// After the arguments come the address space of the first pointer, for templates that name it, and `code`.
fn statement(
    t: &mut Translator<'_>,
    row: &Variant,
    code: Operand,
    results: &[Type],
    arguments: &[Passed],
) -> Result<Parts> {
    let mut operands = Operands::new();
    for &ty in results {
        let ty = t.without_pointers(ty);
        operands.push(Operand::def(result_register(t, ty, ty.bits())?));
    }
    for (argument, letter) in arguments.iter().zip(row.signature.bytes().skip(results.len() + 1)) {
        if matches!(letter, b'q' | b'v') {
            operands.extend(argument.parts.iter().map(|&part| Operand::from(part)));
            continue;
        }
        operands.push(match (letter, t.f.constant_value(argument.parts[0]), t.f.producer(argument.parts[0])) {
            // No row takes a negative `i16`, but one takes a mask.
            (b'n', Some(value), _) if argument.ty == Type::I16 => t.f.immediate(value & 0xffff),
            (b'k' | b'n' | b'0'..=b'2', Some(value), _) => t.f.immediate(value),
            (b't', _, (SYMBOL | PARAMETER, name)) => t.f.operand(name, 1),
            _ => to_register(t, argument.ty, &argument.parts, t.without_pointers(argument.ty).bits())?.into(),
        });
    }
    let pointer = arguments.iter().find(|argument| argument.ty.is_pointer());
    operands.extend([pointer.map_or(0, |pointer| pointer.ty.address_space()).into(), code]);
    t.f.emit(if matches!(row.kind, Kind::Pure | Kind::Approximate) { PURE_INTRINSIC } else { INTRINSIC }, &operands);
    let mut parts = Parts::new();
    for (&ty, operand) in results.iter().zip(&operands) {
        parts.extend(from_register(t, t.without_pointers(ty), operand.reg())?);
    }
    Ok(parts)
}
