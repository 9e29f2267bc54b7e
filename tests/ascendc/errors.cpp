// Each of these lines is an error. It has the exception's type, and a part of its message.

#include "harness.h"

#define Unsupported(message, ...) if (line == __LINE__) { __VA_ARGS__; }
#define OutOfBounds Unsupported
#define ProgramError Unsupported

using D = BinaryDefaultType;
constexpr CMPMODE LT = CMPMODE::LT;
constexpr BinaryConfig SCALAR_FIRST = {0}, NEITHER = {2};

void compares_errors(int line, LocalTensor<uint8_t> bits, LocalTensor<float> f, LocalTensor<half> h)
{
    const UnaryRepeatParams dense;
    const uint64_t zeros[2] = {}, high[2] = {1, 1}, third[4] = {1, 0, 1}, odd[3] = {1};
    int index = 1;
    Unsupported("multiple of 256 bytes", Compares(bits, f, 1.0f, LT, 65))
    Unsupported("multiple of 256 bytes", Compare(bits, h, h, LT, 64))
    Unsupported("must not be negative", Compares(bits, f, 1.0f, LT, -64))
    Unsupported("dst starts 8 bytes past", Compares(bits[8], f, 1.0f, LT, 64))
    Unsupported("src1 starts 4 bytes past", Compares(bits, 1.0f, f[1], LT, 64))
    Unsupported("dst has type half, but it must be uint8_t", Compares(h, f, 1.0f, LT, 64))
    Unsupported("src0 has type bool", Compares(bits, local<bool>(256), true, LT, 256))
    Unsupported("src0 has type half and src1 has type float", Compares(bits, h, 1.0f, LT, 128))
    Unsupported("same type", Compares(bits, f, h[0], LT, 64))
    Unsupported("double supports only CMPMODE::EQ", Compares(bits, local<double>(32), 1.0, LT, 32))
    Unsupported("both scalars", Compares(bits, 1.0f, 2.0f, LT, 64))
    Unsupported("scalarTensorIndex is 2", Compares<D, D, true, NEITHER>(bits, f, f[0], LT, 64))
    Unsupported("compile-time constant", Compares(bits, f, f[index], LT, 64))
    Unsupported("compile-time constant", Compares<D, D, true, SCALAR_FIRST>(bits, f[index + 1], f, LT, 64, 1, dense))
    Unsupported("dst overlaps src0", Compares(f.ReinterpretCast<uint8_t>(), f, f[70], LT, 64))
    Unsupported("dst overlaps src1", Compares(bits, f, bits.ReinterpretCast<float>()[1], LT, 64))
    Unsupported("only the form with a count", Compares(bits, local<int8_t>(256), int8_t(1), LT, 1, 1, dense))
    Unsupported("only the form with a count", Compares(bits, local<int64_t>(32), int64_t(1), LT, high, 1, dense))
    Unsupported("for float it must be 1 to 64", Compares(bits, f, 1.0f, LT, 65, 1, dense))
    Unsupported("for half it must be 1 to 128", Compares(bits, h, half(1), LT, 0, 1, dense))
    Unsupported("every word of mask is 0", Compares(bits, h, half(1), LT, zeros, 1, dense))
    Unsupported("mask[1] must be 0", Compares(bits, f, 1.0f, LT, high, 1, dense))
    Unsupported("mask[2] must be 0", Compares(bits, h, half(1), LT, third, 1, dense))
    Unsupported("must be 2 or 4", Compares(bits, f, 1.0f, LT, odd, 1, dense))
    Unsupported("repeatTime is 256", Compares(bits, f, 1.0f, LT, 64, 256, dense))
    Unsupported("MASK_PLACEHOLDER", Compares<D, D, false>(bits, f, 1.0f, LT, 64, 1, dense))
    Unsupported("MaskMode::COUNTER", SetVectorMask<float, MaskMode::COUNTER>(64))
    OutOfBounds("element 191 is outside src0, which has 128", Compares(bits, f, 1.0f, LT, 192))
    OutOfBounds("element 128 is outside src0", Compares(bits, f, 1.0f, LT, 1, 3, dense))
    OutOfBounds("outside dst", Compares(bits, f, 1.0f, LT, 64, 5, {1, 1, 8, 0}))
    OutOfBounds("outside src1", Compares(bits, f, f[128], LT, 64))
}

void select_errors(int line, LocalTensor<uint8_t> bits, LocalTensor<float> f, LocalTensor<half> h)
{
    const auto mask = local<uint8_t>(64);
    const auto ints = local<int32_t>(64);
    Unsupported("must be one of half, float", Select(ints, ints, 1, mask, bits, {1, 32, 32}))
    Unsupported("mask has type half", Select(f, f, 1, h, bits, {1, 32, 32}))
    Unsupported("mask has type int64_t", Select(f, f, 1, local<int64_t>(32), bits, {1, 32, 32}))
    Unsupported("at least srcLastAxis", Select(f, f, 1, mask, bits, {1, 64, 32}))
    Unsupported("multiple of 16 elements", Select(f, f, 1, ints, bits, {1, 8, 8}))
    Unsupported("maskLastAxis is 16, which is 16 bytes", Select(f, f, 1, mask, bits, {1, 16, 16}))
    Unsupported("srcLastAxis is 8, which is 16 bytes", Select(h, 1, h, mask, bits, {1, 8, 32}))
    Unsupported("info is empty", Select(f, f, 1, mask, bits, {}))
    Unsupported("mask starts 1 bytes past", Select(f, f, 1, mask[1], bits, {1, 32, 32}))
    Unsupported("overlaps src0 in part", Select(f, f[8], 1, mask, bits, {1, 32, 32}))
    Unsupported("overlaps mask", Select(f, f, 1, f.ReinterpretCast<int32_t>(), bits, {1, 32, 32}))
    OutOfBounds("outside mask", Select(f, f, 1, mask, bits, {3, 32, 32}))
    Unsupported("VSEL_TENSOR_SCALAR_MODE", Select(f, bits, f, 1, SELMODE::VSEL_TENSOR_TENSOR_MODE, 8))
}

void missing_ops(int line, LocalTensor<uint8_t> bits, LocalTensor<float> f, LocalTensor<half> h)
{
    Unsupported("Exp: veclane does not support", Exp(f, f, 8))
    Unsupported("Div: veclane does not support", AscendC::Div<float, false>(f, f, f, 64, 1, {1, 1, 1, 8, 8, 8}))
    Unsupported("Add: veclane supports only the form with a count", Add(f, f, f, 64, 1, {1, 1, 1, 8, 8, 8}))
    Unsupported("no CAST_FLOOR from float to half", Cast(h, f, RoundMode::CAST_FLOOR, 8))
    Unsupported("no CAST_RINT from float to int32_t", Cast(local<int32_t>(8), f, RoundMode::CAST_RINT, 8))
    Unsupported("no CAST_RINT from float to float", Cast(f, f, RoundMode::CAST_RINT, 8))
    Unsupported("Mul: dst has type int64_t", auto t = local<int64_t>(4); Mul(t, t, t, 4))
    Unsupported("a type that the lane lacks", Duplicate(local<long double>(2), local<long double>(2), 2))
    Unsupported("VECIN, VECCALC or VECOUT", TBuf<TPosition::A1> b; GetTPipePtr()->InitBuffer(b, 32))
    Unsupported("raise ub_bytes", LocalTensor<float>(TPosition::VECIN, 0, 1 << 16))
}

void memory_errors(int line, const Array<float>& array, LocalTensor<float> f)
{
    GlobalTensor<float> gm = array.global(), other;
    TQue<TPosition::VECIN, 1> queue;
    GetTPipePtr()->InitBuffer(queue, 1, 32);
    float on_stack[8];
    OutOfBounds("element 64 is outside src, to which SetGlobalBuffer gave 64", DataCopy(f, gm[1], 64))
    OutOfBounds("element -1 is outside dst", DataCopy(gm[-1], f, 8))
    OutOfBounds("outside dst", DataCopyPad(gm, f, {2, 4, 0, 252, 0}))
    OutOfBounds("element 135 is outside dst", DataCopy(f[72], gm, 64))
    OutOfBounds("byte 259 of an allocation of 256", other.SetGlobalBuffer(array.data + 57); DataCopy(f, other, 8))
    OutOfBounds("byte -4 of an allocation", other.SetGlobalBuffer(array.data - 1, 8); DataCopy(f, other, 8))
    OutOfBounds("must come from GmAlloc", other.SetGlobalBuffer(on_stack); DataCopy(f, other, 8))
    OutOfBounds("element 64 is outside the tensor", gm.GetValue(64))
    OutOfBounds("element 128 is outside the tensor", f.SetValue(128, 1))
    OutOfBounds("element -1 is outside the tensor", f[-1])
    OutOfBounds("the pointer reaches byte 259", array.data[64] = 1)
    Unsupported("bytes of padding", DataCopyPad(f, gm, DataCopyExtParams{1, 4, 0, 0, 0}, {true, 9, 0, 0}))
    Unsupported("multiples of 4 bytes", DataCopyPad(gm, f, {1, 6, 0, 0, 0}))
    ProgramError("call SetGlobalBuffer", DataCopy(f, other, 8))
    ProgramError("dst has no buffer", DataCopy(LocalTensor<float>(), gm, 8))
    ProgramError("the queue is empty", queue.DeQue<float>())
    ProgramError("call FreeTensor first", queue.AllocTensor<float>(); queue.AllocTensor<float>())
    ProgramError("not from this queue", queue.EnQue(f))
    ProgramError("the assertion failed", CHECK(line == 0))
    ProgramError("Segmentation fault", *(volatile int*)nullptr = 1)
    ProgramError("Aborted", abort())
}

void make_error(int line)
{
    Array<float> array(64);
    ProgramError("only in a kernel", array.global().GetValue(0))
    ProgramError("freed twice", GmFree(array.data + 1))
    Unsupported("blockDim is 0", ICPU_RUN_KF(rand, 0))
    OutOfBounds("argument 2 is not in GM", ICPU_RUN_KF([](auto...) {}, 1, array.data, &line, nullptr))
    Unsupported("did not compile", ICPU_RUN_KF(snprintf, 1, (char*)array.data, 9, "%d", line))
    Unsupported("the limit is", GmAlloc(size_t(1) << 40))
    launch([&] {
        const auto bits = local<uint8_t>(32);
        const auto f = local<float>(128);
        const auto h = local<half>(128);
        compares_errors(line, bits, f, h), select_errors(line, bits, f, h);
        missing_ops(line, bits, f, h), memory_errors(line, array, f);
    });
}
