//! Safe Rust on row-major slices, with iterators where they spare a bounds check.

pub fn histogram(x: &[u8], count: &mut [i32]) {
    let count = &mut count[..256];
    for &value in x {
        count[usize::from(value)] += 1;
    }
}

pub fn segment_sum(x: &[f32], segment: &[i32], y: &mut [f32]) {
    let width = x.len() / segment.len();
    for (row, &segment) in x.chunks_exact(width).zip(segment) {
        let sums = &mut y[segment as usize * width..][..width];
        for (sum, term) in sums.iter_mut().zip(row) {
            *sum += term;
        }
    }
}

pub fn append(row: &[f32], [at, length, width]: [usize; 3], cache: &mut [f32]) {
    for (head, row) in cache
        .chunks_exact_mut(length * width)
        .zip(row.chunks_exact(width))
    {
        head[at * width..][..width].copy_from_slice(row);
    }
}

pub fn interleave(even: &[f32], odd: &[f32], y: &mut [f32]) {
    for ((pair, &even), &odd) in y.as_chunks_mut().0.iter_mut().zip(even).zip(odd) {
        *pair = [even, odd];
    }
}

pub fn sparse_product(start: &[i32], column: &[i32], value: &[f32], x: &[f32], y: &mut [f32]) {
    for (y, &[first, end]) in y.iter_mut().zip(start.array_windows()) {
        let range = first as usize..end as usize;
        let entries = value[range.clone()].iter().zip(&column[range]);
        *y = entries
            .map(|(value, &column)| value * x[column as usize])
            .sum();
    }
}

pub fn integral(x: &[u8], width: usize, y: &mut [i32]) {
    let zeros = vec![0; width];
    let mut above = &zeros[..];
    for (x, y) in x.chunks_exact(width).zip(y.chunks_exact_mut(width)) {
        let mut sum = 0;
        for ((y, &x), above) in y.iter_mut().zip(x).zip(above) {
            sum += i32::from(x);
            *y = above + sum;
        }
        above = y;
    }
}

pub fn solve_lower(l: &[f32], b: &[f32], x: &mut [f32]) {
    for (i, row) in l.chunks_exact(b.len()).enumerate() {
        let known: f32 = row.iter().zip(&x[..i]).map(|(l, x)| l * x).sum();
        x[i] = (b[i] - known) / row[i];
    }
}

pub fn warp(a: &[f32], b: &[f32], cost: &mut [f32]) {
    let outside = vec![f32::INFINITY; b.len()];
    let (mut above, mut corner) = (&outside[..], 0.0);
    for (a, row) in a.iter().zip(cost.chunks_exact_mut(b.len())) {
        let (mut left, mut both) = (f32::INFINITY, corner);
        for ((cost, b), &up) in row.iter_mut().zip(b).zip(above) {
            *cost = (a - b).abs() + up.min(left).min(both);
            (left, both) = (*cost, up);
        }
        (above, corner) = (row, f32::INFINITY);
    }
}

pub fn selective_scan([u, step, a, b, c]: [&[f32]; 5], states: usize, y: &mut [f32]) {
    let (width, mut state) = (a.len() / states, vec![0.0; a.len()]);
    for (t, y) in y.chunks_exact_mut(width).enumerate() {
        let [b, c] = [b, c].map(|all| &all[t * states..][..states]);
        let rows = state.chunks_exact_mut(states).zip(a.chunks_exact(states));
        for (d, (state, a)) in rows.enumerate() {
            let (step, u, mut sum) = (step[t * width + d], u[t * width + d], 0.0);
            for (((state, a), b), c) in state.iter_mut().zip(a).zip(b).zip(c) {
                *state = (step * a).exp() * *state + step * b * u;
                sum += c * *state;
            }
            y[d] = sum;
        }
    }
}

pub fn blur(x: &[u8], [height, width, channels]: [usize; 3], y: &mut [u8]) {
    let length = width * channels;
    let (mut wide, mut padded) = (vec![0u16; x.len()], Vec::new());
    for (row, wide) in x.chunks_exact(length).zip(wide.chunks_exact_mut(length)) {
        let (first, last) = (&row[..channels], &row[length - channels..]);
        padded.clear();
        for part in [first, first, row, last, last] {
            padded.extend_from_slice(part);
        }
        let taps = [0, 1, 2, 3, 4].map(|j| &padded[j * channels..]);
        for (wide, sum) in wide.iter_mut().zip(binomial(taps)) {
            *wide = sum;
        }
    }
    for (h, y) in y.chunks_exact_mut(length).enumerate() {
        let rows = [0, 1, 2, 3, 4].map(|i| (h + i).saturating_sub(2).min(height - 1));
        let taps = rows.map(|row| &wide[row * length..]);
        for (y, sum) in y.iter_mut().zip(binomial(taps)) {
            *y = ((sum + 128) >> 8) as u8;
        }
    }
}

fn binomial<T: Copy + Into<u16>>([a, b, c, d, e]: [&[T]; 5]) -> impl Iterator<Item = u16> {
    let taps = a.iter().zip(b).zip(c).zip(d).zip(e);
    taps.map(|((((&a, &b), &c), &d), &e)| {
        a.into() + 4 * b.into() + 6 * c.into() + 4 * d.into() + e.into()
    })
}

pub fn distance(a: &[f32], b: &[f32], width: usize, d: &mut [f32]) {
    for (a, row) in a
        .chunks_exact(width)
        .zip(d.chunks_exact_mut(b.len() / width))
    {
        for (d, b) in row.iter_mut().zip(b.chunks_exact(width)) {
            *d = a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum();
        }
    }
}
