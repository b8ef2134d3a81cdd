//! Writing receipts in groups, and finding them again. They are kept on disk only, so reading never makes the store's
//! memory or its start-up grow.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use crate::stored::Receipt;
use crate::{Error, Ledger, ReceiptScan, Result};

/// How long a receipt that nobody waits for may wait for company.
const LINGER: Duration = Duration::from_millis(100);
/// Receipts in memory at most. Past it, reads wait for the disk.
const BACKLOG: usize = 16_384;
pub(crate) const RECEIPTS_AT_ONCE: usize = 10_000;

/// A receipt or a bare flush, and whoever waits for it to be durable.
type Request = (Option<Receipt>, Option<SyncSender<Result<u64>>>);

/// Writes receipts in groups, on a thread of its own.
pub struct Receipts {
    ledger: Arc<dyn Ledger>,
    queue: Option<SyncSender<Request>>,
    writer: Option<std::thread::JoinHandle<()>>,
}

impl Receipts {
    pub fn start(ledger: Arc<dyn Ledger>) -> Result<Self> {
        let (queue, requests) = sync_channel(BACKLOG);
        let target = ledger.clone();
        let writer = std::thread::Builder::new().name("receipts".into()).spawn(move || write(&*target, &requests))?;
        Ok(Self { ledger, queue: Some(queue), writer: Some(writer) })
    }

    /// Returns the receipt's number once it is durable.
    pub fn record(&self, receipt: Receipt) -> Result<u64> {
        self.wait_for(Some(receipt))
    }

    pub fn record_soon(&self, receipt: Receipt) -> Result<()> {
        self.send((Some(receipt), None))
    }

    /// Returns once every earlier receipt is durable.
    pub fn flush(&self) -> Result<()> {
        self.wait_for(None).map(drop)
    }

    pub fn get(&self, number: u64) -> Result<Option<Receipt>> {
        Ok(self.scan(ReceiptScan::All, number.saturating_sub(1), 1)?.pop().filter(|receipt| receipt.number == number))
    }

    /// Up to `limit` durable receipts with numbers above `after`.
    pub fn scan(&self, scan: ReceiptScan<'_>, after: u64, limit: usize) -> Result<Vec<Receipt>> {
        self.ledger.receipts(scan, after, limit)
    }

    /// Calls `visit` with every durable receipt, in order.
    pub fn walk<E: From<Error>>(&self, visit: impl FnMut(Receipt) -> Result<(), E>) -> Result<(), E> {
        walk(&*self.ledger, visit)
    }

    fn wait_for(&self, receipt: Option<Receipt>) -> Result<u64> {
        let (reply, answer) = sync_channel(1);
        self.send((receipt, Some(reply)))?;
        answer.recv().map_err(|_| stopped())?
    }

    fn send(&self, request: Request) -> Result<()> {
        self.queue.as_ref().and_then(|queue| queue.send(request).ok()).ok_or_else(stopped)
    }
}

impl Drop for Receipts {
    fn drop(&mut self) {
        self.queue = None;
        if self.writer.take().is_some_and(|writer| writer.join().is_err()) {
            tracing::error!("the writer of receipts failed");
        }
    }
}

pub(crate) fn walk<E: From<Error>>(
    ledger: &dyn Ledger,
    mut visit: impl FnMut(Receipt) -> Result<(), E>,
) -> Result<(), E> {
    let mut after = 0;
    loop {
        let page = ledger.receipts(ReceiptScan::All, after, RECEIPTS_AT_ONCE)?;
        let Some(last) = page.last() else { return Ok(()) };
        after = last.number;
        page.into_iter().try_for_each(&mut visit)?;
    }
}

fn stopped() -> Error {
    Error::Unavailable("receipts can no longer be written".into())
}

fn write(ledger: &dyn Ledger, requests: &Receiver<Request>) {
    // The receipts of reads that were already answered stay here until the ledger takes them.
    let mut owed: Vec<Receipt> = Vec::new();
    while let Ok(first) = requests.recv() {
        let deadline = Instant::now() + LINGER;
        let (mut awaited, mut replies) = (Vec::new(), Vec::new());
        let mut next = Some(first);
        while let Some((receipt, reply)) = next {
            match reply {
                Some(reply) => {
                    replies.push((reply, receipt.is_some().then_some(awaited.len())));
                    awaited.extend(receipt);
                }
                None => owed.extend(receipt),
            }
            let patience = if replies.is_empty() { deadline.duration_since(Instant::now()) } else { Duration::ZERO };
            next = (owed.len() + awaited.len() < BACKLOG).then(|| requests.recv_timeout(patience).ok()).flatten();
        }
        let first_awaited = owed.len();
        owed.append(&mut awaited);
        let stored = if owed.is_empty() { Ok(Vec::new()) } else { ledger.add_receipts(&owed) };
        if let Err(error) = &stored {
            let kept = first_awaited.min(BACKLOG / 2);
            tracing::error!(%error, lost = first_awaited - kept, "receipts could not be written");
            owed.truncate(kept);
        } else {
            owed.clear();
        }
        for (reply, place) in replies {
            let number = |numbers: &Vec<u64>| place.and_then(|place| numbers.get(first_awaited + place).copied());
            // Whoever asked may have gone.
            reply.send(stored.as_ref().map(|numbers| number(numbers).unwrap_or(0)).map_err(Error::clone)).ok();
        }
    }
}
