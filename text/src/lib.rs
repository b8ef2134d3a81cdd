//! Folding, words, sentences, numbers and dates.
