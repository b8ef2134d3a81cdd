//! What the memories of a context score: by column for all of them, and whole for the few that become hits.

use crate::Signal;

/// What each signal adds to a score.
#[derive(Clone, Copy, Default)]
pub struct Parts<T = f32>([T; Signal::Reranker as usize + 1]);

impl Parts {
    pub fn total(&self) -> f32 {
        self.0.iter().sum()
    }

    pub fn scale(&mut self, factor: f32) {
        self.0.iter_mut().for_each(|part| *part *= factor);
    }
}

impl Parts<Vec<f32>> {
    pub fn totals(&self) -> Vec<f32> {
        let mut totals = self.0[0].clone();
        for column in &self.0[1..] {
            totals.iter_mut().zip(column).for_each(|(total, part)| *total += part);
        }
        totals
    }

    pub fn scale(&mut self, factors: impl Iterator<Item = f32> + Clone) {
        for column in &mut self.0 {
            column.iter_mut().zip(factors.clone()).for_each(|(part, factor)| *part *= factor);
        }
    }
}

impl<T> std::ops::Index<Signal> for Parts<T> {
    type Output = T;

    fn index(&self, signal: Signal) -> &T {
        &self.0[signal as usize]
    }
}

impl<T> std::ops::IndexMut<Signal> for Parts<T> {
    fn index_mut(&mut self, signal: Signal) -> &mut T {
        &mut self.0[signal as usize]
    }
}

/// One memory's row of [`Scores`].
#[derive(Clone)]
pub struct Scored {
    pub parts: Parts,
    pub held_terms: u64,
    pub coverage: f32,
    pub similarity: Option<f32>,
    pub matches: bool,
    pub fragment: f32,
}

/// By place in the context.
pub struct Scores {
    pub parts: Parts<Vec<f32>>,
    /// Bit `n` is set if it holds term `n`.
    pub held_terms: Vec<u64>,
    /// The share of the question's subject that it holds.
    pub coverage: Vec<f32>,
    /// The same, with its near neighbours.
    pub nearby_coverage: Vec<f32>,
    pub similarity: Vec<Option<f32>>,
    /// Whether it matches by itself, and not only by its company.
    pub matches: Vec<bool>,
    /// How far it is a mere fragment of its stretch, from 0 to 1.
    pub fragment: Vec<f32>,
}

impl Scores {
    pub fn zero(count: usize) -> Self {
        Self {
            parts: Parts(std::array::from_fn(|_| vec![0.0; count])),
            held_terms: vec![0; count],
            coverage: vec![0.0; count],
            nearby_coverage: vec![0.0; count],
            similarity: vec![None; count],
            matches: vec![false; count],
            fragment: vec![0.0; count],
        }
    }

    pub fn of(&self, at: usize) -> Scored {
        Scored {
            parts: Parts(self.parts.0.each_ref().map(|column| column[at])),
            held_terms: self.held_terms[at],
            coverage: self.coverage[at],
            similarity: self.similarity[at],
            matches: self.matches[at],
            fragment: self.fragment[at],
        }
    }
}

/// Of values that are not negative. Their bits sort as they do, and are compared many at a time.
pub fn highest(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().fold(0, |most, value| (value.to_bits() as i32).max(most)) as u32)
}
