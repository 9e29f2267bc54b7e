  // GM's contents, which main.cpp holds.

  import "DPI-C" function void veclane_gm_read(
      input longint unsigned address, input int bytes, output bit [8*BUS_BYTES-1:0] word);
  import "DPI-C" function void veclane_gm_write(
      input longint unsigned address, input int bytes, input bit [8*BUS_BYTES-1:0] word);

  task gm_read(input [63:0] address, output [8*BUS_BYTES-1:0] word);
    veclane_gm_read(address, BUS_BYTES, word);
  endtask

  task gm_write(input [63:0] address, input [8*BUS_BYTES-1:0] word);
    veclane_gm_write(address, BUS_BYTES, word);
  endtask
