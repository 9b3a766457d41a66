//! Every form of code that a launch could get gives what the interpreter gives.

use super::*;
use crate::testing::{check_races, forms, interpret};
use kernite_ir::{Binary, Statement};

#[test]
fn each_variant_and_gang_of_a_stencil_agrees_with_the_interpreter() {
    let program = Arc::new(super::memory::stencil());
    let bytes = |len| (0..len as u64).flat_map(|x| (x * x).to_ne_bytes()).collect::<Vec<_>>();
    for (width, room) in [(150, 150), (150, 149), (3, 3)] {
        let launch =
            Launch::new(&program, [width, 1, 1], [1; 3], 1, vec![width, room], |_, _, _| 0);
        let fields = [bytes(width), bytes(room)];
        let expected = interpret(&program, &launch, &fields);
        assert_eq!(expected.fault.is_some(), room < width);
        let forms = forms(&program, &launch);
        for form in &forms {
            let got = form.run(&fields);
            assert_eq!(got.fault, expected.fault, "{form}");
            assert!(got.fault.is_some() || got == expected, "{form}");
        }
        let is_listed = |name: String| forms.iter().any(|form| form.to_string().ends_with(&name));
        for target in TARGETS.iter().filter(|_| room == 150) {
            let gang = format!("{}, {} lanes", target.name, target.vector_bytes());
            for claims in ["checked", "typical", "tailored", "interior tailored"] {
                assert!(is_listed(format!("{claims}, {gang}")), "{claims}, {gang}: {forms:?}");
            }
        }
    }
}

#[test]
fn prints_passes_and_races_are_in_the_outcome() {
    let (mut b, fields) = begin(&[Scalar::U64]);
    let (item, pass) = (id(&mut b, Id::Global(0)), id(&mut b, Id::Pass));
    let (index, text) = (b.binary_with(Binary::And, item, 0), message(&mut b, "pass", 1));
    b.store(Address { memory: fields[0], index }, pass);
    b.effect(Statement::Print(text, vec![pass]));
    let program = Arc::new(b.finish());
    let launch = Launch::new(&program, [2, 1, 1], [1; 3], 2, vec![1], |_, _, _| 0);
    let fields = [vec![0; 8]];

    let outcome = interpret(&program, &launch, &fields);
    assert_eq!(outcome.printed, ["pass [0]", "pass [0]", "pass [1]", "pass [1]"]);
    assert_eq!(outcome.fields, [1_u64.to_ne_bytes()]);
    forms(&program, &launch).iter().for_each(|form| assert_eq!(form.run(&fields), outcome));
    assert!(check_races(&program, &launch, &fields).fault.unwrap().cause.contains("data race"));
}
