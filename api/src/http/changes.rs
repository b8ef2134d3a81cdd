//! The change feed.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
