//! What stands before a function's body: its linkage, its parameters and a kernel's launch bounds.

use std::fmt::Write;

use tercet_ir::{Error, GlobalId, Linkage, Module, Result, Type};

use crate::abi::{self, Form};
use crate::subtarget::{ALWAYS, HOPPER, Since};
use crate::{Nvptx, image, space};

/// Each attribute of a kernel, its directive and the most numbers that it has.
const BOUNDS: &[(&str, &str, usize, Since)] = &[
    ("nvvm.maxntid", ".maxntid", 3, ALWAYS),
    ("nvvm.reqntid", ".reqntid", 3, ALWAYS),
    ("nvvm.minctasm", ".minnctapersm", 1, ALWAYS),
    ("nvvm.maxnreg", ".maxnreg", 1, ALWAYS),
    ("nvvm.cluster_dim", ".reqnctapercluster", 3, HOPPER),
    ("nvvm.maxclusterrank", ".maxclusterrank", 1, HOPPER),
];

pub fn linkage(global: &tercet_ir::Global<'_>) -> &'static str {
    match global.linkage {
        _ if !global.is_defined() => ".extern ",
        Linkage::Internal | Linkage::Private => "",
        Linkage::Weak | Linkage::WeakOdr | Linkage::Common => ".weak ",
        _ => ".visible ",
    }
}

/// The driver reads the types of a kernel's parameters, and the spaces that its pointers point into.
fn declare_for_kernel(form: Form, ty: Type, align: Option<u8>, name: std::fmt::Arguments<'_>, out: &mut String) {
    let Form::Scalar { bits } = form else { return form.declare(name, out) };
    let _ = write!(out, ".param .{}{bits} ", if ty.is_float() { 'f' } else { 'u' });
    if ty.is_pointer() && matches!(ty.address_space(), space::GLOBAL | space::SHARED | space::CONSTANT | space::LOCAL) {
        let space = space::suffix(ty.address_space()).unwrap_or_default();
        let _ = write!(out, ".ptr {space} .align {} ", 1u64 << align.unwrap_or(0));
    }
    let _ = out.write_fmt(name);
}

/// The prototype of the function `id`, with the linkage and the name of `named`: itself, or an alias of it.
pub fn prototype(module: &Module<'_>, target: &Nvptx, id: GlobalId, named: GlobalId, out: &mut String) -> Result<()> {
    let (global, types, name) = (module.global(id), module.types(), target.names.get(named.0));
    let Some(header) = global.function() else { return Ok(()) };
    let (kernel, members) = (abi::is_kernel(header), types.members(global.ty));
    out.extend([linkage(module.global(named)), if kernel { ".entry " } else { ".func " }]);
    if let Some(form) = Form::of_result(types, members[0], header.result)?.filter(|_| !kernel) {
        out.push('(');
        form.declare("func_retval0", out);
        out.push_str(") ");
    }
    out.extend([name, "("]);
    let named =
        members[1..].iter().copied().zip(module.parameter_attributes[header.parameters.range()].iter().copied());
    let unnamed = types.is_variadic(global.ty).then_some((Type::PTR, Default::default()));
    for (index, (ty, attributes)) in named.chain(unnamed).enumerate() {
        out.push_str(if index == 0 { "\n\t" } else { ",\n\t" });
        let (form, name) = (Form::of(types, ty, attributes, kernel)?, format_args!("{name}_param_{index}"));
        match image::of_parameter(module, id, index).filter(|_| kernel && ty == Type::I64) {
            Some(image) => {
                let handle = if target.subtarget.opencl { "" } else { ".u64 .ptr " };
                let _ = write!(out, ".param {handle}{image} {name}");
            }
            None if kernel => declare_for_kernel(form, ty, attributes.align, name, out),
            None => form.declare(name, out),
        }
    }
    out.push_str(if out.ends_with('(') { ")" } else { "\n)" });
    Ok(())
}

pub fn definition(module: &Module<'_>, target: &Nvptx, id: GlobalId, out: &mut String) -> Result<()> {
    prototype(module, target, id, id, out)?;
    out.push('\n');
    let Some(header) = module.global(id).function().filter(|header| abi::is_kernel(header)) else { return Ok(()) };
    let attributes = module.attributes(header);
    for &(key, directive, most, since) in BOUNDS {
        // Older processors have no clusters to bound.
        let Some(value) = attributes.get(key).filter(|_| target.subtarget.has(since)) else { continue };
        let numbers = value.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<u32>>>();
        let numbers = numbers
            .filter(|numbers| numbers.len() <= most)
            .ok_or_else(|| Error::new(format!("the attribute {key:?} has the bad value {value:?}")))?;
        if key == "nvvm.cluster_dim" {
            out.push_str(".explicitcluster\n");
        }
        // PTX takes only one of each pair, and the other follows from it.
        let is_implied = match key {
            "nvvm.maxntid" => attributes.get("nvvm.reqntid").is_some(),
            "nvvm.maxclusterrank" => attributes.get("nvvm.cluster_dim").is_some_and(|size| !size.starts_with('0')),
            _ => false,
        };
        if !is_implied && !numbers.contains(&0) {
            let numbers: Vec<String> = numbers.iter().map(u32::to_string).collect();
            let _ = writeln!(out, "{directive} {}", numbers.join(", "));
        }
    }
    Ok(())
}
