//! One unit's line table.

use rustc_hash::FxHashMap;

use super::{ADDRESS_BYTES, Buffer, Kind, Offset, Sections};
use crate::leb128::push_signed;
use crate::{Reference, Target};

const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_COLUMN: u8 = 5;
const NEGATE_STMT: u8 = 6;
const SET_PROLOGUE_END: u8 = 10;
const END_SEQUENCE: [u8; 3] = [0, 1, 1];
const SET_ADDRESS: [u8; 3] = [0, 1 + ADDRESS_BYTES, 2];

/// How many operands each standard opcode has. The special opcodes follow those.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL: u8 = 13;
const LINE_BASE: i8 = -5;
const LINE_RANGE: u8 = 14;
/// Every instruction's length is a multiple of this.
const STEP_BYTES: u8 = 4;

#[derive(Clone, Copy)]
pub struct LineRow {
    pub offset: u32,
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub ends_prologue: bool,
}

pub struct Lines {
    version: u8,
    directories: FxHashMap<Vec<u8>, u32>,
    files: FxHashMap<(u32, Vec<u8>), u32>,
    directory_table: Buffer,
    file_table: Buffer,
    program: Buffer,
}

impl Lines {
    /// For the unit with this file.
    pub fn new(sections: &Sections, directory: &[u8], name: &[u8]) -> Self {
        let (directories, files, mut directory_table, file_table, program) = Default::default();
        if sections.version >= 5 {
            Buffer::string(&mut directory_table, directory);
        }
        let mut lines = Self { version: sections.version, directories, files, directory_table, file_table, program };
        lines.directories.insert(directory.to_vec(), 0);
        lines.file(directory, name);
        lines
    }

    /// The number of a file.
    pub fn file(&mut self, directory: &[u8], name: &[u8]) -> u32 {
        // In DWARF 4, an empty name ends its table.
        let is_empty = |name: &[u8]| name.first().is_none_or(|&first| first == 0);
        let (name, next) = (if is_empty(name) { b"<unknown>" } else { name }, self.directories.len() as u32);
        let directory = match is_empty(directory) {
            true => 0,
            false => *self.directories.entry(directory.to_vec()).or_insert_with(|| {
                self.directory_table.string(directory);
                next
            }),
        };
        let next = self.files.len() as u32 + u32::from(self.version < 5);
        *self.files.entry((directory, name.to_vec())).or_insert_with(|| {
            self.file_table.string(name);
            self.file_table.unsigned(directory.into());
            self.file_table.put(if self.version < 5 { &[0, 0] } else { &[] });
            next
        })
    }

    /// The rows of a function, by rising offset. A row starts a statement if its line is a new one.
    pub fn add_sequence(&mut self, start: Target, rows: &[LineRow], code_bytes: u32) {
        let out = &mut self.program;
        out.put(&SET_ADDRESS);
        out.refer(ADDRESS_BYTES, start, 0);
        let mut now = LineRow { offset: 0, file: 1, line: 1, column: 0, ends_prologue: false };
        let (mut is_statement, mut statement) = (true, None);
        for &row in rows {
            for (opcode, old, new) in [(SET_FILE, now.file, row.file), (SET_COLUMN, now.column, row.column)] {
                if old != new {
                    out.put(&[opcode]);
                    out.unsigned(new.into());
                }
            }
            let place = Some((row.file, row.line));
            let starts = row.line != 0 && (std::mem::replace(&mut statement, place) != place || row.ends_prologue);
            out.put(if std::mem::replace(&mut is_statement, starts) != starts { &[NEGATE_STMT] } else { &[] });
            out.put(if row.ends_prologue { &[SET_PROLOGUE_END] } else { &[] });
            let (mut lines, mut steps) =
                (i64::from(row.line) - i64::from(now.line), (row.offset - now.offset) / u32::from(STEP_BYTES));
            if !(0..LINE_RANGE.into()).contains(&(lines - i64::from(LINE_BASE))) {
                out.put(&[ADVANCE_LINE]);
                push_signed(&mut out.bytes, std::mem::take(&mut lines));
            }
            if steps >= ((u8::MAX - FIRST_SPECIAL) / LINE_RANGE).into() {
                out.put(&[ADVANCE_PC]);
                out.unsigned(std::mem::take(&mut steps).into());
            }
            out.put(&[FIRST_SPECIAL + LINE_RANGE * steps as u8 + (lines - i64::from(LINE_BASE)) as u8]);
            now = row;
        }
        out.put(&[ADVANCE_PC]);
        out.unsigned(((code_bytes - now.offset) / u32::from(STEP_BYTES)).into());
        out.put(&END_SEQUENCE);
    }
}

impl Sections {
    pub fn add_lines(&mut self, lines: &Lines) -> Offset {
        // Each format is a count, and then pairs of a content and a form: a path as a string, and a directory's index.
        const DIRECTORY_FORMAT: [u8; 3] = [1, 1, 0x08];
        const FILE_FORMAT: [u8; 5] = [2, 1, 0x08, 2, 0x0f];
        let (offset, out) = (self.end_of(Kind::Lines), self.buffer(Kind::Lines));
        let length = out.open_length();
        out.put(&[lines.version, 0]);
        out.put(if lines.version < 5 { &[] } else { &[ADDRESS_BYTES, 0] });
        let header = out.open_length();
        out.put(&[STEP_BYTES, 1, 1, LINE_BASE as u8, LINE_RANGE, FIRST_SPECIAL]);
        out.put(&OPERAND_COUNTS);
        let tables: [(&[u8], _, _); 2] = [
            (&DIRECTORY_FORMAT, lines.directories.len(), &lines.directory_table),
            (&FILE_FORMAT, lines.files.len(), &lines.file_table),
        ];
        for (format, count, table) in tables {
            if lines.version >= 5 {
                out.put(format);
                out.unsigned(count as u64);
            }
            out.put(&table.bytes);
            out.put(if lines.version < 5 { &[0] } else { &[] });
        }
        out.close_length(header);
        let start = out.bytes.len() as u64;
        out.references
            .extend(lines.program.references.iter().map(|&own| Reference { offset: start + own.offset, ..own }));
        out.put(&lines.program.bytes);
        out.close_length(length);
        offset
    }
}
