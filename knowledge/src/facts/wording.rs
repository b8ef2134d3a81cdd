//! From a speaker's words to a declared field and its number: "lead time", "3 weeks" to `lead_days`, 21.

use std::sync::LazyLock;

use foldhash::HashMap;
use rust_decimal::Decimal;

/// The line of `fields.txt` that each name is on.
static SYNONYMS: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
    let lines = entries(include_str!("fields.txt")).enumerate();
    lines.flat_map(|(line, names)| names.split(", ").map(move |name| (name, line))).collect()
});

static UNITS: LazyLock<HashMap<&str, Unit>> = LazyLock::new(|| {
    let lines = entries(include_str!("units.txt")).filter_map(|line| {
        let (unit, names) = line.split_once(" = ")?;
        let (dimension, size) = unit.split_once(' ')?;
        Some((Unit { dimension, size: size.parse().ok()? }, names))
    });
    lines.flat_map(|(unit, names)| names.split(", ").map(move |name| (name, unit))).collect()
});

#[derive(Clone, Copy)]
struct Unit {
    dimension: &'static str,
    size: Decimal,
}

impl Unit {
    fn is_duration(self) -> bool {
        matches!(self.dimension, "time" | "workdays" | "months")
    }
}

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.starts_with('#'))
}

/// Whether a speaker who says `field_words` means the field declared as `field_name`.
pub fn names_field(field_words: &str, field_name: &str) -> bool {
    let (said, name) = (spaced(field_words), spaced(field_name));
    let same = |name: &str| said == name || SYNONYMS.get(&*said).is_some_and(|line| SYNONYMS.get(name) == Some(line));
    same(&name)
        || measured(&name)
            .is_some_and(|(stem, unit)| same(stem) || (unit.is_duration() && same(&format!("{stem} time"))))
}

/// The number that `value_words` give a field, in the unit that ends its name. None if they are no number, or their
/// unit does not convert: a wrong value would raise a false dispute.
pub fn quantity(value_words: &str, field_name: &str) -> Option<Decimal> {
    let words = value_words.trim().to_lowercase();
    let start = words.find(|c: char| c.is_ascii_digit() || c == '-')?;
    let (currency, rest) = words.split_at(start);
    let (digits, suffix) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && !"-.,".contains(c)).unwrap_or(rest.len()));
    // "1,200" has a thousands separator; "1,5" may be a decimal comma.
    let grouped = digits.split(',').skip(1).all(|group| group.split('.').next().is_some_and(|whole| whole.len() == 3));
    let number: Decimal = digits.replace(',', "").parse().ok().filter(|_| grouped)?;

    let suffix = suffix.trim();
    let scales = UNITS.iter().filter(|(_, unit)| {
        unit.dimension == "scale" && UNITS.get(suffix).is_none_or(|whole| whole.dimension == "scale")
    });
    let scaled = scales
        .filter_map(|(name, unit)| Some((unit.size, suffix.strip_prefix(name)?.trim())))
        .min_by_key(|(_, rest)| rest.len());
    let (scale, suffix) = scaled.unwrap_or((Decimal::ONE, suffix));
    let number = number.checked_mul(scale)?;

    let said = match if currency.is_empty() { suffix } else { currency.trim() } {
        "" => return Some(number.normalize()),
        name => UNITS.get(name).or_else(|| UNITS.get(name.split(' ').next()?))?,
    };
    let converted = match measured(&spaced(field_name)) {
        Some((_, wanted)) if wanted.dimension == said.dimension => {
            number.checked_mul(said.size)?.checked_div(wanted.size)?
        }
        Some(_) => return None,
        // With no unit declared, a duration is taken to be in days.
        None if said.is_duration() => UNITS.get("days").filter(|days| days.size == said.size).map(|_| number)?,
        None => number,
    };
    Some(converted.normalize())
}

/// `unitPrice`, `unit_price` and "Unit price" as "unit price".
fn spaced(name: &str) -> String {
    let (mut text, mut after_lower) = (String::with_capacity(name.len() + 2), false);
    for c in name.trim().chars() {
        if after_lower && c.is_uppercase() {
            text.push(' ');
        }
        text.extend(if matches!(c, '_' | '-') { ' ' } else { c }.to_lowercase());
        after_lower = c.is_lowercase();
    }
    text
}

/// "lead days" as "lead" and its unit.
fn measured(name: &str) -> Option<(&str, Unit)> {
    name.match_indices(' ').find_map(|(at, _)| Some((&name[..at], *UNITS.get(&name[at + 1..])?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_name_a_field_in_either_language() {
        for (words, name) in [
            ("lead time", "lead_days"),
            ("交货周期", "lead_days"),
            ("price", "unitPrice"),
            ("shelf life", "shelf_life_months"),
        ] {
            assert!(names_field(words, name), "{words} {name}");
        }
        assert!(!names_field("lead time", "lead") && !names_field("price", "lead_days"));
    }

    #[test]
    fn a_quantity_converts_or_is_refused() {
        let read = |words, name| quantity(words, name).map(|number| number.to_string());
        for (words, name, number) in [
            ("3 weeks", "lead_days", "21"),
            ("21 天", "lead_days", "21"),
            ("$1,200.50", "price", "1200.5"),
            ("80万元", "budget", "800000"),
            ("40k", "budget_eur", "40000"),
            ("2 kg", "weight_g", "2000"),
        ] {
            assert_eq!(read(words, name).as_deref(), Some(number), "{words}");
        }
        for (words, name) in [
            ("2 months", "lead_days"),
            ("5 euros", "price_usd"),
            ("1,5", "price"),
            ("3 weeks", "lead_time"),
            ("soon", "lead_days"),
        ] {
            assert_eq!(read(words, name), None, "{words}");
        }
    }
}
