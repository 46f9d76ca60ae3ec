//! Starts the server on a free loopback port, and talks to it. `make` builds the function.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use tempfile::NamedTempFile;

const HOST: &str = env!("CARGO_BIN_EXE_http-host");
const FUNCTION: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../build/examples/http/function.lfi"
);
const MEBIBYTE: usize = 1 << 20;
/// A deadline that no test reaches, however slow the machine.
const NEVER: &str = "--deadline=600000";
const PATIENCE: Duration = Duration::from_secs(60);

struct Server {
    process: Child,
    address: SocketAddr,
    log: NamedTempFile,
}

impl Server {
    fn start(options: &[&str]) -> Self {
        let log = NamedTempFile::new().unwrap();
        let mut process = Command::new(HOST)
            .args([FUNCTION, "--listen=127.0.0.1:0"])
            .args(options)
            .stdout(Stdio::piped())
            .stderr(log.reopen().unwrap())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let line = lines.next().and_then(Result::ok).unwrap_or_default();
        let address = line.strip_prefix("Listening on http://");
        let address = address.unwrap_or_else(|| panic!("{}", fs::read_to_string(&log).unwrap()));
        Self {
            process,
            address: address.parse().unwrap(),
            log,
        }
    }

    fn send(&self, bytes: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(bytes.as_bytes()).unwrap();
        stream
    }

    fn begin(&self, request: &str, body: &str) -> TcpStream {
        let size = body.len();
        self.send(&format!(
            "{request} HTTP/1.1\r\nConnection: close\r\nContent-Length: {size}\r\n\r\n{body}"
        ))
    }

    fn ask(&self, request: &str, body: &str) -> (u16, String) {
        let response = receive(self.begin(request, body));
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        let status = head.split(' ').nth(1).unwrap();
        (status.parse().unwrap(), body.into())
    }

    fn assert_fresh(&self) {
        assert_eq!(self.ask("GET /visits", ""), (200, "visits: 1\n".into()));
    }

    fn assert_logged(&self, text: &str) {
        let log = fs::read_to_string(&self.log).unwrap();
        assert!(log.contains(text), "the log lacks {text:?}: {log}");
    }

    /// For a new server: returns once each guest has its thread.
    fn spin(&self, guests: usize) -> Vec<TcpStream> {
        let streams = (0..guests).map(|_| self.begin("GET /bad/spin", ""));
        let streams = streams.collect();
        let threads = format!("/proc/{}/task", self.process.id());
        let is_guest = |thread: &fs::DirEntry| {
            let name = fs::read_to_string(thread.path().join("comm"));
            name.is_ok_and(|name| name == "guest\n")
        };
        for _ in 0..PATIENCE.as_millis() {
            let threads = fs::read_dir(&threads).unwrap().flatten();
            if threads.filter(is_guest).count() == guests {
                return streams;
            }
            sleep(Duration::from_millis(1));
        }
        panic!("the guests did not all start");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn receive(mut stream: TcpStream) -> String {
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn the_function_gets_the_request_and_chooses_the_response() {
    let server = Server::start(&[NEVER]);
    assert_eq!(server.ask("POST /shout", "a\0bé"), (200, "A\0Bé".into()));
    assert_eq!(server.ask("POST /shout", ""), (200, "".into()));
    assert_eq!(server.ask("GET /shout", "").0, 405);
    assert_eq!(server.ask("GET /elsewhere", "").0, 404);
    assert_eq!(server.ask("GET /primes", "").1, "primes: 78498\n");
}

#[test]
fn no_state_carries_between_requests() {
    let server = Server::start(&[NEVER]);
    (0..20).for_each(|_| server.assert_fresh());

    let first = "GET /visits HTTP/1.1\r\n\r\n";
    let second = "GET /visits HTTP/1.1\r\nConnection: close\r\n\r\n";
    let on_one_connection = receive(server.send(&[first, second].concat()));
    assert_eq!(on_one_connection.matches("visits: 1\n").count(), 2);
}

#[test]
fn a_failure_is_logged_and_the_server_goes_on() {
    let server = Server::start(&[NEVER]);
    for (how, cause) in [
        ("crash", "Trap: "),
        ("lie", "Pointer: "),
        ("flood", "Custom: the response is too large"),
    ] {
        let response = server.ask(&format!("GET /bad/{how}"), "");
        assert_eq!(response, (500, "500 Internal Server Error\n".into()));
        server.assert_logged(&format!("GET \"/bad/{how}\": {cause}"));
        server.assert_fresh();
    }
    server.assert_logged("handle");
}

#[test]
fn memory_is_limited() {
    let server = Server::start(&[NEVER]);
    let (status, body) = server.ask("GET /bad/hoard", "");
    assert_eq!(status, 507);
    let mebibytes = body.trim().strip_prefix("mebibytes: ").unwrap();
    assert!((8..64).contains(&mebibytes.parse().unwrap()), "{body}");
    assert_eq!(server.ask("GET /bad/hoard", ""), (status, body));
}

#[test]
fn descriptors_are_limited() {
    let server = Server::start(&[NEVER]);
    assert_eq!(server.ask("GET /bad/pipes", ""), (507, "pipes: 1\n".into()));
}

#[test]
fn the_size_of_a_request_is_limited() {
    let server = Server::start(&[NEVER]);
    let largest = server.ask("POST /shout", &"a".repeat(MEBIBYTE));
    assert!(largest == (200, "A".repeat(MEBIBYTE)));
    assert_eq!(server.ask("POST /shout", &"a".repeat(MEBIBYTE + 1)).0, 413);
    server.assert_fresh();
}

#[test]
fn the_deadline_stops_a_guest_and_frees_its_place() {
    let server = Server::start(&["--guests=1"]);
    assert_eq!(server.ask("GET /bad/spin", "").0, 504);
    server.assert_logged("Timeout: ");
    server.assert_fresh();
}

#[test]
fn spinning_guests_do_not_stall_others() {
    let server = Server::start(&[NEVER]);
    let _spinning = server.spin(4);
    server.assert_fresh();
}

#[test]
fn a_full_server_refuses_at_once() {
    let server = Server::start(&[NEVER, "--guests=2"]);
    let _spinning = server.spin(2);
    assert_eq!(server.ask("GET /visits", "").0, 503);
}

#[test]
fn it_listens_on_loopback_by_default() {
    let help = Command::new(HOST).arg("--help").output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&help).contains("[default: 127.0.0.1:8080]"));
}

#[test]
fn an_unverified_function_is_refused() {
    let arguments = ["/bin/true", "--listen=127.0.0.1:0"];
    let output = Command::new(HOST).args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"http-host: \"/bin/true\": "));
}
