//! What LFI and Wasmtime have in common, so that each workload is written once.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

pub trait Parameters: lfi::Parameters + wasmtime::WasmParams + Sync {}
impl<T: lfi::Parameters + wasmtime::WasmParams + Sync> Parameters for T {}

pub trait Return: lfi::Return + wasmtime::WasmResults + Sync {}
impl<T: lfi::Return + wasmtime::WasmResults + Sync> Return for T {}

/// An initialised guest, from which instances start.
pub trait Snapshot: Sized + Send + Sync + 'static {
    type Engine: Clone + 'static;
    type Instance;
    /// A function, looked up once for all instances.
    type Export<P: Parameters, R: Return>: Send + Sync;
    /// The same, ready to be called in one instance.
    type Function<P: Parameters, R: Return>;

    fn load(engine: &Self::Engine, guest: &str) -> Result<Self>;
    fn export<P: Parameters, R: Return>(&self, name: &str) -> Result<Self::Export<P, R>>;
    fn instantiate(&self) -> Result<Self::Instance>;
    fn reset(&self, instance: Self::Instance) -> Result<Self::Instance>;

    fn bind<P: Parameters, R: Return>(
        instance: &mut Self::Instance,
        export: &Self::Export<P, R>,
    ) -> Result<Self::Function<P, R>>;
    fn call<P: Parameters, R: Return>(
        instance: &mut Self::Instance,
        function: &Self::Function<P, R>,
        arguments: P,
    ) -> Result<R>;

    /// Gives every later call this long, if `renew_deadline` comes before it.
    fn set_time_limit(instance: &mut Self::Instance, limit: Duration) -> Result<()>;
    fn renew_deadline(instance: &mut Self::Instance);

    fn write(&self, instance: &mut Self::Instance, address: u32, bytes: &[u8]) -> Result<()>;
    fn read(&self, instance: &mut Self::Instance, address: u32, bytes: &mut [u8]) -> Result<()>;

    #[inline]
    fn call_once<P: Parameters, R: Return>(
        instance: &mut Self::Instance,
        export: &Self::Export<P, R>,
        arguments: P,
    ) -> Result<R> {
        let function = Self::bind(instance, export)?;
        Self::call(instance, &function, arguments)
    }
}

/// The guests lie beside the harness.
pub fn guest_path(guest: &str, extension: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(format!("{guest}.{extension}")))
}
