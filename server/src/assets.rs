//! The scripts, styles and WebAssembly that build.rs embeds.

use axum::extract::Path;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::problem::Problem;

struct Asset {
    name: &'static str,
    plain: &'static [u8],
    gzip: &'static [u8],
    brotli: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// The relative URL of the assets. It holds a hash of them all, so they can name each other plainly.
pub fn folder() -> String {
    format!("assets/{VERSION}")
}

/// Each asset's name and bytes.
pub fn files() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    ASSETS.iter().map(|asset| (asset.name, asset.plain))
}

pub async fn asset(
    Path((version, name)): Path<(String, String)>,
    request: HeaderMap,
) -> Result<Response, Problem> {
    let asset = ASSETS.iter().find(|asset| asset.name == name && version == VERSION);
    let asset = asset.ok_or_else(|| {
        Problem::new(StatusCode::NOT_FOUND, "this version of pooltune has no such asset")
    })?;
    let encoded = [("br", asset.brotli), ("gzip", asset.gzip)];
    let encoded = encoded.into_iter().find(|(encoding, _)| accepts(&request, encoding));
    let headers = [
        (header::CONTENT_TYPE, content_type(asset.name)),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (header::VARY, "accept-encoding"),
    ];
    let tag = [(header::ETAG, format!("W/\"{VERSION}\""))];
    let mut response = (headers, tag, encoded.map_or(asset.plain, |(_, b)| b)).into_response();
    if let Some((encoding, _)) = encoded {
        response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static(encoding));
    }
    Ok(response)
}

fn accepts(request: &HeaderMap, encoding: &str) -> bool {
    let lists = request.get_all(header::ACCEPT_ENCODING).into_iter().flat_map(HeaderValue::to_str);
    lists.flat_map(|list| list.split(',')).any(|offer| {
        let (name, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
        let weight = weight.trim().trim_start_matches("q=").parse().unwrap_or(0.0);
        name.trim().eq_ignore_ascii_case(encoding) && weight > 0.0
    })
}

pub fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "text/javascript; charset=utf-8",
    }
}
