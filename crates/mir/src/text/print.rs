//! Prints a function.
//!
//! LLVM has no fixed-register operands, so each is printed as a copy to or from its register beside the instruction.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use tercet_ir::{Flags, FloatPredicate, IntPredicate, ValueKind};
use tercet_object::Target;

use super::dialect::usual_ties;
use super::live_ins::{self, live_ins};
use super::spelling::{FLAGS, MEMORY_FLAGS, flag_words, low_level_type, memory_operand};
use super::vocabulary::modifier_name;
use super::{Export, Exporter, Surroundings, header};
use crate::generic::*;
use crate::{Block, Class, Flow, Function, Inst, MemoryBase, Operand, PhysReg, Properties, Reg, Role, SlotKind, Stage};

pub struct Style<'a> {
    pub name: &'a [u8],
    /// Spells symbols, with their sigil.
    pub names: &'a dyn Fn(Target) -> String,
    /// Leaves out what a reader can work out.
    pub simplify: bool,
    /// The pass that the function stands before.
    pub next: Option<&'a str>,
    /// See [`super::Dialect::save_state`].
    pub state: Option<&'a [i64]>,
    pub surroundings: Option<Surroundings<'a>>,
}

impl Default for Style<'_> {
    fn default() -> Self {
        Self {
            name: b"f",
            names: &|target| format!("{target:?}"),
            simplify: true,
            next: None,
            state: None,
            surroundings: None,
        }
    }
}

struct Printer<'a> {
    f: &'a Function,
    style: &'a Style<'a>,
    exporter: Option<&'a dyn Exporter>,
    classes: Vec<&'static str>,
    out: String,
    /// The source that the notes last gave.
    source: u32,
    temporaries: u32,
    /// The entries of the function's tables that have been seen, by value. Passes may tell equal ones apart.
    entries: FxHashMap<(Option<Target>, i64), FxHashMap<u32, usize>>,
}

/// One YAML document.
pub fn print(f: &Function, style: &Style<'_>) -> String {
    let mut flow = Flow::default();
    flow.compute(f);
    let blocks = if f.stage == Stage::LaidOut { &f.layout } else { &flow.order };
    let exporter = style.surroundings.and_then(|around| f.machine.dialect.exporter(f, around));
    let extras = exporter.as_ref().map(|exporter| exporter.extras()).unwrap_or_default();
    let mut printer = Printer { exporter: exporter.as_deref(), ..Printer::new(f, style) };
    f.machine.dialect.constrain(f, blocks, &mut printer.classes);
    let operands = blocks.iter().flat_map(|&block| f.insts(block)).flat_map(|inst| f.operands(inst));
    let mut registers: Vec<_> =
        operands.filter_map(|operand| operand.defined()).map(|reg| (reg, printer.classes[reg.index()])).collect();
    registers.sort_unstable();
    printer.out += "---\n";
    header::print(&mut printer.out, f, style, blocks, &registers, &extras);
    printer.out += "body:             |\n";
    let lists_live = f.stage == Stage::Allocated && !extras.drops_liveness;
    let live = if lists_live { live_ins(f, &flow, printer.exporter) } else { Vec::new() };
    for (index, &block) in blocks.iter().enumerate() {
        printer.out += if index == 0 { "" } else { "  \n" };
        let live = live.get(block.index()).into_iter().flatten().filter(|&&reg| !f.machine.dialect.is_reserved(reg));
        let mut live: Vec<_> = live.map(|&reg| live_name(f, reg)).collect();
        let more = extras.arrivals.iter().filter(|name| index == 0 && !live.contains(name));
        live.extend(more.cloned().collect::<Vec<_>>());
        printer.block(block, &flow, live);
    }
    printer.out + "...\n"
}

fn live_name(f: &Function, register: PhysReg) -> String {
    if register == live_ins::FLAGS { format!("${}", f.machine.flags_name) } else { physical(f, register, None) }
}

/// The lines for one instruction, for a message.
pub(crate) fn instruction(f: &Function, inst: Inst) -> String {
    let style = Style::default();
    let mut printer = Printer { source: f.source_of(inst), ..Printer::new(f, &style) };
    printer.instruction(inst);
    printer.out
}

fn physical(f: &Function, register: PhysReg, class: Option<Class>) -> String {
    match (f.machine.register_name)(register, class) {
        name if name.is_empty() => format!("$physreg{}", register.0),
        name => format!("${name}"),
    }
}

/// The value of an operand that is an index into a table, and that index.
pub(super) fn table_entry(f: &Function, operand: Operand) -> Option<((Option<Target>, i64), u32)> {
    match operand {
        Operand::Wide(index) => Some(((None, f.value_of(operand)), index)),
        Operand::Symbol { symbol, .. } => f.symbol(operand).map(|used| ((Some(used.target), used.offset), symbol.0)),
        _ => None,
    }
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

impl<'a> Printer<'a> {
    fn new(f: &'a Function, style: &'a Style<'a>) -> Self {
        let name = |reg| if f.class(reg) == Class::NONE { "_" } else { f.class_info(reg).name };
        let classes = (0..f.reg_count() as u32).map(Reg).map(name).collect();
        Self {
            f,
            style,
            exporter: None,
            classes,
            out: String::new(),
            source: 0,
            temporaries: 0,
            entries: FxHashMap::default(),
        }
    }

    fn line(&mut self, code: &str, comment: &str) {
        let mark = if comment.is_empty() { "" } else { " ; " };
        let _ = writeln!(self.out, "    {}", format!("{code}{mark}{comment}").trim());
    }

    fn block(&mut self, block: Block, flow: &Flow, mut live: Vec<String>) {
        let f = self.f;
        let pinned = if f.is_pinned(block) { " (machine-block-address-taken)" } else { "" };
        let _ = writeln!(self.out, "  bb.{}{pinned}:{}", block.0, if f.is_framed(block) { " ; framed=1" } else { "" });
        let length = self.out.len();
        self.successors(block, flow);
        let entry = f.insts(block).find(|&inst| f.opcode(inst) == ENTRY);
        let arriving: Vec<_> =
            entry.iter().flat_map(|&entry| f.operands(entry)).filter_map(|op| op.as_virtual()).collect();
        live.extend(arriving.iter().map(|operand| self.place(operand.reg, operand.fixed)));
        // Where `ENTRY` is as a reader would make it, its copies are enough.
        let implied = entry.filter(|&entry| {
            let is_usual = |operand: &crate::RegOperand| {
                operand.fixed != PhysReg::NONE && operand.role == Role::IMPLICIT | Role::DEF
            };
            block == Block::ENTRY
                && f.source_of(entry) == 0
                && !(f.frame.has_dynamic_size && f.frame.outgoing_bytes > 0)
                && f.insts(block).find(|&inst| !f.is(inst, Properties::CONSTANT)) == Some(entry)
                && f.next(entry).is_none_or(|next| !f.is(next, Properties::CONSTANT))
                && (!arriving.is_empty() && arriving.len() == f.operands(entry).len() && arriving.iter().all(is_usual))
        });
        let (unused, used): (Vec<_>, Vec<_>) =
            arriving.into_iter().filter(|_| implied.is_some()).partition(|operand| f.is_unused(operand.reg));
        if !live.is_empty() {
            let note = format!("unused={}", joined(unused.iter().map(|operand| operand.reg.0)));
            self.line(&format!("liveins: {}", live.join(", ")), if unused.is_empty() { "" } else { &note });
        }
        self.out += if self.out.len() > length { "  \n" } else { "" };
        for operand in used {
            self.line(&format!("{} = COPY {}", self.defined(operand.reg), self.place(operand.reg, operand.fixed)), "");
        }
        f.insts(block).filter(|&inst| Some(inst) != implied).for_each(|inst| self.instruction(inst));
    }

    fn successors(&mut self, block: Block, flow: &Flow) {
        let f = self.f;
        // Once blocks fall through, LLVM's reader works them out.
        if f.stage == Stage::LaidOut {
            return;
        }
        let edges = flow.successors(block);
        let is_evident = f.last(block).is_some_and(|last| match f.operands(last) {
            [Operand::Block { .. }] => self.style.simplify,
            _ => edges.is_empty() && f.is(last, Properties::RETURN),
        });
        if !is_evident {
            let scaled = |probability: f32| (f64::from(probability) * f64::from(1u32 << 31)) as u32;
            let edges: Vec<_> =
                edges.iter().map(|e| format!("%bb.{}({:#010x})", e.block.0, scaled(e.probability))).collect();
            self.line(&format!("successors: {}", edges.join(", ")), "");
        }
    }

    /// The register that a value is fixed to.
    fn place(&self, reg: Reg, fixed: PhysReg) -> String {
        let class = Some(self.f.class(reg)).filter(|&class| class != Class::NONE);
        physical(self.f, fixed, class.or_else(|| self.f.machine.dialect.usual_class(self.f.ty(reg))))
    }

    fn defined(&self, reg: Reg) -> String {
        match self.f.class(reg) {
            Class::NONE => format!("%{}:_({})", reg.0, low_level_type(self.f.ty(reg))),
            _ => format!("%{}:{}", reg.0, self.classes[reg.index()]),
        }
    }

    fn instruction(&mut self, inst: Inst) {
        let (f, opcode) = (self.f, self.f.opcode(inst));
        let name = f.machine.info(opcode).map_or("UNKNOWN", |info| info.name);
        let (mut operands, mut copies_after) = (Vec::new(), Vec::new());
        for (index, &operand) in f.operands(inst).iter().enumerate() {
            operands.push(match operand {
                Operand::Virtual { role, fixed, reg } if fixed != PhysReg::NONE => {
                    let place = self.place(reg, fixed);
                    match role.contains(Role::DEF) {
                        true => copies_after.push(format!("{} = COPY {place}", self.defined(reg))),
                        false => self.line(&format!("{place} = COPY %{}", reg.0), ""),
                    }
                    (role, place)
                }
                Operand::Virtual { role, reg, .. } if role.contains(Role::DEF) => (role, self.defined(reg)),
                Operand::Virtual { role, reg, .. } => (role, format!("%{}", reg.0)),
                Operand::Physical { role, reg } => (role, physical(f, reg, (f.machine.operand_class)(opcode, index))),
                other => (Role::empty(), self.plain_operand(inst, other)),
            });
        }
        let memory =
            f.memory(inst).map_or(String::new(), |memory| memory_operand(memory, f.flags(inst), f.properties(inst)));
        let own = self.compose(inst, name, &operands, &memory);
        let notes = self.notes(inst, &operands);
        let mut export = Export {
            f,
            inst,
            opcode: if matches!(opcode, ENTRY | UNREACHABLE) { "" } else { name }.to_owned(),
            operands,
            memory: if f.is(inst, Properties::LOADS | Properties::STORES) { memory } else { String::new() },
            before: Vec::new(),
            after: Vec::new(),
            is_reversible: false,
            names: self.style.names,
            temporaries: &mut self.temporaries,
        };
        match self.exporter {
            Some(exporter) => exporter.export(&mut export),
            None => f.machine.dialect.export(&mut export),
        }
        let Export { opcode: exported, operands, memory, before, after, is_reversible, .. } = export;
        let theirs = self.compose(inst, &exported, &operands, &memory);
        // A reader would take such a copy for a fixed operand.
        let is_true_copy = opcode == COPY && operands.iter().any(|operand| operand.1.starts_with('$'));
        let is_same = (theirs == own || is_reversible && !theirs.is_empty()) && !is_true_copy;
        before.iter().for_each(|line| self.line(line, "as:"));
        self.line(&theirs, if is_same { notes } else { format!("{notes}as: {own}") }.trim());
        after.iter().for_each(|line| self.line(line, "as:"));
        copies_after.iter().for_each(|line| self.line(line, ""));
    }

    fn compose(&self, inst: Inst, opcode: &str, operands: &[(Role, String)], memory: &str) -> String {
        if opcode.is_empty() {
            return String::new();
        }
        let f = self.f;
        let flags = [(Properties::WRITES_FLAGS, Role::IMPLICIT | Role::DEF), (Properties::READS_FLAGS, Role::IMPLICIT)];
        let flags = flags.iter().filter(|row| f.is(inst, row.0) && !f.machine.flags_name.is_empty());
        let implied = flags
            .map(|row| (row.1, f.machine.flags_name))
            .chain(self.f.machine.dialect.implied(opcode).iter().copied());
        let mut all = operands.to_vec();
        let first_implicit = all.iter().position(|operand| operand.0.contains(Role::IMPLICIT)).unwrap_or(all.len());
        all.splice(first_implicit..first_implicit, implied.map(|(role, name)| (role, format!("${name}"))));
        let results = all.iter().take_while(|operand| operand.0 & (Role::DEF | Role::IMPLICIT) == Role::DEF).count();
        let mut texts = all.iter().enumerate().map(|(index, (role, text))| {
            let kind = match (role.contains(Role::IMPLICIT), role.contains(Role::DEF)) {
                (true, true) => "implicit-def ",
                (true, false) => "implicit ",
                (false, true) if index >= results => "def ",
                _ => "",
            };
            format!("{kind}{}{text}", if role.contains(Role::EARLY_CLOBBER) { "early-clobber " } else { "" })
        });
        let mut line =
            texts.by_ref().take(results).collect::<Vec<_>>().join(", ") + if results > 0 { " = " } else { "" };
        let _ = write!(line, "{}{opcode} {}", flag_words(f.flags(inst), FLAGS), texts.collect::<Vec<_>>().join(", "));
        line.truncate(line.trim_end().len());
        line + memory
    }

    /// What the instruction's line does not say, each with a space behind it.
    fn notes(&mut self, inst: Inst, operands: &[(Role, String)]) -> String {
        let (f, mut notes) = (self.f, String::new());
        let mut note = |is_needed: bool, key: &str, value: String| {
            if is_needed {
                let _ = write!(notes, "{key}={value} ");
            }
        };
        let source = f.source_of(inst);
        note(std::mem::replace(&mut self.source, source) != source, "source", source.to_string());
        let weights = f.operands(inst).iter().filter_map(|operand| match operand {
            Operand::Block { weight, .. } => Some(*weight),
            _ => None,
        });
        note(weights.clone().any(|weight| weight != Operand::EVEN_WEIGHT), "weights", joined(weights));
        let ties: Vec<_> = (0..operands.len()).filter(|&index| operands[index].0.contains(Role::TIED)).collect();
        note(ties != usual_ties(self.f.machine.dialect, f.opcode(inst), operands.len()), "tied", joined(ties));
        let entries = f.operands(inst).iter().filter_map(|&operand| {
            let (value, index) = table_entry(f, operand)?;
            let equals = self.entries.entry(value).or_default();
            let count = equals.len();
            Some(*equals.entry(index).or_insert(count))
        });
        let instances: Vec<usize> = entries.collect();
        note(instances.iter().any(|&instance| instance > 0), "instances", joined(instances));
        let spelled = FLAGS.iter().chain(MEMORY_FLAGS.iter().filter(|_| f.memory(inst).is_some()));
        let unspelled = spelled.fold(f.flags(inst), |flags, row| flags - row.0);
        note(unspelled != Flags::empty(), "flags", unspelled.bits().to_string());
        if let Some(memory) = f.memory(inst) {
            match memory.base {
                MemoryBase::Value(value) => match value.kind() {
                    ValueKind::Local(index) => note(true, "base", index.to_string()),
                    ValueKind::BodyConstant(index) => note(true, "constant-base", index.to_string()),
                    ValueKind::ModuleConstant(index) => note(true, "global-base", index.to_string()),
                    ValueKind::Block(_) => {}
                },
                MemoryBase::Unknown => {}
            }
            note(memory.offset != 0, "offset", memory.offset.to_string());
        }
        notes
    }

    fn plain_operand(&self, inst: Inst, operand: Operand) -> String {
        let f = self.f;
        match operand {
            Operand::Imm(_) | Operand::Wide(_) if f.opcode(inst) == G_CONSTANT => {
                let ty = f.operands(inst)[0].defined().map_or(tercet_ir::Type::I64, |reg| f.ty(reg));
                format!("{ty} {}", f.value_of(operand))
            }
            Operand::Block { block, .. } => format!("%bb.{}", block.0),
            Operand::Slot(slot) => {
                format!("%{}stack.{}", if f.frame[slot].kind == SlotKind::Incoming { "fixed-" } else { "" }, slot.0)
            }
            Operand::JumpTable(table) => format!("%jump-table.{table}"),
            Operand::Clobbers(mask) => {
                let names = f.machine.clobber_names;
                let name = names.get(usize::from(mask)).filter(|name| !names[..mask.into()].contains(name));
                name.map_or_else(|| format!("clobbers({mask})"), |&name| name.to_owned())
            }
            Operand::IntPredicate(predicate) => format!("intpred({})", IntPredicate::NAMES[predicate as usize]),
            Operand::FloatPredicate(predicate) => {
                format!("floatpred({})", FloatPredicate::NAMES[usize::from(predicate.0)])
            }
            Operand::Symbol { modifier, .. } => {
                let Some(symbol) = f.symbol(operand) else { return String::new() };
                let offset = match symbol.offset {
                    0 => String::new(),
                    offset => format!(" {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs()),
                };
                format!("{}{}{offset}", modifier_name(f.machine, modifier), (self.style.names)(symbol.target))
            }
            _ => f.value_of(operand).to_string(),
        }
    }
}
