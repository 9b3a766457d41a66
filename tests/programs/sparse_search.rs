//! Counts the triangles of a graph in CSR form, by binary search in its sorted rows.

use crate::support::devices;
use kernite::prelude::*;

#[derive(KernelArgs)]
struct Csr {
    row_starts: Buffer<usize>,
    /// Ascending within each row.
    columns: Buffer<u32>,
}

#[kernel]
fn contains(sorted: &[u32], key: u32) -> bool {
    if sorted.is_empty() {
        return false;
    }
    let (mut low, mut high) = (0, sorted.len());
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        if sorted[middle] <= key {
            low = middle;
        } else {
            high = middle;
        }
    }
    sorted[low] == key
}

#[kernel]
impl Csr {
    fn has_edge(&self, from: u32, to: u32) -> bool {
        let (start, end) = (self.row_starts[from as usize], self.row_starts[from as usize + 1]);
        contains(&self.columns[start..end], to)
    }
}

#[derive(KernelArgs)]
struct Triangles<'a> {
    graph: &'a Csr,
    /// How many triangles meet at each vertex.
    corners: &'a mut [u32],
    total: &'a mut u32,
}

#[kernel]
impl Kernel for Triangles<'_> {
    fn run(&mut self, item: WorkItem) {
        let vertex = item.global_id(0);
        let graph = self.graph;
        let neighbours = &graph.columns[graph.row_starts[vertex]..graph.row_starts[vertex + 1]];
        let (mut corners, mut lowest) = (0, 0);
        for (k, &first) in neighbours.iter().enumerate() {
            for &second in &neighbours[k + 1..] {
                if graph.has_edge(first, second) {
                    corners += 1;
                    // The total counts each triangle once, at its lowest vertex.
                    lowest += u32::from(vertex < first as usize);
                }
            }
        }
        self.corners[vertex] = corners;
        atomic::add(self.total, lowest);
    }
}

fn graph(vertices: u32, joined: impl Fn(u32, u32) -> bool) -> Csr {
    let (mut row_starts, mut columns) = (vec![0], Vec::new());
    for a in 0..vertices {
        columns.extend((0..vertices).filter(|&b| a != b && joined(a.min(b), a.max(b))));
        row_starts.push(columns.len());
    }
    Csr { row_starts: row_starts.into(), columns: columns.into() }
}

fn count(device: &Device, graph: &Csr) -> kernite::Result<(Vec<u32>, u32)> {
    let vertices = graph.row_starts.len() - 1;
    let (mut corners, mut total) = (vec![u32::MAX; vertices], 0);
    let mut kernel = Triangles { graph, corners: &mut corners, total: &mut total };
    Executor::on(device.clone()).execute(&mut kernel, vertices)?;
    Ok((corners, total))
}

/// The Paley graph joins the residues modulo a prime `q` that differ by a square. Each of its
/// `q (q - 1) / 4` edges lies in `(q - 5) / 4` triangles.
#[test]
fn paley_graphs() -> kernite::Result<()> {
    for q in [5, 13, 17, 149] {
        let paley = graph(q, |a, b| (1..q).any(|root| root * root % q == b - a));
        let expected = (vec![(q - 1) * (q - 5) / 16; q as usize], q * (q - 1) * (q - 5) / 48);
        for device in devices() {
            assert_eq!(count(&device, &paley)?, expected, "q is {q} on {device}");
        }
    }
    Ok(())
}

/// The rows are long, short and empty: a hub, its rim, and one vertex joined to nothing.
#[test]
fn a_wheel_has_a_triangle_for_each_spoke() -> kernite::Result<()> {
    let spokes = 300;
    let wheel =
        graph(spokes + 2, |a, b| b <= spokes && (a == 0 || b == a + 1 || (a, b) == (1, spokes)));
    let corners = [vec![spokes], vec![2; spokes as usize], vec![0]].concat();
    for device in devices() {
        assert_eq!(count(&device, &wheel)?, (corners.clone(), spokes), "on {device}");
    }
    Ok(())
}

#[test]
fn a_row_that_is_not_a_range_of_the_columns_is_a_fault() {
    for row_starts in [vec![0, 3], vec![2, 1]] {
        let broken = Csr { row_starts: row_starts.into(), columns: Buffer::zeroed(2) };
        for device in devices() {
            let error = count(&device, &broken).unwrap_err();
            assert_eq!(error.kind(), kernite::ErrorKind::KernelFault, "on {device}");
        }
    }
}
