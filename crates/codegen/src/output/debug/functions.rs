//! A function's lines, and the entries of its scopes: itself, its blocks, and the calls that were inlined in it.
//!
//! If a subprogram is inlined anywhere, the entries of its nodes are abstract, and each copy of its code gets entries
//! that point to those. Otherwise they are given the code's addresses themselves.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tercet_ir::debug::{Field, Kind, Location, NodeId};
use tercet_object::Target;
use tercet_object::dwarf::numbers::{at, op, tag};
use tercet_object::dwarf::{EntryId, LineRow, Part, Source};

use super::Unit;
use super::entries::role;

/// Scopes that nest more deeply, as a cycle does, are put at the top of their function.
const MAX_DEPTH: usize = 2048;
const DECLARED_INLINED: u64 = 1;

/// What a node says as a scope. For one that only changes the file, the rest is said of the scope around it.
#[derive(Clone, Copy)]
pub struct Lexical {
    pub node: NodeId,
    pub kind: Kind,
    parent: NodeId,
    file: NodeId,
}

/// One copy of a scope's code.
struct Scope {
    node: NodeId,
    /// Where an inlined subprogram was called.
    call: Option<Location>,
    parent: usize,
    code: SmallVec<[Range<u32>; 2]>,
}

/// The first is the function itself, and each comes after its parent.
pub struct Scopes {
    all: Vec<Scope>,
    /// By the node and the location that it is inlined at.
    indices: FxHashMap<(NodeId, NodeId), usize>,
}

impl Unit<'_, '_> {
    pub(super) fn lexical(&mut self, id: NodeId) -> Lexical {
        *self.scopes.entry(id).or_insert_with(|| {
            let (mut id, mut node) = (id, self.reader.node(id));
            let (file, mut steps) = (node.id(Field::File), 0..MAX_DEPTH);
            while node.kind == Kind::BlockFile && steps.next().is_some() {
                id = node.id(Field::Scope);
                node = self.reader.node(id);
            }
            Lexical { node: id, kind: node.kind, parent: node.id(Field::Scope), file }
        })
    }

    fn scope_at(&mut self, scopes: &mut Scopes, mut lexical: Lexical, mut inlined_at: NodeId) -> usize {
        let mut missing = SmallVec::<[_; 8]>::new();
        let mut parent = loop {
            let key = (lexical.node, inlined_at);
            if let Some(&known) = scopes.indices.get(&key) {
                break known;
            }
            match lexical.kind {
                _ if missing.len() == MAX_DEPTH => break 0,
                Kind::Block => {
                    missing.push((key, None));
                    lexical = self.lexical(lexical.parent);
                }
                Kind::Subprogram if inlined_at != NodeId::NONE => {
                    let call = self.reader.node(inlined_at).location();
                    missing.push((key, Some(call)));
                    self.inlined.insert(lexical.node);
                    (lexical, inlined_at) = (self.lexical(call.scope), call.inlined_at);
                }
                _ => break 0,
            }
        };
        for (key, call) in missing.into_iter().rev() {
            scopes.all.push(Scope { node: key.0, call, parent, code: SmallVec::new() });
            parent = scopes.all.len() - 1;
            scopes.indices.insert(key, parent);
        }
        parent
    }

    /// Writes a function's lines, and finds its scopes.
    pub(super) fn survey(&mut self, symbol: u32, source: &Source) -> Scopes {
        let (id, whole) = (NodeId(source.subprogram), 0..source.code_bytes);
        let own = Scope { node: id, call: None, parent: 0, code: SmallVec::from_elem(whole, 1) };
        let mut scopes = Scopes { all: vec![own], indices: FxHashMap::from_iter([((id, NodeId::NONE), 0)]) };
        let (node, mut lines) = (self.reader.node(id), Vec::with_capacity(source.rows.len() + 1));
        let line =
            Some(node.number(Field::Column)).filter(|&line| line != 0).unwrap_or(node.number(Field::Line)) as u32;
        lines.push(LineRow { offset: 0, file: self.file(node.id(Field::File)), line, column: 0, ends_prologue: false });
        let ends = source.rows.iter().skip(1).map(|row| row.offset).chain([source.code_bytes]);
        let (mut in_prologue, mut latest) = (true, None);
        for (row, end) in source.rows.iter().zip(ends) {
            let key = (row.scope, row.inlined_at);
            let (_, file, mut index) = *match latest.filter(|latest: &(_, u32, usize)| latest.0 == key) {
                Some(same) => latest.insert(same),
                None => {
                    let lexical = self.lexical(NodeId(row.scope));
                    latest.insert((key, self.file(lexical.file), self.scope_at(&mut scopes, lexical, NodeId(key.1))))
                }
            };
            let ends_prologue = row.line != 0 && std::mem::take(&mut in_prologue);
            lines.push(LineRow { offset: row.offset, file, line: row.line, column: row.column, ends_prologue });
            while index != 0 {
                let scope = &mut scopes.all[index];
                match scope.code.last_mut() {
                    Some(last) if last.end == row.offset => last.end = end,
                    _ => scope.code.push(row.offset..end),
                }
                index = scope.parent;
            }
        }
        self.lines.add_sequence(Target::start_of(symbol), &lines, source.code_bytes);
        scopes
    }

    /// An entry for a copy of what a node describes.
    fn instance(&mut self, origin: EntryId, parent: EntryId, (tag, rank): (u16, u16)) -> EntryId {
        let entry = self.tree.add(tag);
        self.tree.entry(at::ABSTRACT_ORIGIN, origin);
        self.tree.assign(entry, Part::Description);
        self.tree.attach_ranked(entry, parent, rank);
        entry
    }

    fn scope(&mut self, start: Target, scope: &Scope, parent: Option<EntryId>, is_copy: bool) -> EntryId {
        let own = self.entry(scope.node).unwrap_or(EntryId::ROOT);
        let tag = match (parent, scope.call) {
            (None, _) => tag::SUBPROGRAM,
            (_, Some(_)) => tag::INLINED,
            _ => tag::BLOCK,
        };
        if is_copy && tag != tag::BLOCK && !self.tree.has(own, Part::Placement) {
            self.tree.unsigned(at::INLINE, DECLARED_INLINED);
            self.tree.assign(own, Part::Placement);
        }
        let entry = if is_copy { self.instance(own, parent.unwrap_or(EntryId::ROOT), (tag, u16::MAX)) } else { own };
        if let [only] = &scope.code[..] {
            self.tree.address(at::LOW_PC, Some(start), only.start.into());
            self.tree.length(at::HIGH_PC, only.end - only.start);
        } else {
            self.tree.offset(at::RANGES, self.sections.add_ranges(scope.code.iter().map(|code| (start, code.clone()))));
        }
        if let Some(call) = scope.call {
            let file = self.lexical(call.scope).file;
            let file = self.file(file);
            self.tree.unsigned(at::CALL_FILE, file.into());
            self.tree.unsigned(at::CALL_LINE, call.line.into());
            self.unless_zero(at::CALL_COLUMN, call.column.into());
        } else if parent.is_none() {
            self.tree.expression(at::FRAME_BASE, None, &[op::CALL_FRAME_CFA]);
        }
        self.tree.assign(entry, Part::Placement);
        entry
    }

    pub(super) fn function(&mut self, symbol: u32, source: &Source, scopes: Scopes) {
        let (start, mut variables) = (Target::start_of(symbol), Vec::new());
        // A block with no variables in it needs no entry.
        let mut is_needed: Vec<bool> = scopes.all.iter().map(|scope| scope.call.is_some()).collect();
        for homes in
            source.homes.chunk_by(|one, other| (one.variable, one.inlined_at) == (other.variable, other.inlined_at))
        {
            let node = self.reader.node(NodeId(homes[0].variable));
            let key = (self.lexical(node.id(Field::Scope)).node, NodeId(homes[0].inlined_at));
            let Some(&index) = scopes.indices.get(&key).filter(|_| node.kind == Kind::LocalVariable) else { continue };
            variables.push((index, node, homes));
            let mut outer = index;
            while outer != 0 && !std::mem::replace(&mut is_needed[outer], true) {
                outer = scopes.all[outer].parent;
            }
        }
        let own = self.entry(scopes.all[0].node).unwrap_or(EntryId::ROOT);
        let is_copy = self.inlined.contains(&scopes.all[0].node) || self.tree.has(own, Part::Placement);
        let mut entries = vec![(self.scope(start, &scopes.all[0], None, is_copy), is_copy)];
        for (scope, is_needed) in scopes.all.iter().zip(is_needed).skip(1) {
            let (parent, is_copy) = entries[scope.parent];
            let is_copy = is_copy || scope.call.is_some();
            entries.push((if is_needed { self.scope(start, scope, Some(parent), is_copy) } else { parent }, is_copy));
        }
        for (index, node, homes) in variables {
            let (own, (parent, is_copy)) = (self.entry_of(NodeId(homes[0].variable), &node), entries[index]);
            let entry = if is_copy { self.instance(own, parent, role(&node)) } else { own };
            self.location(start, source, homes);
            self.tree.assign(entry, Part::Placement);
        }
        self.describe_waiting();
    }
}
