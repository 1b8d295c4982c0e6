//! A program with its rows of input, and how its output is obtained and judged.

use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use tercet::OptLevel;
use tercet_sim::{Argument, Launch};

use crate::generate::types::Type;
use crate::qemu;
use crate::subject::Subject;

pub const INPUT_BYTES: usize = 1024;
pub const OUTPUT_BYTES: usize = 2048;
pub const CPU_ROWS: usize = 24;
pub const MOST_ROWS: usize = 64;

/// For each byte of output, its value unless IR leaves that open.
pub type Expected = Vec<Option<u8>>;

#[derive(Clone)]
pub struct Program {
    /// Of the entry. On a GPU it takes all rows of input and of output, and on a CPU one of each.
    pub name: String,
    pub text: String,
    pub blocks: u32,
    pub threads: u32,
    pub inputs: Vec<u8>,
    /// Those of the input and of the output, if they are known.
    pub slots: [Vec<Slot>; 2],
}

/// Where a value lies in a row.
#[derive(Clone)]
pub struct Slot {
    pub name: String,
    pub ty: Type,
    pub offset: usize,
}

impl Slot {
    pub fn end(&self) -> usize {
        self.offset + self.ty.bytes()
    }

    fn show(&self, row: &[u8]) -> String {
        let lanes = row[self.offset..self.end()].chunks(self.ty.element().bytes());
        format!("{} {} = {}", self.ty, self.name, lanes.map(|lane| self.ty.spell(lane)).collect::<Vec<_>>().join(", "))
    }
}

impl Program {
    pub fn rows(&self) -> usize {
        (self.blocks * self.threads) as usize
    }

    /// Runs a kernel in the simulator, and gives its output.
    pub fn simulate(&self, code: &tercet_sim::Program) -> Result<Vec<u8>> {
        let mut launch = Launch::new(&self.name, [self.blocks, 1, 1], [self.threads, 1, 1]);
        launch.max_steps = 20_000_000;
        let mut buffers = [self.inputs.clone(), vec![0; self.rows() * OUTPUT_BYTES]].map(Argument::Buffer);
        code.run(&launch, &mut buffers)?;
        Ok(buffers[1].buffer().context("the output is no buffer")?.to_vec())
    }

    pub fn compare(&self, got: &[u8], expected: &Expected) -> Result<()> {
        let differs = |(got, wanted): (&u8, &Option<u8>)| wanted.is_some_and(|wanted| wanted != *got);
        let Some(at) = got.iter().zip(expected).position(differs) else { return Ok(()) };
        let (row, offset) = (at / OUTPUT_BYTES, at % OUTPUT_BYTES);
        let got = &got[at - offset..][..OUTPUT_BYTES];
        let wanted: Vec<_> =
            got.iter().zip(&expected[at - offset..]).map(|(&got, wanted)| wanted.unwrap_or(got)).collect();
        let mut message = format!("wrong result\n  in row {row}, from byte {offset} of the output");
        if let Some(slot) = self.slots[1].iter().rfind(|slot| (slot.offset..slot.end()).contains(&offset)) {
            write!(message, "\n  got    {}\n  wanted {}", slot.show(got), slot.show(&wanted))?;
        } else {
            let near = offset & !3..OUTPUT_BYTES.min((offset & !3) + 16);
            write!(
                message,
                "\n  at {}: got {:02x?}, wanted {:02x?}",
                near.start,
                &got[near.clone()],
                &wanted[near.clone()]
            )?;
        }
        for slot in self.slots[0].iter().take(6) {
            write!(message, "\n  input  {}", slot.show(&self.inputs[row * INPUT_BYTES..]))?;
        }
        bail!(message)
    }
}

/// One module with all the programs. For a CPU, it also has the table that `tests/support/rows.c` reads.
pub fn module(subject: &Subject, programs: &[&Program]) -> String {
    let mut text: String = programs.iter().map(|program| program.text.as_str()).collect();
    if !subject.is_gpu() {
        let entries: Vec<_> = programs.iter().map(|program| format!("ptr @{}", program.name)).collect();
        text += &format!("@cases = constant [{} x ptr] [{}]\n", programs.len(), entries.join(", "));
        let names = ["case_count", "row_count", "input_bytes", "output_bytes"];
        for (name, size) in names.into_iter().zip([programs.len(), CPU_ROWS, INPUT_BYTES, OUTPUT_BYTES]) {
            text += &format!("@{name} = constant i32 {size}\n");
        }
    }
    text
}

/// Compiles the programs as one module, runs them, and compares their outputs.
pub fn check(subject: &Subject, level: OptLevel, cases: &[(Program, Expected)]) -> Result<()> {
    let programs: Vec<_> = cases.iter().map(|case| &case.0).collect();
    let code = subject.compile(level, module(subject, &programs).as_bytes())?;
    if subject.is_gpu() {
        let code = tercet_sim::Program::load(&code)?;
        return cases.iter().try_for_each(|(program, expected)| program.compare(&program.simulate(&code)?, expected));
    }
    let inputs: Vec<_> = programs.iter().map(|program| &program.inputs[..]).collect();
    let output = qemu::run_rows(subject, &code, &inputs.concat())?;
    ensure!(output.len() == cases.len() * CPU_ROWS * OUTPUT_BYTES, "the program stops early");
    cases.iter().zip(output.chunks(CPU_ROWS * OUTPUT_BYTES)).try_for_each(|(case, got)| case.0.compare(got, &case.1))
}
