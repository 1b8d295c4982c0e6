//! The names of gfx12's temporal hints and scopes.

use crate::Modifier::{Dlc, Glc, Scope, Slc};
use crate::{Instruction, Row, Traits};

pub const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
const SYSTEM: i32 = 3;

/// The start of the names of a row's hints, and their ends by value. A reserved value has an empty one.
pub fn hint_names(row: &Row, scope: i32) -> (&'static str, [&'static str; 8]) {
    let third = |own| if scope == SYSTEM { "BYPASS" } else { own };
    if row.is(Traits::LOADS | Traits::STORES) {
        ("TH_ATOMIC_", ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""])
    } else if row.is(Traits::STORES) {
        ("TH_STORE_", ["RT", "NT", "HT", third("WB"), "NT_RT", "RT_NT", "NT_HT", "NT_WB"])
    } else {
        ("TH_LOAD_", ["RT", "NT", "HT", third("LU"), "NT_RT", "RT_NT", "NT_HT", ""])
    }
}

/// The two parts of the name of an instruction's hint, unless its value is reserved.
pub fn hint_name(instruction: &Instruction) -> Option<(&'static str, &'static str)> {
    let row = instruction.row();
    let value = instruction[Glc] | instruction[Slc] << 1 | instruction[Dlc] << 2 | i32::from(row.returns_by_glc());
    let (start, ends) = hint_names(row, instruction[Scope]);
    ends.get(value as usize).filter(|end| !end.is_empty()).map(|&end| (start, end))
}
