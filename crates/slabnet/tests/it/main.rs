//! The library, used as its callers use it.

mod answers;
mod fitting;
mod model_file;
mod options;
mod predicting;
mod support;
