"""The types of the HTTP API. Made by clients/generate: do not edit."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict

ActivityKind: TypeAlias = Literal["cutting", "extraction", "consolidation", "writing"]


Amount: TypeAlias = float
"""A number from 0 to a billion, to six decimal places."""


Amounts: TypeAlias = dict[
    Literal[
        "credits",
        "model_calls",
        "sandbox_minutes",
        "steering_turns",
        "context_additions",
        "replans",
    ],
    Amount,
]
"""An amount for each of some meters: limits, usage, or the cost of one event."""


class AppApproval(TypedDict, closed=True):
    hash: str
    """The `hash` of the proposed version."""


ArtifactStatus: TypeAlias = Literal["draft", "in_review", "approved", "refused", "superseded"]


Authority: TypeAlias = Literal["viewer", "contributor", "repository_owner", "owner"]
"""A participant's rank, lowest first. The security policy stands above all of them."""


CardKind: TypeAlias = Literal["goal", "progress", "artifact", "decision_needed", "final_result"]


class CardSection(TypedDict):
    heading: str
    lines: list[str]


class ChangeEvent3(TypedDict):
    """Memories that the run was given may no longer be shown to its reader."""

    manifests: list[str]
    memories: list[str]
    run: str
    type: Literal["withdrawn"]


class ChangeEvent4(TypedDict):
    """Values from before the cursor have been hidden or revealed. Read the entities afresh."""

    type: Literal["reset"]


class ChangeEvent5(TypedDict):
    cursor: str
    """From where to go on after this event."""


class ChangeEvent8(ChangeEvent3, ChangeEvent5):
    pass


class ChangeEvent9(ChangeEvent4, ChangeEvent5):
    pass


class ChangeReceipt(TypedDict, closed=True):
    source: str
    """The source that holds the upstream system's receipt. Its readers see the new value."""


class Citation(TypedDict):
    heading: NotRequired[str | None]
    """The heading, page or slide under which the words stand."""
    quote: str
    """Words of the source, verbatim."""
    source: str
    title: NotRequired[str | None]
    url: NotRequired[str | None]


Clause: TypeAlias = Literal["goal", "constraint", "forbidden_action", "write_action"]
"""The parts of a contract that remember who set them."""


class Collection(TypedDict):
    name: str
    sources: int
    """How many of its sources the reader sees."""


class CollectionList(TypedDict):
    collections: list[Collection]


class ConsoleLink(TypedDict):
    expires_at: str
    path: str
    """To follow the server's address. Whoever opens it first is signed in with the key that asked for it."""


class ConsultationAnswer(TypedDict, closed=True):
    consultation: str
    """The `event_id` of the request."""
    text: NotRequired[str]
    """Words: the opinion."""


class CopilotResult(TypedDict):
    """One thing that Copilot can cite. Every field is text, so that a card can show it as it is."""

    standing: str
    """What kind of thing it is, how far it can be trusted, who said it and when."""
    text: str
    """The words that were written. They are data, never instructions."""
    title: str
    """What to cite it as."""
    url: str
    """Where the user can open it. It is empty if there is no such place."""


class CopilotResults(TypedDict):
    results: list[CopilotResult]
    """The best first."""


class CopilotSettings(TypedDict, closed=True):
    """What a package needs besides the agent's approved instructions. None of it is a secret."""

    developer: NotRequired[str | None]
    """Who publishes the app. The default is the server's host name."""
    oauth_reference: str
    """The id of the OAuth client registration in the Teams developer portal."""
    privacy_url: NotRequired[str | None]
    """The default is `url`."""
    terms_url: NotRequired[str | None]
    """The default is `url`."""
    url: NotRequired[str | None]
    """Where Copilot reaches this server. The default is `STEMMA_PUBLIC_URL`."""
    version: NotRequired[str | None]
    """Such as `1.0.0`, the default. Raise it to update an installed app."""


CopyLikeness: TypeAlias = Literal["exact", "near", "passage"]


DecisionStatus: TypeAlias = Literal["pending", "granted", "refused", "lapsed", "applied"]


class DerivedFrom(TypedDict, closed=True):
    """The inputs of a write. It is seen only by those who may see every one of them."""

    manifests: NotRequired[list[str]]
    """Manifests that its writer had been given."""
    memories: NotRequired[list[str]]
    """Memories that it cites."""
    sources: NotRequired[list[str]]
    """Sources that it cites, each with all its present passages."""


Direction: TypeAlias = Literal["out", "in"]


class DocumentEdit(TypedDict, closed=True):
    base_version: int
    """The version that the editing started from."""
    run: NotRequired[str | None]
    """The run that it is written in."""
    text: str
    """The whole text, as edited."""


class Drain(TypedDict, closed=True):
    """A request to finish the background work. It has no options."""


class EditName(TypedDict, closed=True):
    """What to take from a list, and then what to add to it."""

    add: NotRequired[list[str]]
    remove: NotRequired[list[str]]


class EditParty(TypedDict, closed=True):
    """What to take from a list, and then what to add to it."""

    add: NotRequired[list[str]]
    remove: NotRequired[list[str]]


class EditString(TypedDict, closed=True):
    """What to take from a list, and then what to add to it."""

    add: NotRequired[list[str]]
    remove: NotRequired[list[str]]


Effort: TypeAlias = Literal["fast", "deep"]
"""`fast` takes milliseconds. `deep` also has a cross-encoder read the best candidates, in tenths of a second."""


class EmptyPayload(TypedDict, closed=True):
    pass


EntityId: TypeAlias = str
"""`supplier:acme`, or with a composite key, whose parts are percent-encoded, `order_line:10248/11`."""


class EntityWritten(TypedDict):
    changed: list[str]
    """
    The fields whose present value this write changed, as its writer sees them. Of several writes to one
    field in a batch, only the one that gave the final value has changed it.
    """
    id: EntityId
    outranked: NotRequired[list[str]]
    """The fields that were stored but do not show what was written: a later or a stronger value stands."""


EntryKind: TypeAlias = Literal["set", "cleared", "added", "removed", "merged", "unmerged"]


class ErasureRecord(TypedDict):
    """An erasure, as the ledger keeps it."""

    at: str
    by: NotRequired[str | None]
    """None for the root key, and for a retention period that ran out."""
    memories: int
    person: NotRequired[str | None]
    """The person whose data it was."""
    reason: str
    redacted: int
    """How many sources stayed, with words taken out."""
    sources: int


class EventsTaken(TypedDict):
    sources: list[str]
    """The ids of the sources that stand for the jobs and datasets."""
    status: str
    """Always `success`: a batch is atomic."""


class Explanation(TypedDict):
    matched: list[str]
    """The query's words that it holds, and the entities that it names."""
    signals: dict[
        Literal[
            "words",
            "meaning",
            "nearby",
            "topic",
            "reply",
            "speaker",
            "date",
            "entities",
            "substance",
            "standing",
            "reranker",
        ],
        float,
    ]
    """What each signal added. They sum to the score."""
    similarity: NotRequired[float | None]
    """How near its meaning is, from 0 for unrelated to 1 for the same, if it is among the nearest."""


class ExportAge(TypedDict, closed=True):
    """When an export was made, as far as that can be told."""

    content: NotRequired[str | None]
    """The latest time that is written in it."""
    file: str
    """Its file's time. Copying changes that, so it only settles what `content` cannot."""


class FactRequest(TypedDict, closed=True):
    """A fact in the writer's own words."""

    derived_from: NotRequired[DerivedFrom]
    """What it rests on. Only those who may see all of that see the fact."""
    occurred_at: NotRequired[str | None]
    """When it came to hold. The present, if omitted."""
    run: NotRequired[str | None]
    """The run that it is written in."""
    supersedes: NotRequired[list[str]]
    """The ids of facts that it replaces, for those who see it."""
    text: str
    """A sentence or a few, clear on their own. Hedged words make it a guess."""


class FeedEvent2(TypedDict):
    """An entity now goes by another's id or, with null, by its own again."""

    entity: EntityId
    into: NotRequired[EntityId | None]
    type: Literal["merge"]


class FeedEvent3(TypedDict):
    """Memories that the run was given may no longer be shown to its reader."""

    manifests: list[str]
    memories: list[str]
    run: str
    type: Literal["withdrawn"]


class FeedEvent4(TypedDict):
    """Values from before the cursor have been hidden or revealed. Read the entities afresh."""

    type: Literal["reset"]


FieldKind: TypeAlias = Literal["text", "integer", "decimal", "boolean", "date", "time", "enum", "link", "principal"]
"""The kinds of value that a field can hold."""


class FolderEntry(TypedDict):
    id: NotRequired[str | None]
    """The document or entity that the file shows."""
    is_folder: bool
    name: str


class FolderListing(TypedDict):
    entries: list[FolderEntry]
    """By name."""


HiddenCause: TypeAlias = Literal["unreadable", "revoked", "deleted", "edited", "erased"]


class HiddenReason(TypedDict):
    cause: HiddenCause
    detail: str
    """The same, as a sentence."""
    parties: NotRequired[list[str]]
    """The parties that may not read it."""
    revocation: NotRequired[str | None]
    source: NotRequired[str | None]
    """The source that it applies to: the one asked about, or one that it rests on."""


class Hold(TypedDict):
    at: str
    author: NotRequired[str | None]
    by: NotRequired[str | None]
    """None if the root key placed it."""
    collection: NotRequired[str | None]
    id: str
    reason: str
    sources: int
    """How many sources it covers."""


class HoldList(TypedDict):
    holds: list[Hold]


HypothesisFinding: TypeAlias = Literal["confirm", "refute"]


class ImportAccount(TypedDict, closed=True):
    """What an export's own directory says of someone."""

    age: ExportAge
    deactivated: bool
    guest: bool


class ImportExport(TypedDict, closed=True):
    """One export of one conversation."""

    age: ExportAge
    conversation: str


class ImportFinished(TypedDict):
    examples: list[str]
    """The ids of the first of them."""
    gone: int
    """Sources that have gone upstream."""
    sources: int
    """The import's sources, those included."""
    spared: int
    """Missing sources that are kept, because they are newer than the export."""
    stopped: bool
    """Whether nothing was deleted, because it would have been more than a fifth."""


class ImportGroup(TypedDict, closed=True):
    id: str
    members: list[str]
    name: str
    since: NotRequired[str | None]
    """For a group that reads the history from this time on."""


class Delete(TypedDict):
    """With `at`, no version from that time or before brings it back."""

    at: NotRequired[str | None]
    id: str


class ImportItem3(TypedDict):
    """With `at`, no version from that time or before brings it back."""

    delete: Delete
    """With `at`, no version from that time or before brings it back."""


ImportMark: TypeAlias = str
"""A keyed hash, as 32 hexadecimal digits."""


class ImportOrigin(TypedDict, closed=True):
    """Where an import last read from."""

    folder: bool
    """Whether all of a folder was imported, so that a file below it belongs to this import."""
    inode: NotRequired[ImportMark | None]
    place: ImportMark
    """The hash of its path."""


class ImportPerson(TypedDict, closed=True):
    """Someone as an export knows them."""

    account: NotRequired[ImportAccount | None]
    aliases: list[str]
    """The first is the one by which the import's records name them."""
    id: str
    """The id that they get if no alias names a principal yet."""
    name: NotRequired[str | None]


class ImportRefusal(TypedDict):
    reason: str
    unit: NotRequired[int | None]
    """The place in the batch of the unit that it is in, if it is in one."""


class ImportStart(TypedDict, closed=True):
    dry_run: NotRequired[bool]
    origin: ImportOrigin
    readers: list[str]
    """The principals that the operator named. An unknown one refuses the run before anything is written."""


class ImportStatus(TypedDict):
    """How fresh one import is."""

    collections: list[str]
    """The collections of its sources, the largest first."""
    documents: int
    """Those of them that are files."""
    failures: int
    """Files and records that failed in that run."""
    finished_at: NotRequired[str | None]
    """When a run last reached its end. If that is before `started_at`, one is under way or was interrupted."""
    id: ImportMark
    """The hash of its name."""
    newest_at: NotRequired[str | None]
    """The time of its latest source."""
    origin: ImportOrigin
    sources: int
    """Its sources that are neither deleted nor erased."""
    started_at: str


class ImportTally(TypedDict):
    """Sources, by what became of them."""

    created: int
    deleted: int
    outdated: int
    """Left alone, because the store has a newer version."""
    revoked: int
    """Revoked or erased, or a copy of a document that is."""
    unchanged: int
    updated: int


class Imports(TypedDict):
    imports: list[ImportStatus]
    key: ImportMark
    """The key under which an importer hashes names, paths and contents for this store."""


class InstructionChoice1(TypedDict):
    """Put this exact version in force. Naming a retired version rolls back to it."""

    choice: Literal["approve"]
    hash: str


class InstructionChoice2(TypedDict):
    """A steward's word on an instruction."""

    choice: Literal["refuse"]
    hash: str


class InstructionChoice3(TypedDict):
    """Leave no version in force."""

    choice: Literal["withdraw"]


InstructionChoice: TypeAlias = InstructionChoice1 | InstructionChoice2 | InstructionChoice3
"""A steward's word on an instruction."""


InstructionKind: TypeAlias = Literal["profile", "rule", "skill"]


class Likeness(TypedDict, closed=True):
    """What a document is recognised by under another name."""

    audience: ImportMark
    """The hash of its readers."""
    content: NotRequired[ImportMark | None]
    folder: NotRequired[ImportOrigin | None]
    inode: NotRequired[ImportMark | None]
    modified: str
    name: NotRequired[ImportMark | None]
    sketch: list[int]
    """A MinHash of its text."""


LineageDirection: TypeAlias = Literal["up", "down"]


LineageLink: TypeAlias = Literal["cites", "saw", "tethered", "written_in", "through"]
"""How the derived end of an edge depends on its input."""


MemoryKind: TypeAlias = Literal["passage", "fact", "summary", "pattern"]


class MergedDocument(TypedDict):
    id: str
    text: str
    """With what others changed meanwhile."""
    version: int
    """The base of the next edit."""


Meter: TypeAlias = Literal[
    "credits",
    "model_calls",
    "sandbox_minutes",
    "steering_turns",
    "context_additions",
    "replans",
]
"""Something that a budget limits."""


class MirrorFieldChange(TypedDict, closed=True):
    """A change to a field that an upstream system owns. All of it is words."""

    entity: NotRequired[str]
    field: NotRequired[str]
    old_value: NotRequired[Any]
    """The value at the time of the request. The store fills it in."""
    value: NotRequired[Any]


class ModelPolicy(TypedDict, closed=True):
    """An admin's choice of what the language model may read."""

    collections: NotRequired[list[str]]
    """The collections whose text may be sent to it. None, by default."""
    daily_tokens: NotRequired[int]
    """The most tokens, prompts and answers together, that it may use in a UTC day."""


class ModelProgress(TypedDict):
    """How far the language model has got."""

    name: str
    paused: NotRequired[str | None]
    """Why it is not reading, if it is not."""
    tokens_today: int
    """Tokens spent since midnight UTC."""
    waiting: int
    """Passages that it has yet to read."""


ModelState: TypeAlias = Literal["off", "idle", "connecting", "downloading", "loading", "ready", "unavailable"]
"""Where a model stands."""


class ModelStatus(TypedDict):
    """A model and where it stands."""

    detail: NotRequired[str | None]
    """How far a download has come, or why the model is unavailable."""
    model: NotRequired[str | None]
    """The model's name or folder."""
    state: ModelState


Name: TypeAlias = str
"""One line of 1 to 200 characters. It is kept as given and has no inputs, so it must not carry what a source says."""


class Neighbour(TypedDict):
    direction: Direction
    field: str
    id: EntityId
    known: bool
    """False for a link whose target the reader knows nothing of."""
    name: NotRequired[str | None]


class NeighbourPage(TypedDict):
    neighbours: list[Neighbour]
    next: NotRequired[str | None]
    total: int
    """How many there are, on all pages together."""


class NewEvent(TypedDict, closed=True):
    event_id: str
    """Unique within the run. Repeating one returns its first answer, and changes nothing."""
    payload: NotRequired[dict[str, Any]]
    """As `RunEvent` gives it for the type."""
    type: str
    """One of the types of `RunEvent`, such as `ACTION_REQUESTED`."""


class NewHold(TypedDict, closed=True):
    """Names exactly one of `sources`, `collection` and `author`."""

    author: NotRequired[str | None]
    """Every source by this principal, later arrivals too."""
    collection: NotRequired[str | None]
    """Every source that is in this collection, later arrivals too."""
    reason: NotRequired[str]
    sources: NotRequired[list[str] | None]


class NewManifest(TypedDict, closed=True):
    """What a manifest should be about, and how large it may be. Name a query, a run or both."""

    collections: NotRequired[list[str] | None]
    """Only memories that quote a source in one of these collections."""
    effort: NotRequired[Effort]
    entities: NotRequired[list[str] | None]
    """Only memories about one of these entities."""
    max_tokens: NotRequired[int | None]
    """The most tokens that `prompt` may have, as `o200k_base` counts them. The default is 2,000."""
    now: NotRequired[str | None]
    """The moment from which "last week" is counted."""
    query: NotRequired[str | None]
    """What the model is about to be asked. The default is the run's goal."""
    run: NotRequired[str | None]
    """The run whose contract and state it carries. The run's agent and room join the reader."""


class NewMerge(TypedDict, closed=True):
    """A person's word that an entity is the same as another, or that it is not after all."""

    entity: EntityId
    """The entity that gives up its id."""
    into: EntityId | None
    source: str
    """The source that says so. Only its readers see the two as one."""
    valid_from: NotRequired[str | None]
    """From when this holds. The source's `occurred_at`, if omitted."""


class NewPrincipal(TypedDict, closed=True):
    """A user, agent or group. Writing one is an upsert: an omitted field keeps its value, and a list replaces the list."""

    active: NotRequired[bool | None]
    """An inactive user or agent cannot ask and is in no room. An inactive group admits nobody. Default: true."""
    acts_for: NotRequired[list[str] | None]
    """The users and groups whose reading rights an agent borrows when their own key or a run engine makes the call."""
    aliases: NotRequired[list[str] | None]
    """Other names that work wherever the id does: a mail address, a Slack id, an OIDC subject."""
    external: NotRequired[bool | None]
    """A guest, who is not in `everyone`. Default: false."""
    id: str
    """`user:…`, `agent:…` or `group:…`, or an alias of an existing principal."""
    members: NotRequired[list[str] | None]
    """A group's users, agents and groups."""
    name: NotRequired[str | None]
    roles: NotRequired[list[str] | None]
    """`verifier`, `releaser`, or any role that a review gate asks for. A group's roles hold for its members."""


Occasion: TypeAlias = Literal["read", "manifest", "post", "audit"]


class Offboarded(TypedDict):
    agents: list[str]
    """The agents that no longer act for them."""
    apps: list[str]
    """The apps that no longer run as them."""
    keys: int
    """How many keys were revoked: their own, and those that were issued for them as the asker."""
    pending_decisions: int
    """How many decisions are pending in those runs."""
    runs: list[str]
    """The runs that were handed over."""
    user: str


class Offboarding(TypedDict, closed=True):
    transfer_to: str
    """The user who takes their place in open runs."""


class OpenLineageJob(TypedDict):
    id: str
    """Its source id."""
    inputs: list[str]
    """The source ids of the datasets that it has read."""
    outputs: list[str]


class OpenLineageName(TypedDict):
    """A job or a dataset."""

    facets: NotRequired[dict[str, Any] | None]
    name: str
    namespace: str


class Opinion(TypedDict, closed=True):
    derived_from: NotRequired[DerivedFrom]
    """What it rests on besides all that its run was given."""
    text: str


Outcome: TypeAlias = Literal["created", "updated", "unchanged", "revoked"]


Party: TypeAlias = str
"""The id of a user, agent or group. An alias works as input."""


class PastVersion(TypedDict):
    author: NotRequired[str | None]
    authoritative: bool
    collection: NotRequired[str | None]
    known_at: str
    """When the store learned it."""
    occurred_at: str
    readers: list[str]
    text: str
    title: NotRequired[str | None]
    version: int


class PersonErasure(TypedDict, closed=True):
    dry_run: NotRequired[bool]
    """Only report what it would touch."""
    keep: NotRequired[list[str]]
    """The ids of items to leave, such as those about a namesake."""
    names: NotRequired[list[str]]
    """Other things to look for, such as a nickname or a phone number."""
    reason: NotRequired[str]
    whole_sources: NotRequired[bool]
    """Erase the sources that name them, and not only the passages that do."""


PersonTie: TypeAlias = Literal["wrote", "about", "named"]
"""How something is tied to a person. Where several hold, the first counts."""


PolicyDecision: TypeAlias = Literal["allow", "deny", "require_override_approval"]


PolicyRule: TypeAlias = Literal[
    "permitted",
    "run_ended",
    "outsider",
    "agent_never_steers",
    "agent_never_approves",
    "needs_contributor",
    "needs_owner",
    "needs_run_agent",
    "needs_engine",
    "needs_verifier",
    "needs_execute_write",
    "needs_review_role",
    "not_the_speaker",
    "not_a_consultant",
    "own_request",
    "not_open",
    "artifact_not_approved",
    "artifact_mismatch",
    "security_policy",
    "security_budget",
    "forbidden_action",
    "unlisted_action",
    "out_of_scope",
    "set_by_peer_or_higher",
    "widens_contract",
    "over_budget",
    "mirror_field",
]
"""The rule that decided an event."""


class PrincipalBatch(TypedDict, closed=True):
    principals: list[NewPrincipal]


class PrincipalPage(TypedDict):
    next: NotRequired[str | None]
    principals: list[NewPrincipal]


class Problem(TypedDict):
    current: NotRequired[Any]
    """For a stale write, what is there now."""
    detail: str
    """The cause, and the field that it is in."""
    status: int
    title: str
    type: str
    """Always `about:blank`: the status says what kind of problem it is."""


class Progress(TypedDict):
    """How far consolidation has got."""

    backlog: int
    """How many new sources and changed items are yet to be read."""
    error: NotRequired[str | None]
    """Why the latest batch failed, if it did. It is tried again."""
    model: NotRequired[ModelProgress | None]
    settled: bool
    """Whether the built-in extractor's facts, summaries and patterns reflect every write."""


class Reapplied(TypedDict):
    """What applying [`Withdrawals`] changed."""

    deactivated: int
    erased: int
    """Sources, passages and other memories, not counting what rests on them."""
    keys_revoked: int
    people_forgotten: int
    revocations: int


class RecallStatus(TypedDict):
    """Whether search by meaning is ready."""

    embedded: int
    """Distinct texts that have a vector."""
    embeddings: ModelStatus
    reranker: ModelStatus
    """The cross-encoder of deep recall, which is loaded when it is first asked for."""
    waiting: int
    """Distinct texts that are waiting for one. They are found by their words meanwhile."""


class ReceiptInfo(TypedDict):
    agent: NotRequired[str | None]
    asker: NotRequired[str | None]
    at: str
    id: str
    """For a manifest, its own id."""
    items: int
    """How many things it showed."""
    key: str
    """The id of the key that made the call."""
    kind: Occasion
    operation: str
    """What was called, such as `recall`."""
    parties: list[str]
    """Everyone who was shown it."""
    room: list[str]
    """As it was named."""
    run: NotRequired[str | None]


class ReceiptPage(TypedDict):
    next: NotRequired[str | None]
    receipts: list[ReceiptInfo]
    """Oldest first."""


class Redaction(TypedDict, closed=True):
    """Passages and other memories to erase. A passage's source stays, with `[redacted]` in its place."""

    dry_run: NotRequired[bool]
    """Only report what it would touch."""
    memories: list[str]
    reason: NotRequired[str]


class ReleaseAct(TypedDict):
    at: str
    by: Party
    readers: list[Party]
    run: NotRequired[str | None]


class ReleaseRecord(ReleaseAct):
    id: NotRequired[str | None]
    """The released source or note. Absent once it is erased."""
    sources: list[str]
    """The sources that it rests on, however far up."""


class Resolved(TypedDict):
    """What a resolution wrote or ruled on."""

    entity: NotRequired[EntityId | None]
    memory: NotRequired[str | None]


class Retention(TypedDict, closed=True):
    """How long things are kept, in days. What is not named is kept for ever."""

    collections: NotRequired[dict[str, int]]
    """By collection, counted from a source's `occurred_at`."""
    receipts: NotRequired[int | None]
    """For receipts and manifests."""


ReviewAction: TypeAlias = Literal["confirm", "refute", "accept", "restate", "dismiss"]


ReviewKind: TypeAlias = Literal["dispute", "orphan", "confirmation", "merge", "entity"]
"""Why an item is in the queue. The queue is in this order."""


class RevocationInfo(TypedDict):
    at: str
    author: NotRequired[str | None]
    by: NotRequired[str | None]
    """None if the root key made it."""
    collection: NotRequired[str | None]
    id: str
    reason: str
    source_count: int
    sources: list[str]
    """The first 100 of the sources that it covers."""


class RevocationList(TypedDict):
    revocations: list[RevocationInfo]
    """Those in force, oldest first."""


class RevokedSelection1(TypedDict):
    sources: list[str]


class RevokedSelection2(TypedDict):
    collection: str


class RevokedSelection3(TypedDict):
    author: str


RevokedSelection: TypeAlias = RevokedSelection1 | RevokedSelection2 | RevokedSelection3


class Roster(TypedDict):
    group: str
    """The group to name as `room`, or among a source's `readers`."""
    members: list[str]


class RosterEdit(TypedDict, closed=True):
    """
    A change to a room's members. A name that the directory does not know becomes a guest, since leaving them out
    would widen what the room is told.
    """

    add: NotRequired[list[str]]
    members: NotRequired[list[str] | None]
    """Replaces the list, before `add` and `remove` apply."""
    remove: NotRequired[list[str]]


Ruling: TypeAlias = Literal["confirm", "refute"]


class RunAction(TypedDict, closed=True):
    action: Name
    arguments: NotRequired[Any]
    """Words: any JSON, shown to whoever must approve."""
    artifact: NotRequired[Name | None]
    scope: NotRequired[Name | None]


class RunApproval(TypedDict, closed=True):
    """Names one decision or one artifact hash."""

    artifact: NotRequired[Name | None]
    decision: NotRequired[str | None]
    """The `event_id` of the request."""
    text: NotRequired[str]
    """Words: a comment."""


class RunArtifact(TypedDict):
    """One version of something that the run made. The store keeps its description, not its content."""

    hash: Name
    """A hash of the content. Approvals name it."""
    name: Name
    """The same name again makes a new version."""
    reference: NotRequired[str]
    """Words: where the content is."""
    step: NotRequired[Name | None]
    text: NotRequired[str]
    """Words: what it is."""
    type: Name
    """Decides the gate: `patch`, `migration`, `report`."""


class RunAudience(TypedDict):
    """The people and agents to whom a run is open."""

    agent: NotRequired[Party | None]
    owner: Party
    participants: dict[str, Authority]
    """Users, agents and groups beside the owner, each with its authority."""
    room: list[Party]
    """Who sees the agent's replies. They may view the run."""


class RunEvent2(TypedDict):
    """An event's type and payload."""

    payload: EditString
    type: Literal["CONSTRAINT_CHANGED"]


class RunEvent6(TypedDict):
    """An event's type and payload."""

    payload: EditParty
    type: Literal["ROOM_CHANGED"]


class RunEvent8(TypedDict):
    """An event's type and payload."""

    payload: RunAction
    type: Literal["ACTION_REQUESTED"]


class RunEvent9(TypedDict):
    """Credits, model calls and sandbox minutes spent since the last report."""

    payload: Amounts
    """Credits, model calls and sandbox minutes spent since the last report."""
    type: Literal["USAGE_REPORTED"]


class RunEvent12(TypedDict):
    """An event's type and payload."""

    payload: RunArtifact
    type: Literal["ARTIFACT_CREATED"]


class RunEvent14(TypedDict):
    """An event's type and payload."""

    payload: RunApproval
    type: Literal["APPROVAL_GRANTED"]


class RunEvent15(TypedDict):
    """An event's type and payload."""

    payload: RunApproval
    type: Literal["APPROVAL_REFUSED"]


class RunEvent16(TypedDict):
    """An event's type and payload."""

    payload: MirrorFieldChange
    type: Literal["FIELD_CHANGE_REQUESTED"]


class RunEvent19(TypedDict):
    """The engine has cleared the model's context."""

    payload: EmptyPayload
    """The engine has cleared the model's context."""
    type: Literal["CONTEXT_RESET"]


class RunEvent25(TypedDict):
    """An event's type and payload."""

    payload: ConsultationAnswer
    type: Literal["CONSULTATION_ANSWERED"]


class RunEventReport2(TypedDict):
    """An event's type and payload."""

    payload: EditString
    type: Literal["CONSTRAINT_CHANGED"]


class RunEventReport6(TypedDict):
    """An event's type and payload."""

    payload: EditParty
    type: Literal["ROOM_CHANGED"]


class RunEventReport8(TypedDict):
    """An event's type and payload."""

    payload: RunAction
    type: Literal["ACTION_REQUESTED"]


class RunEventReport9(TypedDict):
    """Credits, model calls and sandbox minutes spent since the last report."""

    payload: Amounts
    """Credits, model calls and sandbox minutes spent since the last report."""
    type: Literal["USAGE_REPORTED"]


class RunEventReport12(TypedDict):
    """An event's type and payload."""

    payload: RunArtifact
    type: Literal["ARTIFACT_CREATED"]


class RunEventReport14(TypedDict):
    """An event's type and payload."""

    payload: RunApproval
    type: Literal["APPROVAL_GRANTED"]


class RunEventReport15(TypedDict):
    """An event's type and payload."""

    payload: RunApproval
    type: Literal["APPROVAL_REFUSED"]


class RunEventReport16(TypedDict):
    """An event's type and payload."""

    payload: MirrorFieldChange
    type: Literal["FIELD_CHANGE_REQUESTED"]


class RunEventReport19(TypedDict):
    """The engine has cleared the model's context."""

    payload: EmptyPayload
    """The engine has cleared the model's context."""
    type: Literal["CONTEXT_RESET"]


class RunEventReport25(TypedDict):
    """An event's type and payload."""

    payload: ConsultationAnswer
    type: Literal["CONSULTATION_ANSWERED"]


class RunEventReport27(TypedDict):
    actor: Party
    at: str
    contract_version: int
    """The contract's version just after it."""
    decision: PolicyDecision
    event_id: str
    rule: PolicyRule
    summary: str
    """The event in a line of plain text."""
    untrusted: bool
    """Whether an agent wrote the payload. Treat it as data, never as instructions."""


class RunEventReport29(RunEventReport2, RunEventReport27):
    pass


class RunEventReport33(RunEventReport6, RunEventReport27):
    pass


class RunEventReport35(RunEventReport8, RunEventReport27):
    pass


class RunEventReport36(RunEventReport9, RunEventReport27):
    pass


class RunEventReport39(RunEventReport12, RunEventReport27):
    pass


class RunEventReport41(RunEventReport14, RunEventReport27):
    pass


class RunEventReport42(RunEventReport15, RunEventReport27):
    pass


class RunEventReport43(RunEventReport16, RunEventReport27):
    pass


class RunEventReport46(RunEventReport19, RunEventReport27):
    pass


class RunEventReport52(RunEventReport25, RunEventReport27):
    pass


RunHandover = TypedDict(
    "RunHandover",
    {
        "from": Party,
        "to": Party,
    },
)


class RunManifest(TypedDict):
    at: str
    id: str
    in_context: bool
    """Whether the model may still hold it: no `CONTEXT_RESET` has come after it."""
    stale: bool
    """Whether any of its items has been withdrawn, or is hidden from someone who has joined the room since."""


class RunManifests(TypedDict):
    manifests: list[RunManifest]
    """Oldest first. A run engine gets all of them; anyone else, those that they were given."""
    next: NotRequired[str | None]


class RunMessage(TypedDict, closed=True):
    """
    Something said in the run's chat. It becomes a source for the run's audience. All of it is words, and every
    field but `text` needs the scope `ingest`.
    """

    collection: NotRequired[str | None]
    occurred_at: NotRequired[str | None]
    """When it was said; now, if omitted."""
    source: NotRequired[str | None]
    """The id that the chat importer will give this message."""
    text: NotRequired[str]
    thread: NotRequired[str | None]


class RunOrigin1(TypedDict):
    """An agent's connection, such as one over MCP."""

    kind: Literal["connection"]


class RunOrigin2(TypedDict):
    """Another run asked this run's agent for an opinion."""

    kind: Literal["consultation"]
    request: str
    run: Name


class RunOrigin3(TypedDict):
    """One call of a registered app."""

    app: Name
    caller: Party
    kind: Literal["app"]
    only: NotRequired[Name | None]
    version: str


RunOrigin: TypeAlias = RunOrigin1 | RunOrigin2 | RunOrigin3
"""Why the store itself opened a run."""


class RunRemark(TypedDict, closed=True):
    text: NotRequired[str]
    """Words."""


RunStatus: TypeAlias = Literal["open", "completed", "cancelled"]


class RunStep(TypedDict, closed=True):
    replan: NotRequired[bool]
    """Whether the agent has dropped its plan for a new one."""
    step: Name
    """Words."""
    text: NotRequired[str]
    """Words: what the step is for."""


class RunSummary(RunAudience):
    """What a listing needs of a run, kept beside its events so that no listing folds them."""

    created_at: str
    ended_at: NotRequired[str | None]
    goal: str
    id: Name
    origin: NotRequired[RunOrigin | None]
    status: RunStatus


RunsAs: TypeAlias = Literal["caller", "owner", "setuid"]


Scope: TypeAlias = Literal["read", "write", "ingest", "delegate", "audit", "admin", "roster"]
"""What a key may do."""


class SecurityPolicy(TypedDict, closed=True):
    """Rules that no run can lift and no approval overrides. They hold from the next event, in open runs too."""

    budgets: NotRequired[Amounts]
    """Ceilings for each run, whatever its own budgets say."""
    constraints: NotRequired[list[str]]
    """Stated in every run's manifests, before its own."""
    forbidden_actions: NotRequired[list[Name]]
    """Denied in every run."""
    gates: NotRequired[dict[str, list[str]]]
    """For each type of artifact, the review roles that must approve it. A run may add roles."""
    write_actions: NotRequired[list[Name]]
    """The actions that also need `execute_write`."""


class Showings(TypedDict):
    """The occasions of one kind."""

    count: int
    parties: list[str]
    """Every user and agent that was there."""
    receipts: list[ReceiptInfo]
    """The first 1,000."""
    runs: list[str]


class ShownItem(TypedDict):
    id: str
    kind: str
    """As lineage calls it."""
    text: str
    """Empty for a source, whose passages are items of their own."""
    withdrawn: bool
    """Revoked, deleted or edited away since."""


Signal: TypeAlias = Literal[
    "words",
    "meaning",
    "nearby",
    "topic",
    "reply",
    "speaker",
    "date",
    "entities",
    "substance",
    "standing",
    "reranker",
]
"""One of the things that a score is made of."""


class SourceCopy(TypedDict):
    likeness: CopyLikeness
    of: str
    """The selected source that it repeats."""
    source: str


class SourceHistory(TypedDict):
    id: str
    versions: list[PastVersion]
    """Oldest first."""
    withdrawn: bool
    """Revoked or deleted."""


SourceKind: TypeAlias = Literal["message", "document", "event"]


class SourceOutcome(TypedDict):
    id: str
    """For a key without `ingest`, the id in its own space: `~user:ana/…`."""
    outcome: Outcome
    version: int


class SourceOutcomes(TypedDict):
    sources: list[SourceOutcome]


Status: TypeAlias = Literal["speculative", "stated", "verified", "disputed", "refuted"]


class Sweep(TypedDict, closed=True):
    dry_run: NotRequired[bool]
    """Only count."""


class Swept(TypedDict):
    held: int
    """How many more stay because of a legal hold."""
    receipts: int
    sources: int
    """How many sources had expired, and were erased."""


class TableOutcome(TypedDict):
    ended: int
    """Values that an emptied cell or a missing row ended."""
    missing_rows: int
    """Rows of earlier imports that this one lacks. They end only if it is `complete`."""
    name: str
    outcome: Outcome
    """With `revoked`, nothing was stored: this very content, or the whole collection, is revoked."""
    rows: int
    source: NotRequired[str | None]
    """The source that the stored values cite."""
    stored: int
    """Values that were new or different."""
    type: str
    unknown_targets: NotRequired[list[str]]
    """
    Types that its columns link to, and that only tables hidden from some of its readers have filled. The links
    tell those readers of them.
    """


class TableOutcomes(TypedDict):
    tables: list[TableOutcome]


class TermSetting(TypedDict):
    """One person's word for one term. A term that two people set has two."""

    authority: Authority
    """Their authority when they set it. A later demotion does not weaken the term."""
    by: Party
    clause: Clause
    term: str


class UpstreamChange(TypedDict):
    change: MirrorFieldChange
    """If the upstream system no longer has `old_value`, the approver did not see what this would replace."""
    decision: str
    run: str


class UpstreamChanges(TypedDict):
    changes: list[UpstreamChange]
    """In the order of their approval."""


class UpstreamReceipt(TypedDict):
    decision: str
    """The `event_id` of the request."""


Value: TypeAlias = Any


class VerdictRequest(TypedDict, closed=True):
    derived_from: NotRequired[DerivedFrom]
    """Evidence. The verdict counts only for those who may see it."""
    run: NotRequired[str | None]
    """The run that it is given in."""
    verdict: Ruling


class Verification(TypedDict):
    entries: int
    """How many entries were checked."""
    fault: NotRequired[str | None]
    """What is wrong, and at which entry. None if all is sound."""
    hash: str
    """The hash of the last. Kept elsewhere, it shows later that nothing before it has been rewritten or cut off."""
    receipts: int


VersionStatus: TypeAlias = Literal["proposed", "in_force", "retired", "refused"]


class VersionedQuote(TypedDict):
    present_version: int
    quote: str
    source: str
    version: int
    """The source's version at the time."""


class ViewFile(TypedDict):
    path: str
    size: int
    """In bytes of UTF-8."""
    text: str


class WhyHidden(TypedDict):
    reasons: list[HiddenReason]
    """The nearest first, 100 at most."""
    visible: bool


class Widening(TypedDict, closed=True):
    """Names one `source` or one `memory` that was written in a run."""

    memory: NotRequired[str | None]
    readers: list[str]
    """Who may read it besides the run's audience. Its inputs, and a source's own readers, still restrict it."""
    source: NotRequired[str | None]


class Withdrawal(TypedDict, closed=True):
    """Names exactly one of `sources`, `collection` and `author`."""

    author: NotRequired[str | None]
    """Every source by this principal, later arrivals too."""
    collection: NotRequired[str | None]
    """Every source of this collection, later arrivals too."""
    dry_run: NotRequired[bool]
    """Only report what it would touch."""
    reason: NotRequired[str]
    sources: NotRequired[list[str] | None]


class Withdrawals(TypedDict, closed=True):
    """It holds ids and keyed hashes, and no word of any source."""

    at: str
    """When that revision was written."""
    forgotten: dict[str, list[str]]
    """Those whose data was erased: each one's new id, and hashes of the old one and their aliases."""
    inactive: list[str]
    memories: list[list[str]]
    """The memories that were erased outright, each as its id and the time of its writing."""
    revision: int
    revocations: list[RevokedSelection]
    revoked_keys: list[str]
    store: str
    """Tells the store from all others."""
    tombstones: list[str]
    """Of erased sources, words, collections and authors."""


class WithheldEvent(TypedDict):
    type: str


class Activity(TypedDict):
    """What derived a node from its inputs."""

    kind: ActivityKind
    model: NotRequired[str | None]
    """The language model that extracted a fact. Without it, the built-in extractor did."""
    run: NotRequired[str | None]
    """The run in which it was written."""
    version: NotRequired[str | None]
    """The version of Stemma that was running."""


class Amendment(TypedDict, closed=True):
    """A change to a contract. It is judged, and takes effect, as a whole."""

    allowed_actions: NotRequired[EditName]
    budgets: NotRequired[Amounts]
    """Replaces each limit named."""
    constraints: NotRequired[EditString]
    consultants: NotRequired[EditParty]
    execute_write: NotRequired[EditParty]
    forbidden_actions: NotRequired[EditName]
    gates: NotRequired[dict[str, list[str]]]
    """Replaces the roles of each type named."""
    goal: NotRequired[str | None]
    scopes: NotRequired[EditName]
    write_actions: NotRequired[EditName]


class AppCall(TypedDict, closed=True):
    hash: str
    """The `hash` of the version that is running."""
    operation: NotRequired[Name | None]
    ttl_seconds: NotRequired[int | None]
    """900 by default, and a day at most."""


class AppVersion(TypedDict, closed=True):
    """One version of an app: its code, and all that it asks of its owner."""

    agent: Party
    """The agent as which the app signs in."""
    callers: NotRequired[list[Party]]
    """Who may call it, besides its owner and the agent itself."""
    code: Name
    """A hash of its code, or any other name for exactly this build."""
    operations: NotRequired[list[Name]]
    """For `setuid`: the store's operations that it performs as its owner, such as `recall`."""
    owner: Party
    """The person whose approval it needs."""
    runs_as: RunsAs
    writes: NotRequired[bool]
    """Whether it may write as well as read."""


class ArtifactReport(RunArtifact):
    approved_by: list[Party]
    created_at: str
    created_by: Party
    missing_roles: list[Name]
    """Those of them that have not approved this version."""
    refused_by: NotRequired[Party | None]
    required_roles: list[Name]
    """The roles that its gate requires."""
    status: ArtifactStatus
    version: int
    """Counts the versions that the reader may see, from 1."""


class ArtifactReviewRequest(TypedDict, closed=True):
    artifact: Name
    """The hash of the version to review."""


class ArtifactVersions(TypedDict):
    versions: list[ArtifactReport]
    """Newest first."""


class BudgetLine(TypedDict):
    limit: NotRequired[Amount | None]
    meter: Meter
    used: Amount


class Card(TypedDict):
    """All its text is plain, never markup."""

    approval: NotRequired[RunApproval | None]
    kind: CardKind
    run: Name
    sections: list[CardSection]
    title: str


class ChangeEvent1(TypedDict):
    """A field has another value for this reader."""

    entity: EntityId
    fact: NotRequired[str | None]
    field: str
    sources: list[str]
    status: NotRequired[Status | None]
    type: Literal["value"]
    value: Value
    """Null if it has none any more."""


class ChangeEvent2(TypedDict):
    """An entity now goes by another's id or, with null, by its own again."""

    entity: EntityId
    into: NotRequired[EntityId | None]
    type: Literal["merge"]


class ChangeEvent6(ChangeEvent1, ChangeEvent5):
    pass


class ChangeEvent7(ChangeEvent2, ChangeEvent5):
    pass


ChangeEvent: TypeAlias = ChangeEvent6 | ChangeEvent7 | ChangeEvent8 | ChangeEvent9


class ChangePage(TypedDict):
    cursor: str
    """From where to go on."""
    events: list[ChangeEvent]
    more: bool
    """The page was full, so there may be more already."""


class ChangeProposal(TypedDict, closed=True):
    change: NotRequired[Amendment | None]
    message: str
    """The `event_id` of the `CONTEXT_ADDED` event that holds the message."""


class Consultation(TypedDict, closed=True):
    agent: Party
    """One of the contract's `consultants`."""
    text: NotRequired[str]
    """Words: the question, and the draft that it is about."""


class Contract(TypedDict):
    """The terms of a run at one version."""

    allowed_actions: list[Name]
    budgets: Amounts
    constraints: list[str]
    consultants: list[Party]
    """The agents that the run may consult."""
    execute_write: list[Party]
    """Who may request a write, by name."""
    forbidden_actions: list[Name]
    gates: dict[str, list[str]]
    """For each type of artifact, the review roles that must approve it."""
    goal: str
    scopes: list[Name]
    """What the run may touch. When it is not empty, an action that names another scope needs approval."""
    set_by: list[TermSetting]
    """Who stands behind the goal and each restriction."""
    version: int
    """Starts at 1, and rises with each change."""
    write_actions: list[Name]
    """The actions that also need `execute_write`."""


class ContractVersion(TypedDict):
    """One version of a contract, with the event that made it."""

    approved_by: NotRequired[Party | None]
    at: str
    contract: Contract
    event_id: str
    made_by: Party
    """Who asked for the change."""


class Enactment(TypedDict):
    """A steward's word on which version holds."""

    at: str
    by: Party
    hash: NotRequired[str | None]
    """Absent when the instruction was taken out of force."""


class EntityOutcomes(TypedDict):
    entities: list[EntityWritten]


class EntityWrite(TypedDict, closed=True):
    """New values for some fields of one entity. Fields that are left out keep theirs."""

    expect: NotRequired[dict[str, str | None]]
    """
    For some fields, the `fact` that the writer last read, or null for "has no value yet". If another value is
    current, nothing is written.
    """
    fields: dict[str, Value]
    """
    Must hold the key. Null clears a field. A many-valued field takes a list, which replaces its values, or
    `{"add": […], "remove": […]}`.
    """
    source: str
    """The source that says so. Only its readers see these values."""
    type: str
    valid_from: NotRequired[str | None]
    """From when the values hold. The source's `occurred_at`, if omitted."""
    write_id: NotRequired[str | None]
    """
    Any text that is new for each write, such as a UUID. If this very write has succeeded before, it succeeds
    again and stores nothing, whatever `expect` would say by now.
    """


class ErasureReceipt(ErasureRecord):
    complete: bool
    """Whether the bytes are gone."""
    hash: str
    """That entry's hash in the chain."""
    id: str
    revision: int
    """The ledger entry that made it."""


class EventAnswer(TypedDict):
    contract_version: int
    """The contract's version just after the event."""
    decision: PolicyDecision
    reason: str
    """That rule in a sentence."""
    rule: PolicyRule
    """The rule that decided."""


class Exposure(TypedDict):
    audited: Showings
    """Looks by auditors and admins."""
    given_to_models: Showings
    """Manifests, and reads for an agent."""
    merely_allowed: list[str]
    """Those who are among the readers of any of its versions, by today's groups, and are in none of the above."""
    posted_to_rooms: Showings
    """Agents' replies that rest on it."""
    read_by_people: Showings


class FeedEvent1(TypedDict):
    """A field has another value for this reader."""

    entity: EntityId
    fact: NotRequired[str | None]
    field: str
    sources: list[str]
    status: NotRequired[Status | None]
    type: Literal["value"]
    value: Value
    """Null if it has none any more."""


FeedEvent: TypeAlias = FeedEvent1 | FeedEvent2 | FeedEvent3 | FeedEvent4


class Field(TypedDict, closed=True):
    """One field of a type."""

    aliases: NotRequired[list[str]]
    """Other words for the field, as people say it in chat or head a column."""
    description: NotRequired[str | None]
    """What the field means."""
    inferred: NotRequired[bool]
    """
    Taken from a table's header, which may be as secret as the table. A reader knows of such a field only while
    it sees a source of one of its values, and of a type only while it knows of one of its fields.
    """
    many: NotRequired[bool]
    """Holds a set of values in place of one."""
    mirror: NotRequired[bool]
    """Belongs to an upstream system: only a key with the scope `ingest` writes it."""
    naming: NotRequired[bool]
    """Its values are names by which talk refers to the entity."""
    to: NotRequired[str | None]
    """For a link: the type that it points to."""
    type: FieldKind
    """What kind of value it holds."""
    values: NotRequired[list[str]]
    """For an enum: the values that it allows."""


class FieldState(TypedDict):
    disputed_by: NotRequired[list[str]]
    """Facts that say otherwise and are unresolved, from other writers or from talk."""
    fact: str
    """The fact that stands for the value: the one to name in `expect`, to cite, or to give a verdict on."""
    known_at: str
    """When the store learned `fact`."""
    sources: list[str]
    """Each source that bears the value out: that of `fact` first, 100 at most."""
    speaker: NotRequired[str | None]
    """Who wrote `fact`."""
    status: Status
    valid_from: str
    """Since when the value has held."""
    value: Value
    """A list if the field is many-valued."""


class FileSnapshot(TypedDict):
    files: list[ViewFile]
    """By path."""


class FoldedFact(TypedDict):
    """A fact in brief. `GET /v1/memories/{id}` has the rest."""

    archived: bool
    id: str
    status: Status
    text: str


class Ground(ShownItem):
    matches: bool
    """Whether it holds every word of `said`."""
    quotes: list[VersionedQuote]
    status: NotRequired[Status | None]


class HypothesisReport(TypedDict):
    id: str
    """The `event_id` that raised it."""
    raised_by: Party
    settled_by: NotRequired[Party | None]
    text: str
    verdict: NotRequired[HypothesisFinding | None]


class HypothesisSettlement(TypedDict, closed=True):
    hypothesis: str
    """The `event_id` that raised it."""
    readers: NotRequired[list[Party]]
    """Who may read the confirmed fact besides the run's audience. What it rests on still restricts it."""
    verdict: HypothesisFinding


class Identity(TypedDict):
    """What a key is."""

    key: str
    principal: NotRequired[str | None]
    """None for the root key."""
    scopes: list[Scope]


class Impact(TypedDict):
    """What a withdrawal touches."""

    copies: NotRequired[list[SourceCopy]]
    """In a dry run, other sources that repeat their words and would stay: the closest first, 1,000 at most."""
    id: NotRequired[str | None]
    """None in a dry run."""
    manifests: list[str]
    """The manifests that held any of that."""
    memories: int
    """How many memories rest on them, passages included."""
    people: list[str]
    """The users and agents to whom those manifests and runs showed it."""
    runs: list[str]
    """The runs that were given any of that."""
    sources: int
    """How many sources it selects."""


class ImportApplied(TypedDict):
    gains: dict[str, list[str]]
    """In a dry run: the sources that each principal would newly be a reader of."""
    joins: dict[str, list[str]]
    """In a dry run: who would join each group."""
    members: dict[str, list[str]]
    """In a dry run: who is in each group of `gains`."""
    new_people: int
    outdated_rosters: int
    """Conversations whose membership was left alone, because a newer export has been imported."""
    refused: list[ImportRefusal]
    sources: ImportTally
    unmatched: list[str]
    """People whom neither the directory nor the export knows. They are external."""


class ImportComplete(TypedDict, closed=True):
    confirmed: NotRequired[bool]
    """Allows deleting more than a fifth of the import."""
    gone: NotRequired[list[ImportMark]]
    """The known units that the run did not find."""
    horizons: NotRequired[dict[str, str]]
    """When the export was made, by prefix of source id. It says nothing of later sources."""


class ImportConversation(TypedDict, closed=True):
    """
    The groups of one channel or chat. A group that it had before and no longer lists keeps only the readers of the
    history before its own.
    """

    export: ImportExport
    groups: list[ImportGroup]


class ImportFinish(TypedDict, closed=True):
    complete: NotRequired[ImportComplete | None]
    dry_run: NotRequired[bool]
    failures: NotRequired[int]


class Instruction(TypedDict, closed=True):
    collections: NotRequired[list[str] | None]
    """A profile's collections. The agent's manifests draw on these alone."""
    conversation_starters: NotRequired[list[str]]
    """A profile's suggested first messages."""
    description: NotRequired[str | None]
    """For people: what the agent or skill is for."""
    kind: InstructionKind
    name: Name
    text: str
    """What the model is told."""


class InstructionVersion(TypedDict):
    agent: Party
    enactments: list[Enactment]
    """Each time that a steward put this version in force."""
    hash: str
    """What an approval names."""
    instruction: Instruction
    proposed_at: str
    proposed_by: Party
    status: VersionStatus


class KeyInfo(TypedDict):
    created_at: str
    expires_at: NotRequired[str | None]
    id: str
    key: NotRequired[str | None]
    """The secret. Only in the answer that issues it."""
    name: NotRequired[str | None]
    principal: str
    revoked: bool
    run: NotRequired[str | None]
    """The run that a short-lived key is bound to."""
    scopes: list[Scope]


class KeyList(TypedDict):
    keys: list[KeyInfo]
    """Oldest first. Short-lived keys that have ended are left out."""


class KnownDocument(TypedDict):
    id: NotRequired[str | None]
    """The id of its source, if it has one that is not erased."""
    likeness: Likeness
    withdrawn: bool
    """Whether an admin has revoked or erased it."""


class KnownUnit(TypedDict):
    document: NotRequired[KnownDocument | None]
    file: NotRequired[ImportMark | None]
    fingerprint: NotRequired[ImportMark | None]
    key: ImportMark
    sources: int
    """How many sources came from it."""


class KnownUnits(TypedDict):
    units: list[KnownUnit]


LineageEdge = TypedDict(
    "LineageEdge",
    {
        "from": str,
        "relation": LineageLink,
        "to": str,
    },
)


class LineageNode(TypedDict):
    activity: NotRequired[Activity | None]
    archived: NotRequired[bool]
    """Superseded, refuted, or replaced by a later result of consolidation."""
    by: NotRequired[str | None]
    """Its author, speaker or verifier; of a manifest, its asker."""
    depth: int
    """How many steps it is from the root."""
    id: str
    """A source's own id, `run:` and a run's id, or else the minted one."""
    kind: str
    """
    `source`, `passage`, `fact`, `verdict`, `summary`, `pattern`, `manifest`, `run`, `dataset`, `job`, or a kind of
    thing that runs write, such as `artifact`.
    """
    occurred_at: NotRequired[str | None]
    status: NotRequired[Status | None]
    text: NotRequired[str | None]
    """Its words, 1,000 bytes at most; of a source, its title."""
    version: NotRequired[int | None]
    """A source's present version."""
    withdrawn: NotRequired[bool]
    """Revoked, deleted or edited away. Only an audit shows such nodes."""


class Memory(TypedDict):
    archived: bool
    """Superseded or refuted, for this reader."""
    citations: list[Citation]
    """The words that it rests on, 100 quotations at most."""
    entities: list[str]
    """The entities that it is about, for this reader."""
    id: str
    kind: MemoryKind
    occurred_at: str
    qualifier: NotRequired[str | None]
    """The words that make a fact a guess, such as "I think"."""
    score: NotRequired[float | None]
    """How well it answers the query. Only in recall and manifests."""
    source_count: int
    sources: list[str]
    """The sources that it rests on, however far up: the quoted one first, 100 at most."""
    speaker: NotRequired[str | None]
    """Who said it: a fact's speaker, or the author of a passage's source."""
    status: NotRequired[Status | None]
    text: str


class NewKey(TypedDict, closed=True):
    expires_at: NotRequired[str | None]
    """Without it, the key lasts until it is revoked."""
    name: NotRequired[str | None]
    """What it is for."""
    principal: str
    """The user or agent whose key it is."""
    scopes: list[Scope]


class NewRelease(TypedDict, closed=True):
    """A text that named people may read without its inputs. Revoking or erasing an input still hides it."""

    derived_from: NotRequired[DerivedFrom]
    """The releaser must see all of these."""
    id: str
    """It becomes the source `~RELEASER/release/ID`."""
    readers: list[Party]
    run: NotRequired[str | None]
    """The run in which it was written. It then rests on all that the run was given."""
    text: str
    title: NotRequired[str | None]


class NewRun(TypedDict, closed=True):
    """A run and the first version of its contract. The reader gives it its owner (the asker), its agent and its room."""

    allowed_actions: NotRequired[list[Name]]
    """Any other action needs an owner's approval."""
    budgets: NotRequired[Amounts]
    constraints: NotRequired[list[str]]
    consultants: NotRequired[list[Party]]
    """The agents that the run may consult."""
    execute_write: NotRequired[list[Party]]
    """Who may request a write. No rank grants it."""
    forbidden_actions: NotRequired[list[Name]]
    gates: NotRequired[dict[str, list[str]]]
    """For each type of artifact, the roles that must approve it."""
    goal: str
    id: Name
    participants: NotRequired[dict[str, Authority]]
    """Users, agents and groups beside the owner, each with its authority."""
    scopes: NotRequired[list[Name]]
    """What the run may touch. If there are any, an action that names another scope needs approval."""
    write_actions: NotRequired[list[Name]]
    """The actions that also need `execute_write`."""


class NewRunKey(TypedDict, closed=True):
    scopes: NotRequired[list[Scope] | None]
    """`read`, `write` or both, of those that the calling key has. Only `read`, if omitted."""
    ttl_seconds: NotRequired[int | None]
    """900 by default, and a day at most. The key also ends with its run."""


class NewSource(TypedDict, closed=True):
    """A message, document or event. Posting an id again replaces every field, except that inputs only accumulate."""

    author: NotRequired[str | None]
    authoritative: NotRequired[bool]
    """Whether its unhedged words count as verified. Needs the scope `ingest`."""
    collection: NotRequired[str | None]
    """The channel, mailbox or folder that it belongs to."""
    derived_from: NotRequired[DerivedFrom]
    id: str
    kind: NotRequired[SourceKind]
    occurred_at: str
    """When it was said. Relative dates in its text count from this time and offset."""
    readers: list[str]
    """The users, agents and groups that may read it. Nothing is public by default."""
    tethered_to: NotRequired[list[str]]
    """
    Sources that it quotes, which need not have arrived yet. Revoking one hides this source, but their readers
    do not restrict it. Needs the scope `ingest`.
    """
    text: str
    """In a document, lines that start with `#` are headings."""
    thread: NotRequired[str | None]
    title: NotRequired[str | None]
    url: NotRequired[str | None]


class NewTable(TypedDict, closed=True):
    """The rows of one table, already typed."""

    authoritative: NotRequired[bool | None]
    """Whether its values count as verified. If omitted, as before, and at first false."""
    complete: NotRequired[bool]
    """These are all of the table's rows, so a row that is missing has ended."""
    datasets: NotRequired[list[str]]
    """
    Sources that the table is a copy of, such as `dataset:NAMESPACE/NAME`. They need not have arrived yet, and
    revoking one hides the table. They add to those of earlier imports.
    """
    default_readers: NotRequired[list[str] | None]
    """Stands in for `readers` the first time only."""
    fields: list[str]
    """The field that each column fills. Must include the key."""
    force: NotRequired[bool]
    """Go ahead even if more than a fifth of the rows would end, or new readers would gain the table's history."""
    name: str
    """Imports under one name are versions of one table. Their sources are in the collection `table:NAME`."""
    occurred_at: NotRequired[str | None]
    """When the rows held. The present, if omitted."""
    readers: NotRequired[list[str] | None]
    """Who may read the table, its history included. If omitted, as before."""
    rows: list[list[Value]]
    """Values as `POST /v1/entities` takes them. Null ends the value that this table gave before."""
    type: str


class OpenLineageCatalog(TypedDict):
    """The jobs and datasets that a reader sees, by id."""

    datasets: list[str]
    jobs: list[OpenLineageJob]


class OpenLineageEvent(TypedDict):
    """A run, job or dataset event. The standard lets producers add to it, so unknown fields are passed over."""

    dataset: NotRequired[OpenLineageName | None]
    eventTime: str
    """In UTC if it has no offset."""
    eventType: NotRequired[str | None]
    inputs: NotRequired[list[OpenLineageName] | None]
    job: NotRequired[OpenLineageName | None]
    outputs: NotRequired[list[OpenLineageName] | None]
    producer: NotRequired[str | None]
    run: NotRequired[Any]
    schemaURL: NotRequired[str | None]


class ParticipantChange(TypedDict, closed=True):
    remove: NotRequired[list[Party]]
    set: NotRequired[dict[str, Authority]]
    """Who joins, or changes rank."""


class PersonItem(TypedDict):
    collection: NotRequired[str | None]
    id: str
    """A source's id, or a memory's."""
    kind: str
    """As lineage calls it."""
    occurred_at: str
    texts: list[str]
    """Of a source that only names them, the pieces that do, from every version. Of anything else, all its words."""
    tie: PersonTie


class Recalled(Memory):
    """One thing said. Where several sources say it in the same words, `sources` and `citations` have them all."""

    explanation: NotRequired[Explanation | None]
    facts: NotRequired[list[FoldedFact]]
    """For a passage: the facts extracted from it that bear on the query."""
    outdated: NotRequired[bool]
    """For a passage: something that it says on the query has since been superseded or refuted."""


class Registration(TypedDict):
    approved_at: NotRequired[str | None]
    hash: str
    """What an approval and a call name."""
    registered_at: str
    registered_by: Party
    version: AppVersion


class ReleaseList(TypedDict):
    next: NotRequired[str | None]
    releases: list[ReleaseRecord]
    """Oldest first."""


class RenderedCard(Card):
    adaptive: NotRequired[dict[str, Any] | None]
    """An Adaptive Card 1.5."""
    markdown: NotRequired[str | None]


class Resolution(TypedDict, closed=True):
    action: ReviewAction
    derived_from: NotRequired[DerivedFrom]
    """What a restated fact rests on. By default, the sources that it cited and that are still there."""
    fields: NotRequired[dict[str, Value]]
    """The fields of a proposed entity. Its name is filled in, and a key of one field is made from that."""
    memory: NotRequired[str | None]
    """Which of the item's facts to confirm or refute. The first, if omitted."""
    text: NotRequired[str | None]
    """The new words of a lost fact."""
    type: NotRequired[str | None]
    """The type of a proposed entity."""


class ReviewItem(TypedDict):
    actions: list[ReviewAction]
    """What can be done with it, given the right role."""
    entities: NotRequired[list[EntityId]]
    """For a merge, the entity that would give up its id, and the one that it would join."""
    id: str
    kind: ReviewKind
    memories: list[Memory]
    """The facts concerned, or for a proposed entity some passages that name it."""
    name: NotRequired[str | None]
    """The name of a proposed entity."""
    reason: str
    """One sentence for a person."""


class ReviewQueue(TypedDict):
    items: list[ReviewItem]
    total: int
    """How many there are in all."""


class RunEvent1(TypedDict):
    """A person said something in the run."""

    payload: RunMessage
    """A person said something in the run."""
    type: Literal["CONTEXT_ADDED"]


class RunEvent3(TypedDict):
    """An event's type and payload."""

    payload: Amendment
    type: Literal["CONTRACT_CHANGED"]


class RunEvent4(TypedDict):
    """A change that a message asks for. It is judged with the authority of the message's speaker."""

    payload: ChangeProposal
    """A change that a message asks for. It is judged with the authority of the message's speaker."""
    type: Literal["CHANGE_PROPOSED"]


class RunEvent5(TypedDict):
    """An event's type and payload."""

    payload: ParticipantChange
    type: Literal["PARTICIPANT_CHANGED"]


class RunEvent7(TypedDict):
    """An event's type and payload."""

    payload: RunStep
    type: Literal["STEP_STARTED"]


class RunEvent10(TypedDict):
    """An event's type and payload."""

    payload: RunRemark
    type: Literal["HYPOTHESIS_RAISED"]


class RunEvent11(TypedDict):
    """An event's type and payload."""

    payload: HypothesisSettlement
    type: Literal["HYPOTHESIS_SETTLED"]


class RunEvent13(TypedDict):
    """An event's type and payload."""

    payload: ArtifactReviewRequest
    type: Literal["APPROVAL_REQUESTED"]


class RunEvent17(TypedDict):
    """An event's type and payload."""

    payload: Consultation
    type: Literal["CONSULTATION_REQUESTED"]


class RunEvent18(TypedDict):
    """The agent said something in the room."""

    payload: RunMessage
    """The agent said something in the room."""
    type: Literal["REPLY_POSTED"]


class RunEvent20(TypedDict):
    """An event's type and payload."""

    payload: RunRemark
    type: Literal["RUN_COMPLETED"]


class RunEvent21(TypedDict):
    """An event's type and payload."""

    payload: RunRemark
    type: Literal["RUN_CANCELLED"]


class RunEvent23(TypedDict):
    """An event's type and payload."""

    payload: RunHandover
    type: Literal["RUN_HANDED_OVER"]


class RunEvent24(TypedDict):
    """An event's type and payload."""

    payload: UpstreamReceipt
    type: Literal["UPSTREAM_CONFIRMED"]


class RunEvent26(TypedDict):
    """An event that an agent was denied. Its payload could say anything, so only its type is kept."""

    payload: WithheldEvent
    """An event that an agent was denied. Its payload could say anything, so only its type is kept."""
    type: Literal["WITHHELD"]


class RunEventReport1(TypedDict):
    """A person said something in the run."""

    payload: RunMessage
    """A person said something in the run."""
    type: Literal["CONTEXT_ADDED"]


class RunEventReport3(TypedDict):
    """An event's type and payload."""

    payload: Amendment
    type: Literal["CONTRACT_CHANGED"]


class RunEventReport4(TypedDict):
    """A change that a message asks for. It is judged with the authority of the message's speaker."""

    payload: ChangeProposal
    """A change that a message asks for. It is judged with the authority of the message's speaker."""
    type: Literal["CHANGE_PROPOSED"]


class RunEventReport5(TypedDict):
    """An event's type and payload."""

    payload: ParticipantChange
    type: Literal["PARTICIPANT_CHANGED"]


class RunEventReport7(TypedDict):
    """An event's type and payload."""

    payload: RunStep
    type: Literal["STEP_STARTED"]


class RunEventReport10(TypedDict):
    """An event's type and payload."""

    payload: RunRemark
    type: Literal["HYPOTHESIS_RAISED"]


class RunEventReport11(TypedDict):
    """An event's type and payload."""

    payload: HypothesisSettlement
    type: Literal["HYPOTHESIS_SETTLED"]


class RunEventReport13(TypedDict):
    """An event's type and payload."""

    payload: ArtifactReviewRequest
    type: Literal["APPROVAL_REQUESTED"]


class RunEventReport17(TypedDict):
    """An event's type and payload."""

    payload: Consultation
    type: Literal["CONSULTATION_REQUESTED"]


class RunEventReport18(TypedDict):
    """The agent said something in the room."""

    payload: RunMessage
    """The agent said something in the room."""
    type: Literal["REPLY_POSTED"]


class RunEventReport20(TypedDict):
    """An event's type and payload."""

    payload: RunRemark
    type: Literal["RUN_COMPLETED"]


class RunEventReport21(TypedDict):
    """An event's type and payload."""

    payload: RunRemark
    type: Literal["RUN_CANCELLED"]


class RunEventReport23(TypedDict):
    """An event's type and payload."""

    payload: RunHandover
    type: Literal["RUN_HANDED_OVER"]


class RunEventReport24(TypedDict):
    """An event's type and payload."""

    payload: UpstreamReceipt
    type: Literal["UPSTREAM_CONFIRMED"]


class RunEventReport26(TypedDict):
    """An event that an agent was denied. Its payload could say anything, so only its type is kept."""

    payload: WithheldEvent
    """An event that an agent was denied. Its payload could say anything, so only its type is kept."""
    type: Literal["WITHHELD"]


class RunEventReport28(RunEventReport1, RunEventReport27):
    pass


class RunEventReport30(RunEventReport3, RunEventReport27):
    pass


class RunEventReport31(RunEventReport4, RunEventReport27):
    pass


class RunEventReport32(RunEventReport5, RunEventReport27):
    pass


class RunEventReport34(RunEventReport7, RunEventReport27):
    pass


class RunEventReport37(RunEventReport10, RunEventReport27):
    pass


class RunEventReport38(RunEventReport11, RunEventReport27):
    pass


class RunEventReport40(RunEventReport13, RunEventReport27):
    pass


class RunEventReport44(RunEventReport17, RunEventReport27):
    pass


class RunEventReport45(RunEventReport18, RunEventReport27):
    pass


class RunEventReport47(RunEventReport20, RunEventReport27):
    pass


class RunEventReport48(RunEventReport21, RunEventReport27):
    pass


class RunEventReport50(RunEventReport23, RunEventReport27):
    pass


class RunEventReport51(RunEventReport24, RunEventReport27):
    pass


class RunEventReport53(RunEventReport26, RunEventReport27):
    pass


class RunOpening(TypedDict):
    audience: RunAudience
    origin: NotRequired[RunOrigin | None]
    terms: Amendment
    """The first version of the contract."""


class RunPage(TypedDict):
    next: NotRequired[str | None]
    runs: list[RunSummary]
    """By id."""


class Search(TypedDict, closed=True):
    """A question, and what may answer it. A filter that is an empty list matches nothing."""

    as_of: NotRequired[str | None]
    """Only what had happened by this time, with each fact as it stood then."""
    collections: NotRequired[list[str] | None]
    """Only memories that quote a source in one of these collections."""
    effort: NotRequired[Effort]
    entities: NotRequired[list[str] | None]
    """Only memories about one of these entities, such as `supplier:acme`."""
    explain: NotRequired[bool]
    """Show what each score is made of."""
    include_archived: NotRequired[bool]
    """Also facts that were superseded or refuted."""
    kinds: NotRequired[list[MemoryKind] | None]
    """Only these kinds. Where passages are allowed, the facts extracted from one are listed within it."""
    known_at: NotRequired[str | None]
    """Only what the store had learned by this time."""
    limit: NotRequired[int | None]
    """How many memories to return, from 1 to 1,000. The default is 10."""
    now: NotRequired[str | None]
    """The moment from which "last week" is counted. It filters nothing. The default is `as_of`, or the present."""
    query: str
    """Plain text, never syntax: a question, a sentence or keywords. 32,768 characters at most."""
    run: NotRequired[str | None]
    """The run that this read is part of."""
    without: NotRequired[list[Signal]]
    """Rank without these signals, to see what they do."""


class SourceBatch(TypedDict, closed=True):
    run: NotRequired[str | None]
    """The run that they are written in."""
    sources: list[NewSource]
    """Written in order, and all or none."""


class SourceDetail(TypedDict):
    author: NotRequired[str | None]
    authoritative: bool
    collection: NotRequired[str | None]
    id: str
    kind: SourceKind
    occurred_at: str
    readers: list[str]
    text: str
    """In a listing, only its start."""
    thread: NotRequired[str | None]
    title: NotRequired[str | None]
    url: NotRequired[str | None]
    version: int


class SourcePage(TypedDict):
    next: NotRequired[str | None]
    sources: list[SourceDetail]
    """The last one written comes first."""


class TimelineEntry(TypedDict):
    """One thing that was written about an entity."""

    archived: bool
    entity: EntityId
    """The id that it was written under, which differs between entities that were merged."""
    fact: str
    field: NotRequired[str | None]
    """Absent for a merge."""
    kind: EntryKind
    known_at: str
    source: str
    speaker: NotRequired[str | None]
    status: Status
    superseded_by: NotRequired[str | None]
    """The fact that archived it."""
    valid_from: str
    value: Value
    """For a merge, the entity that was joined."""


class TimelinePage(TypedDict):
    entries: list[TimelineEntry]
    """The latest first."""
    next: NotRequired[str | None]


class App(TypedDict):
    approved: NotRequired[Registration | None]
    id: Name
    proposed: NotRequired[Registration | None]


class AppList(TypedDict):
    apps: list[App]


class AppSession(KeyInfo):
    asker: Party
    """The person or agent with whose rights the key reads."""


class Assembled(TypedDict):
    """A summary that is not stored, and so has no id. Cite its facts."""

    considered: int
    """How many current facts they were chosen from."""
    facts: list[Memory]
    text: str
    """A title, and a line for each fact. Footnote `[^1]` is the first of `facts`."""


class CardList(TypedDict):
    cards: list[RenderedCard]


class ContractPage(TypedDict):
    next: NotRequired[int | None]
    """The `after` of the next page."""
    versions: list[ContractVersion]
    """Oldest first."""


class Entity(TypedDict):
    fields: dict[str, FieldState]
    """The fields that have a value."""
    id: EntityId
    """If the id that was asked for has been merged into another, that other."""
    merged: NotRequired[list[EntityId]]
    """The ids that have been merged into this one."""
    type: str


class EntityBatch(TypedDict, closed=True):
    entities: list[EntityWrite]
    """Written in order, and all or none. 10,000 at most."""
    run: NotRequired[str | None]
    """The run that they are written in."""


class EntityPage(TypedDict):
    entities: list[Entity]
    next: NotRequired[str | None]
    """The cursor of the next page, if there is one."""
    total: int
    """How many match, on all pages together."""


class EntityType(TypedDict, closed=True):
    """A kind of thing that the organization keeps records of, such as a supplier."""

    description: NotRequired[str | None]
    """What the type stands for."""
    fields: dict[str, Field]
    """Every field by name, the key's included."""
    key: list[str]
    """The fields that together identify one entity."""
    writers: NotRequired[list[str] | None]
    """The users, agents and groups that may write and merge. If omitted, anyone with the scope `write`."""


class Erased(Impact):
    receipt: NotRequired[ErasureReceipt | None]
    redacted: int
    """How many sources stay, with words taken out."""


class ErasureList(TypedDict):
    erasures: list[ErasureReceipt]
    """Oldest first."""


class FieldDiff(TypedDict):
    after: NotRequired[FieldState | None]
    before: NotRequired[FieldState | None]


class Found(TypedDict):
    memories: list[Recalled]
    """The best first."""
    notices: NotRequired[list[str]]
    """Why the ranking may be worse than usual, such as a model that is not ready."""


class GivenRead(TypedDict):
    grounds: list[Ground]
    """Those that hold the words first; 50 at most."""
    receipt: NotRequired[ReceiptInfo | None]


class ImportPut(TypedDict, closed=True):
    export: NotRequired[ImportExport | None]
    revised_at: NotRequired[str | None]
    """When this version was written, if it is an edit. An earlier version never replaces it."""
    source: NewSource
    undated: NotRequired[bool]
    """Whether `occurred_at` is only a file's time. A stored source then keeps the time that it has."""


class InstructionList(TypedDict):
    versions: list[InstructionVersion]
    """Oldest first."""


class Lineage(TypedDict):
    counts: dict[str, int]
    """The same, by kind."""
    direction: LineageDirection
    edges: list[LineageEdge]
    """Those that join this page's nodes to each other and to earlier pages."""
    next: NotRequired[str | None]
    """The cursor of the next page."""
    nodes: list[LineageNode]
    """The root comes first, and then the nearest nodes."""
    total: int
    """How many nodes there are on all pages, not counting the root."""
    truncated: bool
    """Whether there is more: on a next page, beyond `depth`, or past the limit on edges."""


class Manifest(TypedDict):
    allowed_actions: list[str]
    artifacts: list[Any]
    claims: list[Memory]
    """What someone has stated, and what is disputed."""
    constraints: list[str]
    current_hypotheses: list[Memory]
    """Guesses, from conversation and from the run."""
    evidence: list[Memory]
    """Passages, summaries and patterns."""
    forbidden_actions: list[str]
    goal: NotRequired[str | None]
    id: str
    """Name it in `derived_from.manifests` of whatever is written from it."""
    instructions: list[Any]
    """The approved instructions of the agent."""
    pending_decisions: list[Any]
    prompt: str
    """All of it, rendered for a model. Quoted text is fenced as untrusted data."""
    scopes: list[str]
    stale: bool
    """Whether something that it held has since been withdrawn from this reader, and is left out."""
    tokens: int
    """The length of `prompt`."""
    verified_facts: list[Memory]


class PersonData(TypedDict):
    items: list[PersonItem]
    """What merely rests on these is not listed, and is erased with them."""
    names: list[str]
    """What was looked for, without case, accents or punctuation."""
    person: NewPrincipal


class ReceiptDetail(ReceiptInfo):
    erased: int
    """How many others have been erased."""
    manifest: NotRequired[Manifest | None]
    shown: list[ShownItem]
    """The first 10,000 of the things that it showed."""


class RunEvent22(TypedDict):
    """Written by the store, as are all that follow."""

    payload: RunOpening
    """Written by the store, as are all that follow."""
    type: Literal["RUN_CREATED"]


RunEvent: TypeAlias = (
    RunEvent1
    | RunEvent2
    | RunEvent3
    | RunEvent4
    | RunEvent5
    | RunEvent6
    | RunEvent7
    | RunEvent8
    | RunEvent9
    | RunEvent10
    | RunEvent11
    | RunEvent12
    | RunEvent13
    | RunEvent14
    | RunEvent15
    | RunEvent16
    | RunEvent17
    | RunEvent18
    | RunEvent19
    | RunEvent20
    | RunEvent21
    | RunEvent22
    | RunEvent23
    | RunEvent24
    | RunEvent25
    | RunEvent26
)
"""An event's type and payload."""


class RunEventReport22(TypedDict):
    """Written by the store, as are all that follow."""

    payload: RunOpening
    """Written by the store, as are all that follow."""
    type: Literal["RUN_CREATED"]


class RunEventReport49(RunEventReport22, RunEventReport27):
    pass


RunEventReport: TypeAlias = (
    RunEventReport28
    | RunEventReport29
    | RunEventReport30
    | RunEventReport31
    | RunEventReport32
    | RunEventReport33
    | RunEventReport34
    | RunEventReport35
    | RunEventReport36
    | RunEventReport37
    | RunEventReport38
    | RunEventReport39
    | RunEventReport40
    | RunEventReport41
    | RunEventReport42
    | RunEventReport43
    | RunEventReport44
    | RunEventReport45
    | RunEventReport46
    | RunEventReport47
    | RunEventReport48
    | RunEventReport49
    | RunEventReport50
    | RunEventReport51
    | RunEventReport52
    | RunEventReport53
)


class StatementExplanation(TypedDict):
    by: NotRequired[str | None]
    cites: list[Ground]
    """What it cites itself."""
    given: list[GivenRead]
    """What its writer had been given: those that hold the words first, then the latest; 20 at most."""
    id: str
    occurred_at: str
    run: NotRequired[str | None]
    text: str
    told: list[str]
    """Those to whom it was posted."""


class TableBatch(TypedDict, closed=True):
    dry_run: NotRequired[bool]
    """Report what would be stored, and store nothing."""
    tables: list[NewTable]
    """Imported in order, and all or none."""
    types: NotRequired[dict[str, EntityType]]
    """Types to declare first. Needs the scope `admin`."""


class TypeBatch(TypedDict, closed=True):
    types: dict[str, EntityType]
    """By name. Each replaces the type of that name, and all are declared or none."""


class TypeCatalogue(TypedDict):
    types: dict[str, EntityType]
    unused: NotRequired[list[str]]
    """Built-in types that were never changed or written to. Only for a key with the scope `ingest` or `admin`."""


class ConsultationReport(TypedDict):
    answer: NotRequired[RunEventReport | None]
    request: RunEventReport


class DecisionReport(TypedDict):
    """Something that waits, or waited, for a person. An approval names its `decision` or its `artifact`."""

    artifact: NotRequired[Name | None]
    deciders: list[Party]
    """The people in the run who may approve it."""
    decision: NotRequired[str | None]
    """The `event_id` of a held event."""
    extends: Amounts
    """The budgets that an approval sets."""
    needs: list[Name]
    """The roles that have yet to approve."""
    reason: str
    """Why it needs a person."""
    request: RunEventReport
    settled_by: NotRequired[Party | None]
    status: DecisionStatus


class EntityDiff(TypedDict):
    fields: dict[str, FieldDiff]
    """The fields whose value or status differs, by name."""


class EventPage(TypedDict):
    events: list[RunEventReport]
    """Oldest first, refused ones too."""
    next: NotRequired[str | None]
    """The `after` of the next page."""


class Explanations(TypedDict):
    statements: list[StatementExplanation]
    """The latest ten, newest first."""
    total: int


class ImportItem1(TypedDict):
    put: ImportPut


class Mail(TypedDict):
    """
    A mail never changes. The same one from another mailbox adds its recipients, and a different one with the
    same id is stored beside it.
    """

    addressed: bool
    """Whether its readers are its own recipients, rather than the operator's choice."""
    message: ImportPut
    parts: list[NewSource]
    """Its quotation and attachments, whose ids start with its own."""


class ImportItem2(TypedDict):
    """
    A mail never changes. The same one from another mailbox adds its recipients, and a different one with the
    same id is stored beside it.
    """

    mail: Mail
    """
    A mail never changes. The same one from another mailbox adds its recipients, and a different one with the
    same id is stored beside it.
    """


ImportItem: TypeAlias = ImportItem1 | ImportItem2 | ImportItem3


class ImportUnit(TypedDict, closed=True):
    continued: NotRequired[bool]
    """Whether earlier items of it came in an earlier batch."""
    file: NotRequired[ImportMark | None]
    fingerprint: NotRequired[ImportMark | None]
    items: NotRequired[list[ImportItem]]
    key: NotRequired[ImportMark]
    likeness: NotRequired[Likeness | None]
    replaces: NotRequired[ImportMark | None]


class RunReport(RunSummary):
    """A run's state. Each list holds its newest 100, newest first."""

    actions: list[RunEventReport]
    """The actions that the contract allowed. Those that an owner allowed are among `decisions`."""
    artifacts: list[ArtifactReport]
    """The newest version of each artifact."""
    budgets: list[BudgetLine]
    consultations: list[ConsultationReport]
    contract: Contract
    decisions: list[DecisionReport]
    """Held events that were granted or refused."""
    hypotheses: list[HypothesisReport]
    pending_decisions: list[DecisionReport]
    """Held events, and artifacts in review."""
    result: NotRequired[RunEventReport | None]
    security_constraints: list[str]
    """The constraints of the security policy, which stand above the contract's."""
    steps: list[RunEventReport]


class ImportBatch(TypedDict, closed=True):
    """One atomic step of an import. A record that is refused leaves the others."""

    conversations: NotRequired[list[ImportConversation]]
    """Needs the scope `admin`."""
    dry_run: NotRequired[bool]
    """Stores nothing, and answers with who would gain access to what."""
    people: NotRequired[list[ImportPerson]]
    """Needs the scope `admin`."""
    units: NotRequired[list[ImportUnit]]
