//! The documents that the server sends: the page, and a chart that stands alone.

use leptos::prelude::*;
use model::Plan;

pub use crate::chart::standalone_svg;
use crate::{Visit, page, preview};

/// Nothing inline and nothing from elsewhere.
pub const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; \
    worker-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; \
    base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

const ABOUT: &str =
    "What to set a database connection pool to, why, and how long requests will wait.";

/// The whole page. `assets` is the relative URL of the folder of scripts and styles.
pub fn html(visit: Visit, assets: &str) -> String {
    Owner::new().with(|| {
        let head = head(&visit, assets).to_html();
        let body = page(visit).to_html();
        format!("<!DOCTYPE html><html lang=\"en\"><head>{head}</head><body>{body}</body></html>")
    })
}

fn head(visit: &Visit, assets: &str) -> AnyView {
    let asset = |name: &str| format!("{assets}/{name}");
    let title = match visit.has_server {
        true => preview::title(visit.plan.as_ref()),
        false => "pooltune".to_owned(),
    };
    let description = visit.plan.as_ref().map_or_else(|| ABOUT.to_owned(), description);
    // No text in the data can end its element.
    let data = serde_json::to_string(visit).unwrap_or_default().replace('<', "\\u003c");
    let open_graph = |property: &'static str, content: String| {
        leptos::html::meta().attr("property", property).content(content)
    };
    // A file server sends no policy. Only a header may say who can frame a page.
    let policy = CONTENT_POLICY.split("; ").filter(|rule| !rule.starts_with("frame-ancestors"));
    let policy = policy.collect::<Vec<_>>().join("; ");
    view! {
        <meta charset="utf-8" />
        {(!visit.has_server).then(|| view! { <meta http-equiv="content-security-policy" content=policy /> })}
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title inner_html=title.clone().to_html()></title>
        <meta name="description" content=description.clone() />
        {open_graph("og:site_name", "pooltune".to_owned())}
        {open_graph("og:title", title)}
        {open_graph("og:description", description)}
        <link rel="icon" href=asset("icon.svg") />
        <link rel="stylesheet" href=asset("style.css") />
        <link rel="modulepreload" href=asset("page.js") />
        <link rel="modulepreload" href=asset("browser.js") />
        <link rel="modulepreload" href=asset("lanes.js") />
        <script type="module" src=asset("start.js")></script>
        <script type="application/json" id="visit" inner_html=data></script>
    }
    .into_any()
}

fn description(plan: &Plan) -> String {
    let settings: Vec<_> =
        plan.advice.iter().map(|advice| format!(" {}: {}.", advice.label, advice.value)).collect();
    format!("{}: {}{}", preview::verdict_label(plan.verdict), plan.summary, settings.concat())
}
