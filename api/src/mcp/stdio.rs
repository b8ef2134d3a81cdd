//! Standard input and output. Tools run in whichever process holds the store, which may change between two calls.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ProtocolVersion};
use rmcp::service::ServerInitializeError;
use serde_json::json;

use super::{SESSION_HEADER, Server, failure};

#[derive(serde::Deserialize)]
struct Reply {
    result: CallToolResult,
}

/// Serves one client until it closes standard input. `post` sends headers and a body to a server's [`super::PATH`],
/// and returns the answer's body or words for its failure.
pub async fn serve_stdio(
    post: impl Fn(&[(&str, &str)], &[u8]) -> Result<Vec<u8>, String> + Send + Sync + 'static,
) -> std::io::Result<()> {
    let session = hex::encode(rand::random::<[u8; 16]>());
    let server = Server(Arc::new(move |tool, arguments| {
        let version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        let headers = [
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
            ("mcp-protocol-version", version.as_str()),
            (SESSION_HEADER, &session),
        ];
        let call = json!({ "name": tool.description.name, "arguments": arguments });
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call });
        let reply = post(&headers, request.to_string().as_bytes()).and_then(|body| {
            serde_json::from_slice(&body).map_err(|_| "the server's answer is not what this version expects".into())
        });
        reply.map_or_else(failure, |Reply { result }| result)
    }));
    match rmcp::serve_server(server, rmcp::transport::io::stdio_pipes()).await {
        Ok(running) => Ok(running.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(std::io::Error::other(error.to_string())),
    }
}
