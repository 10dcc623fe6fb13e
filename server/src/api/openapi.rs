//! The OpenAPI document: paths and answers from their types, and inputs from the table of fields.

use model::scenario::{
    FIELDS, Field, Kind, MAX_NAME_LENGTH, MAX_PORTION, MAX_RPS, MAX_SERVICES, MAX_TRAFFIC_POINTS,
    VERSION,
};
use serde_json::{Map, Value, json};
use utoipa::OpenApi;

const ABOUT_VERSION: &str = "The version of the keys' meaning and defaults. Default: 1.";

#[derive(OpenApi)]
#[openapi(
    paths(super::get_plan, super::post_plan, crate::health::health),
    // Relative to the document, so it holds under a path prefix.
    servers((url = "../..")),
)]
struct Api;

pub fn document() -> Value {
    let mut document = json!(Api::openapi());
    let fields = FIELDS.iter().map(|field| parameter(field.key, &description(field), field.kind));
    let parameters =
        [parameter("v", ABOUT_VERSION, Kind::Count(1, VERSION))].into_iter().chain(fields);
    let plan = &mut document["paths"]["/api/v1/plan"];
    plan["get"]["parameters"] = parameters.collect();
    plan["post"]["requestBody"] = json!({
        "required": true,
        "content": { "application/json": { "schema": reference("Scenario") } },
    });
    let schemas = &mut document["components"]["schemas"];
    schemas["Scenario"] = scenario();
    schemas["Service"] = json!({
        "type": "object",
        "description": "One service's own keys.",
        "properties": properties(),
        "additionalProperties": reference("Blank"),
    });
    schemas["Text"] = json!({
        "type": ["string", "null"],
        "description": "Any value may be spelled as in a link.",
    });
    schemas["Blank"] = json!({
        "type": ["string", "null"],
        "pattern": r"^\s*$",
        "description": "The same as leaving the key out.",
    });
    document
}

fn name_pattern() -> String {
    format!("[A-Za-z0-9_-]{{1,{MAX_NAME_LENGTH}}}")
}

fn scenario() -> Value {
    let name = name_pattern();
    let mut properties = properties();
    properties.insert("v".to_owned(), property(ABOUT_VERSION, Kind::Count(1, VERSION)));
    let by_name = json!({
        "type": "object",
        "maxProperties": MAX_SERVICES,
        "propertyNames": { "pattern": format!("^{name}$") },
        "additionalProperties": reference("Service"),
    });
    let listed = json!({
        "type": "array",
        "maxItems": MAX_SERVICES,
        "items": { "type": "object", "required": ["name"], "description": "A Service, with its name." },
    });
    let services = json!({
        "description": "Several services or pools. Keys outside them apply to all.",
        "anyOf": [by_name, listed, reference("Blank")],
    });
    properties.insert("services".to_owned(), services);
    json!({
        "type": "object",
        "description": "Every key is optional. Rules that span keys, such as max_replicas being \
                        at least replicas, and the ranges of durations are checked too.",
        "properties": properties,
        "patternProperties": {
            format!(r"^{name}\.[a-z0-9_]+$"): { "description": "A service's key: web.replicas." },
        },
        "additionalProperties": { "anyOf": [reference("Service"), reference("Blank")] },
        "examples": [{ "replicas": 4, "max_connections": 200, "rps": 800, "latency_p50": "8ms" }],
    })
}

fn parameter(key: &str, description: &str, kind: Kind) -> Value {
    json!({
        "name": key,
        "in": "query",
        "description": description,
        "schema": schema(kind),
        "allowEmptyValue": true,
        "explode": false,
    })
}

fn properties() -> Map<String, Value> {
    FIELDS
        .iter()
        .map(|field| (field.key.to_owned(), property(&description(field), field.kind)))
        .collect()
}

fn property(description: &str, kind: Kind) -> Value {
    let forms = [schema(kind), reference("Text")].into_iter().chain(other_json_form(kind));
    json!({ "description": description, "anyOf": forms.collect::<Value>() })
}

/// What else a body may hold, because its values are read as their text.
fn other_json_form(kind: Kind) -> Option<Value> {
    match kind {
        Kind::Duration(0.0, _) => Some(json!({ "const": 0 })),
        Kind::Choice(choices) => {
            let versions: Vec<f64> =
                choices().iter().filter_map(|one| one.id.parse().ok()).collect();
            (!versions.is_empty()).then(|| json!({ "enum": versions }))
        }
        Kind::Rates => {
            Some(json!({ "type": ["number", "array"], "items": { "type": ["number", "string"] } }))
        }
        _ => None,
    }
}

fn description(field: &Field) -> String {
    let (accepted, default) = (field.kind.accepted(), field.default_text());
    format!("{}: {accepted}. {} Default: {default}.", field.label, field.help)
}

fn schema(kind: Kind) -> Value {
    let percent = |digits| json!({ "type": "string", "pattern": format!("^(100|{digits})%$") });
    match kind {
        Kind::Count(min, max) => json!({ "type": "integer", "minimum": min, "maximum": max }),
        Kind::Number(min, max) => json!({ "type": "number", "minimum": min, "maximum": max }),
        Kind::Share => {
            json!({ "anyOf": [schema(Kind::Number(0.0, 1.0)), percent(r"[0-9]{1,2}(\.[0-9]+)?")] })
        }
        Kind::Portion => {
            json!({ "anyOf": [schema(Kind::Count(0, MAX_PORTION)), percent("[0-9]{1,2}")] })
        }
        Kind::Duration(min, _) => {
            let zero = if min == 0.0 { "0|" } else { "" };
            let pattern = format!(r"^({zero}([0-9]+(\.[0-9]+)?(us|ms|s|m|h|d))+)$");
            json!({ "type": "string", "pattern": pattern })
        }
        Kind::Choice(choices) => {
            let ids: Vec<_> = choices().iter().map(|choice| choice.id).collect();
            json!({ "type": "string", "enum": ids })
        }
        Kind::Name => json!({ "type": "string", "pattern": format!("^{}$", name_pattern()) }),
        Kind::Rates => json!({
            "type": "array",
            "items": schema(Kind::Number(0.0, MAX_RPS)),
            "minItems": 1,
            "maxItems": MAX_TRAFFIC_POINTS,
        }),
    }
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}
