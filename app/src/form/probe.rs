//! The SQL that measures what the fields above it ask for.

use leptos::prelude::*;
use model::library::Engine;
use model::scenario::Field;
use readers::{PROBE_SECONDS, probe};

use crate::erase::Erase;
use crate::state::State;
use crate::widgets::copy_button;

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
    view! {
        <details class="probe">
            <summary>"Measure the limit, rate and hold time"</summary>
            <p class="help">
                "Run this on the database while the service is busy, and put its output in the paste box at the top of the page. "
                "It only reads. For MySQL, choose that engine first."
            </p>
            <div class="snippet">
                {copy_button()}
                <pre tabindex="0" role="group" aria-label="The probe's SQL"><code>{sql}</code></pre>
            </div>
        </details>
    }
    .erased()
}
