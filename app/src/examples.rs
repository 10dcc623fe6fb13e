//! Worked examples. The page opens on the first.

use model::Inputs;

pub struct Example {
    pub title: &'static str,
    pub link: &'static str,
}

pub const BLANK: &str = "?v=1";

pub static EXAMPLES: &[Example] = &[
    Example {
        title: "A new Go service",
        link: "?v=1&replicas=6&max_connections=300&latency_p50=8ms&latency_p99=60ms&rps=2400&shape=daily",
    },
    Example {
        title: "A deploy hits the limit",
        link: "?v=1&replicas=6&max_connections=200&latency_p50=10ms&latency_p99=80ms&rps=900&max_open=25",
    },
    Example {
        title: "A retry storm",
        link: "?v=1&library=hikari&replicas=10&max_connections=400&latency_p50=15ms&rps=2000&max_open=10&caller_timeout=2s&retries=3",
    },
    Example {
        title: "HikariCP's spike",
        link: "?v=1&library=hikari&max_connections=100&latency_p50=2ms&latency_p99=2ms&connect_time=150ms&rps=1&shape=spike&burst_factor=50000&burst_length=1ms&max_open=50&min_idle=5&platform=static",
    },
    Example {
        title: "Lambda behind RDS Proxy",
        link: "?v=1&max_connections=60&reserved=0&engine=mysql&latency_p50=5ms&latency_p99=30ms&request_time=200ms&rps=5&shape=spike&burst_factor=100&burst_length=1m&max_open=1&platform=lambda&pool_close=on-signal&concurrency=300&proxy=rds-proxy&proxy_pool=60&statements=prepared",
    },
    Example {
        title: "Services on one database",
        link: "?v=1&max_connections=400&web.library=rails&web.replicas=6&web.processes=2&web.threads=5&web.latency_p50=20ms&web.latency_p99=120ms&web.rps=500&api.replicas=4&api.max_replicas=8&api.latency_p50=6ms&api.latency_p99=40ms&api.rps=1500&jobs.library=sqlalchemy&jobs.replicas=2&jobs.latency_p50=200ms&jobs.latency_p99=2s&jobs.rps=10",
    },
    Example {
        title: "A writer and read replicas",
        link: "?v=1&database=rds-postgres-db.m6g.large&web.library=hikari&web.replicas=8&web.latency_p50=10ms&web.latency_p99=60ms&web.rps=600&reader.pool_of=web&reader.read_replicas=2&reader.latency_p50=15ms&reader.latency_p99=90ms&reader.rps=4000",
    },
];

/// What a query opens: the first example, if it is empty.
pub fn inputs_of(query: &str) -> Inputs {
    let inputs = Inputs::from_query(query);
    if inputs.is_empty() { Inputs::from_query(EXAMPLES[0].link) } else { inputs }
}

pub fn is_example(inputs: &Inputs) -> bool {
    EXAMPLES.iter().any(|example| Inputs::from_query(example.link) == *inputs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_is_its_own_link() {
        for example in EXAMPLES {
            let link = model::Scenario::from_query(example.link).map(|scenario| scenario.link());
            assert_eq!(link.as_deref(), Ok(example.link));
        }
    }
}
