//! The note from which the runtime learns each kernel's arguments and needs: MessagePack in an object, YAML in text.

use std::fmt::Write;

use rmpv::Value;
use tercet_amdgpu_isa::{Features, Generation};
use tercet_ir::{Error, Module, ParamFlags, Result};

use super::descriptor::Kernel;
use crate::abi::inputs::Input;
use crate::space;
use crate::subtarget::{Subtarget, largest_group};

const NOTE_NAME: &[u8; 8] = b"AMDGPU\0\0";
const NOTE_KIND: u32 = 32;

/// Each hidden argument's offset, size and name, and the attribute by which a kernel declines it.
#[rustfmt::skip]
const HIDDEN: &[(u64, u64, &str, &str)] = &[
    (0, 4, "block_count_x", ""), (4, 4, "block_count_y", ""), (8, 4, "block_count_z", ""),
    (12, 2, "group_size_x", ""), (14, 2, "group_size_y", ""), (16, 2, "group_size_z", ""),
    (18, 2, "remainder_x", ""), (20, 2, "remainder_y", ""), (22, 2, "remainder_z", ""),
    (40, 8, "global_offset_x", ""), (48, 8, "global_offset_y", ""), (56, 8, "global_offset_z", ""),
    (64, 2, "grid_dims", ""),
    (80, 8, "hostcall_buffer", "amdgpu-no-hostcall-ptr"),
    (88, 8, "multigrid_sync_arg", "amdgpu-no-multigrid-sync-arg"),
    (96, 8, "heap_v1", "amdgpu-no-heap-ptr"),
    (104, 8, "default_queue", "amdgpu-no-default-queue"),
    (112, 8, "completion_action", "amdgpu-no-completion-action"),
    (120, 4, "dynamic_lds_size", ""),
    (192, 4, "private_base", ""), (196, 4, "shared_base", ""),
    (200, 8, "queue_ptr", "amdgpu-no-queue-ptr"),
];

/// The same in version 4 of the code object.
#[rustfmt::skip]
const OLD_HIDDEN: &[(u64, u64, &str, &str)] = &[
    (0, 8, "global_offset_x", ""), (8, 8, "global_offset_y", ""), (16, 8, "global_offset_z", ""),
    (24, 8, "hostcall_buffer", "amdgpu-no-hostcall-ptr"),
    (32, 8, "default_queue", "amdgpu-no-default-queue"),
    (40, 8, "completion_action", "amdgpu-no-completion-action"),
    (48, 8, "multigrid_sync_arg", "amdgpu-no-multigrid-sync-arg"),
];

/// With its keys in order, as the assembler writes them.
fn map(mut entries: Vec<(&str, Value)>) -> Value {
    entries.sort_by_key(|entry| entry.0);
    Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn arguments(module: &Module<'_>, kernel: &Kernel<'_>) -> Vec<Value> {
    let (types, mut all) = (&module.types().members(kernel.global.ty)[1..], Vec::new());
    let attributes =
        kernel.global.function().map_or(&[][..], |header| &module.parameter_attributes[header.parameters.range()]);
    for ((argument, ty), attributes) in kernel.arguments.arguments.iter().zip(types).zip(attributes) {
        let mut entries = vec![(".offset", argument.offset.into()), (".size", argument.size.into())];
        let (kind, space) =
            match (ty.is_pointer() && !attributes.flags.contains(ParamFlags::BYREF)).then(|| ty.address_space()) {
                Some(space::LOCAL) => ("dynamic_shared_pointer", Some("local")),
                Some(space::GLOBAL) => ("global_buffer", Some("global")),
                Some(space::CONSTANT) => ("global_buffer", Some("constant")),
                Some(space::FLAT) => ("global_buffer", Some("generic")),
                _ => ("by_value", None),
            };
        entries.extend(
            [(".value_kind", kind.into())].into_iter().chain(space.map(|space| (".address_space", space.into()))),
        );
        if space == Some("local") {
            entries.push((".pointee_align", (1u64 << attributes.align.unwrap_or(0)).into()));
        } else if space.is_some() && attributes.flags.contains(ParamFlags::NOALIAS | ParamFlags::READONLY) {
            entries.push((".actual_access", "read_only".into()));
        }
        all.push(map(entries));
    }
    let is_given = |row: &&(u64, u64, &str, &str)| match row.2 {
        _ if !kernel.needs.inputs.has(Input::HiddenArguments) => false,
        "dynamic_lds_size" => kernel.lds.is_dynamic,
        "private_base" | "shared_base" => !kernel.subtarget.supports(Features::APERTURE_REGISTERS),
        _ => kernel.attributes.get(row.3).is_none(),
    };
    let start = kernel.arguments.hidden_offset(kernel.subtarget);
    let hidden = if kernel.subtarget.code_object_version == 4 { OLD_HIDDEN } else { HIDDEN };
    all.extend(hidden.iter().filter(is_given).map(|&(offset, size, name, _)| {
        map(vec![
            (".offset", (start + offset).into()),
            (".size", size.into()),
            (".value_kind", format!("hidden_{name}").into()),
        ])
    }));
    all
}

fn describe(module: &Module<'_>, kernel: &Kernel<'_>) -> Result<Value> {
    let (subtarget, needs, global) = (kernel.subtarget, &kernel.needs, kernel.global);
    let name = std::str::from_utf8(&global.name).ok().filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| Error::new("a kernel needs a name in UTF-8").at(global.position))?;
    let least = if needs.inputs.has(Input::HiddenArguments) { 8 } else { 4 };
    let mut entries = vec![
        (".args", Value::Array(arguments(module, kernel))),
        (".group_segment_fixed_size", kernel.lds.bytes.into()),
        (
            ".kernarg_segment_align",
            kernel.arguments.arguments.iter().map(|argument| argument.align).fold(least, u64::max).into(),
        ),
        (".kernarg_segment_size", kernel.argument_bytes().into()),
        (".max_flat_workgroup_size", largest_group(kernel.attributes).into()),
        (".name", name.into()),
        (".private_segment_fixed_size", needs.stack.into()),
        (".sgpr_count", kernel.scalars().into()),
        (".sgpr_spill_count", needs.spilled_scalars.into()),
        (".vgpr_spill_count", needs.spilled_vectors.into()),
        (".symbol", format!("{name}.kd").into()),
        (".uses_dynamic_stack", needs.is_dynamic.into()),
        (".vgpr_count", kernel.vectors().into()),
        (".wavefront_size", subtarget.isa.wave_size.into()),
    ];
    if subtarget.supports(Features::ACCUMULATORS) {
        entries.push((".agpr_count", needs.accumulators.into()));
    }
    if subtarget.generation() >= Generation::Gfx10_3 {
        entries.push((".workgroup_processor_mode", u8::from(!subtarget.cu_mode).into()));
    }
    if kernel.attributes.get("uniform-work-group-size").is_some_and(|value| value != "false") {
        entries.push((".uniform_work_group_size", 1.into()));
    }
    let is_newer =
        |key| matches!(key, ".uses_dynamic_stack" | ".workgroup_processor_mode" | ".uniform_work_group_size");
    entries.retain(|entry| subtarget.code_object_version > 4 || !is_newer(entry.0));
    Ok(map(entries))
}

pub fn document(module: &Module<'_>, subtarget: &Subtarget, kernels: &[Kernel<'_>]) -> Result<Value> {
    let kernels = kernels.iter().map(|kernel| describe(module, kernel)).collect::<Result<_>>()?;
    let version = Value::Array(vec![1.into(), (1 + u8::from(subtarget.code_object_version > 4)).into()]);
    Ok(map(vec![
        ("amdhsa.kernels", Value::Array(kernels)),
        ("amdhsa.target", subtarget.target_id().into()),
        ("amdhsa.version", version),
    ]))
}

pub fn note(document: &Value) -> Vec<u8> {
    let mut packed = Vec::new();
    let _ = rmpv::encode::write_value(&mut packed, document);
    let mut note: Vec<u8> = [7, packed.len() as u32, NOTE_KIND].iter().flat_map(|word| word.to_le_bytes()).collect();
    note.extend(NOTE_NAME.iter().chain(&packed));
    note.resize(note.len().next_multiple_of(4), 0);
    note
}

pub fn directives(document: &Value) -> String {
    let mut text = String::from("\t.amdgpu_metadata\n---");
    write_yaml(document, 0, "\n", &mut text);
    text + "\n...\n\t.end_amdgpu_metadata\n"
}

/// `first` is what comes before a map's first key.
fn write_yaml(value: &Value, depth: usize, first: &str, text: &mut String) {
    let indent = format!("\n{:1$}", "", 2 * depth);
    match value {
        Value::Map(entries) => {
            for (index, (key, value)) in entries.iter().enumerate() {
                let _ =
                    write!(text, "{}{}:", if index == 0 { first } else { &indent }, key.as_str().unwrap_or_default());
                write_yaml(value, depth + 1, "", text);
            }
        }
        Value::Array(members) if members.is_empty() => *text += " []",
        Value::Array(members) => members.iter().for_each(|member| {
            *text += &indent;
            *text += "-";
            write_yaml(member, depth + 1, " ", text);
        }),
        // The tag keeps a name such as `null` or `1` a string, and escapes keep the assembler from reading into it.
        Value::String(string) => {
            let string = string.as_str().unwrap_or_default();
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
            if string.len() > 5
                && string.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
                && string.chars().all(is_plain)
            {
                let _ = write!(text, " {string}");
            } else {
                let escaped: String = string
                    .chars()
                    .map(
                        |letter| if is_plain(letter) { letter.into() } else { format!("\\U{:08x}", u32::from(letter)) },
                    )
                    .collect();
                let _ = write!(text, " !str \"{escaped}\"");
            }
        }
        other => _ = write!(text, " {other}"),
    }
}
