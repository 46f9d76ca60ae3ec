use std::error::Error;
use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use lfi::{Access, ErrorKind, Module, Refusal, Sandbox, Stream};

use crate::common::{ENGINE, compile, library, library_with};
use crate::{call, kind};

type Outcome = Result<(), Box<dyn Error>>;

static PROGRAM: LazyLock<Module> = LazyLock::new(|| {
    let file = tempfile::NamedTempFile::with_suffix(" é.lfi").unwrap();
    fs::write(&file, compile("program", &[])).unwrap();
    Module::from_file(&ENGINE, &file).unwrap()
});

#[test]
fn a_program_runs_with_buffers_for_streams() -> Outcome {
    let mut sandbox = Sandbox::new(&PROGRAM, ())?;
    assert_eq!(sandbox.output(Stream::Stdout), b"");
    sandbox.set_input(b"input\n")?;
    sandbox.capture(Stream::Stdout, 100)?;
    assert_eq!(kind(sandbox.capture(Stream::Stdin, 1)), ErrorKind::Usage);
    assert_eq!(kind(sandbox.run(&["a\0"], &[])), ErrorKind::Usage);
    assert_eq!(sandbox.run(&["program"], &["PREFIX=> "])?, 0);
    assert_eq!(sandbox.output(Stream::Stdout), b"> input\n");
    Ok(())
}

#[test]
fn the_end_of_a_run_closes_a_lent_pipe() -> Outcome {
    let (mut reader, writer) = io::pipe()?;
    let writer = Arc::new(writer);
    let witness = Arc::downgrade(&writer);
    let mut sandbox = Sandbox::new(&PROGRAM, ())?;
    sandbox.set_stream(Stream::Stdout, writer)?;
    sandbox.run(&["program"], &["PREFIX=piped"])?;
    assert_eq!(witness.strong_count(), 0);
    assert_eq!(io::read_to_string(&mut reader)?, "piped");
    Ok(())
}

#[test]
fn a_lent_file_stays_open_while_the_guest_could_use_it() -> Outcome {
    let (module, mut sandbox) = library();
    let (mut reader, writer) = io::pipe()?;
    let writer = Arc::new(writer);
    let witness = Arc::downgrade(&writer);
    sandbox.set_stream(Stream::Stderr, writer)?;
    let copy: i32 = call(&module, &mut sandbox, "duplicate", 2)?;
    sandbox.set_stream(Stream::Stderr, io::stderr())?;
    assert_eq!(kind(sandbox.run(&["library"], &[])), ErrorKind::Usage);
    assert_eq!(witness.strong_count(), 1);

    assert_eq!(call::<_, _, i64>(&module, &mut sandbox, "greet", copy)?, 5);
    let mut written = [0; 5];
    reader.read_exact(&mut written)?;
    assert_eq!(&written, b"hello");
    sandbox.reset()?;
    assert_eq!(witness.strong_count(), 0);
    Ok(())
}

#[test]
fn grants_decide_what_a_guest_can_create() -> Outcome {
    let (writable, readable) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let mut sandbox = Sandbox::new(&PROGRAM, ())?;
    sandbox.grant(&writable, "/out", Access::ReadWrite)?;
    sandbox.grant(&readable, "/in", Access::ReadOnly)?;
    sandbox.set_directory("/out")?;
    sandbox.set_umask(0o077)?;
    assert_eq!(sandbox.run(&["program", "a", "/in/b", "/c"], &[])?, 1);

    let created = fs::metadata(writable.path().join("a"))?;
    assert_eq!(created.permissions().mode() & 0o777, 0o600);
    let expected = [("/c", Refusal::Creation), ("/in/b", Refusal::Change)];
    assert_eq!(
        Vec::from_iter(sandbox.refused_paths()),
        expected.map(|(path, why)| (Path::new(path), why))
    );
    Ok(())
}

#[test]
fn a_library_can_start_with_an_environment() -> Outcome {
    let (module, mut sandbox) = library();
    sandbox.start(&["library"], &["MODE=fast"])?;
    let name = sandbox.allocate_copy(b"MODE\0")?;
    assert!(call::<_, _, bool>(&module, &mut sandbox, "is_set", name)?);
    Ok(())
}

#[test]
fn a_time_limit_of_zero_is_a_limit_and_the_longest_is_not_zero() -> Outcome {
    let (module, mut sandbox) = library();
    for limit in [Duration::ZERO, Duration::from_millis(10)] {
        sandbox.set_time_limit(Some(limit))?;
        let spin = call::<_, _, ()>(&module, &mut sandbox, "spin", ());
        assert_eq!(kind(spin), ErrorKind::Timeout);
        sandbox.reset()?;
    }
    let slow = library_with(|_, _| {
        std::thread::sleep(Duration::from_millis(50));
        Ok(0)
    });
    let mut sandbox = Sandbox::new(&slow, ())?;
    sandbox.set_time_limit(Some(Duration::MAX))?;
    assert_eq!(call::<_, _, i32>(&slow, &mut sandbox, "hook", 0)?, 1);
    Ok(())
}

#[test]
fn memory_descriptors_and_mappings_are_limited() -> Outcome {
    let (module, mut sandbox) = library();
    sandbox.set_memory_limit(64 << 20)?;
    sandbox.set_descriptor_limit(3)?;
    sandbox.allocate(1 << 20)?;
    assert_eq!(kind(sandbox.allocate(64 << 20)), ErrorKind::Full);

    sandbox.set_input(b"")?;
    let duplicate = module.function::<i32, i32>("duplicate")?;
    assert_eq!(duplicate.call(&mut sandbox, 0)?, 1);
    assert_eq!(duplicate.call(&mut sandbox, 0)?, 2);
    assert_eq!(duplicate.call(&mut sandbox, 0)?, -1);

    let tightest = (1..1024).find(|&count| sandbox.set_mapping_limit(count).is_ok());
    assert!(tightest > Some(1));
    assert_eq!(call::<_, _, i32>(&module, &mut sandbox, "protect", ())?, -1);
    Ok(())
}

#[test]
fn a_perf_map_names_the_functions() -> Outcome {
    let lines = Sandbox::new(&PROGRAM, ())?.perf_map()?;
    assert!(lines.lines().any(|line| line.ends_with("main")), "{lines}");
    Ok(())
}
