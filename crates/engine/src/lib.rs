//! The numerical core of slabnet.
