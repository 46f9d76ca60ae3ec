//! Each closure lives for as long as a guest could call it, and no longer.

use std::io::{Stderr, stderr};
use std::os::fd::{AsFd, BorrowedFd};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Weak, mpsc};
use std::thread;

use lfi::{ErrorKind, Function, Guest, GuestPtr, Imports, Module, Result, Sandbox, Stream, Trap};

use crate::common::{ENGINE, LIBRARY, library, library_with};
use crate::{call, kind};

/// Has the guest keep a callback that adds `amount`. The `Weak` says whether the closure lives.
fn keep_adder(module: &Module, guest: &mut Guest, amount: i32) -> Result<(GuestPtr, Weak<i32>)> {
    let amount = Arc::new(amount);
    let witness = Arc::downgrade(&amount);
    let callback = guest.new_callback(move |_: &mut Guest, x: i32| x + *amount)?;
    let () = call(module, guest, "keep", callback)?;
    Ok((callback, witness))
}

fn lives<T>(witness: &Weak<T>) -> bool {
    witness.strong_count() > 0
}

#[test]
fn an_import_outlives_its_module_and_engine() -> Result<()> {
    let amount = Arc::new(5);
    let witness = Arc::downgrade(&amount);
    let mut imports = Imports::new();
    imports.define("host_hook", move |_: &mut Guest, x: i32| x + *amount);
    let module = Module::from_bytes(&lfi::Engine::new()?, &LIBRARY)?.link(&imports)?;
    let hook = module.function::<i32, i32>("hook")?;
    let snapshot = Sandbox::new(&module, ())?.snapshot()?;
    drop((imports, module));
    let mut sandbox = Sandbox::from_snapshot(&snapshot, ())?;
    drop(snapshot);
    assert!(lives(&witness));
    assert_eq!(hook.call(&mut sandbox, 1)?, 7);
    drop(sandbox);
    assert!(!lives(&witness));
    Ok(())
}

#[test]
fn a_module_cannot_be_linked_again_under_its_sandboxes() {
    let (module, _sandbox) = library();
    let mut imports = Imports::new();
    imports.define("host_hook", |_: &mut Guest| 0);
    assert_eq!(kind(module.link(&imports)), ErrorKind::Usage);
}

#[test]
fn freeing_or_resetting_drops_a_callback() -> Result<()> {
    let (module, mut sandbox) = library();
    let call_kept = module.function::<i32, i32>("call_kept")?;
    let (callback, witness) = keep_adder(&module, &mut sandbox, 1)?;
    assert_eq!(call_kept.call(&mut sandbox, 1)?, 2);
    sandbox.free_callback(callback)?;
    assert!(!lives(&witness));
    assert_eq!(kind(sandbox.free_callback(callback)), ErrorKind::Usage);
    let error = call_kept.call(&mut sandbox, 1).unwrap_err();
    assert_eq!(error.trap(), Some(Trap::Jump));

    sandbox.reset()?;
    let (callback, witness) = keep_adder(&module, &mut sandbox, 1)?;
    sandbox.reset()?;
    assert!(!lives(&witness));
    let stale = Function::<i32, i32>::at(callback)?.call(&mut sandbox, 1);
    assert_eq!(stale.unwrap_err().trap(), Some(Trap::Jump));
    Ok(())
}

#[test]
fn a_callback_that_frees_itself_lives_until_it_returns() -> Result<()> {
    let module = library_with(|_, x| Ok(x));
    let mut sandbox = Sandbox::new(&module, (GuestPtr::NULL, Weak::new()))?;
    let owned = Arc::new(8);
    let witness = Arc::downgrade(&owned);
    let callback = sandbox.new_callback(move |guest: &mut Guest<(_, Weak<i32>)>, depth: i32| {
        let (itself, witness) = guest.data().clone();
        match depth {
            0 => guest.free_callback(itself)?,
            _ => assert_eq!(Function::<i32, i32>::at(itself)?.call(guest, depth - 1)?, 8),
        }
        assert!(lives(&witness));
        Ok(*owned)
    })?;
    *sandbox.data_mut() = (callback, witness.clone());
    assert_eq!(
        Function::<i32, i32>::at(callback)?.call(&mut sandbox, 2)?,
        8
    );
    assert!(!lives(&witness));
    Ok(())
}

#[test]
fn a_snapshot_keeps_the_callbacks_that_it_records() -> Result<()> {
    let (module, mut first) = library();
    let call_kept = module.function::<i32, i32>("call_kept")?;
    let (callback, recorded) = keep_adder(&module, &mut first, 10)?;
    let mut second = Sandbox::from_snapshot(&first.snapshot()?, ())?;
    drop(first);
    assert_eq!(call_kept.call(&mut second, 1)?, 11);

    second.free_callback(callback)?;
    let (_, replacement) = keep_adder(&module, &mut second, 20)?;
    let mut third = Sandbox::from_snapshot(&second.snapshot()?, ())?;
    second.reset()?;
    assert!(lives(&recorded) && lives(&replacement));
    assert_eq!(call_kept.call(&mut second, 1)?, 11);
    assert_eq!(call_kept.call(&mut third, 1)?, 21);
    drop((second, third));
    assert!(!lives(&recorded) && !lives(&replacement));
    Ok(())
}

#[test]
fn running_out_of_callbacks_is_an_error() {
    let (_, mut sandbox) = library();
    let mut attempts = (0..1000).map(|_| sandbox.new_callback(|_: &mut Guest| ()));
    assert_eq!(
        kind(attempts.find(Result::is_err).unwrap()),
        ErrorKind::Full
    );
}

#[test]
fn callbacks_that_a_library_gives_one_address_both_live() -> Result<()> {
    let (_, mut sandbox) = library();
    let mut stub = || Ok(sandbox.new_callback(|_: &mut Guest| ())?.to_bits() as u32);
    let entries = [stub()?, stub()?].map(u32::to_le_bytes).concat();
    let mut file = LIBRARY.clone();
    let at = file.windows(8).position(|bytes| bytes == entries).unwrap();
    file.copy_within(at..at + 4, at + 4);

    let module = Module::from_bytes(&ENGINE, &file)?;
    let module = module.link(Imports::new().define("host_hook", |_: &mut Guest| 0))?;
    let mut sandbox = Sandbox::new(&module, ())?;
    let (address, one) = keep_adder(&module, &mut sandbox, 1)?;
    let (same_address, other) = keep_adder(&module, &mut sandbox, 2)?;
    assert_eq!(address, same_address);
    let snapshot = sandbox.snapshot()?;
    sandbox.free_callback(address)?;
    assert!(lives(&one) && lives(&other));
    drop(snapshot);
    assert!(!lives(&one) && !lives(&other));
    Ok(())
}

#[test]
fn threads_share_a_snapshot_and_sandboxes_move_between_them() -> Result<()> {
    let (module, mut first) = library();
    let count = module.function::<(), i32>("count")?;
    count.call(&mut first, ())?;
    let snapshot = first.snapshot()?;
    let work = || {
        let mut sandbox = Sandbox::from_snapshot(&snapshot, ()).unwrap();
        assert_eq!(count.call(&mut sandbox, ()).unwrap(), 2);
        sandbox
    };
    let sandboxes = thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(work));
        threads.map(|thread| thread.join().unwrap())
    });
    for mut sandbox in sandboxes {
        assert_eq!(count.call(&mut sandbox, ())?, 3);
    }
    Ok(())
}

#[test]
fn another_thread_interrupts_a_spinning_guest() -> Result<()> {
    let (begun, wait) = mpsc::channel();
    let module = library_with(move |_, _| begun.send(()).map(|()| 0).map_err(lfi::Error::new));
    let mut sandbox = Sandbox::new(&module, ())?;
    let handle = sandbox.interrupt_handle();
    let thread = thread::spawn(move || wait.recv().map(|()| handle.interrupt()));
    let spin = call::<_, _, ()>(&module, &mut sandbox, "spin", ());
    assert_eq!(kind(spin), ErrorKind::Interrupted);
    thread.join().unwrap().unwrap();
    sandbox.reset()?;
    assert_eq!(call::<_, _, i32>(&module, &mut sandbox, "count", ())?, 1);
    Ok(())
}

#[test]
fn a_handle_does_not_reach_the_sandbox_that_takes_its_place() -> Result<()> {
    let (module, mut first) = library();
    let count = module.function::<(), i32>("count")?;
    let snapshot = first.snapshot()?;
    for _ in 0..20 {
        let stale = Sandbox::from_snapshot(&snapshot, ())?.interrupt_handle();
        let mut next = Sandbox::from_snapshot(&snapshot, ())?;
        stale.interrupt();
        assert_eq!(count.call(&mut next, ())?, 1);
        next.interrupt_handle().interrupt();
        assert_eq!(kind(count.call(&mut next, ())), ErrorKind::Interrupted);
    }
    Ok(())
}

#[test]
fn a_stream_that_panics_in_a_reset_leaves_the_callbacks_whole() -> Result<()> {
    struct Panicking(Stderr);
    impl AsFd for Panicking {
        fn as_fd(&self) -> BorrowedFd<'_> {
            self.0.as_fd()
        }
    }
    impl Drop for Panicking {
        fn drop(&mut self) {
            resume_unwind(Box::new(()));
        }
    }

    let (module, mut first) = library();
    let (callback, witness) = keep_adder(&module, &mut first, 1)?;
    let mut second = Sandbox::from_snapshot(&first.snapshot()?, ())?;
    second.free_callback(callback)?;
    second.set_stream(Stream::Stderr, Panicking(stderr()))?;
    catch_unwind(AssertUnwindSafe(|| second.reset())).unwrap_err();

    let mut third = Sandbox::from_snapshot(&second.snapshot()?, ())?;
    drop((first, second));
    assert!(lives(&witness));
    assert_eq!(call::<_, _, i32>(&module, &mut third, "call_kept", 1)?, 2);
    Ok(())
}
