//! The choices that only the table of fields has. The others are the system's and the libraries' own.

use crate::system::{ProxyKind, ServerPlatform};

choices! {
    Shape {
        Steady = "steady", "Steady";
        Bursts = "bursts", "Repeating bursts";
        Spike = "spike", "One spike";
        Daily = "daily", "Daily curve";
        Custom = "custom", "My own series";
    }
    Platform {
        Kubernetes = "kubernetes", "Kubernetes";
        Ecs = "ecs", "Amazon ECS";
        CloudRun = "cloud-run", "Cloud Run";
        Lambda = "lambda", "AWS Lambda";
        Static = "static", "Static hosts";
    }
    ProxyChoice {
        None = "none", "None";
        PgBouncer = "pgbouncer", "PgBouncer";
        Rds = "rds-proxy", "RDS Proxy";
    }
    Statements {
        Plain = "plain", "Sent as text";
        Prepared = "prepared", "Prepared on the server";
    }
    YesOrNo {
        Yes = "yes", "Yes";
        No = "no", "No";
    }
}

impl Platform {
    /// `None` for Lambda, which runs functions.
    pub fn of_servers(self) -> Option<ServerPlatform> {
        ServerPlatform::from_id(self.id())
    }
}

impl ProxyChoice {
    pub fn kind(self) -> Option<ProxyKind> {
        ProxyKind::from_id(self.id())
    }
}

impl From<bool> for YesOrNo {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}
