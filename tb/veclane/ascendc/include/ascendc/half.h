// The 16-bit floats, as scalars. Arithmetic on two of one type rounds to that type.
#pragma once

#include <stdint.h>

#include <type_traits>

namespace veclane {

template <int MANTISSA>
class Float16 {
public:
    Float16() = default;

    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, long double>>>
    constexpr Float16(T value) : bits_(nearest(value)) {}

    constexpr operator float() const
    {
        const int magnitude = bits_ & ~SIGN;
        const int exponent = magnitude >> MANTISSA ? magnitude >> MANTISSA : 1;
        const int significand = magnitude - ((exponent - 1) << MANTISSA);
        const float value = magnitude > INFINITE ? __builtin_nanf("")
            : magnitude == INFINITE              ? __builtin_inff()
            : __builtin_ldexpf(significand, exponent - BIAS - MANTISSA);
        return bits_ & SIGN ? -value : value;
    }

    constexpr Float16 operator-() const
    {
        Float16 negated = *this;
        negated.bits_ ^= SIGN;
        return negated;
    }

    constexpr Float16& operator+=(Float16 other) { return *this = *this + other; }
    constexpr Float16& operator-=(Float16 other) { return *this = *this - other; }
    constexpr Float16& operator*=(Float16 other) { return *this = *this * other; }
    constexpr Float16& operator/=(Float16 other) { return *this = *this / other; }

private:
    static constexpr int SIGN = 0x8000, INFINITE = SIGN - (1 << MANTISSA);
    static constexpr int BIAS = INFINITE >> MANTISSA >> 1;

    // Rounds once, to nearest even. A long double holds every value of every other type.
    static constexpr uint16_t nearest(long double value)
    {
        const int sign = __builtin_signbit(value) ? SIGN : 0;
        if (value != value) {
            return sign | INFINITE | 1 << (MANTISSA - 1);
        }
        value = __builtin_fabsl(value);
        if (value >= __builtin_ldexpl(1, BIAS + 1)) {
            return sign | INFINITE;
        }
        const bool subnormal = value < __builtin_ldexpl(1, 1 - BIAS);
        const int exponent = subnormal ? 1 - BIAS : __builtin_ilogbl(value);
        const long double exact = __builtin_ldexpl(value, MANTISSA - exponent);
        const int below = static_cast<int>(exact);
        const bool up = exact - below > 0.5L || (exact - below == 0.5L && below % 2);
        // The significand's leading bit, and a carry out of it, add to the exponent.
        return sign | (((exponent + BIAS - 1) << MANTISSA) + below + up);
    }

    uint16_t bits_;
};

#define VECLANE_OPERATOR(op)                                     \
    template <int M>                                             \
    constexpr Float16<M> operator op(Float16<M> a, Float16<M> b) \
    {                                                            \
        return float(a) op float(b);                             \
    }

VECLANE_OPERATOR(+)
VECLANE_OPERATOR(-)
VECLANE_OPERATOR(*)
VECLANE_OPERATOR(/)

}  // namespace veclane

using half = veclane::Float16<10>;
using bfloat16_t = veclane::Float16<7>;
