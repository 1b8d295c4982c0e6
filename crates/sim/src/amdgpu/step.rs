//! A decoded instruction, with what the checks need to know about it worked out once.

use std::ops::Range;

use tercet_amdgpu_isa::{Decoded, Features, Format, Instruction, Isa, Modifier, Op, Operand, Slot, Traits, reg};

use super::arithmetic::{self, Function};
use super::hazards::Exposure;
use super::matrix::Product;
use super::narrow::Narrow;
use super::timing::Cost;

/// All registers share one numbering: the scalar ones, then these.
pub const VGPRS: u32 = 256;
pub const ACCUMULATORS: u32 = 512;
pub const REGISTERS: usize = 768;

pub fn register(operand: Operand) -> Option<u32> {
    match operand {
        Operand::Scalar(reg::NULL) => None,
        Operand::Scalar(number) => Some(number.into()),
        Operand::Vector(number) => Some(VGPRS + u32::from(number)),
        Operand::Accumulator(number) => Some(ACCUMULATORS + u32::from(number)),
        _ => None,
    }
}

pub fn register_name(register: u32) -> String {
    match (register, register as u8) {
        (ACCUMULATORS.., number) => format!("a{number}"),
        (VGPRS.., number) => format!("v{number}"),
        (_, number @ ..reg::VCC) => format!("s{number}"),
        (_, ..reg::TTMP) => "vcc".into(),
        (_, number @ ..reg::M0) => format!("ttmp{}", number - reg::TTMP),
        (_, reg::M0) => "m0".into(),
        (_, ..reg::FLAT_SCRATCH) => "exec".into(),
        _ => "flat_scratch".into(),
    }
}

pub struct Span {
    pub registers: Range<u32>,
    /// Of each register's two halves.
    pub halves: Range<usize>,
    /// `None` for a register that the instruction does not name.
    pub slot: Option<Slot>,
}

pub struct Step {
    pub isa: Isa,
    pub address: u64,
    length: usize,
    /// One, or the two of a VOPD pair; each with what it computes from its sources, if that is all it does.
    pub parts: Vec<(Instruction, Option<Function>)>,
    pub reads: Vec<Span>,
    pub writes: Vec<Span>,
    pub product: Option<Product>,
    pub narrow: Option<Narrow>,
    pub exposures: Vec<Exposure>,
    pub cost: Cost,
}

impl Step {
    pub fn new(isa: Isa, address: u64, Decoded { first, second, length }: Decoded) -> Self {
        let parts = [first].into_iter().chain(second).map(|part| (part, arithmetic::function(part.row()))).collect();
        let product = Product::of(isa, &first);
        let cost = Cost::of(isa, &first, product.as_ref());
        let mut step = Self {
            isa,
            address,
            length,
            parts,
            reads: vec![],
            writes: vec![],
            product,
            narrow: Narrow::of(isa, &first),
            exposures: vec![],
            cost,
        };
        [first].iter().chain(&second).for_each(|part| step.add_spans(part));
        step.exposures = Exposure::all(&step);
        step
    }

    fn add_spans(&mut self, instruction: &Instruction) {
        let row = instruction.row();
        for slot in Slot::ALL {
            let Some(first) = register(instruction[slot]) else { continue };
            let scattered: Vec<u8> = match slot {
                Slot::Src0 if row.format == Format::Image => instruction.image_address().collect(),
                Slot::Src3 if row.is(Traits::SCALED) => instruction.scales().into_iter().flatten().collect(),
                _ => Vec::new(),
            };
            if !scattered.is_empty() {
                let words = scattered.into_iter().map(|number| VGPRS + u32::from(number));
                self.reads.extend(words.map(|word| Span { registers: word..word + 1, halves: 0..2, slot: Some(slot) }));
                continue;
            }
            let is_data = slot == Slot::Dst || slot == Slot::Src1 && row.is(Traits::STORES);
            let is_named_half = self.isa.supports(Features::TRUE16) && row.type_of(slot).bits(32) <= 16;
            let halves = match row.format {
                _ if is_data && row.is(Traits::HIGH) => 1..2,
                _ if is_data && row.is(Traits::LOW) => 0..1,
                Format::Vop if is_named_half && instruction.flag(Modifier::OpSel, slot) => 1..2,
                _ if is_named_half && (slot != Slot::Dst || row.format == Format::Vop) => 0..1,
                _ => 0..2,
            };
            let registers = first..first + self.isa.width(instruction, slot);
            let span = || Span { registers: registers.clone(), halves: halves.clone(), slot: Some(slot) };
            let is_result = matches!(slot, Slot::Dst | Slot::Sdst);
            self.writes.extend((is_result || slot == Slot::Src0 && row.is(Traits::SWAPS)).then(span));
            self.reads.extend((!is_result || row.is(Traits::TIED)).then(span));
        }
        let mask_width = u32::from(self.isa.wave_size) / 32;
        let implicit = |applies: bool, first: u8, width: u32| {
            applies.then(|| Span { registers: first.into()..u32::from(first) + width, halves: 0..2, slot: None })
        };
        self.reads.extend(implicit(row.is(Traits::READS_VCC), reg::VCC, mask_width));
        self.reads.extend(implicit(row.is(Traits::READS_M0), reg::M0, 1));
        self.writes.extend(implicit(row.is(Traits::SETS_EXEC), reg::EXEC, mask_width));
    }

    pub fn first(&self) -> &Instruction {
        &self.parts[0].0
    }

    /// The registers of the operand in `slot`; none for a constant.
    pub fn registers(&self, slot: Slot) -> Range<u32> {
        let mut spans = self.reads.iter().chain(&self.writes);
        spans.find(|span| span.slot == Some(slot)).map_or(0..0, |span| span.registers.clone())
    }

    pub fn wait_states(&self) -> u64 {
        if self.first().op == Op::S_NOP { self.first()[Modifier::Immediate] as u64 % 16 + 1 } else { 1 }
    }

    pub fn end(&self) -> u64 {
        self.address + self.length as u64
    }

    pub fn text(&self) -> String {
        self.parts.iter().map(|(part, _)| self.isa.display(part).to_string()).collect::<Vec<_>>().join(" :: ")
    }
}
