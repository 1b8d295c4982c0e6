//! The steps of translation from which a target builds intrinsics of its own.

use tercet_ir::{Flags, GlobalId, Op, Result, Type};
use tercet_mir::{Memory, Opcode, Reg};

use super::block_loop::Source;
use super::block_memory::Region;
use super::{Parts, Translator};
use crate::Passed;

impl Translator<'_> {
    /// The function in hand.
    pub fn function(&self) -> GlobalId {
        GlobalId(self.function_number)
    }

    /// Applies `scalar` to the arguments, or to each of their lanes. It gets scalars of one part, and gives one.
    pub fn map_lanes(
        &mut self,
        result: Type,
        arguments: &[Passed],
        mut scalar: impl FnMut(&mut Self, &[Reg]) -> Result<Parts>,
    ) -> Result<Parts> {
        let inputs: Vec<_> = arguments.iter().map(|one| (self.without_pointers(one.ty), one.parts.clone())).collect();
        let mut apply =
            |t: &mut Self, lanes: &[(Type, Parts)]| scalar(t, &lanes.iter().map(|lane| lane.1[0]).collect::<Parts>());
        if result.is_vector() { self.lane_by_lane(result, &inputs, apply) } else { apply(self, &inputs) }
    }

    /// A scalar floating-point operation, expanded if the target lacks it.
    pub fn float(&mut self, opcode: Opcode, inputs: &[Reg]) -> Result<Reg> {
        self.float_operation(opcode, self.f.ty(inputs[0]), inputs, Flags::empty())
    }

    /// Any cast. The types have pointers as integers.
    pub fn converted(&mut self, op: Op, from: Type, to: Type, source: &[Reg]) -> Result<Parts> {
        self.cast(op, from, to, Parts::from_slice(source))
    }

    /// The vector with these lanes.
    pub fn vector_of(&mut self, ty: Type, lanes: &[Parts]) -> Result<Parts> {
        self.build_vector(ty, lanes)
    }

    /// Copies between two addresses, each with the description of its memory, and calls no routine.
    pub fn copy_between(&mut self, to: (Reg, Memory), from: (Reg, Memory), bytes: u64) -> Result<()> {
        let [to, from] = [to, from].map(|(address, memory)| Region { address, memory });
        let length = self.f.constant(self.pointer, bytes as i64);
        self.fill_block(to, Source::Memory { from, may_overlap: false }, length, Flags::empty())
    }
}
