//! What the compiler refuses to a face, which holds only the service. Each case differs by one expression from this
//! one, which compiles:
//!
//! ```no_run
//! fn face(service: &stemma_service::Service) { let _ = &service.data_folder(); }
//! ```
//!
//! It cannot get a root key,
//!
//! ```compile_fail,E0616
//! fn face(service: &stemma_service::Service) { let _ = &service.config.root_key; }
//! ```
//! ```compile_fail,E0599
//! fn face(service: &stemma_service::Service) { let _ = &service.local_key(); }
//! ```
//!
//! the store,
//!
//! ```compile_fail,E0616
//! fn face(service: &stemma_service::Service) { let _ = &service.store; }
//! ```
//!
//! or its capability.
//!
//! ```compile_fail,E0624
//! fn face(service: &stemma_service::Service) { let _ = &service.system_for_rules(); }
//! ```
