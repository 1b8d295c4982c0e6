//! Does what the runtime's loader does: maps the segments, applies the relocations and reads the metadata.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, Sym};
use rmpv::Value;
use tercet_amdgpu_isa::{Isa, PROCESSORS, Processor};

use super::Result;
use super::descriptor::Descriptor;
use super::step::Step;
use crate::memory::{self, AddressSpace, Object};

/// Where the code object lies. It straddles a multiple of 2^32, so that a lost carry shows.
const IMAGE: u64 = 0x7d00_ffff_f000;
const MAX_IMAGE_BYTES: u64 = 1 << 30;
const GLOBAL: u64 = 0x7e00_0000_0000;
const OS_AMDHSA: u8 = 64;
const NOTE_METADATA: u32 = 32;
const RELOCATION_ABS64: u32 = 3;
const RELOCATION_RELATIVE64: u32 = 13;

pub struct Parameter {
    pub kind: String,
    pub offset: usize,
    pub size: usize,
}

pub struct Kernel {
    pub name: String,
    pub descriptor: Descriptor,
    pub parameters: Vec<Parameter>,
    pub argument_bytes: u64,
    pub max_threads: u64,
    pub required_threads: Option<Vec<u64>>,
}

pub struct Symbol {
    name: String,
    address: u64,
    size: u64,
    is_function: bool,
}

pub struct Module {
    pub processor: &'static Processor,
    /// Its first objects are the segments.
    pub memory: AddressSpace,
    pub segment_flags: Vec<u32>,
    pub kernels: Vec<Kernel>,
    symbols: Vec<Symbol>,
}

fn malformed(cause: impl std::fmt::Display) -> String {
    format!("the code object is malformed: {cause}")
}

pub fn load(file: &[u8]) -> Result<Module> {
    let header = FileHeader64::<LE>::parse(file).ok().filter(|header| header.e_machine(LE) == elf::EM_AMDGPU);
    let header = header.ok_or("this ELF file is not an AMDGPU code object")?;
    if header.e_type(LE) != elf::ET_DYN {
        return Err("this AMDGPU object is not linked; link it with `ld.lld -shared`".into());
    }
    if header.e_ident.os_abi != OS_AMDHSA || !(2..=4).contains(&header.e_ident.abi_version) {
        return Err("only amdhsa code objects of versions 4 to 6 are supported".into());
    }
    let machine = header.e_flags(LE) as u8;
    let processor = PROCESSORS.iter().find(|processor| processor.elf_machine == machine);
    let processor = processor.ok_or_else(|| format!("the processor with ELF number {machine:#x} is not supported"))?;
    let memory = AddressSpace::new(GLOBAL, 1 << 40, 1 << 20);
    let mut module = Module { processor, memory, segment_flags: Vec::new(), kernels: Vec::new(), symbols: Vec::new() };
    let mut metadata = Vec::new();
    for segment in header.program_headers(LE, file).map_err(malformed)? {
        if segment.p_type(LE) == elf::PT_LOAD {
            module.map(segment, file)?;
        } else if let Some(mut notes) = segment.notes(LE, file).map_err(malformed)? {
            while let Some(note) = notes.next().map_err(malformed)? {
                if note.name() == b"AMDGPU" && note.n_type(LE) == NOTE_METADATA {
                    metadata.push(rmpv::decode::read_value_with_max_depth(&mut note.desc(), 64).map_err(malformed)?);
                }
            }
        }
    }
    module.link(header, file)?;
    for entry in metadata.iter().filter_map(|note| note["amdhsa.kernels"].as_array()).flatten() {
        let kernel = module.kernel(entry)?;
        module.kernels.push(kernel);
    }
    Ok(module)
}

impl Module {
    fn map(&mut self, segment: &elf::ProgramHeader64<LE>, file: &[u8]) -> Result<()> {
        let (offset, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
        let free = self.memory.objects.last().map_or(0, |last| last.start - IMAGE + last.bytes.len() as u64);
        if offset < free || offset.saturating_add(size) > MAX_IMAGE_BYTES {
            return Err(malformed("its segments overlap, or are too large"));
        }
        let mut bytes = segment.data(LE, file).map_err(|()| malformed("a segment is cut short"))?.to_vec();
        bytes.resize(size as usize, 0);
        let name = format!("segment {} of the code object", self.segment_flags.len());
        self.memory.objects.push(Object { name, start: IMAGE + offset, bytes });
        self.segment_flags.push(segment.p_flags(LE));
        Ok(())
    }

    fn link(&mut self, header: &FileHeader64<LE>, file: &[u8]) -> Result<()> {
        let sections = header.sections(LE, file).map_err(malformed)?;
        let dynamic = sections.symbols(LE, file, elf::SHT_DYNSYM).map_err(malformed)?;
        let name = |table: &object::read::elf::SymbolTable<'_, FileHeader64<LE>>, symbol| {
            String::from_utf8_lossy(table.symbol_name(LE, symbol).unwrap_or_default()).into_owned()
        };
        let all = sections.symbols(LE, file, elf::SHT_SYMTAB).map_err(malformed)?;
        for table in [&dynamic, &all] {
            self.symbols.extend(table.iter().filter(|symbol| !symbol.is_undefined(LE)).map(|symbol| Symbol {
                name: name(table, symbol),
                address: IMAGE.wrapping_add(symbol.st_value(LE)),
                size: symbol.st_size(LE),
                is_function: symbol.st_type() == elf::STT_FUNC,
            }));
        }
        for section in sections.iter().filter(|section| section.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0) {
            for relocation in section.rela(LE, file).map_err(malformed)?.map_or(&[][..], |(entries, _)| entries) {
                let base = match (relocation.r_type(LE, false), relocation.symbol(LE, false)) {
                    (RELOCATION_RELATIVE64, _) => IMAGE,
                    (RELOCATION_ABS64, Some(index)) => match dynamic.symbol(index).map_err(malformed)? {
                        symbol if !symbol.is_undefined(LE) => IMAGE.wrapping_add(symbol.st_value(LE)),
                        symbol if symbol.is_weak() => 0,
                        symbol => return Err(format!("`{}` is not defined", name(&dynamic, symbol))),
                    },
                    (kind, _) => return Err(format!("dynamic relocations of type {kind} are not supported")),
                };
                let place = self.memory.find(IMAGE.wrapping_add(relocation.r_offset(LE)), 8);
                let place = place.ok_or_else(|| malformed("a relocation lies outside the segments"))?;
                memory::write(self.memory.bytes(place), base.wrapping_add_signed(relocation.r_addend(LE)));
            }
        }
        Ok(())
    }

    fn kernel(&mut self, entry: &Value) -> Result<Kernel> {
        let lacks = |key: &str| malformed(format!("a kernel's metadata has no valid `{key}`"));
        let text = |map: &Value, key: &str| map[key].as_str().map(String::from).ok_or_else(|| lacks(key));
        let number = |map: &Value, key: &str| map[key].as_u64().filter(|&n| n < 1 << 24).ok_or_else(|| lacks(key));
        let (name, symbol) = (text(entry, ".name")?, text(entry, ".symbol")?);
        let address = self.symbols.iter().find(|known| known.name == symbol).map_or(0, |known| known.address);
        let place = self.memory.find(address, 64).ok_or_else(|| malformed(format!("it has no `{symbol}`")))?;
        let descriptor = Descriptor::read(self.processor, address, self.memory.bytes(place));
        let descriptor = descriptor.map_err(|cause| format!("in the descriptor of `{name}`: {cause}"))?;
        for (key, declared) in [
            (".group_segment_fixed_size", descriptor.lds_bytes),
            (".private_segment_fixed_size", descriptor.scratch_bytes),
            (".wavefront_size", descriptor.isa.wave_size.into()),
        ] {
            if number(entry, key)? != u64::from(declared) {
                return Err(format!("the metadata of `{name}` disagrees with its descriptor on `{key}`"));
            }
        }
        let parameters = entry[".args"].as_array().into_iter().flatten().map(|parameter| {
            let (offset, size) = (number(parameter, ".offset")? as usize, number(parameter, ".size")? as usize);
            Ok(Parameter { kind: text(parameter, ".value_kind")?, offset, size })
        });
        let required = entry[".reqd_workgroup_size"].as_array();
        Ok(Kernel {
            name,
            descriptor,
            parameters: parameters.collect::<Result<_>>()?,
            argument_bytes: number(entry, ".kernarg_segment_size")?,
            max_threads: number(entry, ".max_flat_workgroup_size")?,
            required_threads: required.map(|extents| extents.iter().filter_map(Value::as_u64).collect()),
        })
    }

    pub fn fetch(&self, isa: Isa, address: u64) -> Result<Step> {
        let place = self.memory.find(address, 4).filter(|place| self.segment_flags[place.0] & elf::PF_X != 0);
        let (segment, range) = place.filter(|_| address.is_multiple_of(4)).ok_or("there is no code at this address")?;
        let bytes = &self.memory.objects[segment].bytes[range.start..];
        let unknown =
            || format!("unknown instruction {:#010x} for {}", memory::read(&bytes[..4]), self.processor.name());
        Ok(Step::new(isa, address, isa.decode(bytes).ok_or_else(unknown)?))
    }

    /// An address as an offset in its function.
    pub fn locate(&self, address: u64) -> String {
        match self
            .symbols
            .iter()
            .find(|symbol| symbol.is_function && address.wrapping_sub(symbol.address) < symbol.size)
        {
            Some(function) => format!("{}+{:#x}", function.name, address - function.address),
            None => format!("{address:#x}"),
        }
    }

    /// The first instruction of each function that cannot be decoded.
    pub fn undecoded(&self) -> Vec<String> {
        let Some(kernel) = self.kernels.first() else { return Vec::new() };
        let first_fault = |function: &Symbol| {
            let mut address = function.address;
            while address - function.address < function.size {
                match self.fetch(kernel.descriptor.isa, address) {
                    Ok(step) => address = step.end(),
                    Err(cause) => return Some(format!("at {}: {cause}", self.locate(address))),
                }
            }
            None
        };
        let mut faults: Vec<_> =
            self.symbols.iter().filter(|symbol| symbol.is_function).filter_map(first_fault).collect();
        faults.sort();
        faults.dedup();
        faults
    }
}
