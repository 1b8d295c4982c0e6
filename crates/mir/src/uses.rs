//! Def-use queries, shaped so that the usual mistakes in walking a use list cannot be written.

use smallvec::SmallVec;

use crate::{Function, Inst, Opcode, Operand, Reg, Role, generic, refill};

const END: u32 = u32::MAX;

/// For each register, a list of the instructions that have read it. It is built when a pass first asks. Entries are
/// only added as the function changes; a query drops those that no longer hold.
#[derive(Default)]
pub(crate) struct UseLists {
    built: bool,
    heads: Vec<u32>,
    /// An instruction and the next entry.
    entries: Vec<(Inst, u32)>,
}

impl UseLists {
    pub(crate) fn discard(&mut self) {
        self.built = false;
    }

    #[inline]
    pub(crate) fn note(&mut self, reg: Reg, inst: Inst) {
        if self.built {
            self.push(reg, inst);
        }
    }

    fn push(&mut self, reg: Reg, inst: Inst) {
        if reg.index() >= self.heads.len() {
            self.heads.resize(reg.index() + 1, END);
        }
        let next = std::mem::replace(&mut self.heads[reg.index()], self.entries.len() as u32);
        self.entries.push((inst, next));
    }
}

/// What defines a register. Only in the first case does the opcode say what the value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The instruction's first operand, which its table row describes.
    Explicit(Inst),
    /// An implicit or a further result, such as a call's.
    Implicit(Inst),
    InlineAsm(Inst),
}

impl Function {
    pub fn definition(&self, reg: Reg) -> Definition {
        let inst = self.defining_inst(reg);
        match self.operand(inst, 0) {
            _ if self.opcode(inst) == generic::INLINEASM => Definition::InlineAsm(inst),
            Operand::Virtual { role, reg: first, .. } if first == reg && !role.contains(Role::IMPLICIT) => {
                Definition::Explicit(inst)
            }
            _ => Definition::Implicit(inst),
        }
    }

    /// The instruction that defines a register in any way: for asking where, not what, the value is.
    #[inline]
    pub fn defining_inst(&self, reg: Reg) -> Inst {
        self.regs[reg.index()].def
    }

    /// The opcode and instruction that define a register. A generic opcode has one result, an explicit one, so a
    /// match on generic opcodes needs no [`Self::definition`].
    #[inline]
    pub fn producer(&self, reg: Reg) -> (Opcode, Inst) {
        let inst = self.defining_inst(reg);
        (self.opcode(inst), inst)
    }

    /// The instruction that defines a register, if it has this generic opcode.
    #[inline]
    pub fn produced_by(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        let (found, inst) = self.producer(reg);
        (found == opcode).then_some(inst)
    }

    #[inline]
    pub fn is_defined(&self, reg: Reg) -> bool {
        self.defining_inst(reg) != Inst::NONE
    }

    /// How many operands read the register.
    #[inline]
    pub fn use_count(&self, reg: Reg) -> u32 {
        self.regs[reg.index()].uses
    }

    #[inline]
    pub fn is_unused(&self, reg: Reg) -> bool {
        self.use_count(reg) == 0
    }

    /// Whether exactly one operand reads the register.
    #[inline]
    pub fn has_one_use(&self, reg: Reg) -> bool {
        self.use_count(reg) == 1
    }

    /// Whether exactly one instruction reads the register, through any number of operands.
    pub fn has_one_user(&mut self, reg: Reg) -> bool {
        self.has_one_use(reg) || self.users(reg).len() == 1
    }

    /// A snapshot of the instructions that read a register, each once, by rising id.
    pub fn users(&mut self, reg: Reg) -> SmallVec<[Inst; 8]> {
        if !self.use_lists.built {
            self.build_use_lists();
        }
        let mut users = SmallVec::<[Inst; 8]>::new();
        let mut entry = self.use_lists.heads.get(reg.index()).copied().unwrap_or(END);
        while let Some(&(inst, next)) = self.use_lists.entries.get(entry as usize) {
            users.push(inst);
            entry = next;
        }
        users.sort_unstable();
        users.dedup();
        users.retain(|&mut inst| !self.is_erased(inst) && self.operands(inst).iter().any(|op| op.used() == Some(reg)));
        users
    }

    /// Whether an instruction reads a register through its nth operand and through no other.
    pub fn reads_only_as(&self, inst: Inst, reg: Reg, index: usize) -> bool {
        self.operands(inst).iter().enumerate().all(|(at, operand)| (operand.used() == Some(reg)) == (at == index))
    }

    /// Drops what is known of the registers that no instruction names any more, once the allocator has replaced them.
    pub fn forget_bank(&mut self, bank: u8) {
        for reg in (0..self.reg_count() as u32).map(Reg) {
            if self.machine.classes.get(usize::from(self.class(reg).0)).is_some_and(|class| class.bank == bank) {
                (self.regs[reg.index()].def, self.regs[reg.index()].uses) = (Inst::NONE, 0);
            }
        }
    }

    /// Stops the upkeep of use lists until a pass asks for them again.
    pub fn discard_use_lists(&mut self) {
        self.use_lists.discard();
    }

    fn build_use_lists(&mut self) {
        let mut lists = std::mem::take(&mut self.use_lists);
        refill(&mut lists.heads, self.reg_count(), END);
        lists.entries.clear();
        for inst in (0..self.inst_count() as u32).map(Inst).filter(|&inst| !self.is_erased(inst)) {
            self.operands(inst).iter().filter_map(|operand| operand.used()).for_each(|reg| lists.push(reg, inst));
        }
        lists.built = true;
        self.use_lists = lists;
    }

    /// Erases the definition of a register if nothing needs it, and then all that only it needed.
    #[inline]
    pub fn erase_if_dead(&mut self, reg: Reg) {
        if self.is_unused(reg) {
            self.erase_dead_tree(reg);
        }
    }

    fn erase_dead_tree(&mut self, root: Reg) {
        let mut pending = SmallVec::<[Reg; 8]>::from_slice(&[root]);
        while let Some(reg) = pending.pop() {
            let inst = self.defining_inst(reg);
            // Constants stay until selection, since passes may hold on to one that is unused for the moment.
            // So do phis, whose inputs may lie ahead of a pass that is sweeping forward.
            let stays = |inst| self.is(inst, crate::Properties::CONSTANT) || self.opcode(inst).is_phi();
            if inst != Inst::NONE && self.is_dead(inst) && !stays(inst) {
                pending.extend(self.operands(inst).iter().filter_map(|operand| operand.used()));
                self.erase(inst);
            }
        }
    }
}

/// A set of instructions to visit: it holds each at most once, and never yields an erased one.
#[derive(Default)]
pub struct Worklist {
    stack: Vec<Inst>,
    held: Vec<bool>,
}

impl Worklist {
    pub fn insert(&mut self, inst: Inst) {
        if inst.index() >= self.held.len() {
            self.held.resize(inst.index() + 1, false);
        }
        if !std::mem::replace(&mut self.held[inst.index()], true) {
            self.stack.push(inst);
        }
    }

    pub fn pop(&mut self, f: &Function) -> Option<Inst> {
        loop {
            let inst = self.stack.pop()?;
            self.held[inst.index()] = false;
            if !f.is_erased(inst) {
                return Some(inst);
            }
        }
    }
}
