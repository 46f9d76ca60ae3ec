//! Chooses the encodings to judge. `README.md` lists what is exhaustive, and argues for the rest.

use super::heads::{
    Bytes, CONFINING, Head, MASKED, MODIFYING_PREFIXES, PREFIXES, Scheme, THREAD_BLOCK, Tail,
    ZEROING, has_sib,
};
use super::judge::Judge;
use fastrand::Rng;

const RET: u8 = 0xc3;
/// The ModRM and SIB bytes of `(%rsp)`, `disp32(%rsp)`, `(%rax,%rcx)`, `disp32(%rip)` and `disp32`.
const SHAPES: [(u8, u8); 5] = [(4, 0x24), (0x84, 0x24), (4, 0x08), (5, 0), (4, 0x25)];
/// The words of the thread block, and both sides of each limit.
#[rustfmt::skip]
const NUMBERS: [i32; 24] = [
    0, 8, 16, 24, 32, 40, 48, 56, 64, -8, 1, 4, 12, 20, 28, 60, -1, 0x100 + 8,
    512 << 10, (512 << 10) + 1, -(512 << 10), -(512 << 10) - 1, i32::MAX, i32::MIN,
];
/// The ABI accepts these opcodes with particular numbers, so a part keeps all of those.
const SINGLED_OUT: [u64; 6] = [0x81, 0x83, 0x89, 0x8b, 0x8d, 0xff];
const NOISE_PER_BATCH: u32 = 1 << 14;

pub struct Sweeps<'a> {
    pub judge: &'a mut Judge,
    pub random: Rng,
    /// Take one case in this many from the large sweeps.
    pub every: u32,
}

/// A ModRM byte, and the SIB byte unless that is left to the seed.
type Operand = (u8, Option<u8>);

impl Sweeps<'_> {
    pub fn explore(&mut self, head: Head) {
        let mut modrms = self.decodable_modrms(head);
        if modrms.is_empty() {
            return;
        }
        self.judge.report.heads += 1;
        let bare = head.encode(&[], 0, Tail::default());
        if self.judge.length(&bare) == Some(head.selectors.len() + head.size) {
            // The next byte is another instruction's, and only a `ret` should matter.
            modrms = vec![RET, RET + 1];
        }
        let examples = examples(head, &modrms);
        self.rows(head, &modrms, &examples);
        self.prefixes(head, &examples);
        self.numbers(head, &examples);
        self.fields(head, &modrms);
    }

    /// This is where the space is pruned, so it also tries whether a prefix or a free bit can
    /// bring back what is dropped.
    fn decodable_modrms(&mut self, head: Head) -> Vec<u8> {
        let decodes = |prefixes: &[u8], flipped, modrm| {
            let tail = Tail {
                modrm,
                ..Tail::default()
            };
            let bytes = head.encode(prefixes, flipped, tail);
            self.judge.length(&bytes).map(|_| bytes)
        };
        let is_decodable = |modrm: &u8| {
            decodes(&[], 0, *modrm).is_some()
                || (!head.scheme.is_vector() && decodes(CONFINING, 0, *modrm).is_some())
        };
        let mut each_digit = (0..8).flat_map(|digit| [digit << 3 | 4, digit << 3 | 0xc0]);
        let is_hurried = self.every > 1 && head.scheme.is_vector();
        if is_hurried && !each_digit.any(|modrm| is_decodable(&modrm)) {
            return Vec::new();
        }
        let (kept, dropped): (Vec<_>, Vec<_>) = (0..=255).partition(is_decodable);
        let revived = dropped.iter().find_map(|modrm| {
            let prefixes = [(); 3].map(|()| MODIFYING_PREFIXES[self.random.usize(..8)]);
            let flipped = self.random.u64(..) & self.random.u64(..) & head.scheme.free_bits();
            decodes(&prefixes[..self.random.usize(..=3)], flipped, *modrm)
        });
        if let Some(bytes) = revived {
            (self.judge).fail(&bytes, "is decoded, though its bare form is not");
        }
        kept
    }

    /// All that a row of the allowlist says, one thing at a time. A part leaves none of this out.
    fn rows(&mut self, head: Head, modrms: &[u8], examples: &[Operand]) {
        let mut flips = vec![0];
        flips.extend(bits(head.scheme.free_bits()));
        flips.extend((head.scheme == Scheme::Evex).then_some(ZEROING | MASKED));
        for &example in examples {
            self.emit(head, &[], 0, example);
            self.emit(head, CONFINING, 0, example);
            if is_simple(example) {
                for &flipped in &flips[1..] {
                    self.emit(head, &[], flipped, example);
                }
            }
        }
        if !head.scheme.is_vector() {
            for &modrm in modrms.iter().filter(|modrm| **modrm >= 0xc0) {
                self.emit(head, &[], 0, (modrm, None));
            }
        }
    }

    /// Grows each list of prefixes that is decoded by one more, in each place, until none is.
    fn prefixes(&mut self, head: Head, examples: &[Operand]) {
        let mut bare = head;
        bare.selectors = &[];
        for &example in examples {
            // In a part, most go no further than one prefix, and that only for a simple operand.
            // Those that can repeat a prefix go on, as only they meet the limit on length.
            let tail = self.tail(example);
            let repeated = head.encode(head.selectors, 0, tail);
            let goes_on = self.random.u32(..self.every) == 0
                || (!head.selectors.is_empty() && self.judge.length(&repeated).is_some());
            if !goes_on && !is_simple(example) {
                continue;
            }
            let mut lists = vec![head.selectors.to_vec()];
            lists.extend(goes_on.then(|| [CONFINING, head.selectors].concat()));
            while !lists.is_empty() {
                lists = self.grow(bare, &lists, tail);
                for list in &lists {
                    self.judge.judge(&bare.encode(list, 0, tail));
                }
                // With a REX at its end, a list is another head's.
                lists.retain(|list| goes_on && list.len() < 15 && list[list.len() - 1] >> 4 != 4);
            }
        }
    }

    fn grow(&self, bare: Head, lists: &[Vec<u8>], tail: Tail) -> Vec<Vec<u8>> {
        let (mut grown, mut trial) = (Vec::new(), Vec::new());
        for list in lists {
            for place in 0..=list.len() {
                trial.clone_from(list);
                trial.insert(place, 0);
                for prefix in PREFIXES.into_iter().chain([0x40, 0x4f]) {
                    trial[place] = prefix;
                    if self.judge.length(&bare.encode(&trial, 0, tail)).is_some() {
                        grown.push(trial.clone());
                    }
                }
            }
        }
        grown.sort_unstable();
        grown.dedup();
        grown
    }

    fn numbers(&mut self, head: Head, examples: &[Operand]) {
        let every = match head.legacy_part() {
            Some((1, opcode)) if SINGLED_OUT.contains(&opcode) => 1,
            _ => self.every,
        };
        for index in self.indices(examples.len() * NUMBERS.len(), every) {
            let mut tail = self.tail(examples[index / NUMBERS.len()]);
            tail.numbers = u64::from(NUMBERS[index % NUMBERS.len()] as u32) | u64::from(RET) << 32;
            for prefixes in [&[], CONFINING, THREAD_BLOCK] {
                self.judge.judge(&head.encode(prefixes, 0, tail));
            }
        }
    }

    /// The products of fields.
    fn fields(&mut self, head: Head, modrms: &[u8]) {
        let scheme = head.scheme;
        let with_each_sib = |modrms: &[u8]| -> Vec<Operand> {
            let sibs = |modrm| 0..=if has_sib(modrm) { 255 } else { 0 };
            (modrms.iter())
                .flat_map(|&modrm| sibs(modrm).map(move |sib| (modrm, Some(sib))))
                .collect()
        };
        if !scheme.is_vector() {
            let operands = with_each_sib(modrms);
            return self.product(head, scheme.free_bits(), &operands);
        }
        let each_modrm: Vec<_> = modrms.iter().map(|modrm| (*modrm, None)).collect();
        let (in_memory, registers) = each_modrm.split_at(modrms.partition_point(|m| *m < 0xc0));
        if scheme == Scheme::Evex {
            let one_of_each = [in_memory, registers].map(|some| self.random.choice(some).copied());
            let one_of_each: Vec<_> = one_of_each.into_iter().flatten().collect();
            self.product(head, scheme.free_bits(), &one_of_each);
            self.product(head, scheme.extensions(), &each_modrm);
        } else {
            self.product(head, scheme.free_bits(), &each_modrm);
        }
        if let Some((modrm, _)) = self.random.choice(in_memory) {
            let each_mod = [0x04, 0x44, 0x84].map(|shape| shape | modrm & 0x38);
            self.product(head, scheme.address_bits(), &with_each_sib(&each_mod));
        }
    }

    /// Every value of the bits in `varied`, with each of `operands`, and with and without prefixes.
    fn product(&mut self, head: Head, varied: u64, operands: &[Operand]) {
        let (varied_bits, others): (Vec<_>, Vec<_>) =
            bits(head.scheme.free_bits()).partition(|bit| bit & varied != 0);
        // For each ModRM byte, those of the other free bits that the decoder lets vary.
        let mut loose = [None; 256];
        for index in self.indices(operands.len() << varied_bits.len(), self.every) {
            let tail = self.tail(operands[index >> varied_bits.len()]);
            let decodes = |bit: &&u64| self.judge.length(&head.encode(&[], **bit, tail)).is_some();
            let loose = *loose[usize::from(tail.modrm)]
                .get_or_insert_with(|| others.iter().filter(decodes).sum::<u64>());
            let flipped = (varied_bits.iter().enumerate())
                .map(|(place, bit)| (index >> place & 1) as u64 * bit)
                .sum::<u64>()
                | self.random.u64(..) & loose;
            self.judge.judge(&head.encode(&[], flipped, tail));
            self.judge.judge(&head.encode(CONFINING, flipped, tail));
            if !head.scheme.is_vector() {
                self.judge.judge(&head.encode(THREAD_BLOCK, flipped, tail));
            }
        }
    }

    /// Random bytes after random prefixes and an escape, with no pruning at all.
    pub fn noise(&mut self) {
        const ESCAPES: [&[u8]; 6] = [&[], &[0x0f], &[0x0f, 0x38], &[0xc4], &[0xc5], &[0x62]];
        for _ in 0..NOISE_PER_BATCH.div_ceil(self.every) {
            let mut bytes = Bytes::default();
            self.random.fill(&mut bytes);
            let mut start = [&[], CONFINING][self.random.usize(..2)].to_vec();
            for _ in 0..self.random.u16(..).leading_zeros() {
                let prefix = PREFIXES[self.random.usize(..PREFIXES.len())];
                start.insert(self.random.usize(..=start.len()), prefix);
            }
            start.extend(ESCAPES[self.random.usize(..ESCAPES.len())]);
            bytes[..start.len()].copy_from_slice(&start);
            self.judge.judge(&bytes);
        }
    }

    /// All below `count`, or about one in `every` of them.
    fn indices(&mut self, count: usize, every: u32) -> impl Iterator<Item = usize> + use<> {
        let (every, mut random) = (every as usize, self.random.fork());
        ((0..count).step_by(every))
            .map(move |first| first + random.usize(..every))
            .filter(move |index| *index < count)
    }

    fn tail(&mut self, (modrm, sib): Operand) -> Tail {
        let any = self.random.u64(..);
        let number = match self.random.u8(..4) {
            0 => NUMBERS[self.random.usize(..NUMBERS.len())],
            1 => any as i32,
            _ => any as i32 >> 12,
        };
        Tail {
            modrm,
            sib: sib.unwrap_or_else(|| self.random.u8(..)),
            numbers: any >> 32 << 32 | u64::from(number as u32),
        }
    }

    fn emit(&mut self, head: Head, prefixes: &[u8], flipped: u64, operand: Operand) {
        let bytes = head.encode(prefixes, flipped, self.tail(operand));
        self.judge.judge(&bytes);
    }
}

/// A register, or `(%rsp)`.
fn is_simple((modrm, sib): Operand) -> bool {
    modrm >= 0xc0 || (modrm & 0xc7, sib) == (4, Some(0x24))
}

fn bits(mask: u64) -> impl Iterator<Item = u64> {
    (0..32).map(|at| 1 << at).filter(move |bit| mask & bit != 0)
}

/// For each value of the reg field, each shape of address, and `%rsp` as a register.
fn examples(head: Head, modrms: &[u8]) -> Vec<Operand> {
    let has = |modrm: u8| modrms.binary_search(&modrm).is_ok();
    let mut examples = Vec::new();
    for reg in (0..8).map(|digit| digit << 3) {
        // No group of vector instructions fills the field, so it then holds a register.
        let is_needed = |modrm: u8| {
            let is_register = head.scheme.is_vector() && (0..8).all(|n| has(modrm & 0xc7 | n << 3));
            has(modrm) && (!is_register || matches!(reg >> 3, 2 | 4))
        };
        let shapes = SHAPES.map(|(modrm, sib)| (modrm | reg, Some(sib)));
        examples.extend(shapes.into_iter().filter(|shape| is_needed(shape.0)));
        let registers = (0..8).map(|rm| 0xc0 | reg | rm);
        let takes_any = registers.clone().all(has);
        examples.extend(
            registers
                .filter(|modrm| is_needed(*modrm) && (!takes_any || modrm & 7 == 4))
                .map(|modrm| (modrm, None)),
        );
    }
    examples
}
