//! A small run engine that plays an incident, from the first message to an approved patch.
//!
//! It adds made-up people and sources, so point it at a scratch server:
//!
//! ```sh
//! export STEMMA_ROOT_KEY=a-key-for-this-example
//! stemma serve --data /tmp/incident &
//! cargo run --example run_engine http://127.0.0.1:7370
//! ```

mod engine;
mod incident;
mod stemma;

fn main() -> anyhow::Result<()> {
    incident::play(&stemma::Stemma::from_arguments()?, &mut std::io::stdout())
}
