//! Tests of the library's interface.

mod arm64;
mod assemble;
mod fuzz;
mod load;
mod parts;
mod rules;
mod survey;
mod x86_64;
