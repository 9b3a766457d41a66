//! The distances in kilometres from one place on the Earth to many, by the haversine formula.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn kilometres(from: [f32; 2], to: [f32; 2]) -> f32 {
    let north = ((to[0] - from[0]).to_radians() / 2.0).sin();
    let east = ((to[1] - from[1]).to_radians() / 2.0).sin();
    let a = north * north + from[0].to_radians().cos() * to[0].to_radians().cos() * east * east;
    2.0 * 6371.0 * a.sqrt().atan2((1.0 - a).sqrt())
}

#[derive(KernelArgs)]
pub struct GreatCircle {
    /// Latitude and longitude, in degrees.
    home: [f32; 2],
    places: Buffer<[f32; 2]>,
    distances: Buffer<f32>,
}

#[kernel]
impl Kernel for GreatCircle {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.distances[i] = kilometres(self.home, self.places[i]);
    }
}

impl Program for GreatCircle {
    type Output = f32;

    fn new(size: Size) -> Self {
        let len = size.count(1000, 250_000, 48 << 20);
        // Far from the antipode, where the formula magnifies rounding errors.
        let places = generate(1, len, |_, random| {
            [140.0 * random.f32() - 60.0, 240.0 * random.f32() - 120.0]
        });
        Self { home: [48.2, 16.4], places, distances: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.distances
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.places.len())
    }

    fn by_rayon(&self, distances: &mut [f32]) {
        distances.par_iter_mut().zip(&self.places[..]).for_each(|(distance, &place)| {
            *distance = kilometres(self.home, place);
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { home: [north, east], places, distances }, len) = (self, self.places.len());
        peer.launch("great_circle", [len], [256], &[distances, places, &len, north, east])
    }

    fn agree(ours: f32, theirs: f32) -> bool {
        is_near(ours, theirs, 1e-4)
    }
}
