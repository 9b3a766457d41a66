//! The timeline, read back as the trace event format defines it.

mod runs;

use kernite_profile::recording::{self, Run};
use kernite_profile::*;
use runs::*;
use serde_json::Value;
use std::time::{Duration, Instant};
use std::{fs, thread};

/// The text of a trace while it is open, and after it is dropped.
fn traced(work: impl FnOnce(&ProfileRegistry)) -> [String; 2] {
    let (file, registry) = (tempfile::NamedTempFile::new().unwrap(), ProfileRegistry::new());
    let id = registry.add_observer(ChromeTrace::create(&file).unwrap());
    work(&registry);
    let open = fs::read_to_string(&file).unwrap();
    registry.remove_observer(id);
    [open, fs::read_to_string(&file).unwrap()]
}

/// Records `run` as if it began now.
fn record(registry: &ProfileRegistry, run: Run) {
    let ended = Instant::now() + run.compile + run.prepare + run.execution;
    recording::success::<Blur>(registry, Run { ended, ..run });
}

/// Each slice as its track, name, start and length; in microseconds from the first.
fn slices(trace: &str) -> Vec<(String, String, f64, f64)> {
    let events: Vec<Value> = serde_json::from_str(trace).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let track = |tid: &Value| {
        let named = events.iter().find(|e| e["name"] == "thread_name" && e["tid"] == *tid);
        text(&named.unwrap()["args"]["name"])
    };
    let slices: Vec<_> = events.iter().filter(|event| event["ph"] == "X").collect();
    let start =
        |event: &Value| (event["ts"].as_f64().unwrap() - slices[0]["ts"].as_f64().unwrap()).round();
    let slice =
        |e: &&Value| (track(&e["tid"]), text(&e["name"]), start(e), e["dur"].as_f64().unwrap());
    slices.iter().map(slice).collect()
}

#[test]
fn calls_lie_on_their_threads_track_and_commands_on_the_devices() {
    let name = "a \"GPU\"\n\\";
    let [open, closed] = traced(|registry| {
        let worker = thread::Builder::new().name("worker".into());
        let work = || record(registry, run(&device(name), 10));
        thread::scope(|scope| _ = worker.spawn_scoped(scope, work).unwrap());
    });
    let queue = format!("{name}, queue of worker");
    let expected = [
        ("worker", "Blur", 0.0, 100.0),
        ("worker", "conversion", 0.0, 20.0),
        ("worker", "execution", 20.0, 80.0),
        (&queue, "WriteBuffer x", 20.0, 10.0),
        (&queue, "NdRangeKernel k", 30.0, 50.0),
        (&queue, "ReadBuffer x", 80.0, 10.0),
    ];
    assert_eq!(slices(&closed), expected.map(|(t, n, at, dur)| (t.into(), n.into(), at, dur)));
    assert_eq!(slices(&(open + "]")), slices(&closed), "only the bracket waits for the end");
}

#[test]
fn overlapping_commands_get_tracks_of_their_own() {
    let mut run = run(&device("gpu"), 10);
    run.timeline.push(CommandKind::ReadBuffer, "y", 8, [70, 70, 70, 85].map(Duration::from_micros));
    let [_, trace] = traced(|registry| record(registry, run));
    let events: Vec<Value> = serde_json::from_str(&trace).unwrap();
    let track = |name: &str| &events.iter().find(|event| event["name"] == name).unwrap()["tid"];
    assert_eq!(track("NdRangeKernel k"), track("ReadBuffer x"));
    assert_ne!(track("NdRangeKernel k"), track("ReadBuffer y"));
}
