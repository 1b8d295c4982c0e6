//! From a line of assembly text to an instruction word. The line is matched against the syntax of each row that has
//! its mnemonic; failing that, it is respelt as the instruction that it is an alias of.

mod operand;
mod respell;
mod specifier;
mod system;

use std::collections::HashMap;
use std::sync::LazyLock;

use tercet_assembler::{Cursor, Dialect, Encoded, Referring, Result, Symbols, split_operands};
use tercet_mir::Opcode;

use crate::field::{Class, Kind};
use crate::reg::SP_OPERAND;
use crate::rows::Row;
use crate::{INFO, encode, fits};

pub use operand::register;
pub use system::system_register;

pub static DIALECT: Dialect = Dialect {
    machine: &tercet_object::AARCH64,
    encode: assemble,
    register_number: |text| match register(text)? {
        (_, number @ ..=SP_OPERAND) => Some(number as u16),
        (_, number @ ..64) => Some(32 + number as u16),
        _ => None,
    },
    literal_size: |start| match start.to_ascii_lowercase().strip_prefix("ldr")?.trim().strip_suffix(',').map(str::trim)
    {
        Some(name) if register(name)?.0 == Class::W => Some(4),
        name => name.map(|_| 8),
    },
    markers: &[(".tlsdesccall", 569)],
};

fn syntax(opcode: Opcode) -> &'static str {
    str::from_utf8(Row::of(opcode).syntax()).unwrap_or_default()
}

/// The rows by the first word of their syntax.
static ROWS: LazyLock<HashMap<&str, Vec<Opcode>>> = LazyLock::new(|| {
    let mut rows = HashMap::<_, Vec<_>>::new();
    for opcode in (Opcode::FIRST_TARGET..).take(INFO.len()).map(Opcode) {
        rows.entry(Cursor(syntax(opcode)).word()).or_default().push(opcode);
    }
    rows
});

/// One attempt to read a line as a row.
struct Matcher<'a> {
    opcode: Opcode,
    input: Cursor<'a>,
    symbols: &'a mut Symbols,
    operands: Vec<i32>,
    reference: Option<Referring>,
    /// The shift that an immediate brings with it, which the text need not state.
    implied_shift: Option<i32>,
    /// What was wrong with an expression, which says more than that no row matched.
    complaint: &'a mut Option<String>,
}

impl Matcher<'_> {
    fn run(mut self) -> Option<Encoded> {
        let (fields, mut pattern) = (Row::of(self.opcode).fields(), Cursor(syntax(self.opcode)));
        // An operand that the syntax spells out has only one value.
        self.operands
            .extend(fields.iter().map(|field| if let Kind::Number { min, .. } = field.kind { min } else { 0 }));
        while let Some(next) = pattern.peek() {
            if pattern.eat("$") {
                let index = usize::from(pattern.0.as_bytes()[0] - b'0');
                pattern.0 = &pattern.0[1..];
                self.operands[index] = self.operand(fields[index].kind, index)?;
            } else if pattern.eat("#") {
                let wanted: f64 = Matcher::numeral(&mut pattern)?;
                self.input.eat("#");
                (Matcher::numeral(&mut self.input)? == wanted).then_some(())?;
            } else if next.is_ascii_alphanumeric() {
                self.input.word().eq_ignore_ascii_case(pattern.word()).then_some(())?;
            } else {
                let (mark, rest) = pattern.0.split_at(1);
                pattern.0 = rest;
                // A base that takes no offset may be written with one of zero.
                if mark == "]" && pattern.0.is_empty() && self.input.eat(",") {
                    self.input.eat("#");
                    self.expect("0")?;
                }
                self.expect(mark)?;
            }
        }
        for (index, field) in fields.iter().enumerate() {
            if let Kind::Tied(result) = field.kind {
                self.operands[index] = self.operands[usize::from(result)];
            }
        }
        let is_whole = self.input.peek().is_none() && fits(self.opcode, &self.operands);
        is_whole.then(|| Encoded { word: encode(self.opcode, &self.operands), reference: self.reference })
    }
}

fn match_rows(line: &str, symbols: &mut Symbols, complaint: &mut Option<String>) -> Option<Encoded> {
    let mut rows = ROWS.get(&*Cursor(line).word().to_ascii_lowercase())?.iter();
    rows.find_map(|&opcode| {
        let (input, operands) = (Cursor(line), Vec::new());
        Matcher { opcode, input, symbols, operands, reference: None, implied_shift: None, complaint }.run()
    })
}

fn assemble(line: &str, symbols: &mut Symbols) -> Result<Encoded> {
    let mut complaint = None;
    if let Some(encoded) = match_rows(line, symbols, &mut complaint) {
        return Ok(encoded);
    }
    let mut cursor = Cursor(line);
    let (mnemonic, operands) = (cursor.word().to_ascii_lowercase(), split_operands(cursor.0));
    if let Some(word) = system::state_change(&mnemonic, &operands, symbols) {
        return Ok(Encoded { word, reference: None });
    }
    let mut spellings = respell::spellings(&mnemonic, &operands, symbols);
    spellings.extend(system::spelling(&mnemonic, &operands));
    let is_known = !spellings.is_empty() || ROWS.contains_key(&*mnemonic);
    spellings.iter().find_map(|line| match_rows(line, symbols, &mut complaint)).ok_or_else(|| match complaint {
        Some(complaint) => complaint,
        None if is_known => "the operands do not fit the instruction".to_owned(),
        None => "the instruction is not known, or not with these operands".to_owned(),
    })
}
