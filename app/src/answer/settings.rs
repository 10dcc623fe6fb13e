//! The recommended settings, beside today's.

use leptos::ev::MouseEvent;
use leptos::prelude::*;
use maud::{Markup, html};
use model::Plan;

use super::{Answer, is_fix, tables, titled};
use crate::erase::Erase;
use crate::widgets::section;

/// Every service's, so that print has them all.
pub fn all(plan: &Plan) -> Markup {
    let services =
        if plan.services.is_empty() { std::slice::from_ref(plan) } else { &plan.services };
    html! {
        @for service in services { (settings(service, is_fix(plan))) }
        (tables(plan, &["proxy"]))
    }
}

fn settings(plan: &Plan, is_fix: bool) -> Markup {
    let (title, advised) = match is_fix {
        true => ("Settings", "Set to"),
        false => ("The most that fits, which does not carry the traffic", "At best"),
    };
    let has_today = plan.advice.iter().any(|advice| advice.today.is_some());
    let caveat = plan.recommended.forecast.as_ref().and_then(|forecast| forecast.caveat.as_ref());
    let body = html! {
        table {
            thead { tr {
                th scope="col" { "Setting" }
                @if has_today { th scope="col" { "Today" } }
                th scope="col" { (advised) }
                th scope="col" { "Why" }
            } }
            tbody {
                @for advice in &plan.advice {
                    tr {
                        th scope="row" { (advice.label) " " code { (advice.name) } }
                        @if has_today { td.today { (advice.today.as_deref().unwrap_or_default()) } }
                        td.value.kept[advice.today.as_ref() == Some(&advice.value)] { (advice.value) }
                        td.reason { (advice.reason) }
                    }
                }
            }
        }
        @for (label, text) in [("Sensitivity", plan.sensitivity.as_ref()), ("Accuracy", caveat)] {
            @if let Some(text) = text { p.remark { strong { (label) } " " (text) } }
        }
    };
    section("settings", &titled(title, plan), body)
}

/// Without scripts, each link opens its service alone, with its share of the database.
pub fn service_tabs(Answer { state, plan, service: shown, .. }: Answer) -> AnyView {
    let tab = move |service: &Plan| {
        let name = service.name.clone();
        let show = move |event: MouseEvent| {
            if !(event.ctrl_key() || event.meta_key() || event.shift_key()) {
                event.prevent_default();
                state.show(name.clone());
            }
        };
        let current = shown.get().filter(|shown| shown.name == service.name).map(|_| "true");
        view! { <a href=service.link.clone() aria-current=current on:click=show>{service.name.clone()}</a> }
    };
    let tabs = move || plan.get().iter().flat_map(|plan| &plan.services).map(tab).collect_view();
    view! { <nav class="tabs service-tabs" aria-label="Service to show">{tabs}</nav> }.erased()
}
