//! A module that is ready to run: its bodies are decoded, and its constants are values.

use ethnum::U256;
use tercet_ir::{Body, ConstantKind, Decoder, GlobalId, GlobalKind, Module, Scope, ValueKind};

use super::instruction::{Operand, compute};
use super::memory::{Memory, Object, encode};
use super::value::{Lane, POISON, Value, lane_count, scalar};
use super::{Result, intrinsic, invalid};

#[derive(Default)]
pub struct Function<'a> {
    pub body: Body,
    pub constants: Vec<Value>,
    pub intrinsic: Option<&'a str>,
}

/// A global's object has the global's number plus one.
pub struct Code<'a> {
    pub module: &'a Module<'a>,
    pub functions: Vec<Function<'a>>,
    pub constants: Vec<Value>,
}

impl<'a> Code<'a> {
    pub fn new(module: &'a Module<'a>, memory: &mut Memory) -> Result<Self> {
        let (types, empty, mut decoder) = (module.types(), Body::default(), Decoder::default());
        for global in &module.globals {
            let is_variable = matches!(global.kind, GlobalKind::Variable(_));
            let size = types.size(global.ty).filter(|_| is_variable).unwrap_or(0);
            let align = global.align.map_or(1, |align| 1 << align);
            memory.add(Object::new(vec![None; size as usize], align, true));
        }
        let all = |body: &Body, count: usize, name: fn(usize) -> tercet_ir::Value| -> Result<Vec<Value>> {
            (0..count).map(|index| constant(Scope { module, body }, memory, name(index))).collect()
        };
        let constants = all(&empty, module.constants.constants.len(), tercet_ir::Value::module_constant)?;
        let mut functions = Vec::new();
        for (id, global) in (0..).map(GlobalId).zip(&module.globals) {
            let intrinsic = str::from_utf8(&global.name).ok().and_then(intrinsic::stem);
            let mut function = Function { intrinsic, ..Function::default() };
            if global.function().is_some() && global.is_defined() {
                module.decode(id, &mut decoder, &mut function.body).or_else(|error| invalid(error.message()))?;
                let count = function.body.constants.constants.len();
                function.constants = all(&function.body, count, tercet_ir::Value::body_constant)?;
            }
            functions.push(function);
        }
        for (global, object) in module.globals.iter().zip(&mut memory.objects[1..]) {
            let GlobalKind::Variable(variable) = global.kind else { continue };
            let Some(ValueKind::ModuleConstant(index)) = variable.initializer.map(|value| value.kind()) else {
                return invalid("a variable is not defined");
            };
            encode(types, global.ty, &constants[index], &mut object.bytes);
            object.is_constant = variable.constant;
        }
        Ok(Self { module, functions, constants })
    }
}

fn constant(scope: Scope<'_>, memory: &Memory, value: tercet_ir::Value) -> Result<Value> {
    let Some((own, pool)) = scope.constant(value) else { return invalid("a constant is local") };
    let (types, ty) = (scope.types(), own.ty);
    if ty.element().is_int() && ty.element_bits() > 256 {
        return invalid("an integer is too wide to model");
    }
    let from_bytes = |bytes: &[u8]| bytes.iter().rfold(U256::ZERO, |bits, &byte| bits << 8 | u128::from(byte));
    let parts = |span: tercet_ir::Span| -> Result<Vec<_>> {
        pool.operands[span.range()]
            .iter()
            .map(|&part| Ok((scope.type_of(part), constant(scope, memory, part)?)))
            .collect()
    };
    Ok(match own.kind {
        ConstantKind::Bits(bits) => scalar(Lane::new(bits)),
        ConstantKind::Wide(words) => scalar(Lane::new(
            pool.words[words.range()].iter().rfold(U256::ZERO, |bits, &word| bits << 64 | u128::from(word)),
        )),
        ConstantKind::Zero => Value::from_elem(Lane::new(0u8), lane_count(types, ty)),
        ConstantKind::Global(id) => scalar(Lane::pointer(id.0 as usize + 1, 0)),
        ConstantKind::Aggregate(members) => parts(members)?.into_iter().flat_map(|(_, lanes)| lanes).collect(),
        ConstantKind::Data(bytes) => {
            let bytes = &pool.bytes[bytes.range()];
            bytes.chunks(bytes.len() / lane_count(types, ty)).map(|lane| Lane::new(from_bytes(lane))).collect()
        }
        ConstantKind::Splat(lane) => Value::from_elem(constant(scope, memory, lane)?[0], lane_count(types, ty)),
        ConstantKind::Expression(index) => {
            let inst = &pool.expressions[index as usize];
            let parts = parts(inst.operands)?;
            let operands: Vec<_> = parts.iter().map(|(ty, lanes)| Operand { ty: *ty, lanes }).collect();
            compute(types, memory, inst, &operands)?
        }
        _ => Value::from_elem(POISON, lane_count(types, ty)),
    })
}
