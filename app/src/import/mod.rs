//! The paste box and dropped files. A worker reads them; nothing is sent anywhere.

mod report;

use leptos::prelude::*;
use leptos::task::spawn_local;
use model::Inputs;
use readers::{Action, Diagnosis, Edit, Fill, ImportError, Traffic, check_size};
use serde::de::DeserializeOwned;

use crate::browser::{self, Reply, Source};
use crate::draft::Draft;
use crate::erase::Erase;
use crate::state::State;

const NOT_LOADED: &str =
    "The readers could not be loaded, or failed. Reload the page and try again.";

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Diagnose,
    Traffic,
    Scenario,
}

impl Reader {
    const ALL: [(Reader, &str); 3] = [
        (Reader::Diagnose, "Statistics, logs or config"),
        (Reader::Traffic, "Traffic series"),
        (Reader::Scenario, "Saved scenario"),
    ];

    /// A first choice, which the page shows and the user can change.
    fn of_file(name: &str) -> Self {
        match name.to_ascii_lowercase().rsplit('.').next() {
            Some("toml") => Reader::Scenario,
            Some("csv" | "tsv" | "json") => Reader::Traffic,
            _ => Reader::Diagnose,
        }
    }
}

#[derive(Clone)]
enum Outcome {
    Diagnosis(Diagnosis),
    Traffic(Traffic),
    Scenario(Inputs),
    Refused(ImportError),
}

/// The form around a fill, so that it can be undone.
#[derive(Clone)]
struct Filled {
    before: Draft,
    after: Draft,
    edits: Vec<Edit>,
    message: &'static str,
}

#[derive(Clone, Copy)]
struct Importer {
    state: State,
    source: RwSignal<Option<Source>, LocalStorage>,
    /// What is being read, if it is not the text in the box.
    caption: RwSignal<Option<String>>,
    reader: RwSignal<Reader>,
    options: StoredValue<Inputs>,
    /// Counts readings, so that only the latest is shown.
    readings: StoredValue<u32>,
    is_reading: RwSignal<bool>,
    outcome: RwSignal<Option<Outcome>>,
    filled: RwSignal<Option<Filled>>,
}

impl Importer {
    fn take(self, source: Option<Source>, caption: Option<String>) {
        self.source.set(source);
        self.caption.set(caption);
        self.read_as(self.reader.get_untracked());
    }

    fn take_file(self, file: Source) {
        let name = file.name();
        if !name.is_empty() {
            self.reader.set(Reader::of_file(&name));
        }
        let name = if name.is_empty() { "a paste too long for the box" } else { &name };
        self.take(Some(file), Some(format!("Reading {name}")));
        browser::reveal("import-report");
    }

    fn read_as(self, reader: Reader) {
        self.reader.set(reader);
        self.options.set_value(Inputs::default());
        self.read();
    }

    fn answer(self, option: &str, value: &str) {
        self.options.write_value().set(option, value);
        self.read();
        browser::reveal("import-report");
    }

    fn read(self) {
        *self.readings.write_value() += 1;
        let reading = self.readings.get_value();
        self.is_reading.set(true);
        spawn_local(async move {
            let outcome = self.outcome_of_reading().await;
            if reading != self.readings.get_value() {
                return;
            }
            self.filled.set(None);
            // Opening a file is itself the request to use it.
            if let Some(Outcome::Scenario(inputs)) = &outcome {
                self.replace_form(
                    Draft::new(inputs.clone()),
                    Vec::new(),
                    "The scenario is in the form.",
                );
            }
            self.outcome.set(outcome);
            self.is_reading.set(false);
        });
    }

    async fn outcome_of_reading(self) -> Option<Outcome> {
        let source = self.source.get_untracked()?;
        if let Err(error) = check_size(source.size() as u64) {
            return Some(Outcome::Refused(error));
        }
        let options = self.options.read_value().to_query();
        Some(match self.reader.get_untracked() {
            Reader::Diagnose => ask("diagnose", &options, source, Outcome::Diagnosis).await,
            Reader::Traffic => ask("traffic", &options, source, Outcome::Traffic).await,
            Reader::Scenario => ask("scenario", &options, source, Outcome::Scenario).await,
        })
    }

    fn fills(self) -> Vec<Fill> {
        match &*self.outcome.read() {
            Some(
                Outcome::Diagnosis(Diagnosis { fill, .. }) | Outcome::Traffic(Traffic { fill, .. }),
            ) => fill.clone(),
            _ => Vec::new(),
        }
    }

    /// The form once filled, and every edit that leads there. An example's invented numbers must
    /// not mix with real ones.
    fn fill_of(self, before: &Draft) -> (Draft, Vec<Edit>) {
        let (fills, shown) = (self.fills(), self.state.scope.get());
        if fills.is_empty() {
            return (before.clone(), Vec::new());
        }
        let mut after = before.without_example(shown.as_deref());
        let service = shown.filter(|name| after.services.contains(name));
        let mut edits = Fill::edits(&fills, &after.typed, service.as_deref());
        edits.iter().for_each(|edit| edit.apply(&mut after.typed));
        let cleared = before.example_keys.iter().filter(|key| after.typed.get(key).is_none());
        let reason = "the example's invented value".to_owned();
        edits.extend(cleared.map(|key| Edit {
            key: key.clone(),
            action: Action::Clear,
            reason: reason.clone(),
        }));
        (after, edits)
    }

    fn fill(self) {
        let before = self.state.draft.get();
        let message = if before.example_keys.is_empty() {
            "Filled in, beside your other values."
        } else {
            "Filled in, in place of the example."
        };
        let (after, edits) = self.fill_of(&before);
        self.replace_form(after, edits, message);
    }

    fn replace_form(self, after: Draft, edits: Vec<Edit>, message: &'static str) {
        let before = self.state.draft.get_untracked();
        self.state.replace(after.clone());
        self.filled.set(Some(Filled { before, after, edits, message }));
    }

    /// The last fill, unless the form has been edited since: undoing would lose those edits.
    fn undoable(self) -> Option<Filled> {
        self.filled.get().filter(|filled| filled.after == *self.state.draft.read())
    }
}

async fn ask<T: DeserializeOwned>(
    task: &str,
    options: &str,
    source: Source,
    outcome: fn(T) -> Outcome,
) -> Outcome {
    match browser::ask::<Result<T, ImportError>>(task, options, Some(source)).await {
        Reply::Done(result) => result.map_or_else(Outcome::Refused, outcome),
        Reply::Superseded | Reply::Failed => Outcome::Refused(ImportError::new(NOT_LOADED)),
    }
}

/// The server renders only the heading: the rest cannot work without scripts.
pub fn panel(state: State) -> AnyView {
    view! {
        <details class="importer">
            <summary>
                "Start from a paste or a file"
                <span>"pool statistics, error lines, config, manifests, traffic exports"</span>
            </summary>
            {move || if state.is_live.get() {
                untrack(|| body(state))
            } else {
                view! {
                    <p class="note">
                        "Pastes are read in your browser, which needs JavaScript. "
                        <code>"pooltune diagnose"</code>" reads them in a terminal."
                    </p>
                }.erased()
            }}
        </details>
    }
    .erased()
}

fn body(state: State) -> AnyView {
    let importer = Importer {
        state,
        source: RwSignal::new_local(None),
        caption: RwSignal::new(None),
        reader: RwSignal::new(Reader::Diagnose),
        options: StoredValue::new(Inputs::default()),
        readings: StoredValue::new(0),
        is_reading: RwSignal::new(false),
        outcome: RwSignal::new(None),
        filled: RwSignal::new(None),
    };
    browser::on_source(move |file| importer.take_file(file));
    let paste = move |event| {
        let text = event_target_value(&event);
        // The reader that suited a file says nothing about a paste.
        if importer.caption.get().is_some() {
            importer.reader.set(Reader::Diagnose);
        }
        importer.take((!text.trim().is_empty()).then(|| browser::source_of(&text)), None);
    };
    let choice = |(reader, label): (Reader, &'static str)| {
        let is_chosen = move || (importer.reader.get() == reader).to_string();
        let choose = move |_| importer.read_as(reader);
        view! { <button type="button" aria-pressed=is_chosen on:click=choose>{label}</button> }
    };
    view! {
        <div class="import-body">
            <div class="import-source">
                <label for="paste">"Paste here"</label>
                <textarea
                    id="paste"
                    rows="9"
                    wrap="off"
                    spellcheck="false"
                    autocomplete="off"
                    aria-describedby="paste-help"
                    placeholder="HikariPool-1 - Connection is not available, request timed out after 30000ms (total=10, active=10, idle=0, waiting=42)"
                    on:input=paste
                ></textarea>
                <div class="tabs" role="group" aria-label="Read it as">{Reader::ALL.map(choice).collect_view()}</div>
                <p class="help" id="paste-help">
                    "Or drop a file anywhere on the page. Both are read in your browser and never leave this machine."
                </p>
                <label class="button">"Choose a file"<input type="file" class="unseen" /></label>
            </div>
            {report::report(importer)}
        </div>
    }
    .erased()
}
