//! One guest's way to serve a request, and the answer that only a fresh instance gives.

use anyhow::{Context, Result};

use crate::measure::check;
use crate::runtime::Snapshot;

pub const REQUEST: &str = "GET /quote?item=item-42&count=3&name=Ada%20L. HTTP/1.1\r\n\
    Host: localhost\r\n\
    User-Agent: bench/1.0\r\n\
    Accept: application/json\r\n\
    Accept-Encoding: gzip, br\r\n\r\n";

/// `MESSAGE_SIZE` in guest.h.
pub type Message = [u8; 1024];

pub struct Tenant<S: Snapshot> {
    pub snapshot: S,
    function: S::Export<u32, u32>,
    /// For `handle`: the guest's buffer, and the response to `REQUEST`. Otherwise it is `work`.
    messages: Option<(u32, String)>,
}

/// A guest, and which of its functions a request calls.
#[derive(Clone, Copy)]
pub enum Job {
    Work(&'static str),
    Handle(&'static str),
}

pub fn expected_response(guest: &str) -> String {
    match guest {
        "lua" => r#"{"agent":"bench/1.0","cents":915,"name":"Ada L.","served":1}"#.into(),
        _ => REQUEST.to_ascii_uppercase() + "1",
    }
}

impl<S: Snapshot> Tenant<S> {
    /// Each call of the result loads the guest anew, and makes no instance of it.
    pub fn loader(engine: &S::Engine, job: Job) -> Result<impl Fn() -> Result<Self> + use<S>> {
        let (guest, name, buffer) = match job {
            Job::Work(guest) => (guest, "work", None),
            Job::Handle(guest) => {
                let probe = S::load(engine, guest)?;
                let buffer = S::call_once(&mut probe.instantiate()?, &probe.export("buffer")?, ())?;
                (guest, "handle", Some(buffer))
            }
        };
        let engine = engine.clone();
        Ok(move || {
            let snapshot = S::load(&engine, guest)?;
            Ok(Self {
                function: snapshot.export(name)?,
                messages: buffer.map(|buffer| (buffer, expected_response(guest))),
                snapshot,
            })
        })
    }

    pub fn load(engine: &S::Engine, job: Job) -> Result<Self> {
        Self::loader(engine, job)?()
    }

    /// Copies the request in, and the response out.
    pub fn respond<'a>(
        &self,
        instance: &mut S::Instance,
        request: &[u8],
        room: &'a mut Message,
    ) -> Result<&'a [u8]> {
        let (buffer, _) = self.messages.as_ref().context("the guest has no handler")?;
        self.snapshot.write(instance, *buffer, request)?;
        let size = S::call_once(instance, &self.function, request.len() as u32)?;
        let response = room.get_mut(..size as usize);
        let response = response.context("the response is too long")?;
        self.snapshot.read(instance, *buffer, response)?;
        Ok(response)
    }

    /// Makes one request of an instance that has had none, and checks the answer.
    pub fn serve_in(&self, instance: &mut S::Instance, number: u32) -> Result<()> {
        match &self.messages {
            None => check(S::call_once(instance, &self.function, number)?, number + 1),
            Some((_, expected)) => {
                let mut room = [0; size_of::<Message>()];
                let response = self.respond(instance, REQUEST.as_bytes(), &mut room)?;
                check(response, expected.as_bytes())
            }
        }
    }

    pub fn serve(&self, number: u32) -> Result<()> {
        self.serve_in(&mut self.snapshot.instantiate()?, number)
    }
}
