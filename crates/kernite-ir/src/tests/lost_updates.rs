//! The code that catches a lost update. The tests of the language say which kernels get it.

use super::snapshot;
use crate::passes;

#[test]
fn an_update_by_all_is_a_fault_and_one_by_some_an_exchange() {
    let text = r#"
        %value: u32 = load @x[global_id(0)]
        block 'skip {
            %zero: bool = eq(%value, 0_u32)
            if %zero { jump 'skip }
            %0: u32 = load @y[0_u64]
            %1: u32 = add(%0, 1_u32)
            store @y[0_u64] = %1
            jump 'skip
        }
        %column: u64 = rem(global_id(0), 8_u64)
        %2: f32 = load @z[%column]
        %3: f32 = add(%2, 1.0_f32)
        store @z[%column] = %3
    "#;
    snapshot("lost_updates", "", text, passes::catch_lost_updates);
}
