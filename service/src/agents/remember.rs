//! Writing down what a model learned or was told.

use stemma_graph::source::own_id;
use stemma_graph::{Error, NewSource, Result, Scope, SourceKind};
use stemma_knowledge::Memory;

use crate::facts::FactRequest;
use crate::{Call, Service};

impl Service {
    /// Writes a fact in the call's run. Unlike any other fact it needs no input: it may be what the asker just said.
    pub fn remember(&self, call: &Call, mut fact: FactRequest) -> Result<Memory> {
        if fact.derived_from.is_empty() {
            fact.derived_from.sources.extend(self.conversation(call)?);
        }
        let memory = self.write_fact(call, fact)?;
        let is_shown = || self.read(call, "remember", |view| Ok(view.find(&memory.id).is_some()));
        if call.caller.has(Scope::Read) && !is_shown()? {
            return Err(Error::Conflict(
                "this connection was given something that has since been withdrawn, so what it writes stays hidden; \
                 remember it from a new connection"
                    .into(),
            ));
        }
        Ok(memory)
    }

    /// For a run that has been given nothing, a source without words that stands for its conversation.
    fn conversation(&self, call: &Call) -> Result<Option<String>> {
        self.write(call, "remember", |draft, admitted| {
            let Some(run) = &admitted.run else { return Ok(None) };
            if draft.context(&run.id)?.is_some() {
                return Ok(None);
            }
            let author = draft.directory().get(admitted.reader.actor()).id.clone();
            let id = own_id(&author, &format!("conversations/{}", run.id));
            if draft.view(&admitted.reader).source(&id).is_none() {
                let readers = draft.directory().ids(run.audience.iter().copied());
                let source = NewSource {
                    kind: SourceKind::Event,
                    title: Some("A conversation with an assistant".into()),
                    author: Some(author),
                    thread: Some(id.clone()),
                    ..NewSource::new(&id, "", readers, draft.now().fixed_offset())
                };
                draft.put_source(&source, Vec::new(), None)?;
            }
            Ok(Some(id))
        })
    }
}
