//! Whole numbers in digits, English words and Chinese numerals.

use crate::language::{Class, Shape, Word, WordSlice};

/// No number under 2³² takes more characters; the bound keeps a text full of numerals linear.
const LONGEST_NUMERAL: usize = 20;

/// Whether `c` is one of the Chinese numerals with which things are numbered, as in 十三号仓.
pub fn is_numeral(c: char) -> bool {
    "〇零一二三四五六七八九十百千".contains(c)
}

/// The number that the words start with, and how many words it takes.
pub fn leading_number(words: &[Word]) -> Option<(u32, usize)> {
    let first = words.first()?;
    match first.shape {
        Shape::Figure => Some((first.text.parse().ok()?, 1)),
        Shape::Han => numeral(words),
        _ => words.phrase(Class::Number).and_then(|found| Some((found.value.parse().ok()?, found.len))),
    }
}

/// 二十一, 一百零五, 三万.
fn numeral(words: &[Word]) -> Option<(u32, usize)> {
    let value = |at: usize, class| words.after(at).phrase(class).and_then(|found| found.value.parse::<u32>().ok());
    let (mut total, mut digit, mut len) = (0_u32, None, 0);
    while len < LONGEST_NUMERAL && words.get(len).is_some_and(|word| word.shape == Shape::Han) {
        match (value(len, Class::Number), value(len, Class::Magnitude)) {
            // 两三天 is "two or three days".
            (Some(_), _) if digit.is_some_and(|digit| digit != 0) => return None,
            (Some(next), _) => digit = Some(next),
            (_, Some(10_000)) => total = total.checked_add(digit.take().unwrap_or(0))?.checked_mul(10_000)?,
            (_, Some(magnitude)) => total = total.checked_add(digit.take().unwrap_or(1) * magnitude)?,
            _ => break,
        }
        len += 1;
    }
    // 一万五 is 15,000 and 两百五 is 250: a last digit takes the next magnitude down.
    let scale = len.checked_sub(2).and_then(|before| value(before, Class::Magnitude)).map_or(1, |above| above / 10);
    Some((total.checked_add(digit.unwrap_or(0) * scale)?, len)).filter(|_| len > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::words;

    #[test]
    fn numbers_are_read_in_each_spelling() {
        for (text, number) in
            [("21", 21), ("twelve", 12), ("十二", 12), ("一百零五", 105), ("两百五", 250), ("一万五", 15_000)]
        {
            assert_eq!(leading_number(&words(text)).map(|(found, _)| found), Some(number), "{text}");
        }
        assert_eq!(leading_number(&words("两三天")), None);
    }
}
