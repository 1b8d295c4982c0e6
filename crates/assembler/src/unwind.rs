//! The `.cfi_` directives.

use tercet_object::Cfi;
use tercet_object::assembly::Procedure;
use tercet_object::leb128::push_unsigned;

use crate::{Assembler, Result};

const UNDEFINED: u8 = 0x07;
const SAME_VALUE: u8 = 0x08;
const REGISTER: u8 = 0x09;
const DEF_CFA_REGISTER: u8 = 0x0d;
const DEF_CFA_OFFSET: u8 = 0x0e;

#[derive(Default)]
pub(crate) struct Frame {
    /// Of the canonical frame address from its register, now and at each `.cfi_remember_state`.
    pub offset: i64,
    remembered: Vec<i64>,
    /// The piece whose last procedure has not ended.
    pub open: Option<usize>,
}

impl Assembler {
    fn rule(&mut self, rule: Cfi) {
        let offset = self.here();
        self.piece().cfi.push((offset, rule));
    }

    fn encoded_rule(&mut self, instruction: u8, operands: &[u64]) {
        let mut bytes = vec![instruction];
        operands.iter().for_each(|&operand| push_unsigned(&mut bytes, operand));
        bytes.into_iter().for_each(|byte| self.rule(Cfi::Escape(byte)));
    }

    fn register(&mut self, text: &str) -> Result<u16> {
        let numbered = self.symbols.constant(text).ok().and_then(|number| number.try_into().ok());
        numbered.or_else(|| (self.dialect.register_number)(text)).ok_or_else(|| "a register is expected".to_owned())
    }

    fn set_frame_offset(&mut self, offset: i64) -> Result<u64> {
        self.frame.offset = offset;
        u32::try_from(offset).map(u64::from).map_err(|_| "the frame's offset is out of range".to_owned())
    }

    pub(crate) fn unwind_directive(&mut self, word: &str, operands: &[&str]) -> Result<()> {
        let (here, rules) = (self.here(), self.piece().cfi.len());
        let is_function = self.piece().section.is_none();
        let is_inside = is_function || self.frame.open == Some(self.current[0]);
        match (word, operands) {
            ("sections", _) => {}
            // `simple` leaves out the first rule, which any procedure that it suits replaces.
            ("startproc", [] | ["simple"]) if !is_function && self.frame.open.is_none() => {
                self.frame = Frame { open: Some(self.current[0]), ..Frame::default() };
                self.piece().procedures.push(Procedure { code: here..here, rules: rules..rules });
            }
            _ if !is_inside || !here.is_multiple_of(4) => return Err("it is not within a procedure".to_owned()),
            ("endproc", []) if !is_function => {
                self.frame.open = None;
                if let Some(procedure) = self.piece().procedures.last_mut() {
                    (procedure.code.end, procedure.rules.end) = (here, rules);
                }
            }
            ("def_cfa", [register, offset]) => {
                let (register, offset) = (self.register(register)?, self.symbols.constant(offset)?);
                let offset = self.set_frame_offset(offset)?;
                self.rule(Cfi::DefCfa { register, offset });
            }
            ("def_cfa_offset" | "adjust_cfa_offset", [offset]) => {
                let base = if word == "def_cfa_offset" { 0 } else { self.frame.offset };
                let offset = self.symbols.constant(offset)?.saturating_add(base);
                let offset = self.set_frame_offset(offset)?;
                self.encoded_rule(DEF_CFA_OFFSET, &[offset]);
            }
            ("offset" | "rel_offset", [register, offset]) => {
                let (register, base) = (self.register(register)?, if word == "offset" { 0 } else { self.frame.offset });
                let offset = i32::try_from(self.symbols.constant(offset)?.saturating_sub(base)).ok();
                let offset = offset.filter(|offset| offset % self.dialect.machine.unwinding.data_factor == 0);
                self.rule(Cfi::Offset { register, offset: offset.ok_or("no register can be saved there")? });
            }
            ("restore", [register]) => self.register(register).map(|register| self.rule(Cfi::Restore { register }))?,
            ("def_cfa_register" | "undefined" | "same_value", [_]) | ("register", [_, _]) => {
                let instruction = match word {
                    "undefined" => UNDEFINED,
                    "same_value" => SAME_VALUE,
                    "register" => REGISTER,
                    _ => DEF_CFA_REGISTER,
                };
                let registers = operands.iter().map(|text| self.register(text).map(u64::from));
                let registers = registers.collect::<Result<Vec<u64>>>()?;
                self.encoded_rule(instruction, &registers);
            }
            ("remember_state", []) => {
                self.frame.remembered.push(self.frame.offset);
                self.rule(Cfi::RememberState);
            }
            ("restore_state", []) => {
                self.frame.offset = self.frame.remembered.pop().ok_or("no state has been remembered")?;
                self.rule(Cfi::RestoreState);
            }
            ("negate_ra_state" | "window_save", []) => self.rule(Cfi::ToggleSigned),
            ("signal_frame", []) => self.rule(Cfi::SignalFrame),
            ("escape", _) => {
                for text in operands {
                    self.symbols.constant(text).map(|byte| self.rule(Cfi::Escape(byte as u8)))?;
                }
            }
            _ => return Err("the directive is not supported, or not here".to_owned()),
        }
        Ok(())
    }
}
