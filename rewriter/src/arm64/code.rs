//! What every pass uses to write its output.

use super::effects::set_of;
use super::syntax::*;
use crate::flow::{Live, Registers};
use crate::source::{Author, Body, Directive, Expression, Location, Statement};

pub type Code = Vec<Statement<Instruction>>;

/// Makes an instruction whose operands are anything that converts to an `Operand`.
macro_rules! make {
    ($mnemonic:expr $(, $operand:expr)*) => {
        Instruction::new($mnemonic, vec![$($operand.into()),*])
    };
}
pub(super) use make;

/// The guard: the address in the slot for the offset in `pointer`.
pub fn guard(address: Gpr, pointer: Gpr) -> Instruction {
    make!("add", address.x(), BASE.x(), pointer.w(), Shift::Uxtw.by(0))
}

/// The largest constant that one `add` or `sub` takes without a shift.
pub const LONGEST_STEP: i64 = 4095;

pub fn add_constant(sum: Register, source: Gpr, constant: i64) -> Instruction {
    let mnemonic = if constant < 0 { "sub" } else { "add" };
    make!(mnemonic, sum, source.sized(sum.wide), constant.abs())
}

/// `:name:symbol`
pub fn relocation(name: &str, symbol: impl std::fmt::Display) -> Operand {
    Operand::Immediate(Expression::new(&format!(":{name}:{symbol}")))
}

/// The words of the thread block.
#[derive(Clone, Copy)]
pub enum Word {
    Entry,
    ThreadPointer,
    /// `x30`, during a runtime call.
    Link,
    /// A live register, while one instruction's guard borrows it.
    Borrowed,
    /// The program's own value of the reserved register at this position.
    Virtual(usize),
    /// A live register, while it stands in for the reserved register at this position.
    Displaced(usize),
}

impl From<Word> for Operand {
    fn from(word: Word) -> Operand {
        let number = match word {
            Word::Entry => 0,
            Word::ThreadPointer => 1,
            Word::Link => 2,
            Word::Borrowed => 3,
            Word::Virtual(position) => 4 + 2 * position as i64,
            Word::Displaced(position) => 5 + 2 * position as i64,
        };
        Memory::at(THREAD, 8 * number).into()
    }
}

/// The registers that a guard may borrow. The ones that a backtrace needs come last.
pub fn borrowable(busy: Registers) -> impl Iterator<Item = Gpr> {
    let all = (0..=17).rev().chain(19..FRAME.0).map(Gpr);
    all.filter(move |gpr| !gpr.is_reserved() && !gpr.is_in(busy))
}

/// A register for the address of `instruction`, or for one of its sources. It may be one that the
/// address is made from.
pub fn spare_register(instruction: &Instruction, live: Live) -> Option<Gpr> {
    let (read, written) = (set_of(instruction.read()), set_of(instruction.written()));
    let operands = set_of(
        instruction
            .operands
            .iter()
            .filter_map(|it| Some(it.register()?.gpr)),
    );
    // Of the accesses that have several register operands, some must keep their address apart.
    let own = match instruction.access() {
        Some((shape, _)) if shape.takes_an_index() => written,
        _ => written & !read,
    };
    let dead = borrowable(operands | live.after);
    borrowable(!own).chain(dead).next()
}

/// Removes the statements that are marked.
pub fn drop_marked(code: &mut Code, marks: Vec<bool>) {
    let mut marks = marks.into_iter();
    code.retain(|_| marks.next() == Some(false));
}

/// Collects statements. New ones take their place in the source from the one that they replace.
pub struct Output {
    code: Code,
    location: Location,
    author: Author,
}

impl Output {
    /// Returns what `replace` writes for each statement, which it gets with its index.
    pub fn rebuild(
        code: Code,
        mut replace: impl FnMut(&mut Output, usize, Body<Instruction>),
    ) -> Code {
        let Some(first) = code.first() else {
            return code;
        };
        let mut output = Output {
            code: Vec::with_capacity(code.len() + code.len() / 8),
            location: first.location.clone(),
            author: first.author,
        };
        for (index, statement) in code.into_iter().enumerate() {
            (output.location, output.author) = (statement.location, statement.author);
            replace(&mut output, index, statement.body);
        }
        output.code
    }

    /// The same for instructions alone. Other statements stay as they are.
    pub fn rebuild_instructions(
        code: Code,
        mut replace: impl FnMut(&mut Output, usize, Instruction),
    ) -> Code {
        Output::rebuild(code, |output, index, body| match body {
            Body::Instruction(instruction) => replace(output, index, instruction),
            other => output.keep(other),
        })
    }

    pub fn keep(&mut self, body: Body<Instruction>) {
        self.code.push(Statement {
            body,
            location: self.location.clone(),
            author: self.author,
        });
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.keep(Body::Instruction(instruction));
    }

    pub fn extend(&mut self, instructions: impl IntoIterator<Item = Instruction>) {
        instructions.into_iter().for_each(|it| self.push(it));
    }

    pub fn directive(&mut self, name: &str, arguments: &str) {
        let directive = Directive::new(name, arguments).expect("ours need no expansion");
        self.keep(Body::Directive(directive));
    }

    /// Lets `emit` use a register that holds nothing from before `instruction`, which it replaces.
    pub fn with_scratch(
        &mut self,
        instruction: Instruction,
        live: Live,
        emit: impl FnOnce(&mut Output, Instruction, Gpr),
    ) {
        if let Some(spare) = spare_register(&instruction, live) {
            return emit(self, instruction, spare);
        }
        let mut unnamed = borrowable(set_of(instruction.gprs()));
        let borrowed = unnamed.next().expect("`refusals` limits the operands");
        self.push(make!("str", borrowed.x(), Word::Borrowed));
        emit(self, instruction, borrowed);
        self.push(make!("ldr", borrowed.x(), Word::Borrowed));
    }

    /// Branches as `branch` does, at any distance, and runs `on_both_paths` after the test.
    pub fn branch_around(
        &mut self,
        mut branch: Instruction,
        label: String,
        on_both_paths: &[Instruction],
    ) {
        let target = branch.operands.pop();
        branch.mnemonic = opposite_branch(&branch.mnemonic).expect("`refusals` checks conditions");
        branch
            .operands
            .push(Operand::Target(Expression::new(&label)));
        self.push(branch);
        self.extend(on_both_paths.to_vec());
        self.push(Instruction::new("b", target.into_iter().collect()));
        self.keep(Body::Label(label));
        self.extend(on_both_paths.to_vec());
    }
}
