//! The cache updates. Each makes a new tensor, which the later users of the cache then read.
//!
//! A cache is `(users or pages, heads, positions, size)`.

use super::sequences::{as_array, subscript};
use super::site::Site;
use crate::caches::has_users_first;
use crate::shape::{pick, rank, shape, volume};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_dialects::arith::{self, CmpIPredicate};
use opsmith_dialects::loops::{nest, store};

/// The position of a user for whom nothing is written.
const SKIPPED: i128 = -1;

pub fn updated<'f>(site: &Site<'f>, name: &str) -> Result<Value<'f>> {
    let input = site.convert(site.operands[1])?;
    match name {
        "fill_cache" => fill(site, input),
        "paged_fill_cache" => fill_pages(site, input),
        "update_cache" => update(site, input),
        _ => update_pages(site, input),
    }
}

fn require(site: &Site, fits: bool) -> Result<()> {
    if fits {
        return Ok(());
    }
    let (cache, shapes) = (
        &site.shape,
        Vec::from_iter(site.operands[1..].iter().copied().map(shape)),
    );
    Err(site.mistake(format_args!(
        "cannot update {cache:?} from the shapes {shapes:?}"
    )))
}

/// Whether `part` has as many heads as the cache, and of the same size.
fn has_heads_of_cache(site: &Site, part: &[usize]) -> bool {
    pick(part, &[1, 3]) == pick(&site.shape, &[1, 3])
}

/// `batch_offset` is the first user to write.
fn fill<'f>(site: &Site<'f>, input: Value<'f>) -> Result<Value<'f>> {
    let (f, cache, part) = (&site.f, site.operands[0], shape(input));
    let first: usize = site.get("batch_offset")?;
    let is_inside = first + part[0] <= site.shape[0] && part[2] <= site.shape[2];
    require(site, is_inside && has_heads_of_cache(site, &part))?;
    let list =
        |items: &[usize]| f.i64_array_attribute(&Vec::from_iter(items.iter().map(|&it| it as i64)));
    f.op("tensor.insert_slice")
        .operands(&[input, cache])
        .segments(&[1, 1, 0, 0, 0])
        .attribute("static_offsets", list(&[first, 0, 0, 0]))
        .attribute("static_sizes", list(&part))
        .attribute("static_strides", list(&[1; 4]))
        .value(cache.type_ref())
}

/// The input is `(1, heads, positions, size)`.
fn fill_pages<'f>(site: &Site<'f>, input: Value<'f>) -> Result<Value<'f>> {
    let (f, part, table) = (&site.f, shape(input), page_table(site, site.operands[2])?);
    let chosen = site.operands.get(3).copied();
    let is_one_user = part[0] == 1 && chosen.is_none_or(|user| volume(&shape(user)) == 1);
    require(site, is_one_user && has_heads_of_cache(site, &part))?;
    let zero = f.index(0)?;
    let user = match chosen {
        Some(user) => subscript(f, as_list(site, user)?, &[zero])?,
        None => zero,
    };
    write_rows(site, part[2], |f, [position, head, column], cache| {
        let [page, row] = paged(site, f, table, user, position)?;
        let value = f.load(input, &[zero, head, position, column])?;
        store(f, value, cache, &[page, head, row, column])
    })
}

/// The input may hold more users than the cache, and `batch_offset` is the first to read.
fn update<'f>(site: &Site<'f>, input: Value<'f>) -> Result<Value<'f>> {
    let is_users_first = has_users_first(site.operands[0], input);
    let axes = if is_users_first { [1, 2] } else { [2, 1] };
    let (first, part): (usize, _) = (site.get("batch_offset")?, pick(&shape(input), &axes));
    let fits = first + site.shape[0] <= part[0] && part[1] == site.shape[1];
    require(site, fits)?;
    let source = |f: &Builder<'f>, user, head| {
        let user = f.emit(arith::addi(user, f.index(first as i128)?))?;
        Ok(if is_users_first {
            [user, head]
        } else {
            [head, user]
        })
    };
    write_tokens(site, input, site.shape[0], source, |_, user, position| {
        Ok([user, position])
    })
}

/// The input is `(1, users, heads, size)`, and may have spare heads.
fn update_pages<'f>(site: &Site<'f>, input: Value<'f>) -> Result<Value<'f>> {
    let (part, is_shared) = (shape(input), site.get::<bool>("share_cache")?);
    let table = site.operands.get(3).map(|&table| page_table(site, table));
    let table = table.transpose()?;
    if is_shared && table.is_some() {
        return Err(site.mistake("cannot have both `share_cache` and a page table"));
    }
    let has_room = is_shared || part[1] <= table.map_or(site.shape[0], |table| shape(table)[0]);
    require(site, has_room && part[2] >= site.shape[1])?;
    let target = |f: &Builder<'f>, user, position| match table {
        Some(table) => paged(site, f, table, user, position),
        None if is_shared => Ok([f.index(0)?, position]),
        None => Ok([user, position]),
    };
    let source = |_: &Builder<'f>, user, head| Ok([user, head]);
    write_tokens(site, input, part[1], source, target)
}

/// The numbers of `tensor`, as `i64`s in one dimension.
fn as_list<'f>(site: &Site<'f>, tensor: Value<'f>) -> Result<Value<'f>> {
    let flat = site.reshape(tensor, &[volume(&shape(tensor))])?;
    as_array(site, flat, Element::I64)
}

fn page_table<'f>(site: &Site<'f>, table: Value<'f>) -> Result<Value<'f>> {
    require(site, rank(table) == 2 && site.shape[2] > 0)?;
    as_array(site, table, Element::I64)
}

/// The page that holds a position of `user`, and the row in it.
fn paged<'f>(
    site: &Site<'f>,
    f: &Builder<'f>,
    table: Value<'f>,
    user: Value<'f>,
    position: Value<'f>,
) -> Result<[Value<'f>; 2]> {
    let rows = f.index(site.shape[2] as i128)?;
    let entry = f.apply(ScalarOp::DivUI, &[position, rows])?;
    let page = subscript(f, table, &[user, entry])?;
    Ok([page, f.apply(ScalarOp::RemUI, &[position, rows])?])
}

/// Writes one position for each of `users`. `source` places a user and a head in the input, and
/// `target` places a user and a position in the cache.
fn write_tokens<'f>(
    site: &Site<'f>,
    input: Value<'f>,
    users: usize,
    source: impl Fn(&Builder<'f>, Value<'f>, Value<'f>) -> Result<[Value<'f>; 2]>,
    target: impl Fn(&Builder<'f>, Value<'f>, Value<'f>) -> Result<[Value<'f>; 2]>,
) -> Result<Value<'f>> {
    let (part, count) = (shape(input), volume(&shape(site.operands[2])));
    let fits = part[0] == 1 && part[3] == site.shape[3] && [1, users].contains(&count);
    require(site, fits)?;
    let positions = as_list(site, site.operands[2])?;
    let zero = site.f.index(0)?;
    write_rows(site, users, |f, [user, head, column], cache| {
        let position = subscript(f, positions, &[if count == 1 { zero } else { user }])?;
        let is_wanted = f.emit(arith::cmpi(position, f.index(SKIPPED)?, CmpIPredicate::Ne))?;
        let written = f.if_else(is_wanted, &[cache.type_ref()], |f, is_wanted| {
            let mut next = *cache;
            if is_wanted {
                let ([page, row], [outer, inner]) =
                    (target(f, user, position)?, source(f, user, head)?);
                let value = f.load(input, &[zero, outer, inner, column])?;
                store(f, value, &mut next, &[page, head, row, column])?;
            }
            Ok(vec![next])
        })?;
        *cache = written[0];
        Ok(())
    })
}

/// Lets `write` change the cache for each of `count` rows, each head and each column.
fn write_rows<'f>(
    site: &Site<'f>,
    count: usize,
    write: impl Fn(&Builder<'f>, [Value<'f>; 3], &mut Value<'f>) -> Result<()>,
) -> Result<Value<'f>> {
    let ranges = [count, site.shape[1], site.shape[3]].map(|end| (0, Size::Static(end)));
    let mut state = [site.operands[0]];
    nest(&site.f, &ranges, &mut state, &mut |f, at, state| {
        write(f, [at[0], at[1], at[2]], &mut state[0])
    })?;
    Ok(state[0])
}

/// Makes the ops after the update read `updated` in place of the cache.
pub fn redirect<'f>(site: &Site<'f>, updated: Value<'f>) -> Result<()> {
    let (op, cache) = (site.op, site.op.operands()[0]);
    let function = op
        .parent()
        .filter(|parent| parent.name() == "func.func" && parent.blocks().count() == 1);
    if function.is_none_or(|function| cache.definition().is_none() && is_called(function)) {
        return Err(site.mistake("must be directly in a function of one block, and must not write a cache that a caller in the module passes"));
    }
    let updated = site.f.bitcast(updated, cache.type_ref())?;
    for (user, position) in cache.uses() {
        if user.ancestors().any(|holder| op.is_before(holder)) {
            site.f.set_operand(user, position, updated)?;
        }
    }
    Ok(())
}

fn is_called(function: Op) -> bool {
    let name = function.property::<String>("sym_name").unwrap_or_default();
    let others = function.block().into_iter().flat_map(|block| block.ops());
    let mut ops = others.filter(|&other| other != function).flat_map(Op::walk);
    ops.any(|op| {
        let callee = op.attribute("callee").and_then(|it| it.as_text());
        callee.is_some_and(|callee| callee == name)
    })
}
