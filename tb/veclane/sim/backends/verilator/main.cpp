// Runs the clock of the lane and its harness, and does what link.py asks on standard input.

#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "Vveclane.h"
#include "constants.h"
#include "svdpi.h"
#include "verilated_syms.h"
#include "waves.h"

#if VM_COVERAGE
#include "verilated_cov.h"
#endif

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "variables are copied as bytes");

// GM's contents, for storage.sv.
static std::unordered_map<uint64_t, std::array<char, PAGE_BYTES>> gm;

extern "C" void veclane_gm_read(unsigned long long address, int bytes, svBitVecVal* word) {
    const auto page = gm.find(address / PAGE_BYTES);
    if (page == gm.end()) std::memset(word, 0, bytes);
    else std::memcpy(word, &page->second[address % PAGE_BYTES], bytes);
}

extern "C" void veclane_gm_write(unsigned long long address, int bytes, const svBitVecVal* word) {
    std::memcpy(&gm[address / PAGE_BYTES][address % PAGE_BYTES], word, bytes);
}

class Simulation {
public:
    explicit Simulation(VerilatedContext& context)
        : context(context), lane(&context, ""), waves(context, lane) {
#define CONNECT(port) inputs.push_back(input(#port, sizeof lane.port));
        DRIVEN_PORTS(CONNECT)
        lane.clk = 0;
        lane.rst = 1;
        lane.eval();  // Gives the harness its initial values.
        for (int n = 0; n < RESET_CYCLES && !context.gotFinish(); ++n) cycle();
        lane.rst = 0;
    }

    ~Simulation() {
        fall();
        lane.final();
#if VM_COVERAGE
        context.coveragep()->write(COVERAGE_FILE);
#endif
    }

    void poke(const std::string& name, uint64_t value) {
        const VerilatedVar* variable = find(HARNESS, name);
        std::memcpy(variable->datap(), &value, variable->totalSize());
    }

    uint64_t peek(const std::string& name) const {
        const VerilatedVar* variable = find(HARNESS, name);
        uint64_t value = 0;
        std::memcpy(&value, variable->datap(), variable->totalSize());
        return value;
    }

    void run() {
        const auto* done = static_cast<const uint8_t*>(find(HARNESS, "done")->datap());
        for (const uint8_t before = *done; *done == before && !context.gotFinish();) cycle();
    }

    void load_gm() {
        gm.clear();
        std::ifstream file(GM_FILE, std::ios::binary);
        for (uint64_t number; file.read(reinterpret_cast<char*>(&number), sizeof number);)
            file.read(gm[number].data(), PAGE_BYTES);
    }

    void save_gm() {
        std::ofstream file = create(GM_FILE);
        for (const auto& [number, page] : gm) {
            file.write(reinterpret_cast<const char*>(&number), sizeof number);
            file.write(page.data(), PAGE_BYTES);
        }
        require_written(file, GM_FILE);
    }

    // Whether the buffer has that many RAMs of that shape.
    bool find_ub(size_t rams, size_t rows_in_ram, size_t bytes_in_row) {
        row_bytes = bytes_in_row;
        rows.resize(rams * rows_in_ram);
        for (size_t n = 0; n < rams; ++n) {
            const VerilatedVar* ram = find("veclane.buffer.ram_" + std::to_string(n), "mem");
            if (!ram || ram->entSize() != row_bytes || ram->totalSize() != rows_in_ram * row_bytes)
                return false;
            for (size_t row = 0; row < rows_in_ram; ++row)
                rows[row * rams + n] = static_cast<char*>(ram->datap()) + row * row_bytes;
        }
        return true;
    }

    void load_ub() {
        std::ifstream file(UB_FILE, std::ios::binary);
        for (char* row : rows) file.read(row, row_bytes);
    }

    void save_ub() {
        std::ofstream file = create(UB_FILE);
        for (const char* row : rows) file.write(row, row_bytes);
        require_written(file, UB_FILE);
    }

private:
    const VerilatedVar* find(const std::string& scope_name, const std::string& name) const {
        const VerilatedScope* scope = context.scopeFind(scope_name.c_str());
        return scope ? scope->varFind(name.c_str()) : nullptr;
    }

    // A lane of another configuration may have wider ports. It gets zeros, until it is refused.
    const void* input(const char* name, size_t bytes) const {
        static const char zeros[1 << 12] = {};
        const VerilatedVar* variable = find(HARNESS, name);
        return variable->totalSize() >= bytes ? variable->datap() : zeros;
    }

    // To truncate the old file would make ext4 write the new one to the disk at once.
    static std::ofstream create(const char* name) {
        std::remove(name);
        return std::ofstream(name, std::ios::binary);
    }

    void require_written(std::ofstream& file, const char* name) {
        if (file.flush()) return;
        std::printf(UNWRITABLE "%s\n", name);
        context.gotFinish(true);
    }

    void fall() {
        const void* const* source = inputs.data();
#define DRIVE(port) std::memcpy(std::addressof(lane.port), *source++, sizeof lane.port);
        DRIVEN_PORTS(DRIVE)
#if VM_TRACE
        // Inputs change just after the rising edge, so that is where the waves show them.
        if (context.time()) {
            lane.eval();
            waves.dump(context.time() - PERIOD_NS / 2);
        }
#endif
        lane.clk = 0;
        lane.eval();
#if VM_TRACE
        waves.dump(context.time());
#endif
    }

    void cycle() {
        fall();
        context.timeInc(PERIOD_NS / 2);
        lane.clk = 1;
        lane.eval();
        context.timeInc(PERIOD_NS / 2);
    }

    VerilatedContext& context;
    Vveclane lane;
    Waves waves;
    std::vector<const void*> inputs;  // The harness's variable for each of DRIVEN_PORTS.
    std::vector<char*> rows;          // Of the buffer's RAMs, in address order.
    size_t row_bytes = 0;
};

int main(int argc, char** argv) {
    std::ios::sync_with_stdio(false);
    VerilatedContext context;
    context.threads(1);
    context.traceEverOn(VM_TRACE);
    context.fatalOnError(false);  // After a failed assertion, the waves are still closed.
    context.commandArgs(argc, argv);
    Simulation simulation(context);

    for (std::string line; !context.gotFinish() && std::getline(std::cin, line);) {
        std::istringstream words(line);
        std::string request, name;
        words >> request;
        if (request == "poke") {
            for (uint64_t value; words >> name >> value;) simulation.poke(name, value);
        } else if (request == "peek") {
            std::fputs(REPLY, stdout);
            while (words >> name) std::printf(" %" PRIu64, simulation.peek(name));
            std::puts("");
            std::fflush(stdout);
        } else if (request == "find_ub") {
            size_t rams, rows, row_bytes;
            words >> rams >> rows >> row_bytes;
            std::printf(REPLY " %d\n", simulation.find_ub(rams, rows, row_bytes));
            std::fflush(stdout);
        } else if (request == "run") simulation.run();
        else if (request == "load_gm") simulation.load_gm();
        else if (request == "save_gm") simulation.save_gm();
        else if (request == "load_ub") simulation.load_ub();
        else if (request == "save_ub") simulation.save_ub();
    }
}
