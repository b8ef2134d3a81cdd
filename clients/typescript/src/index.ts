import { Channel, path, type Schemas, type Settings } from "./channel.js";

export { StemmaError, type Query, type Schemas, type Settings } from "./channel.js";

/** Everyone who will see the answers. A user's own key need not name the asker. */
export interface Parties {
  asker?: string;
  agent?: string;
  room?: string | readonly string[];
}

type Options<Name extends keyof Schemas, Given extends string> = Omit<Schemas[Name], Given | "run">;

/** A server. */
export class Stemma extends Channel {
  constructor(settings: Settings) {
    if (!settings.url || !settings.key) throw new TypeError("pass a url and a key");
    super({ ...settings });
  }

  reader({ asker, agent, room = [], ...unknown }: Parties = {}): Reader {
    // A misspelt `room` would widen every answer.
    const [misspelt] = Object.keys(unknown);
    if (misspelt !== undefined) throw new TypeError(`a reader has no \`${misspelt}\``);
    return new Reader(this, { asker, agent, room: [room].flat() });
  }

  /** Creates or updates users, agents and groups. Needs the scope `admin`. */
  async putPrincipals(principals: Schemas["NewPrincipal"][]): Promise<Schemas["NewPrincipal"][]> {
    return (await this.request<Schemas["PrincipalBatch"]>("POST", "/v1/principals", { principals })).principals;
  }

  /** Creates or edits sources, all or none. */
  async putSources(sources: Schemas["NewSource"][]): Promise<Schemas["SourceOutcome"][]> {
    return (await this.request<Schemas["SourceOutcomes"]>("POST", "/v1/sources", { sources })).sources;
  }

  /** Says who is in a room. Needs the scope `roster`. */
  setRoster(room: string, members: string[]): Promise<Schemas["Roster"]> {
    return this.request("POST", path`/v1/rooms/${room}`, { members } satisfies Schemas["RosterEdit"]);
  }

  /** Hides sources, and all that rests on them, from the next read. Needs the scope `admin`. */
  revoke(sources: string[], reason: string): Promise<Schemas["Impact"]> {
    return this.request("POST", "/v1/revocations", { sources, reason } satisfies Schemas["Withdrawal"]);
  }
}

class Reading extends Channel {
  /** The memories that best answer `query`. An empty filter list matches nothing. */
  async recall(query: string, options: Options<"Search", "query"> = {}): Promise<Schemas["Recalled"][]> {
    return (await this.request<Schemas["Found"]>("POST", "/v1/recall", { query, ...options })).memories;
  }

  /** What is valid now, with a `prompt` for a model. In a run, `query` defaults to its goal. */
  context(query?: string, options: Options<"NewManifest", "query"> = {}): Promise<Schemas["Manifest"]> {
    return this.request("POST", "/v1/manifests", { query, ...options });
  }

  entity(id: string, options: { as_of?: string; known_at?: string } = {}): Promise<Schemas["Entity"]> {
    return this.request("GET", path`/v1/entities/${id}`, undefined, options);
  }

  source(id: string): Promise<Schemas["SourceDetail"]> {
    return this.request("GET", path`/v1/sources/${id}`);
  }

  /** All that a memory rests on. */
  why(memory: string): Promise<Schemas["Lineage"]> {
    return this.request("GET", "/v1/lineage", undefined, { memory });
  }
}

/** Gets only what all of its parties may see. To write, it enters a run. */
export class Reader extends Reading {
  /** Creates a run for this reader. Doing so again on the same terms is harmless. */
  async startRun(run: Schemas["NewRun"]): Promise<Run> {
    await this.request("POST", "/v1/runs", run);
    return this.run(run.id);
  }

  /** A run that exists. */
  run(id: string): Run {
    return new Run(this, id);
  }
}

/** A reader within a run. Whatever it writes rests on all that the run was given, and is for the run's audience. */
export class Run extends Reading {
  constructor(
    reader: Reader,
    readonly id: string,
  ) {
    if (!id) throw new TypeError("a run needs an id");
    super(reader, { run: id });
  }

  /** Writes a fact. An agent's is a guess unless it cites something that is not. */
  remember(text: string, options: Options<"FactRequest", "text"> = {}): Promise<Schemas["Memory"]> {
    return this.request("POST", "/v1/facts", { text, ...options });
  }

  async writeEntities(entities: Schemas["EntityWrite"][]): Promise<Schemas["EntityWritten"][]> {
    return (await this.request<Schemas["EntityOutcomes"]>("POST", "/v1/entities", { entities })).entities;
  }

  /** Merges an edited document. A clash throws a 409 whose `current` has the details. */
  writeBack(id: string, text: string, baseVersion: number): Promise<Schemas["MergedDocument"]> {
    const edit: Schemas["DocumentEdit"] = { text, base_version: baseVersion };
    return this.request("POST", path`/v1/sources/${id}/edits`, edit);
  }

  /** Reports an event, such as `ACTION_REQUESTED`. A refusal is an answer: look at its `decision`. */
  report(
    type: Schemas["RunEvent"]["type"],
    payload: Record<string, unknown> = {},
    eventId: string = crypto.randomUUID(),
  ): Promise<Schemas["EventAnswer"]> {
    const event: Schemas["NewEvent"] = { event_id: eventId, type, payload };
    return this.request("POST", path`/v1/runs/${this.id}/events`, event);
  }
}
