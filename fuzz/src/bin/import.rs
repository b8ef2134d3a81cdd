//! The readers of an import: Slack, Teams, mail, JSON Lines, documents and the file of rules.

#![no_main]

use stemma_ingest::protocol::{Applied, Batch, Finish, Finished, Imports, KnownUnits, Mark, Start};
use stemma_ingest::report::Report;
use stemma_ingest::{Destination, Failure, FoundTable, Options, Parser, RULES_FILE};

/// A store that is empty, and takes all that the server could read.
struct Sink;

impl Destination for Sink {
    fn imports(&mut self) -> Result<Imports, Failure> {
        Ok(Imports::default())
    }

    fn units(&mut self, _: Mark) -> Result<KnownUnits, Failure> {
        Ok(KnownUnits::default())
    }

    fn start(&mut self, _: Mark, _: &Start) -> Result<(), Failure> {
        Ok(())
    }

    /// One record that cannot be read back would cost the whole batch, and end the import.
    fn apply(&mut self, _: Mark, batch: &Batch) -> Result<Applied, Failure> {
        serde_json::from_slice::<Batch>(&serde_json::to_vec(batch).unwrap()).unwrap();
        Ok(Applied::default())
    }

    fn finish(&mut self, _: Mark, finish: &Finish) -> Result<Finished, Failure> {
        serde_json::from_slice::<Finish>(&serde_json::to_vec(finish).unwrap()).unwrap();
        Ok(Finished::default())
    }

    fn tables(&mut self, _: Vec<FoundTable>) -> Result<(), Failure> {
        Ok(())
    }

    fn confirm(&mut self, _: &Finished) -> bool {
        true
    }

    fn progress(&mut self, _: u64, _: u64, _: &Report) {}
}

/// mail-parser has debug assertions that a malformed mail trips, and from which a release build recovers.
fn pass_over_assertions() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.payload_as_str().is_some_and(|message| message.starts_with("Invalid part ID")) {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: pass_over_assertions(), |input: &[u8]| {
    let path = stemma_fuzz::folder_of(input);
    let rules = Some(path.join(RULES_FILE)).filter(|rules| rules.exists());
    let readers = if rules.is_some() { Vec::new() } else { vec!["everyone".into()] };
    let options = Options { path, readers, rules, direct_messages: true, complete: true, ..Options::default() };
    stemma_ingest::import(&options, &mut Parser::default(), &mut Sink).ok();
});
