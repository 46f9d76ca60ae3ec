//! An HTTP server that gives each request a fresh sandbox. docs/example-http.md walks through it.

mod tenant;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{Parser, value_parser};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use lfi::ErrorKind;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use tenant::Tenant;

const MAX_REQUEST: usize = 1 << 20;
const MAX_CONNECTIONS: u16 = 512;
const CONNECTION_LIFETIME: Duration = Duration::from_secs(30);

/// Serves each HTTP request from a fresh sandbox
#[derive(Parser)]
struct Options {
    /// A library that exports `handle`
    function: PathBuf,
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// How long a call into the guest may take
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 1000)]
    deadline: u32,
    /// How many guests may run at once
    #[arg(long, value_name = "COUNT", default_value_t = 64)]
    #[arg(value_parser = value_parser!(u16).range(1..=i64::from(MAX_CONNECTIONS)))]
    guests: u16,
}

type Reply = Response<Full<Bytes>>;

struct Host {
    tenant: Tenant,
    deadline: Duration,
    guests: Arc<Semaphore>,
}

impl Host {
    /// Runs the guest. The client learns only the status of a failure, and the log gets the rest.
    fn run(&self, method: &str, target: &str, body: &[u8]) -> Result<Reply, StatusCode> {
        let (status, body) = self.tenant.serve(method, target, body).map_err(|error| {
            eprintln!("{method} {target:?}: {error:?}");
            match error.kind() {
                ErrorKind::Timeout => StatusCode::GATEWAY_TIMEOUT,
                ErrorKind::Host => StatusCode::SERVICE_UNAVAILABLE,
                _ => StatusCode::INTERNAL_SERVER_ERROR,
            }
        })?;
        match StatusCode::from_u16(status as u16) {
            Ok(code) if (200..600).contains(&status) => Ok(reply(code, body)),
            _ => {
                eprintln!("{method} {target:?}: the function returned the status {status}");
                Err(StatusCode::INTERNAL_SERVER_ERROR)
            }
        }
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, StatusCode> {
        let (head, body) = request.into_parts();
        let body = read_body(body).await?;
        // Each guest has a thread, and none queues for one, so none waits for another's deadline.
        let permit = self.guests.clone().try_acquire_owned();
        let permit = permit.or(Err(StatusCode::SERVICE_UNAVAILABLE))?;
        let running = spawn_blocking(move || {
            let _held_even_if_the_client_leaves = permit;
            let target = head.uri.path_and_query().map_or("", |it| it.as_str());
            self.run(head.method.as_str(), target, &body)
        });
        running.await.or(Err(StatusCode::INTERNAL_SERVER_ERROR))?
    }

    async fn converse(self: Arc<Self>, stream: TcpStream) {
        let service = service_fn(|request| async {
            let answer = self.clone().answer(request).await;
            Ok::<_, Infallible>(answer.unwrap_or_else(|code| reply(code, format!("{code}\n"))))
        });
        let stream = TokioIo::new(stream);
        let mut connection = pin!(http1::Builder::new().serve_connection(stream, service));
        // No client keeps its place for ever, however slowly it writes or reads.
        if timeout(CONNECTION_LIFETIME, &mut connection).await.is_err() {
            connection.as_mut().graceful_shutdown();
            let _ = timeout(CONNECTION_LIFETIME + 2 * self.deadline, connection).await;
        }
    }

    async fn listen(self: Arc<Self>, address: SocketAddr) -> io::Result<Infallible> {
        let listener = TcpListener::bind(address).await?;
        println!("Listening on http://{}", listener.local_addr()?);
        let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS.into()));
        loop {
            let permit = connections.clone().acquire_owned().await;
            match listener.accept().await {
                Ok((stream, _)) => {
                    let conversation = self.clone().converse(stream);
                    tokio::spawn(async move {
                        conversation.await;
                        drop(permit);
                    });
                }
                Err(error) => {
                    eprintln!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

/// Copies each chunk as it comes. Collecting them would let tiny chunks cost many times the limit.
async fn read_body(mut body: Incoming) -> Result<Vec<u8>, StatusCode> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        let frame = frame.or(Err(StatusCode::BAD_REQUEST))?;
        let chunk = frame.into_data().unwrap_or_default();
        if chunk.len() > MAX_REQUEST - bytes.len() {
            return Err(StatusCode::PAYLOAD_TOO_LARGE);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

fn reply(status: StatusCode, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(body.into()));
    *reply.status_mut() = status;
    let text = HeaderValue::from_static("text/plain; charset=utf-8");
    reply.headers_mut().insert(CONTENT_TYPE, text);
    reply
}

fn serve(options: Options) -> Result<Infallible, String> {
    let deadline = Duration::from_millis(options.deadline.into());
    let host = Arc::new(Host {
        tenant: Tenant::load(&options.function, deadline)
            .map_err(|error| format!("{:?}: {error}", options.function))?,
        deadline,
        guests: Arc::new(Semaphore::new(options.guests.into())),
    });
    tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(options.guests.into())
        .thread_name("guest")
        .enable_all()
        .build()
        .and_then(|runtime| runtime.block_on(host.listen(options.listen)))
        .map_err(|error| format!("cannot listen on {}: {error}", options.listen))
}

fn main() -> ExitCode {
    let Err(message) = serve(Options::parse());
    eprintln!("http-host: {message}");
    ExitCode::FAILURE
}
