//! Requests over loopback HTTP. The server is as small as can be, so that it hides little: a thread
//! for each connection, and one connection for each core. Its client shares that core.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use anyhow::{Result, bail, ensure};

use crate::cores;
use crate::measure::{Batch, check, timed};
use crate::runtime::Snapshot;
use crate::tenant::{Job, Message, REQUEST, Tenant, expected_response};

fn frame(body: &[u8], output: &mut Vec<u8>) -> Result<()> {
    output.clear();
    let size = body.len();
    write!(output, "HTTP/1.1 200 OK\r\nContent-Length: {size}\r\n\r\n")?;
    output.extend_from_slice(body);
    Ok(())
}

/// Serves until the client hangs up. A client sends no body, and waits for each response.
fn serve<S: Snapshot>(tenant: &Tenant<S>, mut stream: TcpStream, core: usize) -> Result<()> {
    cores::pin(core)?;
    let [mut input, mut room] = [[0; size_of::<Message>()]; 2];
    let mut output = Vec::new();
    let mut filled = 0;
    loop {
        match stream.read(&mut input[filled..])? {
            0 => return Ok(()),
            size => filled += size,
        }
        let request = &input[..filled];
        let mut headers = [httparse::EMPTY_HEADER; 16];
        if httparse::Request::new(&mut headers)
            .parse(request)?
            .is_complete()
        {
            let mut instance = tenant.snapshot.instantiate()?;
            frame(
                tenant.respond(&mut instance, request, &mut room)?,
                &mut output,
            )?;
            stream.write_all(&output)?;
            filled = 0;
        }
    }
}

pub fn over_loopback<S: Snapshot>(engine: &S::Engine, job: Job) -> Result<Batch> {
    let Job::Handle(guest) = job else {
        bail!("the guest has no handler");
    };
    let tenant = Arc::new(Tenant::<S>::load(engine, job)?);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let mut clients = Vec::new();
    for core in 0..cores::count() as usize {
        let client = TcpStream::connect(listener.local_addr()?)?;
        let (server, peer) = listener.accept()?;
        ensure!(peer == client.local_addr()?, "{peer} connected uninvited");
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        clients.push(client);
        let tenant = tenant.clone();
        // Its client then fails too.
        thread::spawn(move || {
            serve(&tenant, server, core).inspect_err(|error| eprintln!("{error:#}"))
        });
    }
    let mut expected = Vec::new();
    frame(expected_response(guest).as_bytes(), &mut expected)?;
    Ok(timed(move |count| {
        cores::share(&mut clients, count, |client, _| {
            client.write_all(REQUEST.as_bytes())?;
            let response = &mut [0; size_of::<Message>()][..expected.len()];
            client.read_exact(response)?;
            check(&*response, &expected)
        })
    }))
}
