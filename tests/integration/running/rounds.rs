//! Loops that threads share, loops that only look as if they could, and checks that move before a loop.

use opsmith::ndarray::{Array1, Array2};
use opsmith::prelude::*;
use opsmith::{Argument, KernelProfile};

const ROWS: usize = 300;
const COLUMNS: usize = 700;

/// A loop over `%i` that runs `body` on the memrefs `%x` and `%y`, and `%at` of row numbers.
fn looping(before: &str, body: &str) -> String {
    format!(
        "
        !m = memref<?x?xi32>
        !row = memref<1x?xi32, strided<[?, 1], offset: ?>>
        !view = memref<?x?xi32, strided<[?, 1], offset: ?>>
        !line = memref<?xi32, strided<[1], offset: ?>>
        #same = affine_map<(r, c) -> (r, c)>
        #turned = affine_map<(r, c) -> (r, {COLUMNS} - 1 - c)>
        func.func @main(%x: !m, %y: !m, %at: memref<?xi32>, %rounds: index) {{
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %three = arith.constant 3 : i32
          %n = memref.dim %y, %one : !m
          {before}
          scf.for %i = %zero to %rounds step %one {{
            %listed = memref.load %at[%i] : memref<?xi32>
            %j = arith.index_cast %listed : i32 to index
            {body}
          }}
          return
        }}"
    )
}

/// `to[row] = 3 * to[row] + from[other]`, which tells any two orders apart.
fn update([to, row]: [&str; 2], [from, other]: [&str; 2], map: &str) -> String {
    format!(
        "
        %to = memref.subview {to}[{row}, 0] [1, %n] [1, 1] : !m to !row
        %from = memref.subview {from}[{other}, 0] [1, %n] [1, 1] : !m to !row
        linalg.generic {{indexing_maps = [{map}, #same], iterator_types = [\"parallel\", \"parallel\"]}}
            ins(%from : !row) outs(%to : !row) {{
        ^bb0(%a: i32, %b: i32):
          %c = arith.muli %b, %three : i32
          %d = arith.addi %c, %a : i32
          linalg.yield %d : i32
        }}"
    )
}

#[track_caller]
fn is_shared(body: &str, rounds: usize) -> bool {
    is_shared_after("", body, rounds)
}

/// Compares the default path with plain loops, and returns whether the loop is one kernel.
#[track_caller]
fn is_shared_after(before: &str, body: &str, rounds: usize) -> bool {
    let (context, mut random) = (Context::new(), fastrand::Rng::with_seed(1));
    let module = Module::parse(&context, &looping(before, body)).unwrap();
    let [x, y] = [(); 2].map(|()| Array2::from_shape_simple_fn((ROWS, COLUMNS), || random.i32(..)));
    let at = Array1::from_shape_simple_fn(ROWS, || random.i32(0..ROWS as i32));
    let run = |target: Target| {
        let (mut program, mut y) = (Program::compile(&module, &target).unwrap(), y.clone());
        let arguments = Vec::<Argument>::from([
            (&x).into(),
            (&mut y).into(),
            (&at).into(),
            (rounds as i64).into(),
        ]);
        let (outcome, kernels) = program.profile(|program| program.call::<()>("main", arguments));
        (outcome.map_err(|error| error.to_string()), y, kernels)
    };
    let (expected, plain, _) = run(Target::host().plain_loops());
    assert_eq!(expected.is_ok(), rounds <= ROWS);
    let (outcome, found, kernels) = run(Target::host());
    assert_eq!(outcome, expected);
    assert!(found == plain);
    kernels
        .iter()
        .any(|KernelProfile { summary, .. }| summary == "a loop")
}

#[test]
fn rounds_that_keep_to_their_own_rows_are_shared() {
    assert!(is_shared(
        &update(["%y", "%i"], ["%x", "%j"], "#same"),
        ROWS
    ));
    assert!(is_shared(
        &update(["%y", "%i"], ["%x", "%j"], "#turned"),
        ROWS
    ));
}

#[test]
fn a_scatter_of_rows_is_shared_by_columns() {
    assert!(is_shared(
        &update(["%y", "%j"], ["%x", "%i"], "#same"),
        ROWS
    ));
    assert!(is_shared(
        &update(["%y", "%j"], ["%x", "%i"], "#turned"),
        ROWS
    ));
}

#[test]
fn a_round_that_reads_other_columns_of_other_rows_is_not() {
    assert!(!is_shared(
        &update(["%y", "%i"], ["%y", "%j"], "#turned"),
        ROWS
    ));
    let scalar = "%e = memref.load %y[%j, %zero] : !m \n memref.store %e, %y[%i, %one] : !m";
    assert!(!is_shared(
        &(update(["%y", "%i"], ["%x", "%i"], "#same") + "\n" + scalar),
        ROWS
    ));
}

#[test]
fn each_thread_has_its_own_temporaries() {
    let through = "%t = memref.alloc(%one, %n) : !m
        %source = memref.subview %x[%j, 0] [1, %n] [1, 1] : !m to !row
        %whole = memref.subview %t[0, 0] [1, %n] [1, 1] : !m to memref<1x?xi32, strided<[?, 1]>>
        memref.copy %source, %whole : !row to memref<1x?xi32, strided<[?, 1]>>";
    let rest = update(["%y", "%i"], ["%t", "%zero"], "#turned");
    assert!(is_shared(&format!("{through} {rest}"), ROWS));
}

/// Only the calling thread may ask the runtime for memory, so a kernel gets all of its own beforehand.
#[test]
fn a_loop_whose_rounds_decide_what_to_allocate_is_not_shared() {
    let through = |rows: &str| {
        let fill = format!(
            "%t = memref.alloc({rows}, %n) : !m
            linalg.fill ins(%listed : i32) outs(%t : !m)"
        );
        fill + &update(["%y", "%i"], ["%t", "%zero"], "#turned")
    };
    let at_times = |body: &str| {
        format!("%is_low = arith.cmpi ult, %j, %i : index \n scf.if %is_low {{ {body} }}")
    };
    assert!(is_shared(&through("%one"), ROWS));
    assert!(is_shared(
        &at_times(&update(["%y", "%i"], ["%x", "%j"], "#same")),
        ROWS
    ));
    assert!(!is_shared(&at_times(&through("%one")), ROWS));
    let rows = "%odd = arith.andi %j, %one : index \n %rows = arith.addi %odd, %one : index \n";
    assert!(!is_shared(&format!("{rows} {}", through("%rows")), ROWS));
}

/// Such a generic becomes plain loops later, and those may allocate.
#[test]
fn a_loop_with_a_generic_that_has_no_kernel_is_not_shared() {
    let body = |function: &str| {
        let steps = format!("%low = arith.andi %a, %three : i32 \n %c = {function} %b, %low");
        update(["%y", "%i"], ["%x", "%i"], "#same").replace("%c = arith.muli %b, %three", &steps)
    };
    assert!(is_shared(&body("arith.muli"), ROWS));
    assert!(!is_shared(&body("math.ipowi"), ROWS));
}

#[test]
fn a_view_from_outside_keeps_its_offset() {
    let before = "%v = memref.subview %x[%one, 0] [%rounds, %n] [1, 1] : !m to !view
        %top = memref.subview %v[0, 0] [1, %n] [1, 1] : !view to !line
        %corner = memref.load %top[%zero] : !line";
    let body = "%line = memref.subview %v[%i, 0] [1, %n] [1, 1] : !view to !line
        %e = memref.load %line[%one] : !line
        %f = arith.addi %e, %corner : i32
        memref.store %f, %y[%i, %zero] : !m";
    assert!(is_shared_after(before, body, ROWS - 1));
}

#[test]
fn a_view_from_outside_shares_its_memory() {
    let before = "%top = memref.subview %y[%zero, 0] [1, %n] [1, 1] : !m to !row
        %sum = memref.subview %y[%rounds, 0] [1, %n] [1, 1] : !m to !row";
    let body = "%own = memref.subview %y[%i, 0] [1, %n] [1, 1] : !m to !row
        linalg.fill ins(%three : i32) outs(%own : !row)
        linalg.add ins(%top, %sum : !row, !row) outs(%sum : !row)";
    let last = update(["%y", "%i"], ["%x", "%i"], "#same")
        .replace("%to ", "%same ")
        .replace("outs(%same", "outs(%own");
    is_shared_after(before, &format!("{body} {last}"), ROWS - 1);
}

#[test]
fn a_check_that_fails_in_the_last_round_stops_there() {
    for row in ["%i", "%j"] {
        assert!(!is_shared(
            &update(["%y", row], ["%x", "%i"], "#same"),
            ROWS + 1
        ));
    }
}

#[test]
fn a_copy_moves_into_a_loop_only_if_each_round_has_its_own_row() -> Result<()> {
    // The rounds, the row that each reads beside its own, and whether the copy is left as a kernel.
    for (rounds, read, is_left) in [(300, "%i", false), (299, "%i", true), (300, "%last", true)] {
        let source = format!(
            "!t = tensor<300x70xi32>
            func.func @main(%x: !t) -> !t {{
              %zero = arith.constant 0 : index
              %one = arith.constant 1 : index
              %last = arith.constant 299 : index
              %rounds = arith.constant {rounds} : index
              %y = scf.for %i = %zero to %rounds step %one iter_args(%old = %x) -> !t {{
                %a = tensor.extract %old[%i, %zero] : !t
                %b = tensor.extract %old[{read}, %one] : !t
                %c = arith.subi %a, %b : i32
                %new = tensor.insert %c into %old[%i, %zero] : !t
                scf.yield %new : !t
              }}
              return %y : !t
            }}"
        );
        let x = Array2::from_shape_fn((300, 70), |(row, column)| (row * 1000 + column) as i32);
        let mut expected = x.clone();
        for row in 0..rounds {
            expected[[row, 0]] -= x[[if read == "%i" { row } else { 299 }, 1]];
        }
        let context = Context::new();
        let mut program = Program::compile(&Module::parse(&context, &source)?, &Target::host())?;
        let (y, kernels) = program.profile(|program| program.call::<Array2<i32>>("main", &x));
        assert_eq!(y?, expected);
        assert_eq!(kernels.iter().any(|it| it.summary == "300x70"), is_left);
    }
    Ok(())
}
