//! `pooltune serve`.

use std::io::{self, IsTerminal};
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};
use tracing::level_filters::LevelFilter;

use super::Failure;
use crate::address::Address;
use crate::http::Server;
use crate::planner::{Capacity, Planner};

/// Holds a burst of new connections that the usual 128 would make wait for a retransmit.
const BACKLOG: u32 = 4096;

#[derive(clap::Args)]
pub struct Listen {
    /// Address to listen on [default: 127.0.0.1:8080, or 0.0.0.0:PORT if a port is given]
    #[arg(long, env = "POOLTUNE_LISTEN", value_name = "HOST:PORT", value_parser = socket_address)]
    listen: Option<SocketAddr>,
    /// Port to listen on, on every interface; --listen wins over it
    #[arg(long, env = "PORT")]
    port: Option<u16>,
}

#[derive(clap::Args)]
#[group(id = "serving")]
pub struct Options {
    #[command(flatten)]
    listen: Listen,
    /// Where users reach the page, path prefix included [default: as each request says]
    #[arg(long, env = "POOLTUNE_PUBLIC_URL", value_name = "URL")]
    public_url: Option<Address>,
    /// Plans made at once [default: one for each core]
    #[arg(long, env = "POOLTUNE_WORKERS", value_name = "COUNT")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    workers: Option<u16>,
    /// Plans that may wait for a worker; further requests get 503
    #[arg(long, env = "POOLTUNE_QUEUE", value_name = "COUNT", default_value_t = 64)]
    queue: u16,
    /// Megabytes of recent plans to keep
    #[arg(long, env = "POOLTUNE_CACHE_MB", value_name = "MB", default_value_t = 16)]
    cache_mb: u16,
    /// How long to go on accepting after SIGTERM, while a load balancer catches up
    #[arg(long, env = "POOLTUNE_DRAIN_DELAY", value_name = "DURATION", default_value = "0s")]
    #[arg(value_parser = duration)]
    drain_delay: Duration,
    /// What to log: off, error, warn, info or debug
    #[arg(long, env = "POOLTUNE_LOG", value_name = "LEVEL", default_value = "info")]
    log: LevelFilter,
}

impl Listen {
    pub fn address(&self) -> SocketAddr {
        let everywhere = self.port.map(|port| ([0, 0, 0, 0], port).into());
        self.listen.or(everywhere).unwrap_or(([127, 0, 0, 1], 8080).into())
    }
}

/// Of a name's addresses, IPv4 is the one that every client tries.
fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| "expected a host and a port, such as 127.0.0.1:8080 or [::]:80".to_owned())
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = model::span::parse(text).and_then(|span| Duration::try_from_secs_f64(span).ok());
    duration.ok_or("expected a duration with its unit, such as 5s")
}

pub fn run(options: Options) -> Result<(), Failure> {
    start_log(options.log);
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(serve(options));
    // A plan may still be running for a client that has left.
    runtime.shutdown_background();
    result
}

async fn serve(options: Options) -> Result<(), Failure> {
    let stop = stop_signal()?;
    let address = options.listen.address();
    let listener = bind(address).map_err(|error| {
        format!("cannot listen on {address}: {error}; choose another address with --listen")
    })?;
    let cores = std::thread::available_parallelism()?.get().min(256) as u16;
    let workers = options.workers.unwrap_or(cores);
    let cache_bytes = u64::from(options.cache_mb) * 1_000_000;
    let planner = Planner::new(&Capacity { workers, queue: options.queue, cache_bytes });
    let url = format!("http://{}/", listener.local_addr()?);
    tracing::info!(%url, version = %env!("CARGO_PKG_VERSION"), workers, "listening");
    let Options { public_url, drain_delay, .. } = options;
    Ok(Server { listener, planner, public_url, drain_delay }.run_until(stop).await?)
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Lines for a person on a terminal, and JSON for anything else.
fn start_log(level: LevelFilter) {
    let log = tracing_subscriber::fmt().with_max_level(level).with_target(false);
    let log = log.with_writer(io::stderr).log_internal_errors(false);
    if io::stderr().is_terminal() {
        log.init();
    } else {
        log.json().flatten_event(true).init();
    }
    std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "bug")));
}

/// Listens from the moment that it is called, not from the first poll.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
