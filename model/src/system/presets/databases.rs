//! Each product's default connection limit, by size.

use super::{DatabasePreset, Vendor};
use crate::library::Engine;

const POSTGRES: DatabasePreset = DatabasePreset {
    id: "postgres",
    label: "PostgreSQL, default settings",
    engine: Engine::Postgres,
    max_connections: 100,
    is_estimate: false,
    reserved: 3,
    cores: None,
    idle_cutoff: None,
    wake_time: None,
    vendor: Vendor::Other,
    family: "postgres",
    source: "postgresql.conf.sample",
};

/// The administrator's slot comes on top of the limit, and `wait_timeout` is 8 hours.
const MYSQL: DatabasePreset = DatabasePreset {
    id: "mysql",
    label: "MySQL, default settings",
    engine: Engine::MySql,
    max_connections: 151,
    is_estimate: false,
    reserved: 0,
    cores: None,
    idle_cutoff: Some(28_800.0),
    wake_time: None,
    vendor: Vendor::Other,
    family: "mysql",
    source: "MySQL Reference Manual",
};

const MARIADB: DatabasePreset = DatabasePreset {
    id: "mariadb",
    label: "MariaDB, default settings",
    family: "mariadb",
    source: "MariaDB reference",
    ..MYSQL
};

/// A size's name, its cores (0 if shared or unstated) and its connection limit.
type Size = (&'static str, u16, u32);

pub(super) fn all() -> Vec<DatabasePreset> {
    let mut table = Table(vec![POSTGRES, MYSQL, MARIADB]);
    table.rds();
    table.aurora();
    table.cloud_sql();
    table.azure();
    table.supabase();
    table.neon();
    table.heroku();
    table.0
}

/// The start of each size's id and label, and what the sizes share.
fn product(
    id: &'static str,
    label: &'static str,
    source: &'static str,
    like: DatabasePreset,
) -> DatabasePreset {
    DatabasePreset { id, family: id, label, source, ..like }
}

/// An instance size of RDS: its name, vCPUs and GiB.
type Instance = (&'static str, u16, u32);

const BURSTABLE: &[Instance] = &[
    ("micro", 2, 1),
    ("small", 2, 2),
    ("medium", 2, 4),
    ("large", 2, 8),
    ("xlarge", 4, 16),
    ("2xlarge", 8, 32),
];

/// The m families; an r family has twice the memory.
const GENERAL: &[Instance] = &[
    ("large", 2, 8),
    ("xlarge", 4, 16),
    ("2xlarge", 8, 32),
    ("4xlarge", 16, 64),
    ("8xlarge", 32, 128),
    ("12xlarge", 48, 192),
    ("16xlarge", 64, 256),
];

const RDS_FAMILIES: &[(&str, &[Instance], u32)] = &[
    ("t3", BURSTABLE, 1),
    ("t4g", BURSTABLE, 1),
    ("m5", GENERAL, 1),
    ("m6g", GENERAL, 1),
    ("m6i", GENERAL, 1),
    ("m7g", GENERAL, 1),
    ("r5", GENERAL, 2),
    ("r6g", GENERAL, 2),
    ("r6i", GENERAL, 2),
    ("r7g", GENERAL, 2),
];

/// AWS's default: the bytes of memory that buy one connection, and the most connections.
type Formula = (f64, u32);

const POSTGRES_FORMULA: Formula = (9_531_392.0, 5000);
const MYSQL_FORMULA: Formula = (12_582_880.0, 100_000);
const MARIADB_FORMULA: Formula = (25_165_760.0, 12_000);

/// AWS does not publish the memory that it keeps for itself. Taking 5% and 300 MiB lands at, or up
/// to 9% under, the limits that AWS and its users report for RDS.
fn estimate(gibibytes: u32, (bytes_each, most): Formula) -> u32 {
    let mebibytes = 0.95 * f64::from(gibibytes) * 1024.0 - 300.0;
    ((mebibytes * 1024.0 * 1024.0 / bytes_each) as u32).min(most)
}

const RDS_ESTIMATE: &str =
    "AWS's formula, on an estimate of the memory that RDS leaves to the database";

struct Table(Vec<DatabasePreset>);

impl Table {
    fn add(&mut self, product: &DatabasePreset, size: &str, cores: f64, max_connections: u32) {
        let slug = size.to_ascii_lowercase().replace(' ', "-");
        self.0.push(DatabasePreset {
            id: format!("{}-{slug}", product.id).leak(),
            label: format!("{} {size}", product.label).leak(),
            cores: Some(cores).filter(|cores| *cores > 0.0),
            max_connections,
            ..*product
        });
    }

    fn add_sizes(&mut self, product: &DatabasePreset, sizes: &[Size]) {
        for (size, cores, limit) in sizes {
            self.add(product, size, f64::from(*cores), *limit);
        }
    }

    /// `limits` follow the order of `instances`.
    fn add_family(
        &mut self,
        product: &DatabasePreset,
        family: &str,
        instances: &[Instance],
        limits: &[u32],
    ) {
        let product =
            DatabasePreset { family: format!("{}-{family}", product.id).leak(), ..*product };
        for ((size, cores, _), limit) in instances.iter().zip(limits) {
            self.add(&product, &format!("db.{family}.{size}"), f64::from(*cores), *limit);
        }
    }

    fn rds(&mut self) {
        // Users report 3 slots kept for superusers, 4 for RDS and 2 in reserved_connections.
        let postgres = DatabasePreset { reserved: 9, ..POSTGRES };
        for (id, label, like, formula) in [
            ("rds-postgres", "RDS PostgreSQL", postgres, POSTGRES_FORMULA),
            ("rds-mysql", "RDS MySQL", MYSQL, MYSQL_FORMULA),
            ("rds-mariadb", "RDS MariaDB", MARIADB, MARIADB_FORMULA),
        ] {
            let product = DatabasePreset {
                is_estimate: true,
                vendor: Vendor::Aws,
                ..product(id, label, RDS_ESTIMATE, like)
            };
            for (family, instances, memory) in RDS_FAMILIES {
                let limits: Vec<_> =
                    instances.iter().map(|(_, _, gib)| estimate(gib * memory, formula)).collect();
                self.add_family(&product, family, instances, &limits);
            }
        }
        for row in &mut self.0 {
            row.max_connections = match row.id {
                "rds-postgres-db.t4g.micro" => 79,
                "rds-postgres-db.t4g.small" => 181,
                "rds-postgres-db.t3.small" => 191,
                _ => continue,
            };
            row.source = "Users' readings of live instances";
        }
    }

    fn aurora(&mut self) {
        const GUIDE: &str = "Amazon Aurora User Guide";
        const SERVERLESS: &str = "Amazon Aurora User Guide. The limit follows the maximum ACU; on \
            PostgreSQL, a minimum under 1 ACU caps it at 2,000";
        let like = DatabasePreset { reserved: 5, vendor: Vendor::Aws, ..POSTGRES };
        let postgres = product("aurora-postgres", "Aurora PostgreSQL", GUIDE, like);
        self.add_family(&postgres, "t4g", &BURSTABLE[2..], &[405, 844]);
        self.add_family(&postgres, "r5", GENERAL, &[1600, 3300, 5000, 5000, 5000, 5000, 5000]);
        let r6g = [1722, 3479, 5000, 5000, 5000, 5000, 5000];
        self.add_family(&postgres, "r6g", GENERAL, &r6g);
        let source = "Amazon Aurora User Guide, for db.r6g with the same memory";
        self.add_family(
            &DatabasePreset { is_estimate: true, source, ..postgres },
            "r7g",
            GENERAL,
            &r6g,
        );

        let mysql = product(
            "aurora-mysql",
            "Aurora MySQL",
            GUIDE,
            DatabasePreset { vendor: Vendor::Aws, ..MYSQL },
        );
        self.add_family(&mysql, "t4g", &BURSTABLE[2..], &[90, 135]);
        for family in ["r6g", "r7g"] {
            self.add_family(&mysql, family, GENERAL, &[1000, 2000, 3000, 4000, 5000, 6000, 6000]);
        }

        for (product, limits) in [
            (postgres, [189, 823, 1669, 3360, 5000, 5000, 5000, 5000, 5000]),
            (mysql, [90, 135, 1000, 2000, 3000, 4000, 5000, 6000, 6000]),
        ] {
            // With a minimum of 0 ACU it pauses, and AWS says that waking typically takes 15 s.
            let family = format!("{}-serverless", product.id).leak();
            let product =
                DatabasePreset { source: SERVERLESS, wake_time: Some(15.0), family, ..product };
            for (units, limit) in [1, 4, 8, 16, 32, 64, 128, 192, 256].into_iter().zip(limits) {
                self.add(&product, &format!("Serverless {units} ACU"), 0.0, limit);
            }
        }
    }

    fn cloud_sql(&mut self) {
        let source =
            "Cloud SQL documentation, database flags. A size covers all memory up to the next";
        self.add_sizes(
            &product(
                "cloud-sql-postgres",
                "Cloud SQL PostgreSQL",
                source,
                DatabasePreset { vendor: Vendor::GoogleCloud, ..POSTGRES },
            ),
            &[
                ("db-f1-micro", 0, 25),
                ("db-g1-small", 0, 50),
                ("3.75GB", 0, 100),
                ("6GB", 0, 200),
                ("7.5GB", 0, 400),
                ("15GB", 0, 500),
                ("30GB", 0, 600),
                ("60GB", 0, 800),
                ("120GB", 0, 1000),
            ],
        );
        let source = "An old edition of the Cloud SQL FAQ; Google no longer states the numbers";
        let like = DatabasePreset { is_estimate: true, vendor: Vendor::GoogleCloud, ..MYSQL };
        self.add_sizes(
            &product("cloud-sql-mysql", "Cloud SQL MySQL", source, like),
            &[("db-f1-micro", 0, 250), ("db-g1-small", 0, 1000), ("dedicated core", 0, 4000)],
        );
    }

    fn azure(&mut self) {
        const SOURCE: &str = "Azure Flexible Server documentation";
        let like = DatabasePreset { reserved: 15, ..POSTGRES };
        let postgres = product("azure-postgres", "Azure PostgreSQL", SOURCE, like);
        let mysql = product("azure-mysql", "Azure MySQL", SOURCE, MYSQL);
        self.add(&DatabasePreset { family: "azure-mysql-B", ..mysql }, "B1s", 1.0, 85);
        for (size, cores, postgres_limit, mysql_limit) in [
            ("B1ms", 1_u8, 50, 171),
            ("B2s", 2, 429, 341),
            ("B2ms", 2, 859, 683),
            ("B4ms", 4, 1718, 1365),
            ("B8ms", 8, 3437, 2731),
            ("B16ms", 16, 5000, 5461),
            ("D2", 2, 859, 683),
            ("D4", 4, 1718, 1365),
            ("D8", 8, 3437, 2731),
            ("D16", 16, 5000, 5461),
            ("D32", 32, 5000, 10_923),
            ("D64", 64, 5000, 21_845),
            ("E2", 2, 1718, 1365),
            ("E4", 4, 3437, 2731),
            ("E8", 8, 5000, 5461),
            ("E16", 16, 5000, 10_923),
            ("E32", 32, 5000, 21_845),
        ] {
            for (product, limit) in [(postgres, postgres_limit), (mysql, mysql_limit)] {
                let family = format!("{}-{}", product.id, &size[..1]).leak();
                self.add(&DatabasePreset { family, ..product }, size, cores.into(), limit);
            }
        }
    }

    fn supabase(&mut self) {
        let source =
            "Supabase documentation, compute and disk. Its own services use some of the slots";
        self.add_sizes(
            &product("supabase", "Supabase", source, POSTGRES),
            &[
                ("Nano", 0, 60),
                ("Micro", 2, 60),
                ("Small", 2, 90),
                ("Medium", 2, 120),
                ("Large", 2, 160),
                ("XL", 4, 240),
                ("2XL", 8, 380),
                ("4XL", 16, 480),
                ("8XL", 32, 490),
                ("12XL", 48, 500),
                ("16XL", 64, 500),
            ],
        );
    }

    fn neon(&mut self) {
        // A compute that suspends, after 5 minutes without a query, closes its connections.
        // Waking it usually takes under a second, and sometimes longer.
        let like = DatabasePreset {
            reserved: 7,
            idle_cutoff: Some(300.0),
            wake_time: Some(2.0),
            ..POSTGRES
        };
        let source = "Neon documentation, connection pooling. With autoscaling, choose the maximum \
            size or 8 times the minimum, whichever is less";
        let neon = product("neon", "Neon", source, like);
        for (units, limit) in [
            (0.25, 104),
            (0.5, 209),
            (1.0, 419),
            (2.0, 839),
            (3.0, 1258),
            (4.0, 1678),
            (5.0, 2098),
            (6.0, 2517),
            (7.0, 2937),
            (8.0, 3357),
            (9.0, 4000),
            (16.0, 4000),
        ] {
            self.add(&neon, &format!("{units} CU"), units, limit);
        }
    }

    fn heroku(&mut self) {
        let stated =
            product("heroku", "Heroku Postgres", "Heroku Dev Center, connection limits", POSTGRES);
        let source = "Second-hand lists of Heroku's plans; heroku pg:info shows today's limit";
        let reported = DatabasePreset { is_estimate: true, source, ..stated };
        // These plans limit a role on a shared server, so none of the limit is reserved.
        self.add_sizes(
            &DatabasePreset { reserved: 0, ..reported },
            &[("Essential-0", 0, 20), ("Essential-1", 0, 20), ("Essential-2", 0, 40)],
        );
        self.add_sizes(
            &reported,
            &[
                ("Standard-0", 0, 120),
                ("Standard-2", 0, 400),
                ("Standard-3 and up", 0, 500),
                ("Premium-0", 0, 120),
                ("Premium-2", 0, 400),
                ("Premium-3 and up", 0, 500),
            ],
        );
        self.add_sizes(
            &stated,
            &[
                ("Advanced 4G", 0, 380),
                ("Advanced 8G", 0, 800),
                ("Advanced 16G", 0, 1600),
                ("Advanced 32G", 0, 3200),
                ("Advanced 64G", 0, 5000),
            ],
        );
    }
}
