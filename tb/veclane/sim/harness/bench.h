// Clock, reset and the three buses. Each request of protocol.py is the method of its name.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "axi.h"
#include "drivers.h"
#include "protocol.h"
#include "verilated_syms.h"
#include "waves.h"

#if VM_COVERAGE
#include "verilated_cov.h"
#endif

using Numbers = std::vector<uint64_t>;

class Bench {
public:
    uint64_t now = 0;

    // The `start` request.
    Bench(VerilatedContext& context, uint64_t latency, uint64_t threshold, uint64_t seed)
        : context(context),
          lane(&context, ""),
          waves(context, lane),
          commands(lane),
          register_writes(lane),
          reads(lane, gm, latency),
          writes(lane, gm, latency),
          pauses(seed, threshold) {
        clear(lane.m_axi_arready, lane.m_axi_rvalid, lane.m_axi_rdata, lane.m_axi_rlast,
              lane.m_axi_rid, lane.m_axi_rresp, lane.m_axi_awready, lane.m_axi_wready,
              lane.m_axi_bvalid, lane.m_axi_bid, lane.m_axi_bresp, lane.s_axis_cmd_tvalid,
              lane.s_axis_cmd_tdata, lane.s_axis_cmd_tlast, lane.s_axil_arvalid,
              lane.s_axil_araddr, lane.s_axil_arprot, lane.s_axil_rready, lane.s_axil_awvalid,
              lane.s_axil_awaddr, lane.s_axil_awprot, lane.s_axil_wvalid, lane.s_axil_wdata,
              lane.s_axil_bready);
        lane.s_axil_wstrb = 0b1111;
        lane.rst = 1;
        for (int cycle = 0; cycle < RESET_CYCLES; ++cycle) {
            clock(0);
            clock(1);
        }
        lane.rst = 0;
        lane.s_axil_rready = 1;
    }

    ~Bench() {
        clock(0);
        lane.final();
#if VM_COVERAGE
        context.coveragep()->write(COVERAGE_FILE);
#endif
    }

    Numbers fill(size_t rams, size_t ram_row_bytes) {
        std::ifstream ub(UB_FILE, std::ios::binary | std::ios::ate);
        const size_t ram_bytes = static_cast<size_t>(ub.tellg()) / rams;
        row_bytes = ram_row_bytes;
        rows.clear();
        std::vector<char*> arrays;
        for (size_t n = 0; n < rams; ++n) arrays.push_back(ram_array(n, ram_bytes));
        for (size_t offset = 0; offset < ram_bytes; offset += row_bytes)
            for (char* array : arrays) rows.push_back(array + offset);
        ub.seekg(0);
        for (char* row : rows) ub.read(row, row_bytes);
        return {};
    }

    Numbers dump() {
        std::ofstream ub(UB_FILE, std::ios::binary);
        for (const char* row : rows) ub.write(row, row_bytes);
        if (!ub.flush()) throw Violation::of("could not write UB out");
        return {};
    }

    Numbers load(BusError error) {
        gm.clear();
        std::ifstream pages(GM_FILE, std::ios::binary);
        for (uint64_t number; pages.read(reinterpret_cast<char*>(&number), sizeof number);)
            pages.read(reinterpret_cast<char*>(gm[number].data()), PAGE_BYTES);
        reads.error = writes.error = error;
        return {};
    }

    Numbers save() {
        std::ofstream pages(GM_FILE, std::ios::binary);
        for (const auto& [number, page] : gm) {
            pages.write(reinterpret_cast<const char*>(&number), sizeof number);
            pages.write(reinterpret_cast<const char*>(page.data()), PAGE_BYTES);
        }
        if (!pages.flush()) throw Violation::of("could not write GM out");
        return {};
    }

    Numbers send() {
        commands.queue(COMMANDS_FILE);
        effort = reads.beats = writes.beats = 0;
        return {};
    }

    Numbers advance(uint64_t cycles, uint64_t patience) {
        for (uint64_t done = 1; done <= cycles; ++done) {
            clock(0);
            rising_edge();
            if (quiet >= patience && done >= patience) break;
        }
        return {now, quiet, effort, commands.sent, commands.first_cycle, last_transfer,
                reads.open, writes.open(), writes.beats_without_address(),
                register_writes.queue.size(), reads.beats, writes.beats, WATCHED_LEVELS(lane)};
    }

    Numbers read(uint64_t offset) {
        lane.s_axil_araddr = offset;
        lane.s_axil_arvalid = 1;
        for (int cycle = 0; cycle < REGISTER_PATIENCE; ++cycle) {
            clock(0);
            const bool taken = lane.s_axil_arready;
            const bool answered = !lane.s_axil_arvalid && lane.s_axil_rvalid;
            const Numbers answer{lane.s_axil_rdata, lane.s_axil_rresp};
            rising_edge();
            if (answered) return answer;
            if (taken) lane.s_axil_arvalid = 0;
        }
        throw Violation::of("no answer to an AXI4-Lite read of offset 0x", std::hex, offset);
    }

    Numbers write(uint64_t offset, uint64_t value) {
        register_writes.queue.emplace_back(offset, value);
        return {};
    }

private:
    template <typename... Ports>
    static void clear(Ports&... ports) {
        (std::memset(bytes_of(ports), 0, sizeof ports), ...);
    }

    char* ram_array(size_t n, size_t bytes) const {
        const std::string name = "veclane.buffer.ram_" + std::to_string(n);
        const VerilatedScope* scope = context.scopeFind(name.c_str());
        const VerilatedVar* array = scope ? scope->varFind("mem") : nullptr;
        if (!array) throw Violation::of("the design has no ", name, ".mem");
        if (array->totalSize() != bytes || array->entSize() != row_bytes)
            throw Violation::of("the buffer's RAMs do not have the size that the Config gives");
        return static_cast<char*>(array->datap());
    }

    void clock(bool level) {
#if VM_TRACE
        // Inputs change just after the rising edge, so that is where the waves show them.
        if (!level && context.time()) {
            lane.eval();
            waves.dump(context.time() - PERIOD_NS / 2);
        }
#endif
        lane.clk = level;
        lane.eval();
#if VM_TRACE
        if (!level) waves.dump(context.time());
        context.timeInc(PERIOD_NS / 2);
#endif
    }

    void rising_edge() {
        ++now;
        unsigned spent = commands.sample(now) | register_writes.sample();
        spent |= reads.sample(now);  // Before a write of this same edge lands.
        spent |= writes.sample(now);
        clock(1);
        if (context.gotFinish()) throw Violation::of("the Verilog called $finish");
        const unsigned paused = pauses.next();
        commands.drive();
        spent |= register_writes.drive(paused);
        spent |= reads.drive(now, paused) | writes.drive(now, paused);
        quiet = spent ? 0 : quiet + 1;
        effort += spent != OWING;
        if (spent & MOVED) last_transfer = now;
    }

    VerilatedContext& context;
    Vveclane lane;
    Waves waves;
    Pages gm;
    CommandSource commands;
    RegisterWriter register_writes;
    ReadPort reads;
    WritePort writes;
    Pauses pauses;
    std::vector<char*> rows;  // Of the buffer's RAMs, in address order.
    size_t row_bytes = 0;
    uint64_t quiet = 0, effort = 0, last_transfer = 0;
};
