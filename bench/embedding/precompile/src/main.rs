//! Initialises a WebAssembly guest with Wizer, and compiles the result ahead of time. The harness
//! then needs neither a compiler nor any initialisation.

use std::pin::pin;
use std::task::{self, Poll, Waker};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use wasmtime::{Config, Engine, Instance, Linker, Module, Store, Val};
use wasmtime_wizer::{InstanceState, SnapshotVal, ValType, Wizer};

const WASI: &str = "wasi_snapshot_preview1";
const WASI_EBADF: u32 = 8;

/// Cranelift's defaults are to optimise for speed, and for this processor.
#[cfg(feature = "cranelift")]
fn compile(engine: &Engine, wasm: &[u8]) -> Result<Vec<u8>> {
    Ok(engine.precompile_module(wasm)?)
}

#[cfg(not(feature = "cranelift"))]
fn compile(_: &Engine, _: &[u8]) -> Result<Vec<u8>> {
    bail!("built without the feature `cranelift`")
}

struct Initialised {
    store: Store<()>,
    instance: Instance,
}

impl InstanceState for Initialised {
    async fn global_get(&mut self, name: &str, _: ValType) -> SnapshotVal {
        let global = self.instance.get_global(&mut self.store, name);
        match global.map(|global| global.get(&mut self.store)) {
            Some(Val::I32(value)) => SnapshotVal::I32(value),
            other => panic!("the global {name} is {other:?}, but C has only 32-bit integers"),
        }
    }

    async fn memory_contents(&mut self, name: &str, contents: impl FnOnce(&[u8]) + Send) {
        let memory = self.instance.get_memory(&mut self.store, name);
        contents(
            memory
                .expect("Wizer exports every memory")
                .data(&self.store),
        );
    }
}

fn initialise(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut wizer = Wizer::new();
    wizer.init_func("initialise");
    let (context, instrumented) = wizer.instrument(wasm)?;

    let engine = Engine::default();
    // SAFETY: this engine compiled the bytes.
    let module = unsafe { Module::deserialize(&engine, compile(&engine, &instrumented)?) }?;
    let mut store = Store::new(&engine, ());
    let mut linker = Linker::new(&engine);
    // The C library asks for open directories until it is refused, and Lua asks for the time.
    linker.func_wrap(WASI, "fd_prestat_get", |_: u32, _: u32| WASI_EBADF)?;
    linker.func_wrap(WASI, "clock_time_get", |_: u32, _: u64, _: u32| 0)?;
    linker.define_unknown_imports_as_traps(&module)?;
    let instance = linker.instantiate(&mut store, &module)?;
    for name in ["__wasm_call_ctors", wizer.get_init_func()] {
        let function = instance.get_typed_func::<(), ()>(&mut store, name)?;
        function.call(&mut store, ())?;
    }

    let mut state = Initialised { store, instance };
    let snapshot = pin!(wizer.snapshot(&context, &mut state));
    match snapshot.poll(&mut task::Context::from_waker(Waker::noop())) {
        Poll::Ready(wasm) => Ok(wasm?),
        Poll::Pending => bail!("Wizer waited, though nothing here is asynchronous"),
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let (input, output, epochs) = match &arguments[..] {
        [input, output] => (input, output, false),
        [input, output, option] if option == "--epochs" => (input, output, true),
        _ => bail!("usage: precompile INPUT.wasm OUTPUT.cwasm [--epochs]"),
    };
    let wasm = initialise(&fs::read(input).with_context(|| input.clone())?)?;
    let engine = Engine::new(Config::new().epoch_interruption(epochs))?;
    fs::write(output, compile(&engine, &wasm)?).with_context(|| output.clone())
}
