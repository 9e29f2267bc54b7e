// Under Verilator: takes each cycle's three words from cycles.bin, and adds the output after it to
// outputs.bin.

#include <cstdint>
#include <fstream>

#include "Vveclane.h"

int main() {
    std::ifstream cycles{"cycles.bin", std::ios::binary};
    std::ofstream outputs{"outputs.bin", std::ios::binary};
    VerilatedContext context;
    context.threads(1);
    Vveclane block{&context};
    for (uint64_t words[3]; cycles.read(reinterpret_cast<char*>(words), sizeof words);) {
        block.a = words[0];
        block.b = words[1];
        block.control = words[2];
        block.clk = 0;
        block.eval();
        block.clk = 1;
        block.eval();
        outputs.write(reinterpret_cast<char*>(&block.o), sizeof block.o);
    }
    return !outputs.flush();
}
