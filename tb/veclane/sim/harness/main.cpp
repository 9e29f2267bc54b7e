// Answers the requests of protocol.py. Usage: harness [+PLUSARG ...]

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <optional>

#include "bench.h"

// Every RAM and register that the design does not initialize starts as seeded garbage.
static void seed_garbage(VerilatedContext& context, uint64_t seed) {
    constexpr int RANDOM = 2;
    context.randReset(RANDOM);
    context.randSeed(1 + seed % INT32_MAX);  // Verilator takes 0 to mean any seed.
}

int main(int argc, char** argv) {
    FILE* replies = fdopen(std::atoi(std::getenv(REPLY_SETTING)), "w");
    VerilatedContext context;
    context.threads(1);
    context.traceEverOn(VM_TRACE);
    context.commandArgs(argc, argv);
    std::optional<Bench> bench;

    for (std::string line; std::getline(std::cin, line); std::fflush(replies)) {
        std::string name;
        uint64_t first = 0, second = 0, third = 0;
        std::istringstream(line) >> name >> first >> second >> third;
        try {
            Numbers answer;
            if (name == "start") {
                seed_garbage(context, third);
                bench.emplace(context, first, second, third);
            } else if (name == "fill") {
                answer = bench->fill(first, second);
            } else if (name == "dump") {
                answer = bench->dump();
            } else if (name == "load") {
                answer = bench->load({first, second, third});
            } else if (name == "save") {
                answer = bench->save();
            } else if (name == "send") {
                answer = bench->send();
            } else if (name == "advance") {
                answer = bench->advance(first, second);
            } else if (name == "read") {
                answer = bench->read(first);
            } else if (name == "write") {
                answer = bench->write(first, second);
            } else {
                throw Violation::of("unknown request ", name);
            }
            std::fputs("ok", replies);
            for (uint64_t number : answer) std::fprintf(replies, " %" PRIu64, number);
            std::fputs("\n", replies);
        } catch (const Violation& violation) {
            std::fprintf(replies, "error %" PRIu64 " %s\n", bench->now, violation.what());
        }
    }
}
