// Dumps the lane when run with +waves=FILE +waves_from=NS +waves_to=NS, as waves.v does on Icarus.
#pragma once

#include <string>

#include "Vveclane.h"
#include "constants.h"

#if VM_TRACE_FST
#include "verilated_fst_c.h"
using WaveFile = VerilatedFstC;
#elif VM_TRACE
#include "verilated_vcd_c.h"
using WaveFile = VerilatedVcdC;
#endif

#if VM_TRACE
class Waves {
public:
    Waves(VerilatedContext& context, Vveclane& lane)
        : name(plusarg(context, "waves=")),
          from(std::stoull(plusarg(context, "waves_from="))),
          to(std::stoull(plusarg(context, "waves_to="))) {
        lane.trace(&file, 99);
    }

    void dump(uint64_t time) {
#if VM_TRACE_FST
        // An FST file gets its signals' names only as it is closed. So the first instant goes into
        // a file of its own, which can lend them to what a killed simulator leaves.
        if (time == 0) {
            file.open(OUTLINE_FILE);
            file.dump(time);
            file.close();
            return;
        }
#endif
        if (time < from || time > to) return;
        if (!file.isOpen()) file.open(name.c_str());
        file.dump(time);
        if (time == to) file.close();
        else if (time % (FLUSH_CYCLES * PERIOD_NS) == 0) file.flush();
    }

private:
    static std::string plusarg(VerilatedContext& context, const char* prefix) {
        const std::string whole = context.commandArgsPlusMatch(prefix);
        return whole.substr(whole.find('=') + 1);
    }

    const std::string name;
    const uint64_t from, to;
    WaveFile file;
};
#else
struct Waves {
    Waves(VerilatedContext&, Vveclane&) {}
};
#endif
