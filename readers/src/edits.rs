//! What fills do to a form. The list that is shown is the list that is applied.

use model::Inputs;
use model::scenario::{Field, Group, POOL_RATE, VERSION, field_of, qualified};

use crate::Fill;

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// With its service's prefix.
    pub key: String,
    pub action: Action,
    /// Where the value comes from, or why there is none.
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Set(String),
    Clear,
    /// A value was read, and the form's own is better.
    Keep,
}

impl Edit {
    pub fn apply(&self, inputs: &mut Inputs) {
        match &self.action {
            Action::Set(value) => inputs.set(&self.key, value),
            Action::Clear => inputs.set(&self.key, ""),
            Action::Keep => {}
        }
    }
}

impl Fill {
    /// The relative link to a scenario of these alone.
    pub fn link(fills: &[Fill]) -> String {
        let mut inputs: Inputs = [("v", VERSION.to_string())].into_iter().collect();
        Self::apply(fills, &mut inputs, None);
        format!("?{}", inputs.to_query())
    }

    /// Makes the [`Fill::edits`].
    pub fn apply(fills: &[Fill], inputs: &mut Inputs, service: Option<&str>) {
        Self::edits(fills, inputs, service).iter().for_each(|edit| edit.apply(inputs));
    }

    /// What writes `fills` into a form, for one of its services, and clears what would contradict
    /// them. No key is edited twice.
    pub fn edits(fills: &[Fill], inputs: &Inputs, service: Option<&str>) -> Vec<Edit> {
        let mut form = Form { before: inputs, service, edits: Vec::new() };
        let mut taken = Vec::new();
        for fill in fills {
            let key = if fill.per_pool { POOL_RATE } else { &fill.key };
            if let Some(reason) = form.reason_to_keep(fill) {
                form.edit(&fill.key, Action::Keep, reason);
            } else {
                form.edit(key, Action::Set(fill.value.clone()), &fill.source);
                taken.push(key);
            }
        }
        for key in &taken {
            for old in superseded_by(key).iter().filter(|old| !taken.contains(old)) {
                form.clear(old, key);
            }
        }
        form.keep_replicas_within_the_most(taken.contains(&"max_replicas"));
        form.edits
    }
}

/// One service's view of a form.
struct Form<'a> {
    before: &'a Inputs,
    service: Option<&'a str>,
    edits: Vec<Edit>,
}

impl Form<'_> {
    fn full_key(&self, key: &str) -> String {
        let is_shared = Field::find(key).is_some_and(|field| field.group == Group::Database);
        qualified(self.service.filter(|_| !is_shared), key)
    }

    fn edit(&mut self, key: &str, action: Action, reason: &str) {
        let key = self.full_key(key);
        self.edits.retain(|edit| edit.key != key);
        self.edits.push(Edit { key, action, reason: reason.to_owned() });
    }

    fn reason_to_keep(&self, fill: &Fill) -> Option<&'static str> {
        let has = |key: &str| self.before.get_for(self.service, key).is_some();
        if fill.key == "rps" && has("traffic") {
            return Some("a rate from one moment would rescale the traffic series");
        }
        (fill.assumed && has(&fill.key)).then_some("the paste only allows a guess")
    }

    fn clear(&mut self, key: &str, in_favour_of: &str) {
        if self.before.get(&self.full_key(key)).is_some() {
            let label = field_of(in_favour_of).map_or(in_favour_of, |field| field.label);
            self.edit(key, Action::Clear, &format!("it does not go with the new “{label}”"));
        }
    }

    /// Of the two, the one that was just read stands.
    fn keep_replicas_within_the_most(&mut self, is_most_new: bool) {
        let mut after = self.before.clone();
        self.edits.iter().for_each(|edit| edit.apply(&mut after));
        let number = |key| Field::find(key)?.number(&after, self.service);
        let Some((replicas, most)) = number("replicas").zip(number("max_replicas")) else { return };
        if replicas > most && is_most_new {
            self.edit("replicas", Action::Set(most.to_string()), "lowered to the most replicas");
        } else if replicas > most {
            self.edit("max_replicas", Action::Set(replicas.to_string()), "raised to the replicas");
        }
    }
}

/// Keys whose old values would rescale or contradict a newly filled one.
fn superseded_by(key: &str) -> &'static [&'static str] {
    match key {
        "traffic" => &["rps", POOL_RATE],
        "rps" => &[POOL_RATE, "queries", "fanout"],
        POOL_RATE => &["rps", "queries", "fanout"],
        "latency_p50" => &["latency_p99", "slow_share", "slow_time"],
        "max_surge" => &["max_unavailable"],
        "max_unavailable" => &["max_surge"],
        _ => &[],
    }
}
