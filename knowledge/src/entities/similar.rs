//! Entities whose names look alike. This only ever suggests: a merge takes a person's word.

use easy_ext::ext;
use stemma_graph::{EntityId, View};
use stemma_text::{fold_name, is_numeral};

use crate::entities::names::ViewNamings;
use crate::prelude::*;

/// Among shorter names, one letter's difference usually means another name.
const SHORTEST_MISSPELLED: usize = 6;

#[ext(ViewLookAlikes)]
pub impl View<'_> {
    /// Pairs of entities of one type whose names differ only in spelling, legal form or one letter, in order of id.
    fn similar_entities(&self) -> Vec<(EntityId, EntityId)> {
        let (now, mut pairs) = (self.now(), Vec::new());
        for table in self.entity_types().filter_map(|(name, _)| now.index().table(name)) {
            let named =
                table.ids.iter().flat_map(|id| self.given_names(id).into_iter().map(move |(name, _)| (name, id)));
            let mut names: Vec<_> = named.map(|(name, id)| (essence(name), now.canonical(id))).collect();
            names.retain(|(letters, ..)| !letters.is_empty());
            // Sorted forwards and then backwards, a name lies next to its misspelling in one order or the other.
            for _ in 0..2 {
                names.sort_unstable();
                for [a, b] in names.array_windows().filter(|[a, b]| a.1 != b.1 && resemble(&a.0, &b.0)) {
                    pairs.push(((&a.1).min(&b.1).clone(), (&a.1).max(&b.1).clone()));
                }
                names.iter_mut().for_each(|(letters, ..)| letters.reverse());
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        // Whoever undid a merge has answered the question.
        pairs.retain(|(a, b)| now.latest_merge(a).is_none() && now.latest_merge(b).is_none());
        pairs
    }
}

/// A name's letters, without the legal forms at its end.
fn essence(name: &str) -> Vec<char> {
    let folded = fold_name(name);
    let mut rest = folded.as_str();
    let forms = || include_str!("legal_forms.txt").lines().filter(|line| !line.starts_with('#'));
    while let Some(shorter) = forms().find_map(|form| rest.strip_suffix(form)?.strip_suffix(' ')) {
        rest = shorter;
    }
    rest.chars().filter(|c| *c != ' ').collect()
}

/// Equal, or one edit apart where that edit touches no number: `SKU-4410` is not a misspelling of `SKU-4411`.
fn resemble(a: &[char], b: &[char]) -> bool {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let end = a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (odd_a, odd_b) = (&a[start..a.len() - end], &b[start..b.len() - end]);
    let is_one_edit = (odd_a.len() <= 1 && odd_b.len() <= 1) || (odd_a.len() == 2 && odd_a.iter().rev().eq(odd_b));
    let is_plain = odd_a.iter().chain(odd_b).all(|c| !c.is_numeric() && !is_numeral(*c));
    // A last letter often numbers things: Plant A, Plant B.
    let is_label = end == 0 && odd_a.len() == odd_b.len();
    a == b || (is_one_edit && is_plain && !is_label && a.len().min(b.len()) >= SHORTEST_MISSPELLED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_may_differ_but_numbers_may_not() {
        let alike = |(a, b): (&str, &str)| resemble(&essence(a), &essence(b));
        let same = [("ACME Co., Ltd.", "Acme"), ("Borealis", "Boraelis"), ("华东物流有限公司", "华东物流")];
        assert!(same.into_iter().all(alike));
        let other =
            [("SKU-4410", "SKU-4411"), ("华东物流三号仓", "华东物流四号仓"), ("Plant A", "Plant B"), ("Mei", "Wei")];
        assert!(!other.into_iter().any(alike));
    }
}
