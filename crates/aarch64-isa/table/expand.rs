//! Collects rows, and writes them as Rust constants that hold offsets in place of pointers.

use std::collections::HashMap;
use std::fmt::Arguments;

use crate::families::Families;
use crate::field::Field;

#[derive(Default)]
pub struct Table {
    count: usize,
    families: Families,
    opcodes: String,
    info: String,
    rows: String,
    fields: Vec<Field>,
    field_starts: HashMap<Vec<Field>, usize>,
    syntax: String,
    syntax_starts: HashMap<String, usize>,
    /// Each distinct union of properties gets one constant, which keeps the compiler's evaluation short.
    property_sets: Vec<&'static str>,
}

impl Table {
    /// `properties` are the names of `Properties` flags, with spaces between.
    pub fn add(&mut self, name: Arguments, bits: u32, syntax: Arguments, fields: &[Field], properties: &'static str) {
        let mut taken = bits;
        for mask in fields.iter().flat_map(|field| field.masks) {
            assert!(taken & mask == 0, "the fields of {name} overlap");
            taken |= mask;
        }
        let first_field = *self.field_starts.entry(fields.to_vec()).or_insert_with(|| {
            self.fields.extend(fields);
            self.fields.len() - fields.len()
        });
        let syntax = syntax.to_string();
        let (field_count, syntax_length) = (fields.len(), syntax.len());
        let syntax_start = *self.syntax_starts.entry(syntax).or_insert_with_key(|syntax| {
            self.syntax.push_str(syntax);
            self.syntax.len() - syntax_length
        });
        let set = self.property_sets.iter().position(|&set| set == properties).unwrap_or_else(|| {
            self.property_sets.push(properties);
            self.property_sets.len() - 1
        });
        self.opcodes += &format!("pub const {name}: Opcode = Opcode(Opcode::FIRST_TARGET + {});\n", self.count);
        self.info += &format!("OpcodeInfo {{ name: \"{name}\", properties: PROPERTIES_{set} }},\n");
        self.rows += &format!(
            "Row {{ bits: {bits:#x}, first_field: {first_field}, field_count: {field_count}, \
             syntax_start: {syntax_start}, syntax_length: {syntax_length} }},\n"
        );
        self.count += 1;
    }

    /// Makes the next row a member of a family.
    pub fn join(&mut self, family: &str, arrangement: usize) {
        self.families.join(family, arrangement, self.count);
    }

    pub fn families(&self) -> String {
        self.families.source(self.count)
    }

    pub fn opcodes(&self) -> &str {
        &self.opcodes
    }

    pub fn rows(&self) -> String {
        let Self { count, info, rows, fields, syntax, .. } = self;
        let mut text = String::new();
        for (index, set) in self.property_sets.iter().enumerate() {
            let unions: String = set.split_whitespace().map(|flag| format!(".union(Properties::{flag})")).collect();
            text += &format!("const PROPERTIES_{index}: Properties = Properties::empty(){unions};\n");
        }
        text += &format!("pub static ALL_INFO: [OpcodeInfo; {count}] = [\n{info}];\n");
        text += &format!("static ROWS: [Row; {count}] = [\n{rows}];\n");
        text += &format!("static FIELDS: [Field; {}] = {fields:#?};\n", fields.len());
        text + &format!("static SYNTAX: [u8; {}] = *b{syntax:?};\n", syntax.len())
    }
}
