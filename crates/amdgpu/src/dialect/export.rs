//! Turns our instructions into LLVM's. One that has no equal gets a name that llc refuses.

use tercet_amdgpu_isa::{self as isa, Encoding, Features, Format, Instruction, Slot, Traits, Variant, WaitCounts, op};
use tercet_mir::generic::*;
use tercet_mir::text::Export;
use tercet_mir::{Operand, Role};

use super::form::{Texts, WRITES, form};
use super::function::{Handover, spell, units};
use super::name::Placement;
use crate::instruction::{Span, decode, slots};
use crate::legalize::inline_asm;
use crate::machine::{self, MACHINE, VCC};
use crate::passes::waits::Counters;
use crate::pseudo::*;
use crate::space;

/// The flags of inline assembly that has side effects, may load and store, and is convergent.
const ASSEMBLY_FLAGS: i32 = 57;

fn input(value: impl ToString) -> (Role, String) {
    (Role::empty(), value.to_string())
}

fn implicit(register: &str) -> (Role, String) {
    (Role::IMPLICIT, register.into())
}

fn subregister(first: u32, units: u8) -> String {
    (first..first + u32::from(units)).map(|unit| format!("sub{unit}")).collect::<Vec<_>>().join("_")
}

/// A line that llc's verifier accepts, but that stops it from making wrong code.
fn stop(cause: &str) -> String {
    format!("INLINEASM &\".error \\22{cause}\\22\", 1")
}

struct Row<'a, 'e> {
    e: &'a mut Export<'e>,
    variant: Variant,
    /// The operands that are tied to the results, beside those of the slots.
    old: &'a [usize],
}

impl Texts for Row<'_, '_> {
    fn at(&mut self, slot: Slot) -> String {
        slots(self.variant)
            .zip(&self.e.operands)
            .find(|pair| pair.0 == slot)
            .map_or_else(String::new, |p| p.1.1.clone())
    }

    fn old(&mut self, slot: Slot) -> String {
        let result = self.at(slot);
        match (self.old.get(usize::from(slot != Slot::Dst)).copied(), result.split_once(':')) {
            (Some(index), _) => self.e.operands[index].1.clone(),
            (None, Some((_, class))) => format!("undef {}:{class}", self.e.temporary()),
            (None, None) => format!("undef {result}"),
        }
    }

    fn target(&mut self) -> Option<String> {
        let index = self.e.f.operands(self.e.inst).iter().position(|operand| operand.as_block().is_some())?;
        Some(self.e.operands[index].1.clone())
    }
}

impl Handover<'_> {
    pub(super) fn instruction(&self, e: &mut Export<'_>) {
        let instruction = decode(self.subtarget.isa, self.f, e.inst);
        self.widen(e, instruction.as_ref());
        let is_known = match instruction.zip(Variant::of(self.f.opcode(e.inst))) {
            _ if self.f.opcode(e.inst) == op::S_SWAPPC_B64 => self.call(e),
            Some((instruction, variant)) if variant.encoding == Encoding::Dual => {
                self.first_of_two(e, variant, instruction)
            }
            Some((instruction, variant)) => self.row(e, variant, &instruction),
            None => self.pseudo(e),
        };
        if is_known.is_none() {
            e.opcode.insert_str(0, "TERCET_");
        }
    }

    /// Our physical operands name the first register of a tuple, and LLVM's all of it.
    fn widen(&self, e: &mut Export<'_>, instruction: Option<&Instruction>) {
        let (f, opcode) = (self.f, self.f.opcode(e.inst));
        let mut slots = Variant::of(opcode).into_iter().flat_map(slots);
        for (index, &operand) in f.operands(e.inst).iter().enumerate() {
            let (slot, Some(first)) = (slots.next(), operand.as_physical()) else { continue };
            let units = match (instruction.zip(slot), opcode) {
                (Some((instruction, slot)), _) => units(self.subtarget.isa, instruction, slot),
                (_, INLINEASM) => inline_asm::units_of(f, e.inst, index),
                (_, SI_PC_ADD_REL_OFFSET | SI_RETURN) if index == 0 => 2,
                _ => self.implicit_units(e.inst, first),
            };
            e.operands[index].1 = spell(self.real(first), units);
        }
    }

    fn row(&self, e: &mut Export<'_>, variant: Variant, instruction: &Instruction) -> Option<()> {
        let (f, count, operands) = (self.f, slots(variant).count(), self.f.operands(e.inst));
        if let Some(index) = operands.iter().position(|&operand| f.symbol(operand).is_some()) {
            e.operands[index].1.insert_str(0, "target-flags(amdgpu-abs32-lo) ");
        }
        if instruction[Slot::Src3] == isa::Operand::Scalar(isa::reg::NULL) {
            e.operands[count - 1].1 = spell(machine::NULL, 1);
        }
        let is_register =
            |index: &usize| e.operands[*index].1.starts_with(['$', '%']) && operands[*index].as_block().is_none();
        let rest: Vec<usize> = (count..operands.len()).filter(is_register).collect();
        let is_old =
            |&index: &usize| e.operands[index].0.contains(Role::TIED) || e.operands[index].1 == e.operands[0].1;
        let old = &rest.iter().copied().filter(is_old).collect::<Vec<_>>();
        // A mask in VCC is among LLVM's implicit operands already.
        let others = rest.iter().filter(|&&index| !old.contains(&index) && !e.operands[index].1.starts_with("$vcc"));
        let others: Vec<_> =
            others.map(|&index| (e.operands[index].0 | Role::IMPLICIT, e.operands[index].1.clone())).collect();
        let result = e.operands.first().cloned().unwrap_or(input(""));
        let placement = Placement {
            in_accumulators: result.1.contains("agpr") || result.1.contains(":areg"),
            in_place: result.0.contains(Role::TIED)
                || instruction[Slot::Dst] != isa::Operand::None && instruction[Slot::Dst] == instruction[Slot::Src2],
        };
        let (name, theirs) = form(self.subtarget.isa, variant, instruction, placement, &mut Row { e, variant, old })?;
        (e.opcode, e.operands) = (name, [theirs, others].concat());
        if f.memory(e.inst).is_some_and(|memory| memory.space == space::CONSTANT) && !e.memory.contains("invariant") {
            e.memory = e.memory.replacen("load", "invariant load", 1);
        }
        // llc takes an access with no memory operand to miss LDS.
        if instruction.row().format == Format::Ds && e.memory.is_empty() {
            let verbs = [(Traits::LOADS, "load "), (Traits::STORES, "store ")];
            let verbs: String = verbs.iter().filter(|verb| instruction.row().is(verb.0)).map(|verb| verb.1).collect();
            e.memory =
                if verbs.is_empty() { verbs } else { format!(" :: ({verbs}unknown-size, align 4, addrspace 3)") };
        }
        if result.0.contains(Role::EARLY_CLOBBER) && !placement.in_place {
            e.operands[0].0 |= Role::EARLY_CLOBBER;
        }
        if instruction.row().format == Format::Ds && self.subtarget.supports(Features::LDS_NEEDS_M0) && !self.has_frame
        {
            e.before.push("$m0 = S_MOV_B32 -1".into());
        }
        Some(())
    }

    /// LLVM gets the halves of a VOPD pair one after the other, which is the same unless the second reads a result.
    fn first_of_two(&self, e: &mut Export<'_>, variant: Variant, mut instruction: Instruction) -> Option<()> {
        let result = Span::new(self.f.operand(e.inst, 0).as_physical()?, 1);
        self.spans(self.f.next(e.inst)?).iter().all(|(span, _)| !span.overlaps(result)).then_some(())?;
        instruction.encoding = Encoding::E32;
        self.row(e, Variant { encoding: Encoding::E32, ..variant }, &instruction)
    }

    fn call(&self, e: &mut Export<'_>) -> Option<()> {
        let operands = self.f.operands(e.inst);
        let callee = self.f.symbol(*operands.last()?).and_then(|_| e.operands.pop());
        let mask = e.operands.remove(operands.iter().position(|operand| matches!(operand, Operand::Clobbers(_)))?);
        e.operands.splice(2..2, [callee.filter(|callee| callee.1.starts_with('@')).unwrap_or(input(0)), mask]);
        e.opcode = "SI_CALL".into();
        Some(())
    }

    fn pseudo(&self, e: &mut Export<'_>) -> Option<()> {
        let (f, operands) = (self.f, self.f.operands(e.inst));
        let units = |index: usize| operands[index].as_virtual().map_or(1, |operand| f.class_info(operand.reg).units);
        match f.opcode(e.inst) {
            ENTRY => {
                e.before.extend((!self.gets_inputs()).then(|| stop("llc would not give this kernel its inputs")));
                let moves = self.entry_moves().into_iter();
                e.before.extend(moves.map(|(to, from)| format!("{} = S_MOV_B32 {}", spell(to, 1), spell(from, 1))));
            }
            REG_SEQUENCE => {
                let mut first = 0;
                for index in 1..operands.len() {
                    e.operands.insert(2 * index, input(format!("%subreg.{}", subregister(first, units(index)))));
                    first += u32::from(units(index));
                }
            }
            REG_SPLIT => {
                let (whole, mut first) = (e.operands.pop()?.1, 0);
                for (index, part) in e.operands.iter().enumerate() {
                    e.before.push(format!("{} = COPY {whole}.{}", part.1, subregister(first, units(index))));
                    first += u32::from(units(index));
                }
                e.opcode.clear();
            }
            EXTRACT_SUBREG => {
                e.opcode = "COPY".into();
                e.operands.pop();
                e.operands[1].1 += &format!(".{}", subregister(operands[2].imm() as u32, units(0)));
            }
            MOVE | S_CONSTANT | V_CONSTANT | TO_VECTOR => self.copy(e),
            SPILL | RELOAD => self.spill(e),
            INLINEASM => self.inline_assembly(e),
            SI_PC_ADD_REL_OFFSET => self.address(e)?,
            WAIT => self.wait(e),
            SI_NON_UNIFORM_BRCOND_PSEUDO => {
                e.before.push(stop("llc cannot lower a divergent branch of tercet"));
                let vcc = spell(VCC, u16::from(self.subtarget.isa.wave_size) / 32);
                e.before.push(format!("{vcc} = COPY {}", e.operands.remove(0).1));
                e.opcode = "S_CBRANCH_VCCNZ".into();
                e.operands.push(implicit("$vcc"));
            }
            SI_RETURN if operands.is_empty() => (e.opcode, e.operands) = ("S_ENDPGM".into(), vec![input(0)]),
            SI_RETURN if self.has_frame => {
                e.opcode = "S_SETPC_B64_return".into();
                e.operands[0].0 = Role::empty();
            }
            PHI | COPY | IMPLICIT_DEF | UNREACHABLE | SCHED_BARRIER | SI_RETURN => {}
            _ => return None,
        }
        Some(())
    }

    /// llc takes a `COPY` to write all lanes, and would drop one that other lanes overwrite later.
    fn copy(&self, e: &mut Export<'_>) {
        e.operands.truncate(2);
        let is_scalar = self.f.opcode(e.inst) == S_CONSTANT
            || self.f.operand(e.inst, 0).as_physical().is_some_and(machine::is_scalar);
        e.opcode = match [0, 1].map(|index| e.operands[index].1.contains("agpr")) {
            _ if is_scalar => return e.opcode = "S_MOV_B32".into(),
            [false, false] => "V_MOV_B32_e32",
            [false, true] => "V_ACCVGPR_READ_B32_e64",
            [true, false] if !e.operands[1].1.contains(['$', '%']) => "AV_MOV_B32_IMM_PSEUDO",
            [true, false] if e.operands[1].1.starts_with("$vgpr") => "V_ACCVGPR_WRITE_B32_e64",
            [true, true] if self.subtarget.has(isa::Op::V_ACCVGPR_MOV_B32) => "V_ACCVGPR_MOV_B32",
            _ => "COPY",
        }
        .into();
        e.operands.push(implicit("$exec"));
    }

    fn spill(&self, e: &mut Export<'_>) {
        let (operands, stores) = (self.f.operands(e.inst), self.f.opcode(e.inst) == SPILL);
        let (register, offset, stack) = (operands[0].physical(), operands[2].imm(), spell(machine::STACK_POINTER, 1));
        let file = match register {
            _ if machine::is_scalar(register) => 'S',
            _ if e.operands[0].1.contains("agpr") => 'A',
            _ => 'V',
        };
        e.opcode = format!("SI_SPILL_{file}32_{}", if stores { "SAVE" } else { "RESTORE" });
        e.operands.truncate(2);
        if file == 'S' {
            e.operands[1].1 = format!("%stack.{}", self.scalar_slot(operands[1].slot(), offset));
            e.operands.push(implicit(&stack));
        } else {
            e.operands.extend([input(stack), input(offset)]);
        }
        let (verb, way) = if stores { ("store", "into") } else { ("load", "from") };
        e.memory = format!(" :: ({verb} (s32) {way} {}, addrspace 5)", e.operands[1].1);
        e.operands.push(implicit("$exec"));
    }

    fn inline_assembly(&self, e: &mut Export<'_>) {
        let (f, operands) = (self.f, self.f.operands(e.inst));
        let &[.., Operand::Imm(start), Operand::Imm(length)] = operands else {
            return e.opcode = "IMPLICIT_DEF".into();
        };
        let template = f.pool.get(start as usize..start.wrapping_add(length) as usize).unwrap_or_default();
        let template = String::from_utf8_lossy(template);
        let spell_piece = |(index, piece): (usize, &str)| match piece.as_bytes().first() {
            _ if index == 0 => piece.to_owned(),
            Some(b'.') => piece[1..].to_owned(),
            Some(b'!') => format!("$${}", &piece[1..]),
            _ => format!("${{{piece}}}"),
        };
        let text: String = template.split('$').enumerate().map(spell_piece).collect();
        e.operands.truncate(operands.len() / 2 - 1);
        e.assembly(&text, ASSEMBLY_FLAGS);
        e.operands.extend([implicit("$exec"), (WRITES, "$scc".into())]);
    }

    fn address(&self, e: &mut Export<'_>) -> Option<()> {
        let operands = self.f.operands(e.inst);
        let (symbol, is_indirect) =
            (self.f.symbol(operands[1])?, matches!(operands[1], Operand::Symbol { modifier: THROUGH_GOT, .. }));
        let (kind, name) = (if is_indirect { "gotprel32" } else { "rel32" }, (e.names)(symbol.target));
        let half = |half: &str, bias: i64| {
            let offset = symbol.offset + bias;
            format!("target-flags(amdgpu-{kind}-{half}) {name} {} {}", if offset < 0 { '-' } else { '+' }, offset.abs())
        };
        if !self.has_frame {
            e.operands.splice(1.., [input(half("lo", 0)), input(half("hi", 0))]);
            return Some(());
        }
        let ([low, high], pair) =
            ([0, 1].map(|unit| spell(machine::next(operands[0].physical(), unit), 1)), &e.operands[0].1);
        e.before.extend([
            format!("BUNDLE implicit-def {pair}, implicit-def $scc {{"),
            format!("{pair} = S_GETPC_B64"),
            format!("{low} = S_ADD_U32 internal {low}, {}, implicit-def $scc", half("lo", 4)),
            format!(
                "{high} = S_ADDC_U32 internal {high}, {}, implicit-def $scc, implicit internal $scc",
                half("hi", 12)
            ),
            "}".into(),
        ]);
        e.opcode.clear();
        Some(())
    }

    /// A soft wait is one that llc may drop where nothing is in flight, as we do.
    fn wait(&self, e: &mut Export<'_>) {
        let (isa, counters) = (self.subtarget.isa, self.f.operand(e.inst, 0).imm());
        let (has, most) = (|kind: Counters| counters & kind.0 != 0, WaitCounts::greatest(isa));
        if isa.supports(Features::SPLIT_COUNTERS) {
            let kinds = [(Counters::LOADS, "LOAD"), (Counters::LDS, "DS"), (Counters::STORES, "STORE")];
            e.before.extend(kinds.iter().filter(|kind| has(kind.0)).map(|kind| format!("S_WAIT_{}CNT_soft 0", kind.1)));
            return e.opcode.clear();
        }
        e.before.extend(
            (has(Counters::LDS) && self.subtarget.has(isa::Op::BUFFER_LOAD_DWORD_LDS))
                .then(|| "S_WAITCNT_lds_direct".into()),
        );
        let counts_stores = isa.supports(Features::STORE_COUNTER);
        let counts = WaitCounts {
            vm: if has(Counters::LOADS) || has(Counters::STORES) && !counts_stores { 0 } else { most.vm },
            exp: if counters == Counters::ALL.0 { 0 } else { most.exp },
            lgkm: if has(Counters::LDS) { 0 } else { most.lgkm },
        };
        (e.opcode, e.operands) = ("S_WAITCNT_soft".into(), vec![input(counts.encode(isa))]);
        if counts_stores && has(Counters::STORES) {
            e.after.push(format!("S_WAITCNT_VSCNT_soft undef ${}, 0", (MACHINE.register_name)(machine::NULL, None)));
        }
    }
}
