//! The ordered merge: the header, prototypes, variables, and then the functions in the order of the input.

use std::fmt::Write;

use tercet_ir::{GlobalId, GlobalKind, Module, Result};
use tercet_object::{Fragment, Target};

use super::lines::Lines;
use super::names::is_local;
use super::{Variables, constructors, header};
use crate::Nvptx;
use crate::subtarget::Since;

pub fn merge(
    module: &Module<'_>,
    target: &Nvptx,
    variables: &Variables<'_>,
    mut fragments: Vec<(GlobalId, Fragment)>,
) -> Result<Vec<u8>> {
    fragments.sort_by_key(|&(function, _)| function);
    let mut used = vec![false; module.globals.len()];
    variables.references().for_each(|index| used[target.names.resolve(index) as usize] = true);
    for reference in fragments.iter().flat_map(|(_, fragment)| &fragment.relocations) {
        if let Target::Symbol(index) = reference.target {
            used[index as usize] = true;
        }
    }

    let subtarget = &target.subtarget;
    let lists = constructors::text(module, target, &mut used)?;
    let mut head = String::new();
    let mut aliases = String::new();
    for (index, global) in (0..).zip(&module.globals) {
        let blame = |error: tercet_ir::Error| error.at(global.position).within(&global.name);
        let meaning = target.names.resolve(index);
        if matches!(global.kind, GlobalKind::Alias { .. }) && !is_local(global) {
            subtarget.require(Since(30, 63), "an alias").map_err(blame)?;
            let _ = writeln!(aliases, ".alias {}, {};", target.names.get(index), target.names.get(meaning));
        } else if global.function().is_none() || !used[index as usize] {
            continue;
        }
        header::prototype(module, target, GlobalId(meaning), GlobalId(index), &mut head).map_err(blame)?;
        head.push_str(";\n");
    }

    let mut declarations = head.into_bytes();
    variables.write(module, target, &used, &mut declarations)?;

    let (version, bits) = (subtarget.version(), subtarget.pointer.bits());
    let (major, minor, mode) =
        (version / 10, version % 10, if subtarget.opencl { ", texmode_independent" } else { "" });
    let mut out =
        format!(".version {major}.{minor}\n.target {}{mode}\n.address_size {bits}\n\n", subtarget.name).into_bytes();
    out.reserve(declarations.len() + fragments.iter().map(|(_, fragment)| fragment.code.len()).sum::<usize>() + 256);
    for text in [&declarations, &module.inline_asm, &b"\n"[..]] {
        out.extend_from_slice(text);
    }
    let mut lines = Lines::new(module);
    fragments.iter().for_each(|(_, fragment)| lines.write_function(fragment, &mut out));
    out.extend(lists.bytes().chain(aliases.bytes()));
    lines.write_files(&mut out);
    Ok(out)
}
