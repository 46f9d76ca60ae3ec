//! LFI, through its Rust crate, with the default settings.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use lfi::{Engine, Function, Guest, GuestPtr, Imports, Module, Sandbox};

use crate::runtime::{Parameters, Return, Snapshot, guest_path};

pub struct Lfi {
    module: Module,
    snapshot: lfi::Snapshot,
}

impl Snapshot for Lfi {
    type Engine = Rc<Engine>;
    type Instance = Sandbox;
    type Export<P: Parameters, R: Return> = Function<P, R>;
    type Function<P: Parameters, R: Return> = Function<P, R>;

    fn load(engine: &Rc<Engine>, guest: &str) -> Result<Self> {
        let path = guest_path(guest, "lfi")?;
        let module = Module::from_file(engine, &path)
            .with_context(|| path.display().to_string())?
            .link(Imports::new().define("host_add", |_: &mut Guest, a: u32, b: u32| a + b))?;
        let mut sandbox = Sandbox::new(&module, ())?;
        let initialise = module.function::<(), ()>("initialise")?;
        initialise.call(&mut sandbox, ())?;
        let snapshot = sandbox.snapshot()?;
        Ok(Self { module, snapshot })
    }

    fn export<P: Parameters, R: Return>(&self, name: &str) -> Result<Function<P, R>> {
        Ok(self.module.function(name)?)
    }

    fn instantiate(&self) -> Result<Sandbox> {
        Ok(Sandbox::from_snapshot(&self.snapshot, ())?)
    }

    fn reset(&self, mut sandbox: Sandbox) -> Result<Sandbox> {
        sandbox.reset()?;
        Ok(sandbox)
    }

    fn bind<P: Parameters, R: Return>(
        _: &mut Sandbox,
        export: &Function<P, R>,
    ) -> Result<Function<P, R>> {
        Ok(*export)
    }

    #[inline]
    fn call<P: Parameters, R: Return>(
        sandbox: &mut Sandbox,
        function: &Function<P, R>,
        arguments: P,
    ) -> Result<R> {
        Ok(function.call(sandbox, arguments)?)
    }

    fn set_time_limit(sandbox: &mut Sandbox, limit: Duration) -> Result<()> {
        Ok(sandbox.set_time_limit(Some(limit))?)
    }

    /// Each call does this itself.
    fn renew_deadline(_: &mut Sandbox) {}

    fn write(&self, sandbox: &mut Sandbox, address: u32, bytes: &[u8]) -> Result<()> {
        Ok(sandbox.write(GuestPtr::from_bits(address.into()), bytes)?)
    }

    fn read(&self, sandbox: &mut Sandbox, address: u32, bytes: &mut [u8]) -> Result<()> {
        Ok(sandbox.read(GuestPtr::from_bits(address.into()), bytes)?)
    }
}
