//! Recall.

use stemma_graph::{Error, Result, Scope};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Memory, When};
use stemma_recall::{Recall, Settings};

use super::{Call, Caller, Parts, Service};

pub use stemma_recall::{
    Effort, Explanation, FoldedFact, Found, ModelState, ModelStatus, RecallStatus, Recalled, Search, Signal,
};

/// In the data folder. Everything in it can be deleted, and is then built again.
const FOLDER: &str = "index";

pub(crate) struct State(Recall);

impl State {
    pub fn start(Parts { config, store, system }: &Parts) -> Result<Self> {
        let (folder, settings) = (config.data.join(FOLDER), Settings::from_env()?);
        Recall::start((*store).clone(), (*system).clone(), &folder, settings, config.serving).map(Self)
    }
}

impl std::ops::Deref for State {
    type Target = Recall;

    fn deref(&self) -> &Recall {
        &self.0
    }
}

impl Service {
    /// The memories that best answer a question, among those that the reader sees.
    pub fn recall(&self, call: &Call, search: &Search) -> Result<Found> {
        self.read(&call.in_run(search.run.as_deref())?, "recall", |view| self.recall.search(view, search))
    }

    pub fn memory(&self, call: &Call, id: &str) -> Result<Memory> {
        self.read(call, "memory", |view| {
            view.find(id).and_then(|node| node.memory(When::default())).ok_or_else(|| Error::not_found("memory", id))
        })
    }

    /// Its counts take in every source, so it is for admins.
    pub fn recall_status(&self, caller: &Caller) -> Result<RecallStatus> {
        caller.require(Scope::Admin)?;
        self.recall.status()
    }
}
