//! What can be refused from a query's text alone, at once and with a plain reason.

use stemma_graph::{Error, Result};

const MOST_QUERY_BYTES: usize = 256 << 10;
const MOST_NESTING: usize = 64;

/// Refuses a query that is too long or too deeply nested, or that calls another service.
pub fn check(query: &str) -> Result<()> {
    Error::check_limit("query", query.len(), MOST_QUERY_BYTES, "bytes")?;
    let (mut rest, mut depth) = (query, 0_usize);
    while let Some(first) = rest.chars().next() {
        let (token, after) = rest.split_at(token_length(rest, first));
        match token {
            "(" | "{" | "[" => depth += 1,
            ")" | "}" | "]" => depth = depth.saturating_sub(1),
            _ if token.eq_ignore_ascii_case("service") => {
                return Err(Error::Invalid("query: SERVICE is not supported; a query reads this store alone".into()));
            }
            _ => {}
        }
        Error::check_limit("query", depth, MOST_NESTING, "levels of nesting")?;
        rest = after;
    }
    Ok(())
}

/// A comment, a string, an IRI, a name, or else one character.
fn token_length(text: &str, first: char) -> usize {
    let is_name = |c: char| c.is_alphanumeric() || "?$:_-.%".contains(c);
    match first {
        '#' => text.find(['\n', '\r']).unwrap_or(text.len()),
        '\\' => text.chars().take(2).map(char::len_utf8).sum(),
        '"' | '\'' => {
            let quote = ["\"\"\"", "'''"].into_iter().find(|long| text.starts_with(long)).unwrap_or(&text[..1]);
            let mut at = quote.len();
            while at < text.len() && !text.as_bytes()[at..].starts_with(quote.as_bytes()) {
                at += if text.as_bytes()[at] == b'\\' { 2 } else { 1 };
            }
            (at + quote.len()).min(text.len())
        }
        '<' => match text[1..].find(|c: char| c <= ' ' || "<>\"{}|^`\\".contains(c)) {
            Some(end) if text[1 + end..].starts_with('>') => end + 2,
            _ => 1,
        },
        _ if is_name(first) && first != '.' => text.find(|c| !is_name(c)).unwrap_or(text.len()),
        _ => first.len_utf8(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_brackets_and_keywords_of_the_query_itself_count() {
        let deep = "(".repeat(100);
        assert!(check(&format!("ASK {{ FILTER {deep}")).is_err());
        assert!(check("ASK { service SILENT <urn:x> {} }").is_err());
        for inert in [
            format!("ASK {{ ?s ?p \"é\\\"{deep} SERVICE\" }} # {deep}"),
            format!("ASK {{ ?service a type:service ; ?p '''it's {deep}''', <urn:{deep}#x> FILTER (?a < 3) }}"),
            "ASK { ?s ?p \"unclosed\\".into(),
        ] {
            assert!(check(&inert).is_ok(), "{inert}");
        }
    }
}
