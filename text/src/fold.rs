//! The one folding of a character, under which both search terms and names are compared.

use unicode_normalization::char::decompose_canonical;

/// Appends `letter` without its case and accents. A change here changes [`crate::analyzer::VERSION`].
#[inline]
pub(crate) fn fold_letter(letter: char, into: &mut String) {
    if letter.is_ascii() {
        return into.push(letter.to_ascii_lowercase());
    }
    for lower in letter.to_lowercase() {
        decompose_canonical(lower, |part| match part {
            _ if is_optional(part) => {}
            'ß' => into.push_str("ss"),
            'æ' => into.push_str("ae"),
            'œ' => into.push_str("oe"),
            'ø' => into.push('o'),
            'ł' => into.push('l'),
            'đ' => into.push('d'),
            'ı' => into.push('i'),
            'ς' => into.push('σ'),
            other => into.push(other),
        });
    }
}

/// Soft hyphens, accents, the vowel points of Hebrew and Arabic, and variation selectors. In other scripts a mark
/// makes another letter.
pub(crate) fn is_optional(c: char) -> bool {
    matches!(c,
        '\u{AD}' | '\u{300}'..='\u{36F}' | '\u{591}'..='\u{5C7}' | '\u{64B}'..='\u{65F}' | '\u{FE00}'..='\u{FE0F}')
}
