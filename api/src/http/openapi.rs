//! What every operation of the OpenAPI document has in common.

use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Components, Content, InfoBuilder, License, OpenApi, Ref, RefOr, ResponseBuilder, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::Problem;

pub fn complete(mut document: OpenApi) -> OpenApi {
    document.info = InfoBuilder::new()
        .title("Stemma")
        .version(env!("CARGO_PKG_VERSION"))
        .description(Some("An organization's memory for its people and AI agents."))
        .license(Some(License::new(env!("CARGO_PKG_LICENSE"))))
        .build();
    let components = document.components.get_or_insert_default();
    components.schemas.insert(Problem::name().into(), Problem::schema());
    open_extended(components);
    components.add_security_scheme("key", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    document.security = Some(vec![SecurityRequirement::new("key", Vec::<String>::new())]);

    let problem = ResponseBuilder::new()
        .description("A problem document. 404 means absent or hidden, indistinguishably.")
        .content("application/problem+json", Content::new(Some(Ref::from_schema_name(Problem::name()))))
        .build();
    for item in document.paths.paths.values_mut() {
        let operations = [&mut item.get, &mut item.put, &mut item.post, &mut item.patch, &mut item.delete];
        for operation in operations.into_iter().flatten() {
            operation.responses.responses.entry("default".into()).or_insert_with(|| problem.clone().into());
        }
    }
    document
}

/// A schema that another extends cannot forbid further properties, or nothing would match the two together.
fn open_extended(components: &mut Components) {
    let parts = components.schemas.values().flat_map(|schema| match schema {
        RefOr::T(Schema::AllOf(whole)) => whole.items.clone(),
        _ => Vec::new(),
    });
    for part in parts.collect::<Vec<_>>() {
        if let RefOr::Ref(part) = part
            && let Some((_, name)) = part.ref_location.rsplit_once('/')
            && let Some(RefOr::T(Schema::Object(object))) = components.schemas.get_mut(name)
        {
            object.additional_properties = None;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_answer_in_json_is_described_as_text() {
        let document = serde_json::to_value(crate::http::document()).unwrap();
        let operations =
            document["paths"].as_object().unwrap().values().flat_map(|it| it.as_object().unwrap().values());
        let contents = operations.filter_map(|operation| operation["responses"]["200"]["content"].as_object());
        let in_json: Vec<_> = contents.flatten().filter(|(media_type, _)| media_type.ends_with("json")).collect();
        assert!(!in_json.is_empty());
        assert_eq!(in_json.iter().find(|(_, content)| content["schema"]["type"] == "string"), None);
    }

    #[test]
    fn no_schema_that_is_extended_is_closed() {
        let document = serde_json::to_value(crate::http::document()).unwrap();
        let schemas = document["components"]["schemas"].as_object().unwrap();
        let parts: Vec<_> = schemas.values().filter_map(|schema| schema["allOf"].as_array()).flatten().collect();
        assert!(!parts.is_empty());
        for part in parts {
            let schema = part["$ref"].as_str().map_or(part, |path| document.pointer(&path[1..]).unwrap());
            assert_ne!(schema["additionalProperties"], false, "{part}");
        }
    }
}
