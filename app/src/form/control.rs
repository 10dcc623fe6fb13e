//! One field: its label, box, help and error.

use leptos::prelude::*;
use maud::html;
use model::base::Choice;
use model::scenario::{Field, Kind, STACKS, unqualified};
use model::words::excerpt;

use super::{field_id, picker};
use crate::erase::Erase;
use crate::state::State;

/// A field, tied to the service that the form shows.
#[derive(Clone, Copy)]
pub struct Control {
    pub state: State,
    pub field: &'static Field,
    pub shown: Memo<Shown>,
}

#[derive(Clone, PartialEq)]
pub struct Shown {
    pub key: String,
    pub text: String,
    /// What an empty box stands for.
    pub placeholder: String,
    pub error: Option<String>,
    /// What stands beside the label.
    aside: Option<String>,
    is_hidden: bool,
}

impl Shown {
    fn new(state: State, field: &Field) -> Self {
        let (draft, scope) = (state.draft.read(), state.scope.read());
        let (typed, service) = (&draft.typed, scope.as_deref());
        let key = draft.key_of(field, service);
        let text = draft.text(&key);
        let placeholder = if text.is_empty() {
            field.placeholder(typed, service)
        } else {
            let others = typed.iter().filter(|(other, _)| *other != key).collect();
            field.placeholder(&others, service)
        };
        let error = state.errors.read().iter().find(|e| e.key == key).map(|e| e.message.clone());
        let is_shared = service.is_some() && unqualified(&key).0.is_none();
        let aside = field.setting_name(typed, service).or(is_shared.then_some("shared"));
        let pool_rate = || Some(format!("{} per pool", excerpt(draft.pool_rate(&key)?)));
        let is_needed =
            field.applies(typed, service) && (service.is_some() || !is_for_several(field));
        let is_hidden = match super::search::finds(state, field) {
            Some(is_found) => !is_found,
            None => text.is_empty() && error.is_none() && !is_needed,
        };
        Self {
            aside: aside.map(str::to_owned).or_else(pool_rate),
            is_hidden,
            key,
            text,
            placeholder,
            error,
        }
    }
}

/// It ties one service to another, or apart from the others.
fn is_for_several(field: &Field) -> bool {
    matches!(field.kind, Kind::Name)
}

impl Control {
    pub fn id(self) -> String {
        field_id(self.field.key)
    }

    pub fn described_by(self) -> String {
        format!("{0}-error {0}-help", self.id())
    }

    pub fn invalid(self) -> Option<&'static str> {
        self.shown.read().error.is_some().then_some("true")
    }

    pub fn set(self, text: &str) {
        let key = self.shown.read_untracked().key.clone();
        self.state.edit(&key, text);
    }
}

pub fn field(state: State, field: &'static Field) -> AnyView {
    let shown = Memo::new(move |_| Shown::new(state, field));
    let control = Control { state, field, shown };
    let (class, body) = match field.kind {
        Kind::Choice(choices) if field.key == "database" => {
            ("field wide", picker::database(control, choices))
        }
        Kind::Choice(choices) if field.key == "library" => ("field wide", select(control, choices)),
        Kind::Choice(choices) => ("field choice", select(control, choices)),
        Kind::Rates => ("field wide", text_area(control)),
        _ => ("field", text_box(control)),
    };
    let aside = move || shown.read().aside.clone();
    view! {
        <div class=class hidden=move || shown.read().is_hidden>
            <label for=control.id() title=field.help>{field.label}" "<code>{aside}</code></label>
            {body}
            <p class="field-error" id=control.id() + "-error">{move || shown.read().error.clone()}</p>
            <p class="help" id=control.id() + "-help">{field.help}</p>
        </div>
    }
    .erased()
}

fn text_box(control: Control) -> AnyView {
    let shown = control.shown;
    let keyboard = matches!(control.field.kind, Kind::Count(..)).then_some("numeric");
    view! {
        <input
            type="text"
            id=control.id()
            name=move || shown.read().key.clone()
            value=shown.read_untracked().text.clone()
            prop:value=move || shown.read().text.clone()
            placeholder=move || shown.read().placeholder.clone()
            inputmode=keyboard
            autocapitalize="off"
            aria-describedby=control.described_by()
            aria-invalid=move || control.invalid()
            on:input=move |event| control.set(&event_target_value(&event))
        />
    }
    .erased()
}

fn text_area(control: Control) -> AnyView {
    let shown = control.shown;
    view! {
        <textarea
            id=control.id()
            rows="4"
            name=move || shown.read().key.clone()
            inner_html=escaped(&shown.read_untracked().text)
            prop:value=move || shown.read().text.clone()
            placeholder="120, 340, 900, 410"
            aria-describedby=control.described_by()
            aria-invalid=move || control.invalid()
            on:input=move |event| control.set(&event_target_value(&event))
        ></textarea>
    }
    .erased()
}

/// Leptos does not escape the children of a `textarea`.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// The default has an empty value, so it stays out of the link.
pub fn select(control: Control, choices: fn() -> Vec<Choice>) -> AnyView {
    let shown = control.shown;
    let options = move || {
        let Shown { text, placeholder, .. } = shown.get();
        let choices = choices();
        let default = choices.iter().find(|choice| choice.id == placeholder);
        let default = default.map_or(placeholder.clone(), |c| format!("{} (default)", c.label));
        let mut options = vec![(String::new(), default)];
        options.extend(choices.iter().map(|c| (c.id.to_owned(), c.label.to_owned())));
        let text = control.field.canonical(&text).unwrap_or(text);
        let chosen = options.iter().position(|(id, _)| *id == text);
        let chosen = chosen.unwrap_or_else(|| {
            options.push((text.clone(), text));
            options.len() - 1
        });
        let option = |(index, (id, label)): (usize, (String, String))| {
            let is_chosen = index == chosen;
            view! { <option value=id selected=is_chosen prop:selected=is_chosen>{label}</option> }
        };
        options.into_iter().enumerate().map(option).collect_view()
    };
    view! {
        <select
            id=control.id()
            name=move || shown.read().key.clone()
            aria-describedby=control.described_by()
            aria-invalid=move || control.invalid()
            on:change=move |event| control.set(&event_target_value(&event))
        >
            {options}
            {(control.field.key == "library").then(stacks)}
        </select>
    }
    .erased()
}

/// Each leads to the pool under it. Where that depends on the driver, each driver has an option.
fn stacks() -> AnyView {
    let options = html! {
        @for stack in STACKS {
            @for pool in stack.pools {
                option value=(pool.library.as_str()) {
                    (stack.name) @if stack.pools.len() > 1 { " with " (pool.with) }
                }
            }
        }
    };
    view! { <optgroup label="By framework or ORM" inner_html=options.into_string()></optgroup> }
        .erased()
}
