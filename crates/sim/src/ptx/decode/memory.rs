//! Loads, stores, atomics, address conversions and the stack.

use super::float::{Mode, extreme, is_arithmetic};
use super::names::Binding;
use super::{Decoded, Decoder};
use crate::float::F32;
use crate::ptx::code::{Access, Atomic, Combine, FRAME_BASE, Operation, Source};
use crate::ptx::syntax::{Operand, Space, Value};
use crate::ptx::types::{Kind, PREDICATE, Type, ones};

const SCOPES: &[&str] = &["cta", "cluster", "gpu", "sys"];
const ORDERINGS: &[&str] = &["volatile", "relaxed", "acquire", "release", "acq_rel", "sc"];
const CACHE_OPERATORS: &[&str] = &["weak", "mmio", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"];

fn integer_update(name: &str, ty: Type) -> Combine {
    match name {
        "add" => Box::new(|old, value, _| old.wrapping_add(value)),
        "and" => Box::new(|old, value, _| old & value),
        "or" => Box::new(|old, value, _| old | value),
        "xor" => Box::new(|old, value, _| old ^ value),
        "inc" => Box::new(|old, limit, _| if old >= limit { 0 } else { old + 1 }),
        "dec" => Box::new(|old, limit, _| if old == 0 || old > limit { limit } else { old - 1 }),
        "min" => Box::new(move |old, value, _| ty.value(old).min(ty.value(value)) as u64),
        "max" => Box::new(move |old, value, _| ty.value(old).max(ty.value(value)) as u64),
        _ => Box::new(|_, value, _| value),
    }
}

fn float_update(name: &str, ty: Type) -> Decoded<Combine> {
    let format = ty.format().filter(|_| is_arithmetic(ty) && matches!(name, "add" | "min" | "max"));
    let format = format.ok_or("unknown instruction: this atomic operation does not exist for its type")?;
    let (adds, greater) = (name == "add", name == "max");
    Ok(Box::new(move |old, value, space| {
        let mode = Mode { flushes: format == F32 && space == Space::Global, ..Mode::plain(format) };
        ty.each([old, value], |inputs| {
            let [a, b] = inputs.map(|bits| mode.read(bits));
            mode.write(if adds { format.add(a, b, mode.rounding) } else { extreme(greater, a, b) })
        })
    }))
}

impl Decoder<'_, '_> {
    /// Takes the modifiers that order or cache an access, and gives whether it is a strong one. They change
    /// nothing else, since accesses happen one at a time.
    pub(super) fn ordering(&mut self) -> bool {
        if self.modifiers.take("L2::cache_hint") {
            self.operands.split_off_last();
        }
        self.modifiers.discard(|word| {
            SCOPES.contains(&word)
                || CACHE_OPERATORS.contains(&word)
                || word.starts_with("L1::")
                || word.starts_with("L2::")
        });
        self.modifiers.one_of(ORDERINGS).is_some()
    }

    /// Takes the modifiers that say what is accessed: the space, the element and their count.
    fn shape(&mut self) -> Decoded<(Space, Type, usize)> {
        let (space, (element, count)) = (self.modifiers.space(), self.vector_type()?);
        if element == PREDICATE {
            Err("a predicate cannot be kept in memory".into())
        } else {
            Ok((space, element, count))
        }
    }

    pub(super) fn access(&mut self, space: Space, element: Type, count: usize) -> Decoded<Access> {
        let &Operand::Address(value) = self.operand()? else { return Err("expected an address in brackets".into()) };
        let layout = self.linker.layout;
        let mut access =
            Access { space, base: Source::Register(FRAME_BASE), offset: 0, address_mask: u64::MAX, element, count };
        let Value::Name { name, offset, generic: false } = value else {
            return Ok(Access {
                base: self.source_of(value, Type::scalar(Kind::Bits, layout.address_bits))?,
                ..access
            });
        };
        // llc widens a load from the end of a parameter into its padding.
        let may_be_widened = self.opcode == "ld" && space == Space::Parameter;
        let checked_bytes = if may_be_widened { 1 } else { element.bytes() * count as u64 };
        let (home, start) = match self.binding(name)? {
            Binding::Register(register) if register.bits >= 32 && register.count == 1 => {
                return Ok(Access {
                    base: Source::Register(register.first),
                    offset,
                    address_mask: ones(register.bits),
                    ..access
                });
            }
            Binding::Register(_) => return Err(format!("`{name}` cannot hold an address")),
            Binding::Frame { size: Some(size), .. } if offset >= size || offset + checked_bytes > size => {
                return Err(format!("out of bounds: offset {} of `{name}`, which has {size} bytes", offset as i64));
            }
            Binding::Frame { space, offset, .. } => (space, offset),
            Binding::Placed(placed) => {
                access.base = self.linker.constant(0);
                (placed.space, placed.address)
            }
        };
        if space != home && space != Space::Generic {
            return Err(format!("`{name}` is in {} memory, not in {} memory", home.name(), space.name()));
        }
        Ok(Access { space: home, offset: start.wrapping_add(offset), ..access })
    }

    pub(super) fn load(&mut self) -> Decoded {
        self.wide_registers = true;
        let (polls, (space, element, count)) = (self.ordering(), self.shape()?);
        let results = self.vector_destination(element, count)?;
        Ok(Operation::Load { access: self.access(space, element, count)?, results, polls })
    }

    pub(super) fn store(&mut self) -> Decoded {
        if self.modifiers.one_of(&["async", "bulk"]).is_some() {
            return Err("asynchronous and bulk stores are not supported".into());
        }
        self.wide_registers = true;
        self.ordering();
        let (space, element, count) = self.shape()?;
        Ok(Operation::Store {
            access: self.access(space, element, count)?,
            values: self.vector_source(element, count)?,
        })
    }

    pub(super) fn atomic(&mut self) -> Decoded {
        self.ordering();
        self.modifiers.take("noftz");
        let (space, element, count) = self.shape()?;
        let name = self.modifiers.one_of(&["add", "and", "or", "xor", "inc", "dec", "min", "max", "exch", "cas"]);
        let name = name.ok_or("unknown instruction: its atomic operation is missing or not supported")?;
        let combine =
            if element.format().is_some() { float_update(name, element)? } else { integer_update(name, element) };
        let results = if self.opcode == "atom" { self.vector_destination(element, count)? } else { Vec::new() };
        let access = self.access(space, element, count)?;
        let expected = if name == "cas" { self.vector_source(element, count)? } else { Vec::new() };
        let operands = self.vector_source(element, count)?;
        Ok(Operation::Atomic(Box::new(Atomic { access, results, operands, expected, combine })))
    }

    /// Fences, prefetches and pauses have no effect on a machine with no caches and no time.
    pub(super) fn hint(&mut self) -> Decoded {
        self.ordering();
        self.modifiers.discard(|word| {
            Space::parse(word).is_some()
                || ["gl", "proxy", "alias", "async", "L1", "L2", "u32", "mask", "mbarrier_init"].contains(&word)
        });
        self.operands.split_off_first();
        Ok(Operation::Nothing)
    }

    pub(super) fn address_space(&mut self) -> Decoded {
        let (layout, space) = (self.linker.layout, self.modifiers.space());
        if space == Space::Generic {
            return Err("unknown instruction: it needs a state space".into());
        }
        if self.opcode == "isspacep" {
            let ty = Type::scalar(Kind::Bits, layout.address_bits);
            return self.compute(PREDICATE, [ty], move |[address]| {
                let found = layout.resolve(address).0;
                // A GPU keeps a kernel's parameters inside the global window.
                (found == space || (found, space) == (Space::Parameter, Space::Global)).into()
            });
        }
        let (ty, window) = (self.modifiers.integer_type()?, layout.window(space));
        let change = if self.modifiers.take("to") { window.wrapping_neg() } else { window };
        self.compute(ty, [ty], move |[address]| address.wrapping_add(change))
    }

    pub(super) fn stack(&mut self) -> Decoded {
        let ty = self.modifiers.integer_type()?;
        Ok(match self.opcode {
            "stacksave" => Operation::SaveStack(self.destination(ty)?),
            "stackrestore" => Operation::RestoreStack(self.source(ty)?),
            _ => {
                let (result, size) = (self.destination(ty)?, self.source(ty)?);
                let align = if self.operands.is_empty() { 8 } else { self.immediate()? };
                if !align.is_power_of_two() && align != 0 {
                    return Err("the alignment must be a power of two".into());
                }
                Operation::Allocate { result, size, align: align.max(8) }
            }
        })
    }
}
