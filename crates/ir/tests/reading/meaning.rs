//! What good input is read as.

use tercet_ir::*;

use crate::{GRAMMAR, OLD_FORMS, read, read_all};

fn id(module: &Module<'_>, name: &str) -> GlobalId {
    GlobalId(module.globals.iter().position(|global| *global.name == *name.as_bytes()).unwrap() as u32)
}

fn global<'m, 'a>(module: &'m Module<'a>, name: &str) -> &'m Global<'a> {
    module.global(id(module, name))
}

fn initializer(module: &Module<'_>, name: &str) -> ConstantKind {
    let GlobalKind::Variable(variable) = global(module, name).kind else { panic!("@{name} is no variable") };
    Scope { module, body: &Body::default() }.constant(variable.initializer.unwrap()).unwrap().0.kind
}

fn body(module: &Module<'_>, name: &str) -> Body {
    let mut body = Body::default();
    module.decode(id(module, name), &mut Decoder::default(), &mut body).unwrap();
    body
}

#[test]
fn reads_any_spelling_of_white_space() {
    for text in
        [GRAMMAR.to_owned(), format!("\u{feff}{}", GRAMMAR.trim_end().replace('\n', "\r\n").replace("  ", "\t"))]
    {
        assert_eq!(read_all(text.as_bytes()), Ok(()));
    }
    assert!(read(b"").unwrap().globals.is_empty());
}

#[test]
fn header_and_types() {
    let module = read(GRAMMAR.as_bytes()).unwrap();
    assert_eq!((&*module.source_filename, &*module.inline_asm), (&b"grammar.c"[..], &b"nop\nret\n"[..]));
    assert_eq!(module.triple, "aarch64-unknown-linux-gnu");
    assert_eq!(module.flags, [("PIC Level".to_owned(), 2), ("Debug Info Version".to_owned(), 3)]);
    let outer = global(&module, "shared").ty;
    assert_eq!(module.types().name(outer), "{ i8, <{ i8, i64 }>, [2 x { <2 x half> }] }");
    assert_eq!(module.types().size(outer), Some(20));
}

#[test]
fn variables_and_aliases() {
    let module = read(GRAMMAR.as_bytes()).unwrap();
    assert!(id(&module, "table") < id(&module, "callee") && id(&module, "debugged") < id(&module, "second"));
    let table = global(&module, "table");
    assert_eq!((table.linkage, table.align, table.section.as_deref()), (Linkage::Internal, Some(4), Some(&b"tab"[..])));
    assert!(table.dso_local && table.unnamed_addr);
    for (name, bytes) in [("table", &[1, 0, 255, 255, 2, 1][..]), ("", b"a\\\n}")] {
        let ConstantKind::Data(span) = initializer(&module, name) else { panic!("@{name} is not data") };
        assert_eq!(&module.constants.bytes[span.range()], bytes);
    }
    let shared = global(&module, "shared");
    assert_eq!((shared.thread_local, shared.comdat), (Some(ThreadLocal::InitialExec), Some(0)));
    let spaced = global(&module, "a b");
    assert_eq!((spaced.address_space, spaced.comdat, module.comdats[1].kind), (3, Some(1), ComdatKind::NoDeduplicate));
    assert!(matches!(initializer(&module, "ones"), ConstantKind::Splat(_)));
    assert_eq!(initializer(&module, "signed"), ConstantKind::Unsupported(&"ptrauth"));
    assert!(matches!(global(&module, "second").kind, GlobalKind::Alias { .. }) && global(&module, "second").dso_local);
    assert!(!global(&module, "outside").is_defined());
}

#[test]
fn function_headers() {
    let module = read(GRAMMAR.as_bytes()).unwrap();
    let callee = global(&module, "callee").function().unwrap();
    assert_eq!((callee.convention, callee.result.flags), (CallingConvention(14), ParamFlags::SIGNEXT));
    let first = module.parameter_attributes[callee.parameters.range()][0];
    assert_eq!((first.flags, first.align, first.pointee), (ParamFlags::BYVAL, Some(3), global(&module, "shared").ty));
    let resolve = global(&module, "resolve");
    let attributes = module.attributes(resolve.function().unwrap());
    assert_eq!(attributes.flags, FunctionFlags::COLD | FunctionFlags::NOUNWIND | FunctionFlags::UWTABLE);
    assert_eq!(["inline", "frame-pointer", "bare"].map(|key| attributes.get(key)), ["yes", "all", ""].map(Some));
    assert_eq!((attributes.stack_align, resolve.align), (Some(4), Some(5)));
    assert!(resolve.function().is_some_and(|function| function.has_gc && function.prefix.is_some()));
}

#[test]
fn blocks_weights_and_addresses() {
    let module = read(GRAMMAR.as_bytes()).unwrap();
    let body = body(&module, "jumps");
    assert_eq!(body.block_starts, [1, 2, 4, 6, 7, 8, 10]);
    assert_eq!(body.operands(&body.insts[2])[2..4], [Value::local(4), Value::block(BlockId(2))]);
    assert_eq!(body.successors(BlockId(3)).collect::<Vec<_>>(), [BlockId(4), BlockId(2)]);
    assert_eq!((body.weights(3), body.weights(6)), (Some(&[5, u32::MAX, 7][..]), Some(&[2000, 1][..])));
    assert_eq!(body.address_taken, [2, 1, 4].map(BlockId));
    let address = Scope { module: &module, body: &body }.constant(body.operands(&body.insts[5])[0]).unwrap().0;
    assert_eq!(address.kind, ConstantKind::BlockAddress { function: id(&module, "jumps"), label: 2 });
}

#[test]
fn result_types_and_flags() {
    let module = read(GRAMMAR.as_bytes()).unwrap();
    let body = body(&module, "values");
    let types = [5, 8, 10, 11, 17, 18].map(|index| body.insts[index].ty.to_string());
    assert_eq!(types, ["i1", "<2 x i1>", "<3 x float>", "float", "<2 x half>", "<2 x ptr>"]);
    let flags = [3, 4, 7, 14].map(|index| body.insts[index].flags);
    assert_eq!(flags, [Flags::EXACT, Flags::DISJOINT, Flags::NNAN | Flags::NSZ, Flags::NNEG]);
    let names: Vec<_> = body.insts[6].flags.iter_names().map(|flag| flag.0).collect();
    assert_eq!(names, ["NNAN", "NINF", "NSZ", "ARCP", "CONTRACT", "AFN", "REASSOC"]);
    let Op::ExtractValue { indices } = body.insts[17].op else { panic!("not an extractvalue") };
    assert_eq!(body.numbers_at(indices), [2, 1, 0]);
}

#[test]
fn memory_accesses() {
    let module = read(GRAMMAR.as_bytes()).unwrap();
    let body = body(&module, "memory");
    let access = |align, ordering, scope| Access { align, ordering, scope };
    let expected = [
        Op::Alloca { allocated: global(&module, "shared").ty, align: 2 },
        Op::Alloca { allocated: Type::I16, align: 6 },
        Op::Load(access(3, Ordering::NotAtomic, SyncScope::System)),
        Op::Store(access(4, Ordering::Release, SyncScope::Device)),
        Op::CmpXchg { access: access(2, Ordering::AcqRel, SyncScope::System), failure: Ordering::Acquire },
        Op::AtomicRmw(RmwOp::FMax, access(3, Ordering::Monotonic, SyncScope::System)),
        Op::Fence(access(0, Ordering::SeqCst, SyncScope::Thread)),
    ];
    assert_eq!(body.insts[2..9].iter().map(|inst| inst.op).collect::<Vec<_>>(), expected);
    assert_eq!(body.insts[4].flags, Flags::VOLATILE | Flags::INVARIANT | Flags::NONTEMPORAL);
}

#[test]
fn calls() {
    let module = read(GRAMMAR.as_bytes()).unwrap();
    let body = body(&module, "calls");
    let scope = Scope { module: &module, body: &body };
    let operand = |inst: usize, index: usize| scope.constant(body.operands(&body.insts[inst])[index]).unwrap().0.kind;
    let bytes = |span: Span| &body.constants.bytes[span.range()];
    assert_eq!((body.calls[0].signature, body.calls[0].tail), (global(&module, "callee").ty, TailKind::Tail));
    assert_eq!(body.calls[1].flags, FunctionFlags::NOINLINE | FunctionFlags::NO_MEMORY);
    assert_eq!((bytes(body.calls[1].bundle), body.calls[2].bundle.len), (&b"deopt"[..], 0));
    assert_eq!(bytes(body.constants.inline_asm[0].text), b"\"}");
    assert!(matches!(operand(4, 1), ConstantKind::Metadata(text) if bytes(text) == b"sp"));
    for (inst, signature) in [(5, "i32 (i32)"), (6, "i64 (i64)")] {
        let ConstantKind::Global(callee) = operand(inst, 0) else { panic!("not a direct call") };
        assert_eq!(*module.global(callee).name, *b"llvm.ctpop");
        assert_eq!(module.types().name(module.global(callee).ty), signature);
    }
}

#[test]
fn upgrades_old_forms() {
    let module = read(OLD_FORMS.as_bytes()).unwrap();
    let list = global(&module, "head").ty;
    assert_eq!(module.types().name(list), "{ { i32, ptr, ptr, ptr addrspace(1), ptr } }");
    assert_eq!(initializer(&module, "bytes"), ConstantKind::Global(id(&module, "head")));
    let take = global(&module, "take").function().unwrap();
    let pointees: Vec<_> = module.parameter_attributes[take.parameters.range()].iter().map(|one| one.pointee).collect();
    assert_eq!(pointees, [module.types().members(list)[0], list, Type::VOID]);
    assert_eq!(module.attributes(take).flags, FunctionFlags::NO_MEMORY);
    assert_eq!(module.attributes(take).get("frame-pointer"), Some("non-leaf"));
    assert_eq!(body(&module, "take").block(BlockId(0)).len(), 3);
}

#[test]
fn skips_newer_attributes() {
    let text = b"define shiny(1, (2)) i32 @f(i32 novel %4000000000) fresh(a: b) {
        %r = call shiny i32 @f(i32 novel(i8 1) signext %4000000000) fresh(\")\") cold
        ret i32 %r }";
    let body = body(&read(text).unwrap(), "f");
    assert_eq!((body.calls[0].flags, body.argument_attributes[0].flags), (FunctionFlags::COLD, ParamFlags::SIGNEXT));
    assert_eq!(body.operands(&body.insts[1])[1], Value::local(0));
}

#[test]
fn numbers_of_any_length_name_values() {
    let numbers = [7, 89, 123, 4567, 90_817, 654_321, 9_876_543, 10_203_040, 987_654_321];
    // Leading zeros make the use take another path than the definition.
    let lines: String = numbers.iter().map(|n| format!("%{n} = freeze i8 1 store i8 %{n:012}, ptr null\n")).collect();
    let text = format!("define void @f() {{ {lines} ret void }}");
    let body = body(&read(text.as_bytes()).unwrap(), "f");
    for index in 0..numbers.len() {
        assert_eq!(body.operands(&body.insts[2 * index + 1])[0], Value::local(2 * index));
    }
}

#[test]
fn bodies_are_decoded_lazily_and_on_any_thread() {
    let module = read(b"define void @bad() { nonsense } define void @good() { ret void }").unwrap();
    std::thread::scope(|threads| {
        threads.spawn(|| {
            let (mut decoder, mut body) = (Decoder::default(), Body::default());
            assert!(module.decode(GlobalId(0), &mut decoder, &mut body).is_err());
            assert_eq!(module.decode(GlobalId(1), &mut decoder, &mut body), Ok(()));
            assert_eq!(body.insts.len(), 1);
        });
    });
}

#[test]
fn long_chains_need_no_deep_stack() {
    let blocks: String = (1..100_000).map(|n| format!("b{n}: br i1 %c, label %b{}, label %b1\n", n + 1)).collect();
    let text =
        format!("define i1 @f() {{ br label %b0 b0: %c = freeze i1 poison br label %b1\n{blocks}b100000: ret i1 %c }}");
    assert_eq!(read_all(text.as_bytes()), Ok(()));
    let names: String = (0..100_000).map(|n| format!("%t{n} = type %t{}\n", n + 1)).collect();
    let text = format!("{names}%t100000 = type i8 @g = external global %t0");
    assert_eq!(read(text.as_bytes()).unwrap().globals[0].ty, Type::I8);
}
