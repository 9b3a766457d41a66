//! Random programs of launches, views, primitives, host accesses and faults, against plain `Vec`s.
//! `KERNITE_RANDOM_PROGRAMS` says how many.

use crate::support::{devices, on};
use kernite::prelude::*;
use kernite::{ErrorKind, Primitives, Queue, Reduction, Result, View, ViewMut};
use std::ops::Range;

const LEN: usize = 5000;
const STEPS: usize = 120;

#[kernel]
fn mixed(old: u32, other: u32) -> u32 {
    old.wrapping_mul(3).wrapping_add(other) ^ 5
}

#[kernel(struct Mix)]
fn mix(item: WorkItem, from: View<'_, u32>, mut to: ViewMut<'_, u32>) {
    let i = item.global_id(0);
    to[i] = mixed(to[i], from[i]);
}

/// The last odd number, which depends on the order.
#[derive(KernelArgs)]
struct LastOdd<'a>(View<'a, u32>);

#[kernel]
impl Reduction for LastOdd<'_> {
    type Value = u32;
    const IDENTITY: u32 = 0;

    fn value(&mut self, item: WorkItem) -> u32 {
        let number = self.0[item.global_id(0)];
        number * (number % 2)
    }

    fn combine(left: u32, right: u32) -> u32 {
        if right == 0 { left } else { right }
    }
}

#[expect(clippy::large_enum_variant, reason = "there are five")]
enum Memory {
    Host(Vec<u32>),
    Resident(Buffer<u32>),
}

/// Some memory, and what it should hold.
struct Array {
    memory: Memory,
    model: Vec<u32>,
}

impl Array {
    fn part(&mut self, range: Range<usize>) -> Result<(ViewMut<'_, u32>, &mut [u32])> {
        let whole = match &mut self.memory {
            Memory::Host(vec) => ViewMut::from(vec),
            Memory::Resident(buffer) => ViewMut::from(buffer),
        };
        Ok((whole.slice(range.clone())?, &mut self.model[range]))
    }

    fn access_on_host(&mut self, random: &mut fastrand::Rng) -> Result<()> {
        let Memory::Resident(buffer) = &mut self.memory else { return Ok(()) };
        let (i, number) = (random.usize(..LEN), random.u32(..));
        match random.u8(..4) {
            0 => assert_eq!(buffer.get(i)?, self.model[i]),
            1 => assert!(buffer.read()? == self.model),
            2 => (buffer.write()?[i], self.model[i]) = (number, number),
            _ => *buffer = Buffer::from(&self.model[..]),
        }
        Ok(())
    }
}

/// Two parts of the same length, each with its model.
struct Operands<'a> {
    from: ViewMut<'a, u32>,
    input: &'a mut [u32],
    to: ViewMut<'a, u32>,
    output: &'a mut [u32],
}

impl Operands<'_> {
    fn launch(
        mut self,
        executor: &Executor,
        queue: &Queue,
        random: &mut fastrand::Rng,
    ) -> Result<()> {
        let (len, kernel) =
            (self.to.len(), &mut Mix { from: self.from.view(), to: (&mut self.to).into() });
        self.output.iter_mut().zip(self.input).for_each(|(to, from)| *to = mixed(*to, *from));
        match random.u8(..4) {
            0 => executor.execute(kernel, len).map(drop),
            _ => queue.enqueue(kernel, len),
        }
    }

    fn use_views(mut self, random: &mut fastrand::Rng) -> Result<()> {
        let number = random.u32(..);
        match random.u8(..3) {
            0 => self.to.fill(number).map(|()| self.output.fill(number)),
            1 => self
                .to
                .copy_from(self.from.view())
                .map(|()| self.output.copy_from_slice(self.input)),
            _ => self.to.to_vec().map(|seen| assert!(seen == self.output)),
        }
    }

    fn call_primitive(self, on: &impl Primitives, random: &mut fastrand::Rng) -> Result<()> {
        let Self { from, input, to, output } = self;
        let odd = |number: &u32| number * (number % 2);
        match random.u8(..8) {
            0 => assert_eq!(on.sum(&from)?, input.iter().copied().fold(0, u32::wrapping_add)),
            1 => assert_eq!(on.max(&from)?, input.iter().copied().max()),
            2 => {
                on.prefix_sum(&from, to)?;
                let sums = output.iter_mut().zip(input);
                sums.fold(0, |sum: u32, (to, from)| {
                    *to = sum;
                    sum.wrapping_add(*from)
                });
            }
            3 => on.sort(to).map(|()| output.sort())?,
            4 => {
                on.sort_by_key(from, to)?;
                let mut pairs = Vec::from_iter(input.iter().copied().zip(output.iter().copied()));
                pairs.sort_by_key(|pair| pair.0);
                pairs.into_iter().enumerate().for_each(|(i, pair)| (input[i], output[i]) = pair);
            }
            5 => {
                let keep = Vec::from_iter(input.iter().map(|_| random.bool()));
                let kept = Vec::from_iter((0..keep.len()).filter(|&i| keep[i]).map(|i| input[i]));
                assert_eq!(on.select(&from, &keep, to)?, kept.len());
                output[..kept.len()].copy_from_slice(&kept);
            }
            6 => {
                on.scan(&mut LastOdd(from.view()), to)?;
                output.iter_mut().zip(input).fold(0, |last, (to, from)| {
                    *to = LastOdd::combine(last, odd(from));
                    *to
                });
            }
            _ => {
                let refused = on.sort_by_key(to, &mut [0_u32; LEN + 1]);
                assert_eq!(refused.unwrap_err().kind(), ErrorKind::InvalidRange);
            }
        }
        Ok(())
    }

    /// The fault is given once, and spoils only the part that was written.
    fn fault(mut self, queue: &Queue, random: &mut fastrand::Rng) -> Result<()> {
        let (len, kernel) =
            (self.to.len(), &mut Mix { from: self.from.view(), to: (&mut self.to).into() });
        let mut results = vec![queue.enqueue(kernel, len + 1)];
        results.extend((0..random.u8(..4)).map(|_| queue.enqueue(kernel, len)));
        results.push(queue.finish());
        let errors = Vec::from_iter(results.into_iter().filter_map(Result::err));
        assert!(matches!(&errors[..], [one] if one.kind() == ErrorKind::KernelFault), "{errors:?}");
        self.to.to_vec().map(|left| self.output.copy_from_slice(&left))
    }
}

fn run_program(devices: &[Device], random: &mut fastrand::Rng) -> Result<()> {
    let executors = [(); 3]
        .map(|()| on(&devices[random.usize(..devices.len())]).with_device_counters(random.bool()));
    let queues = executors.each_ref().map(Executor::queue);
    let mut arrays = [true, true, true, false, false].map(|is_resident| {
        let model = Vec::from_iter((0..LEN).map(|_| random.u32(..) >> random.u8(..32)));
        let memory = if is_resident {
            Memory::Resident(model.clone().into())
        } else {
            Memory::Host(model.clone())
        };
        Array { memory, model }
    });
    for _ in 0..STEPS {
        let first = random.usize(..arrays.len());
        let pair = [first, (first + random.usize(1..arrays.len())) % arrays.len()];
        let [one, other] = arrays.get_disjoint_mut(pair).unwrap();
        if random.u8(..8) == 0 {
            one.access_on_host(random)?;
        }
        let len =
            [LEN, random.usize(..LEN), random.usize(..300), random.usize(..3)][random.usize(..4)];
        let [a, b] = [(); 2].map(|()| random.usize(..=LEN - len));
        let ((from, input), (to, output)) = (one.part(a..a + len)?, other.part(b..b + len)?);
        let operands = Operands { from, input, to, output };
        let (executor, queue) =
            random.choice(Vec::from_iter(executors.iter().zip(&queues))).unwrap();
        match random.u8(..20) {
            0..8 => operands.launch(executor, queue, random)?,
            8..12 => operands.use_views(random)?,
            12..17 => operands.call_primitive(queue, random)?,
            17 => operands.call_primitive(executor, random)?,
            18 => operands.fault(queue, random)?,
            _ => queue.finish()?,
        }
    }
    for array in &mut arrays {
        let (view, model) = array.part(0..LEN)?;
        assert!(view.to_vec()? == model);
    }
    queues.iter().try_for_each(Queue::finish)
}

#[test]
fn they_give_what_vecs_give() -> Result<()> {
    let count = std::env::var("KERNITE_RANDOM_PROGRAMS").map_or(10, |count| count.parse().unwrap());
    // The host's two devices keep their data in the same place, so OpenCL's get twice the turns.
    let devices = Vec::from_iter(
        devices().into_iter().chain(devices().into_iter().filter(Device::is_opencl)),
    );
    (0..count).try_for_each(|seed| {
        println!("seed {seed}");
        run_program(&devices, &mut fastrand::Rng::with_seed(seed))
    })
}
