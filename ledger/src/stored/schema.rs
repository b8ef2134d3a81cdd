//! The definitions of entity types.

use std::collections::BTreeMap;

use super::records;

records! {
    #[cbor(flat)]
    pub enum TypeChange {
        /// `None` removes the type.
        #[n(0)] Defined { #[n(0)] name: String, #[n(1)] definition: Option<EntityType> },
    }

    pub struct EntityType {
        #[n(0)] pub description: Option<String>,
        #[n(1)] pub key: Vec<String>,
        #[n(2)] pub fields: BTreeMap<String, Field>,
        #[n(3)] pub writers: Option<Vec<String>>,
    }

    pub struct Field {
        #[serde(rename = "type")]
        #[n(0)] pub kind: FieldKind,
        #[n(1)] pub to: Option<String>,
        #[n(2)] pub values: Vec<String>,
        #[n(3)] pub many: bool,
        #[n(4)] pub naming: bool,
        #[n(5)] pub mirror: bool,
        #[n(6)] pub inferred: bool,
        #[n(7)] pub aliases: Vec<String>,
        #[n(8)] pub description: Option<String>,
    }

    #[cbor(index_only)]
    #[serde(rename_all = "lowercase")]
    pub enum FieldKind {
        #[n(0)] Text, #[n(1)] Integer, #[n(2)] Decimal, #[n(3)] Boolean, #[n(4)] Date, #[n(5)] Time, #[n(6)] Enum,
        #[n(7)] Link, #[n(8)] Principal,
    }
}
