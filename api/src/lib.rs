//! The service over HTTP and MCP. Each route and tool parses its request, and calls one operation of the service.

pub mod copilot;
pub mod http;
pub mod mcp;
