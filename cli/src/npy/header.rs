//! The header of a `.npy` file, in any spelling that NumPy reads.

use opsmith_builder::model::Element;
use regex_lite::Regex;
use std::error::Error;
use std::io::{self, Write};

const MAGIC: &[u8] = b"\x93NUMPY";

/// What Python allows and changes nothing: a prefix of a string, the `L` that Python 2 puts after a
/// number, a comment and a line break. The groups hold what is to be kept.
const EXTRAS: &str =
    r#"[uUrR]?('[^']*'|"[^"]*")|\b(\d[\dA-Fa-f_oOxX]*)\s*L\b|#[^\r\n]*|\\?[\r\n]+"#;

/// The first key of a dictionary and its value: a string, a tuple, a list or a word.
const ENTRY: &str = r#"^['"](\w*)['"]\s*:\s*('[^']*'|"[^"]*"|\([^()]*\)|\[.*\]|\w+)\s*(?:,\s*|$)"#;

/// Each of NumPy's types that has an element: its code, its letters and its names. C's `long` is
/// taken to have 64 bits.
const TYPES: [(&str, &str, &[&str]); 14] = [
    ("b1", "?", &["bool", "bool_"]),
    ("i1", "b", &["int8", "byte"]),
    ("i2", "h", &["int16", "short"]),
    ("i4", "i", &["int32", "intc"]),
    (
        "i8",
        "lqnp",
        &["int64", "int", "int_", "intp", "long", "longlong"],
    ),
    ("u1", "B", &["uint8", "ubyte"]),
    ("u2", "H", &["uint16", "ushort"]),
    ("u4", "I", &["uint32", "uintc"]),
    (
        "u8",
        "LQNP",
        &["uint64", "uint", "uintp", "ulong", "ulonglong"],
    ),
    ("f2", "e", &["float16", "half"]),
    ("f4", "f", &["float32", "single"]),
    ("f8", "d", &["float64", "float", "double"]),
    ("c8", "F", &["complex64", "csingle"]),
    ("c16", "D", &["complex128", "complex", "cdouble"]),
];

/// The marks of this machine's byte order, and of the other.
const ORDERS: [char; 2] = if cfg!(target_endian = "big") {
    ['>', '<']
} else {
    ['<', '>']
};

/// One of NumPy's types of elements.
#[derive(Clone, Copy, PartialEq)]
pub struct Dtype {
    code: &'static str,
    pub name: &'static str,
}

impl Dtype {
    /// The type in which `element` travels.
    pub fn of(element: Element) -> Self {
        let element = match element {
            Element::BF16 => Element::F32,
            Element::Index => Element::I64,
            other => other,
        };
        let kind = match element {
            Element::Bool => 'b',
            _ if element.is_complex() => 'c',
            _ if element.is_float() => 'f',
            _ if element.is_unsigned() => 'u',
            _ => 'i',
        };
        Self::parse(&format!("{kind}{}", element.bytes())).expect("the table has each element")
    }

    fn parse(descriptor: &str) -> Option<Self> {
        let bare = descriptor.strip_prefix(['<', '>', '=', '|']);
        let bare = bare.unwrap_or(descriptor);
        let (kind, width) = bare.split_at_checked(1)?;
        let plain = width.parse::<u8>().map(|width| format!("{kind}{width}"));
        let (code, _, names) = TYPES.iter().find(|(code, letters, names)| {
            plain.as_deref() == Ok(code)
                || width.is_empty() && letters.contains(kind)
                || names.contains(&descriptor)
        })?;
        Some(Self {
            code,
            name: names[0],
        })
    }
}

pub struct Header {
    /// The type of the elements, as Python writes it, quotes included.
    descriptor: String,
    pub is_fortran: bool,
    pub shape: Vec<usize>,
}

impl Header {
    /// The header of `file`, and where the data starts.
    pub fn read(file: &[u8]) -> Result<(Self, usize), Box<dyn Error>> {
        let Some(&[1, 0, low, high, ref rest @ ..] | &[2 | 3, 0, low, high, 0, 0, ref rest @ ..]) =
            file.strip_prefix(MAGIC)
        else {
            return Err("it does not start with a header".into());
        };
        let length = u16::from_le_bytes([low, high]).into();
        let (text, data) = rest
            .split_at_checked(length)
            .ok_or("its header is cut short")?;
        let text = String::from_utf8_lossy(text);
        let text = Regex::new(EXTRAS)?.replace_all(&text, "$1$2 ");
        Ok((Self::parse(text.trim())?, file.len() - data.len()))
    }

    fn parse(dictionary: &str) -> Result<Self, Box<dyn Error>> {
        const KEYS: [&str; 3] = ["descr", "fortran_order", "shape"];
        let (pattern, mut values) = (Regex::new(ENTRY)?, [None; KEYS.len()]);
        let mut rest = inside(dictionary, '{', '}').ok_or("its header is no dictionary")?;
        while !rest.is_empty() {
            let entry = pattern
                .captures(rest)
                .ok_or("its header is not that of a plain array")?;
            let (whole, [key, value]) = entry.extract();
            let position = KEYS.iter().position(|&known| known == key);
            values[position.ok_or_else(|| format!("its header has the key '{key}'"))?] =
                Some(value);
            rest = &rest[whole.len()..];
        }
        let [Some(descriptor), Some(is_fortran), Some(shape)] = values else {
            return Err(format!("its header lacks one of {KEYS:?}").into());
        };
        if !matches!(is_fortran, "True" | "False") {
            return Err(format!("{is_fortran} is neither True nor False").into());
        }
        Ok(Self {
            descriptor: descriptor.replace('"', "'"),
            is_fortran: is_fortran == "True",
            shape: sizes(shape).ok_or_else(|| format!("{shape} is no shape"))?,
        })
    }

    /// The type of its elements, or else what it says in the place of one.
    pub fn dtype(&self) -> Result<Dtype, &str> {
        let text = inside(&self.descriptor, '\'', '\'');
        text.and_then(Dtype::parse).ok_or(&self.descriptor)
    }

    /// Whether the bytes of each number are in another order than this machine's.
    pub fn is_swapped(&self) -> bool {
        self.descriptor.contains(ORDERS[1])
    }
}

fn inside(text: &str, open: char, close: char) -> Option<&str> {
    Some(text.strip_prefix(open)?.strip_suffix(close)?.trim())
}

/// The numbers of a tuple. `(3)` is no tuple.
fn sizes(tuple: &str) -> Option<Vec<usize>> {
    let items = inside(tuple, '(', ')').filter(|items| items.is_empty() || items.contains(','))?;
    let size = |item: &str| {
        let number = item.trim().replace('_', "").to_lowercase();
        let (digits, radix) = match number.split_at_checked(2) {
            Some(("0x", digits)) => (digits, 16),
            Some(("0o", digits)) => (digits, 8),
            Some(("0b", digits)) => (digits, 2),
            _ => (&*number, 10),
        };
        usize::from_str_radix(digits, radix).ok()
    };
    items.split_terminator(',').map(size).collect()
}

/// Writes the header of a row-major array. As in NumPy, the data then starts at a multiple of 64.
pub fn write(Dtype { code, .. }: Dtype, shape: &[usize], stream: &mut dyn Write) -> io::Result<()> {
    let order = if &code[1..] == "1" { '|' } else { ORDERS[0] };
    let sizes = Vec::from_iter(shape.iter().map(usize::to_string)).join(", ");
    let comma = if shape.len() == 1 { "," } else { "" };
    let text =
        format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({sizes}{comma})}}");
    // The version and the length take four bytes, and a line break ends the text.
    let start = MAGIC.len() + 4;
    let length = (start + text.len() + 1).next_multiple_of(64) - start;
    let field = u16::try_from(length).map_err(io::Error::other)?;
    stream.write_all(&[MAGIC, &[1, 0], &field.to_le_bytes()].concat())?;
    writeln!(stream, "{text:width$}", width = length - 1)
}
