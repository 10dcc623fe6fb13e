//! The settings that pools have in common, whatever their libraries call them.

use crate::base::words::{count, duration};

choices! {
    SettingKey {
        MaxOpen = "max_open", "Pool size";
        MaxIdle = "max_idle", "Max idle";
        MinIdle = "min_idle", "Minimum";
        MaxIdleTime = "max_idle_time", "Idle time";
        MaxLifetime = "max_lifetime", "Lifetime";
        AcquireTimeout = "acquire_timeout", "Acquire timeout";
        QueryTimeout = "query_timeout", "Query timeout";
        Keepalive = "keepalive", "Keepalive";
    }
}

contract! {
    /// Null is off, unlimited, or a setting that the library lacks.
    #[derive(Copy)]
    pub struct Settings {
        pub max_open: Option<u32>,
        pub max_idle: Option<u32>,
        pub min_idle: Option<u32>,
        pub max_idle_time_s: Option<f64>,
        pub max_lifetime_s: Option<f64>,
        pub acquire_timeout_s: Option<f64>,
        /// The driver's limit on a silent socket, after which it closes the connection.
        pub query_timeout_s: Option<f64>,
        pub keepalive_s: Option<f64>,
    }
}

impl Settings {
    pub const OFF: Self = Self {
        max_open: None,
        max_idle: None,
        min_idle: None,
        max_idle_time_s: None,
        max_lifetime_s: None,
        acquire_timeout_s: None,
        query_timeout_s: None,
        keepalive_s: None,
    };

    /// One setting as a number. A minimum that is off is 0.
    pub fn get(&self, key: SettingKey) -> Option<f64> {
        match key {
            SettingKey::MaxOpen => self.max_open.map(f64::from),
            SettingKey::MaxIdle => self.max_idle.map(f64::from),
            SettingKey::MinIdle => Some(self.min_idle.unwrap_or(0).into()),
            SettingKey::MaxIdleTime => self.max_idle_time_s,
            SettingKey::MaxLifetime => self.max_lifetime_s,
            SettingKey::AcquireTimeout => self.acquire_timeout_s,
            SettingKey::QueryTimeout => self.query_timeout_s,
            SettingKey::Keepalive => self.keepalive_s,
        }
    }

    /// One setting as people read it.
    pub fn shown(&self, key: SettingKey) -> String {
        let is_count =
            matches!(key, SettingKey::MaxOpen | SettingKey::MaxIdle | SettingKey::MinIdle);
        match (self.get(key), is_count) {
            (Some(connections), true) => count(connections as u32),
            (None, true) => "unlimited".to_owned(),
            (Some(time), false) => duration(time),
            (None, false) => "off".to_owned(),
        }
    }

    /// No pool keeps more connections than it may open.
    pub fn within_pool_size(self) -> Self {
        let limit = |count: Option<u32>| count.map(|n| n.min(self.max_open.unwrap_or(n)));
        Self { max_idle: limit(self.max_idle), min_idle: limit(self.min_idle), ..self }
    }
}
