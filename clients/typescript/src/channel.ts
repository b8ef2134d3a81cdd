import type { components } from "./models.js";

/** The types of the HTTP API, by name: `Schemas["Memory"]`. */
export type Schemas = components["schemas"];

export type Query = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

export interface Settings {
  /** Such as `http://127.0.0.1:7370`. */
  url: string;
  /** An API key or an OIDC token. A function is asked at each request. */
  key: string | (() => string | Promise<string>);
  /** In milliseconds. The default is a minute. */
  timeout?: number;
  fetch?: typeof fetch;
}

const USUAL_TIMEOUT = 60_000;

/** The server refused a request. A 404 means absent or hidden, indistinguishably. */
export class StemmaError extends Error {
  override readonly name = "StemmaError";

  constructor(
    readonly status: number,
    readonly detail: string,
    /** For a stale write or a clash, what is there now. */
    readonly current?: unknown,
  ) {
    super(`${String(status)}: ${detail}`);
  }
}

/** A path whose placeholders are ids. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

/** A server, a key, and the query parameters that every request carries. */
export class Channel {
  // Private, so that logging a handle does not print its key.
  readonly #settings: Settings;
  readonly #bound: Query;

  constructor(from: Settings | Channel, bound: Query = {}) {
    this.#settings = from instanceof Channel ? from.#settings : from;
    this.#bound = from instanceof Channel ? { ...from.#bound, ...bound } : bound;
  }

  /** Calls any route of the HTTP API, with this handle's reader and run. */
  async request<T = unknown>(method: string, route: string, body?: unknown, query: Query = {}): Promise<T> {
    const fixed = Object.keys(query).find((name) => name in this.#bound);
    if (fixed !== undefined) throw new TypeError(`this handle fixes ${fixed}; make another handle`);
    if (!/^\/[^?#]*$/.test(route)) throw new TypeError("a path starts with `/`, and its parameters go in `query`");
    const parameters = new URLSearchParams();
    for (const [name, value] of Object.entries({ ...query, ...this.#bound })) {
      for (const item of value === undefined ? [] : [value].flat()) parameters.append(name, String(item));
    }
    const { url, key, timeout = USUAL_TIMEOUT, fetch: send = fetch } = this.#settings;
    const response = await send(`${url.replace(/\/$/, "")}${route}?${parameters.toString()}`, {
      method,
      headers: {
        authorization: `Bearer ${typeof key === "function" ? await key() : key}`,
        "content-type": "application/json",
      },
      body: body === undefined ? null : JSON.stringify(body),
      redirect: "error",
      signal: AbortSignal.timeout(timeout),
    });
    const isJson = response.headers.get("content-type")?.includes("json");
    const answer: unknown = isJson ? await response.json() : (await response.text()) || undefined;
    if (response.ok) return answer as T;
    const problem = (isJson ? answer : {}) as Partial<Schemas["Problem"]>;
    throw new StemmaError(response.status, problem.detail ?? response.statusText, problem.current);
  }
}
