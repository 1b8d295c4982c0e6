//! The little that code generation asks of metadata. All other nodes are never parsed.

use std::borrow::Cow;

use super::cursor::{Cursor, error_at};
use super::symbols::Symbols;
use crate::annotations::Annotation;
use crate::{GlobalId, Result};

/// An operand of a tuple.
enum Operand<'a> {
    Text(Cow<'a, [u8]>),
    /// An integer of at most 64 bits, zero-extended.
    Int(u64),
    Node(Cursor<'a>),
    /// Any other value, at its start.
    Other(Cursor<'a>),
}

impl<'a> Cursor<'a> {
    /// Moves over `!7`, `!{...}` or `!DIKind(...)`.
    #[inline]
    pub fn skip_node(&mut self) -> Result<()> {
        if self.peek() != b'!' {
            return Err(self.expected("a metadata node"));
        }
        let name = self.run(self.at + 1);
        self.advance(1 + name.len());
        match (name, self.peek()) {
            ([b'0'..=b'9', ..], _) => Ok(()),
            ([], b'{') | ([_, ..], b'(') => self.skip_item(),
            _ => Err(self.expected(if name.is_empty() { "`{`" } else { "`(`" })),
        }
    }

    /// Reads `!kind !node`, and gives the kind and a cursor at the node.
    #[inline]
    pub fn attachment(&mut self) -> Result<(&'a [u8], Self)> {
        let kind = self.run(self.at + 1);
        if self.peek() != b'!' || kind.first().is_none_or(u8::is_ascii_digit) {
            return Err(self.expected("a metadata attachment such as `!dbg !0`"));
        }
        if self.byte(self.at + 1 + kind.len()) == b'\\' {
            self.skip_token()?;
        } else {
            self.advance(1 + kind.len());
        }
        let node = *self;
        self.skip_node()?;
        Ok((kind, node))
    }

    /// Reads an operand, up to the comma or bracket after it.
    fn metadata_operand(&mut self) -> Result<Operand<'a>> {
        let operand = match self.rest() {
            [b'!', b'"', ..] => {
                self.at += 1;
                return self.string().map(Operand::Text);
            }
            [b'!', ..] => Operand::Node(*self),
            [b'i', b'1'..=b'9', ..] => {
                let bits = self.digits(self.at + 1).0;
                self.skip_token()?;
                let value = match self.run(self.at) {
                    b"true" => Some(1),
                    b"false" => Some(0),
                    digits => str::from_utf8(digits).ok().and_then(|digits| digits.parse::<i128>().ok()),
                };
                value
                    .filter(|_| bits <= 64)
                    .map_or(Operand::Other(*self), |n| Operand::Int(n as u64 & u64::MAX >> (64 - bits)))
            }
            _ => Operand::Other(*self),
        };
        while !matches!(self.peek(), b',' | b'}' | b')') {
            self.skip_item()?;
        }
        Ok(operand)
    }
}

impl<'a> Symbols<'a> {
    /// Visits the operands of a tuple, given by its number or in place. Other nodes count as empty.
    fn visit(&self, mut node: Cursor<'a>, mut each: impl FnMut(Operand<'a>) -> Result<()>) -> Result<()> {
        let (number, end) = node.digits(node.at + 1);
        if end > node.at + 1 {
            let found = self.nodes.binary_search_by_key(&number, |known| known.0.into());
            let index = found.map_err(|_| error_at(node.at, format!("!{number} is not defined")))?;
            node = Cursor { input: self.input, at: self.nodes[index].1 as usize };
        }
        if node.eat(b'!') && node.eat(b'{') {
            let mut first = true;
            while node.next_item(std::mem::take(&mut first), b'}')? {
                each(node.metadata_operand()?)?;
            }
        }
        Ok(())
    }

    /// Appends the numbers of a `!prof` node, if they are branch weights.
    pub fn branch_weights(&self, node: Cursor<'a>, weights: &mut Vec<u32>) -> Result<()> {
        let mut are_weights = false;
        self.visit(node, |operand| {
            match operand {
                Operand::Text(text) => are_weights |= *text == *b"branch_weights",
                Operand::Int(weight) if are_weights => weights.push(weight.try_into().unwrap_or(u32::MAX)),
                _ => {}
            }
            Ok(())
        })
    }

    /// Whether an `!llvm.loop` node has `llvm.loop.unroll.disable`. It is only a hint, so a malformed one has not.
    pub fn forbids_unrolling(&self, node: Cursor<'a>) -> bool {
        let mut forbids = false;
        let mut note = |operand: Operand<'a>| {
            forbids |= matches!(operand, Operand::Text(text) if *text == *b"llvm.loop.unroll.disable");
            Ok(())
        };
        let read =
            self.visit(node, |hint| if let Operand::Node(hint) = hint { self.visit(hint, &mut note) } else { Ok(()) });
        read.is_ok() && forbids
    }

    /// Appends the flags of `!llvm.module.flags` whose values are integers.
    pub fn module_flags(&self, list: Cursor<'a>, flags: &mut Vec<(String, u64)>) -> Result<()> {
        self.visit(list, |flag| {
            let Operand::Node(flag) = flag else { return Ok(()) };
            let mut operands = Vec::new();
            self.visit(flag, |operand| {
                operands.push(operand);
                Ok(())
            })?;
            if let [_, Operand::Text(name), Operand::Int(value)] = &operands[..] {
                flags.push((String::from_utf8_lossy(name).into_owned(), *value));
            }
            Ok(())
        })
    }

    /// Appends the keys of `!nvvm.annotations` whose values are integers, or lists of them.
    pub fn annotations(&self, list: Cursor<'a>, annotations: &mut Vec<Annotation>) -> Result<()> {
        self.visit(list, |node| {
            let Operand::Node(node) = node else { return Ok(()) };
            let (mut global, mut key) = (None, None);
            self.visit(node, |operand| {
                match (operand, key.take(), global) {
                    (Operand::Other(value), _, None) => global = self.global_within(value)?,
                    (Operand::Text(text), ..) => key = Some(text.into_owned()),
                    (Operand::Int(value), Some(key), Some(global)) => {
                        annotations.push(Annotation { global, key, value })
                    }
                    (Operand::Node(list), Some(key), Some(global)) => self.visit(list, |element| {
                        if let Operand::Int(value) = element {
                            annotations.push(Annotation { global, key: key.clone(), value });
                        }
                        Ok(())
                    })?,
                    _ => {}
                }
                Ok(())
            })
        })
    }

    /// The global that an operand names, after its type and perhaps inside a cast.
    fn global_within(&self, mut token: Cursor<'a>) -> Result<Option<GlobalId>> {
        let mut end = token;
        while !matches!(end.peek(), b',' | b'}' | b')') {
            end.skip_item()?;
        }
        while token.at < end.at {
            if token.peek() == b'@' {
                return Ok(Some(GlobalId(self.globals.read(&mut token, b'@')?)));
            }
            token.skip_token()?;
        }
        Ok(None)
    }

    /// Reads a `metadata` argument, and gives its text if it is a string or a tuple of one string.
    pub fn metadata_argument(&self, cursor: &mut Cursor<'a>) -> Result<Cow<'a, [u8]>> {
        let (mut text, mut count) = (Cow::default(), 0);
        match cursor.metadata_operand()? {
            Operand::Text(text) => return Ok(text),
            Operand::Node(node) => self.visit(node, |operand| {
                count += 1;
                if let Operand::Text(found) = operand {
                    text = found;
                }
                Ok(())
            })?,
            Operand::Int(_) | Operand::Other(_) => {}
        }
        Ok(if count == 1 { text } else { Cow::default() })
    }
}
