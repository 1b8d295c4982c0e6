//! Turns LLVM's instructions into ours, where the two differ.

use tercet_mir::Role;
use tercet_mir::text::{Register, Statement, Term};

use super::UNSHIFTED;

pub fn respell(statement: &mut Statement<'_>) {
    let terms = &mut statement.terms;
    let register = |index: usize| terms.get(index).and_then(Term::register).copied();
    let explicit =
        terms.iter().take_while(|term| term.register().is_none_or(|r| !r.role.contains(Role::IMPLICIT))).count();
    statement.opcode = match (statement.opcode, register(0), register(1).map(|source| source.name)) {
        ("COPY", _, Some(zero @ ("$wzr" | "$xzr"))) => {
            terms[1] = Term::Number(0);
            if zero == "$wzr" { "MOVi32imm" } else { "MOVi64imm" }
        }
        ("COPY", Some(result), Some("$sp")) => {
            if result.ty.is_some() {
                "G_OUTGOING_ARGUMENTS"
            } else {
                "MOVE_SP"
            }
        }
        ("FMOVH0" | "FMOVS0" | "FMOVD0", ..) => {
            terms.insert(explicit, Term::Number(0));
            "MOVID"
        }
        ("G_ADD_LOW", ..) => {
            terms.insert(explicit, Term::Number(0));
            "ADDXri"
        }
        // That the callee returns its first argument is only a promise.
        ("BL" | "BLR", ..) if matches!(terms.get(1), Some(Term::Word("csr_aarch64_aapcs_thisreturn"))) => {
            terms[1] = Term::Word("csr_aarch64_aapcs");
            terms.push(Term::Register(Register { role: Role::IMPLICIT | Role::DEF, ..Register::named("$x0") }));
            statement.opcode
        }
        ("G_DUP", ..) => "G_SPLAT_VECTOR",
        ("ADDXri", ..) if matches!(terms[..], [_, Term::Slot { .. }, _, Term::Number(0)]) => {
            terms.pop();
            "FRAMEaddr"
        }
        (name @ ("MOVaddr" | "LOADgot"), ..) => {
            terms.truncate(2);
            if let Some(Term::Symbol { flags, .. }) = terms.last_mut()
                && matches!(*flags, "target-flags(aarch64-page)" | "target-flags(aarch64-got)")
            {
                *flags = "";
            }
            name
        }
        (name @ ("TCRETURNdi" | "TCRETURNri"), ..) if matches!(terms.get(1), Some(Term::Number(0))) => {
            terms.remove(1);
            name
        }
        // With a number that is not 0, the call moves the stack pointer, which ours never do.
        ("TCRETURNdi" | "TCRETURNri", ..) if matches!(terms.get(1), Some(Term::Number(_))) => "TCRETURN with an offset",
        (name, ..) => UNSHIFTED.iter().find(|row| row.1 == name).map_or(name, |row| {
            terms.insert(explicit, Term::Number(0));
            row.0
        }),
    };
}
