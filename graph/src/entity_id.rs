//! An entity's id: its type, a colon, and the parts of its business key.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Everything but the unreserved characters of RFC 3986.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `supplier:acme`, or with a composite key, whose parts are percent-encoded, `order_line:10248/11`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
#[schema(value_type = String)]
pub struct EntityId(Arc<str>);

impl EntityId {
    pub fn new(type_name: &str, key: &[impl AsRef<str>]) -> Self {
        if let [only] = key {
            return Self([type_name, only.as_ref()].join(":").into());
        }
        let parts: Vec<Cow<str>> = key.iter().map(|part| utf8_percent_encode(part.as_ref(), ESCAPED).into()).collect();
        Self(format!("{type_name}:{}", parts.join("/")).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn type_name(&self) -> &str {
        self.0.split_once(':').map_or("", |(type_name, _)| type_name)
    }

    /// The key as it stands in the id.
    pub fn key(&self) -> &str {
        self.0.split_once(':').map_or("", |(_, key)| key)
    }

    /// The decoded parts of a composite key.
    pub fn key_parts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.key().split('/').map(|part| percent_decode_str(part).decode_utf8_lossy())
    }
}

/// Any text can be asked for as an id; one of the wrong form names nothing.
impl From<&str> for EntityId {
    fn from(id: &str) -> Self {
        Self(id.into())
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Ord for EntityId {
    fn cmp(&self, other: &Self) -> Ordering {
        natural_order(&self.0, &other.0)
    }
}

impl PartialOrd for EntityId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Byte order, except that a longer run of digits sorts later, so that `SKU-9` comes before `SKU-10`.
pub(crate) fn natural_order(a: &str, b: &str) -> Ordering {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (rest_a, rest_b) = (&a[shared..], &b[shared..]);
    let digits = |rest: &[u8]| rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (digits_a, digits_b) = (digits(rest_a), digits(rest_b));
    let within_number = a[..shared].last().is_some_and(u8::is_ascii_digit) || (digits_a > 0 && digits_b > 0);
    let by_length = if within_number { digits_a.cmp(&digits_b) } else { Ordering::Equal };
    by_length.then_with(|| rest_a.cmp(rest_b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn composite_keys_cannot_collide() {
        let (left, right) = (EntityId::new("line", &["a/b", "c"]), EntityId::new("line", &["a", "b/c"]));
        assert_eq!((left.as_str(), right.as_str()), ("line:a%2Fb/c", "line:a/b%2Fc"));
        assert_eq!(left.key_parts().collect::<Vec<_>>(), ["a/b", "c"]);
        assert_eq!(EntityId::new("shop", &["三号仓"]).as_str(), "shop:三号仓");
    }

    #[test]
    fn numbers_within_ids_sort_by_size() {
        let sorted = ["", "-", "1", "1/2", "1/10", "1a", "2", "01", "10", "SKU-9", "SKU-10", "SKU-x", "a"];
        for (n, a) in sorted.iter().enumerate() {
            for (m, b) in sorted.iter().enumerate() {
                assert_eq!(natural_order(a, b), n.cmp(&m), "{a} against {b}");
            }
        }
    }
}
