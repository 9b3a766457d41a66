//! The compile errors of the likeliest mistakes. `TRYBUILD=overwrite` rewrites what is expected.

#[test]
fn each_mistake_is_reported_at_the_users_own_tokens() {
    trybuild::TestCases::new().compile_fail("tests/errors/*.rs");
}
