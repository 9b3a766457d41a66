//! Reads PTX with one statement on each line. Every name and immediate becomes a register.

use crate::arithmetic::{Arithmetic, Type};
use std::collections::HashMap;

/// The registers ahead of a function's own.
pub const SPECIAL: [&str; 9] = [
    "%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%ctaid.x", "%ctaid.y",
    "%ctaid.z",
];

#[derive(Default)]
pub struct Module {
    pub functions: HashMap<String, Function>,
    /// The one table of the module.
    pub table: Vec<u64>,
}

#[derive(Default)]
pub struct Function {
    /// The first value of each register.
    pub registers: Vec<u64>,
    names: HashMap<String, usize>,
    /// The registers of its results and then of its parameters.
    pub interface: Vec<usize>,
    pub code: Vec<Instruction>,
    pub local_bytes: usize,
    pub shared_bytes: usize,
    pub required_threads: Option<[u32; 3]>,
}

pub struct Instruction {
    /// A register, and what it must hold.
    pub guard: Option<(usize, bool)>,
    pub op: Op,
    /// Results come first. An address is two: a base and a displacement.
    pub operands: Vec<usize>,
}

pub enum Op {
    Compute(Arithmetic),
    /// An addition that gives a carry, or takes one.
    Carry {
        gives: bool,
    },
    Load(Space, Type),
    Store(Space, Type),
    Atomic(Space, Type, Arithmetic),
    Branch,
    Call(String),
    Return,
    Barrier,
    InWarp(InWarp),
}

#[derive(Clone, Copy, PartialEq)]
pub enum InWarp {
    Barrier,
    Shuffle,
    Ballot,
}

#[derive(Clone, Copy)]
pub enum Space {
    Parameter,
    Global,
    Shared,
    Local,
}

pub fn module(text: &str) -> Module {
    let code = Vec::from_iter(text.lines().map(|line| line.split("//").next().unwrap().trim()));
    let (mut module, code) = (Module::default(), code.join("\n"));
    if let Some((_, rest)) = code.split_once("] = {") {
        module.table = words(rest.split('}').next().unwrap()).map(number).collect();
    }
    let starts = code.match_indices("\n.visible .entry").chain(code.match_indices("\n.func"));
    for (start, _) in starts {
        let (head, rest) = code[start..].split_once("\n{\n").unwrap();
        let mut function = Function::default();
        SPECIAL.iter().for_each(|name| _ = function.register(name));
        let name = function.head(head);
        rest.split("\n}").next().unwrap().lines().for_each(|line| function.line(line));
        function.define("two_over_pi", module.table.as_ptr().expose_provenance());
        function.define("launched", function.shared_bytes);
        module.functions.insert(name, function);
    }
    module
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",;(){}".contains(c)).filter(|word| !word.is_empty())
}

fn number(word: &str) -> u64 {
    match word.get(..2) {
        Some("0x" | "0f" | "0d") => u64::from_str_radix(&word[2..], 16).unwrap(),
        _ => word.parse::<i128>().unwrap() as u64,
    }
}

impl Function {
    fn register(&mut self, word: &str) -> usize {
        *self.names.entry(word.into()).or_insert_with(|| {
            let is_number = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
            self.registers.push(if is_number { number(word) } else { 0xdead_beef });
            self.registers.len() - 1
        })
    }

    fn define(&mut self, name: &str, value: usize) {
        let register = self.register(name);
        self.registers[register] = value as u64;
    }

    /// Gives the function's name.
    fn head(&mut self, head: &str) -> String {
        let (mut name, mut words) = ("", words(head));
        while let Some(word) = words.next() {
            match word {
                ".param" | ".reg" => {
                    let parameter = words.nth(1).unwrap();
                    self.define(parameter, 8 * self.interface.len());
                    self.interface.push(self.names[parameter]);
                }
                ".reqntid" => {
                    self.required_threads =
                        Some([0; 3].map(|_| number(words.next().unwrap()) as u32))
                }
                _ if name.is_empty() && !word.starts_with('.') => name = word,
                _ => {}
            }
        }
        name.into()
    }

    fn line(&mut self, line: &str) {
        let mut words = Vec::from_iter(words(line));
        match words[..] {
            [] | [".reg", ..] => return,
            [space @ (".shared" | ".local"), .., array] => {
                let (name, size) = array.trim_end_matches(']').split_once('[').unwrap();
                let used =
                    if space == ".shared" { &mut self.shared_bytes } else { &mut self.local_bytes };
                let start =
                    std::mem::replace(used, *used + (number(size) as usize).next_multiple_of(16));
                return self.define(name, start);
            }
            [label] if label.ends_with(':') => {
                return self.define(&label[..label.len() - 1], self.code.len());
            }
            _ => {}
        }
        let guard = words[0]
            .strip_prefix('@')
            .map(|test| (test.trim_start_matches('!'), !test.starts_with('!')));
        let guard = guard.map(|(test, wanted)| (self.register(test), wanted));
        let opcode = words.drain(..=usize::from(guard.is_some())).next_back().unwrap();
        let op = match opcode {
            "call" => {
                Op::Call(words.remove(line.split(')').next().unwrap().split(',').count()).into())
            }
            _ => op(opcode),
        };
        let parts = words.iter().flat_map(|word| match word.strip_prefix('[') {
            Some(address) => {
                let address = address.trim_end_matches(']');
                <[_; 2]>::from(address.split_once('+').unwrap_or((address, "0"))).to_vec()
            }
            None => vec![*word],
        });
        let operands = parts.map(|word| self.register(word)).collect();
        self.code.push(Instruction { guard, op, operands });
    }
}

fn op(opcode: &str) -> Op {
    let parts = Vec::from_iter(opcode.split('.'));
    let space = || {
        let spaces =
            [("param", Space::Parameter), ("global", Space::Global), ("shared", Space::Shared)];
        spaces.iter().find(|(name, _)| parts.contains(name)).map_or(Space::Local, |it| it.1)
    };
    let ty = || Type::named(parts[parts.len() - 1]).unwrap();
    match parts[..] {
        ["ld", ..] => Op::Load(space(), ty()),
        ["st", ..] => Op::Store(space(), ty()),
        ["atom", _, ref rest @ ..] => Op::Atomic(space(), ty(), Arithmetic::new(rest)),
        ["add", "cc", _] | ["addc", _] => Op::Carry { gives: parts[0] == "add" },
        ["bra"] => Op::Branch,
        ["ret"] => Op::Return,
        ["bar", "sync"] => Op::Barrier,
        ["bar", "warp", "sync"] => Op::InWarp(InWarp::Barrier),
        ["shfl", "sync", "idx", _] => Op::InWarp(InWarp::Shuffle),
        ["vote", "sync", "ballot", _] => Op::InWarp(InWarp::Ballot),
        _ => Op::Compute(Arithmetic::new(&parts)),
    }
}
