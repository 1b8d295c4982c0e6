//! The flags of llc that set nothing here: those that may be ignored, and those that must be left at their defaults.

/// They pick or tune LLVM's own passes, add comments, or only allow something. Any value follows `=`.
const IDLE: &[&str] = &[
    "addrsig",
    "amdgpu-early-inline-all",
    "amdgpu-enable-delay-alu",
    "amdgpu-enable-vopd",
    "amdgpu-load-store-vectorizer",
    "amdgpu-scalarize-global-loads",
    "amdgpu-sdwa-peephole",
    "asm-show-inst",
    "asm-verbose",
    "disable-block-placement",
    "disable-branch-fold",
    "disable-cgp",
    "disable-constant-hoisting",
    "disable-copyprop",
    "disable-early-ifcvt",
    "disable-early-taildup",
    "disable-lsr",
    "disable-machine-cse",
    "disable-machine-licm",
    "disable-machine-sink",
    "disable-nvptx-load-store-vectorizer",
    "disable-peephole",
    "disable-post-ra",
    "disable-postra-machine-licm",
    "disable-promote-alloca-to-lds",
    "disable-promote-alloca-to-vector",
    "disable-simplify-libcalls",
    "disable-tail-duplicate",
    "disable-verify",
    "dwarf-directory",
    "enable-approx-func-fp-math",
    "enable-global-merge",
    "enable-ipra",
    "enable-linkonceodr-outlining",
    "enable-machine-outliner",
    "enable-misched",
    "enable-new-pm",
    "enable-no-infs-fp-math",
    "enable-no-nans-fp-math",
    "enable-no-signed-zeros-fp-math",
    "enable-no-trapping-fp-math",
    "enable-post-misched",
    "enable-shrink-wrap",
    "enable-tail-merge",
    "enable-unsafe-fp-math",
    "machine-sink-split",
    "new-reg-bank-select",
    "no-integrated-as",
    "no-warn",
    "nvptx-sched4reg",
    "optimize-regalloc",
    "post-RA-scheduler",
    "preserve-as-comments",
    "show-mc-encoding",
    "split-machine-functions",
    "stats",
    "verify-coalescing",
    "verify-dom-info",
    "verify-loop-info",
    "verify-regalloc",
];

/// Whole families of the same kind.
const IDLE_PREFIXES: &[&str] = &[
    "aarch64-enable-",
    "combiner-",
    "debugify-",
    "fast-isel",
    "global-isel",
    "lsr-",
    "misched",
    "tail-dup-",
    "tail-merge-",
];

/// Like [`IDLE`], but each needs a value, which may follow a space.
const IDLE_WITH_VALUE: &[&str] = &[
    "amdgpu-atomic-optimizer-strategy",
    "amdgpu-sched-strategy",
    "debug-pass",
    "debugger-tune",
    "max-jump-table-size",
    "min-jump-table-entries",
    "mtune",
    "nvptx-fma-level",
    "nvptx-prec-divf32",
    "nvptx-prec-sqrtf32",
    "pass-remarks",
    "pass-remarks-analysis",
    "pass-remarks-missed",
    "pre-RA-sched",
    "regalloc",
    "sgpr-regalloc",
    "vgpr-regalloc",
    "wwm-regalloc",
];

const OFF: &[&str] = &["false", "0"];
const ON: &[&str] = &["true", "1"];

/// They change what the code means or how it links. Each has the values that describe what tercet does.
const FIXED: &[(&str, &[&str])] = &[
    ("aarch64-fix-cortex-a53-835769", OFF),
    ("aarch64-neon-syntax", &["generic"]),
    ("align-all-blocks", &["0"]),
    ("align-all-functions", &["0"]),
    ("basic-block-address-map", OFF),
    ("basic-block-sections", &["none"]),
    ("code-model", &["small"]),
    ("denormal-fp-math", &["ieee"]),
    ("denormal-fp-math-f32", &["ieee"]),
    ("disable-tail-calls", OFF),
    ("dwarf64", OFF),
    ("emulated-tls", OFF),
    ("enable-sign-dependent-rounding-fp-math", OFF),
    ("exception-model", &["default", "dwarf"]),
    ("float-abi", &["default", "hard"]),
    ("force-dwarf-frame-section", OFF),
    ("load", &[]),
    ("meabi", &["default", "gnu"]),
    ("nozero-initialized-in-bss", OFF),
    ("nvptx-short-ptr", OFF),
    ("passes", &[]),
    ("split-dwarf-file", &[]),
    ("split-dwarf-output", &[]),
    ("stack-size-section", OFF),
    ("stackrealign", OFF),
    ("tailcallopt", OFF),
    ("target-abi", &["aapcs", ""]),
    ("thread-model", &["posix", "single"]),
    ("tls-size", &["24", "0"]),
    ("trap-func", &[""]),
    ("trap-unreachable", OFF),
    ("unique-section-names", ON),
    ("use-ctors", OFF),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    IDLE.iter()
        .chain(IDLE_WITH_VALUE)
        .chain(FIXED.iter().map(|row| &row.0))
        .chain(&["global-isel", "fast-isel"])
        .copied()
}

/// `None` if the flag is not one of these. `next` takes the next word of the command line.
pub fn check(name: &str, attached: Option<&str>, next: impl FnOnce() -> Option<String>) -> Option<Result<(), String>> {
    let allowed = FIXED.iter().find(|row| row.0 == name).map(|row| row.1);
    if allowed.is_none() && !IDLE_WITH_VALUE.contains(&name) {
        return (IDLE.contains(&name) || IDLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))).then_some(Ok(()));
    }
    let is_switch = allowed == Some(OFF) || allowed == Some(ON);
    let value = attached.map(String::from).or_else(|| if is_switch { Some("true".into()) } else { next() });
    Some(match (allowed, value) {
        (Some([]), _) => Err(format!("-{name} is not supported")),
        (_, None) => Err(format!("-{name} needs a value")),
        (Some(allowed), Some(value)) if !allowed.iter().any(|own| own.eq_ignore_ascii_case(&value)) => {
            Err(format!("-{name}={value} is not supported; tercet works as with -{name}={}", allowed[0]))
        }
        _ => Ok(()),
    })
}
