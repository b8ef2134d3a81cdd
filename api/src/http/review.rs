//! The review queue.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
