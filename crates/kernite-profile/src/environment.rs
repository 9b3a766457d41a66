//! Profiles that `KERNITE_PROFILE` and `KERNITE_TRACE` ask for.
//!
//! They come from a registry of their own, which is told all that any other is. So they cover the
//! whole process, whichever registries the program makes, resets or drops. Nothing that goes wrong
//! here reaches the computation; it is written to standard error.
#![allow(unsafe_code)]

use crate::text::{printable, to_stderr};
use crate::{ChromeTrace, ProfileRegistry};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{env, process};

const PROFILE: &str = "KERNITE_PROFILE";
const TRACE: &str = "KERNITE_TRACE";

static REQUEST: LazyLock<Option<Request>> = LazyLock::new(Request::read);

struct Request {
    registry: ProfileRegistry,
    profile: Option<Output>,
    trace: Option<Arc<ChromeTrace>>,
}

enum Output {
    Table,
    Snapshot(PathBuf),
}

/// The registry of the whole process, if one is wanted. The first call reads the variables.
#[inline]
pub(crate) fn registry() -> Option<&'static ProfileRegistry> {
    REQUEST.as_ref().map(|request| &request.registry)
}

impl Request {
    fn read() -> Option<Self> {
        let profile = open(PROFILE, Output::new);
        let trace = open(TRACE, |value| ChromeTrace::create(file_path(value)?).map(Arc::new));
        if profile.is_none() && trace.is_none() {
            return None;
        }
        let registry = ProfileRegistry::new();
        if let Some(trace) = &trace {
            registry.add_observer(trace.clone());
        }
        // SAFETY: `at_exit` takes nothing, cannot unwind, and uses only data that is never freed.
        if unsafe { libc::atexit(at_exit) } != 0 {
            to_stderr("kernite: no handler could be registered, so nothing is written at exit");
        }
        Some(Self { registry, profile, trace })
    }
}

/// What a variable asks for, unless it is unset, blank or unusable.
fn open<T>(variable: &str, open: impl FnOnce(&OsString) -> io::Result<T>) -> Option<T> {
    let value = env::var_os(variable).filter(|value| !value.to_string_lossy().trim().is_empty())?;
    open(&value).inspect_err(|error| complain(variable, value.as_ref(), error)).ok()
}

fn complain(variable: &str, path: &Path, error: &io::Error) {
    let path = printable(&path.to_string_lossy());
    to_stderr(format_args!("kernite: {variable}: cannot write {path}: {error}"));
}

/// Absolute, as the program may change directory, and with the process's id in place of `%p`.
fn file_path(value: &OsString) -> io::Result<PathBuf> {
    let own = |text: &str| text.replace("%p", &process::id().to_string()).into();
    let path = value.to_str().map_or_else(|| PathBuf::from(value), own);
    // `1`, `true` and a mistyped `table` are not meant to name files.
    if path.extension().is_none() && path.components().count() == 1 {
        return Err(io::Error::other("a file needs an extension or a folder, as in `run.json`"));
    }
    std::path::absolute(path)
}

impl Output {
    fn new(value: &OsString) -> io::Result<Self> {
        if value.to_string_lossy().trim().eq_ignore_ascii_case("table") {
            return Ok(Self::Table);
        }
        let mut path = file_path(value)?;
        if path.exists() {
            // Renaming onto a link or a device would replace that, not write to it.
            if !path.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            path = path.canonicalize()?;
            File::options().append(true).open(&path)?;
        }
        File::create(draft(&path))?;
        fs::remove_file(draft(&path))?;
        Ok(Self::Snapshot(path))
    }
}

fn draft(path: &Path) -> PathBuf {
    path.with_added_extension(format!("{}.tmp", process::id()))
}

/// Whoever reads `path` finds the old text or the new, whole.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let draft = draft(path);
    let written = File::create(&draft)
        .and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()));
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))
}

/// The thread's own variables are gone by now, so nothing here may ask for `thread::current`.
extern "C" fn at_exit() {
    let Some(Request { registry, profile, trace }) = &*REQUEST else { return };
    if let Some(trace) = trace {
        trace.close();
    }
    match profile {
        Some(Output::Table) => to_stderr(registry),
        Some(Output::Snapshot(path)) => {
            if let Err(error) = replace(path, &registry.snapshot().to_json()) {
                complain(PROFILE, path, &error);
            }
        }
        None => {}
    }
}
