//! The rules for shell commands, as examples and against a real shell.

mod against_bash;
mod calls;
mod locations;
