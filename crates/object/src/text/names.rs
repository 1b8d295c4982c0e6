//! How function bodies, on any thread, spell what they refer to.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::spelling;
use crate::{Binding, Cfi, Definition, Error, Object, Target};

/// The spelling of each symbol. A body's own labels are safe from all of them if they start with `.LBB` or `.LTMP`.
#[derive(Debug, Default)]
pub struct Names {
    text: Vec<u8>,
    entries: Vec<Entry>,
    /// The local symbols, by spelling.
    locals: FxHashMap<Box<[u8]>, u32>,
}

/// The flags only ever rise, so their final values do not depend on the order of the threads.
#[derive(Debug)]
struct Entry {
    start: usize,
    end: usize,
    canonical: u32,
    is_spelt: bool,
    is_used: AtomicBool,
    hides_library: AtomicBool,
}

impl Names {
    pub fn new(object: &Object<'_>) -> Self {
        let mut names = Self { entries: Vec::with_capacity(object.symbols.len()), ..Self::default() };
        for (index, symbol) in (0..).zip(&object.symbols) {
            let (name, start) = (&*symbol.name, names.text.len());
            let is_spelt = if symbol.binding == Binding::Private {
                // Capitals after `.L` are kept for generated labels.
                spelling::is_plain(name) && name.first().is_some_and(|first| !first.is_ascii_uppercase())
            } else {
                spelling::is_quotable(name) && !name.starts_with(b".L")
            };
            if !is_spelt {
                // A local symbol's name has no meaning. For any other, this is never written out.
                names.text.extend_from_slice(b".LSYM");
                spelling::unsigned(object.canonical(index).into(), &mut names.text);
            } else if symbol.binding == Binding::Private {
                symbol.write_name(&mut names.text);
            } else {
                spelling::name(name, &mut names.text);
            }
            if is_spelt && symbol.binding == Binding::Local {
                names.locals.insert(name.into(), index);
            }
            let (end, canonical) = (names.text.len(), object.canonical(index));
            names.entries.push(Entry {
                start,
                end,
                canonical,
                is_spelt,
                is_used: false.into(),
                hides_library: false.into(),
            });
        }
        names
    }

    /// Spells a target as the function with the symbol index `own_function` sees it. A function's body defines each
    /// of its address-taken labels by this spelling and a colon.
    pub fn write(&self, target: Target, own_function: u32, out: &mut Vec<u8>) {
        match target {
            Target::Symbol(index) => {
                let entry = &self.entries[self.entries[index as usize].canonical as usize];
                if !entry.is_used.load(Relaxed) {
                    entry.is_used.store(true, Relaxed);
                }
                out.extend_from_slice(&self.text[entry.start..entry.end]);
            }
            Target::Library(name) => {
                if let Some(&local) = self.locals.get(name.as_bytes()) {
                    self.entries[local as usize].hides_library.store(true, Relaxed);
                }
                spelling::name(name.as_bytes(), out);
            }
            Target::Pool => {
                out.extend_from_slice(b".LPOOL");
                spelling::unsigned(own_function.into(), out);
            }
            Target::Label { function, label } => {
                out.extend_from_slice(b".LADDR");
                spelling::unsigned(function.into(), out);
                out.push(b'_');
                spelling::unsigned(label.into(), out);
            }
        }
    }

    /// Whether the symbol is defined or has been written.
    pub(super) fn appears(&self, object: &Object<'_>, index: u32) -> bool {
        match object.symbol(index).definition {
            Definition::Undefined => self.entries[index as usize].is_used.load(Relaxed),
            Definition::Same(_) => false,
            _ => true,
        }
    }

    /// Checks that a symbol's spelling means that symbol, once all bodies are written.
    pub(super) fn check(&self, object: &Object<'_>, index: u32) -> Result<(), Error> {
        let entry = &self.entries[index as usize];
        if !entry.is_spelt && !object.symbol(index).is_local() {
            return Err(Error::new(index, "assembly text cannot spell this name; use -filetype=obj"));
        }
        if entry.hides_library.load(Relaxed) {
            let message = "in assembly text, this local name hides a library routine that is needed; use -filetype=obj";
            return Err(Error::new(index, message));
        }
        Ok(())
    }
}

impl Cfi {
    /// Appends the directive as a line.
    pub fn write(self, out: &mut Vec<u8>) {
        let (directive, register, offset) = match self {
            Self::DefCfa { register, offset } => ("def_cfa ", Some(register), Some(offset as i64)),
            Self::Offset { register, offset } => ("offset ", Some(register), Some(offset.into())),
            Self::Restore { register } => ("restore ", Some(register), None),
            Self::Escape(byte) => ("escape ", Some(byte.into()), None),
            Self::ToggleSigned => ("negate_ra_state", None, None),
            Self::SignalFrame => ("signal_frame", None, None),
            Self::RememberState => ("remember_state", None, None),
            Self::RestoreState => ("restore_state", None, None),
        };
        out.extend_from_slice(b"\t.cfi_");
        out.extend_from_slice(directive.as_bytes());
        if let Some(register) = register {
            spelling::unsigned(register.into(), out);
        }
        if let Some(offset) = offset {
            out.extend_from_slice(b", ");
            spelling::signed(offset, out);
        }
        out.push(b'\n');
    }
}
