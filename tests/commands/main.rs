//! The commands among other programs: build systems, shells, terminals and device libraries.

mod cargo;
mod cc;
mod clean_ends;
mod jobserver;
mod link_bitcode;
mod manual;
mod odd_input;
mod real_projects;
mod sandbox;
mod several_inputs;
