//! Backing up and restoring a store.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
