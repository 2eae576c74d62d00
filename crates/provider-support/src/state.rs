//! Saving what a decoder remembers between reads.

use serde::Serialize;
use serde::de::DeserializeOwned;
use towpath_session_model::json::Malformed;

/// For [`Decoder::save`](towpath_session_model::Decoder::save).
pub fn save(state: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(state).expect("the state is plain data")
}

/// For [`Decoder::restore`](towpath_session_model::Decoder::restore).
pub fn restore<T: DeserializeOwned>(saved: &[u8]) -> Result<T, Malformed> {
    postcard::from_bytes(saved).map_err(|_| Malformed::default())
}
