//! Derives the shortcut's automaton from the allowlist. `src/x86_64/shortcut.rs` says what it is for.
//!
//! A state is made from the states that follow it, and equal ones are shared.

use super::Allowlist;
use super::form::modifier::*;
use super::form::{self, Access, Form, Role, field};
use super::mark::{INSIDE as STOP, NEAR_BRANCH, SHORT_BRANCH, START};
use std::collections::HashMap;

type State = u8;
type Row = [State; 256];

const RSP: u8 = 4;
const MAX_LENGTH: u8 = 15;
const CONFINED: u32 = GS | ADDRESS_SIZE;
/// The commonest prefixes, in the order that assemblers give them.
const PREFIXES: [(u8, u32, &[u32]); 6] = [
    // The byte, its modifier, and what may come before it.
    (0x65, GS, &[0]),
    (0x67, ADDRESS_SIZE, &[GS]),
    (0x66, OPERAND_SIZE, &[0, CONFINED]),
    (0xf3, REP, &[0, CONFINED]),
    (0xf2, REPNE, &[0, CONFINED]),
    (0x2e, CS, &[OPERAND_SIZE]),
];

/// What an instruction has before its opcode.
#[derive(Clone, Copy, Default)]
struct Head {
    modifiers: u32,
    map: usize,
    length: u8,
}

impl Head {
    fn after(self, byte: u8) -> Option<Head> {
        let (mut modifiers, mut map) = (self.modifiers, self.map);
        let may_take_prefix = map == 0 && modifiers & REX == 0;
        match (map, byte) {
            (0, 0x0f) => map = 1,
            // States are few, and only `lea` has a use for an index that is not confined.
            (_, 0x40..=0x4f) if byte & 2 != 0 && modifiers != 0 && modifiers & GS == 0 => {
                return None;
            }
            (_, 0x40..=0x4f) if may_take_prefix && modifiers & CS == 0 => {
                modifiers |= REX | u32::from(byte & 0xf) << REX_SHIFT;
            }
            _ => {
                let fits =
                    |prefix: &&(u8, u32, &[u32])| prefix.0 == byte && prefix.2.contains(&modifiers);
                modifiers |= PREFIXES.iter().find(fits).filter(|_| may_take_prefix)?.1;
            }
        }
        let length = self.length + 1;
        Some(Head {
            modifiers,
            map,
            length,
        })
    }
}

struct Automaton<'a> {
    allowlist: &'a Allowlist,
    frees_loads: bool,
    rows: Vec<Row>,
    states: HashMap<Row, State>,
    /// Saves working out again what follows an operand's shape, by the size of the immediate.
    operands: HashMap<(Operand, u8), State>,
}

/// What is left of an instruction after its ModRM byte, less the immediate.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operand {
    /// A displacement of this size, which may be anything.
    Any(u8),
    /// A SIB byte that may be anything, after this `mod`.
    AnySib(u8),
    /// The SIB byte of `disp(%rsp)`, after this `mod`, and a displacement below 64 KiB.
    Stack(u8),
    /// A displacement from `%rip` that is not negative.
    Ahead,
}

impl Automaton<'_> {
    fn state(&mut self, mut next: impl FnMut(&mut Self, u8) -> State) -> State {
        let row = std::array::from_fn(|byte| next(self, byte as u8));
        *self.states.entry(row).or_insert_with(|| {
            self.rows.push(row);
            State::try_from(self.rows.len() - 1).expect("too many states")
        })
    }

    /// Reads a byte that is `allowed`, and goes on to `next`.
    fn byte(&mut self, allowed: impl Fn(u8) -> bool, next: State) -> State {
        self.state(|_, byte| if allowed(byte) { next } else { STOP })
    }

    fn skip(&mut self, count: u8, next: State) -> State {
        (0..count).fold(next, |next, _| self.byte(|_| true, next))
    }

    fn after_head(&mut self, head: Head, byte: u8) -> State {
        if let Some(head) = head.after(byte) {
            return self.state(|this, byte| this.after_head(head, byte));
        }
        let key = form::opcode_key(form::LEGACY_MAPS + head.map, head.modifiers, byte);
        let allowlist = self.allowlist;
        match allowlist.form_of(key, 0) {
            Some(form) if !form.has_modrm => self.after_modrm(head, form, 0xc0 | byte & 7),
            _ if !allowlist.by_opcode.contains_key(&key) => STOP,
            _ => self.state(|this, modrm| {
                let form = allowlist.form_of(key, modrm);
                form.map_or(STOP, |form| this.after_modrm(head, form, modrm))
            }),
        }
    }

    fn after_modrm(&mut self, head: Head, form: Form, modrm: u8) -> State {
        let has = |modifiers| head.modifiers & modifiers != 0;
        let (mode, reg, rm) = (modrm >> 6, modrm >> 3 & 7, modrm & 7);
        let writes_rsp = (form.written_fields & field::REG != 0 && reg == RSP && !has(R))
            || (form.written_fields & field::RM != 0 && rm == RSP && !has(B));
        // After the head come at most an opcode, a ModRM, a SIB, a displacement and the immediate.
        let longest = head.length + if form.has_modrm { 7 } else { 1 } + form.immediate_size;
        if has(!form.allowed_modifiers)
            || writes_rsp
            || longest > MAX_LENGTH
            || form.state | form.classes != 0
        {
            return STOP;
        }
        match (form.role, form.immediate_size) {
            (Role::Plain | Role::Probe | Role::Adjust | Role::Align | Role::Lea | Role::Xor, _) => {
            }
            // A push of %r11 may be the first half of a return.
            (Role::Stack, _) if !(has(B) && rm == 3 && form.written_fields == 0) => {}
            (Role::Jump | Role::Call, 1) => return SHORT_BRANCH,
            (Role::Jump | Role::Call, 4) => return self.skip(3, NEAR_BRANCH),
            _ => return STOP,
        }
        // A free load is as harmless as an address that is not followed.
        let is_free = self.frees_loads && form.only_loads;
        let access = if is_free { Access::None } else { form.access };
        let operand = match (access, head.modifiers & CONFINED, mode, rm) {
            (Access::None, 0, 0..3, 4) | (Access::Scalar, CONFINED, _, 4) => Operand::AnySib(mode),
            (Access::None, 0, ..) | (Access::Scalar, CONFINED, ..) => {
                Operand::Any(displacement_size(mode, rm))
            }
            // These are too rare to be worth their states.
            _ if form.immediate_size == 2 || has(X) => return STOP,
            (Access::Scalar, 0, _, 4) if !has(B) => Operand::Stack(mode),
            (Access::Scalar, 0, 0, 5) => Operand::Ahead,
            _ => return STOP,
        };
        self.operand(operand, form.immediate_size)
    }

    fn operand(&mut self, operand: Operand, immediate_size: u8) -> State {
        if let Some(state) = self.operands.get(&(operand, immediate_size)) {
            return *state;
        }
        let immediate = self.skip(immediate_size, START);
        let state = match operand {
            Operand::Any(size) => self.skip(size, immediate),
            Operand::AnySib(mode) => self.state(|this, sib| {
                this.operand(
                    Operand::Any(displacement_size(mode, sib & 7)),
                    immediate_size,
                )
            }),
            Operand::Stack(mode) => {
                let upper_half = if mode == 2 { 2 } else { 0 };
                let zeros =
                    (0..upper_half).fold(immediate, |next, _| self.byte(|byte| byte == 0, next));
                let displacement = self.skip(mode, zeros);
                self.byte(|sib| sib == 0x24, displacement)
            }
            Operand::Ahead => {
                let sign = self.byte(|byte| byte < 0x80, immediate);
                self.skip(3, sign)
            }
        };
        self.operands.insert((operand, immediate_size), state);
        state
    }
}

fn displacement_size(mode: u8, base: u8) -> u8 {
    [if base == 5 { 4 } else { 0 }, 1, 4, 0][usize::from(mode)]
}

pub fn table(allowlist: &Allowlist, frees_loads: bool) -> Vec<u8> {
    let mut rows = vec![[STOP; 256]; 4];
    rows[usize::from(SHORT_BRANCH)] = [START; 256];
    rows[usize::from(NEAR_BRANCH)] = [START; 256];
    let mut automaton = Automaton {
        allowlist,
        frees_loads,
        rows,
        states: HashMap::from([([STOP; 256], STOP)]),
        operands: HashMap::new(),
    };
    automaton.rows[usize::from(START)] =
        std::array::from_fn(|byte| automaton.after_head(Head::default(), byte as u8));
    // Only a forecast goes on after a stop. It guesses that an instruction starts there.
    automaton.rows[usize::from(STOP)] = automaton.rows[usize::from(START)];
    automaton.rows.resize(256, [STOP; 256]);
    let by_byte = |byte| automaton.rows.iter().map(move |row: &Row| row[byte]);
    (0..256).flat_map(by_byte).collect()
}
