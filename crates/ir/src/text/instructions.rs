//! The syntax of each instruction. The verifier, not this file, checks that the operands suit it.

use super::body::BodyReader;
use super::constants::vector_of;
use super::cursor::{Cursor, error_at};
use super::keywords;
use crate::{Access, CompoundKind, ConstantKind, Error, Flags, Inst, Op, Position, Result, Span, SyncScope, Type};

impl<'a> BodyReader<'_, 'a> {
    /// Reads an instruction from its keyword on; `None` for one that is dropped.
    #[inline]
    pub fn instruction(&mut self) -> Result<Option<Inst>> {
        let (position, word) = (self.parser.position(), self.parser.word());
        let Some(mut op) = keywords::operation(word) else { return Err(self.not_an_instruction()) };
        self.parser.advance(word.len());
        let atomic = matches!(op, Op::Load(_) | Op::Store(_)) && self.parser.eat_word(b"atomic");
        if matches!(op, Op::Call(_)) && word != b"call" {
            self.parser.expect_word(b"call")?;
        }
        let mut flags = self.parser.modifiers(&mut op)?;
        let first = self.body.operands.len();
        let ty = match &mut op {
            Op::Load(access) => {
                let ty = self.parser.value_type()?;
                self.next_operand()?;
                *access = self.plain_access(ty, atomic)?;
                ty
            }
            Op::Store(access) => {
                let ty = self.typed_operand()?;
                self.next_operand()?;
                *access = self.plain_access(ty, atomic)?;
                Type::VOID
            }
            Op::GetElementPtr { source } => {
                *source = self.parser.value_type()?;
                let mut ty = self.next_operand()?;
                while self.eat_inner_comma() {
                    ty = vector_of(ty, self.typed_operand()?, position)?;
                }
                ty
            }
            Op::Alloca { allocated, align } => self.alloca(allocated, align)?,
            Op::ICmp(_) | Op::FCmp(_) => self.two_operands()?.with_element(Type::I1),
            Op::Phi => self.phi()?,
            Op::Br => {
                if self.parser.eat_word(b"label") {
                    self.operand(Type::LABEL)?;
                } else {
                    op = Op::CondBr;
                    self.typed_operand()?;
                    self.next_label()?;
                    self.next_label()?;
                }
                Type::VOID
            }
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => match self.call(&mut op, word)? {
                Some(ty) => ty,
                None => return self.attachments(Op::Argument, first).map(|_| None),
            },
            &mut binary if keywords::is_binary(binary) => self.two_operands()?,
            &mut cast if keywords::is_cast(cast) => {
                self.typed_operand()?;
                self.parser.expect_word(b"to")?;
                self.parser.value_type()?
            }
            _ => self.rarer_operands(&mut op, word, position.0 as usize)?,
        };
        if self.parser.peek() == b',' {
            flags |= self.attachments(op, first)?;
        }
        Ok(Some(Inst { op, flags, ty, operands: Span::between(first, self.body.operands.len()), position }))
    }

    #[cold]
    fn not_an_instruction(&self) -> Error {
        let parser = &self.parser;
        if parser.peek() == b'}' || parser.byte(parser.at + parser.run(parser.at).len()) == b':' {
            return parser.error("a block must end with a terminator such as `br` or `ret`");
        }
        parser.expected("an instruction")
    }

    fn rarer_operands(&mut self, op: &mut Op, word: &[u8], start: usize) -> Result<Type> {
        Ok(match op {
            Op::FNeg | Op::Freeze => self.typed_operand()?,
            Op::Select => {
                self.typed_operand()?;
                self.next_operand()?;
                self.next_operand()?
            }
            Op::ExtractElement => {
                let vector = self.typed_operand()?;
                self.next_operand()?;
                vector.element()
            }
            Op::InsertElement | Op::ShuffleVector => {
                let vector = self.typed_operand()?;
                self.next_operand()?;
                let last = self.next_operand()?;
                if *op == Op::InsertElement {
                    vector
                } else {
                    vector_of(vector.element(), last, Position(start as u32))?
                }
            }
            Op::ExtractValue { indices } => {
                let aggregate = self.typed_operand()?;
                self.member_path(aggregate, indices)?
            }
            Op::InsertValue { indices } => {
                let aggregate = self.typed_operand()?;
                self.next_operand()?;
                self.member_path(aggregate, indices)?;
                aggregate
            }
            Op::VaArg => {
                self.typed_operand()?;
                self.parser.expect(b',')?;
                self.parser.value_type()?
            }
            Op::Fence(access) => {
                *access = self.synchronization()?;
                Type::VOID
            }
            Op::CmpXchg { access, failure } => {
                self.typed_operand()?;
                self.next_operand()?;
                let ty = self.next_operand()?;
                *access = self.synchronization()?;
                *failure = self.parser.keyword("an ordering such as `seq_cst`", keywords::ordering)?;
                access.align = self.atomic_alignment(ty)?;
                self.parser.stacks.types.extend([ty, Type::I1]);
                self.parser.intern(CompoundKind::Struct { packed: false }, 0, start)?
            }
            Op::AtomicRmw(operation, access) => {
                *operation = self.parser.keyword("an atomic operation such as `add`", keywords::rmw_operation)?;
                self.typed_operand()?;
                let ty = self.next_operand()?;
                *access = self.synchronization()?;
                access.align = self.atomic_alignment(ty)?;
                ty
            }
            Op::LandingPad { cleanup } => {
                let ty = self.parser.value_type()?;
                *cleanup = self.parser.eat_word(b"cleanup");
                while self.parser.eat_word(b"catch") || self.parser.eat_word(b"filter") {
                    self.typed_operand()?;
                }
                ty
            }
            Op::FuncletPad | Op::FuncletBranch => self.funclet(word)?,
            _ => {
                self.terminator_operands(*op)?;
                Type::VOID
            }
        })
    }

    fn terminator_operands(&mut self, op: Op) -> Result<()> {
        match op {
            Op::Ret => match self.parser.any_type()? {
                Type::VOID => Ok(()),
                ty => self.operand(ty),
            },
            Op::Switch => {
                self.typed_operand()?;
                self.next_label()?;
                self.parser.expect(b'[')?;
                while !self.parser.eat(b']') {
                    self.typed_operand()?;
                    self.next_label()?;
                }
                Ok(())
            }
            Op::IndirectBr => {
                self.typed_operand()?;
                self.parser.expect(b',')?;
                self.labels()
            }
            Op::Resume => self.typed_operand().map(drop),
            _ => Ok(()),
        }
    }

    /// Keeps only the edges of an instruction of Windows exception handling.
    fn funclet(&mut self, word: &[u8]) -> Result<Type> {
        let returns = word.ends_with(b"ret");
        if returns { self.parser.expect_word(b"from") } else { self.parser.expect_word(b"within") }?;
        self.parser.skip_token()?;
        match word {
            b"catchpad" | b"cleanuppad" => self.parser.skip_item()?,
            b"catchret" => {
                self.parser.expect_word(b"to")?;
                self.label()?;
            }
            _ => {
                if word == b"catchswitch" {
                    self.labels()?;
                }
                self.parser.expect_word(b"unwind")?;
                if self.parser.eat_word(b"to") { self.parser.expect_word(b"caller") } else { self.label() }?;
            }
        }
        Ok(if returns { Type::VOID } else { Type::TOKEN })
    }

    #[inline]
    fn two_operands(&mut self) -> Result<Type> {
        let ty = self.typed_operand()?;
        self.parser.expect(b',')?;
        self.operand(ty)?;
        Ok(ty)
    }

    fn next_label(&mut self) -> Result<()> {
        self.parser.expect(b',')?;
        self.label()
    }

    /// Takes a comma, unless metadata follows it.
    #[inline]
    fn eat_inner_comma(&mut self) -> bool {
        let mut ahead = self.parser.cursor;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            self.parser.at = ahead.at;
        }
        found
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.parser.value_type()?;
        let mut more = self.parser.peek() == b'[';
        while more {
            self.parser.expect(b'[')?;
            self.operand(ty)?;
            self.parser.expect(b',')?;
            self.operand(Type::LABEL)?;
            self.parser.expect(b']')?;
            more = self.eat_inner_comma();
        }
        Ok(ty)
    }

    fn alloca(&mut self, allocated: &mut Type, align: &mut u8) -> Result<Type> {
        *allocated = self.parser.value_type()?;
        let (mut given, mut space, mut counted) = (None, 0, false);
        while self.eat_inner_comma() {
            if self.parser.eat_word(b"align") {
                given = Some(self.parser.alignment()?);
            } else if let Some(found) = self.parser.address_space()? {
                space = found;
            } else {
                self.typed_operand()?;
                counted = true;
            }
        }
        if !counted {
            self.body.operands.push(self.parser.add_constant(Type::I32, ConstantKind::Bits(1)));
        }
        *align = given.unwrap_or_else(|| self.natural_alignment(*allocated));
        Ok(Type::pointer(space))
    }

    fn natural_alignment(&self, ty: Type) -> u8 {
        self.parser.types().align(ty).trailing_zeros() as u8
    }

    #[inline]
    fn optional_alignment(&mut self) -> Result<Option<u8>> {
        if !self.eat_inner_comma() {
            return Ok(None);
        }
        self.parser.expect_word(b"align")?;
        self.parser.alignment().map(Some)
    }

    /// The end of a load or a store.
    #[inline]
    fn plain_access(&mut self, ty: Type, atomic: bool) -> Result<Access> {
        let access = if atomic { self.synchronization()? } else { Access::default() };
        Ok(Access { align: self.optional_alignment()?.unwrap_or_else(|| self.natural_alignment(ty)), ..access })
    }

    /// An atomic update is aligned to its size unless it says otherwise.
    fn atomic_alignment(&mut self, ty: Type) -> Result<u8> {
        let size = self.parser.layout.store_size(ty).unwrap_or(1);
        Ok(self.optional_alignment()?.unwrap_or(size.trailing_zeros() as u8))
    }

    /// A scope and an ordering.
    fn synchronization(&mut self) -> Result<Access> {
        let parser = &mut self.parser;
        let mut scope = if parser.eat_word(b"singlethread") { SyncScope::Thread } else { SyncScope::System };
        if parser.eat_word(b"syncscope") {
            parser.expect(b'(')?;
            scope = SyncScope::from_name(&parser.string()?);
            parser.expect(b')')?;
        }
        Ok(Access { align: 0, ordering: parser.keyword("an ordering such as `seq_cst`", keywords::ordering)?, scope })
    }

    /// Reads the indices of an `extractvalue` or `insertvalue`, and gives the type that they lead to.
    fn member_path(&mut self, mut ty: Type, indices: &mut u32) -> Result<Type> {
        let count = self.body.numbers.len();
        self.body.numbers.push(0);
        *indices = count as u32;
        self.parser.expect(b',')?;
        loop {
            let start = self.parser.at;
            let index = self.parser.number_up_to(u32::MAX, "an index")?;
            let types = self.parser.types();
            let missing = || error_at(start, format!("{} has no member {index}", types.name(ty)));
            ty = types.member(ty, index.into()).ok_or_else(missing)?.0;
            self.body.numbers.push(index);
            self.body.numbers[count] += 1;
            if !self.eat_inner_comma() {
                return Ok(ty);
            }
        }
    }

    /// Reads the metadata after an instruction whose operands start at `first`. One that is dropped is an `Argument`.
    fn attachments(&mut self, op: Op, first: usize) -> Result<Flags> {
        let mut flags = Flags::empty();
        while self.parser.eat(b',') {
            match self.parser.attachment()? {
                (b"dbg", node) if self.debug.is_wanted && op != Op::Argument => self.locate(node),
                (b"invariant.load", _) => flags |= Flags::INVARIANT,
                (b"nontemporal", _) => flags |= Flags::NONTEMPORAL,
                (b"llvm.loop", node) if op.is_terminator() && self.parser.symbols.forbids_unrolling(node) => {
                    flags |= Flags::NO_UNROLL
                }
                (b"prof", node) if matches!(op, Op::CondBr | Op::Switch) => self.branch_weights(op, node, first)?,
                _ => {}
            }
        }
        Ok(flags)
    }

    /// Weights only guide the layout, so a list of the wrong length is dropped.
    fn branch_weights(&mut self, op: Op, node: Cursor<'a>, first: usize) -> Result<()> {
        let body = &mut *self.body;
        let edges = if op == Op::CondBr { 2 } else { (body.operands.len() - first) / 2 };
        let (inst, start) = (body.insts.len() as u32, body.numbers.len());
        body.numbers.push(edges as u32);
        self.parser.symbols.branch_weights(node, &mut body.numbers)?;
        if body.numbers.len() == start + 1 + edges && body.branch_weights.last().is_none_or(|last| last.0 != inst) {
            body.branch_weights.push((inst, start as u32));
        } else {
            body.numbers.truncate(start);
        }
        Ok(())
    }
}
