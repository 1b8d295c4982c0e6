//! The bitcode reader, for what LLVM 3.8 to 22 write.
//!
//! [`read`] takes in all but the function blocks, which it skips by their length. [`decode`] reads one of them, on any
//! thread. Every index that either hands out is in range; whether the types agree is left to the verifier.

mod attachments;
mod attributes;
mod body;
mod calls;
mod codes;
mod constants;
mod debug;
mod globals;
mod instructions;
mod labels;
mod metadata;
mod nodes;
mod outline;
mod redundancy;
mod stream;
mod types;
mod values;

use std::borrow::Cow;
use std::sync::OnceLock;

pub(crate) use body::{Scratch, decode};
use codes::{block, unknown};
use constants::ConstantReader;
use labels::Labels;
use metadata::Metadata;
pub(crate) use nodes::NodeScratch;
use outline::Outline;
use rustc_hash::FxHashSet;
use stream::{Block, Fields, Record, Stream, bytes_of};
use types::TypeList;
use values::{Slot, Values};

use crate::annotations::{self, Annotation};
use crate::debug::NodeId;
use crate::module::{ChooseLayout, Source};
use crate::{Body, DataLayout, Error, GlobalId, Module, Result, Scope, SyncScope, Types};

/// The largest input. Bit positions and table sizes that follow from it fit their types.
const MOST_BYTES: usize = 1 << 30;

/// What decoding a body needs beside the module.
#[derive(Debug, Default)]
pub(crate) struct Index<'a> {
    stream: Stream<'a>,
    types: TypeList,
    attributes: attributes::Lists,
    values: Vec<Slot>,
    /// How deeply each of the module's constants nests.
    depths: Vec<u16>,
    labels: Labels,
    metadata: metadata::Table,
    kinds: metadata::Kinds,
    scopes: Vec<SyncScope>,
    bundle_tags: Vec<Vec<u8>>,
    bodies: Vec<Block>,
    /// Beside each body, the number of its function's type.
    signatures: Vec<u64>,
    /// By the file's own data layout: records leave it out.
    alloca_space: u32,
    /// Beside each body, its own metadata, which the thread that decodes it with its debug information puts here.
    body_metadata: Vec<OnceLock<metadata::Table>>,
    pub debug_units: Vec<NodeId>,
    pub debug_attachments: Vec<(GlobalId, NodeId)>,
}

pub(crate) fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(outline::MAGIC) || input.starts_with(outline::WRAPPER_MAGIC)
}

/// A few bits can stand for something large many times over. This keeps the copies in proportion to the input.
fn check_growth(items: usize, input: &[u8]) -> Result<()> {
    if items > (input.len().saturating_mul(64).saturating_add(1 << 20)).min(u32::MAX as usize) {
        return Err(Error::new("the module grows out of all proportion to its size"));
    }
    Ok(())
}

pub(crate) fn read<'a>(input: &'a [u8], choose_layout: ChooseLayout<'_>) -> Result<Module<'a>> {
    let record = &mut Record::default();
    let mut outline = Outline::read(input, record)?;
    let mut module = Module {
        layout: choose_layout(&outline.triple, &outline.layout)?,
        source_filename: Cow::Owned(std::mem::take(&mut outline.source_filename)),
        triple: std::mem::take(&mut outline.triple),
        inline_asm: std::mem::take(&mut outline.inline_asm),
        types: Default::default(),
        constants: Default::default(),
        globals: Vec::new(),
        comdats: Vec::new(),
        function_attributes: Vec::new(),
        parameter_attributes: Vec::new(),
        flags: Vec::new(),
        annotations: Vec::new(),
        linked_bodies: Default::default(),
        source: Source::Bitcode(Box::default()),
    };
    let mut index = Index {
        types: TypeList::read(&outline, &module.layout, &mut module.types, record)?,
        alloca_space: DataLayout::parse(&outline.layout).map_or(0, |layout| layout.alloca_space),
        ..Index::default()
    };
    index.attributes = attributes::Lists::read(&outline, &index.types, &mut module.function_attributes, record)?;
    globals::declare(&outline, &mut module, &mut index)?;
    for block in outline.blocks(block::CONSTANTS) {
        let reader = ConstantReader {
            stream: &outline.stream,
            types: Types { layout: &module.layout, module: &module.types, body: &module.types },
            type_list: &index.types,
            outer: None,
            pool: &mut module.constants,
            slots: &mut index.values,
            depths: &mut index.depths,
        };
        reader.read(block, record)?;
    }
    body::check_count(module.constants.constants.len())?;
    index.labels = Labels::number_module(&mut module.constants, outline.bodies.len());
    index.signatures = globals::define(&outline, &mut module, &index, record)?;
    redundancy::check_module(&outline, &module, &index.values, record)?;
    index.read_names(&outline, record)?;
    for block in outline.blocks(block::METADATA) {
        index.metadata.load(&outline.stream, block, record)?;
    }
    (index.stream, index.bodies) = (outline.stream, outline.bodies);
    index.find_debug_nodes(&module);
    module.flags = index.read_flags(&module, record)?;
    let annotations = index.read_annotations(&module, record)?;
    annotations::upgrade(&mut module, annotations);
    module.source = Source::Bitcode(Box::new(index));
    Ok(module)
}

impl Index<'_> {
    /// Reads the tables that say what the file's numbers for attachments, scopes and bundles stand for.
    fn read_names(&mut self, outline: &Outline<'_>, record: &mut Record) -> Result<()> {
        const NAME: u32 = 1;
        let mut numbers = FxHashSet::default();
        outline.for_each_record(block::METADATA_KINDS, record, |code, fields| {
            if code == codes::metadata::KIND {
                let [number, _] = Fields(fields).required()?;
                if !numbers.insert(number) {
                    return Err(Error::new(format!("metadata kind {number} is defined twice")));
                }
                self.kinds.note(fields);
            }
            Ok(())
        })?;
        outline.for_each_record(block::SYNC_SCOPES, record, |code, name| {
            if code != NAME {
                return Err(unknown("scope record", code));
            }
            self.scopes.push(SyncScope::from_name(&bytes_of(name).collect::<Vec<u8>>()));
            Ok(())
        })?;
        if self.scopes.is_empty() {
            self.scopes = vec![SyncScope::Thread, SyncScope::System];
        }
        outline.for_each_record(block::BUNDLE_TAGS, record, |code, tag| {
            if code != NAME {
                return Err(unknown("bundle tag record", code));
            }
            self.bundle_tags.push(bytes_of(tag).collect());
            Ok(())
        })
    }

    fn find_debug_nodes(&mut self, module: &Module<'_>) {
        self.debug_units = self.metadata.units.iter().map(|unit| self.node_id(0, unit.wrapping_add(1))).collect();
        if self.debug_units.is_empty() {
            return;
        }
        self.body_metadata.resize_with(self.bodies.len(), OnceLock::new);
        let scope = Scope { module, body: &Body::default() };
        let attachments = self.metadata.debug_attachments.iter().filter_map(|&(value, node)| {
            let (constant, _) = scope.constant(self.values.get(value as usize)?.value)?;
            let crate::ConstantKind::Global(global) = constant.kind else { return None };
            Some((global, self.node_id(0, node.wrapping_add(1))))
        });
        self.debug_attachments = attachments.collect();
    }

    fn read_flags(&self, module: &Module<'_>, record: &mut Record) -> Result<Vec<(String, u64)>> {
        let (no_function, no_body) = (metadata::Table::default(), Body::default());
        let mut metadata = Metadata { stream: &self.stream, module: &self.metadata, function: &no_function, record };
        let (values, scope) = (Values { outer: &self.values, inner: &[] }, Scope { module, body: &no_body });
        let (mut flags, mut operands, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for &node in &self.metadata.module_flags {
            if metadata.node(node, 3, &mut operands).is_some()
                && let [_, key, value] = operands[..]
                && let Some(value) = metadata.integer(value, values).and_then(|value| scope.bits(value))
                && let Some(key) = metadata.string(key, &mut keys)
            {
                check_growth(keys.len(), self.stream.bytes)?;
                flags.push((String::from_utf8_lossy(&keys[key]).into_owned(), value));
            }
        }
        Ok(flags)
    }

    fn read_annotations(&self, module: &Module<'_>, record: &mut Record) -> Result<Vec<Annotation>> {
        const MOST_OPERANDS: usize = 512;
        let (no_function, no_body) = (metadata::Table::default(), Body::default());
        let mut metadata = Metadata { stream: &self.stream, module: &self.metadata, function: &no_function, record };
        let (values, scope) = (Values { outer: &self.values, inner: &[] }, Scope { module, body: &no_body });
        let (mut annotations, mut operands, mut bytes) = (Vec::new(), Vec::new(), 0);
        for &node in &self.metadata.annotations {
            let first = metadata.node(node, MOST_OPERANDS, &mut operands).and(operands.first().copied());
            let subject = first.and_then(|first| scope.constant(metadata.value(first, values)?.value));
            let Some(crate::ConstantKind::Global(global)) = subject.map(|(constant, _)| constant.kind) else {
                continue;
            };
            for pair in operands[1..].chunks_exact(2) {
                let (mut key, mut elements) = (Vec::new(), Vec::new());
                if metadata.string(pair[0], &mut key).is_none() {
                    continue;
                }
                if metadata.node(pair[1], MOST_OPERANDS, &mut elements).is_none() {
                    elements = vec![pair[1]];
                }
                for value in elements.into_iter().filter_map(|id| scope.bits(metadata.integer(id, values)?)) {
                    bytes += key.len() + 1;
                    check_growth(bytes, self.stream.bytes)?;
                    annotations.push(Annotation { global, key: key.clone(), value });
                }
            }
        }
        Ok(annotations)
    }
}
