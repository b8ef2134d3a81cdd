//! Stopwatches, and stopping what was timed.

use std::time::Instant;

use anyhow::Result;

/// In milliseconds.
pub fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

pub struct Samples(Vec<f64>);

impl Samples {
    /// `sample` is given each number below `count`, and returns its milliseconds.
    pub fn of(count: usize, sample: impl FnMut(usize) -> Result<f64>) -> Result<Self> {
        let mut samples = (0..count).map(sample).collect::<Result<Vec<_>>>()?;
        samples.sort_by(f64::total_cmp);
        Ok(Self(samples))
    }

    pub fn percentile(&self, percent: usize) -> f64 {
        self.0[(self.0.len() * percent).div_ceil(100).saturating_sub(1)]
    }
}

/// The median milliseconds of `count` runs of `work`.
pub fn median<T>(count: usize, mut work: impl FnMut(usize) -> Result<T>) -> Result<f64> {
    Ok(Samples::of(count, |n| time(|| work(n)))?.percentile(50))
}

/// Sends `process` a signal by its name, and waits for it to end.
pub fn stop(mut process: std::process::Child, signal: &str) -> Result<()> {
    std::process::Command::new("sh").args(["-c", &format!("kill -{signal} {}", process.id())]).status()?;
    Ok(process.wait().map(drop)?)
}
