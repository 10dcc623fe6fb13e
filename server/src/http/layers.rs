//! What happens to every request and response.

use std::hash::{DefaultHasher, Hasher};
use std::time::Instant;

use axum::body::{Body, to_bytes};
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use model::words::count;

use crate::address::Address;
use crate::planner::milliseconds_since;
use crate::problem::Problem;

pub const MAX_URL_BYTES: usize = 32 * 1024;

/// A handler that sets one of these keeps its own.
const USUAL_HEADERS: [(&str, &str); 9] = [
    ("content-security-policy", app::document::CONTENT_POLICY),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    // The URL is the scenario.
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("permissions-policy", "camera=(), geolocation=(), microphone=()"),
    ("x-robots-tag", "noindex"),
    ("cache-control", "no-cache"),
];

pub async fn add_usual_headers(mut response: Response) -> Response {
    for (name, value) in USUAL_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    if response.status() == StatusCode::SERVICE_UNAVAILABLE {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(1));
    }
    response
}

/// Logs the route and not the URL, so that nothing a user typed is kept.
pub async fn log(request: Request, next: Next) -> Response {
    let (start, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let response = next.run(request).await;
    let route = route.as_ref().map_or("unknown", MatchedPath::as_str);
    let (status, ms) = (response.status().as_u16(), milliseconds_since(start));
    if route.ends_with("/healthz") {
        tracing::debug!(%method, route, status, ms, "request");
    } else {
        tracing::info!(%method, route, status, ms, "request");
    }
    response
}

pub async fn limit_url(request: Request, next: Next) -> Response {
    if request.uri().path_and_query().is_some_and(|url| url.as_str().len() > MAX_URL_BYTES) {
        let most = count(MAX_URL_BYTES as u64);
        let message = format!("expected a URL of at most {most} bytes; POST a larger scenario");
        return Problem::new(StatusCode::URI_TOO_LONG, message).into_response();
    }
    next.run(request).await
}

pub async fn add_address(State(public): State<Option<Address>>, mut request: Request) -> Request {
    let address = public.unwrap_or_else(|| Address::of_request(request.headers()));
    request.extensions_mut().insert(address);
    request
}

/// Tags each answer by its content, and answers 304 to a client that has it already.
pub async fn revalidate(request: Request, next: Next) -> Response {
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    let held = request.headers().get(header::IF_NONE_MATCH).cloned();
    let response = next.run(request).await;
    if !is_read || response.status() != StatusCode::OK {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let Ok(bytes) = to_bytes(body, usize::MAX).await else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    parts.headers.entry(header::ETAG).or_insert_with(|| tag(&bytes));
    if held.is_some_and(|held| names_tag(&held, &parts.headers)) {
        parts.status = StatusCode::NOT_MODIFIED;
        parts.headers.remove(header::CONTENT_LENGTH);
        return Response::from_parts(parts, Body::empty());
    }
    Response::from_parts(parts, bytes.into())
}

/// Weak, because compression comes afterwards. The hasher's keys are fixed, so replicas agree.
fn tag(content: &[u8]) -> HeaderValue {
    let mut hasher = DefaultHasher::new();
    hasher.write(content);
    HeaderValue::try_from(format!("W/\"{:016x}\"", hasher.finish())).expect("bug: a tag is ASCII")
}

fn names_tag(held: &HeaderValue, headers: &HeaderMap) -> bool {
    let (Ok(held), Ok(tag)) = (held.to_str(), headers[header::ETAG].to_str()) else { return false };
    held.split(',')
        .map(str::trim)
        .any(|held| held == "*" || held.trim_start_matches("W/") == tag.trim_start_matches("W/"))
}
