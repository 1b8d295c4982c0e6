//! One thread: control flow, calls and memory. It runs until it ends, or until it needs the others.

use smallvec::SmallVec;
use tercet_ir::{BlockId, Inst, Op, ParamFlags, Scope, Type, ValueKind};

use super::code::{Code, Function};
use super::instruction::{Operand, compute, member_start, modify};
use super::memory::{Memory, Object, Use};
use super::value::{Lane, POISON, Value, lane_count, scalar};
use super::{Result, intrinsic, invalid};

/// Far more than a generated program takes. A reducer makes endless loops.
const MOST_STEPS: u32 = 100_000;

struct Frame<'a> {
    function: &'a Function<'a>,
    values: Vec<Value>,
    block: BlockId,
    next: usize,
}

/// A call at which a thread waits for the others.
pub struct Meeting<'a> {
    pub inst: &'a Inst,
    pub name: &'a str,
    pub arguments: Vec<Value>,
}

enum Step<'a> {
    Gives(Value),
    Jumps(BlockId),
    Calls(Frame<'a>),
    Returns(Value),
    Waits(Meeting<'a>),
}

pub struct Thread<'a> {
    code: &'a Code<'a>,
    frames: Vec<Frame<'a>>,
    /// The numbers of its block, and of itself in that.
    place: [u32; 2],
    steps: u32,
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function<'a>, mut values: Vec<Value>) -> Result<Self> {
        let Some(&next) = function.body.block_starts.first().filter(|&&first| first as usize == values.len()) else {
            return invalid("a callee is not defined, or takes other arguments");
        };
        values.resize_with(function.body.insts.len(), Value::new);
        Ok(Self { function, values, block: BlockId(0), next: next as usize })
    }

    fn operand<'v>(&'v self, code: &'v Code<'_>, value: tercet_ir::Value) -> Operand<'v> {
        let body = &self.function.body;
        let (ty, lanes): (_, &[Lane]) = match value.kind() {
            ValueKind::Local(index) => (body.insts[index].ty, &self.values[index]),
            ValueKind::BodyConstant(index) => (body.constants.constants[index].ty, &self.function.constants[index]),
            ValueKind::ModuleConstant(index) => (code.module.constants.constants[index].ty, &code.constants[index]),
            ValueKind::Block(_) => (Type::LABEL, &[]),
        };
        Operand { ty, lanes }
    }

    fn give(&mut self, value: Value) {
        self.values[self.next] = value;
        self.next += 1;
    }

    fn jump(&mut self, code: &Code<'_>, to: BlockId) {
        let body = &self.function.body;
        let phis = body.insts[body.block(to)].iter().take_while(|inst| inst.op == Op::Phi);
        let inputs = phis.filter_map(|phi| body.operands(phi).chunks(2).find(|edge| edge[1].as_block() == self.block));
        let values: Vec<Value> = inputs.map(|edge| Value::from_slice(self.operand(code, edge[0]).lanes)).collect();
        (self.block, self.next) = (to, body.block(to).start);
        values.into_iter().for_each(|value| self.give(value));
    }
}

impl<'a> Thread<'a> {
    pub fn new(code: &'a Code<'a>, function: usize, arguments: [Lane; 2], place: [u32; 2]) -> Result<Self> {
        let frame = Frame::new(&code.functions[function], arguments.map(scalar).into())?;
        Ok(Self { code, frames: vec![frame], place, steps: 0 })
    }

    /// Gives the call at which it waits its result.
    pub fn resume(&mut self, value: Value) {
        if let Some(frame) = self.frames.last_mut() {
            frame.give(value);
        }
    }

    pub fn run(&mut self, memory: &mut Memory) -> Result<Option<Meeting<'a>>> {
        while let Some(frame) = self.frames.last_mut() {
            self.steps += 1;
            if self.steps > MOST_STEPS {
                return invalid("the program does not end");
            }
            match step(self.code, frame, memory, self.place)? {
                Step::Gives(value) => frame.give(value),
                Step::Jumps(block) => frame.jump(self.code, block),
                Step::Calls(callee) => self.frames.push(callee),
                Step::Returns(value) => {
                    self.frames.pop();
                    self.resume(value);
                }
                Step::Waits(meeting) => return Ok(Some(meeting)),
            }
        }
        Ok(None)
    }
}

fn step<'a>(code: &'a Code<'a>, frame: &Frame<'a>, memory: &mut Memory, place: [u32; 2]) -> Result<Step<'a>> {
    let body = &frame.function.body;
    let (inst, types) = (&body.insts[frame.next], Scope { module: code.module, body }.types());
    let (names, mut all) = (body.operands(inst), SmallVec::<[Operand<'_>; 4]>::new());
    names.iter().for_each(|&name| all.push(frame.operand(code, name)));
    let first = |index: usize| all[index].lanes[0];
    Ok(Step::Gives(match inst.op {
        Op::Br => return Ok(Step::Jumps(names[0].as_block())),
        Op::CondBr => return Ok(Step::Jumps(names[2 - first(0).number()? as usize].as_block())),
        Op::Switch => {
            first(0).number()?;
            let case = (2..names.len()).step_by(2).find(|&case| first(case) == first(0));
            return Ok(Step::Jumps(names[case.unwrap_or(0) + 1].as_block()));
        }
        Op::Ret => return Ok(Step::Returns(all.first().map_or_else(Value::new, |result| result.lanes.into()))),
        Op::Unreachable => return invalid("unreachable code is reached"),
        Op::Call(index) => return call(code, frame, memory, place, (inst, index), &all),
        Op::Fence(_) => Value::new(),
        Op::Alloca { allocated, align } => {
            let size = types.size(allocated).unwrap_or(0).saturating_mul(first(0).number()?);
            if size > 1 << 17 {
                return invalid("the stack overflows");
            }
            scalar(memory.add(Object::new(vec![None; size as usize], 1 << align, false)))
        }
        Op::Load(access) => memory.load(types, inst.ty, first(0), 1 << access.align, Use::Read)?,
        Op::Store(access) => {
            memory.store(types, all[0].ty, all[0].lanes, (first(1), 1 << access.align), Use::Write)?;
            Value::new()
        }
        Op::AtomicRmw(operation, access) => {
            let old = memory.load(types, inst.ty, first(0), 1 << access.align, Use::Atomic)?;
            let new: Value = old.iter().zip(all[1].lanes).map(|(&a, &b)| modify(operation, inst.ty, a, b)).collect();
            memory.store(types, inst.ty, &new, (first(0), 1), Use::Atomic)?;
            old
        }
        Op::CmpXchg { access, .. } => {
            let old = memory.load(types, all[1].ty, first(0), 1 << access.align, Use::Atomic)?[0];
            let is_equal = old.exact().zip(first(1).exact()).map(|(old, expected)| old == expected);
            let new = is_equal.map_or(POISON, |is_equal| if is_equal { first(2) } else { old });
            memory.store(types, all[1].ty, &[new], (first(0), 1), Use::Atomic)?;
            Value::from_slice(&[old, is_equal.map_or(POISON, Lane::new)])
        }
        Op::ExtractValue { indices } => all[0].lanes[member_start(types, all[0].ty, body.numbers_at(indices))..]
            [..lane_count(types, inst.ty)]
            .into(),
        Op::InsertValue { indices } => {
            let (mut whole, start) =
                (Value::from(all[0].lanes), member_start(types, inst.ty, body.numbers_at(indices)));
            whole[start..][..all[1].lanes.len()].copy_from_slice(all[1].lanes);
            whole
        }
        _ => compute(types, memory, inst, &all)?,
    }))
}

fn call<'a>(
    code: &'a Code<'a>,
    frame: &Frame<'a>,
    memory: &mut Memory,
    place: [u32; 2],
    (inst, index): (&'a Inst, u32),
    all: &[Operand<'_>],
) -> Result<Step<'a>> {
    let (body, callee, arguments) = (&frame.function.body, all[0].lanes[0], &all[1..]);
    let number = callee.exact().and_then(|pointer| (*pointer.high() as usize).checked_sub(1));
    let Some(number) = number.filter(|&number| number < code.functions.len()) else {
        return invalid("what is called is no function");
    };
    let (function, types) = (&code.functions[number], Scope { module: code.module, body }.types());
    let values = || arguments.iter().map(|argument| Value::from(argument.lanes)).collect::<Vec<_>>();
    Ok(match function.intrinsic {
        Some("amdgcn.workgroup.id.x" | "nvvm.read.ptx.sreg.ctaid.x") => Step::Gives(scalar(Lane::new(place[0]))),
        Some("amdgcn.workitem.id.x" | "nvvm.read.ptx.sreg.tid.x") => Step::Gives(scalar(Lane::new(place[1]))),
        Some(name) if name.starts_with("amdgcn.") || name.starts_with("nvvm.") => {
            Step::Waits(Meeting { inst, name, arguments: values() })
        }
        Some(name) => Step::Gives(intrinsic::call(name, types, memory, inst, arguments)?),
        None => {
            let (call, mut values) = (&body.calls[index as usize], values());
            let given = &body.argument_attributes[call.arguments.range()];
            let is_matched = code.module.globals[number].function().is_some_and(|header| {
                let taken = &code.module.parameter_attributes[header.parameters.range()];
                let parameters = function.body.insts.iter().zip(arguments);
                header.convention == call.convention
                    && header.result.flags == call.result.flags
                    && taken.iter().zip(given).all(|(taken, given)| taken.flags == given.flags)
                    && parameters.into_iter().all(|(own, given)| own.ty == given.ty || own.ty.is_compound())
            });
            if !is_matched {
                return invalid("a call does not match its callee");
            }
            for (value, given) in values.iter_mut().zip(given).filter(|(_, own)| own.flags.contains(ParamFlags::BYVAL))
            {
                let (size, align) = (types.size(given.pointee).unwrap_or(0), 1 << given.align.unwrap_or(0));
                let copy = memory.reach(value[0], size as usize, align, Use::Read)?.to_vec();
                value[0] = memory.add(Object::new(copy, align, false));
            }
            Step::Calls(Frame::new(function, values)?)
        }
    })
}
