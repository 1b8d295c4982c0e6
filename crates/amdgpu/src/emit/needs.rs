//! The registers and the stack that a function needs, alone and with all that it calls.

use rustc_hash::{FxHashMap, FxHashSet};
use tercet_amdgpu_isa::Operand;
use tercet_mir::Function;
use tercet_object::Target;

use crate::abi::inputs::{Input, Inputs};
use crate::instruction::Span;
use crate::machine::{FLAT_SCRATCH, VCC, to_isa};
use crate::passes::frame;

#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub inputs: Inputs,
    pub scalars: u32,
    pub vectors: u32,
    pub accumulators: u32,
    pub spilled_scalars: u32,
    pub spilled_vectors: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    pub stack: u64,
    /// Whether the stack may grow beyond that.
    pub is_dynamic: bool,
    /// The symbols of the functions that it calls.
    pub callees: Vec<u32>,
    pub calls_indirectly: bool,
    outgoing: u64,
}

impl Needs {
    pub fn new(f: &Function) -> Self {
        let (inputs, frame) = (Inputs::of(f), &f.frame);
        let (stack, uses_flat_scratch) = (frame::extent(f), inputs.has(Input::FlatScratch));
        Self {
            inputs,
            stack,
            uses_flat_scratch,
            spilled_scalars: frame::spilled_words(f, frame::SCALAR_SPILL),
            spilled_vectors: frame::spilled_words(f, frame::VECTOR_SPILL),
            is_dynamic: frame.has_dynamic_size,
            outgoing: frame.outgoing_bytes,
            ..Self::default()
        }
    }

    #[inline]
    pub fn touch(&mut self, span: Span) {
        let end = |number: u8| u32::from(number) + u32::from(span.len);
        match to_isa(span.first) {
            Operand::Vector(number) => self.vectors = self.vectors.max(end(number)),
            Operand::Accumulator(number) => self.accumulators = self.accumulators.max(end(number)),
            Operand::Scalar(number) if span.first < VCC => self.scalars = self.scalars.max(end(number)),
            _ => {
                self.uses_vcc |= span.overlaps(Span::new(VCC, 2));
                self.uses_flat_scratch |= span.overlaps(Span::new(FLAT_SCRATCH, 2));
            }
        }
    }

    pub fn call(&mut self, callee: Option<Target>) {
        match callee {
            Some(Target::Symbol(index)) => self.callees.push(index),
            _ => self.calls_indirectly = true,
        }
    }

    fn include_registers(&mut self, other: &Self) {
        self.scalars = self.scalars.max(other.scalars);
        self.vectors = self.vectors.max(other.vectors);
        self.accumulators = self.accumulators.max(other.accumulators);
        self.uses_vcc |= other.uses_vcc;
        self.is_dynamic |= other.is_dynamic;
    }

    /// A kernel's needs with its callees'. `functions` has those that can be called, and `unknown` is what any other
    /// is taken to need.
    pub fn with_callees(&self, functions: &FxHashMap<u32, &Self>, unknown: &Self) -> Self {
        let (mut total, mut depths) = (self.clone(), FxHashMap::<u32, u64>::default());
        let mut open = FxHashSet::default();
        // Each function, and whether its callees have been visited.
        let mut pending: Vec<(u32, bool)> = self.callees.iter().map(|&callee| (callee, false)).collect();
        let mut is_indirect = self.calls_indirectly;
        let deepest = |needs: &Self, depths: &FxHashMap<u32, u64>| {
            needs.stack
                + needs
                    .callees
                    .iter()
                    .filter_map(|callee| depths.get(callee))
                    .fold(needs.outgoing, |most, &own| most.max(own))
        };
        while let Some((function, is_done)) = pending.pop() {
            let needs = functions.get(&function).copied().unwrap_or(unknown);
            if is_done {
                open.remove(&function);
                depths.insert(function, deepest(needs, &depths));
            } else if open.contains(&function) {
                total.is_dynamic = true;
            } else if !depths.contains_key(&function) {
                open.insert(function);
                total.include_registers(needs);
                total.spilled_scalars += needs.spilled_scalars;
                total.spilled_vectors += needs.spilled_vectors;
                is_indirect |= needs.calls_indirectly;
                pending.push((function, true));
                pending.extend(needs.callees.iter().map(|&callee| (callee, false)));
            }
        }
        if is_indirect {
            functions.values().for_each(|needs| total.include_registers(needs));
            if functions.is_empty()
                || functions.values().any(|needs| needs.callees.iter().any(|callee| !functions.contains_key(callee)))
            {
                total.include_registers(unknown);
            }
            total.is_dynamic = true;
        }
        total.stack = deepest(self, &depths);
        total
    }
}
