//! The assembled service, with HTTP, MCP and the console as its faces.
