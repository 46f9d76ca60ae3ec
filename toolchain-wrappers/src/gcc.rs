//! The GCC role.

use crate::request::Request;
use crate::tool::Failure;

pub fn run(_: &Request) -> Result<(), Failure> {
    Err("GCC is not supported yet; use lfi-clang".into())
}
