//! Phis, branches, calls, inline assembly and the stack.

use tercet_amdgpu_isa::{Modifier, Op, op};
use tercet_codegen::unsupported;
use tercet_ir::{Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Operand, PhysReg, Reg, Role, ops};

use super::Selector;
use super::values::{Src, ZERO};
use crate::instruction::{self, Operands};
use crate::legalize::inline_asm;
use crate::machine::{self, PRIVATE_BASE, RETURN_ADDRESS, SHARED_BASE, STACK_POINTER, UNIFORM};
use crate::passes::frame;
use crate::pseudo::*;
use crate::space;

impl Selector<'_> {
    pub(super) fn control(&mut self, inst: Inst) -> Result<()> {
        let opcode = self.f.opcode(inst);
        let value = match opcode {
            PHI => {
                let generic = self.f.reg(inst, 0);
                let class = match self.f.ty(generic) {
                    Type::I1 => self.subtarget.masks().class,
                    ty => self.class(self.f.class(generic) != UNIFORM, ty.bits().div_ceil(32)),
                };
                let result = self.make(PHI, class, &[]);
                self.buffers.phis.push((inst, self.f.defining_inst(result)));
                Src::Reg(result)
            }
            G_APERTURE => {
                let aperture =
                    if self.f.operand(inst, 1).imm() as u32 == space::LOCAL { SHARED_BASE } else { PRIVATE_BASE };
                // Only a 64-bit read of it is right.
                let both = self.make(op::S_MOV_B64, self.class(false, 2), ops![aperture]);
                self.half_of(Src::Reg(both), 1)
            }
            G_TRAP_TEMPORARY => {
                let number = i32::from(tercet_amdgpu_isa::reg::TTMP) + self.f.operand(inst, 1).imm() % 16;
                Src::Fixed(crate::machine::s(number as u16))
            }
            G_OUTGOING_ARGUMENTS | G_STACKSAVE => self.lane_address(STACK_POINTER),
            G_DYN_STACKALLOC => self.grow_stack(inst),
            _ => return self.statement(inst, opcode),
        };
        self.buffers.values[self.f.reg(inst, 0).index()] = value.into();
        Ok(())
    }

    fn statement(&mut self, inst: Inst, opcode: Opcode) -> Result<()> {
        match opcode {
            G_BR => _ = self.f.emit(op::S_BRANCH, &[self.f.operand(inst, 0)]),
            G_BRCOND => self.branch(self.f.reg(inst, 0), self.f.operand(inst, 1)),
            UNREACHABLE | WAIT | SCHED_BARRIER => _ = self.f.duplicate(inst),
            G_TRAP | G_DEBUGTRAP => {
                _ = instruction::emit(
                    self.f,
                    op::S_TRAP,
                    &[],
                    &[(Modifier::Immediate, if opcode == G_TRAP { 2 } else { 3 })],
                )
            }
            G_STACKRESTORE => {
                let address = self.input(inst, 0);
                self.set_stack_pointer(address);
            }
            ENTRY => {
                let operands = self.in_named_registers(inst);
                self.f.emit(ENTRY, &operands);
                if !self.is_kernel && !self.f.frame.objects.is_empty() {
                    self.frame_base = self.lane_address(frame::base_register(self.f));
                }
            }
            SI_RETURN | INLINEASM => {
                let operands = self.in_named_registers(inst);
                self.f.emit(opcode, &operands);
            }
            G_CALL => self.call(inst),
            G_BRINDIRECT | G_BRJT => return unsupported("indirectbr on AMDGPU"),
            _ => return self.cannot_select(inst),
        }
        Ok(())
    }

    /// An instruction's operands, each in the register file that it names.
    fn in_named_registers(&mut self, inst: Inst) -> Operands {
        let count = self.f.operands(inst).len();
        let convert = |index: usize| {
            let Operand::Virtual { role, fixed, reg: generic } = self.f.operand(inst, index) else {
                return self.f.operand(inst, index);
            };
            let vector = if self.f.opcode(inst) == INLINEASM {
                !inline_asm::is_scalar(self.f, inst, index)
            } else {
                machine::is_vector(fixed)
            };
            let reg = match (role.contains(Role::DEF), self.f.ty(generic)) {
                (true, ty) => {
                    let reg = self.new_reg(if ty == Type::I1 {
                        self.subtarget.masks().class
                    } else {
                        self.class(vector, ty.bits() / 32)
                    });
                    self.buffers.values[generic.index()] = Src::Reg(reg).into();
                    reg
                }
                (false, Type::I1) => {
                    let mask = self.src(generic);
                    self.mask_register(mask)
                }
                _ => self.register(vector, generic),
            };
            Operand::Virtual { role, fixed, reg }
        };
        (0..count).map(convert).collect()
    }

    /// `S_SWAPPC_B64` has the callee's symbol last, if it is known, so that the kernel's needs can include the
    /// callee's.
    fn call(&mut self, inst: Inst) {
        let operands = self.in_named_registers(inst);
        let (results, inputs) =
            operands.split_at(operands.iter().take_while(|operand| operand.defined().is_some()).count());
        let callee =
            self.f.produced_by(self.f.reg(inst, results.len()), G_GLOBAL_VALUE).map(|symbol| self.f.operand(symbol, 1));
        let mut all = Operands::from_slice(&[Operand::physical_def(RETURN_ADDRESS)]);
        all.extend(inputs.iter().copied().chain([Operand::Clobbers(0)]).chain(results.iter().copied()).chain(callee));
        self.f.emit(op::S_SWAPPC_B64, &all);
    }

    /// What a register that points into the wave's stack means to each lane.
    fn lane_address(&mut self, register: PhysReg) -> Src {
        match self.subtarget.stack_scale() {
            0 => self.scalar(Op::S_MOV_B32, &[Src::Fixed(register)]),
            scale => self.scalar(Op::S_LSHR_B32, &[Src::Fixed(register), Src::Imm(scale.into())]),
        }
    }

    fn set_stack_pointer(&mut self, address: Src) {
        let address = self.in_unit(false, address, 1);
        self.f.emit(op::S_LSHL_B32, ops![Operand::physical_def(STACK_POINTER), address, self.subtarget.stack_scale()]);
    }

    /// Every lane gets as much as the lane that asks for most.
    fn grow_stack(&mut self, inst: Inst) -> Src {
        let (generic, align) = (self.f.reg(inst, 1), 1i64 << self.f.operand(inst, 2).imm().clamp(4, 16));
        let mut size = self.src(generic);
        if self.is_vector(size) && !self.is_uniform(generic) {
            size = self.greatest(size);
        }
        let top = self.lane_address(STACK_POINTER);
        let round_up = |selector: &mut Self, value: Src, align: i64| {
            let raised = selector.binary(G_ADD, value, Src::Imm(align - 1));
            selector.binary(G_AND, raised, Src::Imm(-align))
        };
        let (start, size) = (round_up(self, top, align), round_up(self, size, 16));
        let end = self.binary(G_ADD, start, size);
        self.set_stack_pointer(end);
        start
    }

    /// The greatest size among the active lanes, found a bit at a time.
    fn greatest(&mut self, size: Src) -> Src {
        let masks = self.subtarget.masks();
        (0..frame::ADDRESS_BITS).rev().fold(ZERO, |found, bit| {
            let tried = self.binary(G_OR, found, Src::Imm(1 << bit));
            let reach = self.vector(Op::V_CMP_LE_U32, &[tried, size]);
            let inputs = [self.operand(reach), machine::EXEC.into()];
            self.make(masks.and, masks.class, &inputs);
            self.scalar(Op::S_CSELECT_B32, &[tried, found])
        })
    }

    pub(super) fn fill_phis(&mut self) {
        for index in 0..self.buffers.phis.len() {
            let (generic, phi) = self.buffers.phis[index];
            let (result, mut operands) = (self.f.reg(phi, 0), Operands::from_slice(self.f.operands(phi)));
            for (input, from) in self.f.phi_inputs(generic).collect::<smallvec::SmallVec<[(Reg, _); 4]>>() {
                go_before_branch(self.f, from);
                self.forget_copies();
                let reg = if machine::is_mask(self.f, result) {
                    let mask = self.src(input);
                    self.mask_register(mask)
                } else {
                    self.register(self.is_vector(Src::Reg(result)), input)
                };
                operands.extend([reg.into(), from.into()]);
            }
            self.f.replace(phi, PHI, &operands);
        }
    }
}

/// Puts the cursor at the end of a block, but before what sets SCC for its branch.
pub fn go_before_branch(f: &mut tercet_mir::Function, block: tercet_mir::Block) {
    use tercet_mir::Properties;
    let first = f.first_terminator(block).filter(|&first| f.is(first, Properties::READS_FLAGS));
    let setter = first.and_then(|first| f.previous(first)).filter(|&setter| f.is(setter, Properties::WRITES_FLAGS));
    f.insert_in(block, setter.or(f.first_terminator(block)));
}
