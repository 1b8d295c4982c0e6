//! Turns the block numbers in `blockaddress` constants into labels, which index [`Body::address_taken`].
//!
//! Bodies are decoded apart, yet must agree on the labels. A function's first labels are those that the module's own
//! constants use. If another body takes addresses in it too, which its writer notes, one label for each of its blocks
//! follows; otherwise only the labels that it uses itself.

use rustc_hash::FxHashMap;

use super::codes::unknown;
use crate::{BlockId, Body, ConstantKind, ConstantPool, GlobalId, Result};

/// For each function, the blocks whose addresses the module's constants hold.
#[derive(Debug, Default)]
pub struct Labels(FxHashMap<GlobalId, Vec<BlockId>>);

impl Labels {
    pub fn number_module(pool: &mut ConstantPool) -> Self {
        let mut labels = Self::default();
        for constant in &mut pool.constants {
            if let ConstantKind::BlockAddress { function, label } = &mut constant.kind {
                let blocks = labels.0.entry(*function).or_default();
                blocks.push(BlockId(*label));
                *label = blocks.len() as u32 - 1;
            }
        }
        labels
    }

    fn of(&self, function: GlobalId) -> &[BlockId] {
        self.0.get(&function).map_or(&[], Vec::as_slice)
    }

    /// `writer_notes_users` is false for bitcode too old to say whether there are `other_users`.
    pub fn number_body(
        &self,
        own: GlobalId,
        body: &mut Body,
        other_users: bool,
        writer_notes_users: bool,
    ) -> Result<()> {
        let count = body.block_count() as u32;
        body.address_taken.extend_from_slice(self.of(own));
        if other_users {
            body.address_taken.extend((0..count).map(BlockId));
        }
        for constant in &mut body.constants.constants {
            let ConstantKind::BlockAddress { function, label } = &mut constant.kind else { continue };
            if *function == own && (!other_users || *label >= count) {
                body.address_taken.push(BlockId(*label));
                *label = body.address_taken.len() as u32 - 1;
            } else if writer_notes_users {
                *label = label.saturating_add(self.of(*function).len() as u32);
            } else {
                constant.kind = ConstantKind::Unsupported(&"another function's blockaddress in old bitcode");
            }
        }
        match body.address_taken.iter().find(|block| block.0 >= count) {
            Some(block) => Err(unknown("block number", block.0)),
            None => Ok(()),
        }
    }
}
