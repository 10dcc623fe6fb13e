//! Shutdown code that several libraries share: stop accepting, drain, and only then close the pool.

use super::Template;

/// Follows a library's imports, `openDB` and `query`.
pub(super) const GO_MAIN: &str = r#"

func main() {
	db, err := openDB(os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if err := query(r.Context(), db); err != nil {
			log.Print(err)
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Addr: ":" + cmp.Or(os.Getenv("PORT"), "8080"), ReadHeaderTimeout: 10 * time.Second}

	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	go func() {
		if err := server.ListenAndServe(); err != http.ErrServerClosed {
			log.Fatal(err)
		}
	}()
	<-signalled.Done()

	// Stop accepting, and wait for the requests in flight.
	const drainTime = «drain:go»
	drain, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	if err := server.Shutdown(drain); err != nil {
		log.Printf("requests outlasted the drain: %v", err)
		server.Close()
	}
	// Stop background workers here. The pool closes last: after this, every query fails.
	db.Close()
}"#;

/// The standard imports of a whole program, in two parts so that database/sql can sort between
/// them. The library adds its own and closes them.
pub(super) const GO_FIRST_IMPORTS: &str = r#"

package main

import (
	"cmp"
	"context""#;
pub(super) const GO_LAST_IMPORTS: &str = r#"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
"#;

pub(super) const GO: Template = Template {
    id: "go-shutdown",
    title: "Graceful shutdown in Go",
    language: "go",
    note: &["
A whole program, for Go 1.22 or later.
Never derive a request's context from the signal's: that cancels the queries that the drain waits for."],
    ..Template::SHUTDOWN
};

pub(super) const NODE: Template = Template {
    id: "node-shutdown",
    title: "Graceful shutdown in Node",
    language: "javascript",
    code: &[NODE_START, "  server.close(() => pool.end());", NODE_END],
    note: &["
server is what listen() returned.
Start the container with node itself, so that the signal reaches it."],
    ..Template::SHUTDOWN
};

/// What stands before and after the line that closes a library's pool.
pub(super) const NODE_START: &str = r#"
process.once("SIGTERM", () => {
  // Stop accepting, wait for the requests in flight, and only then close the pool."#;
pub(super) const NODE_END: &str = "
  // A keep-alive connection would hold the server open after its last response.
  setInterval(() => server.closeIdleConnections(), 100).unref();
  setTimeout(() => server.closeAllConnections(), «drain:ms»).unref();
});";

pub(super) const GUNICORN: Template = Template {
    id: "gunicorn",
    title: "gunicorn.conf.py",
    language: "python",
    code: &["
graceful_timeout = «drain»"],
    note: &["
Gunicorn drains each worker on SIGTERM, and the worker's exit closes its connections.
Do not close the pool in a signal handler of your own.
With preload_app, open no connection before the fork.
Uvicorn's flag is --timeout-graceful-shutdown «drain»."],
    ..Template::SHUTDOWN
};
