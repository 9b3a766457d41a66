//! What a translated kernel expects of its host, whichever driver built it: its parameters, its
//! group memory, and the buffers in which it leaves a fault and what it prints.

pub(crate) use kernite_ir::opencl::{
    Kernel as Signature, PRINT_WORDS, Parameter, SCRATCH_BYTES, decode_fault, decode_prints,
    fault_words, local_bytes, total_local_bytes,
};
