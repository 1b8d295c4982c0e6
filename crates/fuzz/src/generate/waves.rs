//! Statements at which all threads of a block meet: reads of other lanes, votes, matrix products and barriers.

use std::fmt::Write;

use super::builder::{Builder, Value};
use super::types::{float, int, pointer};
use crate::program::MOST_ROWS;
use crate::subject::Target;

impl Builder<'_> {
    pub fn meet(&mut self) {
        let (word, is_amd) = (self.word(), self.subject.target == Target::Amdgpu);
        let value = match self.rng.u32(..10) {
            0..6 if self.subject.has_matrices() && !self.one_in(3) => return self.multiply(),
            0..3 if self.subject.has_dpp() => self.move_in_row(&word),
            3 | 4 => self.exchange(),
            5 | 6 => {
                let (holds, ty) = (self.condition(&word, 1), int(self.subject.wave_size() as u32));
                let call = if is_amd { "amdgcn.ballot(" } else { "nvvm.vote.ballot.sync(i32 -1, " };
                self.emit(ty, format!("call {ty} @llvm.{call}{holds})"))
            }
            _ => self.read_lane(&word, is_amd),
        };
        self.keep(&value);
    }

    fn read_lane(&mut self, word: &Value, is_amd: bool) -> Value {
        let is_uniform = is_amd && !(self.subject.has_dpp() && self.one_in(3));
        let any = self.uniformly(is_uniform, |b| b.operand(int(32)));
        let lane = self.with_number("and", &any, 31);
        if !is_amd {
            let mode = self.pick(&["idx", "bfly"]);
            return self
                .emit(word.ty, format!("call i32 @llvm.nvvm.shfl.sync.{mode}.i32(i32 -1, {word}, {lane}, i32 31)"));
        }
        if !is_uniform {
            // From gfx10 on, a lane reads only within its half of a wave of 64.
            let half = self.emit(word.ty, "and i32 %thread, 32".into());
            let source = self.binary("or", &half, &lane);
            let address = self.with_number("shl", &source, 2);
            return self.emit(word.ty, format!("call i32 @llvm.amdgcn.ds.bpermute({address}, {word})"));
        }
        let ty = self.pick(&[int(32), int(32), int(64), float(32), int(16), int(32).times(2)]);
        let value = self.variable(ty);
        let call =
            if self.rng.bool() { format!("readfirstlane({value})") } else { format!("readlane({value}, {lane})") };
        self.emit(ty, format!("call {ty} @llvm.amdgcn.{call}"))
    }

    /// DPP, and mostly an operation that it can be folded into.
    fn move_in_row(&mut self, word: &Value) -> Value {
        let source = if self.one_in(3) { self.variable(float(32)) } else { word.clone() };
        let (ty, by, any) = (source.ty, self.rng.u32(1..16), self.rng.u32(..256));
        let old = if self.rng.bool() { self.number(ty, 0) } else { self.operand(ty) };
        let control = self.pick(&[any, 0x100 + by, 0x110 + by, 0x120 + by, 0x140, 0x141]);
        let [rows, banks] = [(); 2].map(|()| if self.one_in(4) { self.rng.u32(..16) } else { 15 });
        let rest = format!("i32 {control}, i32 {rows}, i32 {banks}, i1 {}", self.rng.bool());
        let moved = self.emit(ty, format!("call {ty} @llvm.amdgcn.update.dpp({old}, {source}, {rest})"));
        match self.rng.u32(..4) {
            0 => moved,
            _ if ty.is_float() => self.float_operation(&moved),
            1 => self.integer_operation(&moved),
            _ => self.arithmetic(&moved),
        }
    }

    /// The factors are small whole numbers, so that their products sum exactly.
    fn multiply(&mut self) {
        let (shape, ty) = self.pick(&[("16x16x4f32", float(32).times(4)), ("32x32x2f32", float(32).times(16))]);
        for _ in 0..self.rng.u32(1..4) {
            self.change(ty, |b, sum| {
                let [left, right] = [(); 2].map(|()| {
                    let word = b.word();
                    let small = b.with_number("and", &word, 7);
                    b.cast("uitofp", &small, float(32))
                });
                let sum = if b.one_in(5) { b.operand(ty) } else { sum };
                b.emit(
                    ty,
                    format!("call {ty} @llvm.amdgcn.mfma.f32.{shape}({left}, {right}, {sum}, i32 0, i32 0, i32 0)"),
                )
            });
        }
    }

    fn barrier(&mut self) {
        let text = match self.subject.target {
            Target::Amdgpu => {
                "fence syncscope(\"workgroup\") release\n  call void @llvm.amdgcn.s.barrier()\n  fence syncscope(\"workgroup\") acquire"
            }
            _ => "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)",
        };
        self.line(text.into());
    }

    /// Each thread leaves a value in shared memory, and takes another's.
    fn exchange(&mut self) -> Value {
        let (ty, name) =
            (self.pick(&[int(32), int(32), int(8), int(16), int(64), int(32).times(4)]), self.fresh_global());
        writeln!(self.globals, "{name} = internal addrspace(3) global [{MOST_ROWS} x {ty}] poison, align 16").unwrap();
        let (all, value, any) = (Value { ty: pointer(3), name }, self.variable(ty), self.word());
        let (own, other) = (self.emit(all.ty, format!("getelementptr {ty}, {all}, i32 %thread")), self.below(&any, 64));
        self.line(format!("store {value}, {own}"));
        self.barrier();
        let address = self.emit(all.ty, format!("getelementptr {ty}, {all}, {other}"));
        let taken = self.emit(ty, format!("load {ty}, {address}"));
        self.barrier();
        taken
    }
}
