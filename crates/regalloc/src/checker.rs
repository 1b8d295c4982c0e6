//! Checks an allocation by running it symbolically. It shares no analysis with the allocator.
//!
//! A state says which values, and how much of each, a register or a slot holds on every path to a point. Moves copy
//! that knowledge, and each operand must find its value in the register that it was given.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use tercet_mir::generic::*;
use tercet_mir::{Block, Flow, Function, Inst, Opcode, Operand, PhysReg, Properties, Reg, Role, Slot};

use crate::Registers;

/// One unit of a value. Copies of any kind share the name of their source, and equal constants share one name.
type Name = (Reg, u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Location {
    Register(PhysReg),
    Memory(Slot, i32),
    /// Holds the phis whose input on this path was undefined: any location will do for them.
    Anywhere,
}

/// Names, each with how many of its low bytes are there.
type Contents = BTreeMap<Name, u8>;

fn narrow(contents: &mut Contents, bytes: u8) {
    contents.values_mut().for_each(|own| *own = bytes.min(*own));
}

#[derive(Clone, Default, PartialEq)]
struct State(BTreeMap<Location, Contents>);

impl State {
    fn bytes_of(&self, location: Location, name: Name) -> Option<u8> {
        [location, Location::Anywhere].iter().filter_map(|at| self.0.get(at)?.get(&name).copied()).max()
    }

    fn forget(&mut self, stale: impl Fn(Name) -> bool) {
        self.0.retain(|_, contents| {
            contents.retain(|&name, _| !stale(name));
            !contents.is_empty()
        });
    }

    fn meet(&self, other: &Self) -> Self {
        let mut both = Self::default();
        for (&location, contents) in self.0.iter().chain(&other.0) {
            for &name in contents.keys() {
                if let Some(bytes) = self.bytes_of(location, name).min(other.bytes_of(location, name)) {
                    both.0.entry(location).or_default().insert(name, bytes);
                }
            }
        }
        both
    }
}

/// A function as it was before allocation.
pub struct Checker {
    operands: Vec<Vec<Operand>>,
    /// For each block, each phi's result and its inputs by predecessor.
    phis: Vec<Vec<(Reg, FxHashMap<Block, Reg>)>>,
    /// For each register, the name of each unit and the bytes of it that every copy has kept; `None` where it is
    /// undefined.
    names: Vec<Vec<Option<(Name, u8)>>>,
    constants: FxHashMap<(Opcode, Vec<Operand>), Reg>,
}

impl Checker {
    pub fn new<const N: usize>(f: &Function, registers: &Registers<N>) -> Self {
        let mut flow = Flow::default();
        flow.compute(f);
        let mut checker = Self {
            operands: (0..f.inst_count() as u32).map(|inst| f.operands(Inst(inst)).to_vec()).collect(),
            phis: vec![Vec::new(); f.block_count()],
            names: vec![Vec::new(); f.reg_count()],
            constants: FxHashMap::default(),
        };
        for inst in flow.order.iter().flat_map(|&block| f.insts(block)) {
            let own = |reg: &Reg| !registers.banks[usize::from(f.class_info(*reg).bank)].allocatable.is_empty();
            let results: Vec<Reg> =
                f.operands(inst).iter().filter_map(|operand| operand.defined()).filter(own).collect();
            checker.name_results(f, inst, &results);
        }
        checker
    }

    fn name_results(&mut self, f: &Function, inst: Inst, results: &[Reg]) {
        let (opcode, operands) = (f.opcode(inst), f.operands(inst));
        let inputs: Vec<Reg> = operands.iter().filter_map(|operand| operand.used()).collect();
        let is_copy = matches!(opcode, COPY | SUBREG_TO_REG | REG_SEQUENCE | REG_SPLIT | EXTRACT_SUBREG)
            || opcode.is_phi() && inputs.len() == 1;
        let copied: Vec<_> = inputs.iter().flat_map(|input| self.names[input.index()].clone()).collect();
        let mut copied = copied.into_iter().skip(if opcode == EXTRACT_SUBREG { operands[2].imm() as usize } else { 0 });
        for &result in results {
            let (units, bytes) = (0..f.class_info(result).units, f.class_info(result).unit_bytes);
            self.names[result.index()] = if is_copy && !inputs.is_empty() {
                units.map(|_| copied.next().flatten().map(|(name, kept)| (name, kept.min(bytes)))).collect()
            } else if opcode == IMPLICIT_DEF {
                units.map(|_| None).collect()
            } else if f.is(inst, Properties::CONSTANT) {
                vec![Some(((*self.constants.entry((opcode, operands[1..].to_vec())).or_insert(result), 0), bytes))]
            } else {
                units.map(|unit| Some(((result, unit), bytes))).collect()
            };
            if opcode.is_phi() && !is_copy {
                let inputs = f.phi_inputs(inst).map(|(input, source)| (source, input)).collect();
                self.phis[f.block_of(inst).index()].push((result, inputs));
            }
        }
    }

    /// Says what is wrong with the allocated function, if anything is.
    pub fn check<const N: usize>(&self, f: &Function, registers: &Registers<N>) -> Result<(), String> {
        let mut flow = Flow::default();
        flow.compute(f);
        let mut exits: Vec<Option<State>> = vec![None; f.block_count()];
        let mut pending = BTreeSet::from([0]);
        // States only shrink from one visit to the next, so a fault that is seen early is real.
        while let Some(position) = pending.pop_first() {
            let block = flow.order[position as usize];
            let arriving = flow.predecessors(block).iter().filter_map(|edge| {
                let added = edge.block.index() >= self.phis.len();
                let source = if added { flow.predecessors(edge.block)[0].block } else { edge.block };
                Some(self.cross(exits[edge.block.index()].as_ref()?, source, block))
            });
            let mut state = arriving.reduce(|one, other| one.meet(&other)).unwrap_or_default();
            for inst in f.insts(block).filter(|&inst| !f.opcode(inst).is_phi()) {
                self.step(f, registers, inst, &mut state).map_err(|complaint| {
                    let name = f.machine.info(f.opcode(inst)).map_or("", |info| info.name);
                    format!("bb.{}: {name} {:?}: {complaint}", block.0, f.operands(inst))
                })?;
            }
            if exits[block.index()].as_ref() != Some(&state) {
                exits[block.index()] = Some(state);
                pending.extend(flow.successors(block).iter().map(|edge| flow.position(edge.block)));
            }
        }
        Ok(())
    }

    /// The state after the phis of `target` have taken their inputs from `source`.
    fn cross(&self, before: &State, source: Block, target: Block) -> State {
        let mut after = before.clone();
        let phis = self.phis.get(target.index()).map_or(&[][..], Vec::as_slice);
        if !phis.is_empty() {
            after.forget(|name| phis.iter().any(|phi| phi.0 == name.0));
        }
        for (result, inputs) in phis {
            let units = self.names[inputs[&source].index()].iter().zip(self.names[result.index()].iter().flatten());
            for (input, &(own, bytes)) in units {
                let is_in =
                    |contents: &Contents, (name, kept): (Name, u8)| contents.get(&name) >= Some(&kept.min(bytes));
                let holding = before.0.iter().filter(|(_, contents)| input.is_some_and(|input| is_in(contents, input)));
                for location in
                    holding.map(|(&location, _)| location).chain(input.is_none().then_some(Location::Anywhere))
                {
                    after.0.entry(location).or_default().insert(own, bytes);
                }
            }
        }
        after
    }

    fn step<const N: usize>(
        &self,
        f: &Function,
        registers: &Registers<N>,
        inst: Inst,
        state: &mut State,
    ) -> Result<(), String> {
        let now = f.operands(inst);
        let register = |index: usize| Location::Register(now[index].physical());
        let memory = || Location::Memory(now[1].slot(), now[2].imm());
        let Some(before) = self.operands.get(inst.index()) else {
            let (from, to) = match f.opcode(inst) {
                MOVE => (register(1), register(0)),
                SPILL => (register(0), memory()),
                RELOAD => (memory(), register(0)),
                opcode if opcode == registers.jump => return Ok(()),
                opcode => {
                    let constant =
                        self.constants.get(&(opcode, now[1..].to_vec())).ok_or("it is new, and no constant")?;
                    state.0.insert(register(0), Contents::from([((*constant, 0), u8::MAX)]));
                    return Ok(());
                }
            };
            let mut contents = state.0.get(&from).cloned().unwrap_or_default();
            narrow(&mut contents, now[now.len() - 1].imm() as u8);
            state.0.insert(to, contents);
            return Ok(());
        };
        self.check_constraints(f, registers, before, now)?;
        let units = |index: usize| {
            let names = before[index].as_virtual().map_or(&[][..], |operand| &self.names[operand.reg.index()]);
            names
                .iter()
                .zip(0..)
                .map(move |(&name, unit)| (name, Location::Register(PhysReg(now[index].physical().0 + unit))))
        };
        for index in (0..now.len()).filter(|&index| before[index].used().is_some()) {
            if units(index).any(|(name, at)| name.is_some_and(|(name, bytes)| state.bytes_of(at, name) < Some(bytes))) {
                return Err(format!("operand {index} does not hold %{}", before[index].reg().0));
            }
        }
        for &operand in now {
            if let Operand::Clobbers(index) = operand {
                let clobbers = &registers.clobbers[usize::from(index)];
                state.0.retain(|&location, contents| {
                    let Location::Register(at) = location else { return true };
                    if clobbers.partly.contains(at) {
                        narrow(contents, clobbers.kept_bytes);
                    }
                    !clobbers.wholly.contains(at)
                });
            }
        }
        for index in (0..now.len()).filter(|&index| before[index].defined().is_some()) {
            if !f.is(inst, Properties::CONSTANT) {
                state.forget(|name| name.0 == before[index].reg());
            }
            units(index).for_each(|(name, at)| _ = state.0.insert(at, name.into_iter().collect()));
        }
        Ok(())
    }

    fn check_constraints<const N: usize>(
        &self,
        f: &Function,
        registers: &Registers<N>,
        before: &[Operand],
        now: &[Operand],
    ) -> Result<(), String> {
        let own = before.iter().zip(now).filter_map(|(before, now)| Some((before.as_virtual()?, now.as_physical()?)));
        let own: Vec<_> =
            own.map(|(operand, at)| (operand, at.0..at.0 + u16::from(f.class_info(operand.reg).units))).collect();
        let tied =
            |side: Role| own.iter().filter(move |own| own.0.role & (Role::TIED | Role::DEF) == Role::TIED | side);
        if !tied(Role::DEF).map(|own| own.1.start).eq(tied(Role::empty()).map(|own| own.1.start)) {
            return Err("tied operands differ".into());
        }
        for (index, (operand, span)) in own.iter().enumerate() {
            let class = f.class_info(operand.reg);
            let allocatable = registers.banks[usize::from(class.bank)].allocatable;
            let allowed = match operand.fixed {
                PhysReg::NONE => {
                    span.clone().all(|at| allocatable.contains(PhysReg(at))) && span.start % u16::from(class.align) == 0
                }
                fixed => span.start == fixed.0,
            };
            let collides = own.iter().enumerate().any(|(other_index, (other, other_span))| {
                let must_differ = other.role.contains(Role::DEF)
                    || operand.role.contains(Role::EARLY_CLOBBER) && !(operand.role & other.role).contains(Role::TIED);
                let overlaps = span.start < other_span.end && other_span.start < span.end;
                operand.role.contains(Role::DEF) && other_index != index && must_differ && overlaps
            });
            if !allowed || collides {
                return Err(format!("%{} is in a register that it may not have", operand.reg.0));
            }
        }
        Ok(())
    }
}
