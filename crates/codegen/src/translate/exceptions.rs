//! `invoke`, `landingpad` and `resume`.
//!
//! An unwind edge leaves at the call, which therefore ends its block. Each of its two edges leads to a block of its own
//! that starts with an `ENTRY`: one for the call's results, and one for what the unwinder brings.

use smallvec::SmallVec;
use tercet_ir::{BlockId, ConstantKind, Error, Inst, Op, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Block, Clause, Operand, Properties, Reg, ops};
use tercet_object::Target;

use super::{Translator, unsupported};

/// The exception and its selector.
const PAYLOAD: [Type; 2] = [Type::I64, Type::I32];

#[derive(Default)]
pub(super) struct Buffers {
    /// Each unwind edge: its landing pad, its own block, and what arrives there.
    edges: Vec<(BlockId, Block, [Reg; 2])>,
    /// Each landing pad with its phis.
    pads: Vec<(BlockId, [Reg; 2])>,
    /// For each landing pad that an edge has led to, its action.
    actions: rustc_hash::FxHashMap<BlockId, u32>,
}

impl Buffers {
    pub fn clear(&mut self) {
        self.edges.clear();
        self.pads.clear();
        self.actions.clear();
    }
}

impl Translator<'_> {
    pub(super) fn caught_type(&self, value: Value) -> Result<Option<Target>> {
        match self.scope.constant(value).map(|(constant, _)| constant.kind) {
            Some(ConstantKind::Zero) => Ok(None),
            Some(ConstantKind::Global(id)) => Ok(Some(Target::Symbol(id.0))),
            _ => unsupported("a caught type that is neither a global nor null"),
        }
    }

    fn clause(&self, value: Value) -> Result<Clause> {
        let count = self.types().member_count(self.scope.type_of(value));
        match self.scope.constant(value).map(|(constant, pool)| (constant.kind, pool)) {
            _ if !self.scope.type_of(value).is_compound() => self.caught_type(value).map(Clause::Catch),
            _ if count <= 1 && self.caught_type(value) == Ok(None) || count == 0 => {
                Ok(Clause::Filter(vec![None; count as usize]))
            }
            Some((ConstantKind::Aggregate(types), pool)) => pool.operands[types.range()]
                .iter()
                .map(|&ty| self.caught_type(ty))
                .collect::<Result<_>>()
                .map(Clause::Filter),
            _ => unsupported("this filter of a landing pad"),
        }
    }

    fn action_of(&mut self, pad: BlockId) -> Result<u32> {
        if let Some(&known) = self.buffers.exceptions.actions.get(&pad) {
            return Ok(known);
        }
        let first = self.body().insts[self.body().block(pad)].iter().find(|inst| inst.op != Op::Phi);
        let Some(inst @ &Inst { op: Op::LandingPad { cleanup }, .. }) = first else {
            return unsupported("unwinding to a funclet");
        };
        let mut clauses =
            self.body().operands(inst).iter().map(|&clause| self.clause(clause)).collect::<Result<Vec<_>>>()?;
        clauses.extend(cleanup.then_some(Clause::Cleanup));
        let action = self.f.exceptions.action(&clauses);
        self.buffers.exceptions.actions.insert(pad, action);
        Ok(action)
    }

    pub(super) fn invoke(&mut self, index: usize, inst: &Inst) -> Result<()> {
        let &[.., normal, pad] = self.body().operands(inst) else { return Ok(()) };
        // LLVM's inliner makes an `invoke` of each statement that lacks `nounwind`, though it may not unwind.
        if let Some((callee, pool)) = self.scope.constant(self.body().operands(inst)[0])
            && let ConstantKind::InlineAsm(asm) = callee.kind
            && !pool.inline_asm[asm as usize].can_unwind
        {
            let results = self.inline_asm(inst, pool, asm)?;
            self.define(index, &results);
            let edge = self.edge(normal.as_block(), Operand::EVEN_WEIGHT);
            self.f.emit(G_BR, &[edge]);
            return Ok(());
        }
        let Some(unwinding) = self.target.unwinding() else { return unsupported("invoke") };
        if self.header.personality.is_none() {
            return Err(Error::new("a function with an invoke needs a personality"));
        }
        self.invoked_call(index, inst)?;
        let (block, action) = (self.f.cursor().0, self.action_of(pad.as_block())?);
        let Some(call) = self.f.insts_backward(block).find(|&inst| self.f.is(inst, Properties::CALL)) else {
            return Ok(());
        };
        let (results, mut operands): (SmallVec<[Operand; 4]>, SmallVec<[Operand; 12]>) = {
            let all = self.f.operands(call).iter().copied();
            (
                all.clone().filter(|operand| operand.defined().is_some()).collect(),
                all.filter(|operand| operand.defined().is_none()).collect(),
            )
        };
        let (returned, unwound) = (self.new_block(), self.new_block());
        operands.extend_from_slice(ops![action, Operand::Block { weight: 1, block: unwound }]);
        self.f.replace(call, unwinding.invoke, &operands);
        self.f.append_to(returned);
        self.f.emit(ENTRY, &results);
        while let Some(later) = self.f.next(call) {
            self.f.move_to_cursor(later);
        }
        let edge = self.edge(normal.as_block(), Operand::EVEN_WEIGHT);
        self.f.emit(G_BR, &[edge]);
        self.f.append_to(block);
        self.f.jump(returned);
        self.f.append_to(unwound);
        let arriving = PAYLOAD.map(|ty| self.f.new_reg(ty));
        self.f.emit(ENTRY, &[0, 1].map(|index| Operand::fixed_def(arriving[index], unwinding.registers[index])));
        let edge = self.edge(pad.as_block(), Operand::EVEN_WEIGHT);
        self.f.emit(G_BR, &[edge]);
        self.buffers.exceptions.edges.push((pad.as_block(), unwound, arriving));
        Ok(())
    }

    fn check_payload(&self, ty: Type) -> Result<()> {
        let fits = self.target.unwinding().is_some() && self.part_types(ty)?[..] == PAYLOAD;
        if fits { Ok(()) } else { unsupported(format_args!("an exception of type {}", self.types().name(ty))) }
    }

    pub(super) fn landing_pad(&mut self, ty: Type) -> Result<super::Parts> {
        self.check_payload(ty)?;
        let phis = PAYLOAD.map(|ty| self.f.build(PHI, ty, &[]));
        self.buffers.exceptions.pads.push((self.block, phis));
        Ok(super::Parts::from_slice(&phis))
    }

    pub(super) fn resume(&mut self, payload: Value) -> Result<()> {
        self.check_payload(self.scope.type_of(payload))?;
        let exception = self.parts(payload)?[0];
        self.call_library("_Unwind_Resume", Type::VOID, &[(Type::PTR, &[exception])])?;
        self.f.emit(UNREACHABLE, &[]);
        Ok(())
    }

    /// Gives the phis of each landing pad their inputs.
    pub(super) fn finish_landing_pads(&mut self) {
        let Buffers { edges, pads, .. } = &mut self.buffers.exceptions;
        edges.sort_by_key(|edge| edge.0.0);
        for &(pad, phis) in pads.iter() {
            let own = edges[edges.partition_point(|edge| edge.0.0 < pad.0)..].iter().take_while(|edge| edge.0 == pad);
            for (index, phi) in phis.into_iter().enumerate() {
                let inputs = own.clone().flat_map(|edge| [edge.2[index].into(), edge.1.into()]);
                let operands: SmallVec<[Operand; 16]> = [Operand::def(phi)].into_iter().chain(inputs).collect();
                self.f.replace(self.f.defining_inst(phi), PHI, &operands);
            }
        }
    }
}
