//! The SQL that measures what the fields above it ask for.

use leptos::prelude::*;
use maud::html;
use model::library::Engine;
use model::scenario::Field;
use readers::{PROBE_SECONDS, probe};

use crate::erase::Erase;
use crate::state::State;
use crate::widgets::{copy_button, text_view};

pub fn offer(state: State) -> AnyView {
    let engine = Memo::new(move |_| {
        let (typed, field) = (&state.draft.read().typed, Field::find("engine")?);
        let id = typed.get(field.key).and_then(|text| field.canonical(text));
        Some(id.unwrap_or_else(|| field.placeholder(typed, None)))
    });
    let sql = move || {
        let is_mysql = engine.read().as_deref() == Some(Engine::MySql.id());
        probe(if is_mysql { Engine::MySql } else { Engine::Postgres }, PROBE_SECONDS)
    };
    let body = move || {
        html! {
            p.help {
                "Run this on the database while the service is busy, and put its output in the "
                a href="#incident" { "paste box" } ". It only reads. For MySQL, choose that engine first."
            }
            div.snippet {
                (copy_button())
                pre tabindex="0" role="group" aria-label="The probe's SQL" { code { (sql()) } }
            }
        }
    };
    view! { <details class="probe"><summary>"Measure the limit, rate and hold time"</summary>{text_view(body)}</details> }
        .erased()
}
