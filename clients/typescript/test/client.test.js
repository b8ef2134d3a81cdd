// Against the installed package and a scratch server: STEMMA_SERVER, and its root key in STEMMA_KEY.
import assert from "node:assert/strict";
import { env } from "node:process";
import { test } from "node:test";
import { inspect } from "node:util";

import { Stemma } from "stemma-client";

const stemma = new Stemma({ url: env.STEMMA_SERVER, key: async () => env.STEMMA_KEY });
const id = "wiki/a b?c#d%2F.md";
const occurred_at = "2026-03-02T09:00:00Z";
await stemma.putPrincipals([{ id: "user:li" }, { id: "user:omar" }, { id: "agent:clerk" }]);
await stemma.putSources([{ id, text: "One.\n\nTwo.", kind: "document", readers: ["user:li", "agent:clerk"], occurred_at }]);

test("a handle cannot be widened by accident", async () => {
  assert.throws(() => stemma.reader({ asker: "user:li", rooms: ["user:omar"] }), /no `rooms`/);
  const { group } = await stemma.setRoster("desk", ["user:li", "user:omar"]);
  const inRoom = stemma.reader({ asker: "user:li", room: group });
  await assert.rejects(inRoom.source(id), { name: "StemmaError", status: 404 });
  await assert.rejects(inRoom.request("GET", "/v1/sources", undefined, { room: [] }), /fixes room/);
  await assert.rejects(stemma.reader({ asker: "user:li", room: [undefined] }).source(id), { status: 422 });
  assert.ok(!inspect(new Stemma({ url: env.STEMMA_SERVER, key: "a-secret" }), { depth: 9 }).includes("a-secret"));
});

test("a run writes, merges and asks", async () => {
  const reader = stemma.reader({ asker: "user:li", agent: "agent:clerk" });
  const run = await reader.startRun({ id: "tidy", goal: "Tidy up", forbidden_actions: ["deploy"] });
  const { version } = await run.source(id);
  assert.equal((await run.writeBack(id, "Uno.\n\nTwo.", version)).version, version + 1);
  await assert.rejects(run.writeBack(id, "Eins.\n\nTwo.", version), (error) => {
    assert.deepEqual(error.current.clashes, [{ yours: "Eins.", current: "Uno." }]);
    return error.status === 409;
  });
  const [written] = await run.writeEntities([{ type: "project", fields: { code: "tidy" }, source: id }]);
  const { fields } = await run.entity(written.id);
  assert.ok((await run.why(fields.code.fact)).nodes.some((node) => node.id === id));
  assert.equal((await run.report("ACTION_REQUESTED", { action: "deploy" })).decision, "require_override_approval");
});
