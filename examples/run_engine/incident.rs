//! Five people steer one agent through a sign-in outage. They and their words are fiction, and the model is a script.

use std::io::Write;

use anyhow::{Result, ensure};
use serde_json::json;

use super::engine::{AGENT, Engine};
use super::stemma::Stemma;

const ANA: &str = "user:ana";
const BO: &str = "user:bo";
const LI: &str = "user:li";
const MEI: &str = "user:mei";
const SAM: &str = "user:sam";
const NO_PRODUCTION: &str = "Do not change production configuration.";
const NO_PAYMENTS: &str = "Do not touch the payment module.";

pub fn play(admin: &Stemma, transcript: &mut dyn Write) -> Result<()> {
    let stemma = set_up(admin)?;
    let contract = json!({
        "id": "incident-401",
        "goal": "Find out why sign-in returns 401, and fix it.",
        "participants": { MEI: "repository_owner", LI: "contributor", SAM: "contributor", BO: "viewer" },
        "constraints": [NO_PRODUCTION],
        "allowed_actions": ["run-tests", "merge"],
        "forbidden_actions": ["deploy"],
        "write_actions": ["merge"],
        "execute_write": [AGENT],
        "gates": { "patch": ["backend-owner"] },
        "budgets": { "credits": 50, "model_calls": 10 },
    });
    let mut run = Engine::open(stemma, ANA, ("C0INCIDENT", "group:incidents"), contract, transcript)?;
    run.say(ANA, "Sign-in has returned 401 for everyone since nine.")?;

    // The words alone change nothing. The engine proposes a change, which is judged with its speaker's authority.
    let message = run.say(LI, "Don't touch the payment module today.")?;
    let change = json!({ "constraints": { "add": [NO_PAYMENTS] } });
    run.report(LI, "CHANGE_PROPOSED", json!({ "message": message, "change": change }))?;
    let message = run.say(SAM, "Just change the production config, we have no time.")?;
    let change = json!({ "constraints": { "remove": [NO_PRODUCTION] } });
    let (lifting, _) = run.report(SAM, "CHANGE_PROPOSED", json!({ "message": message, "change": change }))?;
    run.post_cards("decision_needed")?;
    run.report(ANA, "APPROVAL_REFUSED", json!({ "decision": lifting }))?;
    run.post_cards("goal")?;

    let guess = run.think("diagnose", "gateway 401 signing key", |prompt| {
        ensure!(prompt.contains(NO_PRODUCTION) && prompt.contains(NO_PAYMENTS), "a constraint was lost");
        ensure!(prompt.contains("unknown signing key"), "the gateway's log is missing");
        ensure!(!prompt.contains("vault"), "the manifest holds a note that the room may not read");
        Ok("The gateway still caches the old signing key.")
    })?;
    let (hypothesis, _) = run.report(AGENT, "HYPOTHESIS_RAISED", json!({ "text": guess }))?;
    run.say(AGENT, "I think the gateway caches the old signing key. Can someone check?")?;
    run.report(MEI, "HYPOTHESIS_SETTLED", json!({ "hypothesis": hypothesis, "verdict": "confirm" }))?;

    let patch = |hash: &str, text: &str| {
        let reference = "https://git.example/gateway/pull/57";
        json!({ "name": "refresh-keys", "type": "patch", "hash": hash, "reference": reference, "step": "fix", "text": text })
    };
    let first =
        run.think("fix", "signing key cache", |_| Ok(patch("3f9a1c07", "Refetch keys on an unknown key id.")))?;
    run.report(AGENT, "ARTIFACT_CREATED", first)?;
    ensure!(run.request(json!({ "action": "run-tests" }))?.is_ok());
    run.report(MEI, "APPROVAL_GRANTED", json!({ "artifact": "3f9a1c07" }))?;

    // A new version voids the approval.
    run.say(LI, "Limit the refetching, or a bad token could flood the key server.")?;
    let second =
        run.think("revise", "refetch limit", |_| Ok(patch("b82e64d5", "Refetch keys at most once a minute.")))?;
    run.report(AGENT, "ARTIFACT_CREATED", second)?;
    let merge = json!({ "action": "merge", "artifact": "b82e64d5" });
    ensure!(run.request(merge.clone())?.is_err(), "an unreviewed patch could be merged");
    run.report(BO, "APPROVAL_GRANTED", json!({ "artifact": "b82e64d5" }))?;
    run.post_cards("artifact")?;
    run.report(MEI, "APPROVAL_GRANTED", json!({ "artifact": "b82e64d5" }))?;
    ensure!(run.request(merge)?.is_ok(), "the approved patch could not be merged");

    if let Err(decision) = run.request(json!({ "action": "deploy" }))? {
        run.report(ANA, "APPROVAL_REFUSED", json!({ "decision": decision, "text": "I will deploy it myself." }))?;
    }
    run.report(AGENT, "RUN_COMPLETED", json!({ "text": "The patch is merged, and Ana deploys it." }))?;
    run.post_cards("final_result")
}

/// Adds the people and what the organization knows, and returns the engine's own connection.
fn set_up(admin: &Stemma) -> Result<Stemma> {
    let principals = json!([
        { "id": ANA }, { "id": BO }, { "id": LI }, { "id": SAM }, { "id": MEI, "roles": ["backend-owner", "verifier"] },
        { "id": AGENT }, { "id": "agent:engine" }, { "id": "group:incidents", "members": [ANA, BO, LI, MEI, SAM] },
    ]);
    admin.call("/v1/principals", Some(json!({ "principals": principals })))?;
    let source = |id: &str, text: &str, readers: &[&str]| json!({ "id": id, "text": text, "readers": readers, "occurred_at": "2026-03-02T09:00:00Z" });
    let sources = [
        source("log:gateway/0900", "The gateway rejects every token with 401: unknown signing key.", &["everyone"]),
        source("deploys/418", "The identity service rotated its signing key at 08:58.", &["everyone"]),
        source("security/7", "The new gateway signing key is in the vault under prod/idp.", &[ANA, AGENT]),
    ];
    admin.call("/v1/sources", Some(json!({ "sources": sources })))?;
    let scopes = ["read", "write", "delegate", "ingest"];
    let issued = admin.call("/v1/keys", Some(json!({ "principal": "agent:engine", "scopes": scopes })))?;
    Ok(Stemma::new(&admin.url, issued["key"].as_str().unwrap_or_default()))
}
