//! Turns the block numbers in `blockaddress` constants into labels, which index [`Body::address_taken`].
//!
//! Bodies are decoded apart, yet must agree on the labels. A function's first labels are those that the module's own
//! constants use. If another body takes addresses in it too, which writers from LLVM 15 on note in a record, one label
//! for each of its blocks follows; otherwise only the labels that it uses itself.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Index;
use super::codes::{function as code, unknown};
use super::stream::{Fields, Record};
use crate::{BlockId, Body, ConstantKind, ConstantPool, GlobalId, Module, Result};

#[derive(Debug, Default)]
pub struct Labels {
    /// For each function, the blocks whose addresses the module's constants hold.
    in_module: FxHashMap<GlobalId, Vec<BlockId>>,
    /// For each body that another has asked about, how many labels it offers to other bodies.
    offered: Vec<OnceLock<u32>>,
}

impl Labels {
    pub fn number_module(pool: &mut ConstantPool, bodies: usize) -> Self {
        let mut in_module = FxHashMap::<GlobalId, Vec<BlockId>>::default();
        for constant in &mut pool.constants {
            if let ConstantKind::BlockAddress { function, label } = &mut constant.kind {
                let blocks = in_module.entry(*function).or_default();
                blocks.push(BlockId(*label));
                *label = blocks.len() as u32 - 1;
            }
        }
        Self { in_module, offered: vec![OnceLock::new(); bodies] }
    }

    fn of(&self, function: GlobalId) -> &[BlockId] {
        self.in_module.get(&function).map_or(&[], Vec::as_slice)
    }
}

impl Index<'_> {
    pub fn number_labels(&self, module: &Module<'_>, own: GlobalId, body: &mut Body, other_users: bool) -> Result<()> {
        let count = body.block_count() as u32;
        body.address_taken.extend_from_slice(self.labels.of(own));
        if other_users {
            body.address_taken.extend((0..count).map(BlockId));
        }
        for constant in &mut body.constants.constants {
            let ConstantKind::BlockAddress { function, label } = &mut constant.kind else { continue };
            if *function == own && !other_users {
                body.address_taken.push(BlockId(*label));
                *label = body.address_taken.len() as u32 - 1;
                continue;
            }
            match if *function == own { count } else { self.offered_labels(module, *function) } {
                0 => constant.kind = ConstantKind::Unsupported(&"another function's blockaddress before LLVM 15"),
                offered if *label < offered => *label = label.saturating_add(self.labels.of(*function).len() as u32),
                _ => return Err(unknown("block number", *label)),
            }
        }
        match body.address_taken.iter().find(|block| block.0 >= count) {
            Some(block) => Err(unknown("block number", block.0)),
            None => Ok(()),
        }
    }

    #[cold]
    fn offered_labels(&self, module: &Module<'_>, function: GlobalId) -> u32 {
        let Some(number) = module.global(function).function().and_then(|function| function.body) else { return 0 };
        *self.labels.offered[number as usize].get_or_init(|| {
            let (mut blocks, mut other_users) = (0, false);
            let block = self.bodies[number as usize];
            let outcome = self.stream.for_each_record(block, &mut Record::default(), |code, fields| {
                match code {
                    code::BLOCK_COUNT => blocks = Fields(fields).next()? as u32,
                    code::BLOCK_ADDRESS_USERS => other_users = true,
                    _ => {}
                }
                Ok(())
            });
            if outcome.is_ok() && other_users { blocks } else { 0 }
        })
    }
}
