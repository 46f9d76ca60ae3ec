//! Watching a program's runtime calls.
//!
//! liblfi's tracer runs in the middle of a runtime call, where it must not use any sandbox, and no
//! type could hold a closure to that. So the closure gets a thread of its own, and the tracer only
//! hands it each event, and reads memory for it until it is done.

use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitStatus;
use std::sync::mpsc::{Sender, channel};
use std::{ptr, thread};

use crate::error::check;
use crate::{Error, ErrorKind, GuestPtr, Result, Sandbox, sys};

/// A runtime call. The guest chose its number and its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// As on Linux for this architecture.
    pub number: u64,
    /// `None` if the runtime does not serve it.
    pub name: Option<String>,
    /// Those that the call does not take are junk.
    pub arguments: [u64; 6],
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A thread begins a call.
    Call(Call),
    /// The call is over, with this result or negated errno. -512 means that it will begin again.
    /// Calls that end a thread or a program have no such event.
    Return(Call, i64),
    /// A handler is about to run for this signal.
    Signal(i32),
    /// The process has ended.
    Exit(ExitStatus),
}

/// One thing that a program did. Its thread waits while the tracer looks.
#[derive(Debug)]
pub struct Event {
    /// The guest's id for the process.
    pub process: i32,
    /// The same, for the thread.
    pub thread: i32,
    /// What happened.
    pub kind: EventKind,
    reads: Sender<Read>,
}

struct Read {
    source: GuestPtr,
    buffer: Vec<u8>,
    reply: Sender<Option<Vec<u8>>>,
}

impl Event {
    /// Fills `destination` from the process's memory, which its other threads may be changing.
    pub fn read(&self, source: GuestPtr, destination: &mut [u8]) -> Result<()> {
        let (reply, replies) = channel();
        let buffer = vec![0; destination.len()];
        let _ = self.reads.send(Read {
            source,
            buffer,
            reply,
        });
        let unreadable = || Error::of_kind(ErrorKind::Pointer, "the range is not readable".into());
        destination.copy_from_slice(&replies.recv().ok().flatten().ok_or_else(unreadable)?);
        Ok(())
    }
}

/// # Safety
/// liblfi gave the event to a tracer that is still running.
unsafe fn kind_of(event: &sys::lfi_event) -> EventKind {
    // SAFETY: the caller's promise.
    let name = (!event.name.is_null()).then(|| unsafe { CStr::from_ptr(event.name) });
    let call = Call {
        number: event.number,
        name: name.map(|name| name.to_string_lossy().into()),
        arguments: event.arguments,
    };
    match event.kind {
        sys::LFI_EVENT_CALL => EventKind::Call(call),
        sys::LFI_EVENT_RETURN => EventKind::Return(call, event.result),
        sys::LFI_EVENT_SIGNAL => EventKind::Signal(event.number as i32),
        sys::LFI_EVENT_EXIT => EventKind::Exit(ExitStatus::from_raw(event.result as i32)),
        other => unreachable!("lfi.h has no event {other}"),
    }
}

/// What liblfi calls, on any of the run's threads.
unsafe extern "C" fn hand_over(raw: *const sys::lfi_event, events: *mut c_void) {
    // SAFETY: the event is live, and `run_traced` keeps the sender, which is `Sync`, until every
    // thread of the run has ended.
    let (event, kind, events) =
        unsafe { (&*raw, kind_of(&*raw), &*events.cast::<Sender<Event>>()) };
    let (reads, requests) = channel();
    let _ = events.send(Event {
        process: event.process,
        thread: event.thread,
        kind,
        reads,
    });
    // This ends when the event is dropped.
    for mut read in requests {
        let (start, size) = (read.buffer.as_mut_ptr().cast(), read.buffer.len());
        // SAFETY: liblfi checks the guest's range, and the host's is the buffer.
        let is_whole = unsafe { sys::lfi_event_read(raw, start, read.source, size) } != 0;
        let _ = read.reply.send(is_whole.then_some(read.buffer));
    }
}

impl<T> Sandbox<T> {
    /// As [`run`](Self::run), but shows `tracer` each event, one at a time, on another thread. If
    /// it panics, the guest is interrupted, and the panic goes on from here.
    pub fn run_traced<S: AsRef<OsStr>>(
        &mut self,
        arguments: &[S],
        environment: &[S],
        mut tracer: impl FnMut(&Event) + Send,
    ) -> Result<i32> {
        let handle = self.interrupt_handle();
        let (events, received) = channel();
        let watch = move || {
            for event in received {
                catch_unwind(AssertUnwindSafe(|| tracer(&event)))
                    .inspect_err(|_| handle.interrupt())?;
            }
            Ok(())
        };
        thread::scope(|scope| {
            let watcher = thread::Builder::new().spawn_scoped(scope, watch);
            let watcher = watcher.map_err(|cause| {
                Error::of_kind(ErrorKind::Host, format!("cannot start a thread: {cause}"))
            })?;
            let data = ptr::from_ref(&events).cast_mut().cast();
            // SAFETY: `hand_over` gets the sender that it expects. It lasts through this run, and
            // `run` takes the tracer away before any other.
            unsafe { check(sys::lfi_sandbox_trace(self.raw(), Some(hand_over), data)) }?;
            self.state().has_stale_tracer = true;
            let outcome = self.run_as_set(arguments, environment);
            drop(events); // which ends the watcher
            if let Err(payload) = watcher.join().and_then(|watched| watched) {
                resume_unwind(payload);
            }
            outcome
        })
    }
}
