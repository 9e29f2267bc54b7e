// How the other headers reach veclane. runtime.cpp has the definitions.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <initializer_list>
#include <type_traits>

#include "half.h"

namespace veclane {

constexpr int64_t BLOCK_BYTES = 32;

template <typename T>
uint64_t to_bits(T value)
{
    static_assert(sizeof(T) <= sizeof(uint64_t));
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

template <typename T>
T from_bits(uint64_t bits)
{
    static_assert(sizeof(T) <= sizeof(uint64_t));
    T value;
    __builtin_memcpy(&value, &bits, sizeof(T));
    return value;
}

// The name of the lane's type. It is empty for a type that the lane lacks.
template <typename Qualified>
constexpr const char* type_name()
{
    using T = std::remove_cv_t<Qualified>;
    constexpr const char* SIGNED[] = {"int8", "int16", "int32", "int64"};
    constexpr const char* UNSIGNED[] = {"uint8", "uint16", "uint32", "uint64"};
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8) {
        return (std::is_signed_v<T> ? SIGNED : UNSIGNED)[__builtin_ctz(sizeof(T))];
    }
    return std::is_same_v<T, bool>      ? "bool"
        : std::is_same_v<T, half>       ? "float16"
        : std::is_same_v<T, bfloat16_t> ? "bfloat16"
        : std::is_same_v<T, float>      ? "float32"
        : std::is_same_v<T, double>     ? "float64"
                                        : "";
}

// An argument of a call. arguments.py lists the kinds, and what their words mean.
struct Argument {
    Argument(int64_t number) : kind("integer"), text(""), words{number} {}
    Argument(const char* text) : kind("text"), text(text), words{} {}
    Argument(const char* kind, const char* text, int64_t a, int64_t b = 0, int64_t c = 0,
             int64_t d = 0, int64_t e = 0)
        : kind(kind), text(text), words{a, b, c, d, e} {}

    const char* kind;
    const char* text;
    int64_t words[5];
};

template <typename T>
Argument scalar(T value)
{
    return {"scalar", type_name<T>(), static_cast<int64_t>(to_bits(value))};
}

// Has veclane run `handler`, which host.py finds, for the user's call of `name`.
// If the call is an error, it never returns.
uint64_t call(const char* handler, const char* name, std::initializer_list<Argument> arguments);

// Stop because the lane cannot do something, or because the program is wrong.
inline void refuse(const char* name, const char* cause) { call("host.refuse", name, {cause}); }
inline void fail(const char* name, const char* cause) { call("host.fail", name, {cause}); }

void* allocate(const char* name, size_t size);
void release(const char* name, void* pointer);

// Stands for UB where a kernel takes a pointer or a reference to an element.
char* ub_window();

void begin_launch(const char* kernel, int64_t blocks);
void end_block();
void end_launch();

extern int64_t block_index, block_count;
inline uint64_t tiling_key = 0;

// A kernel could work on the host's memory through a pointer, and the lane would never know.
template <typename T>
void require_in_gm(const char* kernel, int64_t number, T argument)
{
    if constexpr (std::is_convertible_v<T, void*>) {
        call("host.require_in_gm", kernel, {number, int64_t(static_cast<void*>(argument))});
    }
}

// A function that runs `kernel` once for each block. The rest of a <<<...>>> is ignored.
template <typename Kernel, typename... Rest>
auto launcher(const char* name, Kernel kernel, int64_t blocks, Rest...)
{
    return [=](auto... arguments) {
        begin_launch(name, blocks);
        int64_t number = 0;
        (require_in_gm(name, ++number, arguments), ...);
        for (; block_index < blocks; end_block()) {
            kernel(arguments...);
        }
        end_launch();
    };
}

}  // namespace veclane
