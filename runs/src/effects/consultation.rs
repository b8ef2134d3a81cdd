//! One agent consults another. The consulted agent works in a run of its own, under its own rights, and its opinion
//! comes back as a release.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use stemma_graph::{DerivedFrom, Draft, Error, Reader, Relation, Result};
use utoipa::ToSchema;

use super::writeback::{EventWriter, given, given_for, note};
use crate::opening::{complete, open_for, unguessable_id};
use crate::release::{self, NewRelease, Released, is_releaser};
use crate::{
    Actor, Audience, Consultation, ConsultationAnswer, Entry, Event, Journal, NoteContent, Origin, Party, Run,
};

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

fn words(text: &str) -> NoteContent {
    NoteContent { text: text.into(), data: None }
}

impl EventWriter<'_> {
    /// Opens the consulted agent's run, with a copy of the request that is for that agent alone.
    pub(super) fn consult(self, draft: &mut Draft, entry: &Entry, request: &Consultation) -> Result<()> {
        let agent = &request.agent;
        if agent.is_person() {
            return Err(Error::Invalid(format!("payload.agent: `{agent}` is not an agent")));
        }
        let consulted =
            Reader::alone(self.system, draft.directory(), agent.as_str()).map_err(|error| error.at("payload.agent"))?;
        let mut inputs = given_for(&draft.view(self.reporter.reader), entry.words)?;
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
            release::log(draft, copy, &entry.actor.id, vec![agent.clone()], Some(self.run.id.as_str()))?;
        }
        let shared = Entry::of_store(REQUEST, draft.now(), &entry.actor.id, entry.event.clone());
        Journal::append(draft, &mut run, Entry { words: Some(copy), ..shared })
    }
}

/// Releases the consulted agent's opinion to the run that asked, and ends the consultation, which is the run `own`.
pub fn answer_consultation(
    draft: &mut Draft,
    journal: &Journal,
    mut own: Run,
    reader: &Reader,
    by: &Actor,
    opinion: &Opinion,
) -> Result<Released> {
    let id = own.id.to_string();
    let Some(Origin::Consultation { run, request }) = own.origin.clone() else {
        return Err(Error::Invalid(format!("the run `{id}` is not a consultation")));
    };
    own.check_open()?;
    let mut asking = journal.find(draft, draft.records(), run.as_str())?;
    let question = asking.entry(&request).and_then(|entry| entry.words);
    let new = NewRelease {
        id: id.clone(),
        text: opinion.text.clone(),
        title: None,
        readers: asking.audience.readers().into_iter().cloned().collect::<Vec<Party>>(),
        derived_from: opinion.derived_from.clone(),
        run: None,
    };
    // The opinion may quote the question, so it is for those who may see that.
    let saw = question.map(|node| Relation::Saw.of(node));
    let (source, released) = release::write(draft, reader, by, Some(&id), &new, saw)?;

    let answer =
        |to: &str| Event::ConsultationAnswered(ConsultationAnswer { consultation: to.into(), text: String::new() });
    let entry = Entry::of_store(&format!("answer/{request}"), draft.now(), &by.id, answer(&request));
    Journal::append(draft, &mut asking, Entry { words: Some(source), about: question, ..entry })?;

    let shared = [Entry::OWN_IDS, REQUEST].concat();
    let mut inputs = draft.inputs(&opinion.derived_from, Some(reader))?;
    inputs.extend(given(draft, &own)?);
    inputs.push(Relation::Tethered.of(source));
    let copy = note(draft, &own, &by.id, NOTE_KIND, words(&opinion.text), inputs)?;
    let entry = Entry::of_store("answer", draft.now(), &by.id, answer(&shared));
    Journal::append(draft, &mut own, Entry { words: Some(copy), ..entry })?;
    complete(draft, &mut own).map(|()| released)
}
