//! The verifier. It runs behind both readers, and code that passes it may be compiled without further checks.
//!
//! The readers vouch only for their own tables: spans and indices are in range, and constants form no cycle.
//! Intrinsics' signatures are left to the code generator, and dominance is checked only in reachable code.

mod body;
mod constants;
mod control_flow;
mod dominators;
mod globals;
mod memory;
mod operations;

pub(crate) use body::Verifier;
pub(crate) use globals::verify_module;

/// Returns the error that the rest describes, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::verify::failure(format_args!($($message)+)));
        }
    };
}
use ensure;

#[cold]
#[inline(never)]
fn failure(message: std::fmt::Arguments<'_>) -> crate::Error {
    crate::Error::new(message.to_string())
}
