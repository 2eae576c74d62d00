//! The reader and the JSON scanner, through their public interfaces.

mod json;
mod reader;
mod secrets;
