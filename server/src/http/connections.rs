//! Accepting connections, dropping stalled ones, and draining on a signal.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderValue, header};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use super::layers::MAX_URL_BYTES;
use crate::health::Draining;

/// Further clients wait in the kernel's backlog.
const MAX_CONNECTIONS: u32 = 4096;
const MAX_HEAD_BYTES: usize = 2 * MAX_URL_BYTES;
const FIRST_REQUEST_TIME: Duration = Duration::from_secs(10);
/// Over the 60 s for which load balancers reuse an idle connection, so that they close it first.
const NEXT_REQUEST_TIME: Duration = Duration::from_secs(75);
/// In a drain, the time to finish sending a request, and then the time to read its answer.
const GRACE: Duration = Duration::from_secs(1);
/// With both graces, a drain ends inside Docker's stop timeout of 10 s.
const LONGEST_WORK: Duration = Duration::from_secs(7);

pub struct Connections {
    router: Router,
    draining: Draining,
    room: Arc<Semaphore>,
    graceful: GracefulShutdown,
}

impl Connections {
    pub fn new(router: Router, draining: Draining) -> Self {
        let room = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
        Self { router, draining, room, graceful: GracefulShutdown::new() }
    }

    pub async fn accept_until(
        &self,
        listener: TcpListener,
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        tokio::select! {
            () = self.accept(&listener) => {}
            () = stop => {}
        }
        // The kernel has already told these clients that they are connected.
        let listener = listener.into_std()?;
        while let Ok(place) = self.room.clone().try_acquire_owned()
            && let Ok((stream, _)) = listener.accept()
        {
            stream.set_nonblocking(true)?;
            self.serve(TcpStream::from_std(stream)?, place);
        }
        Ok(())
    }

    /// Returns once all clients have left, or at most two graces after `work` is done.
    pub async fn drain(self, work: impl Future<Output = ()>) {
        // Closing an idle connection at once would lose a request that is already on its way.
        let _ = timeout(GRACE, self.room.acquire_many(MAX_CONNECTIONS)).await;
        tokio::select! {
            () = self.graceful.shutdown() => {}
            () = async { let _ = timeout(LONGEST_WORK, work).await; sleep(GRACE).await } => {}
        }
    }

    async fn accept(&self, listener: &TcpListener) {
        while let Ok(place) = self.room.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, _)) => self.serve(stream, place),
                Err(error) => {
                    // Mostly a lack of file descriptors, which only waiting cures.
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    fn serve(&self, stream: TcpStream, place: OwnedSemaphorePermit) {
        // This fails only on a connection that is already gone.
        let _ = stream.set_nodelay(true);
        let requests = Arc::new(Notify::new());
        let (router, draining) =
            (TowerToHyperService::new(self.router.clone()), self.draining.clone());
        let on_request = requests.clone();
        let service = service_fn(move |request| {
            on_request.notify_one();
            let (answer, draining) = (router.call(request), draining.clone());
            async move {
                answer.await.map(|mut response| {
                    if draining.has_started() {
                        let close = HeaderValue::from_static("close");
                        response.headers_mut().insert(header::CONNECTION, close);
                    }
                    response
                })
            }
        });
        let connection = http1::Builder::new()
            .header_read_timeout(None)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        let connection = self.graceful.watch(connection);
        tokio::spawn(async move {
            tokio::select! {
                _ = connection => {}
                () = stalled(&requests) => {}
            }
            drop(place);
        });
    }
}

/// One clock covers clients that send slowly, read slowly, or do nothing.
async fn stalled(requests: &Notify) {
    let mut allowed = FIRST_REQUEST_TIME;
    while timeout(allowed, requests.notified()).await.is_ok() {
        allowed = NEXT_REQUEST_TIME;
    }
}
