//! The engine of dsh-turnback. Data flows one way, `scan → store → timeline → plan → restore`, and
//! `workspace` is the one entry point. Only `binding` knows Node, and only `os` knows platforms.

mod api;
mod binding;
mod erasure;
mod error;
mod evidence;
mod extract;
mod os;
mod path;
mod plan;
mod progress;
mod repository;
mod restore;
mod review;
mod scan;
mod settings;
mod sqlite;
mod store;
#[cfg(test)]
mod tests;
mod timeline;
mod workspace;
