//! The verifier's library, on any file.

use crate::digest;
use lfi_verifier::*;

const EDGE: u64 = 2 << 20;
const EXECUTABLE: u32 = 1;
const WRITABLE: u32 = 2;

pub fn check(file: &[u8]) -> bool {
    let verdict = verdict_of(file, Policy::default());
    if check_header(&file[..file.len().min(HEADER_SIZE)]).is_err() {
        assert!(matches!(verdict, Err(Error::Unusable(_))));
    }
    if let Ok(layout) = read_layout(file) {
        check_layout(&layout, file);
        if layout.mode() != Mode::Full {
            assert!(verdict.is_err());
            _ = verdict_of(file, Policy::default().accepting(layout.mode()));
        }
        check_symbols(
            file,
            u64::from(layout.text().address) + digest(file) as u64 % 64,
        );
    }
    verdict.is_ok()
}

/// Also holds the list of violations, and the message, to that verdict.
pub fn verdict_of(file: &[u8], policy: Policy) -> Result<(), Error> {
    let verdict = verify_under(file, policy);
    let mut copy = file.to_vec();
    let limit = [0, 1, 3, usize::MAX][digest(file) % 4];
    let length_of = |code: &[u8]| code.get(1).map(|&byte| usize::from(byte) % 20);
    match (&verdict, violations(&mut copy, policy, limit, length_of)) {
        (Ok(()), Ok(found)) => assert_eq!(found, []),
        (Err(error @ Error::Rejected { .. }), Ok(found)) => {
            assert!((1..=limit.max(1)).contains(&found.len()));
            assert!(found.is_sorted_by_key(|violation| violation.address));
            let has_verdict = found.iter().any(|&one| Error::from(one) == *error);
            assert!(has_verdict || found.len() >= limit);
        }
        (Err(error @ Error::Unusable(_)), Err(other)) => assert_eq!(*error, other),
        disagreement => panic!("{disagreement:?}"),
    }
    assert!(copy == file, "the search for violations changed the file");
    verdict.inspect_err(|error| check_message(error, file))
}

fn check_message(error: &Error, file: &[u8]) {
    let message = error.describe(file, |_| None);
    assert!(!message.contains(char::is_control), "{message:?}");
}

/// What docs/abi.md promises a loader.
fn check_layout(layout: &Layout, file: &[u8]) {
    let page = match layout.machine() {
        Machine::X86_64 => 4 << 10,
        Machine::Arm64 => 64 << 10,
    };
    let mut free = EDGE;
    for segment in layout.segments() {
        assert!(segment.file_offset + u64::from(segment.file_size) <= file.len() as u64);
        assert!(segment.file_size <= segment.memory_size && segment.memory_size != 0);
        assert!(u64::from(segment.address) >= free);
        free = (u64::from(segment.address) + u64::from(segment.memory_size)).next_multiple_of(page);
        let is_text = std::ptr::eq(segment, layout.text());
        assert_eq!(segment.flags & EXECUTABLE != 0, is_text);
        assert!(!is_text || segment.flags & WRITABLE == 0);
    }
    assert!(free <= (4 << 30) - EDGE);
    let text = layout.text();
    assert!(u64::from(text.address) % page == 0 && text.file_size == text.memory_size);
}

fn check_symbols(file: &[u8], address: u64) {
    let error = Error::Rejected {
        rule: Rule::Memory,
        address: Some(address as u32),
    };
    check_message(&error, file);
    if let Some((_, offset)) = function_at(file, address) {
        assert!(offset <= address);
    }
    let functions: Vec<_> = functions_around(file, address)
        .into_iter()
        .flatten()
        .collect();
    for pair in functions.windows(2) {
        let ((start, size, _), (next, ..)) = (&pair[0], &pair[1]);
        assert!(start < next && next - start >= *size, "{pair:?}");
    }
}
