//! A question's terms, each with the visible memories that hold it and a weight from how few those are.

use stemma_graph::NodeSet;

use super::entities;
use super::scope::Scope;
use crate::Signal;
use crate::query::Question;
use crate::words::Posting;

/// A pasted page is searched by its rarest terms.
const MOST_TERMS: usize = 48;

/// Nodes whose sums fit in the nearest cache.
const BLOCK: u32 = if cfg!(test) { 64 } else { 1 << 13 };

/// BM25's constants: how soon repeats stop counting, and how far length counts against a text.
#[derive(Clone, Copy)]
pub struct Saturation {
    pub k1: f32,
    pub b: f32,
}

impl Saturation {
    /// Below the usual 1.2 and 0.75: a longer message tends to say more, not to say it at greater length.
    pub const TEXT: Self = Self { k1: 0.9, b: 0.5 };

    /// The count at which a text of this length, relative to the usual, gets half of a term's weight.
    pub fn half_point(self, relative_length: f32) -> f32 {
        self.k1 * (1.0 - self.b + self.b * relative_length)
    }
}

pub struct WeightedTerm {
    /// As an explanation shows it.
    pub label: String,
    pub indexed_as: Option<String>,
    pub weight: f32,
    pub is_subject: bool,
    pub is_telling: bool,
    pub postings: Vec<Posting>,
}

impl WeightedTerm {
    /// A term that is not one of the question's words.
    pub fn hint(label: String, weight: f32, postings: Vec<Posting>) -> Self {
        Self { label, indexed_as: None, weight, is_subject: false, is_telling: true, postings }
    }

    /// How often each of `nodes`, which are in rising order, holds this term.
    pub fn counts<'c>(&'c self, nodes: impl Iterator<Item = u32> + 'c) -> impl Iterator<Item = u32> + 'c {
        let mut rest = self.postings.as_slice();
        nodes.map(move |node| {
            let mut reach = 1;
            while rest.get(reach).is_some_and(|posting| posting.node < node) {
                reach *= 2;
            }
            rest = &rest[rest[..reach.min(rest.len())].partition_point(|posting| posting.node < node)..];
            rest.first().filter(|posting| posting.node == node).map_or(0, |posting| posting.count)
        })
    }
}

pub struct WeightedTerms {
    /// Those that some visible memory holds.
    pub found: Vec<WeightedTerm>,
    /// The memories that hold any of them.
    pub holders: NodeSet,
    /// The weight of the question's subject, words that nothing visible holds included.
    pub subject_weight: f32,
    /// The mean length of the memories that match.
    usual_length: f32,
}

impl WeightedTerms {
    pub fn gather(scope: &Scope, question: &Question) -> Self {
        let mut terms = Vec::new();
        let has_subject = question.has_subject();
        for term in &question.terms {
            terms.push(WeightedTerm {
                label: question.text[term.word.span.clone()].to_owned(),
                indexed_as: Some(term.word.term.clone()),
                weight: term.weight,
                is_subject: term.is_subject || !has_subject,
                is_telling: term.is_telling,
                postings: if scope.search.uses(Signal::Words) { scope.postings(&term.word.term) } else { Vec::new() },
            });
        }
        if scope.search.uses(Signal::Entities) {
            entities::extend(scope, question, &mut terms);
        }
        let (mut matches, mut bytes, mut subject_weight) = (0u64, 0u64, 0.0);
        let (mut found, population) = (Vec::new(), scope.population());
        for mut term in terms {
            let counted = term.postings.iter().filter(|posting| scope.counts(posting.node));
            let (holders, length) =
                counted.fold((0, 0), |(n, sum), p| (n + 1, sum + u64::from(scope.catalog.length(p.node))));
            (matches, bytes) = (matches + holders, bytes + length);
            term.weight *= ((population as f32 + 1.0) / (holders as f32 + 0.5)).ln().max(f32::EPSILON);
            subject_weight += if term.is_subject { term.weight } else { 0.0 };
            found.extend((!term.postings.is_empty()).then_some((holders > 0, term)));
        }
        // A term that only digests hold comes last, since those may not be listed for this reader.
        found.sort_by(|one, other| other.0.cmp(&one.0).then(other.1.weight.total_cmp(&one.1.weight)));
        let mut found: Vec<WeightedTerm> = found.into_iter().map(|(_, term)| term).collect();
        let dropped = found.split_off(MOST_TERMS.min(found.len()));
        let is_held =
            |term: &&WeightedTerm| term.is_subject && term.postings.iter().any(|posting| scope.counts(posting.node));
        subject_weight -= dropped.iter().filter(is_held).map(|term| term.weight).sum::<f32>();
        let mut holders = NodeSet::with_capacity(scope.open.len());
        found.iter().flat_map(|term| &term.postings).for_each(|posting| holders.insert(posting.node as usize));
        Self { found, holders, subject_weight, usual_length: (bytes + 1) as f32 / (matches + 1) as f32 }
    }

    /// Those whose bits are set in `held`.
    pub fn among(&self, held: u64) -> impl Iterator<Item = &WeightedTerm> {
        self.found.iter().enumerate().filter(move |(number, _)| held >> number & 1 == 1).map(|(_, term)| term)
    }

    /// Each wanted memory that holds a term, with its BM25 score.
    pub fn score(&self, scope: &Scope) -> Vec<(f32, u32)> {
        let mut rests: Vec<&[Posting]> = self.found.iter().map(|term| term.postings.as_slice()).collect();
        let (mut scored, mut sums) = (
            Vec::with_capacity(rests.iter().map(|rest| rest.len()).max().unwrap_or(0)),
            vec![0.0f32; scope.open.len().min(BLOCK as usize)],
        );
        while let Some(block) = rests.iter().filter_map(|rest| Some(rest.first()?.node / BLOCK)).min() {
            let start = scored.len();
            for (term, rest) in self.found.iter().zip(&mut rests) {
                let (inside, after) =
                    rest.split_at(rest.iter().take_while(|posting| posting.node / BLOCK == block).count());
                *rest = after;
                for posting in inside.iter().filter(|posting| scope.wanted.contains(posting.node as usize)) {
                    let sum = &mut sums[(posting.node % BLOCK) as usize];
                    if *sum == 0.0 {
                        scored.push((0.0, posting.node));
                    }
                    let (count, length) = (posting.count as f32, f32::from(scope.catalog.length(posting.node)));
                    *sum += term.weight * count / (count + Saturation::TEXT.half_point(length / self.usual_length));
                }
            }
            for (score, node) in &mut scored[start..] {
                *score = std::mem::take(&mut sums[(*node % BLOCK) as usize]);
            }
        }
        scored
    }
}
