//! A code generator for LLVM IR.
