//! A reader's view as files.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
