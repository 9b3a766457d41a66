//! Random chains of iterator adapters, closures and enums. The closures tick the clock, so that the
//! order and the number of their calls show.

use crate::generator::Generator;

/// An iterator of `u64`s, and what std lets it do.
struct Chain {
    text: String,
    is_double_ended: bool,
    has_len: bool,
    /// Whether one of its closures has the clock.
    ticks: bool,
}

impl Generator {
    /// A statement that runs a chain, a closure or a match on an enum.
    pub fn idiom(&mut self, depth: u32) -> String {
        match self.random.u8(..8) {
            0 => self.closure(),
            1 => self.tokens(),
            2 if depth > 0 => {
                let (name, chain) = (self.name(), self.chain(3, false).text);
                self.loops.push(format!("'{name}"));
                let body = self.block(depth - 1, false, Some((name.clone(), "u64")));
                self.loops.pop();
                format!("'{name}: for {name} in {chain} {body}\n")
            }
            3 | 4 => {
                let chain = self.chain(3, true);
                let steps: String = (0..3).map(|_| self.step(&chain)).collect();
                format!(
                    "{{ let mut rest = {};\n{steps}hash = rest.fold(hash, mix); }}\n",
                    chain.text
                )
            }
            _ => {
                let chain = self.chain(4, true).text;
                format!("hash = mix(hash, {chain}.{});\n", self.consumer())
            }
        }
    }

    /// A chain that borrows nothing that may change, but for the clock if it `may_tick`.
    fn chain(&mut self, adapters: u32, may_tick: bool) -> Chain {
        let span = self.pick(&["3", "(i % 7)", "(u % 5)", "(seeds[1] as usize % 6)"]);
        let text = match self.random.u8(..6) {
            0 => format!("(2..{span} + 2).map(widen)"),
            1 => format!("(255 - {span} as u8..=255).map(u64::from)"),
            2 => "seeds.into_iter()".into(),
            3 => format!(
                "table[..{span}].chunks(2).map(|chunk| chunk[0] as u64 + chunk.len() as u64)"
            ),
            4 => format!(
                "(0..{span} as u32).step_by(2).rev().zip(&PRIMES).map(|(a, b)| a as u64 * *b as u64)"
            ),
            _ => format!("table[i % 7..][..{span}].iter().map(|&word| word as u64)"),
        };
        let mut chain = Chain { text, is_double_ended: true, has_len: true, ticks: !may_tick };
        for _ in 0..self.random.u32(..=adapters) {
            self.adapt(&mut chain, adapters);
        }
        chain
    }

    fn adapt(&mut self, chain: &mut Chain, adapters: u32) {
        let (count, small) = (self.pick(&["1", "2", "i % 3", "u % 4"]), self.random.u8(2..5));
        let (is_double_ended, has_len) = (chain.is_double_ended, chain.has_len);
        // What each leaves of the two abilities, and its text.
        let (counts, forgets, one_way) =
            ((is_double_ended && has_len, has_len), (is_double_ended, false), (false, false));
        let (abilities, text) = match self.random.u8(..15) {
            0 | 1 if !chain.ticks => {
                chain.ticks = true;
                ((is_double_ended, has_len), "map(|n| tick(n, n, &mut clock))".into())
            }
            2 | 3 if is_double_ended => ((true, has_len), "rev()".into()),
            4 => (counts, format!("take({count})")),
            5 => (counts, format!("skip({count})")),
            6 => (counts, format!("step_by({count} + 1)")),
            7 => (counts, "enumerate().map(|(k, n)| mix(n, k as u64))".into()),
            8 => (forgets, format!("filter(|n| n % {small} != 0)")),
            9 => (forgets, format!("filter_map(|n| (n % 9).checked_sub({small}))")),
            10 => (
                forgets,
                format!(
                    "flat_map(|n| {})",
                    self.pick(&[
                        "[n, 1]",
                        "0..n % 3",
                        "n.checked_sub(3)",
                        "(0..2).map(move |k| n + k)"
                    ])
                ),
            ),
            11 => (
                one_way,
                format!("{}(|n| n % {small} != 1)", self.pick(&["take_while", "skip_while"])),
            ),
            12 if adapters > 1 => {
                let other = self.chain(1, false);
                (
                    (is_double_ended && other.is_double_ended, false),
                    format!("chain({})", other.text),
                )
            }
            // How far `zip` takes the longer side is not specified.
            13 if adapters > 1 && !chain.ticks => {
                let other = self.chain(1, false);
                let has_len = has_len && other.has_len;
                let text = format!("zip({}).map(|(a, b)| mix(a, b))", other.text);
                ((is_double_ended && other.is_double_ended && has_len, has_len), text)
            }
            _ => ((is_double_ended, has_len), "map(|n| n ^ i as u64)".into()),
        };
        (chain.is_double_ended, chain.has_len) = abilities;
        chain.text += &format!(".{text}");
    }

    /// A statement that takes some items from `rest`.
    fn step(&mut self, chain: &Chain) -> String {
        let taken = match self.random.u8(..7) {
            0 | 1 if chain.is_double_ended => "rest.next_back().unwrap_or(9)",
            2 if chain.has_len => "rest.len() as u64",
            3 => "rest.nth(i % 5).unwrap_or(8)",
            4 => "rest.find(|n| n % 2 == 1).map_or(7, |n| !n)",
            5 => "rest.by_ref().take(2).sum()",
            _ => "rest.next().unwrap_or_default()",
        };
        format!(
            "{} {{ hash = mix(hash, {taken}); }}\n",
            self.pick(&["", "if i % 2 == 0", "for _ in 0..u % 3"])
        )
    }

    fn consumer(&mut self) -> &'static str {
        self.pick(&[
            "fold(1, mix)",
            "sum()",
            "product()",
            "count() as u64",
            "reduce(mix).unwrap_or(5)",
            "last().unwrap_or(6)",
            "max().unwrap_or(0)",
            "min_by_key(|n| n % 3).unwrap_or(0)",
            "max_by(|a, b| (a % 2).cmp(&(b % 2))).unwrap_or(0)",
            "position(|n| n % 4 == 3).map_or(99, widen)",
            "all(|n| n % 5 != 0).into()",
            "map(Token::of).fold(Token::End, Token::then).digest()",
        ])
    }

    /// A closure that changes a variable, or its own copy of one, and is called twice.
    fn closure(&mut self) -> String {
        let ((name, ty), mode) = (self.mutable(), self.pick(&["", "move "]));
        let (test, value) = (self.condition(0), self.leaf(ty));
        format!(
            "{{ let mut f = {mode}|n: u8| {{ if {test} {{ return {name}; }} {name} += n as {ty} + {value}; {name} }};\n\
             let given = twice(&mut f) - f(3); {name} -= given; }}\n"
        )
    }

    /// A loop in which an enum, and an `Option` of a reference, go through their variants.
    fn tokens(&mut self) -> String {
        let (word, test) = (self.expression("u64", 1), self.condition(0));
        format!(
            "{{ let (mut token, mut kept) = (Token::End, None);\n\
             for word in &table[..i % 5] {{\n\
             match (&mut token, kept) {{\n\
             (Token::Pair {{ low, .. }}, Some(&earlier)) if earlier < *word => *low += 1,\n\
             (Token::Word(_), _) if {test} => kept = Some(word),\n\
             _ => token = token.then(Token::of({word} ^ *word as u64)),\n}} }}\n\
             hash = mix(hash, token.digest() + (token < Token::of(hash)) as u64); }}\n"
        )
    }
}
