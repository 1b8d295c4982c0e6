//! The target's own passes. They find what ptxas cannot recover from the text.

pub mod address_spaces;
pub mod disjoint_terms;
pub mod vectorize;
