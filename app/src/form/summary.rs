//! The inputs in words: for a phone, whose form is folded away, and for the answer and print.

use leptos::prelude::*;
use model::Inputs;
use model::scenario::{Kind, field_of, unqualified};

use super::label_of;
use crate::erase::Erase;
use crate::state::State;

/// One input that was given.
pub struct Given {
    pub label: String,
    pub value: String,
}

pub fn given(link: &str) -> Vec<Given> {
    let one = |(key, text): (&str, &str)| {
        let choice = match field_of(unqualified(key).1)?.kind {
            Kind::Choice(choices) => choices().into_iter().find(|choice| choice.id == text),
            _ => None,
        };
        let value = choice.map_or(text, |choice| choice.label).to_owned();
        Some(Given { label: label_of(key)?, value })
    };
    Inputs::from_query(link).iter().filter_map(one).collect()
}

/// A checkbox and CSS unfold the form, so that needs no script.
pub fn phone_summary(state: State) -> AnyView {
    let words = move || {
        let given = given(&state.link.get().unwrap_or_default());
        let words: Vec<_> = given.iter().map(|it| format!("{} {}", it.label, it.value)).collect();
        if words.is_empty() { "All defaults".to_owned() } else { words.join(" · ") }
    };
    view! {
        <label class="inputs-summary">
            <input type="checkbox" id="show-inputs" class="unseen" aria-label="Edit the inputs" />
            <span>{words}</span>
        </label>
    }
    .erased()
}
