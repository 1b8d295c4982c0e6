//! The rules of variables, function headers, aliases and ifuncs.

use super::ensure;
use super::memory::MAX_ALIGN;
use super::operations::Rules;
use crate::{
    Body, CompoundKind, ConstantKind, ConstantPool, Error, Function, Global, GlobalKind, Linkage, Module, Result,
    Scope, Type, Value, ValueKind, Variable, Visibility,
};

pub(crate) fn verify_module(module: &Module<'_>) -> Result<()> {
    let body = Body::default();
    let rules = Rules(Scope { module, body: &body });
    rules.pool(&module.constants).map_err(|(index, error)| match owner(module, index) {
        Some(global) => error.at(global.position),
        None => error,
    })?;
    let mut chains = AliasChains { module, heights: Vec::new() };
    for global in &module.globals {
        check_global(&rules, &mut chains, global).map_err(|error| match &*global.name {
            [] => error.at(global.position),
            name => error.at(global.position).within(name),
        })?;
    }
    Ok(())
}

/// In text, the parts of a global's constant come just before it in the pool.
fn owner<'m, 'a>(module: &'m Module<'a>, constant: usize) -> Option<&'m Global<'a>> {
    module.globals.iter().find(|global| {
        let values = match global.kind {
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            GlobalKind::Function(function) => [function.personality, function.prefix, function.prologue],
            GlobalKind::Alias { aliasee: target } | GlobalKind::IFunc { resolver: target } => {
                [Some(target), None, None]
            }
        };
        values
            .iter()
            .flatten()
            .any(|value| matches!(value.kind(), ValueKind::ModuleConstant(index) if index >= constant))
    })
}

fn check_global(rules: &Rules<'_>, chains: &mut AliasChains<'_>, global: &Global<'_>) -> Result<()> {
    let is_local = matches!(global.linkage, Linkage::Internal | Linkage::Private);
    ensure!(!is_local || global.visibility == Visibility::Default, "a local symbol must have default visibility");
    ensure!(global.align <= Some(MAX_ALIGN), "an alignment must be at most 2^32");
    if global.is_defined() {
        ensure!(global.linkage != Linkage::ExternWeak, "a definition cannot be extern_weak");
    } else {
        let external = matches!(global.linkage, Linkage::External | Linkage::ExternWeak | Linkage::AvailableExternally);
        ensure!(external, "a declaration must be external or extern_weak");
    }
    let for_variables = matches!(global.linkage, Linkage::Common | Linkage::Appending);
    match &global.kind {
        GlobalKind::Variable(variable) => check_variable(rules, global, variable),
        _ if for_variables => Err(Error::new("only a variable can be common or appending")),
        GlobalKind::Function(function) => check_function(rules, global, function),
        &(GlobalKind::Alias { aliasee: target } | GlobalKind::IFunc { resolver: target }) => {
            let kind = rules.0.constant(target).map(|(constant, _)| constant.kind);
            let is_address = matches!(kind, Some(ConstantKind::Global(_) | ConstantKind::Expression(_)));
            ensure!(is_address, "an alias or an ifunc needs a global or an expression");
            if matches!(global.kind, GlobalKind::Alias { .. }) {
                rules.has_type("the aliasee", target, Type::pointer(global.address_space))?;
            }
            chains.heights.resize(rules.0.module.constants.constants.len(), UNSEEN);
            chains.height(target, 0, global.is_defined()).map(drop)
        }
    }
}

fn check_variable(rules: &Rules<'_>, global: &Global<'_>, variable: &Variable) -> Result<()> {
    let Some(initializer) = variable.initializer else {
        let is_function = matches!(rules.0.types().compound_kind(global.ty), Some(CompoundKind::Function { .. }));
        return if global.ty.is_compound() && !is_function { Ok(()) } else { rules.data("the variable", global.ty) };
    };
    rules.data("the variable", global.ty)?;
    ensure!(rules.operand_type(initializer).is_some(), "an initializer must be a constant");
    rules.has_type("the initializer", initializer, global.ty)?;
    if global.linkage == Linkage::Common {
        let zero = rules.0.constant(initializer).is_some_and(|(constant, pool)| match constant.kind {
            ConstantKind::Wide(words) => pool.words[words.range()].iter().all(|&word| word == 0),
            kind => matches!(kind, ConstantKind::Zero | ConstantKind::Bits(0)),
        });
        ensure!(
            zero && !variable.constant && global.comdat.is_none(),
            "a common variable must be zero, writable and in no comdat"
        );
    }
    let is_array = matches!(rules.0.types().compound_kind(global.ty), Some(CompoundKind::Array { .. }));
    ensure!(global.linkage != Linkage::Appending || is_array, "an appending variable must be an array");
    Ok(())
}

fn check_function(rules: &Rules<'_>, global: &Global<'_>, function: &Function) -> Result<()> {
    let (module, types) = (rules.0.module, rules.0.types());
    let (Some(CompoundKind::Function { .. }), [result, parameters @ ..]) =
        (types.compound_kind(global.ty), types.members(global.ty))
    else {
        return Err(Error::new("a function must have a function type"));
    };
    ensure!(function.body.is_none() || !global.name.starts_with(b"llvm."), "an intrinsic cannot be defined");
    ensure!(module.attributes(function).stack_align <= Some(MAX_ALIGN), "an alignment must be at most 2^32");
    let attributes = &module.parameter_attributes[function.parameters.range()];
    ensure!(attributes.len() == parameters.len(), "the attributes do not match the parameters");
    for (attributes, &ty) in attributes.iter().zip(parameters) {
        rules.attributes(attributes, ty)?;
    }
    for value in [function.personality, function.prefix, function.prologue].into_iter().flatten() {
        rules.data("a personality, prefix or prologue", rules.operand_type(value).unwrap_or(Type::VOID))?;
    }
    rules.attributes(&function.result, *result)
}

const UNSEEN: u32 = 0;
const OPEN: u32 = u32::MAX;

/// Follows aliases through expressions, so that later code can do so by plain recursion.
struct AliasChains<'m> {
    module: &'m Module<'m>,
    /// For each constant, the most steps that lead on from it.
    heights: Vec<u32>,
}

impl AliasChains<'_> {
    fn height(&mut self, value: Value, depth: u32, needs_definition: bool) -> Result<u32> {
        let ValueKind::ModuleConstant(index) = value.kind() else { return Ok(0) };
        let (pool, known) = (&self.module.constants, self.heights[index]);
        ensure!(known != OPEN, "aliases form a cycle");
        ensure!(depth + known <= ConstantPool::MAX_DEPTH, "aliases nest more than {} deep", ConstantPool::MAX_DEPTH);
        if known != UNSEEN {
            return Ok(known);
        }
        let next = match pool.constants[index].kind {
            ConstantKind::Expression(expression) => {
                &pool.operands[pool.expressions[expression as usize].operands.range()]
            }
            ConstantKind::Global(id) => {
                let global = self.module.global(id);
                ensure!(global.is_defined() || !needs_definition, "an alias or an ifunc must lead to a definition");
                match &global.kind {
                    GlobalKind::Alias { aliasee } => std::slice::from_ref(aliasee),
                    _ => &[],
                }
            }
            _ => &[],
        };
        self.heights[index] = OPEN;
        let mut height = 1;
        for &operand in next {
            height = height.max(1 + self.height(operand, depth + 1, needs_definition)?);
        }
        self.heights[index] = height;
        Ok(height)
    }
}
