use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{io, thread};

use lfi::{Error, ErrorKind, Function, Guest, GuestPtr, Imports, Module, Result};
use lfi::{Sandbox, Trap, Value};

use crate::common::{ENGINE, LIBRARY, library, library_with};
use crate::{call, kind};

/// The guest's `hook`, for a host function to call again.
struct Hook(Function<i32, i32>);

fn hooked(
    host_hook: impl Fn(&mut Guest<Hook>, i32) -> Result<i32> + Send + Sync + 'static,
) -> Sandbox<Hook> {
    let module = library_with(host_hook);
    Sandbox::new(&module, Hook(module.function("hook").unwrap())).unwrap()
}

fn hook(guest: &mut Guest<Hook>, x: i32) -> Result<i32> {
    guest.data().0.call(guest, x)
}

#[test]
fn each_sandbox_has_its_own_data() -> Result<()> {
    let module = library_with(|guest: &mut Guest<Vec<i32>>, x| {
        guest.data_mut().push(x);
        Ok(x * 10)
    });
    let hook = module.function::<i32, i32>("hook")?;
    let mut one = Sandbox::new(&module, vec![0])?;
    let mut other = Sandbox::new(&module, vec![])?;
    assert_eq!(hook.call(&mut one, 1)?, 11);
    assert_eq!(hook.call(&mut other, 2)?, 21);
    one.reset()?;
    assert_eq!((one.into_data(), other.into_data()), (vec![0, 1], vec![2]));
    Ok(())
}

#[test]
fn each_type_of_value_comes_out() -> Result<()> {
    let (module, mut sandbox) = library();
    #[rustfmt::skip]
    let callback = sandbox.new_callback(
        |guest: &mut Guest, a: i8, b: u8, c: i16, d: u16, e: i32, f: u32, g: i64, h: u64, i: bool,
         j: f32, k: f64, l: GuestPtr, m: i32| {
            assert_eq!((a, b, c, d, e, f), (-1, u8::MAX, -2, u16::MAX, -3, u32::MAX));
            assert_eq!((g, h, i, j, k, m), (-4, u64::MAX, true, 0.5, 0.25, -5));
            assert_eq!(guest.read_string(l, 5)?.as_c_str(), c"hello");
            Ok(6.5)
        },
    )?;
    let result: f64 = call(&module, &mut sandbox, "call_mixture", callback)?;
    assert_eq!(result, 6.5);
    Ok(())
}

#[test]
fn a_callback_reads_guest_memory() -> Result<()> {
    let (module, mut sandbox) = library();
    let descending = sandbox.new_callback(|guest: &mut Guest, a: GuestPtr, b: GuestPtr| {
        Ok(guest.load::<i32>(b)? - guest.load::<i32>(a)?)
    })?;
    let numbers = sandbox.allocate_copy([2, 9, 4].map(i32::to_le_bytes).as_flattened())?;
    let () = call(&module, &mut sandbox, "sort", (numbers, 3usize, descending))?;
    let sorted = [9, 4, 2].map(i32::to_le_bytes);
    assert_eq!(sandbox.bytes(numbers, 12)?, sorted.as_flattened());
    Ok(())
}

#[test]
fn signatures_can_be_given_at_run_time() -> Result<()> {
    let negate = |_: &mut Guest, arguments: &[Value]| match arguments {
        [only] => Ok(Value::from(-only.get::<i32>())),
        _ => panic!("{arguments:?}"),
    };
    let module = Module::from_bytes(&ENGINE, &LIBRARY)?;
    let module = module.link(Imports::new().define_dynamic("host_hook", "i(i)", negate))?;
    let mut sandbox = Sandbox::new(&module, ())?;
    assert_eq!(call::<_, _, i32>(&module, &mut sandbox, "hook", 5)?, -4);

    let callback = sandbox.new_dynamic_callback("i(i)", negate)?;
    assert_eq!(
        Function::<i32, i32>::at(callback)?.call(&mut sandbox, 5)?,
        -5
    );
    let spaced = sandbox.new_dynamic_callback("i( i )", negate);
    assert_eq!(kind(spaced), ErrorKind::Usage);
    Ok(())
}

#[test]
fn calls_nest_in_one_sandbox() -> Result<()> {
    let mut sandbox = hooked(|guest, x| if x == 0 { Ok(100) } else { hook(guest, x - 1) });
    assert_eq!(hook(&mut sandbox, 9)?, 110);
    Ok(())
}

#[test]
fn endless_nesting_is_a_trap_on_an_ordinary_thread() {
    let mut sandbox = hooked(hook);
    let thread = thread::spawn(move || hook(&mut sandbox, 0));
    let error = thread.join().unwrap().unwrap_err();
    assert_eq!(error.trap(), Some(Trap::StackOverflow));
}

#[test]
fn a_host_function_can_make_call_and_drop_another_sandbox() -> Result<()> {
    let (inner, _) = library();
    let mut sandbox = hooked(move |_, x| {
        let mut other = Sandbox::new(&inner, ())?;
        let sum = call(&inner, &mut other, "add", (x, x))?;
        call::<_, _, ()>(&inner, &mut other, "give_up", ()).unwrap_err();
        Ok(sum)
    });
    assert_eq!(hook(&mut sandbox, 4)?, 9);
    assert_eq!(hook(&mut sandbox, 5)?, 11);
    Ok(())
}

#[test]
fn the_caller_gets_the_host_functions_own_error() {
    let mut sandbox = hooked(|guest, x| match x {
        0 => Err(Error::new(io::Error::other("a \0 of the host's"))),
        _ => hook(guest, x - 1),
    });
    let error = hook(&mut sandbox, 3).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Custom);
    assert_eq!(error.to_string(), "a \0 of the host's");
    assert!(error.downcast_ref::<io::Error>().is_some());
    assert!(error.backtrace().contains("hook"), "{error:?}");
    assert_eq!(kind(hook(&mut sandbox, 3)), ErrorKind::Stopped);

    let mut sandbox = hooked(|guest, _| guest.load(GuestPtr::NULL));
    assert_eq!(kind(hook(&mut sandbox, 0)), ErrorKind::Pointer);
}

#[test]
fn a_panic_stops_the_guest_and_goes_on_in_the_caller() -> Result<()> {
    let mut sandbox = hooked(|guest, x| match x {
        ..0 => Ok(x),
        0 => resume_unwind(Box::new(77u8)),
        _ => hook(guest, x - 1),
    });
    for depth in [0, 3] {
        let payload = catch_unwind(AssertUnwindSafe(|| hook(&mut sandbox, depth))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&77u8));
        assert_eq!(kind(hook(&mut sandbox, -5)), ErrorKind::Stopped);
        sandbox.reset()?;
        assert_eq!(hook(&mut sandbox, -5)?, -4);
    }
    Ok(())
}

#[test]
fn ignoring_a_nested_failure_does_not_revive_the_guest() {
    let mut sandbox = hooked(|guest, x| match x {
        0 => Err(Error::new("inner")),
        _ => Ok(hook(guest, 0).unwrap_or(0)),
    });
    hook(&mut sandbox, 1).unwrap_err();
}

#[test]
fn a_guest_that_calls_the_host_as_it_reseeds_finds_the_data_set() -> Result<()> {
    let module = library_with(|guest: &mut Guest<u32>, _| {
        *guest.data_mut() += 1;
        Ok(0)
    });
    let mut first = Sandbox::new(&module, 0)?;
    let () = call(&module, &mut first, "hook_reseed", ())?;
    let mut sandbox = Sandbox::from_snapshot(&first.snapshot()?, 10)?;
    let _: i32 = call(&module, &mut sandbox, "count", ())?;
    assert_eq!(*sandbox.data(), 11);
    Ok(())
}
