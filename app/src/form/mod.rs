//! The form, made from the table of fields. Without scripts it submits to the server.

mod control;
mod picker;
mod probe;
mod search;
mod services;
mod summary;

use leptos::prelude::*;
use model::scenario::{
    FIELDS, Field, Group, POOL_RATE, Shown, VERSION, field_of, qualified, unqualified,
};

use crate::erase::Erase;
use crate::state::State;
pub use summary::{given, phone_summary};

pub fn form(state: State) -> AnyView {
    let submit = move |event: leptos::ev::SubmitEvent| event.prevent_default();
    let leading = FIELDS.iter().filter(|field| leads(field));
    view! {
        <form
            class="inputs"
            class:searching=move || !state.search.read().trim().is_empty()
            action="./"
            aria-label="Scenario"
            autocomplete="off"
            spellcheck="false"
            on:submit=submit
            on:focusin=move |_| state.warm_up()
            on:pointermove=move |_| state.warm_up()
        >
            <input type="hidden" name="v" value=VERSION.to_string() />
            {services::switcher(state)}
            {search::tools(state)}
            <div class="fields">{leading.map(|field| control::field(state, field)).collect_view()}</div>
            {Group::ALL.map(|group| folded_group(state, group)).collect_view()}
            {probe::offer(state)}
            {move || (!state.is_live.get()).then(|| unscripted(state))}
        </form>
    }
    .erased()
}

/// The id of a field's box, for links to it.
pub fn field_id(key: &str) -> String {
    format!("field-{key}")
}

/// A key as the form names it, with its service. An unknown key has no label.
pub fn label_of(key: &str) -> Option<String> {
    let (service, key) = unqualified(key);
    let field = Field::find(key)?;
    let today = if field.group == Group::Today { " today" } else { "" };
    let service = service.map(|name| format!("{name}: ")).unwrap_or_default();
    Some(format!("{service}{}{today}", field.label))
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
        fields()
            .filter(|field| draft.typed.get(&draft.key_of(field, scope.as_deref())).is_some())
            .count()
    });
    let has_error = move || {
        let (draft, scope) = (state.draft.read(), state.scope.read());
        let keys: Vec<_> = fields().map(|field| draft.key_of(field, scope.as_deref())).collect();
        state.errors.read().iter().any(|error| keys.contains(&error.key))
    };
    let starts_open = move || untrack(|| filled.get() > 0 || has_error());
    let is_found = Memo::new(move |_| {
        fields()
            .map(|field| search::finds(state, field))
            .try_fold(false, |any, it| Some(any || it?))
    });
    let reopens = move || {
        state.replaced.track();
        is_found.get().unwrap_or_else(starts_open)
    };
    let tally = move || match filled.get() {
        _ if has_error() => "has an error".to_owned(),
        0 => String::new(),
        count => format!("{count} set"),
    };
    let view = view! {
        <details open=starts_open() prop:open=reopens hidden=move || is_found.get() == Some(false)>
            <summary>{group.title()}<span class="tally">{tally}</span></summary>
            <div class="fields">{fields().map(|field| control::field(state, field)).collect_view()}</div>
        </details>
    };
    Some(view.erased())
}

/// What a form needs to submit: a button, and the keys of the services that it does not show.
fn unscripted(state: State) -> AnyView {
    let (draft, scope) = (state.draft.get_untracked(), state.scope.get_untracked());
    let mut shown: Vec<_> =
        FIELDS.iter().map(|field| draft.key_of(field, scope.as_deref())).collect();
    // The rate's box holds what a rate for each pool adds up to.
    shown.push(qualified(scope.as_deref(), POOL_RATE));
    let is_kept = |key: &str| match unqualified(key) {
        (Some(_), "v") => true,
        (_, key) => field_of(key).is_some(),
    };
    let inputs = draft.inputs();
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
