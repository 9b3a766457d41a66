//! Code in which effects meet, so that their order shows: operands, arguments, fields, receivers
//! and both sides of assignments, on primitives, on structs, through references and in generic code.

use crate::generator::Generator;

const UPDATES: [&str; 4] = ["=", "+=", "-=", "*="];

impl Generator {
    /// `value`, with an effect on the clock that `clock` borrows.
    fn ticking(&mut self, value: &str, clock: &str) -> String {
        format!("tick({value}, {}, {clock})", self.random.u8(1..))
    }

    /// An expression with an effect. It borrows nothing but the clock, and that only for a moment.
    fn effect(&mut self, ty: &'static str) -> String {
        let value = if self.one_in(3) { format!("(clock as {ty})") } else { self.leaf(ty) };
        self.ticking(&value, "&mut clock")
    }

    fn place(&mut self, array: &str, len: usize) -> String {
        format!("{array}[{} % {len}]", self.effect("usize"))
    }

    /// A function of any type of number, which `effectful_statement` calls.
    pub fn generic_function(&mut self) -> String {
        let statement = |_| {
            let [to, from] = [(); 2]
                .map(|()| format!("values[{} % 3]", self.ticking("*clock as usize", "clock")));
            let (op, operand) = (self.pick(&UPDATES), self.ticking("x", "clock"));
            let statement = match self.random.u8(..3) {
                0 => format!("{to} {op} {operand};\n"),
                1 => format!("x {op} {from} + {operand};\n"),
                _ => format!("x = pick({to} < {operand}, ({from}, x));\n"),
            };
            self.omissible(statement)
        };
        let body: String = (0..3).map(statement).collect();
        let parameters = "omitted: u64, values: &mut [T; 3], mut x: T, clock: &mut u64";
        format!("#[kernel]\nfn generic<T: Number>({parameters}) -> T {{\n{body}x\n}}\n")
    }

    pub fn effectful_expression(&mut self, ty: &'static str) -> String {
        let [a, b, c] = [(); 3].map(|()| self.effect("u64"));
        let number = match self.random.u8(..8) {
            0 => format!("record.absorb({a})"),
            1 => format!("Record::new({a}).digest({b})"),
            2 => format!(
                "Record {{ total: {a}, pair: [{b} as i16, 1], count: {c} as u8 }}.digest(clock)"
            ),
            3 => format!("[{a}, {b}][{c} as usize % 2]"),
            4 => format!("clock {} {a}", self.pick(&["+", "^", "-"])),
            5 => format!("record.digest({{ record += {a}; record.total }})"),
            6 => format!("hash ^ {{ hash = mix(hash, {a}); {b} }}"),
            _ => format!("{a}.wrapping_sub({b})"),
        };
        format!("(({number}) as {ty})")
    }

    pub fn effectful_statement(&mut self) -> String {
        let ((name, ty), op) = (self.mutable(), self.pick(&UPDATES));
        let ([a, b, c], word) = ([(); 3].map(|()| self.effect(ty)), self.effect("u64"));
        let (own, other) = (self.place("own", 4), self.place("own", 4));
        match self.random.u8(..10) {
            0 => format!("{own} {op} {word};\n"),
            1 => format!("{own} {} &{word};\n", self.pick(&UPDATES[1..])),
            2 => format!("({own}, {name}, {other}) = ({word}, {a}, clock);\n"),
            3 => format!(
                "{{ let mut values = [{a}, {b}, {name}]; {name} = generic(omitted, &mut values, {c}, &mut clock) - values[u % 3]; }}\n"
            ),
            4 => format!(
                "{{ let mut records = [record, Record::new(1)]; {} += {word}; record = records[i % 2]; }}\n",
                self.place("records", 2)
            ),
            5 => format!("*record.half({} > 2) {op} {};\n", self.effect("u8"), self.effect("i16")),
            6 => format!(
                "{{ let r = if {} {{ &mut {own} }} else {{ &mut record.total }}; *r {op} {word}; }}\n",
                self.condition(0)
            ),
            7 => format!(
                "{{ let (low, high) = private.split_at_mut(2); std::mem::swap(&mut {}, &mut {}); }}\n",
                self.place("low", 2),
                self.place("high", 3)
            ),
            8 => format!("atomic::add(&mut {}, {word} as u32);\n", self.place("counters", 4)),
            _ => format!("{name} {op} {{ {name} = {a}; {b} }};\n"),
        }
    }
}
