//! Refusals, all in one shape.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use model::FieldError;
use serde::Serialize;

use crate::queue::Busy;

/// Why a request got no answer.
#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    message: String,
    /// Every bad key. Empty if the fault lies elsewhere.
    errors: Vec<FieldError>,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), errors: Vec::new() }
    }
}

impl From<Vec<FieldError>> for Problem {
    fn from(errors: Vec<FieldError>) -> Self {
        let message =
            format!("the scenario has {}", model::words::counted(errors.len() as u64, "bad key"));
        Self { status: StatusCode::BAD_REQUEST, message, errors }
    }
}

impl From<Busy> for Problem {
    fn from(_: Busy) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "pooltune is busy; try again in a second")
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Json(&self)).into_response()
    }
}

impl IntoResponse for Busy {
    fn into_response(self) -> Response {
        Problem::from(self).into_response()
    }
}
