//! The sums behind the advice, what was assumed, and what was given.

use leptos::prelude::*;
use maud::{Markup, html};
use model::Plan;
use model::plan::Assumption;
use model::scenario::unqualified;

use super::{Answer, part, titled};
use crate::erase::Erase;
use crate::form::{field_id, given, label_of};
use crate::widgets::section;

pub fn workings(answer: Answer) -> AnyView {
    vec![
        part(answer.report, |plan| html! { @if !plan.services.is_empty() { (sums(plan)) } }),
        part(answer.service_report, sums),
        part(answer.report, inputs),
    ]
    .erased()
}

fn sums(plan: &Plan) -> Markup {
    let steps = html! { @for step in &plan.arithmetic { dl { dt { (step.label) } dd { (step.working) } } } };
    let assumptions = html! {
        @for Assumption { key, text } in &plan.assumptions {
            @let label = label_of(key).unwrap_or_else(|| key.clone());
            dl { dt { a href={ "#" (field_id(unqualified(key).1)) } { (label) } } dd { (text) } }
        }
    };
    html! {
        (section("terms", &titled("The arithmetic", plan), steps))
        (section("terms", &titled("What was assumed", plan), assumptions))
    }
}

fn inputs(plan: &Plan) -> Markup {
    let inputs = html! { @for input in given(&plan.link) { dl { dt { (input.label) } dd { (input.value) } } } };
    section("terms given", "What was given", inputs)
}
