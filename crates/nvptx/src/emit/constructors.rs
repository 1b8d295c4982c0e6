//! `llvm.global_ctors` and `llvm.global_dtors`, in the form that the loaders of OpenMP and of LLVM's libc expect.
//!
//! PTX has no sections, so each entry is a variable with its priority at the end of its name. The loader sorts them
//! into an array, stores its bounds in two more variables, and launches a kernel that calls what lies between.

use std::fmt::Write;

use tercet_codegen::output::initializer::Initializers;
use tercet_codegen::unsupported;
use tercet_ir::{GlobalKind, Module, Result};
use tercet_object::Target;

use super::names::module_hash;
use crate::Nvptx;

/// Each list, the stem of its names, and whether it runs backwards.
const LISTS: [(&str, &str, bool); 2] = [("llvm.global_ctors", "init", false), ("llvm.global_dtors", "fini", true)];

/// The priority and the function of each entry.
fn entries(module: &Module<'_>, list: &str, word: u64) -> Result<Vec<(u32, u32)>> {
    let Some(global) = module.globals.iter().find(|global| *global.name == *list.as_bytes()) else {
        return Ok(Vec::new());
    };
    let GlobalKind::Variable(tercet_ir::Variable { initializer: Some(value), .. }) = global.kind else {
        return Ok(Vec::new());
    };
    let blame = |error: tercet_ir::Error| error.at(global.position).within(&global.name);
    let data = Initializers::new(module).lay_out(value).map_err(blame)?;
    let byte = |place: u64| {
        let mut runs = data.runs();
        runs.find_map(|(start, run)| run.get(usize::try_from(place.checked_sub(start)?).ok()?).copied()).unwrap_or(0)
    };
    let functions = data.references.iter().filter(|reference| reference.offset % (3 * word) == word);
    let entries = functions.map(|reference| match reference.target {
        Target::Symbol(index) if reference.addend == 0 && module.globals[index as usize].function().is_some() => {
            Ok((u32::from_le_bytes(std::array::from_fn(|at| byte(reference.offset - word + at as u64))), index))
        }
        _ => unsupported("an entry that is no function").map_err(blame),
    });
    entries.collect()
}

/// The text for both lists. `used` learns of the functions that they name.
pub fn text(module: &Module<'_>, target: &Nvptx, used: &mut [bool]) -> Result<String> {
    let (mut out, bits) = (String::new(), target.subtarget.pointer.bits());
    let word = u64::from(bits / 8);
    for (list, stem, backwards) in LISTS {
        let entries = entries(module, list, word)?;
        for (position, &(priority, function)) in entries.iter().enumerate() {
            used[function as usize] = true;
            let (name, unique) = (target.names.get(function), module_hash(module).wrapping_add(position as u64));
            let _ = writeln!(
                out,
                ".visible .const .align {word} .u{bits} __{stem}_array_object_{name}_{unique:x}_{priority} = {name};"
            );
        }
        let own = |name: &str| module.globals.iter().position(|global| *global.name == *name.as_bytes());
        if entries.is_empty() || own(&format!("nvptx$device${stem}")).is_some() {
            continue;
        }
        let mut bounds = ["start", "end"].map(|bound| format!("__{stem}_array_{bound}"));
        for bound in &bounds {
            match own(bound) {
                Some(index) => used[index] = true,
                None => out.extend([format!(".weak .global .align {word} .u{bits} {bound};\n")]),
            }
        }
        let (mut step, mut offset) = (word as i64, 0);
        if backwards {
            bounds.reverse();
            (step, offset) = (-step, -step);
        }
        let [first, last] = bounds;
        let _ = write!(
            out,
            ".weak .entry nvptx$device${stem}()
.maxntid 1
{{
\t.reg .pred %done;
\t.reg .b{bits} %at, %last, %callee;
\tld.global.u{bits} %at, [{first}];
\tld.global.u{bits} %last, [{last}];
$L__next:
\tsetp.eq.u{bits} %done, %at, %last;
\t@%done ret;
\tld.global.u{bits} %callee, [%at+{offset}];
\t$prototype: .callprototype () _ ();
\tcall %callee, (), $prototype;
\tadd.s{bits} %at, %at, {step};
\tbra.uni $L__next;
}}
"
        );
    }
    Ok(out)
}
