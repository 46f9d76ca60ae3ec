//! Builds encodings. A *head* is all that selects an instruction before its ModRM byte: the
//! prefixes `66`, `f3` and `f2` or the field for them, the opcode map, `W`, the vector length,
//! `EVEX.b`, the reserved bits and the opcode. The other bits of REX, VEX and EVEX are *free*.

/// An instruction, and whatever follows it.
pub type Bytes = [u8; 32];

pub const PREFIXES: [u8; 11] = [
    0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x67, 0xf0, 0x66, 0xf2, 0xf3,
];
/// Those that are no part of a head.
pub const MODIFYING_PREFIXES: &[u8] = PREFIXES.split_at(8).0;
pub const CONFINING: &[u8] = &[0x65, 0x67];
pub const THREAD_BLOCK: &[u8] = &[0x64];

const SELECTORS: [&[u8]; 8] = [
    &[],
    &[0x66],
    &[0xf3],
    &[0xf2],
    &[0x66, 0xf3],
    &[0x66, 0xf2],
    &[0xf3, 0xf2],
    &[0x66, 0xf3, 0xf2],
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scheme {
    Legacy,
    Rex,
    ShortVex,
    Vex,
    Evex,
}

/// Masks on a head's bytes, the first byte lowest.
impl Scheme {
    /// `R`, `X`, `B` and `R'`.
    pub fn extensions(self) -> u64 {
        match self {
            Self::Legacy => 0,
            Self::Rex => 0x07,
            Self::ShortVex => 0x80_00,
            Self::Vex => 0xe0_00,
            Self::Evex => 0xf0_00,
        }
    }

    /// `X`, `B` and `V'`, which extend a base or an index.
    pub fn address_bits(self) -> u64 {
        match self {
            Self::Legacy | Self::ShortVex => 0,
            Self::Rex => 0x03,
            Self::Vex => 0x60_00,
            Self::Evex => 0x08_00_60_00,
        }
    }

    /// The extensions, `vvvv`, `V'`, `z` and `aaa`.
    pub fn free_bits(self) -> u64 {
        self.extensions()
            | match self {
                Self::Legacy | Self::Rex => 0,
                Self::ShortVex => 0x78_00,
                Self::Vex => 0x78_00_00,
                Self::Evex => 0x8f_78_00_00,
            }
    }

    pub fn is_vector(self) -> bool {
        !matches!(self, Self::Legacy | Self::Rex)
    }
}

/// `EVEX.aaa` is 1.
pub const MASKED: u64 = 0x01_00_00_00;
pub const ZEROING: u64 = 0x80_00_00_00;

#[derive(Clone, Copy)]
pub struct Head {
    pub scheme: Scheme,
    pub selectors: &'static [u8],
    /// From the REX or the escape to the opcode, with each free field naming register 0 or nothing.
    bytes: u64,
    pub size: usize,
}

/// What follows a head.
#[derive(Clone, Copy, Default)]
pub struct Tail {
    pub modrm: u8,
    /// Left out if the ModRM byte calls for none.
    pub sib: u8,
    /// The displacement and the immediate, the first byte lowest.
    pub numbers: u64,
}

pub fn has_sib(modrm: u8) -> bool {
    modrm < 0xc0 && modrm & 7 == 4
}

/// Each head, less its opcode.
pub fn escapes() -> Vec<Head> {
    let mut all = Vec::new();
    let mut add = |scheme, selectors, bytes: &[u8]| {
        let empty = Head {
            scheme,
            selectors,
            bytes: 0,
            size: 0,
        };
        all.push(bytes.iter().copied().fold(empty, Head::then));
    };
    for selectors in SELECTORS {
        for map in [&[][..], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]] {
            add(Scheme::Legacy, selectors, map);
            add(Scheme::Rex, selectors, &[&[0x40], map].concat());
            add(Scheme::Rex, selectors, &[&[0x48], map].concat());
        }
    }
    // The low three bits are `L` and `pp` in VEX. In EVEX the first of them is reserved.
    for low in 0..8 {
        add(Scheme::ShortVex, &[], &[0xc5, 0xf8 | low]);
        for second in [0x78 | low, 0xf8 | low] {
            for map in 0..32 {
                add(Scheme::Vex, &[], &[0xc4, 0xe0 | map, second]);
            }
            for map in 0..16 {
                for length_and_b in 0..8 {
                    let third = length_and_b << 4 | 8;
                    add(Scheme::Evex, &[], &[0x62, 0xf0 | map, second, third]);
                }
            }
        }
    }
    all
}

impl Head {
    fn then(mut self, byte: u8) -> Self {
        self.bytes |= u64::from(byte) << (8 * self.size);
        self.size += 1;
        self
    }

    /// Leaves out a byte that would make this the start of another head.
    pub fn with_each_opcode(self) -> impl Iterator<Item = Self> {
        let is_opcode = move |byte: &u8| match self.legacy_part() {
            Some((0, _)) => {
                !PREFIXES.contains(byte) && !matches!(byte, 0x0f | 0x40..=0x4f | 0x62 | 0xc4 | 0xc5)
            }
            Some((1, _)) => !matches!(byte, 0x38 | 0x3a),
            _ => true,
        };
        (0..=255).filter(is_opcode).map(move |byte| self.then(byte))
    }

    /// Whether it has a map or a fixed bit that no extension before APX uses.
    pub fn is_reserved(self) -> bool {
        let [_, first, second, ..] = self.bytes.to_le_bytes();
        match self.scheme {
            Scheme::Vex => !matches!(first & 0x1f, 1..=3),
            Scheme::Evex => !matches!(first & 0xf, 1..=3 | 5 | 6) || second & 4 == 0,
            _ => false,
        }
    }

    /// How many bytes follow any REX, and their value.
    pub fn legacy_part(self) -> Option<(usize, u64)> {
        match self.scheme {
            Scheme::Legacy => Some((self.size, self.bytes)),
            Scheme::Rex => Some((self.size - 1, self.bytes >> 8)),
            _ => None,
        }
    }

    /// Puts `prefixes` before the selectors, and inverts the free bits in `flipped`.
    #[inline]
    pub fn encode(&self, prefixes: &[u8], flipped: u64, tail: Tail) -> Bytes {
        let mut bytes = Bytes::default();
        let mut at = 0;
        for prefix in prefixes.iter().chain(self.selectors) {
            bytes[at] = *prefix;
            at += 1;
        }
        bytes[at..][..8].copy_from_slice(&(self.bytes ^ flipped).to_le_bytes());
        at += self.size;
        (bytes[at], bytes[at + 1]) = (tail.modrm, tail.sib);
        at += 1 + usize::from(has_sib(tail.modrm));
        bytes[at..][..8].copy_from_slice(&tail.numbers.to_le_bytes());
        bytes
    }
}
