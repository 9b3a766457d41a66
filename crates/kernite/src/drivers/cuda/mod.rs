//! NVIDIA's cards, through the CUDA driver API. It needs no toolkit, as the driver assembles PTX.

mod api;
mod context;
mod device;
mod discovery;
mod memory;
mod module;
mod replay;
mod stream;

pub(crate) use discovery::{absence, discover};
