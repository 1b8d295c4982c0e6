//! The flags of clang's compiler that leave no trace in its bitcode, and so must be told to tercet.

use std::ffi::OsString;

use crate::plan::Job;

/// clang's flag and tercet's. A value that follows `=` or a space is passed on, for tercet to take or refuse.
const PASSED_ON: &[(&str, &str)] = &[
    ("-mrelocation-model ", "-relocation-model="),
    ("-target-cpu ", "-mcpu="),
    ("-target-feature ", "-mattr="),
    ("-ffunction-sections", "-function-sections"),
    ("-fdata-sections", "-data-sections"),
    ("-ffp-contract=off", "-fp-contract=off"),
    ("-mcmodel=", "-code-model="),
    ("-mtls-size=", "-tls-size="),
    ("-target-abi ", "-target-abi="),
    ("-mfloat-abi ", "-float-abi="),
    ("-exception-model=", "-exception-model="),
    ("-fbasic-block-sections=", "-basic-block-sections="),
];

/// They ask for something that tercet does not do. Each comes with the flag by which a user knows it.
const REFUSED: &[(&str, &str)] = &[
    ("-split-dwarf-file", "-gsplit-dwarf"),
    ("-gdwarf64", "-gdwarf64"),
    ("-fforce-dwarf-frame", "-fforce-dwarf-frame"),
    ("-femulated-tls", "-femulated-tls"),
    ("-fno-use-init-array", "-fno-use-init-array"),
    ("-fno-zero-initialized-in-bss", "-fno-zero-initialized-in-bss"),
    ("-fstack-size-section", "-fstack-size-section"),
    ("-fxray-instrument", "-fxray-instrument"),
    ("-stack-usage-file", "-fstack-usage"),
    ("-fbasic-block-address-map", "-fbasic-block-address-map"),
];

/// `action` is the index of the argument that asks for code.
pub fn for_tercet(job: &Job, action: usize) -> Result<Vec<OsString>, String> {
    let words: Vec<&str> = job.arguments.iter().map(|word| word.to_str().unwrap_or_default()).collect();
    if let Some((_, flag)) = REFUSED.iter().find(|row| words.contains(&row.0)) {
        return Err(format!("{}: {flag} is not supported", job.source().display()));
    }
    let level = words.iter().rfind(|word| word.starts_with("-O"));
    let mut flags = vec![
        OsString::from(if words[action] == "-S" { "-filetype=asm" } else { "-filetype=obj" }),
        OsString::from(if level.is_none_or(|&level| level == "-O0") { "-O0" } else { "-O2" }),
    ];
    for (index, word) in words.iter().enumerate() {
        for (theirs, ours) in PASSED_ON {
            let value = match theirs.strip_suffix(' ') {
                Some(name) => words.get(index + 1).copied().filter(|_| *word == name),
                None => word.strip_prefix(theirs).filter(|rest| rest.is_empty() || theirs.ends_with('=')),
            };
            flags.extend(value.map(|value| format!("{ours}{value}").into()));
        }
    }
    Ok(flags)
}
