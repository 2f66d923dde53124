//! The library, used as its callers use it.

<<<<<<< Updated upstream
mod answers;
=======
mod convex;
>>>>>>> Stashed changes
mod fitting;
mod model_file;
mod options;
mod predicting;
mod scoring;
mod support;
