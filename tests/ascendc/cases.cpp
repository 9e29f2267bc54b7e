// Each case runs kernels, and checks them against plain loops. The argument names the case.

#include "acl/acl.h"
#include "harness.h"

#define CASE(name) void name()

constexpr CMPMODE MODES[] = {CMPMODE::LT, CMPMODE::GT, CMPMODE::EQ,
                             CMPMODE::LE, CMPMODE::GE, CMPMODE::NE};
constexpr BinaryConfig SCALAR_FIRST = {0};

bool holds(long double a, CMPMODE mode, long double b)
{
    return mode == CMPMODE::LT ? a < b : mode == CMPMODE::GT ? a > b : mode == CMPMODE::EQ ? a == b
        : mode == CMPMODE::LE ? a <= b : mode == CMPMODE::GE ? a >= b : a != b;
}

template <typename T>
void compare_counts(int first_mode = 0, int step = 1)
{
    constexpr int N = 256 / sizeof(T), AT = 3;
    const auto mode = [=](int call) { return MODES[(first_mode + call * step) % 6]; };
    Array<T> x(N), y(N, 2);
    Array<uint8_t> out(6 * 32);
    launch([&] {
        const auto a = load(x), b = load(y);
        const auto bits = load(out);
        Compares(bits, a, T(1), mode(0), N);
        Compares(bits[32], T(1), a, mode(1), N);
        Compares(bits[64], a, b[AT], mode(2), N);
        Compares<BinaryDefaultType, BinaryDefaultType, true, SCALAR_FIRST>(bits[96], b[AT], a, mode(3), N);
        CompareScalar<T, uint8_t>(bits[128], a, 2, mode(4), N);
        Compare(bits[160], a, b, mode(5), N);
        store(out, bits);
    });
    EACH(i, N) {
        const long double left[] = {x[i], 1, x[i], y[AT], x[i], x[i]};
        const long double right[] = {1, x[i], y[AT], x[i], 2, y[i]};
        EACH(call, 6) CHECK(out.bit(256 * call + i) == holds(left[call], mode(call), right[call]));
    }
}

CASE(compares_with_a_count)
{
    compare_counts<int8_t>(0), compare_counts<uint8_t>(1), compare_counts<int16_t>(2);
    compare_counts<uint16_t>(3), compare_counts<half>(4), compare_counts<bfloat16_t>(5);
    compare_counts<int32_t>(1), compare_counts<uint32_t>(2), compare_counts<float>(3);
    compare_counts<int64_t>(4), compare_counts<uint64_t>(5), compare_counts<double>(2, 0);
}

template <typename T>
void compare_repeats()
{
    constexpr int E = 256 / sizeof(T), B = E / 8, REPEATS = 2, CALLS = 8;
    const uint64_t two[2] = {0x8000'0000'0000'f0f1, E > 64 ? 6u : 0}, four[4] = {two[0], two[1]};
    Array<T> x(3 * E), y(B, 2);
    Array<uint8_t> out(CALLS * 32);
    launch([&] {
        const auto a = load(x), b = load(y);
        const auto bits = load(out);
        using D = BinaryDefaultType;
        const UnaryRepeatParams strides = {1, 2, 8, 3};
        const uint64_t* pointer = two;
        Compares<D, D, false>(bits, a, T(0), CMPMODE::LT, MASK_PLACEHOLDER, REPEATS, strides);
        Compares(bits[32], a, b[1], CMPMODE::LT, 37, REPEATS, {1, 2, 8, 3});
        Compares<D, D, true, SCALAR_FIRST>(bits[64], b[1], a, CMPMODE::GT, two, REPEATS, strides);
        Compares(bits[96], T(0), a, CMPMODE::GT, four, REPEATS, strides);
        Compares(bits[128], a, T(0), CMPMODE::LT, pointer, REPEATS, strides);
        SetVectorMask<T>(37);
        Compares<D, D, false>(bits[160], a, T(0), CMPMODE::LT, MASK_PLACEHOLDER, REPEATS, strides);
        SetVectorMask<T>(two[1], two[0]);
        Compares<D, D, false>(bits[192], a, T(0), CMPMODE::LT, MASK_PLACEHOLDER_LIST, REPEATS, strides);
        ResetMask();
        Compares<D, D, false>(bits[224], a, T(0), CMPMODE::LT, MASK_PLACEHOLDER, REPEATS, strides);
        store(out, bits);
        SetVectorMask<T>(1);  // The next block must not see this.
    }, 2);
    EACH(r, REPEATS) EACH(e, E) EACH(call, CALLS) {
        const bool in_words = two[e / 64] >> e % 64 & 1;
        const bool active = call == 0 || call == 7 ? true : call == 1 || call == 5 ? e < 37 : in_words;
        const bool less = x[(3 * r + e / B * 2) * B + e % B] < (call == 1 || call == 2 ? y[1] : T(0));
        CHECK(out.bit(256 * call + r * E + e) == (active && less));
    }
}

CASE(compares_with_repeats) { compare_repeats<half>(), compare_repeats<int32_t>(); }

template <typename T, typename U>
void select_by_mask()
{
    constexpr int ROWS = 3, COUNT = 16, PITCH = 32, N = ROWS * COUNT;
    Array<T> x(N), first(N), second(N);
    Array<U> mask(ROWS * PITCH, 2), kept(ROWS * PITCH, 3);
    mask[5] = U(sizeof(U) > 1 ? 256 : 1);
    launch([&] {
        const auto a = load(x), result = local<T>(N);
        const auto m = load(mask);
        SelectWithBytesMaskShapeInfo info;
        info.firstAxis = ROWS, info.srcLastAxis = COUNT, info.maskLastAxis = PITCH;
        Select(result, a, T(35.5), m, local<uint8_t>(32), info);
        Select<T, U, false>(a, 35.5, a, m, local<uint8_t>(32), info);
        store(first, result), store(second, a), store(kept, m);
    });
    EACH(i, N) {
        const bool is_set = mask[i / COUNT * PITCH + i % COUNT];
        CHECK(first[i] == (is_set ? T(35.5) : x[i]) && second[i] == (is_set ? x[i] : T(35.5)));
    }
    EACH(i, mask.size) CHECK(kept[i] == mask[i]);
}

CASE(select_by_mask)
{
    select_by_mask<half, bool>(), select_by_mask<float, uint8_t>(), select_by_mask<half, int8_t>();
    select_by_mask<float, int16_t>(), select_by_mask<half, uint16_t>();
    select_by_mask<half, int32_t>(), select_by_mask<float, uint32_t>();
}

CASE(select_by_bits)
{
    constexpr int N = 152;
    Array<float> x(N), y(N, 2), out(4 * N);
    Array<uint16_t> bits(16, 3);
    launch([&] {
        const auto a = load(x), b = load(y), c = load(out);
        const auto m = load(bits);
        Select(c, m, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, N);
        Select(c[N], m, a, 9, SELMODE::VSEL_TENSOR_SCALAR_MODE, N);
        Select<float, uint16_t, SCALAR_FIRST>(c[2 * N], m, b[5], a, SELMODE::VSEL_TENSOR_SCALAR_MODE, N);
        Select(c[3 * N], m, a, b, SELMODE::VSEL_CMPMASK_SPR, N);
        store(out, c);
    });
    EACH(i, N) {
        CHECK(out[i] == (bits.bit(i) ? x[i] : y[i]) && out[N + i] == (bits.bit(i) ? x[i] : 9));
        CHECK(out[2 * N + i] == (bits.bit(i) ? y[5] : x[i]));
        CHECK(out[3 * N + i] == (bits.bit(i % 64) ? x[i] : y[i]));
    }
}

template <typename T>
void arithmetic_of()
{
    constexpr int N = 16, COUNT = 13, OPS = 11;
    Array<T> x(N), y(N, 2), out(OPS * N);
    launch([&] {
        const auto a = load(x), b = load(y), c = local<T>(OPS * N);
        Duplicate(c, 7, OPS * N);
        Add(c, a, b, COUNT), Sub(c[N], a, b, COUNT), Mul(c[2 * N], a, b, COUNT);
        Min(c[3 * N], a, b, COUNT), Max<T>(c[4 * N], a, b, COUNT);
        Adds(c[5 * N], a, T(2), COUNT), Muls(c[6 * N], a, b[3], COUNT), Subs(c[7 * N], 2, a, COUNT);
        Maxs(c[8 * N], a, 0, COUNT);
        if constexpr (std::is_integral_v<T>) {
            And(c[9 * N], a, b, COUNT), Or(c[10 * N], a, b, COUNT);
        }
        store(out, c);
    });
    EACH(i, N) {
        const int a = x[i], b = y[i], is_whole = std::is_integral_v<T>;
        const int expected[] = {a + b, a - b, a * b, a < b ? a : b, a > b ? a : b, a + 2, a * int(y[3]),
                                2 - a, a > 0 ? a : 0, is_whole ? a & b : 7, is_whole ? a | b : 7};
        EACH(op, OPS) CHECK(out[op * N + i] == (i < COUNT ? expected[op] : 7));
    }
}

CASE(arithmetic) { arithmetic_of<half>(), arithmetic_of<float>(), arithmetic_of<int16_t>(); }

CASE(casts_and_results_in_place)
{
    constexpr int N = 64;
    Array<float> x(N), wide(N);
    Array<half> narrow(N);
    Array<int32_t> whole(N);
    Array<uint8_t> bits(32);
    EACH(i, N) x[i] = (i - 30) * 1.0007f;
    launch([&] {
        const auto a = load(x), b = load(x), c = load(x);
        Cast(b.ReinterpretCast<int32_t>(), b, RoundMode::CAST_TRUNC, N);
        store(whole, b.ReinterpretCast<int32_t>());
        Cast(a.ReinterpretCast<half>(), a, RoundMode::CAST_RINT, N);
        store(narrow, a.ReinterpretCast<half>());
        Cast(a, a.ReinterpretCast<half>(), RoundMode::CAST_NONE, N);
        store(wide, a);
        Compares(c.ReinterpretCast<uint8_t>(), c, 1.5f, CMPMODE::GT, N);
        store(bits, c.ReinterpretCast<uint8_t>());
    });
    EACH(i, N) {
        CHECK(whole[i] == int(x[i]) && narrow[i] == half(x[i]) && wide[i] == narrow[i]);
        CHECK(bits.bit(i) == (x[i] > 1.5f));
    }
}

// The lane's rounding is checked against exact fractions elsewhere, so it is a reference here.
CASE(sixteen_bit_scalars_round_as_the_lane_does)
{
    constexpr int N = 512;
    Array<float> x(N);
    Array<half> h(N);
    Array<bfloat16_t> b(N);
    EACH(i, N) x[i] = ldexpf((i % 2 ? -1 : 1) * (1 + (i * 37 % 24) / (i % 3 ? 2048.f : 256.f)), i / 11 - 28);
    x[0] = 65519, x[1] = 65520, x[2] = -INFINITY, x[3] = FLT_MAX, x[4] = -0.0f, x[5] = 1e-40f;
    launch([&] {
        const auto a = load(x);
        const auto halves = local<half>(N);
        const auto brains = local<bfloat16_t>(N);
        Cast(halves, a, RoundMode::CAST_NONE, N), Cast(brains, a, RoundMode::CAST_RINT, N);
        store(h, halves), store(b, brains);
    });
    using veclane::to_bits;
    EACH(i, N) CHECK(to_bits(h[i]) == to_bits(half(x[i])) && to_bits(b[i]) == to_bits(bfloat16_t(x[i])));
    EACH(i, N) CHECK(to_bits(half(float(h[i]))) == to_bits(h[i]));
    static_assert(std::is_same_v<decltype(half(1) * half(2)), half>);
}

CASE(copies_with_gaps)
{
    Array<int32_t> x(96), in(64, 2), before(64, 2), out(64, 3), old(64, 3), moved(64, 2), cut(16, 2);
    launch([&] {
        const auto a = load(x), b = load(in), c = load(moved);
        DataCopy(b, x.global()[1], {2, 2, 3, 1});
        DataCopy(out.global()[1], a, DataCopyParams(2, 2, 3, 1));
        DataCopy(c, a[8], {2, 2, 3, 1});
        store(in, b), store(moved, c);
        DataCopy(cut.global(), a, 15);
    });
    EACH(i, 63) {
        const int from = i / 24 * 40 + i % 24;
        const bool is_copied = i < 48 && i % 24 < 16;
        CHECK(in[i] == (is_copied ? x[from + 1] : before[i]));
        CHECK(out[i + 1] == (is_copied ? x[from] : old[i + 1]));
        CHECK(moved[i] == (is_copied ? x[from + 8] : before[i]));
    }
    EACH(i, 16) CHECK(cut[i] == (i < 8 ? x[i] : before[i]));
}

CASE(copies_with_padding)
{
    Array<int16_t> x(40), both(48), right(32), bare(32), filled(16), compact(16);
    Array<int16_t> out(40, 2), old(40, 2);
    EACH(i, 40) x[i] = 100 + i;
    launch([&] {
        const auto a = local<int16_t>(48);
        Duplicate(a, -1, 48);
        DataCopyPad(a, x.global(), DataCopyExtParams{2, 10, 4, 1, 0}, {true, 2, 1, 7});
        store(both, a);
        DataCopyPad(a, x.global(), DataCopyParams{2, 10, 4, 0}, DataCopyPadParams{});
        store(bare, a);
        DataCopyPad(out.global()[1], a, {2, 10, 0, 6, 0});
        DataCopyPad(a, x.global(), DataCopyExtParams{1, 10, 0, 0, 0}, {true, 0, 0, 6});
        store(filled, a);
        SetPadValue<int16_t>(8);
        DataCopyPad(a, x.global()[7], DataCopyExtParams{2, 10, -24, 0, 0}, {false, 0, 1, 7});
        store(right, a);
        DataCopyPad<int16_t, PaddingMode::Compact>(a, x.global(), {2, 10, 4, 0, 0}, {true, 0, 0, 9});
        store(compact, a);
        DataCopyPad<int16_t, PaddingMode::Compact>(out.global()[20], a, {2, 10, 0, 6, 0});
    });
    EACH(i, 48) CHECK(both[i] == (i / 16 == 1 ? -1 : i % 16 < 2 || i % 16 > 6 ? 7 : 98 + i / 32 * 7 + i % 16));
    EACH(i, 32) CHECK(right[i] == (i % 16 < 5 ? 107 - i / 16 * 7 + i % 16 : 8));
    EACH(i, 32) CHECK(bare[i] == 100 + i / 16 * 7 + (i % 16 < 5 ? i % 16 : 0));
    EACH(i, 16) CHECK(filled[i] == (i < 5 ? 100 + i : 6));
    EACH(i, 16) CHECK(compact[i] == (i < 10 ? 100 + i / 5 * 7 + i % 5 : 9));
    EACH(i, 40) {
        const int at = i < 20 ? i - 1 : i - 20;
        CHECK(out[i] == (at >= 0 && at < 16 && at % 8 < 5 ? 100 + at / 8 * 7 + at % 8 : old[i]));
    }
}

CASE(atomic_copies)
{
    Array<float> x(16), sum(16, 2), most(16, 2), old(16, 2), plain(16, 2);
    launch([&] {
        const auto a = load(x);
        store(plain, a);
        SetAtomicMax<float>();
        DataCopyPad(most.global(), a, {2, 12, 0, 20, 0});
        SetAtomicAdd<float>();
        store(sum, a);
    }, 3);
    EACH(i, 16) CHECK(plain[i] == x[i] && sum[i] == old[i] + 3 * x[i]);
    EACH(i, 16) CHECK(most[i] == (i % 8 < 3 ? fmaxf(x[i], old[i]) : old[i]));
}

CASE(single_elements)
{
    Array<int8_t> x(64), out(64, 2), old(64);
    launch([&] {
        const auto a = load(x);
        a.SetValue(0, 50), a.SetValue(31, 51), a[30].SetValue(3, a.GetValue(31) + 1);
        store(out, a);
        x.global().SetValue(9, out.global().GetValue(33) + 1);
    });
    EACH(i, 64) CHECK(out[i] == (i == 0 ? 50 : i == 31 ? 51 : i == 33 ? 52 : old[i]));
    EACH(i, 64) CHECK(x[i] == (i == 9 ? 53 : old[i]));
}

struct Tiling {
    uint32_t a, b;
    uint64_t c;
};

CASE(pointers)
{
    Array<int32_t> x(8), y(8);
    Array<half> h(16);
    Array<uint64_t> tiling(2);
    *(Tiling*)tiling.data = {1, 2, 3};
    EACH(i, 8) x[i] = 0;
    launch([&] {
        GET_TILING_DATA_WITH_STRUCT(Tiling, t, tiling.data);
        const auto a = local<int32_t>(8);
        const auto halves = local<half>(16);
        Duplicate(a, 5, 8), Duplicate(halves, 1.5, 16);
        store(x, a);
        int32_t* const p = x.data;
        p[0] = 0;  // What the program's own copy holds already.
        p[1] += t.a;
        p[2] = p[1] * t.b;
        a(3) = p[2] + t.c;
        h.data[1] = halves.GetValue(0);
        store(y, a);
        memcpy(p + 4, a.GetPhyAddr(2), 8);
    });
    const int expected[] = {0, 6, 12, 5, 5, 15, 5, 5};
    EACH(i, 8) CHECK(x[i] == expected[i] && y[i] == (i == 3 ? 15 : 5));
    CHECK(h[1] == 1.5f);
}

CASE(a_store_long_after_its_load)
{
    Array<int32_t> x(1), y(64);
    EACH(i, 64) y[i] = i;
    x[0] = 7;
    launch([p = x.data, q = y.data] {
#define FOUR(n) q[n] + q[n + 1] + q[n + 2] + q[n + 3]
#define SIXTEEN(n) FOUR(n) + FOUR(n + 4) + FOUR(n + 8) + FOUR(n + 12)
        int32_t* total = p;
        *total = *total + SIXTEEN(0) + SIXTEEN(16) + SIXTEEN(32) + SIXTEEN(48);
    });
    CHECK(x[0] == 7 + 63 * 32);
}

// test_cases.py counts its scalar loads.
CASE(follow_links)
{
    Array<int32_t> links(8);
    EACH(i, 8) links[i] = (i + 3) % 8;
    launch([&] {
        int at = 0;
        EACH(step, 2) at = links.global().GetValue(at);
        EACH(step, 3) at = links.data[at];
        links.global().SetValue(0, at);
    });
    CHECK(links[0] == 7);
}

template <typename T, int COUNT>
__global__ __vector__ void add_block_index(__gm__ T* x, T step)
{
    GlobalTensor<T> gm;
    gm.SetGlobalBuffer(x + GetBlockIdx() * COUNT);
    LocalMemAllocator<Hardware::UB> allocator;
    const LocalTensor<T> a = allocator.Alloc<T, COUNT>();
    DataCopy(a, gm, COUNT);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0), WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    Adds(a, a, step * GetBlockIdx() + GetBlockNum(), COUNT);
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm, a, COUNT);
}

CASE(the_runtimes_launch)
{
    int32_t host[24] = {}, *device;
    aclrtStream stream;
    aclrtCreateStream(&stream);
    aclrtMalloc((void**)&device, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, sizeof host, host, sizeof host, ACL_MEMCPY_HOST_TO_DEVICE);
    EACH(time, 2) add_block_index<int32_t, 8><<<3, nullptr, stream>>>(device, 10);
    aclrtMemcpy(host, sizeof host, device, sizeof host, ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(device);
    EACH(i, 24) CHECK(host[i] == 2 * (i / 8 * 10 + 3));
}

int main(int, char** arguments)
{
#define RUN(name) if (!strcmp(arguments[1], #name)) return name(), 0;
    RUN(compares_with_a_count) RUN(compares_with_repeats) RUN(select_by_mask) RUN(select_by_bits)
    RUN(arithmetic) RUN(casts_and_results_in_place) RUN(sixteen_bit_scalars_round_as_the_lane_does)
    RUN(copies_with_gaps) RUN(copies_with_padding) RUN(atomic_copies) RUN(single_elements)
    RUN(pointers) RUN(a_store_long_after_its_load) RUN(follow_links) RUN(the_runtimes_launch)
    make_error(atoi(arguments[1]));
    return 3;
}
