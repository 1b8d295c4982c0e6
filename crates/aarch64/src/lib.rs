//! the AArch64 target
