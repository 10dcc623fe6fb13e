//! Finding any field by its words, and the switch that shows every field's help.

use leptos::prelude::*;
use model::scenario::{FIELDS, Field};

use crate::erase::Erase;
use crate::state::State;

pub fn tools(state: State) -> AnyView {
    let finds_none = move || FIELDS.iter().all(|field| finds(state, field) == Some(false));
    view! {
        <div class="form-tools">
            <input
                type="search"
                class="scripted"
                aria-label="Find a field"
                placeholder="Find a field"
                prop:value=move || state.search.get()
                on:input=move |event| state.search.set(event_target_value(&event))
            />
            <label class="check"><input type="checkbox" id="show-help" />"Help"</label>
            <p class="note" role="status">{move || finds_none().then_some("No field matches.")}</p>
        </div>
    }
    .erased()
}

/// Whether a field has every word that is searched for; `None` if there is no search.
pub fn finds(state: State, field: &Field) -> Option<bool> {
    let search = state.search.read().to_ascii_lowercase();
    search.split_whitespace().next()?;
    let own_name = field.setting_name(&state.draft.read().typed, state.scope.read().as_deref());
    let text = [field.label, field.key, field.help, field.group.title(), own_name.unwrap_or("")];
    let text = text.join(" ").to_ascii_lowercase();
    Some(search.split_whitespace().all(|word| text.contains(word)))
}
