//! The assembled service, with HTTP, MCP and the console as its faces.
//!
//! Every operation is a method of [`Service`] that takes the [`Call`] on whose behalf it runs. The faces can reach
//! nothing else, so none of them can skip a check.
//!
//! ```
//! use stemma_api::service::directory::PrincipalBatch;
//! use stemma_api::{Config, Service};
//! use stemma_graph::NewPrincipal;
//!
//! let folder = tempfile::tempdir()?;
//! let service = Service::open(Config::on(folder.path()))?;
//! let root = service.authenticate(service.local_key())?;
//! let written = service.put_principals(&root, PrincipalBatch { principals: vec![NewPrincipal::new("user:ana")] })?;
//! assert_eq!(written.principals[0].id, "user:ana");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod console;
pub mod http;
pub mod mcp;
pub mod service;
mod web;

pub use service::{Call, Caller, Config, Service, Who};
pub use web::web_client;
