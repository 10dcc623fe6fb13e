//! Whether the server takes requests.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Extension;
use axum::http::StatusCode;

use crate::problem::Problem;

/// Once set, each response closes its connection and `/healthz` fails.
#[derive(Clone, Default)]
pub struct Draining(Arc<AtomicBool>);

impl Draining {
    pub fn start(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn has_started(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Say whether the server takes requests
#[utoipa::path(get, path = "/healthz", responses(
    (status = 200, description = "It does, even while the queue is full", body = str),
    (status = 503, description = "It is shutting down", body = Problem),
))]
pub async fn health(Extension(draining): Extension<Draining>) -> Result<&'static str, Problem> {
    if draining.has_started() {
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "pooltune is shutting down"));
    }
    Ok("ok\n")
}
