//! Assembles several lines, with their labels and directives.

use std::collections::HashMap;

use super::cursor::{Cursor, Result, Symbols};
use crate::{Code, Encoding, Format, Instruction, Isa, Op, Operand, Slot, Traits};

/// Bounds on the work that `.rept` and `.space` can ask for.
const MOST_LINES: usize = 1 << 20;
const MOST_WORDS: usize = 1 << 22;

pub fn without_comment(line: &str) -> &str {
    let line = line.split(';').next().unwrap_or(line);
    line.split("//").next().unwrap_or(line).trim()
}

/// A branch whose distance is not yet known.
struct Branch<'a> {
    line: &'a str,
    at: usize,
    label: &'a str,
    /// Which of the label's definitions it means. Only a number can have several.
    definition: Option<usize>,
}

struct Assembler<'a> {
    isa: Isa,
    words: Vec<u32>,
    symbols: Symbols<'a>,
    labels: HashMap<&'a str, Vec<usize>>,
    branches: Vec<Branch<'a>>,
}

impl Isa {
    /// Assembles a block of inline assembly. Its branches must stay inside it, and `.p2align` counts from its start.
    /// The error quotes the line.
    pub fn assemble(&self, text: &str) -> std::result::Result<Vec<u32>, String> {
        let lines: Vec<_> = text.lines().map(without_comment).filter(|line| !line.is_empty()).collect();
        let mut assembler = Assembler {
            isa: *self,
            words: Vec::new(),
            symbols: Symbols::new(),
            labels: HashMap::new(),
            branches: Vec::new(),
        };
        // For each open `.rept`, its first line and the rounds that are left. With none left, its lines are skipped.
        let mut repeats: Vec<(usize, i32)> = Vec::new();
        let (mut next, mut budget) = (0, MOST_LINES + lines.len());
        while let Some(&line) = lines.get(next) {
            let quoting = |cause: String| format!("`{line}`: {cause}");
            next += 1;
            budget -= 1;
            if budget == 0 || assembler.words.len() > MOST_WORDS {
                return Err(quoting("the block is too long".into()));
            }
            let is_skipped = repeats.last().is_some_and(|repeat| repeat.1 == 0);
            let statement = assembler.take_labels(line, is_skipped).map_err(quoting)?;
            let mut text = Cursor::new(statement, &assembler.symbols);
            match (text.word(), repeats.last_mut()) {
                (".rept" | ".rep", _) => {
                    let count = text.number(0..=i32::MAX).and_then(|count| text.finish().map(|()| count));
                    repeats.push((next, if is_skipped { 0 } else { count.map_err(quoting)? }));
                }
                (".endr", Some((first, rounds @ 2..))) => (next, *rounds) = (*first, *rounds - 1),
                (".endr", Some(_)) => drop(repeats.pop()),
                _ if is_skipped || statement.is_empty() => {}
                _ => assembler.statement(statement).map_err(quoting)?,
            }
        }
        if !repeats.is_empty() {
            return Err("`.rept` has no `.endr`".into());
        }
        assembler.finish()
    }
}

impl<'a> Assembler<'a> {
    fn take_labels(&mut self, line: &'a str, is_skipped: bool) -> Result<&'a str> {
        let mut text = Cursor::new(line, &self.symbols);
        loop {
            let (statement, name) = (text.rest, text.word());
            if name.is_empty() || text.rest.starts_with("::") || !text.eat(":") {
                return Ok(statement);
            } else if !is_skipped {
                let places = self.labels.entry(name).or_default();
                if !places.is_empty() && name.parse::<u32>().is_err() {
                    return Err(format!("{name} is defined twice"));
                }
                places.push(self.words.len());
            }
        }
    }

    fn statement(&mut self, line: &'a str) -> Result<()> {
        let mut text = Cursor::new(line, &self.symbols);
        let first = text.word();
        match first {
            ".long" | ".int" | ".4byte" | ".quad" | ".8byte" => loop {
                let value = text.expression()?;
                self.words.push(value as u32);
                if matches!(first, ".quad" | ".8byte") {
                    self.words.push((value >> 32) as u32);
                } else if !(i32::MIN.into()..=u32::MAX.into()).contains(&value) {
                    return Err(format!("{value} does not fit in 32 bits"));
                }
                if !text.eat(",") {
                    return text.finish();
                }
            },
            ".space" | ".zero" | ".skip" => match text.number(0..=4 * MOST_WORDS as i32)? as usize {
                bytes if bytes % 4 == 0 => self.words.resize(self.words.len() + bytes / 4, 0),
                _ => return Err("code must stay a whole number of words".into()),
            },
            ".p2align" => {
                let words = (1usize << text.number(0..=16)?).div_ceil(4);
                let nop = self.isa.encode(&Instruction::new(Op::S_NOP, Encoding::Plain, &[]));
                while !self.words.len().is_multiple_of(words) {
                    self.words.extend(words_of(nop)?);
                }
            }
            _ if matches!(first, ".set" | ".equ") || text.rest.starts_with('=') => {
                let name = if text.eat("=") { first } else { text.word() };
                text.eat(",");
                let value = text.expression()?;
                text.finish()?;
                self.symbols.insert(name, value);
                return Ok(());
            }
            _ if first.starts_with('.') => return Err(format!("the directive {first} is not supported")),
            _ => return self.instruction(line),
        }
        text.finish()
    }

    fn instruction(&mut self, line: &'a str) -> Result<()> {
        let isa = self.isa;
        let read = |text| isa.read_instruction(Cursor::new(text, &self.symbols));
        let mut text = Cursor::new(line, &self.symbols);
        let (mnemonic, target) = (text.word(), text.rest);
        let is_branch = |op: Op| op.row().format == Format::Sopp && op.row().is(Traits::TERMINATOR | Traits::IMMEDIATE);
        let code = if let Some((first, second)) = line.split_once("::") {
            let (first, second) = (read(first)?, read(second)?);
            for slot in [Slot::Src0, Slot::Src1] {
                if matches!((first[slot], second[slot]), (Operand::Vector(a), Operand::Vector(b)) if a % 4 == b % 4) {
                    return Err("the halves of a pair must read different banks of registers".into());
                }
            }
            isa.encode_dual(&first, &second)
        } else if text.peek() == target
            && text.expression().is_err()
            && let [row] = isa.rows_named(&mnemonic.to_ascii_lowercase())[..]
            && is_branch(row.op)
        {
            let numbered = |direction| target.strip_suffix(direction).filter(|digits| digits.parse::<u32>().is_ok());
            let seen = |label| self.labels.get(label).map_or(0, Vec::len);
            let (label, definition) = match (numbered('b'), numbered('f')) {
                (Some(label), _) => (label, seen(label).checked_sub(1)),
                (_, Some(label)) => (label, Some(seen(label))),
                _ => (target, Some(0)),
            };
            self.branches.push(Branch { line, at: self.words.len(), label, definition });
            isa.encode(&Instruction::new(row.op, Encoding::Plain, &[]))
        } else {
            isa.encode(&read(line)?)
        };
        self.words.extend(words_of(code)?);
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<u32>> {
        for Branch { line, at, label, definition } in self.branches {
            let place = definition.and_then(|index| self.labels.get(label)?.get(index));
            let place = place.ok_or_else(|| format!("`{line}`: the block does not define that label"))?;
            let distance = i16::try_from(*place as i64 - at as i64 - 1);
            self.words[at] |= u32::from(distance.map_err(|_| format!("`{line}`: the label is too far away"))? as u16);
        }
        Ok(self.words)
    }
}

fn words_of(code: Option<Code>) -> Result<Vec<u32>> {
    let code = code.ok_or("its operands and modifiers fit no encoding")?;
    Ok(code.bytes().as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
}
