//! Blocks, branches and phis. MIR block n starts IR block n; blocks that lowering adds follow those.

use smallvec::SmallVec;
use tercet_ir::{
    BlockId, ConstantKind, FloatPredicate, FunctionFlags, Inst, IntPredicate, Op, Result, Type, Value, ValueKind,
};
use tercet_mir::generic::*;
use tercet_mir::{Block, Flow, Function, Memory, Operand, Reg, Slot, SlotKind, ops, refill};

use super::{Translator, unsupported};
use crate::target::Passed;

/// The weights of the likelier and the less likely edge, where a rule of thumb tells them apart.
const HUNCH: (u16, u16) = (20 << 10, 12 << 10);
const COLD_WEIGHT: u16 = 16;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct BlockState {
    visited: bool,
    /// Whether a translated branch leads here.
    reached: bool,
    /// Whether every path from here ends in `unreachable` or passes a cold call.
    cold: bool,
    /// Where its phis' results start in `phis`, and how many there are.
    phis: (u32, u32),
    /// Where in `inputs` the present search has put a predecessor's row.
    row: u32,
}

#[derive(Default)]
pub(super) struct Buffers {
    /// For each MIR block, the IR block that it belongs to, or the one that its phi inputs are listed under.
    pub origins: Vec<BlockId>,
    blocks: Vec<BlockState>,
    order: Vec<BlockId>,
    stack: Vec<(BlockId, bool)>,
    phis: Vec<Reg>,
    /// Rows of inputs, one for each phi of a block.
    inputs: Vec<Reg>,
    /// Each edge into a block with phis: its target, its source and where its row starts.
    rows: Vec<(BlockId, BlockId, u32)>,
    /// For each block whose address is taken: the pinned block that leads to it, and slots for its phis' inputs.
    landings: Vec<(Block, Vec<Slot>)>,
    operands: Vec<Operand>,
}

impl Buffers {
    /// Gives each phi an input for each predecessor that the finished function has.
    pub fn fill_phis(&mut self, f: &mut Function, flow: &Flow) {
        self.rows.sort_unstable_by_key(|row| row.0.0);
        for rows in self.rows.chunk_by(|a, b| a.0 == b.0) {
            rows.iter().for_each(|&(_, source, row)| self.blocks[source.0 as usize].row = row);
            let (first, count) = self.blocks[rows[0].0.0 as usize].phis;
            for (column, &result) in self.phis[first as usize..(first + count) as usize].iter().enumerate() {
                self.operands.clear();
                self.operands.push(Operand::def(result));
                for edge in flow.predecessors(Block(rows[0].0.0)) {
                    let row = self.blocks[self.origins[edge.block.index()].0 as usize].row;
                    self.operands.extend([self.inputs[row as usize + column].into(), Operand::from(edge.block)]);
                }
                f.replace(f.defining_inst(result), PHI, &self.operands);
            }
        }
    }
}

impl super::Buffers {
    /// The register of an instruction of the latest function, if it was translated and has just one.
    pub(crate) fn only_part(&self, index: usize) -> Option<Reg> {
        self.locals
            .get(index)
            .filter(|&&entry| entry & super::LIST == 0 && (entry > 0 || index == 0))
            .map(|&reg| Reg(reg))
    }
}

impl Translator<'_> {
    pub(super) fn translate_blocks(&mut self) -> Result<()> {
        let (body, control) = (self.body(), &mut self.buffers.control);
        refill(&mut control.blocks, body.block_count(), BlockState::default());
        control.origins.clear();
        control.origins.extend((0..body.block_count() as u32).map(BlockId));
        control.phis.clear();
        control.inputs.clear();
        control.rows.clear();
        control.landings.clear();
        (0..body.block_count()).for_each(|_| _ = self.f.new_block());
        self.f.labels.extend(body.address_taken.iter().map(|block| Block(block.0)));
        self.order_blocks();
        self.f.frame.returns_twice = self.returns_twice();
        self.f.append_to(Block::ENTRY);
        self.translate_entry()?;
        self.buffers.control.blocks[0].reached = true;
        for index in (0..self.buffers.control.order.len()).rev() {
            self.block = self.buffers.control.order[index];
            if self.buffers.control.blocks[self.block.0 as usize].reached {
                self.translate_block()?;
            }
        }
        self.collects_phi_inputs = true;
        for index in 0..self.buffers.control.order.len() {
            self.collect_phi_inputs(self.buffers.control.order[index])?;
        }
        self.finish_landings();
        self.finish_landing_pads();
        Ok(())
    }

    /// The value that a conditional branch or a switch goes by, if it is known.
    fn settled_branch(&self, terminator: &Inst) -> Option<u64> {
        matches!(terminator.op, Op::CondBr | Op::Switch).then(|| self.settled(self.body().operands(terminator)[0]))?
    }

    /// The operands of a block's terminator that can matter: a branch on a constant has one target.
    fn live_targets(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + use<'_> {
        let terminator = &self.body().insts[self.body().block(block).end - 1];
        let operands = self.body().operands(terminator);
        let operands = match self.settled_branch(terminator) {
            Some(value) if terminator.op == Op::Switch => {
                let case = operands[2..].chunks_exact(2).find(|case| self.scope.bits(case[0]) == Some(value));
                case.map_or(&operands[1..2], |case| &case[1..])
            }
            Some(0) => &operands[2..],
            Some(_) => &operands[1..2],
            None => operands,
        };
        operands.iter().filter_map(|operand| match operand.kind() {
            ValueKind::Block(target) => Some(target),
            _ => None,
        })
    }

    /// Lists the reachable blocks in postorder, and finds the cold ones.
    fn order_blocks(&mut self) {
        let mut control = std::mem::take(&mut self.buffers.control);
        control.order.clear();
        control.stack.push((BlockId(0), false));
        while let Some((block, finished)) = control.stack.pop() {
            if finished {
                control.order.push(block);
                let leads_to_cold = || self.live_targets(block).all(|target| control.blocks[target.0 as usize].cold);
                let returns = self.body().insts[self.body().block(block).end - 1].op == Op::Ret;
                control.blocks[block.0 as usize].cold =
                    self.optimize && (!returns && leads_to_cold() || self.has_cold_call(block));
            } else if !std::mem::replace(&mut control.blocks[block.0 as usize].visited, true) {
                control.stack.push((block, true));
                let fresh = self.live_targets(block).filter(|target| !control.blocks[target.0 as usize].visited);
                control.stack.extend(fresh.map(|target| (target, false)));
            }
        }
        self.buffers.control = control;
    }

    fn has_cold_call(&self, block: BlockId) -> bool {
        let insts = &self.body().insts[self.body().block(block)];
        insts.iter().any(|inst| matches!(inst.op, Op::Call(_)) && self.call_flags(inst).contains(FunctionFlags::COLD))
    }

    fn translate_block(&mut self) -> Result<()> {
        if self.block.0 != 0 {
            self.f.append_to(Block(self.block.0));
        }
        let first_phi = self.buffers.control.phis.len() as u32;
        for index in self.body().block(self.block) {
            let inst = &self.body().insts[index];
            self.f.source = index as u32;
            let ended = match inst.op {
                Op::Phi => self.phi(index, inst).map(|()| false),
                Op::Call(_) => self.call(index, inst),
                op if op.is_terminator() => self.terminator(index, inst).map(|()| true),
                _ => self.instruction(index, inst).map(|()| false),
            };
            if ended.map_err(|error| error.at(inst.position))? {
                break;
            }
        }
        let control = &mut self.buffers.control;
        control.blocks[self.block.0 as usize].phis = (first_phi, control.phis.len() as u32 - first_phi);
        Ok(())
    }

    fn phi(&mut self, index: usize, inst: &Inst) -> Result<()> {
        if self.is_plain(inst.ty) {
            let result = self.f.build(PHI, self.container(self.without_pointers(inst.ty).bits()), &[]);
            self.buffers.control.phis.push(result);
            self.define(index, &[result]);
            return Ok(());
        }
        let parts: super::Parts = self.part_types(inst.ty)?.into_iter().map(|ty| self.f.build(PHI, ty, &[])).collect();
        self.buffers.control.phis.extend_from_slice(&parts);
        self.define(index, &parts);
        Ok(())
    }

    /// Lists a row of inputs for each translated predecessor.
    fn collect_phi_inputs(&mut self, block: BlockId) -> Result<()> {
        let (body, count) = (self.body(), self.buffers.control.blocks[block.0 as usize].phis.1 as usize);
        if count == 0 {
            return Ok(());
        }
        let phis = body.insts[body.block(block)].iter().take_while(|inst| inst.op == Op::Phi);
        let sources =
            || body.operands(&body.insts[body.block(block).start]).iter().skip(1).step_by(2).map(|b| b.as_block());
        let control = &mut self.buffers.control;
        sources().for_each(|source| control.blocks[source.0 as usize].row = NONE);
        for source in sources() {
            let state = &mut control.blocks[source.0 as usize];
            if state.reached && state.row == NONE {
                state.row = control.inputs.len() as u32;
                control.rows.push((block, source, state.row));
                control.inputs.resize(control.inputs.len() + count, Reg::NONE);
            }
        }
        let mut column = 0;
        for phi in phis {
            let mut width = 0;
            for pair in body.operands(phi).chunks_exact(2) {
                let row = self.buffers.control.blocks[pair[1].as_block().0 as usize].row as usize;
                if row == NONE as usize {
                    continue;
                }
                let parts = self.phi_input(pair[0], pair[1].as_block()).map_err(|error| error.at(phi.position))?;
                // After a tail call there is no result, and no edge either.
                width = width.max(parts.len());
                self.buffers.control.inputs[row + column..][..parts.len()].copy_from_slice(&parts);
            }
            column += width;
        }
        Ok(())
    }

    #[inline]
    fn phi_input(&mut self, value: Value, source: BlockId) -> Result<super::Parts> {
        if self.known_reg(value).is_none() {
            // A constant expression is computed in the first block of its source, which dominates the others.
            let block = Block(source.0);
            self.f.insert_in(block, self.f.first_terminator(block));
        }
        self.parts(value)
    }

    /// An edge to an IR block.
    pub(super) fn edge(&mut self, target: BlockId, weight: u16) -> Operand {
        self.buffers.control.blocks[target.0 as usize].reached = true;
        Operand::Block { weight, block: Block(target.0) }
    }

    pub(super) fn is_cold(&self, block: BlockId) -> bool {
        self.buffers.control.blocks[block.0 as usize].cold
    }

    fn terminator(&mut self, index: usize, inst: &Inst) -> Result<()> {
        let operands = self.body().operands(inst);
        match inst.op {
            Op::Switch if self.settled_branch(inst).is_none() => self.switch(index, operands)?,
            Op::CondBr if self.settled_branch(inst).is_none() && operands[1] != operands[2] => {
                let (condition, targets) = (self.reg(operands[0])?, [operands[1].as_block(), operands[2].as_block()]);
                let (yes, no) = self.branch_weights(index, operands[0], targets);
                let (if_true, if_false) = (self.edge(targets[0], yes), self.edge(targets[1], no));
                self.f.branch(condition, if_true, if_false);
            }
            Op::Br | Op::CondBr | Op::Switch => {
                let target = self.live_targets(self.block).next().unwrap_or(self.block);
                let edge = self.edge(target, Operand::EVEN_WEIGHT);
                self.f.emit(G_BR, &[edge]);
            }
            Op::Ret => {
                let (ty, parts) = match operands.first() {
                    Some(&value) => (self.scope.type_of(value), self.parts(value)?),
                    None => (Type::VOID, super::Parts::new()),
                };
                self.target.lower_return(self, &Passed { ty, attributes: self.header.result, parts })?;
            }

            Op::IndirectBr => self.indirect_branch(operands)?,
            Op::Unreachable => _ = self.f.emit(UNREACHABLE, &[]),
            Op::Invoke(_) => self.invoke(index, inst)?,
            Op::CallBr(_) => self.branching_asm(index, inst)?,
            Op::Resume => self.resume(operands[0])?,
            _ => return unsupported("a funclet terminator"),
        }
        Ok(())
    }

    fn branch_weights(&self, index: usize, condition: Value, targets: [BlockId; 2]) -> (u16, u16) {
        let even = (Operand::EVEN_WEIGHT, Operand::EVEN_WEIGHT);
        if !self.optimize {
            return even;
        }
        if let Some(&[yes, no]) = self.body().weights(index) {
            let scale = |weight: u32| (u64::from(weight) * 0x8000 / (u64::from(yes) + u64::from(no)).max(1)) as u16;
            return (scale(yes), scale(no));
        }
        match targets.map(|target| self.is_cold(target)) {
            [true, false] => (COLD_WEIGHT, even.1),
            [false, true] => (even.0, COLD_WEIGHT),
            _ => match self.is_likely(condition) {
                Some(true) => HUNCH,
                Some(false) => (HUNCH.1, HUNCH.0),
                None => even,
            },
        }
    }

    /// Pointers and floats are seldom equal, and integers are seldom zero or negative.
    fn is_likely(&self, condition: Value) -> Option<bool> {
        let ValueKind::Local(index) = condition.kind() else { return None };
        let compare = &self.body().insts[index];
        let operands = self.body().operands(compare);
        let predicate = match compare.op {
            Op::FCmp(FloatPredicate::OEQ | FloatPredicate::UEQ | FloatPredicate::UNO) => return Some(false),
            Op::FCmp(FloatPredicate::ONE | FloatPredicate::UNE | FloatPredicate::ORD) => return Some(true),
            Op::ICmp(predicate) => predicate,
            _ => return None,
        };
        let ty = self.scope.type_of(operands[0]);
        if ty.is_pointer() {
            return predicate.is_equality().then_some(predicate == IntPredicate::Ne);
        }
        let ConstantKind::Bits(bits) = self.scope.constant(operands[1])?.0.kind else { return None };
        let unused = 64 - ty.bits();
        match (predicate, (bits as i64) << unused >> unused) {
            (IntPredicate::Eq, 0 | -1) | (IntPredicate::Slt, 0 | 1) => Some(false),
            (IntPredicate::Ne | IntPredicate::Sgt, 0 | -1) => Some(true),
            _ => None,
        }
    }

    /// Each target is reached through a pinned block of its own, which its label names. Code for an edge then has a
    /// place, unless several branches share that block.
    fn indirect_branch(&mut self, operands: &[Value]) -> Result<()> {
        let mut targets: SmallVec<[BlockId; 8]> = operands[1..].iter().map(|operand| operand.as_block()).collect();
        targets.sort_unstable_by_key(|target| target.0);
        targets.dedup();
        let branches = self.body().insts.iter().filter(|inst| inst.op == Op::IndirectBr);
        let shared = !self.buffers.control.landings.is_empty() || branches.count() > 1;
        let mut branch = SmallVec::<[Operand; 8]>::from_slice(ops![self.reg(operands[0])?]);
        self.buffers.control.landings.resize(self.body().block_count(), (Block::NONE, Vec::new()));
        for target in targets {
            if self.buffers.control.landings[target.0 as usize].0 == Block::NONE {
                let (here, landing, edge) =
                    (self.f.cursor().0, self.new_block(), self.edge(target, Operand::EVEN_WEIGHT));
                self.buffers.control.landings[target.0 as usize].0 = landing;
                self.f.pin(landing);
                self.f.append_to(landing);
                self.f.emit(G_BR, &[edge]);
                self.f.append_to(here);
            }
            if shared {
                self.store_phi_inputs(target)?;
            }
            branch.push(self.buffers.control.landings[target.0 as usize].0.into());
        }
        self.f.emit(G_BRINDIRECT, &branch);
        Ok(())
    }

    /// Passes the inputs of a target's phis through memory, since the pinned block cannot tell where control came from.
    fn store_phi_inputs(&mut self, target: BlockId) -> Result<()> {
        let body = self.body();
        let mut column = 0;
        for phi in body.insts[body.block(target)].iter().take_while(|inst| inst.op == Op::Phi) {
            let Some(pair) = body.operands(phi).chunks_exact(2).find(|pair| pair[1].as_block() == self.block) else {
                continue;
            };
            for mut part in self.parts(pair[0])? {
                let slots = &mut self.buffers.control.landings[target.0 as usize].1;
                if slots.len() == column {
                    slots.push(self.f.frame.add(SlotKind::Local, 16, 4));
                }
                let address = self.f.slot_address(self.pointer, slots[column], 0);
                if self.f.ty(part) == Type::I1 {
                    part = self.f.convert(G_ZEXT, Type::I32, part);
                }
                self.f.store(part, address, Memory::plain(self.f.ty(part).bits() / 8, 4));
                column += 1;
            }
        }
        Ok(())
    }

    /// Points the labels at the pinned blocks, and loads there what [`Self::store_phi_inputs`] stored.
    fn finish_landings(&mut self) {
        let control = &mut self.buffers.control;
        for label in self.f.labels.iter_mut().filter(|_| !control.landings.is_empty()) {
            *label = Some(control.landings[label.index()].0).filter(|&block| block != Block::NONE).unwrap_or(*label);
        }
        for (target, (landing, slots)) in
            control.landings.iter().enumerate().filter(|(_, landing)| !landing.1.is_empty())
        {
            let origin = BlockId(control.blocks.len() as u32);
            control.blocks.push(BlockState::default());
            control.origins[landing.index()] = origin;
            control.rows.push((BlockId(target as u32), origin, control.inputs.len() as u32));
            self.f.insert_in(*landing, self.f.first(*landing));
            for (&slot, &phi) in slots.iter().zip(&control.phis[control.blocks[target].phis.0 as usize..]) {
                let (ty, address) = (self.f.ty(phi), self.f.slot_address(self.pointer, slot, 0));
                let stored = if ty == Type::I1 { Type::I32 } else { ty };
                let value = self.f.load(stored, address, Memory::plain(stored.bits() / 8, 4));
                control.inputs.push(if ty == stored { value } else { self.f.convert(G_TRUNC, ty, value) });
            }
        }
    }
}
