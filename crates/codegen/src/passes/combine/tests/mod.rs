//! Checks the rules and the known bits on every value of a small width.

mod known_bits;
mod model;
mod rules;
