// Compares the functions of brought.mlir with C's own operators, and prints each difference.
#include "own.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef __int128 Signed;
typedef unsigned __int128 Unsigned;

#define EXPECT(holds) ((holds) || printf("line %d, round %d\n", __LINE__, round))

static uint64_t next(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 29;
}

// Any length and either sign. Half have few bits set, which makes ties in rounding.
static Unsigned wide(void) {
    Unsigned bits = (Unsigned)next() << 64 | next();
    if (next() % 2) bits = bits >> next() % 128 << next() % 128 | next() % 2;
    bits >>= next() % 128;
    return next() % 2 ? bits : -bits;
}

static Unsigned join(int64_t low, int64_t high) { return (Unsigned)(uint64_t)high << 64 | (uint64_t)low; }

static int same(double a, double b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }

int main(void) {
    const double edges[] = {0.0, -0.0, -0.25, 0.5, -0.5, 1.5, 2.5, 8388607.5, 4503599627370495.5, INFINITY, NAN};
    for (int round = 0; round < 20000; round++) {
        Unsigned a = wide(), b = wide();
        int64_t left[2], right[2], low, high;
        if (b == 0 || b == (Unsigned)-1) b = 3;
        memcpy(left, &a, sizeof a);
        memcpy(right, &b, sizeof b);
        Unsigned results[] = {(Signed)a / (Signed)b, a / b, (Signed)a % (Signed)b, a % b};
        for (int which = 0; which < 4; which++)
            EXPECT(!own_divide(left, right, which, &low, &high, NULL) && join(low, high) == results[which]);

        float singles[2];
        double doubles[2];
        EXPECT(!own_to_floats(left, singles, singles + 1, doubles, doubles + 1, NULL));
        EXPECT(singles[0] == (float)(Signed)a && singles[1] == (float)a);
        EXPECT(doubles[0] == (double)(Signed)a && doubles[1] == (double)a);

        double x = (double)(Signed)a / 4;
        EXPECT(!own_from_float(x, &low, &high, NULL) && (Signed)join(low, high) == (Signed)x);
        if (round < 11) x = edges[round];
        EXPECT(!own_round((float)x, x, singles, doubles, NULL));
        EXPECT(same(singles[0], rintf((float)x)) && same(doubles[0], rint(x)));
    }
}
