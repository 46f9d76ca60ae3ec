//! Compiles the tables that `src/arm64/allowlist/README.md` describes.

#[path = "../../src/arm64/form.rs"]
mod form;
mod pattern;
#[path = "../../src/arm64/registers.rs"]
mod registers;
mod shortcut;

use crate::class_named;
use crate::{Pool, Result, read_table, unknown, write};
use form::{BLOCK_BITS, Encoding, Form, Role, SLOT_BITS, Shortcut, field, overlap, state};
use pattern::{Letters, Pattern, narrow};
use std::collections::HashMap;
use std::ops::Range;

const TABLES: [&str; 8] = [
    "integer", "control", "memory", "float", "vector", "scalar", "crypto", "refused",
];

/// What a group's line, and then a row's, have said so far.
#[derive(Clone, Default)]
struct Row {
    words: Vec<Pattern>,
    letters: Letters,
    form: Form,
    has_base: bool,
}

impl Row {
    fn parse_fields(fields: &str) -> Result<Self> {
        let (mut row, mut fixed) = (Self::default(), Pattern::default());
        let mut position = 32_u32;
        let mut take = |count| {
            position = position.checked_sub(count).ok_or("more than 32 bits")?;
            Ok::<_, String>(position)
        };
        for word in fields.split_whitespace() {
            let count = |prefix| word.strip_prefix(prefix)?.parse::<u32>().ok();
            if let Some(count) = count("imm") {
                take(count)?;
            } else if let Some(count) = count("offset") {
                row.form.offset = ((32 - take(count)? - count) as u8, count as u8);
            } else if word.chars().all(|digit| "01.".contains(digit)) {
                for digit in word.chars() {
                    let position = take(1)?;
                    if digit != '.' {
                        fixed = fixed.with_bit(position, digit == '1');
                    }
                }
            } else if word.chars().all(|letter| word.starts_with(letter)) {
                for letter in word.chars() {
                    row.letters.entry(letter).or_default().push(take(1)?);
                }
            } else {
                let position = take(5)?;
                let (word, letter) = word.split_once('=').unwrap_or((word, ""));
                let bits = || (position..position + 5).rev().collect();
                row.letters
                    .extend(letter.chars().map(|letter| (letter, bits())));
                row.add_register(word, position)?;
                if word.ends_with("-pair") {
                    fixed = fixed.with_bit(position, false);
                }
            }
        }
        if position != 0 {
            return Err("fewer than 32 bits".into());
        }
        row.words = vec![fixed];
        Ok(row)
    }

    fn add_register(&mut self, kind: &str, position: u32) -> Result<()> {
        let index = field::ALL.iter().position(|field| *field == position);
        let index = index.ok_or(format!("no register field starts at bit {position}"))?;
        (self.form.names[index], self.form.writes[index]) = match kind {
            "in" => (1, 0),
            "out" | "out|sp" => (1, 1),
            "in-pair" => (3, 0),
            "out-pair" => (3, 3),
            "vec" => (0, 0),
            "base" if position == field::RN => (0, 0),
            _ => return unknown(kind),
        };
        self.form.writes_sp |= kind == "out|sp";
        self.has_base |= kind == "base";
        if kind == "vec" {
            self.form.state |= state::VECTOR;
        }
        Ok(())
    }

    fn apply(&mut self, notes: &str, definitions: &HashMap<String, String>) -> Result<()> {
        for note in notes.split_whitespace() {
            if let Some(notes) = definitions.get(note) {
                self.apply(notes, definitions)?;
            } else if note.contains('=') {
                self.words = narrow(self.words.clone(), note, &self.letters)?;
            } else {
                apply_note(&mut self.form, note)?;
            }
        }
        Ok(())
    }
}

fn apply_note(form: &mut Form, note: &str) -> Result<()> {
    let [rt, _, rt2, _] = form.names.map(|count| u8::from(count != 0));
    match note {
        "writeback" => form.overlaps |= (rt * overlap::BASE_RT) | (rt2 * overlap::BASE_RT2),
        "load" => form.only_loads = true,
        "load-pair" => form.overlaps |= overlap::RT_RT2,
        "status" => form.overlaps |= overlap::RS_RT | (rt2 * overlap::RS_RT2) | overlap::BASE_RS,
        "fp-control" => form.state |= state::FP_CONTROL,
        _ => match class_named(note) {
            Some(class) => form.classes |= class,
            None if form.role == Role::Plain => form.role = role(note)?,
            None => return unknown(note),
        },
    }
    Ok(())
}

fn role(note: &str) -> Result<Role> {
    Ok(match note {
        "guard" => Role::Guard,
        "adjust" => Role::Adjust,
        "near-address" => Role::NearAddress,
        "page-address" => Role::PageAddress,
        "access" => Role::Access,
        "probe" => Role::Probe,
        "indexed" => Role::Indexed,
        "zero-block" => Role::ZeroBlock,
        "jump" => Role::Jump,
        "call" => Role::Call,
        "indirect-jump" => Role::IndirectJump,
        "indirect-call" => Role::IndirectCall,
        "unconfined" => Role::Unconfined,
        "scalable" => Role::Scalable,
        _ => return unknown(note),
    })
}

#[derive(Default)]
struct Allowlist {
    definitions: HashMap<String, String>,
    group: Row,
    encodings: Vec<(Pattern, Form)>,
}

impl Allowlist {
    fn add_line(&mut self, line: &str) -> Result<()> {
        if let Some(definition) = line.strip_prefix("let ") {
            let (name, notes) = definition.split_once(' ').ok_or("nothing is defined")?;
            self.definitions.insert(name.into(), notes.into());
            return Ok(());
        }
        let (start, notes) = line.split_once(':').unwrap_or((line, ""));
        if line.starts_with(' ') {
            let mut row = self.group.clone();
            row.apply(notes, &self.definitions)?;
            self.add_row(&row)
        } else {
            self.group = Row::parse_fields(start)?;
            self.group.apply(notes, &self.definitions)
        }
    }

    fn add_row(&mut self, row: &Row) -> Result<()> {
        let role = row.form.role;
        let is_access = matches!(role, Role::Access | Role::Probe | Role::Indexed);
        if row.has_base != (is_access || row.form.only_loads)
            || (row.form.offset.1 != 0) != matches!(role, Role::Jump | Role::Call)
        {
            return Err("the role does not suit the fields".into());
        }
        if row.words.is_empty() {
            return Err("no word meets the conditions".into());
        }
        for words in &row.words {
            if (self.encodings.iter()).any(|(earlier, _)| earlier.intersection(*words).is_some()) {
                return Err("an earlier row has this encoding".into());
            }
            self.encodings.push((*words, row.form));
        }
        Ok(())
    }
}

/// For each block, and each slot in it, the encodings that a word there can have.
type Candidates = Vec<Vec<Vec<(Pattern, Form)>>>;

/// The decoder's tables. A slot says where its candidates start.
fn write_decoder(candidates: &Candidates) {
    let mut encodings = vec![None];
    let mut starts = HashMap::from([(Vec::new(), 0)]);
    let mut start_of = |list: &Vec<(Pattern, Form)>| {
        *starts.entry(list.clone()).or_insert_with(|| {
            let start = u16::try_from(encodings.len()).expect("too many table entries");
            let encoding = |&(Pattern { mask, value }, form)| Some(Encoding { mask, value, form });
            encodings.extend(list.iter().map(encoding).chain([None]));
            start
        })
    };
    let mut slots = Pool::starting_with(vec![0; 1 << SLOT_BITS.len()]);
    let blocks: Vec<_> = (candidates.iter())
        .map(|block| slots.number(block.iter().map(&mut start_of).collect()))
        .collect();
    let slots = slots.values;
    let rust = format!(
        "static BLOCKS: [u16; {}] = {blocks:?};\n\
         static SLOTS: [[u16; {}]; {}] = {slots:?};\n\
         static ENCODINGS: [Option<Encoding>; {}] = {};\n",
        blocks.len(),
        slots[0].len(),
        slots.len(),
        encodings.len(),
        format!("{encodings:?}").replace("role: ", "role: Role::"),
    );
    write("arm64_allowlist.rs", rust.as_bytes());
}

/// The shortcut's tables. A slot serves the first of its candidates.
fn write_shortcut(candidates: &Candidates) {
    let mut shortcuts = Pool::starting_with(Shortcut::default());
    let mut numbers = Vec::new();
    for frees_loads in [false, true] {
        for (slot, list) in candidates.iter().flat_map(|block| (0..).zip(block)) {
            let derive = |&(words, form)| shortcut::derive(words, form, slot % 32, frees_loads);
            let number = shortcuts.number(list.first().and_then(derive).unwrap_or_default());
            numbers.push(u8::try_from(number).expect("too many shortcuts"));
        }
    }
    shortcuts.values.resize(256, Shortcut::default());
    write("arm64_shortcut_numbers", &numbers);
    write(
        "arm64_shortcuts.rs",
        format!("{:?}", shortcuts.values).as_bytes(),
    );
}

/// For each value of `bits`, the encodings that can have it.
fn divide(
    encodings: &[(Pattern, Form)],
    bits: Range<u32>,
) -> impl Iterator<Item = Vec<(Pattern, Form)>> {
    let count = 1 << bits.len();
    (0..count).map(move |value| {
        let part = Pattern {
            mask: (count - 1) << bits.start,
            value: value << bits.start,
        };
        let can_have = |(words, _): &(Pattern, Form)| words.intersection(part).is_some();
        encodings.iter().copied().filter(can_have).collect()
    })
}

pub fn compile() {
    let mut allowlist = Allowlist::default();
    for table in TABLES {
        // A table cannot lean on another's last group, or on its definitions.
        (allowlist.group, allowlist.definitions) = Default::default();
        read_table("arm64", table, |line| allowlist.add_line(line));
    }
    let mut all = allowlist.encodings;
    // The widest encodings are the likeliest, so they come first.
    all.sort_by_key(|(words, _)| words.mask.count_ones());
    let candidates = divide(&all, BLOCK_BITS)
        .map(|block| divide(&block, SLOT_BITS).collect())
        .collect();
    write_decoder(&candidates);
    write_shortcut(&candidates);
}
