//! Stands between sparqlmux and its stores, counts what passes, and can hold each request back.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

/// A health probe's body is no longer than this.
const PROBE_BYTES: u64 = 24;

#[derive(Clone, Default)]
pub struct Proxy(Arc<State>);

#[derive(Default)]
struct State {
    delay_ms: AtomicU64,
    requests: AtomicU64,
    bytes: AtomicU64,
}

pub struct Traffic {
    pub requests: u64,
    pub megabytes: f64,
}

impl Proxy {
    /// An address on loopback that leads to the store.
    pub fn front(&self, store: &str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let proxy = self.clone();
        let store = store.to_owned();
        thread::spawn(move || {
            for client in listener.incoming() {
                proxy.relay(client.unwrap(), TcpStream::connect(&store).unwrap());
            }
        });
        address
    }

    /// Runs `work` while each request is held back by `delay_ms`.
    pub fn watch<T>(&self, delay_ms: u64, work: impl FnOnce() -> T) -> (T, Traffic) {
        let State { delay_ms: delay, requests, bytes } = &*self.0;
        requests.store(0, Relaxed);
        bytes.store(0, Relaxed);
        delay.store(delay_ms, Relaxed);
        let result = work();
        delay.store(0, Relaxed);
        (
            result,
            Traffic {
                requests: requests.load(Relaxed),
                megabytes: bytes.load(Relaxed) as f64 / 1e6,
            },
        )
    }

    fn relay(&self, client: TcpStream, store: TcpStream) {
        type Pump = fn(&State, &TcpStream, &TcpStream) -> io::Result<()>;
        let pumps: [(Pump, _, _); 2] =
            [(State::pass_requests, &client, &store), (State::pass_replies, &store, &client)];
        for (pump, from, to) in pumps {
            to.set_nodelay(true).unwrap();
            let state = self.0.clone();
            let [from, to] = [from, to].map(|stream| stream.try_clone().unwrap());
            thread::spawn(move || {
                // Either side may hang up at any time.
                let _ = pump(&state, &from, &to);
                let _ = to.shutdown(Shutdown::Both);
            });
        }
    }
}

impl State {
    fn pass_requests(&self, client: &TcpStream, mut store: &TcpStream) -> io::Result<()> {
        let mut client = BufReader::new(client);
        loop {
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                if client.read_line(&mut head)? == 0 {
                    return Ok(());
                }
            }
            let lower = head.to_ascii_lowercase();
            let length =
                lower.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut request = head.into_bytes();
            client.by_ref().take(length.unwrap_or(0)).read_to_end(&mut request)?;
            if length > Some(PROBE_BYTES) {
                self.requests.fetch_add(1, Relaxed);
                self.bytes.fetch_add(request.len() as u64, Relaxed);
                thread::sleep(Duration::from_millis(self.delay_ms.load(Relaxed)));
            }
            store.write_all(&request)?;
        }
    }

    fn pass_replies(&self, mut store: &TcpStream, mut client: &TcpStream) -> io::Result<()> {
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = store.read(&mut buffer)? {
            self.bytes.fetch_add(length as u64, Relaxed);
            client.write_all(&buffer[..length])?;
        }
        Ok(())
    }
}
