//! The caller's side: places the arguments, and makes a call or a jump.

use smallvec::SmallVec;
use tercet_aarch64_isa::op::{BL, BLR};
use tercet_aarch64_isa::reg::x;
use tercet_codegen::{CallSite, Callee, Parts, Passed, Translator};
use tercet_ir::{Flags, Linkage, Result, Type};
use tercet_mir::generic::G_OUTGOING_ARGUMENTS;
use tercet_mir::{Memory, Operand, PhysReg, Reg, Role, SymbolUse, ops};
use tercet_object::Target;

use super::assign::{Assigner, Place, Placed};
use super::convention::{Convention, SWIFT_ERROR};
use super::{
    RESULT_ADDRESS, check_stack, claim_result_address, is_error, own_convention, own_parameters, receive,
    result_places, send, travel_type, variadic,
};
use crate::pseudo::{self, modifier};

/// Holds the target of an indirect tail call: no argument uses it, and no epilogue restores it.
const TAIL_TARGET: PhysReg = x(17);

/// A call whose arguments have their places.
struct Call {
    assigner: Assigner,
    /// The callee, the clobbers and the arguments in registers.
    operands: SmallVec<[Operand; 12]>,
    in_memory: SmallVec<[(Reg, Place); 4]>,
    /// Where a `swifterror` argument points.
    error: Option<Reg>,
}

pub fn call_routine(
    t: &mut Translator<'_>,
    name: &'static str,
    result: Type,
    values: &[(Type, &[Reg])],
) -> Result<Parts> {
    let passed = |&(ty, parts): &(Type, &[Reg])| Passed { ty, attributes: Default::default(), parts: parts.into() };
    let site = CallSite {
        callee: Callee::Direct(Target::Library(name)),
        convention: Default::default(),
        signature: Type::VOID,
        arguments: &values.iter().map(passed).collect::<Vec<_>>(),
        result,
        result_attributes: Default::default(),
        may_be_tail: false,
        must_be_tail: false,
    };
    Ok(lower_call(t, &site)?.unwrap_or_default())
}

pub fn lower_call(t: &mut Translator<'_>, site: &CallSite<'_>) -> Result<Option<Parts>> {
    let attributes = site.arguments.iter().map(|argument| argument.attributes);
    let convention = Convention::new(site.convention, attributes, t.types().is_variadic(site.signature))?;
    let mut call = Call {
        assigner: Assigner { convention, ..Assigner::default() },
        operands: SmallVec::from_slice(&[Operand::Imm(0), Operand::Clobbers(convention.clobbers)]),
        in_memory: SmallVec::new(),
        error: None,
    };
    call.place_arguments(t, site.arguments)?;
    let results = result_places(t, site.result)?;
    if site.may_be_tail && call.may_jump(t, site, results.is_some())? {
        return call.jump(t, site).map(|()| None);
    }
    call.call(t, site, results).map(Some)
}

/// The linker turns a call to a missing weak function into a no-op, which would be wrong for a jump.
fn is_weak(t: &Translator<'_>, callee: Callee) -> bool {
    let Callee::Direct(Target::Symbol(index)) = callee else { return false };
    t.scope.module.globals[index as usize].linkage == Linkage::ExternWeak
}

impl Call {
    fn place_arguments(&mut self, t: &mut Translator<'_>, arguments: &[Passed]) -> Result<()> {
        let mut places = SmallVec::<[Placed; 4]>::new();
        for argument in arguments {
            places.clear();
            self.assigner.assign(t, argument.ty, argument.attributes, &mut places)?;
            for (placed, &part) in places.iter().zip(&argument.parts) {
                let value = send(t, argument, part);
                match placed.place {
                    Place::Register(SWIFT_ERROR) if is_error(argument.attributes) => {
                        self.error = Some(value);
                        let contents = t.f.load(Type::I64, value, Memory::plain(8, 3));
                        self.operands.push(Operand::fixed_use(contents, SWIFT_ERROR));
                    }
                    Place::Register(register) => self.operands.push(Operand::fixed_use(value, register)),
                    place => self.in_memory.push((value, place)),
                }
            }
        }
        check_stack(&self.assigner)
    }

    fn may_jump(&self, t: &Translator<'_>, site: &CallSite<'_>, returns_in_registers: bool) -> Result<bool> {
        let own = own_convention(t)?;
        let is_restored = |operand: &Operand| {
            operand.as_virtual().is_some_and(|own_register| own.callee_saved().contains(own_register.fixed))
        };
        let keeps_registers = own.lost_in(self.assigner.convention.clobbers).is_empty()
            && !self.operands.iter().any(is_restored)
            && own_parameters(t).any(is_error) == (self.error.is_some() && site.must_be_tail);
        let is_simple = returns_in_registers
            && self.error.is_none()
            && !is_weak(t, site.callee)
            && self.in_memory.iter().all(|argument| matches!(argument.1, Place::Stack { .. }));
        // Parameters have left the stack on entry, so arguments can take their places.
        Ok(keeps_registers
            && self.assigner.stack_bytes <= t.f.frame.incoming_bytes
            && returns_in_registers == t.result_address.is_none()
            && (is_simple || site.must_be_tail))
    }

    fn jump(&mut self, t: &mut Translator<'_>, site: &CallSite<'_>) -> Result<()> {
        // The source of a copy may lie where another argument goes.
        for (value, place) in &mut self.in_memory {
            if let Place::Copy { bytes, .. } = *place {
                let aside = t.frame_object(bytes, 4);
                t.copy(aside, std::mem::replace(value, aside), bytes)?;
            }
        }
        if !self.in_memory.is_empty() {
            let slot = t.f.frame.add_incoming(0, self.assigner.stack_bytes);
            let area = t.f.slot_address(Type::I64, slot, 0);
            self.store_arguments(t, area)?;
        }
        self.operands.extend(t.result_address.map(|address| Operand::fixed_use(address, RESULT_ADDRESS)));
        if site.must_be_tail {
            self.operands.extend(variadic::forwarded(t, &self.assigner));
        }
        let through = |reg| (pseudo::TCRETURNri, Operand::Virtual { role: Role::empty(), fixed: TAIL_TARGET, reg });
        let (opcode, callee) = match site.callee {
            Callee::Direct(target) if is_weak(t, site.callee) => {
                through(t.f.symbol_address(Type::I64, SymbolUse { target, offset: 0 }))
            }
            Callee::Direct(target) => {
                (pseudo::TCRETURNdi, t.f.symbol_operand(SymbolUse { target, offset: 0 }, modifier::WHOLE))
            }
            Callee::Indirect(address) => through(address),
        };
        self.operands[0] = callee;
        t.f.emit(opcode, &self.operands);
        Ok(())
    }

    fn call(
        &mut self,
        t: &mut Translator<'_>,
        site: &CallSite<'_>,
        results: Option<SmallVec<[Placed; 4]>>,
    ) -> Result<Parts> {
        if !self.in_memory.is_empty() {
            let area = t.f.build(G_OUTGOING_ARGUMENTS, Type::I64, ops![]);
            self.store_arguments(t, area)?;
        }
        t.f.frame.has_calls = true;
        t.f.frame.outgoing_bytes = t.f.frame.outgoing_bytes.max(self.assigner.stack_bytes.next_multiple_of(16));
        let (opcode, callee) = match site.callee {
            Callee::Direct(target) => (BL, t.f.symbol_operand(SymbolUse { target, offset: 0 }, modifier::WHOLE)),
            Callee::Indirect(address) => (BLR, address.into()),
        };
        self.operands[0] = callee;
        let mut space = None;
        if results.is_none() {
            claim_result_address(&self.assigner)?;
            let (bytes, align) = (t.types().size(site.result).unwrap_or(0), t.types().align(site.result));
            let address = *space.insert(t.frame_object(bytes, align.trailing_zeros() as u8));
            self.operands.push(Operand::fixed_use(address, RESULT_ADDRESS));
        }
        let results = results.unwrap_or_default();
        let arrived: Parts = results.iter().map(|placed| t.f.new_reg(travel_type(placed.ty))).collect();
        let places = results.iter().zip(&arrived);
        self.operands.extend(places.filter_map(|(placed, &reg)| Some(Operand::fixed_def(reg, placed.register()?))));
        let error = self.error.map(|address| (t.f.new_reg(Type::I64), address));
        self.operands.extend(error.map(|(value, _)| Operand::fixed_def(value, SWIFT_ERROR)));
        t.f.emit(opcode, &self.operands);
        if let Some((value, address)) = error {
            t.f.store(value, address, Memory::plain(8, 3));
        }
        if let Some(space) = space {
            return t.load(site.result, space, Memory::plain(0, 0), Flags::empty());
        }
        let described = (site.result, site.result_attributes.flags);
        Ok(results.iter().zip(arrived).map(|(placed, reg)| receive(t, described, placed.ty, reg)).collect())
    }

    fn store_arguments(&self, t: &mut Translator<'_>, area: Reg) -> Result<()> {
        for &(value, place) in &self.in_memory {
            match place {
                Place::Copy { offset, bytes } => {
                    let address = t.f.offset_address(area, offset as i64);
                    t.copy(address, value, bytes)?;
                }
                Place::Stack { offset, bytes } => {
                    let address = t.f.offset_address(area, offset as i64);
                    t.f.store(value, address, Memory::plain(bytes as u32, offset.trailing_zeros().min(4) as u8));
                }
                Place::Register(_) => {}
            }
        }
        Ok(())
    }
}
