//! A vector whose copies share memory, so that a snapshot costs nothing and a write copies only what it touches.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

/// Large enough that scans run at the speed of a slice, small enough that copying one for a write is microseconds.
/// A multiple of 64, so that a chunk fills whole words of a bit set.
pub(crate) const CHUNK: usize = 2048;

#[derive(Debug, Clone)]
pub struct Column<T> {
    chunks: Arc<Vec<Arc<Vec<T>>>>,
    len: usize,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { chunks: Arc::default(), len: 0 }
    }
}

impl<T: Clone> Column<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.chunks.get(index / CHUNK)?.get(index % CHUNK)
    }

    /// Appends `value` and returns its index.
    pub fn push(&mut self, value: T) -> u32 {
        let chunks = Arc::make_mut(&mut self.chunks);
        match chunks.last_mut() {
            Some(last) if last.len() < CHUNK => Arc::make_mut(last).push(value),
            _ => chunks.push(Arc::new(vec![value])),
        }
        self.len += 1;
        (self.len - 1) as u32
    }

    /// Calls `change` on the items at the indexes of `keys`, which ascend.
    pub fn update<K: Copy>(&mut self, keys: &[K], index: impl Fn(K) -> usize, mut change: impl FnMut(K, &mut T)) {
        for (chunk, keys) in by_chunk(keys, &index) {
            let chunk = Arc::make_mut(&mut Arc::make_mut(&mut self.chunks)[chunk]).as_mut_slice();
            keys.iter().for_each(|&key| change(key, &mut chunk[index(key) % CHUNK]));
        }
    }

    pub fn chunk(&self, number: usize) -> &[T] {
        &self.chunks[number]
    }

    pub fn chunks(&self) -> impl DoubleEndedIterator<Item = &[T]> {
        self.chunks.iter().map(|chunk| chunk.as_slice())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.chunks().flatten()
    }

    /// The number of leading items that satisfy `before`, in a column that is ordered by it.
    pub fn partition_point(&self, before: impl Fn(&T) -> bool) -> usize {
        let whole = self.chunks.partition_point(|chunk| chunk.last().is_some_and(&before));
        self.chunks.get(whole).map_or(self.len, |chunk| whole * CHUNK + chunk.partition_point(&before))
    }
}

/// The runs of `keys` whose indexes lie in one chunk, each with that chunk's number. The indexes ascend.
pub(crate) fn by_chunk<K: Copy>(mut keys: &[K], index: impl Fn(K) -> usize) -> impl Iterator<Item = (usize, &[K])> {
    std::iter::from_fn(move || {
        let chunk = index(*keys.first()?) / CHUNK;
        let inside = keys[..keys.len().min(CHUNK)].partition_point(|&key| index(key) / CHUNK == chunk);
        Some((chunk, keys.split_off(..inside)?))
    })
}

impl<T> Index<usize> for Column<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.chunks[index / CHUNK][index % CHUNK]
    }
}

impl<T: Clone> IndexMut<usize> for Column<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut Arc::make_mut(&mut Arc::make_mut(&mut self.chunks)[index / CHUNK])[index % CHUNK]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_keeps_its_values() {
        let mut column = Column::default();
        for n in 0..CHUNK * 2 + 5 {
            column.push(n);
        }
        let before = column.clone();
        column[3] = 0;
        column.push(7);
        assert!(before.iter().copied().eq(0..CHUNK * 2 + 5));
        assert_eq!((column[3], column.len()), (0, before.len() + 1));
        for limit in [0, 1, CHUNK, CHUNK + 1, before.len()] {
            assert_eq!(before.partition_point(|&n| n < limit), limit);
        }
    }
}
