//! Line information: `.loc` before the statements, and `.file` for the names. ptxas takes it with `-lineinfo`.
//!
//! Workers only note where the location changes. The merge writes the directives, as it alone can number the files.

use std::io::Write;

use rustc_hash::FxHashMap;
use tercet_ir::Module;
use tercet_ir::debug::{Field, Location, NodeId, Reader};
use tercet_object::Fragment;
use tercet_object::dwarf::Row;

use super::text::put_unsigned;

/// Notes that the text from `offset` on has this location.
#[inline]
pub fn note(rows: &mut Vec<Row>, offset: usize, &Location { line, column, scope, .. }: &Location) {
    // The statement before may have had no text.
    rows.pop_if(|last| last.offset as usize == offset);
    let is_new = rows.last().is_none_or(|last| (last.line, last.column, last.scope) != (line, column, scope.0));
    if is_new && scope.some().is_some() {
        rows.push(Row { offset: offset as u32, line, column, scope: scope.0, inlined_at: 0 });
    }
}

pub struct Lines<'m> {
    reader: Reader<'m>,
    /// The number of each file, by its own node and by those of its scopes.
    numbers: FxHashMap<NodeId, u32>,
    files: Vec<NodeId>,
}

impl<'m> Lines<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self { reader: Reader::new(module), numbers: FxHashMap::default(), files: Vec::new() }
    }

    fn file_number(&mut self, scope: NodeId) -> u32 {
        if let Some(&number) = self.numbers.get(&scope) {
            return number;
        }
        let file = self.reader.node(scope).id(Field::File);
        let number = *self.numbers.entry(file).or_insert_with(|| {
            self.files.push(file);
            self.files.len() as u32
        });
        self.numbers.insert(scope, number);
        number
    }

    /// A unit may have locations only for the sake of remarks.
    fn wants_lines(&mut self, subprogram: NodeId) -> bool {
        let unit = self.reader.node(subprogram).id(Field::Third);
        self.reader.node(unit).number(Field::Number) != 0
    }

    pub fn write_function(&mut self, fragment: &Fragment, out: &mut Vec<u8>) {
        let source = fragment.source.as_ref().filter(|source| self.wants_lines(NodeId(source.subprogram)));
        let mut written = 0;
        for row in source.iter().flat_map(|source| &source.rows) {
            out.extend_from_slice(&fragment.code[written..row.offset as usize]);
            written = row.offset as usize;
            out.extend_from_slice(b"\t.loc");
            for number in [self.file_number(NodeId(row.scope)), row.line, row.column] {
                out.push(b' ');
                put_unsigned(out, number.into());
            }
            out.push(b'\n');
        }
        out.extend_from_slice(&fragment.code[written..]);
    }

    pub fn write_files(mut self, out: &mut Vec<u8>) {
        for (number, &file) in (1..).zip(&self.files) {
            let node = self.reader.node(file);
            let [directory, name] = [Field::LinkageName, Field::Name].map(|field| self.reader.string(node.id(field)));
            let is_whole = directory.is_empty() || name.starts_with(b"/");
            let path = if is_whole { name.into_owned() } else { [&directory, &b"/"[..], &name].concat() };
            // ptxas has no escapes, and takes only ASCII.
            let spell = |&byte: &u8| match byte {
                b'\\' => '/',
                b' ' | b'!' | b'#'..=b'~' => byte.into(),
                _ => '_',
            };
            let _ = writeln!(out, ".file {number} \"{}\"", path.iter().map(spell).collect::<String>());
        }
    }
}
