// Yosys techmap rules: wide multiplexers on the ECP5's dedicated ones, which cost no LUT.
module \$_MUX4_ (input A, B, C, D, S, T, output Y);
  wire low, high;
  LUT4 #(.INIT(16'hCACA)) pick_low (.A(A), .B(B), .C(S), .D(1'b0), .Z(low));
  LUT4 #(.INIT(16'hCACA)) pick_high (.A(C), .B(D), .C(S), .D(1'b0), .Z(high));
  PFUMX _TECHMAP_REPLACE_ (.BLUT(low), .ALUT(high), .C0(T), .Z(Y));
endmodule

module \$_MUX8_ (input A, B, C, D, E, F, G, H, S, T, U, output Y);
  wire low, high;
  \$_MUX4_ pick_low (.A(A), .B(B), .C(C), .D(D), .S(S), .T(T), .Y(low));
  \$_MUX4_ pick_high (.A(E), .B(F), .C(G), .D(H), .S(S), .T(T), .Y(high));
  L6MUX21 _TECHMAP_REPLACE_ (.D0(low), .D1(high), .SD(U), .Z(Y));
endmodule
