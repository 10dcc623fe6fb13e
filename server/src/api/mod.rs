//! The JSON API.

mod openapi;

use std::sync::LazyLock;
use std::time::Duration;

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use model::scenario::file::{self, MAX_BYTES};
use model::{Inputs, Plan, Scenario};

use crate::planner::{LONGEST_WAIT, Planner};
use crate::problem::Problem;

const BODY_TIME: Duration = Duration::from_secs(10);

pub fn routes() -> Router<Planner> {
    static DOCUMENT: LazyLock<serde_json::Value> = LazyLock::new(openapi::document);
    Router::new()
        .route("/api/v1/plan", get(get_plan).post(post_plan))
        .route("/api/v1/openapi.json", get(async || Json(&*DOCUMENT)))
}

/// Plan the scenario of a link
///
/// The query is that of the page. With several services, each one's own keys carry its name:
/// `web.replicas=4`. A blank value is the same as none.
#[utoipa::path(get, path = "/api/v1/plan", responses(
    (status = 200, description = "The plan", body = Plan, headers(("ETag" = String))),
    (status = 304, description = "The plan named by If-None-Match is still the answer"),
    (status = 400, description = "Every bad key, with its value and what is accepted", body = Problem),
    (status = 414, description = "The URL is too long", body = Problem),
    (status = 503, description = "The queue is full", body = Problem, headers(("Retry-After" = u32))),
))]
async fn get_plan(
    State(planner): State<Planner>,
    RawQuery(query): RawQuery,
) -> Result<Response, Problem> {
    answer(&planner, &Inputs::from_query(&query.unwrap_or_default())).await
}

/// Plan a scenario given as JSON
#[utoipa::path(post, path = "/api/v1/plan", responses(
    (status = 200, description = "The plan", body = Plan),
    (status = 400, description = "Every bad key, or why the body cannot be read", body = Problem),
    (status = 408, description = "The body came too slowly", body = Problem),
    (status = 413, description = "The body is too large", body = Problem),
    (status = 503, description = "The queue is full", body = Problem, headers(("Retry-After" = u32))),
))]
async fn post_plan(
    State(planner): State<Planner>,
    RawQuery(query): RawQuery,
    body: Body,
) -> Result<Response, Problem> {
    let bad_request = |message: String| Problem::new(StatusCode::BAD_REQUEST, message);
    let inputs =
        file::read_json(&read(body).await?).map_err(|error| bad_request(error.to_string()))?;
    // Keys in the URL count too, and one that contradicts the body is refused.
    let query = Inputs::from_query(&query.unwrap_or_default());
    answer(&planner, &inputs.iter().chain(query.iter()).collect()).await
}

async fn answer(planner: &Planner, inputs: &Inputs) -> Result<Response, Problem> {
    let plan = planner.plan(Scenario::parse(inputs)?).await?;
    Ok(planner.rendering.run(LONGEST_WAIT, move || Json(&*plan).into_response()).await?)
}

async fn read(body: Body) -> Result<axum::body::Bytes, Problem> {
    let too_large = || {
        let message = format!("expected a whole body of at most {} KiB", MAX_BYTES / 1024);
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    };
    if body.size_hint().lower() > MAX_BYTES as u64 {
        return Err(too_large());
    }
    let Ok(bytes) = tokio::time::timeout(BODY_TIME, to_bytes(body, MAX_BYTES)).await else {
        let message = format!("expected the body within {} s", BODY_TIME.as_secs());
        return Err(Problem::new(StatusCode::REQUEST_TIMEOUT, message));
    };
    bytes.map_err(|_| too_large())
}
