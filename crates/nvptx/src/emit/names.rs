//! The names of globals. PTX cannot quote a name, so one that it cannot spell is respelled.

use std::fmt::Write;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use tercet_codegen::unsupported;
use tercet_ir::{ConstantKind, Global, GlobalKind, Linkage, Module, Op, Result, Value, ValueKind};

use super::Variables;
use crate::abi;

pub struct Names {
    names: Vec<String>,
    /// For an alias, its function; for any other global, itself.
    meanings: Vec<u32>,
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// Whether a name is one that PTX has, or that functions declare within themselves.
fn is_reserved(name: &str, functions: impl Fn(&str) -> bool) -> bool {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_numbered = matches!(stem, "param" | "retval" | "func_retval" | "__local_depot")
        || stem.strip_suffix("_param_").is_some_and(functions);
    matches!(name, "_" | "$" | "WARP_SZ" | "$prototype") || name.starts_with("$L__") || is_numbered && stem != name
}

fn respell(name: &[u8]) -> String {
    let mut spelled = String::from(if name.first().is_some_and(u8::is_ascii_digit) { "_$" } else { "" });
    for &byte in name {
        let _ = match byte {
            b'.' => spelled.write_str("_$_"),
            _ if is_plain(byte) => spelled.write_char(byte.into()),
            _ => write!(spelled, "_${byte:02X}"),
        };
    }
    spelled
}

/// The device function that an alias stands for, perhaps through other aliases.
fn aliased_function(module: &Module<'_>, mut value: Value) -> Result<u32> {
    let pool = &module.constants;
    for _ in 0..64 {
        let ValueKind::ModuleConstant(index) = value.kind() else { break };
        value = match pool.constants[index].kind {
            ConstantKind::Expression(index) if pool.expressions[index as usize].op == Op::Bitcast => {
                pool.operands[pool.expressions[index as usize].operands.start as usize]
            }
            ConstantKind::Global(id) => match &module.global(id).kind {
                GlobalKind::Alias { aliasee } => *aliasee,
                GlobalKind::Function(header) if !abi::is_kernel(header) && module.global(id).is_defined() => {
                    return Ok(id.0);
                }
                _ => break,
            },
            _ => break,
        };
    }
    unsupported("an alias of anything but a device function of this module")
}

/// Tells one module's names from another's.
pub fn module_hash(module: &Module<'_>) -> u64 {
    FxBuildHasher.hash_one((&module.source_filename, module.globals.len()))
}

pub fn is_local(global: &Global<'_>) -> bool {
    matches!(global.linkage, Linkage::Internal | Linkage::Private)
}

impl Names {
    pub fn new(module: &Module<'_>, variables: &Variables<'_>) -> Result<Self> {
        let mut names = Self { names: Vec::with_capacity(module.globals.len()), meanings: Vec::new() };
        let original: FxHashSet<&[u8]> = module.globals.iter().map(|global| &*global.name).collect();
        let (mut invented, mut clashes) = (FxHashSet::default(), 0);
        for (index, global) in (0..).zip(&module.globals) {
            let blame = |error: tercet_ir::Error| error.at(global.position).within(&global.name);
            names.meanings.push(match global.kind {
                GlobalKind::Alias { aliasee } => aliased_function(module, aliasee).map_err(blame)?,
                GlobalKind::IFunc { .. } => return unsupported("an ifunc").map_err(blame),
                _ => index,
            });
            let mut name = if global.name.is_empty() { format!("__unnamed_{index}") } else { respell(&global.name) };
            if is_reserved(&name, |function| original.contains(function.as_bytes())) {
                name.insert_str(0, "_$");
            }
            // It has to be visible, and must not meet a namesake from another module.
            if is_local(global) && variables.is_announced(index) {
                let _ = write!(name, "_${:016x}", module_hash(module));
            }
            if name.as_bytes() != &*global.name && !global.name.starts_with(b"llvm.") {
                if global.function().is_some_and(abi::is_kernel) && !is_local(global) && !global.name.is_empty() {
                    return unsupported("a kernel with a name that PTX cannot spell").map_err(blame);
                }
                let stem = name.len();
                while original.contains(name.as_bytes()) || !invented.insert(name.clone()) {
                    clashes += 1;
                    name.truncate(stem);
                    let _ = write!(name, "{clashes}");
                }
            }
            names.names.push(name);
        }
        Ok(names)
    }

    #[inline]
    pub fn get(&self, index: u32) -> &str {
        &self.names[index as usize]
    }

    /// The global that code means when it names this one.
    pub fn resolve(&self, index: u32) -> u32 {
        self.meanings[index as usize]
    }
}
