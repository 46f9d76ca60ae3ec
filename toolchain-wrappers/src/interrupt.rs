//! Puts off a fatal signal until the running tool has ended and our temporary files are gone.

use std::io;
use std::process::{Child, Output};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

static CAUGHT: AtomicI32 = AtomicI32::new(0);
static CHILD: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: libc::c_int) {
    CAUGHT.store(signal, SeqCst);
    if signal == libc::SIGTERM {
        pass_on(signal);
    } else {
        // The tool has most likely had this signal too, and a second would cut its tidying short.
        // SAFETY: neither call takes a pointer, and a signal handler may make both.
        unsafe {
            libc::signal(
                libc::SIGALRM,
                pass_on as extern "C" fn(_) as libc::sighandler_t,
            );
            libc::alarm(1);
        }
    }
}

/// Sends the running tool the signal that we caught.
extern "C" fn pass_on(_: libc::c_int) {
    let child = CHILD.load(SeqCst);
    if child != 0 {
        // SAFETY: `kill` takes no pointers, and a signal handler may call it.
        unsafe { libc::kill(child, CAUGHT.load(SeqCst)) };
    }
}

pub fn defer() {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        // SAFETY: the handler only uses atomics and calls that are safe in one.
        unsafe {
            // As under `nohup`, a signal that was ignored stays ignored.
            if libc::signal(signal, libc::SIG_IGN) != libc::SIG_IGN {
                libc::signal(signal, note as extern "C" fn(_) as libc::sighandler_t);
            }
        }
    }
}

pub fn happened() -> bool {
    CAUGHT.load(SeqCst) != 0
}

pub fn wait_for(child: Child) -> io::Result<Output> {
    CHILD.store(child.id().cast_signed(), SeqCst);
    if happened() {
        pass_on(0);
    }
    let output = child.wait_with_output();
    CHILD.store(0, SeqCst);
    output
}

/// Dies of the signal that was put off, if any, so that a shell or `make` stops too.
pub fn resume() {
    if happened() {
        let signal = CAUGHT.load(SeqCst);
        // SAFETY: neither call takes a pointer.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
