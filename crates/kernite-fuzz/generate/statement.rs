//! Random statements: divergent branches and loops, early exits, stores, faults and barriers.

use crate::expression::INTEGERS;
use crate::generator::Generator;

impl Generator {
    /// A function's body, whose result depends on every variable.
    pub fn body(mut self) -> String {
        let mut text = String::from("let (mut hash, mut private) = (0u64, [i as i16; 5]);\n");
        text += "let (mut clock, mut record) = (i as u64, Record::new(seeds[0]));\n";
        if self.grouped {
            text += "let mut tile = item.local_slice::<u64>(item.group_size(0) * item.group_size(1));\n";
        }
        for seed in 0..3 {
            let (name, ty) = (self.name(), self.number_type());
            text += &match ty {
                "f32" | "f64" => format!("let mut {name} = seeds[{seed}] as i32 as {ty} / 4.0;\n"),
                _ => format!("let mut {name} = seeds[{seed}] as {ty};\n"),
            };
            self.variables.push((name, ty, true));
        }
        let together = self.grouped;
        text += &(0..4).map(|_| self.statement(2, together)).collect::<String>();
        text + &self.mix(5) + "mix(mix(hash, record.digest(clock)), private[u % 5] as u64)\n"
    }

    /// Folds the variables from the `first` on into the hash.
    fn mix(&self, first: usize) -> String {
        let mix = |(name, ty, _): &(String, &str, bool)| match *ty {
            "f32" | "f64" => format!("hash = mix(hash, bits({name} as f64));\n"),
            _ => format!("hash = mix(hash, {name} as u64);\n"),
        };
        self.variables[first..].iter().map(mix).collect()
    }

    /// `together` says that the whole group runs it, so that it may hold barriers.
    pub fn block(
        &mut self,
        depth: u32,
        together: bool,
        counter: Option<(String, &'static str)>,
    ) -> String {
        let outer = self.variables.len();
        self.variables.extend(counter.map(|(name, ty)| (name, ty, false)));
        let statements: String =
            (0..self.random.u8(1..3)).map(|_| self.statement(depth, together)).collect();
        let text = format!("{{\n{statements}{}}}", self.mix(outer));
        self.variables.truncate(outer);
        text
    }

    fn statement(&mut self, depth: u32, together: bool) -> String {
        let statement = match together && !self.one_in(3) {
            true => self.group_statement(depth),
            false if self.one_in(4) => self.effectful_statement(),
            false if self.one_in(3) => self.idiom(depth),
            false => self.plain_statement(depth),
        };
        self.omissible(statement)
    }

    fn plain_statement(&mut self, depth: u32) -> String {
        match self.random.u8(..14) {
            0 | 1 if depth > 0 => {
                format!("if {} {}\n", self.condition(1), self.block(depth - 1, false, None))
            }
            2 if depth > 0 => {
                let (test, [a, b]) =
                    (self.condition(1), [(); 2].map(|()| self.block(depth - 1, false, None)));
                format!("if {test} {a} else {b}\n")
            }
            3..=5 if depth > 0 => self.repetition(depth - 1),
            6 | 7 if !self.loops.is_empty() => {
                let label = self.pick(&self.loops.clone());
                format!(
                    "if {} {{ {} {label}; }}\n",
                    self.condition(1),
                    self.pick(&["break", "continue"])
                )
            }
            6 if !self.grouped => format!("if {} {{ return hash; }}\n", self.condition(1)),
            7 if self.risky => format!(
                "assert!({} || i % 50 != 9, \"item {{i}} has {{}}\", {});\n",
                self.condition(0),
                self.expression("i16", 0)
            ),
            8 => format!(
                "own[{}] {} {};\n",
                self.index("4", 1),
                self.pick(&["=", "^=", "+="]),
                self.expression("u64", 1)
            ),
            9 => format!(
                "private[{}] {} {};\n",
                self.index("5", 1),
                self.pick(&["=", "-="]),
                self.expression("i16", 1)
            ),
            10 | 11 => {
                let (name, ty) = (self.name(), self.number_type());
                let value = self.expression(ty, 3);
                self.variables.push((name.clone(), ty, true));
                format!("let mut {name} = {value};\n")
            }
            _ => {
                let (name, ty) = self.mutable();
                format!(
                    "{name} {} {};\n",
                    self.pick(&["=", "+=", "*=", "-="]),
                    self.expression(ty, 2)
                )
            }
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (counter, ty) = (self.name(), self.pick(&INTEGERS));
        let (start, span) =
            (self.expression(ty, 0), self.pick(&["3", "(i % 5)", "(u % 4)", "(seeds[0] % 7)"]));
        let head = match self.random.u8(..5) {
            0 => format!(
                "let mut {counter} = 0{ty};\n'{counter}: while {{ {counter} += 1; {counter} <= {span} as {ty} }}"
            ),
            1 => format!(
                "'{counter}: for {counter} in table[i % 7..][..{span} as usize].iter().copied()"
            ),
            _ => {
                let adapter = self.pick(&[
                    "",
                    "",
                    ".rev()",
                    ".step_by(2)",
                    ".rev().step_by(3)",
                    ".step_by(2).rev()",
                    ".skip(1)",
                ]);
                // Only the narrower ranges know their length, which reversing a stepped one needs.
                let adapter = if adapter.ends_with("(2).rev()")
                    && !["i8", "u8", "i16", "u16"].contains(&ty)
                {
                    ""
                } else {
                    adapter
                };
                format!(
                    "'{counter}: for {counter} in ({start}{}{start}.saturating_add({span} as {ty})){adapter}",
                    self.pick(&["..", "..="])
                )
            }
        };
        let ty = if head.contains("table[i % 7..]") { "u32" } else { ty };
        self.loops.push(format!("'{counter}"));
        let body = self.block(depth, false, Some((counter, ty)));
        self.loops.pop();
        format!("{head} {body}\n")
    }

    fn group_statement(&mut self, depth: u32) -> String {
        // The last two are alike in the whole group without the analysis being able to tell.
        let tests = [
            "u % 2 == 0",
            "item.group_id(0) != 1",
            "item.group_max(hash) % 3 != 0",
            "(hash | 1) != 0",
            "x / item.group_size(0) != 1",
        ];
        let ((name, ty), test) = (self.mutable(), self.pick(&tests));
        match self.random.u8(..8) {
            0 if depth > 0 => format!(
                "if {test} {} else {}\n",
                self.block(depth - 1, true, None),
                self.block(depth - 1, true, None)
            ),
            1 if depth > 0 => format!("if {test} {}\n", self.block(depth - 1, true, None)),
            2 | 3 if depth > 0 => {
                let (rounds, body) = (
                    self.pick(&["2", "u % 3", "item.group_id(0)"]),
                    self.block(depth - 1, true, None),
                );
                format!(
                    "for round in 0..{rounds} {{ {body} if round == 1 && {test} {{ {}; }} }}\n",
                    self.pick(&["break", "return hash"])
                )
            }
            4 if self.risky => "if i % 64 != 40 { item.barrier(); }\n".into(),
            5 | 6 => {
                let collective =
                    self.pick(&["group_sum", "group_min", "group_max", "group_prefix_sum"]);
                format!("{name} = item.{collective}({}) + 0 as {ty};\n", self.expression(ty, 1))
            }
            _ => format!(
                "hash = exchange(item, &mut tile, hash ^ i as u64, {});\n",
                self.expression("usize", 1)
            ),
        }
    }
}
