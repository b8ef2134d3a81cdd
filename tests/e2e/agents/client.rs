//! Just enough of an MCP client, over both transports. The official one is run by `.ci/clients`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use crate::harness::*;

pub const WITH_SESSIONS: &str = "2025-11-25";
pub const WITHOUT_SESSIONS: &str = "2026-07-28";

pub enum Mcp {
    Http { url: String, key: String, version: &'static str, session: Option<String> },
    Stdio(Child, BufReader<ChildStdout>),
}

fn greeting() -> Value {
    json!({ "protocolVersion": WITH_SESSIONS, "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } })
}

/// The status, the headers and the body of the answer to one message.
pub fn post(url: &str, headers: &[(&str, &str)], message: &Value) -> ureq::http::Response<String> {
    let request = stemma_outbound::web_client().proxy(None).build().new_agent().post(url);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let response = request.header("accept", "application/json, text/event-stream").send_json(message).unwrap();
    response.map(|mut body| body.read_to_string().unwrap())
}

impl Mcp {
    pub fn http(api: &Api, reader: &str, version: &'static str) -> Self {
        let url = format!("{}/mcp?{reader}", api.url);
        let mut client = Self::Http { url, key: format!("Bearer {}", api.key), version, session: None };
        if version == WITH_SESSIONS {
            client.request("initialize", greeting());
        }
        client
    }

    pub fn stdio(data: &Path, arguments: &[&str]) -> Self {
        let mut process =
            command(data).arg("mcp").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut client = Self::Stdio(process, output);
        client.request("initialize", greeting());
        client.request("notifications/initialized", json!({}));
        client
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut message = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        let is_answered = !method.starts_with("notifications/");
        if is_answered {
            message["id"] = 1.into();
        }
        let mut answer = String::new();
        match self {
            Self::Http { url, key, version, session } => {
                let mut headers = vec![("authorization", key.as_str()), ("mcp-protocol-version", *version)];
                headers.extend(session.as_deref().map(|session| ("mcp-session-id", session)));
                if *version == WITHOUT_SESSIONS {
                    headers.extend(
                        [("mcp-method", method)].into_iter().chain(params["name"].as_str().map(|it| ("mcp-name", it))),
                    );
                    message["params"]["_meta"] = json!({
                        "io.modelcontextprotocol/protocolVersion": version,
                        "io.modelcontextprotocol/clientCapabilities": {},
                    });
                }
                let response = post(url, &headers, &message);
                assert_eq!(response.status(), 200, "{}", response.body());
                *session =
                    response.headers().get("mcp-session-id").map(|id| id.to_str().unwrap().into()).or(session.take());
                answer = response.into_body();
            }
            Self::Stdio(process, output) => {
                writeln!(process.stdin.as_mut().unwrap(), "{message}").unwrap();
                if is_answered {
                    output.read_line(&mut answer).unwrap();
                }
            }
        }
        if is_answered { serde_json::from_str::<Value>(&answer).unwrap()["result"].take() } else { Value::Null }
    }

    /// The whole result, which may be an error.
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.attempt(tool, arguments);
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    #[track_caller]
    pub fn recalls(&mut self, word: &str) -> bool {
        mentions(&self.call("recall", json!({ "query": word })), word)
    }

    /// Closes standard input, and checks that the process then ends cleanly.
    pub fn hang_up(&mut self) {
        let Self::Stdio(process, _) = self else { return };
        assert!(process.wait().unwrap().success());
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        if let Self::Stdio(process, _) = self {
            process.kill().and_then(|()| process.wait()).unwrap();
        }
    }
}
