//! A snapshot as one HTML page, which needs no other file and has no script.

use kernite_profile::recording::{Finding, printable};
use kernite_profile::{Count, Overview, RowView, SizeView, Time};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::fs;
use std::path::Path;
use std::time::Duration;

const PARTS: [&str; 5] = ["conversion", "upload", "kernel", "download", "other"];
const BINS: usize = 40;
/// A histogram spans at least this ratio, so that steady times look steady.
const MIN_SPAN: f64 = 2.0;

pub fn render(title: &str, overview: &Overview) -> String {
    let longest = overview.rows.iter().map(|row| row.total).max().unwrap_or_default();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Profile of " (title) }
                @if !overview.advice.is_empty() {
                    ol { @for advice in &overview.advice { li { (prose(advice)) } } }
                }
                h2 { "Where the time went" }
                (summary(&overview.rows, longest))
                @for failures in &overview.failures { p { (failures) } }
                @for (number, row) in overview.rows.iter().enumerate() { (details(number, row)) }
            }
        }
    };
    page.into_string()
}

fn summary(rows: &[RowView], longest: Duration) -> Markup {
    html! {
        table {
            tr { th { "Kernel" } th { "Device" } th.number { "Runs" } th.number { "Total" } th {} }
            @for (number, row) in rows.iter().enumerate() {
                tr {
                    td { a href={ "#row" (number) } { (row.kernel) } }
                    td { (row.device) }
                    td.number { (Count(row.runs)) }
                    td.number { (Time(row.total)) }
                    td { (split(row, longest)) }
                }
            }
        }
        p.faint.number {
            @for (part, name) in PARTS.iter().enumerate() {
                span.key style={ "background: var(--part" (part) ")" } {} (name)
            }
        }
    }
}

fn split(row: &RowView, longest: Duration) -> Markup {
    let whole = row.split.iter().sum::<f64>();
    html! {
        .bar style={ "width: " (percent(row.total.div_duration_f64(longest))) } {
            @for (part, (name, seconds)) in PARTS.iter().zip(row.split).enumerate() {
                div title={ (name) ": " (percent(seconds / whole)) }
                    style={ "width: " (percent(seconds / whole)) "; background: var(--part" (part) ")" } {}
            }
        }
    }
}

fn details(number: usize, row: &RowView) -> Markup {
    html! {
        section id={ "row" (number) } {
            h2 { (row.kernel) small { " on " (row.device) } }
            @for note in &row.notes { p.faint { (note) } }
            @for size in &row.sizes {
                .size { (distribution(size)) (distance(size)) }
                @for finding in &size.remarks { (remark(finding)) }
            }
        }
    }
}

/// The runs by the logarithm of their time.
fn distribution(size: &SizeView) -> Markup {
    let log = |time: Duration| (time.as_nanos().max(1) as f64).ln();
    let logs = || size.histogram.iter().map(|&(time, _)| log(time));
    let (low, high) = (logs().next().unwrap_or(0.0), logs().next_back().unwrap_or(0.0));
    let margin = (MIN_SPAN.ln() - (high - low)).max(0.0) / 2.0;
    let (low, high, mut bins) = (low - margin, high + margin, [0_u64; BINS]);
    for &(time, runs) in &size.histogram {
        let bin =
            &mut bins[(((log(time) - low) / (high - low) * BINS as f64) as usize).min(BINS - 1)];
        *bin = bin.saturating_add(runs);
    }
    let most = bins.into_iter().max().unwrap_or(0) as f64;
    // One slow run among thousands must still be seen.
    let height = |runs: u64| if runs == 0 { 0.0 } else { (runs as f64 / most).max(0.05) };
    let [first, last] = [low, high].map(|log| Time(Duration::from_nanos(log.exp() as u64)));
    html! {
        div {
            p { b { (size.items) } ": " (Count(size.runs)) " runs, median execution " (Time(size.median)) }
            .histogram {
                @for runs in bins {
                    div title={ (runs) " runs" } style={ "height: " (percent(height(runs))) } {}
                }
            }
            .axis.faint { span { (first) } span { (last) } }
        }
    }
}

/// How far the kernel is from what the device's memory allows.
fn distance(size: &SizeView) -> Markup {
    html! {
        div {
            @if let Some(speed) = &size.speed { p { "Its best kernel did " (speed) } }
            @if let Some(used) = size.bandwidth_used {
                .limit { div style={ "width: " (percent(used)) } {} }
            }
        }
    }
}

fn remark(finding: &Finding) -> Markup {
    let Finding { file, line, text, percent, .. } = finding;
    html! {
        .remark {
            code { (printable(file)) ":" (line) }
            span.faint { " about " (percent) "% of the kernel" }
            @if let Some(source) = source_line(file, *line) { pre { code { (source) } } }
            p { (prose(&printable(text))) }
        }
    }
}

/// A snapshot may come from anywhere, so it can name only Rust files in the current folder.
fn source_line(file: &str, line: u32) -> Option<String> {
    let (path, here) = (Path::new(file).canonicalize().ok()?, Path::new(".").canonicalize().ok()?);
    let is_source = path.starts_with(here) && path.extension()? == "rs" && path.is_file();
    let text = fs::read_to_string(Some(path).filter(|_| is_source)?).ok()?;
    Some(printable(text.lines().nth(line.checked_sub(1)? as usize)?.trim()))
}

/// A sentence in which code stands between backticks.
fn prose(text: &str) -> Markup {
    html! {
        @for (position, piece) in text.split('`').enumerate() {
            @if position % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) * 100.0 })
}
