// A kernel of 50 lines with closures, iterators and an enum, which only the user's crate builds.

#[kernel]
enum Trend {
    Flat,
    Rising(f32),
    Broken { at: usize, by: f32 },
}

#[kernel]
fn mean(values: &[f32], f: impl Fn(f32) -> f32) -> f32 {
    values.iter().map(|&value| f(value)).sum::<f32>() / values.len() as f32
}

#[kernel]
fn trend(row: &[f32], noise: f32) -> Trend {
    let steps = || row.windows(2).map(|pair| pair[1] - pair[0]);
    if let Some((at, by)) = steps().enumerate().find(|(_, step)| step.abs() > 6.0 * noise) {
        return Trend::Broken { at, by };
    }
    match steps().filter(|&step| step > 0.0).count() {
        rises if 4 * rises > 3 * row.len() => Trend::Rising(steps().sum()),
        _ => Trend::Flat,
    }
}

#[kernel(struct Screen)]
fn screen(item: WorkItem, len: usize, rows: &[f32], patterns: &[f32], scores: &mut [[f32; 4]]) {
    let i = item.global_id(0);
    let row = &rows[i * len..][..len];
    let centre = mean(row, |value| value);
    let noise = mean(row, |value| (value - centre).powi(2)).sqrt();
    let distance = |pattern: &[f32]| {
        let gaps = row.iter().zip(pattern).map(|(a, b)| (a - centre) / noise - b);
        gaps.map(f32::abs).fold(0.0, f32::max)
    };
    let nearest = patterns.chunks_exact(len).map(distance).min_by(|a, b| a.total_cmp(b));
    let mut bins = [0_u32; 8];
    for value in row.iter().rev().take_while(|value| value.is_finite()) {
        bins[(((value - centre) / noise + 4.0) as usize).min(7)] += 1;
    }
    let shares = bins.map(|count| count as f32 / len as f32);
    let entropy: f32 = shares.iter().filter(|&&p| p > 0.0).map(|p| -p * p.ln()).sum();
    let [place, size] = match trend(row, noise) {
        Trend::Flat => [0.0; 2],
        Trend::Rising(gain) => [len as f32, gain],
        Trend::Broken { at, by } => [at as f32, by],
    };
    scores[i] = [nearest.unwrap_or(f32::INFINITY), entropy, place, size];
}
