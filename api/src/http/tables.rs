//! Tables of entities.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
