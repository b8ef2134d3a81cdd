//! One agent consults another. The consulted agent works in a run of its own, under its own rights, and its opinion
//! comes back as a release.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use stemma_graph::{DerivedFrom, Draft, Error, Reader, Relation, Result, Scope};
use stemma_runs::{Audience, Consultation, ConsultationAnswer, Entry, Event, Journal, Origin, Party, Words};
use utoipa::ToSchema;

use super::open::{complete, open_for, unguessable_id};
use super::releases::{NewRelease, is_releaser, release};
use super::writeback::{Scribe, given, given_for, note};
use super::{actor, check_open};
use crate::sources::SourceOutcome;
use crate::{Call, Service};

/// The id of the request among the events of the consulted agent's run.
const REQUEST: &str = "request";
const NOTE_KIND: &str = "consultation";

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Opinion {
    pub text: String,
    /// What it rests on besides all that its run was given.
    #[serde(default)]
    pub derived_from: DerivedFrom,
}

fn words(text: &str) -> Words {
    Words { text: text.into(), data: String::new() }
}

impl Scribe<'_> {
    /// Opens the consulted agent's run, with a copy of the request that is for that agent alone.
    pub(super) fn consult(self, draft: &mut Draft, entry: &Entry, request: &Consultation) -> Result<()> {
        let agent = &request.agent;
        if agent.is_person() {
            return Err(Error::Invalid(format!("payload.agent: `{agent}` is not an agent")));
        }
        let consulted = Reader::alone(draft.directory(), agent.as_str()).map_err(|error| error.at("payload.agent"))?;
        let mut inputs = given_for(&draft.view(self.reader), entry.words)?;
        let view = draft.view(&consulted);
        let must_release = inputs.iter().any(|input| view.reach(input.node).is_none());
        drop(view);
        if must_release && !is_releaser(&entry.actor, draft.directory()) {
            return Err(Error::Forbidden(format!(
                "`{agent}` may not read all that this run was given, so sharing with it needs the role `releaser`"
            )));
        }
        let audience = Audience {
            owner: agent.clone(),
            agent: Some(agent.clone()),
            room: BTreeSet::new(),
            participants: BTreeMap::new(),
        };
        let origin = Origin::Consultation { run: self.run.id.clone(), request: entry.id.clone() };
        let mut run = open_for(draft, unguessable_id(NOTE_KIND)?, audience, "Give an opinion on the request", origin)?;
        if must_release {
            inputs.iter_mut().for_each(|input| input.relation = Relation::Tethered);
        }
        let copy = note(draft, &run, &entry.actor.id, NOTE_KIND, words(&request.text), inputs)?;
        if must_release {
            super::releases::log(draft, copy, &entry.actor.id, vec![agent.clone()], Some(self.run.id.as_str()))?;
        }
        let shared = Entry::of_store(REQUEST, draft.now(), &entry.actor.id, entry.event.clone());
        Journal::append(draft, &mut run, Entry { words: Some(copy), ..shared })
    }
}

impl Service {
    /// Releases the consulted agent's opinion to the run that asked, and ends the consultation.
    pub fn answer_consultation(&self, call: &Call, id: &str, opinion: Opinion) -> Result<SourceOutcome> {
        call.caller.require(Scope::Write)?;
        let call = call.in_run(Some(id))?;
        self.store.write(|draft| {
            let reader = call.reader(draft)?;
            let mut own = self.enter(draft, &call, &reader, "answer_consultation", id)?;
            let Some(Origin::Consultation { run, request }) = own.origin.clone() else {
                return Err(Error::Invalid(format!("the run `{id}` is not a consultation")));
            };
            check_open(&own)?;
            let (mut asking, by) = (self.find_run(draft, run.as_str())?, actor(&call, &reader, draft.directory()));
            let question = asking.entry(&request).and_then(|entry| entry.words);
            let new = NewRelease {
                id: id.into(),
                text: opinion.text.clone(),
                title: None,
                readers: asking.audience.readers().into_iter().cloned().collect::<Vec<Party>>(),
                derived_from: opinion.derived_from.clone(),
                run: None,
            };
            // The opinion may quote the question, so it is for those who may see that.
            let saw = question.map(|node| Relation::Saw.of(node));
            let (source, outcome) = release(draft, &reader, &by, Some(id), &new, saw)?;

            let answer = |to: &str| {
                Event::ConsultationAnswered(ConsultationAnswer { consultation: to.into(), text: String::new() })
            };
            let entry = Entry::of_store(&format!("answer/{request}"), draft.now(), &by.id, answer(&request));
            Journal::append(draft, &mut asking, Entry { words: Some(source), about: question, ..entry })?;

            let shared = [Entry::OWN_IDS, REQUEST].concat();
            let mut inputs = draft.inputs(&opinion.derived_from, Some(&reader))?;
            inputs.extend(given(draft, &own)?);
            inputs.push(Relation::Tethered.of(source));
            let copy = note(draft, &own, &by.id, NOTE_KIND, words(&opinion.text), inputs)?;
            let entry = Entry::of_store("answer", draft.now(), &by.id, answer(&shared));
            Journal::append(draft, &mut own, Entry { words: Some(copy), ..entry })?;
            complete(draft, &mut own).map(|()| outcome)
        })
    }
}
