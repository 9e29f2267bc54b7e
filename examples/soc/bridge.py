"""An AXI4 slave in front of LiteDRAM that keeps all the banks busy.

A port of LiteDRAM's crossbar serves one bank at a time, so through a single port each random read
waits for the last one's row. This bridge takes a port for each bank, and puts the data back in
order. The AXI bus must be as wide as the ports.
"""

from litedram.core import LiteDRAMCore
from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from litex.soc.interconnect.axi import AXIBurst2Beat, AXIInterface, AXIStreamInterface
from migen import Array, Mux, Signal, log2_int

#: Beats that are being read. Any one bank may hold them all.
OPEN_READS = 32
#: Beats that wait in one bank to be written.
OPEN_WRITES = 16


class BankBridge(LiteXModule):
    """One beat goes to its bank in each cycle, and a write goes before a read.

    A write is answered once it is in its bank's queue. A bank keeps its order, so any later read,
    even the processor's, sees it.
    """

    def __init__(self, axi: AXIInterface, dram: LiteDRAMCore) -> None:
        controller = dram.controller
        geometry, interface = controller.settings.geom, controller.interface
        if axi.data_width != interface.data_width:
            raise ValueError(f"the DRAM needs bus_bytes={interface.data_width // 8}")
        ports = [dram.crossbar.get_port() for _ in range(interface.nbanks)]
        read, write = self._beats(axi.ar), self._beats(axi.aw)

        self.order = order = stream.SyncFIFO([("bank", geometry.bankbits)], OPEN_READS)
        self.responses = responses = stream.SyncFIFO([("resp", 2)], OPEN_WRITES)
        reads = [stream.SyncFIFO(port.rdata.description, OPEN_READS) for port in ports]
        writes = [stream.SyncFIFO(port.wdata.description, OPEN_WRITES) for port in ports]
        self.submodules += [*reads, *writes]

        is_write, asks, taken = Signal(), Signal(), Signal()
        word, bank = Signal.like(ports[0].cmd.addr), Signal(geometry.bankbits)
        has_room = Array(queue.sink.ready for queue in writes)[bank] & responses.sink.ready
        self.comb += [
            is_write.eq(write.valid & axi.w.valid),
            word.eq(Mux(is_write, write.addr, read.addr) >> log2_int(axi.data_width // 8)),
            bank.eq(word[geometry.colbits - interface.address_align :]),
            asks.eq(Mux(is_write, has_room, read.valid & order.sink.ready)),
            taken.eq(asks & Array(port.cmd.ready for port in ports)[bank]),
            read.ready.eq(taken & ~is_write),
            write.ready.eq(taken & is_write),
            axi.w.ready.eq(write.ready),
            order.sink.valid.eq(read.ready),
            order.sink.bank.eq(bank),
            order.sink.last.eq(read.last),
            responses.sink.valid.eq(write.ready & write.last),
            responses.source.connect(axi.b, keep={"valid", "ready", "resp"}),
        ]

        oldest = order.source
        self.comb += [
            axi.r.valid.eq(oldest.valid & Array(q.source.valid for q in reads)[oldest.bank]),
            axi.r.data.eq(Array(queue.source.data for queue in reads)[oldest.bank]),
            axi.r.last.eq(oldest.last),
            oldest.ready.eq(axi.r.valid & axi.r.ready),
        ]
        for n, port in enumerate(ports):
            self.comb += [
                port.cmd.valid.eq(asks & (bank == n)),
                port.cmd.we.eq(is_write),
                port.cmd.addr.eq(word),
                writes[n].sink.valid.eq(write.ready & (bank == n)),
                writes[n].sink.data.eq(axi.w.data),
                writes[n].sink.we.eq(axi.w.strb),
                writes[n].source.connect(port.wdata),
                port.rdata.connect(reads[n].sink),
                reads[n].source.ready.eq(oldest.ready & (oldest.bank == n)),
            ]

    def _beats(self, bursts: AXIStreamInterface) -> AXIStreamInterface:
        beats = AXIStreamInterface(layout=[("addr", len(bursts.addr))], id_width=len(bursts.id))
        self.submodules += AXIBurst2Beat(bursts, beats)
        return beats
