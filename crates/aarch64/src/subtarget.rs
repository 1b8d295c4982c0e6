//! What the processor, the features and a function's attributes ask for, and the refusal of what cannot be given.

use tercet_codegen::{Context, FramePointer, Settings, Translator, unsupported};
use tercet_ir::{FunctionAttributes, FunctionFlags, Module, Op, Result};

pub use crate::features::Features;

impl Features {
    /// Those of the function in hand.
    pub fn of(cx: &Context<'_>) -> Self {
        Self::from_bits_retain(cx.subtarget().features())
    }

    /// Those of the function that is being translated.
    pub fn in_translation(t: &Translator<'_>) -> Self {
        Self::from_bits_retain(t.features())
    }

    /// A function's own processor replaces that of `-mcpu`, and `-mattr` has the last word. Front ends of other
    /// versions name features that no longer exist, so an attribute may hold unknown ones.
    pub fn chosen(attributes: Option<&FunctionAttributes<'_>>, settings: &Settings) -> Result<Self> {
        let own = |key| attributes.and_then(|attributes| attributes.get(key));
        let switches = own("target-features").into_iter().flat_map(|list| list.split(','));
        let processor = Self::of_processor(own("target-cpu").unwrap_or(&settings.cpu))?;
        Ok(switches.chain(settings.features.iter().map(String::as_str)).fold(processor, Self::switched))
    }
}

/// Features whose presence or absence would change the code's meaning.
fn check_feature(feature: &str) -> Result<()> {
    let changes_meaning =
        matches!(feature, "-fp-armv8" | "-neon" | "+strict-align" | "+execute-only" | "+tagged-globals")
            || ["+call-saved-x", "+harden-sls", "+reserve-lr"].iter().any(|prefix| feature.starts_with(prefix));
    if changes_meaning { unsupported(format_args!("the target feature {feature:?}")) } else { Ok(()) }
}

pub fn check_module(module: &Module<'_>, settings: &Settings) -> Result<()> {
    settings
        .features
        .iter()
        .try_for_each(|feature| Features::check_name(feature).and_then(|()| check_feature(feature)))?;
    // LLVM's number for the small code model is 1.
    if module.flag("Code Model").is_some_and(|model| model > 1) {
        return unsupported("a code model other than the small one");
    }
    // Functions would lack the marks that other modules check.
    if module.flag("kcfi").is_some_and(|value| value != 0) {
        return unsupported("the module flag kcfi");
    }
    // It stands on calls, whose groups of attributes are in this list too.
    if module.function_attributes.iter().any(|group| group.get("trap-func-name").is_some()) {
        return unsupported("the attribute \"trap-func-name\"");
    }
    // Front ends give the offset along with a guard in a system register.
    if module.flag("stack-protector-guard-offset").is_some() {
        return unsupported("a stack protector's guard elsewhere than in __stack_chk_guard");
    }
    Ok(())
}

/// Whether the code may end up in a shared library.
pub fn is_library(module: &Module<'_>, settings: &Settings) -> bool {
    settings.pic && module.flag("PIE Level").is_none_or(|level| level == 0)
}

pub fn check_function(cx: &Context<'_>) -> Result<()> {
    const REFUSED: [(FunctionFlags, &str); 3] = [
        (FunctionFlags::SHADOWCALLSTACK, "shadowcallstack"),
        (FunctionFlags::SAFESTACK, "safestack"),
        (FunctionFlags::SPECULATIVE_LOAD_HARDENING, "speculative_load_hardening"),
    ];
    let attributes = cx.attributes;
    if let Some((_, name)) = REFUSED.iter().find(|(flag, _)| attributes.flags.contains(*flag)) {
        return unsupported(format_args!("the attribute {name}"));
    }
    let has_alloca = || cx.body.insts.iter().any(|inst| matches!(inst.op, Op::Alloca { .. }));
    if attributes.flags.contains(FunctionFlags::SANITIZE_MEMTAG) && has_alloca() {
        return unsupported("the attribute sanitize_memtag");
    }
    if cx.shared.module.global(cx.id).function().is_some_and(|header| header.has_gc) {
        return unsupported("a function with a garbage collector");
    }
    for (key, value) in &attributes.strings {
        let refused = match &**key {
            "branch-protection-pauth-lr" | "patchable-function-entry" | "patchable-function-prefix" => {
                !matches!(&**value, "false" | "none" | "0")
            }
            "split-stack" | "ptrauth-returns" | "ptrauth-indirect-gotos" | "function-instrument" | "fentry-call" => {
                true
            }
            "probe-stack" => value != "inline-asm",
            "instrument-function-entry" | "instrument-function-entry-inlined" | "zero-call-used-regs" => {
                value != "skip"
            }
            _ => key.starts_with("aarch64_") && key != "aarch64_pstate_sm_compatible",
        };
        if refused {
            return unsupported(format_args!("the attribute {key:?}"));
        }
    }
    attributes.get("target-features").into_iter().flat_map(|list| list.split(',')).try_for_each(check_feature)
}

/// The general registers that `+reserve-xN` keeps from the allocator.
pub fn reserved_registers(cx: &Context<'_>) -> u64 {
    let own = cx
        .attributes
        .get("target-features")
        .filter(|list| list.contains("+reserve-x"))
        .into_iter()
        .flat_map(|list| list.split(','));
    let features = own.chain(cx.shared.settings.features.iter().map(String::as_str));
    let numbers = features.filter_map(|feature| feature.strip_prefix("+reserve-x")?.parse::<u32>().ok());
    numbers.filter(|&number| number < 31).fold(0, |set, number| set | 1 << number)
}

/// Whether x29 points at a frame record, and whether it is kept from the allocator in any case.
pub fn frame_pointer_use(cx: &Context<'_>) -> (bool, bool) {
    let (policy, reserved) = match cx.attributes.get("frame-pointer") {
        Some("all") => (FramePointer::All, true),
        Some("non-leaf") => (FramePointer::NonLeaf, true),
        Some("non-leaf-no-reserve") => (FramePointer::NonLeaf, false),
        Some("reserved") => (FramePointer::None, true),
        Some(_) => (FramePointer::None, false),
        None => (cx.shared.settings.frame_pointer, cx.shared.settings.frame_pointer != FramePointer::None),
    };
    let frame = &cx.f.frame;
    let kept = policy == FramePointer::All
        || policy == FramePointer::NonLeaf && frame.has_calls
        || frame.has_dynamic_size
        || frame.address_taken;
    (kept, kept || reserved)
}
