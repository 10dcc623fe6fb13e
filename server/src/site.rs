//! The page, its assets and its charts.

use std::time::Duration;

use app::{Visit, document};
use axum::extract::{Path, RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Extension, Router};
use model::Scenario;

use crate::address::Address;
use crate::assets;
use crate::planner::{LONGEST_WAIT, Planner};
use crate::problem::Problem;

pub const PAGE_WITHOUT_SERVER: &str = "index.html";
/// A service worker can serve only the folder that it lies in, so it is not among the assets.
pub const SERVICE_WORKER: &str = "service-worker.js";
const WORKER_HEADING: &str = "// pooltune's service worker\n";

pub fn routes() -> Router<Planner> {
    let script_type = [(header::CONTENT_TYPE, assets::content_type(SERVICE_WORKER))];
    Router::new()
        .route("/", get(page))
        .route("/assets/{version}/{name}", get(assets::asset))
        .route("/chart/{file}", get(chart))
        .route(&format!("/{PAGE_WITHOUT_SERVER}"), get(async || Html(page_without_server())))
        .route(&format!("/{SERVICE_WORKER}"), get(async move || (script_type, service_worker())))
}

/// The page that plans any link in the browser: offline, and from a file server.
pub fn page_without_server() -> String {
    document::html(Visit::without_server(), &assets::folder())
}

/// It changes with every release, which is what makes a browser fetch the new one.
pub fn service_worker() -> String {
    let (folder, files): (_, Vec<_>) = (assets::folder(), assets::files().map(|it| it.0).collect());
    let release =
        serde_json::json!({ "folder": folder, "files": files, "page": PAGE_WITHOUT_SERVER });
    format!("{WORKER_HEADING}self.release = {release};\nimportScripts(\"{folder}/offline.js\");\n")
}

pub fn is_service_worker(script: &str) -> bool {
    script.starts_with(WORKER_HEADING)
}

/// Bad inputs and a busy server still get the form. Once its scripts run, the page plans for itself.
async fn page(
    State(planner): State<Planner>,
    Extension(address): Extension<Address>,
    RawQuery(query): RawQuery,
) -> Result<Response, Problem> {
    let query = query.unwrap_or_default();
    let mut visit = Visit::new(&query, address.as_str());
    let status = match Scenario::parse(&visit.inputs) {
        Err(_) => StatusCode::BAD_REQUEST,
        // A submitted form names every empty box, which makes a poor link.
        Ok(scenario) if query.contains("=&") => {
            return Ok(Redirect::to(&scenario.link()).into_response());
        }
        Ok(scenario) => {
            visit.plan = planner.plan(scenario).await.ok().map(|plan| (*plan).clone());
            if visit.plan.is_some() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
        }
    };
    // Under overload, the form alone is worth writing only if nothing else waits to be.
    let is_busy = status == StatusCode::SERVICE_UNAVAILABLE;
    let patience = if is_busy { Duration::ZERO } else { LONGEST_WAIT };
    let html = move || Html(document::html(visit, &assets::folder()));
    Ok((status, planner.rendering.run(patience, html).await?).into_response())
}

async fn chart(
    State(planner): State<Planner>,
    Path(file): Path<String>,
    RawQuery(query): RawQuery,
) -> Result<Response, Problem> {
    let plan = planner.plan(Scenario::from_query(&query.unwrap_or_default())?).await?;
    let chart = plan.charts.iter().find(|chart| file.strip_suffix(".svg") == Some(&chart.id));
    let chart = chart.ok_or_else(|| {
        let files: Vec<_> = plan.charts.iter().map(|chart| format!("{}.svg", chart.id)).collect();
        let message = format!("this scenario's charts are {}", files.join(", "));
        Problem::new(StatusCode::NOT_FOUND, message)
    })?;
    // A wiki on another origin may show it.
    let headers = [
        (header::CONTENT_TYPE.as_str(), "image/svg+xml"),
        ("cross-origin-resource-policy", "cross-origin"),
    ];
    Ok((headers, document::standalone_svg(chart)).into_response())
}
