//! the register allocator and its checker
