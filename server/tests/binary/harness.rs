//! Runs the binary, and speaks HTTP on bare sockets so that a test can stall or hang up.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn pooltune(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pooltune"));
    command.args(arguments).env_clear();
    command
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(arguments: &[&str]) -> Ran {
    finish(&mut pooltune(arguments), b"")
}

pub fn finish(command: &mut Command, input: &[u8]) -> Ran {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A command that refuses its input need not read all of it.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|all| String::from_utf8(all).unwrap());
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

pub fn assert_refused(ran: &Ran, complaints: &[&str]) {
    assert_eq!((ran.code, ran.stdout.as_str()), (2, ""), "{ran:?}");
    for complaint in complaints {
        assert!(ran.stderr.contains(complaint), "no {complaint} in {}", ran.stderr);
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

pub struct Server {
    child: Child,
    log: Receiver<Value>,
    pub address: String,
}

impl Server {
    pub fn start(flags: &[&str]) -> Self {
        Self::spawn(pooltune(&["--listen", "127.0.0.1:0"]).args(flags))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let (sender, log) = channel();
        std::thread::spawn(move || {
            let parsed = |line: String| serde_json::from_str(&line).unwrap_or(Value::from(line));
            lines.map(parsed).try_for_each(|line| sender.send(line))
        });
        let mut server = Self { child, log, address: String::new() };
        let url = server.await_log("listening")["url"].take();
        server.address = url.as_str().unwrap().replace("http://", "").replace('/', "");
        server
    }

    pub fn await_log(&self, message: &str) -> Value {
        let mut lines = std::iter::from_fn(|| self.log.recv_timeout(PATIENCE).ok());
        lines.find(|line| line["message"] == message).unwrap_or_else(|| panic!("no {message}"))
    }

    pub fn connect(&self) -> Client {
        Client::connect(&self.address).unwrap()
    }

    pub fn get(&self, url: &str) -> Reply {
        self.get_with(url, &[])
    }

    pub fn get_with(&self, url: &str, headers: &[&str]) -> Reply {
        self.connect().ask(&request("GET", url, headers, "")).unwrap()
    }

    pub fn post(&self, url: &str, body: &str) -> Reply {
        self.connect().ask(&request("POST", url, &[], body)).unwrap()
    }

    pub fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for a clean exit, and returns the rest of the log.
    pub fn stopped(mut self) -> Vec<Value> {
        let log: Vec<_> = std::iter::from_fn(|| self.log.recv_timeout(PATIENCE).ok()).collect();
        assert_eq!(log.last().unwrap()["message"], "stopped");
        assert!(self.child.wait().unwrap().success());
        log
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn request(method: &str, url: &str, headers: &[&str], body: &str) -> String {
    let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
    let length = body.len();
    format!(
        "{method} {url} HTTP/1.1\r\nHost: test\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
    )
}

pub struct Client(BufReader<TcpStream>);

impl Client {
    pub fn connect(address: &str) -> io::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(Self(BufReader::new(stream)))
    }

    pub fn send(&mut self, text: &str) -> io::Result<()> {
        self.0.get_mut().write_all(text.as_bytes())
    }

    pub fn ask(&mut self, text: &str) -> io::Result<Reply> {
        self.send(text)?;
        self.reply()
    }

    /// A compressed body has no length, and is left unread.
    pub fn reply(&mut self) -> io::Result<Reply> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut reply = Reply { status: head[9..12].parse().unwrap(), head, body: String::new() };
        let length = reply.header("content-length").map_or(0, |length| length.parse().unwrap());
        let mut body = vec![0; length];
        self.0.read_exact(&mut body)?;
        reply.body = String::from_utf8_lossy(&body).into_owned();
        Ok(reply)
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"))
    }
}
