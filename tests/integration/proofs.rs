//! Rules and passes are proved, refuted or unknown, and each refutation is real.

mod passes;
mod rules;
mod tool;

#[path = "../../examples/canonical.rs"]
#[allow(dead_code, reason = "the tests use its rules, and not its `main`")]
mod canonical;

use opsmith::prelude::*;
use opsmith::prove::{Proof, Prover, Verdict, assert_proved, own_rule_sets};
use opsmith::rewrite::{LeftSide, Rule};
use std::time::Duration;

/// No verdict may depend on how busy the machine is.
fn prover() -> Prover {
    Prover::new()
        .time_limit(Duration::from_secs(600))
        .extra_time(Duration::ZERO)
}

#[track_caller]
fn proofs(rules: RuleSet, is_expected: fn(&Proof) -> bool) -> Vec<Proof> {
    let proofs = prover().prove(&rules).unwrap();
    let others: String = proofs
        .iter()
        .filter(|it| !is_expected(it))
        .map(|it| format!("\n{it}"))
        .collect();
    assert!(others.is_empty(), "{others}");
    proofs
}

fn is_refuted(proof: &Proof) -> bool {
    proof.counterexample().is_some()
}

#[test]
fn fifty_canonicalisations_are_proved_at_each_width() {
    let all = canonical::identities()
        .and(canonical::reassociations())
        .and(canonical::choices())
        .and(canonical::casts());
    let proofs = proofs(all, Proof::is_proved);
    assert_eq!(proofs.len(), 50);
    for proof in proofs {
        let types = Vec::from_iter(proof.coverage.types.iter().flat_map(|it| it.split('/')));
        // In one bit, 1 is also -1, so there is no signed division by it.
        let skipped = usize::from(
            proof.rule.pattern.contains("divsi") || proof.rule.pattern.contains("remsi"),
        );
        assert!(
            ["i1", "i8", "i16", "i32", "i64"][skipped..]
                .iter()
                .all(|it| types.contains(it)),
            "{proof}"
        );
    }
}

#[test]
fn a_mutant_of_each_is_refuted() {
    assert_eq!(proofs(rules::mutants(), is_refuted).len(), 50);
}

#[test]
fn rules_that_are_wrong_at_a_corner_are_refuted() {
    let proofs = proofs(rules::corners(), is_refuted);
    assert!(proofs.len() >= 20);
    let of = |start: &str| {
        proofs
            .iter()
            .find(|it| it.rule.pattern.starts_with(start))
            .unwrap()
            .counterexample()
            .unwrap()
    };
    assert_eq!(of("arith::addf(x").arguments(), ["-0"]);
    assert_eq!(of("arith::remsi").arguments(), ["-128", "-1"]);
    assert!(
        of("arith::addi(inner")
            .difference()
            .ends_with("`arith.addi` breaks the promise of its flag `nsw`")
    );
    assert_eq!(of("arith::select(test").arguments(), ["false", "poison"]);
    assert!(of("arith::muli(x").module().contains("77 : i8"));
}

#[test]
fn floats_flags_tensors_and_declared_ops_are_covered() {
    proofs(rules::sound(), Proof::is_proved);
    proofs(rules::declared(), is_refuted);
}

#[test]
fn indices_offsets_mixed_elements_and_second_uses_are_tried() {
    let proofs = prover().prove(&rules::rarely_wrong()).unwrap();
    let refuted = Vec::from_iter(proofs.iter().map(is_refuted));
    assert_eq!(refuted, [true, true, true, false, true], "{proofs:#?}");
}

#[test]
fn fast_math_flags_allow_only_what_they_say() {
    let line = proofs(rules::licensed(), Proof::is_proved)[0].to_string();
    assert!(line.contains("where fast-math flags allow"), "{line}");
    proofs(rules::unlicensed(), |it| !it.is_proved());
}

#[test]
fn assumptions_are_used_and_reported() {
    let lines = Vec::from_iter(
        proofs(rules::assuming(), Proof::is_proved)
            .iter()
            .map(Proof::to_string),
    );
    assert!(
        lines[1].contains("only for real numbers; assuming `x > 0.0`"),
        "{}",
        lines[1]
    );
    assert!(
        !lines[3].contains("real") && lines[3].contains("assuming `x.is_finite()`"),
        "{}",
        lines[3]
    );
    proofs(rules::assuming_too_little(), is_refuted);
}

#[test]
fn what_is_not_decided_is_unknown_with_its_reason() {
    let reason = |proof: &Proof| {
        if let Verdict::Unknown(reason) = &proof.verdict {
            reason.clone()
        } else {
            proof.to_string()
        }
    };
    let reasons = Vec::from_iter(
        prover()
            .prove(&rules::undecided())
            .unwrap()
            .iter()
            .map(reason),
    );
    for (reason, expected) in reasons.iter().zip([
        "never fired",
        "`bits.opaque` has no known meaning",
        "does not replay",
        "no inputs meet",
    ]) {
        assert!(reason.contains(expected), "{reason}");
    }
    let late = Prover::new()
        .time_limit(Duration::ZERO)
        .prove(&rules::ordered())
        .unwrap();
    assert!(
        late.iter().all(|it| reason(it).contains("ran out of time")),
        "{late:?}"
    );
}

#[test]
fn a_rule_may_rely_on_those_before_it() {
    assert!(
        proofs(rules::ordered(), Proof::is_proved)[1]
            .to_string()
            .contains("only where no earlier rule applies")
    );
}

#[test]
fn rules_without_the_macro_are_proved_too() -> Result<()> {
    let twice = |name| {
        Rule::new(
            name,
            LeftSide::named(name, [LeftSide::named(name, [LeftSide::ANY])]),
            |_, _, [_, x]| Ok(x.into()),
        )
    };
    assert_proved(RuleSet::new("cancel", "", [twice("arith.negf")?]));
    let wrong = RuleSet::new("cancel", "", [twice("math.absi")?]);
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| assert_proved(wrong)))
        .unwrap_err();
    assert!(panic.downcast_ref::<String>().is_some_and(|it| {
        it.contains("refuted `math.absi` of `cancel` (tests/integration/proofs.rs:")
    }));
    Ok(())
}

#[test]
fn none_of_our_own_rules_is_refuted() -> Result<()> {
    let proofs = Prover::new()
        .time_limit(Duration::from_secs(3))
        .extra_time(Duration::ZERO)
        .prove_sets(&own_rule_sets(), |_| {})?;
    // Upstream's tests require these two to change values, in the forms that docs/ttir.md lists.
    let is_required = |proof: &Proof| {
        let text = proof.counterexample().map_or("", |it| it.module());
        proof.rule.set == "merged_casts" && text.contains("bf16")
            || proof.rule.set == "for_device" && proof.rule.pattern == "reduce_or(x)"
    };
    let refuted: String = proofs
        .iter()
        .filter(|it| is_refuted(it) && !is_required(it))
        .map(|it| format!("\n{it}"))
        .collect();
    assert!(refuted.is_empty(), "{refuted}");
    // A busy machine proves fewer.
    assert!(proofs.iter().filter(|it| it.is_proved()).count() >= 10);
    Ok(())
}
