//! Names, hosts and passwords reach no answer and no error.

use readers::traffic;

use crate::*;

const SECRETS: [&str; 3] = ["zebra", "731942", "192.0.2"];

fn assert_private(input: &str) {
    let (bytes, none) = (input.as_bytes(), Inputs::default());
    let answers = [
        serde_json::to_string(&diagnose(bytes, &none)),
        serde_json::to_string(&traffic(bytes, &none)),
    ];
    for answer in answers.map(|answer| answer.unwrap().to_lowercase().replace(',', "")) {
        assert!(!SECRETS.iter().any(|secret| answer.contains(secret)), "{input}\n{answer}");
    }
}

#[test]
fn what_surrounds_recognised_values_stays_out() {
    for input in [
        "host=zebra.example user=zebra password=zebra pool_max_conns=12",
        "postgresql://zebra:zebra@192.0.2.7/zebra?connection_limit=9",
        "zebra-pool - Pool stats (total=18, active=18, idle=0, waiting=7)\nzebra2 - Pool stats (total=1, active=1, idle=0, waiting=7)",
        "go_sql_in_use_connections{db_name=\"zebra\",instance=\"192.0.2.7:80\"} 3\nzebra_in_use_connections{a=\"b\"} 4",
        "dial tcp 192.0.2.10:3306: connect: cannot assign requested address",
        "spring.config.activate.on-profile=zebra\nspring.datasource.zebra.maximum-pool-size=${ZEBRA}\n#---\nzebra.db.pool-size=zebra",
        "resource \"aws_db_instance\" \"zebra\" {\n  instance_class = \"zebra\"\n}\nresource \"zebra\" {{ pool",
        "services:\n  zebra:\n    image: zebra\n    environment: [DB_POOL=zebra]\n  zebra2: {image: zebra}",
        "too many connections for role \"zebra\"",
        " database | user | cl_active | cl_waiting | pool_mode\n zebra | zebra | 3 | 4 | zebra",
        "kind: Deployment\nmetadata:\n  name: zebra\nspec:\n  replicas: zebra\n  maxSurge: 1",
        "db.SetMaxOpenConns(zebra)\nzebra.SetMaxIdleConns(3)\nmax-lifetime: ${ZEBRA:5}",
        "time,zebra,zebra2\n2026-01-01 10:00,5,6\n2026-01-01 10:01,6,7",
        "time,rps\n2026-01-01 10:00,5\n2026-01-01 10:01,zebra\n2026-01-01 10:02,5",
        "time,rps\n2026-01-01 10:00,5\nzebra,5\n2026-01-01 10:02,5",
        r#"{"status":"error","error":"dial zebra.example"}"#,
        r#"{"data":{"result":[{"metric":{"instance":"zebra"},"values":[[1772460000,"zebra"]]}]}}"#,
        r#"{"zebra": zebra}"#,
    ] {
        assert_private(input);
    }
}

#[test]
fn a_password_that_looks_like_a_setting_is_not_read_as_one() {
    for input in [
        "new Pool({ connectionString: 'postgres://max:731942@db/app' })",
        "new Pool({ password: 'max=731942' })",
        "Username=a;Password=timeout=731942;Maximum Pool Size=5",
        "DB_PASSWORD=max_connections=731942\nwait_timeout=5",
        "jdbc:postgresql://db/app?password=x?pool=731942",
        "spring.datasource.password=-Dmaximum-pool-size=731942\ndb.secret=a b maxOpenConns=731942",
        "DB_PASSWORD=server=a;host=b;timeout=731942",
        "adapter: postgresql\nhost: db-pool:731942",
    ] {
        assert_private(input);
    }
}
