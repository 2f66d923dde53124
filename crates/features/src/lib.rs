//! No code: the manifest turns on every feature of a shared dependency that some build in this workspace needs.
//!
//! Cargo compiles a crate again, with all that depends on it, for each set of features. Without this crate,
//! `cargo build`, `cargo test` and `pip install .` would each spend minutes on a set of their own. If one of them
//! rebuilds dependencies after another, compare these lists and add what differs:
//!
//! ```sh
//! cargo tree --prefix none --format '{p} {f}' --edges no-dev | sort -u
//! cargo tree --prefix none --format '{p} {f}' --workspace | sort -u
//! ```
