use lfi::{DynamicFunction, ErrorKind, Function, GuestPtr, Imports, Module, Result, Trap, Value};

use crate::common::{ENGINE, LIBRARY, library};
use crate::{call, kind};

#[test]
fn each_type_of_value_goes_in() -> Result<()> {
    let (module, mut sandbox) = library();
    let text = module.address("greeting")?;
    #[rustfmt::skip]
    let arguments = (
        -1i8, u8::MAX, -20i16, u16::MAX, -300i32, u32::MAX, -1i64 << 40, 1u64 << 42, true, 0.5f32,
        0.25f64, text, -4000i32,
    );
    let integers: i64 = -1 + 255 - 20 + 65535 - 300 + 0xffff_ffff + (3 << 40) + 1 + 104 - 4000;
    let sum: f64 = call(&module, &mut sandbox, "mix", arguments)?;
    assert_eq!(sum, integers as f64 + 0.75);
    Ok(())
}

#[test]
fn a_narrow_result_drops_the_junk_above_it() -> Result<()> {
    let (module, mut sandbox) = library();
    let (guest, junk) = (&mut *sandbox, 0x1234_5678_9abc_fe00_u64);
    assert_eq!(call::<_, _, u64>(&module, guest, "same", junk)?, junk);
    assert_eq!(
        call::<_, _, u32>(&module, guest, "same", junk)?,
        0x9abc_fe00
    );
    assert_eq!(call::<_, _, i16>(&module, guest, "same", junk)?, -512);
    assert!(!call::<_, _, bool>(&module, guest, "same", junk)?);
    assert_eq!(call::<_, _, bool>(&module, guest, "same", 6u64)? as u8, 1);
    assert_eq!(call::<_, _, f32>(&module, guest, "halve", 3f32)?, 1.5);
    Ok(())
}

#[test]
fn a_signature_can_be_given_at_run_time() -> Result<()> {
    let (module, mut sandbox) = library();
    let add = module.dynamic_function("add", "i(ii)")?;
    let arguments = [Value::from(-7), Value::from(2)];
    assert_eq!(add.call(&mut sandbox, &arguments)?.get::<i32>(), -5);
    assert_eq!(
        kind(add.call(&mut sandbox, &arguments[..1])),
        ErrorKind::Usage
    );
    for bad in ["", "i", "i(x)", "i(i i)", "i(ii) ", "i(v)", "i(i\0)"] {
        let function = DynamicFunction::at(add.address(), bad);
        assert_eq!(kind(function), ErrorKind::Usage, "{bad:?}");
    }
    Ok(())
}

#[test]
fn a_function_pointer_can_be_called_and_a_bad_one_traps() -> Result<()> {
    let (module, mut sandbox) = library();
    let add = Function::<(i32, i32), i32>::at(module.address("add")?)?;
    assert_eq!(add.call(&mut sandbox, (2, 3))?, 5);
    let data = Function::<(), ()>::at(module.address("counter")?)?;
    let error = data.call(&mut sandbox, ()).unwrap_err();
    assert_eq!(error.trap(), Some(Trap::Jump));
    Ok(())
}

#[test]
fn a_trap_is_described_and_stops_the_sandbox_until_a_reset() -> Result<()> {
    let (module, mut sandbox) = library();
    let count = module.function::<(), i32>("count")?;
    assert_eq!(count.call(&mut sandbox, ())?, 1);

    let address = GuestPtr::from_bits(0x1234);
    let error = call::<_, _, ()>(&module, &mut sandbox, "poke", address).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Trap);
    assert_eq!(error.trap(), Some(Trap::Memory));
    assert_eq!(error.signal(), Some(libc::SIGSEGV));
    assert_eq!(error.address(), Some(address));
    assert_eq!(error.exit_status(), None);
    assert!(error.backtrace().contains("poke"), "{error:?}");

    assert_eq!(kind(count.call(&mut sandbox, ())), ErrorKind::Stopped);
    sandbox.reset()?;
    assert_eq!(count.call(&mut sandbox, ())?, 1);
    Ok(())
}

#[test]
fn exit_and_abort_are_errors() -> Result<()> {
    let (module, mut sandbox) = library();
    let error = call::<_, _, ()>(&module, &mut sandbox, "quit", 3).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Exited);
    assert_eq!((error.exit_status(), error.trap()), (Some(3), None));
    sandbox.reset()?;
    let error = call::<_, _, ()>(&module, &mut sandbox, "give_up", ()).unwrap_err();
    assert_eq!(error.trap(), Some(Trap::Abort));
    Ok(())
}

#[test]
fn what_is_missing_or_bad_is_named() -> Result<()> {
    let unlinked = Module::<()>::from_bytes(&ENGINE, &LIBRARY)?;
    assert_eq!(kind(unlinked.address("absent")), ErrorKind::NotFound);
    let error = unlinked.address("add\0").unwrap_err();
    assert_eq!(error.to_string(), r#""add\0" contains a zero byte"#);
    let error = unlinked.link(&Imports::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert!(error.to_string().contains("host_hook"), "{error}");

    let absent = Module::<()>::from_file(&ENGINE, "/absent");
    assert_eq!(kind(absent), ErrorKind::NotFound);
    let empty = Module::<()>::from_bytes(&ENGINE, &[]);
    assert_eq!(kind(empty), ErrorKind::Rejected);
    Ok(())
}
