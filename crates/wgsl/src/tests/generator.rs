//! Random WGSL, nearly always valid, from a seed.

use fastrand::Rng;

pub struct Generator {
    rng: Rng,
    declarations: Vec<String>,
    /// Sized structs and aliases declared so far.
    types: Vec<String>,
}

/// Locals, parameters and members take these names too, so that they often hide a binding.
const VARIABLES: [&str; 6] = ["a", "b", "größe", "数据", "position", "num_workgroups"];

/// The constants that [`Generator::expression`] may name.
pub const CONSTANTS: &str = "
    const N = 12; const HALF = 0.5; const U: u32 = 0x1F; const I = -7i; const F: f32 = 3;
    const V = vec3(3u, 5, 8); const A = array<f32, 3>(1, 2.5, 7);
    struct P { n: u32, v: vec2f } const S = P(9, vec2(1, 6));
    const M = mat2x2f(1, 2, 3, 4);";

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), declarations: Vec::new(), types: Vec::new() }
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    /// A shader with the entry points `first` and `second`, its declarations in any order.
    pub fn shader(&mut self) -> String {
        for _ in 0..self.rng.usize(..4) {
            let name = self.structure(false);
            self.types.push(name);
        }
        let mut slots: Vec<u32> = (0..24).collect();
        self.rng.shuffle(&mut slots);
        for (name, slot) in VARIABLES.into_iter().zip(slots) {
            let space = self.pick(&["uniform", "storage", "storage, read", "storage, read_write"]);
            let ty = match (space, self.rng.u8(..6)) {
                ("uniform", _) => self.pick(&["f32", "vec3u", "mat4x3f"]).into(),
                (_, 0) => format!("array<{}>", self.ty(2)),
                (_, 1) => self.structure(true),
                (_, 2) => self.structure(false),
                _ => self.ty(3),
            };
            let is_sized = !ty.starts_with("array") && !ty.starts_with("Open");
            let (group, binding) = (self.spell(slot / 8), self.spell(slot % 8));
            self.declarations.push(format!(
                "@binding({binding}) @group({group},) var<{space}> {name}: {};",
                // Statements load whole variables, which a runtime array does not allow.
                if is_sized { &ty } else { "vec2h" }
            ));
            if !is_sized {
                let slot = slot + 24;
                let variable = format!("@group(0) @binding({slot}) var<storage> v{slot}: {ty};");
                self.declarations.push(variable);
            }
        }
        for index in 0..3 {
            let (parameter, body) = (self.pick(&VARIABLES), self.block(2, index, &[]));
            let function = format!("fn f{index}({parameter}: u32) {{ {body} }}");
            self.declarations.push(function);
        }
        for name in ["first", "second"] {
            let size: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.spell_between(1, 6)).collect();
            let (size, body) = (size.join(", "), self.block(2, 3, &[]));
            self.declarations.push(format!(
                "@workgroup_size({size}) @compute \
                 fn {name}(@builtin(num_workgroups) count: vec3u) {{ {body} }}"
            ));
        }
        self.declarations.push("struct Pair { a: u32, b: u32 }".into());
        self.declarations.push("const_assert 1 < 2;".into());
        self.rng.shuffle(&mut self.declarations);
        let blank = self.pick(&["\n", "\r\n", " /* a /* b */ a */ ", " // b\n", "\u{2028}"]);
        format!("enable f16;{blank}{}", self.declarations.join(blank))
    }

    /// An open struct ends in a runtime array.
    fn structure(&mut self, is_open: bool) -> String {
        let mut members = String::new();
        for member in &VARIABLES[..self.rng.usize(1..5)] {
            let is_plain = self.rng.bool();
            let ty = self.ty(if is_plain { 0 } else { 2 });
            if is_plain && self.rng.bool() {
                let align = self.pick(&[16, 32, 128]);
                members += &format!("@align({}) ", self.spell(align));
            }
            if is_plain && self.rng.bool() {
                members += &format!("@size({}) ", self.spell_between(64, 99));
            }
            members += &format!("{member}: {ty}, ");
        }
        if is_open {
            members += &format!("tail: array<{}>", self.ty(1));
        }
        let prefix = if is_open { "Open" } else { "Struct" };
        let name = format!("{prefix}{}", self.declarations.len());
        self.declarations.push(format!("struct {name} {{ {members} }}"));
        name
    }

    fn ty(&mut self, depth: u32) -> String {
        let (columns, rows) = (self.rng.u8(2..5), self.rng.u8(2..5));
        let scalar = self.pick(&["f32", "f16", "i32", "u32"]);
        match self.rng.u8(..if depth == 0 { 5 } else { 10 }) {
            0 => scalar.into(),
            1 => format!("vec{rows}<{scalar}>"),
            2 => format!("vec{rows}{}", self.pick(&["f", "h", "i", "u"])),
            3 => format!("mat{columns}x{rows}{}", self.pick(&["f", "h"])),
            4 => format!("mat{columns}x{rows}<{},>", self.pick(&["f32", "f16"])),
            5 | 6 if !self.types.is_empty() => self.types[self.rng.usize(..self.types.len())].clone(),
            _ => {
                let ty = format!("array<{}, {}>", self.ty(depth - 1), self.spell_between(1, 5));
                let name = format!("Alias{}", self.declarations.len());
                self.declarations.push(format!("alias {name} = {ty};"));
                self.pick(&[&name, &name, &ty]).clone()
            }
        }
    }

    fn spell_between(&mut self, least: u32, most: u32) -> String {
        let value = self.rng.u32(least..=most);
        self.spell(value)
    }

    /// Some expression that comes to `value`, as a `u32` or an abstract integer.
    fn spell(&mut self, value: u32) -> String {
        match self.rng.u8(..8) {
            0 => format!("{value:#x}u"),
            1 => format!("({} >> 2)", value * 4 + 1),
            2 => format!("u32({value}.75)"),
            3 => format!("vec2<u32>(9, {value}).y"),
            4 => format!("select(0u, {value}u, 1 < 2)"),
            5 => {
                let value = self.spell(value);
                let name = format!("C{}", self.declarations.len());
                self.declarations.push(format!("const {name} = {value};"));
                name
            }
            _ => value.to_string(),
        }
    }

    /// Statements that may call the first `functions` helpers. `taken` names cannot be declared.
    fn block(&mut self, depth: u32, functions: usize, taken: &[&str]) -> String {
        let mut taken = taken.to_vec();
        let mut text = String::from("{ ");
        for _ in 0..self.rng.usize(..4) {
            let (name, other) = (self.pick(&VARIABLES), self.pick(&VARIABLES));
            let choice = self.rng.u8(..if depth == 0 { 6 } else { 10 });
            let inner = match choice {
                6.. => self.block(depth - 1, functions, &[name]),
                _ => String::new(),
            };
            text += &match choice {
                0 | 1 if !taken.contains(&name) => {
                    taken.push(name);
                    let head = self.pick(&["let", "var", "var<function>"]);
                    format!("{head} {name} = {}; ", self.pick(&[other, name, "1u", "2u"]))
                }
                2 if functions > 0 => format!("f{}(1u); ", self.rng.usize(..functions)),
                3 => "_ = Pair(1, 2).a + Pair().b; ".into(),
                6 => format!("for (var {name} = 0; {name} < 2; {name}++) {inner} "),
                7 => format!("if 1 < 2 {inner} else {{ const {name}: u32 = 1; _ = {name}; }} "),
                8 => format!("loop {{ let {name} = 1; continuing {{ {inner} break if {name} > 0; }} }} "),
                9 => format!("switch 1 {{ case 1, 2: {inner} default {{ }} }} "),
                _ => format!("_ = {name}; "),
            };
        }
        text + "}"
    }

    /// A const-expression of type `ty`: `u32`, `i32`, `f32` or `bool`.
    pub fn expression(&mut self, ty: &str, depth: u32) -> String {
        let forms: &[&str] = match (ty, depth) {
            ("u32", 0) => &["3u", "0xAu", "U", "V.z", "V.zyx[1]", "S.n", "u32(N)", "1000u", "u32()"],
            ("i32", 0) => &["2i", "I", "0x10i", "i32(N / 5)", "i32(-N % 5)", "vec4i(9).a"],
            ("f32", 0) => &["1.5f", "F", "A[1]", "S.v.y", "M[1][0]", "2e1f", "0x1.8p2f", "f32(N * HALF)"],
            (_, 0) => &["true", "false", "(N > 3)"],
            ("bool", _) => &[
                "(U? < U?)",
                "(I? >= I?)",
                "(F? <= F?)",
                "(U? == U?)",
                "(I? != I?)",
                "(F? > F?)",
                "(B? && B?)",
                "(B? || B?)",
                "!B?",
                "bool(U?)",
                "any(vec2(B?, B?))",
                "all(vec2(B?, B?))",
            ],
            ("f32", _) => &[
                "(F? + F? * F?)",
                "(F? - F? - 1)",
                "(F? / 4)",
                "(F? % 4)",
                "(-F?)",
                "f32(I?)",
                "f32(B?)",
                "ceil(F?)",
                "floor(F?)",
                "round(F?)",
                "trunc(F?)",
                "fract(F?)",
                "sqrt(abs(F?))",
                "pow(F?, 2)",
                "max(F?, 2)",
                "saturate(F?)",
                "step(F?, F?)",
                "select(F?, F?, B?)",
                "(vec2(F?, 1) * F?).x",
                "array(F?, 2)[1]",
            ],
            ("i32", _) => &[
                "(I? + I? * I?)",
                "(I? - I? - I?)",
                "(I? / I?)",
                "(I? % I?)",
                "(-I?)",
                "(~I?)",
                "(I? >> 1)",
                "(I? & I?)",
                "abs(I?)",
                "sign(I?)",
                "min(I?, I?)",
                "clamp(I?, -3, 9)",
                "i32(F?)",
                "i32(U?)",
                "firstLeadingBit(I?)",
                "countOneBits(I?)",
            ],
            _ => &[
                "(U? + U? * U?)",
                "(U? * U? / 3 % 1000)",
                "(U? << 2)",
                "(U? >> 1u)",
                "(U? | U? | 1)",
                "(U? ^ U?)",
                "(~U?)",
                "max(U?, 4)",
                "select(U?, U?, B?)",
                "u32(abs(F?))",
                "u32(I?)",
                "u32(B?)",
                "dot(V, vec3(U?))",
                "vec4(vec2(U?), V.xy)[1]",
                "countLeadingZeros(U?)",
                "countTrailingZeros(U?)",
                "reverseBits(U?)",
                "firstTrailingBit(U?)",
                "array<u32, 2>(U?, U?)[1]",
                "P(U?, vec2f()).n",
            ],
        };
        let mut pieces = self.pick(forms).split('?');
        let mut text = String::from(pieces.next().unwrap());
        for piece in pieces {
            let ty = match text.pop() {
                Some('U') => "u32",
                Some('I') => "i32",
                Some('F') => "f32",
                _ => "bool",
            };
            let depth = self.rng.u32(..depth);
            text += &self.expression(ty, depth);
            text += piece;
        }
        text
    }
}
