//! Tests of the library's interface.

mod arm64;
mod assemble;
mod c_interface;
mod load;
mod parts;
mod rules;
mod survey;
mod unusable;
mod x86_64;
