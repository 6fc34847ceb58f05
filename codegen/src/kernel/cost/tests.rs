use super::*;
use opsmith_builder::model::Element;
use opsmith_builder::model::quantity::Quantity;
use typed_index_collections::ti_vec;

const AVX512: Registers = Registers {
    count: 32,
    bytes: 64,
};
const AVX2: Registers = Registers {
    count: 16,
    bytes: 32,
};

/// A nest over row-major `f32` arrays, spelled as an einsum whose loops are the letters from `a`.
fn nest(inputs: &[&str], output: &str, extents: &[i128]) -> Nest {
    let mut nest = Nest::default();
    for (&extent, letter) in extents.iter().zip('a'..) {
        nest.add_loop(extent.into(), !output.contains(letter));
    }
    nest.add_loop(1.into(), false);
    let inputs = inputs.iter().map(|&letters| (letters, Role::Input));
    for (letters, role) in inputs.chain([(output, Role::CombinedOutput)]) {
        let loops = Vec::from_iter(letters.chars().map(named));
        let subscripts = Vec::from_iter(loops.iter().map(|index| index.quantity()));
        let step = |inner: usize| Quantity::from(nest.volume(loops[inner..].to_vec()) as i128);
        let steps = Vec::from_iter((1..=loops.len()).map(step));
        nest.operands.push(NestOperand {
            role,
            element: Element::F32,
            innermost: loops.last().copied(),
            offset: offset(&subscripts, &steps),
            subscripts,
            start: nest.operands.next_key(),
        });
    }
    nest.body = Body {
        cost: 3,
        has_floats: true,
        widest: 4,
        multiplies: true,
        looks_up: false,
        counted: Vec::new(),
    };
    nest
}

fn named(letter: char) -> LoopId {
    (letter as usize - 'a' as usize).into()
}

fn product(rows: i128, columns: i128, depth: i128) -> Nest {
    nest(&["ac", "cb"], "ab", &[rows, columns, depth])
}

/// The blocking of nests whose first loop is common.
fn by_rows(nests: &[Nest]) -> Option<Blocking> {
    let members = nests.iter().map(|nest| Demands::of(nest, AVX2)).collect();
    let last = &nests[nests.len() - 1];
    let taken = last.elements(0.into());
    Blocking::new(
        &members,
        &ti_vec![ti_vec![named('a'); nests.len()]],
        None,
        taken,
    )
}

#[test]
fn loops_merge_only_where_every_operand_runs_on() {
    let plain = nest(&["ab"], "ab", &[6, 7]).merged();
    assert_eq!(Vec::from_iter(plain.active()), [named('b')]);
    assert_eq!(plain.static_extent(named('b')), Some(42));
    for input in ["ba", "b"] {
        assert_eq!(nest(&[input], "ab", &[6, 7]).merged().active().count(), 2);
    }
    let mut counted = nest(&["ab"], "ab", &[6, 7]);
    counted.body.counted.push(named('a'));
    assert_eq!(counted.merged().active().count(), 2);
}

#[test]
fn a_contraction_reuses_every_input() {
    assert!(product(8, 8, 8).contracts());
    assert!(!nest(&["ab", "b"], "a", &[8, 8]).contracts());
    assert!(!nest(&["ab", "ab"], "ab", &[8, 8]).contracts());
}

#[test]
fn a_product_fills_the_registers_and_spills_none() {
    for registers in [AVX2, AVX512] {
        let schedule = Schedule::new(&product(512, 512, 512), registers);
        assert_eq!(schedule.vector, named('b'));
        let vectors = schedule.widths[named('b')] / schedule.lanes;
        let accumulators = vectors * schedule.widths[named('a')];
        assert!(accumulators >= registers.count / 2, "{schedule:?}");
        assert!(accumulators + vectors < registers.count, "{schedule:?}");
    }
}

#[test]
fn only_an_input_that_is_large_and_reused_is_packed() {
    let packed = |nest| Schedule::new(&nest, AVX2).packed;
    assert_eq!(packed(product(512, 512, 512)), [1.into()]);
    assert_eq!(packed(product(512, 16, 16)), []);
    assert_eq!(packed(product(1, 512, 512)), []);
}

#[test]
fn the_lanes_follow_consecutive_elements() {
    let vector = |nest| Schedule::new(&nest, AVX2).vector;
    assert_eq!(vector(nest(&["ab"], "a", &[256, 256])), named('b'));
    assert_eq!(vector(nest(&["ba"], "a", &[256, 256])), named('a'));
}

#[test]
fn a_reduction_in_fixed_order_never_fills_the_lanes() {
    let mut ordered = nest(&["ab"], "a", &[256, 256]);
    let output = ordered.first_output();
    ordered.operands[output].role = Role::Output;
    assert_eq!(Schedule::new(&ordered, AVX2).vector, named('a'));
    ordered.loops[named('a')].extent = 1.into();
    assert_eq!(Schedule::new(&ordered, AVX2).lanes, 1);
}

#[test]
fn a_transposition_takes_a_square_tile() {
    let schedule = Schedule::new(&nest(&["ba"], "ab", &[256, 256]), AVX2);
    assert_eq!(schedule.widths.raw[..2], [8, 8]);
}

#[test]
fn threads_share_a_loop_that_has_enough_tiles() {
    let shared = |rows| Schedule::new(&nest(&["b"], "ab", &[rows, 4096]), AVX2).shared;
    assert_eq!(shared(64), Some(named('a')));
    assert_eq!(shared(2), Some(named('b')));
}

#[test]
fn a_block_of_streams_fits_the_first_cache() {
    let extents = [4096, 512];
    let nests = [
        nest(&["ab"], "a", &extents),
        nest(&["ab", "a"], "ab", &extents),
    ];
    let rows = by_rows(&nests).unwrap().widths.raw[0].unwrap();
    assert_eq!(rows * 512 * 4, 16 * 1024);
}

#[test]
fn a_contraction_joins_only_to_use_up_another() {
    let (scores, values) = (product(4096, 512, 64), product(4096, 64, 512));
    assert!(by_rows(&[scores.clone(), values.clone()]).is_some());
    assert!(by_rows(&[values.clone(), scores]).is_none());
    assert!(by_rows(&[nest(&["ab"], "ab", &[4096, 512]), values]).is_none());
}
