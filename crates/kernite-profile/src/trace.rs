//! A timeline in Chrome's trace event format, which Perfetto opens.
//!
//! The file is a JSON array of events. The format lets the closing bracket be missing, and each run
//! is one unbuffered write, so the file is whole whenever the process stops between two writes.

use crate::text::{short_name, to_stderr};
use crate::{Command, DeviceInfo, ProfileReport, ReportObserver, Stage, json};
use parking_lot::Mutex;
use serde::Serialize;
use std::collections::VecDeque;
use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// A thread that returns after this many newer tracks gets a new one.
const MAX_TRACKS: usize = 1024;

/// An observer that streams each run to a file for [Perfetto](https://ui.perfetto.dev).
///
/// Each thread has a track of its calls, and for each device that it uses, a track of the commands
/// in its queue. The file can be opened at any time, and after the process was killed. If a write
/// fails, the trace ends there with a line on standard error.
pub struct ChromeTrace {
    origin: Instant,
    process: u32,
    stream: Mutex<Stream>,
}

struct Stream {
    /// `None` once it is closed or has failed.
    file: Option<File>,
    /// Oldest first, each with its number.
    tracks: VecDeque<(Track, u64)>,
    last_track: u64,
}

#[derive(PartialEq)]
enum Track {
    Calls(ThreadId),
    /// Slices of one track may not overlap, so commands that do are spread over numbered lanes.
    Queue(ThreadId, DeviceInfo, usize),
}

/// The events of one run, as they are written.
struct Events<'a> {
    trace: &'a ChromeTrace,
    stream: &'a mut Stream,
    began: Instant,
    text: String,
}

#[derive(Serialize)]
struct Event<'a> {
    name: &'a str,
    pid: u32,
    tid: u64,
    #[serde(flatten)]
    phase: Phase,
    args: Arguments<'a>,
}

#[derive(Serialize)]
#[serde(tag = "ph")]
enum Phase {
    #[serde(rename = "M")]
    Metadata,
    #[serde(rename = "X")]
    Slice { cat: &'static str, ts: f64, dur: f64 },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Arguments<'a> {
    Name {
        name: &'a str,
    },
    Call {
        kernel: &'a str,
        device: &'a str,
        run: u64,
        items: u64,
        device_counters: bool,
        passed_over: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        choice: Option<String>,
    },
    Conversion {
        translate_us: f64,
        compile_us: f64,
        prepare_us: f64,
    },
    Execution {},
    Command {
        bytes: u64,
        queued_us: f64,
        submitted_us: f64,
    },
}

impl ChromeTrace {
    /// Starts a trace at `path`, replacing any file there. Its times count from now.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let (mut file, process) = (File::create(path)?, std::process::id());
        let (name, phase) = ("kernite", Phase::Metadata);
        let event = Event {
            name: "process_name",
            pid: process,
            tid: 0,
            phase,
            args: Arguments::Name { name },
        };
        file.write_all(format!("[\n{}", json::to_string(&event)).as_bytes())?;
        let stream = Stream { file: Some(file), tracks: VecDeque::new(), last_track: 0 };
        Ok(Self { origin: Instant::now(), process, stream: Mutex::new(stream) })
    }

    /// Adds the closing bracket, which tools that expect plain JSON need.
    pub(crate) fn close(&self) {
        let mut stream = self.stream.lock();
        stream.write("\n]\n");
        stream.file = None;
    }
}

impl ReportObserver for ChromeTrace {
    fn on_report(&self, report: &ProfileReport) {
        let mut stream = self.stream.lock();
        let began = report.ended() - report.total_time();
        let mut events = Events { trace: self, stream: &mut stream, began, text: String::new() };
        events.add_call(report);
        events.add_commands(report);
        let text = events.text;
        stream.write(&text);
    }
}

impl Stream {
    fn write(&mut self, text: &str) {
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.write_all(text.as_bytes())) {
            self.file = None;
            to_stderr(format_args!("kernite: the trace ends early: {error}"));
        }
    }
}

impl Events<'_> {
    fn add_call(&mut self, report: &ProfileReport) {
        let track = self.track(Track::Calls(report.thread()));
        let (converted, ended) = (report.conversion_time(), report.total_time());
        let (kernel, device, run) = (report.kernel_name(), report.device().name(), report.id());
        let (items, device_counters) = (report.run().items, report.has_device_counters());
        let passed_over = Vec::from_iter(report.fallbacks().iter().map(ToString::to_string));
        let choice = report.choice().map(ToString::to_string);
        let args =
            Arguments::Call { kernel, device, run, items, device_counters, passed_over, choice };
        self.slice(track, "call", &short_name(kernel), [Duration::ZERO, ended], args);
        let [translate_us, compile_us, prepare_us] =
            [Stage::Translate, Stage::Compile, Stage::Prepare].map(|it| micros(report.time(it)));
        let args = Arguments::Conversion { translate_us, compile_us, prepare_us };
        self.slice(track, "stage", "conversion", [Duration::ZERO, converted], args);
        self.slice(track, "stage", "execution", [converted, ended], Arguments::Execution {});
    }

    fn add_commands(&mut self, report: &ProfileReport) {
        let mut lane_ends = Vec::new();
        for Command { kind, label, bytes, queued, submitted, started, ended } in report.commands() {
            let lane = lane_ends.iter().position(|end| end <= started).unwrap_or(lane_ends.len());
            lane_ends.resize(lane_ends.len().max(lane + 1), Duration::ZERO);
            lane_ends[lane] = *ended;
            let track = self.track(Track::Queue(report.thread(), report.device().clone(), lane));
            let [queued_us, submitted_us] =
                [queued, submitted].map(|&at| micros(self.since_origin(at)));
            let args = Arguments::Command { bytes: *bytes, queued_us, submitted_us };
            let name = format!("{kind:?} {}", short_name(label));
            self.slice(track, "command", &name, [*started, *ended], args);
        }
    }

    /// The number of a track, which is named in the file when it is new.
    fn track(&mut self, track: Track) -> u64 {
        let Stream { tracks, last_track, .. } = self.stream;
        if let Some(&(_, number)) = tracks.iter().rfind(|(known, _)| *known == track) {
            return number;
        }
        *last_track += 1;
        let (number, name) = (*last_track, track.to_string());
        if tracks.len() == MAX_TRACKS {
            tracks.pop_front();
        }
        tracks.push_back((track, number));
        self.push(number, "thread_name", Phase::Metadata, Arguments::Name { name: &name });
        number
    }

    fn slice(
        &mut self,
        track: u64,
        cat: &'static str,
        name: &str,
        span: [Duration; 2],
        args: Arguments,
    ) {
        let [start, end] = span.map(|at| self.since_origin(at));
        let (ts, dur) = (micros(start), micros(end.saturating_sub(start)));
        self.push(track, name, Phase::Slice { cat, ts, dur }, args);
    }

    fn push(&mut self, tid: u64, name: &str, phase: Phase, args: Arguments) {
        let event = json::to_string(&Event { name, pid: self.trace.process, tid, phase, args });
        write!(self.text, ",\n{event}").expect("a `String` takes any text");
    }

    /// What came before the trace was made is cut off.
    fn since_origin(&self, at: Duration) -> Duration {
        (self.began + at).saturating_duration_since(self.trace.origin)
    }
}

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

impl fmt::Display for Track {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Calls(id) | Self::Queue(id, ..)) = self;
        if let Self::Queue(_, device, _) = self {
            write!(f, "{device}, queue of ")?;
        }
        let current = thread::current();
        match current.name().filter(|_| current.id() == *id) {
            Some(name) => f.write_str(name),
            None => write!(f, "{id:?}"),
        }
    }
}

impl Drop for ChromeTrace {
    fn drop(&mut self) {
        self.close();
    }
}

impl fmt::Debug for ChromeTrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChromeTrace").finish_non_exhaustive()
    }
}
