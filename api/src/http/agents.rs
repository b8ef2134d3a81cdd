//! What a Microsoft 365 Copilot agent calls, and its package.

use axum::http::header;
use axum::response::IntoResponse;
use utoipa_axum::routes;

use super::request::{Answer, Asking, Body, Id, Plain};
use super::{Problem, Routes};
use crate::copilot::{self, CopilotSettings};
use stemma_service::Who;
use stemma_service::agents::copilot::{CopilotQuery, CopilotResults};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(copilot_search)).routes(routes!(copilot_records)).routes(routes!(copilot_package))
}

/// Search as the asker and this agent together, with flat results for Copilot
#[utoipa::path(get, path = "/v1/copilot/{name}/search", tag = "copilot",
    params(("name" = String, Path, description = "An agent with an approved profile"), Who, CopilotQuery),
    responses((status = 200, description = "Ten results at most", body = CopilotResults)))]
async fn copilot_search(request: Asking<CopilotQuery>, Id(agent): Id) -> Answer<CopilotResults> {
    request.answer(move |service, call, CopilotQuery { query }| service.copilot_search(call, &agent, query)).await
}

/// Look up entities by name or id, with flat results for Copilot
#[utoipa::path(get, path = "/v1/copilot/{name}/records", tag = "copilot",
    params(("name" = String, Path, description = "An agent with an approved profile"), Who, CopilotQuery),
    responses((status = 200, description = "A result for each entity", body = CopilotResults)))]
async fn copilot_records(request: Asking<CopilotQuery>, Id(agent): Id) -> Answer<CopilotResults> {
    request.answer(move |service, call, CopilotQuery { query }| service.copilot_records(call, &agent, query)).await
}

/// Make a declarative agent's package from an agent's approved instructions
#[utoipa::path(post, path = "/v1/copilot/{name}/package", tag = "copilot", request_body = CopilotSettings,
    params(("name" = String, Path, description = "An agent with an approved profile")),
    responses((status = 200, description = "The app package", content_type = "application/zip")))]
async fn copilot_package(
    request: Plain,
    Id(agent): Id,
    Body(settings): Body<CopilotSettings>,
) -> Result<impl IntoResponse, Problem> {
    let zip = request.run(move |service, caller, _| {
        let url = settings.url.or(service.public_url().map(Into::into));
        copilot::package(&service.approved_agent(caller, &agent)?, &CopilotSettings { url, ..settings })
    });
    Ok(([(header::CONTENT_TYPE, "application/zip")], zip.await?))
}
