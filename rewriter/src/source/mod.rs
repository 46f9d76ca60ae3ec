//! GNU assembly as typed statements. Each architecture supplies the type of its instructions.

mod directive;
mod expansion;
mod expression;
mod lexer;
mod printer;
mod sections;

pub use directive::{Directive, Role};
pub use expansion::parse_expanded;
pub use expression::{Expression, lower_case, operands, split_operands, symbols, unquoted};
pub use lexer::Dialect;
pub use printer::Printer;
pub use sections::{Section, Sections};

use crate::flow::is_local;
use crate::{Error, Problem};
use lexer::{Lexer, Piece};
use std::borrow::Cow;
use std::collections::HashSet;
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

    pub fn label(&self) -> Option<&str> {
        match &self.body {
            Body::Label(name) => Some(name),
            _ => None,
        }
    }

    pub fn is_label(&self) -> bool {
        self.label().is_some()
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
    parse_pieces(pieces_of(&decode(bytes), file_name, I::DIALECT))
}

/// Comments may be in any encoding: old files have Latin-1 names, and Clang copies paths there.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is several times as fast.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

#[expect(clippy::ptr_arg, reason = "the text is owned only if it was damaged")]
fn pieces_of<'a>(
    text: &'a Cow<str>,
    file_name: &str,
    dialect: Dialect,
) -> impl Iterator<Item = Piece<'a>> + use<'a> {
    let is_damaged = matches!(text, Cow::Owned(_));
    let has_zeros = text.contains('\0');
    Lexer::new(text, file_name, dialect).map(move |mut piece| {
        if is_damaged && piece.text.contains(char::REPLACEMENT_CHARACTER) {
            piece.problem = Some(Problem::NotUtf8);
        } else if has_zeros && unquoted(&piece.text).any(|(_, byte)| byte == 0) {
            // llvm-mc takes it for a space, and so would read other operands than we do.
            piece.problem = Some(Problem::Syntax("this holds a zero byte".into()));
        } else if !piece.text.is_ascii() {
            piece.text = expression::quote_wide_symbols(&piece.text).into();
        }
        piece
    })
}

/// Whether this, in a section of debug information, can be copied unread.
fn is_plain_data(piece: &Piece) -> bool {
    let (name, rest) = expression::split_symbol(&piece.text);
    piece.problem.is_none()
        && match name {
            ".byte" | ".short" | ".hword" | ".value" | ".2byte" | ".long" | ".word" | ".4byte"
            | ".quad" | ".xword" | ".8byte" | ".uleb128" | ".sleb128" | ".ascii" | ".asciz"
            | ".string" => true,
            _ => name.starts_with(".L") && rest == ":",
        }
}

fn parse_pieces<'a, I: Syntax>(
    pieces: impl Iterator<Item = Piece<'a>>,
) -> Result<Vec<Statement<I>>, Error> {
    let mut pieces = pieces.peekable();
    let mut statements = Vec::new();
    let mut sections = Sections::default();
    while let Some(piece) = pieces.next() {
        // Debug information can be most of a file, and bears on no guard.
        let is_copied = sections.current.is_debug_information() && is_plain_data(&piece);
        let mut add = |body| {
            if let Body::Directive(
                it @ Directive {
                    role: Role::Section,
                    ..
                },
            ) = &body
            {
                sections.apply(it);
            }
            statements.push(Statement {
                body,
                location: piece.location.clone(),
                author: piece.author,
            })
        };
        if is_copied {
            let mut lines = piece.text.to_string();
            while let Some(next) = pieces.next_if(is_plain_data) {
                lines.extend(["\n", &next.text]);
            }
            add(Body::Directive(Directive::verbatim(lines)));
        } else if let Some(problem) = piece
            .problem
            .or_else(|| parse_piece(&piece.text, add).err())
        {
            return Err(error_after(
                &statements,
                &piece.location,
                &piece.text,
                problem,
            ));
        }
    }

    settle_checksums(&mut statements);
    if !is_from_a_compiler(&statements) {
        for statement in &mut statements {
            statement.author = Author::Person;
        }
    }
    Ok(statements)
}

/// An object has a checksum for every source file or for none. Clang's output may have only some,
/// and llvm-mc would warn.
fn settle_checksums<I>(statements: &mut [Statement<I>]) {
    let mut files: Vec<_> = (statements.iter_mut())
        .filter_map(|statement| match &mut statement.body {
            Body::Directive(it) if it.name == ".file" && !it.arguments.starts_with('"') => Some(it),
            _ => None,
        })
        .collect();
    if files.iter().any(|file| file.has_checksum()) {
        // Zero means unknown. To drop the others could make two entries alike, and lose one.
        let lacking = files.iter_mut().filter(|file| !file.has_checksum());
        lacking.for_each(|file| file.arguments += " md5 0x0");
    }
}

/// GCC counts only where `-frecord-gcc-switches` shows `-fno-ipa-ra`. By default it keeps values
/// across calls in registers that the calling convention does not preserve.
fn is_from_a_compiler<I>(statements: &[Statement<I>]) -> bool {
    let directives = || statements.iter().filter_map(Statement::directive);
    let starts_record =
        |it: &Directive| it.role == Role::Section && it.argument(0) == Some(".GCC.command.line");
    // GCC cuts a long string into pieces.
    let pieces = directives()
        .skip_while(|it| !starts_record(it))
        .skip(1)
        .take_while(|it| it.emits_bytes());
    let record: String = pieces.map(|it| it.arguments.trim_matches('"')).collect();
    record.contains(" -fno-ipa-ra")
        || directives().any(|it| it.name == ".ident" && it.arguments.contains("clang version"))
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

/// Describes a problem with the statement at `index`.
pub fn error_at<I: Display>(code: &[Statement<I>], index: usize, problem: Problem) -> Error {
    let text = match &code[index].body {
        Body::Label(name) => name.clone(),
        Body::Directive(directive) => directive.to_string(),
        Body::Instruction(instruction) => instruction.to_string(),
    };
    error_after(&code[..index], &code[index].location, &text, problem)
}

/// The function that the last of these statements is in. People often give no `.type`.
fn function_at_end<I>(statements: &[Statement<I>]) -> Option<&str> {
    let directives = statements.iter().filter_map(Statement::directive);
    let declared: HashSet<&str> = directives
        .filter(|it| matches!(it.role, Role::FunctionType | Role::Symbol))
        .flat_map(|it| symbols(&it.arguments))
        .collect();
    let ends_function = |it: &Statement<I>| it.role() == Some(Role::Size);
    let labels = statements.iter().rev().take_while(|it| !ends_function(it));
    let mut names = (labels.filter_map(Statement::label)).filter(|name| !is_local(name));
    (names.clone().find(|name| declared.contains(name))).or(names.next())
}

/// Describes a problem with `statement`, which follows `earlier`.
fn error_after<I>(
    earlier: &[Statement<I>],
    location: &Location,
    statement: &str,
    problem: Problem,
) -> Error {
    let backwards = || earlier.iter().rev().filter_map(Statement::directive);
    let function = function_at_end(earlier);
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
