//! From an event to the sources that stand for its job and datasets.

use serde_json::Value;
use stemma_graph::source::{DATASETS, JOBS};
use stemma_graph::{Error, NewSource, Result, SourceKind, View};

use super::{COLLECTIONS, Event, Named};

/// The facets that become a source's words, each a paragraph with this in front.
const FACETS: [(&str, &str); 3] = [("documentation", "Description: "), ("schema", "Columns: "), ("sql", "SQL: ")];

/// What an event says of one job or dataset.
pub struct Mention<'e> {
    event: &'e Event,
    named: &'e Named,
    id: String,
    tethered_to: Vec<String>,
}

impl Event {
    /// Inputs first, then the job, then outputs.
    pub fn mentions(&self) -> Result<Vec<Mention<'_>>> {
        if self.job.is_none() && self.dataset.is_none() {
            return Err(Error::Invalid("an event names a `job` or a `dataset`".into()));
        }
        let mention = |named, prefix, tethered_to| Mention {
            event: self,
            named,
            id: Named::source_id(named, prefix),
            tethered_to,
        };
        let (inputs, outputs) = (self.inputs.iter().flatten(), self.outputs.iter().flatten());
        let read: Vec<String> = inputs.clone().map(|input| input.source_id(DATASETS)).collect();
        let writer = Vec::from_iter(self.job.as_ref().map(|job| job.source_id(JOBS)));
        let mentions = (inputs.chain(&self.dataset).map(|dataset| mention(dataset, DATASETS, Vec::new())))
            .chain(self.job.iter().map(|job| mention(job, JOBS, read.clone())))
            .chain(outputs.map(|output| mention(output, DATASETS, writer.clone())));
        Ok(mentions.collect())
    }
}

impl Mention<'_> {
    /// The source as it is to be stored. Events add up: what this one leaves out stays as the unfiltered `view` has it,
    /// and so do its readers, unless there are `readers`. A new source is for `usual_readers`.
    pub fn source(&self, view: &View<'_>, readers: &[String], usual_readers: &[String]) -> Result<NewSource> {
        let (known, time) = (view.source(&self.id), self.event.time()?);
        let before = known.map(|node| node.text()).unwrap_or_default();
        let paragraph = |(facet, lead): (&str, &str)| match self.named.facets.as_ref().and_then(|all| all.get(facet)) {
            Some(facet) => words(facet).map(|words| [lead, &words].concat()),
            None => before.split("\n\n").find(|paragraph| paragraph.starts_with(lead)).map(String::from),
        };
        let text: Vec<String> =
            [flat(&self.named.name)].into_iter().chain(FACETS.into_iter().filter_map(paragraph)).collect();
        let readers = match known.and_then(|node| node.readers()) {
            _ if !readers.is_empty() => readers.to_vec(),
            Some(list) => view.directory().ids(list),
            None => usual_readers.to_vec(),
        };
        Ok(NewSource {
            kind: SourceKind::Event,
            title: Some(self.named.name.clone()),
            collection: Some([COLLECTIONS, &self.named.namespace].concat()),
            tethered_to: self.tethered_to.clone(),
            ..NewSource::new(&self.id, text.join("\n\n"), readers, known.map_or(time, |node| node.occurred_at()))
        })
    }
}

fn flat(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What a documentation, schema or SQL facet says, on one line. `None` if it deletes the facet.
fn words(facet: &Value) -> Option<String> {
    let column =
        |field: &Value| Some(format!("{} {}", field["name"].as_str()?, field["type"].as_str().unwrap_or_default()));
    let columns =
        |fields: &Vec<Value>| fields.iter().filter_map(column).map(|c| flat(&c)).collect::<Vec<_>>().join(", ");
    let text = facet["description"].as_str().or(facet["query"].as_str()).map(flat);
    text.or_else(|| facet["fields"].as_array().map(columns))
        .filter(|text| !text.is_empty() && facet["_deleted"] != true)
}
