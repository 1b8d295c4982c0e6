//! What the commands need of the operating system: files, signals, other programs, terminals and make's jobserver.
//!
//! Internal to tercet, and dependent on no other crate of it. The library uses none of this.

pub mod diagnostic;
pub mod interrupt;
pub mod jobserver;
pub mod output;
pub mod progress;
pub mod response;
pub mod workshop;
