//! Where users reach this server, for links that leave the page.

use std::str::FromStr;

use axum::http::{HeaderMap, Uri, header};

/// The page's absolute address, ending in `/`. Handlers get it as an `Extension`.
///
/// It holds only characters that mean nothing to HTML, Markdown or a code comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address(String);

impl Address {
    /// What a request says of itself, through the headers that proxies set.
    pub(super) fn of_request(headers: &HeaderMap) -> Self {
        let first = |name: &str| Some(headers.get(name)?.to_str().ok()?.split(',').next()?.trim());
        let scheme = first("x-forwarded-proto").unwrap_or("http");
        let host = first("x-forwarded-host").or(first(header::HOST.as_str())).unwrap_or_default();
        let prefix = first("x-forwarded-prefix").unwrap_or_default();
        let address = format!("{scheme}://{host}{prefix}").parse();
        address.unwrap_or_else(|_| Self("http://localhost/".to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The path without its last `/`, so empty at the root.
    pub(super) fn prefix(&self) -> &str {
        let after_scheme = self.0.split_once("://").map_or("", |(_, rest)| rest);
        after_scheme.find('/').map_or("", |start| after_scheme[start..].trim_end_matches('/'))
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str =
            "expected an address without a query, such as https://tools.example.com/pooltune/";
        let uri: Uri = text.parse().map_err(|_| EXPECTED)?;
        let is_plain = |text: &str, marks: &str| {
            text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        let is_web = matches!(uri.scheme_str(), Some("http" | "https"));
        let has_host = uri.host().is_some_and(|host| !host.is_empty());
        let has_plain_path = is_plain(uri.path(), "-._~/") && !uri.path().contains("//");
        (is_web && has_host && has_plain_path && is_plain(text, "-._~/:[]"))
            .then(|| Self(format!("{}/", text.trim_end_matches('/'))))
            .ok_or(EXPECTED)
    }
}
