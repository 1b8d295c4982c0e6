//! Makes the file from the functions: adds each kernel's descriptor, the metadata and the padding after the code.

use std::borrow::Cow;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use tercet_amdgpu_isa::{Features, Generation};
use tercet_codegen::output::{self, Plan};
use tercet_codegen::{KernelResources, Settings, unsupported};
use tercet_ir::{GlobalId, Module, Result};
use tercet_object::{
    Binding, Data, Definition, Fragment, Machine, Reference, Section, SectionKind, Symbol, SymbolKind, Target,
    Visibility,
};

use super::descriptor::{self, Kernel};
use super::needs::Needs;
use super::{ABS32, ABS64, REL32, REL64, link, metadata};
use crate::Amdgpu;
use crate::abi;
use crate::abi::kernel::Layout;
use crate::subtarget::Subtarget;

const S_NOP: u32 = 0xbf80_0000;
const S_CODE_END: u32 = 0xbf9f_0000;
const ASSUMED_STACK_BYTES: u64 = 16 << 10;
const HSA_ABI: u8 = 64;

static MACHINE: Machine = Machine {
    elf_machine: 224,
    absolute: [None, None, Some(ABS32), Some(ABS64)],
    relative: [None, None, Some(REL32), Some(REL64)],
    needs_symbol: |_| true,
    resolve: |_, _| None,
    no_op: S_NOP.to_le_bytes(),
    mapping_symbols: false,
    unplaced_space: Some(crate::space::LOCAL),
    preamble: "",
    ..tercet_object::AARCH64
};

pub fn plan<'m>(module: &'m Module<'m>, settings: &Settings, text: bool) -> Result<Plan<'m>> {
    let is_list = |global: &&tercet_ir::Global<'_>| {
        matches!(&*global.name, b"llvm.global_ctors" | b"llvm.global_dtors")
            && module.types().size(global.ty) != Some(0)
    };
    if module.globals.iter().any(|global| is_list(&global)) {
        return unsupported("a global constructor or destructor on AMDGPU");
    }
    let Settings { function_sections, data_sections, .. } = *settings;
    Plan::new(module, &output::Settings { text, pic: true, function_sections, data_sections, machine: &MACHINE })
        .map(Plan::with_debug_information)
}

fn kernels<'a>(module: &'a Module<'a>, target: &'a Amdgpu, fragments: &[(GlobalId, Fragment)]) -> Vec<Kernel<'a>> {
    let all = fragments.iter().filter_map(|(id, fragment)| {
        Some((*id, module.global(*id).function()?, fragment.summary.as_ref()?.downcast_ref::<Needs>()?))
    });
    let functions: FxHashMap<u32, &Needs> =
        all.clone().filter(|one| !abi::is_entry(one.1)).map(|(id, _, needs)| (id.0, needs)).collect();
    let describe = |(id, header, needs): (GlobalId, &tercet_ir::Function, &Needs)| {
        let (subtarget, global, attributes) = (&target.subtarget, module.global(id), module.attributes(header));
        // A function of another module may use what one without attributes may.
        let mut unknown = Needs::default();
        (unknown.vectors, unknown.scalars) =
            (subtarget.vector_budget(&Default::default()).min(subtarget.vector_budget(attributes)).min(256), 90);
        unknown.scalars += if subtarget.supports(Features::FIXED_SGPR_COUNT) { 0 } else { 12 };
        (unknown.uses_vcc, unknown.is_dynamic) = (true, true);
        let arguments =
            Layout::new(subtarget, module.types(), global.ty, &module.parameter_attributes[header.parameters.range()]);
        let mut needs = needs.with_callees(&functions, &unknown);
        // Version 4 cannot ask the runtime for a stack whose size is not known.
        if subtarget.code_object_version == 4 && needs.is_dynamic {
            needs.stack += ASSUMED_STACK_BYTES;
        }
        Kernel { subtarget, symbol: id.0, global, attributes, arguments, lds: target.lds.of(id), needs }
    };
    let mut kernels: Vec<_> = all.filter(|one| abi::is_entry(one.1)).map(describe).collect();
    kernels.sort_by_key(|kernel| kernel.symbol);
    kernels
}

/// The instruction cache reads ahead, and must find code there: a word, its count, and the logarithm of a line's size.
fn padding(subtarget: &Subtarget) -> Option<(u32, usize, u8)> {
    match subtarget.generation() {
        _ if !subtarget.hsa => None,
        Generation::Gfx90a | Generation::Gfx942 => Some((S_NOP, 256, 6)),
        Generation::Gfx10_3 => Some((S_CODE_END, 48, 6)),
        Generation::Gfx11 | Generation::Gfx12 => Some((S_CODE_END, 96, 7)),
        _ => None,
    }
}

fn elf_flags(subtarget: &Subtarget) -> u32 {
    let mode =
        |state: Option<bool>, has| if subtarget.supports(has) { state.map_or(1, |on| 2 + u32::from(on)) } else { 0 };
    let generic_version = u32::from(subtarget.isa.processor.name().ends_with("generic")) << 24;
    let own = u32::from(subtarget.isa.processor.elf_machine) | generic_version;
    own | match subtarget.hsa {
        true => mode(subtarget.xnack, Features::XNACK) << 8 | mode(subtarget.sram_ecc, Features::SRAM_ECC) << 10,
        false => u32::from(subtarget.xnack != Some(false)) << 8 | u32::from(subtarget.sram_ecc != Some(false)) << 9,
    }
}

pub fn merge<'m>(
    module: &'m Module<'m>,
    target: &Amdgpu,
    mut plan: Plan<'m>,
    fragments: Vec<(GlobalId, Fragment)>,
    loadable: bool,
    resources: &mut Vec<KernelResources>,
) -> Result<Vec<u8>> {
    let (subtarget, kernels) = (&target.subtarget, kernels(module, target, &fragments));
    resources.extend(kernels.iter().map(Kernel::resources));
    let document = subtarget.hsa.then(|| metadata::document(module, subtarget, &kernels)).transpose()?;
    if let Some(names) = &target.names {
        let mut text = match subtarget.hsa {
            true => format!(
                "\t.amdgcn_target \"{}\"\n\t.amdhsa_code_object_version {}\n",
                subtarget.target_id(),
                subtarget.code_object_version
            )
            .into_bytes(),
            false => Vec::new(),
        };
        text.extend(plan.finish(fragments)?);
        let mut rest = String::new();
        if let Some((word, count, align)) = padding(subtarget) {
            let _ = writeln!(rest, "\t.text\n\t.p2align\t{align}\n\t.fill\t{count}, 4, {word:#x}");
        }
        for kernel in &kernels {
            let mut name = Vec::new();
            names.write(Target::Symbol(kernel.symbol), kernel.symbol, &mut name);
            rest += &match subtarget.hsa {
                true => kernel.directives(&String::from_utf8_lossy(&name)),
                false => format!(
                    "\t.section\t.AMDGPU.config,\"\",@progbits\n\t.long\t{}\n",
                    kernel.configuration().map(|word| word.to_string()).join(", ")
                ),
            };
        }
        text.extend((rest + &document.as_ref().map(metadata::directives).unwrap_or_default()).bytes());
        return Ok(text);
    }
    let mut additions = Additions { plan: &mut plan };
    kernels.iter().for_each(|kernel| additions.kernel(kernel));
    if let Some(document) = &document {
        additions.unnamed(Section::new(b".note", SectionKind::Note, Section::ALLOCATE), 2, &metadata::note(document));
    }
    if let Some((word, count, align)) = padding(subtarget) {
        additions.unnamed(
            Section::new(b".text", SectionKind::Bits, Section::ALLOCATE | Section::EXECUTE),
            align,
            &word.to_le_bytes().repeat(count),
        );
    }
    let mut file = plan.finish(fragments)?;
    // The header says which system and which processor the code is for.
    file[7..9].copy_from_slice(&if subtarget.hsa { [HSA_ABI, subtarget.code_object_version - 2] } else { [0, 0] });
    file[48..52].copy_from_slice(&elf_flags(subtarget).to_le_bytes());
    if loadable { link::link(&file) } else { Ok(file) }
}

struct Additions<'a, 'm> {
    plan: &'a mut Plan<'m>,
}

impl<'m> Additions<'_, 'm> {
    fn add(&mut self, like: Symbol<'m>, section: Section<'m>, align: u8, bytes: &[u8], code: Option<u32>) {
        let object = self.plan.object_mut();
        let place = object.sections.iter().position(|known| *known == section).unwrap_or_else(|| {
            object.sections.push(section);
            object.sections.len() - 1
        });
        let (symbol, mut data) = (object.symbols.len() as u32, Data::zeros(bytes.len() as u64));
        object.symbols.push(Symbol {
            kind: SymbolKind::Variable,
            definition: Definition::Data { section: place as u32, align },
            ..like
        });
        data.put(0, bytes);
        data.references.extend(code.map(|code| Reference {
            offset: descriptor::ENTRY_OFFSET,
            size: 8,
            target: Target::Symbol(code),
            minus: Some(Target::Symbol(symbol)),
            addend: 0,
        }));
        self.plan.add_data(symbol, data);
    }

    fn unnamed(&mut self, section: Section<'m>, align: u8, bytes: &[u8]) {
        let like = Symbol {
            name: Cow::Borrowed(b""),
            binding: Binding::Private,
            visibility: Visibility::Default,
            kind: SymbolKind::Variable,
            definition: Definition::Undefined,
        };
        self.add(like, section, align, bytes, None);
    }

    fn kernel(&mut self, kernel: &Kernel<'_>) {
        if !kernel.subtarget.hsa {
            let bytes: Vec<u8> = kernel.configuration().iter().flat_map(|word| word.to_le_bytes()).collect();
            return self.unnamed(Section::new(b".AMDGPU.config", SectionKind::Bits, 0), 0, &bytes);
        }
        let code = &mut self.plan.object_mut().symbols[kernel.symbol as usize];
        let like = Symbol { name: [&code.name, &b".kd"[..]].concat().into(), ..code.clone() };
        // The descriptor's distance to the code must be known when the object is linked.
        if code.visibility == Visibility::Default && !code.is_local() {
            code.visibility = Visibility::Protected;
        }
        self.add(
            like,
            Section::new(b".rodata", SectionKind::Bits, Section::ALLOCATE),
            6,
            &kernel.descriptor(),
            Some(kernel.symbol),
        );
    }
}
