//! Notes, their delivery, and the tray.

mod delivery;
mod investigation;
mod stored;
