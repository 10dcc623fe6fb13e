//! Rails' Active Record, as of 8.1. Earlier versions have no minimum, lifetime or keepalive.

use super::template::WHY_RELEASE;
use super::*;

pub static RAILS: Library = Library {
    id: LibraryId::Rails,
    name: "Rails Active Record",
    engine: None,
    http_server: HttpServer::Other,
    variant: |_, _| None,
    mechanics: Mechanics {
        waiters: WaiterOrder::FirstCome,
        reuse: ReuseOrder::Newest,
        connector: Connector::Caller,
        minimum: Minimum::Total,
        shrink: Shrink::EachIdle,
        expiry: Expiry { on_acquire: false, on_return: false, while_idle: IdleExpiry::ByReaper },
        reaper: Reaper::Every(20.0),
        lifetime_jitter: 0.2,
        timeout_covers_connect: false,
        connect_retry: None,
        validation: Some(Validation { after_idle: 2.0, limit: ValidationLimit::QueryTimeout }),
        notices_resets: false,
    },
    advised_mechanics: |mechanics, _| mechanics,
    names: SettingNames {
        max_open: "max_connections (pool)",
        max_idle: None,
        min_idle: Some("min_connections"),
        max_idle_time: Some("idle_timeout"),
        max_lifetime: Some("max_age"),
        acquire_timeout: Some("checkout_timeout"),
        query_timeout: Some("tcp_user_timeout"),
        keepalive: Some("keepalive"),
    },
    defaults: Settings {
        max_open: Some(5),
        min_idle: Some(0),
        max_idle_time_s: Some(300.0),
        acquire_timeout_s: Some(5.0),
        keepalive_s: Some(600.0),
        ..Settings::OFF
    },
    default_pool_size: DefaultPoolSize::Fixed,
    effective: |settings| RAILS.names.keep(settings),
    shortest: ShortestTimers::ANY,
    connection_per_thread: true,
    close_aborts_borrowed: false,
    cancels_with_caller: false,
    on_lambda: OnLambda::released_by("connection_pool.disconnect!"),
    pinning: |_| {
        Some(Pinning {
            cause: "Rails sends SET on every connect",
            cure: None,
            is_by_statements: false,
        })
    },
    metrics: Metrics {
        open: Some("ruby_active_record_connection_pool_connections"),
        in_use: Some("ruby_active_record_connection_pool_busy"),
        cap: Some("ruby_active_record_connection_pool_size"),
        waiting: Some("ruby_active_record_connection_pool_waiting"),
        turnover: &[],
        setup: "The prometheus_exporter gem exports the metrics: call PrometheusExporter::Instrumentation::ActiveRecord.start in each worker.",
        ..Metrics::EXPORTED
    },
    templates: TEMPLATES,
};

static TEMPLATES: &[Template] = &[
    Template {
        id: "rails-yaml",
        title: "database.yml, Rails 8.1",
        language: "yaml",
        when: "",
        code: &["
production:
  max_connections: «cap»
  min_connections: «min_idle|0»
  idle_timeout: «idle_time|0»
  max_age: «lifetime|0»
  checkout_timeout: «timeout|86400»
  keepalive: «keepalive|0»
«?pgbouncer_transaction»  prepared_statements: false"],
        note: &["
Delete every pool: line, the one under default: too, or Rails refuses to start.
Rails 8.0 and earlier silently ignore max_connections, so use the other form there.", NOTE],
        ..Template::POOL
    },
    Template {
        id: "rails-8-0-yaml",
        title: "database.yml, up to Rails 8.0",
        language: "yaml",
        when: "",
        code: &["
production:
  pool: «cap»
  idle_timeout: «idle_time|0»
  checkout_timeout: «timeout|86400»
  reaping_frequency: 20
«?pgbouncer_transaction»  prepared_statements: false"],
        note: &["
These versions have no minimum, lifetime or keepalive, so a busy connection stays on a former primary until you restart.", NOTE],
        ..Template::POOL
    },
    Template {
        id: "rails-release",
        title: "Release after each request",
        language: "ruby",
        when: "«?release»",
        code: &["
# config/initializers/release_connections.rb
class ReleaseConnections
  def initialize(app) = @app = app

  def call(env)
    @app.call(env)
  ensure
    ActiveRecord::Base.connection_pool.disconnect!
  end
end

Rails.application.config.middleware.insert_after ActionDispatch::Executor, ReleaseConnections"],
        note: &[WHY_RELEASE, "Use it together with database.yml."],
        ..Template::SHUTDOWN
    },
    Template {
        id: "puma",
        title: "config/puma.rb",
        language: "ruby",
        code: &["
force_shutdown_after «drain»
worker_shutdown_timeout «platform.grace»"],
        note: &["Puma drains on SIGTERM, and the process's exit closes its connections."],
        ..Template::SHUTDOWN
    },
];

const NOTE: &str = "
Merge it into your production block; parameters in DATABASE_URL override it.
To confirm it under load, log ActiveRecord::Base.connection_pool.stat: waiting should stay at 0.";
