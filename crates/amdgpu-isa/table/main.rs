//! Expands the `.txt` files beside this one into the constants that the crate includes.
//!
//! A line in brackets names the `Format` of the rows below it. A row has:
//!
//! - LLVM's name, without the suffix for an encoding or an addressing mode;
//! - the operands' `Type`s as `dst,sdst=src0,src1,src2,src3`, with `-` for a gap;
//! - its opcode number in each `Column`, or `-`. A `Vop` row has its VOP3 number, from which the short one follows;
//! - its `Traits`, and `generation=mnemonic` where the mnemonic changes. It starts as the name in lower case.
//!
//! The numbers are llvm-mc's. For a new row, guess: the tests show the bits that llvm-mc gives.

use std::path::Path;
use std::{env, fs, io};

const SOURCES: [&str; 6] = [
    include_str!("scalar.txt"),
    include_str!("memory.txt"),
    include_str!("vector.txt"),
    include_str!("compare.txt"),
    include_str!("matrix.txt"),
    include_str!("image.txt"),
];
const COLUMNS: [&str; 13] = [
    "gfx6", "gfx7", "gfx8", "gfx9", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx10.3", "gfx11", "gfx11.5",
    "gfx12",
];

/// The traits that the shared passes know, as `Properties`.
const PROPERTIES: [(&str, &str); 14] = [
    ("to_lds", "STORES"),
    ("loads", "LOADS"),
    ("stores", "STORES"),
    ("effects", "SIDE_EFFECTS"),
    ("sets_exec", "SIDE_EFFECTS"),
    ("call", "CALL"),
    ("terminator", "TERMINATOR"),
    ("barrier", "BARRIER"),
    ("return", "RETURN"),
    ("reads_scc", "READS_FLAGS"),
    ("sets_scc", "WRITES_FLAGS"),
    ("convergent", "CONVERGENT"),
    ("matrix", "CONVERGENT"),
    ("commutative", "COMMUTATIVE"),
];

struct Row {
    name: &'static str,
    format: &'static str,
    /// One for each `Slot`.
    types: Vec<&'static str>,
    numbers: Vec<Option<u16>>,
    notes: Vec<&'static str>,
}

fn parse() -> Vec<Row> {
    let (mut rows, mut format) = (Vec::new(), "");
    for line in SOURCES.iter().flat_map(|source| source.lines()) {
        let words: Vec<_> = line.split_whitespace().collect();
        if let Some(name) = words[0].strip_prefix('[') {
            format = name.trim_end_matches(']');
            continue;
        }
        let (results, sources) = words[1].split_once('=').expect("a signature has an `=`");
        let padded = |list: &'static str, count| list.split_terminator(',').chain(["-"; 4]).take(count);
        let (numbers, notes) = words[2..].split_at(COLUMNS.len());
        rows.push(Row {
            name: words[0],
            format,
            types: padded(results, 2).chain(padded(sources, 4)).collect(),
            numbers: numbers.iter().map(|&word| (word != "-").then(|| word.parse().expect("a number"))).collect(),
            notes: notes.to_vec(),
        });
    }
    rows
}

impl Row {
    fn mnemonics(&self) -> [String; COLUMNS.len()] {
        let mut current = self.name.trim_end_matches("_RTN").to_lowercase();
        COLUMNS.map(|generation| {
            if let Some(new) = self.notes.iter().find_map(|note| note.strip_prefix(generation)?.strip_prefix('=')) {
                current = new.into();
            }
            current.clone()
        })
    }

    /// The suffix of each of LLVM's opcodes for this row, with its `Encoding` and `Addressing`.
    fn variants(&self) -> Vec<(&'static str, &'static str, &'static str)> {
        let addressed = |modes: &[(&'static str, &'static str)]| {
            modes.iter().map(|&(suffix, addressing)| (suffix, "Plain", addressing)).collect()
        };
        let encoded = |encodings: &[(&'static str, &'static str)]| {
            encodings.iter().map(|&(suffix, encoding)| (suffix, encoding, "Fixed")).collect()
        };
        let mut variants: Vec<_> = match self.format {
            "Vop" if self.notes.contains(&"short") => encoded(&[("", "E32")]),
            "Vop" => encoded(&[
                ("_e32", "E32"),
                ("_e64", "E64"),
                ("_sdwa", "Sdwa"),
                ("_dpp", "Dpp"),
                ("_e64_dpp", "E64Dpp"),
                ("_dpp8", "Dpp8"),
            ]),
            _ if self.types[2] == "-" => encoded(&[("", "Plain")]),
            "Smem" => addressed(&[("_IMM", "Offset"), ("_SGPR_IMM", "Scalar")]),
            "Buffer" => addressed(&[
                ("_OFFSET", "Offset"),
                ("_OFFEN", "Vector"),
                ("_IDXEN", "Index"),
                ("_BOTHEN", "Both"),
                ("_ADDR64", "Addr64"),
            ]),
            "Global" => addressed(&[("", "Vector"), ("_SADDR", "Both")]),
            "Scratch" => addressed(&[("", "Vector"), ("_SADDR", "Scalar"), ("_SVS", "Both"), ("_ST", "Offset")]),
            _ => encoded(&[("", "Plain")]),
        };
        variants.extend(self.notes.contains(&"leads_pair").then_some(("_dual", "Dual", "Fixed")));
        variants
    }

    fn properties(&self) -> String {
        let names = PROPERTIES.iter().filter(|(note, _)| self.notes.contains(note)).map(|&(_, name)| name);
        let is_vector = !self.name.starts_with("S_") || self.name.contains("EXEC");
        flags("Properties", names.chain(is_vector.then_some("READS_EXEC")).map(String::from))
    }
}

fn flags(set: &str, names: impl Iterator<Item = String>) -> String {
    names.fold(format!("{set}::empty()"), |text, name| format!("{text}.union({set}::{name})"))
}

fn type_name(word: &str) -> String {
    match word.strip_prefix('2') {
        Some(half) => format!("Type::Pair{}", half.to_uppercase()),
        None if word == "-" => "Type::None".into(),
        None => format!("Type::{}{}", word[..1].to_uppercase(), &word[1..]),
    }
}

fn row_constants(rows: &[Row]) -> String {
    let mut pool = String::new();
    let mut intern = |word: &str| {
        let start = pool.find(word).unwrap_or_else(|| {
            pool += word;
            pool.len() - word.len()
        });
        format!("Text({start}, {})", word.len())
    };
    let (mut ops, mut entries) = (String::new(), String::new());
    for row in rows {
        let traits = row.notes.iter().filter(|note| !note.contains('=')).map(|note| note.to_uppercase());
        let numbers: Vec<_> = row.numbers.iter().map(|number| number.unwrap_or(u16::MAX)).collect();
        ops += &format!("{},\n", row.name);
        entries += &format!(
            "Row {{ op: Op::{}, name: {}, format: Format::{}, types: [{}], traits: {}, numbers: {numbers:?}, \
             mnemonics: [{}] }},\n",
            row.name,
            intern(row.name),
            row.format,
            row.types.iter().map(|word| type_name(word)).collect::<Vec<_>>().join(", "),
            flags("Traits", traits),
            row.mnemonics().map(|mnemonic| intern(&mnemonic)).join(", "),
        );
    }
    let mut names: Vec<_> = rows.iter().map(|row| format!("Op::{}", row.name)).collect();
    names.sort();
    format!(
        "/// An operation, whatever its encoding.\n#[allow(non_camel_case_types, clippy::upper_case_acronyms)]\n\
         #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\npub enum Op {{\n{ops}}}\n\
         pub static ROWS: [Row; {0}] = [\n{entries}];\nstatic POOL: &str = {pool:?};\n\
         static BY_NAME: [Op; {0}] = [{1}];\n",
        rows.len(),
        names.join(", ")
    )
}

fn opcode_constants(rows: &[Row]) -> String {
    let (mut constants, mut info, mut variants) = (String::new(), String::new(), String::new());
    let (mut count, mut starts) = (0, Vec::new());
    for row in rows {
        starts.push(count);
        for (suffix, encoding, addressing) in row.variants() {
            let name = match row.name.strip_suffix("_RTN") {
                Some(stem) => format!("{stem}{suffix}_RTN"),
                None => format!("{}{suffix}", row.name),
            };
            constants += &format!("pub const {name}: Opcode = Opcode(Opcode::FIRST_TARGET + {count});\n");
            info += &format!("OpcodeInfo {{ name: {name:?}, properties: {} }},\n", row.properties());
            variants += &format!(
                "Variant {{ op: Op::{}, encoding: Encoding::{encoding}, addressing: Addressing::{addressing} }},\n",
                row.name
            );
            count += 1;
        }
    }
    format!(
        "/// LLVM's opcodes. Not every one exists on every processor, or on any: ask [`Isa::has`](crate::Isa::has).\n\
         #[allow(non_upper_case_globals, clippy::identity_op)]\npub mod op {{\nuse super::Opcode;\n{constants}}}\n\
         pub static INFO: [OpcodeInfo; {count}] = [\n{info}];\nstatic VARIANTS: [Variant; {count}] = [\n{variants}];\n\
         static FIRST_VARIANT: [u16; {}] = {starts:?};\n",
        rows.len()
    )
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=table");
    let rows = parse();
    let folder = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&folder).join("rows.rs"), row_constants(&rows))?;
    fs::write(Path::new(&folder).join("opcodes.rs"), opcode_constants(&rows))
}
