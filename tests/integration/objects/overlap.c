/* Passes random views of one buffer, and compares the verdict with a count of each element's uses. */
#include "views.h"
#include <stdio.h>

enum { LENGTH = 400 };
static float buffer[LENGTH];
static unsigned long long seed = 1;

static ptrdiff_t below(ptrdiff_t limit) {
    seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (ptrdiff_t)(seed >> 33) % limit;
}

static int copy(ptrdiff_t rows, ptrdiff_t columns, const ptrdiff_t from[3], const ptrdiff_t to[3]) {
    return views_copy(buffer + from[0], rows, columns, from[1], from[2],
                      buffer + to[0], rows, columns, to[1], to[2], NULL);
}

int main(void) {
    int missed = 0, accepted = 0;
    for (int round = 0; round < 200000; round++) {
        ptrdiff_t rows = below(4), columns = below(4), views[2][3];
        for (int view = 0; view < 2; view++) {
            views[view][0] = 190 + below(20);
            views[view][1] = below(25) - 12;
            views[view][2] = below(7) - 3;
        }
        char reads[LENGTH] = {0}, writes[LENGTH] = {0}, overlaps = 0;
        for (ptrdiff_t at = 0; at < rows * columns; at++) {
            reads[views[0][0] + at / columns * views[0][1] + at % columns * views[0][2]] = 1;
            writes[views[1][0] + at / columns * views[1][1] + at % columns * views[1][2]]++;
        }
        for (int at = 0; at < LENGTH; at++) overlaps |= writes[at] && writes[at] + reads[at] > 1;
        int status = copy(rows, columns, views[0], views[1]);
        missed += overlaps && status == 0;
        accepted += status == 0 && rows > 1 && columns > 1;
    }
    printf("missed %d, accepted some %d\n", missed, accepted > 1000);
    const ptrdiff_t cases[][2][3] = {
        {{0, 8, 2}, {1, 8, 2}},     /* even and odd elements */
        {{0, 8, 1}, {4, 8, 1}},     /* the left and right halves of a matrix */
        {{27, -8, -1}, {4, 1, 8}},  /* the same, reversed and transposed */
        {{0, 0, 0}, {1, 4, 1}},     /* a broadcast, which is only read */
        {{0, 8, 1}, {3, 8, 1}},     /* blocks that share a column */
        {{0, 4, 1}, {100, 3, 1}},   /* rows that share an element */
    };
    for (int each = 0; each < 6; each++)
        puts(views_status_message(copy(4, 4, cases[each][0], cases[each][1])));
    return 0;
}
