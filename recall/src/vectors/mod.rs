//! Embeddings, one for each distinct text, and the scan that finds the nearest.
//!
//! Nothing is learned from the stored vectors and no graph is built over them, so a hidden one cannot move a result.

mod files;
mod signs;

pub use self::files::Files;
use self::signs::Signs;
use crate::catalog::TextId;

/// How many texts the scan of sign bits hands on to be scored in full.
const SHORTLIST: usize = 2_048;

/// Rows that fit in the nearest cache.
const FETCHED_TOGETHER: usize = 32;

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
    values: Vec<i8>,
    scales: Vec<f32>,
    /// By row.
    texts: Vec<TextId>,
    /// By text: its row counted from 1, or 0.
    rows: Vec<u32>,
}

impl Vectors {
    pub fn new(dimensions: usize) -> Self {
        let signs = Signs::new(dimensions);
        Self { dimensions, signs, values: Vec::new(), scales: Vec::new(), texts: Vec::new(), rows: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn has(&self, text: TextId) -> bool {
        self.row(text).is_some()
    }

    fn row(&self, text: TextId) -> Option<usize> {
        (*self.rows.get(text as usize)? as usize).checked_sub(1)
    }

    pub fn insert(&mut self, text: TextId, vector: &Quantized) {
        if self.has(text) || vector.values.len() != self.dimensions {
            return;
        }
        self.signs.push(&vector.values);
        self.values.extend_from_slice(&vector.values);
        self.scales.push(vector.scale);
        self.texts.push(text);
        self.rows.resize(self.rows.len().max(text as usize + 1), 0);
        self.rows[text as usize] = self.texts.len() as u32;
    }

    /// Of the texts that `wanted` accepts, those likeliest to be near `query`.
    pub fn shortlist(&self, query: &[f32], wanted: impl Fn(TextId) -> bool) -> Vec<TextId> {
        let rows = self.signs.nearest(query, SHORTLIST, |row| wanted(self.texts[row]));
        rows.into_iter().map(|row| self.texts[row]).collect()
    }

    /// The cosine of `query` with each of `texts` that has a vector.
    pub fn cosines(&self, query: &[f32], texts: Vec<TextId>) -> Vec<(TextId, f32)> {
        // In integers the sum is exact and quick. A unit vector times this, by another in 8 bits, fits in 32.
        const PRECISION: f32 = 32_767.0;
        let query: Vec<i16> = query.iter().map(|value| (value * PRECISION).round() as i16).collect();
        let rows: Vec<usize> = texts.into_iter().filter_map(|text| self.row(text)).collect();
        let values = |row: usize| &self.values[row * self.dimensions..][..self.dimensions];
        let cosine = |row: usize| {
            let products = values(row).iter().zip(&query).map(|(&value, &query)| i32::from(value) * i32::from(query));
            products.fold(0, i32::wrapping_add) as f32 * self.scales[row] / PRECISION
        };
        let mut cosines = Vec::with_capacity(rows.len());
        for rows in rows.chunks(FETCHED_TOGETHER) {
            // Touching each cache line first lets the processor wait for all of them at once.
            let lines = rows.iter().flat_map(|&row| values(row).iter().step_by(64).chain(values(row).last()));
            std::hint::black_box(lines.fold(0, |sum, value| sum ^ value));
            cosines.extend(rows.iter().map(|&row| (self.texts[row], cosine(row))));
        }
        cosines
    }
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
        let all: Vec<Vec<f32>> = (0..9_001).map(|_| random_unit(&mut rng)).collect();
        let is_visible = |text: TextId| !text.is_multiple_of(3);
        let (mut full, mut small) = (Vectors::new(100), Vectors::new(100));
        for (text, vector) in (0..).zip(&all) {
            full.insert(text, &Quantized::of(vector));
        }
        for text in (0..9_001).rev().filter(|&text| is_visible(text)) {
            small.insert(text, &Quantized::of(&all[text as usize]));
        }
        for _ in 0..3 {
            let query = random_unit(&mut rng);
            let (mut found, mut alone) = (full.shortlist(&query, is_visible), small.shortlist(&query, |_| true));
            found.sort_unstable();
            alone.sort_unstable();
            assert_eq!(found, alone);
            assert!(found.len() >= SHORTLIST && found.len() < SHORTLIST * 3 / 2);

            let exact = |text: TextId| all[text as usize].iter().zip(&query).map(|(a, b)| a * b).sum::<f32>();
            let nearest = (0..9_001).filter(|&text| is_visible(text) && exact(text) > 0.3);
            assert!(nearest.into_iter().all(|text| found.contains(&text)));
            assert!(full.cosines(&query, found).iter().all(|&(text, cosine)| (cosine - exact(text)).abs() < 0.003));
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
        (0..).zip(&texts).for_each(|(text, vector)| vectors.insert(text, &Quantized::of(vector)));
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
                let shortlist = vectors.signs.nearest(query, *size, |_| true).into_iter().map(|row| vectors.texts[row]);
                let found = top_ten(vectors.cosines(query, shortlist.collect()));
                *hits += found.iter().filter(|text| exact.contains(text)).count() as f64 / 10.0 / queries.len() as f64;
            }
        }
        println!("{} texts, {} queries: shortlists of {sizes:?} find {hits:.4?}", texts.len(), queries.len());
        assert!(hits[0] >= 0.98);
    }
}
