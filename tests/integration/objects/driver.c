/* Calls kernels.mlir, compiled twice as `fast` and `plain`. It reads arguments from files and writes
 * results to files, and asserts what needs no oracle. The linker sends malloc and free through it. */
#include "fast.h"
#include "plain.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 131, WIDTH = 150, PICKS = 1 << 20, SINGLES = 1 << 18, THREADS = 3 };

static atomic_int live, granted = 1 << 30, loops;
void *__real_malloc(size_t);
void __real_free(void *);

void *__wrap_malloc(size_t bytes) {
    void *memory = granted-- > 0 ? __real_malloc(bytes) : NULL;
    live += memory != NULL;
    return memory;
}

void __wrap_free(void *memory) {
    live -= memory != NULL;
    __real_free(memory);
}

struct task {
    void (*run)(void *, size_t);
    void *data;
    size_t i;
    pthread_t thread;
};

static void *start(void *pointer) {
    struct task *task = pointer;
    task->run(task->data, task->i);
    return NULL;
}

static void parallel_for(void *pool, size_t count, void (*run)(void *, size_t), void *data) {
    struct task tasks[THREADS];
    assert(count <= THREADS);
    ++*(atomic_int *)pool;
    for (size_t i = 0; i < count; i++) {
        tasks[i] = (struct task){.run = run, .data = data, .i = i};
        assert(!pthread_create(&tasks[i].thread, NULL, start, &tasks[i]));
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(tasks[i].thread, NULL);
}

static const opsmith_threads threads = {parallel_for, &loops, THREADS};
static float x[ROWS * WIDTH], w[WIDTH * WIDTH], singles[SINGLES];
static size_t at[PICKS];

static void load(const char *name, void *data, size_t bytes) {
    FILE *file = fopen(name, "rb");
    assert(file && fread(data, 1, bytes, file) == bytes && !fclose(file));
}

static void save(const char *name, const void *data, size_t bytes) {
    FILE *file = fopen(name, "wb");
    assert(file && fwrite(data, 1, bytes, file) == bytes && !fclose(file));
}

static int layers(float **y, const opsmith_threads *threads) {
    size_t sizes[2] = {0};
    int status = fast_layers(x, ROWS, WIDTH, w, WIDTH, WIDTH, y, sizes, threads);
    assert(status ? !*y : sizes[0] == ROWS && sizes[1] == WIDTH);
    return status;
}

/* Even callers fail while odd ones run, and neither may notice the other. */
static void call_beside_others(void *expected, size_t i) {
    for (int round = 0; round < 3; round++) {
        float *y;
        size_t size;
        assert(i % 2 || fast_pick(x, 7, at, PICKS, &y, &size, &threads));
        assert(!layers(&y, &threads) && !memcmp(y, expected, sizeof x));
        free(y);
    }
}

static void products(void) {
    float *y, *other;
    size_t sizes[2];
    assert(!plain_layers(x, ROWS, WIDTH, w, WIDTH, WIDTH, &y, sizes, &threads) && loops == 0);
    save("plain", y, sizeof x);
    free(y);
    assert(!fast_layers(x, 2, 2, w, 2, 2, &y, sizes, &threads) && loops == 0);
    free(y);
    assert(!fast_layers(NULL, 0, 2, w, 2, 2, &y, sizes, NULL) && sizes[0] == 0 && sizes[1] == 2);
    free(y);

    assert(!layers(&y, NULL));
    save("fast", y, sizeof x);
    assert(!layers(&other, &threads) && loops > 0 && !memcmp(y, other, sizeof x));
    free(other);
    parallel_for(&loops, THREADS, call_beside_others, y);
    free(y);
}

static void report(int status) {
    assert(status != 0 && live == 0);
    puts(fast_status_message(status));
}

static void failures(void) {
    float *y = x;
    size_t sizes[2];
    report(fast_pick(x, 7, at, PICKS, &y, sizes, &threads));
    assert(!y);
    report(fast_layers(x, 2, 3, w, 4, 2, &y, sizes, NULL));
    report(fast_layers(x, 2, 2, NULL, 2, 2, &y, sizes, NULL));
    report(fast_layers(x, -1, 0, w, 0, 2, &y, sizes, NULL));
    report(fast_layers(x, 2, 2, w, 2, 2, &y, NULL, NULL));
    report(fast_constants(NULL, NULL, NULL));
    report(-1);

    /* A result is cleared also if an earlier one is refused. */
    uint16_t *brain = (uint16_t *)x;
    y = x;
    assert(fast_halves(x, 1, NULL, sizes, &brain, sizes, &y, sizes, NULL) && !brain && !y);

    /* Each allocation in turn is refused. */
    int allowed = granted = 0, status;
    while ((status = layers(&y, &threads))) {
        assert(live == 0 && strstr(fast_status_message(status), "not enough memory"));
        granted = ++allowed;
    }
    assert(allowed > 1);
    granted = 1 << 30;
    free(y);
}

static void halves(void) {
    uint16_t *half, *brain;
    float *back;
    size_t sizes[3];
    assert(!fast_halves(singles, SINGLES, &half, sizes, &brain, sizes + 1, &back, sizes + 2, NULL));
    assert(sizes[0] == SINGLES && sizes[1] == SINGLES && sizes[2] == SINGLES);
    save("half", half, 2 * SINGLES);
    save("brain", brain, 2 * SINGLES);
    save("back", back, 4 * SINGLES);
    free(half), free(brain), free(back);
}

static void parameters(void) {
    bool a;
    int8_t b, l;
    int16_t c;
    int32_t d, pair[2], cells[] = {1, 2, 3, 4, 5, 6};
    int64_t e;
    size_t f;
    uint16_t g, h;
    float i, k[2], complex[] = {1.5f, -2};
    double j;
    assert(!fast_echo(true, -2, -300, -70000, -(1ll << 40), 5, 0xbc01, 0xbf81, 0.25f, 0.1, complex, -7,
                      &a, &b, &c, &d, &e, &f, &g, &h, &i, &j, k, &l, NULL));
    assert(a && b == -2 && c == -300 && d == -70000 && e == -(1ll << 40) && f == 5 && l == -7);
    assert(g == 0xbc01 && h == 0xbf81 && i == 0.25f && j == 0.1 && k[0] == 1.5f && k[1] == -2);

    assert(!fast_square(cells + 2, 2, -1, NULL));
    assert(!memcmp(cells, (int32_t[]){1, 4, 9, 4, 25, 36}, sizeof cells));
    assert(!fast_constants(pair, NULL, NULL) && pair[0] == 7 && pair[1] == -9);
}

int main(void) {
    load("x", x, sizeof x);
    load("w", w, sizeof w);
    load("singles", singles, sizeof singles);
    at[PICKS - 5] = 7;
    products();
    failures();
    halves();
    parameters();
    assert(live == 0);
}
