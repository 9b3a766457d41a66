//! The only code that talks to a GPU's driver.
//!
//! `interface` says what the runtime in [`crate::gpu`] needs of a driver, and each folder here
//! provides that for one API. A driver keeps no pools and makes no choices.
#![allow(unsafe_code)]

pub(crate) mod cuda;
mod interface;
pub(crate) mod opencl;
mod properties;

pub(crate) use interface::{
    Argument, Clock, Counters, DeviceMemory, Driver, Function, Grid, GroupLimits, Interface,
    Module, Pin, Place, Stream,
};
pub(crate) use properties::{Api, Card, Properties, Timer};
