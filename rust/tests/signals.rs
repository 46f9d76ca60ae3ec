//! How liblfi shares signals with Rust's own runtime. Each case runs on the main thread of a child.

mod common;

use std::hint::black_box;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, ExitStatus};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr, thread};

use lfi::{ErrorKind, GuestPtr, InterruptHandle, Sandbox, Trap};

use common::{ENGINE, LIBRARY, library, library_with};

fn guest_traps() {
    let (module, mut sandbox) = library();
    let poke = module.function::<GuestPtr, ()>("poke").unwrap();
    let error = poke.call(&mut sandbox, GuestPtr::NULL).unwrap_err();
    assert_eq!(error.trap(), Some(Trap::Memory));
}

fn overflow_the_stack(depth: u64) -> u64 {
    let frame = black_box([depth; 64]);
    match black_box(true) {
        true => overflow_the_stack(depth + 1) + frame[0],
        false => 0,
    }
}

fn overflow_after_a_call() {
    guest_traps();
    overflow_the_stack(0);
}

/// It has only Rust's own small alternate stack.
fn overflow_on_a_thread_that_never_called() {
    guest_traps();
    on_a_thread(|| _ = overflow_the_stack(0));
}

fn in_a_host_function(body: fn()) {
    let module = library_with(move |_, x| {
        body();
        Ok(x)
    });
    let hook = module.function::<i32, i32>("hook").unwrap();
    let _ = hook.call(&mut Sandbox::new(&module, ()).unwrap(), 0);
}

fn on_a_thread(body: fn()) {
    thread::spawn(body).join().unwrap();
}

/// Rust takes its alternate stack away from a thread before these destructors run.
fn call_as_the_thread_ends() {
    struct Last;
    impl Drop for Last {
        fn drop(&mut self) {
            guest_traps();
            a_handler_keeps_off_the_guests_stack();
        }
    }
    thread_local!(static LAST: Last = const { Last });
    LAST.with(|_| guest_traps());
}

fn install(signal: i32, handler: extern "C" fn(i32)) {
    // SAFETY: zeros are a valid `sigaction`, and these handlers are safe at any time.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler as usize;
        assert_eq!(libc::sigaction(signal, &action, ptr::null_mut()), 0);
    }
}

fn a_later_fault_handler_gets_only_the_hosts_faults() {
    extern "C" fn leave(_: i32) {
        // SAFETY: it is safe in a handler.
        unsafe { libc::_exit(0) }
    }
    LazyLock::force(&ENGINE);
    install(libc::SIGSEGV, leave);
    guest_traps();
    io::stderr().write_all(b"the guest trapped").unwrap();
    overflow_the_stack(0);
}

/// The handler asks for no alternate stack, and needs more than Rust's own has.
fn a_handler_keeps_off_the_guests_stack() {
    static FRAME: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn note_frame(_: i32) {
        let frame = [0u8; 64 << 10];
        FRAME.store(black_box(&frame).as_ptr().addr(), SeqCst);
    }
    let module = library_with(|guest: &mut lfi::Guest<Option<_>>, _| {
        // SAFETY: it has no requirements.
        let (target, handle) = (unsafe { libc::pthread_self() }, guest.interrupt_handle());
        *guest.data_mut() = Some(thread::spawn(move || signal_often(target, &handle)));
        Ok(0)
    });
    /// The guest is spinning by the time of the last.
    fn signal_often(target: libc::pthread_t, handle: &InterruptHandle) {
        for _ in 0..20 {
            FRAME.store(0, SeqCst);
            // SAFETY: that thread waits for this one.
            unsafe { libc::pthread_kill(target, libc::SIGUSR1) };
            while FRAME.load(SeqCst) == 0 {
                thread::sleep(std::time::Duration::from_millis(1));
            }
        }
        handle.interrupt();
    }
    install(libc::SIGUSR1, note_frame);
    let mut sandbox = Sandbox::new(&module, None).unwrap();
    let spin = module.function::<(), ()>("spin").unwrap();
    let error = spin.call(&mut sandbox, ()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Interrupted);
    let in_slot = sandbox.bytes(module.address("counter").unwrap(), 1);
    assert_ne!(
        FRAME.load(SeqCst) >> 32,
        in_slot.unwrap().as_ptr().addr() >> 32
    );
    sandbox.into_data().unwrap().join().unwrap();
}

/// Shared libraries find them through the dynamic linker.
fn the_replacements_are_exported() {
    guest_traps();
    for name in [c"sigaction", c"signal", c"sigaltstack", c"pthread_sigmask"] {
        // SAFETY: the name is a string.
        let find = |place| unsafe { libc::dlsym(place, name.as_ptr()) };
        assert_ne!(find(libc::RTLD_DEFAULT), find(libc::RTLD_NEXT), "{name:?}");
    }
}

fn slot_zero_makes_guest_pointers_real() {
    ENGINE.reserve_slot_zero().unwrap();
    let (module, sandbox) = library();
    let greeting = module.address("greeting").unwrap();
    let bytes = sandbox.bytes(greeting, 5).unwrap();
    assert_eq!(bytes.as_ptr().addr() as u64, greeting.to_bits());
    assert_eq!(bytes, b"hello");
}

/// Runs `body` in a child, which must die of `signal` if there is one, and print `text`.
fn case(name: &str, signal: Option<i32>, text: &str, body: fn()) {
    let (reader, writer) = io::pipe().unwrap();
    let mut status = 0;
    // SAFETY: this process has one thread, and the child changes only its own settings.
    let printed = unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::dup2(writer.as_raw_fd(), libc::STDERR_FILENO);
            libc::setrlimit(libc::RLIMIT_CORE, &mem::zeroed());
            libc::alarm(120);
            body();
            process::exit(0);
        }
        drop(writer);
        let printed = io::read_to_string(reader).unwrap();
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
        printed
    };
    let status = ExitStatus::from_raw(status);
    let ended_well = status.signal() == signal && status.code().unwrap_or(0) == 0;
    assert!(
        ended_well && printed.contains(text),
        "{name}: {status}: {printed}"
    );
    println!("ok {name}");
}

macro_rules! cases {
    ($signal:expr, $text:literal: $($body:expr),+ $(,)?) => {
        $(case(stringify!($body), $signal, $text, || $body);)+
    };
}

fn main() {
    LazyLock::force(&LIBRARY);
    cases!(None, "":
        the_replacements_are_exported(),
        a_handler_keeps_off_the_guests_stack(),
        on_a_thread(a_handler_keeps_off_the_guests_stack),
        on_a_thread(call_as_the_thread_ends),
        slot_zero_makes_guest_pointers_real(),
    );
    cases!(None, "the guest trapped": a_later_fault_handler_gets_only_the_hosts_faults());
    cases!(Some(libc::SIGABRT), "has overflowed its stack":
        overflow_after_a_call(),
        on_a_thread(overflow_after_a_call),
        in_a_host_function(overflow_after_a_call),
        on_a_thread(|| in_a_host_function(overflow_after_a_call)),
        overflow_on_a_thread_that_never_called(),
    );
}
