//! How arguments and results travel in `.npy` files.

use super::folder::*;

/// The file that comes back when `file` passes through an argument and a result of the type `of`.
#[track_caller]
fn round_trip(of: &str, file: &[u8]) -> Vec<u8> {
    let folder = Folder::new(identity(of));
    folder.write("x.npy", file);
    folder.succeeds("--input x.npy --output y.npy");
    folder.read("y.npy")
}

#[track_caller]
fn rejection(of: &str, file: &[u8]) -> String {
    let folder = Folder::new(identity(of));
    folder.write("x.npy", file);
    folder.fails(1, "--input x.npy")
}

#[test]
fn every_element_type_comes_back_in_either_byte_order() {
    // The last number is the width of what a change of byte order reverses.
    for (element, code, width, part) in [
        ("i16", "i2", 2, 2),
        ("i32", "i4", 4, 4),
        ("i64", "i8", 8, 8),
        ("index", "i8", 8, 8),
        ("f16", "f2", 2, 2),
        ("f32", "f4", 4, 4),
        ("f64", "f8", 8, 8),
        ("complex<f32>", "c8", 8, 4),
        ("complex<f64>", "c16", 16, 8),
    ] {
        let of = format!("tensor<2x{element}>");
        let little: Vec<u8> = (1..=2 * width).collect();
        let big: Vec<u8> = little
            .chunks(part)
            .flat_map(|bytes| bytes.iter().rev())
            .copied()
            .collect();
        let clean = npy(&format!("<{code}"), "(2,)", &little);
        assert_same_array(&round_trip(&of, &clean), &clean);
        assert_same_array(
            &round_trip(&of, &npy(&format!(">{code}"), "(2,)", &big)),
            &clean,
        );
    }
    for (of, dtype) in [("tensor<3xi1>", "|b1"), ("tensor<3xi8>", "|i1")] {
        let file = npy(dtype, "(3,)", &[1, 0, 1]);
        assert_same_array(&round_trip(of, &file), &file);
    }
}

#[test]
fn small_floats_travel_as_float32() {
    for of in ["tensor<2xf8E4M3FN>", "memref<?xf8E4M3FN>"] {
        let found = round_trip(of, &floats("(2,)", &[-1.1, 440.]));
        assert_same_array(&found, &floats("(2,)", &[-1.125, 448.]));
    }
}

#[test]
fn bf16_travels_as_float32_and_rounds_to_nearest() {
    let found = round_trip("tensor<2xbf16>", &floats("(2,)", &[-1.5, 1.006]));
    assert_same_array(&found, &floats("(2,)", &[-1.5, 1. + 1. / 128.]));
}

#[test]
fn a_signless_integer_takes_either_sign() {
    for (element, unsigned, signed, width) in [
        ("i8", "|u1", "|i1", 1),
        ("i32", "<u4", "<i4", 4),
        ("index", "<u8", "<i8", 8),
    ] {
        let data = vec![200; width];
        let found = round_trip(
            &format!("tensor<1x{element}>"),
            &npy(unsigned, "(1,)", &data),
        );
        assert_same_array(&found, &npy(signed, "(1,)", &data));
    }
}

#[test]
fn an_integer_that_is_marked_unsigned_keeps_its_sign() {
    let folder = Folder::new(
        "func.func @main(%x: i8 {opsmith.unsigned}) -> (i8 {opsmith.unsigned}) { return %x : i8 }",
    );
    folder.write("x.npy", npy("|u1", "()", &[200]));
    assert_eq!(folder.succeeds("--input x.npy"), "200\n");
    folder.write("x.npy", npy("|i1", "()", &[200]));
    assert_contains(
        &folder.fails(1, "--input x.npy"),
        "(NumPy's uint8), but the file holds int8",
    );
}

#[test]
fn scalars_are_arrays_of_no_dimensions() {
    let file = floats("()", &[2.5]);
    for of in ["f32", "tensor<f32>"] {
        assert_same_array(&round_trip(of, &file), &file);
    }
}

#[test]
fn an_empty_array_keeps_its_shape() {
    let file = floats("(0, 3)", &[]);
    for of in ["tensor<?x3xf32>", "tensor<0x3xf32>"] {
        assert_same_array(&round_trip(of, &file), &file);
    }
}

#[test]
fn fortran_order_gives_the_same_array() {
    let found = round_trip(
        "tensor<2x3xi8>",
        &fortran_npy("|i1", "(2, 3)", &[1, 4, 2, 5, 3, 6]),
    );
    assert_same_array(&found, &npy("|i1", "(2, 3)", &[1, 2, 3, 4, 5, 6]));
    let columns = [1, 7, 3, 9, 5, 11, 2, 8, 4, 10, 6, 12];
    let found = round_trip(
        "tensor<2x3x2xi8>",
        &fortran_npy("|i1", "(2, 3, 2)", &columns),
    );
    assert_same_array(&found, &npy("|i1", "(2, 3, 2)", &Vec::from_iter(1..=12)));
}

#[test]
fn a_long_array_comes_back_whole() {
    let values: Vec<_> = (0..150_000).map(|value| value as f32).collect();
    let file = floats("(150000,)", &values);
    assert_same_array(&round_trip("tensor<?xf32>", &file), &file);
}

#[test]
fn a_wrong_type_or_shape_names_both_sides() {
    let expected = "x.npy: error: argument 0 of `main`: expected `tensor<?x2xf32>` (NumPy's float32), but the file holds";
    for (file, found) in [
        (npy("<f8", "(1, 2)", &[0; 16]), "float64 of shape [1, 2]"),
        (npy("<U1", "(1, 2)", &[0; 8]), "'<U1' of shape [1, 2]"),
        (floats("(1, 3)", &[0.; 3]), "float32 of shape [1, 3]"),
        (floats("(2,)", &[0.; 2]), "float32 of shape [2]"),
    ] {
        assert_eq!(
            rejection("tensor<?x2xf32>", &file),
            format!("{expected} {found}\n")
        );
    }
}

#[test]
fn a_header_that_does_not_match_its_data_is_an_error() {
    for shape in [
        "(1, 1)",
        "(1, 3)",
        "(1000000, 1000000000)",
        "(4611686018427387904, 4611686018427387904)",
    ] {
        let errors = rejection("tensor<?x?xf32>", &floats(shape, &[1., 2.]));
        assert_contains(&errors, "does not match the 8 bytes of data");
    }
    let errors = rejection("tensor<?x?xf32>", &floats("(0, 18446744073709551615)", &[]));
    assert!(errors.starts_with("x.npy: error: argument 0"), "{errors}");
}

#[test]
fn another_kind_of_file_is_an_error() {
    for file in [&b""[..], b"3.0,4.0\n", &floats("(2,)", &[3., 4.])[..40]] {
        assert_contains(&rejection("tensor<2xf32>", file), "not a .npy file");
    }
}

/// Writes each header around the same bytes, and beside it the plain file of what NumPy reads there.
const NUMPY_READS: &str = r#"
import numpy, sys, warnings
warnings.simplefilter("ignore")
usual = "{'descr': '%s', 'fortran_order': False, 'shape': (3,)}"
names = [name for name in numpy.sctypeDict if isinstance(name, str)]
codes = [*"?bBhHiIlLqQnNpPefdFD", "b1", "i1", "u2", "i4", "f2", "f4", "f04", "f8", "c8", "c16"]
headers = [usual % name for name in names + ["<float32", "f3", "", "<"]]
headers += [usual % (order + code) for code in codes for order in ["", "<", ">", "=", "|"]]
headers += [usual.replace("(3,)", shape) % "<f4" for shape in
    ["(3L,)", "(1L, 3L)", "(0x3L,)", "( 3 , )", "(+3,)", "(3,\n1)", "(3l,)", "[3]", "(3.0,)", "(3)"]]
headers += [
    '{u"shape": (3L,), u"fortran_order": True, u"descr": u"=f4", }',
    "  {'descr': r'f', # 3L\n 'fortran_order': False,\r\n\t'shape': (3,)}  \n",
    "{'descr': 'f', 'fortran_order': 0, 'shape': (3,)}",
    "{'descr': 'f', 'shape': (3,)}",
    "{'descr': 'f', 'fortran_order': False, 'shape': (3,), 'more': 1}",
]
for number, header in enumerate(headers):
    version, name = 1 + number % 2, f"{sys.argv[1]}/{number}.npy"
    start = b"\x93NUMPY" + bytes([version, 0]) + len(header).to_bytes(2 * version, "little") + header.encode()
    open(name, "wb").write(start + bytes(range(96)))
    try:
        array = numpy.load(name)
    except (ValueError, SyntaxError):
        open(name, "wb").write(start + bytes(12))
        print(number, "tensor<3xf32>", "refused")
        continue
    kind, bits = array.dtype.kind, array.itemsize * 8
    if kind in "biufc" and bits <= (128 if kind == "c" else 64):
        open(name, "wb").write(start + bytes(range(array.nbytes)))
        plain = array.astype(array.dtype.newbyteorder("<")).view(f"<{kind.replace('u', 'i')}{array.itemsize}")
        numpy.save(f"{sys.argv[1]}/{number}.plain.npy", plain.view("u1") != 0 if kind == "b" else plain)
        element = {"b": "i1", "f": f"f{bits}", "c": f"complex<f{bits // 2}>"}.get(kind, f"i{bits}")
        print(number, f"tensor<{'?x' * array.ndim}{element}>", "read")
"#;

#[test]
fn headers_are_read_as_numpy_reads_them() {
    let Some(python) = crate::support::peer_python() else {
        return;
    };
    let folder = Folder::empty();
    let path = folder.path(".").display().to_string();
    let listed = success(crate::support::pipe(python, &["-", &path], NUMPY_READS));
    let cases: Vec<Vec<_>> = listed
        .lines()
        .map(|line| line.split(' ').collect())
        .collect();
    let (read, refused): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case[2] == "read");
    assert!(read.len() > 150 && refused.len() > 8, "{listed}");
    for case in refused {
        rejection(case[1], &folder.read(&format!("{}.npy", case[0])));
    }
    // One function takes them all, to spare a compile for each.
    let list = |item: &dyn Fn(&str, &str) -> String, between| {
        Vec::from_iter(read.iter().map(|case| item(case[0], case[1]))).join(between)
    };
    let arguments = list(&|number, of| format!("%x{number}: {of}"), ", ");
    let values = list(&|number, _| format!("%x{number}"), ", ");
    let types = list(&|_, of| of.into(), ", ");
    let function =
        format!("func.func @main({arguments}) -> ({types}) {{ return {values} : {types} }}");
    folder.write("f.mlir", function);
    let files = list(
        &|number, _| format!("--input {number}.npy --output {number}.out.npy"),
        " ",
    );
    folder.succeeds(&format!("--plain-loops {files}"));
    for case in read {
        let [found, expected] =
            ["out", "plain"].map(|kind| folder.read(&format!("{}.{kind}.npy", case[0])));
        assert_eq!(contents(&found), contents(&expected), "header {}", case[0]);
    }
}

/// What follows the header.
fn contents(file: &[u8]) -> &[u8] {
    &file[10 + usize::from(u16::from_le_bytes([file[8], file[9]]))..]
}

#[test]
fn headers_of_old_and_foreign_writers_are_read() {
    let plain = floats("(2,)", &[3., 4.]);
    for (dtype, shape) in [("=f4", "(2,)"), ("|f4", "(2L,)"), ("float32", "(2,)")] {
        let file = npy(dtype, shape, contents(&plain));
        assert_same_array(&round_trip("tensor<2xf32>", &file), &plain);
    }
}
