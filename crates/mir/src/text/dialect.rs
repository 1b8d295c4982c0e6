//! Where a target's machine IR differs from LLVM's. With the defaults, tercet reads its own text, but llc does not.

use std::any::Any;
use std::ops::Range;

use tercet_ir::{GlobalId, Module, Type};
use tercet_object::Target;

use super::Statement;
use super::names::escape;
use crate::{Block, Class, Function, Inst, Machine, Opcode, PhysReg, Role};

/// An instruction on its way into LLVM's form. Unless that is the same or `is_reversible`, its own form follows in a
/// comment.
pub struct Export<'a> {
    pub f: &'a Function,
    pub inst: Inst,
    /// Empty if LLVM gets only the lines around it, or none.
    pub opcode: String,
    pub operands: Vec<(Role, String)>,
    /// From its `::` on, or nothing.
    pub memory: String,
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// Whether [`Dialect::respell`] undoes the change.
    pub is_reversible: bool,
    pub names: &'a dyn Fn(Target) -> String,
    pub(super) temporaries: &'a mut u32,
}

impl Export<'_> {
    /// A virtual register that only LLVM sees.
    pub fn temporary(&mut self) -> String {
        *self.temporaries += 1;
        format!("%t{}", self.temporaries)
    }

    /// Makes LLVM's inline assembly of the operands. In `text`, `${n}` stands for the nth.
    pub fn assembly(&mut self, text: &str, flags: i32) {
        const ONE_OPERAND: u32 = 1 << 3;
        const CONSTANT: u32 = 5;
        let number = |value: u32| (Role::empty(), value.to_string());
        let registers = std::mem::take(&mut self.operands);
        let mut tied = (0..).zip(&registers).filter(|own| own.1.0.contains(Role::DEF | Role::TIED)).map(|own| own.0);
        self.operands = vec![(Role::empty(), format!("&\"{}\"", escape(text.as_bytes()))), number(flags as u32)];
        for (role, register) in &registers {
            let result = (*role & (Role::DEF | Role::TIED) == Role::TIED).then(|| tied.next()).flatten();
            let kind = match register.trim_start_matches("undef ").starts_with(['$', '%']) {
                true => 1 + u32::from(role.contains(Role::DEF)) + u32::from(role.contains(Role::EARLY_CLOBBER)),
                false => CONSTANT,
            };
            let (matched, note) =
                result.map_or((0, String::new()), |at: u32| (1 << 31 | at << 16, format!("(tied-def {})", 3 + 2 * at)));
            self.operands.push(number(matched | ONE_OPERAND | kind));
            self.operands.push((*role - Role::IMPLICIT, format!("{register}{note}")));
        }
        (self.opcode, self.memory) = ("INLINEASM".into(), String::new());
    }
}

/// What a function's text depends on, beside the function.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub module: &'a Module<'a>,
    pub id: GlobalId,
    /// The target's own, as its passes get it.
    pub state: &'a dyn Any,
    /// The passes that lie behind the function.
    pub passes: &'a [&'a str],
}

/// What only LLVM needs to be told of a function.
#[derive(Clone, Default)]
pub struct Extras {
    /// Whole lines of the header.
    pub keys: String,
    /// The frame's size, once it is laid out.
    pub stack_bytes: Option<u64>,
    /// The fields of more entries of `fixedStack` and of `stack`. Their ids must lie above the function's own.
    pub fixed_objects: Vec<String>,
    pub objects: Vec<String>,
    /// More registers that are live into the function.
    pub arrivals: Vec<String>,
    /// Whether the lists of live registers are left out.
    pub drops_liveness: bool,
}

/// Puts one function into LLVM's terms, for a target that needs more than the instruction in hand.
pub trait Exporter {
    fn export(&self, export: &mut Export<'_>);

    fn extras(&self) -> Extras {
        Extras::default()
    }

    /// The physical registers that an allocated instruction reads, or those that it writes. `None` leaves it to the
    /// classes of its operands.
    fn touched(&self, _inst: Inst, _writes: bool) -> Option<Vec<Range<u16>>> {
        None
    }
}

pub trait Dialect: Sync {
    /// Whether the rest says enough to read a function that is in LLVM's terms.
    fn reads_llvm(&self) -> bool {
        false
    }

    /// Narrows the name of each register's class to what its instructions allow.
    fn constrain(&self, _f: &Function, _blocks: &[Block], _names: &mut [&'static str]) {}

    /// The class that holds one of LLVM's.
    fn class_named(&self, machine: &Machine, name: &str) -> Option<Class> {
        machine.classes.iter().position(|class| class.name == name).map(|index| Class(index as u8))
    }

    /// The type of a register of which only the class is known.
    fn usual_type(&self, machine: &Machine, class: Class) -> Type {
        let class = &machine.classes[usize::from(class.0)];
        Type::int(8 * u32::from(class.units) * u32::from(class.unit_bytes))
    }

    /// The class that selection will give a type, if the type decides.
    fn usual_class(&self, _ty: Type) -> Option<Class> {
        None
    }

    fn holds(&self, _class: Class, _register: PhysReg) -> bool {
        true
    }

    /// A physical register and a class of its size, where that is quicker than spelling each register in each class.
    fn register_named(&self, _name: &str) -> Option<(PhysReg, Class)> {
        None
    }

    /// Whether a register is never allocated.
    fn is_reserved(&self, _register: PhysReg) -> bool {
        false
    }

    /// Whether the scalars in one of LLVM's banks are best taken for floats.
    fn is_float_bank(&self, _name: &str) -> bool {
        false
    }

    /// The implicit operands that LLVM gives an opcode, beside the flags.
    fn implied(&self, _opcode: &str) -> &'static [(Role, &'static str)] {
        &[]
    }

    /// The result that shares a register with an opcode's nth operand.
    fn tied_result(&self, _opcode: Opcode, _index: usize) -> Option<usize> {
        None
    }

    fn export(&self, _export: &mut Export<'_>) {}

    /// Takes the place of [`Self::export`] for one function.
    fn exporter<'a>(&self, _f: &'a Function, _around: Surroundings<'a>) -> Option<Box<dyn Exporter + 'a>> {
        None
    }

    /// Turns one of LLVM's instructions into ours.
    fn respell(&self, _statement: &mut Statement<'_>) {}

    /// What the target's state holds for the function in hand, after the passes named. With `None`, a reader gets it
    /// back by running those passes on the function's IR.
    fn save_state(&self, _state: &dyn Any, _passes: &[&str]) -> Option<Vec<i64>> {
        None
    }

    /// `None` if the numbers make no sense.
    fn load_state(&self, _state: &mut dyn Any, _numbers: &[i64]) -> Option<()> {
        Some(())
    }
}

pub struct Plain;

impl Dialect for Plain {}

/// The operands that are tied by the opcode's own rule.
pub(super) fn usual_ties(dialect: &dyn Dialect, opcode: Opcode, count: usize) -> Vec<usize> {
    let pairs = (0..count).filter_map(|index| Some([dialect.tied_result(opcode, index)?, index]));
    let mut ties: Vec<usize> = pairs.flatten().collect();
    ties.sort_unstable();
    ties
}
