//! The library, used as its callers use it.

mod amounts;
mod answers;
mod convex;
mod fitting;
mod inclusion;
mod layout;
mod model_file;
mod monotone;
mod options;
mod predicting;
mod private;
mod process;
mod released;
mod routes;
mod scoring;
mod support;
