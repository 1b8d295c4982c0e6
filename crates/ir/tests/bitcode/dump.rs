//! Spells out all that the model holds, so that two readings of one module give the same lines.

use tercet_ir::{
    BlockId, Body, CompoundKind, ConstantKind, DataLayout, Decoder, GlobalId, GlobalKind, Inst, Module, Op,
    ParamAttributes, Result, Scope, Span, Type, Value, ValueKind,
};

pub fn dump(input: &[u8]) -> Result<Vec<String>> {
    let module = &Module::read(input, &mut |_, layout| DataLayout::parse(layout))?;
    let mut decoder = Decoder::default();
    let mut bodies = Vec::new();
    for (id, global) in (0..).zip(&module.globals) {
        let mut body = Body::default();
        if global.function().is_some_and(|function| function.body.is_some()) {
            module.decode(GlobalId(id), &mut decoder, &mut body).map_err(|error| error.within(&global.name))?;
        }
        bodies.push(body);
    }
    let mut lines = vec![
        format!("layout {:?}", module.layout),
        format!("source {}", module.source_filename.escape_ascii()),
        format!("triple {}, flags {:?}", module.triple, module.flags),
        format!("asm {}", module.inline_asm.escape_ascii()),
    ];
    for (id, body) in (0..).zip(&bodies) {
        let printer = Printer { scope: Scope { module, body }, bodies: &bodies };
        // LLVM adds, drops and renames the declarations of intrinsics, and gives them attributes.
        let global = module.global(GlobalId(id));
        if !global.name.starts_with(b"llvm.") || global.function().is_none() {
            lines.push(printer.global(GlobalId(id)));
        }
        for (index, inst) in body.insts.iter().enumerate() {
            let block = body.block_starts.partition_point(|&start| start as usize <= index).checked_sub(1);
            let block = block.map_or(String::new(), |block| format!("b{block}"));
            let weights = body.weights(index).map_or(String::new(), |weights| format!(" weights {weights:?}"));
            lines.push(format!("{block} %{index} = {}{weights}", printer.inst(inst, body.operands(inst))));
        }
    }
    Ok(lines)
}

struct Printer<'a> {
    scope: Scope<'a>,
    bodies: &'a [Body],
}

fn list<T>(items: impl IntoIterator<Item = T>, spell: impl FnMut(T) -> String) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

impl Printer<'_> {
    fn ty(&self, ty: Type) -> String {
        let types = self.scope.types();
        if ty.is_compound() { format!("{}/{:?}", types.name(ty), types.size(ty)) } else { ty.to_string() }
    }

    fn name(&self, id: GlobalId) -> String {
        let globals = &self.scope.module.globals;
        match &*globals[id.0 as usize].name {
            [] => format!("@{}", globals[..id.0 as usize].iter().filter(|global| global.name.is_empty()).count()),
            name => format!("@{}", name.escape_ascii()),
        }
    }

    fn attributes(&self, attributes: &ParamAttributes) -> String {
        let ParamAttributes { flags, align, stack_align, pointee } = *attributes;
        format!("<{:x} {align:?} {stack_align:?} {}>", flags.bits(), self.ty(pointee))
    }

    fn global(&self, id: GlobalId) -> String {
        let module = self.scope.module;
        let global = module.global(id);
        let optional = |value: Option<Value>| value.map(|value| self.value(value));
        let kind = match global.kind {
            GlobalKind::Variable(variable) => {
                format!("{:?}", (variable.constant, variable.externally_initialized, optional(variable.initializer)))
            }
            GlobalKind::Function(function) => {
                let mut attributes = module.attributes(&function).clone();
                attributes.strings.sort();
                format!(
                    "{} ({}) {:?}",
                    self.attributes(&function.result),
                    list(&module.parameter_attributes[function.parameters.range()], |each| self.attributes(each)),
                    (
                        (function.convention, attributes, function.has_gc, function.body.is_some()),
                        [function.personality, function.prefix, function.prologue].map(optional)
                    )
                )
            }
            GlobalKind::Alias { aliasee } => format!("alias {}", self.value(aliasee)),
            GlobalKind::IFunc { resolver } => format!("ifunc {}", self.value(resolver)),
        };
        let binding = (global.linkage, global.visibility, global.dso_local, global.unnamed_addr, global.thread_local);
        let comdat = global.comdat.map(|comdat| &module.comdats[comdat as usize]);
        let place = (global.address_space, global.align, &global.section, comdat);
        format!("{} = {binding:?} {place:?} {} {kind}", self.name(id), self.ty(global.ty))
    }

    fn inst(&self, inst: &Inst, operands: &[Value]) -> String {
        let body = self.scope.body;
        let call = |index: u32| {
            let call = &body.calls[index as usize];
            format!(
                "{} {:?} {} ({}) [{}]",
                self.ty(call.signature),
                (call.convention, call.tail, call.flags),
                self.attributes(&call.result),
                list(&body.argument_attributes[call.arguments.range()], |each| self.attributes(each)),
                body.constants.bytes[call.bundle.range()].escape_ascii(),
            )
        };
        let op = match inst.op {
            Op::Alloca { allocated, align } => format!("Alloca {} {align}", self.ty(allocated)),
            Op::GetElementPtr { source } => format!("GetElementPtr {}", self.ty(source)),
            Op::ExtractValue { indices } => format!("ExtractValue {:?}", body.numbers_at(indices)),
            Op::InsertValue { indices } => format!("InsertValue {:?}", body.numbers_at(indices)),
            Op::Call(index) => format!("Call {}", call(index)),
            Op::Invoke(index) => format!("Invoke {}", call(index)),
            Op::CallBr(index) => format!("CallBr {}", call(index)),
            op => format!("{op:?}"),
        };
        let flags = list(inst.flags.iter_names(), |(name, _)| name.to_string());
        format!("{op} [{flags}] {} ({})", self.ty(inst.ty), list(operands, |&operand| self.value(operand)))
    }

    fn value(&self, value: Value) -> String {
        match value.kind() {
            ValueKind::Local(index) => format!("%{index}"),
            ValueKind::Block(BlockId(block)) => format!("b{block}"),
            _ => format!("{} {}", self.ty(self.scope.type_of(value)), self.constant(value)),
        }
    }

    /// The model has several forms for one list of members; all get one spelling.
    fn constant(&self, value: Value) -> String {
        let (constant, pool) = self.scope.constant(value).unwrap();
        let text = |span: Span| pool.bytes[span.range()].escape_ascii().to_string();
        let number = |bits: u64| if bits == 0 { "zero".to_string() } else { format!("{bits:#x}") };
        let types = self.scope.types();
        let members: Vec<String> = match constant.kind {
            ConstantKind::Bits(bits) => return number(bits),
            ConstantKind::Wide(span) => pool.words[span.range()].iter().map(|&word| number(word)).collect(),
            ConstantKind::Zero => return number(0),
            ConstantKind::Undef => return "undef".to_string(),
            ConstantKind::Global(id) => return self.name(id),
            ConstantKind::Aggregate(span) => pool.operands[span.range()].iter().map(|&m| self.constant(m)).collect(),
            ConstantKind::Data(span) => {
                let item = match types.compound_kind(constant.ty) {
                    Some(CompoundKind::Array { .. }) => types.members(constant.ty)[0],
                    _ => constant.ty.element(),
                };
                let items = pool.bytes[span.range()].chunks(item.bits() as usize / 8);
                items.map(|bytes| number(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))).collect()
            }
            ConstantKind::Splat(lane) => vec![self.constant(lane); constant.ty.lanes() as usize],
            ConstantKind::Expression(index) => {
                let inst = &pool.expressions[index as usize];
                return self.inst(inst, &pool.operands[inst.operands.range()]);
            }
            ConstantKind::BlockAddress { function, label } => {
                let block = self.bodies[function.0 as usize].address_taken[label as usize];
                return format!("blockaddress({}, b{})", self.name(function), block.0);
            }
            ConstantKind::InlineAsm(index) => {
                let asm = pool.inline_asm[index as usize];
                let marks = (asm.side_effects, asm.align_stack, asm.can_unwind);
                return format!("asm {marks:?} \"{}\" \"{}\"", text(asm.text), text(asm.constraints));
            }
            ConstantKind::Metadata(span) => return format!("!\"{}\"", text(span)),
            ConstantKind::Unsupported(name) => return format!("unsupported {name}"),
        };
        match ["zero", "undef"].into_iter().find(|word| members.iter().all(|member| member == word)) {
            Some(word) => word.to_string(),
            None => format!("{{{}}}", members.join(", ")),
        }
    }
}
