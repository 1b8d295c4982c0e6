//! Assembles inline and module-level assembly in the GNU syntax, apart from the instructions, which a [`Dialect`]
//! reads.
//!
//! Internal to tercet, and dependent only on `tercet-object`. Every instruction takes four bytes, so one pass places
//! all labels. Operands are kept as text, and are read when [`Assembler::finish`] is called.

mod cursor;
mod directive;
mod encode;
mod expression;
mod register_names;
mod section;
mod source;
mod symbols;
mod unwind;

use rustc_hash::FxHashMap;
use tercet_object::assembly::{Piece, PieceSection};
use tercet_object::{Cfi, Machine, Target};

use register_names::RegisterNames;

pub use cursor::{Cursor, split_operands};
pub use expression::Value;
pub use symbols::Symbols;

pub type Result<T> = std::result::Result<T, String>;

/// Starts the name that [`Assembler::operand`] gives, and so must not be in the input.
pub const OPERAND_MARK: char = '\x01';

/// The most bytes in one section.
const MAX_BYTES: usize = 1 << 28;

pub struct Dialect {
    pub machine: &'static Machine,
    pub encode: fn(&str, &mut Symbols) -> Result<Encoded>,
    /// The DWARF number of a register.
    pub register_number: fn(&str) -> Option<u16>,
    /// The bytes of the constant that this start of an instruction loads, if `=constant` may follow it.
    pub literal_size: fn(&str) -> Option<u8>,
    /// Directives that put a relocation of a type on the next instruction.
    pub markers: &'static [(&'static str, u32)],
}

pub struct Encoded {
    pub word: u32,
    pub reference: Option<Referring>,
}

/// An operand that names a symbol.
#[derive(Clone, Copy)]
pub struct Referring {
    pub value: Value,
    pub relocation: u32,
    /// Whether it is a plain distance, which needs no relocation for a label nearby.
    pub is_distance: bool,
}

/// What the module's assembly leaves for that of its functions.
#[derive(Clone, Default)]
pub struct Definitions {
    macros: FxHashMap<String, source::Macro>,
    constants: Vec<(String, i64)>,
    register_names: RegisterNames,
}

#[derive(Clone, Copy)]
enum Task {
    Instruction,
    Data(u8),
    Marker(u32),
    /// Of this name.
    Size(u32),
}

/// Text that is read once all labels are known.
struct Pending {
    task: Task,
    text: String,
    position: symbols::Position,
    origin: u32,
}

pub struct Assembler {
    dialect: &'static Dialect,
    pieces: Vec<Piece>,
    symbols: Symbols,
    macros: FxHashMap<String, source::Macro>,
    register_names: RegisterNames,
    pending: Vec<Pending>,
    /// Constants that wait for the next `.ltorg`, each with its label.
    literals: Vec<(String, Pending)>,
    /// The pieces in use and before it, now and at each `.pushsection`.
    current: [usize; 2],
    pushed: Vec<[usize; 2]>,
    /// The section that a function's own code lies in, if a directive can name it.
    own_section: Option<PieceSection>,
    frame: unwind::Frame,
    origin: u32,
}

impl Assembler {
    fn new(dialect: &'static Dialect, first: Option<PieceSection>, definitions: &Definitions) -> Self {
        Self {
            dialect,
            pieces: vec![Piece { section: first, ..Piece::default() }],
            symbols: Symbols::new(&definitions.constants),
            macros: definitions.macros.clone(),
            register_names: definitions.register_names.clone(),
            pending: Vec::new(),
            literals: Vec::new(),
            current: [0, 0],
            pushed: Vec::new(),
            own_section: None,
            frame: unwind::Frame::default(),
            origin: 0,
        }
    }

    pub fn for_module(dialect: &'static Dialect, text: &str) -> Result<Self> {
        let mut assembler = Self::new(dialect, Some(section::named(".text")), &Definitions::default());
        if text.contains(OPERAND_MARK) {
            return Err("the text holds a control character".to_owned());
        }
        assembler.source(text)?;
        Ok(assembler)
    }

    pub fn for_function(dialect: &'static Dialect, definitions: &Definitions, is_in_text: bool) -> Self {
        Self { own_section: is_in_text.then(|| section::named(".text")), ..Self::new(dialect, None, definitions) }
    }

    pub fn definitions(&self) -> Definitions {
        Definitions {
            macros: self.macros.clone(),
            constants: self.symbols.constants(),
            register_names: self.register_names.clone(),
        }
    }

    /// A name for a symbol that is an operand of a statement.
    pub fn operand(&mut self, target: Target) -> String {
        self.symbols.operand(target)
    }

    /// Adds one statement of inline assembly to a function's code and unwind rules. `frame_offset` is that of the rule
    /// in force for the frame's address, and `origin` comes back with an error that is found later.
    pub fn statement(
        &mut self,
        text: &str,
        (code, cfi): (&mut Vec<u8>, &mut Vec<(u32, Cfi)>),
        frame_offset: i64,
        origin: u32,
    ) -> Result<()> {
        (self.origin, self.frame.offset) = (origin, frame_offset);
        std::mem::swap(&mut self.pieces[0].bytes, code);
        let outcome = self.source(text);
        *code = std::mem::take(&mut self.pieces[0].bytes);
        cfi.append(&mut self.pieces[0].cfi);
        if outcome.is_ok() && (self.current[0] != 0 || !code.len().is_multiple_of(4)) {
            code.resize(code.len().next_multiple_of(4), 0);
            return Err("it must end in the function's own section, after a whole instruction".to_owned());
        }
        outcome
    }

    fn piece(&mut self) -> &mut Piece {
        &mut self.pieces[self.current[0]]
    }

    fn here(&self) -> u32 {
        self.pieces[self.current[0]].bytes.len() as u32
    }

    /// Tells the symbols that a new statement or operand starts.
    fn advance(&mut self) {
        self.symbols.advance(self.current[0] as u32, self.here());
    }

    fn put(&mut self, bytes: &[u8], times: u64) -> Result<()> {
        if times.saturating_mul(bytes.len() as u64).saturating_add(self.here().into()) > MAX_BYTES as u64 {
            return Err("a section would take over 256 MiB".to_owned());
        }
        let times = if bytes.is_empty() { 0 } else { times };
        (0..times).for_each(|_| self.piece().bytes.extend_from_slice(bytes));
        Ok(())
    }

    fn postponed(&mut self, task: Task, text: &str) -> Pending {
        self.advance();
        Pending { task, text: text.to_owned(), position: self.symbols.position, origin: self.origin }
    }

    /// Leaves room for what a task makes.
    fn postpone(&mut self, task: Task, text: &str, bytes: u8) -> Result<()> {
        let pending = self.postponed(task, text);
        self.pending.push(pending);
        self.put(&[0], bytes.into())
    }

    fn instruction(&mut self, text: &str) -> Result<()> {
        if !self.here().is_multiple_of(4) {
            return Err("an instruction must start at a multiple of four bytes".to_owned());
        }
        self.piece().align = self.piece().align.max(2);
        let text = &*self.register_names.replaced_in(text);
        let literal =
            text.split_once('=').and_then(|(load, value)| Some((load, value, (self.dialect.literal_size)(load)?)));
        let Some((load, value, size)) = literal else { return self.postpone(Task::Instruction, text, 4) };
        let label = self.symbols.fresh_label();
        self.postpone(Task::Instruction, &format!("{load}{label}"), 4)?;
        let literal = self.postponed(Task::Data(size), value);
        self.literals.push((label, literal));
        Ok(())
    }

    /// Puts the constants that loads in the present section wait for.
    fn put_literals(&mut self) -> Result<()> {
        let piece = self.current[0] as u32;
        let own: Vec<_> = self.literals.extract_if(.., |literal| literal.1.position.piece == piece).collect();
        for (label, mut literal) in own {
            let Task::Data(size) = literal.task else { continue };
            self.align(size.ilog2().into(), Some(0), None)?;
            self.advance();
            self.symbols.define_label(&label)?;
            literal.position.offset = self.here();
            self.pending.push(literal);
            self.put(&[0], size.into())?;
        }
        Ok(())
    }
}
