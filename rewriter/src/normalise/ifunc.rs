//! Replaces each indirect function, which needs a relocation at run time, by a jump through a word
//! that a constructor fills.

use super::{Machine, constructor, made_for};
use crate::Error;
use crate::source::{Author, Body, Directive, Statement};
use std::collections::HashMap;

pub fn replace<I: Machine>(mut code: Vec<Statement<I>>) -> Result<Vec<Statement<I>>, Error> {
    let directives = code.iter().filter_map(Statement::directive);
    let names = directives.filter_map(Directive::indirect_function_name);
    let numbers: HashMap<String, usize> = names.map(str::to_owned).zip(0..).collect();
    if numbers.is_empty() {
        return Ok(code);
    }

    let mut added = Vec::new();
    for statement in &mut code {
        // What has the function's name is really its resolver.
        let (name, defines) = match &statement.body {
            Body::Label(name) => (Some(name.as_str()), true),
            Body::Directive(it) if it.assigns() => (it.argument(0), true),
            Body::Directive(it) if it.name == ".size" => (it.argument(0), false),
            Body::Directive(it) => (it.indirect_function_name(), false),
            Body::Instruction(_) => continue,
        };
        let Some((name, number)) = name.and_then(|name| numbers.get_key_value(name)) else {
            continue;
        };
        let resolver = format!(".Llfi_resolver{number}");
        match &mut statement.body {
            Body::Directive(it) if it.name == ".type" => {
                it.arguments = format!("{resolver}, @function").into();
            }
            Body::Directive(it) if it.name == ".size" => {
                it.arguments = format!("{resolver}, 0").into();
            }
            Body::Directive(it) => it.arguments.replace_range(..name.len(), &resolver),
            body => *body = Body::Label(resolver.clone()),
        }
        if defines {
            let assembly = stub::<I>(name, *number, &resolver);
            added.extend(made_for(&statement.location, Author::Compiler, &assembly)?);
        }
    }
    code.append(&mut added);
    Ok(code)
}

fn stub<I: Machine>(name: &str, number: usize, resolver: &str) -> String {
    let slot = format!(".Llfi_slot{number}");
    let jump = I::JUMP_THROUGH_SLOT.replace("{slot}", &slot);
    let fill = I::FILL_SLOT.replace("{slot}", &slot);
    let fill = fill.replace("{resolver}", resolver);
    format!(
        ".bss; .p2align 3; {slot}: .zero 8
        .text; .p2align 4; .type {name}, @function; {name}: {jump}
        .size {name}, . - {name}\n"
    ) + &constructor(&format!(".Llfi_resolve{number}"), 1, &fill)
}
