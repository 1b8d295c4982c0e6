//! How this target's machine IR is spelled.

mod wrapped;

use tercet_mir::text::{Dialect, Export, Statement};

pub struct Llvm;

impl Dialect for Llvm {
    fn export(&self, export: &mut Export<'_>) {
        wrapped::export(export);
    }

    fn respell(&self, statement: &mut Statement<'_>) {
        wrapped::respell(statement);
    }
}
