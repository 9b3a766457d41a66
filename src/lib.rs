//! The package that owns `examples/` and `tests/`. Its doctests are the snippets of the manual.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../README.md",
    aparapi: "../docs/aparapi.md",
    architecture: "../docs/architecture.md",
    cpu: "../docs/cpu.md",
    data: "../docs/data.md",
    devices: "../docs/devices.md",
    glossary: "../docs/glossary.md",
    language: "../docs/language.md",
    opencl: "../docs/opencl.md",
    performance: "../docs/performance.md",
    profiling: "../docs/profiling.md",
    recipes: "../docs/recipes.md",
    reliability: "../docs/reliability.md",
    tutorial: "../docs/tutorial.md",
}
