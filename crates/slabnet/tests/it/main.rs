//! The library, used as its callers use it.

mod amounts;
mod answers;
mod classes;
mod compact;
mod contrast;
mod convex;
mod evidence;
mod fitting;
mod grouped;
mod inclusion;
mod labels;
mod layout;
mod model_file;
mod monotone;
mod options;
mod ordered;
mod ordinal;
mod predicting;
mod private;
mod process;
mod routes;
mod scoring;
mod suggest;
mod support;
mod survival;
mod warnings;
