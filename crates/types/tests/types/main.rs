//! Tests of the value layer through its public interface.

mod encodings;
mod expressions;
mod robustness;
mod values;
