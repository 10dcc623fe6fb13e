//! What the page holds, and how an edit becomes a new address and a new answer.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use model::plan::Chart;
use model::{FieldError, Inputs, Plan, Scenario};
use serde::{Deserialize, Serialize};

use crate::browser::{self, Reply};
use crate::draft::Draft;
use crate::{examples, preview};

/// All that the page is made from. It travels in the HTML, so hydration need not plan again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Visit {
    pub inputs: Inputs,
    /// Absent if the inputs are bad or the server was too busy.
    pub plan: Option<Plan>,
    /// The page's address without a query.
    pub site: String,
}

impl Visit {
    /// What a URL's query opens, before it is planned.
    pub fn new(query: &str, site: &str) -> Self {
        Self { inputs: examples::inputs_of(query), plan: None, site: site.to_owned() }
    }
}

/// The latest result of a task, and the link that it is for.
#[derive(Clone, PartialEq)]
pub struct Planned<T> {
    pub link: String,
    pub value: T,
}

#[derive(Clone, Copy)]
pub struct State {
    pub draft: RwSignal<Draft>,
    /// The service that the form shows; `None` is the keys that apply to all.
    pub scope: RwSignal<Option<String>>,
    /// Fires when the form's contents were replaced rather than typed.
    pub replaced: Trigger,
    pub errors: Memo<Vec<FieldError>>,
    /// The link to the last valid form.
    pub link: Memo<Option<String>>,
    pub plan: RwSignal<Option<Planned<Arc<Plan>>>>,
    pub charts: RwSignal<Planned<Vec<Chart>>>,
    /// The link that a worker could not plan.
    pub failed: RwSignal<Option<String>>,
    pub site: RwSignal<String>,
    /// False on the server and until hydration.
    pub is_live: RwSignal<bool>,
    /// Edits of one key in a row are one step of the browser's history.
    last_edited: StoredValue<Option<String>>,
}

impl State {
    pub fn new(Visit { inputs, mut plan, site }: Visit) -> Self {
        let draft = Draft::new(inputs);
        let scope = RwSignal::new(draft.services.first().cloned());
        let draft = RwSignal::new(draft);
        let checked = Memo::new(move |_| Scenario::parse(&draft.read().inputs()).map(|s| s.link()));
        let link = checked.get_untracked().unwrap_or_default();
        let charts = plan.as_mut().map(|plan| std::mem::take(&mut plan.charts)).unwrap_or_default();
        Self {
            draft,
            scope,
            replaced: Trigger::new(),
            errors: Memo::new(move |_| checked.get().err().unwrap_or_default()),
            link: Memo::new(move |last: Option<&Option<String>>| {
                checked.get().ok().or_else(|| last.cloned().flatten())
            }),
            plan: RwSignal::new(plan.map(|p| Planned { link: link.clone(), value: Arc::new(p) })),
            charts: RwSignal::new(Planned { link, value: charts }),
            failed: RwSignal::new(None),
            site: RwSignal::new(site),
            is_live: RwSignal::new(false),
            last_edited: StoredValue::new(None),
        }
    }

    /// Starts following the browser and the form. Call it before the form is hydrated.
    pub fn follow(self) {
        if cfg!(feature = "ssr") {
            return;
        }
        // Hydration resets each box to the server's text.
        let early = browser::early_edits();
        Effect::new(move || {
            untrack(|| {
                browser::remembered_form().into_iter().for_each(|form| self.restore(form));
                early.iter().for_each(|(key, text)| self.edit(key, text));
            });
            self.site.set(browser::site());
            self.is_live.set(true);
            browser::on_return(move |query, form| self.return_to(&query, form));
            browser::on_link(move |link, is_remedy| self.follow_link(&link, is_remedy));
        });
        Effect::new(move |first: Option<()>| {
            let Some(link) = self.link.get() else { return };
            if first.is_some() || untrack(|| self.is_planning()) {
                spawn_local(self.plan(link));
            }
        });
        Effect::new(move || document().set_title(&preview::title(self.current_plan().as_deref())));
    }

    /// The plan on show, which may be for an earlier form.
    pub fn shown_plan(self) -> Option<Arc<Plan>> {
        self.plan.read().as_ref().map(|planned| planned.value.clone())
    }

    pub fn current_plan(self) -> Option<Arc<Plan>> {
        self.shown_plan().filter(|_| !self.is_stale())
    }

    /// No answer to the form as it stands is coming.
    pub fn is_stale(self) -> bool {
        !self.errors.read().is_empty() || self.has_failed()
    }

    pub fn has_failed(self) -> bool {
        self.is_planning() && self.failed.get().is_some_and(|link| Some(link) == self.link.get())
    }

    pub fn is_planning(self) -> bool {
        self.plan.read().as_ref().map(|planned| &planned.link) != self.link.read().as_ref()
    }

    pub fn is_charting(self) -> bool {
        self.link.read().as_ref() != Some(&self.charts.read().link)
    }

    pub fn edit(self, key: &str, text: &str) {
        self.change(Some(key), |draft| draft.edit(key, text));
    }

    /// Changes the form. Changes with the same `step` in a row share one entry of the history.
    pub fn change(self, step: Option<&str>, change: impl FnOnce(&mut Draft)) {
        let before = self.draft.get_untracked();
        self.draft.update(change);
        let (link, after) = (self.link.get_untracked(), self.draft.get_untracked());
        if after != before {
            let step = step.map(str::to_owned);
            let is_new_step = step.is_none() || self.last_edited.get_value() != step;
            browser::remember(&link.unwrap_or_default(), &after, is_new_step);
            self.last_edited.set_value(step);
        }
    }

    /// Replaces the whole form, as one step of the history.
    pub fn replace(self, draft: Draft) {
        self.change(None, |old| *old = draft);
        self.settle();
    }

    /// Turns the form and the answer to another service.
    pub fn show(self, service: Option<String>) {
        self.scope.set(service);
        self.replaced.notify();
    }

    /// A remedy is for the plan on show, and the form may have moved on from that.
    fn follow_link(self, link: &str, is_remedy: bool) {
        let opened_by = |link: &str| Draft::new(examples::inputs_of(link));
        let planned = self.plan.read_untracked().as_ref().map(|plan| opened_by(&plan.link));
        match planned.filter(|_| is_remedy) {
            Some(planned) => self.change(None, |draft| draft.apply(&planned, &opened_by(link))),
            None => self.change(None, |draft| *draft = opened_by(link)),
        }
        self.settle();
    }

    fn return_to(self, query: &str, form: Option<Draft>) {
        self.restore(Draft::new(examples::inputs_of(query)));
        // Reading the link makes it the last valid one, whose answer a form with errors shows.
        self.link.get_untracked();
        form.into_iter().for_each(|form| self.restore(form));
    }

    fn restore(self, form: Draft) {
        self.draft.set(form);
        self.last_edited.set_value(None);
        self.settle();
    }

    fn settle(self) {
        let services = self.draft.read_untracked().services.clone();
        if !self.scope.get_untracked().is_some_and(|name| services.contains(&name)) {
            self.scope.set(services.first().cloned());
        }
        self.replaced.notify();
    }

    /// Settings and charts have a worker each, so a keystroke never waits for an earlier one's charts.
    pub async fn plan(self, link: String) {
        match browser::ask("settings", &link, None).await {
            Reply::Done(plan) => {
                self.plan.set(Some(Planned { link: link.clone(), value: Arc::new(plan) }));
                self.failed.set(None);
            }
            Reply::Superseded => return,
            Reply::Failed => return self.failed.set(Some(link)),
        }
        if self.link.get_untracked().as_ref() != Some(&link) {
            return;
        }
        match browser::ask("charts", &link, None).await {
            Reply::Done(value) => self.charts.set(Planned { link, value }),
            Reply::Superseded => {}
            Reply::Failed => self.charts.set(Planned { link, value: Vec::new() }),
        }
    }
}
