use lfi::{ErrorKind, GuestPtr, Result};

use crate::common::library;
use crate::{call, kind};

#[test]
fn copies_and_borrows_see_the_same_bytes() -> Result<()> {
    let (_, mut sandbox) = library();
    let block = sandbox.allocate(8)?;
    sandbox.write(block, b"abcdefg\0")?;
    sandbox.bytes_mut(block, 8)?[0] = b'A';
    sandbox.store(block.wrapping_add(1), 0x4342u16)?;
    let mut copy = [0; 4];
    sandbox.read(block, &mut copy)?;
    assert_eq!(&copy, b"ABCd");
    assert_eq!(sandbox.load::<u8>(block.wrapping_add(6))?, b'g');
    assert_eq!(sandbox.read_string(block, 7)?.as_c_str(), c"ABCdefg");
    assert_eq!(kind(sandbox.read_string(block, 6)), ErrorKind::Pointer);
    sandbox.deallocate(block)
}

#[test]
fn a_bad_range_is_an_error() -> Result<()> {
    let (module, mut sandbox) = library();
    let good = module.address("counter")?;
    for bits in [0, 0x1000, 0xffff_fffe, u64::MAX] {
        let bad = GuestPtr::from_bits(bits);
        assert_eq!(kind(sandbox.load::<u32>(bad)), ErrorKind::Pointer);
        assert_eq!(kind(sandbox.store(bad, 1u32)), ErrorKind::Pointer);
        assert_eq!(kind(sandbox.bytes(bad, 4)), ErrorKind::Pointer);
        assert_eq!(kind(sandbox.read_string(bad, 4)), ErrorKind::Pointer);
    }
    for size in [1 << 32, usize::MAX] {
        let length = sandbox.bytes(good, size).map(<[u8]>::len);
        assert_eq!(kind(length), ErrorKind::Pointer);
        assert_eq!(kind(sandbox.allocate(size)), ErrorKind::Full);
    }
    assert!(sandbox.bytes(good, 0)?.is_empty());
    Ok(())
}

#[test]
fn what_the_guest_cannot_write_cannot_be_borrowed_to_change() -> Result<()> {
    let (module, mut sandbox) = library();
    let page = module.address("read_only_after_call")?;
    sandbox.bytes_mut(page, 1)?[0] = 1;
    assert_eq!(call::<_, _, i32>(&module, &mut sandbox, "protect", ())?, 0);
    for address in [page, module.address("greeting")?, module.address("add")?] {
        assert_eq!(kind(sandbox.bytes_mut(address, 1)), ErrorKind::Pointer);
    }
    assert_eq!(sandbox.bytes(page, 1)?, [1]);
    Ok(())
}

#[test]
fn a_write_through_a_borrow_is_private_and_a_reset_undoes_it() -> Result<()> {
    let (module, mut first) = library();
    let page = module.address("read_only_after_call")?;
    let snapshot = first.snapshot()?;
    let mut one = lfi::Sandbox::from_snapshot(&snapshot, ())?;
    let other = lfi::Sandbox::from_snapshot(&snapshot, ())?;
    let unchanged = other.bytes(page, 65536)?;
    one.bytes_mut(page, 65536)?.fill(7);
    assert!(unchanged.iter().all(|&byte| byte == 0));
    one.reset()?;
    assert!(one.bytes(page, 65536)? == unchanged);
    Ok(())
}
