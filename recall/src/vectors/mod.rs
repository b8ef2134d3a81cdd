//! Embeddings, one for each distinct text, and the scan that finds the nearest.
//!
//! Nothing is learned from the stored vectors and no graph is built over them, so a hidden one cannot move a result.

mod files;
mod signs;

use fixedbitset::FixedBitSet;

pub use self::files::Files;
use self::signs::{GROUP, Signs};
use crate::catalog::TextId;
use crate::cpu_features::{accelerated, prefetch};

/// How many texts the scan of sign bits hands on to be scored in full.
const SHORTLIST: usize = 2_048;

/// Up to this many texts, every vector is scored in full.
const FEW: usize = 4 * SHORTLIST;

/// Rows in one allocation, so that growing never copies the rest.
const SHELF: usize = 4_096;

/// Rows that are scored in the time that it takes to fetch one.
const FETCHED_AHEAD: usize = 12;

/// A unit vector in 8 bits a dimension.
pub struct Quantized {
    pub scale: f32,
    pub values: Vec<i8>,
}

impl Quantized {
    pub fn of(vector: &[f32]) -> Self {
        let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / 127.0;
        // Away from zero, so that every sign survives.
        let round = |value: f32| if value > 0.0 { (value / scale).round().max(1.0) } else { (value / scale).round() };
        Self { scale, values: vector.iter().map(|&value| round(value) as i8).collect() }
    }

    pub fn encode(&self) -> Vec<u8> {
        self.scale.to_le_bytes().into_iter().chain(self.values.iter().map(|&value| value as u8)).collect()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (scale, values) = bytes.split_first_chunk()?;
        Some(Self { scale: f32::from_le_bytes(*scale), values: values.iter().map(|&byte| byte as i8).collect() })
    }
}

pub struct Vectors {
    dimensions: usize,
    signs: Signs,
    shelves: Vec<Vec<i8>>,
    /// By text: its row and its scale.
    rows: Vec<(u32, f32)>,
    embedded: FixedBitSet,
    len: usize,
}

impl Vectors {
    pub fn new(dimensions: usize) -> Self {
        let signs = Signs::new(dimensions);
        Self { dimensions, signs, shelves: Vec::new(), rows: Vec::new(), embedded: FixedBitSet::new(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn has(&self, text: TextId) -> bool {
        self.embedded.contains(text as usize)
    }

    pub fn extend<'q>(&mut self, vectors: impl IntoIterator<Item = (TextId, &'q Quantized)>) {
        let mut groups = Vec::new();
        for (text, vector) in vectors {
            if self.has(text) || vector.values.len() != self.dimensions {
                continue;
            }
            let (text, row) = (text as usize, self.len);
            if text >= self.rows.len() {
                self.rows.resize((text + 1).next_multiple_of(SHELF), (0, 0.0));
                self.embedded.grow(self.rows.len());
            }
            self.shelves.extend(row.is_multiple_of(SHELF).then(|| Vec::with_capacity(SHELF * self.dimensions)));
            self.shelves[row / SHELF].extend_from_slice(&vector.values);
            self.rows[text] = (row as u32, vector.scale);
            self.embedded.insert(text);
            self.len += 1;
            groups.push(text / GROUP);
        }
        groups.sort_unstable();
        groups.dedup();
        let Self { dimensions, signs, shelves, rows, embedded, .. } = self;
        for group in groups {
            let of = |text| if embedded.contains(text) { values(shelves, *dimensions, rows[text].0) } else { &[] };
            signs.set(group, std::array::from_fn(|n| of(group * GROUP + n)));
        }
    }

    /// Those of `texts` that are likeliest to be near `query`, each with its cosine.
    pub fn near(&self, query: &[f32], mut texts: FixedBitSet) -> Vec<(TextId, f32)> {
        texts.intersect_with(&self.embedded);
        let count = accelerated(
            #[inline(always)]
            || texts.as_slice().iter().map(|word| word.count_ones() as usize).sum::<usize>(),
        );
        let all = || texts.ones().map(|text| text as TextId).collect();
        self.cosines(query, &if count <= FEW { all() } else { self.signs.nearest(query, SHORTLIST, &texts) })
    }

    fn cosines(&self, query: &[f32], texts: &[TextId]) -> Vec<(TextId, f32)> {
        // In integers the sum is exact and quick. A unit vector times this, by another in 8 bits, fits in 32.
        const PRECISION: f32 = 32_767.0;
        let query: Vec<i16> = query.iter().map(|value| (value * PRECISION).round() as i16).collect();
        let rows: Vec<(u32, f32)> = texts.iter().map(|&text| self.rows[text as usize]).collect();
        let values = |row| values(&self.shelves, self.dimensions, row);
        let mut cosines = Vec::with_capacity(rows.len());
        accelerated(
            #[inline(always)]
            || {
                for (at, (&text, &(row, scale))) in texts.iter().zip(&rows).enumerate() {
                    if let Some(&(ahead, _)) = rows.get(at + FETCHED_AHEAD) {
                        prefetch(values(ahead));
                    }
                    let mut sum = 0i32;
                    for (&value, &query) in values(row).iter().zip(&query) {
                        sum = sum.wrapping_add(i32::from(value) * i32::from(query));
                    }
                    cosines.push((text, sum as f32 * scale / PRECISION));
                }
            },
        );
        cosines
    }
}

#[inline(always)]
fn values(shelves: &[Vec<i8>], dimensions: usize, row: u32) -> &[i8] {
    &shelves[row as usize / SHELF][row as usize % SHELF * dimensions..][..dimensions]
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn random_unit(rng: &mut StdRng) -> Vec<f32> {
        let vector: Vec<f32> = (0..100).map(|_| rng.random_range(-1.0..1.0)).collect();
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
        vector.iter().map(|value| value / length).collect()
    }

    #[test]
    fn the_shortlist_holds_the_nearest_and_ignores_what_is_hidden() {
        let mut rng = StdRng::seed_from_u64(5);
        let all: Vec<Vec<f32>> = (0..12_600).map(|_| random_unit(&mut rng)).collect();
        let visible: FixedBitSet = (0..all.len()).filter(|text| !text.is_multiple_of(3)).collect();
        let quantized: Vec<Quantized> = all.iter().map(|vector| Quantized::of(vector)).collect();
        let (mut full, mut small) = (Vectors::new(100), Vectors::new(100));
        full.extend((0..).zip(&quantized));
        for texts in Vec::from_iter(visible.ones().rev()).chunks(50) {
            small.extend(texts.iter().map(|&text| (text as TextId, &quantized[text])));
        }
        for _ in 0..3 {
            let query = random_unit(&mut rng);
            let found = full.near(&query, visible.clone());
            assert_eq!(found, small.near(&query, (0..all.len()).collect()));
            assert!(found.len() >= SHORTLIST && found.len() < SHORTLIST * 3 / 2);

            let exact = |text: usize| all[text].iter().zip(&query).map(|(a, b)| a * b).sum::<f32>();
            let mut nearest = visible.ones().filter(|&text| exact(text) > 0.3);
            assert!(nearest.all(|text| found.iter().any(|&(other, _)| other as usize == text)));
            assert!(found.iter().all(|&(text, cosine)| (cosine - exact(text as usize)).abs() < 0.003));
        }
    }

    /// `STEMMA_TEXTS` lists folders in the layout of `stemma evaluate`, separated as in `PATH`.
    #[test]
    #[ignore = "needs the English model, and real text in STEMMA_TEXTS"]
    fn the_scan_finds_the_top_ten_of_an_exact_search() {
        let folders = std::env::var_os("STEMMA_TEXTS").unwrap();
        let (hub, model) = (crate::Hub::from_env(), crate::settings::ENGLISH);
        let folder = hub.find(model).unwrap_or_else(|| hub.download(model, &|_, _| true).unwrap());
        let embedder = crate::models::Embedder::load(&folder).unwrap();
        let embed = |file: &str, field: &str| -> Vec<Vec<f32>> {
            let lines: String =
                std::env::split_paths(&folders).map(|it| std::fs::read_to_string(it.join(file)).unwrap()).collect();
            let records: Vec<serde_json::Value> =
                lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            let texts =
                std::collections::BTreeSet::from_iter(records.iter().map(|record| record[field].as_str().unwrap()));
            embedder.embed_all(&Vec::from_iter(texts), crate::models::cores()).unwrap().into_iter().flatten().collect()
        };
        let (texts, queries) = (embed("sources.jsonl", "text"), embed("questions.jsonl", "query"));
        let mut vectors = Vectors::new(embedder.dimensions);
        vectors.extend((0..).zip(&Vec::from_iter(texts.iter().map(|vector| Quantized::of(vector)))));
        let top_ten = |mut scored: Vec<(TextId, f32)>| -> Vec<TextId> {
            scored.select_nth_unstable_by(10, |one, other| other.1.total_cmp(&one.1));
            scored[..10].iter().map(|&(text, _)| text).collect()
        };
        // The second is the share of these texts that the shortlist would be of a million.
        let (sizes, mut hits) = ([SHORTLIST, (SHORTLIST * texts.len() / 1_000_000).max(11)], [0.0; 2]);
        let queries: Vec<&Vec<f32>> = queries.iter().step_by(queries.len().div_ceil(300)).collect();
        for &query in &queries {
            let exact =
                top_ten((0..).zip(&texts).map(|(text, vector)| (text, crate::models::dot(vector, query))).collect());
            for (size, hits) in sizes.iter().zip(&mut hits) {
                let found = top_ten(vectors.cosines(query, &vectors.signs.nearest(query, *size, &vectors.embedded)));
                *hits += found.iter().filter(|text| exact.contains(text)).count() as f64 / 10.0 / queries.len() as f64;
            }
        }
        println!("{} texts, {} queries: shortlists of {sizes:?} find {hits:.4?}", texts.len(), queries.len());
        assert!(hits[0] >= 0.98);
    }
}
