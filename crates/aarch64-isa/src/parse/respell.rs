//! The aliases, each as the text of the instruction that it stands for.

use tercet_assembler::Symbols;

use super::operand::{condition, register};
use crate::Class;
use crate::print::CONDITIONS;
use crate::reg::SP_OPERAND;

/// In a template, `$n` is the nth operand, `*n` all from the nth on, and `~n` the inverse of a condition. `=n` is a
/// register as wide as the first operand, and `@` the zero register of that width. A template applies only if it
/// accounts for every operand.
#[rustfmt::skip]
const TEMPLATES: &[(&str, &[&str])] = &[
    ("cmp", &["subs @, *0"]), ("cmn", &["adds @, *0"]), ("tst", &["ands @, *0"]),
    ("mov", &["orr $0, @, $1", "orr $0, $1, $1"]),
    ("mvn", &["orn $0, @, *1", "not *0"]), ("not", &["mvn *0"]),
    ("neg", &["sub $0, @, *1"]), ("negs", &["subs $0, @, *1"]), ("ngc", &["sbc $0, @, $1"]), ("ngcs", &["sbcs $0, @, $1"]),
    ("mul", &["madd *0, @"]), ("mneg", &["msub *0, @"]),
    ("smull", &["smaddl *0, @"]), ("umull", &["umaddl *0, @"]), ("smnegl", &["smsubl *0, @"]), ("umnegl", &["umsubl *0, @"]),
    ("cset", &["csinc $0, @, @, ~1"]), ("csetm", &["csinv $0, @, @, ~1"]),
    ("cinc", &["csinc $0, $1, $1, ~2"]), ("cinv", &["csinv $0, $1, $1, ~2"]), ("cneg", &["csneg $0, $1, $1, ~2"]),
    ("ror", &["extr $0, $1, $1, $2"]), ("rev64", &["rev *0"]),
    ("lslv", &["lsl *0"]), ("lsrv", &["lsr *0"]), ("asrv", &["asr *0"]), ("rorv", &["ror *0"]),
    ("sxtb", &["sbfm $0, =1, 0, 7"]), ("sxth", &["sbfm $0, =1, 0, 15"]), ("sxtw", &["sbfm $0, =1, 0, 31"]),
    ("uxtb", &["ubfm $0, =1, 0, 7"]), ("uxth", &["ubfm $0, =1, 0, 15"]), ("uxtw", &["ubfm $0, =1, 0, 31"]),
    ("ins", &["mov *0"]), ("umov", &["mov *0"]), ("dup", &["mov *0"]),
    ("sxtl", &["sshll *0, 0"]), ("uxtl", &["ushll *0, 0"]), ("sxtl2", &["sshll2 *0, 0"]), ("uxtl2", &["ushll2 *0, 0"]),
    ("cmle", &["cmge $0, $2, $1"]), ("cmlt", &["cmgt $0, $2, $1"]),
    ("cmls", &["cmhs $0, $2, $1"]), ("cmlo", &["cmhi $0, $2, $1"]),
    ("fcmle", &["fcmge $0, $2, $1"]), ("fcmlt", &["fcmgt $0, $2, $1"]),
    ("facle", &["facge $0, $2, $1"]), ("faclt", &["facgt $0, $2, $1"]),
    ("ret", &["ret x30"]), ("isb", &["isb 15"]), ("clrex", &["clrex 15"]), ("ssbb", &["dsb 0"]), ("pssbb", &["dsb 4"]),
    ("sys", &["sys *0, xzr"]), ("prfm", &["prfum *0"]), ("irg", &["irg *0, xzr"]), ("cmpp", &["subps xzr, *0"]),
    ("gcspushm", &["sys 3, c7, c7, 0, $0"]), ("gcspopm", &["sysl $0, 3, c7, c7, 1", "sysl xzr, 3, c7, c7, 1"]),
    ("gcsss1", &["sys 3, c7, c7, 2, $0"]), ("gcsss2", &["sysl $0, 3, c7, c7, 3"]),
];

/// The instructions that take a negative immediate as the other's positive one.
const NEGATED: [(&str, &str); 3] = [("add", "sub"), ("adds", "subs"), ("cmp", "cmn")];
const INVERTED: [(&str, &str); 4] = [("bic", "and"), ("bics", "ands"), ("orn", "orr"), ("eon", "eor")];

struct Line<'a> {
    operands: &'a [&'a str],
    symbols: &'a mut Symbols,
    /// Of the first operand, if it is a general register.
    bits: i64,
}

/// The lines that this one may stand for, the preferred first.
pub(super) fn spellings(mnemonic: &str, operands: &[&str], symbols: &mut Symbols) -> Vec<String> {
    let is_narrow = operands.first().and_then(|first| register(first)).is_some_and(|first| first.0 == Class::W);
    let mut line = Line { operands, symbols, bits: if is_narrow { 32 } else { 64 } };
    let mut all = line.computed(mnemonic).unwrap_or_default();
    let templates = TEMPLATES.iter().filter(|row| row.0 == mnemonic).flat_map(|row| row.1);
    all.extend(templates.filter_map(|template| line.fill(template)));
    all
}

impl Line<'_> {
    fn fill(&self, template: &str) -> Option<String> {
        let letter = if self.bits == 32 { 'w' } else { 'x' };
        let (mut text, mut characters, mut used) = (String::new(), template.chars(), 0);
        while let Some(mark) = characters.next() {
            if mark == '@' {
                text += &format!("{letter}zr");
            } else if "$*~=".contains(mark) {
                let index = characters.next()?.to_digit(10)? as usize;
                let operand = *self.operands.get(index)?;
                used = if mark == '*' { self.operands.len() } else { used.max(index + 1) };
                text += &match mark {
                    '*' => self.operands[index..].join(", "),
                    '~' => {
                        let inverse = condition(operand).filter(|&code| code < 14)? as usize ^ 1;
                        String::from_utf8_lossy(&CONDITIONS[2 * inverse..][..2]).into_owned()
                    }
                    '=' => format!("{letter}{}", operand.strip_prefix(['w', 'W', 'x', 'X'])?),
                    _ => operand.to_owned(),
                };
            } else {
                text.push(mark);
            }
        }
        (used == self.operands.len()).then_some(text)
    }

    fn number(&mut self, index: usize) -> Option<i64> {
        self.symbols.constant(self.operands.get(index)?.trim_start_matches('#')).ok()
    }

    /// The spellings of `mnemonic` with one operand changed.
    fn with_number(&mut self, mnemonic: &str, index: usize, change: fn(i64) -> Option<i64>) -> Option<Vec<String>> {
        let (number, mut operands) = (change(self.number(index)?)?.to_string(), self.operands.to_vec());
        operands[index] = &number;
        let line = Line { operands: &operands, symbols: self.symbols, bits: self.bits };
        let template = TEMPLATES.iter().find(|row| row.0 == mnemonic).map(|row| row.1[0].to_owned());
        Some(vec![line.fill(&template.unwrap_or(format!("{mnemonic} *0")))?])
    }

    fn computed(&mut self, mnemonic: &str) -> Option<Vec<String>> {
        let mut pairs = NEGATED.iter().flat_map(|&(one, other)| [(one, other), (other, one)]);
        if let Some((_, other)) = pairs.find(|pair| pair.0 == mnemonic) {
            let index = if mnemonic.starts_with('c') { 1 } else { 2 };
            return self.with_number(other, index, |number| number.checked_neg().filter(|&number| number > 0));
        }
        if let Some((_, other)) = INVERTED.iter().find(|pair| pair.0 == mnemonic) {
            register(self.operands.first()?)?;
            return self.with_number(other, 2, |number| Some(!number));
        }
        let is_sp = |name| register(name).is_some_and(|found| found.1 == SP_OPERAND);
        let template = match (mnemonic, self.operands) {
            ("mov", &[to, from]) if register(from).is_some() && (is_sp(to) || is_sp(from)) => {
                "add $0, $1, 0".to_owned()
            }
            ("mov", &[to, _]) if !is_sp(to) => self.move_immediate()?,
            ("fmov", &[to, zero]) if zero.trim_start_matches('#').parse().map(f64::to_bits) == Ok(0) => {
                return Some(["wzr", "xzr"].map(|zero| format!("fmov {to}, {zero}")).into());
            }
            ("isb", [option]) if option.eq_ignore_ascii_case("sy") => return Some(vec!["isb 15".to_owned()]),
            _ if mnemonic.starts_with("ldr") || mnemonic.starts_with("str") => {
                format!("{}u{} *0", &mnemonic[..2], &mnemonic[2..])
            }
            // An atomic update whose old value is dropped.
            (_, [_, _]) if mnemonic.starts_with("st") && mnemonic.len() > 4 && !mnemonic.starts_with("stlr") => {
                let is_update = ["add", "clr", "eor", "set", "sma", "smi", "uma", "umi"].contains(&&mnemonic[2..5]);
                is_update.then(|| format!("ld{} $0, @, $1", &mnemonic[2..]))?
            }
            _ => match mnemonic.strip_prefix('b').filter(|code| condition(code).is_some()) {
                Some(code) => format!("b.{code} $0"),
                None => return self.bit_field(mnemonic).map(|line| vec![line]),
            },
        };
        Some(vec![self.fill(&template)?])
    }

    /// Assemblers try `movz`, then `movn`, each with the least shift, and only then `orr`.
    fn move_immediate(&mut self) -> Option<String> {
        let all = u64::MAX >> (64 - self.bits);
        let value = self.number(1).filter(|value| self.bits == 64 || matches!(value >> 32, 0 | -1))? as u64 & all;
        let form = [("movz", value), ("movn", value ^ all)].into_iter().find_map(|(mnemonic, value)| {
            let shift = value.trailing_zeros() & 48;
            (value >> shift <= 0xffff).then(|| format!("{mnemonic} $0, {}, lsl {shift}", value >> shift))
        })?;
        self.operands = &self.operands[..1];
        Some(form)
    }

    fn bit_field(&mut self, mnemonic: &str) -> Option<String> {
        let (count, bits) = (self.operands.len(), self.bits);
        let is_shift = matches!(mnemonic, "lsl" | "lsr" | "asr");
        let low =
            self.number(count.checked_sub(if is_shift { 1 } else { 2 })?).filter(|low| (0..bits).contains(low))?;
        let width = if is_shift { bits - low } else { self.number(count - 1)? };
        let (inserted, extracted) = ([(bits - low) % bits, width.wrapping_sub(1)], [low, width.wrapping_add(low - 1)]);
        let (real, [immr, imms]) = match mnemonic {
            "lsl" | "ubfiz" => ("ubfm", inserted),
            "lsr" | "ubfx" => ("ubfm", extracted),
            "sbfiz" => ("sbfm", inserted),
            "asr" | "sbfx" => ("sbfm", extracted),
            "bfi" | "bfc" => ("bfm", inserted),
            "bfxil" => ("bfm", extracted),
            _ => return None,
        };
        self.operands = &self.operands[..count - if is_shift { 1 } else { 2 }];
        let source = if mnemonic == "bfc" { "@" } else { "$1" };
        self.fill(&format!("{real} $0, {source}, {immr}, {imms}")).filter(|_| (1..=bits - low).contains(&width))
    }
}
