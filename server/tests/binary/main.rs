//! The real binary, used as a shell and an HTTP client use it.

mod api;
mod command_line;
mod faults;
mod from_files;
mod gate;
mod harness;
mod hosting;
mod reference;
