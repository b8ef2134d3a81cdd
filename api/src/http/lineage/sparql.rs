//! The SPARQL 1.1 Protocol, for queries, and the RDF view as a document.

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use stemma_lineage::RdfSyntax;
use stemma_lineage::sparql::{Query, Results};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::http::backup::download;
use crate::http::request::{Asking, Raw, parse_query};
use crate::http::{Problem, Routes};
use stemma_service::Who;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_sparql, post_sparql)).routes(routes!(export_rdf))
}

#[derive(Debug, Default, Deserialize, IntoParams, ToSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[into_params(parameter_in = Query)]
struct Protocol {
    /// One SELECT, ASK, CONSTRUCT or DESCRIBE query.
    #[param(value_type = Option<String>)]
    #[schema(value_type = String)]
    query: Vec<String>,
    /// The view is the default graph, and has no named ones: any graph that is named here is empty.
    default_graph_uri: Vec<String>,
    named_graph_uri: Vec<String>,
}

#[derive(Debug, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct RdfQuery {
    /// Turtle by default.
    #[param(inline)]
    format: Option<RdfSyntax>,
}

/// Query the reader's view with SPARQL
#[utoipa::path(get, path = "/v1/sparql", tag = "lineage", params(Who, Protocol),
    responses((status = 200, description = "In the format that `Accept` asks for; by default JSON, or Turtle for a graph",
        content((Object = "application/sparql-results+json"), (String = "text/turtle")))))]
async fn get_sparql(request: Asking<Protocol>, headers: HeaderMap) -> Result<Response, Problem> {
    answer(request, Protocol::default(), &headers).await
}

/// Query the reader's view with SPARQL, sent as the body or in a form
#[utoipa::path(post, path = "/v1/sparql", tag = "lineage", params(Who, Protocol),
    request_body(content((String = "application/sparql-query"), (inline(Protocol) = "application/x-www-form-urlencoded"))),
    responses((status = 200, description = "In the format that `Accept` asks for; by default JSON, or Turtle for a graph",
        content((Object = "application/sparql-results+json"), (String = "text/turtle")))))]
async fn post_sparql(request: Asking<Protocol>, headers: HeaderMap, Raw(body): Raw) -> Result<Response, Problem> {
    let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let content_type = content_type.to_ascii_lowercase().replace([' ', '"'], "");
    let mut parts = content_type.split(';');
    let (media_type, charset) = (parts.next(), parts.find_map(|part| part.strip_prefix("charset=")));
    let text = str::from_utf8(&body).ok().filter(|_| charset.is_none_or(|charset| charset == "utf-8"));
    let text = text.ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, "the body must be in UTF-8"))?;
    let posted = match media_type {
        Some("application/sparql-query") => Protocol { query: vec![text.into()], ..Protocol::default() },
        Some("application/x-www-form-urlencoded") => parse_query(text)?,
        _ => {
            let advice = "send a query as application/sparql-query or application/x-www-form-urlencoded; \
                          updates are not accepted";
            return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, advice));
        }
    };
    answer(request, posted, &headers).await
}

async fn answer(request: Asking<Protocol>, posted: Protocol, headers: &HeaderMap) -> Result<Response, Problem> {
    let named = &request.query;
    let [text] = <[String; 1]>::try_from([named.query.clone(), posted.query].concat())
        .map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "query: send exactly one"))?;
    let query = Query {
        text,
        default_graphs: [named.default_graph_uri.clone(), posted.default_graph_uri].concat(),
        named_graphs: [named.named_graph_uri.clone(), posted.named_graph_uri].concat(),
        accepted: accepted(headers),
    };
    let answered = request.run(|service, call, _| service.sparql(call, query)).await;
    // The protocol gives 400 to a query that does not parse.
    let Results { media_type, body } = answered.map_err(|problem| match problem.status() {
        StatusCode::UNPROCESSABLE_ENTITY => Problem::new(StatusCode::BAD_REQUEST, problem.detail),
        _ => problem,
    })?;
    Ok(([(header::CONTENT_TYPE, media_type), (header::VARY, "accept".into())], body).into_response())
}

/// The media types of `Accept`, the most wanted first.
fn accepted(headers: &HeaderMap) -> Vec<String> {
    let values = headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
    let weighed = values.flat_map(|value| value.split(',')).map(|range| {
        let weight = range.split(';').find_map(|part| part.trim().strip_prefix("q=")?.parse().ok());
        (weight.unwrap_or(1.0_f32), range.split(';').next().unwrap_or_default().trim())
    });
    let mut ranges: Vec<(f32, &str)> = weighed.filter(|(weight, _)| *weight > 0.0).collect();
    ranges.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranges.into_iter().map(|(_, media_type)| media_type.into()).collect()
}

/// Export the reader's view as RDF
#[utoipa::path(get, path = "/v1/rdf", tag = "lineage", params(Who, RdfQuery),
    responses((status = 200, description = "Every triple",
        content((String = "text/turtle"), (Vec<Object> = "application/ld+json"), (String = "application/n-triples")))))]
async fn export_rdf(request: Asking<RdfQuery>) -> Result<Response, Problem> {
    let syntax = request.query.format.unwrap_or_default();
    download(request.run(move |service, call, _| service.export_rdf(call, syntax)).await?, syntax.media_type())
}
