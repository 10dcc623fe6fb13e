//! The database picker: a search over the presets, and a plain list until scripts run.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use maud::{Markup, html};
use model::base::Choice;
use model::scenario::search_databases;
use model::system::presets::{self, DatabasePreset};
use model::words::count;

use super::control::{Control, select};
use crate::browser;
use crate::erase::Erase;
use crate::widgets::{clicked, text_view};

/// More matches than this are reached by typing more.
const LISTED: usize = 60;

pub fn database(control: Control, choices: fn() -> Vec<Choice>) -> AnyView {
    let is_live = control.state.is_live;
    view! {
        {move || if is_live.get() { untrack(|| search(control)) } else { select(control, choices) }}
        {text_view(move || chosen(control).map(provenance).unwrap_or_default())}
    }
    .erased()
}

fn chosen(control: Control) -> Option<&'static DatabasePreset> {
    named(control, &control.shown.read().text)
}

fn named(control: Control, name: &str) -> Option<&'static DatabasePreset> {
    presets::database(&control.field.canonical(name)?)
}

fn provenance(database: &'static DatabasePreset) -> Markup {
    let limit = count(database.max_connections);
    html! {
        p.provenance {
            @if database.is_estimate {
                strong { "Estimate: about " (limit) " connections." }
                " Run " code { (presets::limit_query(database.engine)) } " for the true limit."
            } @else {
                strong { (limit) " connections." }
            }
            " Source: " (database.source.trim_end_matches('.')) "."
        }
    }
}

#[derive(Clone, Copy)]
struct Search {
    control: Control,
    is_open: RwSignal<bool>,
    /// What was typed since the last choice.
    words: RwSignal<Option<String>>,
    found: Memo<Vec<&'static str>>,
    /// The option that Enter takes.
    active: RwSignal<Option<usize>>,
}

impl Search {
    fn new(control: Control) -> Self {
        let (is_open, words) = (RwSignal::new(false), RwSignal::new(None::<String>));
        // The preset that the box names comes first, so that Enter keeps it.
        let found = Memo::new(move |_| {
            if !is_open.get() {
                return Vec::new();
            }
            let words = words.get();
            let first = words.as_ref().map_or_else(|| chosen(control), |name| named(control, name));
            let first = first.map(|database| database.id);
            let matches = search_databases(&words.unwrap_or_default()).into_iter().map(|d| d.id);
            first.into_iter().chain(matches.filter(|id| Some(*id) != first)).collect()
        });
        Self { control, is_open, words, found, active: RwSignal::new(None) }
    }

    fn open(self) {
        let (text, is_chosen) =
            (self.control.shown.read().text.clone(), chosen(self.control).is_some());
        self.is_open.set(true);
        // Words that were left in the box are still the search.
        self.words.set((!is_chosen && !text.is_empty()).then_some(text));
        self.active.set(is_chosen.then_some(0));
    }

    fn type_in(self, words: String) {
        let is_blank = words.trim().is_empty();
        if is_blank {
            self.control.set("");
        }
        self.is_open.set(true);
        self.words.set(Some(words));
        self.active.set((!is_blank).then_some(0));
    }

    fn pick(self, text: &str) {
        self.control.set(text);
        self.close();
    }

    fn close(self) {
        self.is_open.set(false);
        self.words.set(None);
    }

    /// Takes the one preset that the words mean. Other words stay in the box, as a bad value.
    fn leave(self) {
        let Some(words) = self.words.get() else { return self.close() };
        let only = if let [only] = self.found.get()[..] { Some(only) } else { None };
        let meant = named(self.control, &words).map(|database| database.id).or(only);
        self.pick(meant.unwrap_or(&words));
    }

    fn press(self, event: &KeyboardEvent) {
        let (is_open, active) = (self.is_open.get(), self.active.get());
        let last = self.found.read().len().min(LISTED).saturating_sub(1);
        let option = active.and_then(|index| self.found.read().get(index).copied());
        match (event.key().as_str(), option) {
            ("ArrowDown", _) if !is_open => self.open(),
            ("ArrowDown", _) => self.active.set(Some(active.map_or(0, |at| (at + 1).min(last)))),
            ("ArrowUp", _) if is_open => self.active.set(active.map(|at| at.saturating_sub(1))),
            ("Escape", _) if is_open => self.close(),
            ("Enter", Some(id)) => self.pick(id),
            ("Enter", None) => self.leave(),
            // Only the arrows lead past the first option, so that one was chosen.
            ("Tab", Some(id)) if active > Some(0) => return self.pick(id),
            _ => return,
        }
        event.prevent_default();
        browser::scroll_to_option(&option_id(self.active.get().unwrap_or(0)));
    }
}

fn option_id(index: usize) -> String {
    format!("database-option-{index}")
}

fn search(control: Control) -> AnyView {
    let search = Search::new(control);
    let Search { is_open, words, found, active, .. } = search;
    let label = move || {
        chosen(control).map_or_else(|| control.shown.read().text.clone(), |d| d.label.to_owned())
    };
    let has_matches = move || !found.read().is_empty();
    let remark = move || match found.read().len() {
        0 if is_open.get() => {
            Some("No preset matches. Clear this box, and type the limit below.".to_owned())
        }
        all if all > LISTED => Some(format!("{} more: type to narrow the list.", all - LISTED)),
        _ => None,
    };
    view! {
        <div class="picker">
            <input
                type="text"
                role="combobox"
                id=control.id()
                placeholder="Search: rds t4g.small, neon, heroku…"
                prop:value=move || words.get().unwrap_or_else(label)
                aria-autocomplete="list"
                aria-controls="database-options"
                aria-expanded=move || has_matches().to_string()
                aria-activedescendant=move || active.get().filter(|_| has_matches()).map(option_id)
                aria-describedby=control.described_by()
                aria-invalid=move || control.invalid()
                on:click=move |_| if !is_open.get() { search.open(); browser::reveal(&control.id()) }
                on:input=move |event| search.type_in(event_target_value(&event))
                on:keydown=move |event| search.press(&event)
                on:blur=move |_| search.leave()
            />
            <div
                class="options"
                hidden=move || !is_open.get()
                on:mousedown=|event| event.prevent_default()
            >
                <ul
                    id="database-options"
                    role="listbox"
                    aria-label="Databases"
                    tabindex="-1"
                    hidden=move || !has_matches()
                    on:click=move |click| clicked(&click, "data-id").iter().for_each(|id| search.pick(id))
                    inner_html=move || options(search).into_string()
                ></ul>
                <p role="status">{remark}</p>
            </div>
        </div>
    }
    .erased()
}

fn options(search: Search) -> Markup {
    let (active, found) = (search.active.get(), search.found.get());
    html! {
        @for (index, database) in found.into_iter().filter_map(presets::database).take(LISTED).enumerate() {
            li id=(option_id(index)) role="option" aria-selected=(Some(index) == active) data-id=(database.id) {
                span { (database.label) }
                span { @if database.is_estimate { "about " } (count(database.max_connections)) }
            }
        }
    }
}
