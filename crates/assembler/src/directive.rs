//! The directives for data, alignment and symbols.

use tercet_object::assembly::{Meaning, Name};
use tercet_object::leb128::{push_signed, push_unsigned};
use tercet_object::{Binding, Section, SymbolKind, Visibility};

use crate::{Assembler, Cursor, Result, Task, section};

/// They say nothing that the object needs.
const IGNORED: [&str; 8] =
    [".arch", ".arch_extension", ".cpu", ".file", ".ident", ".addrsig", ".addrsig_sym", ".warning"];

fn data_size(word: &str) -> Option<u8> {
    Some(match word {
        ".byte" => 1,
        ".hword" | ".short" | ".2byte" => 2,
        ".word" | ".long" | ".int" | ".4byte" | ".inst" => 4,
        ".xword" | ".dword" | ".quad" | ".8byte" => 8,
        _ => return None,
    })
}

fn whole_name(text: &str) -> Result<&str> {
    let mut cursor = Cursor(text);
    let name = Some(cursor.name()).filter(|name| !name.is_empty() && !name.contains('\0'));
    cursor.end().and(name.ok_or_else(|| "a name is expected".to_owned()))
}

impl Assembler {
    pub(crate) fn directive(&mut self, word: &str, operands: &[&str]) -> Result<()> {
        if let Some(outcome) = self.section_directive(word, operands) {
            return outcome;
        }
        if let Some(rule) = word.strip_prefix(".cfi_") {
            return self.unwind_directive(rule, operands);
        }
        if let Some(size) = data_size(word) {
            self.piece().align = self.piece().align.max(if word == ".inst" { 2 } else { 0 });
            return operands.iter().try_for_each(|operand| self.postpone(Task::Data(size), operand, size));
        }
        if let Some(&(_, relocation)) = self.dialect.markers.iter().find(|marker| marker.0 == word) {
            return self.postpone(Task::Marker(relocation), &operands.join(","), 0);
        }
        match word {
            _ if IGNORED.contains(&word) => Ok(()),
            ".ltorg" | ".pool" => self.put_literals(),
            ".purgem" => operands.iter().try_for_each(|name| {
                self.macros.remove(&name.to_ascii_lowercase()).map(drop).ok_or_else(|| "no such macro".to_owned())
            }),
            ".unreq" => {
                operands.iter().for_each(|name| self.register_names.remove(name));
                Ok(())
            }
            ".error" | ".err" => Err("the text asks for an error".to_owned()),
            ".ascii" | ".asciz" | ".string" | ".float" | ".single" | ".double" | ".uleb128" | ".sleb128" => {
                operands.iter().try_for_each(|operand| self.literal(word, operand))
            }
            ".zero" | ".skip" | ".space" | ".fill" | ".align" | ".p2align" | ".balign" => self.pad(word, operands),
            _ => self.symbol_directive(word, operands),
        }
    }

    fn literal(&mut self, word: &str, text: &str) -> Result<()> {
        let (mut bytes, not_a_float) = (Vec::new(), |_| "a number is expected");
        match word {
            ".float" | ".single" => bytes.extend(text.parse::<f32>().map_err(not_a_float)?.to_le_bytes()),
            ".double" => bytes.extend(text.parse::<f64>().map_err(not_a_float)?.to_le_bytes()),
            ".uleb128" => push_unsigned(&mut bytes, self.symbols.constant(text)? as u64),
            ".sleb128" => push_signed(&mut bytes, self.symbols.constant(text)?),
            _ => {
                let mut cursor = Cursor(text);
                while cursor.peek().is_some() {
                    bytes.extend(cursor.string()?);
                }
                bytes.extend((word != ".ascii").then_some(0));
            }
        }
        self.put(&bytes, 1)
    }

    fn pad(&mut self, word: &str, operands: &[&str]) -> Result<()> {
        let mut number = |index: usize| {
            operands.get(index).filter(|text| !text.is_empty()).map(|text| self.symbols.constant(text)).transpose()
        };
        let (first, second, third) = (number(0)?, number(1)?, number(2)?);
        let first = first.and_then(|first| u64::try_from(first).ok()).ok_or("a size is expected")?;
        match word {
            ".fill" => {
                let pattern = u64::from(third.unwrap_or(0) as u32).to_le_bytes();
                self.put(&pattern[..second.unwrap_or(1).clamp(0, 8) as usize], first)
            }
            ".balign" if first.max(1).is_power_of_two() => self.align(first.max(1).ilog2().into(), second, third),
            ".balign" => Err("the alignment is no power of two".to_owned()),
            ".align" | ".p2align" => self.align(first, second, third),
            _ => self.put(&[second.unwrap_or(0) as u8], first),
        }
    }

    /// Pads to a power of two, unless that takes more than `most` bytes.
    pub(crate) fn align(&mut self, logarithm: u64, fill: Option<i64>, most: Option<i64>) -> Result<()> {
        if logarithm > 24 {
            return Err("the alignment is too large".to_owned());
        }
        let gap = u64::from(self.here().next_multiple_of(1 << logarithm) - self.here());
        let piece = self.piece();
        piece.align = piece.align.max(logarithm as u8);
        let is_code = piece.section.as_ref().is_none_or(|section| section.flags & Section::EXECUTE != 0);
        match fill {
            _ if most.is_some_and(|most| gap as i64 > most) => Ok(()),
            None if is_code => self.put(&[0], gap % 4).and_then(|()| self.put(&self.dialect.machine.no_op, gap / 4)),
            _ => self.put(&[fill.unwrap_or(0) as u8], gap),
        }
    }

    fn name(&mut self, text: &str) -> Result<&mut Name> {
        let index = self.symbols.intern(whole_name(text)?);
        Ok(&mut self.symbols.names[index as usize])
    }

    fn symbol_directive(&mut self, word: &str, operands: &[&str]) -> Result<()> {
        let mut each = |change: fn(&mut Name)| operands.iter().try_for_each(|text| self.name(text).map(change));
        match (word, operands) {
            (".globl" | ".global", _) => each(|name| name.binding = name.binding.or(Some(Binding::Global))),
            (".weak", _) => each(|name| name.binding = Some(Binding::Weak)),
            (".local", _) => each(|name| name.binding = Some(Binding::Local)),
            (".hidden" | ".internal", _) => each(|name| name.visibility = Some(Visibility::Hidden)),
            (".protected", _) => each(|name| name.visibility = Some(Visibility::Protected)),
            (".type", [name, kind]) => {
                let kind = match kind.trim_matches(['@', '%', '#', '"']) {
                    "function" | "STT_FUNC" => SymbolKind::Function,
                    "object" | "STT_OBJECT" => SymbolKind::Variable,
                    "tls_object" | "STT_TLS" => SymbolKind::ThreadLocal,
                    "gnu_indirect_function" | "STT_GNU_IFUNC" => SymbolKind::IFunc,
                    "notype" | "STT_NOTYPE" => SymbolKind::Unknown,
                    _ => return Err("the symbol type is not supported".to_owned()),
                };
                self.name(name).map(|name| name.kind = Some(kind))
            }
            (".size", [name, size]) => {
                let name = self.symbols.intern(whole_name(name)?);
                self.postpone(Task::Size(name), size, 0)
            }
            (".set" | ".equ" | ".equiv", [name, value]) => {
                let value = self.symbols.evaluate(value)?;
                self.symbols.assign(whole_name(name)?, value)
            }
            (".symver", [name, version]) => {
                let name = self.symbols.intern(whole_name(name)?);
                self.symbols.define(version.trim_matches('"'), Meaning::Version(name)).map(drop)
            }
            (".comm" | ".lcomm", [name, size, align @ ..]) => {
                let size = u64::try_from(self.symbols.constant(size)?).map_err(|_| "the size is negative")?;
                let align = self.symbols.constant(align.first().unwrap_or(&"8"))?.clamp(1, 1 << 24).ilog2();
                let is_local = word == ".lcomm" || self.name(name)?.binding == Some(Binding::Local);
                self.common(whole_name(name)?, size, align as u8, is_local)
            }
            _ => Err("the directive is not supported, or not with these operands".to_owned()),
        }
    }

    fn common(&mut self, name: &str, size: u64, align: u8, is_local: bool) -> Result<()> {
        if !is_local {
            return self.symbols.define(name, Meaning::Common { size, align }).map(drop);
        }
        let before = self.current;
        self.enter(section::named(".bss"));
        self.align(align.into(), None, None)?;
        self.advance();
        self.symbols.define_label(name)?;
        self.put(&[0], size)?;
        self.current = before;
        Ok(())
    }
}
