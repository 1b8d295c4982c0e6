//! Everything at module level: the header, comdats, variables, function headers, aliases and ifuncs.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::attributes::{AttributeGroup, AttributeList};
use super::cursor::{Cursor, Name, error_at};
use super::outline::{Entity, Kind, Outline};
use super::parser::Parser;
use super::symbols::{Names, Symbols};
use super::{BodyPlace, Index, keywords};
use crate::annotations::{self, Annotation};
use crate::debug::NodeId;
use crate::module::{ChooseLayout, Source};
use crate::{
    Comdat, CompoundKind, Function, FunctionAttributes, Global, GlobalKind, Linkage, Module, ParamAttributes, Position,
    Result, Span, ThreadLocal, Type, Variable, Visibility,
};

/// Reads all but the function bodies.
pub(crate) fn read<'a>(input: &'a [u8], choose_layout: ChooseLayout<'_>) -> Result<Module<'a>> {
    let mut outline = Outline::of(input)?;
    let header = Header::read(input, &outline)?;
    let layout = choose_layout(&header.triple, &header.layout).map_err(|error| match header.position {
        Some(position) => error.at(position),
        None => error,
    })?;
    let nodes = std::mem::take(&mut outline.nodes);
    let mut entities: Vec<_> = outline.entities.iter().filter(|entity| entity.kind <= Kind::IFunc).collect();
    entities.sort_by_key(|entity| entity.kind);
    let mut symbols = Symbols {
        input,
        globals: Names::of(input, b'@', entities.iter().copied())?,
        types: Names::of(input, b'%', outline.all(Kind::Type))?,
        comdats: Names::of(input, b'$', outline.all(Kind::Comdat))?,
        nodes,
        ..Symbols::default()
    };
    symbols.find_taken_labels(&outline)?;
    let function_attributes = attribute_groups(&mut symbols, &outline)?;
    let comdats = outline.all(Kind::Comdat).map(|entity| comdat(entity.cursor(input))).collect::<Result<_>>()?;
    let (flags, annotations, debug_units) = named_metadata(&symbols, &outline)?;

    let parser = Parser::new(&symbols, &layout);
    let mut reader = GlobalReader {
        parser,
        function_attributes,
        parameter_attributes: Vec::new(),
        bodies: Vec::new(),
        debug_nodes: Vec::new(),
    };
    reader.parser.define_types(&outline.all(Kind::Type).collect::<Vec<_>>())?;
    let mut globals = Vec::with_capacity(entities.len());
    let mut debug_attachments = Vec::new();
    for (id, entity) in (0..).map(crate::GlobalId).zip(entities) {
        globals.push(reader.global(entity)?);
        debug_attachments.extend(reader.debug_nodes.drain(..).map(|node| (id, node)));
    }

    let GlobalReader { mut parser, function_attributes, mut parameter_attributes, bodies, .. } = reader;
    let undeclared = parser.declare_intrinsics(&bodies, &mut globals, &mut parameter_attributes)?;
    let Parser { types, pool: constants, named_types, .. } = parser;
    let named_types = named_types.into_owned();
    symbols.undeclared = undeclared;
    let mut module = Module {
        source_filename: header.source_filename,
        triple: header.triple,
        layout,
        inline_asm: header.inline_asm,
        types,
        constants,
        globals,
        comdats,
        function_attributes,
        parameter_attributes,
        flags,
        annotations: Vec::new(),
        linked_bodies: Default::default(),
        source: Source::Text(Box::new(Index { symbols, named_types, bodies, debug_units, debug_attachments })),
    };
    annotations::upgrade(&mut module, annotations);
    Ok(module)
}

#[derive(Default)]
struct Header<'a> {
    source_filename: Cow<'a, [u8]>,
    triple: String,
    layout: String,
    inline_asm: Vec<u8>,
    /// Of the first `target` line.
    position: Option<Position>,
}

impl<'a> Header<'a> {
    fn read(input: &'a [u8], outline: &Outline) -> Result<Self> {
        let mut header = Self::default();
        for entity in outline.all(Kind::Header) {
            let mut cursor = entity.cursor(input);
            if cursor.eat_word(b"source_filename") {
                cursor.expect(b'=')?;
                header.source_filename = cursor.string()?;
            } else if cursor.eat_word(b"module") {
                cursor.expect_word(b"asm")?;
                header.inline_asm.extend_from_slice(&cursor.string()?);
                if header.inline_asm.last().is_some_and(|&last| last != b'\n') {
                    header.inline_asm.push(b'\n');
                }
            } else {
                header.position.get_or_insert(cursor.position());
                cursor.expect_word(b"target")?;
                let field = cursor.keyword("`triple` or `datalayout`", |word| match word {
                    b"triple" => Some(&mut header.triple),
                    b"datalayout" => Some(&mut header.layout),
                    _ => None,
                })?;
                cursor.expect(b'=')?;
                *field = String::from_utf8_lossy(&cursor.string()?).into_owned();
            }
            cursor.expect_end()?;
        }
        Ok(header)
    }
}

/// Starts the module's list of function attributes: the empty set, and then each group.
fn attribute_groups<'a>(symbols: &mut Symbols<'a>, outline: &Outline) -> Result<Vec<FunctionAttributes<'a>>> {
    let mut sets = vec![FunctionAttributes::default()];
    for entity in outline.all(Kind::AttributeGroup) {
        let (number, mut list) = entity.cursor(symbols.input).attribute_group()?;
        // A group that is defined again grows.
        if let Some(earlier) = symbols.groups.get(&number) {
            merge_group(&mut list, earlier, &sets);
        }
        let group = AttributeGroup { index: sets.len() as u32, flags: list.attributes.flags, align: list.align };
        symbols.groups.insert(number, group);
        sets.push(list.attributes);
    }
    Ok(sets)
}

fn merge_group<'a>(list: &mut AttributeList<'a>, group: &AttributeGroup, sets: &[FunctionAttributes<'a>]) {
    let set = &sets[group.index as usize];
    list.align = group.align.or(list.align);
    list.attributes.flags |= set.flags;
    list.attributes.stack_align = set.stack_align.or(list.attributes.stack_align);
    for (key, value) in &set.strings {
        list.attributes.set(key.clone(), value.clone());
    }
}

fn comdat(mut cursor: Cursor<'_>) -> Result<Comdat<'_>> {
    let name = match cursor.name(b'$')? {
        Name::Text(text) => text,
        Name::Number(number) => number.to_string().into_bytes().into(),
    };
    cursor.expect(b'=')?;
    cursor.expect_word(b"comdat")?;
    let kind = cursor.keyword("a selection kind such as `any`", keywords::comdat_kind)?;
    cursor.expect_end()?;
    Ok(Comdat { name, kind })
}

type ModuleFlags = Vec<(String, u64)>;

fn named_metadata(symbols: &Symbols<'_>, outline: &Outline) -> Result<(ModuleFlags, Vec<Annotation>, Vec<NodeId>)> {
    let (mut flags, mut annotations, mut units) = (Vec::new(), Vec::new(), Vec::new());
    for entity in outline.all(Kind::NamedMetadata) {
        let mut cursor = entity.cursor(symbols.input);
        let name = cursor.run(cursor.at + 1);
        cursor.skip_token()?;
        cursor.expect(b'=')?;
        if name == b"llvm.module.flags" {
            symbols.module_flags(cursor, &mut flags)?;
        } else if name == b"nvvm.annotations" {
            symbols.annotations(cursor, &mut annotations)?;
        } else if name == b"llvm.dbg.cu" {
            units.extend(symbols.list(symbols.node_id(cursor)).unwrap_or_default());
        }
        cursor.skip_node()?;
        cursor.expect_end()?;
    }
    Ok((flags, annotations, units))
}

/// A global with nothing said about it.
pub(super) fn plain_global<'a>(position: Position) -> Global<'a> {
    Global {
        name: Cow::default(),
        kind: GlobalKind::Variable(Variable {
            initializer: None,
            constant: false,
            externally_initialized: false,
            attributes: 0,
        }),
        ty: Type::VOID,
        address_space: 0,
        linkage: Linkage::External,
        visibility: Visibility::Default,
        dso_local: false,
        unnamed_addr: false,
        thread_local: None,
        align: None,
        section: None,
        comdat: None,
        position,
    }
}

/// A function with nothing said about it.
pub(super) fn plain_function(parameters: Span) -> Function {
    Function {
        convention: Default::default(),
        attributes: 0,
        result: ParamAttributes::default(),
        parameters,
        personality: None,
        prefix: None,
        prologue: None,
        has_gc: false,
        body: None,
    }
}

struct GlobalReader<'p, 'a> {
    parser: Parser<'p, 'a>,
    function_attributes: Vec<FunctionAttributes<'a>>,
    parameter_attributes: Vec<ParamAttributes>,
    bodies: Vec<BodyPlace>,
    /// The `!dbg` nodes of the global in hand.
    debug_nodes: Vec<NodeId>,
}

impl<'a> GlobalReader<'_, 'a> {
    fn global(&mut self, entity: &Entity) -> Result<Global<'a>> {
        self.parser.cursor = entity.cursor(self.parser.symbols.input);
        let mut global = plain_global(Position(entity.name as u32));
        global.kind = if entity.kind == Kind::Function {
            GlobalKind::Function(self.function(&mut global)?)
        } else {
            self.name(&mut global)?;
            self.parser.expect(b'=')?;
            let has_linkage = self.qualifiers(&mut global)?;
            let kind = match entity.kind {
                Kind::Variable => self.variable(&mut global, has_linkage)?,
                _ => self.indirect_symbol(&mut global)?,
            };
            match (kind, self.trailer(&mut global)?) {
                (GlobalKind::Variable(variable), attributes) => {
                    GlobalKind::Variable(Variable { attributes, ..variable })
                }
                _ => kind,
            }
        };
        global.dso_local |= matches!(global.linkage, Linkage::Internal | Linkage::Private)
            || global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
        Ok(global)
    }

    fn name(&mut self, global: &mut Global<'a>) -> Result<()> {
        if let Name::Text(text) = self.parser.name(b'@')? {
            global.name = text;
        }
        Ok(())
    }

    /// Reads the linkage and the words that go with it, and says whether there was a linkage.
    fn qualifiers(&mut self, global: &mut Global<'a>) -> Result<bool> {
        let parser = &mut self.parser;
        let linkage = parser.eat_keyword(keywords::linkage);
        global.linkage = linkage.unwrap_or_default();
        loop {
            let word = parser.word();
            match word {
                b"dso_local" => global.dso_local = true,
                b"hidden" => global.visibility = Visibility::Hidden,
                b"protected" => global.visibility = Visibility::Protected,
                b"unnamed_addr" => global.unnamed_addr = true,
                b"thread_local" => global.thread_local = Some(ThreadLocal::GeneralDynamic),
                b"dso_preemptable" | b"default" | b"dllimport" | b"dllexport" | b"local_unnamed_addr" => {}
                _ => return Ok(linkage.is_some()),
            }
            parser.advance(word.len());
            if word == b"thread_local" && parser.eat(b'(') {
                global.thread_local = Some(parser.keyword("a thread-local model", keywords::thread_local_model)?);
                parser.expect(b')')?;
            }
        }
    }

    fn variable(&mut self, global: &mut Global<'a>, has_linkage: bool) -> Result<GlobalKind> {
        let parser = &mut self.parser;
        global.address_space = parser.address_space()?.unwrap_or(0);
        let externally_initialized = parser.eat_word(b"externally_initialized");
        let constant = parser.eat_word(b"constant");
        if !constant && !parser.eat_word(b"global") {
            return Err(parser.expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        global.ty = parser.value_type()?;
        let declared = has_linkage && matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
        let initializer = if declared { None } else { Some(parser.constant(global.ty)?) };
        Ok(GlobalKind::Variable(Variable { initializer, constant, externally_initialized, attributes: 0 }))
    }

    /// An alias or an ifunc.
    fn indirect_symbol(&mut self, global: &mut Global<'a>) -> Result<GlobalKind> {
        let parser = &mut self.parser;
        let is_alias = parser.eat_word(b"alias");
        if !is_alias {
            parser.expect_word(b"ifunc")?;
        }
        global.ty = parser.any_type()?;
        parser.expect(b',')?;
        let start = parser.at;
        let untyped = keywords::operation(parser.word()).is_some();
        let target = if untyped { parser.expression()? } else { parser.typed_constant()? };
        let ty = parser.made(target).ty;
        if !ty.is_pointer() {
            return Err(error_at(start, "an alias or an ifunc must be given a pointer"));
        }
        global.address_space = ty.address_space();
        Ok(if is_alias { GlobalKind::Alias { aliasee: target } } else { GlobalKind::IFunc { resolver: target } })
    }

    /// What may follow an initializer or an aliasee. Gives the index of the attributes.
    fn trailer(&mut self, global: &mut Global<'a>) -> Result<u32> {
        while self.parser.eat(b',') {
            if self.placement(global)? {
                continue;
            }
            let parser = &mut self.parser;
            match parser.word() {
                b"no_sanitize_address"
                | b"no_sanitize_hwaddress"
                | b"sanitize_memtag"
                | b"sanitize_address_dyninit" => {
                    parser.skip_token()?;
                }
                _ => return Err(parser.expected("a property such as `align` or `section`")),
            }
        }
        let (mut list, mut groups) = (AttributeList::default(), SmallVec::<[_; 2]>::new());
        loop {
            let parser = &mut self.parser;
            match parser.peek() {
                b'#' => groups.extend(parser.symbols.groups.get(&parser.group_number()?)),
                b'"' => parser.function_attribute(&mut list)?,
                _ if parser.word() == b"align" => self.placement(global).map(drop)?,
                _ => return parser.expect_end().map(|()| self.attribute_index(list, &groups)),
            }
        }
    }

    fn attribute_index(&mut self, mut list: AttributeList<'a>, groups: &[&AttributeGroup]) -> u32 {
        if groups.len() <= 1 && list.attributes == FunctionAttributes::default() {
            return groups.first().map_or(0, |group| group.index);
        }
        for group in groups {
            merge_group(&mut list, group, &self.function_attributes);
        }
        self.function_attributes.push(list.attributes);
        self.function_attributes.len() as u32 - 1
    }

    /// Reads one property that variables and functions share, if one stands here.
    fn placement(&mut self, global: &mut Global<'a>) -> Result<bool> {
        let parser = &mut self.parser;
        let start = parser.at;
        if parser.eat_word(b"align") {
            global.align = Some(parser.alignment()?);
        } else if parser.eat_word(b"section") {
            global.section = Some(parser.string()?).filter(|name| !name.is_empty());
        } else if parser.eat_word(b"partition") || parser.eat_word(b"code_model") {
            parser.raw_string()?;
        } else if parser.peek() == b'!' {
            if let (b"dbg", node) = parser.attachment()? {
                self.debug_nodes.push(parser.symbols.node_id(node));
            }
        } else if !parser.eat_word(b"comdat") {
            return Ok(false);
        } else if parser.eat(b'(') {
            global.comdat = Some(parser.symbols.comdats.read(&mut parser.cursor, b'$')?);
            parser.expect(b')')?;
        } else {
            let name = Name::Text(global.name.clone());
            let found = parser.symbols.comdats.get(&name);
            global.comdat = Some(found.ok_or_else(|| error_at(start, format!("${name} is not defined")))?);
        }
        Ok(true)
    }

    fn function(&mut self, global: &mut Global<'a>) -> Result<Function> {
        let defined = self.parser.word() == b"define";
        self.parser.skip_token()?;
        while self.parser.peek() == b'!' {
            self.parser.attachment()?;
        }
        self.qualifiers(global)?;
        let convention = self.parser.calling_convention()?;
        let result = self.parser.parameter_attributes()?;
        let start = self.parser.at;
        let result_type = self.parser.any_type()?;
        self.name(global)?;
        let (parameters_at, first_attribute) = (self.parser.at, self.parameter_attributes.len());
        global.ty = self.signature(result_type, start)?;
        global.address_space = self.parser.layout.program_space;
        let parameters = Span::between(first_attribute, self.parameter_attributes.len());
        let mut function = Function { convention, result, ..plain_function(parameters) };
        self.function_trailer(global, &mut function)?;
        let parser = &mut self.parser;
        if !defined {
            return parser.expect_end().map(|()| function);
        }
        if parser.peek() != b'{' {
            return Err(parser.expected("`{`"));
        }
        function.body = Some(self.bodies.len() as u32);
        self.bodies.push(BodyPlace { parameters: parameters_at, open: parser.at, end: parser.input.len() });
        Ok(function)
    }

    fn signature(&mut self, result: Type, start: usize) -> Result<Type> {
        let parser = &mut self.parser;
        let first = parser.open_signature(result, start)?;
        let mut variadic = false;
        while parser.cursor.next_item(parser.stacks.types.len() == first + 1, b')')? {
            if parser.eat_ellipsis()? {
                variadic = true;
                break;
            }
            parser.pointee = Type::VOID;
            let ty = parser.value_type()?;
            parser.stacks.types.push(ty);
            self.parameter_attributes.push(parser.parameter_attributes()?);
            if parser.peek() == b'%' {
                parser.name(b'%')?;
            }
        }
        parser.intern(CompoundKind::Function { variadic }, first, start)
    }

    /// What stands between a function's parameters and its body.
    fn function_trailer(&mut self, global: &mut Global<'a>, function: &mut Function) -> Result<()> {
        let mut list = AttributeList::default();
        let mut groups = SmallVec::<[&AttributeGroup; 2]>::new();
        loop {
            if self.placement(global)? {
                continue;
            }
            let parser = &mut self.parser;
            if parser.peek() == b'#' {
                groups.extend(parser.symbols.groups.get(&parser.group_number()?));
            } else if parser.eat_word(b"unnamed_addr") {
                global.unnamed_addr = true;
            } else if let Some(space) = parser.address_space()? {
                global.address_space = space;
            } else if parser.eat_word(b"gc") {
                function.has_gc = !parser.raw_string()?.is_empty();
            } else if parser.eat_word(b"personality") {
                function.personality = Some(parser.typed_constant()?);
            } else if parser.eat_word(b"prefix") {
                function.prefix = Some(parser.typed_constant()?);
            } else if parser.eat_word(b"prologue") {
                function.prologue = Some(parser.typed_constant()?);
            } else if parser.peek() == b'"' || !parser.word().is_empty() && keywords::operation(parser.word()).is_none()
            {
                parser.function_attribute(&mut list)?;
            } else {
                break;
            }
        }
        global.align = groups.iter().rev().find_map(|group| group.align).or(global.align);
        function.attributes = self.attribute_index(list, &groups);
        Ok(())
    }
}
