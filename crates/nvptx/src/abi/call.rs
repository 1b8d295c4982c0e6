//! A call is a scope that declares its arguments and its result.
//!
//! ```text
//! {  .param .b32 param0;  .param .b32 retval0;
//!        st.param.u32 [param0], %r1;
//!        call.uni (retval0), f, (param0);
//!        ld.param.u32 %r2, [retval0];  }
//! ```

use std::fmt::Write;

use smallvec::SmallVec;
use tercet_codegen::{CallSite, Callee, Parts, Passed, Translator, unsupported};
use tercet_ir::{Flags, ParamAttributes, ParamFlags, Result, Type};
use tercet_mir::{Memory, Operand, SymbolUse};
use tercet_object::Target;

use super::{Form, Parameter, Place, check_convention, copy, receive, send};
use crate::legalize::emit_text;

type Forms = SmallVec<[Form; 8]>;

/// Packs the unnamed arguments of a variadic call into the frame, each at its own alignment.
fn pack_unnamed(t: &mut Translator<'_>, arguments: &[Passed]) -> Result<Passed> {
    let by_value = |argument: &Passed| argument.attributes.flags.contains(ParamFlags::BYVAL);
    let (mut places, mut end, mut most) = (SmallVec::<[(u64, u64, u8); 8]>::new(), 0u64, 3);
    for argument in arguments {
        let (size, align) = match Form::of(t.types(), argument.ty, argument.attributes, true)? {
            Form::Bytes { size, align } => (size, align),
            scalar => (1 << scalar.align(), scalar.align()),
        };
        let offset = end.next_multiple_of(1 << align);
        places.push((offset, size, align));
        (end, most) = (offset + size, most.max(align));
    }
    let buffer = t.frame_object(end, most);
    for (argument, (offset, size, align)) in arguments.iter().zip(places) {
        let to = Place { address: t.f.offset_address(buffer, offset as i64), memory: Memory::plain(0, align) };
        if by_value(argument) {
            let align = argument.attributes.align.unwrap_or(0);
            let memory = Memory { space: argument.ty.address_space(), ..Memory::plain(0, align) };
            copy(t.f, to, Place { address: argument.parts[0], memory }, size);
        } else {
            t.store(argument.ty, &argument.parts, to.address, to.memory, Flags::empty())?;
        }
    }
    Ok(Passed { ty: Type::PTR, attributes: ParamAttributes::default(), parts: Parts::from_slice(&[buffer]) })
}

/// The forms that a callee declares, if the call has its type. Its alignments then count, and not the call's.
fn declared_forms(t: &Translator<'_>, call: &CallSite<'_>, symbol: u32) -> Result<Option<(Option<Form>, Forms)>> {
    let (module, types) = (t.scope.module, t.types());
    let global = &module.globals[symbol as usize];
    let Some(header) = global.function().filter(|_| global.ty == call.signature) else { return Ok(None) };
    check_convention(header.convention)?;
    let mut forms = Forms::new();
    for (argument, &attributes) in call.arguments.iter().zip(&module.parameter_attributes[header.parameters.range()]) {
        let by_value = |attributes: ParamAttributes| attributes.flags.contains(ParamFlags::BYVAL);
        if by_value(attributes) != by_value(argument.attributes) {
            return Ok(None);
        }
        forms.push(Form::of(types, argument.ty, attributes, false)?);
    }
    Ok(Some((Form::of_result(types, call.result, header.result)?, forms)))
}

fn prototype(result: Option<Form>, forms: &[Form], text: &mut String) {
    text.push_str("$$prototype: .callprototype (");
    result.inspect(|form| form.declare('_', text));
    text.push_str(") _ (");
    for (index, form) in forms.iter().enumerate() {
        text.push_str(if index > 0 { ", " } else { "" });
        form.declare('_', text);
    }
    text.push_str(");\n\t");
}

pub fn lower_call(t: &mut Translator<'_>, call: &CallSite<'_>) -> Result<Option<Parts>> {
    check_convention(call.convention)?;
    let types = t.types();
    let (named, unnamed) = call.arguments.split_at(types.members(call.signature).len().saturating_sub(1));
    let buffer = types.is_variadic(call.signature).then(|| pack_unnamed(t, unnamed)).transpose()?;
    let (callee, declared): (Operand, _) = match call.callee {
        Callee::Direct(target @ Target::Symbol(index)) => {
            let symbol = SymbolUse { target, offset: 0 };
            match declared_forms(t, call, index)? {
                None => (t.f.symbol_address(t.without_pointers(Type::PTR), symbol).into(), None),
                declared => (t.f.symbol_operand(symbol, 0), declared),
            }
        }
        Callee::Direct(_) => return unsupported("a call to a run-time library"),
        Callee::Indirect(address) => (address.into(), None),
    };
    let is_direct = declared.is_some();
    let own = |passed: &Passed| Form::of(types, passed.ty, passed.attributes, false);
    let (result, mut forms) = match declared {
        Some(declared) => declared,
        None => (
            Form::of_result(types, call.result, call.result_attributes)?,
            named.iter().map(own).collect::<Result<_>>()?,
        ),
    };
    forms.extend(buffer.as_ref().map(own).transpose()?);

    let mut text = String::from("{");
    for (index, form) in forms.iter().enumerate() {
        text.push_str("\n\t");
        form.declare(format_args!("param{index}"), &mut text);
        text.push(';');
    }
    if let Some(form) = result {
        text.push_str("\n\t");
        form.declare("retval0", &mut text);
        text.push(';');
    }
    emit_text(t.f, &text, &[]);
    for (index, (argument, &form)) in (0..).zip(named.iter().chain(&buffer).zip(&forms)) {
        let to = Parameter::Argument(index).place(t, form);
        send(t, argument, form, to)?;
    }

    text.clear();
    if !is_direct {
        prototype(result, &forms, &mut text);
    }
    text.push_str(if is_direct { "call.uni " } else { "call " });
    text.push_str(if result.is_some() { "(retval0), $0, (" } else { "$0, (" });
    for index in 0..forms.len() {
        let _ = write!(text, "{}param{index}", if index > 0 { ", " } else { "" });
    }
    text.push_str(if is_direct { ");" } else { "), $$prototype;" });
    emit_text(t.f, &text, &[callee]);

    let mut parts = Parts::new();
    if let Some(form) = result {
        let from = Parameter::Returned.place(t, form);
        parts = receive(t, call.result, form, from)?;
    }
    emit_text(t.f, "}", &[]);
    Ok(Some(parts))
}
