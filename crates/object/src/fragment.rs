//! What compiling one function or laying out one variable gives.

/// What a relocation, or an operand in assembly text, refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// The module's symbol with this index, which is also its global's index in the IR.
    Symbol(u32),
    /// A run-time library routine. A non-local symbol of this name, or a label of assembly text, takes its place.
    Library(&'static str),
    /// The start of this fragment's own [`Fragment::pool`].
    Pool,
    /// One of the [`Fragment::labels`] of the function with this symbol index.
    Label { function: u32, label: u32 },
}

/// The label that a function with [`Fragment::source`] has at its start.
pub(crate) const START_LABEL: u32 = u32::MAX;

impl Target {
    /// This file's code for a function, though the linker may take another file's for its name.
    pub const fn start_of(function: u32) -> Self {
        Self::Label { function, label: START_LABEL }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    /// The machine's ELF relocation type.
    pub kind: u32,
    pub target: Target,
    pub addend: i64,
}

/// A change to the unwind rules. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cfi {
    /// The canonical frame address (CFA) is this register plus the offset.
    DefCfa {
        register: u16,
        offset: u64,
    },
    /// The register is saved at this distance from the CFA.
    Offset {
        register: u16,
        offset: i32,
    },
    /// The register has the rule that it had on entry.
    Restore {
        register: u16,
    },
    RememberState,
    RestoreState,
    /// One byte of an instruction in DWARF's own encoding.
    Escape(u8),
    /// AArch64: the return address is signed from here on if it was not, and the other way round.
    ToggleSigned,
    /// The caller was interrupted, so its address is no return address. This holds for the whole entry.
    SignalFrame,
}

/// The symbols that a function's unwind entry names.
#[derive(Clone, Copy, Debug)]
pub struct Handlers {
    /// Holds the address of the personality routine.
    pub personality: u32,
    pub table: u32,
}

/// A compiled function.
#[derive(Debug, Default)]
pub struct Fragment {
    /// Machine code for an object. For assembly text, the lines between the function's label (with its
    /// `.cfi_startproc`) and its end, with their own local labels and `.cfi_` directives.
    pub code: Vec<u8>,
    /// The base-2 logarithm of the alignment that the code needs.
    pub align: u8,
    /// Objects only.
    pub relocations: Vec<Relocation>,
    /// Objects only: each label whose address is taken, with its offset in the code.
    pub labels: Vec<(u32, u32)>,
    /// Whether the function has an unwind table entry.
    pub unwinds: bool,
    /// Objects only: each change with the code offset from which it holds, in order.
    pub cfi: Vec<(u32, Cfi)>,
    /// The table that the personality routine reads, if any call has a landing pad.
    pub exception_table: Option<crate::Data<'static>>,
    /// Set with the table, when the fragments are merged.
    pub handlers: Option<Handlers>,
    /// Read-only data that only this function uses, such as jump tables. It needs no relocation.
    pub pool: Vec<u8>,
    pub pool_align: u8,
    /// What the target wants to know of the function when it merges the fragments, such as the registers that it uses.
    pub summary: Option<Box<dyn std::any::Any + Send>>,
    /// What its inline assembly defines and refers to.
    pub assembly: Option<Box<crate::assembly::Assembly>>,
    /// AArch64: whether the return address is signed with the B key.
    pub uses_b_key: bool,
    /// What its debug information is made from.
    pub source: Option<Box<crate::dwarf::Source>>,
}
