//! The locations of variables.

use std::ops::Range;

use tercet_ir::debug::{Field, Kind, NodeId};
use tercet_object::Target;
use tercet_object::dwarf::numbers::{at, op};
use tercet_object::dwarf::{Home, Part, Source};
use tercet_object::leb128::push_unsigned;

use super::Unit;
use crate::output::source::expression::{Outcome, encode};

fn piece(bits: u32, out: &mut Vec<u8>) {
    if bits.is_multiple_of(8) {
        out.push(op::PIECE);
        push_unsigned(out, (bits / 8).into());
    } else {
        out.push(op::BIT_PIECE);
        push_unsigned(out, bits.into());
        out.push(0);
    }
}

/// Appends the expression for parts of a variable, which come by rising position.
fn compose(parts: &[&Home], expressions: &[u8], out: &mut Vec<u8>) {
    let mut end = 0;
    for part in parts {
        let Some(gap) = part.bits.start.checked_sub(end) else { continue };
        if gap > 0 {
            piece(gap, out);
        }
        out.extend_from_slice(&expressions[part.expression.start as usize..part.expression.end as usize]);
        if part.bits != Home::ALL {
            piece(part.bits.end - part.bits.start, out);
        }
        end = part.bits.end;
    }
}

impl Unit<'_, '_> {
    /// Adds the attribute for a variable with these homes, which come by rising offset.
    pub(super) fn location(&mut self, start: Target, source: &Source, homes: &[Home]) {
        if let [Home { bits: Home::ALL, code: Home::ALL, expression, .. }] = homes {
            if !expression.is_empty() {
                let operations = &source.expressions[expression.start as usize..expression.end as usize];
                self.tree.expression(at::LOCATION, None, operations);
            }
            return;
        }
        let (mut bytes, mut list) = (Vec::new(), Vec::<(Range<u32>, Range<usize>)>::new());
        let (mut later, mut active, mut now) = (homes.iter().peekable(), Vec::<&Home>::new(), 0);
        while now < source.code_bytes {
            active.extend(std::iter::from_fn(|| later.next_if(|home| home.code.start <= now)));
            active.retain(|home| home.code.end > now);
            active.sort_by_key(|home| home.bits.start);
            let changes = active.iter().map(|home| home.code.end).chain(later.peek().map(|home| home.code.start));
            let (end, first) = (changes.fold(source.code_bytes, u32::min), bytes.len());
            compose(&active, &source.expressions, &mut bytes);
            match list.last_mut() {
                _ if active.is_empty() => {}
                Some(last) if last.0.end == now && bytes[last.1.clone()] == bytes[first..] => last.0.end = end,
                _ => list.push((now..end, first..bytes.len())),
            }
            now = end;
        }
        match &list[..] {
            [] => {}
            [(code, only)] if *code == (0..source.code_bytes) => {
                self.tree.expression(at::LOCATION, None, &bytes[only.clone()])
            }
            _ => {
                let list = list.iter().map(|(code, expression)| (code.clone(), &bytes[expression.clone()]));
                self.tree.offset(at::LOCATION, self.sections.add_locations(start, list));
            }
        }
    }

    /// `id` pairs a variable with an expression, which starts from `address` if the variable still has one.
    pub(super) fn global(&mut self, id: NodeId, address: Option<Target>) {
        let pair = self.reader.node(id);
        let (variable, mut operations) = (self.reader.node(pair.id(Field::Subject)), Vec::new());
        if variable.kind != Kind::GlobalVariable {
            return;
        }
        let entry = self.entry_of(pair.id(Field::Subject), &variable);
        let expression = self.reader.expression(pair.id(Field::Second)).unwrap_or_default();
        let (outcome, bits) = encode(&expression, &mut operations);
        let is_constant =
            matches!(operations[..], [op::CONSTU | op::CONSTS, .., op::STACK_VALUE]) && expression.len() == 3;
        let is_known = (address.is_some() || is_constant) && outcome != Outcome::Unsupported && bits == Home::ALL;
        if is_known && !self.tree.has(entry, Part::Placement) {
            self.tree.expression(at::LOCATION, address.filter(|_| !is_constant), &operations);
            self.tree.assign(entry, Part::Placement);
        }
    }
}
