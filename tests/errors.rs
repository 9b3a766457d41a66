//! The compile errors of the likeliest mistakes. `TRYBUILD=overwrite` rewrites what is expected.

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "the expected errors are in Rust 1.95's words")]
fn each_mistake_is_reported_at_the_users_own_tokens() {
    trybuild::TestCases::new().compile_fail("tests/errors/*.rs");
}
