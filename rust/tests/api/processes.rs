//! Programs with several processes and threads, signals, the network and tracing.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use lfi::{
    Access, ErrorKind, EventKind, GuestPtr, Module, NetworkAccess, Recipient, Refusal, Sandbox,
    Stream,
};
use libc::{SIGINT, SIGTERM, SIGUSR1};

use crate::common::{ENGINE, compile};
use crate::kind;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

static FAMILY: LazyLock<Module> =
    LazyLock::new(|| Module::from_bytes(&ENGINE, &compile("family", &[])).unwrap());

fn family() -> Outcome<Sandbox> {
    let mut sandbox = Sandbox::new(&FAMILY, ())?;
    sandbox.set_time_limit(Some(Duration::from_secs(60)))?;
    sandbox.capture(Stream::Stdout, 100)?;
    Ok(sandbox)
}

fn printed_address(sandbox: &Sandbox) -> Outcome<GuestPtr> {
    let bytes = sandbox.output(Stream::Stdout).try_into()?;
    Ok(GuestPtr::from_bits(u64::from_le_bytes(bytes)))
}

fn last_refusal(sandbox: &Sandbox) -> Option<(&str, Refusal)> {
    let (path, why) = sandbox.refused_paths().next()?;
    Some((path.to_str()?, why))
}

#[test]
fn processes_are_limited() -> Outcome {
    let mut sandbox = family()?;
    sandbox.set_process_limit(4)?;
    assert_eq!(sandbox.run(&["family", "children"], &[])?, 3);
    Ok(())
}

#[test]
fn threads_are_limited_and_none_outlasts_the_run() -> Outcome {
    let mut sandbox = family()?;
    sandbox.set_thread_limit(3)?;
    assert_eq!(sandbox.run(&["family", "threads"], &[])?, 2);
    let counter = printed_address(&sandbox)?;
    let before: u64 = sandbox.load(counter)?;
    thread::sleep(Duration::from_millis(20));
    assert_eq!(sandbox.load::<u64>(counter)?, before);
    Ok(())
}

#[test]
fn memory_that_others_can_change_is_not_lent() -> Outcome {
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("file"), "shared")?;
    let mut sandbox = family()?;
    sandbox.grant(&directory, "/d", Access::ReadWrite)?;
    assert_eq!(sandbox.run(&["family", "share"], &[])?, 0);
    let page = printed_address(&sandbox)?;
    assert_eq!(kind(sandbox.bytes(page, 1)), ErrorKind::Pointer);
    assert_eq!(kind(sandbox.bytes_mut(page, 1)), ErrorKind::Pointer);
    Ok(())
}

/// Runs `family outlive`, and sends the signal once it is ready.
fn signalled(recipient: Recipient, number: i32) -> Outcome<lfi::Result<i32>> {
    let (mut reader, writer) = io::pipe()?;
    let mut sandbox = family()?;
    sandbox.set_stream(Stream::Stdout, writer)?;
    let handle = sandbox.interrupt_handle();
    let run = thread::spawn(move || sandbox.run(&["family", "outlive"], &[]));
    reader.read_exact(&mut [0; 5])?;
    assert_eq!(kind(handle.signal(recipient, 65)), ErrorKind::Usage);
    handle.signal(recipient, number)?;
    let outcome = run.join().unwrap();
    handle.signal(recipient, number)?; // the sandbox is gone
    Ok(outcome)
}

#[test]
fn a_signal_reaches_its_recipient() -> Outcome {
    assert_eq!(signalled(Recipient::FirstProcess, SIGUSR1)??, SIGUSR1);
    assert_eq!(signalled(Recipient::Foreground, SIGINT)??, SIGINT);
    let error = signalled(Recipient::FirstProcess, SIGTERM)?.unwrap_err();
    assert_eq!(error.signal(), Some(SIGTERM));
    Ok(())
}

#[test]
fn an_address_is_granted_for_one_use() -> Outcome {
    let server = TcpListener::bind("127.0.0.1:0")?;
    let address = server.local_addr()?;
    let (text, port) = (address.to_string(), address.port().to_string());
    let attempt = |access, job| -> Outcome<(i32, Sandbox)> {
        let mut sandbox = family()?;
        sandbox.allow(access, address)?;
        Ok((sandbox.run(&["family", job, &port], &[])?, sandbox))
    };
    let (_, refused) = attempt(NetworkAccess::Listen, "connect")?;
    assert_eq!(last_refusal(&refused), Some((&*text, Refusal::Connect)));
    let (_, refused) = attempt(NetworkAccess::Connect, "listen")?;
    assert_eq!(last_refusal(&refused), Some((&*text, Refusal::Listen)));

    assert_eq!(attempt(NetworkAccess::Connect, "connect")?.0, 0);
    assert_eq!(io::read_to_string(server.accept()?.0)?, "hello");
    Ok(())
}

#[test]
fn a_native_program_is_refused() -> Outcome {
    let directory = tempfile::tempdir()?;
    let native = directory.path().join("true");
    fs::copy("/bin/true", &native)?;
    fs::set_permissions(&native, PermissionsExt::from_mode(0o755))?;
    let mut sandbox = family()?;
    sandbox.grant(&directory, "/d", Access::ReadOnly)?;
    assert_eq!(sandbox.run(&["family", "exec", "/d/true"], &[])?, 1);
    assert_eq!(last_refusal(&sandbox), Some(("/d/true", Refusal::Program)));
    Ok(())
}

#[test]
fn a_program_can_set_the_modes_only_of_a_terminal_that_it_was_given() -> Outcome {
    for is_given in [false, true] {
        let mut sandbox = family()?;
        sandbox.set_stream(
            Stream::Stdin,
            File::options().read(true).write(true).open("/dev/ptmx")?,
        )?;
        if is_given {
            sandbox.give_terminal()?;
        }
        assert_eq!(sandbox.run(&["family", "quiet"], &[])? == 0, is_given);
    }
    Ok(())
}

#[test]
fn a_tracer_sees_calls_memory_signals_and_exits() -> Outcome {
    let mut sandbox = family()?;
    let handle = sandbox.interrupt_handle();
    let (mut written, mut others) = ([0; 5], Vec::new());
    let status = sandbox.run_traced(&["family", "outlive"], &[], |event| match &event.kind {
        EventKind::Return(call, 5) if call.name.as_deref() == Some("write") => {
            let text = GuestPtr::from_bits(call.arguments[1]);
            event.read(text, &mut written).unwrap();
            let null = event.read(GuestPtr::from_bits(0), &mut [0]);
            assert_eq!(kind(null), ErrorKind::Pointer);
            handle.signal(Recipient::FirstProcess, SIGUSR1).unwrap();
        }
        EventKind::Signal(_) | EventKind::Exit(_) if event.process == 1 => {
            others.push(event.kind.clone());
        }
        _ => {}
    })?;
    assert_eq!((status, &written), (SIGUSR1, b"ready"));
    let exit = EventKind::Exit(ExitStatusExt::from_raw(SIGUSR1 << 8));
    assert_eq!(others, [EventKind::Signal(SIGUSR1), exit]);
    Ok(())
}

#[test]
fn a_panic_in_a_tracer_ends_the_run_and_the_tracing() -> Outcome {
    let mut sandbox = family()?;
    let run = || sandbox.run_traced(&["family", "outlive"], &[], |_| panic!("in the tracer"));
    let payload = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"in the tracer"));
    sandbox.reset()?;
    sandbox.set_process_limit(2)?;
    assert_eq!(sandbox.run(&["family", "children"], &[])?, 1);
    Ok(())
}
