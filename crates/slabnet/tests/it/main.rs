//! The library, used as its callers use it.

mod answers;
mod convex;
mod fitting;
mod layout;
mod model_file;
mod options;
mod predicting;
mod released;
mod routes;
mod scoring;
mod support;
