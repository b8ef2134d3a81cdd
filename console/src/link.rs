//! Addresses within the console. Ids go in the query, where a browser never reads `..` or `/` as part of a path.

use std::fmt::{self, Display};

use maud::Render;

use stemma_service::Who;

pub const ROOT: &str = "/console";

pub type Pairs = Vec<(String, String)>;

#[derive(Debug, Clone)]
pub struct Link {
    /// The part of the path after [`ROOT`], such as `/sources`.
    pub page: String,
    pub query: Pairs,
}

impl Link {
    pub fn to(page: &str) -> Self {
        Self { page: page.into(), query: Vec::new() }
    }

    /// `None` unless `address` is in the console, so that no redirect can be made to lead elsewhere.
    pub fn parse(address: &str) -> Option<Self> {
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let page = path.strip_prefix(ROOT).filter(|page| page.is_empty() || page.starts_with('/'))?;
        let is_plain = page.bytes().all(|byte| byte.is_ascii_lowercase() || b"/-".contains(&byte));
        let mut query: Pairs = serde_html_form::from_str(query).ok().filter(|_| is_plain)?;
        // A form sends its blank fields too.
        query.retain(|(_, value)| !value.is_empty());
        Some(Self { page: page.into(), query })
    }

    pub fn with(self, name: &str, value: impl Display) -> Self {
        self.with_each(name, [value])
    }

    /// Adds the parameter once for each value: not at all for `None`.
    pub fn with_each(mut self, name: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        self.query.extend(values.into_iter().map(|value| (name.into(), value.to_string())));
        self
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.query.retain(|(name, _)| !names.contains(&name.as_str()));
        self
    }

    /// The same view, for another reader.
    pub fn read_by(self, who: &Who) -> Self {
        let rest = self.without(&["asker", "agent", "room"]);
        rest.with_each("asker", &who.asker).with_each("agent", &who.agent).with_each("room", &who.room)
    }

    pub fn query_string(&self) -> String {
        serde_html_form::to_string(&self.query).unwrap_or_default()
    }
}

impl Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A colon is legal in a query, and ids are full of them.
        let query = self.query_string().replace("%3A", ":");
        write!(formatter, "{ROOT}{}{}{query}", self.page, if query.is_empty() { "" } else { "?" })
    }
}

impl Render for Link {
    fn render_to(&self, buffer: &mut String) {
        self.to_string().render_to(buffer);
    }
}

/// A source's own address, if it is one that a browser fetches and does not run.
pub fn web_address(url: &str) -> Option<&str> {
    let (scheme, _) = url.split_once("://")?;
    ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known)).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::{Link, web_address};

    #[test]
    fn any_id_survives_a_link() {
        let link = Link::to("/source").with("id", "a&b=c/../#% 交期:%3A");
        assert_eq!(Link::parse(&link.to_string()).unwrap().query, link.query);
    }

    #[test]
    fn only_addresses_in_the_console_are_followed() {
        for outside in ["//example.org", "https://example.org/console", "/console.example.org", "/console/../v1", ""] {
            assert!(Link::parse(outside).is_none(), "{outside}");
        }
    }

    #[test]
    fn only_web_addresses_become_links() {
        assert!(web_address("HTTPS://example.org/a").is_some());
        for url in ["javascript:alert(1)", "javascript://%0Aalert(1)", " https://a", "data:text/html,http://"] {
            assert!(web_address(url).is_none(), "{url}");
        }
    }
}
