//! Makes the `ASSEMBLY` instruction and its template, once each operand has its place.

use std::fmt::Write;

use tercet_codegen::{Translator, template, unsupported};
use tercet_ir::{Error, Result, Type};
use tercet_mir::{Operand, PhysReg, Reg, Role};

use super::constraint::{GENERAL, VECTOR};
use super::{Meaning, Place, RESERVED, SCRATCHES, Statement, clash, mismatch};
use crate::machine::VECTOR_SCRATCH;
use crate::pseudo::{self, modifier};

impl Statement {
    /// The allocator takes fixed registers or ties, but not both. So once one register is named, all are chosen here.
    fn choose_registers(&self) -> Result<Vec<PhysReg>> {
        let is_named = |place: &Place| place.allowed.is_power_of_two();
        let sides = |place: &Place| [place.input, place.output].map(|reg| reg.is_some() || place.is_early);
        let named_on = |side: usize| {
            let own = self.places.iter().filter(|place| is_named(place) && sides(place)[side]);
            own.fold(0, |all, place| all | place.allowed)
        };
        let (mut inputs, mut outputs, mut chosen) = (named_on(0), named_on(1), Vec::new());
        let named = inputs | outputs;
        for place in &self.places {
            let [reads, writes] = sides(place);
            let busy = if reads { inputs } else { 0 } | if writes { outputs } else { 0 };
            let free = place.allowed & !(RESERVED | self.clobbered | busy);
            // The registers that a function must save come late, and last those named for the other side.
            let choices =
                [place.allowed * u64::from(is_named(place)), free & !named & !(0xff << 40), free & !named, free];
            let Some(choice) = choices.into_iter().find(|&choice| choice != 0) else {
                return Err(Error::new("inline assembly needs more registers than there are"));
            };
            let register = PhysReg(choice.trailing_zeros() as u16);
            inputs |= u64::from(reads) << register.0;
            outputs |= u64::from(writes) << register.0;
            chosen.push(register);
        }
        let clashes = |side: fn(&Place) -> Option<Reg>| {
            let mut own = self.places.iter().zip(&chosen).filter(|(place, _)| side(place).is_some());
            own.try_fold(0u64, |seen, (_, register)| Some(seen ^ 1 << register.0).filter(|&now| now > seen)).is_none()
        };
        if clashes(|place| place.input) || clashes(|place| place.output) {
            return Err(clash());
        }
        Ok(chosen)
    }

    pub(super) fn emit(&mut self, t: &mut Translator<'_>, text: &str) -> Result<()> {
        self.clobbered &= !SCRATCHES;
        // The allocator cannot keep an input clear of the outputs, as the block's address must be.
        let is_free = |place: &Place| matches!(place.allowed, GENERAL | VECTOR);
        let is_fixed = self.clobbered != 0 || self.block.is_some() || !self.places.iter().all(is_free);
        let chosen = if is_fixed { self.choose_registers()? } else { Vec::new() };
        let (mut operands, mut positions) = (Vec::new(), vec![0; self.places.len()]);
        for is_output in [true, false] {
            for (index, place) in self.places.iter().enumerate() {
                let Some(reg) = (if is_output { place.output } else { place.input }) else { continue };
                let mut role = if is_output { Role::DEF } else { Role::empty() };
                role.set(Role::TIED, !is_fixed && place.input.is_some() && place.output.is_some());
                role.set(Role::EARLY_CLOBBER, !is_fixed && is_output && place.is_early);
                positions[index] = operands.len();
                operands.push(Operand::Virtual {
                    role,
                    fixed: chosen.get(index).copied().unwrap_or(PhysReg::NONE),
                    reg,
                });
            }
        }
        let written = self.places.iter().zip(&chosen).filter(|(place, _)| place.output.is_some());
        let lost = written.fold(self.clobbered, |lost, (_, register)| lost & !(1 << register.0));
        for register in (0..64).filter(|number| lost >> number & 1 == 1).map(PhysReg) {
            let ty = if register.0 < 32 { Type::I64 } else { Type::FP128 };
            operands.push(Operand::fixed_def(t.f.new_reg(ty), register));
        }
        let template = self.template(text, &positions, operands.len())?;
        operands.extend(self.symbols.iter().map(|&symbol| t.f.symbol_operand(symbol, modifier::WHOLE)));
        operands.push(Operand::Imm(t.f.statements.len() as i32));
        t.f.statements.push(template);
        t.f.emit(pseudo::ASSEMBLY, &operands);
        Ok(())
    }

    /// `positions` says where each place is among the instruction's operands.
    fn template(&self, text: &str, positions: &[usize], first_symbol: usize) -> Result<String> {
        let added = |text: &str| {
            template::expand(text, |number, modifier, out| {
                let _ = match (number, modifier) {
                    (Some(place), _) => write!(out, "${{{}:{modifier}}}", positions[place]),
                    (None, _) => write!(out, "${{:{modifier}}}"),
                };
                Ok(())
            })
        };
        let own = template::expand(text, |number, modifier, out| {
            let meaning = number.map(|number| self.meanings.get(number).copied().ok_or_else(mismatch)).transpose()?;
            let _ = match (meaning, modifier) {
                (None, "$" | "uid") => write!(out, "${{:{modifier}}}"),
                (None, "comment") => write!(out, "//"),
                (None, "private") => write!(out, ".L"),
                (Some(Meaning::Register(place)), "a") | (Some(Meaning::Address(place)), "" | "a") => {
                    write!(out, "[${{{}}}]", positions[place])
                }
                (Some(Meaning::Register(place)), "" | "w" | "x" | "b" | "h" | "s" | "d" | "q") => {
                    write!(out, "${{{}:{modifier}}}", positions[place])
                }
                (Some(Meaning::Reserved(VECTOR_SCRATCH)), "") => write!(out, "v31"),
                (Some(Meaning::Reserved(VECTOR_SCRATCH)), "b" | "h" | "s" | "d" | "q") => write!(out, "{modifier}31"),
                (Some(Meaning::Reserved(register)), "" | "x" | "w" | "a") if register != VECTOR_SCRATCH => {
                    match modifier {
                        "a" => write!(out, "[x{}]", register.0),
                        "w" => write!(out, "w{}", register.0),
                        _ => write!(out, "x{}", register.0),
                    }
                }
                (Some(Meaning::Number(0) | Meaning::Zero), "w" | "x") => write!(out, "{modifier}zr"),
                (Some(Meaning::Zero), "") => write!(out, "xzr"),
                (Some(Meaning::Number(number)), "" | "c" | "w" | "x" | "a") => write!(out, "{number}"),
                (Some(Meaning::Number(number)), "n") => write!(out, "{}", number.wrapping_neg()),
                (Some(Meaning::Symbol(index)), "" | "c" | "a" | "l" | "x") => {
                    write!(out, "${{{}}}", first_symbol + index)
                }
                (Some(Meaning::Label(label)), "" | "l" | "c") => write!(out, ".LGOTO${{:uid}}_{label}"),
                _ => return unsupported(format_args!("the inline assembly modifier {modifier:?} on this operand")),
            };
            Ok(())
        })?;
        Ok([added(&self.before)?, own, added(&self.after)?].concat())
    }
}
