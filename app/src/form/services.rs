//! Choosing, adding, renaming and removing the services of a scenario.

use leptos::prelude::*;
use model::scenario::MAX_SERVICES;

use crate::browser;
use crate::erase::Erase;
use crate::state::State;

const NAME_BOX: &str = "service-name";

pub fn switcher(state: State) -> AnyView {
    let names = Memo::new(move |_| state.draft.read().services.clone());
    let tabs = move || {
        let names = names.get();
        let shared = (!names.is_empty()).then_some(None);
        names.into_iter().map(Some).chain(shared).map(|name| tab(state, name)).collect_view()
    };
    let add = move |_| {
        let mut name = None;
        state.change(None, |draft| name = Some(draft.add_service()));
        state.show(name);
        browser::reveal(NAME_BOX);
    };
    let is_shared = move || !names.read().is_empty() && state.scope.read().is_none();
    view! {
        <div class="switcher">
            <h2>{move || if names.read().is_empty() { "Your service" } else { "Your services" }}</h2>
            <button
                type="button"
                class="quiet scripted"
                id="add-service"
                disabled={move || names.read().len() >= MAX_SERVICES}
                on:click=add
            >
                "Add a service"
            </button>
            <div class="tabs" role="group" aria-label="Service to edit">{tabs}</div>
            <p class="help" hidden=move || !is_shared()>
                "These values apply to every service that does not have its own."
            </p>
            {name_editor(state)}
            {own_database(state)}
        </div>
    }
    .erased()
}

fn tab(state: State, service: Option<String>) -> AnyView {
    let label = service.clone().unwrap_or_else(|| "All services".to_owned());
    let is_shown = {
        let service = service.clone();
        move || (*state.scope.read() == service).to_string()
    };
    view! {
        <button type="button" aria-pressed=is_shown on:click=move |_| state.show(service.clone())>
            {label}
        </button>
    }
    .erased()
}

fn own_database(state: State) -> AnyView {
    let is_own =
        move || state.scope.get().is_some_and(|name| state.draft.read().has_own_database(&name));
    let toggle = move |event| {
        let name = state.scope.get().unwrap_or_default();
        state.change(None, |draft| draft.set_own_database(&name, event_target_checked(&event)));
    };
    view! {
        <label class="check scripted" hidden=move || state.scope.read().is_none()>
            <input type="checkbox" prop:checked=is_own on:change=toggle />
            "On a database of its own, such as read replicas"
        </label>
    }
    .erased()
}

fn name_editor(state: State) -> AnyView {
    let error = RwSignal::new(None);
    let refused_text = RwSignal::new(None::<String>);
    // Each keystroke renames. A refused name goes back to this one, not to the keystroke before.
    let name_before_typing = StoredValue::new(None::<String>);
    let rename = move |event| {
        let (old, new) = (state.scope.get().unwrap_or_default(), event_target_value(&event));
        let original = name_before_typing.write_value().get_or_insert_with(|| old.clone()).clone();
        let refusal = state.draft.read().refusal_of_name(&old, &new);
        let name = if refusal.is_some() { original } else { new.clone() };
        state.change(Some(NAME_BOX), |draft| draft.rename_service(&old, &name));
        refused_text.set(refusal.is_some().then_some(new));
        error.set(refusal.map(|refusal| format!("{refusal}; the name stays {name}")));
        state.scope.set(Some(name));
    };
    let stop_typing = move || {
        name_before_typing.set_value(None);
        refused_text.set(None);
    };
    Effect::new(move || {
        state.replaced.track();
        stop_typing();
        error.set(None);
    });
    let remove = move |_| {
        let mut draft = state.draft.get();
        draft.remove_service(&state.scope.get().unwrap_or_default());
        state.replace(draft);
        browser::reveal("add-service");
    };
    view! {
        <div class="service-name scripted" hidden=move || state.scope.read().is_none()>
            <label for=NAME_BOX>"Name"</label>
            <input
                type="text"
                id=NAME_BOX
                autocapitalize="off"
                prop:value=move || refused_text.get().or(state.scope.get()).unwrap_or_default()
                aria-describedby="service-name-error"
                aria-invalid=move || refused_text.get().map(|_| "true")
                on:input=rename
                on:blur=move |_| stop_typing()
            />
            <button type="button" class="quiet" on:click=remove>"Remove"</button>
            <p class="field-error" id="service-name-error">{move || error.get()}</p>
        </div>
    }
    .erased()
}
