//! Comdats, variables, functions, aliases and ifuncs.

use std::borrow::Cow;

use super::attributes::supply_pointee;
use super::codes::{self, block, module as code, pick, unknown, value_name};
use super::outline::Outline;
use super::stream::{Fields, Record, bytes_of, locate};
use super::values::Slot;
use super::{Index, check_growth};
use crate::{
    Comdat, ComdatKind, CompoundKind, Constant, ConstantKind, Error, Function, Global, GlobalId, GlobalKind, Linkage,
    Module, Position, Result, ThreadLocal, Type, Value, Variable, Visibility,
};

/// Numbers the globals, which constants may then refer to. They are the first of the module's constants, in the order
/// of the file.
pub fn declare(outline: &Outline<'_>, module: &mut Module<'_>, index: &mut Index<'_>) -> Result<()> {
    let rank = |code: u32| match code {
        code::VARIABLE => 0,
        code::FUNCTION => 1,
        code::IFUNC => 3,
        _ => 2,
    };
    let mut next_ids = [0; 5];
    for (code, ..) in outline.globals.iter() {
        next_ids[rank(code) + 1..].iter_mut().for_each(|id| *id += 1);
    }
    for (code, mut fields, position) in outline.globals.iter() {
        let (pointee, ty) = read_name(outline, &mut fields)
            .and_then(|_| read_types(code, fields, module, index))
            .map_err(|error| locate(error, position))?;
        index.values.push(Slot { value: Value::module_constant(index.values.len()), ty, pointee });
        module.constants.constants.push(Constant { ty, kind: ConstantKind::Global(GlobalId(next_ids[rank(code)])) });
        next_ids[rank(code)] += 1;
    }
    Ok(())
}

/// The type of a global's contents and that of its address.
fn read_types(code: u32, mut fields: Fields<'_>, module: &Module<'_>, index: &Index<'_>) -> Result<(Type, Type)> {
    let entry = index.types.entry(fields.next()?)?;
    let space = match code {
        code::FUNCTION => {
            let signature = if entry.ty.is_pointer() { entry.pointee } else { entry.ty };
            let space = fields.0.get(15).copied().unwrap_or(module.layout.program_space.into());
            return Ok((signature, codes::pointer(space)?));
        }
        code::VARIABLE => Some(fields.next()?).filter(|bits| bits & 2 != 0).map(|bits| bits >> 2),
        code::OLD_ALIAS => None,
        _ => Some(fields.next()?),
    };
    match space {
        Some(space) => Ok((entry.ty, codes::pointer(space)?)),
        None if entry.pointee != Type::VOID => Ok((entry.pointee, entry.ty)),
        None => Err(Error::new("a global does not say what it holds")),
    }
}

fn read_name<'a>(outline: &Outline<'a>, fields: &mut Fields<'_>) -> Result<&'a [u8]> {
    let Some(table) = outline.string_table else { return Ok(&[]) };
    let (start, length) = (fields.next()? as usize, fields.next()? as usize);
    let name = table.get(start..).and_then(|rest| rest.get(..length));
    name.ok_or_else(|| Error::new("a name lies outside the string table"))
}

/// Reads the globals in full, once the constants are known. Returns the number of each defined function's type.
pub fn define<'a>(
    outline: &Outline<'a>,
    module: &mut Module<'a>,
    index: &Index<'a>,
    record: &mut Record,
) -> Result<Vec<u64>> {
    for (_, fields, position) in outline.comdats.iter() {
        module.comdats.push(read_comdat(outline, fields).map_err(|error| locate(error, position))?);
    }
    let ids: Vec<usize> = (module.constants.constants.iter().take(outline.globals.len()))
        .map(|constant| if let ConstantKind::Global(id) = constant.kind { id.0 as usize } else { 0 })
        .collect();
    let mut order = vec![0; ids.len()];
    ids.iter().enumerate().for_each(|(number, &id)| order[id] = number);

    module.globals.reserve_exact(order.len());
    let mut reader = GlobalReader { outline, module, index, signatures: Vec::new(), copied: 0 };
    for number in order {
        let (code, fields, position) = outline.globals.get(number);
        reader.read(code, fields, index.values[number]).map_err(|error| locate(error, position))?;
    }
    let signatures = reader.signatures;
    if signatures.len() != outline.bodies.len() {
        let message = format!("{} functions are defined, but {} have bodies", signatures.len(), outline.bodies.len());
        return Err(locate(Error::new(message), outline.stream.bytes.len() * 8));
    }
    if outline.string_table.is_some() {
        return Ok(signatures);
    }
    outline.for_each_record(block::VALUE_NAMES, record, |code, fields| {
        if let (value_name::VALUE, [number, name @ ..]) | (value_name::FUNCTION, [number, _, name @ ..]) =
            (code, fields)
        {
            module.globals[pick(&ids, *number, "global number")?].name = bytes_of(name).collect();
        }
        Ok(())
    })?;
    Ok(signatures)
}

fn read_comdat<'a>(outline: &Outline<'a>, mut fields: Fields<'_>) -> Result<Comdat<'a>> {
    use ComdatKind::*;
    let mut name = Cow::Borrowed(read_name(outline, &mut fields)?);
    let kind = pick(&[Any, Any, ExactMatch, Largest, NoDeduplicate, SameSize], fields.next()?, "comdat kind")?;
    if outline.string_table.is_none() {
        let length = fields.next()?;
        name = bytes_of(fields.take(length)?).collect();
    }
    Ok(Comdat { name, kind })
}

/// The fields that all kinds of global share, as they are stored.
#[derive(Default)]
struct Shared {
    linkage: u64,
    visibility: u64,
    dso_local: u64,
    unnamed_addr: u64,
    thread_local: u64,
    align: u64,
    section: u64,
    comdat: u64,
}

struct GlobalReader<'r, 'a> {
    outline: &'r Outline<'a>,
    module: &'r mut Module<'a>,
    index: &'r Index<'a>,
    signatures: Vec<u64>,
    /// How many parameters and bytes of names the globals so far have, which they may all share in the file.
    copied: usize,
}

impl GlobalReader<'_, '_> {
    fn read(&mut self, code: u32, mut fields: Fields<'_>, slot: Slot) -> Result<()> {
        use ThreadLocal::*;
        const MODELS: [Option<ThreadLocal>; 5] =
            [None, Some(GeneralDynamic), Some(LocalDynamic), Some(InitialExec), Some(LocalExec)];
        let name = read_name(self.outline, &mut fields)?;
        let (kind, shared) = match code {
            code::VARIABLE => self.variable(fields)?,
            code::FUNCTION => self.function(fields, slot.pointee)?,
            _ => self.indirect(code, fields)?,
        };
        let linkage = linkage(shared.linkage)?;
        let is_local = matches!(linkage, Linkage::Internal | Linkage::Private);
        let visibilities = [Visibility::Default, Visibility::Hidden, Visibility::Protected];
        let visibility = pick(&visibilities, if is_local { 0 } else { shared.visibility }, "visibility")?;
        let section = (shared.section.checked_sub(1))
            .map(|index| self.outline.sections.get(index as usize).ok_or_else(|| unknown("section", index)))
            .transpose()?;
        if shared.comdat > self.module.comdats.len() as u64 {
            return Err(unknown("comdat", shared.comdat));
        }
        self.copied += name.len() + section.map_or(0, Vec::len);
        check_growth(self.copied, self.outline.stream.bytes)?;
        self.module.globals.push(Global {
            name: Cow::Borrowed(name),
            kind,
            ty: slot.pointee,
            address_space: slot.ty.address_space(),
            linkage,
            visibility,
            dso_local: shared.dso_local == 1
                || is_local
                || visibility != Visibility::Default && linkage != Linkage::ExternWeak,
            unnamed_addr: shared.unnamed_addr == 1,
            thread_local: pick(&MODELS, shared.thread_local, "thread-local model")?,
            align: codes::alignment(shared.align)?,
            section: section.cloned().map(Cow::Owned),
            comdat: (shared.comdat as u32).checked_sub(1),
            position: Position::UNKNOWN,
        });
        Ok(())
    }

    fn constant(&self, id: u64) -> Result<Value> {
        Ok(pick(&self.index.values, id, "value number")?.value)
    }

    /// A constant whose number is stored plus one; zero stands for none.
    fn optional_constant(&self, field: u64) -> Result<Option<Value>> {
        field.checked_sub(1).map(|id| self.constant(id)).transpose()
    }

    fn variable(&self, mut fields: Fields<'_>) -> Result<(GlobalKind, Shared)> {
        let [_, bits, initializer, linkage, align, section] = fields.required()?;
        let [visibility, thread_local, unnamed_addr, external, _, comdat, list, dso_local] = fields.or_zeros();
        let variable = Variable {
            initializer: self.optional_constant(initializer)?,
            constant: bits & 1 != 0,
            externally_initialized: external != 0,
            attributes: self.index.attributes.get(list)?.function,
        };
        let shared = Shared { linkage, visibility, dso_local, unnamed_addr, thread_local, align, section, comdat };
        Ok((GlobalKind::Variable(variable), shared))
    }

    fn function(&mut self, mut fields: Fields<'_>, signature: Type) -> Result<(GlobalKind, Shared)> {
        let [type_id, convention, is_declaration, linkage, list, align, section, visibility] = fields.required()?;
        let [gc, unnamed_addr, prologue, _, comdat, prefix, personality, dso_local] = fields.or_zeros();
        let Some(CompoundKind::Function { .. }) = self.module.types().compound_kind(signature) else {
            return Err(Error::new("a function's type is not a signature"));
        };
        let count = self.module.types().members(signature).len() - 1;
        self.copied += count;
        let (list, all) = (self.index.attributes.get(list)?, &mut self.module.parameter_attributes);
        let parameters = self.index.attributes.expand(list, count, all);
        for (number, attributes) in all[parameters.range()].iter_mut().enumerate() {
            supply_pointee(attributes, self.index.types.member_pointee(type_id, number + 1));
        }
        let function = Function {
            convention: codes::convention(convention),
            attributes: list.function,
            result: list.result,
            parameters,
            personality: self.optional_constant(personality)?,
            prefix: self.optional_constant(prefix)?,
            prologue: self.optional_constant(prologue)?,
            has_gc: gc != 0,
            body: (is_declaration == 0).then_some(self.signatures.len() as u32),
        };
        self.signatures.extend(function.body.map(|_| type_id));
        let shared = Shared { linkage, visibility, dso_local, unnamed_addr, thread_local: 0, align, section, comdat };
        Ok((GlobalKind::Function(function), shared))
    }

    /// An alias or an ifunc.
    fn indirect(&self, code: u32, mut fields: Fields<'_>) -> Result<(GlobalKind, Shared)> {
        fields.take(if code == code::OLD_ALIAS { 1 } else { 2 })?;
        let target = self.constant(fields.next()?)?;
        if code == code::IFUNC {
            let [linkage, visibility, dso_local] = fields.or_zeros();
            let shared = Shared { linkage, visibility, dso_local, ..Shared::default() };
            return Ok((GlobalKind::IFunc { resolver: target }, shared));
        }
        let [linkage, visibility, _, thread_local, unnamed_addr, dso_local] = fields.or_zeros();
        let shared = Shared { linkage, visibility, dso_local, unnamed_addr, thread_local, ..Shared::default() };
        Ok((GlobalKind::Alias { aliasee: target }, shared))
    }
}

fn linkage(field: u64) -> Result<Linkage> {
    Ok(match field {
        0 | 5 | 6 | 15 => Linkage::External,
        1 | 4 | 16 | 18 => Linkage::Weak,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 | 13 | 14 => Linkage::Private,
        10 | 11 | 17 | 19 => Linkage::WeakOdr,
        12 => Linkage::AvailableExternally,
        _ => return Err(unknown("linkage", field)),
    })
}
