//! Types and entities.

use axum::http::StatusCode;
use stemma_knowledge::{Entity, EntityPage, EntityType, Memory, NewMerge};
use stemma_service::Who;
use stemma_service::entities::{
    DiffQuery, EntityBatch, EntityDiff, EntityOutcomes, EntityQuery, ListQuery, NeighbourPage, NeighbourQuery,
    TimelinePage, TimelineQuery, TypeBatch, TypeCatalogue,
};
use utoipa_axum::routes;

use super::request::{Answer, Asking, Body, Id, Plain};
use super::{Problem, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_types, put_types))
        .routes(routes!(get_type, put_type, remove_type))
        .routes(routes!(write_entities, list_entities))
        .routes(routes!(get_entity))
        .routes(routes!(get_timeline))
        .routes(routes!(diff_entity))
        .routes(routes!(list_neighbours))
        .routes(routes!(merge_entities))
}

/// List the types
#[utoipa::path(get, path = "/v1/types", tag = "entities", params(Who),
    responses((status = 200, description = "Every type, by name", body = TypeCatalogue)))]
async fn list_types(request: Asking) -> Answer<TypeCatalogue> {
    request.answer(|service, call, _| service.types_for(call)).await
}

/// Declare or replace several types
#[utoipa::path(post, path = "/v1/types", tag = "entities", request_body = TypeBatch,
    responses((status = 200, description = "Every type, by name", body = TypeCatalogue)))]
async fn put_types(request: Plain, Body(batch): Body<TypeBatch>) -> Answer<TypeCatalogue> {
    request.answer(move |service, caller, _| service.put_types(caller, &batch)).await
}

/// Read a type
#[utoipa::path(get, path = "/v1/types/{name}", tag = "entities", params(("name" = String, Path), Who),
    responses((status = 200, description = "Its definition", body = EntityType)))]
async fn get_type(request: Asking, Id(name): Id) -> Answer<EntityType> {
    request.answer(move |service, call, _| service.types_for(call)?.take(&name)).await
}

/// Declare or replace a type, unless that would orphan stored values
#[utoipa::path(put, path = "/v1/types/{name}", tag = "entities", params(("name" = String, Path)),
    request_body = EntityType, responses((status = 200, description = "Its definition", body = EntityType)))]
async fn put_type(request: Plain, Id(name): Id, Body(definition): Body<EntityType>) -> Answer<EntityType> {
    request.answer(move |service, caller, _| service.put_type(caller, &name, definition)).await
}

/// Remove a type that holds no values
#[utoipa::path(delete, path = "/v1/types/{name}", tag = "entities", params(("name" = String, Path)),
    responses((status = 204, description = "It is gone")))]
async fn remove_type(request: Plain, Id(name): Id) -> Result<StatusCode, Problem> {
    request.acknowledge(move |service, caller, _| service.remove_type(caller, &name)).await
}

/// Write fields of entities
#[utoipa::path(post, path = "/v1/entities", tag = "entities", params(Who), request_body = EntityBatch,
    responses((status = 200, description = "What changed in each, in order", body = EntityOutcomes)))]
async fn write_entities(request: Asking, Body(batch): Body<EntityBatch>) -> Answer<EntityOutcomes> {
    request.answer(|service, call, _| service.write_entities(call, batch)).await
}

/// List the entities of a type, filtered and sorted
#[utoipa::path(get, path = "/v1/entities", tag = "entities", params(Who, ListQuery),
    responses((status = 200, description = "One page", body = EntityPage)))]
async fn list_entities(request: Asking<ListQuery>) -> Answer<EntityPage> {
    request.answer(|service, call, query| service.entities(call, &query)).await
}

/// Read an entity, as it is or was
#[utoipa::path(get, path = "/v1/entities/{id}", tag = "entities", params(("id" = String, Path), Who, EntityQuery),
    responses((status = 200, description = "Each value, with its status and sources", body = Entity)))]
async fn get_entity(request: Asking<EntityQuery>, Id(id): Id) -> Answer<Entity> {
    request.answer(move |service, call, query| service.entity(call, &id, query)).await
}

/// List everything that was written about an entity
#[utoipa::path(get, path = "/v1/entities/{id}/timeline", tag = "entities",
    params(("id" = String, Path), Who, TimelineQuery),
    responses((status = 200, description = "One page", body = TimelinePage)))]
async fn get_timeline(request: Asking<TimelineQuery>, Id(id): Id) -> Answer<TimelinePage> {
    request.answer(move |service, call, query| service.timeline(call, &id, &query)).await
}

/// Compare what was believed of an entity at two times
#[utoipa::path(get, path = "/v1/entities/{id}/diff", tag = "entities", params(("id" = String, Path), Who, DiffQuery),
    responses((status = 200, description = "What differs, each side with its sources", body = EntityDiff)))]
async fn diff_entity(request: Asking<DiffQuery>, Id(id): Id) -> Answer<EntityDiff> {
    request.answer(move |service, call, query| service.entity_diff(call, &id, query)).await
}

/// List the entities that an entity links to, and those that link to it
#[utoipa::path(get, path = "/v1/entities/{id}/neighbours", tag = "entities",
    params(("id" = String, Path), Who, NeighbourQuery),
    responses((status = 200, description = "One page", body = NeighbourPage)))]
async fn list_neighbours(request: Asking<NeighbourQuery>, Id(id): Id) -> Answer<NeighbourPage> {
    request.answer(move |service, call, query| service.neighbours(call, &id, &query)).await
}

/// Merge an entity into another, or undo that
#[utoipa::path(post, path = "/v1/merges", tag = "entities", params(Who), request_body = NewMerge,
    responses((status = 200, description = "The fact that says so", body = Memory)))]
async fn merge_entities(request: Asking, Body(merge): Body<NewMerge>) -> Answer<Memory> {
    request.answer(|service, call, _| service.merge_entities(call, merge)).await
}
