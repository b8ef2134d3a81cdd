//! Documents are parsed in a child process, because a thread cannot be stopped, and a stack overflow in one
//! ends the whole program.
//!
//! A request is a line of JSON, `[kind, length]`, and that many bytes. The answer is one line of JSON.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use super::{Document, DocumentKind};
use crate::{Fault, limits};

const CRASHED: &str = "the parser crashed on it, or ran out of memory";
/// How often the child checks its own size and age.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

type Answer = Result<Document, String>;

/// Takes the text out of documents. The default parses in this process, which survives a panic but not a hang.
#[derive(Default)]
pub struct Parser {
    isolation: Option<(Command, Duration)>,
    worker: Option<Worker>,
}

impl Parser {
    /// Parses all but plain text in a process that `command` starts, and that calls [`serve_parser`].
    pub fn isolated(command: Command, patience: Duration) -> Self {
        Self { isolation: Some((command, patience)), worker: None }
    }

    pub fn parse(&mut self, kind: DocumentKind, bytes: &[u8]) -> Result<Document, Fault> {
        let Some((command, patience)) = self.isolation.as_mut().filter(|_| kind != DocumentKind::Text) else {
            return parse_here(kind, bytes).map_err(Fault::Malformed);
        };
        // A worker that fails is dropped, and the next file starts another.
        let mut worker = self.worker.take().map_or_else(|| Worker::start(command), Ok)?;
        let answer = worker.ask(kind, bytes, *patience)?;
        self.worker = Some(worker);
        answer.map_err(Fault::Malformed)
    }
}

fn parse_here(kind: DocumentKind, bytes: &[u8]) -> Answer {
    panic::catch_unwind(|| kind.parse(bytes)).map_err(|_| CRASHED.to_owned())?.map_err(|fault| fault.to_string())
}

struct Worker {
    child: Child,
    requests: ChildStdin,
    answers: Receiver<String>,
}

impl Worker {
    fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, output) = pipes.ok_or_else(|| io::Error::other("the parser process has no pipes"))?;
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, requests, answers })
    }

    fn ask(&mut self, kind: DocumentKind, bytes: &[u8], patience: Duration) -> Result<Answer, Fault> {
        let header = serde_json::to_string(&(kind, bytes.len()))? + "\n";
        let sent = self.requests.write_all(header.as_bytes()).and_then(|()| self.requests.write_all(bytes));
        sent.map_err(|_| Fault::malformed(CRASHED))?;
        match self.answers.recv_timeout(patience) {
            Ok(line) => Ok(serde_json::from_str(&line)?),
            Err(RecvTimeoutError::Disconnected) => Err(Fault::malformed(CRASHED)),
            Err(RecvTimeoutError::Timeout) => {
                Err(Fault::malformed(format!("the parser was stopped after {} seconds", patience.as_secs())))
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either fails only if the child has gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The child's side: answers requests on standard input until it closes.
pub fn serve_parser() -> io::Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let mut header = String::new();
    while input.read_line(&mut header)? > 0 {
        let (kind, length): (DocumentKind, u64) = serde_json::from_str(&std::mem::take(&mut header))?;
        let mut bytes = Vec::new();
        input.by_ref().take(length).read_to_end(&mut bytes)?;
        let (working, done) = mpsc::channel::<()>();
        thread::spawn(move || watch(&done));
        let answer = parse_here(kind, &bytes);
        drop(working);
        writeln!(output, "{}", serde_json::to_string(&answer)?)?;
        output.flush()?;
    }
    Ok(())
}

/// Ends the process if a parse takes too much memory, or outlives a parent that was killed and so cannot stop it.
fn watch(done: &Receiver<()>) {
    let mut waited = Duration::ZERO;
    while done.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        waited += WATCH_INTERVAL;
        if waited > limits::PARSE_TIME * 2 || resident_bytes().is_some_and(|bytes| bytes > limits::PARSE_MEMORY) {
            std::process::exit(1);
        }
    }
}

/// Known on Linux only.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn stand_in(script: &str) -> Parser {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        Parser::isolated(command, Duration::from_millis(200))
    }

    #[test]
    fn a_parser_that_hangs_is_stopped() {
        let fault = stand_in("exec sleep 30").parse(DocumentKind::Pdf, b"%PDF").unwrap_err();
        assert!(fault.to_string().contains("stopped"), "{fault}");
    }

    #[test]
    fn plain_text_needs_no_process() {
        assert_eq!(stand_in("exit 1").parse(DocumentKind::Text, b"plain\r\n").unwrap().text, "plain");
    }
}
