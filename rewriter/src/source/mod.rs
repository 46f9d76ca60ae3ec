//! GNU assembly as typed statements. Each architecture supplies the type of its instructions.

mod directive;
mod expression;
mod lexer;
mod printer;
mod sections;

pub use directive::{Directive, Role};
pub use expression::{Expression, lower_case, operands, split_operands, unquoted};
pub use lexer::Dialect;
pub use printer::Printer;
pub use sections::{Section, Sections};

use crate::{Error, Problem};
use std::borrow::Cow;
use std::fmt::Display;
use std::rc::Rc;

pub trait Syntax: Display + Sized {
    const DIALECT: Dialect;
    fn parse(text: &str) -> Result<Self, Problem>;
}

#[derive(Clone, Debug)]
pub struct Location {
    /// A thin pointer, since every statement has one.
    pub file: Rc<String>,
    pub line: u32,
}

impl Location {
    pub fn new(file: &str, line: u32) -> Self {
        let file = Rc::new(file.into());
        Location { file, line }
    }
}

/// Compilers keep to the calling convention. People may pass anything in any register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Compiler,
    Person,
}

pub enum Body<I> {
    Label(String),
    Directive(Directive),
    Instruction(I),
}

pub struct Statement<I> {
    pub body: Body<I>,
    pub location: Location,
    pub author: Author,
}

impl<I> Statement<I> {
    pub fn directive(&self) -> Option<&Directive> {
        match &self.body {
            Body::Directive(directive) => Some(directive),
            _ => None,
        }
    }

    pub fn instruction(&self) -> Option<&I> {
        match &self.body {
            Body::Instruction(instruction) => Some(instruction),
            _ => None,
        }
    }

    /// Whether the instructions on either side of this label or directive surely follow each other.
    pub fn lets_code_run_on(&self) -> bool {
        use Role::*;
        matches!(
            self.role(),
            None | Some(Frame | Symbol | Annotation | Alignment)
        )
    }

    pub fn role(&self) -> Option<Role> {
        self.directive().map(|directive| directive.role)
    }
}

pub fn parse<I: Syntax>(bytes: &[u8], file_name: &str) -> Result<Vec<Statement<I>>, Error> {
    // Comments may be in any encoding: old files have Latin-1 names, and Clang copies paths there.
    let text = String::from_utf8_lossy(bytes);
    let is_damaged =
        |piece: &str| matches!(text, Cow::Owned(_)) && piece.contains(char::REPLACEMENT_CHARACTER);

    let mut statements = Vec::new();
    for piece in lexer::Lexer::new(&text, file_name, I::DIALECT) {
        let add = |body| {
            statements.push(Statement {
                body,
                location: piece.location.clone(),
                author: piece.author,
            })
        };
        let outcome = match piece.unterminated {
            _ if is_damaged(&piece.text) => Err(Problem::NotUtf8),
            Some(what) => Err(Problem::Syntax(format!("{what} is never closed"))),
            None => parse_piece(&piece.text, add),
        };
        outcome
            .map_err(|problem| error_after(&statements, &piece.location, &piece.text, problem))?;
    }

    let mut directives = statements.iter().filter_map(Statement::directive);
    if !directives.any(Directive::names_a_compiler) {
        for statement in &mut statements {
            statement.author = Author::Person;
        }
    }
    Ok(statements)
}

/// Parses any labels, then the directive or instruction that follows them.
fn parse_piece<I: Syntax>(mut text: &str, mut add: impl FnMut(Body<I>)) -> Result<(), Problem> {
    while !text.is_empty() {
        let (name, rest) = expression::split_symbol(text);
        let rest = rest.trim_start();
        if let Some(rest) = rest.strip_prefix(':').filter(|_| !name.is_empty()) {
            add(Body::Label(name.to_owned()));
            text = rest.trim_start();
            continue;
        }
        add(if let Some(value) = rest.strip_prefix('=') {
            Body::Directive(Directive::new(
                ".set",
                &format!("{name}, {}", value.trim()),
            )?)
        } else if name.starts_with('.') {
            Body::Directive(Directive::new(name, rest)?)
        } else {
            Body::Instruction(I::parse(text)?)
        });
        break;
    }
    Ok(())
}

/// Describes a problem with `statement`, which follows `earlier`.
pub fn error_after<I>(
    earlier: &[Statement<I>],
    location: &Location,
    statement: &str,
    problem: Problem,
) -> Error {
    let backwards = || earlier.iter().rev().filter_map(Statement::directive);
    let function = backwards()
        .find(|directive| matches!(directive.role, Role::FunctionType | Role::Size))
        .and_then(Directive::function_name);
    let source = backwards()
        .find_map(Directive::source_line)
        .and_then(|(number, line)| {
            let file = backwards().find_map(|directive| directive.file_name(Some(number)))?;
            Some(format!("{file}:{line}"))
        })
        .or_else(|| backwards().find_map(|directive| directive.file_name(None).map(Into::into)));
    Error {
        file: location.file.to_string(),
        line: location.line,
        context: match (function, source) {
            (Some(function), Some(source)) => Some(format!("{function} ({source})")),
            (function, source) => function.map(Into::into).or(source),
        },
        statement: statement.to_owned(),
        problem,
    }
}
