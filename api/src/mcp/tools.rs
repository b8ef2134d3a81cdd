//! The tools. Each is one operation of the service, and none takes a reader or a run as an argument.

use std::sync::{Arc, LazyLock};

use rmcp::model::{JsonObject, ToolAnnotations};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stemma_graph::{Error, Result};
use utoipa::ToSchema;

use super::schema::{self, Fields};
use stemma_service::{Call, Service};

type Operation = dyn Fn(&Service, &Call, JsonObject) -> Result<Value> + Send + Sync;

pub(super) struct Tool {
    pub description: rmcp::model::Tool,
    pub operation: Box<Operation>,
}

struct Wording {
    name: &'static str,
    title: &'static str,
    purpose: &'static str,
    writes: bool,
}

const RECALL: Wording = Wording {
    name: "recall",
    title: "Search the memory",
    purpose: "Search notes, documents, chat, mail and records by words and by meaning. Returns the best passages, facts \
        and summaries, each with its date, its sources and the words that it rests on. Use it to find something \
        specific; ask again in other words if the first results miss.",
    writes: false,
};
const CONTEXT: Wording = Wording {
    name: "context",
    title: "Get a briefing",
    purpose: "Get one briefing on a topic, within a token budget: the instructions and constraints in force, verified \
        facts, who claims what, open guesses and evidence, each cited. Call it at the start of a task, and again when \
        the topic changes: it holds only what is valid now.",
    writes: false,
};
const ENTITY: Wording = Wording {
    name: "entity",
    title: "Look up a record",
    purpose: "Look up a supplier, product, order, project, person or other record by its id or name. Returns each \
        field's current value with its status and sources. Prefer it to `recall` for an exact value.",
    writes: false,
};
const REMEMBER: Wording = Wording {
    name: "remember",
    title: "Remember a fact",
    purpose: "Store one lasting fact, decision or preference, as a sentence that is clear on its own. Keep any doubt in \
        its wording. Cite what it rests on in `derived_from`, and name the facts that it replaces in `supersedes`. It \
        is kept for the people in this conversation, and goes if anything that you were shown here is withdrawn.",
    writes: true,
};
const WHY: Wording = Wording {
    name: "why",
    title: "Trace a memory to its sources",
    purpose: "Show where a memory came from: the passages, sources and earlier facts that it rests on, with who said \
        each and when. Use it to check a fact before relying on it.",
    writes: false,
};

pub(super) static TOOLS: LazyLock<[Tool; 5]> = LazyLock::new(|| {
    use Fields::{All, Only};
    let search = Only(&["query", "limit", "kinds", "collections", "entities", "include_archived", "as_of", "effort"]);
    [
        Tool::new(RECALL, search, |service, call, search| service.recall(call, &search), All),
        // The prompt holds all the rest, which would only double what the model reads.
        Tool::new(
            CONTEXT,
            Only(&["query", "max_tokens", "collections", "entities"]),
            |service, call, manifest| service.create_manifest(call, &manifest),
            Only(&["id", "prompt", "tokens"]),
        ),
        Tool::new(ENTITY, All, Service::look_up_entities, All),
        Tool::new(REMEMBER, Only(&["text", "derived_from", "supersedes", "occurred_at"]), Service::remember, All),
        Tool::new(WHY, All, Service::why, Only(&["nodes", "edges", "truncated"])),
    ]
});

impl Tool {
    fn new<Input: DeserializeOwned + ToSchema + 'static, Output: Serialize + ToSchema + 'static>(
        Wording { name, title, purpose, writes }: Wording,
        takes: Fields,
        operation: fn(&Service, &Call, Input) -> Result<Output>,
        gives: Fields,
    ) -> Self {
        let description = rmcp::model::Tool::new(name, purpose, schema::of::<Input>(takes))
            .with_title(title)
            .with_raw_output_schema(Arc::new(schema::of::<Output>(gives)))
            .with_annotations(ToolAnnotations::new().read_only(!writes).destructive(false).open_world(false));
        let operation = move |service: &Service, call: &Call, arguments: JsonObject| {
            if let Some(unknown) = arguments.keys().find(|name| !takes.has(name)) {
                return Err(Error::Invalid(format!("unknown field `{unknown}`")));
            }
            let input = serde_path_to_error::deserialize(Value::Object(arguments));
            let mut output =
                json!(operation(service, call, input.map_err(|error| Error::Invalid(error.to_string()))?)?);
            output.as_object_mut().into_iter().for_each(|output| output.retain(|name, _| gives.has(name)));
            Ok(output)
        };
        Self { description, operation: Box::new(operation) }
    }
}
