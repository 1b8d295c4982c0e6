//! Gives each variable in LDS an address, for each kernel that can reach it.
//!
//! A variable that a function uses has one address in all kernels, so functions need no table. Two such variables
//! overlap only if no kernel reaches both. A kernel's own variables follow those, and its dynamic ones come last.

use rustc_hash::{FxHashMap, FxHashSet};
use tercet_ir::{Body, ConstantKind, Decoder, Error, Global, GlobalId, GlobalKind, Module, Op, Result, Scope, Value};

use crate::space;
use crate::subtarget::{Subtarget, numbers};

#[derive(Default)]
pub struct Lds {
    /// By kernel, or `None` for all, and by variable.
    addresses: FxHashMap<(Option<u32>, u32), u32>,
    sizes: FxHashMap<u32, KernelLds>,
}

#[derive(Clone, Copy, Default)]
pub struct KernelLds {
    pub bytes: u32,
    pub is_dynamic: bool,
}

pub fn is_variable(global: &Global<'_>) -> bool {
    global.address_space == space::LOCAL && matches!(global.kind, GlobalKind::Variable(_))
}

#[derive(Default)]
struct References {
    globals: Vec<u32>,
    calls_indirectly: bool,
}

/// Adds the globals in a constant.
fn collect(scope: Scope<'_>, root: Value, seen: &mut FxHashSet<Value>, found: &mut Vec<u32>) {
    let mut pending = smallvec::SmallVec::<[Value; 8]>::from_slice(&[root]);
    while let Some(value) = pending.pop() {
        let Some((constant, pool)) = scope.constant(value) else { continue };
        match constant.kind {
            ConstantKind::Global(id) => found.push(id.0),
            ConstantKind::Splat(lane) => pending.push(lane),
            ConstantKind::Aggregate(members) if seen.insert(value) => {
                pending.extend_from_slice(&pool.operands[members.range()])
            }
            ConstantKind::Expression(index) if seen.insert(value) => {
                pending.extend_from_slice(&pool.operands[pool.expressions[index as usize].operands.range()]);
            }
            _ => {}
        }
    }
}

fn scan(module: &Module<'_>) -> Result<Vec<References>> {
    let (mut decoder, mut body, mut seen) = (Decoder::default(), Body::default(), FxHashSet::default());
    let read = |(index, global): (u32, &Global<'_>)| {
        let mut references = References::default();
        seen.clear();
        if let GlobalKind::Alias { aliasee } = global.kind {
            collect(Scope { module, body: &body }, aliasee, &mut seen, &mut references.globals);
        } else if global.function().is_some() && global.is_defined() {
            let place = |error: Error| error.at(global.position).within(&global.name);
            module.decode(GlobalId(index), &mut decoder, &mut body).map_err(place)?;
            let scope = Scope { module, body: &body };
            for inst in &body.insts {
                let operands = body.operands(inst);
                references.calls_indirectly |= matches!(inst.op, Op::Call(_)) && scope.constant(operands[0]).is_none();
                operands.iter().for_each(|&value| collect(scope, value, &mut seen, &mut references.globals));
            }
            references.globals.sort_unstable();
            references.globals.dedup();
        }
        Ok(references)
    };
    (0..).zip(&module.globals).map(read).collect()
}

struct Planner<'a> {
    module: &'a Module<'a>,
    lds: Lds,
}

impl Planner<'_> {
    /// A variable's size and alignment. One that is wide enough is aligned for the widest accesses.
    fn shape(&self, variable: u32) -> (u64, u64) {
        let (global, types) = (&self.module.globals[variable as usize], self.module.types());
        let size = types.size(global.ty).unwrap_or(0).min(1 << 32);
        let own = global.align.map_or(types.align(global.ty).into(), |log| 1 << log);
        (size, if size.is_multiple_of(16) && size > 0 { own.max(16) } else { own })
    }

    fn is_dynamic(&self, variable: u32) -> bool {
        self.shape(variable).0 == 0 && !self.module.globals[variable as usize].is_defined()
    }

    /// The variables that the functions which a kernel can call use.
    fn reached(&self, references: &[References], kernel: u32) -> Vec<u32> {
        let globals = &self.module.globals;
        let is_callable = |&index: &u32| {
            let global = &globals[index as usize];
            global.function().map_or(matches!(global.kind, GlobalKind::Alias { .. }), |header| !super::is_entry(header))
        };
        let (mut seen, mut pending, mut found) = (FxHashSet::default(), vec![kernel], Vec::new());
        let mut reaches_all = false;
        while let Some(function) = pending.pop() {
            let own = &references[function as usize];
            if own.calls_indirectly && !std::mem::replace(&mut reaches_all, true) {
                pending.extend((0..globals.len() as u32).filter(|index| is_callable(index) && seen.insert(*index)));
            }
            pending.extend(own.globals.iter().filter(|index| is_callable(index) && seen.insert(**index)));
            found.extend(
                own.globals.iter().filter(|&&index| function != kernel && is_variable(&globals[index as usize])),
            );
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Places variables above the ends of the kernels that reach them, and moves those ends up.
    fn place(&mut self, owner: Option<u32>, mut variables: Vec<(u32, Vec<usize>)>, ends: &mut [u64]) {
        variables.sort_by_key(|(variable, users)| std::cmp::Reverse((users.len(), self.shape(*variable).1)));
        for (variable, users) in variables {
            let (size, align) = self.shape(variable);
            let address = users.iter().map(|&kernel| ends[kernel]).max().unwrap_or(0).next_multiple_of(align);
            users.iter().for_each(|&kernel| ends[kernel] = address + size);
            self.lds.addresses.insert((owner, variable), address as u32);
        }
    }

    /// All dynamic variables of a kernel are one, so those that functions use have one address in the whole module.
    fn place_dynamic(&mut self, kernels: &[u32], own: &[Vec<u32>], shared: &[(u32, Vec<usize>)], ends: &mut [u64]) {
        let dynamic =
            (0..self.module.globals.len() as u32).filter(|&index| is_variable(&self.module.globals[index as usize]));
        let dynamic: Vec<u32> = dynamic.filter(|&index| self.is_dynamic(index)).collect();
        let align = dynamic.iter().map(|&variable| self.shape(variable).1).max().unwrap_or(1);
        let sharing: FxHashSet<usize> = shared.iter().flat_map(|(_, users)| users.iter().copied()).collect();
        let common = sharing.iter().map(|&kernel| ends[kernel]).max().unwrap_or(0).next_multiple_of(align);
        self.lds.addresses.extend(shared.iter().map(|&(variable, _)| ((None, variable), common as u32)));
        for (index, &kernel) in kernels.iter().enumerate() {
            let used = dynamic.iter().filter(|variable| own[index].contains(variable));
            let is_dynamic = sharing.contains(&index) || used.clone().next().is_some();
            if is_dynamic {
                ends[index] = if sharing.contains(&index) { common } else { ends[index].next_multiple_of(align) };
            }
            self.lds.addresses.extend(used.map(|&variable| ((Some(kernel), variable), ends[index] as u32)));
            self.lds.sizes.insert(kernel, KernelLds { bytes: ends[index].min(u32::MAX.into()) as u32, is_dynamic });
        }
    }
}

impl Lds {
    pub fn new(module: &Module<'_>, subtarget: &Subtarget) -> Result<Self> {
        let mut planner = Planner { module, lds: Self::default() };
        let variables = (0..).zip(&module.globals).filter(|(_, global)| is_variable(global));
        let kernels = (0..)
            .zip(&module.globals)
            .filter(|(_, global)| global.is_defined() && global.function().is_some_and(super::is_entry));
        let kernels: Vec<u32> = kernels.map(|(index, _)| index).collect();
        let reserved = |&kernel: &u32| {
            let attributes = module.globals[kernel as usize].function().map(|header| module.attributes(header));
            attributes.and_then(|attributes| numbers(attributes, "amdgpu-lds-size").next()).map_or(0, u64::from)
        };
        let mut ends: Vec<u64> = kernels.iter().map(reserved).collect();
        for (_, global) in variables.clone() {
            let GlobalKind::Variable(tercet_ir::Variable { initializer: Some(value), .. }) = global.kind else {
                continue;
            };
            let constant = Scope { module, body: &Body::default() }.constant(value).map(|found| found.0.kind);
            if !matches!(constant, Some(ConstantKind::Undef)) {
                return Err(Error::new("a variable in LDS cannot have an initializer")
                    .at(global.position)
                    .within(&global.name));
            }
        }
        let mut own = vec![variables.clone().map(|(index, _)| index).collect::<Vec<u32>>(); kernels.len()];
        let mut shared = std::collections::BTreeMap::<u32, Vec<usize>>::new();
        // Where all variables are dynamic they all start at 0, and no body need be read.
        if ends.iter().all(|&end| end == 0) && variables.clone().all(|(index, _)| planner.is_dynamic(index)) {
            planner.lds.addresses.extend(variables.map(|(index, _)| ((None, index), 0)));
        } else {
            let references = scan(module)?;
            for (index, &kernel) in kernels.iter().enumerate() {
                planner
                    .reached(&references, kernel)
                    .into_iter()
                    .for_each(|variable| shared.entry(variable).or_default().push(index));
                own[index].retain(|variable| references[kernel as usize].globals.binary_search(variable).is_ok());
            }
        }
        let is_shared =
            |variable: u32, kernel: usize| shared.get(&variable).is_some_and(|users| users.contains(&kernel));
        let (dynamic, fixed): (Vec<_>, Vec<_>) =
            shared.clone().into_iter().partition(|entry| planner.is_dynamic(entry.0));
        planner.place(None, fixed, &mut ends);
        for (index, &kernel) in kernels.iter().enumerate() {
            let rest =
                own[index].iter().filter(|&&variable| !planner.is_dynamic(variable) && !is_shared(variable, index));
            planner.place(Some(kernel), rest.map(|&variable| (variable, vec![index])).collect(), &mut ends);
        }
        planner.place_dynamic(&kernels, &own, &dynamic, &mut ends);
        match kernels.iter().zip(ends).find(|&(_, end)| end > subtarget.lds_limit().into()) {
            Some((&kernel, end)) => {
                let (global, limit) = (&module.globals[kernel as usize], subtarget.lds_limit());
                let error = Error::new(format!("the kernel needs {end} bytes of LDS, but there are {limit}"));
                Err(error.at(global.position).within(&global.name))
            }
            None => Ok(planner.lds),
        }
    }

    /// `None` in a function that no kernel of the module reaches.
    pub fn address(&self, function: GlobalId, variable: u32) -> Option<u32> {
        self.addresses.get(&(Some(function.0), variable)).or_else(|| self.addresses.get(&(None, variable))).copied()
    }

    pub fn of(&self, kernel: GlobalId) -> KernelLds {
        self.sizes.get(&kernel.0).copied().unwrap_or_default()
    }
}
