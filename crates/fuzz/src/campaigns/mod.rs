//! The campaigns. Adding one is adding a file and a row.

pub mod csmith;
pub mod parsers;
mod programs;
pub mod stress;

use std::ops::Range;

use anyhow::Result;

use crate::mutants::Form;
use crate::session::Session;
use crate::subject::Target;

pub struct Campaign {
    pub name: &'static str,
    pub about: &'static str,
    pub targets: &'static [Target],
    /// How many seeds `run` gets at once. They are all for one processor.
    pub batch: u64,
    /// How many seeds `--quick` tries on each target.
    pub quick: u64,
    /// Tries some seeds, and tells the session what came of them. An error is the campaign's own, and ends it.
    pub run: fn(&Session<'_>, Range<u64>) -> Result<()>,
}

pub const CAMPAIGNS: &[Campaign] = &[
    Campaign {
        name: "programs",
        about: "generated programs must give the evaluator's results",
        targets: &Target::ALL,
        batch: 50,
        quick: 400,
        run: |session, seeds| programs::run(session, seeds, false),
    },
    Campaign {
        name: "registers",
        about: "the same, with few registers for the allocator",
        targets: &[Target::AArch64, Target::Amdgpu],
        batch: 25,
        quick: 100,
        run: |session, seeds| programs::run(session, seeds, true),
    },
    Campaign {
        name: "csmith",
        about: "csmith's programs must print what llc's build prints",
        targets: &[Target::AArch64],
        batch: 1,
        quick: 3,
        run: csmith::run,
    },
    Campaign {
        name: "stress",
        about: "llvm-stress's modules must compile, or be refused by name",
        targets: &Target::ALL,
        batch: 1,
        quick: 20,
        run: stress::run,
    },
    Campaign {
        name: "ir-text",
        about: "damaged IR text must be compiled or refused",
        targets: &Target::ALL,
        batch: parsers::BATCH,
        quick: 100,
        run: |session, seeds| parsers::run(session, seeds, Form::Text),
    },
    Campaign {
        name: "bitcode",
        about: "the same for bitcode",
        targets: &Target::ALL,
        batch: parsers::BATCH,
        quick: 100,
        run: |session, seeds| parsers::run(session, seeds, Form::Bitcode),
    },
    Campaign {
        name: "mir",
        about: "the same for machine IR",
        targets: &Target::ALL,
        batch: parsers::BATCH,
        quick: 100,
        run: |session, seeds| parsers::run(session, seeds, Form::MachineIr),
    },
    Campaign {
        name: "inline-asm",
        about: "the same for inline and module-level assembly",
        targets: &Target::ALL,
        batch: parsers::BATCH,
        quick: 100,
        run: |session, seeds| parsers::run(session, seeds, Form::InlineAsm),
    },
    Campaign {
        name: "ptx",
        about: "the simulator must run or refuse damaged PTX",
        targets: &[Target::Nvptx],
        batch: parsers::BATCH,
        quick: 100,
        run: |session, seeds| parsers::run(session, seeds, Form::Ptx),
    },
    Campaign {
        name: "code-objects",
        about: "the same for AMDGPU code objects",
        targets: &[Target::Amdgpu],
        batch: parsers::BATCH,
        quick: 100,
        run: |session, seeds| parsers::run(session, seeds, Form::CodeObject),
    },
];
