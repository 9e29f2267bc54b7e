// What a bench sends to the lane. bench/drivers.py does the same, cycle for cycle.
#pragma once

#include <fstream>
#include <utility>

#include "axi.h"

// Offers the beats of the commands back to back.
class CommandSource {
public:
    explicit CommandSource(Vveclane& lane) : lane(lane) {}

    uint64_t sent = 0, first_cycle = 0;

    void queue(const char* file) {
        beats = std::ifstream(file, std::ios::binary);
        sent = first_cycle = 0;
    }

    unsigned sample(uint64_t now) {
        held = lane.s_axis_cmd_tvalid && !lane.s_axis_cmd_tready;
        if (held || !lane.s_axis_cmd_tvalid) return 0;
        sent += lane.s_axis_cmd_tlast;
        if (!first_cycle) first_cycle = now;
        return MOVED;
    }

    void drive() {
        if (held) return;
        char beat[1 + sizeof lane.s_axis_cmd_tdata];
        lane.s_axis_cmd_tvalid = beats.is_open() && beats.read(beat, sizeof beat);
        if (!lane.s_axis_cmd_tvalid) return;
        lane.s_axis_cmd_tlast = beat[0];
        std::memcpy(bytes_of(lane.s_axis_cmd_tdata), beat + 1, sizeof beat - 1);
    }

private:
    Vveclane& lane;
    std::ifstream beats;
    bool held = false;
};

// Makes the queued writes one at a time. Its channels pause when the memory's do.
class RegisterWriter {
public:
    explicit RegisterWriter(Vveclane& lane) : lane(lane) {}

    std::deque<std::pair<uint64_t, uint64_t>> queue;

    unsigned sample() {
        if (queue.empty()) return taken = 0;
        taken = (lane.s_axil_awvalid && lane.s_axil_awready) * AW |
                (lane.s_axil_wvalid && lane.s_axil_wready) * W |
                (lane.s_axil_bvalid && lane.s_axil_bready) * B;
        if (taken & B) {
            if (lane.s_axil_bresp)
                throw Violation::of("a write to offset 0x", std::hex, queue.front().first,
                                    " got the AXI error ", int{lane.s_axil_bresp});
            queue.pop_front();
            unsent = AW | W;
        }
        return taken ? MOVED : 0;
    }

    unsigned drive(unsigned paused) {
        if (taken & AW) lane.s_axil_awvalid = 0;
        if (taken & W) lane.s_axil_wvalid = 0;
        lane.s_axil_bready = !queue.empty() && !(paused & B);
        if (queue.empty()) return 0;

        lane.s_axil_awaddr = queue.front().first;
        lane.s_axil_wdata = queue.front().second;
        if (unsent & AW & ~paused) lane.s_axil_awvalid = 1;
        if (unsent & W & ~paused) lane.s_axil_wvalid = 1;
        unsent &= paused;
        return unsent ? OWING : 0;
    }

private:
    Vveclane& lane;
    unsigned unsent = AW | W, taken = 0;
};
