//! Which real registers are taken at each point of a function.

/// A segment tree, so that the cost of a life grows only with the logarithm of its length.
pub(super) struct Occupancy {
    /// Node 1 covers all points, and node `n` those of `2n` and `2n + 1`. The second half are leaves.
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// The registers that were taken for all of the node's points at once.
    throughout: u32,
    /// Those, and all that were taken in the nodes below.
    anywhere: u32,
}

impl Occupancy {
    pub fn new(points: usize) -> Self {
        Self { nodes: vec![Node::default(); 2 * points.next_power_of_two()] }
    }

    /// The registers that are taken anywhere from `start` to `end` inclusive, one bit each.
    pub fn during(&self, start: usize, end: usize) -> u32 {
        let mut busy = 0;
        visit(self.nodes.len() / 2, start, end, |node, is_inside| {
            let Node { throughout, anywhere } = self.nodes[node];
            busy |= if is_inside { anywhere } else { throughout };
        });
        busy
    }

    pub fn take(&mut self, start: usize, end: usize, registers: u32) {
        visit(self.nodes.len() / 2, start, end, |node, is_inside| {
            self.nodes[node].anywhere |= registers;
            if is_inside {
                self.nodes[node].throughout |= registers;
            }
        });
    }
}

/// Calls `f` with nodes that lie inside the interval and cover it, and with all nodes above those.
fn visit(leaves: usize, start: usize, end: usize, mut f: impl FnMut(usize, bool)) {
    let (mut first, mut last) = (leaves + start, leaves + end);
    f(first, true);
    f(last, true);
    while first > 1 {
        // A sibling on the inner side of either end lies wholly between the ends.
        if first / 2 != last / 2 {
            f(first | 1, first.is_multiple_of(2));
            f(last & !1, !last.is_multiple_of(2));
        }
        (first, last) = (first / 2, last / 2);
        f(first, false);
        f(last, false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_register_is_busy_exactly_where_intervals_meet() {
        let intervals = || (0..13).flat_map(|start| (start..13).map(move |end| (start, end)));
        for (from, to) in intervals() {
            let mut occupancy = Occupancy::new(13);
            occupancy.take(from, to, 4);
            for (start, end) in intervals() {
                let expected = if start <= to && from <= end { 4 } else { 0 };
                assert_eq!(
                    occupancy.during(start, end),
                    expected,
                    "{from}..={to}, {start}..={end}"
                );
            }
        }
    }
}
