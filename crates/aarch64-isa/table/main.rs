//! The instruction table's source. Cargo runs it to expand the families into the constants that the crate includes.
//!
//! A row gives LLVM's name, the fixed bits, the syntax (`$n` is the nth operand), the operands and the properties.

use std::path::Path;
use std::{env, fs, io};

/// Adds a row. The name and the syntax are format strings.
macro_rules! row {
    ($table:ident, $name:literal, $bits:expr, $syntax:literal, $fields:expr) => {
        row!($table, $name, $bits, $syntax, $fields, "")
    };
    ($table:ident, $name:literal, $bits:expr, $syntax:literal, $fields:expr, $properties:expr) => {
        $table.add(format_args!($name), $bits, format_args!($syntax), &$fields, $properties)
    };
}

mod assembly_only;
mod atomic;
mod control;
mod expand;
mod families;
#[path = "../src/field.rs"]
mod field;
mod float;
mod integer;
mod memory;
mod operands;
mod simd;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=table");
    println!("cargo::rerun-if-changed=src/field.rs");
    let mut table = expand::Table::default();
    integer::rows(&mut table);
    control::rows(&mut table);
    memory::rows(&mut table);
    atomic::rows(&mut table);
    float::rows(&mut table);
    simd::rows(&mut table);
    assembly_only::rows(&mut table);
    let folder = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&folder).join("opcodes.rs"), table.opcodes())?;
    fs::write(Path::new(&folder).join("families.rs"), table.families())?;
    fs::write(Path::new(&folder).join("rows.rs"), table.rows())
}
