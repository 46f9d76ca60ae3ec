//! Sorts out the data directives in sections of code. The verifier would take them all for
//! instructions, and guards would miss the ones that are.
//!
//! Numbers that control reaches become instructions. The rest move to `.rodata`, with their labels.

use super::numbers::{Decoded, size_of_numbers};
use super::uses::Uses;
use super::{Ending, Machine, made_for};
use crate::source::{Author, Body, Role, Section, Sections, Statement, error_at, symbols};
use crate::{Error, Mode, Options, Problem};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// `.inst`
    Instructions,
    Numbers,
    /// Strings and the like, which nobody means as instructions.
    Constants,
    /// As code, these are `nop`s or traps.
    Filler,
}

fn kind_of<I: Machine>(statement: &Statement<I>) -> Option<Kind> {
    let directive = statement.directive().filter(|it| it.emits_bytes())?;
    Some(match directive.name.as_str() {
        ".inst" => Kind::Instructions,
        name if size_of_numbers::<I>(name).is_some() => Kind::Numbers,
        ".ascii" | ".asciz" | ".string" | ".float" | ".single" | ".double" | ".tfloat"
        | ".octa" | ".sleb128" | ".uleb128" | ".incbin" => Kind::Constants,
        ".fill" | ".skip" | ".space" | ".zero" => Kind::Filler,
        _ => return None,
    })
}

/// Directives of one kind, one after another, in a section of code.
struct Row {
    statements: Range<usize>,
    kind: Kind,
    /// The first of the labels and directives that lead up to it from earlier bytes.
    lead_in: usize,
    /// How the last instruction before it ends. None if another row has come since.
    reached: Option<Ending>,
}

enum Edit<I> {
    Move,
    Replace(Vec<Statement<I>>),
}

type Edits<I> = Vec<(Range<usize>, Edit<I>)>;

pub fn separate<I: Machine>(
    mut code: Vec<Statement<I>>,
    Options { llvm_mc, mode, .. }: Options,
    is_expanded: bool,
) -> Result<Vec<Statement<I>>, Error> {
    let rows = find_rows(&mut code);
    if rows.is_empty() {
        return Ok(code);
    }
    let text = Text {
        uses: Uses::find(&code),
        code: &code,
    };
    // Whether control reaches a row depends on what the one before it says. So guess high, and
    // disassemble them all at once.
    let mut ending = Ending::Stops;
    let maybe_code = rows.iter().filter(|row| {
        let is_code = text.is_code(row, row.reached.unwrap_or(ending));
        ending = if is_code {
            Ending::RunsOn
        } else {
            Ending::Stops
        };
        is_code && matches!(row.kind, Kind::Instructions | Kind::Numbers)
    });
    let maybe_code: Vec<_> = maybe_code.map(|row| row.statements.clone()).collect();
    let decoded = Decoded::new(&code, &maybe_code, llvm_mc, is_expanded)?;
    let edits = text.plan(&rows, &decoded)?;
    apply(code, edits, mode)
}

/// Also takes the zeros out of alignment in code, since they are no instruction.
fn find_rows<I: Machine>(code: &mut [Statement<I>]) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    let mut sections = Sections::default();
    let mut elsewhere: HashMap<Section, Ending> = HashMap::new();
    let (mut reached, mut lead_in) = (Some(Ending::Stops), 0);
    for (index, statement) in code.iter_mut().enumerate() {
        let is_code = sections.current.is_code;
        if let Some(kind) = kind_of(statement).filter(|_| is_code) {
            match rows.last_mut() {
                Some(row) if row.statements.end == index && row.kind == kind => {
                    row.statements.end += 1
                }
                _ => rows.push(Row {
                    statements: index..index + 1,
                    kind,
                    lead_in,
                    reached: reached.take(),
                }),
            }
            lead_in = index + 1;
            continue;
        }
        match &mut statement.body {
            Body::Instruction(instruction) => reached = Some(instruction.ending()),
            Body::Directive(directive) if directive.role == Role::Section => {
                elsewhere.insert(sections.current.clone(), reached.unwrap_or(Ending::MayStop));
                sections.apply(directive);
                let earlier = elsewhere.get(&sections.current).copied();
                reached = Some(earlier.unwrap_or(match sections.current.is_fragment() {
                    true => Ending::RunsOn,
                    false => Ending::Stops,
                }));
            }
            Body::Directive(directive) if directive.role == Role::Size => {
                // A compiler may end a function with any instruction, before `__builtin_unreachable`.
                if statement.author == Author::Compiler || reached == Some(Ending::MayStop) {
                    reached = Some(Ending::Stops);
                }
                continue;
            }
            Body::Directive(directive) if directive.role == Role::Alignment && is_code => {
                directive.drop_zero_fill();
                continue;
            }
            _ => continue,
        }
        lead_in = index + 1;
    }
    rows
}

struct Text<'a, I> {
    code: &'a [Statement<I>],
    uses: Uses,
}

impl<I: Machine> Text<'_, I> {
    /// The statements that name or align a row, and so must stay with it.
    fn heading(&self, row: &Row) -> Range<usize> {
        let end = row.statements.start;
        let belongs = |&at: &usize| match self.code[at].role() {
            Some(role) => matches!(role, Role::Alignment | Role::Symbol | Role::Annotation),
            None => true,
        };
        let start = (row.lead_in..end).rev().take_while(belongs).last();
        let start = start.unwrap_or(end);
        // A label that comes before the alignment, if another follows, marks the end of something else.
        let aligned = (start..end).find(|&at| self.code[at].role() == Some(Role::Alignment));
        match aligned {
            Some(at) if self.code[at..end].iter().any(Statement::is_label) => at..end,
            _ => start..end,
        }
    }

    fn is_code(&self, row: &Row, reached: Ending) -> bool {
        let (uses, heading) = (&self.uses, self.heading(row));
        let is_named = |set: &HashSet<usize>| heading.clone().any(|at| set.contains(&at));
        let leading = (row.lead_in..row.statements.start).rev();
        let mut labels = leading.take_while(|&at| self.code[at].role() != Some(Role::Size));
        let is_entered = labels.any(|at| uses.code.contains(&at));
        let mut following = self.code[row.statements.end..].iter();
        let next = following.find(|it| !matches!(it.role(), Some(Role::Frame | Role::Annotation)));
        let joins_instructions = next.is_some_and(|it| it.instruction().is_some());
        let has_label = self.code[row.lead_in..row.statements.start]
            .iter()
            .any(Statement::is_label);
        match row.kind {
            Kind::Instructions => true,
            _ if is_named(&uses.objects) => false,
            _ if is_entered || reached == Ending::RunsOn => true,
            _ if has_label && joins_instructions && row.kind != Kind::Constants => true,
            _ => reached == Ending::MayStop && !is_named(&uses.addressed),
        }
    }

    fn plan(&self, rows: &[Row], decoded: &Decoded) -> Result<Edits<I>, Error> {
        let mut edits: Edits<I> = Vec::new();
        let mut ending = Ending::Stops;
        for row in rows {
            let Range { start, end } = row.statements;
            let reached = row.reached.unwrap_or(ending);
            if self.is_code(row, reached) {
                if row.kind == Kind::Constants {
                    return Err(error_at(self.code, start, Problem::DATA_AMONG_CODE));
                }
                let made = decoded.instructions(self.code, start)?;
                let last = made
                    .iter()
                    .flatten()
                    .filter_map(Statement::instruction)
                    .next_back();
                ending = last.map_or(Ending::MayStop, I::ending);
                edits.extend(made.map(|made| (start..end, Edit::Replace(made))));
                continue;
            }
            ending = Ending::Stops;
            self.move_out(row, &mut edits);
        }
        Ok(edits)
    }

    fn move_out(&self, row: &Row, edits: &mut Edits<I>) {
        let heading = self.heading(row);
        let earlier_end = edits.last().map_or(0, |(range, _)| range.end);
        if let Some((range, Edit::Move)) = edits.last_mut()
            && range.end >= heading.start
        {
            range.end = self.end_of_data(range.start, row);
            return;
        }
        if !self.is_prefix_of_code(row) {
            let start = heading.start.max(earlier_end);
            edits.push((start..self.end_of_data(start, row), Edit::Move));
        }
    }

    /// Whether a row has no name, and comes just before the label of some code. It may be read at a
    /// distance from that label, so it is left for the verifier to judge.
    fn is_prefix_of_code(&self, row: &Row) -> bool {
        let next = row.statements.end;
        let mut following = self.code[next..].iter();
        let bytes = following.find(|it| it.instruction().is_some() || !it.lets_code_run_on());
        row.kind != Kind::Constants
            && !self.code[self.heading(row)].iter().any(Statement::is_label)
            && self.code.get(next).is_some_and(Statement::is_label)
            && (self.uses.code.contains(&next)
                || bytes.is_some_and(|it| it.instruction().is_some()))
    }

    /// Where the labels and directives stop that mark the end of the data from `first` through `row`.
    fn end_of_data(&self, first: usize, row: &Row) -> usize {
        let marks_end = |&at: &usize| match &self.code[at].body {
            Body::Label(_) => !self.uses.code.contains(&at),
            Body::Directive(it) if it.role == Role::Size => {
                self.uses.sized.get(&at) >= Some(&first)
            }
            Body::Directive(it) => matches!(it.role, Role::Symbol | Role::Annotation),
            Body::Instruction(_) => false,
        };
        // A `.size` may count the padding after the data.
        let role = |at: usize| self.code[at].role();
        let following = row.statements.end..self.code.len();
        let padded = following.take_while(|at| marks_end(at) || role(*at) == Some(Role::Alignment));
        let size = padded.filter(|&at| role(at) == Some(Role::Size)).last();
        let start = size.unwrap_or(row.statements.end);
        let end = start + (start..self.code.len()).take_while(marks_end).count();
        let mut labels = (start..end).filter(|&at| self.code[at].is_label());
        let first_of_code = match self.code.get(end).map(|it| &it.body) {
            Some(Body::Directive(size)) if size.role == Role::Size => labels.find(|&at| {
                symbols(&size.arguments).any(|name| self.code[at].label() == Some(name))
            }),
            Some(Body::Directive(it)) if it.role != Role::FrameStart && !it.emits_bytes() => None,
            Some(Body::Label(_)) | None => None,
            _ => (labels.clone().rfind(|at| self.uses.global.contains(at))).or(labels.next()),
        };
        first_of_code.unwrap_or(end)
    }
}

fn apply<I: Machine>(
    code: Vec<Statement<I>>,
    edits: Edits<I>,
    mode: Mode,
) -> Result<Vec<Statement<I>>, Error> {
    let mut output = Vec::with_capacity(code.len() + 3 * edits.len());
    let (mut code, mut done) = (code.into_iter(), 0);
    // The data keeps the alignment that any place in the text has.
    let section = mode.section_for_constants();
    let enter = format!(".pushsection {section}; .p2align {}", I::CODE_ALIGNMENT);
    for (range, edit) in edits {
        output.extend(code.by_ref().take(range.start - done));
        let mut old: Vec<_> = code.by_ref().take(range.len()).collect();
        done = range.end;
        match edit {
            Edit::Replace(mut made) => output.append(&mut made),
            Edit::Move => {
                let (location, author) = (old[0].location.clone(), old[0].author);
                output.extend(made_for(&location, author, &enter)?);
                output.append(&mut old);
                output.extend(made_for(&location, author, ".popsection")?);
            }
        }
    }
    output.extend(code);
    Ok(output)
}
