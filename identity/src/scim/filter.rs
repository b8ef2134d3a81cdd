//! The filters of RFC 7644, section 3.4.2.2.

use std::iter::Peekable;

use serde_json::Value;

use super::schema::member;
use super::{Kind, Refusal, Result};

/// Parsing and matching recurse once a bracket, so this bounds the stack too.
const MOST_TOKENS: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operator {
    Pr,
    Eq,
    Ne,
    Co,
    Sw,
    Ew,
    Gt,
    Ge,
    Lt,
    Le,
}

#[derive(Debug)]
pub enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    /// Some item of a list matches.
    Within(String, Box<Filter>),
    Compare(String, Operator, Value),
}

fn malformed(detail: impl std::fmt::Display) -> Refusal {
    Refusal::invalid("invalidFilter", format!("filter: {detail}"))
}

fn tokens(mut text: &str) -> Result<Vec<&str>> {
    const BRACKETS: [char; 4] = ['(', ')', '[', ']'];
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let length = match text.chars().next() {
            None => return Ok(tokens),
            Some(_) if tokens.len() == MOST_TOKENS => return Err(malformed(format!("more than {MOST_TOKENS} terms"))),
            Some('"') => {
                let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
                strings.next().transpose().map_err(malformed)?;
                strings.byte_offset()
            }
            Some(first) if BRACKETS.contains(&first) => 1,
            Some(_) => text.find(|c: char| c.is_whitespace() || BRACKETS.contains(&c)).unwrap_or(text.len()),
        };
        tokens.push(&text[..length]);
        text = &text[length..];
    }
}

struct Parser<'t> {
    tokens: Peekable<std::vec::IntoIter<&'t str>>,
    kind: Kind,
}

impl<'t> Parser<'t> {
    fn takes(&mut self, word: &str) -> bool {
        self.tokens.next_if(|token| token.eq_ignore_ascii_case(word)).is_some()
    }

    fn next(&mut self) -> Result<&'t str> {
        self.tokens.next().ok_or_else(|| malformed("it ends too soon"))
    }

    fn series(&mut self, joint: &str, part: fn(&mut Self) -> Result<Filter>) -> Result<Vec<Filter>> {
        let mut parts = vec![part(self)?];
        while self.takes(joint) {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn expression(&mut self) -> Result<Filter> {
        self.series("or", |parser| parser.series("and", Self::term).map(Filter::All)).map(Filter::Any)
    }

    fn closed_by(&mut self, bracket: &str) -> Result<Filter> {
        let inner = self.expression()?;
        if self.takes(bracket) { Ok(inner) } else { Err(malformed(format!("a `{bracket}` is missing"))) }
    }

    fn term(&mut self) -> Result<Filter> {
        if self.takes("not") {
            return Ok(Filter::Not(self.term()?.into()));
        }
        if self.takes("(") {
            return self.closed_by(")");
        }
        let path = self.kind.unqualified(self.next()?).to_owned();
        if !self.takes("[") {
            return self.comparison(path);
        }
        let mut conditions = vec![self.closed_by("]")?];
        // Entra ID writes `emails[type eq "work"].value eq "…"`, which the grammar lacks.
        if let Some(part) = self.tokens.next_if(|token| token.starts_with('.')) {
            conditions.push(self.comparison(part[1..].into())?);
        }
        Ok(Filter::Within(path, Filter::All(conditions).into()))
    }

    fn comparison(&mut self, path: String) -> Result<Filter> {
        let operator = serde_json::from_value(self.next()?.to_lowercase().into()).map_err(malformed)?;
        let operand = match operator {
            Operator::Pr => Value::Null,
            _ => serde_json::from_str(self.next()?).map_err(|_| malformed("text must be in double quotes"))?,
        };
        Ok(Filter::Compare(path, operator, operand))
    }
}

/// The values at a dotted path, through lists.
fn values<'v>(document: &'v Value, path: &str) -> Vec<&'v Value> {
    path.split('.').fold(vec![document], |found, name| {
        let members = found.into_iter().map(|object| member(object, name)).filter(|value| !value.is_null());
        members.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)).collect()
    })
}

impl Operator {
    fn holds(self, value: &Value, operand: &Value, is_exact: bool) -> bool {
        // A complex attribute is compared by its `value`.
        let value = value.get("value").unwrap_or(value);
        let fold = |value: &Value| value.as_str().map(|text| if is_exact { text.into() } else { text.to_lowercase() });
        match (self, fold(value).zip(fold(operand))) {
            (Self::Pr, _) => true,
            (Self::Ne, _) => !Self::Eq.holds(value, operand, is_exact),
            (_, None) => self == Self::Eq && value == operand,
            (Self::Eq, Some((value, operand))) => value == operand,
            (Self::Co, Some((value, operand))) => value.contains(&operand),
            (Self::Sw, Some((value, operand))) => value.starts_with(&operand),
            (Self::Ew, Some((value, operand))) => value.ends_with(&operand),
            (Self::Gt, Some((value, operand))) => value > operand,
            (Self::Ge, Some((value, operand))) => value >= operand,
            (Self::Lt, Some((value, operand))) => value < operand,
            (Self::Le, Some((value, operand))) => value <= operand,
        }
    }
}

impl Filter {
    pub fn parse(text: &str, kind: Kind) -> Result<Self> {
        let mut parser = Parser { tokens: tokens(text)?.into_iter().peekable(), kind };
        let filter = parser.expression()?;
        parser.tokens.next().map_or(Ok(filter), |token| Err(malformed(format!("`{token}` is not expected there"))))
    }

    pub fn admits(&self, document: &Value) -> bool {
        match self {
            Self::Any(filters) => filters.iter().any(|filter| filter.admits(document)),
            Self::All(filters) => filters.iter().all(|filter| filter.admits(document)),
            Self::Not(filter) => !filter.admits(document),
            Self::Within(path, filter) => values(document, path).into_iter().any(|item| filter.admits(item)),
            Self::Compare(path, operator, operand) => {
                let (values, is_exact) = (values(document, path), path.eq_ignore_ascii_case("externalId"));
                let values = if values.is_empty() && *operator != Operator::Pr { vec![&Value::Null] } else { values };
                values.into_iter().any(|value| operator.holds(value, operand, is_exact))
            }
        }
    }

    /// An attribute and the text that it has in whatever matches.
    pub fn equality(&self) -> Option<(&str, &str)> {
        match self {
            Self::Any(filters) if filters.len() > 1 => None,
            Self::Any(filters) | Self::All(filters) => filters.iter().find_map(Self::equality),
            Self::Compare(path, Operator::Eq, operand) => Some((path, operand.as_str()?)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn filters_match_as_the_rfc_says() {
        let ana = json!({
            "userName": "Ana@example.com", "externalId": "aB", "active": true, "name": { "givenName": "A \"n\" a" },
            "emails": [{ "type": "work", "value": "ana@example.com" }, { "type": "home", "value": "a@example.org" }],
        });
        let cases = [
            (r#"USERNAME Eq "ana@EXAMPLE.com""#, true),
            (r#"urn:ietf:params:scim:schemas:core:2.0:User:userName sw "ana""#, true),
            (r#"externalId eq "ab""#, false),
            (r#"name.givenName co "\"n\"""#, true),
            (r#"emails ew ".org" and not (displayName pr)"#, true),
            (r#"emails[type eq "work" and value ew ".org"]"#, false),
            (r#"emails[type eq "home"].value eq "a@example.org""#, true),
            (r#"active eq true or userName eq "x" and externalId eq "x""#, true),
            (r#"(active eq true or userName eq "x") and externalId eq "x""#, false),
            (r#"userType ne "Guest""#, true),
        ];
        for (filter, expected) in cases {
            assert_eq!(Filter::parse(filter, Kind::User).unwrap().admits(&ana), expected, "{filter}");
        }
        for filter in ["", "userName eq ana", "userName is \"a\"", "(active pr", "active pr)", &"(".repeat(100_000)] {
            assert_eq!(Filter::parse(filter, Kind::User).unwrap_err().keyword, Some("invalidFilter"));
        }
    }

    #[test]
    fn an_equality_holds_of_all_that_matches() {
        let pieces = ["a eq \"1\"", "a eq \"2\"", "b pr", " and ", " or ", "not ", "(", ")", "[", "]", "\"", "é", "."];
        let (mut rng, mut checked) = (StdRng::seed_from_u64(1), 0);
        for _ in 0..5_000 {
            let text: String = (0..rng.random_range(1..6)).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
            let Ok(filter) = Filter::parse(&text, Kind::User) else { continue };
            for document in [json!({ "a": "1" }), json!({ "a": "2", "b": "x" })] {
                if let Some((name, value)) = filter.equality().filter(|_| filter.admits(&document)) {
                    assert_eq!(document[name], value, "{text}");
                    checked += 1;
                }
            }
        }
        assert!(checked > 100);
    }
}
