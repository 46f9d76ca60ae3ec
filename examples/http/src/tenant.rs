//! The sandboxes. This is all of the example that uses LFI.

use std::mem;
use std::path::Path;
use std::time::Duration;

use lfi::{Engine, Error, Function, Guest, GuestPtr, Imports, Module, Result, Sandbox, Snapshot};

const MAX_MEMORY: u64 = 64 << 20;
/// The least that can be set. Each end of a guest's pipe is one of the server's descriptors.
const MAX_DESCRIPTORS: u64 = 3;
const MAX_RESPONSE: usize = 1 << 20;

/// Each sandbox's host data is the body of its response.
type Body = Vec<u8>;

/// A tenant's function, verified and initialised.
pub struct Tenant {
    snapshot: Snapshot<Body>,
    handle: Function<(GuestPtr, GuestPtr, GuestPtr, usize), i32>,
}

/// The guest's one import. It chose both arguments.
fn respond(guest: &mut Guest<Body>, bytes: GuestPtr, size: usize) -> Result<()> {
    if size > MAX_RESPONSE - guest.data().len() {
        return Err(Error::new("the response is too large"));
    }
    // The bytes borrow the guest, so the body leaves it for a moment. An error ends the request.
    let mut body = mem::take(guest.data_mut());
    body.extend_from_slice(guest.bytes(bytes, size)?);
    *guest.data_mut() = body;
    Ok(())
}

impl Tenant {
    pub fn load(path: &Path, time_limit: Duration) -> Result<Self> {
        let module = Module::from_file(&Engine::new()?, path)?;
        let module = module.link(Imports::new().define("respond", respond))?;
        let handle = module.function("handle")?;

        // The limits hold for the constructors too, and the snapshot passes them on.
        let mut first = Sandbox::new(&module, Body::new())?;
        first.set_memory_limit(MAX_MEMORY)?;
        first.set_descriptor_limit(MAX_DESCRIPTORS)?;
        first.set_time_limit(Some(time_limit))?;
        let snapshot = first.snapshot()?;
        Ok(Self { snapshot, handle })
    }

    /// Gives the status and the body of the response. It blocks while the guest runs.
    pub fn serve(&self, method: &str, target: &str, body: &[u8]) -> Result<(i32, Body)> {
        let mut sandbox = Sandbox::from_snapshot(&self.snapshot, Body::new())?;

        // One block for all three, since `malloc` is the guest's code and has its own deadline.
        let request = [method.as_bytes(), target.as_bytes(), body].join(&0);
        let method_at = sandbox.allocate_copy(&request)?;
        let target_at = method_at.wrapping_add(method.len() + 1);
        let body_at = target_at.wrapping_add(target.len() + 1);

        let arguments = (method_at, target_at, body_at, body.len());
        let status = self.handle.call(&mut sandbox, arguments)?;
        Ok((status, sandbox.into_data()))
    }
}
