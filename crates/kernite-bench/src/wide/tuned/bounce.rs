//! A step of balls that fall and bounce in a unit box, as an array of structs.

use crate::wide::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
pub struct Ball {
    position: [f32; 3],
    velocity: [f32; 3],
    radius: f32,
    bounces: u32,
}

#[kernel]
impl Ball {
    #[inline]
    fn advance(&mut self, dt: f32) {
        self.velocity[2] -= 9.81 * dt;
        for axis in 0..3 {
            let free = self.position[axis] + self.velocity[axis] * dt;
            self.position[axis] = free.clamp(self.radius, 1.0 - self.radius);
            if self.position[axis] != free {
                self.velocity[axis] *= -0.9;
                self.bounces += 1;
            }
        }
    }
}

#[derive(KernelArgs)]
pub struct Bounce {
    dt: f32,
    balls: Buffer<Ball>,
    next: Buffer<Ball>,
}

#[kernel]
impl Kernel for Bounce {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let mut ball = self.balls[i];
        ball.advance(self.dt);
        self.next[i] = ball;
    }
}

impl Program for Bounce {
    type Output = Ball;

    fn new(size: Size) -> Self {
        let len = size.count(1000, 1 << 20, 12 << 20);
        let balls = generate(1, len, |_, random| Ball {
            position: [(); 3].map(|()| random.f32()),
            velocity: [(); 3].map(|()| 2.0 * random.f32() - 1.0),
            radius: 0.01 * random.f32(),
            bounces: 0,
        });
        Self { dt: 0.01, balls, next: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<Ball> {
        &mut self.next
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.balls.len())
    }

    fn by_rayon(&self, next: &mut [Ball]) {
        next.par_iter_mut().zip(&self.balls[..]).for_each(|(next, ball)| {
            *next = *ball;
            next.advance(self.dt);
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let len = self.balls.len();
        peer.launch("bounce", [len], [256], &[&self.next, &self.balls, &len, &self.dt])
    }
}
