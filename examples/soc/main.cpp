// Clocks the system, and prints what its UART sends, up to a zero byte.

#include <cstdio>
#include <cstdlib>

#include "Vsoc.h"

int main(int, char **arguments)
{
    const long most_cycles = std::atol(arguments[1]);
    Vsoc soc;

    soc.serial_source_ready = 1;
    for (long cycle = 0; cycle < most_cycles; cycle++) {
        soc.sys_clk = 0;
        soc.eval();
        if (soc.serial_source_valid) {
            if (!soc.serial_source_data)
                return 0;
            std::putchar(soc.serial_source_data);
            std::fflush(stdout);
        }
        soc.sys_clk = 1;
        soc.eval();
    }
    std::printf("The firmware has not finished in %ld cycles.\n", most_cycles);
    return 1;
}
