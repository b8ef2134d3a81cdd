//! Which characters are written without spaces between words.

/// Han, kana, Thai, Lao, Burmese and Khmer, and Hangul, whose particles are joined to the word before.
#[inline]
pub fn is_unspaced(c: char) -> bool {
    is_han(c)
        || matches!(c,
            '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1100}'..='\u{11FF}' | '\u{1780}'..='\u{17D3}'
            | '々' | '〆' | '\u{3041}'..='\u{30FA}' | '\u{30FC}'..='\u{30FF}' | '\u{AC00}'..='\u{D7A3}'
            | '\u{FF66}'..='\u{FF9D}')
}

/// Whether a line that breaks between two such characters had no space there: Chinese and Japanese, with their
/// punctuation. Korean breaks at spaces.
pub fn wraps_without_a_space(c: char) -> bool {
    is_han(c) || matches!(c, '\u{3000}'..='\u{33FF}' | '\u{FF00}'..='\u{FFEF}')
}

#[inline]
pub(crate) fn is_han(c: char) -> bool {
    matches!(c,
        '〇' | '\u{3400}'..='\u{4DBF}' | '\u{4E00}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}')
}
