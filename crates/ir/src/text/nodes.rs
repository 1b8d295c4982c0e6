//! The nodes of debug metadata. A [`NodeId`] is the offset of a node's, a string's or a constant's text.

use std::borrow::Cow;

use super::cursor::Cursor;
use super::symbols::Symbols;
use super::{Index, node_words};
use crate::debug::{Expression, Field, Integer, Kind, List, Node, NodeId, traits};

impl Cursor<'_> {
    /// Moves to the comma or the bracket after an operand.
    pub(super) fn skip_operand(&mut self) -> Option<()> {
        while !matches!(self.peek(), b',' | b'}' | b')') {
            self.skip_item().ok()?;
        }
        Some(())
    }

    /// A decimal number, cut to 64 bits, or words and numbers with `|` between them.
    fn constant(&mut self) -> u64 {
        let mut all = 0;
        loop {
            let word = self.run(self.at);
            let digits = word.strip_prefix(b"-").unwrap_or(word);
            let decimal = |value: u64, digit: &u8| value.wrapping_mul(10).wrapping_add((digit & 15).into());
            all |= match digits.first() {
                Some(b'0'..=b'9') if digits == word => digits.iter().fold(0, decimal),
                Some(b'0'..=b'9') => digits.iter().fold(0, decimal).wrapping_neg(),
                _ => node_words::number(word),
            };
            self.advance(word.len());
            if !self.eat(b'|') {
                return all;
            }
        }
    }
}

impl<'a> Symbols<'a> {
    /// What the operand at a cursor stands for.
    #[inline]
    pub(super) fn node_id(&self, mut cursor: Cursor<'_>) -> NodeId {
        let (number, end) = cursor.digits(cursor.at + 1);
        if cursor.peek() != b'!' || end == cursor.at + 1 {
            cursor.eat_word(b"distinct");
            return NodeId(if cursor.word() == b"null" { 0 } else { cursor.at as u64 });
        }
        // The numbers seldom have gaps.
        let direct = self.nodes.get(number as usize).filter(|node| u64::from(node.0) == number);
        let search = || self.nodes.get(self.nodes.binary_search_by_key(&number, |node| node.0.into()).ok()?);
        NodeId(direct.or_else(search).map_or(0, |node| node.1.into()))
    }

    fn cursor(&self, id: NodeId) -> Cursor<'a> {
        Cursor { input: self.input, at: id.0 as usize }
    }

    /// The name of a node such as `!DIFile(...)`, and a cursor at its first field.
    fn open(&self, id: NodeId) -> Option<(&'a [u8], Cursor<'a>)> {
        let mut cursor = self.cursor(id.some()?);
        let name = cursor.run(cursor.at + 1);
        (cursor.peek() == b'!').then(|| cursor.advance(1 + name.len()))?;
        cursor.eat(if name.is_empty() { b'{' } else { b'(' }).then_some((name, cursor))
    }

    pub(super) fn node(&self, id: NodeId) -> Option<Node> {
        let (name, mut cursor) = self.open(id)?;
        let mut node = Node { kind: node_words::kind(name), ..Node::default() };
        let mut is_first = true;
        while node.kind != Kind::Other && cursor.next_item(std::mem::take(&mut is_first), b')').ok()? {
            let key = cursor.run(cursor.at);
            cursor.advance(key.len());
            cursor.expect(b':').ok()?;
            match (node_words::field(node.kind, key), key) {
                (Some((field, true)), _) => node.fields[field as usize] = self.node_id(cursor).0,
                (Some((field, false)), _) => node.fields[field as usize] |= cursor.constant(),
                (_, b"isLocal") => node.fields[Field::Traits as usize] |= cursor.constant().min(1) * traits::LOCAL,
                (_, b"isDefinition") => {
                    node.fields[Field::Traits as usize] |= cursor.constant().min(1) * traits::DEFINITION;
                }
                _ => {}
            }
            cursor.skip_operand()?;
        }
        Some(node)
    }

    pub(super) fn list(&self, id: NodeId) -> Option<List> {
        let ((b"", mut cursor), mut list) = (self.open(id)?, List::new()) else { return None };
        while cursor.next_item(list.is_empty(), b'}').ok()? {
            list.push(self.node_id(cursor));
            cursor.skip_operand()?;
        }
        Some(list)
    }
}

impl<'a> Index<'a> {
    pub(crate) fn node(&self, id: NodeId) -> Option<Node> {
        self.symbols.node(id)
    }

    pub(crate) fn list(&self, id: NodeId) -> Option<List> {
        self.symbols.list(id)
    }

    pub(crate) fn string(&self, id: NodeId) -> Option<Cow<'a, [u8]>> {
        self.symbols.cursor(id).string().ok()
    }

    pub(crate) fn integer(&self, id: NodeId) -> Option<Integer> {
        let (mut cursor, mut width) = (self.symbols.cursor(id), 64);
        if let [b'i', b'1'..=b'9', ..] = cursor.rest() {
            width = cursor.digits(cursor.at + 1).0 as u32;
            cursor.skip_token().ok()?;
        }
        let is_number = matches!(cursor.peek(), b'-' | b'0'..=b'9') || matches!(cursor.word(), b"true" | b"false");
        is_number.then(|| Integer { bits: cursor.constant(), width })
    }

    pub(crate) fn expression(&self, id: NodeId) -> Option<Expression> {
        let ((b"DIExpression", mut cursor), mut all) = (self.symbols.open(id)?, Expression::new()) else { return None };
        while cursor.next_item(all.is_empty(), b')').ok()? {
            all.push(cursor.constant());
        }
        Some(all)
    }
}
