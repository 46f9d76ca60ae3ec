//! Compiles the tables that `src/x86_64/allowlist/README.md` describes.

#[path = "../../src/x86_64/form.rs"]
mod form;
#[path = "../../src/x86_64/mark.rs"]
mod mark;
mod shortcut;

use crate::{Pool, Result, class_named, read_table, unknown, write};
use form::modifier::*;
use form::{Access, Form, Role, field, state};
use std::collections::BTreeMap;

const TABLES: [&str; 5] = ["general", "x87", "sse", "vex", "evex"];

fn hex(word: &str) -> Result<u8> {
    u8::from_str_radix(word, 16).or_else(|_| unknown(word))
}

struct Row<'a> {
    space: &'a str,
    prefixes: &'a str,
    opcodes: &'a str,
    widths: &'a str,
    lengths: &'a str,
    reg: &'a str,
    rm: &'a str,
    vvvv: &'a str,
    immediate: &'a str,
    state: &'a str,
    notes: &'a [&'a str],
}

impl<'a> Row<'a> {
    fn parse(words: &'a [&'a str]) -> Result<Self> {
        let (columns, notes) = words.split_first_chunk::<11>().ok_or("too few columns")?;
        #[rustfmt::skip]
        let [_name, space, prefixes, opcodes, widths, lengths, reg, rm, vvvv, immediate, state] = *columns;
        Ok(Self {
            space,
            prefixes,
            opcodes,
            widths,
            lengths,
            reg,
            rm,
            vvvv,
            immediate,
            state,
            notes,
        })
    }

    fn map(&self) -> Result<usize> {
        let (first, map) = match self.space.split_once('.') {
            None => (form::LEGACY_MAPS, self.space),
            Some(("vex", map)) => (form::VEX_MAPS, map),
            Some(("evex", map)) => (form::EVEX_MAPS, map),
            Some(_) => return unknown(self.space),
        };
        let names = ["plain", "0f", "0f38", "0f3a", "map4", "map5", "map6"];
        let number = names.iter().position(|name| *name == map);
        number.map_or_else(|| unknown(map), |number| Ok(first + number))
    }

    fn opcodes(&self) -> Result<Vec<u8>> {
        if let Some(first) = self.opcodes.strip_suffix("+r") {
            Ok((hex(first)?..=hex(first)? + 7).collect())
        } else if let Some((first, last)) = self.opcodes.split_once('-') {
            Ok((hex(first)?..=hex(last)?).collect())
        } else {
            self.opcodes.split(',').map(hex).collect()
        }
    }

    /// Each combination of `66`, `f3`, `f2` and `W` that selects this row.
    fn selectors(&self) -> Result<Vec<u32>> {
        let widths: &[u32] = match self.widths {
            "0" => &[0],
            "1" => &[W],
            "0,1" => &[0, W],
            "size" => &[OPERAND_SIZE, 0, W],
            word => return unknown(word),
        };
        let mut selectors = Vec::new();
        for word in self.prefixes.split(',') {
            let prefix = match word {
                "-" => 0,
                "66" => OPERAND_SIZE,
                "f3" => REP,
                "f2" => REPNE,
                _ => return unknown(word),
            };
            selectors.extend(widths.iter().map(|width| prefix | width));
        }
        Ok(selectors)
    }

    fn has_modrm(&self) -> bool {
        !self.opcodes.ends_with("+r") && !matches!(self.rm, "-" | "moffs")
    }

    /// Whether the row, with `rm` as its r/m operand, covers this byte after the opcode.
    fn covers(&self, rm: &str, byte: u8) -> Result<bool> {
        if let Some(digit) = self.reg.strip_prefix('/')
            && hex(digit)? != byte >> 3 & 7
        {
            return Ok(false);
        }
        Ok(match rm {
            _ if !self.has_modrm() => true,
            _ if rm.starts_with('=') => byte == hex(&rm[1..])?,
            "mem" | "src" | "address" => byte < 0xc0,
            "vsib" | "vsrc" => byte < 0xc0 && byte & 7 == 4,
            _ => byte >= 0xc0,
        })
    }

    fn form(&self, rm: &str, selector: u32) -> Result<Form> {
        let access = match rm {
            "mem" | "src" => Access::Scalar,
            "vsib" | "vsrc" => Access::Vector,
            "moffs" => Access::Absolute,
            _ => Access::None,
        };
        let operands = [
            (self.reg, field::REG),
            (rm, field::RM),
            (self.vvvv, field::VVVV),
        ];
        let written = operands.iter().filter(|(kind, _)| kind.starts_with("out"));
        let mut form = Form {
            allowed_modifiers: selector | self.operand_modifiers(rm)? | self.length_modifiers()?,
            has_modrm: self.has_modrm(),
            immediate_size: self.immediate_size(selector)?,
            access,
            only_loads: matches!(rm, "src" | "vsrc"),
            written_fields: written.map(|(_, field)| field).sum(),
            writes_bytes: self.reg == "out8" || rm == "out8",
            state: self.state()?,
            classes: 0,
            role: Role::Plain,
        };
        if access != Access::None {
            // The rule for memory operands judges these.
            form.allowed_modifiers |= ADDRESS_SIZE | GS | FS;
        }
        if form.allowed_modifiers & (W | R | X | B) != 0 {
            form.allowed_modifiers |= REX;
        }
        for note in self.notes {
            apply_note(&mut form, note)?;
        }
        Ok(form)
    }

    /// The extension bits that the operands need. No other may be set: they have no meaning today,
    /// and APX gives one to some.
    fn operand_modifiers(&self, rm: &str) -> Result<u32> {
        // Adds the bits that let a field name registers from 8 and from 16, if there are any such.
        let extend = |kind: &str, from_8: u32, from_16: u32| match kind {
            "vec" => Ok(from_8 | from_16),
            "in" | "out" | "out8" => Ok(from_8),
            "mmx" | "st" | "mask" | "-" => Ok(0),
            _ if kind.starts_with(['/', '=']) => Ok(0),
            _ => unknown(kind),
        };
        let in_rm = match rm {
            "mem" | "src" | "address" => X | B,
            "vsib" | "vsrc" => X | B | V_HIGH,
            "moffs" => 0,
            _ => extend(rm, B, if self.space.starts_with("evex") { X } else { 0 })?,
        };
        let in_vvvv =
            extend(self.vvvv, V_MIDDLE, V_HIGH)? | if self.vvvv == "-" { 0 } else { V_LOW };
        Ok(extend(self.reg, R, R_HIGH)? | in_rm | in_vvvv)
    }

    fn length_modifiers(&self) -> Result<u32> {
        let length = |word| match word {
            "-" => Ok(0),
            "128" => Ok(LENGTH_128),
            "256" => Ok(LENGTH_128 << 1),
            "512" => Ok(LENGTH_128 << 2),
            "all" => Ok(LENGTH_128 * 0b111),
            _ => unknown(word),
        };
        self.lengths.split(',').map(length).sum()
    }

    fn immediate_size(&self, selector: u32) -> Result<u8> {
        Ok(match self.immediate {
            "-" => 0,
            "1" => 1,
            "2" => 2,
            "2/4/8" if selector & W != 0 => 8,
            "2/4" | "2/4/8" if selector & (OPERAND_SIZE | W) == OPERAND_SIZE => 2,
            "4" | "2/4" | "2/4/8" => 4,
            word => return unknown(word),
        })
    }

    fn state(&self) -> Result<u8> {
        Ok(match self.state {
            "-" => 0,
            "x87" => state::X87,
            "x87-control" => state::X87 | state::X87_CONTROL,
            "x87-raw" => state::X87 | state::X87_CONTROL | state::X87_RAW,
            "mxcsr" => state::MXCSR,
            "avx" => state::AVX,
            "avx512" => state::AVX | state::AVX512,
            "direction" => state::DIRECTION,
            word => return unknown(word),
        })
    }
}

fn apply_note(form: &mut Form, note: &str) -> Result<()> {
    let on_memory = |bits| if form.access == Access::None { 0 } else { bits };
    let on_register = |bits| if form.access == Access::None { bits } else { 0 };
    match note {
        "lock" => form.allowed_modifiers |= on_memory(LOCK),
        "addr32" => form.allowed_modifiers |= ADDRESS_SIZE,
        "padding" => form.allowed_modifiers |= CS | OPERAND_SIZE << REPEATED_SHIFT,
        "{k}" => form.allowed_modifiers |= MASKED,
        "{k}{z}" => form.allowed_modifiers |= MASKED | ZEROING,
        "{k}{z:reg}" => form.allowed_modifiers |= MASKED | on_register(ZEROING),
        "broadcast" => form.allowed_modifiers |= on_memory(EVEX_B),
        "round" => form.allowed_modifiers |= on_register(EVEX_B),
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
        "probe" => Role::Probe,
        "adjust" => Role::Adjust,
        "align" => Role::Align,
        "lea" => Role::Lea,
        "xor" => Role::Xor,
        "stack" => Role::Stack,
        "bit-offset" => Role::BitOffset,
        "jump" => Role::Jump,
        "call" => Role::Call,
        "indirect-jump" => Role::IndirectJump,
        "indirect-call" => Role::IndirectCall,
        "string-rsi" => Role::String {
            rsi: true,
            rdi: false,
        },
        "string-rdi" => Role::String {
            rsi: false,
            rdi: true,
        },
        "string-both" => Role::String {
            rsi: true,
            rdi: true,
        },
        _ => return unknown(note),
    })
}

/// Form number 0 stands for "refused".
struct Allowlist {
    forms: Pool<Option<Form>>,
    by_opcode: BTreeMap<usize, [u16; 256]>,
}

impl Allowlist {
    fn add(&mut self, row: &Row) -> Result<()> {
        for selector in row.selectors()? {
            for rm in row.rm.split(',') {
                let form = self.forms.number(Some(row.form(rm, selector)?));
                for opcode in row.opcodes()? {
                    let key = form::opcode_key(row.map()?, selector, opcode);
                    let by_modrm = self.by_opcode.entry(key).or_insert([0; 256]);
                    for (byte, entry) in (0..=255).zip(by_modrm) {
                        if row.covers(rm, byte)? && std::mem::replace(entry, form) != 0 {
                            return Err("an earlier row has this encoding".into());
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn form_of(&self, key: usize, next: u8) -> Option<Form> {
        self.forms.values[usize::from(self.by_opcode.get(&key)?[usize::from(next)])]
    }

    fn to_rust(&self) -> String {
        let mut blocks = Pool::starting_with([0; 256]);
        let mut opcodes = vec![0; form::OPCODE_KEYS];
        for (key, by_modrm) in &self.by_opcode {
            opcodes[*key] = blocks.number(*by_modrm);
        }
        let (blocks, forms) = (&blocks.values, &self.forms.values);
        let form_list = format!("{forms:?}")
            .replace("access: ", "access: Access::")
            .replace("role: ", "role: Role::");
        format!(
            "static BLOCK_BY_OPCODE: [u16; OPCODE_KEYS] = {opcodes:?};\n\
             static FORM_BY_MODRM: [[u16; 256]; {}] = {blocks:?};\n\
             static FORMS: [Option<Form>; {}] = {form_list};\n",
            blocks.len(),
            forms.len(),
        )
    }
}

pub fn compile() {
    let mut allowlist = Allowlist {
        forms: Pool::starting_with(None),
        by_opcode: BTreeMap::new(),
    };
    for table in TABLES {
        read_table("x86_64", table, |line| {
            let words: Vec<_> = line.split_whitespace().collect();
            allowlist.add(&Row::parse(&words)?)
        });
    }
    write("x86_64_allowlist.rs", allowlist.to_rust().as_bytes());
    write("x86_64_shortcut", &shortcut::table(&allowlist, false));
    write(
        "x86_64_stores_only_shortcut",
        &shortcut::table(&allowlist, true),
    );
}
