//! What generic instructions compute, for straight code on at most 64 bits. A vector is its lanes side by side.

use tercet_mir::generic::*;
use tercet_mir::{Block, Flags, Function, Inst, IntPredicate, Machine, Operand, PhysReg, Reg, Type};

pub static MACHINE: Machine = Machine::DEFAULT;

pub fn ones(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

pub fn signed(value: u64, width: u32) -> i64 {
    (value as i64) << (64 - width) >> (64 - width)
}

/// Starts the function anew, with two parameters.
pub fn start(f: &mut Function, types: [Type; 2]) -> [Reg; 2] {
    f.clear();
    let block = f.new_block();
    f.append_to(block);
    let parameters = types.map(|ty| f.new_reg(ty));
    f.emit(ENTRY, &[Operand::fixed_def(parameters[0], PhysReg(0)), Operand::fixed_def(parameters[1], PhysReg(1))]);
    parameters
}

/// An instruction's result, unless it is undefined. Bits that are left open are those of `noise`, and memory holds
/// its own address.
pub fn result(f: &Function, inst: Inst, noise: u64, value: impl Fn(Reg) -> u64) -> Option<u64> {
    let (opcode, width) = (f.opcode(inst), f.ty(f.reg(inst, 0)).bits());
    let input = |index: usize| f.operands(inst).get(index).and_then(|operand| operand.used());
    let bits = |index| input(index).map_or(width, |reg| f.ty(reg).bits());
    let [a, b, c] = [1, 2, 3].map(|index| input(index).map_or(0, &value));
    let (x, y, immediate) = (signed(a, bits(1)), signed(b, bits(2)), |index| f.value_of(f.operand(inst, index)) as u32);
    let amount = || Some(b).filter(|&amount| amount < width.into());
    let may_divide = |remainder: i64| remainder == 0 || !f.flags(inst).contains(Flags::EXACT);
    let memory_bits = || f.memory(inst).map_or(64, |memory| memory.bytes * 8);
    let lane_bits = |index| f.ty(f.reg(inst, index)).element_bits();
    let whole = match opcode {
        G_CONSTANT => f.value_of(f.operand(inst, 1)) as u64,
        COPY | G_TRUNC | G_ZEXT | G_BITCAST => a,
        G_ANYEXT => a | noise & !ones(bits(1)),
        G_SEXT => x as u64,
        G_SEXT_INREG => signed(a, immediate(2)) as u64,
        G_ASSERT_ZEXT => Some(a).filter(|&a| a <= ones(immediate(2)))?,
        G_ADD | G_PTR_ADD => a.wrapping_add(b),
        G_SUB => a.wrapping_sub(b),
        G_MUL => a.wrapping_mul(b),
        G_UMULH => (a * b) >> width,
        G_SMULH => ((x * y) >> width) as u64,
        G_UDIV => a.checked_div(b).filter(|_| may_divide((a % b) as i64))?,
        G_UREM => a.checked_rem(b)?,
        G_SDIV | G_SREM if y == -1 && x == -1 << (width - 1) => return None,
        G_SDIV => x.checked_div(y).filter(|_| may_divide(x % y))? as u64,
        G_SREM => x.checked_rem(y)? as u64,
        G_AND => a & b,
        G_OR => a | b,
        G_XOR => a ^ b,
        G_SHL => a << amount()?,
        G_LSHR => a >> amount()?,
        G_ASHR => (x >> amount()?) as u64,
        G_SMIN => x.min(y) as u64,
        G_SMAX => x.max(y) as u64,
        G_UMIN => a.min(b),
        G_UMAX => a.max(b),
        G_CTLZ => (a.leading_zeros() - (64 - width)).into(),
        G_CTTZ => a.trailing_zeros().min(width).into(),
        G_CTPOP => a.count_ones().into(),
        G_SELECT => [c, b][a as usize],
        G_ICMP => holds(f.operand(inst, 1).int_predicate(), b, c, bits(2)).into(),
        G_LOAD => a & ones(memory_bits()),
        G_SEXTLOAD => signed(a, memory_bits()) as u64,
        G_SPLAT_VECTOR => (0..width).step_by(lane_bits(0) as usize).map(|at| (a & ones(lane_bits(0))) << at).sum(),
        G_EXTRACT_VECTOR_ELT => a >> (immediate(2) * lane_bits(1)) & ones(lane_bits(1)),
        G_INSERT_VECTOR_ELT => {
            let (lane, at) = (ones(lane_bits(0)), immediate(3) * lane_bits(0));
            a & !(lane << at) | (b & lane) << at
        }
        _ => panic!("{opcode:?} is not modelled"),
    };
    Some(whole & ones(width))
}

fn holds(predicate: IntPredicate, a: u64, b: u64, width: u32) -> bool {
    use IntPredicate::*;
    let order = if predicate.is_signed() { signed(a, width).cmp(&signed(b, width)) } else { a.cmp(&b) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

/// All that the function stores or hands to `INLINEASM`, side by side.
pub fn run(f: &Function, arguments: [u64; 2], noise: u64) -> Option<u128> {
    let (mut values, mut shown) = ([0; 64], 0);
    for inst in f.insts(Block(0)) {
        let first = f.reg(inst, 0);
        match f.opcode(inst) {
            ENTRY => [0, 1].into_iter().for_each(|index| values[f.reg(inst, index).index()] = arguments[index]),
            INLINEASM => shown = shown << 32 | u128::from(values[first.index()]),
            G_STORE => shown = shown << 32 | u128::from(values[first.index()] & ones(f.memory(inst)?.bytes * 8)),
            _ => values[first.index()] = result(f, inst, noise, |reg| values[reg.index()])?,
        }
    }
    Some(shown)
}
