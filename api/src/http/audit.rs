//! Receipts, earlier versions and the chain.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
