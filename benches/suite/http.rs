//! One kept-alive HTTP/1.1 connection, with no thread or runtime between the clock and the socket.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

pub struct Connection {
    address: String,
    stream: BufReader<TcpStream>,
}

impl Connection {
    pub fn open(address: &str) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        Self { address: address.into(), stream: BufReader::with_capacity(1 << 18, stream) }
    }

    /// The body of a reply that succeeds, and the time from the request's first byte to the reply's
    /// last.
    pub fn post(&mut self, path: &str, headers: &[&str], body: &[u8]) -> (Vec<u8>, Duration) {
        let mut reply = Vec::new();
        let time = self.stream(path, headers, body, |piece| reply.extend_from_slice(piece));
        (reply, time)
    }

    /// The same, for a reply that is too large to keep. Its body goes to `take` piece by piece.
    pub fn stream(
        &mut self,
        path: &str,
        headers: &[&str],
        body: &[u8],
        mut take: impl FnMut(&[u8]),
    ) -> Duration {
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: {}\r\nContent-Length: {}\r\n{}\r\n\r\n",
            self.address,
            body.len(),
            headers.join("\r\n")
        );
        let request = [head.as_bytes(), body].concat();
        let started = Instant::now();
        self.stream.get_mut().write_all(&request).unwrap();
        let status = self.line();
        let mut length = 0;
        let mut is_chunked = false;
        while let Some((name, value)) = self.line().to_ascii_lowercase().split_once(':') {
            is_chunked |= name == "transfer-encoding";
            if name == "content-length" {
                length = value.trim().parse().unwrap();
            }
        }
        assert!(status.starts_with("HTTP/1.1 2"), "{status}{}", self.buffered());
        self.pass_on(length, &mut take);
        while is_chunked {
            let length = usize::from_str_radix(self.line().trim(), 16).unwrap();
            self.pass_on(length, &mut take);
            self.line();
            is_chunked = length > 0;
        }
        started.elapsed()
    }

    fn buffered(&self) -> String {
        String::from_utf8_lossy(self.stream.buffer()).into_owned()
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.stream.read_line(&mut line).unwrap() > 0, "the server hung up");
        line
    }

    fn pass_on(&mut self, mut length: usize, take: &mut impl FnMut(&[u8])) {
        while length > 0 {
            let buffer = self.stream.fill_buf().unwrap();
            assert!(!buffer.is_empty(), "the server hung up");
            let count = buffer.len().min(length);
            take(&buffer[..count]);
            self.stream.consume(count);
            length -= count;
        }
    }
}
