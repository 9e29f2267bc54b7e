/* Runs each exported kernel on the lane and as a plain C loop, and compares the two. */

#include "board.h"
#include "gather_kernel.h"
#include "lookup_kernel.h"
#include "scatter_add_kernel.h"
#include "veclane.h"

enum {
    WORD_BYTES = sizeof(uint32_t),
    TABLE_WORDS = GATHER_KERNEL_BYTES_TABLE / WORD_BYTES,
    GATHERED = GATHER_KERNEL_BYTES_IDS / WORD_BYTES,
    LOOKED_UP = LOOKUP_KERNEL_BYTES_IDS / WORD_BYTES,
    FEATURES = LOOKUP_KERNEL_BYTES_OUT / LOOKUP_KERNEL_BYTES_IDS,
    ROWS = LOOKUP_KERNEL_BYTES_TABLE / (FEATURES * WORD_BYTES),
    BINS = SCATTER_ADD_KERNEL_BYTES_BINS / WORD_BYTES,
    UPDATES = SCATTER_ADD_KERNEL_BYTES_IDS / WORD_BYTES,
};

/* The lane is fastest on arrays that start a bus word, and share no page. */
#define ARRAY(name, words) static uint32_t name[words] IN_DRAM(4096)
#define BUFFER(name, KERNEL) \
    static uint8_t name[KERNEL##_BUFFER_BYTES] IN_DRAM(KERNEL##_BUFFER_ALIGNMENT)

static void make_indices(uint32_t *random_words, uint32_t count, uint32_t bound)
{
    for (uint32_t n = 0; n < count; n++)
        random_words[n] %= bound;
}

static void report(const char *before, uint32_t number)
{
    print(before);
    print_number(number);
}

struct task {
    const char *title;
    const struct veclane_kernel *kernel;
    void *buffer;
    const uint32_t *result, *expected;
    uint32_t result_words, elements;
};

/* The lane's time includes all that the processor does for it. Returns whether the two agree. */
static int compare(
    const struct task *task, const uint64_t *addresses, struct veclane_job *job, uint32_t in_c)
{
    uint32_t start, preparing, on_lane, wrong = 0;
    enum veclane_outcome outcome;

    lane.write(lane.device, VECLANE_REG_CONTROL, VECLANE_CONTROL_CLEAR_COUNTERS);
    start = cycles();
    veclane_prepare(job, &lane, task->kernel, addresses, task->buffer, gm_address(task->buffer));
    preparing = cycles() - start;
    flush_caches();
    outcome = run_job(job, 0);
    on_lane = cycles() - start;

    for (uint32_t n = 0; n < task->result_words; n++)
        wrong += task->result[n] != task->expected[n];
    print(task->title);
    report(": elements ", task->elements);
    report(", cycles in C ", in_c);
    report(", with the lane ", on_lane);
    report(" (preparing ", preparing);
    report(", lane busy ", lane_register(VECLANE_REG_COUNT_CYCLES));
    report("), wrong words ", wrong);
    if (outcome != VECLANE_JOB_OK)
        report(outcome < 0 ? ", outcome -" : ", outcome ", outcome < 0 ? -outcome : outcome);
    print("\n");
    return outcome == VECLANE_JOB_OK && !wrong;
}

static int look_up(void)
{
    ARRAY(table, ROWS * FEATURES);
    ARRAY(ids, LOOKED_UP);
    ARRAY(out, LOOKED_UP * FEATURES);
    ARRAY(expected, LOOKED_UP * FEATURES);
    BUFFER(buffer, LOOKUP_KERNEL);
    static const struct task task = {
        "lookup", &lookup_kernel, buffer, out, expected, LOOKED_UP * FEATURES, LOOKED_UP * FEATURES};
    const uint64_t addresses[LOOKUP_KERNEL_TENSORS] = {
        [LOOKUP_KERNEL_TENSOR_TABLE] = gm_address(table),
        [LOOKUP_KERNEL_TENSOR_IDS] = gm_address(ids),
        [LOOKUP_KERNEL_TENSOR_OUT] = gm_address(out),
    };
    struct veclane_job job;
    uint32_t start;

    make_indices(ids, LOOKED_UP, ROWS);
    start = cycles();
    for (uint32_t n = 0; n < LOOKED_UP; n++) {
        const uint32_t *row = table + ids[n] * FEATURES;

        for (uint32_t feature = 0; feature < FEATURES; feature++)
            expected[n * FEATURES + feature] = row[feature];
    }
    return compare(&task, addresses, &job, cycles() - start);
}

static int scatter_add(void)
{
    ARRAY(bins, BINS);
    ARRAY(ids, UPDATES);
    ARRAY(values, UPDATES);
    ARRAY(expected, BINS);
    BUFFER(buffer, SCATTER_ADD_KERNEL);
    static const struct task task = {
        "scatter_add", &scatter_add_kernel, buffer, bins, expected, BINS, UPDATES};
    const uint64_t addresses[SCATTER_ADD_KERNEL_TENSORS] = {
        [SCATTER_ADD_KERNEL_TENSOR_BINS] = gm_address(bins),
        [SCATTER_ADD_KERNEL_TENSOR_IDS] = gm_address(ids),
        [SCATTER_ADD_KERNEL_TENSOR_VALUES] = gm_address(values),
    };
    struct veclane_job job;
    uint32_t start;

    make_indices(ids, UPDATES, BINS);
    for (uint32_t n = 0; n < BINS; n++)
        expected[n] = bins[n];
    start = cycles();
    for (uint32_t n = 0; n < UPDATES; n++)
        expected[ids[n]] += values[n];
    return compare(&task, addresses, &job, cycles() - start);
}

static int expect(const char *title, enum veclane_outcome found, enum veclane_outcome expected)
{
    print(title);
    print(found == expected ? ": as expected\n" : ": wrong outcome\n");
    return found == expected;
}

static int gather(void)
{
    ARRAY(table, TABLE_WORDS);
    ARRAY(ids, GATHERED);
    ARRAY(out, GATHERED);
    ARRAY(expected, GATHERED);
    BUFFER(buffer, GATHER_KERNEL);
    static const struct task task = {
        "gather", &gather_kernel, buffer, out, expected, GATHERED, GATHERED};
    const uint64_t addresses[GATHER_KERNEL_TENSORS] = {
        [GATHER_KERNEL_TENSOR_TABLE] = gm_address(table),
        [GATHER_KERNEL_TENSOR_IDS] = gm_address(ids),
        [GATHER_KERNEL_TENSOR_OUT] = gm_address(out),
    };
    struct veclane_job job;
    uint32_t start;
    int passes;

    make_indices(ids, GATHERED, TABLE_WORDS);
    start = cycles();
    for (uint32_t n = 0; n < GATHERED; n++)
        expected[n] = table[ids[n]];
    passes = compare(&task, addresses, &job, cycles() - start);

    /* The same job again, with no more preparation. */
    passes &= expect("an abort", run_job(&job, 1), VECLANE_JOB_ABORTED);
    ids[7] = TABLE_WORDS;
    flush_caches();
    return passes & expect("a bad index", run_job(&job, 0), VECLANE_JOB_INDEX_RANGE);
}

void firmware(void)
{
    int passes = gather();

    passes &= look_up();
    passes &= scatter_add();
    print(passes ? "PASS\n" : "FAIL\n");
}
