//! The form, made from the table of fields. Without scripts it submits to the server.

mod control;
mod picker;
mod probe;
mod services;

use leptos::prelude::*;
use leptos::task::spawn_local;
use model::scenario::{
    FIELDS, Field, Group, POOL_RATE, Shown, VERSION, field_of, qualified, unqualified,
};

use crate::draft::key_of;
use crate::erase::Erase;
use crate::state::State;

pub fn form(state: State) -> AnyView {
    let submit = move |event: leptos::ev::SubmitEvent| event.prevent_default();
    // Many visitors only read. For the others, a first run fetches the planner and lets the browser
    // optimise it before their first keystroke.
    let is_warm = StoredValue::new(false);
    let warm_up = move || {
        if let Some(link) = state.link.get_untracked().filter(|_| !is_warm.get_value()) {
            is_warm.set_value(true);
            spawn_local(state.plan(link));
        }
    };
    let leading = FIELDS.iter().filter(|field| leads(field));
    view! {
        <form
            class="inputs"
            action="./"
            aria-label="Scenario"
            autocomplete="off"
            spellcheck="false"
            on:submit=submit
            on:focusin=move |_| warm_up()
            on:pointermove=move |_| warm_up()
        >
            <input type="hidden" name="v" value=VERSION.to_string() />
            {services::switcher(state)}
            <div class="fields">{leading.map(|field| control::field(state, field)).collect_view()}</div>
            {probe::offer(state)}
            {Group::ALL.map(|group| folded_group(state, group)).collect_view()}
            {move || (!state.is_live.get()).then(|| unscripted(state))}
        </form>
    }
    .erased()
}

/// The id of a field's box, for links to it.
pub fn field_id(key: &str) -> String {
    format!("field-{key}")
}

/// The traffic shape's own fields stay next to it.
fn leads(field: &Field) -> bool {
    matches!(field.shown, Shown::First | Shown::When("shape", _))
}

fn folded_group(state: State, group: Group) -> Option<AnyView> {
    let fields = move || group.fields().filter(|field| !leads(field));
    fields().next()?;
    let filled = Memo::new(move |_| {
        let (draft, scope) = (state.draft.read(), state.scope.read());
        fields().filter(|field| draft.typed.get(&key_of(field, scope.as_deref())).is_some()).count()
    });
    let has_error = move || {
        let scope = state.scope.read();
        let keys: Vec<_> = fields().map(|field| key_of(field, scope.as_deref())).collect();
        state.errors.read().iter().any(|error| keys.contains(&error.key))
    };
    let starts_open = move || untrack(|| filled.get() > 0 || has_error());
    let reopens = move || {
        state.replaced.track();
        starts_open()
    };
    let tally = move || match filled.get() {
        _ if has_error() => "has an error".to_owned(),
        0 => String::new(),
        count => format!("{count} set"),
    };
    let view = view! {
        <details open=starts_open() prop:open=reopens>
            <summary>{group.title()}<span class="tally">{tally}</span></summary>
            <div class="fields">{fields().map(|field| control::field(state, field)).collect_view()}</div>
        </details>
    };
    Some(view.erased())
}

/// What a form needs to submit: a button, and the keys of the services that it does not show.
fn unscripted(state: State) -> AnyView {
    let scope = state.scope.get_untracked();
    let mut shown: Vec<_> = FIELDS.iter().map(|field| key_of(field, scope.as_deref())).collect();
    // The rate's box holds what a rate for each pool adds up to.
    shown.push(qualified(scope.as_deref(), POOL_RATE));
    let is_kept = |key: &str| match unqualified(key) {
        (Some(_), "v") => true,
        (_, key) => field_of(key).is_some(),
    };
    let inputs = state.draft.read_untracked().inputs();
    let others = (inputs.iter())
        .filter(|(key, _)| is_kept(key) && !shown.iter().any(|other| other == key))
        .map(|(key, text)| view! { <input type="hidden" name=key.to_owned() value=text.to_owned() /> });
    view! {
        <div class="submit">
            {others.collect_view()}
            <button type="submit" class="primary">"Calculate"</button>
        </div>
    }
    .erased()
}
