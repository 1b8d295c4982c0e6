//! Selects instructions from the bottom up, so that what a user has folded is dead by the time that it is reached.
//!
//! A rule may emit generic instructions before the one in hand: the walk comes to them next.

mod float;
mod frame;
mod integer;
mod memory;

use tercet_codegen::{Context, unsupported};
use tercet_ir::{Module, Result, Type};
use tercet_mir::generic::{self, *};
use tercet_mir::{Function, Inst, Opcode, Operand, Reg, Stage, ops};
use tercet_object::Target;

use self::frame::FramePointers;
pub use self::memory::own_ordering;
use crate::abi::{self, Parameter};
use crate::instructions::*;
use crate::machine::class_of;
use crate::space;
use crate::subtarget::Subtarget;

/// The instruction that takes a generic one's operands as they are.
const fn counterpart(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        G_SMULH => MUL_HI_S,
        G_UMULH => MUL_HI_U,
        G_SDIV => DIV_S,
        G_UDIV => DIV_U,
        G_SREM => REM_S,
        G_UREM => REM_U,
        G_SMIN => MIN_S,
        G_UMIN => MIN_U,
        G_SMAX => MAX_S,
        G_UMAX => MAX_U,
        G_ABS => ABS,
        G_AND => AND,
        G_OR => OR,
        G_BITREVERSE => BREV,
        G_ICMP => SETP,
        G_FCMP => FSETP,
        G_FMA => FMA,
        G_FNEG => FNEG,
        G_FABS => FABS,
        G_FCOPYSIGN => COPYSIGN,
        G_FMINNUM => FMIN,
        G_FMAXNUM => FMAX,
        G_FMINIMUM => FMIN_NAN,
        G_FMAXIMUM => FMAX_NAN,
        G_FFLOOR => FLOOR,
        G_FCEIL => CEIL,
        G_INTRINSIC_TRUNC => FTRUNC,
        G_INTRINSIC_ROUNDEVEN | G_FRINT | G_FNEARBYINT => RINT,
        G_FPEXT => FPEXT,
        G_FPTRUNC => FPTRUNC,
        G_FPTOSI => FPTOSI,
        G_FPTOUI => FPTOUI,
        G_SITOFP => SITOFP,
        G_UITOFP => UITOFP,
        COPY | G_BITCAST => MOV,
        G_TRAP => TRAP,
        G_DEBUGTRAP => BRKPT,
        G_BR => BRA,
        G_BRCOND => BRA_IF,
        UNREACHABLE => EXIT,
        _ => return None,
    })
}

struct Selector<'a> {
    f: &'a mut Function,
    module: &'a Module<'a>,
    subtarget: &'a Subtarget,
    frame: FramePointers,
    kernel: bool,
    optimize: bool,
}

pub fn select(cx: &mut Context<'_>, subtarget: &Subtarget) -> Result<()> {
    let module = cx.shared.module;
    let frame = FramePointers::lay_out(&mut cx.f, subtarget.pointer)?;
    let kernel = module.global(cx.id).function().is_some_and(abi::is_kernel);
    let mut selector = Selector { f: &mut cx.f, module, subtarget, frame, kernel, optimize: cx.optimize };
    for &block in cx.flow.order.iter().rev() {
        // The instruction in hand may be erased, so the walk goes on from the one after it.
        let mut done = None;
        while let Some(inst) = done.map_or(selector.f.last(block), |done| selector.f.previous(done)) {
            if selector.f.is_dead(inst) {
                selector.f.erase(inst);
                continue;
            }
            selector.f.insert_before(inst);
            if let Err(error) = selector.select(inst) {
                return Err(cx.blame(inst, error));
            }
            if !selector.f.is_erased(inst) && !selector.f.opcode(inst).is_generic() {
                done = Some(inst);
            }
        }
    }
    selector.frame.define(selector.f, cx.id.0);
    for reg in (0..cx.f.reg_count() as u32).map(Reg) {
        cx.f.set_class(reg, class_of(cx.f.ty(reg)));
    }
    cx.f.stage = Stage::Selected;
    Ok(())
}

impl Selector<'_> {
    /// Replaces or erases an instruction. One that is replaced by another generic one comes here again.
    #[inline]
    fn select(&mut self, inst: Inst) -> Result<()> {
        let opcode = self.f.opcode(inst);
        if let Some(selected) = counterpart(opcode) {
            self.f.set_opcode(inst, selected);
            return Ok(());
        }
        match opcode {
            G_CONSTANT | G_FCONSTANT | IMPLICIT_DEF => self.constant(inst),
            G_FRAME_INDEX | LOCAL_INDEX => self.frame.address(self.f, inst),
            G_GLOBAL_VALUE => return self.symbol(inst),
            PARAMETER
                if !self.kernel || !matches!(Parameter::decode(self.f.operand(inst, 1)), Parameter::Formal(_)) =>
            {
                return unsupported("an access far outside a parameter");
            }
            TEXT | INTRINSIC | PURE_INTRINSIC => {
                for index in 0..self.f.operands(inst).len() {
                    if let Some(input) = self.f.operand(inst, index).used() {
                        let held = self.in_register(input);
                        self.f.set_reg(inst, index, held);
                    }
                }
            }
            G_BRJT => {
                let index = self.low_word(self.f.reg(inst, 0));
                let index = self.in_register(index);
                self.f.set_reg(inst, 0, index);
                self.f.set_opcode(inst, BRX);
            }
            G_BRINDIRECT => return unsupported("indirectbr"),
            G_PREFETCH => self.f.erase(inst),
            _ if !opcode.is_generic() => {}
            _ if self.integer(inst, opcode) || self.float(inst, opcode) => {}
            _ => return self.memory(inst, opcode),
        }
        Ok(())
    }

    fn result_type(&self, inst: Inst) -> Type {
        self.f.ty(self.f.reg(inst, 0))
    }

    /// Gives an instruction another opcode and other inputs.
    #[inline]
    fn rewrite<const N: usize>(&mut self, inst: Inst, opcode: Opcode, inputs: &[Operand; N]) {
        let mut operands = [self.f.operand(inst, 0); 4];
        operands[1..=N].copy_from_slice(inputs);
        self.f.replace(inst, opcode, &operands[..=N]);
    }

    /// The instruction that makes a register, if it has this opcode and folding it into `user` does no work twice.
    #[inline]
    fn foldable(&self, reg: Reg, opcode: Opcode, user: Inst) -> Option<Inst> {
        let inst = self.f.produced_by(reg, opcode)?;
        (self.optimize && self.f.has_one_use(reg) && self.f.block_of(inst) == self.f.block_of(user)).then_some(inst)
    }

    /// Whether constants of a type can be written as numbers wherever an instruction takes one.
    fn has_literals(ty: Type) -> bool {
        matches!(ty, Type::I32 | Type::I64 | Type::FLOAT | Type::DOUBLE)
    }

    /// The value in a register of its own, for the places where PTX takes no number.
    fn in_register(&mut self, reg: Reg) -> Reg {
        let is_constant = matches!(self.f.producer(reg).0, G_CONSTANT | G_FCONSTANT | IMPLICIT_DEF);
        if is_constant && Self::has_literals(self.f.ty(reg)) { self.f.unary(MOV, reg) } else { reg }
    }

    fn constant(&mut self, inst: Inst) {
        let has_literals = Self::has_literals(self.result_type(inst));
        match self.f.operands(inst).get(1) {
            Some(&bits) => self.rewrite(inst, if has_literals { LITERAL } else { MOV }, &[bits]),
            None if has_literals => {}
            None => self.rewrite(inst, MOV, ops![0]),
        }
    }

    fn symbol(&mut self, inst: Inst) -> Result<()> {
        let symbol = self.f.operand(inst, 1);
        let Some(Target::Symbol(index)) = self.f.symbol(symbol).map(|symbol| symbol.target) else {
            return unsupported("blockaddress");
        };
        if space::is_generic_variable(&self.module.globals[index as usize]) {
            let own = self.f.build(SYMBOL, self.result_type(inst), &[symbol]);
            self.rewrite(inst, TO_GENERIC, ops![own, space::GLOBAL]);
        } else {
            self.f.set_opcode(inst, SYMBOL);
        }
        Ok(())
    }

    fn refuse<T>(&self, inst: Inst) -> Result<T> {
        unsupported(generic::INFO[usize::from(self.f.opcode(inst).0)].name)
    }
}
