//! Numbers as people write them: `1,234.50`, `1.234,50`, `1 234,5`, `(12.00)`, `$9`.

use std::str::FromStr;

pub(super) const CURRENCY_SIGNS: [char; 7] = ['$', '€', '£', '¥', '￥', '₹', '₩'];

/// The sign that starts a fraction. The other of the two then groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl FromStr for DecimalMark {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err("expected `point` or `comma`"),
        }
    }
}

/// The number's plain spelling, such as `-1234.50`, if `text` is a number under this mark.
pub(super) fn plain(text: &str, mark: DecimalMark) -> Option<String> {
    let (mark, grouping) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (negative, unsigned) = without_sign(text);
    let (digits, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((digits, exponent)) => (digits, Some(exponent.parse::<i8>().ok()?)),
        None => (unsigned, None),
    };
    let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(whole, fraction)| (whole, Some(fraction)));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let groups: Vec<&str> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let is_grouped_well = match &groups[..] {
        [only] => is_digits(only) || (only.is_empty() && fraction.is_some()),
        // Indian usage groups by twos before the last three digits.
        [first, middle @ .., last] => {
            exponent.is_none()
                && groups.iter().all(|group| is_digits(group))
                && first.len() <= 3
                && !first.starts_with('0')
                && last.len() == 3
                && (middle.iter().all(|group| group.len() == 3)
                    || (whole.contains(',') && middle.iter().all(|group| group.len() == 2)))
        }
        [] => false,
    };
    if !is_grouped_well || !fraction.is_none_or(is_digits) {
        return None;
    }
    let mut plain = String::from(if negative { "-" } else { "" });
    plain.extend(if whole.is_empty() { vec!["0"] } else { groups });
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    plain.extend(exponent.map(|exponent| format!("e{exponent}")));
    Some(plain)
}

/// Takes off a currency sign and any of the accountants' minus signs.
fn without_sign(text: &str) -> (bool, &str) {
    let is_padding = |c: char| c.is_whitespace() || CURRENCY_SIGNS.contains(&c);
    let text = text.trim_matches(is_padding);
    let negated = (text.strip_prefix(['-', '−']))
        .or_else(|| text.strip_suffix('-'))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    (negated.is_some(), negated.or_else(|| text.strip_prefix('+')).unwrap_or(text).trim_matches(is_padding))
}

/// Digits that would not survive as a number: `00710`, `+4930123456`, `12E45`, a card number.
pub(super) fn is_code(text: &str) -> bool {
    /// More digits than any quantity has.
    const LONGEST_QUANTITY: usize = 15;
    /// Fewer digits than a telephone number with its country code.
    const LONGEST_SIGNED: usize = 8;
    let is_bare = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
        || (is_bare(text) && text.len() > LONGEST_QUANTITY)
        || text.strip_prefix('+').is_some_and(|rest| rest.len() > LONGEST_SIGNED && !rest.contains(['.', ',']))
        || text.split_once(['e', 'E']).is_some_and(|(digits, exponent)| is_bare(digits) && is_bare(exponent))
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn each_spelling_is_read_under_the_marks_that_allow_it() {
        for (text, with_point, with_comma) in [
            ("1,234.50", Some("1234.50"), None),
            ("1.234,50 €", None, Some("1234.50")),
            ("1\u{a0}234,5", None, Some("1234.5")),
            ("1,234", Some("1234"), Some("1.234")),
            ("0,125", None, Some("0.125")),
            ("12,34,567", Some("1234567"), None),
            ("($12.00)", Some("-12.00"), None),
            ("7-", Some("-7"), Some("-7")),
            (".5", Some("0.5"), None),
            ("1.500E+03", Some("1.500e3"), None),
            ("10.0.0.1", None, None),
            ("-", None, None),
        ] {
            assert_eq!(
                (plain(text, Point).as_deref(), plain(text, Comma).as_deref()),
                (with_point, with_comma),
                "{text}"
            );
        }
    }
}
