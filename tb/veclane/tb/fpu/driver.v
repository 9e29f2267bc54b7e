// Under Icarus: takes each cycle's three words from cycles.bin, and prints the output after it.
module driver;
  reg clk = 0;
  reg [191:0] inputs;
  wire [63:0] o;
  integer file;

  veclane dut (
      .clk(clk), .rst(1'b0), .a(inputs[191:128]), .b(inputs[127:64]), .control(inputs[63:0]), .o(o)
  );

  initial begin
    file = $fopen("cycles.bin", "rb");
    while ($fread(inputs, file) > 0) begin
      #1 clk = 1;
      #1 clk = 0;
      $display("%h", o);
    end
  end
endmodule
