//! From typed text to a checked [`Scenario`].

mod aliases;
mod choices;
mod defaults;
mod entries;
mod error;
mod field;
mod fields;
pub mod file;
pub mod flags;
pub mod gate;
mod inputs;
pub mod link;
mod rules;
mod series;
mod shorthand;
mod value;

pub use aliases::search_databases;
pub use choices::*;
pub use defaults::TAIL_RATIO;
pub use entries::{MAX_NAME_LENGTH, accepted_names, is_service_name};
pub use error::{FieldError, without_secrets};
pub use field::{Field, Group, Shown, Unset};
pub use fields::{FIELDS, MAX_CORES, Service};
pub use inputs::{Inputs, qualified, unqualified};
pub use shorthand::{POOL_RATE, field_of, rival_key, service_marker};
pub use value::{Choice, Kind, MAX_PORTION, MAX_RPS, MAX_TRAFFIC_POINTS, Portion};

use crate::holds::Holds;
use entries::{Entry, canonical, check_envelope, find, read_entries};

/// The version of the keys' meaning and defaults, carried by links as `v`.
pub const VERSION: u32 = 1;
pub const MAX_SERVICES: usize = 32;

/// One database and the services that use it.
#[derive(Clone, Debug)]
pub struct Scenario {
    services: Vec<Service>,
    inputs: Inputs,
}

impl Scenario {
    /// Reports every bad field at once.
    pub fn parse(inputs: &Inputs) -> Result<Self, Vec<FieldError>> {
        check_envelope(inputs).map_err(|error| vec![error])?;
        let inputs = &inputs.spelled_out();
        let (entries, mut errors) = read_entries(inputs);
        let names = inputs.service_names();
        let names =
            if names.is_empty() { vec![None] } else { names.into_iter().map(Some).collect() };
        let services: Vec<_> = names.iter().map(|name| resolve(*name, &entries)).collect();
        for service in &services {
            add_broken_rules(service, inputs, &mut errors);
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        Ok(Self { services, inputs: canonical(&entries, &inputs.service_names()) })
    }

    pub fn from_query(query: &str) -> Result<Self, Vec<FieldError>> {
        Self::parse(&Inputs::from_query(query))
    }

    /// At least one.
    pub fn services(&self) -> &[Service] {
        &self.services
    }

    /// What was given, in one order and spelling, so equal scenarios have equal inputs.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// The relative link that opens this scenario: `?v=1&…`.
    pub fn link(&self) -> String {
        format!("?{}", self.inputs.to_query())
    }
}

impl Service {
    pub fn is_given(&self, key: &str) -> bool {
        self.given.get(key).is_some()
    }

    /// The most requests that one process runs at once.
    pub fn thread_cap(&self) -> Option<u32> {
        if self.is_on_lambda() { Some(1) } else { self.threads.filter(|threads| *threads > 0) }
    }

    pub fn is_on_lambda(&self) -> bool {
        self.platform == Platform::Lambda
    }

    pub fn holds(&self) -> Holds {
        Holds::new(self.latency_p50, self.latency_p99)
            .with_slow(self.slow_share, self.slow_time.unwrap_or(0.0))
    }
}

fn resolve(name: Option<&str>, entries: &[Entry]) -> Service {
    let given = |key: &str| find(entries, name, key).or_else(|| find(entries, None, key)).cloned();
    let pairs = FIELDS.iter().filter_map(|field| Some((field.key, given(field.key)?.canonical())));
    let service = Service::from_values(name.map(str::to_owned), pairs.collect(), &|key| {
        defaults::value(key, &given)
    });
    Service { library: service.library.on(service.engine).pausing(service.dial_pause), ..service }
}

fn add_broken_rules(service: &Service, inputs: &Inputs, errors: &mut Vec<FieldError>) {
    let name = service.name.as_deref();
    let was_refused = |key: &str| inputs.get_for(name, key).is_some() && !service.is_given(key);
    for (key, message) in rules::broken(service) {
        // A rule would only be judging the default that stands in for a refused value.
        let mut mentioned = message.split([' ', ',']).filter(|word| Field::find(word).is_some());
        if !was_refused(key) && !mentioned.any(was_refused) {
            let text = inputs.get_for(name, key).unwrap_or_default();
            errors.push(FieldError::new(&qualified(name, key), text, message));
        }
    }
}
