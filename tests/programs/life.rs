//! Conway's Game of Life on a torus, between two buffers that stay on the device.

use crate::support::devices;
use kernite::prelude::*;

const WIDTH: usize = 67;
const HEIGHT: usize = 53;

#[derive(KernelArgs)]
struct Generation<'a> {
    now: &'a Buffer<bool>,
    next: &'a mut Buffer<bool>,
}

#[kernel]
impl Kernel for Generation<'_> {
    fn run(&mut self, item: WorkItem) {
        let (x, y) = (item.global_id(0), item.global_id(1));
        let (width, height) = (item.global_size(0), item.global_size(1));
        let mut neighbours = 0;
        for dy in -1..=1 {
            for dx in -1..=1 {
                if dx == 0 && dy == 0 {
                    continue;
                }
                let column = (x as i32 + dx).rem_euclid(width as i32) as usize;
                let row = (y as i32 + dy).rem_euclid(height as i32) as usize;
                neighbours += self.now[row * width + column] as u8;
            }
        }
        let here = y * width + x;
        self.next[here] = match neighbours {
            2 => self.now[here],
            3 => true,
            _ => false,
        };
    }
}

fn place(pattern: &[&str], left: usize, top: usize) -> Vec<bool> {
    let mut cells = vec![false; WIDTH * HEIGHT];
    for (y, row) in pattern.iter().enumerate() {
        for (x, cell) in row.chars().enumerate() {
            cells[(top + y) % HEIGHT * WIDTH + (left + x) % WIDTH] = cell == 'O';
        }
    }
    cells
}

fn advance(
    executor: &Executor,
    world: &mut Buffer<bool>,
    generations: usize,
) -> kernite::Result<()> {
    let mut spare = Buffer::zeroed(world.len());
    for _ in 0..generations {
        executor.execute(&mut Generation { now: world, next: &mut spare }, [WIDTH, HEIGHT])?;
        std::mem::swap(world, &mut spare);
    }
    Ok(())
}

/// LifeWiki, "Die hard": seven cells that vanish after exactly 130 generations.
#[test]
fn die_hard_vanishes_at_generation_130() -> kernite::Result<()> {
    for device in devices() {
        let executor = Executor::on(device.clone());
        let mut world = Buffer::from(place(&["......O.", "OO......", ".O...OOO"], 30, 20));
        advance(&executor, &mut world, 129)?;
        assert!(world.read()?.contains(&true), "died early on {device}");
        advance(&executor, &mut world, 1)?;
        assert!(!world.read()?.contains(&true), "still alive on {device}");
    }
    Ok(())
}

/// A glider moves one cell diagonally every four generations; this one crosses both edges.
#[test]
fn glider_travels_at_a_quarter_of_light_speed() -> kernite::Result<()> {
    let glider = [".O.", "..O", "OOO"];
    for device in devices() {
        let mut world = Buffer::from(place(&glider, 55, 45));
        advance(&Executor::on(device.clone()), &mut world, 4 * 25)?;
        assert!(world.into_vec()? == place(&glider, 55 + 25, 45 + 25), "on {device}");
    }
    Ok(())
}
