//! Conditions on a field's value, as a listing takes them: `lead_days>=14`, `name~acme`, `fax=`.

use std::cmp::Ordering;

use stemma_graph::{Error, Result, Value};
use stemma_text::fold_name;

use crate::{AsOfView, EntityType};

pub(crate) struct Filter {
    pub field: String,
    test: Test,
    /// Holds where the test does not, and so also for an entity without a value.
    negated: bool,
}

enum Test {
    IsEmpty,
    /// Folded words.
    Contains(String),
    Compares(fn(Ordering) -> bool, Value),
}

impl Filter {
    pub fn parse(text: &str, definition: &EntityType, as_of_view: AsOfView<'_>) -> Result<Self> {
        let malformed = || Error::Invalid(format!("{text:?} is not a field, one of = != < <= > >= ~, and a value"));
        let (name, rest) = text.split_at(text.find(['=', '!', '<', '>', '~']).ok_or_else(malformed)?);
        let field = definition.field(name.trim()).map_err(Error::Invalid)?;
        let sign = ["!=", "<=", ">=", "=", "<", ">", "~"].into_iter().find(|sign| rest.starts_with(sign));
        let (sign, operand) = sign.map(|sign| (sign, rest[sign.len()..].trim())).ok_or_else(malformed)?;
        let compares = |accepts| match field.parse_text(operand).map_err(|cause| Error::Invalid(cause).at(name))? {
            Value::Link(target) => Ok(Test::Compares(accepts, Value::Link(as_of_view.canonical(&target)))),
            value => Ok::<_, Error>(Test::Compares(accepts, value)),
        };
        let test = match sign {
            "=" | "!=" if operand.is_empty() => Test::IsEmpty,
            "=" | "!=" => compares(Ordering::is_eq)?,
            "<" => compares(Ordering::is_lt)?,
            "<=" => compares(Ordering::is_le)?,
            ">" => compares(Ordering::is_gt)?,
            ">=" => compares(Ordering::is_ge)?,
            _ => Test::Contains(Some(fold_name(operand)).filter(|words| !words.is_empty()).ok_or_else(malformed)?),
        };
        Ok(Self { field: name.trim().into(), test, negated: sign == "!=" })
    }

    /// A many-valued field passes if any of its values does.
    pub fn admits(&self, values: &[Value]) -> bool {
        let passes = match &self.test {
            Test::IsEmpty => values.is_empty(),
            Test::Contains(words) => values.iter().any(|value| match value.as_text() {
                // One plain word is found in plain text without folding it.
                Some(text) if text.is_ascii() && words.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                    text.as_bytes().windows(words.len()).any(|part| part.eq_ignore_ascii_case(words.as_bytes()))
                }
                Some(text) => fold_name(text).contains(words),
                None => fold_name(&value.to_string()).contains(words),
            }),
            Test::Compares(accepts, operand) => values.iter().any(|value| accepts(value.cmp(operand))),
        };
        passes != self.negated
    }
}
