//! What a translated kernel expects of its host, whichever driver built it: its parameters and its
//! group memory.

pub(crate) use kernite_ir::opencl::{
    Kernel as Signature, Parameter, SCRATCH_BYTES, local_bytes, total_local_bytes,
};
