//! How a field's value is read from and written as JSON.

use chrono::DateTime;
use rust_decimal::Decimal;
use serde_json::Value as Json;
use stemma_graph::{EntityId, Result, Value};

use crate::{Field, FieldKind};

/// Above the 32,767 characters of a spreadsheet cell in any script. Longer text belongs in a source.
pub const MAX_TEXT_BYTES: usize = 128 * 1024;
/// JSON parsers read a fraction as a binary float, which keeps no more decimal digits than this.
const EXACT_FLOAT_DIGITS: usize = f64::DIGITS as usize;
/// How much of a refused value an error message repeats.
const QUOTED_CHARS: usize = 60;

impl Field {
    /// Reads one value of this field from JSON.
    pub fn parse(&self, json: &Json) -> Result<Value, String> {
        use FieldKind::{Boolean, Date, Decimal, Enum, Integer, Link, Principal, Text, Time};
        match (self.kind, json) {
            (Text | Enum | Link | Principal | Decimal | Date | Time, Json::String(text)) => self.parse_text(text),
            (Boolean, Json::Bool(truth)) => Ok(Value::Boolean(*truth)),
            (Integer | Decimal | Link, Json::Number(number)) => {
                let text = number.to_string();
                let digits = text.bytes().take_while(|byte| *byte != b'e').filter(u8::is_ascii_digit);
                if number.is_f64() && digits.skip_while(|digit| *digit == b'0').count() > EXACT_FLOAT_DIGITS {
                    return Err(format!("{text} has more digits than a JSON number keeps; send a decimal as a string"));
                }
                self.parse_text(&text)
            }
            _ => Err(self.refusal(&json.to_string())),
        }
    }

    /// Reads one value of this field from its plain spelling, as in a filter.
    pub fn parse_text(&self, text: &str) -> Result<Value, String> {
        let text = text.trim();
        if text.len() > MAX_TEXT_BYTES {
            return Err(format!("a value has at most {MAX_TEXT_BYTES} bytes; post longer text as a source"));
        }
        if text.is_empty() {
            return Err("the value is empty; null clears a field".into());
        }
        let value = match self.kind {
            FieldKind::Text | FieldKind::Principal => Some(Value::Text(text.into())),
            FieldKind::Enum => {
                let lower = text.to_lowercase();
                self.values
                    .iter()
                    .find(|value| value.to_lowercase() == lower)
                    .map(|value| Value::Text(value[..].into()))
            }
            FieldKind::Integer => {
                number(text).map(|whole| Value::Number(whole.normalize())).filter(|value| self.admits(value))
            }
            FieldKind::Decimal => number(text).map(Value::Number),
            FieldKind::Boolean => text.to_ascii_lowercase().parse().ok().map(Value::Boolean),
            // chrono would take "26-03-02" for the year 26.
            FieldKind::Date => text.parse().ok().filter(|_| text.find('-') == Some(4)).map(Value::Date),
            FieldKind::Time => DateTime::parse_from_rfc3339(text).ok().map(|time| Value::Time(time.to_utc())),
            FieldKind::Link => self.to.as_deref().map(|to| {
                let key = text.strip_prefix(to).and_then(|rest| rest.strip_prefix(':')).unwrap_or(text);
                Value::Link(EntityId::new(to, &[key]))
            }),
        };
        value.ok_or_else(|| self.refusal(&format!("{text:?}")))
    }

    /// Whether a stored value is one that this field could hold.
    pub fn admits(&self, value: &Value) -> bool {
        match (self.kind, value) {
            (FieldKind::Integer, Value::Number(number)) => number.is_integer() && i64::try_from(*number).is_ok(),
            (FieldKind::Enum, Value::Text(text)) => self.values.iter().any(|allowed| **allowed == **text),
            (FieldKind::Link, Value::Link(target)) => self.to.as_deref() == Some(target.type_name()),
            (FieldKind::Text | FieldKind::Principal, Value::Text(_))
            | (FieldKind::Decimal, Value::Number(_))
            | (FieldKind::Boolean, Value::Boolean(_))
            | (FieldKind::Date, Value::Date(_))
            | (FieldKind::Time, Value::Time(_)) => true,
            _ => false,
        }
    }

    /// A field's values as the API shows them: null for none, and a list if the field is many-valued.
    pub fn show<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> Json {
        let mut values = values.into_iter().map(|value| self.to_json(value)).peekable();
        if self.many && values.peek().is_some() { values.collect() } else { values.next().unwrap_or_default() }
    }

    /// One value as the API shows it. A decimal is a string, which no parser rounds.
    pub fn to_json(&self, value: &Value) -> Json {
        match value {
            Value::Boolean(truth) => Json::Bool(*truth),
            Value::Number(number) if self.kind == FieldKind::Integer && number.is_integer() => {
                i64::try_from(*number).ok().into()
            }
            other => Json::String(other.to_string()),
        }
    }

    /// What the field takes, in words for a message.
    pub fn expectation(&self) -> String {
        match self.kind {
            FieldKind::Text => "text".into(),
            FieldKind::Integer => "an integer".into(),
            FieldKind::Decimal => "a decimal of up to 28 digits".into(),
            FieldKind::Boolean => "true or false".into(),
            FieldKind::Date => "a date such as 2026-03-02".into(),
            FieldKind::Time => "a time such as 2026-03-02T09:15:00Z".into(),
            FieldKind::Enum => format!("one of {}", self.values.join(", ")),
            FieldKind::Link => format!("the id or key of a {}", self.to.as_deref().unwrap_or("linked entity")),
            FieldKind::Principal => "a principal's id".into(),
        }
    }

    fn refusal(&self, spelling: &str) -> String {
        format!("expected {}, not {}", self.expectation(), spelling.chars().take(QUOTED_CHARS).collect::<String>())
    }
}

/// Whether a spreadsheet could run this text. An export puts `'` before such text, and an import takes it off again.
pub fn could_be_formula(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ', '\t', '\r']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

fn number(text: &str) -> Option<Decimal> {
    let parsed = if text.contains(['e', 'E']) { Decimal::from_scientific(text) } else { Decimal::from_str_exact(text) };
    // The parser skips underscores as Rust does.
    parsed.ok().filter(|_| !text.contains('_'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use stemma_graph::ledger::stored::{self, Convert};

    use super::*;

    #[test]
    fn values_come_back_in_one_spelling() {
        for (field, given, shown) in [
            (json!({"type": "text"}), json!(" 00710 "), json!("00710")),
            (json!({"type": "integer"}), json!(14.0), json!(14)),
            (json!({"type": "integer"}), json!(i64::MAX), json!(i64::MAX)),
            (json!({"type": "decimal"}), json!(0.1), json!("0.1")),
            (json!({"type": "decimal"}), json!("12345678901234567890.10"), json!("12345678901234567890.10")),
            (json!({"type": "time"}), json!("2026-03-02T00:30:00+08:00"), json!("2026-03-01T16:30:00Z")),
            (json!({"type": "enum", "values": ["Open"]}), json!("OPEN"), json!("Open")),
            (json!({"type": "link", "to": "shop"}), json!(7), json!("shop:7")),
            (json!({"type": "link", "to": "shop"}), json!("shop:7"), json!("shop:7")),
        ] {
            let field: Field = serde_json::from_value(field).unwrap();
            let stored: stored::Value = field.parse(&given).unwrap().convert();
            assert_eq!(field.to_json(&stored.convert()), shown);
        }
    }

    #[test]
    fn a_value_of_another_kind_is_refused() {
        for (kind, given) in [
            (FieldKind::Text, json!(7)),
            (FieldKind::Text, json!("  ")),
            (FieldKind::Integer, json!("14")),
            (FieldKind::Integer, json!(1.5)),
            (FieldKind::Integer, json!(u64::MAX)),
            (FieldKind::Decimal, json!(0.1 + 0.2)),
            (FieldKind::Decimal, json!("1e999")),
            (FieldKind::Date, json!("2026-02-30")),
            (FieldKind::Date, json!("26-03-02")),
            (FieldKind::Time, json!("2026-03-02T09:00:00")),
        ] {
            assert!(Field::of(kind).parse(&given).is_err(), "{given}");
        }
    }
}
