//! the AArch64 instruction table
