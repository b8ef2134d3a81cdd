//! SCIM 2.0 over HTTP, which has its own media type and its own form for errors.

use axum::Json;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde_json::{Value, json};

use crate::http::request::{Body, Id, Plain};
use crate::http::{Problem, Routes};
use stemma_identity::scim::{Kind, Query, Refusal, listing, service_provider_config};

pub fn routes() -> Routes {
    Routes::new()
        .route("/scim/v2/{endpoint}", get(answer).post(answer))
        .route("/scim/v2/{endpoint}/{id}", get(answer).post(answer).put(answer).patch(answer).delete(answer))
}

#[derive(serde::Deserialize)]
struct Target {
    endpoint: String,
    id: Option<String>,
}

struct Failure(Problem, Option<&'static str>);

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self(problem, None)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self(refusal.error.into(), refusal.keyword)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self(problem, keyword) = self;
        let status = Some(problem.status()).filter(|&status| status != StatusCode::UNPROCESSABLE_ENTITY);
        let status = status.unwrap_or(StatusCode::BAD_REQUEST);
        let mut error = json!({
            "schemas": ["urn:ietf:params:scim:api:messages:2.0:Error"],
            "status": status.as_str(),
            "detail": problem.detail,
        });
        keyword.into_iter().for_each(|keyword| error["scimType"] = keyword.into());
        let mut response = reply(status, error);
        let challenge = (header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        response.headers_mut().extend((status == StatusCode::UNAUTHORIZED).then_some(challenge));
        response
    }
}

fn reply(status: StatusCode, document: Value) -> Response {
    let location = document["meta"]["location"].as_str().and_then(|location| HeaderValue::from_str(location).ok());
    let location = location.filter(|_| status == StatusCode::CREATED).map(|location| [(header::LOCATION, location)]);
    (status, location, [(header::CONTENT_TYPE, "application/scim+json")], Json(document)).into_response()
}

async fn answer(
    method: Method,
    request: Result<Plain<Query>, Problem>,
    target: Result<Id<Target>, Problem>,
    body: Result<Body<Value>, Problem>,
) -> Result<Response, Failure> {
    let (request, Id(Target { endpoint, id })) = (request?, target?);
    let Body(body) = body.map_err(|problem| Failure(problem, Some("invalidSyntax")))?;
    let Ok(kind) = serde_json::from_value::<Kind>(endpoint.as_str().into()) else {
        return Ok(reply(StatusCode::OK, describe(&method, &endpoint, id.as_deref())?));
    };
    let provision =
        move |service: &stemma_service::Service, caller: &stemma_service::Caller, query| -> Result<_, Refusal> {
            let resources = service.provisioning(caller, kind, query)?;
            Ok(match (method, id) {
                (Method::POST, None) => reply(StatusCode::CREATED, resources.create(&body)?),
                (Method::POST, Some(id)) => reply(StatusCode::OK, resources.search(&id, body)?),
                (Method::PUT, Some(id)) => reply(StatusCode::OK, resources.replace(&id, &body)?),
                (Method::PATCH, Some(id)) => reply(StatusCode::OK, resources.patch(&id, &body)?),
                (Method::DELETE, Some(id)) => resources.delete(&id).map(|()| StatusCode::NO_CONTENT.into_response())?,
                (_, Some(id)) => reply(StatusCode::OK, resources.get(&id)?),
                (_, None) => reply(StatusCode::OK, resources.list()?),
            })
        };
    Ok(request.run(|service, caller, query| Ok(provision(service, caller, query))).await??)
}

/// What the service says of itself.
fn describe(method: &Method, endpoint: &str, id: Option<&str>) -> Result<Value, Problem> {
    let absent = || Problem::new(StatusCode::NOT_FOUND, "no such SCIM resource");
    let all = match endpoint {
        "ServiceProviderConfig" => None,
        "Schemas" => Some(Kind::ALL.map(Kind::schema)),
        "ResourceTypes" => Some(Kind::ALL.map(Kind::resource_type)),
        _ => return Err(absent()),
    };
    match (all, id) {
        _ if method != Method::GET => Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this is read-only")),
        (None, _) => Ok(service_provider_config()),
        (Some(all), None) => Ok(listing(all.into(), Kind::ALL.len(), 1)),
        (Some(all), Some(id)) => all.into_iter().find(|one| one["id"] == id).ok_or_else(absent),
    }
}
