//! Branch-target identification and return-address signing. Both use only hints, which older processors skip.

use tercet_codegen::Context;
use tercet_ir::Module;

/// The operands of `hint`.
pub const CALL_TARGET: i32 = 34;
pub const JUMP_TARGET: i32 = 36;
pub const STRIP_SIGNATURE: i32 = 7;
const SIGN_WITH_A: i32 = 25;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    A,
    B,
}

impl Key {
    pub fn signing_hint(self) -> i32 {
        SIGN_WITH_A + 2 * self as i32
    }

    pub fn checking_hint(self) -> i32 {
        self.signing_hint() + 4
    }
}

/// Older front ends set a module's flag to 1, and give functions no attribute.
fn is_default(cx: &Context<'_>, flag: &str) -> bool {
    cx.shared.module.flag(flag) == Some(1)
}

pub fn marks_targets(cx: &Context<'_>) -> bool {
    const NAME: &str = "branch-target-enforcement";
    cx.attributes.get(NAME).map_or_else(|| is_default(cx, NAME), |value| value != "false")
}

/// The key that signs the return address, if any does.
pub fn signing_key(cx: &Context<'_>, saves_link: bool) -> Option<Key> {
    let signs = match cx.attributes.get("sign-return-address") {
        Some(scope) => scope == "all" || scope == "non-leaf" && saves_link,
        None => is_default(cx, "sign-return-address") && (saves_link || is_default(cx, "sign-return-address-all")),
    };
    let uses_b = || match cx.attributes.get("sign-return-address-key") {
        Some(key) => key == "b_key",
        None => is_default(cx, "sign-return-address-with-bkey"),
    };
    signs.then(|| if uses_b() { Key::B } else { Key::A })
}

/// Assembly text for the note that tells the linker what all of the module's code is fit for.
pub fn property_note(module: &Module<'_>) -> String {
    let flags = ["branch-target-enforcement", "sign-return-address", "guarded-control-stack"];
    let bits: u32 = (0..).zip(flags).map(|(bit, flag)| u32::from(module.flag(flag).unwrap_or(0) != 0) << bit).sum();
    if bits == 0 {
        return String::new();
    }
    // The sizes of the name and of the contents, and the note's type; then the property's type, size and value.
    format!(
        "\n\t.section\t.note.gnu.property,\"a\",@note\n\t.p2align\t3\n\t.word\t4, 16, 5\n\t.asciz\t\"GNU\"\n\
         \t.word\t0xc0000000, 4, {bits}, 0\n"
    )
}
