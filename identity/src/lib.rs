//! Who people are, according to others: OpenID Connect, SCIM and room rosters.
//!
//! [`oidc::RelyingParty`] says who is calling. Below, an identity provider creates a user through [`scim`], and a chat
//! bot puts her in a room through [`roster`]. Whoever calls those two has checked that the provider or the bot may.
//!
//! ```
//! use serde_json::json;
//! use stemma_graph::Store;
//! use stemma_identity::roster::{Roster, RosterEdit};
//! use stemma_identity::scim::{Endpoint, Kind, Query};
//!
//! let folder = tempfile::tempdir()?;
//! let (store, _system) = Store::open(folder.path(), ())?;
//!
//! let users = Endpoint { kind: Kind::User, query: Query::default(), origin: "https://memory.example.com" };
//! let ana = json!({ "userName": "ana", "emails": [{ "value": "ana@example.com" }] });
//! assert_eq!(store.write(|draft| users.create(draft, &ana)).unwrap()["active"], true);
//!
//! let edit = RosterEdit { add: vec!["ana@example.com".into()], ..RosterEdit::default() };
//! let room = store.write(|draft| Roster::edit(draft, "ops", &edit))?;
//! assert_eq!(room.members, ["user:ana"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod oidc;
pub mod roster;
pub mod scim;
pub mod sessions;

use stemma_graph::Directory;

/// `wanted`, or else the first of `wanted-2`, `wanted-3`, … that names nobody.
fn unused_id(directory: &Directory, wanted: &str) -> String {
    let numbered = (2..).map(|number| format!("{wanted}-{number}"));
    std::iter::once(wanted.into()).chain(numbered).find(|id| directory.find(id).is_none()).unwrap_or_default()
}
