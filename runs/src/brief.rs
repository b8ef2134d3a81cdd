//! What a run, and its agent's instructions, bring to a manifest.

use serde_json::json;
use stemma_graph::{PrincipalId, Records, Result, Snapshot, System, View};
use stemma_recall::{BriefItem, Hypothesis, RunBrief};

use crate::{
    ArtifactReport, DecisionReport, Instruction, Name, Party, Run, RunView, SecurityPolicy, instructions_in_force,
};

/// Of each kind of a run's items, the newest few are offered, so that a manifest's cost does not grow with its run.
const MOST_OFFERED: usize = 20;

/// The brief of a new manifest or, with `at`, of one that was made at that revision. `agent` is its reader's, and
/// `view` is of `snapshot`.
pub fn brief(
    snapshot: &Snapshot,
    records: &Records,
    system: &System,
    view: &View,
    mut run: Option<Run>,
    agent: Option<PrincipalId>,
    at: Option<u64>,
) -> Result<RunBrief> {
    let revision = at.unwrap_or(snapshot.revision());
    // A new manifest's reader has been let in already. An old one may be opened in front of outsiders.
    if let (Some(now), Some(reader), Some(_)) = (&run, view.reader(), at)
        && !now.audience.admits(reader, view.directory())?
    {
        run = None;
    }
    let run = run.and_then(|run| run.rewound(|_, entry| entry.revision <= revision));
    let mut brief = match &run {
        // Whoever reads it again may see more, which must not push out what was chosen.
        Some(run) => {
            of_run(run, &SecurityPolicy::as_of(records, revision)?, view, at.map_or(MOST_OFFERED, |_| usize::MAX))
        }
        None => RunBrief::default(),
    };
    let agent = agent.map(|agent| Party::of(agent, view.directory())).or_else(|| run.as_ref()?.audience.agent.clone());
    let moment = snapshot.time_of(revision).unwrap_or_default();
    let instructions =
        agent.map(|agent| instructions_in_force(snapshot, records, system, &agent, moment)).transpose()?;
    for (hash, Instruction { name, kind, text, collections, .. }) in instructions.into_iter().flatten() {
        if let Some(mut collections) = collections {
            collections.extend(run.as_ref().map(Run::collection));
            brief.collections = Some(collections);
        }
        let detail = json!({ "name": name, "kind": kind, "hash": hash, "text": text });
        brief.instructions.push(BriefItem { text, detail, node: None });
    }
    Ok(brief)
}

fn of_run(run: &Run, security: &SecurityPolicy, view: &View, most: usize) -> RunBrief {
    let (run_view, contract) = (RunView::new(run, security, view), &run.contract);
    let names = |names: &[Name]| names.iter().map(Name::to_string).collect::<Vec<_>>();
    let above = |mut policy: Vec<String>, own: Vec<String>| {
        let own: Vec<String> = own.into_iter().filter(|term| !policy.contains(term)).collect();
        policy.extend(own);
        policy
    };
    let artifacts: Vec<ArtifactReport> = run_view.artifacts().take(most).collect();
    let hypotheses = run_view.open_hypotheses().take(most);
    let mut allowed = contract.allowed_actions.clone();
    allowed
        .retain(|action| !security.forbidden_actions.contains(action) && !contract.forbidden_actions.contains(action));
    RunBrief {
        goal: Some(contract.goal.clone()),
        scopes: names(&contract.scopes),
        constraints: above(security.constraints.clone(), contract.constraints.clone()),
        allowed_actions: names(&allowed),
        forbidden_actions: above(names(&security.forbidden_actions), names(&contract.forbidden_actions)),
        pending_decisions: run_view.pending(&artifacts).take(most).map(decision).collect(),
        artifacts: artifacts.iter().map(artifact).collect(),
        hypotheses: hypotheses
            .filter_map(|it| Some(Hypothesis { node: it.node?, speaker: it.raised_by.to_string() }))
            .collect(),
        ..RunBrief::default()
    }
}

fn decision(DecisionReport { decision, artifact, needs, reason, request, .. }: DecisionReport) -> BriefItem {
    let roles = needs.iter().map(Name::as_str).collect::<Vec<_>>().join(" and ");
    BriefItem {
        text: format!("Not approved yet, waiting for {roles}: {} (from {})", request.summary, request.actor),
        detail: json!({
            "decision": decision,
            "artifact": artifact,
            "summary": request.summary,
            "requested_by": request.actor,
            "reason": reason,
            "needs": needs,
        }),
        node: request.node,
    }
}

fn artifact(report: &ArtifactReport) -> BriefItem {
    let parts = [
        &report.headline(),
        &format!("hash {}", report.artifact.hash),
        &report.artifact.reference,
        &report.artifact.text,
    ];
    let text = parts.into_iter().filter(|part| !part.is_empty()).map(String::as_str).collect::<Vec<_>>().join("; ");
    BriefItem { text, detail: json!(report), node: report.node }
}
