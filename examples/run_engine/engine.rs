//! All that a run engine does with Stemma. It keeps no state but a counter: the run has the rest.

use std::io::Write;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::stemma::Stemma;

pub const AGENT: &str = "agent:oncall";
const MANIFEST_TOKENS: u32 = 1_200;

/// Drives one run, in one Slack channel.
pub struct Engine<'a> {
    stemma: Stemma,
    run: String,
    owner: &'a str,
    channel: &'a str,
    events: u32,
    transcript: &'a mut dyn Write,
}

impl<'a> Engine<'a> {
    pub fn open(
        stemma: Stemma,
        owner: &'a str,
        (channel, room): (&'a str, &str),
        contract: Value,
        transcript: &'a mut dyn Write,
    ) -> Result<Self> {
        let created = stemma.call(&format!("/v1/runs?asker={owner}&agent={AGENT}&room={room}"), Some(contract))?;
        let run = created["id"].as_str().unwrap_or_default().to_owned();
        Ok(Self { stemma, run, owner, channel, events: 0, transcript })
    }

    /// Reports what `actor` did. Returns the event's id, and whether it may go ahead.
    pub fn report(&mut self, actor: &str, kind: &str, payload: Value) -> Result<(String, bool)> {
        // A real engine takes the id from its own queue, so that a retry after a crash repeats it.
        self.events += 1;
        let id = format!("evt-{}", self.events);
        let reader = if actor == AGENT { self.agents_reader() } else { format!("asker={actor}") };
        let event = json!({ "event_id": id, "type": kind, "payload": payload });
        let answer = self.stemma.call(&format!("/v1/runs/{}/events?{reader}", self.run), Some(event))?;
        let word = |field: &str| answer[field].as_str().unwrap_or_default();
        let (allowed, said) = (word("decision") == "allow", payload["text"].as_str().unwrap_or_default());
        let ruling = if allowed { String::new() } else { format!("-> {}: {}", word("decision"), word("reason")) };
        writeln!(self.transcript, "{actor:<13}{kind:<20}{said}{ruling}")?;
        Ok((id, allowed))
    }

    /// Reports a message under the id that the Slack importer will give it, so that no import counts it twice.
    pub fn say(&mut self, speaker: &str, text: &str) -> Result<String> {
        let kind = if speaker == AGENT { "REPLY_POSTED" } else { "CONTEXT_ADDED" };
        let source = format!("slack:{}/1772442000.{:06}", self.channel, self.events);
        Ok(self.report(speaker, kind, json!({ "text": text, "source": source, "collection": "incidents" }))?.0)
    }

    /// One call of the model: a step, a fresh manifest in place of the whole thread, and the bill.
    pub fn think<T>(&mut self, step: &str, query: &str, model: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        ensure!(self.report(AGENT, "STEP_STARTED", json!({ "step": step }))?.1, "the run may not go on");
        let request = json!({ "run": self.run, "query": query, "max_tokens": MANIFEST_TOKENS });
        let manifest = self.stemma.call(&format!("/v1/manifests?{}", self.agents_reader()), Some(request))?;
        let answer = model(manifest["prompt"].as_str().unwrap_or_default())?;
        let credits = manifest["tokens"].as_f64().unwrap_or_default() / 100.0;
        self.report(AGENT, "USAGE_REPORTED", json!({ "model_calls": 1, "credits": credits }))?;
        Ok(answer)
    }

    /// Asks the policy before the agent does anything. Returns the id of the request if it may not.
    pub fn request(&mut self, action: Value) -> Result<Result<(), String>> {
        let (id, allowed) = self.report(AGENT, "ACTION_REQUESTED", action)?;
        Ok(if allowed { Ok(()) } else { Err(id) })
    }

    /// Posts the run's cards of one kind to the channel.
    pub fn post_cards(&mut self, kind: &str) -> Result<()> {
        let cards =
            self.stemma.call(&format!("/v1/runs/{}/cards?asker={}&format=markdown", self.run, self.owner), None)?;
        for card in cards["cards"].as_array().into_iter().flatten().filter(|card| card["kind"] == kind) {
            writeln!(self.transcript, "\n{}", card["markdown"].as_str().unwrap_or_default())?;
        }
        Ok(())
    }

    fn agents_reader(&self) -> String {
        format!("asker={}&agent={AGENT}", self.owner)
    }
}
