//! A module: its globals, and where to find each function's body.

use std::borrow::Cow;

use crate::verify::{Verifier, verify_module};
use crate::{
    Body, CallingConvention, ConstantPool, DataLayout, FunctionAttributes, ParamAttributes, Position, Result, Span,
    Type, TypeTable, Types, Value, bitcode, text,
};

/// An index into [`Module::globals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    ExternWeak,
    AvailableExternally,
    /// `linkonce` or `weak`.
    Weak,
    /// `linkonce_odr` or `weak_odr`.
    WeakOdr,
    Common,
    Appending,
    Internal,
    Private,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThreadLocal {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComdatKind {
    Any,
    ExactMatch,
    Largest,
    NoDeduplicate,
    SameSize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comdat<'a> {
    pub name: Cow<'a, [u8]>,
    pub kind: ComdatKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub initializer: Option<Value>,
    pub constant: bool,
    pub externally_initialized: bool,
    /// An index into [`Module::function_attributes`], since the two share their groups.
    pub attributes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub convention: CallingConvention,
    /// An index into [`Module::function_attributes`].
    pub attributes: u32,
    pub result: ParamAttributes,
    /// One of [`Module::parameter_attributes`] for each parameter.
    pub parameters: Span,
    pub personality: Option<Value>,
    pub prefix: Option<Value>,
    pub prologue: Option<Value>,
    pub has_gc: bool,
    /// Where the reader finds the body; `None` for a declaration.
    pub body: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Variable(Variable),
    Function(Function),
    Alias { aliasee: Value },
    IFunc { resolver: Value },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global<'a> {
    /// Empty for a numbered global such as `@0`.
    pub name: Cow<'a, [u8]>,
    pub kind: GlobalKind,
    /// The type of the contents, or a function's signature.
    pub ty: Type,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// Also set where the linkage or the visibility implies it.
    pub dso_local: bool,
    /// `unnamed_addr`, but not `local_unnamed_addr`.
    pub unnamed_addr: bool,
    pub thread_local: Option<ThreadLocal>,
    /// The base-2 logarithm of the alignment, if one is given.
    pub align: Option<u8>,
    pub section: Option<Cow<'a, [u8]>>,
    /// An index into [`Module::comdats`].
    pub comdat: Option<u32>,
    pub position: Position,
}

impl Global<'_> {
    #[inline]
    pub fn function(&self) -> Option<&Function> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Whether this module's output holds the global's code or data.
    pub fn is_defined(&self) -> bool {
        self.linkage != Linkage::AvailableExternally
            && match &self.kind {
                GlobalKind::Variable(variable) => variable.initializer.is_some(),
                GlobalKind::Function(function) => function.body.is_some(),
                GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => true,
            }
    }
}

/// All of a module but its function bodies. It borrows from the input.
#[derive(Debug)]
pub struct Module<'a> {
    pub source_filename: Cow<'a, [u8]>,
    pub triple: String,
    pub layout: DataLayout,
    pub inline_asm: Vec<u8>,
    pub types: TypeTable,
    pub constants: ConstantPool,
    /// Variables, then functions, aliases and ifuncs, each in the order of the input. Last come the intrinsics that
    /// text calls without declaring them, once for each signature; only these may share a name.
    /// [`Self::link`] adds globals of any kind behind all of those.
    pub globals: Vec<Global<'a>>,
    pub comdats: Vec<Comdat<'a>>,
    pub function_attributes: Vec<FunctionAttributes<'a>>,
    pub parameter_attributes: Vec<ParamAttributes>,
    /// The entries of `!llvm.module.flags` whose values are integers.
    pub flags: Vec<(String, u64)>,
    /// By rising global.
    pub(crate) annotations: Vec<crate::annotations::Annotation>,
    pub(crate) linked_bodies: rustc_hash::FxHashMap<GlobalId, Body>,
    pub(crate) source: Source<'a>,
}

/// What the module's reader needs to decode a body.
#[derive(Debug)]
pub(crate) enum Source<'a> {
    Text(Box<text::Index<'a>>),
    Bitcode(Box<bitcode::Index<'a>>),
}

/// The buffers with which one thread decodes and verifies bodies.
#[derive(Debug, Default)]
pub struct Decoder {
    reads_debug: bool,
    text: text::Scratch,
    bitcode: bitcode::Scratch,
    verifier: Verifier,
}

impl Decoder {
    /// `reads_debug` says whether bodies come with their debug information.
    pub fn new(reads_debug: bool) -> Self {
        Self { reads_debug, ..Self::default() }
    }
}

/// Given a module's triple and its data layout string (either may be empty), says which layout to use.
pub type ChooseLayout<'c> = &'c mut dyn FnMut(&str, &str) -> Result<DataLayout>;

impl<'a> Module<'a> {
    /// Reads and verifies text or bitcode, told apart by content.
    pub fn read(input: &'a [u8], choose_layout: ChooseLayout<'_>) -> Result<Self> {
        let read = if bitcode::is_bitcode(input) { bitcode::read } else { text::read };
        let module = read(input, choose_layout)?;
        verify_module(&module)?;
        Ok(module)
    }

    /// Reads and verifies the body of a defined function into `body`. The error does not name the function.
    pub fn decode(&self, function: GlobalId, decoder: &mut Decoder, body: &mut Body) -> Result<()> {
        if let Some(linked) = self.linked_bodies.get(&function) {
            body.clone_from(linked);
            return Ok(());
        }
        let reads_debug = decoder.reads_debug;
        match &self.source {
            Source::Text(index) => text::decode(self, index, function, reads_debug, &mut decoder.text, body)?,
            Source::Bitcode(index) => bitcode::decode(self, index, function, reads_debug, &mut decoder.bitcode, body)?,
        }
        decoder.verifier.verify(self, function, body)
    }

    #[inline]
    pub fn global(&self, id: GlobalId) -> &Global<'a> {
        &self.globals[id.0 as usize]
    }

    /// The types in sight at module level.
    pub fn types(&self) -> Types<'_> {
        Types { layout: &self.layout, module: &self.types, body: &self.types }
    }

    pub fn attributes(&self, function: &Function) -> &FunctionAttributes<'a> {
        &self.function_attributes[function.attributes as usize]
    }

    pub fn flag(&self, name: &str) -> Option<u64> {
        self.flags.iter().find(|(known, _)| known == name).map(|&(_, value)| value)
    }
}
