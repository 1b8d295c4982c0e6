//! The flags after an operation's keyword, and a comparison's predicate.

use super::cursor::Cursor;
use super::keywords;
use crate::{Flags, Op, Result};

impl Cursor<'_> {
    #[inline(always)]
    pub fn modifiers(&mut self, op: &mut Op) -> Result<Flags> {
        use Op::*;
        Ok(match op {
            Add | Sub | Mul | Shl | Trunc => {
                self.flag(b"nuw", Flags::NUW) | self.flag(b"nsw", Flags::NSW) | self.flag(b"nuw", Flags::NUW)
            }
            UDiv | SDiv | LShr | AShr => self.flag(b"exact", Flags::EXACT),
            Or => self.flag(b"disjoint", Flags::DISJOINT),
            ZExt => self.flag(b"nneg", Flags::NNEG),
            UiToFp => self.flag(b"nneg", Flags::NNEG) | self.fast_math_flags(),
            FNeg | FAdd | FSub | FMul | FDiv | FRem | FpTrunc | FpExt | SiToFp | Select | Phi | Call(_) => {
                self.fast_math_flags()
            }
            GetElementPtr { .. } => self.offset_flags(),
            Load(_) | Store(_) | AtomicRmw(..) => self.flag(b"volatile", Flags::VOLATILE),
            CmpXchg { .. } => self.flag(b"weak", Flags::empty()) | self.flag(b"volatile", Flags::VOLATILE),
            Alloca { .. } => self.flag(b"inalloca", Flags::empty()) | self.flag(b"swifterror", Flags::empty()),
            ICmp(predicate) => {
                self.eat_word(b"samesign");
                *predicate = self.keyword("an integer predicate", keywords::int_predicate)?;
                Flags::empty()
            }
            FCmp(predicate) => {
                let flags = self.fast_math_flags();
                *predicate = self.keyword("a float predicate", keywords::float_predicate)?;
                flags
            }
            _ => Flags::empty(),
        })
    }

    #[inline(always)]
    fn flag<const N: usize>(&mut self, word: &[u8; N], flags: Flags) -> Flags {
        if self.eat_word(word) { flags } else { Flags::empty() }
    }

    fn offset_flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        loop {
            let start = self.at;
            flags |= self.flag(b"inbounds", Flags::INBOUNDS | Flags::NSW);
            flags |= self.flag(b"nusw", Flags::NSW) | self.flag(b"nuw", Flags::NUW);
            if self.at == start {
                return flags;
            }
        }
    }

    fn fast_math_flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        // The commonest types start as no flag does.
        while !matches!(self.peek(), b'i' | b'p' | b'v')
            && let Some(flag) = self.eat_keyword(keywords::fast_math_flags)
        {
            flags |= flag;
        }
        flags
    }
}
