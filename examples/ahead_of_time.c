/* The program that ahead_of_time.rs links its object into. */
#include "points.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const float points[] = {0, 0, 3, 4, 1, 1};
    float *distances;
    size_t sizes[2];
    int status = points_pairs(points, 3, &distances, sizes, NULL);
    if (status != 0) {
        fprintf(stderr, "%s\n", points_status_message(status));
        return 1;
    }
    for (size_t i = 0; i < sizes[0] * sizes[1]; i++)
        printf("%g%c", distances[i], (i + 1) % sizes[1] ? ' ' : '\n');
    free(distances);
    return 0;
}
